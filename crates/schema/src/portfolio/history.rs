use schemars::JsonSchema;
use serde::Serialize;

use super::info::PortfolioInfo;
use super::observation::PortfolioObservation;
use crate::history::{EpisodeHistory, Outcome};
use crate::mandate::Message;

pub type PortfolioHistory = EpisodeHistory<PortfolioObservation, PortfolioStep, PortfolioResults>;

/// One step of a portfolio: its `info`, and what it was taken on.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct PortfolioStep {
    /// The close at which the action was given.
    pub date: String,
    /// Those that came at that close.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub messages: Vec<Message>,
    #[serde(flatten)]
    pub info: PortfolioInfo,
    /// What the step earned.
    pub reward: f64,
    /// The value of equal-weight buy-and-hold after the same step.
    pub buy_and_hold_value: f64,
}

/// How a portfolio's episode ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct PortfolioResults {
    /// Of the actions that were given.
    pub played: Outcome,
    /// Of equal-weight buy-and-hold, up to the same step. The score is measured against it.
    pub buy_and_hold: Outcome,
}
