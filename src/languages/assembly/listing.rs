//! Splits llc's output, which is assembly or MIR, into functions.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use regex::Regex;

use super::config::{by_field, fields_of};
use super::metadata::{BadMetadata, HsaMetadata, Kernel};
use crate::languages::{assembly, mir};
use crate::model::triple::switch_in;
use crate::support::text::static_regex;

/// All that one start of llc printed.
#[derive(Debug)]
pub(crate) struct Listing {
    pub text: String,
    functions: IndexMap<String, Code>,
    /// These two are read when they are first asked for.
    metadata: OnceLock<Option<Result<HsaMetadata, BadMetadata>>>,
    features: OnceLock<String>,
}

impl Listing {
    pub fn parse(text: String) -> Self {
        let functions = split_functions(&text).into_iter().map(|code| (code.name.clone(), code));
        let (metadata, features) = Default::default();
        Self { functions: functions.collect(), text, metadata, features }
    }

    pub fn function(&self, name: &str) -> Option<&Code> {
        self.functions.get(name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.functions.keys().map(String::as_str)
    }

    pub fn emitted(self: &Arc<Self>, name: &str) -> Option<Emitted> {
        Some(Emitted { listing: self.clone(), index: self.functions.get_index_of(name)? })
    }

    /// Whether some kernel's descriptor has this setting, named without its `.amdhsa_`.
    pub fn declares(&self, setting: &str, value: u32) -> bool {
        let wanted = format!(".amdhsa_{setting} {value}");
        self.text.lines().any(|line| line.trim() == wanted)
    }

    /// The chip that its directives name.
    pub fn chip(&self) -> Option<&str> {
        Some(target_directive().captures(&self.text)?.name("chip")?.as_str())
    }

    /// Whether its target has a feature on or off, as in `gfx90a:xnack-`, if it says.
    pub fn switch(&self, feature: &str) -> Option<bool> {
        let features = self.features.get_or_init(|| {
            let directive = target_directive().captures(&self.text);
            directive.map_or(String::new(), |found| found["features"].to_owned())
        });
        switch_in(features, feature)
    }

    /// `None` if it has none, as code for any runtime but HSA.
    pub fn metadata(&self) -> Option<&Result<HsaMetadata, BadMetadata>> {
        self.metadata.get_or_init(|| HsaMetadata::in_listing(&self.text)).as_ref()
    }

    /// Those that its metadata describes, each with its symbol.
    pub fn kernels(&self) -> impl Iterator<Item = (&str, &Kernel)> {
        let kernels = self.metadata().into_iter().flatten().flat_map(|it| &it.kernels);
        kernels.filter_map(|kernel| Some((kernel.symbol.strip_suffix(".kd")?, kernel)))
    }

    /// Whether it shows that it was made by a later LLVM than this one.
    pub fn is_newer_than(&self, llvm_major: u32) -> bool {
        let ident = static_regex!(r#"(?m)^\s*\.ident\s.*clang version (\d+)"#).captures(&self.text);
        // After LLVM 22, a triple starts with the chip's number, as in `amdgpu9.42`.
        let has_new_triple = static_regex!(r#"\.amdgcn_target\s+"amdgpu\d"#).is_match(&self.text);
        let major = ident.and_then(|found| found[1].parse::<u32>().ok());
        major.or(has_new_triple.then_some(23)).is_some_and(|own| own > llvm_major)
    }
}

/// The listing, with the chip's number left out of the directives that name it.
pub(crate) fn without_chip(text: &str) -> Cow<'_, str> {
    target_directive().replace_all(text, "${triple}${generic}${features}")
}

fn target_directive() -> &'static Regex {
    static_regex!(
        r#"(?mx) (?<triple> ^\s* (?: \.amdgcn_target | \.amd_amdgpu_isa | amdhsa\.target: )
                            \s+ \S*? - )
                 (?<chip> gfx[0-9a-f]+ (?<generic> (?:-[0-9]+)? -generic )? )
                 (?<features> (?: :\w+[+-] )* )"#
    )
}

/// One function's code, and the listing that it is part of.
#[derive(Clone, Debug)]
pub(crate) struct Emitted {
    pub listing: Arc<Listing>,
    index: usize,
}

impl Emitted {
    pub fn code(&self) -> &Code {
        &self.listing.functions[self.index]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Language {
    Assembly,
    Mir,
}

/// One function of llc's output.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Code {
    pub language: Language,
    pub name: String,
    /// The lines after the function's label, or after `body:`.
    pub body: String,
    /// For a kernel or a shader: the lines outside its body that set its mode and its resources.
    pub configuration: String,
    /// False if the output stops before the function's end.
    pub is_complete: bool,
}

impl Code {
    pub fn new(language: Language, name: &str, body: &str) -> Self {
        let (name, body) = (name.to_owned(), body.to_owned());
        Self { language, name, body, configuration: String::new(), is_complete: true }
    }

    /// The body, as llc prints it with `-asm-verbose=0`.
    pub fn without_comments(&self) -> Cow<'_, str> {
        if self.language == Language::Mir || !self.body.contains(';') {
            return Cow::Borrowed(&self.body);
        }
        let code = self.body.lines().map(|line| assembly::without_comment(line).trim_end());
        code.filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect()
    }

    fn returns(&self) -> bool {
        // Parsing every line of a kernel would double the time that a listing takes.
        let lines = self.body.lines().rev().filter(|line| line.contains("[30:31]"));
        lines.flat_map(assembly::statements).any(|statement| {
            matches!(statement, assembly::Statement::Issue(issued) if issued[0].is_return())
        })
    }
}

/// The language is told from the text, since llc's flags can ask for either.
pub(crate) fn split_functions(output: &str) -> Vec<Code> {
    let is_mir = output.starts_with("---") || output.contains("\n---\nname:");
    if is_mir { mir_functions(output) } else { assembly_functions(output) }
}

fn mir_functions(output: &str) -> Vec<Code> {
    let functions = mir::documents(output).into_iter().map(|document| Code {
        language: Language::Mir,
        name: document.name,
        body: output[document.body].to_owned(),
        configuration: String::new(),
        is_complete: output[document.span].trim_end().ends_with("\n..."),
    });
    functions.collect()
}

fn assembly_functions(output: &str) -> Vec<Code> {
    // Hand-written assembly may lack `.type`; then any global label starts a function.
    let declares_functions = output.contains(",@function");
    let (mut declared, mut configuration) = (None, String::new());
    let mut functions: Vec<Code> = Vec::new();
    for line in output.lines() {
        if let Some(name) =
            line.strip_suffix(",@function").and_then(|line| line.trim().strip_prefix(".type"))
        {
            declared = Some(name.trim());
        }
        // Only once, since PAL's metadata has each function's name before a colon too.
        let mut starts_function = |label: &str| {
            if declares_functions {
                declared.take_if(|name| *name == label).is_some() && !label.ends_with("$local")
            } else {
                !assembly::is_local_label(label)
            }
        };
        let open = functions.last_mut().filter(|function| !function.is_complete);
        match (assembly::label(line), open) {
            (Some(label), Some(function)) if label.starts_with(".Lfunc_end") => {
                function.is_complete = true
            }
            (Some(label), _) if starts_function(label) => functions.push(Code {
                language: Language::Assembly,
                name: assembly::symbol(label),
                body: String::new(),
                configuration: std::mem::take(&mut configuration),
                is_complete: false,
            }),
            (_, Some(function)) => function.body.extend([line, "\n"]),
            (_, None) if line.contains(".AMDGPU.config") => configuration = format!("{line}\n"),
            (_, None) if !configuration.is_empty() && line.trim_start().starts_with(".long") => {
                configuration.extend([line, "\n"])
            }
            (_, None) => {}
        }
    }
    let pal_modes = pal_modes(output);
    for function in &mut functions {
        // A function that returns runs in the mode of its caller.
        if function.returns() {
            function.configuration.clear();
        } else {
            function.configuration = by_field(&function.configuration) + &pal_modes;
        }
    }
    functions
}

/// PAL states them once for all shaders, at the end of the listing.
fn pal_modes(output: &str) -> String {
    let Some((_, metadata)) = output.split_once(".amdgpu_pal_metadata") else {
        return String::new();
    };
    let modes = static_regex!(r"(float_mode|ieee_mode|\w*PGM_RSRC1\w*)\W+(.*)");
    let settings = modes.captures_iter(metadata).map(|found| found.extract().1);
    settings.map(|[name, value]| fields_of(name, value)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_reaches_from_its_label_to_its_end() {
        let text = "\t.type\tf,@function\nf:\n\ts_nop 0\n.LBB0_1:\n.Lfunc_end0:\n\
                    table:\n\t.type\tg,@function\ng:\n\tv_nop\n";
        let [f, g] = &split_functions(text)[..] else { panic!("there are two") };
        assert_eq!((f.body.as_str(), f.is_complete), ("\ts_nop 0\n.LBB0_1:\n", true));
        assert_eq!((g.name.as_str(), g.is_complete), ("g", false));
    }

    #[test]
    fn mir_is_told_from_its_text() {
        let listing = Listing::parse("---\nname: f\nbody: |\n  bb.0:\n...\n".to_owned());
        assert_eq!(listing.function("f"), Some(&Code::new(Language::Mir, "f", "  bb.0:\n")));
    }

    #[test]
    fn the_chip_is_named_without_its_features() {
        let text = r#".amdgcn_target "amdgcn-amd-amdhsa--gfx90a:xnack-""#;
        assert_eq!(Listing::parse(text.to_owned()).chip(), Some("gfx90a"));
        let text = "\t.amd_amdgpu_isa\t\"amdgcn----gfx10-3-generic\"";
        assert_eq!(Listing::parse(text.to_owned()).chip(), Some("gfx10-3-generic"));
    }
}
