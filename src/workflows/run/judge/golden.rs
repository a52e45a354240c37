//! Is the text the same as when it was blessed?

use super::Subject;
use crate::judges::golden::{Block, Change};
use crate::languages::assembly::Code;
use crate::model::results::{CheckResult, Status};

pub(super) fn judge(subject: &Subject, code: &Code, result: &mut CheckResult) {
    let Some(block) = subject.golden.block(&code.name, &subject.unit.cell) else {
        let major = subject.unit.context.session.llvm_major();
        return result.conclude(
            Status::Skipped,
            format!("no golden for LLVM {major} in this cell; `gfxcheck bless` records one"),
        );
    };
    match block.matches(code) {
        Ok(true) => result.status = Status::Pass,
        Ok(false) => {
            let change =
                Change::between(code.language, &block.body(), &Block::recording(code).body());
            result.conclude(
                Status::Fail,
                format!("differs from the golden ({change}); `gfxcheck bless` accepts it"),
            );
            (result.change, result.diff) = (Some(change.kind), Some(change.diff));
        }
        Err(error) => result
            .conclude(Status::Error, format!("the golden of `{}` is unusable: {error}", code.name)),
    }
}
