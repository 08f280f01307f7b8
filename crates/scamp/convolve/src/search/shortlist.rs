//! The first sieve of a level: the policy ranks the steps from all states by their cues.

use super::cues::Cues;
use super::guide::Guide;
use super::pricing::Pricing;
use super::searcher::{Node, Observer};
use super::step::Step;
use super::successors::Audience;

pub struct Proposal {
    pub parent: usize,
    pub step: Step,
    score: f32,
}

/// The proposals with the lowest scores.
pub struct Shortlist {
    pub proposals: Vec<Proposal>,
    room: usize,
    /// The lowest score that has been turned away.
    pub threshold: f32,
}

impl Shortlist {
    pub fn new(room: usize) -> Self {
        Self { proposals: Vec::with_capacity(room + room / 2), room, threshold: f32::INFINITY }
    }

    fn push(&mut self, proposal: Proposal) {
        self.proposals.push(proposal);
        if self.proposals.len() == self.room + self.room / 2 {
            self.trim();
        }
    }

    pub fn trim(&mut self) {
        if self.proposals.len() > self.room {
            let (_, next, _) = self
                .proposals
                .select_nth_unstable_by(self.room, |a, b| a.score.total_cmp(&b.score));
            self.threshold = next.score;
            self.proposals.truncate(self.room);
        }
    }
}

/// Scores the steps from one parent with the policy.
pub struct Jury<'a, S> {
    pub guide: &'a Guide,
    pub pricing: &'a Pricing<'a>,
    pub observer: &'a mut S,
    pub shortlist: &'a mut Shortlist,
    pub parent: &'a Node,
    pub index: usize,
}

impl<S: Observer> Audience for Jury<'_, S> {
    fn might_want(&mut self, cues: &Cues) -> bool {
        let threshold = self.shortlist.threshold;
        threshold.is_infinite()
            || self.observer.wants_every_step(self.parent)
            || self.parent.score + self.guide.policy.score(&cues.0, &[]) < threshold
    }

    fn offer(&mut self, step: &Step, cues: &Cues) {
        let score =
            self.parent.score + self.guide.policy.score(&cues.0, &[]) + self.pricing.bias(cues);
        self.observer.proposed(self.parent, step, cues, score);
        if score < self.shortlist.threshold {
            self.shortlist.push(Proposal { parent: self.index, step: *step, score });
        }
    }
}
