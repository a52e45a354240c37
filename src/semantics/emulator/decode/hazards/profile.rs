//! An instruction as the hazards see it: its classes, and the role of each of its registers.

use strum::VariantArray;

use crate::isa::hazard::{HazardTraits, OperandRoles, RegisterFiles};
use crate::isa::matrix::MatrixInput;
use crate::isa::operation::OperandLayout;
use crate::isa::{Chip, Feature, Queue, Row};
use crate::semantics::emulator::decode::footprint::Footprint;
use crate::semantics::emulator::decode::instruction::Decoded;
use crate::semantics::emulator::state::machine::InputOperand;
use crate::semantics::emulator::state::registers::{PhysReg, SGPRS};
use crate::semantics::emulator::state::uses::{Use, UseKind};
use crate::semantics::emulator::units::arithmetic::AluInstruction;
use crate::semantics::emulator::units::control::Control;
use crate::semantics::emulator::units::cross_lane::CrossLane;
use crate::semantics::emulator::units::matrix::MatrixInstruction;
use crate::semantics::emulator::units::memory::MemoryInstruction;

pub(crate) struct HazardProfile {
    pub traits: HazardTraits,
    /// A dual instruction has none.
    pub row: Option<&'static Row>,
    pub wait_states: u8,
    /// Of a matrix instruction: its accumulator, unless that is a constant, and its result.
    pub sums: [Option<(PhysReg, u16)>; 2],
    /// A register is listed once for each role.
    pub operands: Vec<RoleOfRegisters>,
}

#[derive(Clone, Copy)]
pub(crate) struct RoleOfRegisters {
    pub registers: Use,
    pub role: OperandRoles,
    pub files: RegisterFiles,
}

/// What the profiles of one program have in common.
#[derive(Clone, Copy)]
pub(crate) struct WaveSetting {
    pub chip: Chip,
    pub wave_size: u32,
    /// The one with which the wave's allocation may end.
    pub last_vgpr: Option<PhysReg>,
}

impl HazardProfile {
    pub fn new(instruction: &Decoded, footprint: &Footprint, setting: WaveSetting) -> Self {
        if let Decoded::Effect(_) = instruction {
            let traits = HazardTraits::empty();
            return Self {
                traits,
                row: None,
                wait_states: 0,
                operands: Vec::new(),
                sums: Default::default(),
            };
        }
        let traits = match (footprint.row, instruction) {
            (Some(row), _) => HazardTraits::of_row(row),
            (None, Decoded::Arithmetic(_)) => {
                HazardTraits::ANY | HazardTraits::VALU | HazardTraits::WORKING_VALU
            }
            (None, _) => HazardTraits::ANY,
        };
        let (row, operands) = (footprint.row, Vec::new());
        let profile = Self { traits, row, wait_states: 1, sums: [None; 2], operands };
        let mut builder = ProfileBuilder { profile, setting };
        for &used in &footprint.uses {
            let is_read = used.role == UseKind::Read;
            builder.add(if is_read { OperandRoles::READ } else { OperandRoles::WRITTEN }, [used]);
        }
        builder.register_traits(footprint);
        let units =
            HazardTraits::VALU | HazardTraits::MFMA | HazardTraits::VMEM | HazardTraits::LDS;
        if traits.intersects(units) {
            let exec = PhysReg::EXEC.low(setting.wave_size);
            builder.add_input(OperandRoles::ENABLING, InputOperand::Field(exec));
        }
        match instruction {
            Decoded::Arithmetic(it) if traits.contains(HazardTraits::VALU) => {
                builder.vector_alu(it)
            }
            Decoded::CrossLane(it) => builder.cross_lane(it),
            Decoded::Matrix(it) => builder.matrix(it),
            Decoded::Transfer(it) => builder.transfer(it, footprint),
            Decoded::Control(it) => builder.control(it),
            Decoded::Compared(it) => builder.mark(HazardTraits::RETURNS, it.returns()),
            _ => {}
        }
        builder.profile
    }

    /// The same instruction on other vector registers.
    pub fn with_vectors(&self, uses: &[Use], chip: Chip) -> Self {
        let scalars = self.operands.iter().filter(|it| !it.registers.place.is_vector()).copied();
        let vectors = uses.iter().filter(|it| it.place.is_vector()).map(|&used| RoleOfRegisters {
            registers: Use { bits: u32::MAX, ..used },
            role: if used.role == UseKind::Read {
                OperandRoles::READ
            } else {
                OperandRoles::WRITTEN
            },
            files: file_of(used.place, chip),
        });
        Self { operands: scalars.chain(vectors).collect(), ..*self }
    }

    pub fn with_role(
        &self,
        roles: OperandRoles,
        files: RegisterFiles,
    ) -> impl Iterator<Item = &Use> {
        let matches =
            move |it: &&RoleOfRegisters| it.role.intersects(roles) && it.files.intersects(files);
        self.operands.iter().filter(matches).map(|it| &it.registers)
    }
}

struct ProfileBuilder {
    profile: HazardProfile,
    setting: WaveSetting,
}

impl ProfileBuilder {
    fn mark(&mut self, traits: HazardTraits, holds: bool) {
        self.profile.traits |= traits.when(holds);
    }

    fn add(&mut self, role: OperandRoles, uses: impl IntoIterator<Item = Use>) {
        for mut registers in uses {
            // Only where the halves have names does the pipeline tell them apart.
            if !self.setting.chip.has(Feature::True16) || !registers.place.is_vector() {
                registers.bits = u32::MAX;
            }
            let mut files = file_of(registers.place, self.setting.chip);
            files.set(RegisterFiles::LAST_VGPR, Some(registers.place) == self.setting.last_vgpr);
            self.profile.operands.push(RoleOfRegisters { registers, role, files });
        }
    }

    fn add_input(&mut self, role: OperandRoles, input: InputOperand) {
        if let InputOperand::Field(field) = input {
            self.add(role, [Use::of_field(field, UseKind::Read)]);
        }
    }

    fn register_traits(&mut self, footprint: &Footprint) {
        use RegisterFiles as Files;
        let profile = &self.profile;
        let reads = |files| profile.with_role(OperandRoles::READ, files).next().is_some();
        let written = |files| profile.with_role(OperandRoles::WRITTEN, files);
        let mut traits = HazardTraits::READS_AGPR.when(reads(Files::AGPR))
            | HazardTraits::WRITES_AGPR.when(written(Files::AGPR).next().is_some())
            | HazardTraits::WRITES_HALF_OF_VCC.when(written(Files::VCC).any(|it| it.words == 1));
        if profile.traits.contains(HazardTraits::VALU) {
            let scalars = Files::SGPR | Files::VCC | Files::EXEC;
            let writes_null = footprint.uses.iter().any(|it| it.place == PhysReg::NULL);
            traits |= HazardTraits::VALU_READS_SGPR.when(reads(Files::SGPR | Files::VCC))
                | HazardTraits::VALU_WRITES_SGPR
                    .when(writes_null || written(scalars).next().is_some());
        } else if profile
            .traits
            .intersects(HazardTraits::SALU | HazardTraits::JUMP | HazardTraits::BRANCH)
        {
            traits |= HazardTraits::SALU_READS_SGPR.when(reads(Files::SGPR))
                | HazardTraits::SALU_READS_VCC.when(reads(Files::VCC));
        }
        self.profile.traits |= traits;
    }

    fn vector_alu(&mut self, it: &AluInstruction) {
        let layout = self.profile.row.and_then(Row::alu).map(|operation| operation.layout);
        let is_mix = matches!(layout, Some(OperandLayout::Mix(_)));
        self.mark(HazardTraits::DPP, it.is_shuffled());
        self.mark(HazardTraits::SHIFTS_RESULT, it.shifts_result() && !is_mix);
        self.add(OperandRoles::NUMBER, it.operands());
        self.add(OperandRoles::MERGED, it.merged_result());
        self.add(OperandRoles::MASK, it.lane_masks(self.setting.wave_size));
        self.add(OperandRoles::FIRST_SOURCE, it.source(0));
        self.add(OperandRoles::SECOND_SOURCE, it.source(1));
        let overlaps =
            self.profile.with_role(OperandRoles::WRITTEN, RegisterFiles::VGPR).any(|result| {
                (0..2)
                    .flat_map(|at| it.source(at))
                    .any(|used| result.conflict_with(&used).is_some())
            });
        self.mark(HazardTraits::OVERWRITES_FACTOR, overlaps);
    }

    fn cross_lane(&mut self, it: &CrossLane) {
        match *it {
            CrossLane::Read { lane: Some(lane), .. } => {
                self.add_input(OperandRoles::LANE_SELECT, lane)
            }
            CrossLane::Write { from, lane, .. } => {
                self.add_input(OperandRoles::NUMBER, from);
                self.add_input(OperandRoles::LANE_SELECT, lane);
            }
            _ => {}
        }
    }

    fn matrix(&mut self, it: &MatrixInstruction) {
        let (result, accumulator) = (it.result(), it.source(MatrixInput::C));
        // A WMMA's scales are read beforehand, by an instruction of their own.
        let is_wmma = self.profile.traits.contains(HazardTraits::WMMA);
        let others = MatrixInput::VARIANTS.iter().filter(|input| match input {
            MatrixInput::C => false,
            MatrixInput::ScaleOfA | MatrixInput::ScaleOfB => !is_wmma,
            _ => true,
        });
        self.add(OperandRoles::MATRIX_FACTOR, others.filter_map(|&input| it.source(input)));
        self.add(OperandRoles::ACCUMULATOR, accumulator);
        self.profile.traits |= HazardTraits::of_passes(it.product.passes());
        self.profile.sums = [accumulator, Some(result)].map(|it| Some((it?.place, it?.words)));
        let overlaps = |source: &Use| result.conflict_with(source).is_some();
        let factors = [MatrixInput::A, MatrixInput::B].map(|input| it.source(input));
        self.mark(HazardTraits::OVERWRITES_FACTOR, factors.iter().flatten().any(overlaps));
        let is_shifted = accumulator.is_some_and(|it| overlaps(&it) && it.place != result.place);
        self.mark(HazardTraits::SHIFTS_ACCUMULATOR, is_shifted && result.words > 4);
    }

    fn transfer(&mut self, it: &MemoryInstruction, footprint: &Footprint) {
        let uses = &footprint.uses;
        self.mark(HazardTraits::OVERWRITES_SOURCE, footprint.overwrites_source());
        let is_buffer = self.profile.traits.contains(HazardTraits::BUFFER);
        self.mark(HazardTraits::RETURNS, uses.iter().any(|used| used.role == UseKind::Written));
        self.mark(HazardTraits::WIDE_STORE, it.data().is_some_and(|data| data.words > 2));
        self.mark(HazardTraits::SGPR_OFFSET, is_buffer && it.has_scalar_offset());
        self.mark(HazardTraits::PLACED_BY_M0, it.places_lanes_by_m0());
        self.add(OperandRoles::STORED, it.data());
        let resource = it.resource().map(|place| Use::new(place, 4, UseKind::Read));
        self.add(OperandRoles::RESOURCE, resource);
    }

    fn control(&mut self, it: &Control) {
        match it {
            Control::Idle(states) => self.profile.wait_states = *states,
            Control::WaitForAlu(counters) => self.profile.traits |= *counters,
            Control::Wait(wait) => {
                let is_drained = |queue: Queue| wait.0[queue as usize] == 0;
                self.mark(HazardTraits::LOADS_DONE, is_drained(Queue::Load));
                self.mark(HazardTraits::STORES_DONE, is_drained(Queue::Store));
                self.mark(HazardTraits::LGKM_DONE, is_drained(Queue::Local));
            }
            Control::Copy(copies) if self.profile.traits.contains(HazardTraits::GET_REGISTER) => {
                self.add_input(OperandRoles::READ, copies[0].0);
            }
            _ => {}
        }
    }
}

fn file_of(place: PhysReg, chip: Chip) -> RegisterFiles {
    let is_in_pair = |pair: PhysReg| place == pair || place == pair.plus(1);
    match place {
        PhysReg::Vector(index) if index < chip.most_vgprs() => RegisterFiles::VGPR,
        PhysReg::Vector(_) => RegisterFiles::AGPR,
        PhysReg::Scalar(..SGPRS) => RegisterFiles::SGPR,
        PhysReg::M0 => RegisterFiles::M0,
        PhysReg::MODE => RegisterFiles::HARDWARE,
        PhysReg::SCC | PhysReg::NULL => RegisterFiles::empty(),
        _ if is_in_pair(PhysReg::VCC) => RegisterFiles::VCC,
        _ if is_in_pair(PhysReg::EXEC) => RegisterFiles::EXEC,
        // The trap temporaries and FLAT_SCRATCH.
        PhysReg::Scalar(_) => RegisterFiles::SGPR,
    }
}
