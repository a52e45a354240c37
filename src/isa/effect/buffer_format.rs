//! The format of a typed buffer access. Vega 8.1.8, RDNA2 8.1.8 and RDNA3 9.6.
//!
//! Before gfx10 it has one field for the layout and one for the kind of number. Later chips count
//! through the combinations that exist.

use crate::isa::chip::Chip;
use crate::isa::sets::*;
use crate::support::text::static_regex;

/// The widths of the components, in the order of the older field.
const LAYOUTS: [&str; 16] = [
    "INVALID",
    "8",
    "16",
    "8_8",
    "32",
    "16_16",
    "10_11_11",
    "11_11_10",
    "10_10_10_2",
    "2_10_10_10",
    "8_8_8_8",
    "32_32",
    "16_16_16_16",
    "32_32_32",
    "32_32_32_32",
    "RESERVED_15",
];
const NUMBERS: [&str; 8] =
    ["UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "RESERVED_6", "FLOAT"];
/// For each layout, a bit for each kind of number that it has on gfx10.
const GFX10_NUMBERS: [u8; 15] =
    [1, 0x3f, 0xbf, 0x3f, 0xb0, 0xbf, 0xbf, 0xbf, 0x3f, 0x3f, 0x3f, 0xb0, 0xbf, 0xb0, 0xb0];
const GFX11_NUMBERS: [u8; 15] =
    [1, 0x3f, 0xbf, 0x3f, 0xb0, 0xbf, 0x80, 0x80, 0x33, 0x3f, 0x3f, 0xb0, 0xbf, 0xb0, 0xb0];
/// The assembler prints none for it.
const DEFAULT: u8 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BufferFormat(pub u8);

impl BufferFormat {
    /// From the value of the modifier `format`, if the instruction has one.
    pub fn parse(text: Option<&str>, chip: Chip) -> Option<Self> {
        let Some(text) = text else { return Some(Self(DEFAULT)) };
        if let Ok(number @ ..128) = text.parse() {
            return Some(Self(number));
        }
        let index = |names: &[&str], name: &str| names.iter().position(|&own| own == name);
        let mut fields = (1, 0);
        for name in text.trim_matches(['[', ']']).split(',').map(str::trim) {
            let name = name.replace("SNORM_OGL", NUMBERS[6]);
            if let Some(both) = static_regex!(r"^BUF_FMT_([\d_]+)_([A-Z]+)$").captures(&name) {
                fields = (index(&LAYOUTS, &both[1])?, index(&NUMBERS, &both[2])?);
            } else if let Some(number) = name.strip_prefix("BUF_NUM_FORMAT_") {
                fields.1 = index(&NUMBERS, number)?;
            } else {
                let layout =
                    name.strip_prefix("BUF_DATA_FORMAT_").or(name.strip_prefix("BUF_FMT_"));
                fields.0 = index(&LAYOUTS, layout?)?;
            }
        }
        (0..128).map(Self).find(|format| format.fields(chip) == Some(fields))
    }

    /// If all components have one width: how many there are, their bytes, and the kind of number.
    pub fn even_components(self, chip: Chip) -> Option<(u32, u32, &'static str)> {
        let (layout, number) = self.fields(chip)?;
        let widths: Vec<u32> =
            LAYOUTS[layout].split('_').map(|it| it.parse().ok()).collect::<Option<_>>()?;
        let is_even = widths.iter().all(|&width| width == widths[0]);
        is_even.then_some((widths.len() as u32, widths[0] / 8, NUMBERS[number]))
    }

    /// Its layout and its kind of number.
    fn fields(self, chip: Chip) -> Option<(usize, usize)> {
        let code = usize::from(self.0);
        if chip.is_among(until(GFX9)) {
            return Some((code % 16, code / 16 % 8));
        }
        let numbers = chip.pick(&[(GFX10, GFX10_NUMBERS)], GFX11_NUMBERS);
        let all = itertools::iproduct!(0..numbers.len(), 0..NUMBERS.len());
        all.filter(|&(layout, number)| numbers[layout] >> number & 1 == 1).nth(code)
    }
}
