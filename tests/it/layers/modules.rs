//! Reads the crate's modules from their text: what each defines, and which others it names.
//!
//! Code under `#[cfg(test)]` is left out. Macros are not expanded.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

/// From the crate's root, which is empty.
pub type ModulePath = Vec<String>;

#[derive(Default)]
pub struct Module {
    /// Its structs, enums, traits and type aliases.
    pub types: Vec<String>,
    /// Its types, functions and constants.
    items: BTreeSet<String>,
    /// Each name that a `use` binds, with the path as written.
    imports: BTreeMap<String, Vec<String>>,
    globs: Vec<Vec<String>>,
    /// All paths in its text, with those of its imports.
    paths: BTreeSet<Vec<String>>,
    words: BTreeSet<String>,
}

pub struct ModuleTree(pub BTreeMap<ModulePath, Module>);

/// Longer chains of re-exports than this are taken for loops.
const MAX_REEXPORTS: usize = 8;

impl ModuleTree {
    /// Each source is a file's path below `src`, and its text.
    pub fn read(sources: &[(String, String)]) -> Self {
        let mut tree = Self(BTreeMap::new());
        tree.add_file(sources, Vec::new());
        tree
    }

    fn add_file(&mut self, sources: &[(String, String)], path: ModulePath) {
        let stem = if path.is_empty() { "lib".to_owned() } else { path.join("/") };
        let names = [format!("{stem}.rs"), format!("{stem}/mod.rs")];
        let (_, text) = sources.iter().find(|(name, _)| names.contains(name)).expect(&stem);
        self.add_module(sources, path, &tokens(text));
    }

    fn add_module(&mut self, sources: &[(String, String)], path: ModulePath, mut rest: &[&str]) {
        let (mut module, mut depth) = (Module::default(), 0);
        let child = |name: &str| [&path[..], &[name.to_owned()]].concat();
        while !rest.is_empty() {
            let mut length = 1;
            match *rest {
                ["#", "[", "cfg", "(", "test", ")", "]", ..] => length = item_length(rest),
                ["pub", "(", ..] => length = rest.iter().position(|&it| it == ")").unwrap() + 1,
                ["mod", name, ";", ..] => self.add_file(sources, child(name)),
                ["mod", name, "{", ..] => {
                    length = item_length(rest);
                    self.add_module(sources, child(name), &rest[3..length - 1]);
                }
                ["use", next, ..] if next != "<" => length += module.add_import(&[], &rest[1..]),
                // An associated type is no type of its own.
                ["type", ..] if depth > 0 => {}
                ["struct" | "enum" | "trait" | "type", name, ..] if is_word(name) => {
                    module.types.push(name.to_owned());
                    module.items.insert(name.to_owned());
                }
                ["fn" | "const" | "static", name, ..] if depth == 0 => {
                    module.items.insert(name.to_owned());
                }
                ["{", ..] => depth += 1,
                ["}", ..] => depth -= 1,
                [word, ..] if is_word(word) => {
                    let segments = leading_path(rest);
                    length = 2 * segments.len() - 1;
                    module.words.insert(word.to_owned());
                    module.paths.extend((segments.len() > 1).then_some(segments));
                }
                _ => {}
            }
            rest = &rest[length..];
        }
        self.0.insert(path, module);
    }

    /// The modules that define what this one names, whoever re-exports it.
    pub fn dependencies(&self, path: &ModulePath) -> BTreeSet<ModulePath> {
        let module = &self.0[path];
        let words = module.words.iter().filter(|word| !module.items.contains(*word));
        let by_globs = words.filter_map(|word| self.find_by_globs(path, word, MAX_REEXPORTS));
        // A bare word that a module is named like is a variable.
        let items = by_globs.filter(|found| !found.is_module);
        let named = module.paths.iter().filter_map(|it| self.resolve(path, it, MAX_REEXPORTS));
        named.chain(items).map(|found| found.module).collect()
    }

    /// `None` for what lies in another crate.
    fn resolve(&self, from: &ModulePath, path: &[String], fuel: usize) -> Option<Definition> {
        let mut found = Definition::of_module(from.clone());
        for (index, segment) in path.iter().enumerate() {
            match segment.as_str() {
                _ if !found.is_module => break,
                "crate" => found.module.clear(),
                "super" => drop(found.module.pop()),
                "self" => {}
                name => match self.find(&found.module, name, fuel) {
                    Some(next) => found = next,
                    None if index == 0 => return None,
                    // A macro has defined it.
                    None => found.is_module = false,
                },
            }
        }
        Some(found)
    }

    fn find(&self, within: &ModulePath, name: &str, fuel: usize) -> Option<Definition> {
        let (module, child) = (&self.0[within], [&within[..], &[name.to_owned()]].concat());
        if self.0.contains_key(&child) {
            Some(Definition::of_module(child))
        } else if module.items.contains(name) {
            Some(Definition { module: within.clone(), is_module: false })
        } else if let Some(path) = module.imports.get(name) {
            self.resolve(within, path, fuel.checked_sub(1)?)
        } else {
            self.find_by_globs(within, name, fuel)
        }
    }

    fn find_by_globs(&self, within: &ModulePath, name: &str, fuel: usize) -> Option<Definition> {
        let fuel = fuel.checked_sub(1)?;
        let globs = self.0[within].globs.iter().filter(|glob| glob[0] != name);
        let sources = globs.filter_map(|glob| self.resolve(within, glob, fuel));
        sources.filter(|it| it.is_module).find_map(|it| self.find(&it.module, name, fuel))
    }
}

/// What a path leads to: a module, or an item in it.
struct Definition {
    module: ModulePath,
    is_module: bool,
}

impl Definition {
    fn of_module(module: ModulePath) -> Self {
        Self { module, is_module: true }
    }
}

impl Module {
    /// Reads one tree of a `use`, and gives the number of its tokens.
    fn add_import(&mut self, prefix: &[String], tokens: &[&str]) -> usize {
        let own = leading_path(tokens);
        let mut path = [prefix, &own].concat();
        let mut length = 2 * own.len();
        if own.is_empty() || tokens[length - 1] == "::" {
            if tokens[length] == "*" {
                self.globs.push(path.clone());
                self.paths.insert(path);
                return length + 1;
            }
            while tokens[length] != "}" {
                length += 1;
                if tokens[length] != "}" {
                    length += self.add_import(&path, &tokens[length..]);
                }
            }
            return length + 1;
        }
        path.pop_if(|last| last == "self");
        let is_renamed = tokens[length - 1] == "as";
        let name = if is_renamed { tokens[length] } else { path.last().unwrap() };
        self.imports.insert(name.to_owned(), path.clone());
        self.paths.insert(path);
        if is_renamed { length + 1 } else { length - 1 }
    }
}

/// Without comments and literals.
fn tokens(text: &str) -> Vec<&str> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let raw_strings = r###"b?r##"(?s:.*?)"##|b?r#"(?s:.*?)"#|b?r"[^"]*""###;
        let others = r#"//.*|"(?s:\\.|[^"\\])*"|'(?:\\.[^']*|[^'\\])'"#;
        Regex::new(&format!(r"{raw_strings}|{others}|(\$?\w+|::|\S)")).unwrap()
    });
    TOKEN.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str())).collect()
}

fn is_word(token: &str) -> bool {
    token.starts_with(|first: char| first.is_alphabetic() || first == '_')
}

fn leading_path(tokens: &[&str]) -> Vec<String> {
    let mut path = Vec::new();
    for pair in tokens.chunks(2).take_while(|pair| is_word(pair[0])) {
        path.push(pair[0].to_owned());
        if pair.get(1) != Some(&"::") {
            break;
        }
    }
    path
}

/// Up to its semicolon or its closing brace, or to the end of what encloses it.
fn item_length(tokens: &[&str]) -> usize {
    let mut depth = 0;
    for (index, &token) in tokens.iter().enumerate() {
        match (token, depth) {
            ("(" | "[" | "{", _) => depth += 1,
            (")" | "]" | "}", 0) => return index,
            (";", 0) | ("}", 1) => return index + 1,
            (")" | "]" | "}", _) => depth -= 1,
            _ => {}
        }
    }
    tokens.len()
}
