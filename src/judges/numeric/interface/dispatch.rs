//! What the HSA runtime tells a launch about itself: the dispatch packet, the queue and the
//! implicit arguments of code object version 5. AMDGPUUsage, "Kernel Dispatch".

use std::ops::Range;

use smallvec::SmallVec;

use crate::semantics::launch::{DISPATCH_ADDRESS, Launch, QUEUE_ADDRESS};
use crate::semantics::memory::{Address, LOCAL_APERTURE, Memory, PRIVATE_APERTURE};

/// Gives the addresses that it wrote.
pub(super) fn write(launch: Launch, implicit: u64, memory: &mut Memory) -> Vec<Range<u64>> {
    let sizes = launch.group_size.map(|size| (size as u16).to_le_bytes());
    let (sizes, groups) = (sizes.as_flattened(), launch.groups.map(u32::to_le_bytes));
    let grid = grid_size(launch).map(u32::to_le_bytes);
    let used = grid_size(launch).iter().rposition(|&size| size > 1).map_or(1, |axis| axis + 1);
    let dimensions = (used as u16).to_le_bytes();
    let [local, private] = [LOCAL_APERTURE, PRIVATE_APERTURE].map(u32::to_le_bytes);
    // No workgroup is partial and the grid has no offset, so those fields are zero.
    let fields: [(u64, &[&[u8]]); 4] = [
        (DISPATCH_ADDRESS + 2, &[&dimensions, sizes, &[0; 2], grid.as_flattened()]),
        (QUEUE_ADDRESS + 0x40, &[&local, &private]),
        (implicit, &[groups.as_flattened(), sizes, &[0; 46], &dimensions]),
        (implicit + 192, &[&private, &local, &QUEUE_ADDRESS.to_le_bytes()]),
    ];
    let written = fields.into_iter().map(|(start, pieces)| {
        let mut bytes = SmallVec::<[u8; 128]>::new();
        pieces.iter().for_each(|piece| bytes.extend_from_slice(piece));
        memory.preset(Address::global(start), &bytes);
        start..start + bytes.len() as u64
    });
    written.collect()
}

pub(super) fn grid_size(launch: Launch) -> [u32; 3] {
    [0, 1, 2].map(|axis| launch.groups[axis] * launch.group_size[axis])
}
