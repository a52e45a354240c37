//! Restates a kernel's witness for a host program, which has to allocate what the model assumed.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::judges::numeric::input::{Input, InputCell};
use crate::judges::numeric::trial::Trial;
use crate::model::{BufferPosition, HostLaunch, HostValue};
use crate::semantics::interpreter::layout::{parts, size};
use crate::semantics::interpreter::{AddressSpace, Kind, Window};
use crate::semantics::memory::{Address, Space};

const MAX_BUFFER_BYTES: u64 = 1 << 28;
/// That of `hipMalloc`, so that each pointer keeps its own.
const ALIGNMENT: u64 = 256;

/// `None` if the launch needs what a host cannot set, such as a pointer into local memory.
pub(super) fn host_launch(
    trial: &Trial,
    input: &Input,
    read: &[u32],
    (wrong, kind): (Address, Kind),
) -> Option<HostLaunch> {
    let pair = trial.pair;
    if input.caller.is_some()
        || !input.launch.is_whole()
        || pair.interface.scalars.iter().any(|it| it.fixed.is_some())
    {
        return None;
    }
    let arguments = (0..pair.interface.scalars.len()).map(|it| input.argument_cell(it, 0));
    let arguments: Vec<_> = arguments.map(|index| input.cells[index]).collect();
    let contents: Vec<_> = read.iter().map(|&index| input.cells[index as usize]).collect();
    let written = trial.interpreter.outputs().iter().filter_map(|output| output.place.address());
    let targets = arguments.iter().chain(&contents).filter_map(target);
    let mut extents = BTreeMap::<Window, Range<u64>>::new();
    for address in contents.iter().filter_map(|cell| cell.address).chain(written).chain(targets) {
        let window = pair.windows.of(address).filter(|it| matches!(it, Window::Global(_)))?;
        let start = address.offset - address.offset % ALIGNMENT;
        let extent = extents.entry(window).or_insert(start..start);
        *extent = extent.start.min(start)..extent.end.max(start + 2 * ALIGNMENT);
    }
    let spot = |address: Address| {
        let buffer = extents.values().position(|extent| extent.contains(&address.offset))?;
        Some(BufferPosition {
            buffer,
            offset: address.offset - extents.values().nth(buffer)?.start,
        })
    };
    let datum = |cell: &InputCell| match target(cell) {
        Some(address) => spot(address).map(HostValue::Pointer),
        None => Some(HostValue::Bytes(cell.bits.to_le_bytes()[..cell.kind.bytes()].to_vec())),
    };
    let mut cells = arguments.iter();
    let argument = |ty| {
        let (parts, mut bytes) = (parts(ty).ok()?, vec![0; size(ty) as usize]);
        for (part, cell) in parts.iter().zip(&mut cells) {
            match datum(cell)? {
                HostValue::Bytes(own) if part.offset.is_multiple_of(8) => {
                    bytes[part.offset as usize / 8..][..own.len()].copy_from_slice(&own);
                }
                pointer => return (parts.len() == 1).then_some(pointer),
            }
        }
        Some(HostValue::Bytes(bytes))
    };
    let parameters = pair.subject.function.parameters.iter();
    let nonzero = contents.iter().filter(|cell| cell.bits != 0);
    let host_launch = HostLaunch {
        grid: input.launch.groups,
        workgroup: input.launch.group_size,
        buffers: extents.values().map(|extent| extent.end - extent.start).collect(),
        contents: nonzero.map(|it| spot(it.address?).zip(datum(it))).collect::<Option<_>>()?,
        arguments: parameters
            .map(|parameter| &parameter.ty)
            .map(argument)
            .collect::<Option<_>>()?,
        checked: (spot(wrong)?, kind.bytes()),
    };
    host_launch.buffers.iter().all(|&bytes| bytes <= MAX_BUFFER_BYTES).then_some(host_launch)
}

/// What a pointer other than null points to.
fn target(cell: &InputCell) -> Option<Address> {
    let space = match cell.kind.space().filter(|_| cell.bits != 0)? {
        AddressSpace::Flat | AddressSpace::Global => Space::Global,
        _ => Space::Local { workgroup: 0 },
    };
    Some(Address::new(space, cell.bits as u64))
}
