//! Reads types, flags and scalar constants from a function's tokens.

use super::Type;
use super::graph::Flags;
use crate::judges::numeric::Unmodelled;
use crate::semantics::float::Format;
use crate::semantics::scalar::{Datum, Scalar};

const MAX_LANES: usize = 256;
const MAX_NESTING: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Cursor<'t>(pub &'t [String]);

impl<'t> Cursor<'t> {
    pub fn peek(&self) -> &'t str {
        self.0.first().map_or("", String::as_str)
    }

    pub fn next(&mut self) -> &'t str {
        self.0.split_off_first().map_or("", String::as_str)
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.peek() == token && !self.next().is_empty()
    }

    pub fn expect(&mut self, token: &str) -> Result<(), Unmodelled> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected()) }
    }

    pub fn unexpected(&self) -> Unmodelled {
        Unmodelled::new(format!("`{}` in the IR", self.peek()))
    }

    /// Items up to `close`, separated by commas.
    pub fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T, Unmodelled>,
    ) -> Result<Vec<T>, Unmodelled> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn ty(&mut self) -> Result<Type, Unmodelled> {
        self.nested_type(0)
    }

    fn nested_type(&mut self, depth: usize) -> Result<Type, Unmodelled> {
        let too_large = || {
            Unmodelled::new(format!(
                "a type with more than {MAX_LANES} lanes or {MAX_NESTING} levels"
            ))
        };
        let ty = match self.next() {
            _ if depth > MAX_NESTING => return Err(too_large()),
            "{" => Type::Aggregate(self.list("}", |this| this.nested_type(depth + 1))?),
            open @ ("<" | "[") => {
                let count = self
                    .next()
                    .parse()
                    .ok()
                    .filter(|count| (1..=MAX_LANES).contains(count))
                    .ok_or_else(too_large)?;
                self.expect("x")?;
                match (open, self.nested_type(depth + 1)?) {
                    ("<", Type::Scalar(scalar)) => {
                        self.expect(">").map(|()| Type::Vector(count, scalar))?
                    }
                    (_, member) => {
                        self.expect("]").map(|()| Type::Aggregate(vec![member; count]))?
                    }
                }
            }
            name => Type::Scalar(
                scalar_named(name).ok_or_else(|| Unmodelled::new(format!("the type `{name}`")))?,
            ),
        };
        if self.peek().ends_with('*') || self.peek() == "addrspace" {
            return Err(Unmodelled::new("the type `ptr`"));
        }
        if ty.lanes().len() > MAX_LANES { Err(too_large()) } else { Ok(ty) }
    }

    pub fn flags(&mut self) -> Flags {
        let mut flags = Flags::default();
        loop {
            match self.peek() {
                "nnan" => flags.nnan = true,
                "ninf" => flags.ninf = true,
                "nsz" => flags.nsz = true,
                "contract" => flags.contract = true,
                "reassoc" => flags.reassoc = true,
                "afn" | "arcp" => flags.approximate = true,
                "fast" => flags = Flags::FAST,
                "nuw" | "nsw" | "exact" | "disjoint" | "nneg" | "samesign" => {
                    flags.integer_poison = true
                }
                _ => return flags,
            }
            self.next();
        }
    }
}

pub(super) fn scalar_named(name: &str) -> Option<Scalar> {
    Some(match name {
        "half" => Scalar::Float(Format::F16),
        "bfloat" => Scalar::Float(Format::Bf16),
        "float" => Scalar::Float(Format::F32),
        "double" => Scalar::Float(Format::F64),
        _ => Scalar::Int(
            name.strip_prefix('i')?.parse().ok().filter(|bits| (1..=64).contains(bits))?,
        ),
    })
}

pub(super) fn scalar_constant(scalar: Scalar, text: &str) -> Option<Datum> {
    let hex = |digits| u64::from_str_radix(digits, 16).ok();
    match (scalar, text.strip_prefix("0x")) {
        (Scalar::Int(_), _) if text == "true" || text == "false" => {
            Some(Datum((text == "true").into()))
        }
        (Scalar::Int(_), _) => Some(scalar.decode(text.parse::<i128>().ok()? as u64)),
        (Scalar::Float(_), Some(digits)) => match digits.strip_prefix(['H', 'R']) {
            Some(digits) => Some(scalar.decode(hex(digits)?)),
            None => Some(Datum::of(f64::from_bits(hex(digits)?))),
        },
        (Scalar::Float(format), None) => Some(Datum::of(format.round(text.parse().ok()?))),
    }
}
