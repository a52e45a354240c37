//! What a run's stores leave for others to see.

use rustc_hash::FxHashMap;

use super::{Interpreter, Output, OutputPlace, State};
use crate::semantics::interpreter::heap::StoredScalar;
use crate::semantics::interpreter::layout::Kind;
use crate::semantics::interpreter::races::{Accessor, Contention};
use crate::semantics::interpreter::value::{KnownBits, Permitted};
use crate::semantics::interpreter::windows::Windows;
use crate::semantics::memory::{Address, Space};
use crate::support::bits::ones;

/// Of one run. Each is looked for among all the machine's stores to its address.
const MAX_OVERWRITTEN: usize = 256;

impl Interpreter<'_> {
    pub(super) fn list_stores(&mut self, windows: &Windows) {
        let State { heap, nondets, outputs, overwritten, .. } = &mut self.state;
        let mut turns = FxHashMap::<Address, usize>::default();
        self.wrote_unobservably = false;
        for (content, left) in heap.stores() {
            let &StoredScalar { address, kind, ref value, writer, is_volatile, .. } = content;
            let Some(Accessor { work_item, line, .. }) = writer else { continue };
            if !windows.is_observable(address) {
                self.wrote_unobservably |= matches!(address.space(), Space::Local { .. });
                continue;
            }
            if left.trailing_ones() * 8 == kind.bits() {
                Output::list(
                    outputs,
                    (OutputPlace::Memory(address), kind),
                    value,
                    (work_item, line),
                    nondets,
                );
                continue;
            }
            outputs.extend(ones(left).map(|byte| address.plus(byte as u64)).map(|address| {
                let permitted = match content.bytes(address, 1, nondets) {
                    KnownBits { unknown: 0xff, .. } => Permitted::Anything,
                    KnownBits { bits, unknown } => Permitted::Bits { bits, unknown },
                };
                Output {
                    place: OutputPlace::Memory(address),
                    kind: Kind::Int(8),
                    permitted,
                    work_item,
                    line,
                    taint: value.taint,
                }
            }));
            // llc merges the atomics of a wave, so their sums on the way are never stored.
            let is_seen = is_volatile
                && heap.races.contention == Contention::None
                && !matches!(address.space(), Space::Private { .. });
            if is_seen && kind.bits().is_multiple_of(8) && overwritten.len() < MAX_OVERWRITTEN {
                let turn = *turns.entry(address).and_modify(|turn| *turn += 1).or_default();
                let place = OutputPlace::Overwritten { address, turn };
                Output::list(overwritten, (place, kind), value, (work_item, line), nondets);
            }
        }
    }
}
