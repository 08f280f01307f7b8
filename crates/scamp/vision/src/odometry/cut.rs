//! Notices a cut: the frame has texture, but not that of the keyframe.
//!
//! A jump in the scores is not enough. Fine texture gives one whenever its shift falls between
//! pixels, but it keeps a sharp lowest point, which two unrelated pictures lack.

use super::fit::Flow;

/// By how much a score must pass the last frame's mean. A grey level reads as 4.
pub(super) const CUT_JUMP: f64 = 48.0;
/// A weight with a lower trace shows no real lowest point.
pub(super) const CUT_WEIGHT: f64 = 0.5;

pub(super) struct CutWatch {
    last_score: f64,
}

impl CutWatch {
    /// No score is higher, so the first match is never taken for a cut.
    pub const START: Self = Self { last_score: u8::MAX as f64 };

    /// Takes each frame's flows in turn.
    pub fn sees_cut(&mut self, tiles: &[Vec<Flow>]) -> bool {
        let flows = || tiles.iter().flatten();
        let is_lost = |flow: &&Flow| {
            flow.score > self.last_score + CUT_JUMP && flow.weight.trace() < CUT_WEIGHT
        };
        let (lost, all) = (flows().filter(is_lost).count(), flows().count());
        self.last_score = flows().map(|flow| flow.score).sum::<f64>() / all as f64;
        2 * lost > all
    }
}
