use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::action::Order;

// Declared in vote order.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[derive(strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Specialist {
    ChartPattern,
    SeasonalTrend,
    Indicator,
    News,
    ForumSentiment,
    PeerCommodity,
    Geopolitics,
}

crate::list_variants!(Specialist);

macro_rules! bounded_number {
    ($(#[$doc:meta])* $name:ident, $min:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(try_from = "f64")]
        #[schemars(inline, extend("minimum" = $min, "maximum" = 1.0))]
        pub struct $name(f64);

        impl $name {
            /// The nearest allowed value, to three decimals. NaN becomes 0.
            pub fn clamped(value: f64) -> Self {
                let value = if value.is_nan() { 0.0 } else { value.clamp($min, 1.0) };
                // Adding zero turns -0.0 into 0.0.
                Self((value * 1000.0).round() / 1000.0 + 0.0)
            }

            pub fn get(self) -> f64 {
                self.0
            }
        }

        impl TryFrom<f64> for $name {
            type Error = String;

            fn try_from(value: f64) -> Result<Self, String> {
                if ($min..=1.0).contains(&value) {
                    Ok(Self::clamped(value))
                } else {
                    Err(format!("{value} is not between {} and 1", $min))
                }
            }
        }
    };
}

bounded_number!(
    /// From -1 (the price will fall) to 1 (it will rise).
    Signal,
    -1.0
);
bounded_number!(
    /// From 0 (no view) to 1 (certain).
    Confidence,
    0.0
);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SpecialistVote {
    pub name: Specialist,
    pub signal: Signal,
    pub confidence: Confidence,
    pub rationale: String,
    /// Present when the model gave no readable answer. The numbers are then 0.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub abstained: bool,
}

impl AsRef<Self> for SpecialistVote {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl SpecialistVote {
    pub fn new(name: Specialist, signal: f64, confidence: f64, rationale: String) -> Self {
        let (signal, confidence) = (Signal::clamped(signal), Confidence::clamped(confidence));
        Self { name, signal, confidence, rationale, abstained: false }
    }

    pub fn abstention(name: Specialist, reason: &str) -> Self {
        Self { abstained: true, ..Self::new(name, 0.0, 0.0, format!("abstained: {reason}")) }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CouncilDecision<V = SpecialistVote, A = Order> {
    pub votes: Vec<V>,
    /// Always feasible at this close.
    pub action: A,
    pub rationale: String,
    /// Who answered: a model's name, or `mock` for the offline rules.
    pub model: String,
    /// Present when the moderator gave no readable answer. The action is then a hold.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub abstained: bool,
}

impl<V: AsRef<SpecialistVote>, A> CouncilDecision<V, A> {
    /// How many of the council's members, the moderator included, gave no readable answer.
    pub fn abstentions(&self) -> usize {
        self.votes.iter().filter(|vote| vote.as_ref().abstained).count()
            + usize::from(self.abstained)
    }
}
