//! The operands of one call of inline assembly, and the registers that they can have.

use super::EffectScope;
use crate::isa::{Chip, Feature, as_its_name_says};
use crate::languages::assembly::operand::{AsmOperand, AsmValue, Bank, Half, Register};
use crate::languages::inline_assembly::{
    AsmConstraints, AsmTemplate, OperandConstraint, PhysicalRegisters, PrintedOperands,
};
use crate::languages::ir::{Call, InlineAssembly, Type};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::{EffectWord, Gpr, SnippetProgram, SnippetRegisters};
use crate::semantics::interpreter::layout::{members, parts};
use crate::semantics::interpreter::{Kind, literal_bits};
use crate::support::bits::{mask, sign_extend};
use crate::support::text::{join, static_regex};

/// Its outputs come first, as in its template.
pub(super) struct SnippetCall {
    pub template: AsmTemplate,
    pub constraints: AsmConstraints,
    pub operands: Vec<SnippetOperand>,
    pub clobbers: Vec<Gpr>,
}

pub(super) struct SnippetOperand {
    /// Those of its scalars, which lie side by side in its registers.
    pub kinds: Vec<Kind>,
    pub place: SnippetPlace,
    /// The number of the input that is tied to it, or of the output that it is tied to.
    pub partner: Option<usize>,
}

#[derive(Clone)]
pub(super) enum SnippetPlace {
    Class(Bank),
    Fixed(Vec<Gpr>),
    Immediate(i64),
}

impl SnippetOperand {
    pub fn bits(&self) -> u32 {
        self.kinds.iter().map(|kind| kind.bits()).sum()
    }

    pub fn words(&self) -> u32 {
        if let SnippetPlace::Immediate(_) = self.place { 0 } else { self.bits().div_ceil(32) }
    }

    /// Those of each of its words that it takes.
    pub fn masks(&self) -> impl Iterator<Item = u32> {
        (0..self.words()).map(|word| mask((self.bits() - 32 * word).min(32)) as u32)
    }

    /// Those that its constraint names.
    pub fn fixed_registers(&self) -> &[Gpr] {
        if let SnippetPlace::Fixed(registers) = &self.place { registers } else { &[] }
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self.place, SnippetPlace::Class(Bank::Scalar))
            || matches!(self.fixed_registers(), [Gpr::Sgpr(_), ..])
    }
}

fn within(what: impl std::fmt::Display) -> Unmodelled {
    Unmodelled::new(format!("{what} in inline assembly"))
}

fn registers(first: Register, count: u16, chip: Chip) -> Option<Vec<Gpr>> {
    let exists = first.bank != Bank::Accumulator || chip.has(Feature::Accumulators);
    let numbered = |offset| Gpr::numbered(first.bank, first.first + offset).filter(|_| exists);
    (0..count).map(numbered).collect()
}

impl SnippetCall {
    pub fn new(call: &Call, assembly: &InlineAssembly, chip: Chip) -> Result<Self, Unmodelled> {
        let template = AsmTemplate::parse(&assembly.template);
        let template = template.map_err(|escape| within(format!("the escape `{escape}`")))?;
        let constraints = AsmConstraints::parse(&assembly.constraints)
            .map_err(|written| within(format!("the constraint `{written}`")))?;
        let results: Vec<_> = match (constraints.outputs.len(), &call.result) {
            (0, Type::Void) => Vec::new(),
            (1, only) => vec![only],
            (_, several) => members(several).map(|(ty, _)| ty).collect(),
        };
        if results.len() != constraints.outputs.len()
            || call.arguments.len() != constraints.inputs.len()
        {
            return Err(Unmodelled::new("malformed IR"));
        }
        let mut operands = Vec::<SnippetOperand>::new();
        let outputs = constraints.outputs.iter().map(|it| &it.constraint).zip(results);
        let arguments = call.arguments.iter().map(|(argument, _)| argument);
        let inputs =
            constraints.inputs.iter().zip(arguments).map(|(own, it)| (own, &it.ty, Some(it)));
        for (constraint, ty, argument) in outputs.map(|(own, ty)| (own, ty, None)).chain(inputs) {
            let kinds: Vec<_> = parts(ty)?.iter().map(|part| part.kind).collect();
            let bits: u32 = kinds.iter().map(|kind| kind.bits()).sum();
            let unfit = || within(format!("this use of `{ty}`"));
            let mut partner = None;
            let place = match constraint {
                OperandConstraint::Immediate => {
                    let constant = argument.zip(kinds.first().filter(|_| kinds.len() == 1));
                    let number = constant.and_then(|(it, &kind)| literal_bits(&it.value, kind));
                    let number = number.ok_or_else(|| within("an immediate that is no number"))?;
                    SnippetPlace::Immediate(sign_extend(number, bits.max(2)) as i64)
                }
                // llc takes an `i1` for a mask of lanes, and spreads out other small elements.
                _ if !(1..=1024).contains(&bits)
                    || kinds
                        .iter()
                        .any(|it| it.bits() % if kinds.len() > 1 { 16 } else { 8 } != 0) =>
                {
                    return Err(unfit());
                }
                &OperandConstraint::Class(bank) => SnippetPlace::Class(bank),
                OperandConstraint::Physical(named) => {
                    SnippetPlace::Fixed(fixed(named, bits.div_ceil(32) as u16, chip)?)
                }
                &OperandConstraint::Tied(output) => {
                    let widths = |kinds: &[Kind]| Vec::from_iter(kinds.iter().map(|it| it.bits()));
                    if widths(&operands[output].kinds) != widths(&kinds) {
                        return Err(unfit());
                    }
                    (operands[output].partner, partner) = (Some(operands.len()), Some(output));
                    operands[output].place.clone()
                }
            };
            operands.push(SnippetOperand { kinds, place, partner });
        }
        let clobbers = constraints.clobbers.iter().filter_map(|clobber| match clobber {
            PhysicalRegisters::Numbered(first) => registers(*first, first.count, chip),
            PhysicalRegisters::Named(name) => Gpr::named(name),
        });
        Ok(Self { clobbers: clobbers.flatten().collect(), template, constraints, operands })
    }

    pub fn outputs(&self) -> &[SnippetOperand] {
        &self.operands[..self.constraints.outputs.len()]
    }

    /// Each with its number in the template.
    pub fn inputs(&self) -> impl Iterator<Item = (usize, &SnippetOperand)> + Clone {
        self.operands.iter().enumerate().skip(self.constraints.outputs.len())
    }

    /// Whether a listing shows which registers an operand has.
    pub fn is_visible(&self, number: usize) -> bool {
        let operand = &self.operands[number];
        match &operand.place {
            SnippetPlace::Class(_) => {
                [number].into_iter().chain(operand.partner).any(|it| self.template.names(it))
            }
            // llc sets SCC from a value in more ways than one.
            SnippetPlace::Fixed(registers) => Some(registers) != Gpr::named("scc").as_ref(),
            SnippetPlace::Immediate(_) => false,
        }
    }

    /// The words of each operand, or none for one that is not visible. `None` if llc cannot have
    /// printed this text for it.
    pub fn located_in(&self, text: &str, chip: Chip) -> Option<Vec<Vec<EffectWord>>> {
        let printed = self.template.operands_in(text)?;
        let words = |(number, operand): (usize, &SnippetOperand)| {
            let text = printed.get(&number).or_else(|| printed.get(&operand.partner?));
            let value = text.map(|text| AsmOperand::parse(text).value);
            let found = match (&operand.place, value) {
                (&SnippetPlace::Immediate(wanted), Some(value)) => {
                    let is_wanted = |it: i64| (it ^ wanted) as u128 & mask(operand.bits()) == 0;
                    return matches!(value, AsmValue::Integer(it) if is_wanted(it)).then(Vec::new);
                }
                _ if !self.is_visible(number) => return Some(Vec::new()),
                (_, Some(AsmValue::Register(first @ Register { half: Some(half), .. }))) => {
                    let (register, is_high) = (registers(first, 1, chip)?[0], half == Half::High);
                    return (operand.bits() <= 16)
                        .then(|| vec![EffectWord::Half { register, is_high }]);
                }
                (SnippetPlace::Fixed(own), Some(AsmValue::Register(first))) => {
                    registers(first, own.len() as u16, chip)?
                }
                (SnippetPlace::Fixed(own), _) => own.clone(),
                (_, Some(AsmValue::Register(first))) => registers(first, first.count, chip)?,
                (_, Some(AsmValue::Name(name))) => Gpr::named(name)?,
                _ => return None,
            };
            let fits = found.len() == operand.words() as usize;
            fits.then(|| found.into_iter().map(EffectWord::Register).collect())
        };
        self.operands.iter().enumerate().map(words).collect()
    }

    /// Whether those words lie in registers that its constraints allow.
    pub fn allows(&self, located: &[Vec<EffectWord>]) -> bool {
        self.operands.iter().zip(located).all(|(operand, words)| {
            words.first().and_then(|word| word.register()).is_none_or(|first| {
                operand.fixed_registers().first().is_none_or(|&own| own == first)
                    && operand.is_scalar() == matches!(first, Gpr::Sgpr(_))
            })
        })
    }

    /// The text on registers that nothing else in it uses.
    pub fn program(&self, scope: &EffectScope, chip: Chip) -> Result<SnippetProgram, Unmodelled> {
        let mut taken = self.named_registers(chip);
        let (mut printed, mut all) = (PrintedOperands::new(), Vec::<Vec<Gpr>>::new());
        for (number, operand) in self.operands.iter().enumerate() {
            let own = match (&operand.place, operand.partner) {
                (_, Some(output)) if output < number => all[output].clone(),
                (SnippetPlace::Fixed(registers), _) => registers.clone(),
                (&SnippetPlace::Class(bank), _) => {
                    let count = operand.words() as u16;
                    let starts = (0..256).step_by(count.next_power_of_two().min(4).into());
                    let free = starts
                        .filter_map(|first| {
                            registers(Register { bank, first, count, half: None }, count, chip)
                        })
                        .find(|own| !own.iter().any(|it| taken.contains(it)));
                    free.ok_or_else(|| within("an operand for which the chip has no registers"))?
                }
                (SnippetPlace::Immediate(_), _) => Vec::new(),
            };
            printed.insert(
                number,
                match operand.place {
                    SnippetPlace::Immediate(number) => number.to_string(),
                    _ => Gpr::spelled(&own),
                },
            );
            taken.extend(&own);
            all.push(own);
        }
        let inputs = self.inputs().map(|(n, it)| all[n].iter().copied().zip(it.masks()).collect());
        let registers = SnippetRegisters {
            inputs: inputs.collect(),
            outputs: all[..self.outputs().len()].to_vec(),
            clobbers: self.clobbers.clone(),
        };
        let text = self.template.filled(&printed);
        let lines = text.lines().map(|line| as_its_name_says(line, chip));
        SnippetProgram::new(&join(lines, "\n"), registers, (chip, scope.wave_size, scope.mode))
    }

    /// Those that its constraints or its text name.
    fn named_registers(&self, chip: Chip) -> Vec<Gpr> {
        let text = self.template.filled(&PrintedOperands::new());
        let mentioned =
            static_regex!(r"\b[vsa](\d+|\[[\d:]+\])").find_iter(&text).filter_map(|it| {
                let first = AsmOperand::parse(it.as_str()).register()?;
                registers(first, first.count, chip)
            });
        let fixed = self.operands.iter().flat_map(SnippetOperand::fixed_registers);
        mentioned.flatten().chain(fixed.chain(&self.clobbers).copied()).collect()
    }
}

/// A value that is wider than the one register which is named takes those after it too.
fn fixed(named: &PhysicalRegisters, words: u16, chip: Chip) -> Result<Vec<Gpr>, Unmodelled> {
    let found = match named {
        PhysicalRegisters::Numbered(first) if first.half.is_none() => {
            registers(*first, words, chip).filter(|_| [1, words].contains(&first.count))
        }
        PhysicalRegisters::Numbered(_) => None,
        PhysicalRegisters::Named(name) => {
            let all = Gpr::named(name).ok_or_else(|| within(format!("the operand `{name}`")))?;
            Some(all).filter(|all| all.len() == usize::from(words))
        }
    };
    found.ok_or_else(|| within("an operand that does not fit its registers"))
}
