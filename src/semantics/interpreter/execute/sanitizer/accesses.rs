//! Stray, misaligned and racing accesses, and the names of what they lead to.

use std::mem::take;

use smallvec::SmallVec;

use crate::semantics::interpreter::discard::{AccessEvent, DataRace, OutOfBounds};
use crate::semantics::interpreter::execute::access::{ResolvedAccess, kind_and_direction};
use crate::semantics::interpreter::execute::vectorised::bits_if_within;
use crate::semantics::interpreter::execute::wave::IrWave;
use crate::semantics::interpreter::execute::{Discarded, Executor};
use crate::semantics::interpreter::faults::{Pointee, SanitizerFault};
use crate::semantics::interpreter::program::{AccessMode, AddressForm, Op, Primitive};
use crate::semantics::interpreter::races::{Atomicity, Direction};
use crate::semantics::interpreter::value::Provenance;
use crate::semantics::memory::Address;
use crate::support::bits::{ones, sign_extend, span};

impl Executor<'_> {
    pub(super) fn sanitize_access(
        &mut self,
        wave: &mut IrWave,
        op: &Op,
        mode: AccessMode,
        lanes: u64,
    ) -> Result<(), Discarded> {
        if let Primitive::Store(..) = op.primitive {
            self.check_store(wave, op, mode, lanes);
        }
        if mode.atomicity != Atomicity::Plain {
            self.note_atomic(wave, op, mode, lanes);
        }
        // To memory that the last barriers have left out, the phase began before them.
        let clock = &mut self.state.heap.races.order.clock;
        let phase_start = clock.phase_start;
        clock.phase_start = self.state.sanitizer.unfenced.since(mode).unwrap_or(phase_start);
        let issued = self.issue_and_recover(wave, op, lanes);
        self.state.heap.races.order.clock.phase_start = phase_start;
        issued
    }

    /// Where a lane's load or store goes, however it is aligned. `None` if it goes nowhere.
    pub(super) fn target_of(
        &mut self,
        wave: &IrWave,
        op: &Op,
        mode: AccessMode,
        lane: usize,
    ) -> Option<ResolvedAccess> {
        let operands = op.operands.iter().map(|&slot| self.get(wave, slot, lane));
        let operands: SmallVec<[_; 5]> = operands.collect();
        self.target(AccessMode { align: 1, ..mode }, &operands, op, wave.item(lane)).ok()?
    }

    /// Reports a misaligned access, and makes it all the same.
    pub(super) fn realign(
        &mut self,
        wave: &mut IrWave,
        op: &Op,
        lanes: u64,
    ) -> Result<(), Discarded> {
        let mut relaxed = op.clone();
        let (Primitive::Load(mode) | Primitive::Store(mode, _)) = &mut relaxed.primitive else {
            unreachable!("only loads and stores have an alignment");
        };
        // A buffer's instructions take any offset.
        if let AddressForm::Pointer(_) = mode.addressing
            && let Some(target) = self.target_of(wave, op, *mode, lanes.trailing_zeros() as usize)
        {
            let pointee = self.pointee(target.provenance, target.address);
            let access = target.accessor.event(kind_and_direction(op).1);
            let fault = SanitizerFault::Misaligned { pointee, align: mode.align, access };
            self.state.sanitizer.report(fault);
        }
        mode.align = 1;
        self.issue_and_recover(wave, &relaxed, lanes)
    }

    pub(super) fn check_alignment(&mut self, wave: &IrWave, op: &Op, lanes: u64) {
        let [pointers, aligns, writes] =
            [0, 1, 2].map(|n| wave.register(self.constants, op.operands[n]));
        let align = aligns.bits()[0];
        let is_misaligned = |&lane: &usize| !pointers.bits()[lane].is_multiple_of(align);
        let Some(lane) = ones(lanes & pointers.exact()).find(is_misaligned) else { return };
        let pointer = pointers.get(lane);
        let pointee = self.pointee(pointer.provenance, Address::global(pointer.bits as u64));
        let direction = if writes.bits()[0] == 0 { Direction::Read } else { Direction::Write };
        let access = wave.item(lane).accessor(op, Atomicity::Plain).event(direction);
        self.state.sanitizer.report(SanitizerFault::Misaligned { pointee, align, access });
    }

    pub(super) fn report_stray_access(
        &mut self,
        wave: &IrWave,
        op: &Op,
        lane: usize,
        stray: &OutOfBounds,
    ) {
        // A copy reads through its second operand.
        let is_source =
            matches!(op.primitive, Primitive::CopyBytes { .. }) && stray.access.kind.reads();
        let pointer = self.get(wave, op.operands[usize::from(is_source)], lane);
        let pointee = self.pointee(pointer.provenance, stray.address);
        self.state.sanitizer.report(SanitizerFault::OutOfBounds { pointee, access: stray.access });
    }

    /// Those that the last operation has logged.
    #[inline(always)]
    pub(super) fn report_races(&mut self) {
        if let Some(log) = self.state.heap.races.log.as_mut().filter(|it| !it.races.is_empty()) {
            let mut races = take(&mut log.races);
            races.dedup_by_key(|race| race.earlier.line);
            races.iter().for_each(|race| self.report_race(race));
        }
    }

    pub(super) fn report_race(&mut self, &DataRace { address, earlier, later }: &DataRace) {
        let pointee = self.pointee(Provenance::None, address);
        let (sanitizer, wave_size) = (&mut self.state.sanitizer, self.request.launch.wave_size);
        let is_in_one_wave =
            |a: AccessEvent, b: AccessEvent| a.work_item / wave_size == b.work_item / wave_size;
        // One between waves says more than one between the lanes of a wave.
        sanitizer.faults.retain(|known| match *known {
            SanitizerFault::Race { earlier: a, later: b, .. } if is_in_one_wave(a, b) => {
                is_in_one_wave(earlier, later) || known.lines() != [earlier.line, later.line]
            }
            _ => true,
        });
        sanitizer.report(SanitizerFault::Race { pointee, earlier, later });
    }

    /// The access itself reports a subscript that leaves the whole object.
    pub(super) fn check_subscript(&mut self, wave: &IrWave, op: &Op, lanes: u64) {
        let [pointer, indices, lengths] =
            [0, 1, 2].map(|n| wave.register(self.constants, op.operands[n]));
        let (length, bits) = (lengths.bits()[0], indices.bits());
        if bits_if_within(&bits[span(lanes)], 0, length).is_some() {
            return;
        }
        for lane in ones(lanes & indices.exact()).filter(|&lane| bits[lane] >= length) {
            let pointer = pointer.get(lane);
            let address = Address::global(pointer.bits as u64);
            let pointee = self.pointee(pointer.provenance, address);
            let is_inside = match pointee {
                Pointee::Object { offset, size, .. } => offset.cast_unsigned() < size,
                _ => self.request.windows.of(address).is_some(),
            };
            if is_inside {
                let (index, at) = (bits[lane].cast_signed(), wave.point(1 << lane, op.line));
                let fault = SanitizerFault::Subscript { pointee, index, length, at };
                return self.state.sanitizer.report(fault);
            }
        }
    }

    pub(super) fn pointee(&self, provenance: Provenance, address: Address) -> Pointee {
        let windows = self.request.windows;
        let provenance = match provenance {
            Provenance::Object(_) | Provenance::Window(_) => Some(provenance),
            _ => (self.object_at(address).map(|object| Provenance::Object(object as u32)))
                .or_else(|| windows.nearest(address).map(Provenance::Window)),
        };
        // Local and private addresses have 32 bits.
        let offset_from = |start: u64| {
            let width = if start >> 32 == 0 { 32 } else { 64 };
            sign_extend(address.offset.wrapping_sub(start).into(), width) as i64
        };
        match provenance {
            Some(Provenance::Window(window)) => {
                Pointee::Buffer { window, offset: offset_from(windows.extent(window).start) }
            }
            Some(own @ Provenance::Object(number)) => {
                let mut allocas = self.state.sanitizer.frame_objects.iter();
                let declared = match self.program.variables.get(number as usize) {
                    Some(variable) => Some(&variable.declared),
                    None => (allocas.find(|(_, pointer)| pointer.provenance == own))
                        .and_then(|((site, _), _)| self.program.declarations.get(site)),
                };
                let extent = &self.state.objects[number as usize];
                declared.map_or(Pointee::Nothing(address), |object| Pointee::Object {
                    object: object.clone(),
                    offset: offset_from(extent.start),
                    size: extent.end - extent.start,
                })
            }
            _ => Pointee::Nothing(address),
        }
    }
}
