use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::book::Mandate;
use super::phase::Phase;

/// What an observation gains when the portfolio has a client.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ClientView {
    /// Those of the last five steps, oldest first.
    pub messages: Vec<Message>,
    /// Those that bind or soon will. Null on the hard levels, where the agent must remember them.
    pub mandates: Option<Vec<Mandate>>,
    /// Null on the hard levels.
    pub phase: Option<Phase>,
    /// The portfolio's value, had nothing been withdrawn. Reward and drawdown follow it.
    pub adjusted_value: f64,
    /// In cash, so far.
    pub withdrawn: f64,
    /// The fines paid so far, in cash.
    pub fined: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Message {
    /// The step on which it came. In its text, a day is a step.
    pub step: u64,
    /// The client, who gives instructions, or the broker, who tells of disruptions.
    pub sender: Sender,
    /// What it says, in English.
    pub text: String,
    /// Always `simulated`, also on real prices.
    pub source: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Sender {
    Client,
    /// It tells of disruptions.
    Broker,
}

impl Message {
    pub fn new(step: u64, sender: Sender, text: String) -> Self {
        Self { step, sender, text, source: "simulated".to_owned() }
    }
}
