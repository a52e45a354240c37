//! A kernel's witness in the terms of a host program: buffers, their contents, and a launch.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct HostLaunch {
    pub grid: [u32; 3],
    pub workgroup: [u32; 3],
    /// The size of each. What `contents` does not list is zero.
    pub buffers: Vec<u64>,
    pub contents: Vec<(BufferPosition, HostValue)>,
    /// One for each parameter.
    pub arguments: Vec<HostValue>,
    /// The element that is wrong, with its size.
    pub checked: (BufferPosition, usize),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct BufferPosition {
    pub buffer: usize,
    pub offset: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum HostValue {
    Bytes(Vec<u8>),
    Pointer(BufferPosition),
}
