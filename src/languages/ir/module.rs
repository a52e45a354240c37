//! A module, its variables and its functions.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::{Attribute, Attributes, Call, Convention, Instruction, Metadata, Passing, Type, Value};
use crate::model::Denormal;

#[derive(Clone, Debug, Default)]
pub(crate) struct Module {
    pub triple: Option<String>,
    pub globals: Vec<Global>,
    /// By the name of each alias, that of the function or variable which it stands for.
    pub aliases: HashMap<String, String>,
    /// Declarations too, in the order of the file.
    pub functions: Vec<Arc<Function>>,
    /// How often each global name is written, its definition included.
    pub mentions: HashMap<String, usize>,
    /// It says `ptr` somewhere, which LLVM 13 and 14 take only on request.
    pub uses_opaque_pointers: bool,
}

impl Module {
    pub fn function(&self, name: &str) -> Option<&Function> {
        self.functions.iter().find(|function| function.name == name).map(Arc::as_ref)
    }

    /// The name itself, unless it is an alias. Those may form a chain, or in wrong IR a cycle.
    pub fn aliasee<'n>(&'n self, name: &'n str) -> &'n str {
        let next = |&name: &&str| self.aliases.get(name).map(String::as_str);
        std::iter::successors(Some(name), next).take(self.aliases.len() + 1).last().unwrap_or(name)
    }

    /// Each function that has a body, with its place in the text.
    pub fn definitions(&self) -> impl Iterator<Item = (&Arc<Function>, &Place)> {
        self.functions.iter().filter_map(|function| Some((function, function.place.as_ref()?)))
    }
}

/// A global variable.
#[derive(Clone, Debug)]
pub(crate) struct Global {
    pub name: String,
    /// Its linkage and the like.
    pub qualifiers: Attributes,
    pub space: u32,
    pub is_constant: bool,
    pub ty: Type,
    pub initializer: Option<Value>,
    pub align: Option<u64>,
}

impl Global {
    /// Whether it lies in LDS.
    pub fn is_local(&self) -> bool {
        self.space == 3
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Parameter {
    pub name: String,
    pub ty: Type,
    pub attributes: Attributes,
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub label: String,
    /// The last one is the terminator.
    pub instructions: Vec<Instruction>,
}

#[derive(Clone, Debug)]
pub(crate) struct Function {
    pub name: String,
    pub convention: Convention,
    /// Its linkage, and the attributes of its result.
    pub qualifiers: Attributes,
    pub result: Type,
    pub parameters: Vec<Parameter>,
    pub attributes: Attributes,
    pub metadata: Metadata,
    /// Empty in a declaration. What one function does not let us read leaves the others whole.
    pub blocks: Result<Vec<Block>, Unreadable>,
    /// Where a definition stands in the text.
    pub place: Option<Place>,
}

/// Text that is wrong, or that is IR which the tree cannot hold.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{what} on line {line}")]
pub(crate) struct Unreadable {
    pub what: String,
    pub line: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub first_line: usize,
    pub last_line: usize,
    /// The bytes from `define` to the closing brace.
    pub span: Range<usize>,
    /// The bytes between the braces.
    pub body: Range<usize>,
}

impl Function {
    /// The name as llc emits it, without the `\01` that only turns mangling off.
    pub fn symbol(&self) -> &str {
        self.name.strip_prefix('\u{1}').unwrap_or(&self.name)
    }

    /// The mode in which it runs when llc is given `requested`, if that is one of the matrix's.
    /// Each of llc's flags applies only if the function lacks that attribute.
    pub fn denormal_given(&self, requested: Denormal) -> Option<Denormal> {
        let own_or_flag = |(name, flag)| self.attributes.text(name).or(flag);
        Denormal::from_attributes(requested.attributes().map(own_or_flag))
    }

    /// Those that choose its chip, its features and its denormal mode.
    pub fn target_attributes(&self) -> impl Iterator<Item = &Attribute> {
        self.attributes.0.iter().filter(|attribute| {
            matches!(attribute, Attribute::Text { key, .. } | Attribute::Applied { name: key, .. }
                if key.starts_with("target-") || key.starts_with("denormal"))
        })
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> + Clone {
        self.blocks.iter().flatten().flat_map(|block| &block.instructions)
    }

    /// Whether an instruction has the value of that name as an operand.
    pub fn uses(&self, name: &str) -> bool {
        let mut operands =
            self.instructions().flat_map(|instruction| instruction.operation.operands());
        operands.any(|operand| matches!(operand, Value::Local(own) if own == name))
    }

    /// LangRef, "call": if a call and its callee disagree, the behaviour is undefined.
    pub fn agrees_with(&self, call: &Call) -> bool {
        let passed = call.arguments.iter().map(|(operand, attributes)| (&operand.ty, attributes));
        let expected =
            self.parameters.iter().map(|parameter| (&parameter.ty, &parameter.attributes));
        let way = |(ty, attributes): (&Type, &Attributes)| {
            let extension = ["signext", "zeroext"].map(|word| attributes.has(word));
            (
                ty.clone(),
                extension,
                attributes.has("inreg"),
                attributes.passed(Passing::ByVal).cloned(),
            )
        };
        let is_plain = |convention: &Convention| {
            matches!(convention, Convention::C | Convention::Fast | Convention::Cold)
        };
        (call.convention == self.convention
            || (is_plain(&call.convention) && is_plain(&self.convention)))
            && call.result == self.result
            && passed.map(way).eq(expected.map(way))
    }

    /// It asks for features, so llc removes it if the chip lacks one of them.
    pub fn may_be_incompatible(&self) -> bool {
        self.attributes.text("target-features").is_some_and(|features| features.contains('+'))
    }

    /// llc may drop such a function, or emit it under another name.
    pub fn may_be_absent(&self) -> bool {
        ["internal", "private", "available_externally", "linkonce", "linkonce_odr"]
            .iter()
            .any(|linkage| self.qualifiers.has(linkage))
    }
}
