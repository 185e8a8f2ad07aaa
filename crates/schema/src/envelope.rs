//! A result as it travels: one shape that clients of both Stocker 0.1 and OpenEnv read.

use schemars::JsonSchema;
use serde::Serialize;

use crate::observation::MarketObservation;

/// Room enough for most envelopes.
pub const USUAL_REPLY_BYTES: usize = 5120;

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "{I}Envelope")]
pub struct Envelope<I, O = MarketObservation> {
    /// What the agent is shown now, and answers with its next action.
    pub observation: Observed<I, O>,
    /// Null after a reset.
    pub reward: Option<f64>,
    /// Whether the episode has ended. Further steps then change nothing.
    pub done: bool,
    /// After a reset, what the episode is; after a step, what came of it.
    pub info: I,
    /// OpenEnv's name for `info`.
    pub metadata: I,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "{I}Observation")]
pub struct Observed<I, O = MarketObservation> {
    #[serde(flatten)]
    pub observation: O,
    /// The result's `info` again, since this is the only copy that OpenEnv 0.2 clients keep.
    pub metadata: I,
}

/// Appends an envelope to `out`.
pub(crate) fn write_envelope(
    out: &mut String,
    observation: &impl Serialize,
    reward: Option<f64>,
    done: bool,
    info: &impl Serialize,
) -> serde_json::Result<()> {
    let observation = Observed { observation, metadata: info };
    out.push_str(&serde_json::to_string(&Envelope {
        observation,
        reward,
        done,
        info,
        metadata: info,
    })?);
    Ok(())
}
