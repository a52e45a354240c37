//! LLVM's FileCheck, version 22, as functions over bytes.
//!
//! ```
//! use gfxcheck::filecheck::{CheckFile, Options};
//!
//! let checks = b"CHECK: v_mul_f32 [[PRODUCT:v[0-9]+]]\nCHECK-NEXT: v_add_f32 v0, [[PRODUCT]]\n";
//! let checks = CheckFile::parse(checks, &Options::default())?;
//! assert!(checks.check(b"v_mul_f32 v3, v0, v1\nv_add_f32 v0, v3, v2\n").passed());
//! assert!(!checks.check(b"v_mul_f32 v3, v0, v1\nv_add_f32 v0, v4, v2\n").passed());
//! # Ok::<(), gfxcheck::filecheck::SyntaxError>(())
//! ```

mod check_file;
pub(crate) mod directive;
pub(crate) mod dump;
mod excerpt;
mod explain;
mod expression;
pub(crate) mod flags;
mod format;
mod matcher;
mod options;
mod pattern;
mod pattern_parser;
mod regex;
mod syntax_error;
mod variables;
mod whitespace;

pub use check_file::CheckFile;
pub use matcher::Verdict;
pub use options::Options;
pub use syntax_error::SyntaxError;
