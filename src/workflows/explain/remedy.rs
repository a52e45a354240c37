//! Tries the changes that should make two sides agree: by clang's flags, or by rewriting the IR.

use std::sync::Arc;

use super::Match;
use super::build::Build;
use crate::languages::ir::{Flags, Function, Instruction};
use crate::languages::source::Source;
use crate::model::{Contrast, Freedom, Remedy};
use crate::support::text::join;
use crate::tools::clang::Language;
use crate::workflows::intake::FileKind;

/// One change may only uncover the next difference.
const MAX_CHANGES: usize = 3;

impl Match {
    /// Each is a set of changes, in words, after which no input showed a difference.
    pub(super) async fn remedies(&self, function: &str, freedom: Freedom) -> Vec<String> {
        let mut found: Vec<Vec<Remedy>> = Vec::new();
        for &first in freedom.remedies() {
            let changes = self.complete(function, first).await;
            let is_superfluous = |changes: &Vec<Remedy>| {
                found.iter().any(|earlier| earlier.iter().all(|it| changes.contains(it)))
            };
            found.extend(changes.filter(|changes| !is_superfluous(changes)));
        }
        let kind = FileKind::of(&self.path);
        found.iter().map(|it| join(it.iter().map(|&it| wording(it, kind)), ", and ")).collect()
    }

    /// `first`, and whatever else it takes.
    async fn complete(&self, function: &str, first: Remedy) -> Option<Vec<Remedy>> {
        let mut changes = vec![first];
        while changes.len() <= MAX_CHANGES {
            let builds = self.builds(&changes).await.ok()?;
            match Build::contrast(&builds, function, 0, &self.request.search).await.ok()? {
                Contrast::Same(_) => return Some(changes),
                Contrast::Differs(found) if found.freedom.remedies().contains(&first) => break,
                Contrast::Differs(found) => {
                    changes
                        .push(*found.freedom.remedies().iter().find(|it| !changes.contains(it))?);
                }
            }
        }
        None
    }
}

/// None for a remedy that is tried in another way.
pub(super) fn clang_flags(remedy: Remedy, kind: FileKind) -> &'static [&'static str] {
    let FileKind::Source(language) = kind else { return &[] };
    match (remedy, language) {
        (Remedy::NoContraction, _) => &["-ffp-contract=off"],
        (Remedy::NoFastMath, _) => &["-fno-fast-math"],
        (Remedy::CorrectRounding, Language::OpenCl) => &["-cl-fp32-correctly-rounded-divide-sqrt"],
        (Remedy::CorrectRounding, Language::Hip) => &["-fhip-fp32-correctly-rounded-divide-sqrt"],
        (Remedy::Fma | Remedy::KeptDenormals, _) => &[],
    }
}

fn wording(remedy: Remedy, kind: FileKind) -> String {
    let words = match (remedy, clang_flags(remedy, kind), kind) {
        (_, flags @ [_, ..], _) => return format!("compile with {}", flags.join(" ")),
        (Remedy::Fma, _, FileKind::Source(_)) => "write the multiply-add as fma()",
        (Remedy::KeptDenormals, _, FileKind::Source(_)) => {
            "keep denormals with -Xclang -fdenormal-fp-math-f32=ieee"
        }
        (Remedy::Fma, ..) => "use llvm.fma for the multiply-add",
        (Remedy::KeptDenormals, ..) => "keep denormals on both sides",
        (Remedy::NoContraction, ..) => {
            "drop `contract` and llvm.fmuladd, as -ffp-contract=off does"
        }
        (Remedy::NoFastMath, ..) => "drop the fast-math flags",
        (Remedy::CorrectRounding, ..) => "drop !fpmath",
    };
    words.to_owned()
}

/// With those of the remedies that no flag of clang's brings about. `None` if there are none.
pub(super) fn rewritten(source: &Source, remedies: &[Remedy], kind: FileKind) -> Option<Source> {
    let is_rewrite =
        |&&it: &&Remedy| it != Remedy::KeptDenormals && clang_flags(it, kind).is_empty();
    let mut rewrites = remedies.iter().filter(is_rewrite).peekable();
    rewrites.peek()?;
    let mut module = source.module.clone();
    for &remedy in rewrites {
        module.functions.iter_mut().for_each(|function| apply(remedy, Arc::make_mut(function)));
    }
    module.declare_intrinsics();
    Some(Source::new(source.kind, module.to_string()))
}

fn apply(remedy: Remedy, function: &mut Function) {
    let mut drop_flags = |flags: Flags| {
        function.instructions_mut().for_each(|it: &mut Instruction| it.flags.remove(flags));
    };
    match remedy {
        Remedy::NoContraction => {
            drop_flags(Flags::CONTRACT);
            function.split_multiply_adds();
        }
        Remedy::NoFastMath => drop_flags(Flags::FAST),
        Remedy::Fma => function.fuse_multiply_adds(),
        Remedy::CorrectRounding => {
            function.instructions_mut().for_each(|it| it.metadata.0.retain(|it| it.0 != "fpmath"));
        }
        Remedy::KeptDenormals => {}
    }
}
