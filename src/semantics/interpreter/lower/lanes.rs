//! The intrinsics through which the lanes of a wave see each other.

use rustc_hash::FxHashMap;

use super::calls::Intrinsic;
use super::intrinsics::integer_pair;
use super::{Body, IntrinsicResults, Lowered, ScalarRef, malformed};
use crate::isa::Feature;
use crate::isa::alu::ScaleSelection;
use crate::isa::operation::Transposition;
use crate::languages::ir::{Flags, FloatPredicate, IntPredicate, Type, Value};
use crate::semantics::Unmodelled;
use crate::semantics::dpp::Dpp;
use crate::semantics::interpreter::integer::{IntOp, OverflowingOp, Sign};
use crate::semantics::interpreter::layout::{self, Kind, parts};
use crate::semantics::interpreter::program::{
    BlockStep, DispatchValue, LaneOp, Primitive, Restriction, ValueSlot,
};

const WORD: Kind = Kind::Int(32);
const MASK: Kind = Kind::Int(64);
const SHIFT_LEFT: IntOp = IntOp::Wrapping(OverflowingOp::Shl);
const SHIFT_RIGHT: IntOp = IntOp::Shr(Sign::Unsigned);
/// How deep the computation of a whole-wave value may be.
const MAX_WHOLE_WAVE_DEPTH: u32 = 200;

impl Body<'_, '_> {
    fn across(&mut self, op: LaneOp, operands: &[ScalarRef], kind: Kind) -> ScalarRef {
        self.builder.survey().is_cooperative = true;
        self.emit(Primitive::Across(op), operands, kind)
    }

    /// An operand that lives in a scalar register.
    pub fn uniform(&mut self, scalar: ScalarRef) -> ScalarRef {
        match scalar.slot {
            ValueSlot::Constant(_) => scalar,
            ValueSlot::Register(_) => self.across(LaneOp::Uniform, &[scalar], scalar.kind),
        }
    }

    pub fn lane(&mut self, kind: Kind) -> ScalarRef {
        self.builder.survey().is_cooperative = true;
        self.emit(Primitive::Dispatch(DispatchValue::Lane), &[], kind)
    }

    /// Whether this lane's bit is set.
    fn own_bit(&mut self, mask: ScalarRef) -> ScalarRef {
        let lane = self.lane(mask.kind);
        let shifted = self.integer(SHIFT_RIGHT, &[mask, lane]);
        self.resize(shifted, Sign::Unsigned, Kind::BOOL)
    }

    /// What an inactive lane holds is left open.
    pub fn read_lane(&mut self, value: ScalarRef, source: ScalarRef) -> ScalarRef {
        let inactive = self.undef(value.kind);
        self.across(LaneOp::Read, &[value, source, inactive], value.kind)
    }

    fn lane_number(&mut self, call: &Intrinsic, index: usize) -> Lowered<ScalarRef> {
        let number = self.single(call.arguments.get(index).ok_or_else(malformed)?)?;
        let wave_size = self.builder.setting.wave_size;
        self.prefer_below(number, wave_size.into());
        let (number, within) = (self.uniform(number), [[0, wave_size.into()]].into());
        Ok(self.emit(Primitive::Restrict(Restriction::Ranges(within)), &[number], number.kind))
    }

    /// `None` if there is none of that name.
    pub fn lane_intrinsic(
        &mut self,
        name: &str,
        call: &Intrinsic,
    ) -> Lowered<Option<Vec<ScalarRef>>> {
        let results =
            match name {
                "readfirstlane" => self
                    .map(call.first()?, |body, [a]| Ok(body.across(LaneOp::First, &[a], a.kind))),
                "readlane" => {
                    let source = self.lane_number(call, 1)?;
                    self.map(call.first()?, |body, [value]| Ok(body.read_lane(value, source)))
                }
                "writelane" => {
                    let ([new, _, old], target) = (call.first()?, self.lane_number(call, 1)?);
                    let pair = [self.lane(target.kind), target];
                    let is_target = self.compare(IntPredicate::Eq, Flags::empty(), pair);
                    self.map([new, old], |body, [new, old]| {
                        let new = body.uniform(new);
                        Ok(body.select(is_target, new, old))
                    })
                }
                "ballot" | "icmp" | "fcmp" => self.ballot(name, call).map(|mask| vec![mask]),
                "inverse.ballot" => self.map(call.first()?, |body, [mask]| {
                    let mask = body.uniform(mask);
                    Ok(body.own_bit(mask))
                }),
                "mbcnt.lo" | "mbcnt.hi" => {
                    self.map(call.first()?, |body, pair| body.count_below(pair, name == "mbcnt.hi"))
                }
                "update.dpp" | "mov.dpp" | "mov.dpp8" => self.dpp(name, call),
                "permlane16" | "permlanex16" | "permlane16.var" | "permlanex16.var"
                | "permlane64" => self.permute_rows(name, call),
                "permlane.bcast" | "permlane.up" | "permlane.down" | "permlane.xor" => {
                    let source = self.source_in_group(name, call)?;
                    self.map(call.first()?, |body, [value]| Ok(body.read_lane(value, source)))
                }
                "permlane.idx.gen" => self.map(call.first()?, |body, [index, width]| {
                    let last = body.last_of_group(width);
                    let source = body.in_own_group(index, last);
                    Ok(body.with_number(SHIFT_LEFT, source, 2))
                }),
                "permlane16.swap" => self.swap_blocks(call, 16),
                "permlane32.swap" => self.swap_blocks(call, 32),
                "ds.swizzle" => {
                    let source =
                        self.across(LaneOp::SwizzleSource(call.immediate(1)? as u16), &[], WORD);
                    self.map(call.first()?, |body, [value]| Ok(body.read_lane(value, source)))
                }
                "wave.shuffle" => {
                    let source = self.single(call.first::<2>()?[1])?;
                    self.prefer_below(source, self.builder.setting.wave_size.into());
                    self.map(call.first()?, |body, [value]| Ok(body.read_lane(value, source)))
                }
                "ds.bpermute" | "ds.bpermute.fi.b32" | "ds.permute" => {
                    self.map(call.first()?, |body, [address, value]| {
                        let other = body.lane_at(address);
                        Ok(match name {
                            "ds.permute" => body.across(LaneOp::Send, &[value, other], value.kind),
                            _ => body.read_lane(value, other),
                        })
                    })
                }
                "set.inactive" => self.map(call.first()?, |body, pair: [_; 2]| {
                    Ok(body.across(LaneOp::SetInactive, &pair, pair[0].kind))
                }),
                "wwm" | "strict.wwm" => self.whole_wave(call),
                _ => return self.reduce_wave(name, call),
            };
        results.map(Some)
    }

    fn ballot(&mut self, name: &str, call: &Intrinsic) -> Lowered<ScalarRef> {
        let votes = if name == "ballot" {
            self.operand(call.first::<1>()?[0])?
        } else {
            let number = call.immediate(2)? as usize;
            self.map(call.first()?, |body, pair| {
                match (name, IntPredicate::from_repr(number), FloatPredicate::from_repr(number)) {
                    ("icmp", Some(predicate), _) => {
                        Ok(body.compare(predicate, Flags::empty(), pair))
                    }
                    ("fcmp", _, Some(predicate)) => {
                        body.compare_floats(predicate, Flags::empty(), pair)
                    }
                    _ => Ok(body.poison(Kind::BOOL)),
                }
            })?
        };
        let vote = *votes.first().ok_or_else(malformed)?;
        Ok(self.across(LaneOp::Ballot, &[vote], Kind::of(call.result)?))
    }

    /// `llvm.read_register`, of the one register whose value the IR determines.
    pub fn read_exec(&mut self, call: &Intrinsic) -> IntrinsicResults {
        let lowest = match &call.first::<1>()?[0].value {
            Value::MetadataNode(name) if name == "exec" || name == "exec_lo" => 0,
            Value::MetadataNode(name) if name == "exec_hi" => 32,
            _ => return Ok(None),
        };
        let kind = Kind::of(call.result)?;
        if lowest + kind.bits() > self.builder.setting.wave_size {
            return Ok(None);
        }
        let vote = self.number(1, Kind::BOOL);
        let exec = self.across(LaneOp::Ballot, &[vote], MASK);
        self.slice(&[exec], lowest, [kind]).map(Some)
    }

    /// Adds to `start` how many bits of one half of a mask belong to lower lanes.
    fn count_below(&mut self, [half, start]: [ScalarRef; 2], is_upper: bool) -> Lowered<ScalarRef> {
        let (one, lane) = (self.number(1, MASK), self.lane(MASK));
        let own = self.integer(SHIFT_LEFT, &[one, lane]);
        let below = self.integer(IntOp::Wrapping(OverflowingOp::Sub), &[own, one]);
        let below = self.reinterpret(&[below], [WORD; 2])?[usize::from(is_upper)];
        let counted = self.integer(IntOp::And, &[half, below]);
        let count = self.integer(IntOp::Ones, &[counted]);
        Ok(self.integer(IntOp::Wrapping(OverflowingOp::Add), &[start, count]))
    }

    /// AMDGPUUsage, "LLVM IR Intrinsics": as `v_mov_b32` with DPP, into a register that holds
    /// `old`.
    fn dpp(&mut self, name: &str, call: &Intrinsic) -> Lowered<Vec<ScalarRef>> {
        let at = usize::from(name == "update.dpp");
        let control = call.immediate(at + 1)? as u32;
        if name == "mov.dpp8" {
            let source = self.across(LaneOp::DppSource(Dpp::Eight(control)), &[], WORD);
            return self.map(call.first()?, |body, [value]| Ok(body.read_lane(value, source)));
        }
        let pattern =
            Dpp::from_control(control).ok_or_else(|| Unmodelled::new("this DPP control"))?;
        let (rows, banks) = (call.immediate(at + 2)?, call.immediate(at + 3)?);
        let reads_zero = call.immediate(at + 4)? != 0;
        let is_enabled = |lane: &u32| rows >> (lane / 16) & banks >> (lane / 4 % 4) & 1 == 1;
        let enabled = self.number((0..64).filter(is_enabled).map(|lane| 1 << lane).sum(), MASK);
        let (is_written, source) =
            (self.own_bit(enabled), self.across(LaneOp::DppSource(pattern), &[], WORD));
        self.map([call.arguments[0], call.arguments[at]], |body, [old, value]| {
            let old = if at == 0 { body.undef(old.kind) } else { old };
            let invalid = if reads_zero { body.number(0, old.kind) } else { old };
            let read = body.across(LaneOp::Read, &[value, source, invalid], value.kind);
            Ok(body.select(is_written, read, old))
        })
    }

    fn permute_rows(&mut self, name: &str, call: &Intrinsic) -> Lowered<Vec<ScalarRef>> {
        let lane = self.lane(MASK);
        if name == "permlane64" {
            let source = self.with_number(IntOp::Xor, lane, 32);
            return self.map(call.first()?, |body, [value]| Ok(body.read_lane(value, source)));
        }
        let [_, value, low, high] = call.first()?;
        let selection = if name.ends_with(".var") {
            let own = self.single(low)?;
            self.resize(own, Sign::Unsigned, MASK)
        } else {
            let halves = [self.single(low)?, self.single(high)?].map(|half| self.uniform(half));
            let (all, within) =
                (self.joined(&halves, MASK)?, self.with_number(IntOp::And, lane, 15));
            let shift = self.with_number(SHIFT_LEFT, within, 2);
            self.integer(SHIFT_RIGHT, &[all, shift])
        };
        let (within, row) =
            (self.with_number(IntOp::And, selection, 15), self.with_number(IntOp::And, lane, 48));
        let row = self.with_number(IntOp::Xor, row, if name.contains('x') { 16 } else { 0 });
        let source = self.integer(IntOp::Or, &[row, within]);
        self.map([value], |body, [value]| Ok(body.read_lane(value, source)))
    }

    /// One less than the width of a group of lanes, which has to be a power of two.
    fn last_of_group(&mut self, width: ScalarRef) -> ScalarRef {
        self.prefer_below(width, 33);
        let (width, powers) = (self.uniform(width), [1, 2, 4, 8, 16, 32].map(|it| [it, it + 1]));
        let width =
            self.emit(Primitive::Restrict(Restriction::Ranges(powers.into())), &[width], WORD);
        self.with_number(IntOp::Wrapping(OverflowingOp::Sub), width, 1)
    }

    fn in_own_group(&mut self, index: ScalarRef, last: ScalarRef) -> ScalarRef {
        let lane = self.lane(WORD);
        let difference = self.integer(IntOp::Xor, &[lane, index]);
        let within = self.integer(IntOp::And, &[difference, last]);
        self.integer(IntOp::Xor, &[lane, within])
    }

    /// A lane whose source would lie beyond its group reads itself.
    fn source_in_group(&mut self, name: &str, call: &Intrinsic) -> Lowered<ScalarRef> {
        let [_, amount, width] = call.first()?;
        let (amount, width, lane) = (self.single(amount)?, self.single(width)?, self.lane(WORD));
        self.prefer_below(amount, 32);
        let (amount, last) = (self.uniform(amount), self.last_of_group(width));
        let (position, end) =
            (self.integer(IntOp::And, &[lane, last]), self.integer(IntOp::Or, &[lane, last]));
        let [add, subtract] = [OverflowingOp::Add, OverflowingOp::Sub].map(IntOp::Wrapping);
        let (op, within) = match name {
            "permlane.bcast" => return Ok(self.in_own_group(amount, last)),
            "permlane.up" => (subtract, [amount, position]),
            "permlane.down" => (add, [amount, self.integer(subtract, &[end, lane])]),
            _ => (IntOp::Xor, [self.integer(IntOp::Xor, &[lane, amount]), end]),
        };
        let moved = self.integer(op, &[lane, amount]);
        let is_within = self.compare(IntPredicate::Ule, Flags::empty(), within);
        Ok(self.select(is_within, moved, lane))
    }

    /// The word of the lane that has this one's scale, with that in its lowest byte.
    pub fn selected_scale(&mut self, word: ScalarRef, selection: ScaleSelection) -> ScalarRef {
        self.builder.survey().multiplies_matrices = true;
        let source = self.across(LaneOp::DppSource(Dpp::FromRow(selection.row)), &[], WORD);
        let (word, upper_lanes) = (self.read_lane(word, source), self.number(0xffff_0000, WORD));
        let [lower, upper] =
            selection.bytes.map(|byte| self.with_number(SHIFT_RIGHT, word, (8 * byte).into()));
        let is_upper = self.own_bit(upper_lanes);
        self.select(is_upper, upper, lower)
    }

    /// The upper blocks of this many lanes of the first word, with the lower blocks of the second.
    fn swap_blocks(&mut self, call: &Intrinsic, lanes: u128) -> Lowered<Vec<ScalarRef>> {
        let [first, second] = call.first()?;
        let (first, second, lane) = (self.single(first)?, self.single(second)?, self.lane(WORD));
        let partner = self.with_number(IntOp::Xor, lane, lanes);
        let is_lower = IntOp::Compare(IntPredicate::Ult);
        let is_lower = self.flagged(is_lower, Flags::empty(), &[lane, partner], Kind::BOOL);
        let [descending, ascending] = [first, second].map(|it| self.read_lane(it, partner));
        Ok(vec![self.select(is_lower, first, ascending), self.select(is_lower, descending, second)])
    }

    /// Each lane loads at its own pointer, and then the values change lanes.
    pub fn transposing_load(&mut self, name: &str, call: &Intrinsic) -> IntrinsicResults {
        let setting = self.builder.setting;
        let Some(pattern) = Transposition::of_intrinsic(name, setting.chip) else {
            return Ok(None);
        };
        let (bits, [pointer]) = (u32::from(pattern.bits), call.first()?);
        let element = Some(call.result.element()).filter(|it| layout::bits(it) == u64::from(bits));
        let read = Type::vector(pattern.values.into(), element.cloned().unwrap_or(Type::Int(bits)));
        // CDNA4 11.4 asks for an address that is aligned to all that a lane reads.
        let align = (pointer.ty != Type::Pointer(3)).then(|| layout::size(read.element()));
        let mut location = self.locate(pointer, &read, align)?;
        let addressing = pattern.addressing_lanes(setting.wave_size) as u128;
        if addressing < setting.wave_size.into() {
            let lane = self.lane(WORD);
            let lower = self.with_number(IntOp::And, lane, addressing - 1);
            location.operands[0] = self.read_lane(location.operands[0], lower);
        }
        self.builder.survey().multiplies_matrices = true;
        let values = self.load_from(&location, &read)?;
        let result =
            |index| self.across(LaneOp::Transpose(pattern, index), &values, values[0].kind);
        let results: Vec<_> = (0..pattern.results(setting.wave_size) as u8).map(result).collect();
        self.reinterpret(&results, parts(call.result)?.iter().map(|part| part.kind)).map(Some)
    }

    /// The lane that a byte address names.
    fn lane_at(&mut self, address: ScalarRef) -> ScalarRef {
        let setting = self.builder.setting;
        let reach = if setting.chip.has(Feature::HalfWavePermute) { 32 } else { setting.wave_size };
        let (index, lane) = (self.with_number(SHIFT_RIGHT, address, 2), self.lane(address.kind));
        let within = self.with_number(IntOp::And, index, (reach - 1).into());
        let half = self.with_number(IntOp::And, lane, (!(reach - 1)).into());
        self.integer(IntOp::Or, &[half, within])
    }

    fn reduce_wave(&mut self, name: &str, call: &Intrinsic) -> Lowered<Option<Vec<ScalarRef>>> {
        let op = match name.strip_prefix("wave.reduce.") {
            Some("min") => IntOp::Min(Sign::Signed),
            Some("max") => IntOp::Max(Sign::Signed),
            Some("sub") => IntOp::Wrapping(OverflowingOp::Add),
            other => match other.and_then(integer_pair) {
                Some(op) => op,
                None => return Ok(None),
            },
        };
        let reduced = self.map(call.first()?, |body, [value]| {
            let (zero, all) =
                (body.number(0, value.kind), body.across(LaneOp::Reduce(op), &[value], value.kind));
            Ok(match name.ends_with("sub") {
                true => body.integer(IntOp::Wrapping(OverflowingOp::Sub), &[zero, all]),
                false => all,
            })
        });
        reduced.map(Some)
    }

    /// Computes the operand once more, with all lanes. Only `set.inactive` gives the others values.
    fn whole_wave(&mut self, call: &Intrinsic) -> Lowered<Vec<ScalarRef>> {
        let (scalars, mut copies) = (self.operand(call.first::<1>()?[0])?, FxHashMap::default());
        let (results, ops) = self.capture(|body| {
            let copy = |scalar: ScalarRef| {
                let slot = body.in_all_lanes(scalar.slot, &mut copies, MAX_WHOLE_WAVE_DEPTH)?;
                Ok(ScalarRef { slot, ..scalar })
            };
            scalars.into_iter().map(copy).collect()
        });
        self.steps.push(BlockStep::WholeWave(ops));
        results
    }

    fn in_all_lanes(
        &mut self,
        slot: ValueSlot,
        copies: &mut FxHashMap<ValueSlot, ValueSlot>,
        reach: u32,
    ) -> Lowered<ValueSlot> {
        if let Some(&known) =
            copies.get(&slot).or(matches!(slot, ValueSlot::Constant(_)).then_some(&slot))
        {
            return Ok(known);
        }
        let reach =
            reach.checked_sub(1).ok_or_else(|| Unmodelled::new("so deep a whole-wave value"))?;
        // The kinds of operands matter only while their operation is being built.
        let untyped = |slot| ScalarRef { slot, kind: WORD };
        let copy = match self.producer(slot).filter(|op| op.primitive.is_pure()).cloned() {
            Some(op) => {
                let keeps_first = matches!(op.primitive, Primitive::Across(LaneOp::SetInactive));
                let operands =
                    op.operands.iter().enumerate().map(|(index, &operand)| match index {
                        0 if keeps_first => Ok(untyped(operand)),
                        _ => self.in_all_lanes(operand, copies, reach).map(untyped),
                    });
                let operands = operands.collect::<Lowered<Vec<_>>>()?;
                self.emit(op.primitive, &operands, op.kind)
            }
            None => {
                let inactive = self.undef(WORD);
                self.across(LaneOp::SetInactive, &[untyped(slot), inactive], WORD)
            }
        };
        copies.insert(slot, copy.slot);
        Ok(copy.slot)
    }
}
