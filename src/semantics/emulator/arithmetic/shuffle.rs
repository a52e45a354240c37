//! DPP: one source comes from another lane. RDNA3 7.7.

use crate::isa::chip::Chips;
use crate::isa::chip::sets::*;
use crate::semantics::Unmodelled;
use crate::semantics::dpp::Dpp;
use crate::semantics::emulator::machine::Machine;
use crate::semantics::emulator::operands::Operands;
use crate::semantics::emulator::registers::Field;
use crate::support::bits::ones;

/// The modifiers that take a number: their chips, their least and greatest number, and the value
/// of `dpp_ctrl` for the least.
const CONTROLS: [(&str, Chips, i64, i64, u32); 12] = [
    ("row_shl", since(GFX8), 1, 15, 0x101),
    ("row_shr", since(GFX8), 1, 15, 0x111),
    ("row_ror", since(GFX8), 1, 15, 0x121),
    ("wave_shl", GFX8.to(GFX9), 1, 1, 0x130),
    ("wave_rol", GFX8.to(GFX9), 1, 1, 0x134),
    ("wave_shr", GFX8.to(GFX9), 1, 1, 0x138),
    ("wave_ror", GFX8.to(GFX9), 1, 1, 0x13c),
    ("row_bcast", GFX8.to(GFX9), 15, 15, 0x142),
    ("row_bcast", GFX8.to(GFX9), 31, 31, 0x143),
    ("row_newbcast", GFX90A.to(GFX950), 0, 15, 0x150),
    ("row_share", since(GFX10), 0, 15, 0x150),
    ("row_xmask", since(GFX10), 0, 15, 0x160),
];

#[derive(Clone, Copy, Debug)]
pub(super) struct Shuffle {
    /// The position of the source that it permutes.
    pub source: usize,
    pattern: Dpp,
    /// The lanes that `row_mask` and `bank_mask` let write.
    enabled: u64,
    /// A lane without a source reads zero, instead of doing nothing.
    reads_zero: bool,
    fetches_inactive: bool,
}

impl Shuffle {
    pub fn decode(source: usize, operands: &mut Operands) -> Result<Self, Unmodelled> {
        let generation = operands.chip.generation;
        operands.require(generation >= 8)?;
        let fetches_inactive = generation >= 10 && operands.number("fi")? == Some(1);
        if generation >= 10
            && let Some(selects) = operands.list("dpp8", 3)?
        {
            let pattern = Dpp::Eight(selects.packed);
            return Ok(Self {
                source,
                pattern,
                enabled: u64::MAX,
                reads_zero: true,
                fetches_inactive,
            });
        }
        let pattern = control(operands)?.and_then(Dpp::from_control);
        let rows = operands.number("row_mask")?.unwrap_or(15);
        let banks = operands.number("bank_mask")?.unwrap_or(15);
        let enabled = (0..64).filter(|lane| rows >> (lane / 16) & banks >> (lane / 4 % 4) & 1 == 1);
        Ok(Self {
            source,
            pattern: pattern.ok_or_else(|| operands.unknown_form())?,
            enabled: enabled.map(|lane| 1 << lane).sum(),
            // Older versions of LLVM print the set bit as `bound_ctrl:0`.
            reads_zero: operands.number("bound_ctrl")?.is_some(),
            fetches_inactive,
        })
    }

    fn source_lane(&self, machine: &Machine, lane: usize) -> Option<usize> {
        let from = self.pattern.source_lane(lane, machine.wave.size)?;
        (self.fetches_inactive || machine.exec() >> from & 1 == 1).then_some(from)
    }

    pub fn writing_lanes(&self, machine: &Machine) -> u64 {
        let has_source =
            |&lane: &usize| self.reads_zero || self.source_lane(machine, lane).is_some();
        ones(machine.exec() & self.enabled).filter(has_source).map(|lane| 1 << lane).sum()
    }

    pub fn read(&self, machine: &mut Machine, field: Field, lane: usize) -> u64 {
        let from = self.source_lane(machine, lane);
        from.map_or(0, |from| machine.read_across(field, from, Some(lane)))
    }
}

fn control(operands: &mut Operands) -> Result<Option<u32>, Unmodelled> {
    if let Some(selects) = operands.list("quad_perm", 2)? {
        return Ok((selects.length == 4).then_some(selects.packed));
    }
    for (name, control) in [("row_mirror", 0x140), ("row_half_mirror", 0x141)] {
        if operands.has(name) {
            return Ok(Some(control));
        }
    }
    for (name, chips, least, greatest, control) in CONTROLS {
        let number = operands.number(name)?.filter(|number| (least..=greatest).contains(number));
        if let Some(number) = number.filter(|_| operands.chip.is_among(chips)) {
            return Ok(Some(control + (number - least) as u32));
        }
    }
    Ok(None)
}
