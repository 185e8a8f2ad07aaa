//! All that decides an experiment's figures. It is the experiment's `manifest.json`.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use stocker_auction::{Customers, Mix, Outcome, Refused, Session, Strategy, Tape, Terms};

use crate::error::EvalError;
use crate::folder::read_manifest;
use crate::shard::Shard;

/// Of the manifest, the journal and the results. A change to any robot's play must raise it, as must
/// new shipped weights for `dtx`, or a resumed run would mix two versions.
pub(super) const FORMAT_VERSION: u64 = 1;
const MOST_SESSIONS: usize = 1_000_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub format_version: u64,
    pub trials: Vec<Trial>,
    /// For each trial. Every trial plays the same seeds, which count up from `seed`.
    pub sessions: usize,
    pub seed: u64,
    pub shard: Option<Shard>,
    /// The prices that the offset follows, in words.
    pub offset_of: Option<String>,
    pub terms: Arc<Terms>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub mix: Mix,
    /// Each session is played again with this strategy in every place, to see what the places of
    /// the mix's first strategy would have earned.
    pub control: Option<Strategy>,
}

impl Trial {
    pub fn balanced(first: Strategy, second: Strategy, a_side: usize) -> Result<Self, Refused> {
        Ok(Mix::new([(first, a_side / 2), (second, a_side / 2)])?.into())
    }

    pub fn one_in_many(one: Strategy, many: Strategy, a_side: usize) -> Result<Self, Refused> {
        Ok(Self {
            mix: Mix::new([(one, 1), (many, a_side.saturating_sub(1))])?,
            control: Some(many),
        })
    }
}

impl From<Mix> for Trial {
    fn from(mix: Mix) -> Self {
        Self { mix, control: None }
    }
}

/// One line of the journal.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct PlayedSession {
    /// Counted from 0, through all the trials.
    pub session: usize,
    /// With a control, what each trader earned in it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub control_profits: Vec<u64>,
    pub tape: Tape,
}

impl Plan {
    pub fn new(trials: Vec<Trial>, sessions: usize, terms: Terms) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            trials,
            sessions,
            seed: 0,
            shard: None,
            offset_of: None,
            terms: Arc::new(terms),
        }
    }

    pub(super) fn read(folder: &Path) -> Result<Self, EvalError> {
        const OF: &str = "an auction experiment";
        // An evaluation's versions are higher, and would be taken for a later release's.
        if read_manifest::<Value>(folder, OF, u64::MAX)?.get("spec").is_some() {
            return Err(EvalError::Refused(format!(
                "{} holds an evaluation, and not {OF}",
                folder.display()
            )));
        }
        read_manifest(folder, OF, FORMAT_VERSION)
    }

    /// Fails now for whatever would fail later, before anything is written.
    pub(super) fn check(&self) -> Result<(), EvalError> {
        if !(1..=MOST_SESSIONS).contains(&self.trials.len().saturating_mul(self.sessions)) {
            return Err(EvalError::Refused(format!(
                "an experiment may have from 1 to {MOST_SESSIONS} sessions in all"
            )));
        }
        self.trials
            .iter()
            .try_for_each(|trial| self.terms.check(&trial.mix))
            .map_err(EvalError::refused)?;
        let mut seen = BTreeSet::new();
        let is_repeat = |trial: &&Trial| {
            !seen.insert((BTreeSet::from_iter(trial.mix.counts().to_vec()), trial.control))
        };
        if let Some(Trial { mix, .. }) = self.trials.iter().find(is_repeat) {
            return Err(EvalError::Refused(format!(
                "the mix {mix} is given twice, and would play the same sessions; raise --sessions instead"
            )));
        }
        let with_latency = self.terms.latency.keys().map(|strategy| (*strategy, "a latency"));
        let with_weights = self.terms.network.iter().map(|_| (Strategy::Dtx, "weights"));
        if let Some((absent, what)) =
            with_latency.chain(with_weights).find(|(strategy, _)| !self.has(*strategy))
        {
            return Err(EvalError::Refused(format!("{absent} is given {what}, but is in no mix")));
        }
        match self.own_sessions().next() {
            Some(_) => Ok(()),
            None => Err(EvalError::refused("this shard has none of the sessions")),
        }
    }

    pub(super) fn has(&self, strategy: Strategy) -> bool {
        self.trials.iter().any(|trial| trial.mix.has(strategy))
    }

    /// What makes `other` another experiment; `None` if it is this one.
    pub(super) fn difference(&self, other: &Self) -> Option<&'static str> {
        let differences = [
            (self.format_version != other.format_version, "robots, of another release"),
            (self.trials != other.trials, "traders"),
            (self.terms != other.terms, "terms"),
            ((self.sessions, self.seed) != (other.sessions, other.seed), "sessions"),
            (self.shard != other.shard, "sessions, as another shard"),
        ];
        differences.into_iter().find_map(|(differs, what)| differs.then_some(what))
    }

    /// Those of its shard, in order.
    pub(super) fn own_sessions(&self) -> impl Iterator<Item = usize> {
        (0..self.trials.len() * self.sessions).filter(|session| self.covers(*session))
    }

    fn covers(&self, session: usize) -> bool {
        session < self.trials.len() * self.sessions
            && self.shard.is_none_or(|shard| shard.covers(session))
    }

    pub(super) fn trial_of(&self, session: usize) -> &Trial {
        &self.trials[session / self.sessions]
    }

    pub(super) fn customers(&self, session: usize) -> Customers<'_> {
        let seed = self.seed.wrapping_add((session % self.sessions) as u64);
        Customers {
            schedule: &self.terms.schedule,
            a_side: self.trial_of(session).mix.a_side(),
            seed: seed.into(),
        }
    }

    pub(super) fn play(&self, session: usize) -> Result<PlayedSession, Refused> {
        let (Trial { mix, control }, customers) = (self.trial_of(session), self.customers(session));
        let play = |mix: &Mix| Session::new(&self.terms, mix, customers.seed).map(Session::play);
        let control =
            control.map(|strategy| play(&Mix::new([(strategy, mix.a_side())])?)).transpose()?;
        let control_profits =
            control.map(|tape| Outcome::of(&tape, customers).profits).unwrap_or_default();
        Ok(PlayedSession { session, control_profits, tape: play(mix)? })
    }

    /// Whether a line of a journal is a session of this plan.
    pub(super) fn holds(&self, played: &PlayedSession) -> bool {
        self.covers(played.session) && {
            let Trial { mix, control } = self.trial_of(played.session);
            played.control_profits.len() == control.map_or(0, |_| 2 * mix.a_side())
                && played.tape.fits(&self.terms.schedule, mix.a_side())
        }
    }
}
