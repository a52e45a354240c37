//! Puts a fault into the words of the kernel's author: variables, indices, lines and work-items.

use super::arguments::HostBuffer;
use super::ledger::{GridAccess, GridRace};
use crate::languages::debug_info::line_at;
use crate::languages::ir::Type;
use crate::model::{FaultEvent, KernelFault, KernelFaultKind};
use crate::semantics::emulator::MachineProgram;
use crate::semantics::footprint::DeviceOrder;
use crate::semantics::interpreter::layout::size;
use crate::semantics::interpreter::{
    AccessEvent, BadOperands, DeclaredObject, ExecutionPoint, Pointee, SanitizerFault, Windows,
};
use crate::semantics::launch::Launch;
use crate::semantics::memory::{Address, Space};
use crate::support::demangle::source_name;
use crate::support::text::{counted, join};

/// What the number stands for that an access has as its line.
#[derive(Clone, Copy)]
pub(super) enum LineMeaning<'a> {
    /// A line of this file, or of the IR.
    Source(Option<&'a str>),
    /// The index of an instruction of the program, which was read from this listing.
    Instruction(&'a MachineProgram, &'a str),
}

#[derive(Clone, Copy)]
pub(super) struct FaultDescriber<'a> {
    pub kernel: &'a str,
    pub launch: Launch,
    pub buffers: &'a [HostBuffer],
    pub windows: &'a Windows,
    pub lines: LineMeaning<'a>,
    /// Finds a variable in global memory.
    pub variable_at: &'a (dyn Fn(Address) -> Option<Pointee> + Sync),
}

/// An element of a variable or of a buffer.
#[derive(Default)]
struct NamedElement {
    /// Such as "`tile[3][16]`".
    shown: String,
    variable: Option<String>,
    index: Option<i64>,
    /// Such as "`tile` has 256 elements".
    extent: Option<String>,
}

impl FaultDescriber<'_> {
    pub fn of_workgroup(&self, workgroup: u32, fault: &SanitizerFault) -> KernelFault {
        use KernelFaultKind as Kind;
        let event = |what: &str, at: ExecutionPoint| self.event(what, workgroup, at);
        let access = |it: &AccessEvent| event(&it.kind.to_string(), (*it).into());
        let (kind, element, message, events) = match fault {
            SanitizerFault::Race { pointee, earlier, later } => {
                let mut race = self.race(pointee, [access(earlier), access(later)], "work-items");
                let [a, b] = [earlier, later].map(|it| it.work_item / self.launch.wave_size);
                race.wave_size = (a == b).then_some(self.launch.wave_size);
                race.hint = race.wave_size.map(|lanes| {
                    format!(
                        "Both are in one wave. The kernel assumes {lanes} lanes that run in step."
                    )
                });
                return race;
            }
            SanitizerFault::OutOfBounds { pointee, access: stray } => {
                let element = self.element(pointee);
                let message = match (&element.extent, self.is_within(pointee)) {
                    (Some(_), true) if stray.kind.writes() && self.is_constant(pointee) => {
                        format!("{} is constant", element.shown)
                    }
                    (Some(extent), true) => {
                        format!("the access at {} reaches past the end; {extent}", element.shown)
                    }
                    (Some(extent), false) => {
                        format!("{} is out of bounds; {extent}", element.shown)
                    }
                    (None, _) => format!("{} is in no buffer or variable", element.shown),
                };
                (Kind::OutOfBounds, element, message, vec![access(stray)])
            }
            SanitizerFault::Dangling { pointee, access: late } => {
                let element = self.element(pointee);
                let message = format!("{} is used after its scope has ended", element.shown);
                (Kind::OutOfBounds, element, message, vec![access(late)])
            }
            SanitizerFault::Subscript { pointee, index, length, at } => {
                let element = self.element(pointee);
                let message = format!(
                    "the subscript {index} leaves an array of {length}, and reaches {}",
                    element.shown
                );
                (Kind::OutOfBounds, element, message, vec![event("an access", *at)])
            }
            SanitizerFault::Misaligned { pointee, align, access: stray } => {
                let element = self.element(pointee);
                let message = format!(
                    "{} is not aligned to {align} bytes, as this access needs",
                    element.shown
                );
                (Kind::Misaligned, element, message, vec![access(stray)])
            }
            SanitizerFault::Uninitialised { pointee, read, used: (used, at) } => {
                let element = pointee.as_ref().map(|it| self.element(it));
                let element = element
                    .unwrap_or(NamedElement { shown: "a value".into(), ..NamedElement::default() });
                let message = format!("nothing has set {}, and it reaches {used}", element.shown);
                (
                    Kind::Uninitialised,
                    element,
                    message,
                    vec![event("a read", *read), event("its use", *at)],
                )
            }
            SanitizerFault::Arithmetic { operands, at, used } => {
                let consequence = used.map(|(used, _)| format!(", and the result reaches {used}"));
                let mut events = vec![event("the operation", *at)];
                events.extend(used.map(|(_, at)| event("its use", at)));
                let kind = if let BadOperands::VectorIndex(_) = operands {
                    Kind::OutOfBounds
                } else {
                    Kind::Arithmetic
                };
                (
                    kind,
                    NamedElement::default(),
                    format!("{operands}{}", consequence.unwrap_or_default()),
                    events,
                )
            }
            &SanitizerFault::BarrierDivergence { arrived, absent, elsewhere } => {
                let what = if elsewhere.is_some() {
                    "another barrier is reached"
                } else {
                    "it is not reached"
                };
                let other =
                    event(what, ExecutionPoint { work_item: absent, line: elsewhere.unwrap_or(0) });
                let message = "only some work-items of a workgroup reach this barrier".to_owned();
                (
                    Kind::BarrierDivergence,
                    NamedElement::default(),
                    message,
                    vec![event("it is reached", arrived), other],
                )
            }
            SanitizerFault::Trap(at) => {
                let message =
                    "the kernel traps, fails an assertion or reaches unreachable code".to_owned();
                (Kind::Trap, NamedElement::default(), message, vec![event("it is reached", *at)])
            }
        };
        self.fault(kind, element, message, events)
    }

    pub fn of_grid(&self, &GridRace { address, earlier, later }: &GridRace) -> KernelFault {
        let event = |GridAccess { workgroup, work_item, site }| {
            self.event(
                &site.kind.to_string(),
                workgroup,
                ExecutionPoint { work_item, line: site.origin },
            )
        };
        let is_narrow = |it: GridAccess| {
            it.site.kind.is_atomic() && !it.site.order.contains(DeviceOrder::ATOMIC)
        };
        let is_released =
            earlier.site.order.contains(DeviceOrder::RELEASED) && !earlier.site.kind.is_atomic();
        let hint = match (is_released, later.site.order.contains(DeviceOrder::ACQUIRED)) {
            _ if is_narrow(earlier) || is_narrow(later) => {
                "The scope of the atomic is only its own workgroup."
            }
            _ if matches!(self.lines, LineMeaning::Instruction(..)) => {
                "Workgroups run in no order."
            }
            (true, false) => {
                "One workgroup releases its access, but the other has not acquired it."
            }
            (false, true) => "One workgroup acquires, but the other has not released its access.",
            _ => "Workgroups run in no order, and no barrier holds between them.",
        };
        let pointee = self.pointee(Address::global(address));
        let race = self.race(&pointee, [earlier, later].map(event), "workgroups");
        KernelFault { hint: Some(hint.to_owned()), ..race }
    }

    pub fn pointee(&self, address: Address) -> Pointee {
        let in_buffer = self.windows.nearest(address).map(|window| {
            let offset = address.offset.wrapping_sub(self.windows.extent(window).start);
            Pointee::Buffer { window, offset: offset.cast_signed() }
        });
        in_buffer.or_else(|| (self.variable_at)(address)).unwrap_or(Pointee::Nothing(address))
    }

    /// A barrier is mostly missing before the access that stands later in the file.
    fn race(&self, pointee: &Pointee, mut events: [FaultEvent; 2], between: &str) -> KernelFault {
        events.sort_by_key(|event| std::cmp::Reverse(event.line));
        let element = self.element(pointee);
        let message = format!("two {between} access {}, and nothing orders them", element.shown);
        self.fault(KernelFaultKind::Race, element, message, events.into())
    }

    fn fault(
        &self,
        kind: KernelFaultKind,
        element: NamedElement,
        message: String,
        events: Vec<FaultEvent>,
    ) -> KernelFault {
        let file = match self.lines {
            LineMeaning::Source(file) => file.map(str::to_owned),
            LineMeaning::Instruction(_, listing) => {
                let first = events.first().and_then(|it| it.line).and(listing.rfind(".loc"));
                first
                    .and_then(|offset| line_at(listing, listing[offset..].find('\n')? + offset))
                    .map(|it| it.file)
            }
        };
        let NamedElement { variable, index, .. } = element;
        KernelFault { file, variable, index, ..KernelFault::new(kind, message, events) }
    }

    fn event(
        &self,
        what: &str,
        workgroup: u32,
        ExecutionPoint { work_item, line }: ExecutionPoint,
    ) -> FaultEvent {
        let (single, line) = (self.launch.only(workgroup), line as usize);
        let (wave, lane) = single.locate(work_item);
        let (line, text) = match self.lines {
            LineMeaning::Source(_) => ((line != 0).then_some(line), None),
            LineMeaning::Instruction(code, listing) => {
                let text = join(code.text_of(line).split_whitespace(), " ");
                (line_at(listing, code.offsets[line]).map(|it| it.line), Some(text))
            }
        };
        let (work_item, workgroup) = (single.local_id(wave, lane), single.group_id(wave));
        FaultEvent { what: what.to_owned(), work_item, workgroup, line, text }
    }

    fn is_within(&self, pointee: &Pointee) -> bool {
        match *pointee {
            Pointee::Object { offset, size, .. } => offset.cast_unsigned() < size,
            Pointee::Buffer { window, offset } => {
                let extent = self.windows.extent(window);
                offset.cast_unsigned() < extent.end - extent.start
            }
            Pointee::Nothing(_) => false,
        }
    }

    fn is_constant(&self, pointee: &Pointee) -> bool {
        match pointee {
            Pointee::Object { object, .. } => object.is_constant,
            Pointee::Buffer { window, .. } => self.buffers.iter().all(|it| it.window != *window),
            Pointee::Nothing(_) => false,
        }
    }

    fn element(&self, pointee: &Pointee) -> NamedElement {
        match *pointee {
            Pointee::Object { ref object, offset, size } => {
                self.element_of_object(object, offset, size)
            }
            Pointee::Buffer { window, offset } => {
                match self.buffers.iter().find(|it| it.window == window) {
                    Some(buffer) => {
                        let each = buffer.ty.element.bytes() as u64;
                        NamedElement::new(buffer.name(), &[each], offset, buffer.ty.bytes())
                    }
                    None => NamedElement {
                        shown: "the memory of the kernel's arguments".to_owned(),
                        extent: Some(String::new()),
                        ..NamedElement::default()
                    },
                }
            }
            Pointee::Nothing(address) => {
                let shown = match address.space() {
                    Space::Global if address.offset < 1 << 32 => {
                        format!("the address {:#x}, from a null pointer,", address.offset)
                    }
                    Space::Global => format!("the address {:#x}", address.offset),
                    Space::Local { .. } => format!("byte {} of LDS", address.offset),
                    Space::Private { .. } => format!("the private address {:#x}", address.offset),
                };
                NamedElement { shown, ..NamedElement::default() }
            }
        }
    }

    /// clang puts the function's name before that of a static variable, and a suffix after others.
    fn element_of_object(&self, object: &DeclaredObject, offset: i64, bytes: u64) -> NamedElement {
        let name = source_name(&object.name);
        let name = name.rsplit("::").next().unwrap_or_default();
        let name = name.rsplit(&format!("{}.", self.kernel)).next().unwrap_or_default();
        let name = name.split('.').find(|it| !it.is_empty()).unwrap_or(name);
        let rows = std::iter::successors(Some(&object.ty), |ty| match ty {
            Type::Array(_, element) => Some(element),
            _ => None,
        });
        let strides: Vec<_> = rows.skip(1).map(|ty| size(ty).max(1)).collect();
        NamedElement::new(name.to_owned(), &strides, offset, bytes)
    }
}

impl NamedElement {
    /// `strides` has the bytes of one step of each subscript.
    fn new(name: String, strides: &[u64], offset: i64, bytes: u64) -> Self {
        let (mut shown, mut rest) = (name.clone(), offset);
        for stride in strides.iter().map(|it| it.cast_signed()) {
            shown += &format!("[{}]", rest.div_euclid(stride));
            rest = rest.rem_euclid(stride);
        }
        let shown =
            if rest == 0 { format!("`{shown}`") } else { format!("byte {rest} of `{shown}`") };
        let extent = match strides.first() {
            Some(stride) => counted(
                (bytes / stride) as usize,
                if strides.len() > 1 { "row" } else { "element" },
            ),
            None => counted(bytes as usize, "byte"),
        };
        Self {
            shown,
            index: strides.last().map(|each| offset.div_euclid(each.cast_signed())),
            extent: Some(format!("`{name}` has {extent}")),
            variable: Some(name),
        }
    }
}
