//! Decodes assembly into effects. Whatever is not modelled is refused by name, never guessed.

use super::execute::{
    Compute, Destination, Effect, Field, Line, Number, Origin, Program, Rest, Slot, Source,
};
use super::operands::Operands;
use super::table::{FLOAT_ROWS, FloatFunction, INTEGER_ROWS, IntegerFunction, Trait};
use super::{Abi, Assumption, Hardware, table};
use crate::judges::numeric::Unmodelled;
use crate::languages::assembly;
use crate::languages::assembly::operand::{Bank, Half, Value};
use crate::languages::assembly::{Encoding, Instruction, Statement};
use crate::semantics::float::Format;
use crate::semantics::scalar::Predicate;
use crate::support::text::{join, static_regex};

/// They affect timing alone. A missing wait is a hazard that one lane's values cannot show.
const WITHOUT_EFFECT: [&str; 5] = ["s_wait", "s_nop", "v_nop", "s_delay_alu", "s_clause"];
/// They emit no code, and remove none.
const DESCRIPTIVE_DIRECTIVES: [&str; 12] = [
    ".cfi_", ".loc", ".file", ".p2align", ".size", ".set", ".type", ".globl", ".section", ".text",
    ".amd", ".ident",
];
const RETURNS: [&str; 2] = ["s_setpc_b64 s[30:31]", "s_set_pc_i64 s[30:31]"];
const STACK_POINTER: u16 = 32;

const MOVE: IntegerFunction = |[a, ..], _| a;
const SCC: Field = Field { slot: Slot::SCC, shift: 0, bits: 1 };

pub(in crate::judges::numeric) fn decode(
    body: &str,
    hardware: Hardware,
    abi: &Abi,
) -> Result<Program, Unmodelled> {
    let mut lines = Vec::new();
    let (mut scc_is_known, mut returns) = (false, abi.is_shader);
    for statement in assembly::statements(body) {
        let instructions = match statement {
            Statement::Issue(instructions) => instructions,
            Statement::Directive(name)
                if !DESCRIPTIVE_DIRECTIVES.iter().any(|start| name.starts_with(start)) =>
            {
                return Err(Unmodelled::new(format!("the directive `{name}`")));
            }
            _ => continue,
        };
        let text = join(
            instructions.iter().map(|instruction| join(instruction.text.split_whitespace(), " ")),
            " :: ",
        );
        if RETURNS.contains(&text.as_str()) {
            returns = true;
            break;
        }
        let mut effects = Vec::new();
        for instruction in instructions.iter().filter(|instruction| {
            !WITHOUT_EFFECT.iter().any(|start| instruction.mnemonic.starts_with(start))
        }) {
            effects.extend(decode_instruction(instruction, hardware, &mut scc_is_known)?);
        }
        lines.extend((!effects.is_empty()).then_some(Line { text, effects }));
    }
    let mut written = lines
        .iter()
        .flat_map(|line| &line.effects)
        .flat_map(|effect| effect.destination.field.slots());
    let linkage = [30, 31, STACK_POINTER].map(|index| Slot::register(Bank::Scalar, index.into()));
    if !returns || (!abi.is_shader && written.any(|slot| linkage.contains(&slot))) {
        return Err(Unmodelled::new(
            "a function that does not return, or that changes its return address or stack pointer,",
        ));
    }
    Ok(Program::new(lines, abi.fields()))
}

fn decode_instruction(
    instruction: &Instruction,
    hardware: Hardware,
    scc_is_known: &mut bool,
) -> Result<Vec<Effect>, Unmodelled> {
    let mnemonic = &instruction.mnemonic;
    if instruction.encoding == Encoding::Dpp {
        return Err(Unmodelled::new(format!("DPP on `{mnemonic}`")));
    }
    let mut decoder = Decoder {
        operands: Operands::new(instruction, hardware),
        hardware,
        is_scalar: mnemonic.starts_with("s_"),
        scc_is_known,
    };
    let effects = decoder
        .effects(mnemonic)
        .ok_or_else(|| Unmodelled::new(format!("the instruction `{mnemonic}`")))?;
    match decoder.operands.unread_modifier() {
        Some(modifier) => {
            Err(Unmodelled::new(format!("the modifier `{modifier}` on `{mnemonic}`")))
        }
        None => Ok(effects),
    }
}

struct Decoder<'a> {
    operands: Operands<'a>,
    hardware: Hardware,
    is_scalar: bool,
    scc_is_known: &'a mut bool,
}

#[derive(Clone, Copy)]
enum Side {
    Input,
    Output,
}

impl Decoder<'_> {
    fn effects(&mut self, mnemonic: &str) -> Option<Vec<Effect>> {
        if mnemonic.starts_with("buffer_") || mnemonic.starts_with("scratch_") {
            return self.stack_access(mnemonic.split_once('_')?.1);
        }
        let name = mnemonic.strip_prefix("v_").or_else(|| mnemonic.strip_prefix("s_"))?;
        let (stem, suffix) = name.rsplit_once('_')?;
        match (stem, suffix) {
            ("pack_b32", "f16") => {
                self.two_halves(Compute::Integer(MOVE), Number::Unsigned(16), Number::Unsigned(16))
            }
            ("sext_i32", "i16") => self.conversion("i32", suffix),
            ("pk_mov", "b32") => self.packed_move(),
            ("swap", "b16" | "b32") => self.swap(self.number(suffix, Side::Input)?),
            ("mad_legacy" | "fma_legacy", "f16") => self.arithmetic(&stem[..3], suffix),
            (_, "b16") if stem.starts_with("pack_") => {
                self.arithmetic(stem.strip_suffix("_b32")?, "b32")
            }
            _ if stem.contains("_mix") => self.mix(stem.split_once('_')?, suffix),
            _ if let Some(conversion) = stem.strip_prefix("cvt_") => {
                self.conversion(conversion, suffix)
            }
            _ if let Some(relation) = stem.strip_prefix("cmp_") => {
                self.comparison(relation, suffix)
            }
            _ if let Some(stem) = stem.strip_prefix("pk_") => self.packed(stem, suffix),
            _ => self.arithmetic(stem, suffix),
        }
    }

    fn number(&self, suffix: &str, side: Side) -> Option<Number> {
        let float = |format| {
            let flushing = self.hardware.mode.flushing(format);
            Number::Float {
                format,
                flushes: if matches!(side, Side::Input) {
                    flushing.inputs
                } else {
                    flushing.outputs
                },
            }
        };
        Some(match suffix.split_at_checked(1)? {
            ("f", "16") => float(Format::F16),
            ("f", "32") => float(Format::F32),
            ("f", "64") => float(Format::F64),
            ("i", bits @ ("16" | "32" | "64")) => Number::Signed(bits.parse().ok()?),
            ("u" | "b", bits @ ("16" | "32" | "64")) => Number::Unsigned(bits.parse().ok()?),
            _ => return None,
        })
    }

    /// What a row computes, with its number of sources, its traits, and the types going in and out.
    fn row(
        &self,
        stem: &str,
        suffix: &str,
    ) -> Option<(Compute, usize, &'static [Trait], [Number; 2])> {
        let mut numbers = [self.number(suffix, Side::Input)?, self.number(suffix, Side::Output)?];
        let Number::Float { format, .. } = numbers[0] else {
            let signed = format!("{stem}_{}", &suffix[..1]);
            let names = [
                self.is_scalar.then(|| format!("s_{signed}")),
                Some(signed),
                Some(stem.to_owned()),
            ];
            let row = names.iter().flatten().find_map(|name| table::find(INTEGER_ROWS, name))?;
            return Some((Compute::Integer(row.function), row.sources, row.traits, numbers));
        };
        let row = table::find(FLOAT_ROWS, stem)?;
        let mut function = row.function;
        if row.traits.contains(&Trait::AlwaysFlushes) {
            numbers = [Number::Float { format, flushes: true }; 2];
            if format == Format::F16 && !self.hardware.assumes(Assumption::MadF16RoundsTwice) {
                function = table::FMA;
            } else if !self.hardware.assumes(Assumption::MadFlushesProduct) {
                function = table::MAD_KEEPING_PRODUCT;
            }
        } else if row.traits.contains(&Trait::Selects) && self.hardware.generation < 9 {
            numbers = [Number::Float { format, flushes: false }; 2];
        }
        Some((
            Compute::Float { function, format, flushes: false },
            row.sources,
            row.traits,
            numbers,
        ))
    }

    fn arithmetic(&mut self, stem: &str, suffix: &str) -> Option<Vec<Effect>> {
        let (compute, count, traits, [input, output]) = self.row(stem, suffix)?;
        let has = |wanted| traits.contains(&wanted);
        let written = count
            - usize::from(
                has(Trait::Accumulates) || (has(Trait::TakesCondition) && self.is_scalar),
            );
        let operand_count = self.operands.instruction.operands.len();
        let has_carry_operand =
            has(Trait::Carries) && !self.is_scalar && operand_count == written + 2;
        let first = 1 + usize::from(has_carry_operand);
        // A dual-issue v_cndmask does not name vcc.
        let implies_vcc =
            has(Trait::TakesCondition) && !self.is_scalar && operand_count + 1 == first + written;
        if operand_count != first + written && !implies_vcc {
            return None;
        }
        let destination = self.operands.destination(output, count)?;
        let sources = (0..count).map(|position| match position + 1 == count {
            true if has(Trait::Accumulates) => {
                Some(Source::plain(Origin::Field(destination.field), input))
            }
            true if has(Trait::TakesCondition) && self.is_scalar => {
                self.scc_is_known.then(|| Source::plain(Origin::Field(SCC), Number::Unsigned(1)))
            }
            true if implies_vcc => {
                Some(Source::plain(Origin::Field(Field::low(Slot::VCC, 1)), Number::Unsigned(1)))
            }
            true if has(Trait::TakesCondition) => self.operands.condition(first + position),
            _ => self.operands.source(first + position, position, input),
        });
        let sources: Vec<_> = sources.collect::<Option<_>>()?;
        let mut effects = vec![Effect { compute, sources: sources.clone(), destination }];
        let Compute::Integer(function) = compute else { return Some(effects) };
        let scc = Destination::plain(SCC, Number::Unsigned(1));
        let flag = match (self.is_scalar, input) {
            _ if has_carry_operand => {
                Some((Compute::Carry(function), self.operands.mask_destination(1)?))
            }
            (true, Number::Unsigned(32)) if has(Trait::Carries) => {
                Some((Compute::Carry(function), scc))
            }
            (true, _) if has(Trait::TestsResult) => Some((Compute::IsNonZero(function), scc)),
            _ => None,
        };
        if self.is_scalar && (flag.is_some() || has(Trait::Carries) || has(Trait::SpoilsScc)) {
            *self.scc_is_known = flag.is_some();
        }
        effects.extend(flag.map(|(compute, destination)| Effect { compute, sources, destination }));
        Some(effects)
    }

    fn packed(&self, stem: &str, suffix: &str) -> Option<Vec<Effect>> {
        let (compute, count, traits, [input, output]) = self.row(stem, suffix)?;
        let (operands, bits, accumulates) =
            (&self.operands, input.bits(), traits.contains(&Trait::Accumulates));
        let constant_format =
            if let Number::Float { format, .. } = input { format } else { Format::F32 };
        let lanes = [("op_sel", "neg_lo", false), ("op_sel_hi", "neg_hi", true)].map(
            |(select, negate, is_high)| {
                let offset = if is_high { bits } else { 0 };
                let field = Field {
                    slot: operands.slot(0)?.plus(offset as usize / 32),
                    shift: offset % 32,
                    bits,
                };
                let sources = (0..count).map(|position| {
                    if accumulates && position + 1 == count {
                        return Some(Source::plain(Origin::Field(field), input));
                    }
                    let repeats_constant = accumulates
                        && self.hardware.generation >= 11
                        && matches!(operands.get(position + 1)?.value, Value::Float(_));
                    let takes_high =
                        operands.bit(select, position).unwrap_or(is_high) && !repeats_constant;
                    let source = operands.source_at(
                        position + 1,
                        input,
                        if takes_high { bits } else { 0 },
                        constant_format,
                    )?;
                    Some(Source {
                        neg: source.neg != operands.bit(negate, position).unwrap_or(false),
                        ..source
                    })
                });
                Some(Effect {
                    compute,
                    sources: sources.collect::<Option<_>>()?,
                    destination: operands.with_output_modifiers(Destination::plain(field, output)),
                })
            },
        );
        lanes.into_iter().collect()
    }

    /// `op_sel_hi` marks a source as f16, and `op_sel` then picks its half.
    fn mix(&self, (operation, variant): (&str, &str), suffix: &str) -> Option<Vec<Effect>> {
        let (Compute::Float { function, .. }, 3, _, [f32_input, f32_output]) =
            self.row(operation, "f32")?
        else {
            return None;
        };
        let (operands, hardware) = (&self.operands, self.hardware);
        let half = |side| match (operation, side) {
            ("mad", _) if hardware.assumes(Assumption::MadMixFlushesHalves) => {
                Some(Number::Float { format: Format::F16, flushes: true })
            }
            ("fma", Side::Input) if !hardware.assumes(Assumption::FmaMixFollowsHalfMode) => {
                Some(Number::Float { format: Format::F16, flushes: hardware.mode.f32.inputs })
            }
            _ => self.number("f16", side),
        };
        let sources = (0..3).map(|position| {
            let is_high = operands.bit("op_sel", position) == Some(true)
                || operands.half(position + 1) == Some(Half::High);
            match operands.bit("op_sel_hi", position) {
                Some(true) => operands.source_at(
                    position + 1,
                    half(Side::Input)?,
                    if is_high { 16 } else { 0 },
                    Format::F16,
                ),
                _ => operands.source_at(position + 1, f32_input, 0, Format::F32),
            }
        });
        let (shift, output) = match (variant, suffix) {
            ("mix", "f32") => (0, f32_output),
            ("mixlo", "f16") => (0, half(Side::Output)?),
            ("mixhi", "f16") => (16, half(Side::Output)?),
            _ => return None,
        };
        let rounds_once = operation == "fma"
            && suffix == "f16"
            && !hardware.assumes(Assumption::FmaMixRoundsTwice);
        let flushes = !rounds_once && matches!(f32_output, Number::Float { flushes: true, .. });
        let compute = Compute::Float {
            function,
            format: if rounds_once { Format::F16 } else { Format::F32 },
            flushes,
        };
        let destination = Destination::plain(
            Field { slot: operands.slot(0)?, shift, bits: output.bits() },
            output,
        );
        Some(vec![Effect {
            compute,
            sources: sources.collect::<Option<_>>()?,
            destination: operands.with_output_modifiers(destination),
        }])
    }

    fn conversion(&self, to: &str, from: &str) -> Option<Vec<Effect>> {
        let exactly = |function: FloatFunction| Compute::Float {
            function,
            format: Format::F64,
            flushes: false,
        };
        let (compute, input) = (exactly(|_, [a, ..]| a), self.number(from, Side::Input)?);
        let source = match to {
            "pkrtz_f16" | "pk_rtz_f16" => {
                return self.two_halves(
                    exactly(|_, [a, ..]| Format::F16.round_toward_zero(a)),
                    input,
                    self.number("f16", Side::Output)?,
                );
            }
            "pk_f16" if from == "f32" => {
                return self.two_halves(compute, input, self.number("f16", Side::Output)?);
            }
            "hi_f32" => self.operands.source_at(1, input, 16, Format::F16)?,
            _ => self.operands.source(1, 0, input)?,
        };
        let output = self.number(to.trim_start_matches("hi_"), Side::Output)?;
        let is_between_integers =
            ![input, output].iter().any(|number| matches!(number, Number::Float { .. }));
        let compute = if is_between_integers { Compute::Integer(MOVE) } else { compute };
        Some(vec![Effect {
            compute,
            sources: vec![source],
            destination: self.operands.destination(output, 1)?,
        }])
    }

    /// Each of two sources gives one half of the result.
    fn two_halves(&self, compute: Compute, input: Number, output: Number) -> Option<Vec<Effect>> {
        let halves = [0, 1].map(|position| {
            // Read as a float for the sake of its constants.
            let read_as = if input.bits() == 16 {
                Number::Float { format: Format::F16, flushes: false }
            } else {
                input
            };
            let source =
                Source { number: input, ..self.operands.source(position + 1, position, read_as)? };
            let field =
                Field { slot: self.operands.slot(0)?, shift: 16 * position as u32, bits: 16 };
            Some(Effect {
                compute,
                sources: vec![source],
                destination: self.operands.with_output_modifiers(Destination::plain(field, output)),
            })
        });
        halves.into_iter().collect()
    }

    fn packed_move(&self) -> Option<Vec<Effect>> {
        let words = [0, 1].map(|position| {
            let shift = if self.operands.bit("op_sel", position) == Some(true) { 32 } else { 0 };
            Some(copy(
                self.operands.source_at(position + 1, Number::Unsigned(32), shift, Format::F32)?,
                Field::low(self.operands.slot(0)?.plus(position), 32),
                Rest::Kept,
            ))
        });
        words.into_iter().collect()
    }

    fn swap(&self, number: Number) -> Option<Vec<Effect>> {
        let [a, b] = [self.operands.source(0, 0, number)?, self.operands.source(1, 1, number)?];
        let (Origin::Field(into_a), Origin::Field(into_b)) = (a.origin, b.origin) else {
            return None;
        };
        Some(vec![copy(b, into_a, Rest::Kept), copy(a, into_b, Rest::Kept)])
    }

    fn comparison(&mut self, relation: &str, suffix: &str) -> Option<Vec<Effect>> {
        let predicate = match relation {
            "u" => Predicate::ordered("o")?.negated(),
            _ => Predicate::ordered(relation)
                .or_else(|| Some(Predicate::ordered(relation.strip_prefix('n')?)?.negated()))?,
        };
        let (input, first) = (self.number(suffix, Side::Input)?, usize::from(!self.is_scalar));
        let sources = vec![
            self.operands.source(first, 0, input)?,
            self.operands.source(first + 1, 1, input)?,
        ];
        let destination = if self.is_scalar {
            Destination::plain(SCC, Number::Unsigned(1))
        } else {
            self.operands.mask_destination(0)?
        };
        *self.scc_is_known |= self.is_scalar;
        Some(vec![Effect { compute: Compute::Compare(predicate), sources, destination }])
    }

    /// Arguments on the stack, and spills: loads and stores at a fixed offset from the stack pointer.
    fn stack_access(&self, name: &str) -> Option<Vec<Effect>> {
        let operands = &self.operands;
        let (base, others) = operands.instruction.operands.split_last()?;
        let is_stack_pointer = base.register().is_some_and(|register| {
            (register.bank, register.first) == (Bank::Scalar, STACK_POINTER)
        });
        if !is_stack_pointer || others.iter().all(|operand| operand.value != Value::Name("off")) {
            return None;
        }
        let data =
            operands.slot(others.iter().position(|operand| operand.register().is_some())?)?;
        let offset: u32 =
            operands.modifier("offset").map_or(Some(0), |offset| offset.parse().ok())?;
        let (direction, size) = name.split_once('_')?;
        let (bits, words, shift, rest) = match size {
            "ubyte" | "u8" => (8, 1, 0, Rest::Zeroed),
            "ushort" | "u16" => (16, 1, 0, Rest::Zeroed),
            "sshort" | "i16" => (16, 1, 0, Rest::SignExtended),
            "short_d16" | "d16_b16" => (16, 1, 0, Rest::Kept),
            "short_d16_hi" | "d16_hi_b16" => (16, 1, 16, Rest::Kept),
            _ => (32, word_count(size)?, 0, Rest::Kept),
        };
        let copies = (0..words).map(|word| {
            let stack = Field {
                slot: Slot::stack(offset as usize / 4 + word)?,
                shift: offset % 4 * 8,
                bits,
            };
            let register = Field { slot: data.plus(word), shift, bits };
            let [from, to] =
                if direction == "load" { [stack, register] } else { [register, stack] };
            ["load", "store"]
                .contains(&direction)
                .then(|| copy(Source::plain(Origin::Field(from), Number::Unsigned(bits)), to, rest))
        });
        copies.collect()
    }
}

fn word_count(size: &str) -> Option<usize> {
    let parts = static_regex!("^(?:dword(?:x([234]))?|b(32|64|96|128))$").captures(size)?;
    let number = |group| parts.get(group).and_then(|digits| digits.as_str().parse::<usize>().ok());
    Some(number(1).or(number(2).map(|bits| bits / 32)).unwrap_or(1))
}

fn copy(source: Source, to: Field, rest: Rest) -> Effect {
    Effect {
        compute: Compute::Integer(MOVE),
        sources: vec![source],
        destination: Destination { rest, ..Destination::plain(to, source.number) },
    }
}
