//! Viola and Jones's detector. The array shrinks the picture, and judges all windows of a scale at
//! once; the host groups the hits.

mod cache;
mod cascade;
mod compile;
mod cpp;
mod group;
mod pyramid;

use planish_scamp_machine::{BitReg, Cost, Op};
use rayon::prelude::*;

pub use self::cache::Cache;
pub use self::cascade::{Cascade, MOST_FILE_BYTES};
use self::compile::REJECTED;
pub use self::compile::compile;
use self::pyramid::Scale;
use crate::device::{Action, Chip, Offset, Rect, Routine, S, SIDE};

/// What the host reads out: 1 at the anchor of each window that has passed.
const HITS: BitReg = S[1];

/// A compiled cascade.
#[derive(Debug, PartialEq)]
pub struct Detector {
    /// From the pixel that judges it.
    window: Rect,
    /// The pixels that can judge a window. The rest would need values from beyond the array.
    reliable: Rect,
    stages: usize,
    routine: Routine,
}

#[derive(Debug, Default)]
pub struct Detection {
    /// In pixels from the picture's corner.
    pub hits: Vec<Rect>,
    pub scales: usize,
    /// Of the dearest scale, from its capture on.
    pub cycles_per_scale: u64,
    pub cost: Cost,
}

impl Detection {
    /// The groups of more than `min_neighbors` hits.
    pub fn faces(&self, min_neighbors: usize) -> Vec<Rect> {
        group::group(self.hits.clone(), min_neighbors)
    }
}

/// The pixel of a window that judges it.
fn anchor(window: Rect) -> Offset {
    Offset::new(window.width / 2, window.height / 2)
}

impl Detector {
    pub fn stages(&self) -> usize {
        self.stages
    }

    /// Searches the part `picture` of a scene in -128..127, and calls `on_scale` after each scale
    /// with the number of all. Scales share nothing, so they are simulated side by side.
    pub fn detect(
        &self,
        scene: &[f32],
        picture: Rect,
        chip: &Chip,
        on_scale: impl Fn(usize) + Sync,
    ) -> Detection {
        let scales = Scale::all(picture, self.window);
        let pass = |(frame, scale): (usize, &Scale)| {
            let mut array = chip.array();
            array.start_frame(frame as u64);
            array.set_scene(scene);
            for routine in [&scale.routine(), &self.routine, &self.keep_hits(*scale)] {
                routine.run(&mut array);
            }
            let ones = (0..).zip(array.read_bits(HITS)).filter(|(_, is_hit)| *is_hit);
            let hits = ones.map(|(at, _)| self.hit(*scale, Offset::new(at % SIDE, at / SIDE)));
            on_scale(scales.len());
            (hits.collect(), array.cost())
        };
        let passes: Vec<(Vec<Rect>, Cost)> = scales.par_iter().enumerate().map(pass).collect();
        let mut detection = Detection { scales: scales.len(), ..Detection::default() };
        for (hits, cost) in passes {
            detection.hits.extend(hits);
            detection.cycles_per_scale = detection.cycles_per_scale.max(cost.cycles);
            detection.cost += cost;
        }
        detection
    }

    /// The pixel that judges the top left window.
    fn first_anchor(&self, scale: Scale) -> Offset {
        scale.shrunk.corner() - self.window.corner()
    }

    /// Keeps the windows that have passed, lie inside the picture, and are on the scale's grid.
    fn keep_hits(&self, scale: Scale) -> Routine {
        let (first, [wanted, unwanted, off_grid]) = (self.first_anchor(scale), [S[2], S[3], S[4]]);
        let (width, height) = (
            scale.shrunk.width - self.window.width + 1,
            scale.shrunk.height - self.window.height + 1,
        );
        let anchors = Rect { x: first.x, y: first.y, width, height };
        Routine::build(|code| {
            code.draw(wanted, [anchors.intersection(self.reliable)]);
            code.logic(Op::Not, &[unwanted, wanted]);
            if scale.stride() == 1 {
                return code.logic(Op::Nor, &[HITS, REJECTED, unwanted]);
            }
            code.actions.push(Action::Lattice(wanted, Rect { width: 1, ..anchors }.addresses()[0]));
            code.logic(Op::Not, &[off_grid, wanted]);
            code.logic(Op::Nor3, &[HITS, REJECTED, unwanted, off_grid]);
        })
    }

    fn hit(&self, scale: Scale, anchor: Offset) -> Rect {
        let Rect { x, y, width, height } = self.window.moved(anchor - scale.shrunk.corner());
        let [x, y, width, height] =
            [x, y, width, height].map(|pixels| (f64::from(pixels) * scale.factor).round() as i32);
        Rect { x, y, width, height }
    }
}
