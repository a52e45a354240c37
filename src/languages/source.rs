//! An IR or MIR file to compile, whole or with only some of its functions.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::ir::{Extent, Function, Module};
use super::mir;
use crate::model::Cell;
use crate::support::text::static_regex;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SourceKind {
    Ir,
    Mir,
}

impl SourceKind {
    pub fn of_file(path: impl AsRef<Path>) -> Option<Self> {
        match path.as_ref().extension()?.to_str()? {
            "ll" => Some(Self::Ir),
            "mir" => Some(Self::Mir),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Source {
    pub kind: SourceKind,
    pub text: String,
    functions: Vec<SourceFunction>,
    index_by_name: HashMap<String, usize>,
    /// A suite's MIR gets its denormal mode from the cell, and a test's has its own.
    pub takes_mode_of_cell: bool,
    /// Empty for MIR.
    pub module: Module,
}

#[derive(Debug)]
pub(crate) struct SourceFunction {
    pub name: String,
    pub line: usize,
    pub last_line: usize,
    /// Shared with the results of every cell.
    pub text: Arc<str>,
    /// Something else in the file calls or mentions it.
    pub is_referenced: bool,
    /// The attribute by which it overrides the chip or the denormal mode that llc is given.
    pub cell_override: Option<&'static str>,
    /// For the numeric check; MIR has none.
    pub ir: Option<Arc<Function>>,
    /// The bytes to replace in order to leave it out, and what replaces them.
    omission: (Range<usize>, &'static str),
}

impl Source {
    pub fn new(kind: SourceKind, text: String) -> Self {
        Self::read_to(Extent::Whole, kind, text)
    }

    pub fn read_to(extent: Extent, kind: SourceKind, text: String) -> Self {
        let (functions, module) = match kind {
            SourceKind::Ir => {
                let module = Module::parse_to(extent, &text);
                (ir_functions(&text, &module), module)
            }
            SourceKind::Mir => (mir_functions(&text), Module::default()),
        };
        let index_by_name = index_by_name(&functions);
        Self { kind, text, index_by_name, functions, takes_mode_of_cell: true, module }
    }

    pub fn functions(&self) -> &[SourceFunction] {
        &self.functions
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.functions.iter().map(|function| function.name.as_str())
    }

    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.index_by_name.get(name).copied()
    }

    pub fn function(&self, name: &str) -> Option<&SourceFunction> {
        self.index_of(name).map(|index| &self.functions[index])
    }

    /// The indices of a function and of all that it names, directly or not.
    pub fn with_callees(&self, name: &str) -> Vec<usize> {
        let (mut found, mut next) = (Vec::from_iter(self.index_of(name)), 0);
        while let Some(&caller) = found.get(next) {
            let names = static_regex!(r#"@(?:"([^"]*)"|([-\w$.]+))"#);
            for mention in names.captures_iter(&self.functions[caller].text) {
                let callee = self.index_of(mention.extract::<1>().1[0]);
                found.extend(callee.filter(|callee| !found.contains(callee)));
            }
            next += 1;
        }
        found
    }

    /// The others stay in the text, like declarations, and are not judged.
    pub fn retain_functions(&mut self, is_kept: impl Fn(&str) -> bool) {
        self.functions.retain(|function| is_kept(&function.name));
        self.index_by_name = index_by_name(&self.functions);
    }

    /// What llc needs to read this file from its standard input.
    pub fn llc_arguments(&self, llvm_major: u32) -> Option<&'static str> {
        match (self.kind, self.module.uses_opaque_pointers, llvm_major) {
            (SourceKind::Mir, ..) => Some("-x=mir"),
            (_, true, 13) => Some("-force-opaque-pointers"),
            (_, true, 14) => Some("-opaque-pointers"),
            _ => None,
        }
    }

    /// The text for llc, with only the functions whose indices are `kept`.
    /// IR keeps its line numbers, so that llc's messages point to the right place.
    pub fn text_for(&self, cell: &Cell, kept: &[usize]) -> String {
        let mut text = String::with_capacity(self.text.len());
        let mut copied = 0;
        for (_, function) in
            self.functions.iter().enumerate().filter(|(index, _)| !kept.contains(index))
        {
            let (omitted, replacement) = &function.omission;
            text.extend([&self.text[copied..omitted.start], replacement]);
            text.extend(self.text[omitted.clone()].matches('\n'));
            copied = omitted.end;
        }
        text.push_str(&self.text[copied..]);
        match self.kind {
            SourceKind::Ir if self.has_numbered_globals() => {
                with_numbers_as_names(&text).into_owned()
            }
            SourceKind::Mir if self.takes_mode_of_cell => {
                text.replace("\nbody:", &format!("\n{}\nbody:", cell.mir_mode_line()))
            }
            _ => text,
        }
    }

    fn has_numbered_globals(&self) -> bool {
        self.functions.iter().any(SourceFunction::is_numbered)
            || self.module.globals.iter().any(|it| it.name.parse::<u32>().is_ok())
    }
}

fn index_by_name(functions: &[SourceFunction]) -> HashMap<String, usize> {
    functions.iter().enumerate().map(|(index, function)| (function.name.clone(), index)).collect()
}

fn ir_functions(text: &str, module: &Module) -> Vec<SourceFunction> {
    const OVERRIDES: [&str; 4] =
        ["target-cpu", "denormal-fp-math", "denormal-fp-math-f32", "denormal_fpenv"];
    let functions = module.definitions().map(|(function, place)| {
        // A function that others mention has to stay defined, and so does a numbered one.
        let is_referenced = module.mentions.get(&function.name).is_some_and(|&count| count > 1);
        let is_needed = is_referenced || function.name.parse::<u32>().is_ok();
        SourceFunction {
            name: function.symbol().to_owned(),
            line: place.first_line,
            last_line: place.last_line,
            text: text[place.span.clone()].into(),
            is_referenced,
            ir: Some(function.clone()),
            cell_override: OVERRIDES.into_iter().find(|name| function.attributes.has(name)),
            omission: if is_needed {
                (place.body.clone(), " unreachable ")
            } else {
                (place.span.clone(), "")
            },
        }
    });
    functions.collect()
}

fn mir_functions(text: &str) -> Vec<SourceFunction> {
    let newlines: Vec<_> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let line_of = |offset| newlines.partition_point(|&newline| newline < offset) + 1;
    let functions = mir::documents(text).into_iter().map(|document| {
        let sets_function_info =
            static_regex!("(?m)^machineFunctionInfo:").is_match(&text[document.span.clone()]);
        SourceFunction {
            name: document.name,
            line: line_of(document.span.start),
            last_line: line_of(document.span.end - 1),
            text: text[document.span.clone()].into(),
            is_referenced: false,
            ir: None,
            cell_override: sets_function_info.then_some("machineFunctionInfo"),
            omission: (document.span, ""),
        }
    });
    functions.collect()
}

impl SourceFunction {
    pub fn is_numbered(&self) -> bool {
        self.name.parse::<u32>().is_ok()
    }
}

/// Makes `@"0"` of `@0`, which llc then emits under that name. Strings and comments stay.
fn with_numbers_as_names(ir: &str) -> Cow<'_, str> {
    static_regex!(r#""[^"]*"|;.*|@([0-9]+)\b"#).replace_all(ir, |found: &regex::Captures| {
        found.get(1).map_or(found[0].to_owned(), |number| format!("@\"{}\"", number.as_str()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Denormal, Selector, Target};

    #[test]
    fn leaving_functions_out_keeps_lines_and_callees() {
        let text = "define void @unused() {\n  ret void\n}\n\
                    define void @callee() {\n  ret void\n}\n\
                    define void @kept() {\n  call void @callee()\n  ret void\n}\n";
        let target = Arc::new(Target::of_chip("gfx900"));
        let cell = Cell::new(target, Denormal::Ieee, Selector::Sdag);
        let kept = Source::new(SourceKind::Ir, text.to_owned()).text_for(&cell, &[2]);
        assert!(!kept.contains("@unused") && kept.contains("@callee() { unreachable"));
        assert_eq!(kept.lines().position(|line| line.contains("@kept")), Some(6));
    }
}
