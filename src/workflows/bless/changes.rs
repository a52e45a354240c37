//! Finds the functions whose check lines differ between two texts of a test.

use std::collections::HashMap;

use super::compile::Compile;
use super::proposal::{BodyDifference, Classifier, FunctionChange};
use crate::generators::check_lines::{CheckGenerator, recorded_functions};
use crate::judges::change::{between_ir, definitions_in};

pub(super) struct ChangeFinder<'t> {
    before: &'t str,
    after: &'t str,
    definitions: HashMap<&'t str, &'t str>,
    classifier: Classifier,
}

impl<'t> ChangeFinder<'t> {
    pub fn new(before: &'t str, after: &'t str) -> Self {
        Self {
            before,
            after,
            definitions: definitions_in(before),
            classifier: Classifier::default(),
        }
    }

    /// Under the prefixes of one RUN line.
    pub fn under(&mut self, compile: &Compile, generator: &CheckGenerator) -> Vec<FunctionChange> {
        let (prefixes, mut differences) = (compile.prefixes(), Vec::new());
        let mut recorded = recorded_functions(self.before, &prefixes);
        for (function, new) in recorded_functions(self.after, &prefixes) {
            let definition = self.definitions.get(&*function).unwrap_or(&"");
            let difference =
                match (recorded.swap_remove(&function), generator.script.machine_language()) {
                    (None, _) => BodyDifference::Added,
                    (Some(old), _) if old == new => continue,
                    (Some(old), Some(language)) => {
                        self.classifier.changed(language, definition, [old, new])
                    }
                    (Some(old), None) => BodyDifference::Changed(between_ir(&old, &new)),
                };
            differences.push((function, difference));
        }
        differences
            .extend(recorded.into_keys().map(|function| (function, BodyDifference::Removed)));
        let cell = format!("RUN line {} {}", compile.line.number, compile.cell);
        let change = |(function, difference)| FunctionChange {
            function,
            cell: cell.trim_end().to_owned(),
            difference,
        };
        differences.into_iter().map(change).collect()
    }
}
