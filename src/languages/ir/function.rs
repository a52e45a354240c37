//! One function of a module, as tokens that outlive the module's text.

use std::collections::HashMap;
use std::ops::Range;

use super::{Definition, Outline};
use crate::model::Denormal;

/// The tokens of one `define`.
#[derive(Clone, Debug)]
pub(crate) struct FunctionText {
    pub head: Vec<String>,
    /// With the closing parenthesis.
    pub parameters: Vec<String>,
    pub attributes: Vec<String>,
    pub body: Vec<String>,
}

impl FunctionText {
    pub fn new(outline: &Outline, definition: &Definition) -> Self {
        let texts = |range: Range<usize>| {
            outline.tokens[range].iter().map(|token| token.text.to_owned()).collect()
        };
        Self {
            head: texts(definition.head.clone()),
            parameters: texts(definition.parameters.start..definition.parameters.end + 1),
            attributes: outline.attributes(definition).into_iter().map(Into::into).collect(),
            body: texts(definition.body.clone()),
        }
    }

    /// The mode in which it runs when llc is given `requested`, if that is one of the matrix's.
    /// Each of llc's flags applies only if the function lacks that attribute.
    pub fn denormal_given(&self, requested: Denormal) -> Option<Denormal> {
        let own = self.string_attributes();
        let own_or_flag = |(name, flag)| own.get(name).map(String::as_str).or(flag);
        Denormal::from_attributes(requested.attributes().map(own_or_flag))
    }

    /// llc may drop such a function, or emit it under another name.
    pub fn may_be_absent(&self) -> bool {
        const LINKAGES: [&str; 5] =
            ["internal", "private", "available_externally", "linkonce", "linkonce_odr"];
        self.head.iter().any(|word| LINKAGES.contains(&word.as_str()))
    }

    /// Each `"key"="value"`. A key alone has an empty value.
    pub fn string_attributes(&self) -> HashMap<String, String> {
        let tokens = &self.attributes;
        let unquoted = |token: &String| token.trim_matches('"').to_owned();
        let is_key = |&index: &usize| {
            tokens[index].starts_with('"') && (index == 0 || tokens[index - 1] != "=")
        };
        let value_at = |index: usize| match &tokens[index + 1..] {
            [equals, value, ..] if equals == "=" => unquoted(value),
            _ => String::new(),
        };
        let keys = (0..tokens.len()).filter(is_key);
        keys.map(|index| (unquoted(&tokens[index]), value_at(index))).collect()
    }
}
