//! The `llvm.amdgcn` intrinsics of one work-item. AMDGPUUsage, "LLVM IR Intrinsics".

use super::atomics::AtomicDenormals;
use super::calls::Intrinsic;
use super::floats::{applied, format_of};
use super::memory::MemoryOperand;
use super::{Body, IntrinsicResults, Lowered, ScalarRef, Setting, malformed};
use crate::isa::alu::ValueType;
use crate::isa::effect::WORKGROUP_BARRIER;
use crate::isa::float::Format;
use crate::isa::{Feature, LaneFunction};
use crate::languages::ir::{AtomicOp, Flags, IntPredicate, Value};
use crate::semantics::Unmodelled;
use crate::semantics::history::BarrierHalf;
use crate::semantics::interpreter::floats::{
    Accuracy, Elementary, Extremum, MathFunction, ResultKind, Underflow,
};
use crate::semantics::interpreter::integer::Sign;
use crate::semantics::interpreter::layout::{self, AddressSpace, Kind, parts};
use crate::semantics::interpreter::program::{AddressForm, AsyncStep, DispatchValue, Primitive};
use crate::semantics::interpreter::value::{Provenance, StateValue};
use crate::semantics::interpreter::windows::Window;
use crate::semantics::launch::{
    DISPATCH_ADDRESS, DISPATCH_ID, IMAGE_ADDRESS, KERNARG_ADDRESS, QUEUE_ADDRESS,
};
use crate::semantics::memory::{LOCAL_APERTURE, PRIVATE_APERTURE};

/// They change when things happen, and no value.
const TIMING: &[&str] = &[
    "s.sleep",
    "s.sleep.var",
    "s.nop",
    "s.setprio",
    "s.incperflevel",
    "s.decperflevel",
    "s.waitcnt",
    "s.wait.loadcnt",
    "s.wait.storecnt",
    "s.wait.dscnt",
    "s.wait.kmcnt",
    "s.wait.expcnt",
    "s.wait.samplecnt",
    "s.wait.bvhcnt",
    "s.wait.tensorcnt",
    "s.wait.event.export.ready",
    "s.setprio.inc.wg",
    "s.monitor.sleep",
    "flat.prefetch",
    "global.prefetch",
    "s.dcache.inv",
    "s.dcache.inv.vol",
    "s.dcache.wb",
    "s.dcache.wb.vol",
    "s.prefetch.data",
    "s.buffer.prefetch.data",
    "s.ttracedata",
    "s.ttracedata.imm",
    "buffer.wbinvl1.sc",
    "buffer.wbinvl1",
    "buffer.wbinvl1.vol",
    "sched.barrier",
    "sched.group.barrier",
    "iglp.opt",
    // It only marks where an `unreachable` stood.
    "unreachable",
];

pub(super) fn axis(name: &str, prefix: &str) -> Option<usize> {
    ["x", "y", "z"].into_iter().position(|axis| name.strip_prefix(prefix) == Some(axis))
}

/// With the modifiers that the intrinsic's constant arguments stand for.
fn configured(function: LaneFunction, name: &str, call: &Intrinsic) -> Lowered<LaneFunction> {
    let function = match name {
        "bitop3" => function.with_immediate(call.immediate(3)?),
        "sudot4" | "sudot8" => {
            function.with_immediate(call.immediate(0)? & 1 | (call.immediate(2)? & 1) << 1)
        }
        "sdot4" | "sdot8" => function.with_immediate(0b11),
        _ => function,
    };
    let has_clamp = (name.contains("dot") || name.contains("add.m")) && call.arguments.len() > 3;
    let clamps = has_clamp && call.immediate(call.arguments.len() - 1)? != 0;
    Ok(if clamps { function.clamped() } else { function })
}

impl Body<'_, '_> {
    /// `None` if there is none of that name.
    pub fn amdgcn_intrinsic(&mut self, name: &str, call: &Intrinsic) -> IntrinsicResults {
        let families = [
            Self::dispatch_intrinsic,
            Self::cluster_intrinsic,
            Self::approximation,
            Self::mode_intrinsic,
            Self::flagless_intrinsic,
            Self::instruction_intrinsic,
            Self::matrix_intrinsic,
            Self::expanded_intrinsic,
        ];
        for family in families {
            if let Some(results) = family(self, name, call)? {
                return Ok(Some(results));
            }
        }
        Ok(None)
    }

    /// Those that read no fast-math flags. Any that the call has still speak of its result.
    fn flagless_intrinsic(&mut self, name: &str, call: &Intrinsic) -> IntrinsicResults {
        let families = [
            Self::conversion_intrinsic,
            Self::old_atomic,
            Self::cooperative_atomic,
            Self::buffer_intrinsic,
            Self::async_copy,
            Self::hinted_load,
            Self::lane_intrinsic,
            Self::transposing_load,
        ];
        let flags = call.with.flags;
        for family in families {
            let Some(mut results) = family(self, name, call)? else { continue };
            if !flags.is_empty() {
                results.iter_mut().for_each(|it| *it = self.restrict_by_flags(*it, flags));
            }
            return Ok(Some(results));
        }
        Ok(None)
    }

    fn dispatch_intrinsic(&mut self, name: &str, call: &Intrinsic) -> IntrinsicResults {
        let (setting, word) = (self.builder.setting, Kind::Int(32));
        let mut pointer = |address: u64| {
            let provenance = Provenance::Window(Window::Dispatch);
            let value = StateValue { provenance, ..StateValue::exact(address.into()) };
            self.builder.constant(value, Kind::Pointer(AddressSpace::Global))
        };
        let result = match (name, axis(name, "workitem.id."), axis(name, "workgroup.id.")) {
            ("dispatch.ptr", ..) => pointer(DISPATCH_ADDRESS),
            ("queue.ptr", ..) => pointer(QUEUE_ADDRESS),
            ("implicitarg.ptr", ..) => pointer(setting.implicit_arguments),
            ("kernarg.segment.ptr", ..) => pointer(KERNARG_ADDRESS),
            ("dispatch.id", ..) => self.number(DISPATCH_ID.into(), Kind::Int(64)),
            ("wavefrontsize", ..) => self.number(setting.wave_size.into(), word),
            (_, Some(axis), _) => {
                self.builder.survey().reads_item_id[axis] = true;
                self.emit(Primitive::Dispatch(DispatchValue::ItemId(axis)), &[], word)
            }
            (.., Some(axis)) => {
                self.builder.survey().reads_group_id[axis] = true;
                self.emit(Primitive::Dispatch(DispatchValue::GroupId(axis)), &[], word)
            }
            ("wave.id", ..) => {
                let survey = self.builder.survey();
                (survey.reads_item_id[0], survey.is_cooperative) = (true, true);
                self.emit(Primitive::Dispatch(DispatchValue::Wave), &[], word)
            }
            // Only the upper half is known, since the compiler places the instruction.
            ("s.getpc", ..) => {
                self.builder.survey().reads_pc = true;
                let halves = [self.undef(word), self.number((IMAGE_ADDRESS >> 32).into(), word)];
                self.joined(&halves, Kind::Int(64))?
            }
            ("dead", ..) => return self.value(call.result, &Value::Poison).map(Some),
            ("is.private", ..) if setting.chip.has(Feature::GloballyAddressableScratch) => {
                self.is_in_scratch(call)?
            }
            ("is.shared" | "is.private", ..) => {
                let aperture = if name == "is.shared" { LOCAL_APERTURE } else { PRIVATE_APERTURE };
                let pointer = self.single(call.first::<1>()?[0])?;
                let address = self.cast_pointer(pointer, Kind::Int(64));
                let upper = self.reinterpret(&[address], [word; 2])?[1];
                let pair = [upper, self.number(aperture.into(), word)];
                self.compare(IntPredicate::Eq, Flags::empty(), pair)
            }
            ("addrspacecast.nonnull", ..) => {
                let pointer = self.single(call.first::<1>()?[0])?;
                self.cast_pointer_unless_null(pointer, Kind::of(call.result)?)
            }
            ("asyncmark" | "wait.asyncmark", ..) => {
                let (step, count) = match name {
                    "asyncmark" => (AsyncStep::Mark, 0),
                    _ => (AsyncStep::Wait((call.immediate(0)? as u16).into()), 1),
                };
                if call.immediate(count).is_ok_and(|omitted| omitted != 0) {
                    return Err(Unmodelled::new("a mark for only some asynchronous operations"));
                }
                self.perform(Primitive::Async(step), &[]);
                return Ok(Some(Vec::new()));
            }
            (
                "global.load.lds" | "load.to.lds" | "global.load.async.lds" | "load.async.to.lds",
                ..,
            ) => {
                let [source] = call.first()?;
                let locate = |body: &mut Self, ty: &_| {
                    body.locate(source, ty, Some(layout::size(ty).min(4)))
                };
                return self
                    .copy_to_local(call, (call.immediate(3)?, name.contains("async")), locate)
                    .map(|()| Some(Vec::new()));
            }
            ("wave.barrier", ..) => {
                let survey = self.builder.survey();
                (survey.is_cooperative, survey.has_wave_barriers) = (true, true);
                self.perform(Primitive::WaveBarrier, &[]);
                return Ok(Some(Vec::new()));
            }
            // Both sides run the waves in their order.
            ("s.barrier.signal.isfirst", ..) => {
                if call.immediate(0)? as i16 != WORKGROUP_BARRIER {
                    return Err(Unmodelled::new(
                        "which wave is first at a barrier of another kind",
                    ));
                }
                self.builder.survey().is_cooperative = true;
                let wave = self.emit(Primitive::Dispatch(DispatchValue::Wave), &[], word);
                let pair = [wave, self.number(0, word)];
                let is_first = self.compare(IntPredicate::Eq, Flags::empty(), pair);
                self.barrier(BarrierHalf::Signal);
                is_first
            }
            ("s.barrier" | "s.barrier.signal" | "s.barrier.wait", ..) => {
                if !name.ends_with("wait") {
                    self.barrier(BarrierHalf::Signal);
                }
                if !name.ends_with("signal") {
                    self.barrier(BarrierHalf::Wait);
                }
                return Ok(Some(Vec::new()));
            }
            _ => return Ok(TIMING.contains(&name).then(Vec::new)),
        };
        Ok(Some(vec![result]))
    }

    /// What R600 kernels read of their launch. It lies before the arguments, under the bare triple.
    pub fn legacy_header(&mut self, field: &str, call: &Intrinsic) -> IntrinsicResults {
        let mut rows = ["ngroups.", "global.size.", "local.size."].into_iter().enumerate();
        let Some(word) = rows.find_map(|(row, prefix)| Some(3 * row + axis(field, prefix)?)) else {
            return Ok(None);
        };
        let address = self.number(
            (KERNARG_ADDRESS + 4 * word as u64).into(),
            Kind::Pointer(AddressSpace::Global),
        );
        let location =
            MemoryOperand::new(AddressForm::Pointer(AddressSpace::Global), vec![address], 4);
        self.load_from(&location, call.result).map(Some)
    }

    fn cast_pointer_unless_null(&mut self, pointer: ScalarRef, to: Kind) -> ScalarRef {
        let null = if pointer.kind.bits() == 32 { u128::MAX } else { 0 };
        let pair = [pointer, self.number(null, pointer.kind)];
        let is_null = self.compare(IntPredicate::Eq, Flags::empty(), pair);
        let (cast, poison) = (self.cast_pointer(pointer, to), self.poison(to));
        self.select(is_null, poison, cast)
    }

    /// The instructions that the manuals specify to an ulp. The f32 ones flush denormals.
    fn approximation(&mut self, name: &str, call: &Intrinsic) -> IntrinsicResults {
        let function = match name {
            "rcp" => MathFunction::Div,
            "sqrt" => MathFunction::Sqrt,
            "rsq" => MathFunction::Elementary(Elementary::Rsq),
            "log" => MathFunction::Elementary(Elementary::Log2),
            "exp2" => MathFunction::Elementary(Elementary::Exp2),
            _ => return Ok(None),
        };
        let results = self.map(call.first()?, |body, [operand]| {
            let format = format_of(operand)?;
            let Setting { chip, mode, approximates_as_chip, .. } = body.builder.setting;
            if approximates_as_chip
                && let Some(own) = LaneFunction::of_approximation(name, format, chip, mode)
            {
                return Ok(body.emit(Primitive::Instruction(own), &[operand], operand.kind));
            }
            let operands = [body.float_constant(1.0, format), operand];
            let form = applied(function, &operands[usize::from(name != "rcp")..]);
            let flags = body.flags_of(call.with);
            let accuracy = match format {
                _ if flags.contains(Flags::AFN) => Accuracy::approximate(format),
                Format::F64 => Accuracy::approximate(format),
                Format::F32 => Accuracy { underflow: Underflow::MayFlush, ..Accuracy::within(1.0) },
                Format::F16 | Format::Bf16 => Accuracy::within(1.0),
            };
            Ok(body.emit_forms(vec![form], flags, ResultKind::Approximate(format, accuracy)))
        });
        results.map(Some)
    }

    /// All 48 bits of a product, where `factors` is `u24` or `i24`.
    fn wide_product(&mut self, factors: &str, operands: &[ScalarRef]) -> IntrinsicResults {
        let (setting, mut words) = (self.builder.setting, Vec::new());
        for name in [format!("mul.{factors}"), format!("mulhi.{factors}")] {
            let word =
                LaneFunction::of_intrinsic(&name, ValueType::Bits(32), setting.chip, setting.mode);
            let word = Primitive::Instruction(word.ok_or_else(malformed)?);
            words.push(self.emit(word, operands, Kind::Int(32)));
        }
        Ok(Some(vec![self.joined(&words, Kind::Int(64))?]))
    }

    /// Those for which llc emits several instructions, one of them an approximation.
    fn expanded_intrinsic(&mut self, name: &str, call: &Intrinsic) -> IntrinsicResults {
        let results = match name {
            // Where it is no instruction, a minimum and a maximum clamp it, and so a NaN is lost.
            "rsq.clamp" => {
                let mut root = self.approximation("rsq", call)?.ok_or_else(malformed)?[0];
                let (format, how) = (format_of(root)?, Extremum::Number);
                for (function, sign) in
                    [(MathFunction::Min(how), 1.0), (MathFunction::Max(how), -1.0)]
                {
                    let limit = self.float_constant(sign * format.largest(), format);
                    root = self.function(function, &[root, limit], call.with)?;
                }
                vec![root]
            }
            // It stands for an `fdiv` that may be 2.5 ulps off, in a mode that flushes denormals.
            "fdiv.fast" => self.map(call.first()?, |body, pair: [_; 2]| {
                let accuracy = Accuracy { ulps: 2.5, ..Accuracy::apart_from_denormals() };
                let result = ResultKind::Approximate(format_of(pair[0])?, accuracy);
                let flags = body.flags_of(call.with);
                Ok(body.emit_forms(vec![applied(MathFunction::Div, &pair)], flags, result))
            })?,
            _ => return Ok(None),
        };
        Ok(Some(results))
    }

    fn instruction_intrinsic(&mut self, name: &str, call: &Intrinsic) -> IntrinsicResults {
        let Some(count) = LaneFunction::operand_count(name) else { return Ok(None) };
        let mut operands = Vec::new();
        // These two give each vector's sign before it.
        let places: &[usize] = if name.starts_with("sudot") { &[1, 3, 4] } else { &[0, 1, 2, 3] };
        for &place in &places[..count] {
            let argument = call.arguments.get(place).ok_or_else(malformed)?;
            let scalars = self.operand(argument)?;
            let whole = match scalars[..] {
                [single] => self.restrict_by_flags(single, call.with.flags),
                _ => self
                    .joined(&scalars, Kind::Int(layout::bits(&argument.ty).clamp(1, 64) as u32))?,
            };
            operands.push(if name.starts_with("s.") { self.uniform(whole) } else { whole });
        }
        if let Some(factors) = name.strip_prefix("mul.").filter(|_| layout::bits(call.result) == 64)
        {
            return self.wide_product(factors, &operands);
        }
        let is_odd = name.ends_with("24") && layout::bits(call.result) != 32;
        if is_odd || (name.ends_with("bfe") && operands[0].kind.bits() != 32) {
            return Err(Unmodelled::new(format!("this form of `llvm.amdgcn.{name}`")));
        }
        if name.ends_with("bfe") {
            // The scalar and the vector instruction differ in a field of 32 bits or more.
            operands[2] = self.restrict_to_ranges(operands[2], &[0, 32]);
        }
        let (setting, first) = (self.builder.setting, operands[0].kind);
        let first = first.format().map_or(ValueType::Bits(first.bits()), ValueType::Float);
        let Some(function) = LaneFunction::of_intrinsic(name, first, setting.chip, setting.mode)
        else {
            return Ok(None);
        };
        let function = configured(function, name, call)?;
        let kinds: Vec<_> = parts(call.result)?.iter().map(|part| part.kind).collect();
        let kind = match kinds[..] {
            [Kind::Int(16)] => Kind::Int(32),
            [single] => single,
            _ => Kind::Int(layout::bits(call.result) as u32),
        };
        let result = self.emit(Primitive::Instruction(function), &operands, kind);
        Ok(Some(match kinds[..] {
            [single @ Kind::Int(_)] => vec![self.resize(result, Sign::Unsigned, single)],
            [_] => vec![self.restrict_by_flags(result, call.with.flags)],
            _ => self.reinterpret(&[result], kinds)?,
        }))
    }

    /// Those that later versions of LLVM upgrade to `atomicrmw`.
    fn old_atomic(&mut self, name: &str, call: &Intrinsic) -> IntrinsicResults {
        let op = match name.trim_end_matches(".num") {
            "atomic.inc" => AtomicOp::UincWrap,
            "atomic.dec" => AtomicOp::UdecWrap,
            "global.atomic.csub" => AtomicOp::UsubSat,
            "ds.fadd" | "flat.atomic.fadd" | "global.atomic.fadd" => AtomicOp::Fadd,
            "ds.fmin" | "flat.atomic.fmin" | "global.atomic.fmin" => AtomicOp::Fmin,
            "ds.fmax" | "flat.atomic.fmax" | "global.atomic.fmax" => AtomicOp::Fmax,
            _ => return Ok(None),
        };
        let [pointer, value] = call.first()?;
        if name.contains(".f") && Kind::of(value.ty.element())?.format().is_none() {
            return Err(Unmodelled::new("a float atomic on integers"));
        }
        let location = self.locate(pointer, &value.ty, None)?;
        self.update(location, op, value, AtomicDenormals::Unspecified).map(Some)
    }
}
