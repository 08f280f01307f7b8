//! A camera's frames as scenes in -128..127, however a stack stores them.

use std::path::Path;

use planish_base::Diagnostic;
use planish_media::Frames;
use planish_scamp_machine::Size;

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
        let offset =
            *self.offset.get_or_insert(if high > MIDDLE_LEVEL { MIDDLE_LEVEL } else { 0.0 });
        if low < offset - MIDDLE_LEVEL || high > offset + MIDDLE_LEVEL {
            let error = Diagnostic::error(format!(
                "frame {} holds values from {low} to {high}",
                self.taken
            ));
            return Err(error
                .in_file(self.path.display())
                .remedy("save the frames as uint8 grey levels, or as values in -128..127"));
        }
        self.taken += 1;
        Ok(Some(frame.values.into_iter().map(|value| value - offset).collect()))
    }
}

/// The array of `planish run` can have any size, but not this one.
fn without_size_flag(fault: Diagnostic) -> Diagnostic {
    match fault.advice().is_some_and(|advice| advice.contains("--size")) {
        true => fault.remedy("cut or resize the frames to the array's size"),
        false => fault,
    }
}
