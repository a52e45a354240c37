//! Which lane a lane reads, under DPP and `ds_swizzle_b32`. A row is 16 lanes.

/// RDNA3 7.7.1, and Vega 13.3.9 for those that cross rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dpp {
    /// Two bits for each lane of four.
    QuadPermute(u8),
    RowShiftLeft(u8),
    RowShiftRight(u8),
    RowRotateRight(u8),
    WaveShiftLeft,
    WaveRotateLeft,
    WaveShiftRight,
    WaveRotateRight,
    RowMirror,
    RowHalfMirror,
    /// Each row reads the last lane of the row before it.
    RowBroadcast15,
    /// The upper half of the wave reads lane 31.
    RowBroadcast31,
    /// Also CDNA's `row_newbcast`.
    RowShare(u8),
    RowXorMask(u8),
    /// DPP8: three bits for each lane of eight.
    Eight(u32),
    /// All rows read this one. No control names it, but a conversion finds its scales so.
    FromRow(u8),
}

impl Dpp {
    /// From the `dpp_ctrl` field.
    pub fn from_control(control: u32) -> Option<Self> {
        let amount = control as u8 & 15;
        Some(match control {
            0x000..=0x0ff => Self::QuadPermute(control as u8),
            0x101..=0x10f => Self::RowShiftLeft(amount),
            0x111..=0x11f => Self::RowShiftRight(amount),
            0x121..=0x12f => Self::RowRotateRight(amount),
            0x130 => Self::WaveShiftLeft,
            0x134 => Self::WaveRotateLeft,
            0x138 => Self::WaveShiftRight,
            0x13c => Self::WaveRotateRight,
            0x140 => Self::RowMirror,
            0x141 => Self::RowHalfMirror,
            0x142 => Self::RowBroadcast15,
            0x143 => Self::RowBroadcast31,
            0x150..=0x15f => Self::RowShare(amount),
            0x160..=0x16f => Self::RowXorMask(amount),
            _ => return None,
        })
    }

    /// `None` if it would lie outside the row or the wave.
    pub fn source_lane(self, lane: usize, wave_size: u32) -> Option<usize> {
        let (row, within, size) = (lane & !15, lane & 15, wave_size as usize);
        match self {
            Self::QuadPermute(selects) => Some(quad_permute(selects.into(), lane)),
            Self::RowShiftLeft(by) => Some(lane + usize::from(by)).filter(|&from| from < row + 16),
            Self::RowShiftRight(by) => Some(row + within.checked_sub(by.into())?),
            Self::RowRotateRight(by) => Some(row + (within + 16 - usize::from(by)) % 16),
            Self::WaveShiftLeft => Some(lane + 1).filter(|&from| from < size),
            Self::WaveRotateLeft => Some((lane + 1) % size),
            Self::WaveShiftRight => lane.checked_sub(1),
            Self::WaveRotateRight => Some((lane + size - 1) % size),
            Self::RowMirror => Some(lane ^ 15),
            Self::RowHalfMirror => Some(lane ^ 7),
            Self::RowBroadcast15 => row.checked_sub(1),
            Self::RowBroadcast31 => (lane >= 32).then_some(31),
            Self::RowShare(from) => Some(row + usize::from(from)),
            Self::RowXorMask(mask) => Some(lane ^ usize::from(mask)),
            Self::FromRow(from) => Some(16 * usize::from(from) + within),
            Self::Eight(selects) => Some(lane & !7 | (selects >> (3 * (lane & 7)) & 7) as usize),
        }
    }
}

fn quad_permute(selects: usize, lane: usize) -> usize {
    lane & !3 | selects >> (2 * (lane & 3)) & 3
}

/// RDNA3 16.15, `DS_SWIZZLE_B32`. `None` for the FFT and rotate modes, which older chips read as
/// something else.
pub(crate) fn swizzle_source(pattern: u16, lane: usize) -> Option<usize> {
    let pattern = usize::from(pattern);
    match pattern {
        0xc000.. => None,
        0x8000.. => Some(quad_permute(pattern, lane)),
        _ => {
            let [and, or, xor] = [0, 5, 10].map(|lowest| pattern >> lowest & 31);
            Some(lane & 32 | (lane & and | or) ^ xor)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shifts_end_at_the_row_and_rotations_wrap_in_it() {
        let source = |control, lane| Dpp::from_control(control).unwrap().source_lane(lane, 64);
        assert_eq!([source(0x111, 16), source(0x111, 17)], [None, Some(16)]);
        assert_eq!([source(0x101, 30), source(0x101, 31)], [Some(31), None]);
        assert_eq!(source(0x121, 16), Some(31));
        assert_eq!([source(0x142, 3), source(0x142, 40)], [None, Some(31)]);
        assert_eq!(source(0b00_01_10_11, 5), Some(6));
    }

    #[test]
    fn a_swizzle_stays_in_its_half_of_the_wave() {
        let swap_sixteens = 16 << 10 | 31;
        assert_eq!(swizzle_source(swap_sixteens, 35), Some(51));
    }
}
