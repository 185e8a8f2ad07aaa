//! What a game sends and receives. `stocker_env::Game` has its rules.

use std::fmt::{Debug, Display};
use std::str::FromStr;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::council::{CouncilDecision, SpecialistVote};
use crate::envelope::write_envelope;
use crate::fields::{Invalid, read};
use crate::result::{ResetResult, StepResult};

/// A value that can go into a message, a record or another thread.
pub trait Wire: Clone + Debug + PartialEq + Serialize + Send + Sync + 'static {}

impl<T: Clone + Debug + PartialEq + Serialize + Send + Sync + 'static> Wire for T {}

/// How a council came to a move in the game that speaks `P`.
pub type Decision<P> = CouncilDecision<<P as Protocol>::Vote, <P as Protocol>::Move>;

/// What the log, a journal and a snapshot need to know of a step in any game.
/// A simple game can use it as its info.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepFacts<M> {
    pub played: M,
    /// Whether anything changed hands.
    pub traded: bool,
    /// The account's value after the step, had nothing been withdrawn from it.
    pub value: f64,
    /// On the last step only: from 0.001 to 0.999.
    pub score: Option<f64>,
}

/// A game's wire types. The provided methods use serde, and a new game has no need to replace them.
pub trait Protocol: Clone + Debug + PartialEq + Send + Sync + 'static {
    /// What an agent sends, as a JSON object.
    type Action: Wire + DeserializeOwned + JsonSchema;
    /// An action as it was resolved. Played again from the same state, it has the same result.
    /// Its text is one word of a `[STEP]` line, so it has no white space, and it parses back to the same move.
    type Move: Wire + DeserializeOwned + Into<Self::Action> + Display + FromStr<Err: Display>;
    /// All that an agent is shown, as a JSON object.
    type Observation: Wire + DeserializeOwned;
    /// What came of a step, as a JSON object.
    type Info: Wire + DeserializeOwned;
    /// What the account holds besides cash. The default is nothing.
    type Position: Wire + DeserializeOwned + Default;
    /// A specialist's vote, with whatever says what it is about.
    type Vote: Wire + AsRef<SpecialistVote>;

    /// Counted from 1. After the last step, it stays that step's.
    fn step_number(observation: &Self::Observation) -> u64;

    fn facts(info: &Self::Info) -> StepFacts<Self::Move>;

    /// Whether the episode that this step ended met its goal; `None` if the goal is only to lose no money.
    fn met_its_goal(_info: &Self::Info) -> Option<bool> {
        None
    }

    /// The URL path of the observation's chart, in a game that has charts.
    fn chart_path(_observation: &Self::Observation) -> Option<&str> {
        None
    }

    /// OpenEnv's clients put a `metadata` object in every action, which is dropped.
    fn read_action(action: &Value) -> Result<Self::Action, Invalid> {
        let mut action = action.clone();
        action.as_object_mut().and_then(|fields| fields.shift_remove("metadata"));
        read::with_serde(&action)
    }

    /// The body of `POST /step`, which is an action, bare or under the key `action`.
    fn read_step_request(body: &Value) -> Result<Self::Action, Invalid> {
        match body.get("action") {
            Some(action) => Self::read_action(action).map_err(|invalid| invalid.under("action")),
            None => Self::read_action(body),
        }
    }

    /// One entry of a snapshot's `action_history`.
    fn read_move(entry: &Value) -> Result<Self::Move, Invalid> {
        read::with_serde(entry)
    }

    /// A snapshot's `position`.
    fn read_position(position: &Value) -> Result<Self::Position, Invalid> {
        read::with_serde(position)
    }

    /// Appends the result to `out` as an [`Envelope`](crate::Envelope).
    fn write_reset(
        result: &ResetResult<Self::Observation>,
        out: &mut String,
    ) -> serde_json::Result<()> {
        write_envelope(out, &result.observation, None, false, &result.info)
    }

    /// Appends the result to `out` as an [`Envelope`](crate::Envelope).
    fn write_step(
        result: &StepResult<Self::Observation, Self::Info>,
        out: &mut String,
    ) -> serde_json::Result<()> {
        write_envelope(out, &result.observation, Some(result.reward), result.done, &result.info)
    }
}
