//! Runs a filter of whole numbers, or a bank in several programs, on one frame.
//!
//! `--load` and `--save` take the filter's own names first, and then the chip's registers.

use std::collections::BTreeMap;
use std::path::Path;

use planish_base::Diagnostic;
use planish_digital::{Port, Whole};
use planish_filter::bank_and_register;
use planish_media::{Frames, Picture, StackWriter, is_npy, read_integers, write_integers};
use planish_scamp_machine::{AnalogReg, Array, Size};

use super::flags::RegisterFile;
use super::listing::Warnings;
use super::outputs::Outputs;
use super::rig::Rig;
use super::run::fill;
use super::saved::Savable;
use super::scenes::Scenes;
use crate::outcome::{Compiled, Kind};

/// The grey level of white.
const WHITE: i128 = 255;

pub struct Run<'a> {
    pub compiled: &'a Compiled,
    pub array: Array,
    pub warnings: Warnings,
}

impl<'a> Run<'a> {
    pub fn run(
        mut self,
        image: Option<&Path>,
        loads: &[RegisterFile],
        saves: &[RegisterFile],
        json: bool,
    ) -> Result<(), Diagnostic> {
        let routine = self.compiled.routine();
        self.check_size()?;
        routine.equip(&mut self.array);
        image.map(|path| self.show(path)).transpose()?;
        for load in loads {
            match self.port(&load.name) {
                Some(port) => self.load(port, &load.path, false)?,
                None => drop(fill(&mut self.array, load, &routine.analog)?),
            }
        }
        let read_out = routine.run(&mut self.array);
        let is_own = |save: &RegisterFile| {
            self.port(&save.name).is_some() || read_out.contains_key(&save.name)
        };
        let (own, registers): (Vec<_>, Vec<_>) = saves.iter().cloned().partition(is_own);
        saves.iter().try_for_each(|save| save.check_as_save(saves))?;
        let mut outputs =
            Outputs::new(&registers, Savable::Registers(&routine.analog), Path::new(""), 1)?;
        outputs.frame_done(&self.array, &[])?;
        own.iter().try_for_each(|save| self.save(save, &read_out))?;
        let mut scenes = Scenes::open(None, self.array.size(), None)?;
        scenes.next_scene()?;
        let rig = Rig {
            scenes,
            outputs,
            warnings: self.warnings,
            has_printed: false,
            host_microseconds: None,
        };
        rig.finish(self.array.cost(), routine.counts().cycles, json)
    }

    fn whole(&self) -> Option<&'a Whole> {
        if let Kind::Whole(whole) = &self.compiled.kind { Some(whole) } else { None }
    }

    /// A name with no bank is in bank 0, unless it is an analogue register that the program uses.
    fn port(&self, name: &str) -> Option<&'a Port> {
        let whole =
            self.whole().filter(|whole| !whole.analog.iter().any(|analog| analog == name))?;
        whole.ports.iter().find(|port| bank_and_register(&port.name) == bank_and_register(name))
    }

    fn check_size(&self) -> Result<(), Diagnostic> {
        let (across, down) =
            self.whole().and_then(|whole| whole.ports.first()).map_or((1, 1), |port| port.pitch);
        let Size { width, height } = self.array.size();
        if width.is_multiple_of(across) && height.is_multiple_of(down) {
            return Ok(());
        }
        Err(Diagnostic::error(format!(
            "blocks of {across}x{down} do not fill an array of {width}x{height}"
        ))
        .remedy("give a --size that is a multiple of the block"))
    }

    /// Puts the picture in the first input.
    fn show(&mut self, path: &Path) -> Result<(), Diagnostic> {
        let first = self
            .whole()
            .map_or(&self.compiled.filter.registers.inputs, |whole| &whole.reads)
            .first();
        let Some(first) = first.or(self.whole().and_then(|whole| whole.analog.first())) else {
            return Ok(());
        };
        if let Some(port) = self.port(first) {
            return self.load(port, path, true);
        }
        let register =
            AnalogReg::named(first, &self.compiled.routine().analog).expect("it is an input");
        let values = only_picture(path, self.array.size(), true)?.values;
        self.array.set_analog(register, &values);
        Ok(())
    }

    /// An image gives its grey levels. A `scene` is fitted to the size, and to the valid range.
    fn load(&mut self, port: &Port, path: &Path, is_scene: bool) -> Result<(), Diagnostic> {
        let (size, valid) =
            (port.size_on(self.array.size()), self.whole().and_then(|whole| whole.valid.clone()));
        let values = if is_npy(path) {
            read_integers(path, (size.width, size.height))?
        } else {
            let white =
                valid.as_ref().filter(|_| is_scene).map_or(WHITE, |valid| *valid.end()).min(WHITE);
            let level = |value: f32| (value + 128.0).round() as i128;
            let picture = only_picture(path, size, is_scene)?;
            picture
                .values
                .into_iter()
                .map(|value| level(value) * (white + 1) / (WHITE + 1))
                .collect()
        };
        let held = port.range();
        if let Some(value) = values.iter().find(|value| !held.contains(value)) {
            return Err(Diagnostic::error(format!("{value} does not fit {}", port.name))
                .in_file(path.display())
                .remedy(format!("keep the values in {}..{}", held.start(), held.end())));
        }
        let is_input = self.compiled.filter.registers.inputs.contains(&port.name);
        if is_input && !valid.is_some_and(|valid| values.iter().all(|value| valid.contains(value)))
        {
            let warning =
                Diagnostic::warning("some values are outside the valid range, so results may wrap");
            self.warnings.give(warning.in_file(path.display()));
        }
        port.load(&mut self.array, &values);
        Ok(())
    }

    fn save(
        &self,
        save: &RegisterFile,
        read_out: &BTreeMap<String, Vec<f32>>,
    ) -> Result<(), Diagnostic> {
        let Some(port) = self.port(&save.name) else {
            let Size { width, height } = self.array.size();
            let picture = Picture { width, height, values: read_out[&save.name].clone() };
            if !is_npy(&save.path) {
                return picture.write_png(&save.path);
            }
            let mut stack = StackWriter::create(&save.path)?;
            return stack.push(&picture).and_then(|()| stack.finish(false));
        };
        let (values, Size { width, height }) =
            (port.read(&self.array), port.size_on(self.array.size()));
        if is_npy(&save.path) {
            return write_integers(&save.path, (width, height), &values);
        }
        let levels: Vec<_> = values.iter().map(|value| *value.clamp(&0, &WHITE) as u8).collect();
        Picture::from_levels(width, height, &levels).write_png(&save.path)
    }
}

fn only_picture(path: &Path, size: Size, fits: bool) -> Result<Picture, Diagnostic> {
    let mut frames = Frames::open(path, (size.width, size.height), fits)?;
    frames.next_frame()?.filter(|_| frames.total() == 1).ok_or_else(|| {
        Diagnostic::error("this kind of filter runs on one picture")
            .in_file(path.display())
            .remedy("run it once for each")
    })
}
