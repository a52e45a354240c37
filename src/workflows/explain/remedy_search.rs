//! Tries remedies, alone and then together, until two sides agree.

use super::ComparisonTask;
use super::compiled::CompiledSide;
use super::remedy::clang_flags;
use crate::model::{DifferentialResult, Freedom, Remedy};
use crate::support::text::join;
use crate::workflows::intake::FileKind;

/// One change may only uncover the next difference.
const MAX_CHANGES: usize = 3;

impl ComparisonTask {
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
        found
            .iter()
            .map(|it| join(it.iter().map(|&it| describe_remedy(it, kind)), ", and "))
            .collect()
    }

    /// `first`, and whatever else it takes.
    async fn complete(&self, function: &str, first: Remedy) -> Option<Vec<Remedy>> {
        let mut changes = vec![first];
        while changes.len() <= MAX_CHANGES {
            let builds = self.builds(&changes).await.ok()?;
            match CompiledSide::compare_sides(&builds, function, 0, &self.request.search)
                .await
                .ok()?
            {
                DifferentialResult::Same(_) => return Some(changes),
                DifferentialResult::Differs(found) if found.freedom.remedies().contains(&first) => {
                    break;
                }
                DifferentialResult::Differs(found) => {
                    changes
                        .push(*found.freedom.remedies().iter().find(|it| !changes.contains(it))?);
                }
            }
        }
        None
    }
}

fn describe_remedy(remedy: Remedy, kind: FileKind) -> String {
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
