//! One grey picture, and image files. A file's levels 0..255 are the values -128..127.

use std::io::Cursor;
use std::path::Path;

use image::imageops::FilterType;
use image::{DynamicImage, GrayImage, ImageDecoder, ImageFormat, ImageReader, ImageResult, Limits};
use planish_base::{Diagnostic, read_bytes, write_atomically};

pub const MOST_PIXELS_A_SIDE: u32 = 16_384;
const MOST_FILE_BYTES: u64 = 256 << 20;
pub(crate) const MIDDLE_LEVEL: f32 = 128.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    pub width: usize,
    pub height: usize,
    /// The north row first.
    pub values: Vec<f32>,
}

impl Picture {
    pub fn from_levels(width: usize, height: usize, levels: &[u8]) -> Self {
        Self {
            width,
            height,
            values: levels.iter().map(|level| f32::from(*level) - MIDDLE_LEVEL).collect(),
        }
    }

    /// Reads a PNG or JPEG file as grey, turned as its camera says. With `fit`, its middle is
    /// cut out and scaled to that width and height.
    pub fn read_image(path: &Path, fit: Option<(usize, usize)>) -> Result<Self, Diagnostic> {
        let bytes = read_bytes(path, MOST_FILE_BYTES)?;
        if is_cut_jpeg(&bytes) {
            let error = Diagnostic::error("cannot read the picture: the file ends early");
            return Err(error.in_file(path.display()).remedy("copy or export it again"));
        }
        let mut image = decode(&bytes).map_err(|cause| {
            Diagnostic::error(format!("cannot read the picture: {cause}"))
                .in_file(path.display())
                .remedy(format!(
                    "give a PNG or JPEG file of at most {MOST_PIXELS_A_SIDE} pixels a side"
                ))
        })?;
        if let Some((width, height)) =
            fit.filter(|fit| *fit != (image.width() as usize, image.height() as usize))
        {
            let scale = (f64::from(image.width()) / width as f64)
                .min(f64::from(image.height()) / height as f64);
            let [across, down] =
                [width, height].map(|side| ((side as f64 * scale).round() as u32).max(1));
            let middle = image.crop_imm(
                (image.width() - across) / 2,
                (image.height() - down) / 2,
                across,
                down,
            );
            image = middle.resize_exact(width as u32, height as u32, FilterType::Triangle);
        }
        Ok(Self::from_levels(
            image.width() as usize,
            image.height() as usize,
            image.to_luma8().as_raw(),
        ))
    }

    /// Rounds each value, and clips it to the range.
    pub fn write_png(&self, path: &Path) -> Result<(), Diagnostic> {
        let level =
            |x, y| (self.values[y as usize * self.width + x as usize] + MIDDLE_LEVEL).round() as u8;
        let image =
            GrayImage::from_fn(self.width as u32, self.height as u32, |x, y| [level(x, y)].into());
        let mut bytes = Cursor::new(Vec::new());
        image
            .write_to(&mut bytes, ImageFormat::Png)
            .map_err(|cause| Diagnostic::internal(cause.to_string()))?;
        write_atomically(path, bytes.get_ref())
    }
}

/// The decoder would paint the missing part grey.
fn is_cut_jpeg(bytes: &[u8]) -> bool {
    const START: [u8; 2] = [0xff, 0xd8];
    const SCAN: u8 = 0xda;
    const END: [u8; 2] = [0xff, 0xd9];
    let Some(mut rest) = bytes.strip_prefix(&START) else { return false };
    // A segment before the scan may hold a thumbnail, with an end of its own.
    while let [0xff, kind @ 0xc0..=0xfe, high, low, ..] = *rest
        && kind != SCAN
    {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    !rest.windows(2).any(|marker| marker == END)
}

fn decode(bytes: &[u8]) -> ImageResult<DynamicImage> {
    let mut limits = Limits::default();
    (limits.max_image_width, limits.max_image_height) =
        (Some(MOST_PIXELS_A_SIDE), Some(MOST_PIXELS_A_SIDE));
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    reader.limits(limits.clone());
    let mut decoder = reader.into_decoder()?;
    limits.reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok(image)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_jpeg_is_read_and_a_cut_one_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("photo.jpg");
        GrayImage::from_fn(64, 64, |x, _| [4 * x as u8].into()).save(&path).unwrap();
        assert!((Picture::read_image(&path, None).unwrap().values[40] - 32.0).abs() < 3.0);
        let bytes = std::fs::read(&path).unwrap();
        std::fs::write(&path, &bytes[..bytes.len() - 40]).unwrap();
        assert!(Picture::read_image(&path, None).unwrap_err().message().contains("ends early"));
    }
}
