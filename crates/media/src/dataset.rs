//! A whole array of any rank, such as images or their labels, from an IDX or an `.npy` file.

use std::path::Path;

use npyz::Order;
use planish_base::npy::is_npy;
use planish_base::{Diagnostic, read_bytes};

use crate::npy::{Element, read_header};

const MOST_FILE_BYTES: u64 = 256 << 20;
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

#[derive(Clone, Debug, PartialEq)]
pub struct Dataset {
    /// At least one side, and none is 0.
    pub shape: Vec<usize>,
    /// The last axis runs fastest.
    pub values: Vec<f32>,
    /// Whether the file holds floating-point numbers.
    pub is_real: bool,
}

/// What a file says before its values.
struct Header {
    shape: Vec<usize>,
    element: Element,
    is_by_columns: bool,
}

/// NumPy's name for each of IDX's type codes.
fn idx_type(code: u8) -> Option<&'static str> {
    let types = [(8, "|u1"), (9, "|i1"), (11, ">i2"), (12, ">i4"), (13, ">f4"), (14, ">f8")];
    types.into_iter().find(|(known, _)| *known == code).map(|(_, name)| name)
}

/// Whether the file starts as an IDX file does.
pub fn is_idx(path: &Path) -> bool {
    let mut start = [0; 4];
    let read = std::fs::File::open(path)
        .and_then(|mut file| std::io::Read::read_exact(&mut file, &mut start));
    read.is_ok() && matches!(start, [0, 0, code, 1..=255] if idx_type(code).is_some())
}

impl Header {
    /// Leaves `bytes` at the first value.
    fn read(bytes: &mut &[u8]) -> Result<Self, String> {
        if is_npy(bytes) {
            let header = read_header(bytes)?;
            return Ok(Self {
                shape: header.shape().iter().map(|side| *side as usize).collect(),
                element: Element::of(&header)?,
                is_by_columns: header.order() == Order::Fortran,
            });
        }
        let [0, 0, code, rank, ref rest @ ..] = **bytes else {
            let is_packed = bytes.starts_with(GZIP_MAGIC);
            return Err(if is_packed {
                "it is compressed; gunzip it"
            } else {
                "it is neither IDX nor .npy"
            }
            .into());
        };
        let (sides, rest) =
            rest.split_at_checked(4 * usize::from(rank)).ok_or("the file ends early")?;
        *bytes = rest;
        Ok(Self {
            shape: sides
                .as_chunks()
                .0
                .iter()
                .map(|side| u32::from_be_bytes(*side) as usize)
                .collect(),
            element: Element::named(idx_type(code).ok_or("it is neither IDX nor .npy")?)?,
            is_by_columns: false,
        })
    }

    /// Where the file has the value that comes at `place` row by row.
    fn stored_place(&self, mut place: usize) -> usize {
        if !self.is_by_columns {
            return place;
        }
        self.shape.iter().rev().fold(0, |stored, side| {
            let index = place % side;
            place /= side;
            stored * side + index
        })
    }
}

impl Dataset {
    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        Self::from_bytes(&read_bytes(path, MOST_FILE_BYTES)?)
            .map_err(|error| error.in_file(path.display()))
    }

    /// The content says which format it is.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Diagnostic> {
        Self::decode(bytes).map_err(|cause| {
            Diagnostic::error(format!("cannot read the array: {cause}"))
                .remedy("give an uncompressed IDX file, or finite numbers saved with numpy.save")
        })
    }

    fn decode(mut bytes: &[u8]) -> Result<Self, String> {
        let header = Header::read(&mut bytes)?;
        let count = header.shape.iter().fold(1usize, |count, side| count.saturating_mul(*side));
        if count == 0 || count.saturating_mul(header.element.bytes) != bytes.len() {
            return Err(format!(
                "its {} bytes of values do not suit its shape {:?}",
                bytes.len(),
                header.shape
            ));
        }
        let values: Vec<f32> =
            (0..count).map(|place| header.element.at(bytes, header.stored_place(place))).collect();
        if values.iter().any(|value| !value.is_finite()) {
            return Err("it holds a NaN or an infinity".into());
        }
        let shape = if header.shape.is_empty() { vec![1] } else { header.shape };
        Ok(Self { shape, values, is_real: header.element.is_real })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const IDX: &[u8] = b"\0\0\x08\x02\0\0\0\x02\0\0\0\x03\x01\x02\x03\x04\x05\xff";

    fn npy(header: &[u8]) -> Vec<u8> {
        [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header].concat()
    }

    #[test]
    fn every_reader_refuses_a_header_that_would_hang_or_overflow_the_parser() {
        let shaped = |shape: &str| {
            npy(format!("{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}").as_bytes())
        };
        let file = tempfile::Builder::new().suffix(".npy").tempfile().unwrap();
        for (bytes, cause) in [
            (shaped(&"[".repeat(100)), "plain numbers"),
            (shaped("(4294967296, 4294967296, 2)"), "too large"),
            (shaped("(0xffffffffff, 0xffffffffff)"), "too large"),
            (b"\x93NUMPY\x02\0\xff\xff\xff\xff{".into(), "cut short"),
            (shaped(&" ".repeat(600)), "too long"),
        ] {
            std::fs::write(&file, bytes).unwrap();
            let faults = [
                Dataset::read(file.path()).err(),
                crate::read_integers(file.path(), (2, 2)).err(),
                crate::npy::StackReader::open(file.path(), false).err(),
            ];
            assert!(faults.into_iter().all(|fault| fault.unwrap().message().contains(cause)));
        }
    }

    #[test]
    fn idx_and_npy_by_columns_give_the_same_array() {
        let header = b"{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3), }\n";
        let npy = [npy(header), b"\x01\x04\x02\x05\x03\xff".into()].concat();
        let values = vec![1.0, 2.0, 3.0, 4.0, 5.0, 255.0];
        let expected = Dataset { shape: vec![2, 3], values, is_real: false };
        assert_eq!(
            [IDX, &npy].map(|bytes| Dataset::from_bytes(bytes).unwrap()),
            [expected.clone(), expected]
        );
    }

    #[test]
    fn every_cut_file_is_refused_and_a_compressed_one_is_named() {
        assert!((0..IDX.len()).all(|length| Dataset::from_bytes(&IDX[..length]).is_err()));
        assert!(Dataset::from_bytes(b"\x1f\x8b\x08\0").unwrap_err().message().contains("gunzip"));
    }
}
