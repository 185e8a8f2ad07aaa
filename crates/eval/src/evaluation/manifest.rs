//! All that decides an evaluation's figures. Two runs with equal manifests are the same run.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use stocker_auction::Strategy;
use stocker_council::{Identity, Procedure};
use stocker_env::{Auction, Catalog, Game, PlannedEpisode};
use stocker_llm::Omissions;
use stocker_policy::Parameters;
use stocker_schema::{ResetOptions, Specialist};

use super::policy::{Entrant, Policy};
use super::sealing::Sealing;
use crate::error::EvalError;
use crate::folder::read_manifest;
use crate::journal::PlayedEpisode;
use crate::shard::Shard;

/// Of the manifest and its journal. A run that version 1 can hold is written as version 1, which
/// plays only those of a split's tasks that a seed can draw.
pub(super) const FORMAT_VERSION: u64 = 2;

/// What was asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    pub policies: Vec<Policy>,
    pub parameters: Parameters,
    /// If empty, the tasks are those of `options.split`, or the window of `options.ticker`.
    pub tasks: Vec<String>,
    pub episodes: Option<u32>,
    pub options: ResetOptions,
    /// One process plays all the episodes of an `exec:` policy.
    pub exec_reuse: bool,
    pub ablate: bool,
    pub walk_forward: bool,
    /// What cash earns in a year, for the walk-forward figures.
    pub cash_yield: f64,
    /// How many strategies were tried in all, for the deflated Sharpe ratio.
    pub trials: Option<u32>,
    /// The incumbent, which the other policies must beat to pass the gate.
    pub baseline: Option<Policy>,
    /// How much worse than the incumbent a policy may be, and still pass.
    pub margin: f64,
}

impl Spec {
    pub const EPISODES: RangeInclusive<i64> = 1..=1_000_000;
    pub const CASH_YIELD: RangeInclusive<f64> = -0.5..=1.0;
    pub const MARGIN: RangeInclusive<f64> = 0.0..=1.0;

    /// Holds a spec that came from a file to the bounds of the flags.
    pub(super) fn check(&self) -> Result<(), EvalError> {
        let fields = [
            ("episodes", self.episodes.is_none_or(|count| Self::EPISODES.contains(&count.into()))),
            ("trials", self.trials != Some(0)),
            ("cash_yield", Self::CASH_YIELD.contains(&self.cash_yield)),
            ("margin", Self::MARGIN.contains(&self.margin)),
        ];
        match fields.into_iter().find(|(_, holds)| !holds) {
            Some((name, _)) => {
                Err(EvalError::refused(format!("{name} is out of the range that its flag allows")))
            }
            None => self.parameters.validate().map_err(EvalError::refused),
        }
    }

    pub fn executes_a_command(&self) -> bool {
        self.all_policies().iter().any(|policy| matches!(policy, Policy::Exec(_)))
    }

    /// The benchmarks and then the others, each once. The benchmarks are cash and buy-and-hold, or
    /// in an auction the robots.
    pub fn all_policies(&self) -> Vec<Policy> {
        let is_auction =
            self.tasks.first().is_some_and(|id| Auction::TASKS.iter().any(|task| task.id == id));
        let mut policies = match is_auction {
            true => Strategy::ALL.iter().copied().map(Policy::Robot).collect(),
            false => vec![Policy::CASH, Policy::BUY_AND_HOLD],
        };
        for policy in self.policies.iter().chain(&self.baseline) {
            if !policies.contains(policy) {
                policies.push(policy.clone());
            }
        }
        policies
    }

    /// `all_policies`, and then their ablations. A journal's plays are in this order.
    pub(super) fn entrants(&self, seats_of: impl Fn(&Policy) -> Vec<Specialist>) -> Vec<Entrant> {
        let whole = |policy: Policy| {
            let seats = if policy.has_votes() { seats_of(&policy) } else { Vec::new() };
            Entrant { policy, without: None, seats }
        };
        let whole: Vec<_> = self.all_policies().into_iter().map(whole).collect();
        let ablated = whole.iter().filter(|_| self.ablate).flat_map(|entrant| {
            entrant.seats.iter().map(|seat| Entrant { without: Some(*seat), ..entrant.clone() })
        });
        whole.iter().cloned().chain(ablated).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub format_version: u64,
    pub stocker_version: String,
    pub data_sha256: String,
    pub spec: Spec,
    /// The least and the greatest seed of the episodes.
    pub seeds: [u64; 2],
    /// Who answered for each council.
    pub models: BTreeMap<String, Identity>,
    pub shard: Option<Shard>,
    /// What some of each council's answers were made without. It is learnt as the run goes on.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub left_out: BTreeMap<String, Omissions>,
    /// The stocks to play; empty for all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tickers: Vec<String>,
    /// The first day to play. The last is the option `until`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// Users' agents are sent the chart.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub chart: bool,
    /// The agents of which one object plays all the episodes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reused_agents: Vec<String>,
    /// By the name of each `file:` policy.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub decisions: BTreeMap<String, DecisionsRecord>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sealed: Option<Sealing>,
}

/// What a file of decisions held, and what of it was not played.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DecisionsRecord {
    pub sha256: String,
    pub warnings: Vec<String>,
}

impl Manifest {
    pub fn new(
        spec: Spec,
        data_sha256: String,
        models: BTreeMap<String, Identity>,
        shard: Option<Shard>,
    ) -> Self {
        let stocker_version = env!("CARGO_PKG_VERSION").to_owned();
        Self {
            format_version: FORMAT_VERSION,
            stocker_version,
            data_sha256,
            spec,
            seeds: [0; 2],
            models,
            shard,
            left_out: BTreeMap::new(),
            tickers: Vec::new(),
            from: None,
            chart: false,
            reused_agents: Vec::new(),
            decisions: BTreeMap::new(),
            sealed: None,
        }
    }

    /// Reads a manifest, or the one in a run's folder.
    pub fn read(path: &Path) -> Result<Self, EvalError> {
        read_manifest(path, "an evaluation", FORMAT_VERSION)
    }

    pub fn check_data(&self, data_sha256: &str) -> Result<(), EvalError> {
        let refusal = || {
            EvalError::Refused("that run used other data; name its folder with --data".to_owned())
        };
        (self.data_sha256 == data_sha256).then_some(()).ok_or_else(refusal)
    }

    /// What makes `other` another run; `None` if it is this one. A later release may resume a run.
    pub fn difference(&self, other: &Self) -> Option<&'static str> {
        fn digests(manifest: &Manifest) -> impl Iterator<Item = &String> {
            manifest.decisions.values().map(|record| &record.sha256)
        }
        let seal = |manifest: &Self| {
            manifest.sealed.clone().map(|sealed| (sealed.secret_sha256, sealed.repeated))
        };
        let differences = [
            (seal(self) != seal(other), "markets, and a sealed run cannot be resumed"),
            (self.data_sha256 != other.data_sha256, "data"),
            (self.spec.all_policies() != other.spec.all_policies(), "policies"),
            (self.spec != other.spec, "options"),
            ((&self.tickers, &self.from) != (&other.tickers, &other.from), "stocks or days"),
            ((self.chart, &self.reused_agents) != (other.chart, &other.reused_agents), "options"),
            (!digests(self).eq(digests(other)), "decisions in its file"),
            (self.models != other.models, "models or prompts"),
            (self.shard != other.shard, "episodes, as another shard"),
        ];
        differences.into_iter().find_map(|(differs, what)| differs.then_some(what))
    }

    /// The one that its markets come from: `catalog`, sealed if the run is.
    pub(super) fn markets(&self, catalog: Arc<Catalog>) -> Result<Arc<Catalog>, EvalError> {
        match &self.sealed {
            Some(sealing) => sealing.seal(&catalog),
            None => Ok(catalog),
        }
    }

    /// That of the built-in council, unless the policy has its own.
    pub(super) fn procedure_of(&self, policy: &Policy) -> Procedure {
        self.models
            .get(&policy.to_string())
            .and_then(|council| council.procedure.clone())
            .unwrap_or_default()
    }

    pub(super) fn entrants(&self) -> Vec<Entrant> {
        self.spec.entrants(|policy| self.procedure_of(policy).seats)
    }

    pub(super) fn covers(&self, episode: usize) -> bool {
        self.shard.is_none_or(|shard| shard.covers(episode))
    }

    /// Returns whether the episode had something new to record.
    pub(super) fn record_left_out(&mut self, episode: &PlayedEpisode) -> bool {
        let mut is_new = false;
        for (policy, play) in self.spec.all_policies().iter().zip(&episode.plays) {
            for omission in &play.left_out {
                is_new |= self.left_out.entry(policy.to_string()).or_default().insert(*omission);
            }
        }
        is_new
    }

    pub(super) fn record_seeds(&mut self, plan: &[PlannedEpisode]) {
        let seeds = plan.iter().filter_map(|planned| planned.options.seed);
        self.seeds = [seeds.clone().min(), seeds.max()].map(Option::unwrap_or_default);
    }
}
