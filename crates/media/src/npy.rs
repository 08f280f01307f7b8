//! `.npy` files of one picture or a stack, read and written a frame at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use npyz::{DType, NpyHeader, Order};
use planish_base::npy::{MOST_HEADER_BYTES, check_header};
use planish_base::{Diagnostic, unwritable};
use tempfile::NamedTempFile;

use crate::picture::MIDDLE_LEVEL;
use crate::{MOST_PIXELS_A_SIDE, Picture};

/// NumPy pads a header to a multiple of 64 bytes, and three sizes always fit in this many.
const HEADER_BYTES: usize = 128;

pub fn is_npy(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy"))
}

/// Leaves `file` at the first value. Its buffer must hold [`MOST_HEADER_BYTES`].
pub(crate) fn read_header(file: &mut impl BufRead) -> Result<NpyHeader, String> {
    check_header(file.fill_buf().map_err(|cause| cause.to_string())?)?;
    NpyHeader::from_reader(file.take(MOST_HEADER_BYTES as u64)).map_err(|cause| cause.to_string())
}

/// Turns the little-endian bytes of one element into its value.
type Decode = fn(&[u8; 8]) -> f32;

pub(crate) struct StackReader {
    path: PathBuf,
    file: BufReader<File>,
    pub frames: usize,
    height: usize,
    width: usize,
    element: Element,
    is_by_columns: bool,
}

fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("cannot read the array: {cause}"))
        .in_file(path.display())
        .remedy("save finite float32 values with numpy.save, shaped (rows, columns) or (frames, rows, columns)")
}

/// How one value is stored.
#[derive(Clone, Copy)]
pub(crate) struct Element {
    pub bytes: usize,
    pub is_real: bool,
    is_unsigned: bool,
    is_big_endian: bool,
    decode: Decode,
}

impl Element {
    pub(crate) fn of(header: &NpyHeader) -> Result<Self, String> {
        match header.dtype() {
            DType::Plain(name) => Self::named(&name.to_string()),
            _ => Err("its elements are records".into()),
        }
    }

    /// By NumPy's name, such as `<f4`.
    pub(crate) fn named(name: &str) -> Result<Self, String> {
        let (bytes, decode): (usize, Decode) = match &name[1..] {
            "f4" => (4, |bytes| f32::from_bits(u64::from_le_bytes(*bytes) as u32)),
            "f8" => (8, |bytes| f64::from_le_bytes(*bytes) as f32),
            "i1" | "b1" => (1, |bytes| f32::from(bytes[0] as i8)),
            "i2" => (2, |bytes| f32::from(i64::from_le_bytes(*bytes) as i16)),
            "i4" => (4, |bytes| i64::from_le_bytes(*bytes) as i32 as f32),
            "i8" => (8, |bytes| i64::from_le_bytes(*bytes) as f32),
            kind @ ("u1" | "u2" | "u4" | "u8") => {
                (usize::from(kind.as_bytes()[1] - b'0'), |bytes| u64::from_le_bytes(*bytes) as f32)
            }
            _ => return Err(format!("its elements are {name}")),
        };
        let (is_real, is_unsigned) = (name.contains('f'), name.contains('u'));
        Ok(Self { bytes, is_real, is_unsigned, is_big_endian: name.starts_with('>'), decode })
    }

    pub(crate) fn at(self, bytes: &[u8], index: usize) -> f32 {
        let mut element = [0; 8];
        element[..self.bytes].copy_from_slice(&bytes[index * self.bytes..][..self.bytes]);
        if self.is_big_endian {
            element[..self.bytes].reverse();
        }
        (self.decode)(&element)
    }
}

impl StackReader {
    /// With `takes_levels`, unsigned bytes are grey levels.
    pub(crate) fn open(path: &Path, takes_levels: bool) -> Result<Self, Diagnostic> {
        let mut file = BufReader::new(File::open(path).map_err(|cause| unreadable(path, cause))?);
        let header = read_header(&mut file).map_err(|cause| unreadable(path, cause))?;
        let mut element = Element::of(&header).map_err(|cause| unreadable(path, cause))?;
        if element.is_unsigned && element.bytes == 1 && takes_levels {
            element.decode = |bytes| f32::from(bytes[0]) - MIDDLE_LEVEL;
        } else if element.is_unsigned {
            // They could be levels of 0..255, or values.
            return Err(unreadable(
                path,
                "its elements are unsigned; subtract 128 from grey levels",
            ));
        }
        let is_by_columns = header.order() == Order::Fortran;
        let sides = 1..=u64::from(MOST_PIXELS_A_SIDE);
        let shape = match *header.shape() {
            [height, width] => Some([1, height, width]),
            [frames, height, width] if !is_by_columns => Some([frames, height, width]),
            _ => None,
        };
        let shape = shape.filter(|[frames, height, width]| {
            *frames > 0 && sides.contains(height) && sides.contains(width)
        });
        let Some([frames, height, width]) = shape.map(|shape| shape.map(|size| size as usize))
        else {
            return Err(unreadable(
                path,
                format!("its shape is {:?}, in {:?} order", header.shape(), header.order()),
            ));
        };
        Ok(Self { path: path.into(), file, frames, height, width, element, is_by_columns })
    }

    pub(crate) fn read(&mut self) -> Result<Picture, Diagnostic> {
        let (width, height, size) = (self.width, self.height, self.element.bytes);
        let mut bytes = Vec::new();
        let read = (&mut self.file).take((width * height * size) as u64).read_to_end(&mut bytes);
        if read.map_err(|cause| unreadable(&self.path, cause))? < width * height * size {
            return Err(unreadable(&self.path, "the file ends early"));
        }
        let value = |pixel: usize| {
            let index =
                if self.is_by_columns { pixel % width * height + pixel / width } else { pixel };
            self.element.at(&bytes, index)
        };
        let is_native =
            size == 4 && self.element.is_real && !self.element.is_big_endian && !self.is_by_columns;
        let values: Vec<f32> = if is_native {
            bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()
        } else {
            (0..width * height).map(value).collect()
        };
        if values.iter().any(|value| !value.is_finite()) {
            return Err(unreadable(&self.path, "it holds a NaN or an infinity"));
        }
        Ok(Picture { width, height, values })
    }
}

/// Writes `f32` frames to a draft, which replaces the file only when it is finished.
pub struct StackWriter {
    path: PathBuf,
    draft: NamedTempFile,
    frames: usize,
    size: (usize, usize),
}

impl StackWriter {
    pub fn create(path: &Path) -> Result<Self, Diagnostic> {
        let draft = std::path::absolute(path).and_then(|whole| {
            let folder = whole.parent().ok_or(io::ErrorKind::IsADirectory)?;
            let mut draft =
                tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
            draft.write_all(&[0; HEADER_BYTES]).map(|()| draft)
        });
        Ok(Self {
            path: path.into(),
            draft: draft.map_err(|cause| unwritable(path, cause))?,
            frames: 0,
            size: (0, 0),
        })
    }

    /// All frames must have one size.
    pub fn push(&mut self, frame: &Picture) -> Result<(), Diagnostic> {
        (self.frames, self.size) = (self.frames + 1, (frame.height, frame.width));
        let bytes: Vec<[u8; 4]> = frame.values.iter().map(|value| value.to_le_bytes()).collect();
        self.draft.write_all(bytes.as_flattened()).map_err(|cause| unwritable(&self.path, cause))
    }

    /// Unless `as_stack`, a single frame gets two dimensions.
    pub fn finish(self, as_stack: bool) -> Result<(), Diagnostic> {
        let shape = [self.frames, self.size.0, self.size.1];
        let skipped = usize::from(!as_stack && self.frames == 1);
        self.finish_as(&shape[skipped..])
    }

    /// Each frame becomes one row.
    pub fn finish_as_rows(self) -> Result<(), Diagnostic> {
        let shape = [self.frames, self.size.0 * self.size.1];
        self.finish_as(&shape)
    }

    fn finish_as(mut self, shape: &[usize]) -> Result<(), Diagnostic> {
        let shape = shape.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
        let fields = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({shape}), }}");
        let text = format!("{fields:0$}\n", HEADER_BYTES - 11);
        let header =
            [b"\x93NUMPY\x01\x00", &(text.len() as u16).to_le_bytes()[..], text.as_bytes()]
                .concat();
        let written =
            io::Seek::rewind(&mut self.draft).and_then(|()| self.draft.write_all(&header));
        written
            .and_then(|()| Ok(self.draft.persist(&self.path).map(drop)?))
            .map_err(|cause| unwritable(&self.path, cause))
    }
}
