//! LLVM's numbers for the indices of sub-registers, which a few pseudos take as an immediate.
//!
//! TableGen numbers them in the order of their names, from `hi16` and `lo16` on.

use std::ops::Range;

/// Of the widest register.
const WORDS: u32 = 32;
/// The sizes in words that have indices. LLVM's `SIRegisterInfo.td`.
const SIZES: [u32; 7] = [2, 3, 4, 5, 6, 8, 16];

/// The words of the sub-register that has this number. `None` for a half of a word.
pub(crate) fn sub_register_words(number: i64) -> Option<Range<u32>> {
    let starting_at = |first: u32| {
        let halves = std::iter::repeat_n(None, if first == 0 { 0 } else { 2 });
        let wider = SIZES.map(|size| first..first + size).into_iter().filter(|it| it.end <= WORDS);
        [Some(first..first + 1)].into_iter().chain(halves).chain(wider.map(Some))
    };
    (0..WORDS).flat_map(starting_at).nth(usize::try_from(number).ok()?.checked_sub(3)?)?
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::support::testing::llvm;

    #[test]
    fn each_number_is_the_index_that_llc_prints_for_it() {
        let operands = (1..=283).map(|number| format!("%0, {number}")).join(", ");
        let mir = format!(
            "---\nname: f\nbody: |\n  bb.0:\n    %0:vgpr_32 = IMPLICIT_DEF\n    \
             %1:vreg_1024 = REG_SEQUENCE {operands}\n...\n"
        );
        let output = llvm("llc-22", &["-mtriple=amdgcn", "-x=mir", "-run-pass=none"], &mir);
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        let line = printed.lines().find(|line| line.contains("%subreg.")).unwrap();
        let names = line.split("%subreg.").skip(1).map(|it| it.split([',', ' ']).next().unwrap());
        assert_eq!(names.clone().count(), 283);
        for (number, name) in (1..).zip(names) {
            let own = sub_register_words(number).map(|it| it.map(|n| format!("sub{n}")).join("_"));
            let is_half = name.ends_with("lo16") || name.ends_with("hi16");
            assert_eq!(own.as_deref(), Some(name).filter(|_| !is_half), "{number}");
        }
    }
}
