//! A plan for a launch as a host would make it: the grid, the sizes and strides, and the data.
//!
//! Nobody says what a kernel's arguments mean, so a plan starts from a guess by their roles. It is
//! then repaired for what its run was discarded for, and adjusted by how its bound checks came out.

use fastrand::Rng;

use crate::judges::numeric::generate::{DataStyle, Distribution, InputGenerator};
use crate::judges::numeric::input::Input;
use crate::judges::numeric::pair::Pair;
use crate::semantics::interpreter::{BoundCheck, ComparedValue, DiscardKind, InputRole};
use crate::semantics::launch::Launch;

/// Triton takes sizes to be multiples of this if it has seen such, and no access is wider.
const ALIGNMENT: i128 = 16;
/// With so many work-items before it, a word's offset in bytes passes 2³².
const FAR_WORK_ITEMS: u32 = 1 << 30;
/// A stride has to exceed a row, but a larger one would soon leave the buffer.
const LONGEST_ROW: i128 = 1 << 14;
/// The usual tiles of a matrix product divide it, and a pipelined loop over them goes round.
const WHOLE_TILES: i128 = 192;
/// The ID of a workgroup that has some tiles before its own, as a causal kernel needs for that.
const LATER_TILE: u32 = 4;
const LARGEST_SIZE: i128 = i32::MAX as i128 - ALIGNMENT;

#[derive(Clone)]
pub(super) struct LaunchPlan<'p> {
    pair: &'p Pair<'p>,
    /// The first is in use.
    workgroups: Vec<[u32; 3]>,
    /// How many workgroups run along each axis.
    running: u32,
    /// The ID of the last one, if the grid is larger than that.
    far_id: Option<u32>,
    /// The arguments that are counts or bounds.
    sizes: Vec<PlannedArgument>,
    /// Each one's value counts rows.
    strides: Vec<PlannedArgument>,
    /// Arguments that were taken for strides, but have these very values, as an offset has.
    offsets: Vec<PlannedArgument>,
    /// What the sizes are rounded to.
    are_aligned: bool,
    are_powers_of_two: bool,
    skews_pointers: bool,
    style: DataStyle,
}

#[derive(Clone, Copy)]
struct PlannedArgument {
    scalar: usize,
    role: InputRole,
    value: i128,
}

/// A new value for one of the sizes.
#[derive(Clone, Copy)]
pub(super) struct Adjustment {
    size: usize,
    value: i128,
}

impl<'p> LaunchPlan<'p> {
    /// Short loops, and bounds that end within the last workgroup.
    pub fn first(pair: &'p Pair<'p>, rng: &mut Rng) -> Self {
        let survey = &pair.program.survey;
        let axes = survey.reads_group_id.iter().filter(|&&is_read| is_read).count();
        let free = pair.argument_cells.iter().enumerate().filter(|(_, cell)| cell.is_number());
        let arguments =
            free.map(|(scalar, it)| PlannedArgument { scalar, role: it.role, value: 0 });
        let with = |roles: &[InputRole]| {
            arguments.clone().filter(|it| roles.contains(&it.role)).collect::<Vec<_>>()
        };
        let mut plan = Self {
            pair,
            workgroups: pair.shapes.usual_workgroups(survey),
            running: if axes > 1 { 2 } else { 3 },
            far_id: None,
            sizes: with(&[InputRole::Count, InputRole::Bound]),
            strides: with(&[InputRole::Index]),
            offsets: Vec::new(),
            are_aligned: false,
            are_powers_of_two: false,
            skews_pointers: false,
            style: DataStyle::Moderate,
        };
        let launch = plan.launch();
        for size in &mut plan.sizes {
            size.value = match size.role {
                InputRole::Count => rng.i128(3..8),
                _ => within_last_workgroup(launch, rng),
            };
        }
        plan.strides.iter_mut().zip((1..).step_by(2)).for_each(|(stride, odd)| stride.value = odd);
        plan
    }

    pub fn has_sizes(&self) -> bool {
        !(self.sizes.is_empty() && self.strides.is_empty() && self.offsets.is_empty())
    }

    pub fn with_style(&self, style: DataStyle) -> Self {
        Self { style, ..self.clone() }
    }

    /// The same at the end of a huge grid, if the kernel can tell and the user allows it.
    pub fn far(&self) -> Option<Self> {
        let width = self.workgroups[0][0].next_power_of_two();
        let far = Self { far_id: Some(FAR_WORK_ITEMS / width), ..self.clone() };
        (!far.launch().is_whole()).then_some(far)
    }

    /// The same for the first workgroup and for a later one, with sizes that leave no part of their
    /// tiles to padding. Zeros there would hide the matrix instructions that multiply them.
    pub fn with_whole_tiles(&self) -> [Self; 2] {
        let mut plan = Self { running: 1, ..self.clone() };
        plan.sizes.iter_mut().for_each(|size| size.value = WHOLE_TILES);
        [plan.clone(), Self { far_id: Some(LATER_TILE), ..plan }]
    }

    /// The same with a few work-items fewer, if the kernel allows that.
    pub fn with_partial_wave(&self) -> Option<Self> {
        let mut plan = self.clone();
        let size = &mut plan.workgroups[0];
        *size = size.map(|length| if length > 4 { length - 3 } else { length });
        let launch = plan.launch();
        (!launch.items_per_group().is_multiple_of(launch.wave_size)).then_some(plan)
    }

    /// The same with the next size of workgroup.
    pub fn with_other_workgroup(mut self) -> Self {
        self.workgroups.rotate_left(1);
        self
    }

    /// The same with some other sizes and strides.
    pub fn varied(mut self, rng: &mut Rng) -> Self {
        let launch = self.launch();
        for size in &mut self.sizes {
            size.value = match rng.u8(..6) {
                0 => rng.i128(1..9),
                1 => within_last_workgroup(launch, rng),
                2 | 3 => rng.i128(size.value / 2 + 1..=size.value * 2 + 1).min(LARGEST_SIZE),
                _ => size.value,
            };
        }
        for stride in &mut self.strides {
            // A negative one has upper bits, which a 64-bit product needs.
            stride.value = rng.i128(1..40) * if rng.u8(..4) == 0 { -1 } else { 1 };
        }
        self
    }

    /// The same with a few things changed at random, whatever the arguments were taken for.
    pub fn mutated(&self, rng: &mut Rng) -> Self {
        let mut plan = self.clone();
        plan.style = rng.choice(DataStyle::ALL).unwrap_or(self.style);
        plan.running = rng.u32(1..=2);
        plan.are_aligned ^= rng.u8(..6) == 0;
        plan.are_powers_of_two &= rng.bool();
        if rng.u8(..3) == 0 {
            plan.workgroups.rotate_left(rng.usize(..self.workgroups.len()));
        }
        let (launch, odds) = (plan.launch(), rng.u8(1..5));
        plan.offsets.extend(plan.strides.extract_if(.., |_| rng.u8(..2 * odds) == 0));
        for argument in plan.sizes.iter_mut().chain(&mut plan.offsets) {
            argument.value = match rng.u8(..8) {
                _ if rng.u8(..odds) != 0 => continue,
                0 | 1 => rng.i128(0..3),
                2 => rng.i128(1..9),
                3 => 1 << rng.u32(3..11),
                4 | 5 => within_last_workgroup(launch, rng),
                6 => rng.i128(1..5 * i128::from(launch.items_per_group())),
                _ => (argument.value * rng.i128(2..9) / 4).min(LARGEST_SIZE),
            };
        }
        plan
    }

    fn launch(&self) -> Launch {
        let last = self.far_id.unwrap_or(self.running - 1);
        self.pair.shapes.ending_at(
            &self.pair.program.survey,
            self.workgroups[0],
            self.running,
            last,
        )
    }

    fn rounded(&self, size: i128) -> i128 {
        let size = if self.are_powers_of_two && size > 0 { 1 << size.ilog2() } else { size };
        if self.are_aligned { (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT } else { size }
    }

    pub fn input(&self, generator: &mut InputGenerator) -> Input {
        let launch = self.launch();
        let skewed = std::mem::replace(&mut generator.skews_pointers, self.skews_pointers);
        let mut input = generator.input(launch, None, Distribution::Typical(self.style));
        generator.skews_pointers = skewed;
        let sizes = self.sizes.iter().map(|size| (size.scalar, self.rounded(size.value)));
        let longest = sizes.clone().map(|(_, size)| size).max().unwrap_or(0);
        let row = longest.max(4 * i128::from(launch.items_per_group())).min(LONGEST_ROW);
        let row = (row / ALIGNMENT + 1) * ALIGNMENT;
        let strides = self.strides.iter().map(|stride| (stride.scalar, stride.value * row));
        let offsets = self.offsets.iter().map(|it| (it.scalar, self.rounded(it.value)));
        for (scalar, value) in sizes.chain(strides).chain(offsets) {
            let cell = input.argument_cell(scalar, 0);
            input.cells[cell].set(value.cast_unsigned());
        }
        input
    }

    /// Gives whether the sizes were not aligned yet.
    pub fn align(&mut self) -> bool {
        !std::mem::replace(&mut self.are_aligned, true)
    }

    /// `attempt` counts the repairs before this one. Gives whether there is anything left to try.
    pub fn repair(&mut self, reason: DiscardKind, attempt: usize, rng: &mut Rng) -> bool {
        let has_workgroups = self.launch().workgroups() > 1;
        match (reason, self.far_id) {
            (DiscardKind::Misaligned, _) if self.has_sizes() && self.align() => {}
            (DiscardKind::Misaligned, _) if !self.has_sizes() => self.skews_pointers = true,
            // An index has overflowed, or has left its buffer.
            (_, Some(id)) => {
                self.far_id = Some(id / 8);
                return id / 8 >= self.running;
            }
            (DiscardKind::StepLimit | DiscardKind::MemoryLimit, _) => {
                let can_shrink = self.sizes.iter().any(|size| size.value > 1);
                self.sizes.iter_mut().for_each(|size| size.value = (size.value / 4).max(1));
                self.running = self.running.min(if attempt == 0 { 2 } else { 1 });
                return can_shrink || has_workgroups;
            }
            (DiscardKind::Race, _) if attempt == 0 && !self.strides.is_empty() => {
                let chosen = rng.usize(..self.strides.len());
                self.strides[chosen].value *= 61;
            }
            (DiscardKind::Race, _) if attempt <= 1 && !self.sizes.is_empty() => {
                self.are_powers_of_two = true;
                self.style = DataStyle::Sprinkled;
            }
            (DiscardKind::Race, _) if has_workgroups => self.running = 1,
            _ if self.has_sizes() && attempt.is_multiple_of(2) => {
                *self = self.with_style(DataStyle::Small).varied(rng);
            }
            _ => {
                self.workgroups.rotate_left(1);
                return self.has_sizes() || attempt + 1 < self.workgroups.len();
            }
        }
        true
    }

    /// For a check that has had only one outcome in the run of `input`: the value of a size that
    /// should give it the other too. A bound below the index grows past it, and so a loop goes
    /// round again. One above it ends just short of it, and so the last tile is partial.
    pub fn adjustment(
        &self,
        check: &BoundCheck,
        input: &Input,
        rng: &mut Rng,
    ) -> Option<Adjustment> {
        let [a, b] = check.operands;
        let size_in = |(own, other): (ComparedValue, ComparedValue)| {
            let is_its =
                |it: &PlannedArgument| Some(input.argument_cell(it.scalar, 0) as u32) == own.input;
            let size = self.sizes.iter().position(is_its)?;
            Some((size, self.rounded(self.sizes[size].value), own, other))
        };
        let candidates = [(a, b), (b, a)].into_iter().filter_map(size_in);
        let (size, old, own, other) =
            candidates.max_by_key(|&(_, old, own, _)| old == own.value)?;
        let (distance, ragged) = (other.value.saturating_sub(own.value), rng.i128(1..14));
        let growth = match distance {
            ..0 if other.is_constant => return None,
            ..0 => distance.checked_sub(ragged)?,
            _ if self.far_id.is_some() => distance.checked_add(ragged)?,
            _ if own.value == old => distance.checked_mul(2)?.checked_add(ragged)?,
            // What is compared may count tiles.
            _ => 7 * old + ragged,
        };
        let value = old.checked_add(growth)?;
        (1..=LARGEST_SIZE).contains(&value).then_some(Adjustment { size, value })
    }

    /// Of several values for one size, the largest counts.
    pub fn adjusted(&self, adjustments: &[Adjustment]) -> Self {
        let mut plan = self.clone();
        for (index, size) in plan.sizes.iter_mut().enumerate() {
            let own = adjustments.iter().filter(|it| it.size == index);
            size.value = own.map(|it| it.value).max().unwrap_or(size.value);
        }
        plan
    }
}

/// A bound on the global ID along x that leaves the last workgroup partly idle.
fn within_last_workgroup(launch: Launch, rng: &mut Rng) -> i128 {
    let [groups, width] = [launch.running()[0], launch.group_size[0]].map(i128::from);
    (groups - 1) * width + rng.i128(width / 2..width).max(1)
}
