//! A filter in the compiler's terms: numbered registers, and kernels as polynomials.

use std::sync::Arc;

use planish_filter::{Filter, MacroSet, Objective};

use crate::place::Place;
use crate::polynomial::{Monomial, Polynomial, Transform, digit_count};
use crate::range::{ANALOG_LIMIT, InputRange};
use crate::substrate::Substrate;

/// An index into [`Problem::names`].
pub type Register = u8;

#[derive(Clone, Debug)]
pub struct Target {
    pub register: Register,
    pub kernel: Polynomial,
}

#[derive(Clone, Copy, Debug)]
pub struct Input {
    pub register: Register,
    pub kept: bool,
}

/// The magnitude that values should stay within, for inputs in a range.
#[derive(Clone, Copy, Debug)]
pub struct Ceiling {
    pub range: InputRange,
    /// The analogue limit, or an output's own peak if that is higher.
    pub peak: f64,
}

#[derive(Clone, Debug)]
pub struct Problem {
    /// The registers that a program may name: all but the kept ones that it does not read.
    pub names: Vec<String>,
    /// By channel. A channel that no kernel weighs is only scratch.
    pub inputs: Vec<Input>,
    /// The outputs that are not zero.
    pub targets: Vec<Target>,
    /// The outputs that are zero. They are scratch until the program's last instructions.
    pub cleared: Vec<Register>,
    /// The weight of an input itself is two to this.
    pub depth: i8,
    /// All taps lie on a grid of this many pixels.
    pub spacing: i32,
    pub macros: MacroSet,
    pub objective: Objective,
    pub ceiling: Option<Ceiling>,
    pub substrate: Option<Arc<dyn Substrate>>,
}

impl Problem {
    pub fn new(filter: &Filter, macros: MacroSet) -> Self {
        let registers = &filter.registers;
        let taps = || filter.outputs.iter().flat_map(|output| &output.kernel);
        let mut channels: Vec<_> = taps().map(|(tap, _)| tap.channel).collect();
        channels.sort_unstable();
        channels.dedup();
        let read: Vec<_> = channels.iter().map(|&channel| &registers.inputs[channel]).collect();
        let mut names = registers.available.clone();
        names.retain(|name| read.contains(&name) || !registers.kept.contains(name));
        let number = |name: &String| {
            names.iter().position(|known| known == name).expect("it is available") as Register
        };
        let spare = taps().map(|(_, weight)| weight.trailing_zeros()).fold(filter.depth, u32::min);
        let kernel = |output: &planish_filter::Output| {
            let terms = output.kernel.iter().map(|(tap, weight)| {
                let channel = Place::centre_of(channels.partition_point(|&c| c < tap.channel));
                Monomial { place: channel + Place::new(tap.x, tap.y), weight: weight >> spare }
            });
            let mut kernel: Polynomial = terms.collect();
            kernel.sort_by_key(|term| term.place);
            Target { register: number(&output.register), kernel }
        };
        let (cleared, targets): (Vec<_>, _) =
            filter.outputs.iter().map(kernel).partition(|target| target.kernel.is_empty());
        let input = |&name| Input { register: number(name), kept: registers.kept.contains(name) };
        Self {
            inputs: read.iter().map(input).collect(),
            targets,
            cleared: cleared.iter().map(|target| target.register).collect(),
            depth: (filter.depth - spare) as i8,
            spacing: taps().flat_map(|(tap, _)| [tap.x, tap.y]).fold(0, num_integer::gcd).max(1),
            macros,
            names,
            objective: if macros == MacroSet::Bus { Objective::Cycles } else { Objective::Macros },
            ceiling: None,
            substrate: None,
        }
    }

    /// With no `range`, the quietest program must still not saturate before its outputs do.
    pub fn aiming_at(mut self, objective: Objective, range: Option<InputRange>) -> Self {
        self.objective = objective;
        let limit = self.substrate.as_ref().map_or(ANALOG_LIMIT, |substrate| substrate.limit());
        self.ceiling =
            range.or((objective == Objective::Noise).then_some(InputRange::FULL)).map(|range| {
                let peaks =
                    self.targets.iter().map(|target| range.peak(&target.kernel, -self.depth));
                Ceiling { range, peak: peaks.fold(limit, f64::max) }
            });
        self
    }

    /// What the register of `channel` holds at the start.
    pub fn input(&self, channel: usize) -> Polynomial {
        Transform::scale(self.depth).of(&[Monomial { place: Place::centre_of(channel), weight: 1 }])
    }

    /// In all targets together.
    pub fn digits(&self) -> u32 {
        self.targets.iter().map(|target| digit_count(&target.kernel)).sum()
    }

    /// The channel that arrives in `register`.
    pub fn channel_in(&self, register: Register) -> Option<usize> {
        self.inputs.iter().position(|input| input.register == register)
    }

    /// Pixels that a move can carry a value.
    pub fn move_radius(&self) -> i32 {
        if self.macros == MacroSet::Basic { 1 } else { 2 }
    }

    /// Pixels that an addition or a subtraction can carry a value.
    pub fn sum_radius(&self) -> i32 {
        if self.macros == MacroSet::Basic { 0 } else { 2 }
    }
}
