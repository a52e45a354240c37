//! What Triton's IR leaves unsaid.
//!
//! Triton lets the back end fuse any multiply and add, by an option that is not in the IR. The
//! JSON beside it in the cache says whether that option was on.

use std::path::Path;

use serde::Deserialize;

use crate::support::files::read_text;
use crate::support::text::static_regex;

#[derive(Deserialize)]
struct TritonOptions {
    enable_fp_fusion: bool,
}

/// With `contract` on each operation if it may be fused. Any other IR comes back as it is.
pub(super) fn as_it_is_compiled(path: &Path, ir: String) -> String {
    if path.extension().is_none_or(|it| it != "llir") && !ir.contains(r#"producer: "triton""#) {
        return ir;
    }
    let json = read_text(&path.with_extension("json")).unwrap_or_default();
    match serde_json::from_str(&json) {
        Ok(TritonOptions { enable_fp_fusion: false }) => ir,
        _ => static_regex!(r"= (fmul|fadd|fsub) ").replace_all(&ir, "= $1 contract ").into_owned(),
    }
}
