//! Machines other than the analogue array. Each runs a listing of basic macros in its own way, and
//! at its own cost.

use std::fmt::Debug;

use planish_scamp_machine::Listing;

/// About what each basic macro costs, where a usual one costs 1.
#[derive(Clone, Copy, Debug)]
pub struct Prices {
    pub moving: f32,
    pub sum: f32,
    pub negation: f32,
    pub halving: f32,
    /// A sum of a value and its copy.
    pub doubling: f32,
}

#[derive(Clone, Copy, Debug)]
pub struct Appraisal {
    /// Whether some input that is asked for can give a wrong result.
    pub overflows: bool,
    pub cost: u64,
}

pub trait Substrate: Debug + Send + Sync {
    /// These steer the search. Finished programs are ranked by [`Self::appraise`].
    fn prices(&self) -> Prices;
    /// The largest magnitude that a value can hold.
    fn limit(&self) -> f64;
    /// `None` if the listing cannot run there.
    fn appraise(&self, listing: &Listing) -> Option<Appraisal>;
}
