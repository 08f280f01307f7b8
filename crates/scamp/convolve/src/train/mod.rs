//! Trains the search's guide on its own solutions to random filters.
//!
//! Each round solves fresh filters with the current guide. The value network then learns to rank,
//! within each level of each beam, the states that led to the best program above those that did
//! not. The policy learns to predict the value network.

mod fit;
pub mod random;
mod record;

use std::collections::VecDeque;

use planish_filter::MacroSet;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use self::fit::Learner;
use self::record::Lessons;
use crate::Guide;
use crate::problem::Problem;

use crate::search::cues::CUES;
use crate::search::description::FEATURES;

pub struct Trainer {
    macros: MacroSet,
    guide: Guide,
    value: Learner<FEATURES, 32>,
    policy: Learner<CUES, 16>,
    /// From the latest filters. Older ones stay a while, so that the guide remembers bad states
    /// that it no longer visits.
    lessons: VecDeque<Lessons>,
    random: ChaCha8Rng,
}

/// Mean losses, in nats.
#[derive(Clone, Copy, Debug)]
pub struct Round {
    pub unsolved: usize,
    pub value_loss: f32,
    pub policy_loss: f32,
}

const REMEMBERED_FILTERS: usize = 2500;
const STUDIES_PER_FILTER: usize = 80;

impl Trainer {
    pub fn new(macros: MacroSet, guide: Guide, seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let value = Learner::new(guide.value.clone(), &mut random);
        let policy = Learner::new(guide.policy.clone(), &mut random);
        Self { macros, guide, value, policy, lessons: VecDeque::new(), random }
    }

    pub fn guide(&self) -> &Guide {
        &self.guide
    }

    /// Solves `filters` random filters with beams of `width`, and learns at `rate`.
    pub fn round(&mut self, filters: usize, width: usize, rate: f32) -> Round {
        let mut unsolved = 0;
        for _ in 0..filters {
            let problem = Problem::new(&random::any_filter(&mut self.random), self.macros);
            match record::lessons(&problem, &self.guide, width, &mut self.random) {
                Some(lessons) => self.lessons.push_front(lessons),
                None => unsolved += 1,
            }
        }
        self.lessons.truncate(REMEMBERED_FILTERS);
        // While there are few lessons, a full round of study would learn them by heart.
        let steps = filters * STUDIES_PER_FILTER.min(10 * self.lessons.len() / filters);
        let value: Vec<_> = self.lessons.iter().flat_map(|lessons| &lessons.value).collect();
        let policy: Vec<_> =
            self.lessons.iter().take(2 * filters).flat_map(|lessons| &lessons.policy).collect();
        let value_loss = self.value.learn(&value, steps, rate, &mut self.random);
        let policy_loss = self.policy.learn(&policy, steps / 3, rate, &mut self.random);
        self.guide = Guide { value: self.value.network(), policy: self.policy.network() };
        Round { unsolved, value_loss, policy_loss }
    }
}
