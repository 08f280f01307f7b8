//! The two judgements that steer the search: how much work a state has left, and, far more
//! cheaply, how much a step will change that.

use std::sync::LazyLock;

use planish_filter::MacroSet;

use super::cues::{CUES, Cue};
use super::description::{FEATURES, Whole};
use super::network::Network;

/// The first line of a file of weights. The number changes with the features or the layers.
const HEADER: &str = "planish-guide 1";

pub type Value = Network<FEATURES, 32>;
pub type Policy = Network<CUES, 16>;

#[derive(Clone, Debug)]
pub struct Guide {
    pub(crate) value: Value,
    pub(crate) policy: Policy,
}

impl Guide {
    /// The trained guide that comes with the compiler.
    pub fn trained(macros: MacroSet) -> &'static Self {
        fn load(text: &str) -> Guide {
            Guide::parse(text).expect("a built-in guide fits the networks")
        }
        static ALL: LazyLock<Guide> = LazyLock::new(|| load(include_str!("../../guides/all.txt")));
        static BASIC: LazyLock<Guide> =
            LazyLock::new(|| load(include_str!("../../guides/basic.txt")));
        static BUS: LazyLock<Guide> = LazyLock::new(|| load(include_str!("../../guides/bus.txt")));
        match macros {
            MacroSet::All => &ALL,
            MacroSet::Basic => &BASIC,
            MacroSet::Bus => &BUS,
        }
    }

    /// Linear terms alone, in instructions. Training starts from these.
    pub fn linear() -> Self {
        let mut value = Value { weights: vec![0.0; Value::SIZE] };
        for (feature, weight) in [
            (Whole::Additions, 1.3),
            (Whole::Shared, -0.8),
            (Whole::Halvings, 1.0),
            (Whole::OtherHalvings, 0.2),
            (Whole::Joins, 1.0),
            (Whole::Shapes, 0.3),
            (Whole::Planes, 0.2),
            (Whole::Distance, 0.4),
            (Whole::Negative, 0.6),
            (Whole::Excess, 0.8),
            (Whole::Crowding, 0.4),
            (Whole::Open, -1.0),
        ] {
            value.weights[feature as usize] = weight;
        }
        let mut policy = Policy { weights: vec![0.0; Policy::SIZE] };
        for (cue, weight) in [
            (Cue::Additions, 1.3),
            (Cue::Shared, -0.6),
            (Cue::Joins, 1.0),
            (Cue::Shapes, 0.3),
            (Cue::Planes, 0.2),
            (Cue::Distance, 0.4),
            (Cue::Negative, 0.6),
            (Cue::HalvesDeepest, -1.0),
            (Cue::Opens, -1.0),
        ] {
            policy.weights[cue as usize] = weight;
        }
        Self { value, policy }
    }

    /// Reads what [`Self::to_text`] wrote.
    pub fn parse(text: &str) -> Option<Self> {
        let numbers = text.strip_prefix(HEADER)?.split_whitespace().map(|word| word.parse().ok());
        let mut weights: Vec<f32> = numbers.collect::<Option<_>>()?;
        (weights.len() == Value::SIZE + Policy::SIZE).then(|| {
            let policy = Policy { weights: weights.split_off(Value::SIZE) };
            Self { value: Value { weights }, policy }
        })
    }

    pub fn to_text(&self) -> String {
        let rows = self.value.weights.chunks(32).chain(self.policy.weights.chunks(32));
        let line = |row: &[f32]| {
            row.iter().map(|w| format!("{w:.3}")).collect::<Vec<_>>().join(" ") + "\n"
        };
        format!("{HEADER}\n{}", rows.map(line).collect::<String>())
    }
}
