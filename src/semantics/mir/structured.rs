//! The intrinsics that `si-annotate-control-flow` puts into the IR, as functions of the IR.
//!
//! The interpreter lets each lane take its own path. So where these pass a lane mask, each lane has
//! only its own bit of it, as zero or one. That is right as long as nothing else reads the masks,
//! which holds for what llc makes, and not for all that a person may write.

use crate::support::text::static_regex;

/// `M` is the type of the masks, and `ANY` says that they work in any denormal mode.
const DEFINITIONS: &str = "
define { i1, M } @structured.if.M(i1 %enters) ANY {
  %skips = xor i1 %enters, true
  %bit = zext i1 %skips to M
  %first = insertvalue { i1, M } undef, i1 %enters, 0
  %both = insertvalue { i1, M } %first, M %bit, 1
  ret { i1, M } %both
}
define { i1, M } @structured.else.M(M %skipped) ANY {
  %enters = icmp ne M %skipped, 0
  %both = call { i1, M } @structured.if.M(i1 %enters)
  ret { i1, M } %both
}
define M @structured.if.break.M(i1 %leaves, M %left) ANY {
  %bit = zext i1 %leaves to M
  %either = or M %bit, %left
  ret M %either
}
define i1 @structured.loop.M(M %left) ANY {
  %has_left = icmp ne M %left, 0
  ret i1 %has_left
}
define void @structured.end.cf.M(M %rejoining) ANY {
  ret void
}
";
const ANY_MODE: &str = r#""denormal-fp-math"="dynamic" "denormal-fp-math-f32"="dynamic""#;

pub(crate) fn with_control_flow_defined(module: &str) -> String {
    let called = static_regex!(
        r"(call [^@\n]*)@llvm\.amdgcn\.(if|else|if\.break|loop|end\.cf)\.(i32|i64)[.\w]*\("
    );
    let mut text = called.replace_all(module, "$1@structured.$2.$3(").into_owned();
    if text != module {
        text.extend(
            ["i32", "i64"].map(|mask| DEFINITIONS.replace('M', mask).replace("ANY", ANY_MODE)),
        );
    }
    text
}
