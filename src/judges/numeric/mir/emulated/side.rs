//! One function of selected MIR, as it runs in the emulator.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::isa::{FloatMode, Meaning};
use crate::languages::ir::Convention;
use crate::languages::mir::{MachineBlock, MachineFunction, MirInstruction, RegisterSpan};
use crate::model::MachineRule;
use crate::semantics::Unmodelled;
use crate::semantics::dispatch::Dispatch;
use crate::semantics::effects::{EffectUsage, SequenceKey};
use crate::semantics::emulator::{
    EntryPoint, Finish, Gpr, Image, MachineProgram, NoReference, Observer, RegisterArgument, Start,
    Stop, Violation,
};
use crate::semantics::launch::{ExtraLanes, KERNARG_ADDRESS, Launch, WaveId};
use crate::semantics::memory::{Address, Memory};
use crate::semantics::mir::selected::{self, LoweringOptions};
use crate::semantics::mir::{OutputName, listing, meaning_of};
use crate::support::bits::{mask, ones};

/// Where a run leaves one word or one byte.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ResultPlace {
    Word {
        output: usize,
        word: usize,
        lane: usize,
    },
    Byte(Address),
    /// Word zero says which effect it is, and its operands follow.
    Effect {
        lane: usize,
        sequence: SequenceKey,
        turn: usize,
        word: usize,
    },
}

pub(super) type Results = BTreeMap<ResultPlace, u32>;

/// What both sides start from.
pub(super) struct MachineCase {
    pub wave: WaveId,
    pub wave_size: u32,
    pub memory_seed: u64,
    /// One for each argument.
    pub names: Vec<RegisterSpan>,
    pub arguments: Vec<RegisterArgument>,
    pub mode: FloatMode,
}

impl MachineCase {
    pub fn inactive_lanes(&self) -> u64 {
        !self.wave.exec & mask(self.wave_size) as u64
    }
}

pub(super) struct EmulatedSide {
    pub program: MachineProgram,
    pub outputs: Vec<Vec<Gpr>>,
    pub observer: Observer,
    /// Some scalar register holds a value for each lane.
    pub has_spread_scalars: bool,
    /// They stand for virtual registers, which start as garbage whatever the other side is given.
    borrowed: Vec<Gpr>,
    /// The numbers of the blocks that compute or store something, with their first instructions.
    blocks: Vec<(u32, usize)>,
}

/// What a run is held to.
#[derive(Clone, Copy, Default)]
pub(super) struct RunDemands<'d> {
    pub checks_rules: bool,
    /// Its caller's loads may still be outstanding.
    pub inherits_operations: bool,
    /// The outputs that are read in the inactive lanes. If there are any, those get inputs too.
    pub inactive_outputs: &'d [usize],
}

impl EmulatedSide {
    /// `addresses` are those of the module's symbols.
    pub fn new(
        function: &MachineFunction,
        addresses: &FxHashMap<String, u64>,
        outputs: &[(OutputName, u32)],
        options: LoweringOptions,
    ) -> Result<Self, Unmodelled> {
        let (lowered, subtarget) =
            (selected::lower(function, outputs, options)?, options.subtarget);
        let text =
            listing(function, (&Convention::default(), "amdgcn--"), subtarget, &lowered.code)?;
        let image = Image::load(&text, addresses);
        let mut program = MachineProgram::decode(
            &image,
            &function.name,
            subtarget.chip,
            subtarget.wave_size,
            None,
        )?;
        program.settle(&EffectUsage::default());
        let start_of = |block: &MachineBlock| {
            let label = text.find(&format!("\n{}:", selected::label(block.number)))?;
            Some((block.number, program.offsets.iter().position(|&it| it > label)?))
        };
        let working = function.blocks.iter().filter(|it| it.instructions.iter().any(does_work));
        Ok(Self {
            blocks: working.filter_map(start_of).collect(),
            program,
            outputs: lowered.outputs,
            observer: Observer::default(),
            has_spread_scalars: lowered.has_spread_scalars,
            borrowed: lowered.borrowed,
        })
    }

    /// `garbage` decides what the registers hold that are no inputs.
    pub fn run(
        &mut self,
        case: &MachineCase,
        garbage: u64,
        step_limit: u64,
        RunDemands { checks_rules, inherits_operations, inactive_outputs }: RunDemands,
    ) -> Result<Results, Stop> {
        let wave_size = case.wave_size;
        let (launch, mut memory) =
            (Launch::whole([1; 3], [wave_size, 1, 1], wave_size), Memory::default());
        memory.reset(case.memory_seed, Dispatch { launch, implicit_arguments: KERNARG_ADDRESS });
        self.program.preset(&mut memory);
        let reference = NoReference::default().inheriting(inherits_operations);
        self.observer.violations.clear();
        let arguments = case.arguments.iter().filter(|it| !self.borrowed.contains(&it.register));
        let arguments = Vec::from_iter(arguments.cloned());
        let start = Start {
            launch,
            seed: garbage,
            step_limit,
            mode: case.mode,
            entry: EntryPoint::Shader {
                wave: case.wave,
                is_compute: true,
                needs_epilogue: false,
                extra_lanes: match inactive_outputs {
                    [] => ExtraLanes::None,
                    _ => ExtraLanes::All,
                },
            },
            arguments: &arguments,
            reference: if checks_rules { Some(&reference) } else { None },
            expected_turns: None,
        };
        let finish = self.program.run(&start, &mut memory, &mut self.observer)?;
        let mut results = self.results(case.wave.exec, &finish, &memory);
        for &output in inactive_outputs {
            let read = |lane| finish.read(self.outputs[output][0], lane);
            let place = |lane| ResultPlace::Word { output, word: 0, lane };
            results.extend(ones(case.inactive_lanes()).map(|lane| (place(lane), read(lane))));
        }
        Ok(results)
    }

    /// Of those that compute or store something, the ones that no run has reached.
    pub fn unreached_blocks(&mut self) -> Vec<u32> {
        let executed = self.observer.take_executed();
        let unreached =
            self.blocks.iter().filter(|&&(_, first)| executed.get(first) != Some(&true));
        unreached.map(|&(number, _)| number).collect()
    }

    fn results(&self, exec: u64, finish: &Finish, memory: &Memory) -> Results {
        let mut results = Results::new();
        for (output, words) in self.outputs.iter().enumerate() {
            for (word, &register) in words.iter().enumerate() {
                let count = if matches!(register, Gpr::Sgpr(_)) { 1 } else { 64 };
                results.extend(ones(exec).take(count).map(|lane| {
                    (ResultPlace::Word { output, word, lane }, finish.read(register, lane))
                }));
            }
        }
        for (start, written) in memory.written() {
            let bytes = ones(written).map(|byte| start.plus(byte as u64));
            results.extend(bytes.map(|it| (ResultPlace::Byte(it), memory.number(it, 1) as u32)));
        }
        for (work_item, sequence) in finish.effects.sequences() {
            for (turn, record) in finish.effects.in_turn(work_item, sequence).iter().enumerate() {
                let place =
                    |word| ResultPlace::Effect { lane: work_item as usize, sequence, turn, word };
                let words = [record.id.0].into_iter().chain(record.words.iter().copied());
                results.extend((0..).map(place).zip(words));
            }
        }
        results
    }

    /// The first that its last run had of one of these rules.
    pub fn violation(&self, rules: &[MachineRule]) -> Option<&Violation> {
        let mut due = self.observer.violations.iter().filter(|it| rules.contains(&it.kind.rule));
        due.find(|it| !it.is_hazard_of(&self.borrowed, &self.program))
    }
}

fn does_work(instruction: &MirInstruction) -> bool {
    match meaning_of(instruction) {
        Some(meaning) => !matches!(meaning, Meaning::Control(_)),
        None => !instruction.results.is_empty(),
    }
}
