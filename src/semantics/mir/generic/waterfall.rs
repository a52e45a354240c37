//! The loops with which `regbankselect` makes an operand uniform, one value at a time.
//!
//! ```text
//! %all = S_MOV_B64 $exec
//! header:  %before = S_AND_SAVEEXEC_B64 %agree
//! body:    ...
//!          $exec = S_XOR_B64_term $exec, %before
//!          SI_WATERFALL_LOOP %header
//! exit:    $exec = S_MOV_B64_term %all
//! ```
//!
//! Each lane takes its own path in the interpreter. So it goes round the header until it is among
//! those that agree, and the instructions that only restore EXEC have nothing left to do.

use crate::isa::opcode::WaterfallStep;
use crate::languages::mir::{MachineFunction, MirInstruction, RegisterFile, RegisterSpan};

fn is_exec(name: &str) -> bool {
    RegisterSpan::of_physical(name).is_some_and(|it| it.file == RegisterFile::Exec)
}

/// What the instruction does in such a loop, if it is part of one that has just this form.
pub(super) fn waterfall_step(
    function: &MachineFunction,
    instruction: &MirInstruction,
) -> Option<WaterfallStep> {
    let step = WaterfallStep::named(instruction.opcode)?;
    let is_own = |it: &MirInstruction| std::ptr::eq(it, instruction);
    let mut loops = function.blocks.array_windows().filter_map(|[header, body, exit]| {
        let ([.., narrow], [.., retire, repeat], [restore, ..]) =
            (&header.instructions[..], &body.instructions[..], &exit.instructions[..])
        else {
            return None;
        };
        let steps = [narrow, retire, repeat, restore];
        (steps.iter().any(|it| is_own(it)) && repeat.targets().eq([header.number])).then_some(steps)
    });
    loops.any(|steps| is_waterfall(function, steps)).then_some(step)
}

fn is_waterfall(function: &MachineFunction, steps: [&MirInstruction; 4]) -> bool {
    use WaterfallStep::*;
    fn names<'t>(instruction: &MirInstruction<'t>) -> Vec<&'t str> {
        instruction.results.iter().chain(instruction.sources()).map(|it| it.name).collect()
    }
    let saves_exec = |register: &str| {
        let mut all = function.instructions().map(names);
        all.any(|it| matches!(it[..], [to, from] if to == register && is_exec(from)))
    };
    let [narrow, retire, _, restore] = steps.map(names);
    steps.map(|it| WaterfallStep::named(it.opcode)) == [Narrow, Retire, Repeat, Restore].map(Some)
        && matches!(retire[..], [to, from, before]
            if is_exec(to) && is_exec(from) && narrow.first() == Some(&before))
        && matches!(restore[..], [to, all] if is_exec(to) && saves_exec(all))
}
