//! Tries every input of a function that has few enough.
//!
//! The arguments of each lane spell one number. Threads take those numbers a block at a time.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::{Drawing, Searcher};
use crate::judges::numeric::generate::InputGenerator;
use crate::judges::numeric::input::Input;
use crate::judges::numeric::pair::Pair;
use crate::model::{DEFAULT_SAMPLES, Exhaustion, Search};
use crate::semantics::Unmodelled;
use crate::support::threads::side_by_side;

/// Up to here it takes no longer than sampling, and so happens unasked.
const CHEAP_BITS: u32 = 16;
const MAX_BITS: u32 = 32;
const BLOCK: u64 = 1 << 16;

pub(super) const OUT_OF_REACH: &str =
    "--exhaustive needs a function of nothing but its arguments, with at most 32 bits of them";

/// How many inputs there are, if all are to be tried.
pub(super) fn input_count(searcher: &Searcher, search: &Search) -> Option<u64> {
    let (pair, survey) = (searcher.trial.pair, &searcher.trial.pair.program.survey);
    let reads_more = survey.touches_memory || survey.is_cooperative || survey.reads_ids();
    let free = pair.argument_cells.iter().copied().filter(|cell| !cell.is_pinned);
    let bits: u32 = free.map(|cell| cell.kind.bits()).sum();
    let is_short = survey.blocks == 1 || (!survey.has_loops && !survey.has_calls);
    let is_wanted = match search.exhaustion {
        Some(_) => bits <= MAX_BITS,
        None => bits <= CHEAP_BITS && is_short && search.samples >= DEFAULT_SAMPLES,
    };
    (is_wanted && !reads_more && searcher.rounds.are_lanes_inputs()).then(|| 1 << bits)
}

/// A full wave, whose lanes have the numbers from `first` on.
fn counting_from(pair: &Pair, first: u64, generator: &mut InputGenerator) -> Input {
    let (launch, caller) = pair.plainest_start();
    let (mut input, mut shift) = (generator.blank_input(launch, caller), 0);
    for cell in pair.argument_cells.iter().copied() {
        if cell.is_pinned {
            input.push_argument([cell]);
            continue;
        }
        let numbered = |lane: usize| {
            let mut cell = cell;
            cell.set(((first + lane as u64) >> shift).into());
            cell
        };
        input.push_argument((0..input.lanes().max(2)).map(numbered));
        shift += cell.kind.bits();
    }
    input
}

impl Searcher<'_> {
    /// Unless a failure ends it sooner.
    pub fn exhaust(&mut self, count: u64, how: Option<Exhaustion>) -> Result<(), Unmodelled> {
        // A few inputs go round several times, so that each meets several lanes.
        let Some(how) = how.filter(|_| count > BLOCK) else {
            return self.count_through(0, count.max(DEFAULT_SAMPLES as u64));
        };
        let meter = (how.meter)(self.trial.pair.subject.symbol, count);
        let (next, is_over) = (AtomicU64::new(0), AtomicBool::new(false));
        let share = |searcher: &mut Searcher| {
            let mut start = 0;
            while !is_over.load(Relaxed) && next.load(Relaxed) < count {
                start = next.fetch_add(BLOCK, Relaxed);
                let ending = searcher.count_through(start, count.min(start + BLOCK));
                is_over.fetch_or(ending.is_err() || searcher.is_over(), Relaxed);
                ending?;
                meter.advance(BLOCK);
            }
            Ok(start)
        };
        let mut searchers: Vec<_> = (0..how.threads).map(|_| self.fork()).collect();
        let last_blocks: Result<Vec<u64>, Unmodelled> =
            side_by_side(&mut searchers, share).into_iter().collect();
        // The failure in the lowest block is the one that a single thread would have found.
        let mut finished: Vec<_> = last_blocks?.into_iter().zip(searchers).collect();
        finished.sort_by_key(|&(block, _)| block);
        finished.into_iter().for_each(|(_, searcher)| self.absorb(searcher.into_result()));
        Ok(())
    }

    fn count_through(&mut self, mut next: u64, end: u64) -> Result<(), Unmodelled> {
        while next < end && !self.is_over() {
            let mut input = counting_from(self.trial.pair, next, &mut self.generator);
            next += input.lanes() as u64;
            self.attempt(&mut input, Drawing::On)?;
            self.generator.spent = Some(input);
        }
        Ok(())
    }
}
