//! The golden check: is the text the same as when it was blessed?

mod block;
mod file;
mod groups;

pub(crate) use block::GoldenBlock;
pub(crate) use file::Golden;

use super::change;
use crate::languages::assembly::Code;
use crate::model::{Cell, Failure, Outcome, Skip};

impl Golden {
    /// `source` is the function's IR or MIR.
    pub fn judge(&self, source: &str, code: &Code, cell: &Cell, llvm_major: u32) -> Outcome {
        let Some(block) = self.block(&code.name, cell) else {
            return Outcome::Skipped(Skip::NoGolden { llvm_major });
        };
        match block.matches(code) {
            Ok(true) => Outcome::Pass,
            Ok(false) => {
                let (before, after) = (block.body(), GoldenBlock::recording(code).body());
                Outcome::Fail(Failure::GoldenDiffers(change::between(
                    code.language,
                    source,
                    &before,
                    &after,
                )))
            }
            Err(error) => {
                Outcome::Error(format!("the golden of `{}` is unusable: {error}", code.name))
            }
        }
    }
}
