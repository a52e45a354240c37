//! Which of a pixel shader's inputs have registers. The hardware loads only those that are enabled.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::judges::numeric::interface::passing::leaves;
use crate::judges::numeric::subject::TestedFunction;
use crate::languages::ir::{Convention, Function, Operation, Value};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::Abi;
use crate::semantics::mir::SPI_PS_INPUT_ADDR;
use crate::support::text::static_regex;

const INPUTS: usize = 16;
/// The hardware hangs without one of the first seven, which interpolate. The twelfth, the
/// position's w, needs one of the first four.
const INTERPOLANTS: u64 = 0x7f;
const PERSPECTIVE: u64 = 0xf;
const POSITION_W: u64 = 1 << 11;

#[derive(Default)]
pub(super) struct PixelInputs {
    /// For each of the first inputs that are not `inreg`.
    pub has_register: Vec<bool>,
    /// llc spends two VGPRs on the first input if the shader has no interpolant that it needs.
    pub first_vgpr: u16,
}

impl PixelInputs {
    pub fn of(subject: &TestedFunction) -> Result<Self, Unmodelled> {
        let function = subject.function;
        if function.convention != Convention::PixelShader {
            return Ok(Self::default());
        }
        let asked_for = function.attributes.text("InitialPSInputAddr").and_then(|text| {
            text.strip_prefix("0x").map_or(text.parse(), |hex| u64::from_str_radix(hex, 16)).ok()
        });
        let enabled_by = |names: &FxHashSet<&str>| asked_for.unwrap_or(0) | inputs(function, names);
        let mentioned = enabled_by(&operands(function.instructions().map(|it| &it.operation)));
        let enabled = match declared(subject) {
            Some(enabled) => enabled,
            None if subject.image.abi != Abi::Pal => {
                return Err(Unmodelled::new("a pixel shader that does not declare its inputs"));
            }
            None if mentioned == enabled_by(&needed(function)) => mentioned,
            None => {
                let what = "an input that only dead code uses, where PAL has several pixel shaders";
                return Err(Unmodelled::new(what));
            }
        };
        let others = enabled & !1;
        let lacks_interpolant =
            others & INTERPOLANTS == 0 || (others & POSITION_W != 0 && others & PERSPECTIVE == 0);
        let has_filler = mentioned & 1 == 0 && lacks_interpolant;
        let enabled = if has_filler { others } else { enabled };
        let has_register = (0..INPUTS).map(|input| enabled >> input & 1 == 1).collect();
        Ok(Self { has_register, first_vgpr: 2 * u16::from(has_filler) })
    }
}

/// PAL has one register for the whole module, into which llc merges those of all its shaders.
fn declared(subject: &TestedFunction) -> Option<u64> {
    subject.image.config_register(subject.symbol, SPI_PS_INPUT_ADDR).or_else(|| {
        let conventions = subject.module.definitions().map(|(function, _)| &function.convention);
        conventions.filter(|&it| *it == Convention::PixelShader).exactly_one().ok()?;
        let register = static_regex!(r"\(SPI_PS_INPUT_ADDR\)'?: +0x([0-9a-f]+)");
        u64::from_str_radix(&register.captures(&subject.listing.text)?[1], 16).ok()
    })
}

/// A bit for each input that has one of these names.
fn inputs(function: &Function, names: &FxHashSet<&str>) -> u64 {
    let in_vgprs = function.parameters.iter().filter(|it| !it.attributes.has("inreg"));
    let each = in_vgprs.flat_map(|parameter| {
        leaves(&parameter.ty).into_iter().map(|_| names.contains(parameter.name.as_str()))
    });
    each.zip(0..INPUTS).map(|(is_named, input)| u64::from(is_named) << input).sum()
}

fn operands<'f>(operations: impl Iterator<Item = &'f Operation>) -> FxHashSet<&'f str> {
    let name =
        |value: &'f Value| if let Value::Local(it) = value { Some(it.as_str()) } else { None };
    operations.flat_map(Operation::operands).filter_map(name).collect()
}

/// The values on which something depends that has no result, or that may do more than give one.
fn needed(function: &Function) -> FxHashSet<&str> {
    let mut names = FxHashSet::default();
    loop {
        let live = function.instructions().filter(|it| {
            use Operation::{AtomicRmw, Call, CmpXchg};
            matches!(it.operation, Call(_) | AtomicRmw(..) | CmpXchg { .. })
                || matches!(&it.operation, Operation::Load(_, access) if access.is_volatile)
                || it.name.as_deref().is_none_or(|name| names.contains(name))
        });
        let more = operands(live.map(|it| &it.operation));
        if more.len() == names.len() {
            return names;
        }
        names = more;
    }
}
