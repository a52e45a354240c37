//! Functions that have a number in place of a name, such as `@0`.
//!
//! llc calls them `__unnamed_1` and so on, in the order in which it first meets each global.

use super::assembly::split_functions;
use super::source::Source;
use crate::support::text::static_regex;

/// Gives the functions of a listing from elsewhere their numbers, if it is certain which is which.
pub(crate) fn with_numbered_symbols(listing: &str, source: &Source) -> Option<String> {
    let numbered: Vec<_> = source.functions().iter().filter(|it| it.is_numbered()).collect();
    // llc emits a callee before its caller.
    if numbered.is_empty() || (numbered.len() > 1 && numbered.iter().any(|it| it.is_referenced)) {
        return None;
    }
    let mut emitted = split_functions(listing);
    emitted.retain(|code| code.name.starts_with("__unnamed_"));
    let number_of = |symbol: &regex::Captures| {
        let index = emitted.iter().position(|code| code.name == symbol[0]);
        index.map_or(symbol[0].to_owned(), |index| numbered[index].name.clone())
    };
    let symbol = static_regex!(r"\b__unnamed_[0-9]+\b");
    (emitted.len() == numbered.len()).then(|| symbol.replace_all(listing, number_of).into_owned())
}
