//! The fast-math flags that a function's attributes, or llc's own flags, give all its operations.

use super::{Flags, Function};
use crate::languages::arguments::ToolArguments;

/// Each attribute, the last version of LLVM that knows it, and what it permits. llc sets it for a
/// flag with `enable-` before the name, unless the function has it already.
const ATTRIBUTES: [(&str, u32, Flags); 5] = [
    ("unsafe-fp-math", 21, Flags::FAST.difference(Flags::NNAN).difference(Flags::NINF)),
    ("approx-func-fp-math", 21, Flags::AFN),
    ("no-nans-fp-math", 22, Flags::NNAN),
    ("no-infs-fp-math", 22, Flags::NINF),
    ("no-signed-zeros-fp-math", u32::MAX, Flags::NSZ),
];

/// What llc's flags permit beyond the IR.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Relaxation {
    contracts: bool,
    enables: [bool; ATTRIBUTES.len()],
}

impl Relaxation {
    pub fn of(arguments: &ToolArguments) -> Self {
        let is_enabled = |name| arguments.switch(&format!("enable-{name}")) == Some(true);
        Self {
            contracts: arguments.value("fp-contract") == Some("fast"),
            enables: ATTRIBUTES.map(|(name, ..)| is_enabled(name)),
        }
    }

    pub fn flags_in(self, function: &Function, llvm_major: u32) -> Flags {
        let set =
            ATTRIBUTES.into_iter().zip(self.enables).filter(|&((name, last, _), is_enabled)| {
                llvm_major <= last
                    && function.attributes.text(name).map_or(is_enabled, |it| it == "true")
            });
        set.map(|((.., flags), _)| flags).chain(self.contracts.then_some(Flags::CONTRACT)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::languages::ir::Module;

    #[test]
    fn a_functions_own_attribute_counts_for_more_than_a_flag() {
        let module = Module::parse("define void @f() \"no-nans-fp-math\"=\"false\" {\nret void\n}");
        let line = "-enable-no-nans-fp-math -enable-no-infs-fp-math -fp-contract fast";
        let relaxation = Relaxation::of(&ToolArguments::parse(line.split(' ')));
        assert_eq!(relaxation.flags_in(&module.functions[0], 22), Flags::NINF | Flags::CONTRACT);
        assert_eq!(relaxation.flags_in(&module.functions[0], 23), Flags::CONTRACT);
    }
}
