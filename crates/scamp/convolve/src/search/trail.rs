//! Turns the steps that led to a finished state into a program, by settling the positions.

use std::rc::Rc;

use super::state::{Role, State};
use super::step::{Source, Step};
use super::zone::Zone;
use crate::place::Place;
use crate::problem::Problem;
use crate::program::{Operation, Program, Value};

/// Positions that may be tried in vain. The zones rule out all dead ends but those of parity.
const MOST_BACKTRACKS: usize = 300;

/// The steps from the end of the program, latest first. States of one beam share their tails.
#[derive(Clone, Default)]
pub struct Trail(Option<Rc<(Step, Trail)>>);

impl Trail {
    pub fn then(&self, step: Step) -> Self {
        Self(Some(Rc::new((step, self.clone()))))
    }

    /// The steps in running order.
    fn steps(&self) -> Vec<Step> {
        let links = std::iter::successors(self.0.as_deref(), |(_, earlier)| earlier.0.as_deref());
        links.map(|(step, _)| *step).collect()
    }

    /// The program from `finished` to `end`, unless parity leaves some goal no pixel.
    pub fn program(&self, problem: &Problem, end: &State, finished: &State) -> Option<Program> {
        let steps = self.steps();
        let shifts = settle(&steps, &zones(&steps, end), finished.goals.len())?;
        let input = |role| if let Role::Input(channel) = role { channel.into() } else { 0 };
        let mut values: Vec<Value> = finished.goals.iter().map(|goal| input(goal.role)).collect();
        let mut program = Program::new(problem);
        for (step, shift) in steps.iter().zip(shifts) {
            let operands = take_operands(step, &mut values);
            let result = match (step.second.map(|second| second.source), &operands[..]) {
                // The node for the open operands was the last one made: this step completes it.
                (Some(Source::Open), &[first, open]) => {
                    let node = &mut program.nodes[open];
                    node.operands.insert(0, first);
                    node.shift = node.shift + shift;
                    open
                }
                _ => program.push(step.operation, &operands, shift),
            };
            put_news_first(&mut program, result);
            values.insert(step.goal.into(), result);
        }
        program.results = values[..problem.targets.len()].to_vec();
        Some(program)
    }
}

/// Marks a bus step that reads `NEWS`.
fn put_news_first(program: &mut Program, value: Value) {
    let operands = &program.nodes[value].operands;
    if let Some(index) = operands.iter().position(|&operand| program.is_in_news(operand)) {
        program.nodes[value].operands.swap(0, index);
        program.nodes[value].operation = Operation::BusFromNews;
    }
}

/// What `step`'s operands have in `by_goal`, which loses the goals that the step added.
fn take_operands<T: Copy>(step: &Step, by_goal: &mut Vec<T>) -> Vec<T> {
    let old = by_goal.len() - step.operands().filter(|operand| operand.is_new()).count();
    let mut new = by_goal.split_off(old).into_iter();
    let mut found = Vec::new();
    for operand in step.operands() {
        found.extend(match operand.source {
            Source::Live(goal) => Some(by_goal[step.renumber(goal)]),
            Source::Sibling => Some(found[0]),
            _ => new.next(),
        });
    }
    found
}

/// For each step, the zone in which its goal is still to be made.
fn zones(steps: &[Step], end: &State) -> Vec<Zone> {
    let (mut zones, mut goals, mut scratch) =
        (vec![end.zone.clone()], end.goals.len(), Zone::default());
    for step in steps.iter().rev() {
        let mut next = Zone::default();
        step.advance(&zones[zones.len() - 1], goals, &mut scratch, &mut next);
        goals = goals - 1 + step.operands().filter(|operand| operand.is_new()).count();
        zones.push(next);
    }
    zones.into_iter().rev().skip(1).collect()
}

/// A shift for each step, as short as fits, depth first from the inputs.
fn settle(steps: &[Step], zones: &[Zone], inputs: usize) -> Option<Vec<Place>> {
    // For each step reached: the goals' places before it, and the shifts not yet tried.
    let mut stack = vec![(vec![Place::CENTRE; inputs], None)];
    let (mut shifts, mut backtracks) = (Vec::new(), 0);
    while shifts.len() < steps.len() {
        let (step, zone) = (&steps[shifts.len()], &zones[shifts.len()]);
        let (places, untried) = stack.last_mut()?;
        let untried = untried.get_or_insert_with(|| Place::within(step.radius.into()).into_iter());
        match untried.find_map(|shift| Some((shift, places_after(step, zone, places, shift)?))) {
            Some((shift, after)) => {
                shifts.push(shift);
                stack.push((after, None));
            }
            None if backtracks == MOST_BACKTRACKS => return None,
            None => {
                backtracks += 1;
                stack.pop();
                shifts.pop()?;
            }
        }
    }
    Some(shifts)
}

/// The goals' places once `step` has run with `shift`, if its operands agree and `zone` allows it.
fn places_after(step: &Step, zone: &Zone, before: &[Place], shift: Place) -> Option<Vec<Place>> {
    let mut places = before.to_vec();
    let operands = step.operands().zip(take_operands(step, &mut places));
    let mut implied = operands.map(|(operand, at)| {
        at - operand.offset() + if operand.floats { shift } else { Place::CENTRE }
    });
    let place = implied.next()?;
    places.insert(step.goal.into(), place);
    let fits = implied.all(|other| other == place) && zone.admits(step.goal.into(), &places);
    fits.then_some(places)
}
