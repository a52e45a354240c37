//! Reads types.

use std::sync::Arc;

use super::{Cursor, Parsed};
use crate::languages::ir::Type;

const OTHER_TYPES: [&str; 9] = [
    "metadata",
    "token",
    "label",
    "opaque",
    "fp128",
    "ppc_fp128",
    "x86_fp80",
    "x86_mmx",
    "x86_amx",
];

fn simple_type(word: &str) -> Option<Type> {
    Some(match word {
        "void" => Type::Void,
        "half" => Type::Half,
        "bfloat" => Type::BFloat,
        "float" => Type::Float,
        "double" => Type::Double,
        _ if OTHER_TYPES.contains(&word) => Type::Other(word.into()),
        _ => Type::Int(word.strip_prefix('i')?.parse().ok().filter(|&bits| bits > 0)?),
    })
}

impl Cursor<'_> {
    pub fn is_at_type(&self) -> bool {
        let word = self.peek();
        ["ptr", "target", "<", "[", "{"].contains(&word)
            || word.starts_with('%')
            || simple_type(word).is_some()
    }

    /// Of a function type, which only calls and typed pointers spell out, it gives the result.
    pub fn ty(&mut self) -> Parsed<Type> {
        // A named type may point to itself, so what a pointer points to is not expanded.
        let is_pointee =
            self.peek().starts_with('%') && ["*", "addrspace"].contains(&self.peek_at(1));
        let mut ty = if is_pointee {
            Type::Other(self.next().into())
        } else {
            self.nested(Self::type_without_suffix)?
        };
        loop {
            match (self.peek(), self.peek_at(4)) {
                ("(", _) => drop(self.skip()),
                ("*", _) | ("addrspace", "*") => {
                    ty = Type::Pointer(self.address_space()?.unwrap_or(0));
                    self.next();
                }
                _ => return Ok(ty),
            }
        }
    }

    fn type_without_suffix(&mut self) -> Parsed<Type> {
        if self.peek().starts_with('%') {
            return self.defined(|cursor| cursor.expect("type").and_then(|()| cursor.ty()));
        }
        if !self.is_at_type() {
            return Err(self.unexpected());
        }
        Ok(match self.next() {
            "ptr" => Type::Pointer(self.address_space()?.unwrap_or(0)),
            "{" => Type::of_members(self.list("}", Self::ty)?),
            "<" if self.eat("{") => {
                let members = self.list("}", Self::ty)?.into();
                self.expect(">")?;
                Type::Struct { members, is_packed: true }
            }
            "<" => self.sequence(">").map(|(count, element)| Type::Vector(count, element))?,
            "[" => self.sequence("]").map(|(count, element)| Type::Array(count, element))?,
            word => simple_type(word).unwrap_or_else(|| Type::Other(word.into())),
        })
    }

    fn sequence(&mut self, close: &str) -> Parsed<(u64, Arc<Type>)> {
        let count = self.number()?;
        self.expect("x")?;
        let element = self.ty()?;
        self.expect(close)?;
        Ok((count, Arc::new(element)))
    }

    /// `addrspace(N)`, if that comes next.
    pub fn address_space(&mut self) -> Parsed<Option<u32>> {
        if !self.eat("addrspace") {
            return Ok(None);
        }
        self.expect("(")?;
        let space = self.word()?;
        self.expect(")")?;
        Ok(Some(space))
    }
}
