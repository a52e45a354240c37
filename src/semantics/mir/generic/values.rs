//! Values of the IR that is being written, and the ways to move their bits.
//!
//! A register of generic MIR becomes an integer, a pointer or a vector of those. It is cast to
//! floats where an operation wants them, which costs the interpreter nothing.

use std::fmt::{self, Display, Write};

use itertools::Itertools;

use crate::languages::mir::LowLevelType;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scalar {
    Int(u32),
    Float(u32),
    /// In this address space.
    Pointer(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct LiftedType {
    pub lanes: Option<u32>,
    pub scalar: Scalar,
}

impl From<LowLevelType> for LiftedType {
    fn from(LowLevelType { lanes, bits, address_space }: LowLevelType) -> Self {
        let scalar = match address_space {
            // The interpreter has no global data share, so its pointers are only numbers.
            Some(2) => Scalar::Int(32),
            Some(space) => Scalar::Pointer(space),
            None => Scalar::Int(bits),
        };
        Self { lanes, scalar }
    }
}

impl LiftedType {
    pub const fn int(bits: u32) -> Self {
        Self { lanes: None, scalar: Scalar::Int(bits) }
    }

    /// A scalar, if one is all that fits.
    pub fn filled(bits: u32, scalar: Scalar) -> Self {
        let lanes = bits / Self { lanes: None, scalar }.bits();
        Self { lanes: Some(lanes).filter(|&lanes| lanes > 1), scalar }
    }

    /// AMDGPUUsage, "Address Spaces".
    pub fn width(self) -> u32 {
        match self.scalar {
            Scalar::Int(bits) | Scalar::Float(bits) => bits,
            Scalar::Pointer(3 | 5 | 6) => 32,
            Scalar::Pointer(7) => 160,
            Scalar::Pointer(8) => 128,
            Scalar::Pointer(9) => 192,
            Scalar::Pointer(_) => 64,
        }
    }

    pub fn bits(self) -> u32 {
        self.width() * self.lanes.unwrap_or(1)
    }

    pub fn of(self, scalar: Scalar) -> Self {
        Self { scalar, ..self }
    }

    pub fn as_int(self) -> Self {
        self.of(Scalar::Int(self.width()))
    }

    pub fn as_float(self) -> Self {
        self.of(Scalar::Float(self.width()))
    }

    pub fn element(self) -> Self {
        Self { lanes: None, ..self }
    }

    pub fn is_pointer(self) -> bool {
        matches!(self.scalar, Scalar::Pointer(_))
    }

    /// The same in each lane. `text` spells a scalar.
    pub fn constant(self, text: impl Display) -> LiftedValue {
        let text = match self.lanes {
            Some(lanes) => {
                format!("<{}>", (0..lanes).map(|_| format!("{} {text}", self.element())).join(", "))
            }
            None => text.to_string(),
        };
        LiftedValue { ty: self, text }
    }
}

impl Display for LiftedType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.lanes, self.scalar) {
            (Some(lanes), _) => write!(f, "<{lanes} x {}>", self.element()),
            (_, Scalar::Int(bits)) => write!(f, "i{bits}"),
            (_, Scalar::Float(16)) => write!(f, "half"),
            (_, Scalar::Float(32)) => write!(f, "float"),
            (_, Scalar::Float(64)) => write!(f, "double"),
            (_, Scalar::Float(_)) => write!(f, "fp128"),
            (_, Scalar::Pointer(space)) => write!(f, "ptr addrspace({space})"),
        }
    }
}

/// It is displayed as an operand, with its type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct LiftedValue {
    pub ty: LiftedType,
    pub text: String,
}

impl Display for LiftedValue {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.text)
    }
}

/// Which of a pass's two sides a function is, as Alive2 names them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PassSide {
    /// It keeps all the freedom that it has.
    Source,
    /// One of its legal executions stands for it, in which what is undefined is garbage.
    Target(PoisonReading),
}

/// What the output of a pass computes where it has poison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PoisonReading {
    /// Any value, since a later pass may make anything of it.
    Garbage,
    /// What the chip would: flags are ignored, and a shift takes its amount modulo the width.
    AsOnChip,
}

pub(super) struct IrWriter {
    side: PassSide,
    pub text: String,
    names: u32,
}

impl IrWriter {
    pub fn new(side: PassSide) -> Self {
        Self { side, text: String::new(), names: 0 }
    }

    pub fn line(&mut self, line: impl Display) {
        let _ = writeln!(self.text, "  {line}");
    }

    /// Gives the name of an instruction's result.
    pub fn named(&mut self, instruction: impl Display) -> String {
        self.names += 1;
        let name = format!("%t{}", self.names);
        self.line(format_args!("{name} = {instruction}"));
        name
    }

    pub fn value(&mut self, ty: LiftedType, instruction: impl Display) -> LiftedValue {
        LiftedValue { ty, text: self.named(instruction) }
    }

    pub fn binary(&mut self, operation: &str, a: &LiftedValue, b: &LiftedValue) -> LiftedValue {
        self.value(a.ty, format_args!("{operation} {a}, {}", b.text))
    }

    pub fn with_number(&mut self, operation: &str, a: &LiftedValue, b: i128) -> LiftedValue {
        self.binary(operation, a, &a.ty.constant(b))
    }

    pub fn compare(&mut self, comparison: &str, a: &LiftedValue, b: &LiftedValue) -> LiftedValue {
        self.value(a.ty.of(Scalar::Int(1)), format_args!("{comparison} {a}, {}", b.text))
    }

    pub fn is_zero(&mut self, value: &LiftedValue) -> LiftedValue {
        self.compare("icmp eq", value, &value.ty.constant(0))
    }

    pub fn select(&mut self, by: &LiftedValue, a: &LiftedValue, b: &LiftedValue) -> LiftedValue {
        self.value(a.ty, format_args!("select {by}, {a}, {b}"))
    }

    pub fn convert(&mut self, cast: &str, value: &LiftedValue, to: LiftedType) -> LiftedValue {
        self.value(to, format_args!("{cast} {value} to {to}"))
    }

    /// Of an intrinsic, which needs neither a declaration nor its types in its name.
    pub fn call(&mut self, name: &str, to: LiftedType, arguments: &[&LiftedValue]) -> LiftedValue {
        self.flagged_call("", name, to, arguments)
    }

    pub fn call_without_result(&mut self, name: &str, arguments: &[LiftedValue]) {
        self.line(format_args!("call void @llvm.{name}({})", arguments.iter().join(", ")));
    }

    pub fn flagged_call(
        &mut self,
        flags: &str,
        name: &str,
        to: LiftedType,
        arguments: &[&LiftedValue],
    ) -> LiftedValue {
        self.value(
            to,
            format_args!("call {flags} {to} @llvm.{name}({})", arguments.iter().join(", ")),
        )
    }

    pub fn member(
        &mut self,
        (ty, name): (&str, &str),
        index: usize,
        to: LiftedType,
    ) -> LiftedValue {
        self.value(to, format_args!("extractvalue {ty} {name}, {index}"))
    }

    pub fn is_source(&self) -> bool {
        self.side == PassSide::Source
    }

    pub fn makes_poison(&self) -> bool {
        self.side != PassSide::Target(PoisonReading::AsOnChip)
    }

    /// Gives flags such as `nuw`, unless they are ignored.
    pub fn promising<'f>(&self, flags: &'f str) -> &'f str {
        if self.makes_poison() { flags } else { "" }
    }

    /// With garbage in place of a target's poison, which thus spoils only the bits that it reaches.
    pub fn settled(&mut self, value: LiftedValue) -> LiftedValue {
        match self.side {
            PassSide::Target(PoisonReading::Garbage) if !value.ty.is_pointer() => {
                self.value(value.ty, format_args!("freeze {value}"))
            }
            _ => value,
        }
    }

    pub fn undefined(&mut self, ty: LiftedType) -> LiftedValue {
        if self.is_source() {
            return LiftedValue { ty, text: "undef".to_owned() };
        }
        let garbage = self.value(ty.as_int(), format_args!("freeze {} poison", ty.as_int()));
        self.cast(&garbage, ty)
    }

    /// The same bits as another type. If that has more, the others are undefined.
    pub fn cast(&mut self, value: &LiftedValue, to: LiftedType) -> LiftedValue {
        if value.ty == to {
            value.clone()
        } else if value.ty.is_pointer() {
            let bits = self.convert("ptrtoint", value, value.ty.as_int());
            self.cast(&bits, to)
        } else if to.is_pointer() {
            let bits = self.cast(value, to.as_int());
            self.convert("inttoptr", &bits, to)
        } else if value.ty.bits() == to.bits() {
            self.convert("bitcast", value, to)
        } else {
            let whole = self.cast(value, LiftedType::int(value.ty.bits()));
            let resized = self.any_extend(&whole, LiftedType::int(to.bits()));
            self.cast(&resized, to)
        }
    }

    /// Of integers, lane by lane. `extension` says how they grow, if they do.
    pub fn resize(&mut self, extension: &str, value: &LiftedValue, to: LiftedType) -> LiftedValue {
        match to.width().cmp(&value.ty.width()) {
            std::cmp::Ordering::Less => self.convert("trunc", value, to),
            std::cmp::Ordering::Equal => value.clone(),
            std::cmp::Ordering::Greater => self.convert(extension, value, to),
        }
    }

    pub fn any_extend(&mut self, value: &LiftedValue, to: LiftedType) -> LiftedValue {
        let extended = self.resize("zext", value, to);
        if to.width() <= value.ty.width() {
            return extended;
        }
        let garbage = self.undefined(to);
        let upper = self.with_number("shl", &garbage, value.ty.width().into());
        self.binary("or", &extended, &upper)
    }

    /// Its pieces of `bits` bits, which divides its size, from the lowest up.
    pub fn split(&mut self, value: &LiftedValue, bits: u32) -> Vec<LiftedValue> {
        let count = value.ty.bits() / bits;
        if count == 1 {
            return vec![value.clone()];
        }
        let has_them = value.ty.width() == bits;
        let scalar = if has_them { value.ty.scalar } else { Scalar::Int(bits) };
        let vector = self.cast(value, LiftedType { lanes: Some(count), scalar });
        let lane = |lane| {
            self.value(vector.ty.element(), format_args!("extractelement {vector}, i32 {lane}"))
        };
        (0..count).map(lane).collect()
    }

    /// The inverse, for pieces of one size.
    pub fn join(&mut self, pieces: &[LiftedValue], to: LiftedType) -> LiftedValue {
        let [first, _, ..] = pieces else {
            return match pieces {
                [only] => self.cast(only, to),
                _ => self.undefined(to),
            };
        };
        let bits = first.ty.bits();
        let scalar = if to.width() == bits { to.scalar } else { Scalar::Int(bits) };
        let ty = LiftedType { lanes: Some(pieces.len() as u32), scalar };
        let mut vector = LiftedValue { ty, text: "poison".to_owned() };
        for (lane, piece) in pieces.iter().enumerate() {
            let piece = self.cast(piece, ty.element());
            vector = self.value(ty, format_args!("insertelement {vector}, {piece}, i32 {lane}"));
        }
        self.cast(&vector, to)
    }

    /// `None` unless it has that many bits from `first_bit` on.
    pub fn extract(
        &mut self,
        value: &LiftedValue,
        first_bit: u32,
        to: LiftedType,
    ) -> Option<LiftedValue> {
        let unit = piece_size([value.ty.bits(), first_bit, to.bits()], to);
        let pieces = self.split(value, unit);
        let own = pieces.get((first_bit / unit) as usize..)?.get(..(to.bits() / unit) as usize)?;
        Some(self.join(own, to))
    }

    pub fn insert(
        &mut self,
        into: &LiftedValue,
        first_bit: u32,
        value: &LiftedValue,
    ) -> Option<LiftedValue> {
        let unit = piece_size([into.ty.bits(), first_bit, value.ty.bits()], value.ty);
        let (mut pieces, own) = (self.split(into, unit), self.split(value, unit));
        pieces.get_mut((first_bit / unit) as usize..)?.get_mut(..own.len())?.clone_from_slice(&own);
        Some(self.join(&pieces, into.ty))
    }
}

/// The largest that divides all `sizes`, and cuts no element of `ty` that need not be cut.
pub(super) fn piece_size<const N: usize>(sizes: [u32; N], ty: LiftedType) -> u32 {
    let divisor = |mut a: u32, mut b: u32| {
        while b != 0 {
            (a, b) = (b, a % b);
        }
        a
    };
    let common = sizes.into_iter().fold(ty.width(), divisor);
    if common > 128 { divisor(common, 64) } else { common }
}
