//! Programs for large kernels with little structure, where the beam is too slow to see far.
//!
//! A few small patterns wait in registers, and one running total tours the kernel and picks up a
//! pattern at each stop. It does so once for each band of bit planes, lowest first, and is halved
//! in between. Each call draws its own bands, patterns and route, so the best of many is kept.

mod patterns;
mod route;

use rand::Rng;

use self::patterns::Dictionary;
use self::route::{Form, Router, Stop};
use crate::accumulator::Accumulator;
use crate::place::Place;
use crate::polynomial::{Polynomial, map};
use crate::problem::Problem;
use crate::program::{Operation, Program, Value};
use crate::{digits, direct};

/// The most bit planes in a band. Each takes a register for every channel.
const WIDEST_BAND: i8 = 5;

/// One tour of one output. Its weights are in units of the smallest scaled input.
struct Leg {
    dictionary: Dictionary,
    /// In running order.
    stops: Vec<Stop>,
    halvings_after: i8,
}

/// A program whose routes come from beams of `width`. It may not fit the registers. `proceed` is
/// asked before each state of those beams.
pub fn program(
    problem: &Problem,
    width: usize,
    random: &mut impl Rng,
    proceed: &mut impl FnMut() -> bool,
) -> Option<Program> {
    let channels = problem.inputs.len();
    let band = band(problem, random);
    let mut program = Program::new(problem);
    let mut units: Vec<Value> = (0..channels).collect();
    for index in 0..channels * (band - 1) as usize {
        units.push(program.push(Operation::Half, &[units[index]], Place::CENTRE));
    }
    program.results = vec![0; problem.targets.len()];
    let mut router = Router::new(problem, width, random);
    for (finished, index) in direct::running_order(problem).into_iter().enumerate() {
        let target = &problem.targets[index];
        let spare = problem
            .names
            .len()
            .checked_sub(units.len() + finished + 1 + usize::from(router.may_flip))?;
        let mut legs = Vec::new();
        router.restart();
        for (part, halvings_after) in bands(&target.kernel, problem.depth, band) {
            let dictionary = Dictionary::new(problem, band, &part, spare, random)?;
            let stops = router.route(&part, &dictionary, proceed)?;
            legs.push(Leg { dictionary, stops, halvings_after });
        }
        let mut total = Accumulator::new(problem, &mut program);
        legs.iter().rev().for_each(|leg| leg.run(&mut total, &units));
        program.results[index] = total.finish(problem.channel_in(target.register));
    }
    Some(program.without_unused(problem))
}

/// A number of planes that the registers allow, most often the greatest.
fn band(problem: &Problem, random: &mut impl Rng) -> i8 {
    let fits = |&band: &i8| {
        let scratch = if band > problem.depth { 1 } else { 2 };
        band as usize * problem.inputs.len() + problem.targets.len() + scratch
            <= problem.names.len()
    };
    let widest = (1..=(problem.depth + 1).min(WIDEST_BAND)).rfind(fits).unwrap_or(1);
    random.random_range(1..=2 * widest).min(widest)
}

/// The kernel's digits by band, highest first, each with the halvings that follow it.
fn bands(kernel: &Polynomial, depth: i8, band: i8) -> Vec<(Polynomial, i8)> {
    let largest = kernel.iter().map(|term| term.weight.unsigned_abs()).max().unwrap_or(1);
    let top = depth.min(largest.next_power_of_two().ilog2() as i8);
    let (mut bands, mut above) = (Vec::new(), None);
    while above != Some(0) {
        let floor = (above.unwrap_or(top + 1) - band).max(0);
        let planes = floor as u32..above.map_or(u32::MAX, |above| above as u32);
        let inside = |digit: &i32| planes.contains(&digit.trailing_zeros());
        let part =
            map(kernel, |term| digits::canonical(term.weight).filter(inside).sum::<i32>() >> floor);
        bands.push((part, above.unwrap_or(depth + 1 - band) - floor));
        above = Some(floor);
    }
    bands
}

impl Leg {
    fn run(&self, total: &mut Accumulator, units: &[Value]) {
        let values = self.dictionary.build(total, units);
        for &Stop { entry, at, form } in &self.stops {
            match form {
                Form::Add => total.add(values[entry], at, false),
                Form::Subtract => total.add(values[entry], at, true),
                Form::SubtractFrom { total_at } => total.subtract_from(values[entry], at, total_at),
            }
        }
        (0..self.halvings_after).for_each(|_| total.halve());
    }
}
