//! Generic opcodes on floats, and AMDGPU's own among them.

use itertools::Itertools;

use super::values::{LiftedType, LiftedValue, Scalar};
use super::{GenericInstruction, LiftedResults, Lifter};
use crate::languages::mir::MirInstruction;
use crate::semantics::mir::mode_of;

const FAST_MATH: [&str; 7] = ["nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"];
/// The others only permit further results, and one execution stands for a target.
const POISONING: [&str; 2] = ["nnan", "ninf"];

/// The intrinsic that an opcode is, if all its operands and its result are floats of one type.
fn as_intrinsic(name: &str) -> Option<&str> {
    Some(match name {
        "fma" | "fabs" => name,
        "fsqrt" | "fceil" | "ffloor" | "frint" | "fnearbyint" | "fcanonicalize" | "fexp"
        | "fexp2" | "fexp10" | "flog" | "flog2" | "flog10" | "fsin" | "fcos" | "fpow"
        | "fminnum" | "fmaxnum" | "fminimum" | "fmaximum" | "fminimumnum" | "fmaximumnum" => {
            &name[1..]
        }
        // They settle what `minnum` and `maxnum` leave open about a signalling NaN.
        "fminnum_ieee" | "fmaxnum_ieee" => &name[1..7],
        "intrinsic_trunc" | "intrinsic_round" | "intrinsic_roundeven" => &name[10..],
        "amdgpu_fmed3" => "amdgcn.fmed3",
        "amdgpu_rcp_iflag" => "amdgcn.rcp",
        _ => return None,
    })
}

/// How many of an opcode's first sources are floats.
pub(super) fn reads_floats(name: &str) -> usize {
    match name.trim_start_matches("strict_") {
        "fldexp" | "fpowi" => 1,
        "fadd" | "fsub" | "fmul" | "fdiv" | "frem" | "fmad" | "fneg" | "fcopysign" | "fcmp"
        | "fpext" | "fptrunc" | "fptosi" | "fptoui" | "fptosi_sat" | "fptoui_sat" | "ffrexp"
        | "is_fpclass" | "lround" | "llround" | "intrinsic_lrint" | "intrinsic_llrint"
        | "amdgpu_clamp" | "amdgpu_fmin_legacy" | "amdgpu_fmax_legacy" => 3,
        name => as_intrinsic(name).map_or(0, |_| 3),
    }
}

/// Whether the registers that it takes hold floats.
pub(super) fn is_float_intrinsic(name: &str) -> bool {
    let starts = [
        "rcp",
        "rsq",
        "sqrt",
        "log",
        "exp2",
        "sin",
        "cos",
        "fract",
        "frexp.mant",
        "fmed3",
        "fmul.",
        "fma.",
        "fmad.",
        "div.",
        "cube",
        "cvt.pkrtz",
        "cvt.pknorm",
        "fcmp",
    ];
    name.strip_prefix("amdgcn.").is_some_and(|it| starts.iter().any(|start| it.starts_with(start)))
}

/// Whether an atomic update or a reduction, such as `fadd`, works on floats.
pub(super) fn is_float_update(operation: &str) -> bool {
    operation.starts_with('f')
}

impl Lifter<'_, '_> {
    pub(super) fn fast_math(&self, instruction: &MirInstruction) -> String {
        self.flags(instruction, if self.ir.is_source() { &FAST_MATH } else { &POISONING })
    }

    pub(super) fn float_arithmetic(
        &mut self,
        name: &str,
        it: &GenericInstruction,
    ) -> LiftedResults {
        let (Some(&result), Some(first)) = (it.results.first(), it.sources.first()) else {
            return Ok(None);
        };
        let (name, to, flags) =
            (name.trim_start_matches("strict_"), result.as_float(), self.fast_math(it.mir));
        if let Some(byte) =
            name.strip_prefix("amdgpu_cvt_f32_ubyte").and_then(|it| it.parse::<u8>().ok())
        {
            let byte = self.ir.extract(first, 8 * u32::from(byte), LiftedType::int(8));
            return Ok(Some(vec![self.ir.convert(
                "uitofp",
                &byte.ok_or_else(|| it.malformed())?,
                to,
            )]));
        } else if matches!(name, "sitofp" | "uitofp") {
            return Ok(Some(vec![self.ir.convert(name, first, to)]));
        }
        let floats = it.sources.iter().take(reads_floats(name));
        let floats = floats.map(|it| self.ir.cast(it, it.ty.as_float())).collect_vec();
        let value = match (name, &floats[..]) {
            (_, []) => return Ok(None),
            ("fadd" | "fsub" | "fmul" | "fdiv" | "frem", [a, b]) => {
                self.ir.binary(&format!("{name} {flags}"), a, b)
            }
            ("fmad", [a, b, c]) => {
                let product = self.ir.binary(&format!("fmul {flags}"), a, b);
                self.ir.binary(&format!("fadd {flags}"), &product, c)
            }
            ("fneg", [a]) => self.ir.value(to, format_args!("fneg {flags} {a}")),
            ("fcopysign", [a, _]) => {
                let [_, sign] = it.take()?;
                let bit = self.ir.with_number("lshr", sign, (sign.ty.width() - 1).into());
                let bit = self.ir.resize("zext", &bit, result);
                let sign = self.ir.with_number("shl", &bit, (to.width() - 1).into());
                let sign = self.ir.cast(&sign, to);
                self.ir.flagged_call(&flags, "copysign", to, &[a, &sign])
            }
            ("fcmp", [a, b]) => {
                let holds = self.ir.compare(&format!("fcmp {flags} {}", it.applied()?), a, b);
                self.ir.resize("zext", &holds, result)
            }
            ("fpext" | "fptrunc", [a]) => self.ir.convert(&format!("{name} {flags}"), a, to),
            ("fptosi" | "fptoui", [a]) if self.ir.makes_poison() => {
                self.ir.convert(name, a, result)
            }
            ("fptosi" | "fptoui" | "fptosi_sat" | "fptoui_sat", [a]) => {
                self.ir.call(&format!("{}.sat", &name[..6]), result, &[a])
            }
            ("lround" | "llround" | "intrinsic_lrint" | "intrinsic_llrint", [a]) => {
                self.ir.call(name.trim_start_matches("intrinsic_"), result, &[a])
            }
            ("fldexp" | "fpowi", [a]) => {
                self.ir.flagged_call(&flags, &name[1..], to, &[a, &it.take::<2>()?[1]])
            }
            ("ffrexp", [a]) => {
                return Ok(Some(self.call_for_struct("frexp", &[to, it.result(1)?], &[a])));
            }
            ("is_fpclass", [a]) => {
                let classes = LiftedType::int(32).constant(it.immediate(0)?);
                self.ir.call("is.fpclass", result.of(Scalar::Int(1)), &[a, &classes])
            }
            ("amdgpu_clamp", [a]) => self.clamp(a, &flags),
            ("amdgpu_fmin_legacy" | "amdgpu_fmax_legacy", [a, b]) => {
                let takes_first = self.ir.compare(
                    if name.contains("min") { "fcmp olt" } else { "fcmp oge" },
                    a,
                    b,
                );
                self.ir.select(&takes_first, a, b)
            }
            _ if let Some(intrinsic) = as_intrinsic(name) => {
                self.ir.flagged_call(&flags, intrinsic, to, &floats.iter().collect_vec())
            }
            _ => return Err(it.malformed()),
        };
        Ok(Some(vec![value]))
    }

    /// Of all the elements of a vector.
    pub(super) fn reduction(&mut self, name: &str, it: &GenericInstruction) -> LiftedResults {
        let Some(operation) = name.strip_prefix("vecreduce_") else { return Ok(None) };
        let (operation, is_ordered) =
            operation.strip_prefix("seq_").map_or((operation, false), |it| (it, true));
        let typed = |ty: LiftedType| if is_float_update(operation) { ty.as_float() } else { ty };
        let mut sources = it.sources.iter().map(|it| self.ir.cast(it, typed(it.ty))).collect_vec();
        let (to, mut flags) = (typed(it.result(0)?), self.fast_math(it.mir));
        if let ("fadd" | "fmul", false) = (operation, is_ordered) {
            sources.insert(0, to.constant(if operation == "fadd" { "-0.0" } else { "1.0" }));
            flags += if self.ir.is_source() { " reassoc" } else { "" };
        }
        let (name, sources) = (format!("vector.reduce.{operation}"), sources.iter().collect_vec());
        Ok(Some(vec![self.ir.flagged_call(&flags, &name, to, &sources)]))
    }

    /// A NaN gives zero if the mode says so.
    fn clamp(&mut self, value: &LiftedValue, flags: &str) -> LiftedValue {
        let flags = format!("{flags} {}", if self.ir.is_source() { "nsz" } else { "" });
        let [zero, one] = ["0.0", "1.0"].map(|it| value.ty.constant(it));
        let positive = self.ir.flagged_call(&flags, "maximum", value.ty, &[value, &zero]);
        let clamped = self.ir.flagged_call(&flags, "minimum", value.ty, &[&positive, &one]);
        if !mode_of(self.function).clamps_nan {
            return clamped;
        }
        let is_nan = self.ir.compare("fcmp uno", value, value);
        self.ir.select(&is_nan, &zero, &clamped)
    }
}
