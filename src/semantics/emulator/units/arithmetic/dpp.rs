//! DPP: one source comes from another lane. RDNA3 7.7.

use crate::isa::Feature;
use crate::isa::alu::ScaleSelection;
use crate::semantics::Unmodelled;
use crate::semantics::dpp::Dpp;
use crate::semantics::emulator::state::machine::Machine;
use crate::semantics::emulator::state::registers::RegisterBits;
use crate::semantics::emulator::units::operands::Operands;
use crate::support::bits::ones;

/// The modifiers that take a number: the feature that they need, their least and greatest
/// number, and the value of `dpp_ctrl` for the least.
const CONTROLS: [(&str, Feature, i64, i64, u32); 12] = [
    ("row_shl", Feature::Dpp, 1, 15, 0x101),
    ("row_shr", Feature::Dpp, 1, 15, 0x111),
    ("row_ror", Feature::Dpp, 1, 15, 0x121),
    ("wave_shl", Feature::DppAcrossRows, 1, 1, 0x130),
    ("wave_rol", Feature::DppAcrossRows, 1, 1, 0x134),
    ("wave_shr", Feature::DppAcrossRows, 1, 1, 0x138),
    ("wave_ror", Feature::DppAcrossRows, 1, 1, 0x13c),
    ("row_bcast", Feature::DppAcrossRows, 15, 15, 0x142),
    ("row_bcast", Feature::DppAcrossRows, 31, 31, 0x143),
    ("row_newbcast", Feature::DppNewBroadcast, 0, 15, 0x150),
    ("row_share", Feature::DppRowShare, 0, 15, 0x150),
    ("row_xmask", Feature::DppRowShare, 0, 15, 0x160),
];

#[derive(Clone, Copy, Debug)]
pub(super) struct DppModifiers {
    /// The position of the source that it permutes.
    pub source: usize,
    pattern: Dpp,
    /// The lanes that `row_mask` and `bank_mask` let write.
    enabled: u64,
    /// A lane without a source reads zero, instead of doing nothing.
    reads_zero: bool,
    fetches_inactive: bool,
    /// How many low bits the lanes of the even and of the odd rows skip.
    shifts: [u8; 2],
}

impl DppModifiers {
    pub fn decode(source: usize, operands: &mut Operands) -> Result<Self, Unmodelled> {
        operands.require(operands.chip.has(Feature::Dpp))?;
        let has_dpp8 = operands.chip.has(Feature::Dpp8);
        let fetches_inactive = has_dpp8 && operands.number("fi")? == Some(1);
        if has_dpp8 && let Some(selects) = operands.list("dpp8", 3)? {
            let pattern = Dpp::Eight(selects.packed);
            return Ok(Self {
                source,
                pattern,
                enabled: u64::MAX,
                reads_zero: true,
                fetches_inactive,
                shifts: [0; 2],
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
            shifts: [0; 2],
        })
    }

    /// A conversion fetches its scales in the same way.
    pub fn of_scales(ScaleSelection { row, bytes }: ScaleSelection) -> Self {
        Self {
            source: 2,
            pattern: Dpp::FromRow(row),
            enabled: u64::MAX,
            reads_zero: true,
            fetches_inactive: true,
            shifts: bytes.map(|it| 8 * it),
        }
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

    pub fn read(&self, machine: &mut Machine, field: RegisterBits, lane: usize) -> u64 {
        let from = self.source_lane(machine, lane);
        self.shifted(from.map_or(0, |from| machine.read_across(field, from, Some(lane))), lane)
    }

    pub fn shifted(&self, value: u64, lane: usize) -> u64 {
        value >> self.shifts[lane / 16 % 2]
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
    for (name, feature, least, greatest, control) in CONTROLS {
        let number = operands.number(name)?.filter(|number| (least..=greatest).contains(number));
        if let Some(number) = number.filter(|_| operands.chip.has(feature)) {
            return Ok(Some(control + (number - least) as u32));
        }
    }
    Ok(None)
}
