//! The interpreter's memory, with the shadow memory of the race detector.
//!
//! A byte is kept as "byte n of that value". A load that matches a store thus gets the value back
//! whole, with its interval or its provenance. Any other load is put together from known bits.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::choices::Choices;
use super::discard::{AccessEvent, DataRace, Discard};
use super::layout::Kind;
use super::races::{Accessor, ByteHistory, Direction, RaceDetector};
use super::value::{KnownBits, NondetTables, Provenance, StateValue};
use crate::semantics::history::LineUse;
use crate::semantics::memory::{Address, Space};
use crate::support::bits::{mask, ones};

const LINE_BYTES: u64 = 64;
const RECENT_LINES: usize = 16;
const MAX_SCALAR_BYTES: usize = 16;
/// How many lines and scalars one run may touch. A line takes about 400 bytes of bookkeeping, on
/// both sides together, and a scalar about 300.
const MAX_LINES: usize = 1 << 18;
const MAX_SCALARS: usize = 1 << 20;
/// A workgroup of a launch that the user describes gets 2 to the power of this times as much.
pub(super) const HOSTED_ROOM: u32 = 3;

/// A scalar that was stored, or that was there from the start.
#[derive(Clone, Copy, Debug)]
pub(super) struct StoredScalar {
    pub address: Address,
    pub kind: Kind,
    pub value: StateValue,
    /// `None` for what was there from the start.
    pub writer: Option<Accessor>,
    pub is_volatile: bool,
    /// How many of its bytes nothing has replaced.
    bytes_left: u8,
}

/// What is known of some bytes of one line, which every access so far has taken together.
#[derive(Clone, Copy, Debug, Default)]
struct ShadowCell {
    /// An index into the contents, plus one. Zero if the bytes are still unknown.
    content: u32,
    history: ByteHistory,
    /// How many bytes it is for.
    bytes: u8,
    /// If those are one aligned number with nothing to it but its bits: its size, or else zero.
    bare_size: u8,
    bare_bits: u64,
}

#[derive(Default)]
pub(super) struct Heap {
    /// The index in `bytes` at which each line starts.
    lines: FxHashMap<Address, usize>,
    /// A direct-mapped cache of those. The lanes of a wave mostly ask for the same few.
    recent: [Option<(Address, usize)>; RECENT_LINES],
    /// For each byte, the index of its record.
    bytes: Vec<u32>,
    records: Vec<ShadowCell>,
    contents: Vec<StoredScalar>,
    /// The records of the scalar that is being accessed, in the order of their bytes. They are for
    /// no other bytes. Mostly there is one.
    span: Vec<u32>,
    pub races: RaceDetector,
    /// How often its limits are doubled.
    pub room: u32,
}

/// Where a scalar lies. A method that takes one needs it to be the last from [`Heap::span`].
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub address: Address,
    pub kind: Kind,
}

/// One plain access by the lanes of a wave, all in one kind of memory.
pub(super) struct WaveAccess<'a> {
    /// Each lane adds its pointer to this. In private memory it is that of lane 0.
    pub base: Address,
    pub pointers: &'a [u64],
    pub kind: Kind,
    /// Of lane 0.
    pub first_accessor: Accessor,
}

impl WaveAccess<'_> {
    #[inline(always)]
    pub fn address(&self, lane: usize) -> Address {
        self.base.of_later_work_item(lane as u32).plus(self.pointers[lane])
    }

    #[inline(always)]
    pub fn accessor(&self, lane: usize) -> Accessor {
        Accessor { work_item: self.first_accessor.work_item + lane as u32, ..self.first_accessor }
    }
}

/// Two masks of the lanes that [`Heap::reload`] was asked for.
pub(super) struct Reloaded {
    /// Those that it could not load.
    pub left: u64,
    /// Those that are the only reader of their place so far.
    pub lone: u64,
}

/// In bytes, if it is a number that a [`ShadowCell`] can hold.
#[inline(always)]
fn bare_size(kind: Kind) -> Option<u8> {
    (kind.space().is_none() && matches!(kind.bits(), 8 | 16 | 32 | 64)).then(|| kind.bytes() as u8)
}

#[inline(always)]
fn line_of(address: Address) -> Address {
    address.at(address.offset & !(LINE_BYTES - 1))
}

impl Heap {
    pub fn clear(&mut self) {
        self.lines.clear();
        self.recent = Default::default();
        self.bytes.clear();
        self.records.clear();
        self.contents.clear();
        self.races.clear();
    }

    #[inline(always)]
    fn line(&mut self, line: Address) -> usize {
        // The rows of a matrix lie a power of two apart, and must not all share one slot.
        let number = line.offset / LINE_BYTES;
        let slot = (number ^ number >> 4 ^ number >> 8) as usize % RECENT_LINES;
        match self.recent[slot] {
            Some((recent, start)) if recent == line => start,
            _ => self.look_up(line, slot),
        }
    }

    #[inline(never)]
    fn look_up(&mut self, line: Address, slot: usize) -> usize {
        let start = *self.lines.entry(line).or_insert_with(|| {
            self.bytes.extend_from_slice(&[self.records.len() as u32; LINE_BYTES as usize]);
            self.records.push(ShadowCell { bytes: LINE_BYTES as u8, ..ShadowCell::default() });
            self.bytes.len() - LINE_BYTES as usize
        });
        self.recent[slot] = Some((line, start));
        start
    }

    /// Begins an access. The scalar's up to 16 bytes may straddle two lines.
    #[inline(always)]
    pub fn span(&mut self, address: Address, kind: Kind) -> Result<Span, Discard> {
        if self.lines.len() >> self.room >= MAX_LINES
            || self.contents.len() >> self.room >= MAX_SCALARS
        {
            return Err(Discard::MemoryLimit);
        }
        debug_assert!((1..=MAX_SCALAR_BYTES).contains(&kind.bytes()), "{kind:?} is no scalar");
        self.focus(address, kind.bytes());
        Ok(Span { address, kind })
    }

    #[inline(always)]
    fn focus(&mut self, address: Address, size: usize) {
        self.span.clear();
        let within = (address.offset % LINE_BYTES) as usize;
        let in_first_line = size.min(LINE_BYTES as usize - within);
        let start = self.line(line_of(address)) + within;
        self.set_apart(start..start + in_first_line);
        if in_first_line < size {
            let start = self.line(line_of(address).plus(LINE_BYTES));
            self.set_apart(start..start + size - in_first_line);
        }
    }

    /// Gives these bytes records that no others share, and adds those to the span.
    #[inline(always)]
    fn set_apart(&mut self, bytes: Range<usize>) {
        for alike in self.bytes[bytes].chunk_by_mut(|a, b| a == b) {
            let (record, bytes) = (&mut self.records[alike[0] as usize], alike.len() as u8);
            if record.bytes != bytes {
                (record.bytes, record.bare_size) = (record.bytes - bytes, 0);
                let own = ShadowCell { bytes, ..*record };
                alike.fill(self.records.len() as u32);
                self.records.push(own);
            }
            self.span.push(alike[0]);
        }
    }

    /// Whether the records in focus are for as many bytes as the span has.
    fn is_current(&self, span: Span) -> bool {
        let sizes = self.span.iter().map(|&index| usize::from(self.records[index as usize].bytes));
        sizes.sum::<usize>() == span.kind.bytes()
    }

    /// The span's records, each with the address of its first byte.
    fn records_of(&self, span: Span) -> impl Iterator<Item = (Address, &ShadowCell)> {
        let mut next = span.address;
        self.span.iter().map(move |&index| {
            let (record, address) = (&self.records[index as usize], next);
            next = address.plus(record.bytes.into());
            (address, record)
        })
    }

    /// Puts a scalar into the span's bytes.
    #[inline(always)]
    fn put(&mut self, span: Span, value: StateValue, writer: Option<Accessor>, is_volatile: bool) {
        let (Span { address, kind }, bytes_left) = (span, span.kind.bytes() as u8);
        let new = StoredScalar { address, kind, value, writer, is_volatile, bytes_left };
        // A loop that stores to one place takes no more room each time round.
        if !is_volatile && self.whole(span).is_some_and(|old| !old.is_volatile) {
            let content = self.records[self.span[0] as usize].content;
            self.contents[content as usize - 1] = new;
        } else {
            self.contents.push(new);
            self.replace_contents(self.contents.len() as u32);
        }
        if let [only] = self.span[..] {
            let is_bare = |size: &u8| {
                address.offset.is_multiple_of((*size).into())
                    && value == StateValue::exact(value.bits)
            };
            let record = &mut self.records[only as usize];
            record.bare_size = bare_size(kind).filter(is_bare).unwrap_or(0);
            record.bare_bits = value.bits as u64;
        }
    }

    #[inline(always)]
    fn replace_contents(&mut self, content: u32) {
        for &index in &self.span {
            let record = &mut self.records[index as usize];
            record.bare_size = 0;
            if let Some(old) = std::mem::replace(&mut record.content, content).checked_sub(1) {
                self.contents[old as usize].bytes_left -= record.bytes;
            }
        }
    }

    #[inline(always)]
    pub fn has_gaps(&self) -> bool {
        self.span.iter().any(|&index| self.records[index as usize].content == 0)
    }

    /// Nothing is known of any of the span's bytes.
    #[inline(always)]
    pub fn is_blank(&self) -> bool {
        self.span.iter().all(|&index| self.records[index as usize].content == 0)
    }

    /// The bytes of a span that are still unknown.
    pub fn gaps(&self, span: Span) -> SmallVec<[Address; MAX_SCALAR_BYTES]> {
        let unknown = self.records_of(span).filter(|(_, record)| record.content == 0);
        unknown.flat_map(|(start, it)| (0..it.bytes).map(move |n| start.plus(n.into()))).collect()
    }

    /// Sets what was in a blank span from the start.
    #[inline(always)]
    pub fn fill(&mut self, span: Span, value: StateValue) {
        debug_assert!(self.is_blank(), "what memory held at first replaces nothing");
        self.put(span, value, None, false);
    }

    /// The same for one of its gaps.
    pub fn fill_gap(&mut self, span: Span, gap: Address, byte: StateValue) {
        self.focus(gap, 1);
        self.fill(Span { address: gap, kind: Kind::Int(8) }, byte);
        self.focus(span.address, span.kind.bytes());
    }

    #[inline(always)]
    fn content_of(&self, record: &ShadowCell) -> Option<&StoredScalar> {
        self.contents.get((record.content as usize).checked_sub(1)?)
    }

    /// The one scalar that the span holds, if it has the span's place and width.
    #[inline(always)]
    fn whole(&self, span: Span) -> Option<&StoredScalar> {
        let mut records = self.span.iter().map(|&index| &self.records[index as usize]);
        let first = records.next()?;
        let content = self.content_of(first)?;
        let is_whole = (content.address, content.kind.bits()) == (span.address, span.kind.bits())
            && records.all(|record| record.content == first.content);
        is_whole.then_some(content)
    }

    /// The common case of a load: a lane finds a bare number of its own size, which was written
    /// before a barrier if at all.
    #[inline(always)]
    pub fn reload(&mut self, access: &WaveAccess, lanes: u64, into: &mut [u64]) -> Reloaded {
        let Some(size) = bare_size(access.kind) else { return Reloaded { left: lanes, lone: 0 } };
        let (mut left, mut lone) = (0, 0);
        for lane in ones(lanes) {
            let address = access.address(lane);
            let byte = self.line(line_of(address)) + (address.offset % LINE_BYTES) as usize;
            let record = &mut self.records[self.bytes[byte] as usize];
            if record.bare_size != size
                || address.offset as u8 & (size - 1) != 0
                || !self.races.read_settled(&mut record.history, || access.accessor(lane))
            {
                left |= 1 << lane;
                continue;
            }
            into[lane] = record.bare_bits;
            lone |= u64::from(!record.history.has_several_readers()) << lane;
        }
        Reloaded { left, lone }
    }

    /// The span must have no [gaps](Self::gaps).
    #[inline(always)]
    pub fn load(
        &mut self,
        span: Span,
        accessor: Accessor,
        nondets: &mut NondetTables,
        choices: &mut Choices,
    ) -> Result<StateValue, Discard> {
        debug_assert!(self.is_current(span) && !self.has_gaps());
        for piece in 0..self.span.len() {
            let history = &mut self.records[self.span[piece] as usize].history;
            if let Err(earlier) = self.races.read(history, span.address, accessor) {
                self.race(span, piece, earlier, (accessor, Direction::Read))?;
            }
        }
        if let Some(content) = self.whole(span) {
            let is_same_sort = content.kind.space().is_some() == span.kind.space().is_some();
            let provenance = if is_same_sort { content.value.provenance } else { Provenance::None };
            return Ok(StateValue { provenance, ..content.value });
        }
        Ok(self.put_together(span, nondets, choices))
    }

    fn put_together(
        &self,
        span: Span,
        nondets: &mut NondetTables,
        choices: &mut Choices,
    ) -> StateValue {
        let (mut all, mut result) = (KnownBits::new(0, 0), StateValue::exact(0));
        for (start, record) in self.records_of(span) {
            let Some(content) = self.content_of(record) else { return StateValue::UNDEF };
            let shift = 8 * start.offset.wrapping_sub(span.address.offset);
            let known =
                content.bytes(start, record.bytes.into(), nondets).map(|bits| bits << shift);
            all = KnownBits::new(all.bits | known.bits, all.unknown | known.unknown);
            result.taint = choices.union(result.taint, content.value.taint);
            if content.value.is_poison() {
                result.nondet = content.value.nondet;
            }
        }
        // LangRef, "load": a type such as i20 is undefined unless it was stored as that type.
        let has_stray_bits = (all.bits | all.unknown) & !mask(span.kind.bits()) != 0;
        if result.is_poison() || has_stray_bits {
            return StateValue { taint: result.taint, ..StateValue::POISON };
        }
        StateValue { taint: result.taint, ..nondets.of_known(all, span.kind.bits()) }
    }

    #[inline(always)]
    pub fn store(
        &mut self,
        span: Span,
        value: StateValue,
        accessor: Accessor,
        is_volatile: bool,
    ) -> Result<(), Discard> {
        debug_assert!(self.is_current(span));
        let is_same = |old: &StoredScalar| {
            (old.value.bits, old.value.nondet, old.value.taint)
                == (value.bits, value.nondet, value.taint)
        };
        let repeated = self.whole(span).is_some_and(is_same).then_some(&value);
        for piece in 0..self.span.len() {
            let history = &mut self.records[self.span[piece] as usize].history;
            if let Err(earlier) = self.races.write(history, (span.address, accessor), repeated) {
                self.race(span, piece, earlier, (accessor, Direction::Write))?;
            }
        }
        self.put(span, value, Some(accessor), is_volatile);
        Ok(())
    }

    /// A race at one of the span's records, which ends the run unless races are logged.
    #[cold]
    fn race(
        &mut self,
        span: Span,
        piece: usize,
        earlier: AccessEvent,
        (by, direction): (Accessor, Direction),
    ) -> Result<(), Discard> {
        let (history, later) =
            (&mut self.records[self.span[piece] as usize].history, by.event(direction));
        self.races.record(history, by, direction);
        let before = self.span[..piece].iter();
        let offset = before.map(|&index| u64::from(self.records[index as usize].bytes)).sum();
        let race = DataRace { address: span.address.plus(offset), earlier, later };
        self.races.log.as_mut().map(|log| log.races.push(race)).ok_or_else(|| race.into())
    }

    /// Each stretch of global memory that every access has taken whole, with its size.
    pub fn global_cells(&self) -> impl Iterator<Item = (u64, u8, &ByteHistory)> {
        let lines = self.lines.iter().filter(|(line, _)| line.space() == Space::Global);
        lines.flat_map(move |(line, &index)| {
            let mut next = line.offset;
            self.bytes[index..][..LINE_BYTES as usize].chunk_by(|a, b| a == b).map(move |alike| {
                let (start, size) = (next, alike.len() as u8);
                next = next.wrapping_add(size.into());
                (start, size, &self.records[alike[0] as usize].history)
            })
        })
    }

    pub fn history_at(&self, address: Address) -> Option<&ByteHistory> {
        self.record_at(address).map(|record| &record.history)
    }

    /// The scalar that starts at an address, if all of it is still there.
    pub fn whole_at(&self, address: Address) -> Option<&StoredScalar> {
        let at = |byte: u64| self.content_of(self.record_at(address.plus(byte))?);
        at(0).filter(|&first| {
            let is_first = |byte| at(byte).is_some_and(|content| std::ptr::eq(content, first));
            first.address == address && (1..first.kind.bytes() as u64).all(is_first)
        })
    }

    fn index_of(&self, address: Address) -> Option<usize> {
        Some(self.lines.get(&line_of(address))? + (address.offset % LINE_BYTES) as usize)
    }

    fn record_at(&self, address: Address) -> Option<&ShadowCell> {
        self.index_of(address).map(|index| &self.records[self.bytes[index] as usize])
    }

    pub fn is_untouched(&self, start: Address, size: u64) -> bool {
        (0..size).all(|byte| !self.is_reached(start.plus(byte)))
    }

    /// Of the line that starts there.
    pub fn line_use(&self, start: Address) -> LineUse {
        let Some(&index) = self.lines.get(&start) else { return LineUse::default() };
        let (mut uses, mut first) = (LineUse::default(), 0);
        for alike in self.bytes[index..][..LINE_BYTES as usize].chunk_by(|a, b| a == b) {
            let history = &self.records[alike[0] as usize].history;
            let bytes = u64::MAX >> (64 - alike.len()) << first;
            let when = |holds: bool| if holds { bytes } else { 0 };
            uses.read |= when(history.is_read());
            uses.written |= when(history.is_written());
            uses.read_atomically |= when(history.has_atomic_read);
            uses.written_atomically |= when(history.has_atomic_write);
            first += alike.len();
        }
        uses
    }

    /// Whether it was read or written.
    pub fn is_reached(&self, address: Address) -> bool {
        self.record_at(address).is_some_and(|record| record.content != 0)
    }

    /// Makes bytes unknown again, as the start of an object's lifetime does.
    pub fn forget(&mut self, mut address: Address, mut size: u64) {
        self.span.clear();
        while size > 0 {
            let in_line = size.min(LINE_BYTES - address.offset % LINE_BYTES);
            if let Some(start) = self.index_of(address) {
                self.set_apart(start..start + in_line as usize);
            }
            (address, size) = (address.plus(in_line), size - in_line);
        }
        self.replace_contents(0);
    }

    /// Each store that may still show, with a bit for each of its bytes that is left. The volatile
    /// ones are in order.
    pub fn stores(&self) -> impl Iterator<Item = (&StoredScalar, u64)> {
        let stores = self.contents.iter().zip(1..).filter(|(content, _)| content.writer.is_some());
        stores.map(|(content, number)| {
            let size = content.kind.bytes() as u64;
            let is_left = |&byte: &u64| {
                self.record_at(content.address.plus(byte)).is_some_and(|it| it.content == number)
            };
            let left = match u64::from(content.bytes_left) {
                0 => 0,
                all if all == size => (1 << size) - 1,
                _ => (0..size).filter(is_left).map(|byte| 1 << byte).sum(),
            };
            (content, left)
        })
    }
}

impl StoredScalar {
    /// LangRef, "store": what lies between a type's width and the next byte is unspecified.
    pub fn bytes(&self, address: Address, count: u32, nondets: &NondetTables) -> KnownBits {
        let KnownBits { bits, unknown } = nondets.known(self.value, self.kind.bits());
        let padding = if self.writer.is_some() { !mask(self.kind.bits()) } else { 0 };
        let shift = 8 * address.offset.wrapping_sub(self.address.offset);
        KnownBits::new(bits, unknown | padding).map(|bits| bits >> shift & mask(8 * count))
    }
}
