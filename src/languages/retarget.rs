//! The attributes by which a function picks its own chip and denormal mode, and rewriting them.
//!
//! They count for more than llc's flags, and clang writes them on every function.

use std::collections::HashSet;

use regex::Captures;

use super::source::{Source, SourceFunction};
use crate::isa::canonical_name;
use crate::model::{Cell, Denormal};
use crate::support::text::static_regex;

const CHIP: &str = "target-cpu";
const FEATURES: &str = "target-features";

/// The parts of a cell that hold whatever a function says. Of the others, its own choice stands.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Overrides {
    pub chip: bool,
    pub mode: bool,
}

impl SourceFunction {
    fn attribute(&self, name: &str) -> Option<String> {
        self.ir.as_ref()?.attributes.text(name).map(str::to_owned)
    }

    pub fn own_chip(&self) -> Option<String> {
        self.attribute(CHIP).map(|chip| if chip.is_empty() { "generic".to_owned() } else { chip })
    }

    pub fn has_own_mode(&self) -> bool {
        Denormal::ATTRIBUTES.iter().any(|name| self.attribute(name).is_some())
    }

    /// The mode in which it runs when llc is given `requested`, if that is one of the matrix's.
    pub fn mode_given(&self, requested: Denormal) -> Option<Denormal> {
        self.ir.as_ref().map_or(Some(requested), |ir| ir.denormal_given(requested))
    }

    /// The attributes that keep it from being compiled for what is imposed.
    pub fn conflicts(&self, cell: &Cell, overrides: Overrides) -> Vec<&'static str> {
        let mut names = Vec::new();
        if overrides.chip && self.own_chip().is_some_and(|own| !is_chip_of(cell, &own)) {
            names.extend([CHIP, FEATURES]);
        }
        if overrides.mode && self.mode_given(cell.denormal) != Some(cell.denormal) {
            names.extend(Denormal::ATTRIBUTES);
        }
        names.retain(|name| self.attribute(name).is_some());
        names
    }
}

fn is_chip_of(cell: &Cell, chip: &str) -> bool {
    canonical_name(chip) == canonical_name(&cell.target.mcpu)
}

impl Source {
    /// The module with all that is imposed written into it. `None` if it is fine as it is.
    pub fn retargeted(&self, cell: &Cell, overrides: Overrides) -> Option<Self> {
        let conflicts = |function: &SourceFunction| function.conflicts(cell, overrides);
        if self.functions().iter().all(|function| conflicts(function).is_empty()) {
            return None;
        }
        // Another chip's features would let llc use instructions that this one lacks.
        let foreign = self.functions().iter().filter(|it| conflicts(it).contains(&FEATURES));
        let foreign_features: HashSet<_> =
            foreign.filter_map(|it| it.attribute(FEATURES)).collect();
        let attribute = static_regex!(r#""([a-z0-9-]+)"[ \t]*=[ \t]*"([^"]*)""#);
        let lines = self.text.split_inclusive('\n').map(|line| {
            let names_this_chip =
                |found: Captures| &found[1] == CHIP && is_chip_of(cell, &found[2]);
            attribute.replace_all(line, |found: &Captures| {
                let value = match (&found[1], &found[2]) {
                    (CHIP, _) if overrides.chip => &cell.target.mcpu,
                    (FEATURES, own)
                        if foreign_features.contains(own)
                            && !attribute.captures_iter(line).any(names_this_chip) =>
                    {
                        ""
                    }
                    (name, own) => {
                        value_in(cell.denormal, name).filter(|_| overrides.mode).unwrap_or(own)
                    }
                };
                format!(r#""{}"="{value}""#, &found[1])
            })
        });
        Some(Self::new(self.kind, lines.collect()))
    }
}

/// `None` if `attribute` is not about denormals.
fn value_in(mode: Denormal, attribute: &str) -> Option<&'static str> {
    let index = Denormal::ATTRIBUTES.iter().position(|name| *name == attribute)?;
    let flushes = [mode.flushes_f16_and_f64(), mode.flushes_f32()][index];
    Some(if flushes { "preserve-sign,preserve-sign" } else { "ieee,ieee" })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::languages::source::SourceKind;
    use crate::model::{Selector, Target};

    #[test]
    fn only_another_chips_features_are_dropped() {
        let function =
            |name, attributes| format!("define void @{name}() {attributes} {{ ret void }}\n");
        let text = [
            function("other", r#""target-cpu"="gfx1030" "target-features"="+dpp""#),
            function("same", r#""target-cpu"="fiji" "target-features"="+dpp""#),
            function("any", r#""target-features"="+xnack" "denormal-fp-math"="dynamic""#),
        ];
        let target = Target::of_chip("gfx803").into();
        let cell = Cell::new(target, Denormal::Ieee, Selector::Sdag);
        let source = Source::new(SourceKind::Ir, text.concat());
        let module = source.retargeted(&cell, Overrides { chip: true, mode: false }).unwrap();
        let features = module.functions().iter().map(|it| it.attribute(FEATURES).unwrap());
        assert_eq!(Vec::from_iter(features), ["", "+dpp", "+xnack"]);
        assert!(module.text.contains("dynamic") && !module.text.contains("gfx1030"));
    }
}
