//! What a chip's name tells about it.

/// The major version of the chip's instruction set: 9 for `gfx90a`, 6 for `tahiti`.
pub(crate) fn generation(mcpu: &str) -> Option<u32> {
    match mcpu {
        "generic" | "tahiti" | "pitcairn" | "verde" | "oland" | "hainan" => Some(6),
        "generic-hsa" | "kaveri" | "hawaii" | "kabini" | "mullins" | "bonaire" => Some(7),
        "carrizo" | "iceland" | "tonga" | "tongapro" | "fiji" | "polaris10" | "polaris11"
        | "stoney" => Some(8),
        _ => {
            let number = mcpu.strip_prefix("gfx")?;
            match number.split_once('-') {
                Some((family, _generic)) => family.parse().ok(),
                None => number.get(..number.len().checked_sub(2)?)?.parse().ok(),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::generation;

    #[test]
    fn names_tell_the_generation() {
        let names = ["tahiti", "gfx90a", "gfx1201", "gfx10-3-generic", "gfx", "skylake"];
        assert_eq!(names.map(generation), [Some(6), Some(9), Some(12), Some(10), None, None]);
    }
}
