//! Which work-items run, how they are numbered, and where the dispatch keeps what they may read.

use std::ops::Range;

use crate::support::bits::mask;

/// The HSA dispatch packet.
pub(crate) const DISPATCH_ADDRESS: u64 = 0x1_2340_0000;
/// The `amd_queue_t`, from which chips before gfx9 take the apertures.
pub(crate) const QUEUE_ADDRESS: u64 = 0x1_2341_0000;
/// The start of the kernel argument segment.
pub(crate) const KERNARG_ADDRESS: u64 = 0x1_2342_0000;
/// Those three, which no code writes.
pub(crate) const RUNTIME_ADDRESSES: Range<u64> = DISPATCH_ADDRESS..KERNARG_ADDRESS + (1 << 20);
pub(crate) const DISPATCH_ID: u64 = 0x5_0000_0007;
/// Code, and the data of a listing that the IR does not name, lie in the 4 GiB from here.
pub(crate) const IMAGE_ADDRESS: u64 = 0x2_0000_0000;
/// Those of them at which a driver keeps tables. A shader gets only the lower half of such an
/// address, and takes the upper from its program counter.
pub(crate) const TABLE_ADDRESSES: Range<u64> = IMAGE_ADDRESS..IMAGE_ADDRESS + 0x1000_0000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Launch {
    /// How many workgroups there are along x, y and z.
    pub groups: [u32; 3],
    /// How many of the first ones do not run, along each axis. No workgroup may wait for another,
    /// so the last few of a huge grid can be judged by themselves.
    pub skipped: [u32; 3],
    /// Only the first workgroup after those runs.
    pub is_single: bool,
    /// How many work-items each has along x, y and z.
    pub group_size: [u32; 3],
    /// 32 or 64.
    pub wave_size: u32,
}

/// One wave of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct WaveId {
    /// Counted among those that run, with x running fastest.
    pub workgroup: u32,
    /// Its place in the workgroup.
    pub index: u32,
    /// The lanes that start active.
    pub exec: u64,
}

impl Launch {
    /// One in which all workgroups run.
    pub fn whole(groups: [u32; 3], group_size: [u32; 3], wave_size: u32) -> Self {
        Self { groups, skipped: [0; 3], is_single: false, group_size, wave_size }
    }

    /// Of a whole launch, the workgroup with this number by itself.
    pub fn only(self, workgroup: u32) -> Self {
        Self { skipped: coordinates(workgroup, self.groups), is_single: true, ..self }
    }

    pub fn is_whole(&self) -> bool {
        self.running() == self.groups
    }

    /// How many workgroups run along x, y and z.
    pub fn running(&self) -> [u32; 3] {
        [0, 1, 2]
            .map(|axis| if self.is_single { 1 } else { self.groups[axis] - self.skipped[axis] })
    }

    /// How many run in all.
    pub fn workgroups(&self) -> u32 {
        self.running().iter().product()
    }

    pub fn items_per_group(&self) -> u32 {
        self.group_size.iter().product()
    }

    /// How many work-items there are along x, y and z.
    pub fn grid_size(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.groups[axis] * self.group_size[axis])
    }

    /// The last one is partial unless the wave size divides the workgroup's.
    pub fn waves(&self, workgroup: u32) -> impl Iterator<Item = WaveId> + use<> {
        let (items, size) = (self.items_per_group(), self.wave_size);
        (0..items.div_ceil(size)).map(move |index| WaveId {
            workgroup,
            index,
            exec: mask(size.min(items - index * size)) as u64,
        })
    }

    /// A number that no other lane of the launch has, be it active or not.
    pub fn work_item(&self, wave: WaveId, lane: usize) -> u32 {
        let lanes_per_group = self.items_per_group().next_multiple_of(self.wave_size);
        wave.workgroup * lanes_per_group + wave.index * self.wave_size + lane as u32
    }

    /// The inverse of [`Self::work_item`]: the wave, with all its lanes, and the lane.
    pub fn locate(&self, work_item: u32) -> (WaveId, usize) {
        let lanes_per_group = self.items_per_group().next_multiple_of(self.wave_size);
        let wave = WaveId {
            workgroup: work_item / lanes_per_group,
            index: work_item % lanes_per_group / self.wave_size,
            exec: mask(self.wave_size) as u64,
        };
        (wave, (work_item % self.wave_size) as usize)
    }

    pub fn group_id(&self, wave: WaveId) -> [u32; 3] {
        let among_running = coordinates(wave.workgroup, self.running());
        [0, 1, 2].map(|axis| self.skipped[axis] + among_running[axis])
    }

    pub fn local_id(&self, wave: WaveId, lane: usize) -> [u32; 3] {
        coordinates(wave.index * self.wave_size + lane as u32, self.group_size)
    }
}

/// All four lanes of each quad that has one of these.
pub(crate) fn whole_quads(lanes: u64) -> u64 {
    ((lanes | lanes >> 1 | lanes >> 2 | lanes >> 3) & 0x1111_1111_1111_1111) * 15
}

/// The lanes that a shader runs besides those with which it is started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ExtraLanes {
    #[default]
    None,
    /// Those that complete its quads.
    Helpers,
    /// It sets EXEC itself.
    All,
}

impl ExtraLanes {
    /// With the wave's own.
    pub fn of(self, wave: WaveId, wave_size: u32) -> u64 {
        match self {
            Self::None => wave.exec,
            Self::Helpers => whole_quads(wave.exec),
            Self::All => mask(wave_size) as u64,
        }
    }
}

fn coordinates(index: u32, [x, y, _]: [u32; 3]) -> [u32; 3] {
    // The first case spares most launches three divisions.
    if index < x { [index, 0, 0] } else { [index % x, index / x % y, index / (x * y)] }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waves_cover_the_workgroup_with_x_running_fastest() {
        let launch = Launch::whole([1, 2, 1], [5, 4, 2], 32);
        let waves: Vec<_> = launch.waves(1).collect();
        assert_eq!(waves.iter().map(|wave| wave.exec).collect::<Vec<_>>(), [0xffff_ffff, 0xff]);
        assert_eq!(launch.local_id(waves[1], 7), [4, 3, 1]);
        assert_eq!(launch.group_id(waves[1]), [0, 1, 0]);
        let (wave, lane) = launch.locate(launch.work_item(waves[1], 7));
        assert_eq!((wave.workgroup, wave.index, lane), (1, 1, 7));
    }

    #[test]
    fn the_workgroups_that_run_keep_their_ids() {
        let launch = Launch { skipped: [998, 4, 0], ..Launch::whole([1000, 6, 1], [1; 3], 64) };
        let ids = (0..launch.workgroups()).flat_map(|it| launch.waves(it));
        let ids: Vec<_> = ids.map(|wave| launch.group_id(wave)).collect();
        assert_eq!(ids, [[998, 4, 0], [999, 4, 0], [998, 5, 0], [999, 5, 0]]);
    }
}
