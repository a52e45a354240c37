//! Holds each atomic, fence and volatile access to AMDGPUUsage, "Memory Model".
//!
//! An instruction does not say what it stands for. So a wave's memory instructions are
//! [logged](log), and when it ends they are [matched](matching) with what the IR did, one lane at a
//! time. The atomics, volatile accesses and barriers that match are *anchors*. Each release and
//! each acquire makes its [demands] of the stretch of instructions between two anchors.

mod demands;
mod log;
mod matching;
mod progress;
mod words;

use std::collections::BTreeMap;

use log::Log;
use progress::LaneCheck;
use rustc_hash::FxHashMap;

use super::counters::{Counters, QueueEntry, QueuePosition};
use super::{Executed, Violation};
use crate::semantics::history::{Action, MemoryKind, WaveHistory};
use crate::support::bits::ones;

/// The lanes of a wave mostly go the same few ways.
const MAX_FOLLOWED_LANES: u32 = 8;

/// For the line of each atomic, fence and volatile access that has run: whether it was checked.
pub(crate) type CheckedLines = BTreeMap<u32, bool>;

pub(super) struct OrderMonitor<'a> {
    history: &'a WaveHistory,
    log: Log,
}

impl<'a> OrderMonitor<'a> {
    /// It follows enough lanes to see each instruction of the IR in each memory that it reaches.
    pub fn new(history: &'a WaveHistory) -> Option<Box<Self>> {
        let (mut followed, mut seen) = (0_u64, FxHashMap::default());
        let ordering = history.events.iter().filter(|event| event.has_demands());
        ordering.clone().next()?;
        for event in ordering.chain(&history.events) {
            let (region, is_volatile) = match event.action {
                Action::Access(access, region) => (region, access.is_volatile),
                _ => (MemoryKind::Global, false),
            };
            // It takes a second lane to see that one instruction stands for the accesses of two.
            let lanes: &mut u64 = seen.entry((event.line, region)).or_default();
            *lanes |= event.lanes;
            let is_wanted = (*lanes & followed).count_ones() <= u32::from(is_volatile);
            let others = event.lanes & !followed;
            if is_wanted && others != 0 && followed.count_ones() < MAX_FOLLOWED_LANES {
                followed |= 1 << others.trailing_zeros();
            }
        }
        Some(Box::new(Self { history, log: Log::new(followed) }))
    }

    pub fn followed(&self) -> u64 {
        self.log.followed
    }

    pub fn inherit(&mut self, position: QueuePosition) {
        self.log.inherit(position);
    }

    pub fn follow(&mut self, step: &Executed, parts: &[QueueEntry], counters: &Counters) {
        self.log.follow(step, parts, counters);
    }

    /// `step` has ended the wave.
    pub fn finish(
        &mut self,
        step: &Executed,
        counters: &Counters,
        lines: &mut CheckedLines,
    ) -> Vec<Violation> {
        let (history, mut violations) = (self.history, Vec::new());
        for event in history.events.iter().filter(|event| event.has_demands()) {
            lines.entry(event.line).or_default();
        }
        if self.log.finish(step, counters) && !history.is_cut_off {
            for lane in ones(self.log.followed) {
                violations.extend(LaneCheck::new(step, history, &self.log, lane).run(lines));
            }
        }
        violations
    }
}
