//! Asynchronous copies to LDS. LLVM's "AMDGPU Asynchronous Operations".
//!
//! A copy stores its data at once. But until its wave has waited for a later mark, any other
//! access to those bytes races with it. For another wave, that lasts until the next barrier.

use std::ops::Range;

use crate::semantics::interpreter::discard::AccessEvent;

#[derive(Clone)]
struct AsyncCopy {
    bytes: Range<u64>,
    by: AccessEvent,
    /// The index of the wave, and how many marks that had made before.
    wave: u32,
    marks: u32,
}

/// Those that one wave has under way.
#[derive(Default)]
pub(super) struct WaveCopies {
    open: Vec<AsyncCopy>,
    marks: u32,
}

impl WaveCopies {
    /// Neighbouring lanes make one entry.
    pub fn start(&mut self, bytes: Range<u64>, by: AccessEvent, wave: u32) {
        match self.open.last_mut() {
            Some(last) if (last.bytes.end, last.marks) == (bytes.start, self.marks) => {
                last.bytes.end = bytes.end;
            }
            _ => self.open.push(AsyncCopy { bytes, by, wave, marks: self.marks }),
        }
    }

    pub fn mark(&mut self) {
        self.marks += 1;
    }

    pub fn wait(&mut self, open_marks: u32) {
        self.open.retain(|copy| self.marks - copy.marks <= open_marks);
    }
}

/// Those that the waves of a workgroup had under way at a barrier.
#[derive(Default)]
pub(super) struct OpenCopies {
    at_last: Vec<AsyncCopy>,
    at_next: Vec<AsyncCopy>,
}

impl OpenCopies {
    pub fn clear(&mut self) {
        self.at_last.clear();
        self.at_next.clear();
    }

    pub fn leave_open(&mut self, copies: &WaveCopies) {
        self.at_next.extend_from_slice(&copies.open);
    }

    pub fn pass_barrier(&mut self) {
        std::mem::swap(&mut self.at_last, &mut self.at_next);
        self.at_next.clear();
    }

    /// The copy with which an access by this wave races.
    pub fn racing(
        &self,
        (wave, own): (u32, &WaveCopies),
        bytes: Range<u64>,
    ) -> Option<AccessEvent> {
        let mut all = own.open.iter().chain(self.at_last.iter().filter(|it| it.wave != wave));
        all.find(|it| it.bytes.start < bytes.end && bytes.start < it.bytes.end).map(|it| it.by)
    }
}
