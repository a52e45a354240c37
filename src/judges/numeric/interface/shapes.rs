//! The launches to try. Nobody says how a kernel is meant to be launched, so there are several.

use fastrand::Rng;
use itertools::Itertools;

use crate::languages::ir::Function;
use crate::model::Pins;
use crate::semantics::Unmodelled;
use crate::semantics::interpreter::Survey;
use crate::semantics::launch::Launch;

pub(in crate::judges::numeric) const MAX_GROUP_SIZE: u32 = 1024;
/// Runtimes take a grid's size for a signed number.
const MAX_GRID_SIZE: u32 = (1 << 31) - MAX_GROUP_SIZE;
/// From gfx12 on, the IDs along y and z share one register.
const MAX_GROUP_IDS: [u32; 3] = [u32::MAX, 0xfffe, 0xfffe];

/// What a function's attributes allow, and what its code tells apart.
pub(in crate::judges::numeric) struct Shapes {
    /// How many work-items a workgroup may have.
    least: u32,
    most: u32,
    /// The same, unless `!reqd_work_group_size` says fewer. No pin changes it.
    declared_most: u32,
    required: Option<[u32; 3]>,
    required_groups: Option<[u32; 3]>,
    most_groups: [u32; 3],
    wave_size: u32,
}

fn numbers(function: &Function, attribute: &str) -> Vec<u32> {
    let text = function.attributes.text(attribute).unwrap_or_default();
    text.split(',').filter_map(|number| number.trim().parse().ok()).collect()
}

impl Shapes {
    pub fn new(function: &Function, wave_size: u32) -> Self {
        let (least, most) = match numbers(function, "amdgpu-flat-work-group-size")[..] {
            [least, most] if (1..=most).contains(&least) && most <= MAX_GROUP_SIZE => (least, most),
            _ => (1, MAX_GROUP_SIZE),
        };
        let required = function.metadata.integers("reqd_work_group_size").into_iter();
        let required =
            required.map(|size| size.clamp(1, MAX_GROUP_SIZE.into()) as u32).collect_array();
        let most_groups =
            numbers(function, "amdgpu-max-num-workgroups").into_iter().collect_array();
        Self {
            least,
            most,
            declared_most: required.map_or(most, |sizes: [u32; 3]| sizes.iter().product()),
            required: required
                .filter(|sizes: &[u32; 3]| sizes.iter().product::<u32>() <= MAX_GROUP_SIZE),
            required_groups: None,
            most_groups: most_groups.unwrap_or([u32::MAX; 3]),
            wave_size,
        }
    }

    /// The function's attributes are promises, and a launch that breaks one is undefined.
    pub fn pinned(self, &Pins { grid, workgroup, .. }: &Pins) -> Result<Self, Unmodelled> {
        let plain = self.smallest();
        let (groups, group_size) =
            (grid.unwrap_or(plain.groups), workgroup.unwrap_or(plain.group_size));
        if !self.allows(Launch { groups, group_size, ..plain }) {
            let (least, most) = (self.least, self.most);
            let sizes =
                self.required.map_or(format!("{least} to {most}"), |it| it.iter().join("x"));
            return Err(Unmodelled::Request(format!(
                "the function's attributes forbid this launch; \
                 its workgroups have {sizes} work-items"
            )));
        }
        Ok(Self { required: workgroup.or(self.required), required_groups: grid, ..self })
    }

    fn launch(&self, groups: [u32; 3], wanted: [u32; 3]) -> Launch {
        let count = wanted.iter().product::<u32>();
        let allowed = count.clamp(self.least, self.most);
        let groups = [0, 1, 2].map(|axis| groups[axis].min(self.most_groups[axis]).max(1));
        let size = if count == allowed { wanted } else { [allowed, 1, 1] };
        let (groups, size) =
            (self.required_groups.unwrap_or(groups), self.required.unwrap_or(size));
        Launch::whole(groups, size, self.wave_size)
    }

    /// A single work-item, if that is allowed.
    pub fn smallest(&self) -> Launch {
        self.launch([1; 3], [1; 3])
    }

    /// There is only one launch to try.
    pub fn is_fixed(&self) -> bool {
        self.required.is_some() && self.required_groups.is_some()
    }

    pub fn allows_several_waves(&self) -> bool {
        self.declared_most > self.wave_size
    }

    pub fn one_wave(&self) -> Launch {
        self.launch([1; 3], [self.wave_size, 1, 1])
    }

    pub fn allows(&self, launch: Launch) -> bool {
        self.launch(launch.groups, launch.group_size) == Launch { skipped: [0; 3], ..launch }
    }

    /// Work-items differ only along the axes whose IDs the kernel reads. Two that cannot tell
    /// themselves apart would only race.
    pub fn of_kernel(&self, survey: &Survey) -> Vec<Launch> {
        let groups = survey.reads_group_id.map(|reads| 1 + u32::from(reads));
        let (wave, reads) = (self.wave_size, survey.reads_item_id);
        if survey.multiplies_matrices {
            // It is undefined in a partial wave.
            let usual = self.usual_workgroups(survey).into_iter().take(1);
            let launches = usual.map(|size| self.launch(groups, size)).chain([self.one_wave()]);
            return launches.unique().collect();
        }
        // More than one wave, of which the last is partial.
        let ragged = match reads {
            [false, false, false] if !survey.is_cooperative => [3, 1, 1],
            [_, false, false] => [wave + 7, 1, 1],
            [false, true, false] => [1, wave + 7, 1],
            [false, false, true] => [1, 1, wave + 7],
            [true, true, true] => [5, 3, wave / 15 + 1],
            [true, true, false] => [9, wave / 8, 1],
            [true, false, true] => [9, 1, wave / 8],
            [false, true, true] => [1, 9, wave / 8],
        };
        let mut launches = vec![self.launch(groups, ragged), self.launch(groups, [1; 3])];
        launches.extend([self.smallest(), self.launch([1; 3], ragged)]);
        if survey.is_cooperative && !survey.has_barriers && !survey.has_atomics {
            // Lanes that combine their values may agree on a result, where two waves would race.
            launches.extend([self.one_wave(), self.launch([1; 3], [4, 1, 1])]);
        }
        if survey.has_barriers && reads[0] {
            // A tile in local memory is whole only if the workgroup has the size it was made for.
            let tiles = if reads[1] { [[16, 16, 1], [8, 8, 1]] } else { [[256, 1, 1], [64, 1, 1]] };
            launches.extend(tiles.map(|tile| self.launch([1; 3], tile)));
        }
        launches.into_iter().unique().collect()
    }

    /// The workgroups with which a host program would start a kernel, the likeliest first.
    pub fn usual_workgroups(&self, survey: &Survey) -> Vec<[u32; 3]> {
        let mut axes: Vec<_> = (0..3).filter(|&axis| survey.reads_item_id[axis]).collect();
        axes.extend((axes.is_empty() && survey.is_cooperative).then_some(0));
        // A limit below the default mostly states the size for which the kernel was written.
        let likeliest = if self.most < MAX_GROUP_SIZE { self.most } else { 256 };
        let sizes = [likeliest, self.most, 64, 128, 32, 16].map(|count| {
            let (mut size, mut left) = ([1; 3], count.min(self.most));
            for (&axis, axes_left) in axes.iter().zip((1..=axes.len() as u32).rev()) {
                size[axis] =
                    if axes_left == 1 { left } else { 1 << left.ilog2().div_ceil(axes_left) };
                left /= size[axis];
            }
            self.launch([1; 3], size).group_size
        });
        sizes.into_iter().unique().collect()
    }

    /// Along each axis whose ID the kernel reads, `running` workgroups run. The last has the ID
    /// `last`, or the highest that the hardware and the attributes allow.
    pub fn ending_at(&self, survey: &Survey, size: [u32; 3], running: u32, last: u32) -> Launch {
        let groups = [0, 1, 2].map(|axis| match survey.reads_group_id[axis] {
            true => last.min(MAX_GROUP_IDS[axis]).min((MAX_GRID_SIZE - 1) / size[axis]) + 1,
            false => 1,
        });
        let launch = self.launch(groups, size);
        match self.required_groups {
            Some(_) => launch,
            None => {
                Launch { skipped: launch.groups.map(|it| it.saturating_sub(running)), ..launch }
            }
        }
    }

    /// The launch that a function's caller is part of.
    pub fn of_caller(&self, survey: &Survey, rng: &mut Rng) -> Launch {
        let is_flat = !survey.reads_item_id[1..].contains(&true) || rng.u8(..4) == 0;
        self.launch([2; 3], if is_flat { [2 * self.wave_size, 1, 1] } else { [8, 4, 4] })
    }
}
