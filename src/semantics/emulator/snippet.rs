//! Inline assembly as a program of its own, which tells the IR side what the snippet computes.
//!
//! Its operands have registers that nothing else uses, so its results show what its text means. The
//! compiled code runs the same text on the registers that llc has chosen.

use std::cell::RefCell;

use super::decode::instruction::Decoded;
use super::load::image::Image;
use super::program::MachineProgram;
use super::state::registers::PhysReg;
use super::state::uses::{Use, UseKind};
use super::units::control::Control;
use super::{EntryPoint, Gpr, Observer, RegisterArgument, Start};
use crate::isa::{Chip, FloatMode, Mnemonic};
use crate::semantics::Unmodelled;
use crate::semantics::effects::{LaneWords, SnippetCode, SnippetWord};
use crate::semantics::history::BarrierHalf;
use crate::semantics::launch::{Launch, WaveId};
use crate::semantics::memory::Memory;

/// What undefined bits are filled with, in turn. A result that is the same for all is known.
const FILLINGS: [u32; 4] = [0, u32::MAX, 0x5c3a_96e1, !0x5c3a_96e1];

thread_local! {
    /// It holds the memory that a run works in.
    static OBSERVER: RefCell<Observer> = RefCell::default();
}

/// The registers of each operand.
#[derive(Default)]
pub(crate) struct SnippetRegisters {
    pub outputs: Vec<Vec<Gpr>>,
    /// With the bits of each that the operand takes.
    pub inputs: Vec<Vec<(Gpr, u32)>>,
    pub clobbers: Vec<Gpr>,
}

pub(crate) struct SnippetProgram {
    program: MachineProgram,
    mode: FloatMode,
    registers: SnippetRegisters,
    crosses_lanes: bool,
    /// It reads and leaves nothing but whole inputs, and what it has computed from them.
    is_determined: bool,
    /// For each output.
    pub is_written: Vec<bool>,
    /// An output, and an input in other registers that is read after that was written.
    pub late_reads: Vec<(usize, usize)>,
    pub barriers: Vec<BarrierHalf>,
}

fn refused(conduct: String) -> Unmodelled {
    Unmodelled::Request(format!("its inline assembly {conduct}"))
}

impl SnippetProgram {
    pub fn new(
        text: &str,
        registers: SnippetRegisters,
        (chip, wave_size, mode): (Chip, u32, FloatMode),
    ) -> Result<Self, Unmodelled> {
        let image = Image::load(&format!("snippet:\n{text}\n"), &Default::default());
        let mut snippet = Self {
            program: MachineProgram::decode(&image, "snippet", chip, wave_size, None)?,
            mode,
            crosses_lanes: false,
            is_determined: registers.inputs.iter().flatten().all(|&(_, bits)| bits == u32::MAX),
            is_written: vec![false; registers.outputs.len()],
            registers,
            late_reads: Vec::new(),
            barriers: Vec::new(),
        };
        let mut written = Vec::new();
        for index in 0..snippet.program.instructions.len() {
            snippet.admit(index)?;
            let uses = snippet.program.footprints[index].uses.clone();
            for used in uses.iter().filter(|it| it.role == UseKind::Read) {
                used.places().try_for_each(|place| snippet.note_read(place, &written))?;
            }
            for used in uses.iter().filter(|it| it.role == UseKind::Written) {
                snippet.note_write(used, &mut written)?;
            }
        }
        let outputs = snippet.registers.outputs.iter().zip(&snippet.is_written);
        let mut results = outputs.filter(|(_, is_written)| **is_written).flat_map(|(it, _)| it);
        snippet.is_determined &=
            !snippet.crosses_lanes && results.all(|&it| written.contains(&it.into()));
        Ok(snippet)
    }

    /// Those of its instructions. A snippet of comments has none.
    pub fn mnemonics(&self) -> impl Iterator<Item = Mnemonic> {
        let lines = self.program.instructions.iter().zip(self.program.texts.iter());
        lines.filter(|(it, _)| !matches!(it, Decoded::End)).map(|(_, it)| Mnemonic::of_line(it))
    }

    fn admit(&mut self, index: usize) -> Result<(), Unmodelled> {
        let mnemonic = Mnemonic::of_line(&self.program.texts[index]);
        let within = |what: &str| Unmodelled::new(format!("{what} in inline assembly"));
        match &self.program.instructions[index] {
            Decoded::Unmodelled(Unmodelled::Thing(what)) => return Err(within(what)),
            Decoded::Unmodelled(request) => return Err(request.clone()),
            Decoded::Transfer(_) => return Err(within(&format!("the memory access `{mnemonic}`"))),
            Decoded::Arithmetic(it) if !it.is_relative() => self.crosses_lanes |= it.is_shuffled(),
            Decoded::Control(Control::Barrier) => {
                self.barriers.extend([BarrierHalf::Signal, BarrierHalf::Wait])
            }
            Decoded::Control(Control::SignalBarrier { first: None }) => {
                self.barriers.push(BarrierHalf::Signal)
            }
            Decoded::Control(Control::WaitForBarrier) => self.barriers.push(BarrierHalf::Wait),
            Decoded::End
            | Decoded::Effect(_)
            | Decoded::Control(
                Control::Nothing
                | Control::Idle(_)
                | Control::Clause(_)
                | Control::Wait(_)
                | Control::WaitForAlu(_)
                | Control::Cache(..),
            ) => {}
            Decoded::Control(_) | Decoded::Arithmetic(_) => {
                return Err(within(&format!("`{mnemonic}`")));
            }
            _ => self.crosses_lanes = true,
        }
        Ok(())
    }

    fn output_in(&self, place: PhysReg) -> Option<usize> {
        let mut outputs = self.registers.outputs.iter();
        outputs.position(|registers| registers.iter().any(|&it| place == it.into()))
    }

    fn note_read(&mut self, place: PhysReg, written: &[PhysReg]) -> Result<(), Unmodelled> {
        let mut inputs = self.registers.inputs.iter();
        let input = inputs.position(|own| own.iter().any(|&(it, _)| place == it.into()));
        match input {
            _ if written.contains(&place) => {}
            Some(input) => {
                let own = self.output_in(place);
                let others = (0..self.is_written.len()).filter(|&it| Some(it) != own);
                let overwritten = others.filter(|&output| self.is_written[output]);
                self.late_reads.extend(overwritten.map(|output| (output, input)));
            }
            None if [PhysReg::EXEC, PhysReg::EXEC.plus(1)].contains(&place) => {
                self.crosses_lanes = true
            }
            None if self.output_in(place).is_some() => self.is_determined = false,
            None => return Err(refused(format!("reads {}, which is no input", place.low(32)))),
        }
        Ok(())
    }

    fn note_write(&mut self, used: &Use, written: &mut Vec<PhysReg>) -> Result<(), Unmodelled> {
        for place in used.places().filter(|_| used.place != PhysReg::NULL) {
            if let Some(output) = self.output_in(place) {
                self.is_written[output] = true;
            } else if !self.registers.clobbers.iter().any(|&it| place == it.into()) {
                let register = place.low(32);
                return Err(refused(format!("changes {register}, which is no output or clobber")));
            }
            // A scalar register may get a bit from each lane.
            self.crosses_lanes |= !place.is_vector() && place != PhysReg::SCC;
            self.is_determined &= used.bits == u32::MAX;
            written.push(place);
        }
        Ok(())
    }

    fn run_filled(&self, lanes: u64, inputs: &[LaneWords], filling: u32) -> Option<Vec<LaneWords>> {
        let SnippetRegisters { outputs, inputs: given, clobbers } = &self.registers;
        let undefined = outputs.iter().flatten().chain(clobbers);
        let filled = undefined.chain(given.iter().flatten().map(|(register, _)| register));
        let filled = filled
            .filter(|&&register| PhysReg::from(register) != PhysReg::SCC)
            .map(|&register| RegisterArgument { register, bits: u32::MAX, lanes: [filling; 64] });
        let given = given.iter().flatten().zip(inputs);
        let given =
            given.map(|(&(register, bits), &lanes)| RegisterArgument { register, bits, lanes });
        let size = self.program.wave_size;
        let wave = WaveId { workgroup: 0, index: 0, exec: lanes };
        let start = Start {
            launch: Launch::whole([1; 3], [size, 1, 1], size),
            seed: filling.into(),
            step_limit: self.program.instructions.len() as u64,
            mode: self.mode,
            entry: EntryPoint::Shader {
                wave,
                is_compute: true,
                needs_epilogue: false,
                extra_lanes: Default::default(),
            },
            arguments: &filled.chain(given).collect::<Vec<_>>(),
            reference: None,
            expected_turns: None,
        };
        let run = |observer: &mut _| self.program.run(&start, &mut Memory::default(), observer);
        let finish = OBSERVER.with_borrow_mut(run).ok()?;
        let read = |&register: &Gpr| std::array::from_fn(|lane| finish.read(register, lane));
        Some(outputs.iter().flatten().map(read).collect())
    }
}

impl SnippetCode for SnippetProgram {
    fn crosses_lanes(&self) -> bool {
        self.crosses_lanes
    }

    /// A half of a word is unknown as a whole if the fillings change any bit of it.
    fn run(&self, lanes: u64, inputs: &[LaneWords]) -> Vec<SnippetWord> {
        let fillings = &FILLINGS[..if self.is_determined { 1 } else { FILLINGS.len() }];
        let runs = fillings.iter().map(|&filling| self.run_filled(lanes, inputs, filling));
        let Some(runs) = runs.collect::<Option<Vec<_>>>() else {
            let unknown = SnippetWord { bits: [0; 64], unknown: [u32::MAX; 64] };
            return vec![unknown; self.registers.outputs.iter().flatten().count()];
        };
        let word = |(index, &bits): (usize, &LaneWords)| {
            let unknown = std::array::from_fn(|lane| {
                let changed = runs.iter().fold(0, |all, run| all | run[index][lane] ^ bits[lane]);
                [0xffff, 0xffff_0000].into_iter().filter(|half| changed & half != 0).sum()
            });
            SnippetWord { bits, unknown }
        };
        runs[0].iter().enumerate().map(word).collect()
    }
}
