//! Brings a remedy about: by clang's flags, or by rewriting the IR.

use std::sync::Arc;

use crate::languages::ir::{Flags, Function, Instruction};
use crate::languages::source::Source;
use crate::model::Remedy;
use crate::tools::clang::SourceLanguage;
use crate::workflows::intake::FileKind;

/// None for a remedy that is tried in another way.
pub(super) fn clang_flags(remedy: Remedy, kind: FileKind) -> &'static [&'static str] {
    let FileKind::Source(language) = kind else { return &[] };
    match (remedy, language) {
        (Remedy::NoContraction, _) => &["-ffp-contract=off"],
        (Remedy::NoFastMath, _) => &["-fno-fast-math"],
        (Remedy::CorrectRounding, SourceLanguage::OpenCl) => {
            &["-cl-fp32-correctly-rounded-divide-sqrt"]
        }
        (Remedy::CorrectRounding, SourceLanguage::Hip) => {
            &["-fhip-fp32-correctly-rounded-divide-sqrt"]
        }
        (Remedy::Fma | Remedy::KeptDenormals, _) => &[],
    }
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
