//! What the common instructions read and write. Of any other, nothing is assumed.

use crate::languages::assembly::operand::{Bank, Half, Operand, Value};
use crate::languages::assembly::{Encoding, Instruction};
use crate::support::text::static_regex;

/// How much freedom an instruction leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// It may change places with any other of this kind that it shares no value with.
    Arithmetic,
    /// Nothing moves across it. It uses its registers until some later wait.
    Memory,
    /// Nothing moves across it.
    Wait,
    /// The hardware needs a distance between it and others, so nothing in its function moves.
    Timed,
    /// It jumps or switches lanes off, so no register of its function is renamed.
    Control,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Location {
    Half(Bank, u16, Half),
    Vcc(Half),
    Scc,
}

pub(super) struct Effects {
    pub kind: Kind,
    pub reads: Vec<Location>,
    pub writes: Vec<Location>,
    /// The half beside a 16-bit result, which some chips keep and others clear.
    pub neighbour: Option<Location>,
    /// The instruction without the numbers of its registers.
    pub pattern: String,
}

/// How an instruction uses its operands.
#[derive(Clone, Copy)]
struct Usage {
    kind: Kind,
    /// The first so many operands are written, and the others read.
    results: usize,
    also_reads_result: bool,
    has_16_bit_result: bool,
    has_16_bit_sources: bool,
    reads_scc: bool,
    writes_scc: bool,
}

const ARITHMETIC: Usage = Usage {
    kind: Kind::Arithmetic,
    results: 1,
    also_reads_result: false,
    has_16_bit_result: false,
    has_16_bit_sources: false,
    reads_scc: false,
    writes_scc: false,
};

impl Effects {
    /// `None` for an instruction that may do anything.
    pub fn of(instruction: &Instruction) -> Option<Self> {
        if let Some(kind) = kind_without_data(instruction) {
            let (reads, writes, pattern) = (Vec::new(), Vec::new(), super::key_of(instruction));
            return Some(Self { kind, reads, writes, neighbour: None, pattern });
        }
        let usage = usage_of(instruction)?;
        let mut effects = Self {
            kind: usage.kind,
            reads: Vec::from_iter(usage.reads_scc.then_some(Location::Scc)),
            writes: Vec::from_iter(usage.writes_scc.then_some(Location::Scc)),
            neighbour: None,
            pattern: format!("{} {:?}", instruction.mnemonic, instruction.modifiers),
        };
        for (index, operand) in instruction.operands.iter().enumerate() {
            effects.add(operand, index < usage.results, usage)?;
        }
        Some(effects)
    }

    fn add(&mut self, operand: &Operand, is_result: bool, usage: Usage) -> Option<()> {
        let is_16_bit = if is_result { usage.has_16_bit_result } else { usage.has_16_bit_sources };
        let (mut anonymous, halves) = (*operand, [Half::Low, Half::High]);
        let locations = match &mut anonymous.value {
            Value::Register(register) if is_16_bit && register.count == 1 => {
                let (bank, number) = (register.bank, std::mem::take(&mut register.first));
                let half = register.half.take().unwrap_or(Half::Low);
                if is_result && half == Half::Low {
                    self.neighbour = Some(Location::Half(bank, number, Half::High));
                }
                vec![Location::Half(bank, number, half)]
            }
            Value::Register(register) if !is_result || register.half.is_none() => {
                let (bank, first) = (register.bank, std::mem::take(&mut register.first));
                let both = |number| halves.map(|half| Location::Half(bank, number, half));
                (first..first + register.count).flat_map(both).collect()
            }
            Value::Name("vcc") => halves.map(Location::Vcc).into(),
            Value::Name("vcc_lo") => vec![Location::Vcc(Half::Low)],
            Value::Name("vcc_hi") => vec![Location::Vcc(Half::High)],
            Value::Name("off" | "null") | Value::Integer(_) | Value::Float(_) => Vec::new(),
            Value::Name(_) | Value::Register(_) => return None,
        };
        self.pattern.push_str(&format!(" {anonymous:?}"));
        if !is_result || usage.also_reads_result {
            self.reads.extend(&locations);
        }
        if is_result {
            self.writes.extend(locations);
        }
        Some(())
    }
}

fn kind_without_data(instruction: &Instruction) -> Option<Kind> {
    let mnemonic = instruction.mnemonic.as_str();
    let destination = instruction.operands.first().map(|operand| operand.value);
    let sets_exec = static_regex!(r"^s_[a-z2]+(_not1)?_b(32|64)$").is_match(mnemonic)
        && matches!(destination, Some(Value::Name("exec" | "exec_lo")));
    let is_wait = static_regex!(r"^s_(waitcnt(_vscnt)?|wait_\w*cnt|delay_alu|clause|barrier)$");
    let is_control = static_regex!(r"^s_(branch|cbranch_\w+|\w+_saveexec_b\d+|endpgm|setpc_b64)$");
    match mnemonic {
        "s_nop" | "v_nop" | "s_waitcnt_depctr" | "s_wait_alu" => Some(Kind::Timed),
        _ if is_wait.is_match(mnemonic) => Some(Kind::Wait),
        _ if sets_exec || is_control.is_match(mnemonic) => Some(Kind::Control),
        _ => None,
    }
}

fn usage_of(instruction: &Instruction) -> Option<Usage> {
    let Instruction { mnemonic, encoding, operands, modifiers, .. } = instruction;
    let has_only = |known: &[&str]| modifiers.iter().all(|(name, _)| known.contains(name));
    // `op_sel` picks the halves of a 16-bit operation, and `lds` or `tfe` change a load's result.
    let is_plain = has_only(&["clamp", "mul", "div"]);
    let is_plain_access = has_only(&["offset", "offen", "idxen", "addr64", "glc", "slc", "dlc"]);
    match (encoding, mnemonic.split_once('_')?) {
        (Encoding::Plain, ("v", name)) if is_plain => of_vector(name, operands.len()),
        (Encoding::Plain, ("v", name)) => of_packed(name),
        (Encoding::Plain, ("s", name)) if !name.starts_with("load") => of_scalar(name),
        (Encoding::Plain, ("s" | "global" | "flat" | "scratch" | "buffer" | "ds", name)) => {
            of_memory(name).filter(|_| is_plain_access)
        }
        _ => None,
    }
}

fn of_vector(name: &str, operand_count: usize) -> Option<Usage> {
    let whole = static_regex!(
        r"(?x)^(
          (add|sub|subrev|mul|min|max|min3|max3|med3|ldexp|floor|ceil|trunc|rndne|fract)_f(32|64)
        | (fma|fmaak|fmamk|mad|madak|madmk)_f(32|64)
        | (mov|not|and|or|xor|or3|xor3|and_or|lshl_or|bfi|bfrev|perm|alignbit)_b32
        | lsh[lr](rev)?_b(32|64) | ashr(rev)?_i(32|64)
        | (bfe|min|max|mul_lo|mul_hi)_[iu]32 | (mul|mad)_[iu]32_[iu]24
        | (add_nc|sub_nc|subrev_nc|add3|lshl_add|add_lshl)_u32
        | cvt_(f32|f64|i32|u32)_(f32|f64|i32|u32) )$"
    );
    let narrow = static_regex!(r"^((add|sub|subrev|mul|min|max|fma|mad|fmac|mac)_f16|mov_b16)$");
    let sum = static_regex!(r"^(add|sub|subrev)(c|b)?(_co)?(_ci)?_[iu]32$");
    let timed = static_regex!(r"^(cmp_\w+|(rcp|rsq|sqrt|exp|log|sin|cos)_f(32|64))$");
    Some(match (name, operand_count) {
        ("cvt_f16_f32", _) => Usage { has_16_bit_result: true, ..ARITHMETIC },
        ("cvt_f32_f16", _) => Usage { has_16_bit_sources: true, ..ARITHMETIC },
        // With fewer operands, these use VCC without naming it.
        ("cndmask_b32", 4) | ("add_u32" | "sub_u32" | "subrev_u32", 3) => ARITHMETIC,
        (_, 4..) if sum.is_match(name) => Usage { kind: Kind::Timed, results: 2, ..ARITHMETIC },
        _ if timed.is_match(name) && (operand_count == 3 || !name.starts_with("cmp")) => {
            Usage { kind: Kind::Timed, ..ARITHMETIC }
        }
        _ if whole.is_match(name) => ARITHMETIC,
        _ if narrow.is_match(name) => Usage {
            also_reads_result: name.contains("mac"),
            has_16_bit_result: true,
            has_16_bit_sources: true,
            ..ARITHMETIC
        },
        _ => return of_packed(name),
    })
}

/// Their modifiers pick halves, so they count as using whole registers.
fn of_packed(name: &str) -> Option<Usage> {
    let whole = static_regex!(r"^(pk_(add|mul|fma|min|max)_f16|(fma|mad)_mix_f32|pack_b32_f16)$");
    let merging = static_regex!(r"^(fma|mad)_mix(lo|hi)_f16$");
    let also_reads_result = merging.is_match(name);
    (also_reads_result || whole.is_match(name)).then_some(Usage { also_reads_result, ..ARITHMETIC })
}

fn of_scalar(name: &str) -> Option<Usage> {
    let sets_scc = static_regex!(
        r"^((add|sub|bfe|min|max)_[iu]32|(and|or|xor|not|lshl|lshr)_b(32|64)|ashr_i(32|64))$"
    );
    Some(match name {
        "mov_b32" | "mov_b64" | "movk_i32" | "brev_b32" | "mul_i32" => ARITHMETIC,
        "cselect_b32" | "cselect_b64" => Usage { reads_scc: true, ..ARITHMETIC },
        "addc_u32" | "subb_u32" => Usage { reads_scc: true, writes_scc: true, ..ARITHMETIC },
        _ if name.starts_with("cmp_") => Usage { results: 0, writes_scc: true, ..ARITHMETIC },
        _ if sets_scc.is_match(name) => Usage { writes_scc: true, ..ARITHMETIC },
        _ => return None,
    })
}

/// A store of more than 64 bits is left out, since it needs a distance from the next write.
fn of_memory(name: &str) -> Option<Usage> {
    let load = static_regex!(r"^(load|read)_(dword(x\d+)?|[us](byte|short)|[biu]\d+)$");
    let store = static_regex!(r"^(store|write)_(dword(x2)?|byte|short|b(8|16|32|64))$");
    let results = usize::from(load.is_match(name));
    (results == 1 || store.is_match(name)).then_some(Usage {
        kind: Kind::Memory,
        results,
        ..ARITHMETIC
    })
}
