//! The frames of a listing. Each begins from the same registers, so they run side by side.

use planish_base::Diagnostic;
use planish_scamp_machine::{AnalogReg, Array, Cost, Lint, Listing};
use rayon::prelude::*;

use super::listing::LocatedListing;
use super::rig::Rig;

pub struct Batch<'a> {
    pub listing: &'a Listing,
    /// The same listing, if it came from a file.
    pub located: Option<&'a LocatedListing>,
    pub start: &'a Array,
    /// Takes each frame's picture.
    pub input: Option<AnalogReg>,
}

impl Batch<'_> {
    /// Holds one array and one picture for each thread.
    pub fn run(&self, threads: usize, rig: &mut Rig) -> Result<Cost, Diagnostic> {
        let (mut arrays, mut total) = (Vec::new(), Cost::default());
        loop {
            let first = rig.scenes.taken;
            let scenes = std::iter::from_fn(|| rig.scenes.next_scene().transpose())
                .take(threads)
                .collect::<Result<Vec<_>, _>>()?;
            if scenes.is_empty() {
                return Ok(total);
            }
            arrays.resize_with(scenes.len(), || self.start.clone());
            let frames = arrays.par_iter_mut().zip(&scenes).enumerate();
            let costs: Vec<Cost> = frames
                .map(|(index, (array, scene))| self.run_frame(array, first + index as u64, scene))
                .collect();
            for (index, (array, cost)) in arrays.iter_mut().zip(costs).enumerate() {
                rig.outputs.frame_done(array, &[])?;
                if total.out_of_range == 0 && cost.out_of_range > 0 {
                    self.begin_frame(array, first + index as u64, &scenes[index]);
                    rig.warnings.give(self.saturation_warning(array));
                }
                total += cost;
            }
        }
    }

    fn begin_frame(&self, array: &mut Array, frame: u64, scene: &[f32]) {
        array.clone_from(self.start);
        array.start_frame(frame);
        array.set_scene(scene);
        self.input.into_iter().for_each(|input| array.set_analog(input, scene));
    }

    fn run_frame(&self, array: &mut Array, frame: u64, scene: &[f32]) -> Cost {
        self.begin_frame(array, frame, scene);
        self.listing.instructions.iter().for_each(|instruction| array.execute(instruction));
        array.cost()
    }

    /// Runs a frame the slow way, up to the first instruction that leaves the range.
    fn saturation_warning(&self, array: &mut Array) -> Diagnostic {
        let index = self.listing.instructions.iter().position(|instruction| {
            array.execute(instruction);
            array.cost().out_of_range > 0
        });
        let warning = Lint::CanSaturate.warning(&[]);
        match self.located.zip(index) {
            Some((located, index)) => located.locate(warning, index),
            None => warning,
        }
    }
}
