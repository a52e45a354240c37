//! The types of IR values.

use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Void,
    Int(u32),
    Half,
    BFloat,
    Float,
    Double,
    /// Into this address space.
    Pointer(u32),
    Vector(u64, Arc<Type>),
    Array(u64, Arc<Type>),
    Struct {
        members: Arc<[Type]>,
        is_packed: bool,
    },
    /// `metadata`, `token`, `fp128` and others, by name.
    Other(Arc<str>),
}

impl Type {
    pub fn vector(count: u64, element: Self) -> Self {
        Self::Vector(count, Arc::new(element))
    }

    pub fn of_members(members: impl Into<Arc<[Self]>>) -> Self {
        Self::Struct { members: members.into(), is_packed: false }
    }

    /// A vector's element, or the type itself.
    pub fn element(&self) -> &Self {
        if let Self::Vector(_, element) = self { element } else { self }
    }

    /// The same shape, scalar or vector, with another element.
    pub fn with_element(&self, element: Self) -> Self {
        if let Self::Vector(count, _) = self { Self::vector(*count, element) } else { element }
    }

    /// The type at an index of a struct, an array or a vector.
    pub fn member(&self, index: u64) -> Option<&Self> {
        match self {
            Self::Vector(_, element) | Self::Array(_, element) => Some(element),
            Self::Struct { members, .. } => members.get(usize::try_from(index).ok()?),
            _ => None,
        }
    }
}
