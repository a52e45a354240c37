//! NumPy's `.npy` files, in versions 1 to 3, as `numpy.lib.format` describes them.
//!
//! The header is a Python literal. Only the three keys that NumPy writes are looked for, so that
//! no nesting can make it slow.

use std::io::{self, Write};

use strum::VariantArray;

use crate::model::{ArrayData, ArrayType, ElementType};
use crate::support::text::{lossy, static_regex};

const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy pads the header so that the data starts at a multiple of this.
const ALIGNMENT: usize = 64;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum BadNpy {
    #[error("this is no .npy file, since it does not start as one; `numpy.save` writes them")]
    Magic,
    #[error("version {0} of the .npy format is unknown")]
    Version(u8),
    #[error("the file ends within its .npy header")]
    CutHeader,
    #[error("the .npy header has no readable `{0}`")]
    Key(&'static str),
    #[error(
        "the dtype `{0}` is no integer or float that a GPU has; convert the array with `astype`"
    )]
    Dtype(String),
    #[error("the dtype `{0}` is big-endian; convert the array with `astype`")]
    BigEndian(String),
    #[error("the array is in Fortran order; save `numpy.ascontiguousarray` of it")]
    FortranOrder,
    #[error("the header says {ty}, which takes {} bytes, but the data has {found}", .ty.bytes())]
    Size { ty: ArrayType, found: usize },
}

/// Without its byte order. NumPy has no bf16, and ml_dtypes saves one as two opaque bytes.
fn descriptor(element: ElementType) -> String {
    let letter = if element == ElementType::Bf16 { "V" } else { &element.to_string()[..1] };
    format!("{letter}{}", element.bytes())
}

pub(crate) fn is_npy(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

pub(crate) fn read(mut file: Vec<u8>) -> Result<ArrayData, BadNpy> {
    let (length, rest) = match *file.strip_prefix(MAGIC).ok_or(BadNpy::Magic)? {
        [1, _, a, b, ref rest @ ..] => (u32::from_le_bytes([a, b, 0, 0]), rest),
        [2 | 3, _, a, b, c, d, ref rest @ ..] => (u32::from_le_bytes([a, b, c, d]), rest),
        [version @ (0 | 4..), ..] => return Err(BadNpy::Version(version)),
        _ => return Err(BadNpy::CutHeader),
    };
    let (header, data) = rest.split_at_checked(length as usize).ok_or(BadNpy::CutHeader)?;
    let (ty, found) = (array_type(&lossy(header))?, data.len());
    if ty.bytes() != found as u64 {
        return Err(BadNpy::Size { ty, found });
    }
    file.drain(..file.len() - found);
    Ok(ArrayData { ty: Some(ty), bytes: file })
}

fn array_type(header: &str) -> Result<ArrayType, BadNpy> {
    let dtype =
        static_regex!(r#"['"]descr['"]\s*:\s*(?:['"]([^'"]*)['"]|(\[.*\]))"#).captures(header);
    let [dtype] = dtype.ok_or(BadNpy::Key("descr"))?.extract().1;
    let element = match dtype.trim_start_matches(['<', '>', '|', '=']) {
        // Booleans, and the floats of eight bits.
        "b1" | "V1" | "f1" => Some(ElementType::U8),
        code => ElementType::VARIANTS.iter().copied().find(|&it| descriptor(it) == code),
    };
    let element = element.ok_or_else(|| BadNpy::Dtype(dtype.to_owned()))?;
    if dtype.starts_with('>') && element.bytes() > 1 {
        return Err(BadNpy::BigEndian(dtype.to_owned()));
    }
    let shape = static_regex!(r#"['"]shape['"]\s*:\s*\(([^()]*)\)"#).captures(header);
    let shape: Option<Vec<u64>> = shape.and_then(|found| {
        let lengths = found[1].split(',').map(str::trim).filter(|it| !it.is_empty());
        lengths.map(|length| length.parse().ok()).collect()
    });
    let shape = shape.ok_or(BadNpy::Key("shape"))?;
    let order = static_regex!(r#"['"]fortran_order['"]\s*:\s*(True|False)"#).captures(header);
    let is_fortran = &order.ok_or(BadNpy::Key("fortran_order"))?[1] == "True";
    if is_fortran && shape.iter().filter(|&&length| length > 1).count() > 1 {
        return Err(BadNpy::FortranOrder);
    }
    Ok(ArrayType { element, shape })
}

pub(crate) fn write_header(ty: &ArrayType, to: &mut impl Write) -> io::Result<()> {
    let shape: String = ty.shape.iter().map(|length| format!("{length},")).collect();
    let dtype = descriptor(ty.element);
    let text = format!("{{'descr': '<{dtype}', 'fortran_order': False, 'shape': ({shape}), }}");
    let before = MAGIC.len() + 4;
    let width = (before + text.len() + 1).next_multiple_of(ALIGNMENT) - before - 1;
    let length = u16::try_from(width + 1).map_err(io::Error::other)?;
    to.write_all(&[MAGIC, &[1, 0], &length.to_le_bytes()].concat())?;
    writeln!(to, "{text:width$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_header(header: &str, data: usize) -> Result<ArrayType, BadNpy> {
        let start = [MAGIC, &[2, 0], &(header.len() as u32).to_le_bytes()].concat();
        read([&start, header.as_bytes(), &vec![0; data]].concat()).map(|it| it.ty.unwrap())
    }

    #[test]
    fn what_is_written_is_read_back_with_its_data_aligned() {
        for &element in ElementType::VARIANTS {
            let (ty, mut file) = (ArrayType { element, shape: vec![2, 3] }, Vec::new());
            write_header(&ty, &mut file).unwrap();
            assert_eq!(file.len() % ALIGNMENT, 0);
            let data: Vec<_> = (0..ty.bytes() as u8).collect();
            let array = read([file, data.clone()].concat()).unwrap();
            assert_eq!((array.ty, array.bytes), (Some(ty), data));
        }
    }

    #[test]
    fn an_array_that_a_kernel_would_misread_is_refused() {
        let header = |dtype: &str, order: &str, shape: &str| {
            format!("{{'descr': {dtype}, 'fortran_order': {order}, 'shape': {shape}, }}")
        };
        assert!(with_header(&header("'<f4'", "False", "()"), 4).is_ok());
        assert!(with_header(&header("'|b1'", "True", "(1, 4)"), 4).is_ok());
        for (header, word) in [
            (header("'>f4'", "False", "(1,)"), "big-endian"),
            (header("'<c8'", "False", "(1,)"), "`<c8`"),
            (header("[('x', '<f4')]", "False", "(1,)"), "dtype"),
            (header("'<f2'", "True", "(2, 2)"), "Fortran"),
            (header("'<f4'", "False", "(-1,)"), "`shape`"),
            (header("'<f4'", "False", "(4294967296, 4294967296)"), "has 4"),
        ] {
            assert!(with_header(&header, 4).unwrap_err().to_string().contains(word), "{header}");
        }
    }
}
