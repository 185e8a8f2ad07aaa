//! One entrant's episodes, which it plays one after another.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use stocker_env::{Catalog, EnvError, Footprint, JsonEnv, Reply, Step};
use stocker_schema::ResetOptions;

use crate::error::ContestError;
use crate::outcome::Outcome;
use crate::store::{Ending, Record, Store};
use crate::terms::Terms;

pub type TokenHash = String;

/// A token has 256 random bits, so a quick hash is enough.
pub fn hash_token(token: &[u8]) -> TokenHash {
    hex::encode(Sha256::digest(token))
}

/// The database says where it stands. An environment that it returns is only a copy of that, and
/// must be loaded again if an order could not be recorded.
#[derive(Debug)]
pub struct Entrant {
    pub name: String,
    pub token_sha256: TokenHash,
    /// Sealed for this entrant alone.
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) terms: Arc<Terms>,
    pub(crate) store: Arc<Store>,
}

/// How far an entrant has come.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "EntrantProgress")]
pub struct Progress {
    /// The name under which the entrant was invited.
    pub name: String,
    /// How many of its episodes have begun, with any that is under way.
    pub episodes_begun: u64,
    /// The latest has not ended. A step goes on with it, and a reset finishes it idle.
    pub under_way: bool,
}

impl Entrant {
    pub fn progress(&self) -> Result<Progress, ContestError> {
        let latest = self.latest()?;
        Ok(Progress {
            name: self.name.clone(),
            episodes_begun: latest.as_ref().map_or(0, |record| record.number),
            under_way: latest.is_some_and(|record| record.ending.is_none()),
        })
    }

    /// Of the episode that [`load`](Self::load) gives.
    pub fn footprint(&self) -> Result<Footprint, ContestError> {
        let choices = self.latest()?.map(|record| record.choices).unwrap_or_default();
        Ok(self.catalog.footprint(&self.terms.options_of(1, &choices))?)
    }

    /// Of the episode that a reset would begin. It fails if `asked` would change the terms.
    pub fn footprint_of(&self, asked: &ResetOptions) -> Result<Footprint, EnvError> {
        self.catalog.footprint(&self.terms.options_of(1, &self.terms.choices_in(asked)?))
    }

    /// Its latest episode, as far as it has been played.
    pub fn load(&self) -> Result<JsonEnv, ContestError> {
        let Some(record) = self.latest()? else { return Ok(self.blank()) };
        let mut env = self.replay(&record)?;
        if record.ending.is_some() {
            finish_idle(&mut env)?;
        }
        Ok(env)
    }

    /// Begins its next episode. One that is under way is finished idle, and counts.
    pub fn begin_next(
        &self,
        asked: &ResetOptions,
    ) -> Result<(JsonEnv, Box<dyn Reply>), ContestError> {
        let choices = self.terms.choices_in(asked)?;
        let (is_closed, latest) = self
            .store
            .read(|tables| Ok((tables.is_closed()?, tables.latest_episode(&self.name)?)))?;
        let begun = latest.as_ref().map_or(0, |record| record.number);
        if is_closed {
            return Err(ContestError::Closed);
        }
        if begun >= self.terms.episodes {
            return Err(ContestError::NoEpisodesLeft(begun));
        }
        let mut env = self.blank();
        let reply = env.reset(&self.terms.options_of(begun + 1, &choices))?;
        let abandoned = latest.filter(|record| record.ending.is_none());
        let ending = abandoned.map(|record| self.ending_of(&record)).transpose()?;
        let name = self.name.clone();
        self.store.write_move(move |tables| {
            ending.iter().try_for_each(|ending| tables.end_episode(&name, begun, ending))?;
            tables.add_episode(&name, begun + 1, &choices)
        })?;
        Ok((env, reply))
    }

    /// Stores the step that `env` has just taken. Its reply may be sent only if this succeeds.
    pub fn record_step(&self, env: &JsonEnv) -> Result<(), ContestError> {
        let (status, action) = (env.status()?, env.last_move().unwrap_or_default());
        let episode = status.seed;
        let outcome = status.done.then(|| self.outcome_of(episode, env)).transpose()?;
        let (name, ending) =
            (self.name.clone(), outcome.map(|outcome| Ending { outcome, idle_steps: 0 }));
        self.store.write_move(move |tables| {
            tables.add_order(&name, episode, status.steps_taken, &action)?;
            ending.iter().try_for_each(|ending| tables.end_episode(&name, episode, ending))
        })
    }

    /// Finishes all that it has left idle, or it could stop as soon as it was lucky.
    pub(crate) fn finish_all(&self) -> Result<(), ContestError> {
        let latest = self.latest()?;
        let begun = latest.as_ref().map_or(0, |record| record.number);
        let unplayed = |number| Record { number, choices: ResetOptions::default(), ending: None };
        let abandoned = latest.filter(|record| record.ending.is_none());
        let left = abandoned.into_iter().chain((begun + 1..=self.terms.episodes).map(unplayed));
        let endings = left.map(|record| Ok((self.ending_of(&record)?, record)));
        let endings: Vec<_> = endings.collect::<Result<_, ContestError>>()?;
        self.store.write(|tables| {
            for (ending, record) in &endings {
                if record.number > begun {
                    tables.add_episode(&self.name, record.number, &record.choices)?;
                }
                tables.end_episode(&self.name, record.number, ending)?;
            }
            Ok(())
        })
    }

    /// What its stored orders, and idle steps after them, lead to.
    pub(crate) fn ending_of(&self, record: &Record) -> Result<Ending, ContestError> {
        let mut env = self.replay(record)?;
        let idle_steps = finish_idle(&mut env)?;
        Ok(Ending { outcome: self.outcome_of(record.number, &env)?, idle_steps })
    }

    pub(crate) fn fault(&self, episode: u64, problem: impl Into<String>) -> ContestError {
        ContestError::Record { entrant: self.name.clone(), episode, problem: problem.into() }
    }

    fn replay(&self, record: &Record) -> Result<JsonEnv, ContestError> {
        let mut env = self.blank();
        env.reset(&self.terms.options_of(record.number, &record.choices))?;
        for (step, action) in self.store.read(|tables| tables.orders(&self.name, record.number))? {
            let fault = |why: String| {
                self.fault(record.number, format!("has an order for step {step} that {why}"))
            };
            let status = env.status()?;
            if status.done || step != status.steps_taken + 1 {
                return Err(fault("does not follow the one before".to_owned()));
            }
            let action = serde_json::from_str(&action)
                .map_err(|why| fault(format!("is not JSON: {why}")))?;
            env.step_unseen(Step::Action(&action))
                .map_err(|why| fault(format!("is refused: {why}")))?;
        }
        Ok(env)
    }

    fn outcome_of(&self, episode: u64, ended: &JsonEnv) -> Result<Outcome, EnvError> {
        Outcome::of(&self.catalog, &self.terms.options_of(episode, &ResetOptions::default()), ended)
    }

    fn latest(&self) -> Result<Option<Record>, ContestError> {
        Ok(self.store.read(|tables| tables.latest_episode(&self.name))?)
    }

    fn blank(&self) -> JsonEnv {
        JsonEnv::new(Arc::clone(&self.catalog))
    }
}

/// Returns how many steps that took.
fn finish_idle(env: &mut JsonEnv) -> Result<u64, EnvError> {
    let mut steps = 0;
    while !env.status()?.done {
        env.step_unseen(Step::Idle)?;
        steps += 1;
    }
    Ok(steps)
}
