//! Within a layer, sibling modules form no import cycle, and in the crate a type's name means one
//! thing.

use std::collections::{BTreeMap, BTreeSet};

use super::modules::{ModulePath, ModuleTree};
use super::sources;

type Graph = BTreeMap<ModulePath, BTreeSet<ModulePath>>;

/// An import counts for the two siblings that its ends lie in. A module may use its parent's own
/// items, and the parent its children.
fn imports_between_siblings(tree: &ModuleTree) -> Graph {
    let mut graph = Graph::new();
    for from in tree.0.keys() {
        for to in tree.dependencies(from) {
            if let Some(fork) = from.iter().zip(&to).position(|(a, b)| a != b) {
                graph.entry(from[..=fork].to_vec()).or_default().insert(to[..=fork].to_vec());
            }
        }
    }
    graph
}

fn reachable<'g>(graph: &'g Graph, start: &ModulePath) -> BTreeSet<&'g ModulePath> {
    let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(&graph[start]));
    while let Some(next) = pending.pop() {
        if found.insert(next) {
            pending.extend(graph.get(next).into_iter().flatten());
        }
    }
    found
}

/// Each import that lies on a cycle.
fn cyclic_imports(tree: &ModuleTree) -> Vec<String> {
    let graph = imports_between_siblings(tree);
    let imports = graph.iter().flat_map(|(from, all)| all.iter().map(move |to| (from, to)));
    imports
        .filter(|(from, to)| graph.contains_key(*to) && reachable(&graph, to).contains(from))
        .map(|(from, to)| format!("{} -> {}", from.join("::"), to.last().unwrap()))
        .collect()
}

fn repeated_type_names(tree: &ModuleTree) -> Vec<String> {
    let mut homes = BTreeMap::<_, Vec<_>>::new();
    for (path, module) in &tree.0 {
        module.types.iter().for_each(|name| homes.entry(name).or_default().push(path.join("::")));
    }
    let repeated = homes.into_iter().filter(|(_, homes)| homes.len() > 1);
    repeated.map(|(name, homes)| format!("{name} in {}", homes.join(", "))).collect()
}

#[test]
fn sibling_modules_form_no_import_cycle() {
    let imports = cyclic_imports(&ModuleTree::read(&sources()));
    assert!(imports.is_empty(), "these imports lie on cycles:\n{}", imports.join("\n"));
}

#[test]
fn each_type_name_is_defined_once() {
    let names = repeated_type_names(&ModuleTree::read(&sources()));
    assert!(names.is_empty(), "these names stand for several types:\n{}", names.join("\n"));
}

/// `top::b` imports `top::a`, and `top::c` imports `top::b`.
fn tree_with(text_of_a: &str) -> ModuleTree {
    let files = [
        ("lib.rs", "mod top;"),
        ("top/mod.rs", "mod a; mod b; mod c; pub use b::{B as Renamed}; pub struct Own;"),
        ("top/a.rs", text_of_a),
        ("top/b/mod.rs", "mod inner; pub use inner::B;"),
        ("top/b/inner.rs", "use crate::top::a; pub struct B;"),
        ("top/c.rs", "use super::b::B; pub fn c() {}"),
    ];
    ModuleTree::read(&files.map(|(path, text)| (path.to_owned(), text.to_owned())))
}

#[test]
fn a_cycle_is_found_however_its_import_is_spelled() {
    for import in [
        "use super::b::B;",
        "use crate::top::b;",
        "use super::{Own, b::{self, B},};",
        "use super::Renamed;",
        "use super::*; fn f(_: Renamed) {}",
        "use crate::top; fn f(_: top::Renamed) {}",
        "fn f() { let _ = ('\"', super::b::B, '\"'); }",
        "mod inline { use super::super::b::*; }",
        "#[cfg(test)] use std::{fmt, io}; use super::b;",
    ] {
        assert_eq!(cyclic_imports(&tree_with(import)), ["top::a -> b", "top::b -> a"], "{import}");
    }
    let of_three = cyclic_imports(&tree_with("use super::c::c;"));
    assert_eq!(of_three, ["top::a -> c", "top::b -> a", "top::c -> b"]);
}

#[test]
fn tests_comments_and_a_parents_own_items_make_no_cycle() {
    for text in [
        "use super::Own;",
        "use super::*; fn f(b: Own) {}",
        "// super::b::B\nconst TEXT: &str = \"super::b::B\";",
        "#[cfg(test)] mod tests { use super::super::b; }",
    ] {
        assert_eq!(cyclic_imports(&tree_with(text)), [""; 0], "{text}");
    }
}

#[test]
fn a_second_type_of_one_name_is_found() {
    for text in ["struct B;", "pub(super) enum B {}", "trait B {}", "type B = u8;"] {
        assert_eq!(repeated_type_names(&tree_with(text)), ["B in top::a, top::b::inner"], "{text}");
    }
    assert_eq!(repeated_type_names(&tree_with("impl T for U { type B = u8; }")), [""; 0]);
}
