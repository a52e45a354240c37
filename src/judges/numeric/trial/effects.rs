//! Finds what the machine has recorded for an operand of one of the IR's effects.

use crate::semantics::effects::{EffectOrder, SequenceKey, bits_at};
use crate::semantics::emulator::{EffectRecord, EffectRecords};
use crate::semantics::interpreter::{EffectOperand, EffectSite, Interpreter, Output, OutputPlace};

/// An output that is an operand of an effect, or the effect itself.
pub(in crate::judges::numeric) struct EffectOutput<'e> {
    pub site: &'e EffectSite,
    output: &'e Output,
    sequence: SequenceKey,
    turn: u32,
    /// Its index in the site.
    pub operand: Option<usize>,
}

impl<'e> EffectOutput<'e> {
    pub fn of(output: &'e Output, interpreter: &'e Interpreter) -> Option<Self> {
        let OutputPlace::Effect { site, sequence, turn, operand, .. } = output.place else {
            return None;
        };
        let site = interpreter.program().effects.get(site as usize)?;
        Some(Self { site, output, sequence, turn, operand: operand.map(|index| index as usize) })
    }

    /// The one in its turn, whichever effect that is. If it has no turn, the one that fits best.
    pub fn record<'r>(&self, records: &'r EffectRecords) -> Option<&'r EffectRecord> {
        let (effect, work_item) = (self.site.effect.as_ref()?, self.output.work_item);
        if effect.order == EffectOrder::InTurn {
            return records.in_turn(work_item, self.sequence).get(self.turn as usize);
        }
        let mut own =
            records.at_any_time(work_item, self.sequence).iter().filter(|it| it.id == effect.id);
        let fits = |it: &&_| self.within(it).is_some_and(|got| self.output.permitted.admits(got));
        own.clone().find(fits).or(own.next())
    }

    /// An effect that is missing reads as zero. Its operands are then not compared.
    pub fn got(&self, records: &EffectRecords) -> Option<u128> {
        self.record(records).map_or(self.operand.is_none().then_some(0), |it| self.within(it))
    }

    /// Its lowest bit in the record.
    pub fn position(&self) -> Option<u32> {
        self.site.operands[self.operand?].recorded_at
    }

    fn within(&self, record: &EffectRecord) -> Option<u128> {
        match self.position() {
            None => Some(record.id.0.into()),
            Some(_) if record.id != self.site.effect.as_ref()?.id => None,
            Some(lowest) => Some(bits_at(&record.words, lowest, self.output.kind.bits())),
        }
    }

    /// Such as "argument 2 of the call of `f` on line 7".
    pub fn name(&self) -> String {
        let whole = format!("{} on line {}", self.site.description, self.output.line);
        let Some(index) = self.operand else { return whole };
        let source = self.site.operands[index].source;
        let is_part = |it: &&EffectOperand| it.source == source;
        match self.site.operands.iter().filter(is_part).count() {
            1 => format!("{source} of {whole}"),
            _ => {
                let element = self.site.operands[..index].iter().filter(is_part).count();
                format!("element {element} of {source} of {whole}")
            }
        }
    }
}

/// The first effect that a work-item has on the machine after the IR's last: the work-item, and the
/// index of the instruction.
pub(super) fn first_stray(
    records: &EffectRecords,
    interpreter: &Interpreter,
) -> Option<(u32, usize)> {
    let strays = records.sequences().filter_map(|(work_item, sequence)| {
        let turns = interpreter.turns().of(work_item, sequence).len();
        Some((work_item, records.in_turn(work_item, sequence).get(turns)?.instruction))
    });
    strays.min()
}
