//! Addresses that a chip does not add up or reach as they are written, one row for each limit.

use super::chip::Chip;
use super::feature::Feature;
use super::operation::AddressMode::{self, *};

/// What an instruction shows of its address.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AddressShape {
    pub mode: AddressMode,
    /// Of one element.
    pub bytes: u32,
    pub immediate: i64,
    /// Besides the base of a scalar or global access, and a buffer's resource.
    pub has_scalar_offset: bool,
    pub has_vector: bool,
    /// A buffer access by `addr64`.
    pub has_pointer: bool,
    pub overwrites_source: bool,
}

/// Which memory a lane reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Segment {
    Global,
    Lds,
    Scratch,
}

/// The registers of one lane's address. An absent one is zero.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AddressTerms {
    pub base: u64,
    pub scalar: u64,
    pub vector: u64,
    pub segment: Segment,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum AddressFault {
    Offset,
    Alignment,
    /// It cannot be issued again after a page fault.
    Replay,
}

#[derive(Debug)]
pub(crate) struct AddressLimit {
    feature: Feature,
    /// Whether any values could break it.
    concerns: fn(&AddressShape) -> bool,
    pub is_broken: fn(&AddressShape, &AddressTerms) -> bool,
    pub fault: AddressFault,
    /// A sentence about the code.
    pub conduct: &'static str,
    pub source: &'static str,
    /// What has to be true of the hardware, if the source leaves that in doubt.
    pub assumption: Option<&'static str>,
}

impl AddressLimit {
    pub fn all_for(chip: Chip, shape: AddressShape) -> impl Iterator<Item = &'static Self> {
        LIMITS.iter().filter(move |limit| chip.has(limit.feature) && (limit.concerns)(&shape))
    }
}

impl AddressShape {
    fn is_misaligned(&self, terms: &AddressTerms, alignment: u32) -> bool {
        let registers = terms.base.wrapping_add(terms.scalar).wrapping_add(terms.vector);
        !registers.wrapping_add_signed(self.immediate).is_multiple_of(alignment.into())
    }

    fn lacks_natural_alignment(&self, terms: &AddressTerms) -> bool {
        self.is_misaligned(terms, self.bytes.next_power_of_two())
    }

    fn lacks_word_alignment(&self, terms: &AddressTerms) -> bool {
        self.is_misaligned(terms, self.bytes.min(4))
    }

    fn can_carry(&self) -> bool {
        self.has_scalar_offset || self.immediate & 3 != 0
    }

    /// Whether the low bits that a scalar load drops would have carried into the others.
    fn loses_carry(&self, terms: &AddressTerms) -> bool {
        let unit = u64::from(self.bytes.min(4));
        let parts = [terms.base, terms.scalar, self.immediate.cast_unsigned()];
        parts.iter().map(|part| part % unit).sum::<u64>() >= unit
    }
}

const SPLIT_ADDRESS: AddressLimit = AddressLimit {
    feature: Feature::AlignsEachScalarTerm,
    concerns: |shape| shape.mode == Scalar && shape.can_carry(),
    is_broken: AddressShape::loses_carry,
    fault: AddressFault::Offset,
    conduct: "splits a scalar load's address into parts whose low bits are ignored",
    source: "RDNA3 8.1.1",
    assumption: None,
};

static LIMITS: [AddressLimit; 14] = [
    SPLIT_ADDRESS,
    AddressLimit {
        feature: Feature::LikelyAlignsEachScalarTerm,
        source: "Vega 7.2.1",
        assumption: Some("a scalar load aligns each part of its address, and not their sum"),
        ..SPLIT_ADDRESS
    },
    AddressLimit {
        feature: Feature::AlignsEachScalarBufferTerm,
        concerns: |shape| shape.mode == ScalarBuffer && shape.can_carry(),
        source: "RDNA4 8.1.2",
        ..SPLIT_ADDRESS
    },
    AddressLimit {
        feature: Feature::UnsignedScalarOffsetSum,
        concerns: |shape| shape.mode == Scalar && shape.immediate < 0,
        is_broken: |shape, terms| terms.scalar < shape.immediate.unsigned_abs(),
        fault: AddressFault::Offset,
        conduct: "gives a scalar load offsets whose sum is negative",
        source: "RDNA3 8.1.1",
        assumption: None,
    },
    AddressLimit {
        feature: Feature::SignedScalarOffsets,
        concerns: |shape| shape.mode == ScalarBuffer && shape.immediate < 0,
        is_broken: |_, _| true,
        fault: AddressFault::Offset,
        conduct: "gives a scalar buffer load a negative offset",
        source: "RDNA3 8.1.2",
        assumption: None,
    },
    // An aligned load lies within one page, so it faults before it has written anything.
    AddressLimit {
        feature: Feature::XnackDemanded,
        concerns: |shape| shape.mode == Scalar && shape.bytes > 4 && shape.overwrites_source,
        is_broken: AddressShape::lacks_natural_alignment,
        fault: AddressFault::Replay,
        conduct: "overwrites the address of a scalar load that can fault halfway",
        source: "CDNA3 8.2.1.1",
        assumption: None,
    },
    AddressLimit {
        feature: Feature::NegativeScratchOffsetBug,
        concerns: |shape| shape.mode == Scratch && shape.has_scalar_offset && shape.immediate < 0,
        is_broken: |_, _| true,
        fault: AddressFault::Offset,
        conduct: "adds a negative offset to the SGPR of a scratch access",
        source: "LLVM's FeatureNegativeScratchOffsetBug",
        assumption: None,
    },
    AddressLimit {
        feature: Feature::NegativeUnalignedScratchOffsetBug,
        concerns: |shape| shape.mode == Scratch && shape.has_vector && shape.immediate % 4 < 0,
        is_broken: |_, _| true,
        fault: AddressFault::Offset,
        conduct: "adds a negative offset that is no multiple of 4 to the VGPR of a scratch access",
        source: "LLVM's FeatureNegativeUnalignedScratchOffsetBug",
        assumption: None,
    },
    AddressLimit {
        feature: Feature::FlatScratchSvsSwizzleBug,
        concerns: |shape| shape.mode == Scratch && shape.has_vector && shape.has_scalar_offset,
        is_broken: |shape, terms| {
            terms.vector % 4 + terms.scalar.wrapping_add_signed(shape.immediate) % 4 >= 4
        },
        fault: AddressFault::Offset,
        conduct: "adds the VGPR of a scratch access to its SGPR with a carry out of the low 2 bits",
        source: "LLVM's hasFlatScratchSVSSwizzleBug",
        assumption: None,
    },
    AddressLimit {
        feature: Feature::FlatSegmentOffsetBug,
        concerns: |shape| shape.mode == Flat && shape.immediate != 0,
        is_broken: |_, terms| terms.segment == Segment::Global,
        fault: AddressFault::Offset,
        conduct: "gives a flat access to global memory an offset, which the chip ignores",
        source: "LLVM's FeatureFlatSegmentOffsetBug",
        assumption: None,
    },
    AddressLimit {
        feature: Feature::AlignedLdsOnly,
        concerns: |shape| matches!(shape.mode, Local | LocalPair(_)) && shape.bytes > 1,
        is_broken: AddressShape::lacks_natural_alignment,
        fault: AddressFault::Alignment,
        conduct: "makes a misaligned access to LDS",
        source: "LLVM's FeatureUnalignedDSAccess",
        assumption: None,
    },
    AddressLimit {
        feature: Feature::LdsMisalignedBug,
        concerns: |shape| matches!(shape.mode, Local | LocalPair(_) | Flat) && shape.bytes > 4,
        is_broken: |shape, it| it.segment == Segment::Lds && shape.lacks_natural_alignment(it),
        fault: AddressFault::Alignment,
        conduct: "makes a misaligned access to several words of LDS in WGP mode",
        source: "LLVM's FeatureLdsMisalignedBug",
        assumption: None,
    },
    AddressLimit {
        feature: Feature::AlignedScratchOnly,
        concerns: |shape| shape.mode == Buffer && shape.bytes > 1 && !shape.has_pointer,
        is_broken: |shape, it| it.segment == Segment::Scratch && shape.lacks_word_alignment(it),
        fault: AddressFault::Alignment,
        conduct: "makes a misaligned access to scratch",
        source: "LLVM's FeatureUnalignedScratchAccess",
        assumption: None,
    },
    // Any other buffer access may be an intrinsic's, whose alignment is the program's affair.
    AddressLimit {
        feature: Feature::AlignedBuffersOnly,
        concerns: |shape| shape.has_pointer && shape.bytes > 1,
        is_broken: AddressShape::lacks_word_alignment,
        fault: AddressFault::Alignment,
        conduct: "makes a misaligned access to global memory",
        source: "LLVM's FeatureUnalignedBufferAccess",
        assumption: None,
    },
];
