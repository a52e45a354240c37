//! What the runtime knows of a kernel: its metadata and its descriptor.
//!
//! It copies each argument to where the metadata says, so the launch here does too. What no launch
//! could show, such as a segment that is too small, is a fault whatever the input.

use crate::judges::numeric::subject::TestedFunction;
use crate::languages::assembly::metadata::{Argument, Kernel};
use crate::languages::ir::Parameter;
use crate::model::{Defect, WrongValue};
use crate::semantics::emulator::KernelDescriptor;

/// Where the code looks for those that the launch fills in, from the first hidden argument on.
const HIDDEN_OFFSETS: [(&str, u64); 13] = [
    ("hidden_block_count_x", 0),
    ("hidden_block_count_y", 4),
    ("hidden_block_count_z", 8),
    ("hidden_group_size_x", 12),
    ("hidden_group_size_y", 14),
    ("hidden_group_size_z", 16),
    ("hidden_remainder_x", 18),
    ("hidden_remainder_y", 20),
    ("hidden_remainder_z", 22),
    ("hidden_grid_dims", 64),
    ("hidden_private_base", 192),
    ("hidden_shared_base", 196),
    ("hidden_queue_ptr", 200),
];

/// A parameter, where the IR's own layout has it.
pub(super) struct KernargSlot<'a> {
    pub parameter: &'a Parameter,
    pub offset: u64,
    /// Without padding.
    pub bytes: u64,
}

pub(in crate::judges::numeric) struct Runtime<'a> {
    /// `None` if the listing has no metadata that can be read.
    kernel: Option<Result<&'a Kernel, String>>,
}

impl<'a> Runtime<'a> {
    pub fn of(subject: &TestedFunction<'a>) -> Self {
        let metadata = subject.listing.metadata().and_then(|metadata| metadata.as_ref().ok());
        let kernel = metadata.map(|metadata| {
            let descriptor = format!("{}.kd", subject.symbol);
            let own = metadata.kernels.iter().find(|kernel| kernel.symbol == descriptor);
            own.ok_or_else(|| format!("has no entry for `{descriptor}` in its metadata"))
        });
        Self { kernel }
    }

    /// That of the parameter in this position.
    pub fn argument(&self, position: usize) -> Option<&'a Argument> {
        self.kernel.as_ref()?.as_ref().ok()?.explicit_arguments().nth(position)
    }

    /// `hidden_start` is where the code expects the hidden arguments.
    pub(super) fn faults(
        &self,
        descriptor: Option<&KernelDescriptor>,
        slots: &[KernargSlot],
        hidden_start: u64,
    ) -> Vec<WrongValue> {
        // The preloading pass makes parameters of hidden arguments.
        let is_explicit =
            |slot: &&KernargSlot| !slot.parameter.attributes.has("amdgpu-hidden-argument");
        let explicit: Vec<_> = slots.iter().filter(is_explicit).collect();
        let of_metadata = match &self.kernel {
            Some(Ok(kernel)) => misdescription(kernel, &explicit, hidden_start),
            Some(Err(absence)) => Some(absence.clone()),
            None => None,
        };
        let end = explicit.last().map_or(0, |slot| slot.offset + slot.bytes);
        let declared = descriptor.and_then(|it| it.kernarg_bytes).map(u64::from);
        let of_size = declared.filter(|&bytes| bytes < end).map(|bytes| {
            format!("declares {bytes} bytes of arguments in its descriptor, but has {end}")
        });
        let displacement = descriptor.map_or(0, |it| it.entry_displacement);
        let of_entry = (displacement != 0)
            .then(|| "has a descriptor that does not lead to its first instruction".to_owned());
        let faults = [
            (Defect::WrongMetadata, of_metadata, "Code Object V3 Metadata"),
            (Defect::UndeclaredArguments, of_size, "Kernel Descriptor"),
            (Defect::WrongEntryPoint, of_entry, "Kernel Descriptor"),
        ];
        let found = faults.into_iter().filter_map(|(defect, description, section)| {
            let description = format!("{} (AMDGPUUsage, {section})", description?);
            Some(WrongValue::of_any_input(defect, description))
        });
        found.collect()
    }
}

fn misdescription(kernel: &Kernel, explicit: &[&KernargSlot], hidden_start: u64) -> Option<String> {
    let (listed, size) = (kernel.explicit_arguments().count(), kernel.kernarg_bytes);
    if listed != explicit.len() {
        return Some(format!("lists {listed} of its {} arguments in its metadata", explicit.len()));
    }
    let of_explicit = kernel.explicit_arguments().zip(explicit).find_map(|(argument, slot)| {
        let (name, bytes) = (&slot.parameter.name, slot.bytes);
        if argument.size < bytes {
            Some(format!("declares {} bytes for `%{name}`, which has {bytes}", argument.size))
        } else {
            (argument.offset.saturating_add(bytes) > size)
                .then(|| format!("declares {size} bytes of arguments, and `%{name}` lies beyond"))
        }
    });
    of_explicit.or_else(|| {
        kernel.arguments.iter().find_map(|Argument { kind, offset, .. }| {
            let expected = hidden_start + HIDDEN_OFFSETS.iter().find(|(it, _)| it == kind)?.1;
            // The queue pointer had another place before code object version 5.
            let is_current = kernel.arguments.iter().any(|it| it.kind == HIDDEN_OFFSETS[0].0);
            (is_current && *offset != expected)
                .then(|| format!("declares `{kind}` at offset {offset}, and not at {expected}"))
        })
    })
}
