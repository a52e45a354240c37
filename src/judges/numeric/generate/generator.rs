//! Draws the values of an input, each by its type and by what it is used as.

use fastrand::Rng;
use itertools::izip;

use super::corners::CornerRow;
use super::floats::FloatStrategy;
use super::integers;
use super::pointers::{PointerRequest, Pointers};
use super::typical::DataStyle;
use crate::isa::float::Format;
use crate::judges::numeric::input::{Input, InputCell};
use crate::judges::numeric::interface::pinned::{PinnedBuffer, PinnedValue};
use crate::judges::numeric::pair::Pair;
use crate::semantics::Unmodelled;
use crate::semantics::effects::made_up_callees;
use crate::semantics::interpreter::{AddressSpace, InputRole, Kind};
use crate::semantics::launch::{Launch, WaveId};
use crate::semantics::memory::{Memory, Space};
use crate::support::bits::{mask, ones, sign_extend};

/// How extreme the values are. One bad index makes a whole launch undefined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::judges::numeric) enum Distribution {
    /// Small integers and ordinary floats.
    Ordinary,
    /// Ordinary where all lanes share a value, as they do a size. The data is extreme.
    Mixed,
    Extreme,
    /// What a deployed kernel is given.
    Typical(DataStyle),
    Corners(CornerRow),
}

pub(in crate::judges::numeric) struct InputGenerator<'s> {
    pair: &'s Pair<'s>,
    pointers: Pointers<'s>,
    /// All that occur, since a result may be rounded to any of them.
    pub(super) formats: Vec<Format>,
    /// The IR's, and then the assembly's.
    constants: Vec<(Kind, u128)>,
    pub rng: Rng,
    /// Aligned pointers have mostly led to misaligned accesses.
    pub skews_pointers: bool,
    round: Round,
    /// The addresses of this input's pinned buffers.
    buffers: Vec<(u64, PinnedBuffer<'s>)>,
    /// A pinned element did not suit the load that read it.
    pub misfit: Option<Unmodelled>,
    /// If there is one, memory is taken from it and not drawn.
    pub backing: Option<Memory>,
    /// An input that has been tried. The next takes over its room.
    pub spent: Option<Input>,
}

/// What holds for all values of one input.
#[derive(Clone, Copy)]
struct Round {
    distribution: Distribution,
    /// From it and its number, each work-item gets its plan.
    seed: u64,
    work_items: u32,
    /// Work-items may add to one float atomically, in an order that is not fixed.
    is_contended: bool,
    /// Pointers and offsets need not be aligned.
    is_skewed: bool,
    next_window: u16,
    /// How many numbers have been drawn.
    numbers: u32,
}

impl<'s> InputGenerator<'s> {
    pub fn new(pair: &'s Pair<'s>, seed: u64) -> Self {
        let survey = &pair.program.survey;
        let literals = pair.code.literals().iter().map(|&bits| (Kind::Int(32), bits.into()));
        Self {
            pair,
            pointers: Pointers {
                chip: pair.interface.chip,
                survey,
                windows: &pair.windows,
                skew: 0,
            },
            formats: survey.kinds.iter().filter_map(|kind| kind.format()).collect(),
            constants: survey.constants.iter().copied().chain(literals).collect(),
            rng: Rng::with_seed(seed),
            skews_pointers: false,
            buffers: Vec::new(),
            misfit: None,
            backing: None,
            spent: None,
            round: Round {
                distribution: Distribution::Extreme,
                seed,
                work_items: 1,
                is_contended: false,
                is_skewed: false,
                next_window: 0,
                numbers: 0,
            },
        }
    }

    /// With no arguments yet.
    pub fn blank_input(&mut self, launch: Launch, caller: Option<WaveId>) -> Input {
        let input = Input::new(launch, caller, self.rng.u64(..));
        match self.spent.take() {
            Some(spent) => input.reusing(spent),
            None => input,
        }
    }

    /// Draws the arguments. Memory follows as it is read.
    pub fn input(
        &mut self,
        launch: Launch,
        caller: Option<WaveId>,
        distribution: Distribution,
    ) -> Input {
        let (pair, mut input) = (self.pair, self.blank_input(launch, caller));
        let (scalars, survey) = (&pair.interface.scalars, &pair.program.survey);
        let work_items = match caller.filter(|_| !pair.interface.is_kernel()) {
            Some(wave) => wave.exec.count_ones(),
            None => launch.workgroups() * launch.items_per_group(),
        };
        let is_contended = survey.has_atomics && work_items > 1;
        // The sizes may be what is misaligned, and one round in four has aligned ones.
        let is_skewed = self.skews_pointers && !input.garbage.is_multiple_of(4);
        self.round = Round {
            distribution,
            seed: input.garbage,
            work_items,
            is_contended,
            is_skewed,
            next_window: 0,
            numbers: 0,
        };
        self.pointers.skew =
            if is_skewed { self.rng.u64(..survey.alignment.clamp(1, 16)) } else { 0 };
        // Lanes that make the same atomic update leave one value, whatever their order.
        let shares_all = survey.has_atomics && self.rng.u8(..6) == 0;
        let mut windows = Vec::new();
        self.buffers.clear();
        for (scalar, &cell, &pin) in izip!(scalars, &pair.argument_cells, &pair.pinned) {
            if cell.is_pinned {
                input.push_argument([cell]);
                continue;
            }
            let window = self.window_for(&cell, &mut windows);
            // Operands such as a lane's number have to be uniform, whichever way they come. And a
            // loop around `cmpxchg` repeats only if lanes share its pointer.
            let may_be_shared =
                if cell.is_number() { survey.is_cooperative } else { survey.has_atomics };
            let is_shared = scalar.is_uniform
                || pin.is_some()
                || (may_be_shared && (shares_all || self.rng.u8(..4) == 0));
            match (scalar.fixed, caller.filter(|_| !is_shared)) {
                (Some(address), _) => {
                    input.push_argument([InputCell { bits: address.into(), ..cell }]);
                }
                (None, None) => {
                    let cell = &mut input.push_argument([cell])[0];
                    cell.set(self.draw(cell, window, None));
                }
                (None, Some(wave)) => {
                    let lanes = (64 - wave.exec.leading_zeros()).max(2) as usize;
                    let cells = input.push_argument(std::iter::repeat_n(cell, lanes));
                    let first_work_item = launch.work_item(wave, 0);
                    for lane in ones(wave.exec) {
                        let cell = &mut cells[lane];
                        cell.work_item = Some(first_work_item + lane as u32);
                        cell.set(self.draw(cell, window, Some(lane)));
                    }
                }
            }
            if let (Some(PinnedValue::Buffer(contents)), Some(pointer)) = (pin, input.cells.last())
            {
                self.buffers.push((pointer.bits as u64, contents));
            }
        }
        input
    }

    /// Local and private windows are few, so each space counts its own.
    fn window_for(&mut self, cell: &InputCell, earlier: &mut Vec<Kind>) -> u16 {
        self.round.next_window += u16::from(!cell.is_number());
        let is_narrow =
            |kind: Kind| matches!(kind.space(), Some(AddressSpace::Local | AddressSpace::Private));
        if !is_narrow(cell.kind) {
            return self.round.next_window;
        }
        earlier.push(cell.kind);
        earlier.iter().filter(|&&kind| kind == cell.kind).count() as u16 - 1
    }

    /// For a cell in memory that the IR reads for the first time.
    pub(super) fn fill(&mut self, cell: &mut InputCell) {
        if let Some((memory, address)) = self.backing.as_ref().zip(cell.address) {
            return cell.set(memory.number(address, cell.kind.bytes()));
        }
        let global = cell.address.filter(|address| address.space() == Space::Global);
        let pinned = self.buffers.iter().find_map(|&(start, contents)| {
            contents.load(global?.offset.checked_sub(start)?, cell.kind)
        });
        cell.is_pinned = pinned.is_some();
        match pinned {
            Some(Ok(bits)) => cell.set(bits),
            Some(Err(misfit)) => self.misfit = Some(misfit),
            None => {
                let window = self.round.next_window.wrapping_add(u16::from(!cell.is_number()));
                self.round.next_window = window;
                cell.set(self.draw(cell, window, None));
            }
        }
    }

    fn draw(&mut self, cell: &InputCell, window: u16, lane: Option<usize>) -> u128 {
        let is_ordinary = match self.round.distribution {
            Distribution::Ordinary | Distribution::Typical(_) | Distribution::Corners(_) => true,
            Distribution::Mixed => cell.work_item.is_none() && cell.kind.format().is_none(),
            Distribution::Extreme => false,
        };
        let may_be_anywhere = !self.pair.interface.is_kernel() && cell.address.is_none();
        let wanted = PointerRequest { window, lane, may_be_anywhere, may_be_odd: !is_ordinary };
        let (rng, width, earlier) = (&mut self.rng, cell.kind.bits(), self.round.numbers);
        self.round.numbers += u32::from(cell.is_number());
        match (cell.kind, cell.role) {
            (_, InputRole::Callee { first }) => {
                rng.choice(made_up_callees(first)).unwrap_or(first).into()
            }
            (Kind::Pointer(space), InputRole::Displaced { by }) => {
                let wanted = PointerRequest { may_be_anywhere: false, ..wanted };
                self.pointers.draw(rng, space, wanted).wrapping_add_signed(-i128::from(by))
            }
            (Kind::Pointer(AddressSpace::Flat), InputRole::Address(space)) if may_be_anywhere => {
                self.pointers.flat_into(rng, space, wanted)
            }
            (Kind::Pointer(space), _) => self.pointers.draw(rng, space, wanted),
            (_, InputRole::Descriptor { offset }) => {
                self.pointers.draw(rng, AddressSpace::Resource, wanted).unbounded_shr(offset)
            }
            (_, InputRole::Address(space)) if width >= space.bits() || rng.bool() => {
                self.pointers.draw(rng, space, PointerRequest { may_be_anywhere: false, ..wanted })
            }
            (_, InputRole::Within { start, end }) if is_ordinary || rng.u8(..8) != 0 => {
                // Scaled by the size of an element, an index loses its highest bit.
                let wraps = !is_ordinary && rng.u8(..8) == 0;
                integers::within(rng, [start, end], width) ^ u128::from(wraps) << (width - 1)
            }
            (_, InputRole::BufferOffset | InputRole::Address(_)) => {
                // The IR may add a constant that is not aligned.
                let skew = if self.round.is_skewed { rng.u128(..4) } else { 0 };
                let spread = 256 * lane.unwrap_or(0) as u128 + skew;
                [rng.u128(..8) * 4, rng.u128(..24) * 16, rng.u128(..1 << 16) * 16][rng.usize(..3)]
                    + spread
            }
            (Kind::Float(format), _) if self.round.is_contended => {
                FloatStrategy::Whole.bits(rng, format, format)
            }
            _ if let Distribution::Typical(style) = self.round.distribution => {
                style.draw(rng, cell, earlier)
            }
            _ if let Distribution::Corners(row) = self.round.distribution => {
                row.value(earlier, cell.kind)
            }
            (Kind::Int(_), _) if is_ordinary => {
                let scale = if self.round.seed.is_multiple_of(4) {
                    self.pair.program.survey.alignment
                } else {
                    1
                };
                integers::ordinary(rng, self.round.work_items) * u128::from(scale.clamp(1, 16))
            }
            (Kind::Float(format), _) if is_ordinary => {
                FloatStrategy::Ordinary.bits(rng, format, format)
            }
            _ => self.near_constant(cell.kind).unwrap_or_else(|| self.extreme(cell)),
        }
    }

    /// A compare shows a wrong constant only at that constant, or next to it.
    fn near_constant(&mut self, kind: Kind) -> Option<u128> {
        let &(own, bits) = self.rng.choice(&self.constants).filter(|_| self.rng.u8(..6) == 0)?;
        let bits = match (own.format(), kind.format()) {
            (Some(from), Some(to)) if from != to => to.encode(from.decode(bits as u64)).into(),
            (None, _) if self.rng.bool() => sign_extend(bits, own.bits()).cast_unsigned(),
            _ => bits,
        };
        Some(bits.wrapping_add_signed([-1, 0, 0, 1][self.rng.usize(..4)]))
    }

    pub(super) fn any_format(&mut self) -> Format {
        self.rng.choice(&self.formats).copied().unwrap_or(Format::F32)
    }

    fn extreme(&mut self, cell: &InputCell) -> u128 {
        // A value that all lanes share goes with the first one's.
        let mut own = Rng::with_seed(self.round.seed ^ u64::from(cell.work_item.unwrap_or(0)));
        let aimed = own.choice(&self.formats).copied();
        let plan = FloatStrategy::draw(&mut own, aimed.unwrap_or(Format::F32));
        let (width, other) = (cell.kind.bits(), self.any_format());
        // An integer may hold floats that a bitcast reveals.
        let hidden = aimed.filter(|format| width.is_multiple_of(format.bits()) && own.bool());
        let Some(format) = cell.kind.format().or(hidden) else {
            let other =
                self.rng.choice(&self.pair.program.survey.kinds).map_or(width, |kind| kind.bits());
            return integers::extreme(&mut self.rng, width, other) & mask(width);
        };
        let shifts = (0..width).step_by(format.bits() as usize);
        shifts.fold(0, |packed, shift| packed | plan.bits(&mut self.rng, format, other) << shift)
    }
}
