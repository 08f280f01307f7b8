//! A camera's frames as scenes in -128..127, however a stack stores them.

use std::path::Path;

use planish_base::Diagnostic;
use planish_media::Frames;
use planish_scamp_machine::Size;

use super::delivery::has_extension;

const MIDDLE_LEVEL: f32 = 128.0;

pub struct Footage<'a> {
    path: &'a Path,
    frames: Frames,
    taken: usize,
    /// What is taken from each number. The first frame shows whether they are grey levels.
    offset: Option<f32>,
}

impl<'a> Footage<'a> {
    pub fn open(path: &'a Path) -> Result<Self, Diagnostic> {
        let frames = Frames::of_scenes(path, (Size::CHIP.width, Size::CHIP.height))?;
        Ok(Self { path, frames, taken: 0, offset: None })
    }

    pub fn total(&self) -> usize {
        self.frames.total()
    }

    pub fn next_scene(&mut self) -> Result<Option<Vec<f32>>, Diagnostic> {
        let Some(frame) = self.frames.next_frame().map_err(without_size_flag)? else {
            return Ok(None);
        };
        let [low, high] = [f32::min, f32::max]
            .map(|pick| frame.values.iter().copied().reduce(pick).unwrap_or(0.0));
        let is_in_unit_range = 0.0 <= low && low < high && high <= 1.0;
        if self.taken == 0 && is_in_unit_range && has_extension(self.path, "npy") {
            let remedy = "multiply frames in 0..1 by 255, and save them as uint8 grey levels";
            return Err(self.wrong_range(low, high).remedy(remedy));
        }
        let offset =
            *self.offset.get_or_insert(if high > MIDDLE_LEVEL { MIDDLE_LEVEL } else { 0.0 });
        if low < offset - MIDDLE_LEVEL || high > offset + MIDDLE_LEVEL {
            let remedy = "save the frames as uint8 grey levels, or as values in -128..127";
            return Err(self.wrong_range(low, high).remedy(remedy));
        }
        self.taken += 1;
        Ok(Some(frame.values.into_iter().map(|value| value - offset).collect()))
    }

    fn wrong_range(&self, low: f32, high: f32) -> Diagnostic {
        Diagnostic::error(format!("frame {} holds values from {low} to {high}", self.taken))
            .in_file(self.path.display())
    }
}

/// The array of `planish run` can have any size, but not this one.
fn without_size_flag(fault: Diagnostic) -> Diagnostic {
    match fault.advice().is_some_and(|advice| advice.contains("--size")) {
        true => fault.remedy("cut or resize the frames to the array's size"),
        false => fault,
    }
}
