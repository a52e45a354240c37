//! Turns an object or a linked code object into the listing that llc would have printed.
//!
//! | Part of the listing | Comes from | In |
//! |---|---|---|
//! | Instructions | llvm-objdump, with labels and relocations put back | [`code`] |
//! | `.amdhsa_kernel` | The 64 bytes of each kernel's descriptor | [`descriptor`] |
//! | Variables and constants | The sections of data | [`data`] |
//! | `.amdgpu_metadata` | The note for the runtime | [`elf`] |

mod bundle;
mod code;
mod data;
mod descriptor;
mod elf;

use std::fmt::Write;

pub(crate) use bundle::{bundles_in, unbundled};
pub(crate) use elf::CodeObject;

use super::assembly::quoted;
use crate::isa::Chip;

#[derive(Debug, thiserror::Error)]
pub(crate) enum BadObject {
    #[error("cannot read this ELF file: {0}")]
    Malformed(#[from] object::Error),
    #[error("this is not code for an AMD GPU, and no program with such code in it")]
    OtherMachine,
    #[error("it does not name its chip, as code objects do from version 4 on")]
    Nameless,
    #[error("this bundle is damaged, or compressed in a way that is not known")]
    BadCompression,
    #[error("this bundle unpacks to more than {} MiB", bundle::MAX_UNPACKED_BYTES >> 20)]
    TooLarge,
    #[error("its metadata cannot be read")]
    BadMetadata,
    #[error("this bundle is cut short")]
    Truncated,
    #[error("this bundle has code for [{}]; choose one with --target or --mattr", .0.join(", "))]
    Ambiguous(Vec<String>),
}

/// As opposed to a listing.
pub(crate) fn is_binary(bytes: &[u8]) -> bool {
    [b"\x7fELF", bundle::MAGIC, bundle::COMPRESSED_MAGIC].iter().any(|it| bytes.starts_with(it))
}

impl CodeObject<'_> {
    /// `disassembly` is what `llvm-objdump -d -z` prints for it.
    pub fn listing(&self, disassembly: &str) -> String {
        let mut text = format!("\t.amdgcn_target \"{}\"\n", self.target);
        text += &code::functions(self, disassembly);
        text += &data::objects(self);
        for (kernel, descriptor) in self.descriptors() {
            let entry = ("entry_displacement", self.entry_displacement(kernel).cast_unsigned());
            let own = Chip::nearest(self.chip).map(|chip| descriptor.settings(chip, self.version));
            let settings = own.into_iter().flatten().chain([entry]);
            let _ = writeln!(text, "\t.amdhsa_kernel {}", quoted(kernel));
            text.extend(settings.map(|(name, value)| format!("\t\t.amdhsa_{name} {value}\n")));
            text += "\t.end_amdhsa_kernel\n";
        }
        text + &self.metadata.directive()
    }

    /// The disassembler has to be told, since the instructions do not say it.
    pub fn has_wide_waves(&self) -> Option<bool> {
        self.descriptors().next().map(|(_, descriptor)| !descriptor.has_narrow_waves())
    }
}
