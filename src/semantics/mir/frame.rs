//! Where a function's stack objects lie, from the start of its frame.
//!
//! That is open until `prologepilog` has run. The address of an object can be an output, so both
//! sides of a pass get one layout: the pass's own, if it has made one.

use itertools::Itertools;

use crate::languages::mir::{MachineFunction, MirOperand, StackObject};

pub(crate) struct FrameLayout {
    /// Each with the offset that it has here.
    objects: Vec<StackObject>,
}

impl FrameLayout {
    pub fn of(function: &MachineFunction) -> Self {
        let mut operands = function.instructions().flat_map(|it| &it.operands);
        let is_laid_out = !operands.any(|it| matches!(it, MirOperand::Stack { .. }));
        let (settled, mut open): (Vec<_>, Vec<_>) =
            function.stack.iter().copied().partition(|it| it.is_fixed || is_laid_out);
        let mut frame = Self { objects: settled };
        // `localstackalloc` has made the code rely on the distances between these.
        let alignment = open.iter().map(|it| it.alignment).max().unwrap_or(1);
        let start = frame.end(alignment);
        for object in open.extract_if(.., |it| it.local_offset.is_some()).collect_vec() {
            let offset = start + object.local_offset.unwrap_or(0);
            frame.objects.push(StackObject { offset, ..object });
        }
        frame.with(&open)
    }

    /// With room for those of these objects that it lacks.
    pub fn with(mut self, objects: &[StackObject]) -> Self {
        for &object in objects {
            if self.offset(object.id, object.is_fixed).is_none() {
                let offset =
                    if object.is_fixed { object.offset } else { self.end(object.alignment) };
                self.objects.push(StackObject { offset, ..object });
            }
        }
        self
    }

    /// In bytes, up to where a callee's frame may start.
    pub fn size(&self) -> i64 {
        self.end(256)
    }

    fn end(&self, alignment: u32) -> i64 {
        let ends = self.objects.iter().map(|it| it.offset + i64::from(it.size));
        (ends.fold(0, i64::max) as u64).next_multiple_of(alignment.into()) as i64
    }

    pub fn offset(&self, id: u32, is_fixed: bool) -> Option<i64> {
        self.objects.iter().find(|it| (it.id, it.is_fixed) == (id, is_fixed)).map(|it| it.offset)
    }
}
