//! The banks of 256 VGPRs that MODE picks for an instruction's operands. CDNA5 3.3.2.3.
//!
//! An instruction is decoded once, for the banks that the lines before it have set. llc resets them
//! before every jump, so that is how each path finds them. A run checks that it does.

use super::registers::VGPRS;
use crate::isa::ModeRegister;

/// In the order of their fields in MODE.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BankField {
    Result,
    Source(usize),
}

/// Two bits for each field, as MODE has them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct AssumedBanks {
    pub fields: u8,
    /// The bits on which the instruction depends.
    used: u8,
}

impl AssumedBanks {
    pub fn new(fields: u8) -> Self {
        Self { fields, used: 0 }
    }

    /// The number of the first VGPR in an operand's bank. Only three sources have a field.
    pub fn start(&mut self, field: BankField) -> u16 {
        let lowest = match field {
            BankField::Result => 0,
            BankField::Source(position @ ..3) => 2 + 2 * position,
            BankField::Source(_) => return 0,
        };
        self.used |= 3 << lowest;
        u16::from(self.fields >> lowest & 3) * VGPRS
    }

    #[inline(always)]
    pub fn hold_in(self, mode: ModeRegister) -> bool {
        ((mode.0 >> ModeRegister::BANKS_BIT) as u8 ^ self.fields) & self.used == 0
    }
}
