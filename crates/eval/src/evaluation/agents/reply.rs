//! What a user's agent answers, however it is reached: an action, and perhaps notes.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use serde_json::Value;
use stocker_rollout::{Agent, RolloutError, Turn};
use stocker_schema::{Invalid, MarketObservation, Order, TradeAction, UnknownKeys};

use crate::journal::SignedShares;

pub(super) const MAX_REPLY_BYTES: usize = 1 << 20;

pub(crate) struct Reply {
    action: TradeAction,
    notes: Option<String>,
}

impl Reply {
    /// Notes that are not text are kept as JSON.
    pub fn read(mut reply: Value) -> Result<Self, Invalid> {
        let notes = match reply.as_object_mut().and_then(|fields| fields.remove("notes")) {
            None | Some(Value::Null) => None,
            Some(Value::String(text)) => Some(text),
            Some(other) => Some(other.to_string()),
        };
        if let Some(length) =
            notes.as_ref().map(String::len).filter(|length| *length > MAX_REPLY_BYTES)
        {
            return Err(Invalid::field("notes", "must be at most 1 MiB", length));
        }
        Ok(Self { action: TradeAction::from_json(&reply, UnknownKeys::Refuse)?, notes })
    }
}

/// A way to reach a user's agent. An error is what its author has to mend, as words that follow "the agent".
pub(crate) trait Answers: Send {
    fn name(&self) -> &str;

    fn answer(
        &mut self,
        observation: &MarketObservation,
        chart: Option<&[u8]>,
    ) -> impl Future<Output = Result<Reply, String>> + Send;
}

/// A user's agent in one episode.
pub(crate) struct UsersAgent<'a, A> {
    pub source: &'a mut A,
    pub wants_chart: bool,
    /// Set once it has failed in any episode, after which it is asked nothing.
    pub failure: &'a OnceLock<String>,
    /// The orders that it gave before it failed in an earlier run. They stand, or a crash would
    /// undo a loss. It is asked for those steps all the same, since it may keep a state.
    pub given: &'a [SignedShares],
    pub notes: BTreeMap<u64, String>,
}

impl<A: Answers> Agent for UsersAgent<'_, A> {
    fn wants_chart(&self) -> bool {
        self.wants_chart
    }

    async fn act(
        &mut self,
        observation: &MarketObservation,
        chart: Option<&[u8]>,
    ) -> Result<Turn, RolloutError> {
        let MarketObservation { task_id, step_number, market, .. } = observation;
        if let Some(cause) = self.failure.get() {
            return Err(RolloutError::Other(cause.clone()));
        }
        let Reply { action, notes } = self.source.answer(observation, chart).await.map_err(|problem| {
            let (name, ticker, date) = (self.source.name(), &market.ticker, &market.date);
            RolloutError::Other(format!("the agent {name:?}, at step {step_number} of {task_id} ({ticker}, {date}), {problem}"))
        })?;
        if let Some(order) = self.given.get(*step_number as usize - 1) {
            return Ok(Turn::plain(Order::from(*order)));
        }
        self.notes.extend(notes.map(|notes| (*step_number, notes)));
        Ok(Turn::plain(action))
    }
}
