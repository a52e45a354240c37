//! The file in which clang keeps one code object for each chip. ClangOffloadBundler, "Bundled
//! Binary File Layout" and "Compression and Decompression".

use std::borrow::Cow;
use std::io::Read;

use itertools::Itertools;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection};

use super::BadObject;
use crate::support::text::lossy;

pub(super) const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
pub(super) const COMPRESSED_MAGIC: &[u8] = b"CCOB";
pub(super) const MAX_UNPACKED_BYTES: usize = 1 << 30;

/// The section of a host program in which clang keeps one bundle for each source file.
const SECTION: &str = ".hip_fatbin";
const ALIGNMENT: usize = 4096;

/// Those in a host program, a shared library or the host's object. Any other file is its own.
pub(crate) fn bundles_in(file: &[u8]) -> Vec<&[u8]> {
    let host = ElfFile64::<Endianness>::parse(file).ok();
    let section = host.as_ref().and_then(|host| host.section_by_name(SECTION)?.data().ok());
    let Some(section) = section else { return vec![file] };
    let tails = (0..section.len()).step_by(ALIGNMENT).map(|start| &section[start..]);
    tails.filter(|tail| tail.starts_with(MAGIC) || tail.starts_with(COMPRESSED_MAGIC)).collect()
}

/// The code for the one target ID, such as `gfx90a:xnack-`, that passes the first of the `tests`
/// that leaves only one. What is no bundle comes back as it is.
pub(crate) fn unbundled<'f>(
    file: &'f [u8],
    tests: &[&dyn Fn(&str) -> bool],
) -> Result<Cow<'f, [u8]>, BadObject> {
    let file = match file.starts_with(COMPRESSED_MAGIC) {
        true => Cow::Owned(unpacked(file)?),
        false => Cow::Borrowed(file),
    };
    let Some(header) = file.strip_prefix(MAGIC) else { return Ok(file) };
    let entries = entries(&file, header).ok_or(BadObject::Truncated)?;
    let only_one = |test: &&dyn Fn(&str) -> bool| {
        entries.iter().filter(|(target, _)| test(target)).exactly_one().ok()
    };
    match tests.iter().find_map(only_one) {
        Some((_, code)) => Ok(code.to_vec().into()),
        None => Err(BadObject::Ambiguous(entries.into_iter().map(|(id, _)| id).collect())),
    }
}

fn unpacked(file: &[u8]) -> Result<Vec<u8>, BadObject> {
    let number = |start: usize, size: usize| {
        let bytes = file.get(start..start + size).ok_or(BadObject::Truncated)?;
        Ok::<_, BadObject>(bytes.iter().rfold(0, |high, &byte| high << 8 | usize::from(byte)))
    };
    // The size of the contents is followed by their hash, which ends the header.
    let (start, width) = match number(4, 2)? {
        1 => (8, 4),
        2 => (12, 4),
        3 => (16, 8),
        _ => return Err(BadObject::BadCompression),
    };
    let size = number(start, width)?;
    if size > MAX_UNPACKED_BYTES {
        return Err(BadObject::TooLarge);
    }
    let packed = file.get(start + width + 8..).ok_or(BadObject::Truncated)?;
    let contents = match number(6, 2)? {
        0 => miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(packed, size).ok(),
        1 => ruzstd::decoding::StreamingDecoder::new(packed).ok().and_then(|decoder| {
            let mut contents = Vec::new();
            decoder.take(size as u64).read_to_end(&mut contents).ok().map(|_| contents)
        }),
        _ => None,
    };
    contents.filter(|contents| contents.len() == size).ok_or(BadObject::BadCompression)
}

/// Each target ID with its code. The host's entry is left out.
fn entries<'f>(file: &'f [u8], mut header: &[u8]) -> Option<Vec<(String, &'f [u8])>> {
    let number = |header: &mut &[u8]| {
        usize::try_from(u64::from_le_bytes(header.split_off(..8)?.try_into().ok()?)).ok()
    };
    let mut entries = Vec::new();
    for _ in 0..number(&mut header)? {
        let [offset, size, length] = [(); 3].map(|()| number(&mut header));
        let id = lossy(header.split_off(..length?)?);
        let code = file.get(offset?..)?.get(..size?)?;
        entries.extend(id.find("gfx").map(|start| (id[start..].to_owned(), code)));
    }
    Some(entries)
}
