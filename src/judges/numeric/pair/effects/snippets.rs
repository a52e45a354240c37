//! Plans the calls of inline assembly, and finds each among the marks that llc has printed.
//!
//! A snippet's instructions are run on both sides. A snippet of nothing but comments gets made-up
//! outputs. Either way its inputs are recorded and its clobbers are filled with garbage, if the
//! listing shows where it is.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::operands::{SnippetCall, SnippetOperand};
use super::{EffectPlan, EffectScope, PlacedCall};
use crate::isa::Chip;
use crate::judges::numeric::pair::call_graph::instructions;
use crate::languages::ir::{Convention, MemoryEffects, Value};
use crate::semantics::Unmodelled;
use crate::semantics::effects::{Effect, EffectId, EffectOrder, SnippetCode};
use crate::semantics::emulator::{AnswerWord, EffectBinding, EffectWord, Gpr, SnippetProgram};
use crate::semantics::interpreter::{EffectOperand, EffectResult, EffectSite, OperandSource};
use crate::support::text::{shortened, static_regex};

/// Of a snippet's text in a message.
const SHOWN_CHARACTERS: usize = 40;

struct PlannedSnippet<'s> {
    places: &'s [PlacedCall<'s>],
    call: SnippetCall,
    program: SnippetProgram,
    has_instructions: bool,
    order: EffectOrder,
    /// Each mark that may stand for it, with the words of its operands there.
    marks: Vec<(usize, Vec<Vec<EffectWord>>)>,
    /// Its marks can be told from all others, be it only by their turns.
    is_located: bool,
}

pub(super) fn add_all(scope: &EffectScope, plan: &mut EffectPlan) {
    let Ok(chip) = scope.subject.chip() else { return };
    let mut groups = Vec::<Vec<PlacedCall>>::new();
    for &place in scope.calls.iter().filter(|(_, call)| matches!(call.callee, Value::Assembly(_))) {
        match groups.iter_mut().find(|group| are_alike(group[0], place)) {
            Some(group) => group.push(place),
            None => groups.push(vec![place]),
        }
    }
    let mut snippets = Vec::new();
    for places in &groups {
        match PlannedSnippet::new(scope, places, chip) {
            Ok(snippet) => snippets.push(snippet),
            Err(refusal) => drop(plan.add(places, Err(refusal))),
        }
    }
    // A mark that breaks the constraints of every snippet still stands for one, and fails by that.
    let allowed =
        snippets.iter().flat_map(|it| it.marks.iter().filter(|(_, words)| it.call.allows(words)));
    let allowed: FxHashSet<_> = allowed.map(|&(mark, _)| mark).collect();
    for PlannedSnippet { call, marks, .. } in &mut snippets {
        marks.retain(|(mark, words)| !allowed.contains(mark) || call.allows(words));
    }
    let marks = snippets.iter().enumerate().flat_map(|(number, snippet)| {
        snippet.marks.iter().map(move |(mark, words)| (*mark, (number, snippet.binding(words))))
    });
    let candidates = marks.into_group_map();
    // Otherwise the text has been through an assembler, or through somebody's hands.
    let is_verbatim =
        scope.subject.image.has_marks && candidates.len() == scope.code.snippets().count();
    if !scope.subject.image.has_marks {
        plan.bindings.unmarked = snippets.iter().flat_map(|it| it.program.mnemonics()).collect();
    }
    snippets.iter_mut().for_each(|snippet| snippet.is_located = is_verbatim);
    while let Some(alike) = candidates.values().find(|it| is_confusing(it, &snippets)) {
        alike.iter().for_each(|&(number, _)| snippets[number].is_located = false);
    }
    let numbers = snippets.into_iter().map(|snippet| {
        let is_located = snippet.is_located;
        plan.add(snippet.places, snippet.into_site()).filter(|_| is_located)
    });
    let numbers: Vec<_> = numbers.collect();
    for (mark, all) in candidates {
        let located = all.into_iter().filter_map(|(it, binding)| Some((numbers[it]?, binding)));
        plan.bindings.snippets.push((mark, located.collect()));
    }
}

/// Calls that differ only in the values that they are given share a site. An unrolled loop has
/// hundreds, each of which every mark would otherwise be tried on.
fn are_alike((function, call): PlacedCall, (others_function, other): PlacedCall) -> bool {
    let mut arguments = call.arguments.iter().zip(&other.arguments);
    function.convention == others_function.convention
        && (&call.callee, &call.result, &call.attributes)
            == (&other.callee, &other.result, &other.attributes)
        && call.arguments.len() == other.arguments.len()
        && arguments.all(|((own, _), (others, _))| match (&own.value, &others.value) {
            (Value::Local(_), Value::Local(_)) => own.ty == others.ty,
            _ => own == others,
        })
}

/// Whether some snippet is still taken to be located, though a mark may stand for another.
fn is_confusing(candidates: &[(usize, EffectBinding)], snippets: &[PlannedSnippet]) -> bool {
    let located = candidates.iter().filter(|&&(number, _)| snippets[number].is_located).count();
    let can_tell = candidates.iter().all(|(_, it)| it.effect.order == EffectOrder::InTurn)
        || candidates.iter().map(|(_, binding)| binding).all_equal();
    located > 0 && (located < candidates.len() || !can_tell)
}

impl<'s> PlannedSnippet<'s> {
    fn new(
        scope: &EffectScope,
        places: &'s [PlacedCall<'s>],
        chip: Chip,
    ) -> Result<Self, Unmodelled> {
        let (function, written) = places[0];
        let Value::Assembly(assembly) = &written.callee else {
            return Err(Unmodelled::new("malformed IR"));
        };
        let call = SnippetCall::new(written, assembly, chip)?;
        let program = call.program(scope, chip)?;
        let has_instructions = program.mnemonics().next().is_some();
        let fixed = call.operands.iter().flat_map(SnippetOperand::fixed_registers);
        let mut used = fixed.chain(call.clobbers.iter().filter(|_| has_instructions));
        let is_called = function.convention != Convention::Kernel;
        if let Some(&register) = used.find(|&&it| scope.code.keeps_stack_in(it, is_called)) {
            let register = Gpr::spelled(&[register]);
            let reason = format!("its inline assembly takes {register}, which llc has reserved");
            return Err(Unmodelled::Request(reason));
        }
        let sets_mode = static_regex!(r"^llvm\.((re)?set\.|amdgcn\.s\.setreg)");
        let mut callees = instructions(&scope.functions).filter_map(|it| it.operation.callee());
        if program.is_written.contains(&true) && callees.any(|name| sets_mode.is_match(name)) {
            return Err(Unmodelled::new("inline assembly in code that changes the float mode"));
        }
        let may_be_dropped = !written.attributes.memory_effects().contains(MemoryEffects::WRITES);
        let order = match call.outputs() {
            _ if assembly.has_side_effects && !may_be_dropped => EffectOrder::InTurn,
            [] if !may_be_dropped => EffectOrder::AnyTime,
            _ => EffectOrder::Pure,
        };
        let marks = scope.code.snippets();
        let marks = marks.filter_map(|(mark, text)| Some((mark, call.located_in(text, chip)?)));
        let marks = marks.collect();
        Ok(Self { places, call, program, has_instructions, order, marks, is_located: true })
    }

    /// Whether the code gives an output a made-up value, once the snippet is located.
    fn is_made_up(&self, output: usize) -> bool {
        !self.has_instructions
            && self.call.operands[output].partner.is_none()
            && self.call.is_visible(output)
    }

    /// A pure snippet's inputs show only in outputs that each lane gets for itself.
    fn is_recorded(&self, input: usize) -> bool {
        let shows =
            |(output, it): (usize, &SnippetOperand)| self.is_made_up(output) && !it.is_scalar();
        self.call.is_visible(input)
            && (self.order != EffectOrder::Pure
                || self.call.outputs().iter().enumerate().any(shows))
    }

    fn effect(&self) -> Effect {
        let is_hashed =
            |&(input, _): &_| self.order == EffectOrder::Pure && self.is_recorded(input);
        let id = EffectId::named(&format!("asm {}", self.call.template.outline()));
        Effect {
            masks: self.call.inputs().filter(is_hashed).flat_map(|(_, it)| it.masks()).collect(),
            ..Effect::new(id, self.order)
        }
    }

    fn binding(&self, words: &[Vec<EffectWord>]) -> EffectBinding {
        let registers = |number: usize| words[number].iter().flat_map(|word| word.register());
        let inputs = self.call.inputs().map(|(number, _)| number);
        let recorded = inputs.clone().filter(|&input| self.is_recorded(input));
        let (mut results, mut clobbers) = (Vec::new(), self.call.clobbers.clone());
        // llc does not keep a value in M0 across other code, and only warns of its clobber.
        clobbers.retain(|register| Gpr::named("m0").is_none_or(|m0| m0[0] != *register));
        for (output, operand) in self.call.outputs().iter().enumerate() {
            let is_whole = words[output].iter().all(|it| matches!(it, EffectWord::Register(_)));
            let is_early = self.call.constraints.outputs[output].is_early_clobber;
            if is_early && is_whole && operand.partner.is_none() {
                clobbers.extend(registers(output));
            }
            for &to in words[output].iter().filter(|_| self.is_made_up(output)) {
                let (byte, is_shared) = (4 * results.len() as u32, operand.is_scalar());
                results.push(AnswerWord { to, byte, is_shared, extension: None });
            }
        }
        let asked_for = self.call.inputs().flat_map(|(_, it)| it.fixed_registers()).collect_vec();
        clobbers.retain(|register| !asked_for.contains(&register));
        let operands = recorded.flat_map(|input| words[input].iter().copied()).collect();
        EffectBinding { effect: self.effect(), operands, results, clobbers, stack_bytes: None }
    }

    /// LangRef, "Output constraints": without `&`, llc may give an output the register of an input.
    fn ensure_inputs_survive(&self) -> Result<(), Unmodelled> {
        for &(output, input) in &self.program.late_reads {
            let input = self.call.outputs().len() + input;
            let shares = |(_, words): &(usize, Vec<Vec<EffectWord>>)| {
                let registers = |number: usize| words[number].iter().map(|word| word.register());
                registers(output).any(|own| registers(input).contains(&own))
            };
            let [own, other] = [output, input].map(|it| self.call.operands[it].is_scalar());
            let may_share = self.marks.iter().any(shares) || (!self.is_located && own == other);
            if may_share && !self.call.constraints.outputs[output].is_early_clobber {
                return Err(Unmodelled::Request(format!(
                    "its inline assembly writes ${output} before it reads ${input}, \
                     but the constraint has no `&` to keep their registers apart"
                )));
            }
        }
        Ok(())
    }

    fn gap(&self) -> Option<String> {
        let is_read = |number: usize| self.has_instructions && self.call.is_visible(number);
        let is_lost = |&(number, operand): &(usize, &SnippetOperand)| {
            let is_checked = match self.program.is_written.get(number) {
                Some(&is_written) => is_written || self.is_located && self.is_made_up(number),
                None => is_read(number) || self.is_located && self.is_recorded(number),
            };
            !is_checked && operand.partner.is_none() && operand.words() > 0
        };
        let lost = self.call.operands.iter().enumerate().find(is_lost);
        let is_felt = self.has_instructions && self.order != EffectOrder::Pure;
        match lost {
            _ if !self.is_located
                && (lost.is_some() || is_felt || !self.call.clobbers.is_empty()) =>
            {
                Some("the code does not show where this inline assembly is".to_owned())
            }
            Some((number, _)) => Some(format!("the operand ${number} of this is not compared")),
            None => None,
        }
    }

    fn operands(&self) -> Vec<EffectOperand> {
        let (mut operands, mut recorded, mut given) = (Vec::new(), 0, 0);
        for (number, operand) in self.call.inputs() {
            let is_recorded = self.is_located && self.is_recorded(number);
            let (source, is_uniform) = (OperandSource::Input(number), operand.is_scalar());
            let mut lowest = 0;
            for &kind in &operand.kinds {
                let recorded_at = is_recorded.then_some(recorded + lowest);
                let given_at = (operand.words() > 0).then_some(given + lowest);
                operands.push(EffectOperand { source, kind, recorded_at, given_at, is_uniform });
                lowest += kind.bits();
            }
            recorded += 32 * operand.words() * u32::from(is_recorded);
            given += 32 * operand.words();
        }
        operands
    }

    fn results(&self, operands: &[EffectOperand]) -> Vec<EffectResult> {
        let (mut results, mut made_up, mut computed) = (Vec::new(), 0, 0);
        for (output, operand) in self.call.outputs().iter().enumerate() {
            let is_tied =
                |it: &EffectOperand| Some(it.source) == operand.partner.map(OperandSource::Input);
            let (tied, mut lowest) = (operands.iter().position(is_tied), 0);
            for (index, kind) in operand.kinds.iter().enumerate() {
                results.push(match tied {
                    _ if self.program.is_written[output] => {
                        EffectResult::Computed(computed + lowest)
                    }
                    Some(first) => EffectResult::Kept(first + index),
                    None if self.is_located && self.is_made_up(output) => EffectResult::Answer {
                        byte: (made_up + lowest) / 8,
                        is_shared: operand.is_scalar(),
                    },
                    None => EffectResult::Unknown,
                });
                lowest += kind.bits();
            }
            made_up += 32 * operand.words() * u32::from(self.is_made_up(output));
            computed += 32 * operand.words();
        }
        results
    }

    fn into_site(self) -> Result<EffectSite, Unmodelled> {
        self.ensure_inputs_survive()?;
        let (operands, outline) = (self.operands(), self.call.template.outline());
        let computes = self.program.is_written.contains(&true);
        Ok(EffectSite {
            description: format!("the inline assembly `{}`", shortened(&outline, SHOWN_CHARACTERS)),
            effect: self.is_located.then(|| self.effect()),
            results: self.results(&operands),
            operands,
            gap: self.gap(),
            barriers: self.program.barriers.clone(),
            code: computes.then(|| Box::new(self.program) as Box<dyn SnippetCode>),
            ..EffectSite::default()
        })
    }
}
