//! Instructions that are compared and not computed, because what they do lies outside the wave.
//!
//! These modules say where such an instruction has its operands, and how the assembler spells its
//! fields. The intrinsics give the same fields as numbers.

mod buffer_format;
mod image;
mod symbols;
#[cfg(test)]
mod tests;

pub(crate) use buffer_format::BufferFormat;
pub(crate) use image::{AddressPart, Dimension, ImageAction, ImageOperation, ImageSuffixes};
pub(crate) use symbols::{CacheBits, CycleCounter, ExportTarget, HardwareField, Message};

use super::chip::Chip;
use super::counter::Queue;
use super::feature::Feature;
use super::memory_model::AccessKind;
use super::operation::RegisterPart;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EffectOperation {
    Image(ImageOperation),
    /// The node's address has this many words.
    IntersectRay(u32),
    Converting(ConvertingAccess),
    Export,
    Interpolate(Interpolation),
    LoadParameter,
    LoadDirect,
    SendMessage {
        halts: bool,
    },
    /// A message whose reply has this many words.
    AskByMessage(u32),
    ReadClock(HardwareClock),
    GetRegister,
    SetRegister,
    /// Global wave sync, by the name of its intrinsic.
    WaveSync {
        name: &'static str,
        has_value: bool,
    },
    OrderedCount,
    AllocateVgprs,
    /// The ID of the wave that is leaving a section of primitive-ordered pixel shading.
    ReadExitingWave,
    /// On a barrier other than the workgroup's. Nothing waits for it here.
    Barrier(BarrierStep),
    CopyTensor {
        is_load: bool,
    },
}

/// The barrier of the whole workgroup, among gfx12's.
pub(crate) const WORKGROUP_BARRIER: i16 = -1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum BarrierStep {
    Signal,
    Wait,
    /// It takes no operand, and means the named barrier that the wave has joined.
    Leave,
    State,
}

/// A buffer access that converts its data, or that reports a fault of a partly resident buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ConvertingAccess {
    pub is_store: bool,
    pub source: FormatSource,
    pub components: u32,
    /// Anything but `Whole` means components of 16 bits, of which the first lies there.
    pub part: RegisterPart,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FormatSource {
    Instruction,
    Resource,
    /// Nothing is converted, and each component has this many bytes.
    Raw(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interpolation {
    pub step: InterpolationStep,
    pub parameters: ParameterSource,
    /// The parameters have 16 bits, and so has the result of the second step.
    pub is_half: bool,
    pub rounds_toward_zero: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum InterpolationStep {
    /// It gives one of the three parameters as it is.
    Move,
    /// P0 + i * P10.
    First,
    /// It adds j * P20.
    Second,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ParameterSource {
    Lds,
    /// But for P0, which a VGPR holds.
    LdsAndRegister,
    /// The first three lanes of each quad hold P0, P10 and P20. RDNA3 12.3.
    Quad,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum HardwareClock {
    Cycles,
    RealTime,
}

impl EffectOperation {
    /// What it does to vector memory, if anything.
    pub fn access(self) -> Option<AccessKind> {
        Some(match self {
            Self::Image(ImageOperation { action: ImageAction::Store, .. })
            | Self::Converting(ConvertingAccess { is_store: true, .. }) => AccessKind::Store,
            Self::Image(ImageOperation { action: ImageAction::Atomic(_), .. }) => {
                AccessKind::Update
            }
            Self::Image(_) | Self::IntersectRay(_) | Self::Converting(_) => AccessKind::Load,
            _ => return None,
        })
    }

    /// How many of its first operands it may write.
    pub fn results(self) -> usize {
        let has_none = matches!(
            self,
            Self::Export
                | Self::SendMessage { .. }
                | Self::SetRegister
                | Self::WaveSync { .. }
                | Self::AllocateVgprs
                | Self::CopyTensor { .. }
                | Self::Barrier(BarrierStep::Signal | BarrierStep::Wait | BarrierStep::Leave)
        );
        usize::from(!has_none && self.access() != Some(AccessKind::Store))
    }

    /// Where it waits to complete. RDNA3 5.6, and RDNA4 5.7.1.
    pub fn queue(self, chip: Chip, returns: bool) -> Option<Queue> {
        let has_own_queues = chip.has(Feature::ImageCounters);
        let only_writes = !returns && self.access() != Some(AccessKind::Load);
        Some(match self {
            Self::Image(it) if has_own_queues && it.passes_the_sampler() => Queue::Sample,
            Self::IntersectRay(_) if has_own_queues => Queue::Hierarchy,
            Self::Image(_) | Self::IntersectRay(_) | Self::Converting(_) => {
                if only_writes && chip.has(Feature::StoreCounter) {
                    Queue::Store
                } else {
                    Queue::Load
                }
            }
            Self::Export | Self::LoadParameter | Self::LoadDirect => Queue::Export,
            // The scalar ALU reads it, on the chips that have replies to messages.
            Self::ReadClock(_) if chip.has(Feature::MessagesWithReplies) => return None,
            Self::SendMessage { .. } | Self::AskByMessage(_) | Self::ReadClock(_) => Queue::Scalar,
            Self::Barrier(BarrierStep::State) => Queue::Scalar,
            Self::WaveSync { .. } | Self::OrderedCount => Queue::Local,
            Self::Interpolate(_)
            | Self::GetRegister
            | Self::SetRegister
            | Self::AllocateVgprs
            | Self::ReadExitingWave
            | Self::Barrier(_)
            | Self::CopyTensor { .. } => {
                return None;
            }
        })
    }
}
