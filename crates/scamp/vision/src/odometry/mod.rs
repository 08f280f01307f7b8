//! Visual odometry: the array scores shifts between two pictures, and the host follows the best.

mod cpp;
mod cut;
mod fit;
mod kernels;
mod peak;
mod search;
mod sensor;
mod similarity;

use num_complex::Complex64;
use planish_scamp_machine::Cost;

pub use self::cpp::to_cpp;
use self::cut::CutWatch;
use self::search::Search;
use self::sensor::{Sensor, TILES_A_SIDE};
use self::similarity::Similarity;
use crate::device::{Chip, Offset};

/// Pixels that the view may shift before it becomes the keyframe. Only the errors of keyframes add
/// up, so more is better, until too little of the two pictures overlaps.
const KEYFRAME_SHIFT: f64 = 32.0;
/// The same with tiles, of which the outer ones must stay in view.
const KEYFRAME_SHIFT_OF_TILES: f64 = 20.0;
/// The same for roll in radians, and zoom. A tile is matched by a shift alone, so these blur it.
const KEYFRAME_DEFORMATION: f64 = 0.03;
/// A view that seems so many times further than that was not really found.
const LOST_DISTANCE: f64 = 5.0;
/// What the AUKE thesis charges for a global sum.
const CYCLES_PER_SUM: u64 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Descent from a predicted shift, against a keyframe, with a sub-pixel fit.
    Keyframes,
    /// Descent from no shift, against the frame before, in whole pixels.
    Descent,
    /// A fixed range along x and along y, against the frame before, in whole pixels.
    Cross,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freedom {
    /// Yaw and pitch, from the whole picture.
    Two,
    /// Roll and forward motion too, from 16 tiles.
    Four(Fit),
}

impl Freedom {
    fn tiles_a_side(self) -> i32 {
        if self == Self::Two { 1 } else { TILES_A_SIDE }
    }

    fn keyframe_shift(self) -> f64 {
        if self == Self::Two { KEYFRAME_SHIFT } else { KEYFRAME_SHIFT_OF_TILES }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    LeastSquares,
    Ransac,
}

/// The view, against that of the first frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    /// Where its centre lies, in pixels of the first frame: to the right, and down.
    pub x: f64,
    pub y: f64,
    /// Degrees by which the picture has turned anticlockwise.
    pub roll: f64,
    /// How much larger things look.
    pub zoom: f64,
    /// Whether later frames are matched against this one.
    pub is_keyframe: bool,
    /// Whether the frame could not be matched: it is blank, or follows a cut.
    pub is_blind: bool,
}

pub struct Tracker {
    sensor: Sensor,
    method: Method,
    freedom: Freedom,
    frames: u64,
    cuts: CutWatch,
    /// Where a point of the first frame is in the keyframe.
    keyframe: Similarity,
    /// Where a point of the keyframe is in the last frame.
    motion: Similarity,
    /// Where a point of the frame before the last is in the last.
    velocity: Similarity,
    /// In radians clockwise, over any number of turns.
    turned: f64,
}

impl Tracker {
    pub fn new(method: Method, freedom: Freedom, chip: &Chip) -> Self {
        let still = Similarity::IDENTITY;
        Self {
            sensor: Sensor::new(chip, freedom.tiles_a_side()),
            method,
            freedom,
            frames: 0,
            cuts: CutWatch::START,
            keyframe: still,
            motion: still,
            velocity: still,
            turned: 0.0,
        }
    }

    /// Takes the next scene, in -128..127.
    pub fn track(&mut self, scene: &[f32]) -> Pose {
        self.sensor.capture(scene, self.frames);
        let predicted = match self.method {
            Method::Keyframes => self.motion.then(self.velocity),
            Method::Descent | Method::Cross => Similarity::IDENTITY,
        };
        let is_first = self.frames == 0;
        let is_keyframe =
            is_first || self.method != Method::Keyframes || self.distance(predicted) > 1.0;
        let measured =
            if is_first { Some(predicted) } else { self.measure(predicted, is_keyframe) };
        // With nothing to see, the view is taken to stand still.
        let motion = measured.unwrap_or(self.motion);
        let is_keyframe = is_keyframe || measured.is_none();
        (self.velocity, self.motion) = (self.motion.inverse().then(motion), motion);
        self.turned += self.velocity.factor.arg();
        self.frames += 1;
        let view = self.keyframe.then(motion);
        if is_keyframe {
            self.sensor.keep();
            (self.keyframe, self.motion) = (view, Similarity::IDENTITY);
        }
        let Complex64 { re: x, im: y } = view.inverse().shift;
        let (roll, zoom) = (-self.turned.to_degrees(), view.factor.norm());
        Pose { x, y, roll, zoom, is_keyframe, is_blind: measured.is_none() }
    }

    /// From the keyframe: over 1 calls for a new one.
    fn distance(&self, motion: Similarity) -> f64 {
        let deformation = (motion.factor - 1.0).norm() / KEYFRAME_DEFORMATION;
        deformation.max(motion.shift.norm() / self.freedom.keyframe_shift())
    }

    fn measure(&mut self, predicted: Similarity, is_keyframe: bool) -> Option<Similarity> {
        let start = |tile: &_| {
            let shift = predicted.displacement(sensor::centre(*tile));
            Offset::new(shift.re.round() as i32, shift.im.round() as i32)
        };
        let starts = self.sensor.tiles().iter().map(start).collect();
        let search = Search::new(&mut self.sensor, starts);
        let tiles = match self.method {
            Method::Cross => search.cross(),
            Method::Descent => search.descend().whole_pixels(),
            Method::Keyframes => {
                search.descend().refined(is_keyframe || self.freedom != Freedom::Two)
            }
        };
        let motion = match self.freedom {
            Freedom::Two => Similarity { shift: tiles[0][0].shift, ..Similarity::IDENTITY },
            Freedom::Four(Fit::LeastSquares) => {
                fit::least_squares(tiles.iter().flatten(), predicted)
            }
            Freedom::Four(Fit::Ransac) => fit::ransac(&tiles, predicted),
        };
        let has_texture = tiles.iter().flatten().any(|flow| flow.weight.trace() > 0.0);
        let is_cut = self.cuts.sees_cut(&tiles);
        (has_texture && !is_cut && self.distance(motion) < LOST_DISTANCE).then_some(motion)
    }

    /// With read-out at the SDK's cost.
    pub fn cost(&self) -> Cost {
        self.sensor.cost()
    }

    /// Sums read out. With tiles, one read-out gives a sum for each.
    pub fn sums(&self) -> u64 {
        self.sensor.sums()
    }

    /// All cycles, as the AUKE thesis counts them.
    pub fn cycles_with_sums(&self) -> u64 {
        self.cost().cycles + CYCLES_PER_SUM * self.sums()
    }
}
