//! The intrinsics of a whole wave: messages, clocks, hardware registers and the global data share.

use super::{RecordedScalar, WORD};
use crate::isa::effect::{
    BarrierStep, CycleCounter, EffectOperation, HardwareClock, HardwareField, Message,
    WORKGROUP_BARRIER,
};
use crate::isa::{Chip, Feature};
use crate::languages::ir::{Convention, Flags, IntPredicate};
use crate::semantics::Unmodelled;
use crate::semantics::effects::EffectRequest;
use crate::semantics::interpreter::integer::Sign;
use crate::semantics::interpreter::layout::{self, Kind};
use crate::semantics::interpreter::lower::calls::Intrinsic;
use crate::semantics::interpreter::lower::{Body, IntrinsicResults, Lowered, ScalarRef};
use crate::semantics::interpreter::program::Primitive;
use crate::semantics::interpreter::sites::{EffectSite, OperandSource};

/// AMDGPUUsage, "Message".
const INTERRUPT: Message = Message(1);
const TIME: Kind = Kind::Int(64);

impl Body<'_, '_> {
    pub(super) fn scalar_intrinsic(&mut self, name: &str, call: &Intrinsic) -> IntrinsicResults {
        let chip = self.builder.setting.chip;
        let request = match (name, self.operation_of(name)) {
            ("s.sendmsg" | "s.sendmsghalt", _) => {
                let message = Message::new(call.immediate(0)?, chip);
                // A hostcall queues its packet with atomics, and then waits for a reply. Only the
                // inputs that get here are lost, so a `printf` on a rare path leaves a verdict.
                if message == INTERRUPT && self.builder.survey().has_atomics {
                    self.perform(Primitive::InterruptHost, &[]);
                    return Ok(Some(Vec::new()));
                }
                if message.frees_vgprs(chip) && name == "s.sendmsg" {
                    return Err(Unmodelled::new("a message of the IR's that frees the VGPRs"));
                }
                EffectRequest::message(message, name != "s.sendmsg", self.uniform_element(call, 1)?)
            }
            ("s.sendmsg.rtn", _) => {
                let words = layout::bits(call.result) as u32 / 32;
                EffectRequest::question(Message::new(call.immediate(0)?, chip), words)
            }
            ("s.getreg" | "s.setreg", _) => {
                let field = HardwareField::new(call.immediate(0)?);
                if field.steers_the_wave(chip) || field == HardwareField::MEMORY_VIOLATION {
                    return Ok(None);
                }
                if name == "s.getreg" {
                    return Ok(Some(vec![self.read_hardware(field, WORD)]));
                }
                let value = self.uniform_element(call, 1)?;
                EffectRequest::hardware_register(field, Some(self.truncated(value, field.bits)))
            }
            ("pops.exiting.wave.id", _) => EffectRequest::exiting_wave(),
            ("s.barrier.signal" | "s.barrier.wait", _) => {
                if call.immediate(0)? as i16 == WORKGROUP_BARRIER {
                    return Ok(None);
                }
                let step =
                    if name.ends_with("wait") { BarrierStep::Wait } else { BarrierStep::Signal };
                self.barrier_request(step, call)?
            }
            (_, Some(EffectOperation::Barrier(step))) => self.barrier_request(step, call)?,
            _ if let Some(EffectOperation::CopyTensor { is_load }) =
                self.operation_of(name.trim_end_matches(".d2")) =>
            {
                return self.copy_tensor(is_load, call).map(|()| Some(Vec::new()));
            }
            (_, Some(EffectOperation::ReadClock(clock))) => EffectRequest::clock(clock),
            (_, Some(EffectOperation::WaveSync { name, has_value })) => {
                let value = has_value.then(|| self.uniform_element(call, 0)).transpose()?;
                let resource = self.uniform_element(call, has_value.into())?;
                EffectRequest::wave_sync(name, self.truncated(resource, 6), value)
            }
            (_, Some(EffectOperation::OrderedCount)) => {
                let offset = ordered_offset(name, call, &self.function.convention, chip)?;
                let m0 = self.uniform_element(call, 0)?;
                EffectRequest::ordered_count(offset, m0, self.element(call, 1)?)
            }
            _ => return Ok(None),
        };
        let answers = self.request(&format!("the `{name}`"), request);
        self.answered(answers, call.result).map(Some)
    }

    /// `llvm.readcyclecounter` and `llvm.readsteadycounter`. A chip without one gives zero.
    pub fn counter_intrinsic(&mut self, name: &str) -> Option<ScalarRef> {
        let setting = self.builder.setting;
        let request = match (name, CycleCounter::of(setting.chip, setting.llvm_major)) {
            ("readcyclecounter", CycleCounter::Clock) => {
                EffectRequest::clock(HardwareClock::Cycles)
            }
            ("readcyclecounter", CycleCounter::Register(field)) => {
                return Some(self.read_hardware(field, TIME));
            }
            ("readcyclecounter", CycleCounter::Words([low, high])) => {
                let [before, low, high] = [high, low, high].map(|it| self.read_hardware(it, WORD));
                let is_steady = self.compare(IntPredicate::Eq, Flags::empty(), [before, high]);
                let zero = self.number(0, WORD);
                let low = self.select(is_steady, low, zero);
                return self.joined(&[low, high], TIME).ok();
            }
            ("readsteadycounter", _) if setting.chip.has(Feature::MessagesWithReplies) => {
                EffectRequest::question(Message::REAL_TIME, 2)
            }
            ("readsteadycounter", _) if self.operation_of("s.memrealtime").is_some() => {
                EffectRequest::clock(HardwareClock::RealTime)
            }
            ("readsteadycounter", _) => return Some(self.number(0, TIME)),
            _ => return None,
        };
        let answers = self.request(&format!("the `{name}`"), request);
        Some(self.answer(answers, 0, TIME))
    }

    fn barrier_request(
        &mut self,
        step: BarrierStep,
        call: &Intrinsic,
    ) -> Lowered<EffectRequest<RecordedScalar>> {
        let number =
            (step != BarrierStep::Leave).then(|| self.uniform_element(call, 0)).transpose()?;
        Ok(EffectRequest::barrier(step, number.map(|it| self.truncated(it, 16))))
    }

    /// All arguments but the last are descriptors.
    fn copy_tensor(&mut self, is_load: bool, call: &Intrinsic) -> Lowered<()> {
        let mut words = Vec::new();
        for index in 0..call.arguments.len().saturating_sub(1) {
            words.extend(self.words(call, index)?);
        }
        words.iter_mut().for_each(|word| word.scalar = self.uniform(word.scalar));
        let request = EffectRequest::tensor(is_load, self.cache_bits(call)?, words);
        let description = "the copy of a tensor".to_owned();
        self.request_at(
            EffectSite { description, copies_tensor: true, ..EffectSite::default() },
            request,
        );
        Ok(())
    }

    /// Whether the wave gets so many.
    pub fn allocate_vgprs(&mut self, count: ScalarRef) -> ScalarRef {
        let count = RecordedScalar { scalar: self.uniform(count), source: OperandSource::Implied };
        let answers = self.request("the request for VGPRs", EffectRequest::vgprs(count));
        self.answer(answers, 0, Kind::BOOL)
    }

    fn read_hardware(&mut self, field: HardwareField, kind: Kind) -> ScalarRef {
        let request = EffectRequest::hardware_register(field, None);
        let answers = self.request("the read of a hardware register", request);
        let word = self.answer(answers, 0, WORD);
        let value = self.resize(word, Sign::Unsigned, Kind::Int(field.bits.into()));
        self.resize(value, Sign::Unsigned, kind)
    }

    fn truncated(&mut self, word: RecordedScalar, bits: u16) -> RecordedScalar {
        let scalar = self.resize(word.scalar, Sign::Unsigned, Kind::Int(bits.into()));
        RecordedScalar { scalar, ..word }
    }
}

/// The offset of `ds_ordered_count`, which holds all that it is to do. RDNA3 13.4.3.
fn ordered_offset(name: &str, call: &Intrinsic, stage: &Convention, chip: Chip) -> Lowered<u32> {
    let (index, release, done) = (call.immediate(5)?, call.immediate(6)?, call.immediate(7)?);
    let stage = match stage {
        _ if !chip.has(Feature::OrderedCountNamesStage) => 0,
        Convention::PixelShader => 1,
        Convention::VertexShader => 2,
        Convention::GeometryShader => 3,
        _ => 0,
    };
    let (swaps, further_words) = (u64::from(name.ends_with("swap")), (index >> 24 & 15).max(1) - 1);
    let upper = release & 1 | (done & 1) << 1 | stage << 2 | swaps << 4 | further_words << 6;
    Ok((upper << 8 | (index & 63) << 2) as u32)
}
