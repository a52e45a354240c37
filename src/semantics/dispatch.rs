//! What the HSA runtime tells a launch about itself: the dispatch packet, the queue and the
//! implicit arguments of code object version 5. AMDGPUUsage, "Kernel Dispatch".

use std::ops::Range;

use super::address::{LOCAL_APERTURE, PRIVATE_APERTURE};
use super::launch::{DISPATCH_ADDRESS, Launch, QUEUE_ADDRESS};

#[derive(Clone, Copy)]
pub(crate) struct Dispatch {
    pub launch: Launch,
    /// Their address, which lies beyond the packet and the queue.
    pub implicit_arguments: u64,
}

impl Dispatch {
    /// The global addresses whose contents it fixes, in their order.
    pub fn extents(implicit_arguments: u64) -> [Range<u64>; 4] {
        [
            DISPATCH_ADDRESS + 2..DISPATCH_ADDRESS + 24,
            QUEUE_ADDRESS + 64..QUEUE_ADDRESS + 72,
            implicit_arguments..implicit_arguments + 66,
            implicit_arguments + 192..implicit_arguments + 208,
        ]
    }

    /// Sets those of some bytes of global memory that it fixes.
    #[inline]
    pub fn fill(&self, start: u64, bytes: &mut [u8]) {
        let end = start.saturating_add(bytes.len() as u64);
        for (field, extent) in Self::extents(self.implicit_arguments).into_iter().enumerate() {
            let shared = extent.start.max(start)..extent.end.min(end);
            if !shared.is_empty() {
                let from = |start| (shared.start - start) as usize..(shared.end - start) as usize;
                bytes[from(start)].copy_from_slice(&self.contents()[field][from(extent.start)]);
            }
        }
    }

    /// Of each extent. No workgroup is partial and the grid has no offset, so those are zero.
    fn contents(&self) -> [[u8; 66]; 4] {
        let Launch { groups, group_size, .. } = self.launch;
        let (groups, grid) = (groups.map(u32::to_le_bytes), self.launch.grid_size());
        let sizes = group_size.map(|size| (size as u16).to_le_bytes());
        let used = grid.iter().rposition(|&size| size > 1).map_or(1, |axis| axis + 1);
        let (dimensions, grid) = ((used as u16).to_le_bytes(), grid.map(u32::to_le_bytes));
        let [local, private] = [LOCAL_APERTURE, PRIVATE_APERTURE].map(u32::to_le_bytes);
        [
            joined([&dimensions, sizes.as_flattened(), &[0; 2], grid.as_flattened()]),
            joined([&local, &private]),
            joined([groups.as_flattened(), sizes.as_flattened(), &[0; 46], &dimensions]),
            joined([&private, &local, &QUEUE_ADDRESS.to_le_bytes()]),
        ]
    }
}

#[inline(always)]
fn joined<const N: usize>(pieces: [&[u8]; N]) -> [u8; 66] {
    let (mut bytes, mut length) = ([0; 66], 0);
    for piece in pieces {
        bytes[length..][..piece.len()].copy_from_slice(piece);
        length += piece.len();
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::semantics::launch::KERNARG_ADDRESS;
    use crate::semantics::memory::{Address, Memory};

    #[test]
    fn memory_holds_it_across_lines_and_beside_what_is_set_later() {
        let launch = Launch::whole([2, 3, 1], [5, 4, 1], 64);
        let implicit_arguments = KERNARG_ADDRESS + 56;
        let mut memory = Memory::default();
        memory.reset(1, Dispatch { launch, implicit_arguments });
        memory.preset(Address::global(KERNARG_ADDRESS), &[7; 56]);
        let at = |address, size| memory.number(Address::global(address), size);
        assert_eq!(at(implicit_arguments, 16), 0x0004_0005_0000_0001_0000_0003_0000_0002);
        assert_eq!(at(implicit_arguments + 62, 4), 0x0002_0000);
        assert_eq!(at(implicit_arguments + 200, 8), QUEUE_ADDRESS.into());
        assert_eq!(at(DISPATCH_ADDRESS + 12, 12), 0x0000_0001_0000_000c_0000_000a);
        assert_eq!(at(QUEUE_ADDRESS + 68, 4), PRIVATE_APERTURE.into());
    }
}
