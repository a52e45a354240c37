//! The rules of the source tree, which docs/architecture.md explains.

mod mnemonics;
mod modules;
mod structure;

use std::path::Path;

use regex::Regex;

use crate::support::{files_below, repository};

/// From the top down. Since imports point only down, no cycle can form among them.
const LAYERS: [&str; 11] = [
    "cli",
    "reports",
    "workflows",
    "tools",
    "generators",
    "judges",
    "semantics",
    "languages",
    "model",
    "isa",
    "support",
];

/// A name, and the only places in which code may use it.
const CONFINED: [(&str, &[&str]); 4] = [
    ("clap", &["cli/"]),
    ("tokio", &["cli/", "workflows/", "tools/"]),
    ("tokio::process", &["tools/process.rs"]),
    ("std::fs", &["cli/", "reports/", "workflows/", "tools/", "support/"]),
];

/// Each file's path below `src`, and its text.
fn sources() -> Vec<(String, String)> {
    let root = repository("src");
    let files = files_below(&root).into_iter().filter(|path| path.extension().unwrap() == "rs");
    let read = |path: &Path| {
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap().to_owned();
        (name, std::fs::read_to_string(path).unwrap())
    };
    files.map(|path| read(&path)).collect()
}

fn without_comments(text: &str) -> String {
    text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("//")).collect()
}

/// The top-level modules that a file reaches, by `crate::` or by enough `super::`.
/// A group such as `crate::{a, b}` comes out as `{`, which is no layer.
fn reached_modules(path: &str, text: &str) -> Vec<String> {
    let depth = path.trim_end_matches("/mod.rs").split('/').count();
    let from_root =
        Regex::new(&format!(r"\b(?:crate::|(?:super::){{{depth},}})(\w+|\{{)")).unwrap();
    from_root.captures_iter(&without_comments(text)).map(|found| found[1].to_owned()).collect()
}

fn forbidden_imports(path: &str, text: &str) -> Vec<String> {
    let rank = |module: &str| LAYERS.iter().position(|layer| *layer == module);
    let layer = path.split('/').next().unwrap();
    let Some(own) = rank(layer) else { return vec![format!("{path} is in no layer")] };
    let reached = reached_modules(path, text).into_iter();
    let forbidden = reached.filter(|module| rank(module).is_none_or(|other| other < own));
    forbidden.map(|module| format!("{path} imports {module}")).collect()
}

#[test]
fn each_layer_imports_only_from_those_below_it() {
    let in_layers = sources().into_iter().filter(|(path, _)| path != "lib.rs" && path != "main.rs");
    let faults: Vec<_> =
        in_layers.flat_map(|(path, text)| forbidden_imports(&path, &text)).collect();
    assert_eq!(faults, [""; 0]);
}

#[test]
fn an_upward_import_is_found_however_it_is_spelled() {
    for import in [
        "use crate::tools::cache;",
        "fn f() { crate::cli::main(); }",
        "use super::super::workflows::Error;",
        "use crate::{model, tools};",
        "use crate::main;",
    ] {
        assert_eq!(forbidden_imports("judges/shape.rs", import).len(), 1, "{import}");
    }
    assert_eq!(forbidden_imports("judges/shape.rs", "use crate::model::Cell;"), [""; 0]);
    assert_eq!(forbidden_imports("stray.rs", "").len(), 1);
}

/// A fault that both shared would go unseen. What they must share is in `isa` or beside them.
#[test]
fn the_interpreter_and_the_emulator_do_not_import_each_other() {
    for (side, other) in [("interpreter", "emulator"), ("emulator", "interpreter")] {
        let mut own = sources();
        own.retain(|(path, _)| path.starts_with(&format!("semantics/{side}/")));
        assert!(!own.is_empty());
        for (path, text) in own {
            assert!(!without_comments(&text).contains(&format!("{other}::")), "{path}");
        }
    }
}

#[test]
fn libraries_stay_in_their_layers() {
    for (path, text) in sources() {
        for (name, places) in CONFINED {
            let is_used = without_comments(&text).contains(&format!("{name}::"));
            let is_allowed = places.iter().any(|place| path.starts_with(place));
            assert!(is_allowed || !is_used, "{path} uses {name}");
        }
    }
}

#[test]
fn the_process_launcher_knows_nothing_of_the_cache() {
    let launcher = std::fs::read_to_string(repository("src/tools/process.rs")).unwrap();
    assert!(!launcher.contains("super::") && !launcher.contains("crate::tools"));
}

#[test]
fn each_file_says_what_it_is_for_and_keeps_to_100_columns() {
    for (path, text) in sources() {
        assert!(text.starts_with("//! "), "{path} does not open with a comment");
        let long = text.lines().position(|line| line.chars().count() > 100);
        assert_eq!(long.map(|index| index + 1), None, "a line of {path} is too long");
    }
}
