//! Holds the sources and the results of one formula, in each lane.

/// It serves one instruction after another, so only the active lanes mean anything.
pub struct LaneBuffer<const LANES: usize> {
    pub(super) sources: [[u64; LANES]; 4],
    /// Whether each source is known to be zero in all lanes.
    is_clear: [bool; 4],
    /// The first three sources as floats.
    pub(super) numbers: [[f64; LANES]; 3],
    pub results: [u64; LANES],
}

impl<const LANES: usize> Default for LaneBuffer<LANES> {
    fn default() -> Self {
        let (sources, numbers) = ([[0; LANES]; 4], [[0.0; LANES]; 3]);
        Self { sources, is_clear: [true; 4], numbers, results: [0; LANES] }
    }
}

impl<const LANES: usize> LaneBuffer<LANES> {
    pub fn sources(&self) -> &[[u64; LANES]; 4] {
        &self.sources
    }

    #[inline(always)]
    pub fn source_mut(&mut self, position: usize) -> &mut [u64; LANES] {
        self.is_clear[position] = false;
        &mut self.sources[position]
    }

    /// A source that an instruction does not have is zero.
    #[inline(always)]
    pub fn clear_source(&mut self, position: usize) {
        if !std::mem::replace(&mut self.is_clear[position], true) {
            self.sources[position] = [0; LANES];
        }
    }
}
