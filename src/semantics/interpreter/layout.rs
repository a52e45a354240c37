//! The scalars that a type is made of, and where AMDGPU's data layout puts them.

use crate::isa::float::Format;
use crate::languages::ir::Type;
use crate::semantics::Unmodelled;

/// The most scalars that one value may have.
const MAX_PARTS: usize = 4096;
/// A [wide](is_wide) integer is kept as scalars of this many bits, lowest first.
pub(crate) const LIMB_BITS: u32 = 64;
/// `ptr addrspace(7)`: a buffer resource and a 32-bit offset, which are kept as two scalars.
pub(crate) const FAT_POINTER: Type = Type::Pointer(7);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum AddressSpace {
    Flat,
    /// Constant memory too.
    Global,
    Local,
    Private,
    /// Constant memory, through a pointer whose upper half is zero.
    Low,
    /// A buffer descriptor.
    Resource,
}

impl AddressSpace {
    /// AMDGPUUsage, "Address Spaces". Those that it does not list are global memory to llc.
    pub fn numbered(number: u32) -> Result<Self, Unmodelled> {
        Ok(match number {
            0 => Self::Flat,
            3 => Self::Local,
            5 => Self::Private,
            6 => Self::Low,
            8 => Self::Resource,
            1 | 4 | 10.. => Self::Global,
            _ => return Err(Unmodelled::new(format!("the address space {number}"))),
        })
    }

    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Self::Local | Self::Private | Self::Low => 32,
            Self::Flat | Self::Global => 64,
            Self::Resource => 128,
        }
    }
}

/// The type of a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    /// Of 1 to 128 bits.
    Int(u32),
    Float(Format),
    Pointer(AddressSpace),
}

impl Kind {
    pub const BOOL: Self = Self::Int(1);

    pub fn of(ty: &Type) -> Result<Self, Unmodelled> {
        Ok(match ty {
            Type::Int(bits @ 1..=128) => Self::Int(*bits),
            Type::Half => Self::Float(Format::F16),
            Type::BFloat => Self::Float(Format::Bf16),
            Type::Float => Self::Float(Format::F32),
            Type::Double => Self::Float(Format::F64),
            // An address in the global data share can only be passed on.
            Type::Pointer(2) => Self::Int(32),
            Type::Pointer(space) => Self::Pointer(AddressSpace::numbered(*space)?),
            _ => return Err(Unmodelled::new(format!("the type `{ty}`"))),
        })
    }

    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Self::Int(bits) => bits,
            Self::Float(format) => format.bits(),
            Self::Pointer(space) => space.bits(),
        }
    }

    #[inline]
    pub fn bytes(self) -> usize {
        self.bits().div_ceil(8) as usize
    }

    #[inline]
    pub fn format(self) -> Option<Format> {
        if let Self::Float(format) = self { Some(format) } else { None }
    }

    #[inline]
    pub fn space(self) -> Option<AddressSpace> {
        if let Self::Pointer(space) = self { Some(space) } else { None }
    }
}

/// One scalar of a value in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ScalarPart {
    pub kind: Kind,
    /// In bits, since a vector packs its elements.
    pub offset: u64,
}

/// The scalars of a type, in the order of its members.
pub(crate) fn parts(ty: &Type) -> Result<Vec<ScalarPart>, Unmodelled> {
    let mut parts = Vec::new();
    add_parts(ty, 0, &mut parts)?;
    Ok(parts)
}

fn add_parts(ty: &Type, offset: u64, parts: &mut Vec<ScalarPart>) -> Result<(), Unmodelled> {
    match ty {
        _ if parts.len() > MAX_PARTS || member_count(ty) > MAX_PARTS as u64 => {
            return Err(Unmodelled::new(format!("a value of more than {MAX_PARTS} scalars")));
        }
        Type::Void => {}
        Type::Other(name) if ["token", "metadata"].contains(&&**name) => {}
        Type::Vector(..) | Type::Array(..) | Type::Struct { .. } if bits(ty) == 0 => {}
        Type::Vector(..) | Type::Array(..) | Type::Struct { .. } => {
            for (member, within) in members(ty) {
                add_parts(member, offset.saturating_add(within), parts)?;
            }
        }
        &Type::Int(bits) if is_wide(ty) && bits / LIMB_BITS <= MAX_PARTS as u32 => {
            parts.extend((0..bits).step_by(LIMB_BITS as usize).map(|lowest| ScalarPart {
                kind: Kind::Int(LIMB_BITS.min(bits - lowest)),
                offset: offset.saturating_add(lowest.into()),
            }));
        }
        _ if *ty == FAT_POINTER => parts.extend([
            ScalarPart { kind: Kind::Pointer(AddressSpace::Resource), offset: offset + 32 },
            ScalarPart { kind: Kind::Int(32), offset },
        ]),
        _ => parts.push(ScalarPart { kind: Kind::of(ty)?, offset }),
    }
    Ok(())
}

/// Whether it is an integer, or a vector of them, that no scalar can hold.
pub(crate) fn is_wide(ty: &Type) -> bool {
    matches!(ty.element(), Type::Int(129..))
}

pub(crate) fn member_count(ty: &Type) -> u64 {
    match ty {
        Type::Vector(count, _) | Type::Array(count, _) => *count,
        Type::Struct { members, .. } => members.len() as u64,
        _ => 0,
    }
}

/// Each member of a vector, an array or a struct, with its offset in bits.
pub(crate) fn members(ty: &Type) -> impl Iterator<Item = (&Type, u64)> {
    let mut end = 0_u64;
    (0..member_count(ty)).filter_map(move |index| {
        let member = ty.member(index)?;
        let (start, width) = match ty {
            Type::Vector(..) => (end, bits(member)),
            Type::Struct { is_packed: false, .. } => {
                (round_up(end, align(member) * 8), size(member).saturating_mul(8))
            }
            _ => (end, size(member).saturating_mul(8)),
        };
        end = start.saturating_add(width);
        Some((member, start))
    })
}

/// The width of a type, without the padding after it.
pub(crate) fn bits(ty: &Type) -> u64 {
    match ty {
        Type::Int(bits) => u64::from(*bits),
        Type::Pointer(7) => 160,
        Type::Pointer(9) => 192,
        Type::Vector(count, element) => count.saturating_mul(bits(element)),
        Type::Array(count, element) => count.saturating_mul(size(element)).saturating_mul(8),
        Type::Struct { .. } => members(ty)
            .last()
            .map_or(0, |(last, start)| start.saturating_add(size(last).saturating_mul(8))),
        _ => Kind::of(ty).map_or(0, |kind| kind.bits().into()),
    }
}

/// In bytes, from one element of an array to the next.
pub(crate) fn size(ty: &Type) -> u64 {
    round_up(bits(ty).div_ceil(8), align(ty))
}

pub(crate) fn align(ty: &Type) -> u64 {
    let natural = || bits(ty).div_ceil(8).min(1 << 32).next_power_of_two();
    match ty {
        Type::Int(_) => natural().min(8),
        Type::Array(_, element) => align(element),
        Type::Struct { is_packed: true, .. } => 1,
        Type::Struct { members, .. } => members.iter().map(align).max().unwrap_or(1),
        _ => natural(),
    }
}

fn round_up(value: u64, step: u64) -> u64 {
    value.checked_next_multiple_of(step).unwrap_or(u64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vector_is_aligned_to_its_rounded_size_and_packs_its_elements() {
        let triple = Type::vector(3, Type::Float);
        let mixed = Type::of_members([Type::Int(8), triple, Type::vector(2, Type::Int(1))]);
        let offsets: Vec<_> = parts(&mixed).unwrap().iter().map(|part| part.offset).collect();
        assert_eq!(offsets, [0, 128, 160, 192, 256, 257]);
        assert_eq!((size(&mixed), align(&mixed)), (48, 16));
    }

    #[test]
    fn wide_and_odd_integers_follow_the_largest_that_the_layout_lists() {
        let sizes = [1, 24, 48, 65, 128].map(|bits| size(&Type::Int(bits)));
        assert_eq!((sizes, align(&Type::Int(128))), ([1, 4, 8, 16, 16], 8));
    }
}
