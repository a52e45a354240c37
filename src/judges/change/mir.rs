//! Tells whether two MIR bodies are equal but for the names of their virtual registers.

use std::collections::HashMap;

use crate::support::text::{join, static_regex};

pub(super) fn is_same(before: &str, after: &str) -> bool {
    canonical(before) == canonical(after)
}

/// Registers are numbered in the order of their definitions. Marks of liveness are dropped.
fn canonical(body: &str) -> Vec<String> {
    let lines =
        body.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(';'));
    let register = static_regex!(r"%\w+");
    let mut numbers = HashMap::new();
    for (results, _) in lines.clone().filter_map(|line| line.split_once(" = ")) {
        for defined in register.find_iter(results) {
            let next = numbers.len();
            numbers.entry(defined.as_str()).or_insert(next);
        }
    }
    let renamed = |name: &regex::Captures| {
        numbers.get(&name[0]).map_or(name[0].to_owned(), |number| format!("%#{number}"))
    };
    let lines = lines.map(|line| {
        let line = register.replace_all(line, &renamed);
        let words = line.split_whitespace();
        join(words.filter(|word| !["killed", "dead", "renamable"].contains(word)), " ")
    });
    lines.collect()
}
