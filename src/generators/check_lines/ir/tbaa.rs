//! Names a TBAA tag after the type that it accesses, as in `INT_TBAA4`.

use std::collections::HashMap;

use super::tokens::{NameToken, Namespace, is_number};
use crate::support::text::static_regex;

/// The name of each tag's type, by its number with the `!`.
#[derive(Default)]
pub(super) struct Tags(HashMap<String, String>);

impl Tags {
    /// Empty if any tag is not of the form `!{base, access, offset}` with a named access type.
    pub fn of(module: &str) -> Self {
        let nodes = static_regex!(r"(?m)^(![0-9]+) = !\{(.*)\}").captures_iter(module);
        let nodes: HashMap<_, _> = nodes.map(|it| it.extract().1).map(|[a, b]| (a, b)).collect();
        let named = static_regex!(r"!tbaa (![0-9]+)").captures_iter(module).map(|found| {
            let access = nodes.get(&found[1])?.split(", ").nth(1)?;
            let written = nodes.get(access)?.split(',').next()?;
            let name = type_name(written.strip_prefix("!\"")?.strip_suffix('"')?);
            Some((found[1].to_owned(), name.to_uppercase()))
        });
        Self(named.collect::<Option<_>>().unwrap_or_default())
    }

    pub fn qualified(&self, variable: &str, token: &NameToken) -> String {
        let is_tag = token.namespace == Namespace::Metadata
            && variable.strip_prefix("TBAA").is_some_and(is_number);
        match self.0.get(token.name).filter(|_| is_tag) {
            Some(accessed) => format!("{accessed}_{variable}"),
            None => variable.to_owned(),
        }
    }
}

/// Clang calls a pointer to a pointer to `int` `p2 int`.
fn type_name(written: &str) -> String {
    let plain = |name: &str| match name.starts_with("omnipotent") {
        true => "char".to_owned(),
        false => name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"),
    };
    match written.split_once(' ') {
        Some((depth, pointee)) if depth.starts_with('p') => plain(pointee) + "ptr",
        _ if written.starts_with("any") => "anyptr".to_owned(),
        _ => plain(written),
    }
}

#[cfg(test)]
mod tests {
    use super::type_name;

    #[test]
    fn pointers_are_named_after_what_they_point_to() {
        let written = ["long long", "omnipotent char", "p1 omnipotent char", "any p2 pointer"];
        assert_eq!(written.map(type_name), ["long_long", "char", "charptr", "anyptr"]);
    }
}
