//! Target triples. After LLVM 22 the chip is part of them: `amdgpu9.00-amd-amdhsa` is for gfx900.

use crate::isa::canonical_name;
use crate::support::text::static_regex;

/// The architecture, and the rest with its dash.
fn parts(triple: &str) -> (&str, &str) {
    triple.split_at(triple.find('-').unwrap_or(triple.len()))
}

pub(crate) fn is_of_amd_gpu(triple: &str) -> bool {
    static_regex!(r"^amd(gcn|gpu[\w.]*)$").is_match(parts(triple).0)
}

/// As `-mcpu` names it.
pub(crate) fn chip_in(triple: &str) -> Option<String> {
    let version = parts(triple).0.strip_prefix("amdgpu").filter(|it| !it.is_empty())?;
    Some(match version.split_once('.') {
        Some((major, rest)) if rest.len() == 2 => format!("gfx{major}{rest}"),
        _ => format!("gfx{}-generic", version.replace('.', "-")),
    })
}

/// As LLVM 22 and earlier spell it.
pub(crate) fn without_chip(triple: &str) -> String {
    format!("amdgcn{}", parts(triple).1)
}

/// As later versions do. `None` if the chip has no such name.
pub(crate) fn with_chip(triple: &str, mcpu: &str) -> Option<String> {
    let number = canonical_name(mcpu).strip_prefix("gfx")?;
    let version = match number.strip_suffix("-generic") {
        Some(family) => family.replace('-', "."),
        None => {
            let (major, rest) = number.split_at_checked(number.len().checked_sub(2)?)?;
            format!("{major}.{rest}")
        }
    };
    Some(format!("amdgpu{version}{}", parts(triple).1))
}

/// Whether a target ID such as `gfx90a:xnack-` has a feature on or off, if it says.
pub(crate) fn switch_in(target_id: &str, feature: &str) -> Option<bool> {
    let mut signs = target_id.split(':').filter_map(|setting| setting.strip_prefix(feature));
    signs.next().map(|sign| sign == "+")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chip_goes_into_a_triple_and_comes_out_again() {
        for (chip, triple) in [
            ("gfx90a", "amdgpu9.0a-amd-amdhsa"),
            ("gfx1151", "amdgpu11.51-amd-amdhsa"),
            ("gfx10-3-generic", "amdgpu10.3-amd-amdhsa"),
            ("gfx12-generic", "amdgpu12-amd-amdhsa"),
        ] {
            assert_eq!(with_chip("amdgcn-amd-amdhsa", chip).unwrap(), triple);
            assert_eq!(chip_in(triple).unwrap(), chip);
            assert_eq!(without_chip(triple), "amdgcn-amd-amdhsa");
        }
        assert_eq!(with_chip("amdgcn", "tahiti").unwrap(), "amdgpu6.00");
        assert_eq!((chip_in("amdgcn--"), chip_in("amdgpu-amd-amdhsa")), (None, None));
    }
}
