//! Instructions and their operands.

use strum::{Display, EnumString, FromRepr};

use super::{Atomic, Attributes, Convention, MemoryHints, Type};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Operand {
    pub ty: Type,
    pub value: Value,
}

/// Names are without their sigil, quotes and escapes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Local(String),
    Global(String),
    /// Also `true` and `false`. Only the type's width of it counts.
    Int(i128),
    /// The decimal digits of one that may not fit, in a type of more than 128 bits.
    LongInt(String),
    /// A float of any type, written as a double.
    Double(f64),
    /// A float written as the bits of its own type, such as `0xH3C00`.
    FloatBits(u64),
    /// `zeroinitializer` or `null`.
    Zero,
    Undef,
    Poison,
    /// The members of a vector, an array or a struct.
    Members(Vec<Operand>),
    Splat(Box<Operand>),
    /// `c"..."`.
    Bytes(Vec<u8>),
    /// A constant expression.
    Expression(Flags, Box<Operation>),
    /// An argument of type `metadata`, with its text if it is a string.
    Metadata(String),
    /// A node that holds one string.
    MetadataNode(String),
    /// Only as a callee.
    Assembly(Box<InlineAssembly>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct InlineAssembly {
    pub template: String,
    pub constraints: String,
    pub has_side_effects: bool,
}

bitflags::bitflags! {
    /// The words that may follow an opcode.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Flags: u16 {
        const FAST = (1 << 7) - 1;
        const NNAN = 1;
        const NINF = 1 << 1;
        const NSZ = 1 << 2;
        const ARCP = 1 << 3;
        const CONTRACT = 1 << 4;
        const AFN = 1 << 5;
        const REASSOC = 1 << 6;
        const INBOUNDS = 1 << 7;
        const NUSW = 1 << 8;
        const NUW = 1 << 9;
        const NSW = 1 << 10;
        const EXACT = 1 << 11;
        const DISJOINT = 1 << 12;
        const NNEG = 1 << 13;
        const SAMESIGN = 1 << 14;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum BinaryOp {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
    FAdd,
    FSub,
    FMul,
    FDiv,
    FRem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum CastOp {
    Trunc,
    ZExt,
    SExt,
    FpTrunc,
    FpExt,
    FpToUi,
    FpToSi,
    UiToFp,
    SiToFp,
    PtrToInt,
    PtrToAddr,
    IntToPtr,
    BitCast,
    AddrSpaceCast,
}

/// Numbered as `llvm.amdgcn.icmp` takes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, Display, FromRepr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum IntPredicate {
    Eq = 32,
    Ne,
    Ugt,
    Uge,
    Ult,
    Ule,
    Sgt,
    Sge,
    Slt,
    Sle,
}

/// The bits of the number say which outcomes make it true: equal, greater, less, unordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, Display, FromRepr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum FloatPredicate {
    False,
    Oeq,
    Ogt,
    Oge,
    Olt,
    Ole,
    One,
    Ord,
    Uno,
    Ueq,
    Ugt,
    Uge,
    Ult,
    Ule,
    Une,
    True,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, Display)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum AtomicOp {
    Xchg,
    Add,
    Sub,
    And,
    Nand,
    Or,
    Xor,
    Max,
    Min,
    Umax,
    Umin,
    Fadd,
    Fsub,
    Fmax,
    Fmin,
    Fmaximum,
    Fminimum,
    UincWrap,
    UdecWrap,
    UsubCond,
    UsubSat,
}

/// What loads, stores and atomics have in common.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct MemoryAccess {
    pub pointer: Operand,
    pub align: Option<u64>,
    pub is_volatile: bool,
    pub atomic: Option<Atomic>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Call {
    pub convention: Convention,
    pub result: Type,
    pub result_attributes: Attributes,
    pub callee: Value,
    pub arguments: Vec<(Operand, Attributes)>,
    /// Those after its arguments. Of intrinsics, only those on images and buffer loads keep them.
    pub attributes: Attributes,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Operation {
    FNeg(Operand),
    Freeze(Operand),
    Binary(BinaryOp, [Operand; 2]),
    ICmp(IntPredicate, [Operand; 2]),
    FCmp(FloatPredicate, [Operand; 2]),
    Cast(CastOp, Operand, Type),
    Select([Operand; 3]),
    /// Each value with the block that it comes from.
    Phi(Type, Vec<(Value, String)>),
    ExtractElement([Operand; 2]),
    InsertElement([Operand; 3]),
    ShuffleVector([Operand; 3]),
    ExtractValue(Operand, Vec<u64>),
    InsertValue([Operand; 2], Vec<u64>),
    Alloca {
        ty: Type,
        count: Option<Operand>,
        align: Option<u64>,
        space: u32,
    },
    GetElementPtr {
        ty: Type,
        base: Operand,
        indices: Vec<Operand>,
    },
    Load(Type, MemoryAccess),
    Store(Operand, MemoryAccess),
    AtomicRmw(AtomicOp, Operand, MemoryAccess),
    CmpXchg {
        expected: Operand,
        new: Operand,
        is_weak: bool,
        access: MemoryAccess,
    },
    Fence(Atomic),
    Call(Call),
    Ret(Option<Operand>),
    Br(String),
    CondBr(Operand, [String; 2]),
    Switch {
        value: Operand,
        default: String,
        cases: Vec<(Operand, String)>,
    },
    Unreachable,
}

impl Operation {
    pub fn is_terminator(&self) -> bool {
        matches!(
            self,
            Self::Ret(_) | Self::Br(_) | Self::CondBr(..) | Self::Switch { .. } | Self::Unreachable
        )
    }

    /// The blocks that it may go to.
    pub fn successors(&self) -> Vec<&String> {
        match self {
            Self::Br(target) => vec![target],
            Self::CondBr(_, targets) => targets.iter().collect(),
            Self::Switch { default, cases, .. } => {
                std::iter::once(default).chain(cases.iter().map(|(_, target)| target)).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn operands(&self) -> Vec<&Value> {
        let operands: Vec<&Operand> = match self {
            Self::Phi(_, incoming) => return incoming.iter().map(|(value, _)| value).collect(),
            Self::Call(call) => {
                let arguments = call.arguments.iter().map(|(argument, _)| &argument.value);
                return arguments.chain([&call.callee]).collect();
            }
            Self::FNeg(only)
            | Self::Freeze(only)
            | Self::Cast(_, only, _)
            | Self::ExtractValue(only, _)
            | Self::CondBr(only, _)
            | Self::Switch { value: only, .. } => vec![only],
            Self::Binary(_, pair)
            | Self::ICmp(_, pair)
            | Self::FCmp(_, pair)
            | Self::ExtractElement(pair)
            | Self::InsertValue(pair, _) => pair.iter().collect(),
            Self::Select(all) | Self::InsertElement(all) | Self::ShuffleVector(all) => {
                all.iter().collect()
            }
            Self::Alloca { count: optional, .. } | Self::Ret(optional) => optional.iter().collect(),
            Self::GetElementPtr { base, indices, .. } => {
                [base].into_iter().chain(indices).collect()
            }
            Self::Load(_, access) => vec![&access.pointer],
            Self::Store(value, access) | Self::AtomicRmw(_, value, access) => {
                vec![value, &access.pointer]
            }
            Self::CmpXchg { expected, new, access, .. } => vec![&access.pointer, expected, new],
            Self::Fence(_) | Self::Br(_) | Self::Unreachable => Vec::new(),
        };
        operands.into_iter().map(|operand| &operand.value).collect()
    }

    /// `Void` also where the operands do not fit the operation.
    pub fn result_type(&self) -> Type {
        match self {
            Self::FNeg(first)
            | Self::Freeze(first)
            | Self::Binary(_, [first, _])
            | Self::Select([_, first, _])
            | Self::InsertElement([first, ..])
            | Self::InsertValue([first, _], _)
            | Self::AtomicRmw(_, first, _) => first.ty.clone(),
            Self::ICmp(_, [first, _]) | Self::FCmp(_, [first, _]) => {
                first.ty.with_element(Type::Int(1))
            }
            Self::Cast(.., ty) | Self::Phi(ty, _) | Self::Load(ty, _) => ty.clone(),
            Self::ExtractElement([vector, _]) => vector.ty.element().clone(),
            Self::ShuffleVector([first, _, mask]) => {
                mask.ty.with_element(first.ty.element().clone())
            }
            Self::ExtractValue(whole, path) => {
                let member = path.iter().try_fold(&whole.ty, |ty, &index| ty.member(index));
                member.cloned().unwrap_or(Type::Void)
            }
            Self::Alloca { space, .. } => Type::Pointer(*space),
            Self::GetElementPtr { base, indices, .. } => {
                let vector = indices.iter().find(|index| matches!(index.ty, Type::Vector(..)));
                vector.unwrap_or(base).ty.with_element(base.ty.element().clone())
            }
            Self::CmpXchg { new, .. } => Type::of_members([new.ty.clone(), Type::Int(1)]),
            Self::Call(call) => call.result.clone(),
            _ => Type::Void,
        }
    }
}

/// The attachments that have a meaning for values, each with the constants of its node.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Metadata(pub Vec<(String, Vec<Operand>)>);

impl Metadata {
    pub const NONE: Self = Self(Vec::new());
    pub(super) const MEANINGFUL: [&str; 8] = [
        "range",
        "fpmath",
        "noundef",
        "nonnull",
        "invariant.load",
        "noalias.addrspace",
        "amdgpu.ignore.denormal.mode",
        "reqd_work_group_size",
    ];

    pub fn get(&self, wanted: &str) -> Option<&[Operand]> {
        self.0.iter().find(|(name, _)| name == wanted).map(|(_, node)| node.as_slice())
    }

    pub fn integers(&self, wanted: &str) -> Vec<i128> {
        let node = self.get(wanted).unwrap_or_default();
        let integer = |operand: &Operand| match operand.value {
            Value::Int(integer) => Some(integer),
            _ => None,
        };
        node.iter().filter_map(integer).collect()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Instruction {
    /// A result that the text leaves unnamed has its number.
    pub name: Option<String>,
    pub flags: Flags,
    pub operation: Operation,
    pub metadata: Metadata,
    pub hints: Option<Box<MemoryHints>>,
    pub line: usize,
}
