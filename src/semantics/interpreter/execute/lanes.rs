//! Operations in which the lanes of a wave see each other.

use super::wave::IrWave;
use super::{Discarded, Executor};
use crate::languages::ir::Flags;
use crate::semantics::dpp::swizzle_source;
use crate::semantics::interpreter::Discard;
use crate::semantics::interpreter::integer::Integer;
use crate::semantics::interpreter::program::{LaneOp, Op};
use crate::semantics::interpreter::value::{KnownBits, Nondet, Provenance, StateValue};
use crate::support::bits::{mask, ones};

/// A lane's number that no wave has.
const NO_LANE: usize = 64;

impl Executor<'_> {
    pub(super) fn across(
        &mut self,
        wave: &mut IrWave,
        op: &Op,
        across: LaneOp,
        lanes: u64,
    ) -> Result<(), Discarded> {
        let operand = |run: &Self, n: usize, lane| run.get(wave, op.operands[n], lane);
        let (first_lane, wave_size) =
            (lanes.trailing_zeros() as usize, self.request.launch.wave_size);
        let shared = match across {
            _ if lanes == 0 => return Ok(()),
            LaneOp::Transpose(..) if lanes.count_ones() != wave_size => {
                return self.discard(wave, lanes, Discard::InactiveLanes);
            }
            LaneOp::Ballot | LaneOp::Reduce(_) => {
                let values = ones(lanes).map(|lane| (lane, operand(self, 0, lane))).collect();
                self.combine(across, values, op.kind.bits())
            }
            LaneOp::First | LaneOp::Uniform => operand(self, 0, first_lane),
            _ => StateValue::UNDEF,
        };
        let (mut results, mut divergent) = (Vec::new(), 0);
        for lane in ones(lanes) {
            let number =
                |source: Option<usize>| StateValue::exact(source.unwrap_or(NO_LANE) as u128);
            let result = match across {
                LaneOp::Ballot | LaneOp::Reduce(_) | LaneOp::First => shared,
                LaneOp::Uniform => {
                    let own = operand(self, 0, lane);
                    divergent |=
                        u64::from(self.in_any_lane(own) != self.in_any_lane(shared)) << lane;
                    own
                }
                LaneOp::Read => {
                    let source = operand(self, 1, lane);
                    let value = match source.bits {
                        _ if !source.is_exact() => StateValue::UNDEF,
                        bits @ ..64 if lanes >> bits & 1 == 1 => operand(self, 0, bits as usize),
                        _ => operand(self, 2, lane),
                    };
                    StateValue {
                        taint: self.state.choices.union(value.taint, source.taint),
                        ..value
                    }
                }
                // Of several senders the highest wins, but only the hardware says so.
                LaneOp::Send => {
                    let may_send = |&sender: &usize| {
                        let target = operand(self, 1, sender);
                        !target.is_exact() || target.bits == lane as u128
                    };
                    match ones(lanes).filter(may_send).collect::<Vec<_>>()[..] {
                        [sender] if operand(self, 1, sender).is_exact() => operand(self, 0, sender),
                        _ => StateValue::UNDEF,
                    }
                }
                LaneOp::SetInactive if wave.active() >> lane & 1 == 1 => operand(self, 0, lane),
                LaneOp::SetInactive => operand(self, 1, lane),
                LaneOp::Transpose(pattern, index) => {
                    let (source, position) = pattern.source(lane, index.into(), wave_size);
                    operand(self, position, source)
                }
                LaneOp::DppSource(dpp) => number(dpp.source_lane(lane, wave_size)),
                LaneOp::SwizzleSource(pattern) => number(swizzle_source(pattern, lane)),
            };
            results.push((lane, result));
        }
        results.into_iter().for_each(|(lane, result)| wave.set(op.result, lane, result));
        if divergent == 0 { Ok(()) } else { self.discard(wave, divergent, Discard::Divergence) }
    }

    /// Each lane's `alloca` has a made-up address of its own, but the same real one.
    fn in_any_lane(&self, value: StateValue) -> (u128, Nondet) {
        let start = match value.provenance {
            Provenance::Object(object) if object as usize >= self.program.variables.len() => {
                self.state.objects.get(object as usize).map_or(0, |extent| extent.start)
            }
            _ => 0,
        };
        (value.bits.wrapping_sub(start.into()), value.nondet)
    }

    /// One value from those of all active lanes.
    fn combine(
        &mut self,
        across: LaneOp,
        values: Vec<(usize, StateValue)>,
        width: u32,
    ) -> StateValue {
        let nondets = &mut self.state.nondets;
        let combined = if let LaneOp::Reduce(op) = across {
            let integer = Integer { op, flags: Flags::empty(), width, result_width: width };
            let all = values.iter().map(|&(_, value)| value);
            all.reduce(|a, b| integer.apply(&[a, b], nondets).unwrap_or(StateValue::UNDEF))
                .unwrap_or_default()
        } else if values.iter().any(|(_, value)| value.is_poison()) {
            StateValue::POISON
        } else {
            let votes = values.iter().fold(KnownBits::new(0, 0), |all, &(lane, value)| {
                let vote = nondets.known(value, 1).map(|bit| bit << lane & mask(width));
                KnownBits::new(all.bits | vote.bits, all.unknown | vote.unknown)
            });
            nondets.of_known(votes, width)
        };
        let taints = values.iter().map(|(_, value)| value.taint);
        let taint = taints.reduce(|a, b| self.state.choices.union(a, b)).unwrap_or_default();
        StateValue { taint, ..combined }
    }
}
