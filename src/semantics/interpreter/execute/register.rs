//! One scalar's value in each lane of a wave.
//!
//! It is a struct of arrays. Most values are nothing but 64 bits or fewer, and those lie side by
//! side, so that an operation takes all lanes at once. Masks say which lanes have more to them.

use super::vectorised;
use crate::semantics::interpreter::choices::Taint;
use crate::semantics::interpreter::value::{Nondet, Provenance, StateValue};
use crate::support::bits::{adjacent, ones, span};

/// In these lanes, a result names the input of its last operand, and not that of its first. So
/// the search aims through each.
const EVERY_FOURTH_LANE: u64 = 0x8888_8888_8888_8888;

#[derive(Clone, Default)]
pub(super) struct WaveRegister {
    bits: Vec<u64>,
    /// These two grow when a lane needs them.
    inputs: Vec<u32>,
    whole_values: Vec<StateValue>,
    /// The lanes whose value is in `bits`. The others have theirs in `whole_values`, or are undef.
    plain: u64,
    /// Of the plain lanes: those with an [opaque address](Nondet::OpaqueAddress), those that name
    /// an input, and those that have the provenance `pointee`.
    opaque: u64,
    from_input: u64,
    pointing: u64,
    pointee: Provenance,
}

impl WaveRegister {
    /// The same value in the first `width` lanes.
    pub fn splat(value: StateValue, width: usize) -> Self {
        let mut register = Self::default();
        register.reset(width);
        (0..width).for_each(|lane| register.set(lane, value));
        register
    }

    /// Makes it undef in the first `width` lanes.
    pub fn reset(&mut self, width: usize) {
        self.bits.resize(width, 0);
        self.whole_values.clear();
        (self.plain, self.opaque, self.from_input, self.pointing) = (0, 0, 0, 0);
    }

    /// They count only in [plain](Self::plain) lanes.
    #[inline(always)]
    pub fn bits(&self) -> &[u64] {
        &self.bits
    }

    /// The lanes whose value has up to 64 known bits, or is an address, and rests on no choice.
    #[inline(always)]
    pub fn plain(&self) -> u64 {
        self.plain
    }

    /// The plain lanes whose bits are the machine's too.
    #[inline(always)]
    pub fn exact(&self) -> u64 {
        self.plain & !self.opaque
    }

    /// Those of `lanes` whose bits are these.
    #[inline]
    pub fn equal_to(&self, bits: u64, lanes: u64) -> u64 {
        lanes & vectorised::equal_to(&self.bits[span(lanes)], bits) << span(lanes).start
    }

    /// Some plain lanes that point into one allocation, and their provenance.
    #[inline(always)]
    pub fn pointing(&self) -> (u64, Provenance) {
        (self.pointing, self.pointee)
    }

    /// Of a plain lane.
    #[inline(always)]
    pub fn provenance(&self, lane: usize) -> Provenance {
        match (self.from_input >> lane & 1, self.pointing >> lane & 1) {
            (0, 0) => Provenance::None,
            (0, _) => self.pointee,
            _ => Provenance::Input(self.inputs[lane]),
        }
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> StateValue {
        if self.plain >> lane & 1 == 0 {
            return self.whole_values.get(lane).copied().unwrap_or(StateValue::UNDEF);
        }
        StateValue {
            bits: self.bits[lane].into(),
            nondet: if self.opaque >> lane & 1 == 0 { Nondet::None } else { Nondet::OpaqueAddress },
            taint: Taint::NONE,
            provenance: self.provenance(lane),
        }
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, value: StateValue) {
        let own = 1 << lane;
        self.mark_exact(own);
        match (u64::try_from(value.bits), value.nondet, value.taint) {
            (Ok(bits), Nondet::None, Taint::NONE) => self.bits[lane] = bits,
            (Ok(bits), Nondet::OpaqueAddress, Taint::NONE) => {
                (self.bits[lane], self.opaque) = (bits, self.opaque | own);
            }
            _ => return self.set_whole(lane, value),
        }
        match value.provenance {
            Provenance::None => {}
            Provenance::Input(input) => {
                self.inputs_mut()[lane] = input;
                self.from_input |= own;
            }
            pointee => self.point_to(pointee, own),
        }
    }

    #[inline]
    fn set_whole(&mut self, lane: usize, value: StateValue) {
        self.mark_exact(1 << lane);
        self.plain ^= 1 << lane;
        self.whole_values.resize(self.bits.len(), StateValue::UNDEF);
        self.whole_values[lane] = value;
    }

    /// Lanes that point elsewhere are no longer plain.
    #[inline]
    fn point_to(&mut self, pointee: Provenance, lanes: u64) {
        if pointee != self.pointee {
            ones(self.pointing).for_each(|lane| self.set_whole(lane, self.get(lane)));
        }
        (self.pointee, self.pointing) = (pointee, self.pointing | lanes);
    }

    /// Whoever writes a lane here has to [mark](Self::mark_exact) it.
    #[inline(always)]
    pub fn bits_mut(&mut self) -> &mut [u64] {
        &mut self.bits
    }

    /// Says that these lanes are nothing but their bits.
    #[inline(always)]
    pub fn mark_exact(&mut self, lanes: u64) {
        self.plain |= lanes;
        self.opaque &= !lanes;
        self.from_input &= !lanes;
        self.pointing &= !lanes;
    }

    /// `bits` starts with those of `first_lane`.
    #[inline]
    pub fn set_exact(&mut self, lanes: u64, bits: &[u64], first_lane: usize) {
        copy_lanes(&mut self.bits[first_lane..], bits, lanes >> first_lane);
        self.mark_exact(lanes);
    }

    /// Has exact lanes name an input that one of their operands names.
    #[inline(always)]
    pub fn inherit_inputs(&mut self, lanes: u64, operands: &[&Self]) {
        for operand in operands {
            let taken = lanes & operand.from_input & (!self.from_input | EVERY_FOURTH_LANE);
            if taken != 0 {
                self.copy_inputs(operand, taken);
            }
        }
    }

    #[inline(never)]
    fn copy_inputs(&mut self, other: &Self, lanes: u64) {
        copy_lanes(self.inputs_mut(), &other.inputs, lanes);
        self.from_input |= lanes;
    }

    pub fn copy_from(&mut self, other: &Self, lanes: u64) {
        if lanes == 0 {
            return;
        }
        let plain = lanes & other.plain;
        self.mark_exact(lanes);
        copy_lanes(&mut self.bits, &other.bits, plain);
        self.copy_all_but_bits(other, plain);
        ones(lanes & !plain).for_each(|lane| self.set(lane, other.get(lane)));
    }

    /// For lanes that are plain in the other.
    #[inline]
    pub fn copy_all_but_bits(&mut self, other: &Self, lanes: u64) {
        self.mark_exact(lanes);
        self.opaque |= lanes & other.opaque;
        self.inherit_inputs(lanes, &[other]);
        if lanes & other.pointing != 0 {
            self.point_to(other.pointee, lanes & other.pointing);
        }
    }

    #[inline(always)]
    fn inputs_mut(&mut self) -> &mut [u32] {
        self.inputs.resize(self.bits.len(), 0);
        &mut self.inputs
    }
}

#[inline(always)]
fn copy_lanes<T: Copy>(to: &mut [T], from: &[T], lanes: u64) {
    match adjacent(lanes) {
        Some(span) if span.len() > 4 => to[span.clone()].copy_from_slice(&from[span]),
        _ => ones(lanes).for_each(|lane| to[lane] = from[lane]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_lane_keeps_its_whole_value_through_writes_and_copies() {
        let mut rng = fastrand::Rng::with_seed(0);
        let mut registers = [(); 2].map(|()| WaveRegister::splat(StateValue::UNDEF, 64));
        let mut expected = [[StateValue::UNDEF; 64]; 2];
        for _ in 0..5000 {
            let value = StateValue {
                bits: rng.u128(..) >> rng.u32(60..128),
                nondet: [Nondet::None, Nondet::OpaqueAddress, Nondet::Poison][rng.usize(..3)],
                taint: if rng.u8(..8) == 0 { Taint::ORDER } else { Taint::NONE },
                provenance: [
                    Provenance::None,
                    Provenance::Input(7),
                    Provenance::Object(rng.u32(..2)),
                ][rng.usize(..3)],
            };
            let (lane, [to, from]) = (rng.usize(..64), &mut registers);
            from.set(lane, value);
            expected[1][lane] = value;
            let lanes = [rng.u64(..), u64::MAX][rng.usize(..2)] >> rng.u32(..64) << rng.u32(..64);
            to.copy_from(from, lanes);
            ones(lanes).for_each(|lane| expected[0][lane] = expected[1][lane]);
            assert!((0..64).all(|lane| to.get(lane) == expected[0][lane]));
        }
    }
}
