//! `.npy` files of whole numbers, which may be too wide for a [`Picture`](crate::Picture).

use std::path::Path;

use npyz::{AutoSerialize, Deserialize, NpyFile, Order, WriteOptions, WriterBuilder};
use planish_base::npy::MOST_HEADER_BYTES;
use planish_base::{Diagnostic, read_bytes, write_atomically};

use crate::npy::read_header;

const MOST_ELEMENT_BYTES: usize = 8;

/// An array of `size`, as width and height, north row first. Floats must be whole.
pub fn read_integers(
    path: &Path,
    (width, height): (usize, usize),
) -> Result<Vec<i128>, Diagnostic> {
    let fault = |cause: String| {
        Diagnostic::error(format!("cannot read the array: {cause}"))
            .in_file(path.display())
            .remedy(format!("save whole numbers with numpy.save, shaped ({height}, {width})"))
    };
    let file = std::fs::File::open(path).map_err(|cause| fault(cause.to_string()))?;
    let header = read_header(&mut std::io::BufReader::new(file)).map_err(fault)?;
    if header.shape() != [height as u64, width as u64] {
        return Err(fault(format!("its shape is {:?}", header.shape())));
    }
    let bytes = read_bytes(path, (MOST_HEADER_BYTES + width * height * MOST_ELEMENT_BYTES) as u64)?;
    let whole = |number: f64| (number.fract() == 0.0).then_some(number as i128);
    let values = (widened::<i64>(&bytes).or_else(|| widened::<u64>(&bytes)))
        .or_else(|| widened::<i32>(&bytes).or_else(|| widened::<u32>(&bytes)))
        .or_else(|| widened::<i16>(&bytes).or_else(|| widened::<u16>(&bytes)))
        .or_else(|| widened::<i8>(&bytes).or_else(|| widened::<u8>(&bytes)))
        .or_else(|| widened::<bool>(&bytes))
        .or_else(|| elements::<f64>(&bytes)?.into_iter().map(whole).collect())
        .or_else(|| elements::<f32>(&bytes)?.into_iter().map(f64::from).map(whole).collect())
        .ok_or_else(|| fault("it ends early, or not all of it is whole numbers".to_owned()))?;
    let by_columns = |pixel: usize| values[pixel % width * height + pixel / width];
    Ok(if header.order() == Order::Fortran {
        (0..values.len()).map(by_columns).collect()
    } else {
        values
    })
}

fn elements<T: Deserialize>(bytes: &[u8]) -> Option<Vec<T>> {
    NpyFile::new(bytes).ok()?.into_vec().ok()
}

fn widened<T: Deserialize + Into<i128>>(bytes: &[u8]) -> Option<Vec<i128>> {
    Some(elements::<T>(bytes)?.into_iter().map(Into::into).collect())
}

/// As `int64`, or as `uint64` if only that holds them all.
pub fn write_integers(
    path: &Path,
    size: (usize, usize),
    values: &[i128],
) -> Result<(), Diagnostic> {
    let bytes = encoded::<i64>(size, values).or_else(|| encoded::<u64>(size, values));
    write_atomically(path, &bytes.ok_or_else(|| Diagnostic::internal("a value has over 64 bits"))?)
}

fn encoded<T: AutoSerialize + TryFrom<i128>>(
    (width, height): (usize, usize),
    values: &[i128],
) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let options = WriteOptions::<T>::new().default_dtype().shape(&[height as u64, width as u64]);
    let mut writer = options.writer(&mut bytes).begin_nd().ok()?;
    values.iter().try_for_each(|&value| writer.push(&T::try_from(value).ok()?).ok())?;
    writer.finish().ok()?;
    Some(bytes)
}
