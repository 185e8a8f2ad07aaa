//! One request's hold on an episode. Every transport plays through this, so an entrant's orders
//! cannot miss their record.

use std::sync::Arc;

use serde_json::Value;
use stocker_env::{Catalog, EnvError, Footprint, JsonEnv, Reply, Step, TRADE_TOOL, ToolError};
use stocker_schema::ResetOptions;

use super::desk::{Contents, Desk, Held, SESSION_BYTES};
use super::error::SessionError;
use super::expected_step::ExpectedStep;
use super::open_markets::OpenMarkets;
use crate::metrics::EpisodeCounters;

/// What every turn needs.
pub(super) struct Shared {
    pub catalog: Arc<Catalog>,
    pub counters: EpisodeCounters,
    pub open_markets: OpenMarkets,
}

pub(crate) struct Turn<'a> {
    pub(super) shared: &'a Shared,
    pub(super) desk: &'a Arc<Desk>,
    pub(super) contents: &'a mut Contents,
    /// Of the episode that this request may begin, for which there is room.
    pub(super) next: Footprint,
}

impl Shared {
    pub fn blank_env(&self) -> JsonEnv {
        JsonEnv::new(Arc::clone(&self.catalog))
            .naming_episodes(|| format!("{:08x}", rand::random::<u32>()))
    }
}

impl Turn<'_> {
    pub fn env(&mut self) -> Result<&JsonEnv, SessionError> {
        self.open().map(|env| &*env)
    }

    pub fn reset(&mut self, options: &ResetOptions) -> Result<Box<dyn Reply>, SessionError> {
        self.shared.open_markets.make_room(self.next.market);
        let (env, reply) = match self.desk.entrant() {
            Some(entrant) => entrant.begin_next(options)?,
            None => {
                let mut env = self.shared.blank_env();
                let reply = env.reset(options)?;
                (env, reply)
            }
        };
        self.begin(env);
        self.shared.counters.resets.inc();
        Ok(reply)
    }

    pub fn restore(&mut self, snapshot: &Value) -> Result<(), SessionError> {
        if self.desk.entrant().is_some() {
            return Err(SessionError::Conflict("a contest restores no snapshot".to_owned()));
        }
        self.shared.open_markets.make_room(self.next.market);
        let mut env = self.shared.blank_env();
        env.restore(snapshot)?;
        self.begin(env);
        Ok(())
    }

    /// `form` says what kind of step `given` is.
    pub fn step(
        &mut self,
        mut given: Value,
        form: fn(&Value) -> Step<'_>,
    ) -> Result<Box<dyn Reply>, SessionError> {
        let expected = ExpectedStep::take_from(&mut given)?;
        self.take_step(expected, |env| Ok(env.step(form(&given))?))
    }

    /// `None` if the game has no such tool.
    pub fn call_tool(
        &mut self,
        name: &str,
        arguments: &Value,
    ) -> Result<Option<Value>, SessionError> {
        let call = |env: &mut JsonEnv, arguments: &Value| match env.call_tool(name, arguments) {
            Ok(result) => Ok(Some(result)),
            Err(ToolError::NotFound(_)) => Ok(None),
            Err(ToolError::Env(error)) => Err(error.into()),
        };
        if name != TRADE_TOOL {
            return call(self.open()?, arguments);
        }
        let mut action = arguments.clone();
        let expected = ExpectedStep::take_from(&mut action)?;
        self.take_step(expected, |env| call(env, &action))
    }

    fn take_step<T>(
        &mut self,
        expected: Option<ExpectedStep>,
        step: impl FnOnce(&mut JsonEnv) -> Result<T, SessionError>,
    ) -> Result<T, SessionError> {
        let desk = self.desk;
        let env = self.open()?;
        let before = env.status().ok();
        expected.zip(before).map(|(expected, status)| expected.check(status)).transpose()?;
        let result = step(env)?;
        if let Some(entrant) = desk.entrant().filter(|_| before.is_some_and(|status| !status.done))
            && let Err(error) = entrant.record_step(env)
        {
            self.contents.replace(Held::Stored);
            return Err(error.into());
        }
        self.shared.counters.steps.inc();
        Ok(result)
    }

    fn begin(&mut self, env: JsonEnv) {
        self.contents.replace(Held::Open(env));
        self.contents.footprint = self.next;
        self.contents.reserved.resize(SESSION_BYTES + self.next.kept);
        self.shared.open_markets.add(self.desk, self.contents);
    }

    fn open(&mut self) -> Result<&mut JsonEnv, SessionError> {
        if !matches!(self.contents.held, Held::Open(_)) {
            self.shared.open_markets.make_room(self.contents.footprint.market);
            let env = match (&self.contents.held, self.desk.entrant()) {
                (Held::Packed(packed), _) => packed.unpack()?,
                (_, Some(entrant)) => entrant.load()?,
                (_, None) => self.shared.blank_env(),
            };
            self.contents.replace(Held::Open(env));
            self.shared.open_markets.add(self.desk, self.contents);
        }
        match &mut self.contents.held {
            Held::Open(env) => Ok(env),
            Held::Packed(_) | Held::Stored => Err(EnvError::NotStarted.into()),
        }
    }
}
