//! Tells IR that is undefined on purpose from IR for which the search has only found no input.
//!
//! Many of LLVM's tests load through `poison`, store to `null` or branch on `undef`, since they ask
//! only which instructions are selected. No checker can say anything about what those compute.

use rustc_hash::FxHashMap;

use crate::judges::numeric::pair::{Pair, reachable};
use crate::languages::ir::{AtomicOp, Convention, Function, Operand, Operation, Type, Value};
use crate::semantics::interpreter::{DiscardKind, Windows};
use crate::support::text::static_regex;

const ON_PURPOSE: &str = "the IR is undefined on purpose";

/// What a value is made from, whatever the inputs are.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Placeholder {
    Null,
    Undef,
    Poison,
}

#[derive(Default)]
struct Placeholders<'f> {
    values: FxHashMap<&'f str, Placeholder>,
    /// What local memory holds, if its variables start undefined and no store reaches any.
    local_memory: Option<Placeholder>,
}

/// What leaves the function without any defined result, whatever the inputs were discarded for.
pub(super) fn without_defined_result(pair: &Pair) -> Option<String> {
    let (line, deed) = pair.program.outline.undefined.filter(|_| has_lines(pair))?;
    Some(format!("{ON_PURPOSE}: line {line} {deed}"))
}

/// For a function that cannot be run: an access through `undef` or `poison` in its first block,
/// which no better model would give a meaning.
pub(in crate::judges::numeric) fn undefined_at_entry(function: &Function) -> Option<String> {
    let (known, entry) =
        (Placeholders::of(function, None), function.blocks.as_ref().ok()?.first()?);
    entry.instructions.iter().find_map(|instruction| {
        let source = known.undefined(&accessed(&instruction.operation)?.value)?;
        Some(format!("{ON_PURPOSE}: line {} uses a pointer from `{source}`", instruction.line))
    })
}

/// For a kernel that has written nothing but its variables: an atomic update of what they start
/// with, if no store sets any.
pub(super) fn update_of_unset_memory(pair: &Pair) -> Option<String> {
    let functions = reachable(pair.subject.module, pair.subject.function);
    let source = unwritten_local_memory(pair, &functions)?;
    let update = functions.iter().flat_map(|it| it.instructions()).find(|it| {
        matches!(&it.operation, Operation::AtomicRmw(op, _, access)
            if *op != AtomicOp::Xchg && access.pointer.ty == Type::Pointer(3))
    })?;
    Some(format!("{ON_PURPOSE}: line {} updates a value from `{source}`", update.line))
}

fn accessed(operation: &Operation) -> Option<&Operand> {
    match operation {
        Operation::Load(_, access)
        | Operation::Store(_, access)
        | Operation::AtomicRmw(_, _, access)
        | Operation::CmpXchg { access, .. } => Some(&access.pointer),
        _ => None,
    }
}

/// The lines of IR that was lifted from MIR are in no file.
fn has_lines(pair: &Pair) -> bool {
    pair.subject.intermediate.is_none_or(|it| it.registers.is_none())
}

/// What the IR does on purpose that has most inputs discarded for this reason. Without a reason,
/// what leaves its results open.
pub(super) fn on_purpose(pair: &Pair, reason: Option<DiscardKind>) -> Option<String> {
    if !has_lines(pair) {
        return None;
    }
    let callees =
        pair.program.survey.callees.iter().filter_map(|it| pair.subject.module.function(it));
    let functions: Vec<_> = [pair.subject.function].into_iter().chain(callees).collect();
    if reason == Some(DiscardKind::Race) {
        let line = matrix_at_one_address(pair.subject.function)?;
        let deed = "has all lanes store their parts of a matrix to one address";
        return Some(format!("{ON_PURPOSE}: line {line} {deed}"));
    }
    let local_memory = unwritten_local_memory(pair, &functions);
    functions.iter().find_map(|function| {
        let known = Placeholders::of(function, local_memory);
        function.instructions().find_map(|instruction| {
            let deed = known.deed(&instruction.operation, reason, &pair.windows)?;
            Some(format!("{ON_PURPOSE}: line {} {deed}", instruction.line))
        })
    })
}

/// The line of a kernel's store of a matrix through an argument. A matrix takes all lanes of a
/// wave and gives each another part, so that is a race in any launch.
fn matrix_at_one_address(function: &Function) -> Option<usize> {
    let matrix = static_regex!(r"^llvm\.amdgcn\.(s?mfmac?\.|s?wmmac?\.|\w+\.(load|read)\.tr)");
    let is_matrix = |name: &str| {
        let source = function.instructions().find(|it| it.name.as_deref() == Some(name));
        source.and_then(|it| it.operation.callee()).is_some_and(|callee| matrix.is_match(callee))
    };
    let is_argument =
        |name: &str| function.instructions().all(|it| it.name.as_deref() != Some(name));
    let store = function.instructions().find(|it| match &it.operation {
        Operation::Store(stored, access) => matches!((&stored.value, &access.pointer.value),
            (Value::Local(value), Value::Local(at)) if is_matrix(value) && is_argument(at)),
        _ => false,
    });
    store.filter(|_| function.convention == Convention::Kernel).map(|it| it.line)
}

fn unwritten_local_memory(pair: &Pair, functions: &[&Function]) -> Option<Placeholder> {
    let may_reach = |ty: &Type| matches!(ty, Type::Pointer(0 | 3));
    let is_written =
        functions.iter().flat_map(|it| it.instructions()).any(|it| match &it.operation {
            Operation::Store(_, access) => may_reach(&access.pointer.ty),
            Operation::Call(call) => {
                call.arguments.iter().any(|(argument, _)| may_reach(&argument.ty))
            }
            _ => false,
        });
    let is_passed = pair.subject.function.parameters.iter().any(|it| it.ty == Type::Pointer(3));
    let variables = pair.subject.module.globals.iter().filter(|global| global.is_local());
    let initial =
        variables.filter_map(|it| Placeholders::default().undefined(it.initializer.as_ref()?));
    initial.max().filter(|_| !is_written && !is_passed)
}

/// Whether its operands say where an intrinsic goes in memory, or which lanes go on.
fn steers(operation: &Operation) -> bool {
    let steering =
        static_regex!(r"^llvm\.(mem|amdgcn\.(kill|wqm\.demote|.*(buffer|atomic|\.lds)))");
    operation.callee().is_some_and(|name| steering.is_match(name))
}

impl<'f> Placeholders<'f> {
    /// Blocks need not stand in the order of their dominance, so this goes round until it settles.
    fn of(function: &'f Function, local_memory: Option<Placeholder>) -> Self {
        let mut known = Self { local_memory, ..Self::default() };
        loop {
            let count = known.values.len();
            for instruction in function.instructions() {
                if let Some((name, it)) =
                    instruction.name.as_deref().zip(known.result(&instruction.operation))
                {
                    known.values.insert(name, it);
                }
            }
            if known.values.len() == count {
                return known;
            }
        }
    }

    /// A zero counts only where it is used as a pointer.
    fn value(&self, value: &Value) -> Option<Placeholder> {
        match value {
            Value::Zero => Some(Placeholder::Null),
            Value::Undef => Some(Placeholder::Undef),
            Value::Poison => Some(Placeholder::Poison),
            Value::Local(name) => self.values.get(name.as_str()).copied(),
            Value::Expression(_, operation) => self.result(operation),
            Value::Members(all) => all.iter().filter_map(|it| self.undefined(&it.value)).max(),
            _ => None,
        }
    }

    fn undefined(&self, value: &Value) -> Option<Placeholder> {
        self.value(value).filter(|&it| it != Placeholder::Null)
    }

    fn result(&self, operation: &Operation) -> Option<Placeholder> {
        let operands = operation.operands().into_iter();
        let of_any = operands.clone().filter_map(|it| self.undefined(it)).max();
        match operation {
            Operation::GetElementPtr { base: from, .. } | Operation::Cast(_, from, _)
                if matches!(from.ty, Type::Pointer(_)) =>
            {
                of_any.or(self.value(&from.value))
            }
            Operation::Load(_, access) | Operation::AtomicRmw(_, _, access)
                if access.pointer.ty == Type::Pointer(3) =>
            {
                of_any.or(self.local_memory)
            }
            // These start from `poison` to build a value that is well defined.
            Operation::InsertElement([_, new, _]) | Operation::InsertValue([_, new], _) => {
                self.undefined(&new.value)
            }
            Operation::ShuffleVector([first, ..]) => self.undefined(&first.value),
            Operation::Freeze(_) | Operation::Alloca { .. } => None,
            _ => of_any,
        }
    }

    fn deed(
        &self,
        operation: &Operation,
        reason: Option<DiscardKind>,
        windows: &Windows,
    ) -> Option<String> {
        let is_null_taken = |pointer: &Type| match pointer {
            Type::Pointer(3) => windows.local.start > 0,
            Type::Pointer(5) => windows.absolute.is_empty(),
            other => *other == Type::Pointer(0),
        };
        use DiscardKind::{Division, OutOfBounds, UndefinedUse, UnknownCallee};
        let (verb, what) = match (reason, operation, accessed(operation)) {
            (Some(UndefinedUse), _, Some(it)) => {
                ("uses a pointer from", self.undefined(&it.value)?)
            }
            // In local and private memory, zero is out of bounds if the compiler has taken it.
            (Some(OutOfBounds), _, Some(it)) if is_null_taken(&it.ty) => {
                ("uses a pointer from", self.value(&it.value)?)
            }
            (
                Some(UndefinedUse),
                Operation::CondBr(on, _) | Operation::Switch { value: on, .. },
                _,
            ) => ("branches on", self.undefined(&on.value)?),
            (Some(UndefinedUse), ..) if steers(operation) => {
                ("calls an intrinsic on", self.result(operation)?)
            }
            (Some(UnknownCallee), Operation::Call(call), _) => ("calls", self.value(&call.callee)?),
            (Some(Division), Operation::Binary(_, [_, by]), _) => {
                ("divides by", self.undefined(&by.value)?)
            }
            (None, Operation::Ret(Some(it)), _) => {
                ("returns a value from", self.undefined(&it.value)?)
            }
            (None, Operation::Store(it, _), _) => {
                ("stores a value from", self.undefined(&it.value)?)
            }
            (None, Operation::Call(call), _) if call.result == Type::Void => {
                ("passes on a value from", self.result(operation)?)
            }
            _ => return None,
        };
        Some(format!("{verb} `{what}`"))
    }
}
