//! The files that a run writes: saved registers and displays. With many frames an `.npy` file
//! becomes a stack, and each PNG gets its frame's number.

use std::path::{Path, PathBuf};

use planish_base::Diagnostic;
use planish_media::{Picture, StackWriter, is_npy};
use planish_scamp_machine::{Array, Operand};
use planish_scamp_sdk::Display;

use super::flags::RegisterFile;

const MOST_TITLE_CHARACTERS: usize = 40;

struct Saved {
    register: Operand,
    path: PathBuf,
    stack: Option<StackWriter>,
}

pub struct Outputs {
    saved: Vec<Saved>,
    display_folder: PathBuf,
    has_many_frames: bool,
    frame: u64,
    /// The display files of the last frame that showed any.
    pub displays: Vec<PathBuf>,
}

impl Outputs {
    pub fn new(
        saves: &[RegisterFile],
        names: &[String],
        display_folder: &Path,
        frames: u64,
    ) -> Result<Self, Diagnostic> {
        let open = |save: &RegisterFile| {
            let path = save.path.clone();
            save.check_as_save(saves)?;
            Ok(Saved {
                register: save.register(names)?,
                stack: is_npy(&path).then(|| StackWriter::create(&path)).transpose()?,
                path,
            })
        };
        let saved = saves.iter().map(open).collect::<Result<_, _>>()?;
        Ok(Self {
            saved,
            display_folder: display_folder.into(),
            has_many_frames: frames > 1,
            frame: 0,
            displays: Vec::new(),
        })
    }

    pub fn frame_done(&mut self, array: &Array, displays: &[Display]) -> Result<(), Diagnostic> {
        let (width, height) = (array.size().width, array.size().height);
        let suffix =
            if self.has_many_frames { format!("-{:05}", self.frame) } else { String::new() };
        self.frame += 1;
        for Saved { register, path, stack } in &mut self.saved {
            let (zero, one) = if stack.is_some() { (0.0, 1.0) } else { (-128.0, 127.0) };
            let values = match *register {
                Operand::Bit(register) => array
                    .bits(register)
                    .into_iter()
                    .map(|bit| if bit { one } else { zero })
                    .collect(),
                Operand::Analog(register) => array.analog(register),
                Operand::Direction(_) | Operand::Number(_) => continue,
            };
            let picture = Picture { width, height, values };
            match stack {
                Some(stack) => stack.push(&picture)?,
                None if suffix.is_empty() => picture.write_png(path)?,
                None => picture.write_png(&path.with_file_name(format!(
                    "{}{suffix}.png",
                    path.file_stem().unwrap_or_default().display()
                )))?,
            }
        }
        if !displays.is_empty() {
            // If this fails, so does the first write, with a better message.
            let _ = std::fs::create_dir_all(&self.display_folder);
            self.displays = displays
                .iter()
                .map(|display| {
                    self.display_folder.join(format!("{}{suffix}.png", file_stem(display)))
                })
                .collect();
        }
        displays.iter().zip(&self.displays).try_for_each(|(display, path)| {
            Picture::from_levels(width, height, &display.levels).write_png(path)
        })
    }

    pub fn finish(self) -> Result<(), Diagnostic> {
        self.saved
            .into_iter()
            .filter_map(|saved| saved.stack)
            .try_for_each(|stack| stack.finish(self.has_many_frames))
    }
}

/// Only letters and digits of the title reach the file's name.
fn file_stem(display: &Display) -> String {
    let title: String = display.title.chars().take(MOST_TITLE_CHARACTERS).collect();
    let words = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.fold(format!("{:02}", display.number), |stem, word| {
        format!("{stem}-{}", word.to_lowercase())
    })
}
