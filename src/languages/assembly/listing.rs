//! Splits llc's output into functions.

use crate::languages::{assembly, mir};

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
    /// False if the output stops before the function's end.
    pub is_complete: bool,
}

impl Code {
    pub fn new(language: Language, name: &str, body: &str) -> Self {
        Self { language, name: name.to_owned(), body: body.to_owned(), is_complete: true }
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
        is_complete: output[document.span].trim_end().ends_with("\n..."),
    });
    functions.collect()
}

fn assembly_functions(output: &str) -> Vec<Code> {
    // Hand-written assembly may lack `.type`; then any global label starts a function.
    let declares_functions = output.contains(",@function");
    let mut declared = None;
    let mut functions: Vec<Code> = Vec::new();
    for line in output.lines() {
        if let Some(name) =
            line.strip_suffix(",@function").and_then(|line| line.trim().strip_prefix(".type"))
        {
            declared = Some(name.trim());
        }
        let starts_function = |label: &str| {
            if declares_functions {
                declared == Some(label) && !label.ends_with("$local")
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
                is_complete: false,
            }),
            (_, Some(function)) => function.body.extend([line, "\n"]),
            (_, None) => {}
        }
    }
    functions
}
