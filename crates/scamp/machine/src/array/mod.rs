//! The tuned simulator. It equals [`reference`](crate::reference) bit for bit.
//!
//! Each register is a plane with a margin of zeros all round, so that a neighbour's value is the
//! same plane at another offset, and no loop tests for the edge.

mod analog;
mod bits;
mod host;
mod plane;
mod write;

use std::sync::Arc;

use crate::noise::plane_number;
use crate::{AnalogReg, BitReg, Instruction, NoiseModel, Step};
pub use host::Point;
use plane::Plane;
pub use plane::Size;

const CYCLES_PER_MICROSECOND: f64 = 10.0;
const WATTS_WHEN_BUSY: f64 = 1.23;

/// What a run has taken so far.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    pub cycles: u64,
    pub readout_microseconds: f64,
    /// Analogue values that were written outside the range.
    pub out_of_range: u64,
}

impl Cost {
    pub fn microseconds(&self) -> f64 {
        self.cycles as f64 / CYCLES_PER_MICROSECOND + self.readout_microseconds
    }

    /// The chip counts as busy during read-out too.
    pub fn microjoules(&self) -> f64 {
        self.microseconds() * WATTS_WHEN_BUSY
    }
}

impl std::ops::AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.cycles += other.cycles;
        self.readout_microseconds += other.readout_microseconds;
        self.out_of_range += other.out_of_range;
    }
}

/// A simulated chip. It starts with zeros in every register, and FLAG set.
#[derive(Clone)]
pub struct Array {
    size: Size,
    model: NoiseModel,
    seed: u64,
    frame: u64,
    writes: u64,
    analog: Vec<Plane<f32>>,
    /// The fixed errors of each analogue plane; empty on an ideal chip.
    flaws: Arc<[analog::Flaws]>,
    bits: Vec<Plane<u8>>,
    flag_is_full: bool,
    cost: Cost,
}

impl Array {
    /// A chip with `registers` general analogue registers. Instructions must name no others.
    pub fn new(size: Size, registers: u8, model: NoiseModel, seed: u64) -> Self {
        let general = (0..registers).map(AnalogReg::General);
        let stored: Vec<_> =
            [AnalogReg::News, AnalogReg::Pix, AnalogReg::In].into_iter().chain(general).collect();
        let flawed = stored.iter().filter(|_| !model.is_ideal());
        let mut bits = vec![Plane::new(size); BitReg::COUNT];
        bits[BitReg::FLAG.index()] = Plane::from_fn(size, |_| 1);
        Self {
            size,
            model,
            seed,
            frame: 0,
            writes: 0,
            analog: stored.iter().map(|_| Plane::new(size)).collect(),
            flaws: flawed
                .map(|register| analog::Flaws::new(size, &model, seed, *register))
                .collect(),
            bits,
            flag_is_full: true,
            cost: Cost::default(),
        }
    }

    pub fn size(&self) -> Size {
        self.size
    }

    pub fn cost(&self) -> Cost {
        self.cost
    }

    /// Gives the frame its own random noise, whichever frames ran before it.
    pub fn start_frame(&mut self, frame: u64) {
        (self.frame, self.writes) = (frame, 0);
    }

    pub fn execute(&mut self, instruction: &Instruction) {
        instruction.steps().for_each(|step| self.step(&step));
    }

    /// Runs one cycle.
    pub fn step(&mut self, step: &Step) {
        self.cost.cycles += 1;
        match step {
            Step::Bus(step) => self.bus(step),
            Step::Driven { to, drive } => self.drive(*to, drive),
            Step::Where(reads) => self.compare(reads),
            Step::Logic { writes, reads, negate } => self.logic(writes, reads, *negate),
            Step::Take { to, from, edge } => self.take(*to, *from, *edge),
            Step::Flood { edge } => self.flood(*edge),
            Step::Idle => {}
        }
    }

    /// A register's values, north row first. This and the next three cost nothing.
    pub fn analog(&self, register: AnalogReg) -> Vec<f32> {
        self.analog[plane_number(register)].pixels()
    }

    /// Takes one value for each pixel.
    pub fn set_analog(&mut self, register: AnalogReg, values: &[f32]) {
        self.analog[plane_number(register)].set_pixels(values);
    }

    pub fn bits(&self, register: BitReg) -> Vec<bool> {
        self.bits[register.index()].pixels().into_iter().map(|bit| bit != 0).collect()
    }

    pub fn set_bits(&mut self, register: BitReg, values: &[bool]) {
        self.bits[register.index()] = Plane::from_fn(self.size, |pixel| values[pixel].into());
        self.note_flag(register);
    }

    /// Shows the sensor a picture in -128..127.
    pub fn set_scene(&mut self, picture: &[f32]) {
        self.analog[plane_number(AnalogReg::Pix)] =
            Plane::from_fn(self.size, |pixel| (picture[pixel] + 128.0) / 2.0);
    }
}
