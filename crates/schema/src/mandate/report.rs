use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::phase::Phase;
use super::rule::Rule;

/// What a step's info gains when the portfolio has a client.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ClientReport {
    /// The mandates that this step broke, each with its fine.
    pub breaches: Vec<Breach>,
    /// The cash that the client took on this step.
    pub withdrawal: f64,
    /// The portfolio's value, had nothing been withdrawn.
    pub adjusted_value: f64,
    /// On the last step only.
    #[serde(flatten)]
    pub review: Option<Review>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Breach {
    /// What the broken mandate asks.
    pub rule: Rule,
    /// The weight that was on the wrong side of the rule.
    pub excess: f64,
    /// In cash.
    pub fine: f64,
}

/// How a whole episode went.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Review {
    /// The episode's grades, each from 0 to 1.
    pub rubric: Rubric,
    /// One for each phase.
    pub milestones: Vec<Milestone>,
    /// Every milestone was reached.
    pub success: bool,
    /// Also those of which no message told.
    pub disruptions: Vec<Disruption>,
}

/// Each part is from 0 to 1, and more is better.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rubric {
    /// The episode's score: 0.5 for equalling buy-and-hold, which pays no fines.
    #[serde(rename = "return")]
    pub growth: f64,
    /// The share of the steps under a mandate that had no breach.
    pub compliance: f64,
    /// The share of the milestones that were reached.
    pub milestones: f64,
    /// 0.5 for a drawdown as deep as buy-and-hold's.
    pub risk: f64,
    /// It halves for each 0.05% a step that goes in costs and fines.
    pub costs: f64,
    /// Return and compliance together, over the 15 steps from the start of each disruption.
    pub recovery: f64,
    /// How often the declared mode was the phase's. Always declaring one scores 0.
    pub mode: f64,
    /// A weighted mean of the others.
    pub total: f64,
}

impl Rubric {
    /// In the order of [`Rubric::parts`]. Were risk and costs to weigh more, doing the least that the
    /// client allows would beat trading well.
    pub const WEIGHTS: [f64; 7] = [0.35, 0.2, 0.2, 0.05, 0.05, 0.1, 0.05];

    /// Each part with its name in JSON, and then the total.
    pub fn parts(&self) -> [(&'static str, f64); 8] {
        [
            ("return", self.growth),
            ("compliance", self.compliance),
            ("milestones", self.milestones),
            ("risk", self.risk),
            ("costs", self.costs),
            ("recovery", self.recovery),
            ("mode", self.mode),
            ("total", self.total),
        ]
    }
}

/// Whether the client was served well in one phase.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Milestone {
    /// The phase that it judges.
    pub phase: Phase,
    /// The phase's first step, counted from 1.
    pub first_step: u64,
    /// The phase's last step, which is part of it.
    pub last_step: u64,
    /// No deadline was missed, no limit on drawdown or turnover broken, and at most a tenth of its steps had a breach.
    pub reached: bool,
    /// Why it was not.
    pub reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Disruption {
    /// What happened to the market, or to what the agent saw of it.
    pub kind: DisruptionKind,
    /// The step on which it began, counted from 1.
    pub first_step: u64,
    /// The last step on which it held.
    pub last_step: u64,
    /// Empty if it touches them all.
    pub tickers: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum DisruptionKind {
    Halt,
    Gap,
    Recall,
    StaleFeed,
    MisleadingNews,
    MisleadingForum,
    MisleadingPeers,
}

crate::list_variants!(DisruptionKind);
