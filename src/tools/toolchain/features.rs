//! The lit features of a toolchain, named as in LLVM's own `lit.cfg.py`.

use super::Toolchain;
use crate::languages::lit::Features;

/// Back ends whose feature is not named after the architectures that `llc --version` lists.
const BACK_ENDS: [(&str, &str); 7] = [
    ("amdgcn", "amdgpu"),
    ("ppc64", "powerpc"),
    ("riscv64", "riscv"),
    ("wasm32", "webassembly"),
    ("loongarch64", "loongarch"),
    ("spirv64", "spirv"),
    ("x86-64", "x86"),
];

impl Toolchain {
    pub fn features(&self) -> Features {
        let byte_order = if cfg!(target_endian = "big") { "big" } else { "little" };
        let mut names = vec![
            format!("target={}", self.default_triple),
            format!("system-{}", std::env::consts::OS.replace("macos", "darwin")),
            format!("host-byteorder-{byte_order}-endian"),
            "object-emission".to_owned(),
        ];
        names.extend(self.has_assertions.then(|| "asserts".to_owned()));
        names.extend(self.is_debug_build.then(|| "debug".to_owned()));
        names.extend((!self.default_triple.is_empty()).then(|| "default_triple".to_owned()));
        for architecture in &self.architectures {
            let back_end = BACK_ENDS.iter().find(|(listed, _)| listed == architecture);
            let back_end = back_end.map_or(architecture.as_str(), |(_, name)| name);
            names.push(format!("{back_end}-registered-target"));
        }
        Features::new(names)
    }
}
