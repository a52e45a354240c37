//! The file in which clang keeps one code object for each chip. ClangOffloadBundler, "Bundled
//! Binary File Layout".

use super::BadObject;
use crate::support::text::lossy;

pub(super) const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
pub(super) const COMPRESSED_MAGIC: &[u8] = b"CCOB";

/// The code for the one chip that `is_wanted`. What is no bundle comes back as it is.
pub(crate) fn unbundled(file: &[u8], is_wanted: impl Fn(&str) -> bool) -> Result<&[u8], BadObject> {
    if file.starts_with(COMPRESSED_MAGIC) {
        return Err(BadObject::Compressed);
    }
    let Some(header) = file.strip_prefix(MAGIC) else { return Ok(file) };
    let entries = entries(file, header).ok_or(BadObject::Truncated)?;
    match &Vec::from_iter(entries.iter().filter(|(chip, _)| is_wanted(chip)))[..] {
        [(_, code)] => Ok(code),
        _ => Err(BadObject::Ambiguous(entries.into_iter().map(|(chip, _)| chip).collect())),
    }
}

/// Each chip with its code. The host's entry is left out.
fn entries<'f>(file: &'f [u8], mut header: &[u8]) -> Option<Vec<(String, &'f [u8])>> {
    let number = |header: &mut &[u8]| {
        usize::try_from(u64::from_le_bytes(header.split_off(..8)?.try_into().ok()?)).ok()
    };
    let mut entries = Vec::new();
    for _ in 0..number(&mut header)? {
        let [offset, size, length] = [(); 3].map(|()| number(&mut header));
        let id = lossy(header.split_off(..length?)?);
        let code = file.get(offset?..)?.get(..size?)?;
        let chip = id.find("gfx").and_then(|start| id[start..].split(':').next());
        entries.extend(chip.map(|chip| (chip.to_owned(), code)));
    }
    Some(entries)
}
