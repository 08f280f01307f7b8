//! Tap-by-tap programs. They need no search and few registers, so there is always an answer.
//!
//! Each output is one running total that tours the taps, a bit plane at a time.

use crate::accumulator::Accumulator;
use crate::allocate::allocate;
use crate::digits;
use crate::place::Place;
use crate::polynomial::Monomial;
use crate::problem::{Problem, Target};
use crate::program::{Operation, Program, Value};

/// Repeated additions past which a method is not worth building.
const MOST_REPEATS: u64 = 20_000;

/// How a total gets weights other than those of the values that it adds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scaling {
    /// It is halved between planes, lowest first. That takes two scratch registers.
    Halving,
    /// It is doubled between planes, highest first. That takes one.
    Doubling,
    /// It adds a value as often as the weight says. That takes none.
    Repeating,
}

/// Programs that trade length against registers. The long ones come only if no other fits.
pub fn programs(problem: &Problem) -> Vec<Program> {
    use Scaling::{Doubling, Halving, Repeating};
    let mut programs = Vec::from_iter(
        [Halving, Doubling].into_iter().filter_map(|scaling| program(problem, scaling, scaling)),
    );
    for most in [Doubling, Repeating] {
        if programs.iter().all(|program| allocate(problem, program).is_none()) {
            programs.extend(program(problem, most, Repeating));
        }
    }
    programs
}

/// The program that scales the last output one way and the others another.
fn program(problem: &Problem, most: Scaling, last: Scaling) -> Option<Program> {
    let mut program = Program::new(problem);
    let unit = if most == Scaling::Halving { problem.depth } else { 0 };
    let halved = |input| {
        (unit..problem.depth)
            .fold(input, |value, _| program.push(Operation::Half, &[value], Place::CENTRE))
    };
    let sources: Vec<_> = (0..problem.inputs.len()).map(halved).collect();
    let order = running_order(problem);
    let mut results = vec![0; order.len()];
    let mut repeats = 0;
    for &index in &order {
        let target = &problem.targets[index];
        let scaling = if order.last() == Some(&index) { last } else { most };
        if scaling != Scaling::Doubling {
            repeats += target
                .kernel
                .iter()
                .map(|t| u64::from(t.weight.unsigned_abs() >> unit))
                .sum::<u64>();
        }
        if repeats > MOST_REPEATS {
            return None;
        }
        let mut total = Accumulator::new(problem, &mut program);
        add_planes(&mut total, &sources, planes(target, scaling, unit), scaling);
        results[index] = total.finish(problem.channel_in(target.register));
    }
    Some(Program { results, ..program })
}

/// An output of one tap can replace its input, and so can the last output, if that is its register.
pub fn running_order(problem: &Problem) -> Vec<usize> {
    let mut order: Vec<_> = (0..problem.targets.len()).collect();
    order.sort_by_key(|&index| {
        let Target { register, kernel } = &problem.targets[index];
        (kernel.len() == 1, problem.channel_in(*register).is_some())
    });
    order
}

/// The planes in the order in which they are added. A weight in one counts additions.
fn planes(target: &Target, scaling: Scaling, unit: i8) -> Vec<Vec<Monomial>> {
    let top = if scaling == Scaling::Doubling { 31 } else { unit as u32 };
    let mut planes = vec![Vec::<Monomial>::new(); top as usize + 1];
    for term in &target.kernel {
        let mut whole = 0;
        for digit in digits::canonical(term.weight) {
            match digit.trailing_zeros() {
                plane if plane >= top => whole += digit >> top,
                plane => planes[plane as usize].push(Monomial { weight: digit.signum(), ..*term }),
            }
        }
        if whole != 0 {
            planes[top as usize].push(Monomial { weight: whole, ..*term });
        }
    }
    if scaling == Scaling::Doubling {
        planes.reverse();
    }
    planes
}

fn add_planes(
    total: &mut Accumulator,
    sources: &[Value],
    planes: Vec<Vec<Monomial>>,
    scaling: Scaling,
) {
    for mut plane in planes {
        match scaling {
            Scaling::Halving => total.halve(),
            Scaling::Doubling => total.double(),
            Scaling::Repeating => {}
        }
        while let Some(index) = next_stop(&plane, total.position()) {
            let Monomial { place, weight } = plane.swap_remove(index);
            for _ in 0..weight.abs() {
                total.add(sources[place.channel()], place.pixel(), weight < 0);
            }
        }
    }
}

/// The nearest term, or to start with a positive one far from the centre.
fn next_stop(plane: &[Monomial], position: Option<Place>) -> Option<usize> {
    (0..plane.len()).min_by_key(|&index| {
        let pixel = plane[index].place.pixel();
        let nearness =
            position.map_or(i32::from(plane[index].weight < 0), |at| (pixel - at).length());
        (nearness, -pixel.length())
    })
}
