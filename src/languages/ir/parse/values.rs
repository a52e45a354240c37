//! Reads operands and constants.

use super::cursor::{name_of, unescaped};
use super::{Cursor, Parsed};
use crate::languages::ir::{
    BinaryOp, CastOp, Flags, InlineAssembly, Operand, Operation, Type, Value,
};

fn keyword(word: &str) -> Option<Value> {
    Some(match word {
        "true" => Value::Int(1),
        "false" => Value::Int(0),
        "null" | "none" | "zeroinitializer" => Value::Zero,
        "undef" => Value::Undef,
        "poison" => Value::Poison,
        _ => return None,
    })
}

fn literal(word: &str) -> Option<Value> {
    let hex = |digits| u64::from_str_radix(digits, 16).ok();
    if let Some(digits) = ["0xH", "0xR", "f0x"].iter().find_map(|start| word.strip_prefix(start)) {
        return hex(digits).map(Value::FloatBits);
    }
    if let Some(digits) = word.strip_prefix("0x") {
        return hex(digits).map(|bits| Value::Double(f64::from_bits(bits)));
    }
    if let Some(digits) = word.strip_prefix("u0x") {
        return u128::from_str_radix(digits, 16).ok().map(|bits| Value::Int(bits.cast_signed()));
    }
    if let Some(digits) = word.strip_prefix("s0x") {
        // LangRef, "Simple Constants": its highest set bit is the sign, so `s0x1` is -1.
        let bits = u128::from_str_radix(digits, 16).ok()?;
        let unused = bits.leading_zeros() % u128::BITS;
        return Some(Value::Int((bits << unused).cast_signed() >> unused));
    }
    match word {
        "+qnan" => Some(Value::Double(f64::NAN)),
        "-qnan" => Some(Value::Double(-f64::NAN)),
        _ if word.contains('.') || word.ends_with("inf") => word.parse().ok().map(Value::Double),
        _ => word.parse().or_else(|_| word.parse().map(u128::cast_signed)).ok().map(Value::Int),
    }
}

fn starts_expression(word: &str) -> bool {
    ["getelementptr", "icmp", "fcmp", "select"].contains(&word)
        || word.parse::<CastOp>().is_ok()
        || word.parse::<BinaryOp>().is_ok()
}

impl Cursor<'_> {
    /// Whether the next token is an attribute's name, where a value might also come.
    pub fn is_at_attribute(&self) -> bool {
        let word = self.peek();
        word.starts_with(|first: char| first.is_ascii_lowercase() || first == '"')
            && !["c", "splat", "asm", "blockaddress"].contains(&word)
            && keyword(word).or_else(|| literal(word)).is_none()
            && !starts_expression(word)
    }

    pub fn operand(&mut self) -> Parsed<Operand> {
        let ty = self.ty()?;
        self.operand_of(ty)
    }

    pub fn operand_of(&mut self, ty: Type) -> Parsed<Operand> {
        let digits = self.peek().strip_prefix('-').unwrap_or(self.peek());
        if let Type::Int(129..) = ty
            && digits.len() > 38
            && digits.bytes().all(|it| it.is_ascii_digit())
        {
            return Ok(Operand { ty, value: Value::LongInt(self.next().to_owned()) });
        }
        Ok(Operand { ty, value: self.value()? })
    }

    /// Operands with commas between them.
    pub fn operands<const N: usize>(&mut self) -> Parsed<[Operand; N]> {
        let mut operands = vec![self.operand()?];
        while operands.len() < N {
            self.expect(",")?;
            operands.push(self.operand()?);
        }
        operands.try_into().map_err(|_| self.unexpected())
    }

    pub fn value(&mut self) -> Parsed<Value> {
        let word = self.peek();
        if let Some(value) = keyword(word).or_else(|| literal(word)) {
            self.next();
            return Ok(value);
        }
        self.nested(|cursor| match word {
            _ if word.starts_with('%') => Ok(Value::Local(name_of(cursor.next()))),
            _ if word.starts_with('@') => Ok(Value::Global(name_of(cursor.next()))),
            _ if starts_expression(word) => cursor.expression(),
            "asm" => cursor.inline_assembly(),
            _ => cursor.aggregate(),
        })
    }

    fn inline_assembly(&mut self) -> Parsed<Value> {
        self.expect("asm")?;
        let has_side_effects = self.eat("sideeffect");
        while ["alignstack", "inteldialect", "unwind"].contains(&self.peek()) {
            self.next();
        }
        let template = self.string()?;
        self.expect(",")?;
        let constraints = self.string()?;
        Ok(Value::Assembly(Box::new(InlineAssembly { template, constraints, has_side_effects })))
    }

    fn string(&mut self) -> Parsed<String> {
        if self.peek().starts_with('"') { Ok(name_of(self.next())) } else { Err(self.unexpected()) }
    }

    fn aggregate(&mut self) -> Parsed<Value> {
        let unexpected = self.unexpected();
        Ok(match self.next() {
            "c" => Value::Bytes(unescaped(self.next())),
            "splat" => {
                self.expect("(")?;
                let element = self.operand()?;
                self.expect(")")?;
                Value::Splat(Box::new(element))
            }
            "<" if self.eat("{") => {
                let members = self.list("}", Self::operand)?;
                self.expect(">")?;
                Value::Members(members)
            }
            "<" => Value::Members(self.list(">", Self::operand)?),
            "[" => Value::Members(self.list("]", Self::operand)?),
            "{" => Value::Members(self.list("}", Self::operand)?),
            _ => return Err(unexpected),
        })
    }

    fn expression(&mut self) -> Parsed<Value> {
        let opcode = self.next();
        let flags = self.flags();
        let predicate = if opcode.ends_with("cmp") { self.next() } else { "" };
        self.expect("(")?;
        let operation = match (opcode, opcode.parse(), predicate.parse(), predicate.parse()) {
            (_, Ok(binary), ..) => Operation::Binary(binary, self.operands()?),
            ("icmp", _, Ok(predicate), _) => Operation::ICmp(predicate, self.operands()?),
            ("fcmp", .., Ok(predicate)) => Operation::FCmp(predicate, self.operands()?),
            _ => self.operation(opcode)?,
        };
        self.expect(")")?;
        Ok(Value::Expression(flags, Box::new(operation)))
    }

    pub fn flags(&mut self) -> Flags {
        let mut flags = Flags::empty();
        while let Some(flag) = Flags::from_name(&self.peek().to_ascii_uppercase()) {
            flags |= flag;
            self.next();
        }
        flags
    }
}
