//! What a code object tells the runtime about its kernels. AMDGPUUsage, "Code Object V3 Metadata".
//!
//! A listing has it as YAML, and an object as MessagePack.

use serde::{Deserialize, Serialize};

const START: &str = ".amdgpu_metadata";
const END: &str = ".end_amdgpu_metadata";

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct HsaMetadata {
    #[serde(rename = "amdhsa.kernels", default)]
    pub kernels: Vec<Kernel>,
    /// Each is a number, how many arguments there are, their sizes and a format, with colons.
    #[serde(rename = "amdhsa.printf", default, skip_serializing_if = "Vec::is_empty")]
    pub printf_formats: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Kernel {
    /// That of its descriptor.
    #[serde(rename = ".symbol")]
    pub symbol: String,
    #[serde(rename = ".kernarg_segment_size")]
    pub kernarg_bytes: u64,
    #[serde(rename = ".sgpr_spill_count")]
    pub spilled_sgprs: Option<u64>,
    #[serde(rename = ".vgpr_spill_count")]
    pub spilled_vgprs: Option<u64>,
    #[serde(rename = ".max_flat_workgroup_size")]
    pub most_work_items: Option<u32>,
    #[serde(rename = ".args", default)]
    pub arguments: Vec<Argument>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Argument {
    #[serde(rename = ".name")]
    pub name: Option<String>,
    #[serde(rename = ".offset")]
    pub offset: u64,
    #[serde(rename = ".size")]
    pub size: u64,
    #[serde(rename = ".value_kind")]
    pub kind: String,
    /// As OpenCL spells it, such as `float4*`.
    #[serde(rename = ".type_name")]
    pub type_name: Option<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("the listing's metadata cannot be read")]
pub(crate) struct BadMetadata;

impl HsaMetadata {
    /// `None` if the listing has none.
    pub(super) fn in_listing(listing: &str) -> Option<Result<Self, BadMetadata>> {
        let (before, _) = listing.rsplit_once(END)?;
        let (_, yaml) = before.rsplit_once(START)?;
        // Its size is limited by that of the listing, and an argument may be called `y` or `null`.
        let options = serde_saphyr::options! { budget: None, strict_booleans: true };
        Some(serde_saphyr::from_str_with_options(yaml.trim(), options).map_err(|_| BadMetadata))
    }

    /// For a listing. JSON is YAML too.
    pub fn directive(&self) -> String {
        format!("\t{START}\n{}\n\t{END}\n", serde_json::to_string(self).unwrap_or_default())
    }
}

impl Kernel {
    /// Those that the host passes. The runtime adds the hidden ones.
    pub fn explicit_arguments(&self) -> impl Iterator<Item = &Argument> {
        self.arguments.iter().filter(|argument| !argument.kind.starts_with("hidden_"))
    }
}
