//! What steps cost under each objective. The unit is a macro of two cycles.

use planish_filter::{MacroSet, Objective};

use super::cues::{Cue, Cues};
use super::description::{Description, Whole};
use super::state::State;
use super::step::Step;
use crate::candidate::Candidate;
use crate::problem::Problem;
use crate::program::Operation;

#[derive(Clone, Copy, Debug)]
pub struct Pricing {
    /// What a halving costs beyond any other instruction.
    halving: f32,
}

impl Pricing {
    pub fn new(problem: &Problem, objective: Objective) -> Self {
        let slow = problem.macros == MacroSet::All && objective == Objective::Cycles;
        Self { halving: if slow { 1.5 } else { 0.0 } }
    }

    /// The most that the steps of a program may cost for it to be as good as `best`.
    pub fn bound(&self, problem: &Problem, best: &Candidate) -> f32 {
        let halvings =
            best.program.nodes.iter().filter(|node| node.operation == Operation::Half).count();
        let clearing =
            problem.cleared.len().div_ceil(if problem.macros == MacroSet::Basic { 1 } else { 2 });
        (best.listing.instructions.len() - clearing) as f32 + self.halving * halvings as f32
    }

    /// Adds the cost of `step` to `after`.
    pub fn charge(&self, _problem: &Problem, before: &State, step: &Step, after: &mut State) {
        if before.open_goal().is_none() {
            after.cost += 1.0 + if step.operation == Operation::Half { self.halving } else { 0.0 };
        }
    }

    /// The cost of finishing a state that has about `instructions` left.
    pub fn estimate(
        &self,
        _problem: &Problem,
        _state: &State,
        description: &Description,
        instructions: f32,
    ) -> f32 {
        instructions + self.halving * description.get(Whole::Halvings)
    }

    pub fn least(&self, _problem: &Problem, description: &Description) -> f32 {
        description.fewest_instructions() + self.halving * description.get(Whole::Halvings)
    }

    /// What the policy, which counts instructions, misses about `step`.
    pub fn bias(&self, _step: &Step, cues: &Cues) -> f32 {
        self.halving * (cues.0[Cue::Halves as usize] - cues.0[Cue::HalvesDeepest as usize])
    }
}
