//! What an image instruction does, and what its address is made of. RDNA3 10.2 to 10.4.

use strum::VariantArray;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ImageOperation {
    pub action: ImageAction,
    pub suffixes: ImageSuffixes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum ImageAction {
    Load,
    /// One channel of four samples in a row.
    LoadSamples,
    /// gfx10.3's instruction of the same name, whose results follow its channel mask.
    LoadSamplesByMask,
    Store,
    /// By the name of its intrinsic.
    #[strum(to_string = "atomic_{0}")]
    Atomic(&'static str),
    Sample,
    /// One channel of four texels.
    Gather,
    LevelOfDetail,
    ResourceInfo,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct ImageSuffixes: u16 {
        const COMPARE = 1;
        const BIAS = 1 << 1;
        const GRADIENTS = 1 << 2;
        /// A quad shares one level of detail.
        const COARSE = 1 << 3;
        /// Of detail, or of a mipmap.
        const LEVEL = 1 << 4;
        const LEVEL_ZERO = 1 << 5;
        const CLAMP = 1 << 6;
        const OFFSET = 1 << 7;
        const HALF_GRADIENTS = 1 << 8;
    }
}

/// Each is displayed as the intrinsics spell it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray, strum::Display, strum::EnumString)]
pub(crate) enum Dimension {
    #[strum(to_string = "1d", serialize = "SQ_RSRC_IMG_1D")]
    Line,
    #[strum(to_string = "2d", serialize = "SQ_RSRC_IMG_2D")]
    Plane,
    #[strum(to_string = "3d", serialize = "SQ_RSRC_IMG_3D")]
    Volume,
    #[strum(to_string = "cube", serialize = "SQ_RSRC_IMG_CUBE")]
    Cube,
    #[strum(to_string = "1darray", serialize = "SQ_RSRC_IMG_1D_ARRAY")]
    Lines,
    #[strum(to_string = "2darray", serialize = "SQ_RSRC_IMG_2D_ARRAY")]
    Planes,
    #[strum(to_string = "2dmsaa", serialize = "SQ_RSRC_IMG_2D_MSAA")]
    Multisampled,
    #[strum(to_string = "2darraymsaa", serialize = "SQ_RSRC_IMG_2D_MSAA_ARRAY")]
    MultisampledPlanes,
}

/// One value of an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AddressPart {
    Offset,
    Bias,
    Compare,
    /// Along the screen's first or second direction, of one axis.
    Gradient {
        direction: u8,
        axis: u8,
    },
    /// The axes come first, and then the face, the slice and the sample.
    Coordinate(u8),
    Level,
    Clamp,
}

impl Dimension {
    pub fn axes(self) -> u8 {
        match self {
            Self::Line | Self::Lines => 1,
            Self::Volume => 3,
            _ => 2,
        }
    }

    /// The modifier `da`, which is all that an instruction says of it before gfx10.
    pub fn is_array(self) -> bool {
        matches!(self, Self::Cube | Self::Lines | Self::Planes | Self::MultisampledPlanes)
    }

    pub fn coordinates(self) -> u8 {
        let has_samples = matches!(self, Self::Multisampled | Self::MultisampledPlanes);
        self.axes() + u8::from(self.is_array()) + u8::from(has_samples)
    }
}

impl ImageOperation {
    pub fn has_sampler(self) -> bool {
        use ImageAction::*;
        matches!(self.action, Sample | Gather | LevelOfDetail)
    }

    pub(super) fn passes_the_sampler(self) -> bool {
        self.has_sampler() || self.action == ImageAction::LoadSamples
    }

    /// It takes its level of detail from the coordinates of the other lanes in its quad.
    pub fn has_implicit_derivatives(self) -> bool {
        let explicit = ImageSuffixes::GRADIENTS | ImageSuffixes::LEVEL | ImageSuffixes::LEVEL_ZERO;
        self.has_sampler() && !self.suffixes.intersects(explicit)
    }

    /// The one that does the same if its further parts are zero. A compiler may leave those out.
    pub fn general(self) -> Self {
        use ImageSuffixes as S;
        let implied = match self.action {
            ImageAction::Load | ImageAction::Store => S::LEVEL,
            ImageAction::Sample | ImageAction::Gather => match self.suffixes {
                _ if self.has_implicit_derivatives() => S::OFFSET | S::BIAS,
                own if own.contains(S::LEVEL_ZERO) => S::OFFSET | S::LEVEL,
                _ => S::OFFSET,
            },
            _ => S::empty(),
        };
        Self { suffixes: (self.suffixes | implied) - S::LEVEL_ZERO - S::HALF_GRADIENTS, ..self }
    }

    /// In the order of the registers, which is also that of the intrinsic's arguments.
    pub fn address(self, dimension: Dimension) -> Vec<AddressPart> {
        use {AddressPart as Part, ImageSuffixes as S};
        if self.action == ImageAction::ResourceInfo {
            return vec![Part::Level];
        }
        let given = |(suffix, part)| self.suffixes.contains(suffix).then_some(part);
        let extras =
            [(S::OFFSET, Part::Offset), (S::BIAS, Part::Bias), (S::COMPARE, Part::Compare)];
        let gradients = itertools::iproduct!(0..2, 0..dimension.axes())
            .map(|(direction, axis)| (S::GRADIENTS, Part::Gradient { direction, axis }));
        let coordinates = (0..dimension.coordinates()).map(|it| (S::empty(), Part::Coordinate(it)));
        let last = [(S::LEVEL, Part::Level), (S::CLAMP, Part::Clamp)];
        extras
            .into_iter()
            .chain(gradients)
            .chain(coordinates)
            .chain(last)
            .filter_map(given)
            .collect()
    }
}

impl AddressPart {
    /// The lowest bit and the width of each part. Halves share a word only within one direction's
    /// gradients, and within the coordinates and what follows them.
    pub fn layout(parts: &[Self], a16: bool, g16: bool) -> Vec<(u32, u32)> {
        let mut end = 0_u32;
        let place = |&part: &Self| {
            let (is_half, starts_word) = match part {
                Self::Offset | Self::Compare => (false, true),
                Self::Bias => (a16, true),
                Self::Gradient { axis, .. } => (g16, axis == 0),
                Self::Coordinate(number) => (a16, number == 0),
                Self::Level | Self::Clamp => (a16, false),
            };
            let start = if starts_word { end.next_multiple_of(32) } else { end };
            end = start + if is_half { 16 } else { 32 };
            (start, end - start)
        };
        parts.iter().map(place).collect()
    }
}
