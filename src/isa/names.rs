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

/// The name by which listings call the chip (AMDGPUUsage, "Processors").
pub(crate) fn canonical_name(mcpu: &str) -> &str {
    match mcpu {
        "tahiti" | "generic" => "gfx600",
        "pitcairn" | "verde" => "gfx601",
        "hainan" | "oland" => "gfx602",
        "kaveri" | "generic-hsa" => "gfx700",
        "hawaii" => "gfx701",
        "kabini" | "mullins" => "gfx703",
        "bonaire" => "gfx704",
        "carrizo" => "gfx801",
        "iceland" | "tonga" => "gfx802",
        "fiji" | "polaris10" | "polaris11" => "gfx803",
        "tongapro" => "gfx805",
        "stoney" => "gfx810",
        _ => mcpu,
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
