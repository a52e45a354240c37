//! What OpenCL's `printf` has to leave in its buffer: the number of its format, and its arguments.
//!
//! AMDGPUUsage, "Code Object V3 Metadata", gives the layout under `amdhsa.printf`: each argument
//! takes the size that the format's entry declares. Those sizes follow LLVM's
//! `AMDGPUPrintfRuntimeBinding`.

use crate::judges::numeric::subject::TestedFunction;
use crate::languages::ir::{
    Call, CastOp, Flags, Function, Module, Operand, Operation, Type, Value,
};
use crate::semantics::Unmodelled;
use crate::semantics::interpreter::PrintedMessage;
use crate::semantics::interpreter::layout::size;
use crate::support::text::{lossy, static_regex};

const WORD: Type = Type::Int(32);

pub(super) fn message(
    subject: &TestedFunction,
    function: &Function,
    call: &Call,
) -> Result<PrintedMessage, Unmodelled> {
    let mut arguments = call.arguments.iter().map(|(argument, _)| argument);
    let format = arguments.next().and_then(|it| constant_string(subject.module, &it.value));
    let format = format.ok_or_else(|| Unmodelled::new("a `printf` whose format is no constant"))?;
    let format = lossy(format);
    let conversions = static_regex!(r"%%|%[^%cdieEfFgGaAosuxXp]*[cdieEfFgGaAosuxXp]");
    let conversions = conversions.find_iter(&format).map(|it| it.as_str()).filter(|&it| it != "%%");
    let mut message = PrintedMessage { size: 4, contents: Vec::new() };
    let mut sizes = format!("{}:", call.arguments.len() - 1);
    for (argument, conversion) in arguments.zip(conversions) {
        let conversion = conversion.chars().next_back().unwrap_or_default();
        let stored = stored(subject.module, function, argument, conversion)?;
        let size = size(&stored.ty).next_multiple_of(4);
        message.contents.push((message.size, stored));
        message.size += size;
        sizes += &format!("{size}:");
    }
    message.contents.extend(format_number(subject, &sizes, &format).map(|number| (0, number)));
    Ok(message)
}

/// Without its terminator.
fn constant_string<'m>(module: &'m Module, pointer: &Value) -> Option<&'m [u8]> {
    match pointer {
        Value::Global(name) => {
            let global = module.globals.iter().find(|it| it.name == *name && it.is_constant)?;
            match global.initializer.as_ref()? {
                Value::Bytes(bytes) => bytes.split(|&byte| byte == 0).next(),
                Value::Zero => Some(&[]),
                _ => None,
            }
        }
        Value::Expression(_, operation) => match &**operation {
            Operation::GetElementPtr { base, indices, .. }
                if indices.iter().all(|index| index.value == Value::Int(0)) =>
            {
                constant_string(module, &base.value)
            }
            _ => None,
        },
        _ => None,
    }
}

fn stored(
    module: &Module,
    function: &Function,
    argument: &Operand,
    conversion: char,
) -> Result<Operand, Unmodelled> {
    let computed = |operation: Operation| Operand {
        ty: operation.result_type(),
        value: Value::Expression(Flags::empty(), Box::new(operation)),
    };
    let definition = |name| function.instructions().find(|it| it.name.as_ref() == Some(name));
    Ok(match (conversion, &argument.ty, &argument.value) {
        ('s', Type::Pointer(_), pointer) => {
            let text = constant_string(module, pointer)
                .ok_or_else(|| Unmodelled::new("a `printf` of a string that is no constant"))?;
            let bytes = [text, &[0]].concat();
            let ty = Type::Array(bytes.len() as u64, Type::Int(8).into());
            Operand { ty, value: Value::Bytes(bytes) }
        }
        ('f', Type::Double, Value::Double(_)) => {
            computed(Operation::Cast(CastOp::FpTrunc, argument.clone(), Type::Float))
        }
        ('f', Type::Double, Value::Local(name)) => match definition(name).map(|it| &it.operation) {
            Some(Operation::Cast(CastOp::FpExt, narrow, _)) if narrow.ty == Type::Float => {
                narrow.clone()
            }
            _ => argument.clone(),
        },
        (_, ty, _) if size(ty).is_multiple_of(4) => argument.clone(),
        (_, ty, _) if ty.is_integer() => {
            let cast = if "xXuo".contains(conversion) { CastOp::ZExt } else { CastOp::SExt };
            computed(Operation::Cast(cast, argument.clone(), ty.with_element(WORD)))
        }
        (_, ty, _) => return Err(Unmodelled::new(format!("a `printf` of `{ty}`"))),
    })
}

/// llc numbers the calls as it likes, and lists them in the metadata. Of several entries with these
/// sizes and this format, any will do.
fn format_number(subject: &TestedFunction, sizes: &str, format: &str) -> Option<Operand> {
    // The metadata spells some characters by escapes.
    let escapes = static_regex!(r"\\(72|[abfnrv])|[\\:\x07-\x0d]");
    let plain = |text| escapes.replace_all(text, "");
    let metadata = subject.listing.metadata().and_then(|it| it.as_ref().ok());
    let numbers = metadata.iter().flat_map(|it| &it.printf_formats).filter_map(|entry| {
        let (number, rest) = entry.split_once(':')?;
        (plain(rest.strip_prefix(sizes)?) == plain(format)).then(|| number.parse().ok())?
    });
    let either = |one, other| {
        let unknown = Operand { ty: Type::Int(1), value: Value::Undef };
        let select = Operation::Select([unknown, one, other]);
        Operand { ty: WORD, value: Value::Expression(Flags::empty(), Box::new(select)) }
    };
    let numbers = numbers.take(64).map(|number| Operand { ty: WORD, value: Value::Int(number) });
    numbers.reduce(either)
}
