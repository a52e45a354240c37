//! A function's parameters, result and attributes.

use std::collections::HashMap;

use super::Type;
use super::cursor::{Cursor, scalar_named};
use super::graph::Flags;
use crate::judges::numeric::Unmodelled;
use crate::languages::ir::FunctionText;
use crate::model::{Cell, Flushing};
use crate::semantics::scalar::Mode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::judges::numeric) enum Extension {
    Zero,
    Sign,
}

/// A parameter, or the result.
#[derive(Clone, Debug)]
pub(in crate::judges::numeric) struct Parameter {
    pub name: String,
    pub ty: Type,
    pub is_inreg: bool,
    pub extension: Option<Extension>,
    pub is_used: bool,
}

impl Parameter {
    fn new(name: String, ty: Type, attributes: &[&str], is_used: bool) -> Result<Self, Unmodelled> {
        if let Some(attribute) =
            attributes.iter().find(|word| ["nofpclass", "range"].contains(word))
        {
            return Err(Unmodelled::new(format!("the attribute `{attribute}`")));
        }
        let extensions = [("zeroext", Extension::Zero), ("signext", Extension::Sign)];
        let extension = extensions
            .into_iter()
            .find(|(name, _)| attributes.contains(name))
            .map(|(_, extension)| extension);
        Ok(Self { name, ty, is_inreg: attributes.contains(&"inreg"), extension, is_used })
    }
}

#[derive(Clone, Debug)]
pub(in crate::judges::numeric) struct Signature {
    pub parameters: Vec<Parameter>,
    pub result: Parameter,
    /// `None` is the default calling convention.
    pub convention: Option<String>,
    /// The string attributes.
    attributes: HashMap<String, String>,
}

impl Signature {
    pub fn parse(text: &FunctionText) -> Result<Self, Unmodelled> {
        let is_convention = |word: &&String| {
            word.starts_with("amdgpu_") || word.starts_with("spir_") || word.starts_with("cc")
        };
        let convention =
            text.head.iter().find(is_convention).filter(|word| *word != "ccc").cloned();
        if convention.as_ref().is_some_and(|convention| convention.ends_with("_kernel")) {
            return Err(Unmodelled::new("a kernel, which works through memory,"));
        }
        if let Some(attribute) = text
            .attributes
            .iter()
            .find(|word| ["strictfp", "denormal_fpenv", "naked"].contains(&word.as_str()))
        {
            return Err(Unmodelled::new(format!("the attribute `{attribute}`")));
        }
        let mut cursor = Cursor(&text.head);
        let mut before_type = Vec::new();
        while !cursor.0.is_empty()
            && !["<", "{", "[", "void", "ptr"].contains(&cursor.peek())
            && scalar_named(cursor.peek()).is_none()
        {
            before_type.push(cursor.next());
        }
        let type_name = text.head.last().map_or("", String::as_str);
        let result_type = if cursor.0.is_empty() {
            Err(Unmodelled::new(format!("the type `{type_name}`")))
        } else {
            cursor.ty()
        };
        let result = Parameter::new(String::new(), result_type?, &before_type, true)?;
        Ok(Self {
            parameters: parameters(text)?,
            result,
            convention,
            attributes: text.string_attributes(),
        })
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.get(name).map(String::as_str)
    }

    pub fn has_attribute_starting(&self, prefix: &str) -> bool {
        self.attributes.keys().any(|name| name.starts_with(prefix))
    }

    pub fn is_shader(&self) -> bool {
        self.convention.as_ref().is_some_and(|convention| {
            convention.starts_with("amdgpu_") && convention != "amdgpu_gfx"
        })
    }

    /// The flags that attributes give to every instruction.
    pub(super) fn implied_flags(&self) -> Flags {
        let is_set = |name| self.attribute(name) == Some("true");
        let base = if is_set("unsafe-fp-math") {
            Flags { nnan: false, ninf: false, ..Flags::FAST }
        } else {
            Flags::default()
        };
        base.union(Flags {
            nnan: is_set("no-nans-fp-math"),
            ninf: is_set("no-infs-fp-math"),
            nsz: is_set("no-signed-zeros-fp-math"),
            approximate: is_set("approx-func-fp-math"),
            ..Flags::default()
        })
    }

    /// As in llc, each of the cell's flags applies only if the function lacks that attribute.
    pub fn mode(&self, cell: &Cell) -> Result<Mode, Unmodelled> {
        let [of_all, of_f32] =
            cell.denormal.attributes().map(|(name, value)| self.attribute(name).or(value));
        let others = of_all.map_or(Ok(Flushing::default()), flushing)?;
        let switch = |name| self.attribute(name).map(|value| value == "true");
        Ok(Mode {
            f32: of_f32.map_or(Ok(others), flushing)?,
            others,
            ieee_bit: switch("amdgpu-ieee").unwrap_or(!self.is_shader()),
            clamps_nan: switch("amdgpu-dx10-clamp").unwrap_or(true),
        })
    }
}

fn flushing(attribute: &str) -> Result<Flushing, Unmodelled> {
    Flushing::parse(attribute)
        .map_err(|kind| Unmodelled::new(format!("the denormal mode `{kind}`")))
}

fn parameters(text: &FunctionText) -> Result<Vec<Parameter>, Unmodelled> {
    let mut next_number = 0;
    Cursor(&text.parameters).list(")", |cursor| {
        let ty = cursor.ty()?;
        let mut words = Vec::new();
        while !["", ",", ")"].contains(&cursor.peek()) {
            words.push(cursor.next());
        }
        let name = words
            .pop_if(|word| word.starts_with('%'))
            .map_or_else(|| format!("%{next_number}"), str::to_owned);
        next_number =
            name[1..].parse().map_or(next_number, |number: usize| number.saturating_add(1));
        let is_used = text.body.contains(&name);
        Parameter::new(name, ty, &words, is_used)
    })
}
