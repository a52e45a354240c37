//! The IR interpreter: one legal execution of a function, and how much of it the IR fixes.
//!
//! A function and all that it calls are [lowered](lower) once, to operations on scalars. Vectors
//! and structs are gone by then. The operations [run](execute) a wave at a time. What the IR leaves
//! open is dealt with in one of three ways:
//!
//! | Freedom | Becomes | In |
//! |---|---|---|
//! | To fuse, to flush, to pick a zero | A choice, which a later run can revise | [`choices`] |
//! | `undef`, poison, a NaN's payload | Bits that are marked as unknown | [`value`] |
//! | `reassoc`, `afn`, `exp` and its kin | An interval that holds every legal result | [`floats`] |
//!
//! As a sanitizer, it takes one legal result of each operation instead, and reports the kernel's
//! own [`faults`], for which it would otherwise discard the run.

mod choices;
mod discard;
mod execute;
mod faults;
mod floats;
mod heap;
mod host;
mod integer;
pub(crate) mod layout;
mod lower;
mod outline;
mod program;
mod races;
mod sites;
mod survey;
mod value;
mod windows;

pub(crate) use choices::{Choice, ChoiceDependencies, ChoiceId, Strategy};
pub(crate) use discard::{AccessEvent, Discard, DiscardKind};
pub(crate) use execute::{
    BoundCheck, ComparedValue, Discarded, Event, Interpreter, Output, OutputPlace, Request,
};
pub(crate) use faults::{BadOperands, DeclaredObject, ExecutionPoint, Pointee, SanitizerFault};
pub(crate) use floats::Leniency;
pub(crate) use host::{HostSetting, IrForm, SanitizerIntrinsic};
pub(crate) use layout::{AddressSpace, Kind};
pub(crate) use lower::{
    Setting, link_local_variables, literal_bits, made_up_local_address, variable_addresses,
};
pub(crate) use outline::{Outline, Visit};
pub(crate) use program::{LoweredProgram, ValueProbe};
pub(crate) use sites::{
    EffectOperand, EffectResult, EffectSite, EffectSites, OperandSource, PrintedMessage,
};
pub(crate) use survey::{InputRole, Survey};
pub(crate) use value::{Permitted, TaggedBits};
pub(crate) use windows::{Window, Windows};

use super::memory::Address;

/// What a launch is given.
pub(crate) trait World {
    /// Sets what each of these lanes gets for one scalar of the parameters.
    fn argument(&self, scalar: usize, lanes: u64, by_lane: &mut [TaggedBits]);

    /// It is asked once for each byte of memory that the IR reads before writing.
    fn content(
        &mut self,
        address: Address,
        kind: Kind,
        role: InputRole,
        work_item: u32,
    ) -> TaggedBits;

    /// Of the bytes from an address on, a bit for each that nothing has set. The sanitizer asks.
    fn unset_bytes(&self, _: Address) -> u64 {
        0
    }
}
