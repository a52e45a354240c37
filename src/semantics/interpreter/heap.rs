//! The interpreter's memory.
//!
//! A byte is kept as "byte n of that value". A load that matches a store thus gets the value back
//! whole, with its interval or its provenance. Any other load is put together from known bits.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Discard;
use super::choices::Choices;
use super::layout::Kind;
use super::races::{Accessor, Contention, History};
use super::value::{Doubts, Known, Origin, Value};
use crate::semantics::bits::mask;
use crate::semantics::memory::Address;

const LINE_BYTES: u64 = 16;
/// With 400 bytes of bookkeeping for each, this comes to 50 MB.
const MAX_LINES: usize = 1 << 17;

/// A scalar that was stored, or that was there from the start.
#[derive(Clone, Copy, Debug)]
pub(super) struct Content {
    pub address: Address,
    pub kind: Kind,
    pub value: Value,
    /// `None` for what was there from the start.
    pub writer: Option<u32>,
    pub is_volatile: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Byte {
    /// An index into the contents, plus one. Zero if the byte is still unknown.
    content: u32,
    history: History,
    /// Whether each access to it was the start of a volatile one. `None` before the first.
    starts_volatile: Option<bool>,
}

#[derive(Default)]
pub(super) struct Heap {
    /// The index in `bytes` at which each line starts.
    lines: FxHashMap<Address, usize>,
    /// The last of them that was asked for. The next lane mostly asks for it too.
    recent: Option<(Address, usize)>,
    bytes: Vec<Byte>,
    contents: Vec<Content>,
    pub contention: Contention,
}

/// Where the up to 16 bytes of a scalar are. They may straddle two lines.
#[derive(Clone, Copy)]
pub(super) struct Span {
    address: Address,
    kind: Kind,
    /// The index of the first byte, and of the next line's.
    starts: [usize; 2],
}

impl Span {
    fn indices(self) -> impl Iterator<Item = usize> + Clone {
        let in_first_line = (LINE_BYTES - self.address.offset % LINE_BYTES) as usize;
        (0..self.kind.bytes()).map(move |byte| match byte.checked_sub(in_first_line) {
            None => self.starts[0] + byte,
            Some(beyond) => self.starts[1] + beyond,
        })
    }
}

fn line_of(address: Address) -> Address {
    Address { offset: address.offset & !(LINE_BYTES - 1), ..address }
}

impl Heap {
    pub fn clear(&mut self) {
        self.lines.clear();
        self.recent = None;
        self.bytes.clear();
        self.contents.clear();
        self.contention = Contention::None;
    }

    fn line(&mut self, line: Address) -> usize {
        if let Some((_, start)) = self.recent.filter(|&(recent, _)| recent == line) {
            return start;
        }
        let start = *self.lines.entry(line).or_insert_with(|| {
            self.bytes.resize(self.bytes.len() + LINE_BYTES as usize, Byte::default());
            self.bytes.len() - LINE_BYTES as usize
        });
        self.recent = Some((line, start));
        start
    }

    pub fn span(&mut self, address: Address, kind: Kind) -> Result<Span, Discard> {
        if self.lines.len() >= MAX_LINES {
            return Err(Discard::MemoryLimit);
        }
        let (first, last) = (line_of(address), line_of(address.plus(kind.bytes() as u64 - 1)));
        let start = self.line(first) + (address.offset - first.offset) as usize;
        Ok(Span { address, kind, starts: [start, if first == last { 0 } else { self.line(last) }] })
    }

    pub fn note_volatility(&mut self, span: Span, starts_volatile: bool) {
        for (byte, index) in span.indices().enumerate() {
            *self.bytes[index].starts_volatile.get_or_insert(true) &= starts_volatile && byte == 0;
        }
    }

    pub fn starts_volatile_access(&self, address: Address) -> bool {
        self.index_of(address).is_some_and(|index| self.bytes[index].starts_volatile == Some(true))
    }

    fn add(&mut self, content: Content) -> u32 {
        self.contents.push(content);
        self.contents.len() as u32
    }

    /// What is still unknown of a span: the whole scalar if it can be, or else single bytes.
    pub fn gaps(&self, span: Span) -> SmallVec<[(Address, Kind); 2]> {
        let bytes = (0..).zip(span.indices());
        let unknown = bytes.filter(|&(_, index)| self.bytes[index].content == 0);
        if unknown.clone().count() == span.kind.bytes() {
            return SmallVec::from_slice(&[(span.address, span.kind)]);
        }
        unknown.map(|(byte, _)| (span.address.plus(byte), Kind::Int(8))).collect()
    }

    /// Sets what was in one of a span's gaps from the start.
    pub fn fill(&mut self, span: Span, address: Address, kind: Kind, value: Value) {
        let content = self.add(Content { address, kind, value, writer: None, is_volatile: false });
        let skipped = address.offset.wrapping_sub(span.address.offset) as usize;
        for index in span.indices().skip(skipped).take(kind.bytes()) {
            self.bytes[index].content = content;
        }
    }

    fn content_at(&self, index: usize) -> Option<&Content> {
        self.contents.get((self.bytes[index].content as usize).checked_sub(1)?)
    }

    /// The one scalar that the span holds, if it has the span's place and width.
    fn whole(&self, span: Span) -> Option<&Content> {
        let number = self.bytes[span.starts[0]].content;
        self.content_at(span.starts[0]).filter(|content| {
            (content.address, content.kind.bits()) == (span.address, span.kind.bits())
                && span.indices().all(|index| self.bytes[index].content == number)
        })
    }

    /// The span must have no [gaps](Self::gaps).
    pub fn load(
        &mut self,
        span: Span,
        accessor: Accessor,
        doubts: &mut Doubts,
        choices: &mut Choices,
    ) -> Result<Value, Discard> {
        for index in span.indices() {
            self.contention = self.contention.max(self.bytes[index].history.read(accessor)?);
        }
        if let Some(content) = self.whole(span) {
            let is_same_sort = content.kind.space().is_some() == span.kind.space().is_some();
            let origin = if is_same_sort { content.value.origin } else { Origin::None };
            return Ok(Value { origin, ..content.value });
        }
        let (mut all, mut result) = (Known::new(0, 0), Value::exact(0));
        for (byte, index) in span.indices().enumerate() {
            let Some(content) = self.content_at(index) else { return Ok(Value::UNDEF) };
            let known = content.byte(span.address.plus(byte as u64), doubts);
            let known = known.map(|bits| bits << (8 * byte));
            all = Known::new(all.bits | known.bits, all.unknown | known.unknown);
            result.why = choices.union(result.why, content.value.why);
            if content.value.is_poison() {
                result.doubt = content.value.doubt;
            }
        }
        // LangRef, "load": a type such as i20 is undefined unless it was stored as that type.
        let has_stray_bits = (all.bits | all.unknown) & !mask(span.kind.bits()) != 0;
        if result.is_poison() || has_stray_bits {
            return Ok(Value { why: result.why, ..Value::POISON });
        }
        Ok(Value { why: result.why, ..doubts.of_known(all, span.kind.bits()) })
    }

    pub fn store(
        &mut self,
        span: Span,
        value: Value,
        accessor: Accessor,
        is_volatile: bool,
    ) -> Result<(), Discard> {
        let is_same = |old: &Content| {
            (old.value.bits, old.value.doubt, old.value.why) == (value.bits, value.doubt, value.why)
        };
        let repeats = self.whole(span).is_some_and(is_same);
        let Span { address, kind, .. } = span;
        let writer = Some(accessor.work_item);
        let content = self.add(Content { address, kind, value, writer, is_volatile });
        for index in span.indices() {
            let byte = &mut self.bytes[index];
            self.contention = self.contention.max(byte.history.write(accessor, repeats)?);
            byte.content = content;
        }
        Ok(())
    }

    /// The scalar that starts at an address, if all of it is still there.
    pub fn whole_at(&self, address: Address) -> Option<&Content> {
        let at = |byte: u64| self.content_at(self.index_of(address.plus(byte))?);
        at(0).filter(|&first| {
            let is_first = |byte| at(byte).is_some_and(|content| std::ptr::eq(content, first));
            first.address == address && (1..first.kind.bytes() as u64).all(is_first)
        })
    }

    fn index_of(&self, address: Address) -> Option<usize> {
        Some(self.lines.get(&line_of(address))? + (address.offset % LINE_BYTES) as usize)
    }

    pub fn is_untouched(&self, start: Address, size: u64) -> bool {
        (0..size).all(|byte| {
            self.index_of(start.plus(byte)).is_none_or(|index| self.bytes[index].content == 0)
        })
    }

    pub fn is_written(&self, address: Address) -> bool {
        self.index_of(address).is_some_and(|index| self.bytes[index].history.is_written())
    }

    pub fn is_written_only_atomically(&self, address: Address) -> bool {
        let history = self.index_of(address).map(|index| self.bytes[index].history);
        history.is_some_and(|history| history.is_written_only_atomically())
    }

    /// Whether it was read or written.
    pub fn is_reached(&self, address: Address) -> bool {
        self.index_of(address).is_some_and(|index| self.bytes[index].content != 0)
    }

    /// Makes bytes unknown again, as the start of an object's lifetime does.
    pub fn forget(&mut self, start: Address, size: u64) {
        for byte in 0..size {
            if let Some(index) = self.index_of(start.plus(byte)) {
                self.bytes[index].content = 0;
            }
        }
    }

    /// Each store, in order, with a bit for each of its bytes that is left.
    pub fn stores(&self) -> impl Iterator<Item = (&Content, u64)> {
        let mut left = vec![0_u64; self.contents.len()];
        for (line, &start) in &self.lines {
            for (within, byte) in self.bytes[start..][..LINE_BYTES as usize].iter().enumerate() {
                if let Some(index) = (byte.content as usize).checked_sub(1) {
                    let address = line.offset + within as u64;
                    left[index] |= 1 << address.wrapping_sub(self.contents[index].address.offset);
                }
            }
        }
        let all = self.contents.iter().zip(left);
        all.filter(|(content, _)| content.writer.is_some())
    }
}

impl Content {
    /// LangRef, "store": what lies between a type's width and the next byte is unspecified.
    pub fn byte(&self, address: Address, doubts: &Doubts) -> Known {
        let Known { bits, unknown } = doubts.known(self.value, self.kind.bits());
        let padding = if self.writer.is_some() { !mask(self.kind.bits()) } else { 0 };
        let shift = 8 * address.offset.wrapping_sub(self.address.offset);
        Known::new(bits, unknown | padding).map(|bits| bits >> shift & 0xff)
    }
}
