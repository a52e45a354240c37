//! Compares a buffer with its reference, as `numpy.allclose` does.

use itertools::Itertools;

use crate::model::{ArrayType, Closeness, ElementDifference, ElementType, ReferenceComparison};
use crate::semantics::device::DeviceBuffer;

const WORST_SHOWN: usize = 5;

impl Closeness {
    /// The distance as a share of what is allowed. As in NumPy, a NaN is close to nothing.
    fn excess(self, got: f64, expected: f64) -> f64 {
        match (got - expected).abs() / (self.absolute + self.relative * expected.abs()) {
            _ if got == expected => 0.0,
            share if share.is_nan() => f64::INFINITY,
            share => share,
        }
    }
}

/// The reference has as many elements as the buffer, of a type of its own.
pub(crate) fn compare(
    (name, ty, buffer): (String, &ArrayType, &DeviceBuffer),
    (reference_type, reference): (ElementType, &[u8]),
    closeness: Closeness,
) -> ReferenceComparison {
    let (element, mut mismatches) = (ty.element, 0);
    let is_set = |index: usize| buffer.is_set(index * element.bytes());
    let pairs =
        element.elements(buffer.bytes()).zip(reference_type.elements(reference)).enumerate();
    let measured = pairs.map(|(index, (got, expected))| {
        let value = if is_set(index) { element.value(got) } else { f64::NAN };
        (closeness.excess(value, reference_type.value(expected)), index, got, expected)
    });
    let differing =
        measured.filter(|it| it.0 > 0.0).inspect(|it| mismatches += usize::from(it.0 > 1.0));
    let worst =
        differing.k_smallest_by(WORST_SHOWN, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    let worst = worst.map(|(_, index, got, expected)| ElementDifference {
        index: ty.subscripts(index as u64),
        got: is_set(index).then(|| element.decimal(got)),
        expected: reference_type.decimal(expected),
        ulps: element.format().filter(|_| is_set(index)).and_then(|format| {
            format.ulps_between([got, format.encode(format.round(reference_type.value(expected)))])
        }),
    });
    let (worst, elements) = (worst.collect(), buffer.bytes().len() / element.bytes());
    ReferenceComparison { buffer: name, elements, mismatches, closeness, worst }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::float::Format;

    #[test]
    fn ulps_are_counted_across_zero_and_not_for_nans() {
        let pairs = [[0x3c00, 0x3bff], [0x8002, 0x0001], [0x7e00, 0x3c00]];
        assert_eq!(pairs.map(|it| Format::F16.ulps_between(it)), [Some(1), Some(3), None]);
    }

    #[test]
    fn closeness_is_relative_to_the_reference_and_a_nan_is_close_to_nothing() {
        let closeness = Closeness { relative: 0.5, absolute: 0.0 };
        let (nan, infinity) = (f64::NAN, f64::INFINITY);
        let pairs = [
            (1.0, 2.0),
            (2.0, 1.0),
            (infinity, infinity),
            (1.0, infinity),
            (nan, nan),
            (0.0, -0.0),
        ];
        let are_close = pairs.map(|(got, expected)| closeness.excess(got, expected) <= 1.0);
        assert_eq!(are_close, [true, false, true, false, false, true]);
    }
}
