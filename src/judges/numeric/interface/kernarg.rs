//! Where a kernel finds its arguments. AMDGPUUsage, "Kernel Argument Segment".

use std::ops::Range;

use super::runtime::{KernargSlot, Runtime};
use super::{ParameterScalar, in_memory};
use crate::judges::numeric::input::Input;
use crate::judges::numeric::subject::TestedFunction;
use crate::languages::ir::Passing;
use crate::model::WrongValue;
use crate::semantics::Unmodelled;
use crate::semantics::emulator::{self, Abi, KernelInputs};
use crate::semantics::interpreter::layout::{align, parts, size};
use crate::semantics::launch::KERNARG_ADDRESS;
use crate::semantics::memory::{Address, Memory};

/// Under the bare triple, nine words about the launch come first, as they did on R600.
const LEGACY_HEADER: u64 = 36;
const MAX_BYTES: u64 = 1 << 18;

pub(super) struct Kernarg {
    has_header: bool,
    /// Of each scalar, in bits from the start of the segment. A `byref` pointer is not stored.
    offsets: Vec<Option<u64>>,
    pub implicit_arguments: u64,
    pub inputs: KernelInputs,
    /// What is wrong with how the kernel is described to the runtime.
    pub faults: Vec<WrongValue>,
}

impl Kernarg {
    pub fn new(
        subject: &TestedFunction,
        code: &emulator::MachineProgram,
        scalars: &mut [ParameterScalar],
    ) -> Result<Self, Unmodelled> {
        let abi = code.descriptor().map_or(Abi::Bare, |descriptor| descriptor.abi);
        let header = if abi == Abi::Bare { LEGACY_HEADER } else { 0 };
        let (mut end, mut offsets, mut slots) = (0_u64, Vec::new(), Vec::new());
        let runtime = Runtime::of(subject);
        for (position, parameter) in subject.function.parameters.iter().enumerate() {
            let by_reference = in_memory(parameter, Passing::ByRef);
            let (ty, alignment) = by_reference.unwrap_or((&parameter.ty, align(&parameter.ty)));
            let offset = end.next_multiple_of(alignment);
            end = offset.saturating_add(size(ty));
            let start = runtime.argument(position).map_or(offset, |argument| argument.offset);
            if end.max(start) > MAX_BYTES {
                return Err(Unmodelled::new("a kernel with more than 256 KiB of arguments"));
            }
            let ends =
                parts(&parameter.ty)?.into_iter().map(|it| it.offset + u64::from(it.kind.bits()));
            let bytes = by_reference.map_or(ends.max().unwrap_or(0).div_ceil(8), |_| size(ty));
            slots.push(KernargSlot { parameter, offset, bytes });
            if by_reference.is_some() {
                scalars[offsets.len()..].iter_mut().take(1).for_each(|pointer| {
                    pointer.fixed = Some(KERNARG_ADDRESS + header + start);
                });
            }
            let stored = |offset| by_reference.is_none().then_some(8 * (header + start) + offset);
            offsets.extend(parts(&parameter.ty)?.iter().map(|part| stored(part.offset)));
        }
        let implicit = end.next_multiple_of(if abi == Abi::Hsa { 8 } else { 4 });
        Ok(Self {
            has_header: header != 0,
            offsets,
            implicit_arguments: KERNARG_ADDRESS + header + implicit,
            inputs: unnamed_inputs(subject, code.descriptor().and_then(|it| it.user_sgpr_count)),
            faults: runtime.faults(code.descriptor(), &slots, implicit),
        })
    }

    /// The addresses that [`Self::write`] sets.
    pub fn extents(&self, scalars: &[ParameterScalar]) -> Vec<Range<u64>> {
        let header = self.has_header.then_some(KERNARG_ADDRESS..KERNARG_ADDRESS + LEGACY_HEADER);
        header.into_iter().chain(self.stored(scalars).map(|(_, extent, _)| extent)).collect()
    }

    /// The index of each scalar that is stored, its addresses, and its lowest bit in the first.
    fn stored(
        &self,
        scalars: &[ParameterScalar],
    ) -> impl Iterator<Item = (usize, Range<u64>, u32)> {
        scalars.iter().zip(&self.offsets).enumerate().filter_map(|(index, (scalar, &offset))| {
            let (start, shift) = (KERNARG_ADDRESS + offset? / 8, (offset? % 8) as u32);
            let length = (scalar.kind.bits() + shift).div_ceil(8).min(16);
            Some((index, start..start + u64::from(length), shift))
        })
    }

    pub fn write(&self, scalars: &[ParameterScalar], input: &Input, memory: &mut Memory) {
        if self.has_header {
            let words = [input.launch.groups, input.launch.grid_size(), input.launch.group_size];
            let bytes = words.map(|words| words.map(u32::to_le_bytes));
            memory.preset(Address::global(KERNARG_ADDRESS), bytes.as_flattened().as_flattened());
        }
        for (index, Range { start, end }, shift) in self.stored(scalars) {
            // Only the elements of a vector such as `<4 x i1>` share a byte.
            let lower = if shift == 0 { 0 } else { memory.number(Address::global(start), 1) };
            let bytes = (input.argument(index, 0) << shift | lower).to_le_bytes();
            memory.preset(Address::global(start), &bytes[..(end - start) as usize]);
        }
    }
}

/// The user SGPRs of a kernel whose listing does not name them. Attributes say which ones it can
/// do without. Until LLVM 18, llc also worked that out, but in 17 and 18 not at `-O0`.
fn unnamed_inputs(subject: &TestedFunction, declared_words: Option<u32>) -> KernelInputs {
    let TestedFunction { function, module, llvm_major, .. } = *subject;
    let is_used = |name: &str| {
        module.mentions.contains_key(&format!("llvm.amdgcn.{}", name.replace('-', ".")))
    };
    let inputs = |is_inferred: bool| {
        let wants = |name: &str| {
            !function.attributes.has(&format!("amdgpu-no-{name}"))
                && (is_used(name) || !is_inferred)
        };
        KernelInputs {
            dispatch: wants("dispatch-ptr"),
            queue: wants("queue-ptr") && (is_inferred || !matches!(llvm_major, 18 | 19)),
            kernarg: !function.parameters.is_empty() || wants("implicitarg-ptr"),
            dispatch_id: wants("dispatch-id"),
        }
    };
    let told @ KernelInputs { dispatch, queue, kernarg, dispatch_id } = inputs(false);
    let words = 2 * [dispatch, queue, kernarg, dispatch_id].map(u32::from).iter().sum::<u32>();
    match llvm_major {
        19.. => told,
        17.. if declared_words == Some(words) => told,
        _ => inputs(true),
    }
}
