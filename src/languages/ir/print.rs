//! Prints the syntax tree as IR that LLVM 15 and later read.

use std::fmt::{Display, Formatter, Result, from_fn};

use itertools::Itertools;

use super::{
    Atomic, Attribute, Attributes, Call, Convention, Flags, Function, Global, Instruction,
    MemoryAccess, Metadata, Module, Operand, Operation, SyncScope, Type, Value,
};
use crate::support::text::static_regex;

fn quoted(bytes: &[u8]) -> impl Display {
    let escaped = bytes.iter().format_with("", |&byte, put| match byte {
        b' '..=b'~' if !b"\"\\".contains(&byte) => put(&char::from(byte)),
        _ => put(&format_args!("\\{byte:02X}")),
    });
    format!("\"{escaped}\"")
}

/// Without its sigil, and quoted if it has to be.
pub(super) fn name(text: &str) -> impl Display {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-$._".contains(&byte);
    let is_number = text.bytes().all(|byte| byte.is_ascii_digit());
    let is_word = text.bytes().all(is_plain) && !text.starts_with(|c: char| c.is_ascii_digit());
    if is_number || is_word { text.to_owned() } else { quoted(text.as_bytes()).to_string() }
}

/// The item between two pieces of text, or nothing.
fn optional(before: &str, item: Option<impl Display>, after: &str) -> impl Display {
    from_fn(move |f| item.as_ref().map_or(Ok(()), |item| write!(f, "{before}{item}{after}")))
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::Half => f.write_str("half"),
            Self::BFloat => f.write_str("bfloat"),
            Self::Float => f.write_str("float"),
            Self::Double => f.write_str("double"),
            Self::Pointer(0) => f.write_str("ptr"),
            Self::Pointer(space) => write!(f, "ptr addrspace({space})"),
            Self::Vector(count, element) => write!(f, "<{count} x {element}>"),
            Self::Array(count, element) => write!(f, "[{count} x {element}]"),
            Self::Struct { members, is_packed } => {
                let [open, close] = if *is_packed { ["<{", "}>"] } else { ["{", "}"] };
                write!(f, "{open} {} {close}", members.iter().format(", "))
            }
            Self::Other(name) => f.write_str(name),
        }
    }
}

/// How a constant is written depends on its type.
fn value(value: &Value, ty: &Type) -> impl Display {
    from_fn(move |f| match (value, ty) {
        (Value::Local(local), _) => write!(f, "%{}", name(local)),
        (Value::Global(global), _) => write!(f, "@{}", name(global)),
        (Value::Int(integer), _) => write!(f, "{integer}"),
        (Value::LongInt(digits), _) => f.write_str(digits),
        // LLVM takes a decimal only if the type holds it exactly.
        (Value::Double(double), _) if (double * 64.0).fract() == 0.0 && double.abs() < 1e9 => {
            write!(f, "{double:?}")
        }
        (Value::Double(double), _) => write!(f, "0x{:016X}", double.to_bits()),
        (Value::FloatBits(bits), Type::Half) => write!(f, "0xH{bits:04X}"),
        (Value::FloatBits(bits), Type::BFloat) => write!(f, "0xR{bits:04X}"),
        (Value::FloatBits(bits), _) => write!(f, "f0x{bits:X}"),
        (Value::Zero, Type::Int(_)) => f.write_str("0"),
        (Value::Zero, Type::Pointer(_)) => f.write_str("null"),
        (Value::Zero, _) => f.write_str("zeroinitializer"),
        (Value::Undef, _) => f.write_str("undef"),
        (Value::Poison, _) => f.write_str("poison"),
        (Value::Members(members), _) => {
            let [open, close] = match ty {
                Type::Vector(..) => ["<", ">"],
                Type::Array(..) => ["[", "]"],
                Type::Struct { is_packed: true, .. } => ["<{", "}>"],
                _ => ["{", "}"],
            };
            write!(f, "{open}{}{close}", members.iter().format(", "))
        }
        (Value::Splat(element), _) => write!(f, "splat ({element})"),
        (Value::Bytes(bytes), _) => write!(f, "c{}", quoted(bytes)),
        (Value::MetadataNode(text), _) => write!(f, "!{{!{}}}", quoted(text.as_bytes())),
        (Value::Metadata(text), _) => write!(f, "!{}", quoted(text.as_bytes())),
        (Value::Assembly(assembly), _) => {
            let [template, constraints] =
                [&assembly.template, &assembly.constraints].map(|it| quoted(it.as_bytes()));
            let effects = if assembly.has_side_effects { " sideeffect" } else { "" };
            write!(f, "asm{effects} {template}, {constraints}")
        }
        (Value::Expression(flags, operation), _) => match &**operation {
            Operation::Binary(op, [a, b]) => write!(f, "{op}{flags} ({a}, {b})"),
            Operation::ICmp(predicate, [a, b]) => write!(f, "icmp {predicate} ({a}, {b})"),
            Operation::FCmp(predicate, [a, b]) => write!(f, "fcmp {predicate} ({a}, {b})"),
            other => {
                let (opcode, rest) = opcode_and_operands(other);
                write!(f, "{opcode}{flags} ({rest})")
            }
        },
    })
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "{} {}", self.ty, value(&self.value, &self.ty))
    }
}

/// Each with a space before it, as attributes have too.
impl Display for Flags {
    fn fmt(&self, f: &mut Formatter) -> Result {
        self.iter_names().try_for_each(|(flag, _)| write!(f, " {}", flag.to_lowercase()))
    }
}

impl Display for Attributes {
    fn fmt(&self, f: &mut Formatter) -> Result {
        self.0.iter().try_for_each(|attribute| match attribute {
            Attribute::Word(word) => write!(f, " {word}"),
            Attribute::Text { key, value, .. } => {
                write!(f, " {}={}", quoted(key.as_bytes()), quoted(value.as_bytes()))
            }
            Attribute::Align(bytes) => write!(f, " align {bytes}"),
            Attribute::Passed(passing, ty) => write!(f, " {passing}({ty})"),
            Attribute::Range(ty, [start, end]) => write!(f, " range({ty} {start}, {end})"),
            Attribute::NoFpClass(classes) => write!(f, " nofpclass({})", classes.bits()),
            // `memory(argmem: read)` has a label, whose colon must follow it at once.
            Attribute::Applied { name, arguments } => {
                write!(f, " {name}{}", arguments.replace(" :", ":"))
            }
        })
    }
}

fn attachments(metadata: &Metadata, separator: &str) -> impl Display {
    metadata.0.iter().format_with("", move |(name, node), put| {
        put(&format_args!("{separator}!{name} !{{{}}}", node.iter().format(", ")))
    })
}

impl Display for Atomic {
    fn fmt(&self, f: &mut Formatter) -> Result {
        if self.scope != SyncScope::default() {
            write!(f, "syncscope({}) ", quoted(self.scope.name().as_bytes()))?;
        }
        write!(f, "{}{}", self.ordering, optional(" ", self.failure_ordering, ""))
    }
}

fn memory_operands(access: &MemoryAccess, operands: std::fmt::Arguments) -> String {
    let volatile = if access.is_volatile { "volatile " } else { "" };
    let ordering = optional(" ", access.atomic.as_ref(), "");
    format!("{volatile}{operands}{ordering}{}", optional(", align ", access.align, ""))
}

/// With a space before it. The default is left out.
fn stated(convention: &Convention) -> impl Display {
    optional(" ", Some(convention).filter(|it| **it != Convention::C), "")
}

fn call(call: &Call) -> String {
    let Call { convention, result, result_attributes, callee, arguments, attributes } = call;
    let arguments = arguments.iter().format_with(", ", |(operand, attributes), put| {
        put(&format_args!("{}{attributes} {}", operand.ty, value(&operand.value, &operand.ty)))
    });
    let callee = value(callee, &Type::Pointer(0));
    let stated = stated(convention);
    let text = format!("{stated}{result_attributes} {result} {callee}({arguments}){attributes}");
    text.trim_start().to_owned()
}

/// The two parts between which the flags go.
fn opcode_and_operands(operation: &Operation) -> (String, String) {
    let list = |operands: &[Operand]| operands.iter().join(", ");
    let pair = |[a, b]: &[Operand; 2]| format!("{a}, {}", value(&b.value, &b.ty));
    let label = |block: &String| format!("label %{}", name(block));
    let atomic = |access: &MemoryAccess| if access.atomic.is_some() { " atomic" } else { "" };
    let (opcode, operands): (&str, _) = match operation {
        Operation::FNeg(operand) => ("fneg", operand.to_string()),
        Operation::Freeze(operand) => ("freeze", operand.to_string()),
        Operation::Binary(op, operands) => (&op.to_string(), pair(operands)),
        Operation::ICmp(predicate, both) => ("icmp", format!("{predicate} {}", pair(both))),
        Operation::FCmp(predicate, both) => ("fcmp", format!("{predicate} {}", pair(both))),
        Operation::Cast(op, operand, ty) => (&op.to_string(), format!("{operand} to {ty}")),
        Operation::Select(operands) => ("select", list(operands)),
        Operation::Phi(ty, incoming) => {
            let pairs = incoming.iter().format_with(", ", |(taken, block), put| {
                put(&format_args!("[ {}, %{} ]", value(taken, ty), name(block)))
            });
            ("phi", format!("{ty} {pairs}"))
        }
        Operation::ExtractElement(operands) => ("extractelement", list(operands)),
        Operation::InsertElement(operands) => ("insertelement", list(operands)),
        Operation::ShuffleVector(operands) => ("shufflevector", list(operands)),
        Operation::ExtractValue(whole, path) => {
            ("extractvalue", format!("{whole}, {}", path.iter().format(", ")))
        }
        Operation::InsertValue(operands, path) => {
            ("insertvalue", format!("{}, {}", list(operands), path.iter().format(", ")))
        }
        Operation::Alloca { ty, count, align, space } => {
            let (count, align) =
                (optional(", ", count.as_ref(), ""), optional(", align ", *align, ""));
            ("alloca", format!("{ty}{count}{align}, addrspace({space})"))
        }
        Operation::GetElementPtr { ty, base, indices } => {
            ("getelementptr", format!("{ty}, {}", [base].into_iter().chain(indices).format(", ")))
        }
        Operation::Load(ty, access) => (
            &format!("load{}", atomic(access)),
            memory_operands(access, format_args!("{ty}, {}", access.pointer)),
        ),
        Operation::Store(stored, access) => (
            &format!("store{}", atomic(access)),
            memory_operands(access, format_args!("{stored}, {}", access.pointer)),
        ),
        Operation::AtomicRmw(op, operand, access) => (
            "atomicrmw",
            memory_operands(access, format_args!("{op} {}, {operand}", access.pointer)),
        ),
        Operation::CmpXchg { expected, new, is_weak, access } => (
            if *is_weak { "cmpxchg weak" } else { "cmpxchg" },
            memory_operands(access, format_args!("{}, {expected}, {new}", access.pointer)),
        ),
        Operation::Fence(atomic) => ("fence", atomic.to_string()),
        Operation::Call(called) => ("call", call(called)),
        Operation::Ret(None) => ("ret", "void".to_owned()),
        Operation::Ret(Some(operand)) => ("ret", operand.to_string()),
        Operation::Br(target) => ("br", label(target)),
        Operation::CondBr(condition, [then, otherwise]) => {
            ("br", format!("{condition}, {}, {}", label(then), label(otherwise)))
        }
        Operation::Switch { value, default, cases } => {
            let cases = cases.iter().map(|(case, target)| format!("{case}, {}", label(target)));
            ("switch", format!("{value}, {} [ {} ]", label(default), cases.format(" ")))
        }
        Operation::Unreachable => ("unreachable", String::new()),
    };
    (opcode.to_owned(), operands)
}

impl Operation {
    /// Its opcode, or the intrinsic that it calls, without any type.
    pub fn stem(&self) -> String {
        let types = static_regex!(r"(\.(v[0-9]+)?(i|b?f|p)[0-9]+)*$");
        let intrinsic = self.callee().map(|name| types.replace(name, "").into_owned());
        intrinsic.unwrap_or_else(|| opcode_and_operands(self).0)
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let result = optional("%", self.name.as_deref().map(name), " = ");
        let (opcode, operands) = opcode_and_operands(&self.operation);
        write!(f, "{result}{opcode}{} {operands}{}", self.flags, attachments(&self.metadata, ", "))
    }
}

impl Display for Global {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let Self { qualifiers, space, ty, .. } = self;
        let kind = if self.is_constant { "constant" } else { "global" };
        let initializer = self.initializer.as_ref().map(|initializer| value(initializer, ty));
        write!(f, "@{} ={qualifiers} addrspace({space}) {kind} {ty}", name(&self.name))?;
        write!(f, "{}{}", optional(" ", initializer, ""), optional(", align ", self.align, ""))
    }
}

/// A function whose body could not be read is printed as a declaration.
impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let blocks = self.blocks.as_deref().unwrap_or_default();
        let parameters = self.parameters.iter().format_with(", ", |parameter, put| {
            put(&format_args!(
                "{}{} %{}",
                parameter.ty,
                parameter.attributes,
                name(&parameter.name)
            ))
        });
        let (linkage, of_result) = self.qualifiers.clone().split_linkage();
        let keyword = if blocks.is_empty() { "declare" } else { "define" };
        write!(f, "{keyword}{linkage}{}{of_result} {}", stated(&self.convention), self.result)?;
        write!(f, " @{}({parameters}){}", name(&self.name), self.attributes)?;
        if blocks.is_empty() {
            return Ok(());
        }
        writeln!(f, "{} {{", attachments(&self.metadata, " "))?;
        for block in blocks {
            writeln!(f, "{}:\n  {}", name(&block.label), block.instructions.iter().format("\n  "))?;
        }
        f.write_str("}")
    }
}

impl Attributes {
    /// What goes before a function's convention, and what goes after it.
    fn split_linkage(self) -> (Self, Self) {
        let (linkage, of_result) = self.0.into_iter().partition(Attribute::is_linkage);
        (Self(linkage), Self(of_result))
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "{}", optional("target triple = \"", self.triple.as_ref(), "\"\n"))?;
        self.globals.iter().try_for_each(|global| writeln!(f, "{global}"))?;
        self.functions.iter().try_for_each(|function| writeln!(f, "\n{function}"))
    }
}
