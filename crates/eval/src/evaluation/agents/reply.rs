//! What a user's agent answers, however it is reached: an action, and perhaps notes.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::OnceLock;

use serde_json::Value;
use stocker_env::Observation;
use stocker_rollout::{Agent, RolloutError, Turn};
use stocker_schema::{Invalid, Protocol};

use crate::evaluation::games::Evaluated;
use crate::evaluation::shown::Shown;
use crate::journal::StoredMove;

pub(super) const MAX_REPLY_BYTES: usize = 1 << 20;

pub(crate) struct Reply<P: Protocol> {
    action: P::Action,
    notes: Option<String>,
}

impl<P: Protocol> Reply<P> {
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
        Ok(Self { action: P::read_action(&reply)?, notes })
    }
}

/// A way to reach a user's agent. An error is what its author has to mend, as words that follow "the agent".
pub(crate) trait Answers: Send {
    fn name(&self) -> &str;

    fn answer<P: Protocol>(
        &mut self,
        observation: &Shown,
        chart: Option<&[u8]>,
    ) -> impl Future<Output = Result<Reply<P>, String>> + Send;
}

/// A user's agent in one episode.
pub(crate) struct UsersAgent<'a, A, G> {
    pub source: &'a mut A,
    pub wants_chart: bool,
    /// Set once it has failed in any episode, after which it is asked nothing.
    pub failure: &'a OnceLock<String>,
    /// The orders that it gave before it failed in an earlier run. They stand, or a crash would
    /// undo a loss. It is asked for those steps all the same, since it may keep a state.
    pub given: &'a [StoredMove],
    pub notes: BTreeMap<u64, String>,
    /// Who was asked last and where, as words that come before what went wrong.
    pub asked: String,
    pub game: PhantomData<G>,
}

impl<A: Answers, G: Evaluated> Agent<G::Protocol> for UsersAgent<'_, A, G> {
    fn wants_chart(&self) -> bool {
        self.wants_chart
    }

    async fn act(
        &mut self,
        observation: &Observation<G>,
        chart: Option<&[u8]>,
    ) -> Result<Turn<G::Protocol>, RolloutError> {
        if let Some(cause) = self.failure.get() {
            return Err(RolloutError::Other(cause.clone()));
        }
        let (shown, step_number) = (G::shown(observation), G::Protocol::step_number(observation));
        self.asked = format!("the agent {:?}, at {},", self.source.name(), shown.place());
        let reply = self.source.answer::<G::Protocol>(&shown, chart).await;
        let Reply { action, notes } =
            reply.map_err(|problem| RolloutError::Other(format!("{} {problem}", self.asked)))?;
        if let Some(given) = self.given.get(step_number as usize - 1).and_then(G::stored_action) {
            return Ok(Turn::plain(given));
        }
        self.notes.extend(notes.map(|notes| (step_number, notes)));
        Ok(Turn::plain(action))
    }
}
