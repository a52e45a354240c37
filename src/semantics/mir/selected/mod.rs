//! Lowers MIR of the target's opcodes to assembly, so that the emulator can run it.
//!
//! It is a back end that does as little as it can. Each opcode that is an instruction becomes that
//! instruction, by its row. Pseudos, phis and frame indices are expanded as LLVM's passes define
//! them, and virtual registers get registers that the function does not name.

mod arithmetic;
mod calls;
mod code;
mod control;
mod copies;
mod cross_lane;
mod dual;
mod effects;
mod matrices;
mod memory;
mod pseudos;
mod registers;
mod roles;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use code::{AsmTerm, Location, VirtualCode};
pub(crate) use control::label;
pub(crate) use roles::{RegisterRole, register_roles};

use super::outputs::{CopyTurns, Watcher, holds_value, is_watching_idle, watched};
use super::{
    FrameLayout, OutputName, STACK_POINTER_REGISTER, Subtarget, Translated, unknown_opcode,
    words_of,
};
use crate::isa::Meaning;
use crate::isa::opcode::{DualOpcode, Pseudo, PseudoStep, TargetOpcode};
use crate::languages::mir::{
    MachineFunction, MirInstruction, MirSymbol, RegisterFile, RegisterSpan,
};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::Gpr;

/// What the text of a function does not say about how it is to be run.
#[derive(Clone, Copy)]
pub(crate) struct LoweringOptions<'o> {
    pub subtarget: Subtarget,
    /// It is what a pass has made, and not what the pass was given.
    pub is_output: bool,
    pub frame: &'o FrameLayout,
    /// The private address at which its frame starts.
    pub frame_start: u32,
    /// It is given a return address and a resource for scratch memory. Otherwise it ends its wave.
    pub is_called: bool,
    /// It came from IR, which describes its callees.
    pub makes_calls: bool,
    /// It comes from SelectionDAG, and `si-fix-sgpr-copies` has not run. A copy of SCC is then a
    /// lane mask, and not zero or one.
    pub copies_scc_as_mask: bool,
    /// `finalize-isel` has not run, which gives zeros to a load that has a status.
    pub clears_status: bool,
    /// Without them, the code cannot be held to the machine's rules.
    pub keeps_waits: bool,
    /// What its undefined values are filled with. Without one, registers stay as they are.
    pub filling: Option<u32>,
    /// What an idle instruction claims to write is a made-up value, and not an undefined one.
    pub invents_results: bool,
}

pub(crate) struct LoweredFunction {
    pub code: String,
    /// For each output that was asked for, the words that hold it in the end.
    pub outputs: Vec<Vec<Gpr>>,
    /// The registers that stand for virtual ones, which no callee may change.
    pub borrowed: Vec<Gpr>,
    /// Some scalar register holds a value for each lane.
    pub has_spread_scalars: bool,
}

/// Each of the `outputs` has its number of bits.
pub(crate) fn lower(
    function: &MachineFunction,
    outputs: &[(OutputName, u32)],
    options: LoweringOptions,
) -> Translated<LoweredFunction> {
    let mut lowerer = Lowerer {
        function,
        options,
        code: VirtualCode::default(),
        locations: FxHashMap::default(),
        spread: registers::spread_scalars(function, options),
        spread_scc: None,
        truths: FxHashSet::default(),
        carriers: FxHashMap::default(),
        scalar_slots: FxHashMap::default(),
        phi_sources: FxHashMap::default(),
        scratch_resource: None,
        return_address: None,
        callers_stack: None,
        reads_pc: calls::reads_pc(function),
        idle_watchers: 0,
        copy_turns: CopyTurns::default(),
    };
    let mut carriers = Vec::new();
    for (output_name, bits) in outputs {
        let carrier = match *output_name {
            OutputName::Register(span) => span.into(),
            OutputName::Lanes => lowerer.exec(),
            _ => lowerer.code.pinned(RegisterFile::Vector, bits.next_multiple_of(32)),
        };
        lowerer.code.mention(carrier);
        lowerer.carriers.insert(output_name.clone(), carrier);
        carriers.push(carrier);
    }
    lowerer.prologue()?;
    (0..function.blocks.len()).try_for_each(|index| lowerer.block(index))?;
    lowerer.code.label(control::END_LABEL);
    let Lowerer { mut code, spread, .. } = lowerer;
    // A virtual register has to start as garbage, and not as what a dispatch has put there. Later
    // code has only the registers that are added here, which its caller must not miss.
    let has_virtual = function.registers().any(|it| it.is_virtual());
    code.allocate(if has_virtual { FIRST_UNSET_SGPR } else { 0 })?;
    let outputs = carriers.into_iter().map(|it| match it.span.file {
        RegisterFile::Exec => Gpr::exec(options.subtarget.wave_size).collect(),
        _ => words_of(code.physical(it)).unwrap_or_default(),
    });
    Ok(LoweredFunction {
        outputs: outputs.collect(),
        borrowed: code.allocated().filter_map(words_of).flatten().unique().collect(),
        code: code.text(),
        has_spread_scalars: !spread.is_empty(),
    })
}

/// Code that leaves all as it finds it. Naming v31 gets a called function its work-item IDs, and
/// naming the callees makes effects of their calls.
pub(crate) fn idle_code(
    subtarget: Subtarget,
    is_called: bool,
    callees: &[MirSymbol],
) -> Translated<String> {
    let mut code = VirtualCode::default();
    let ids = Location::from(RegisterSpan::new(RegisterFile::Vector, 32 * 31, 32));
    code.push(&step_on(PseudoStep::MoveVector, subtarget)?, vec![ids.into(); 2], String::new());
    let (end, operands) = match is_called {
        true => (PseudoStep::Return, vec![Location::from(RETURN_ADDRESS).into()]),
        false => (PseudoStep::End, Vec::new()),
    };
    code.push(&step_on(end, subtarget)?, operands, String::new());
    for &callee in callees {
        let address = calls::relocated(MirSymbol { word: Some(0), ..callee });
        code.push(
            &step_on(PseudoStep::MoveVector, subtarget)?,
            vec![ids.into(), address],
            String::new(),
        );
    }
    Ok(code.text())
}

const FIRST_UNSET_SGPR: usize = 36;
const RETURN_ADDRESS: RegisterSpan = RegisterSpan::new(RegisterFile::Scalar, 32 * 30, 64);

fn step_on(
    step: PseudoStep,
    Subtarget { chip, wave_size, .. }: Subtarget,
) -> Translated<TargetOpcode> {
    step.on(chip, wave_size).ok_or_else(|| Unmodelled::new("a pseudo that this chip cannot expand"))
}

struct Lowerer<'f, 't> {
    function: &'f MachineFunction<'t>,
    options: LoweringOptions<'f>,
    code: VirtualCode,
    locations: FxHashMap<&'t str, Location>,
    /// The virtual registers of scalar classes that hold a value for each lane.
    spread: FxHashSet<&'t str>,
    /// Where SCC is, while it has a value for each lane.
    spread_scc: Option<Location>,
    /// The numbers of the registers of the class `vreg_1`, which hold zero or one in each lane.
    truths: FxHashSet<usize>,
    carriers: FxHashMap<OutputName, Location>,
    /// By the ID of its stack object.
    scalar_slots: FxHashMap<u32, Location>,
    /// By the result of a phi, what its predecessors copy to.
    phi_sources: FxHashMap<&'t str, Location>,
    scratch_resource: Option<Location>,
    return_address: Option<Location>,
    /// The stack pointer as it was given, if the function moves it for its calls.
    callers_stack: Option<Location>,
    reads_pc: bool,
    idle_watchers: usize,
    copy_turns: CopyTurns,
}

impl<'t> Lowerer<'_, 't> {
    fn step<const N: usize>(&mut self, step: PseudoStep, operands: [AsmTerm; N]) -> Translated<()> {
        self.code.push(&step_on(step, self.options.subtarget)?, operands.into(), String::new());
        Ok(())
    }

    fn opcode(&self, instruction: &MirInstruction) -> Option<TargetOpcode> {
        TargetOpcode::named(instruction.opcode, self.options.subtarget.chip)
    }

    fn prologue(&mut self) -> Translated<()> {
        self.wait_on_entry()?;
        if self.options.is_called {
            // A tail call hands it on without naming it.
            self.code.mention(STACK_POINTER_REGISTER.into());
            let saved = self.code.pinned(RegisterFile::Scalar, 64);
            self.return_address = Some(saved);
            self.copy(saved, Location::from(RETURN_ADDRESS).into())?;
        }
        self.make_room_for_callees()?;
        self.set_up_scratch()
    }

    fn instruction(&mut self, mir: &MirInstruction<'t>) -> Translated<()> {
        self.code.position += 1;
        if Pseudo::named(mir.opcode) == Some(Pseudo::Remark) {
            return Ok(());
        }
        // An indexed move names only one word of the register that it reaches.
        for register in mir.implicit.iter().filter(|it| it.is_virtual()) {
            let location = self.location(register)?;
            self.code.mention(location);
        }
        self.fill_unwritten_parts(mir)?;
        if is_watching_idle(mir) {
            self.idle_watchers += 1;
            self.watch(mir, Watcher::Idle(self.idle_watchers - 1))?;
            self.invent_results(mir)?;
        }
        match (Pseudo::named(mir.opcode), self.opcode(mir)) {
            (Some(pseudo), _) => self.pseudo(pseudo, mir)?,
            (None, Some(opcode)) => match opcode.row.meaning {
                Meaning::Arithmetic(operation) => self.arithmetic(&opcode, &operation, mir)?,
                Meaning::Transfer(operation) => self.transfer(&opcode, &operation, mir)?,
                Meaning::CrossLane(operation) => self.cross_lane(&opcode, operation, mir)?,
                Meaning::Matrix(operation) => self.matrix(&opcode, &operation, mir)?,
                Meaning::Control(operation) => self.control(&opcode, operation, mir)?,
                Meaning::Effect(operation) => self.effect(&opcode, operation, mir)?,
            },
            (None, None) if mir.is_empty_assembly() => {}
            (None, None) => {
                let dual = DualOpcode::named(mir.opcode, self.options.subtarget.chip);
                self.dual(&dual.ok_or_else(|| unknown_opcode(mir))?, mir)?;
            }
        }
        self.keep_unused_result(mir)
    }

    /// They depend only on the instruction's number among its like, so both sides get the same.
    fn invent_results(&mut self, mir: &MirInstruction<'t>) -> Translated<()> {
        let mut rng = fastrand::Rng::with_seed(self.idle_watchers as u64);
        let mut written: Vec<Location> = Vec::new();
        for register in mir.registers().filter(|it| it.is_written && holds_value(it)) {
            let (location, mut rng) = (self.location(register)?, rng.fork());
            // The allocator adds the whole of a register of which a part is written.
            let is_added = |it: &Location| it.number.is_none() && it.span.overlaps(location.span);
            if location.is_scc() || (location.number.is_none() && written.iter().any(is_added)) {
                continue;
            } else if !self.options.invents_results || location.bits() < 32 {
                self.fill(location)?;
                continue;
            }
            written.push(location);
            for index in 0..location.word_count() {
                self.copy(location.word(index), i64::from(16 * rng.u16(..4096)).into())?;
            }
        }
        Ok(())
    }

    /// If its result is an output that no later instruction reads.
    fn keep_unused_result(&mut self, mir: &MirInstruction<'t>) -> Translated<()> {
        let Some(result) = mir.results.first() else { return Ok(()) };
        let name =
            self.copy_turns.take(mir).unwrap_or_else(|| OutputName::Unused(result.name.to_owned()));
        match self.carriers.get(&name) {
            Some(&carrier) => self.location(result).and_then(|it| self.copy(carrier, it.into())),
            None => Ok(()),
        }
    }

    fn watch(&mut self, mir: &MirInstruction<'t>, of: Watcher) -> Translated<()> {
        for (position, register) in watched(mir).enumerate().collect_vec() {
            if let Some(&carrier) = self.carriers.get(&OutputName::Operand { of, position }) {
                let value = self.read(register)?;
                self.copy(carrier, value)?;
            }
        }
        Ok(())
    }
}
