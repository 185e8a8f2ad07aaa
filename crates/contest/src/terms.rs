//! What is fixed and published at a contest's start.

use std::ops::RangeInclusive;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use stocker_env::{Catalog, JsonEnv, Seal};
use stocker_schema::{Invalid, OptionSpec, ResetOptions};

use crate::error::ContestError;

/// Of the whole folder.
pub(crate) const FORMAT_VERSION: u64 = 1;
/// These change what an episode is called or shows of its past, and not what it pays.
const ENTRANTS_OWN: [&str; 3] = ["episode_id", "detail", "history"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ContestTerms")]
pub struct Terms {
    /// The version of the format of the contest's whole folder.
    pub format_version: u64,
    /// The simulated task that every entrant plays.
    pub task_id: String,
    /// How many each entrant plays.
    pub episodes: u64,
    /// The reset options in force.
    pub options: ResetOptions,
    /// The SHA-256 of the secret's 64 digits.
    pub secret_sha256: String,
}

impl Terms {
    pub const EPISODES: RangeInclusive<u64> = 1..=10_000;

    /// Fills in the options' defaults, so that a later release cannot change them.
    pub(crate) fn settle(
        catalog: &Catalog,
        secret: Seal,
        asked: &ResetOptions,
        episodes: u64,
    ) -> Result<Self, ContestError> {
        if asked.seed.is_some() || asked.split.is_some() {
            let reason = "a contest's markets come from its secret, so it takes no seed or split";
            return Err(ContestError::Refused(reason.to_owned()));
        }
        let mut env = JsonEnv::new(Arc::new(catalog.sealed(secret)));
        env.reset(asked)?;
        catalog.games().check_options(asked)?;
        let options = ResetOptions::from_json(&env.state()["options"])?;
        Ok(Self {
            format_version: FORMAT_VERSION,
            task_id: env.status()?.task.to_string(),
            episodes,
            options: ResetOptions { seed: None, ..options },
            secret_sha256: secret.sha256(),
        })
    }

    /// Those of `asked` that are the entrant's to choose. Any other may only repeat the terms.
    pub(crate) fn choices_in(&self, asked: &ResetOptions) -> Result<ResetOptions, Invalid> {
        let given = json!(asked);
        let in_force = ResetOptions { task_id: Some(self.task_id.clone()), ..self.options.clone() };
        let in_force = json!(in_force);
        let refusal = |OptionSpec { name, default, .. }| {
            let value = given.get(name).filter(|_| !ENTRANTS_OWN.contains(&name))?;
            let msg = match in_force.get(name).or(default.as_ref()) {
                _ if ["seed", "split"].contains(&name) => {
                    "cannot be chosen in a contest, where a reset begins your next episode"
                        .to_owned()
                }
                Some(term) if term == value => return None,
                Some(term) => format!("is {term} by this contest's terms; leave it out"),
                None => "is not among this contest's terms; leave it out".to_owned(),
            };
            Some(Invalid::field(name, msg, Value::clone(value)).0)
        };
        let refusals: Vec<_> =
            ResetOptions::specs().into_iter().filter_map(refusal).flatten().collect();
        let mut choices = asked.clone();
        choices.drop_unused(|name| ENTRANTS_OWN.contains(&name));
        refusals.is_empty().then_some(choices).ok_or(Invalid(refusals))
    }

    /// Of an entrant's episode of that number, counted from 1.
    pub(crate) fn options_of(&self, episode: u64, choices: &ResetOptions) -> ResetOptions {
        ResetOptions {
            task_id: Some(self.task_id.clone()),
            seed: Some(episode),
            episode_id: choices.episode_id.clone().or_else(|| Some(format!("episode-{episode}"))),
            detail: choices.detail.or(self.options.detail),
            history: choices.history.or(self.options.history),
            ignored: choices.ignored.clone(),
            ..self.options.clone()
        }
    }
}
