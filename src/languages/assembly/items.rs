//! Reads a whole listing line by line: its sections, symbols, data and kernel descriptors.

use super::expression::constant;
use super::{label, symbol, without_comment};
use crate::support::text::{join, split_outside_brackets};

const SNIPPET_START: &str = ";;#ASMSTART";
const SNIPPET_END: &str = ";;#ASMEND";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Section {
    Code,
    Data,
    /// Pairs of a hardware register and its value, for the next function.
    Config,
    /// Comments about the function before.
    Remarks,
    /// Debug information and notes.
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Datum<'t> {
    /// Expressions of `size` bytes each.
    Numbers {
        size: usize,
        expressions: Vec<&'t str>,
    },
    Bytes(Vec<u8>),
    Repeated {
        count: u64,
        size: usize,
        value: i64,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ListingItem<'t> {
    Section(Section),
    Label(String),
    /// `.type`, of a function or else of an object.
    Type {
        name: String,
        is_function: bool,
    },
    /// `.set`, or `name = expression`.
    Assignment {
        name: String,
        expression: &'t str,
    },
    /// `.comm`: this many zeros.
    Common {
        name: String,
        size: u64,
    },
    /// To this many bytes.
    Align(u64),
    Datum(Datum<'t>),
    /// One instruction, or a dual-issue pair.
    Instruction(&'t str),
    /// llc's mark before inline assembly, with all up to the next. The items of that text follow.
    SnippetStart(String),
    SnippetEnd,
    /// The triple and the chip.
    Target(&'t str),
    /// The settings of an `.amdhsa_kernel`, without the `.amdhsa_` of their names.
    HsaKernel {
        name: String,
        settings: Vec<(&'t str, &'t str)>,
    },
    /// The settings of an `.amd_kernel_code_t`, which opens its kernel.
    KernelCode(Vec<(&'t str, &'t str)>),
    /// `; name: value`, among the remarks.
    Remark(&'t str, &'t str),
    /// A directive that is malformed, or that might emit or remove something.
    Unknown(&'t str),
}

/// Those of a listing, or of a function's body.
pub(crate) fn instructions(text: &str) -> impl Iterator<Item = &str> {
    items(text)
        .filter_map(|item| if let ListingItem::Instruction(it) = item { Some(it) } else { None })
}

/// Those that stand between llc's marks for inline assembly.
pub(crate) fn instructions_of_snippets(text: &str) -> impl Iterator<Item = &str> {
    let after_starts = text.split(SNIPPET_START).skip(1);
    after_starts.filter_map(|rest| rest.split(SNIPPET_END).next()).flat_map(instructions)
}

/// Directives that start like this emit nothing into code or data, and remove nothing.
const DESCRIPTIVE: [&str; 16] = [
    ".cfi_",
    ".loc",
    ".file",
    ".size",
    ".glob",
    ".weak",
    ".hidden",
    ".protected",
    ".internal",
    ".ident",
    ".addrsig",
    ".amdgpu_",
    ".amd_amdgpu_",
    ".amdhsa_code_object_version",
    ".hsa_code_object_",
    ".no_dead_strip",
];

pub(crate) fn items(listing: &str) -> impl Iterator<Item = ListingItem<'_>> {
    let mut reader = Reader { lines: listing.lines(), section: Section::Code };
    std::iter::from_fn(move || {
        loop {
            let line = reader.lines.next()?;
            if let Some(item) = reader.item(line.trim()) {
                return Some(item);
            }
        }
    })
}

struct Reader<'t> {
    lines: std::str::Lines<'t>,
    section: Section,
}

impl<'t> Reader<'t> {
    fn item(&mut self, line: &'t str) -> Option<ListingItem<'t>> {
        if line == SNIPPET_START {
            let lines = self.lines.clone().map(str::trim);
            let text = lines.take_while(|&line| line != SNIPPET_END && line != SNIPPET_START);
            return Some(ListingItem::SnippetStart(join(text, "\n")));
        } else if line == SNIPPET_END {
            return Some(ListingItem::SnippetEnd);
        } else if let Some(comment) = line.strip_prefix(';') {
            let remark = (self.section == Section::Remarks)
                .then(|| comment.rsplit_once(": ").or_else(|| comment.split_once(" = ")));
            return remark?.map(|(name, value)| ListingItem::Remark(name.trim(), value));
        }
        if let Some(label) = label(line) {
            return Some(ListingItem::Label(symbol(label)));
        }
        let code = if line.starts_with(".asci") { line } else { without_comment(line).trim_end() };
        let (name, rest) = first_word(code);
        if let Some(expression) = rest.strip_prefix('=') {
            Some(ListingItem::Assignment { name: symbol(name), expression })
        } else if name.starts_with('.') {
            self.directive(name, rest)
        } else {
            (!code.is_empty()).then_some(ListingItem::Instruction(code))
        }
    }

    fn directive(&mut self, name: &'t str, rest: &'t str) -> Option<ListingItem<'t>> {
        match name {
            ".text" | ".data" | ".bss" | ".rodata" | ".section" => {
                self.section = section(if name == ".section" { rest } else { name });
                Some(ListingItem::Section(self.section))
            }
            ".amdhsa_kernel" => {
                let lines = self.block(".end_amdhsa_kernel");
                let settings = lines.map(|line| first_word(line.trim_start_matches(".amdhsa_")));
                Some(ListingItem::HsaKernel { name: symbol(rest), settings: settings.collect() })
            }
            ".amd_kernel_code_t" => {
                let lines = self.block(".end_amd_kernel_code_t");
                Some(ListingItem::KernelCode(
                    lines.filter_map(|line| line.split_once(" = ")).collect(),
                ))
            }
            ".amdgpu_metadata" => self.block(".end_amdgpu_metadata").last().and(None),
            ".amdgpu_pal_metadata" => self.block(".end_amdgpu_pal_metadata").last().and(None),
            ".amdgcn_target" | ".amd_amdgpu_isa" => {
                Some(ListingItem::Target(rest.trim_matches('"')))
            }
            _ if DESCRIPTIVE.iter().any(|start| name.starts_with(start)) => None,
            _ => Some(one_line_directive(name, rest).unwrap_or(ListingItem::Unknown(name))),
        }
    }

    fn block(&mut self, end: &'static str) -> impl Iterator<Item = &'t str> {
        let lines = self.lines.by_ref().map(|line| without_comment(line).trim());
        lines.take_while(move |line| *line != end)
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once([' ', '\t']).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

fn section(description: &str) -> Section {
    let name = description.trim_start_matches('"');
    let is_any = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    if is_any(&[".AMDGPU.config"]) {
        Section::Config
    } else if is_any(&[".AMDGPU.csdata"]) {
        Section::Remarks
    } else if is_any(&[".AMDGPU.", ".debug", ".note", ".eh_frame", ".stack_sizes"]) {
        Section::Other
    } else if is_any(&[".text"]) || name.contains(",\"ax") || name.contains("#execinstr") {
        Section::Code
    } else {
        Section::Data
    }
}

fn one_line_directive<'t>(name: &str, rest: &'t str) -> Option<ListingItem<'t>> {
    let arguments = || split_outside_brackets(rest, |c| c == ',');
    let count = |index| u64::try_from(constant(arguments().nth(index)?)?).ok();
    let optional = |index, default| arguments().nth(index).map_or(Some(default), constant);
    // Only one expression is taken whole, since `<<` would pass for brackets.
    let numbers = |size| {
        let expressions = if rest.contains('(') { vec![rest] } else { rest.split(',').collect() };
        ListingItem::Datum(Datum::Numbers { size, expressions })
    };
    Some(match name {
        ".type" => {
            let (name, kind) = rest.rsplit_once(',')?;
            ListingItem::Type { name: symbol(name.trim()), is_function: kind.trim() == "@function" }
        }
        ".set" | ".equ" => {
            let (name, expression) = rest.split_once(',')?;
            ListingItem::Assignment { name: symbol(name.trim()), expression }
        }
        ".comm" | ".lcomm" => {
            ListingItem::Common { name: symbol(arguments().next()?), size: count(1)? }
        }
        ".p2align" | ".p2alignl" => ListingItem::Align(1 << count(0).filter(|&power| power < 32)?),
        ".byte" => numbers(1),
        ".short" => numbers(2),
        ".long" => numbers(4),
        ".quad" => numbers(8),
        ".ascii" => ListingItem::Datum(Datum::Bytes(string(rest)?)),
        ".asciz" => ListingItem::Datum(Datum::Bytes([string(rest)?, vec![0]].concat())),
        ".zero" | ".space" => ListingItem::Datum(Datum::Repeated {
            count: count(0)?,
            size: 1,
            value: optional(1, 0)?,
        }),
        ".fill" => {
            let size =
                usize::try_from(optional(1, 1)?).ok().filter(|size| (1..=8).contains(size))?;
            ListingItem::Datum(Datum::Repeated { count: count(0)?, size, value: optional(2, 0)? })
        }
        _ => return None,
    })
}

/// A quoted string, with the escapes that llc prints.
fn string(text: &str) -> Option<Vec<u8>> {
    let (mut rest, mut bytes) = (text.strip_prefix('"')?.as_bytes(), Vec::new());
    loop {
        let (byte, length) = match *rest {
            [b'"', ..] => return Some(bytes),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a & 7) << 6 | (b & 7) << 3 | c & 7, 4)
            }
            [b'\\', escape, ..] => {
                let place = b"bfnrt\"\\".iter().position(|&known| known == escape)?;
                (b"\x08\x0c\n\r\t\"\\"[place], 2)
            }
            [byte, ..] => (byte, 1),
            [] => return None,
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_string_keeps_its_semicolon_and_escapes() {
        let found: Vec<_> = items("\t.asciz\t\"a;\\\"\\001\\n\" ; comment").collect();
        assert_eq!(found, [ListingItem::Datum(Datum::Bytes(b"a;\"\x01\n\0".to_vec()))]);
    }

    #[test]
    fn metadata_is_skipped() {
        let listing = ".amdgpu_metadata\namdhsa.version:\n  - 1\n  - 2\n.end_amdgpu_metadata\nf:";
        let found: Vec<_> = items(listing).collect();
        assert_eq!(found, [ListingItem::Label("f".to_owned())]);
    }

    #[test]
    fn a_directive_that_could_change_the_code_is_not_skipped() {
        let found: Vec<_> = items(".globl f\n.rept 2\n.zero -1").collect();
        assert_eq!(found, [ListingItem::Unknown(".rept"), ListingItem::Unknown(".zero")]);
    }
}
