//! Plays every entrant through one episode.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use stocker_council::{
    Abstention, AbstentionWatch, Council, Identity, ModelOptions, RoleUsage, Usage,
};
use stocker_env::{Catalog, PlannedEpisode, Stock, Task};
use stocker_llm::ClientOptions;
use stocker_policy::{BaselinePlayer, Parameters};
use stocker_rollout::{FnAgent, Local, Observer, RolloutError, Turn, Watched, filter_for, rollout};
use stocker_schema::{MarketObservation, Order, TradeInfo};
use tokio::sync::Mutex;

use super::council_agent::CouncilAgent;
use super::drift::Inputs;
use super::error::EvalError;
use super::exec::Subprocess;
use super::manifest::Spec;
use super::policy::{Entrant, Policy};
use crate::journal::{Play, PlayedEpisode};

/// An evaluation's entrants, with the councils and the processes that they need.
#[derive(Debug)]
pub struct Players {
    entrants: Vec<Entrant>,
    parameters: Parameters,
    /// By the policy's name.
    councils: BTreeMap<String, Council>,
    watches: BTreeMap<String, AbstentionWatch>,
    processes: BTreeMap<String, Mutex<Subprocess>>,
}

/// How an evaluation runs its councils of models.
#[derive(Clone, Debug, Default)]
pub struct CouncilOptions {
    pub client: ClientOptions,
    /// A council that gives almost only abstentions ends the run.
    pub stop_if_useless: bool,
}

impl Players {
    /// Starts no process and makes no call yet.
    pub fn new(
        spec: &Spec,
        model: &ModelOptions,
        exec_timeout: Duration,
    ) -> Result<Self, EvalError> {
        Self::with_options(spec, model, &CouncilOptions::default(), exec_timeout)
    }

    pub fn with_options(
        spec: &Spec,
        model: &ModelOptions,
        options: &CouncilOptions,
        exec_timeout: Duration,
    ) -> Result<Self, EvalError> {
        let (mut councils, mut watches, mut processes) =
            (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
        // One client serves every council, so that the budget is the run's.
        let mut shared = None;
        for policy in spec.all_policies() {
            let name = policy.to_string();
            match policy {
                Policy::Mock => drop(councils.insert(name, Council::mock(spec.parameters.mock))),
                Policy::Council(adapter) => {
                    let client = shared.map_or_else(|| model.client(options.client.clone()), Ok);
                    let client = client.map_err(EvalError::refused)?;
                    shared = Some(Arc::clone(&client));
                    let council =
                        Council::with_client(ModelOptions { adapter, ..model.clone() }, client);
                    councils.insert(name.clone(), council.map_err(EvalError::refused)?);
                    watches.extend(
                        options.stop_if_useless.then(|| (name, AbstentionWatch::default())),
                    );
                }
                Policy::Exec(command) => {
                    let process = Subprocess::new(command, exec_timeout, spec.exec_reuse);
                    processes.insert(name, Mutex::new(process));
                }
                Policy::Baseline(_) | Policy::Filter | Policy::Hindsight => {}
            }
        }
        Ok(Self {
            entrants: spec.entrants(),
            parameters: spec.parameters,
            councils,
            watches,
            processes,
        })
    }

    /// Checks the endpoint for each council that has a model, and says who answers there.
    pub async fn identities(&self) -> Result<BTreeMap<String, Identity>, RolloutError> {
        let mut identities = BTreeMap::new();
        for (name, council) in &self.councils {
            identities.extend(council.identity().await?.map(|identity| (name.clone(), identity)));
        }
        Ok(identities)
    }

    /// What each council has spent in this process.
    pub fn usage(&self) -> impl Iterator<Item = (&str, Usage)> {
        self.councils
            .iter()
            .map(|(name, council)| (name.as_str(), council.usage()))
            .filter(|(_, usage)| !usage.is_empty())
    }

    pub(super) async fn play_episode(
        &self,
        catalog: Arc<Catalog>,
        episode: usize,
        PlannedEpisode { task, options }: PlannedEpisode,
    ) -> Result<PlayedEpisode, RolloutError> {
        let (mut env, mut inputs) =
            (Local::<Stock>::reusing_markets(Arc::clone(&catalog)), Inputs::default());
        let (mut plays, mut votes) = (Vec::new(), BTreeMap::new());
        for Entrant { policy, without } in &self.entrants {
            let mut recorder = PlayRecorder {
                play: Play::default(),
                inputs: plays.is_empty().then_some(&mut inputs),
                ablated: without.is_some(),
            };
            let name = policy.to_string();
            match policy {
                Policy::Baseline(baseline) => {
                    let seed = options.seed().rotate_left(32) ^ episode as u64;
                    let mut player = BaselinePlayer::new(*baseline, self.parameters, seed);
                    rollout(
                        &mut env,
                        &mut FnAgent(|seen: &_| player.act(seen)),
                        &options,
                        &mut recorder,
                    )
                    .await
                }
                Policy::Filter => {
                    let mut filter = task.and_then(Task::level).map(filter_for);
                    let act =
                        |seen: &_| filter.as_mut().map_or(Order::HOLD, |filter| filter.act(seen));
                    rollout(&mut env, &mut FnAgent(act), &options, &mut recorder).await
                }
                Policy::Hindsight => {
                    let is_in = catalog.stock_episode(&options)?.1.hindsight_plan();
                    let act = |seen: &MarketObservation| {
                        seen.order_in_or_out(is_in[seen.step_number as usize - 1])
                    };
                    rollout(&mut env, &mut FnAgent(act), &options, &mut recorder).await
                }
                Policy::Mock | Policy::Council(_) => {
                    let council = &self.councils[&name];
                    let watch = self.watches.get(&name).filter(|_| without.is_none());
                    let agent = CouncilAgent {
                        council,
                        votes: votes.entry(name).or_default(),
                        without: *without,
                    };
                    let outcome =
                        rollout(&mut env, &mut Watched { agent, watch }, &options, &mut recorder)
                            .await;
                    recorder.play.left_out = council.left_out();
                    outcome
                }
                Policy::Exec(_) => {
                    let mut process = self.processes[&name].lock().await;
                    rollout(&mut env, &mut *process, &options, &mut recorder).await?;
                    process.end_episode().await
                }
            }?;
            plays.push(recorder.play);
        }
        Ok(PlayedEpisode { episode, inputs: inputs.means(), plays })
    }

    pub(super) async fn stop(&self) -> Result<(), RolloutError> {
        for process in self.processes.values() {
            process.lock().await.stop().await?;
        }
        Ok(())
    }

    /// The tokens that each entrant has spent in this process. A council's include its ablations'.
    pub(super) fn tokens(&self) -> Vec<u64> {
        let spent = |entrant: &Entrant| match (&entrant.policy, entrant.without) {
            (Policy::Council(_), None) => self.councils[&entrant.policy.to_string()]
                .usage()
                .values()
                .map(RoleUsage::tokens)
                .sum(),
            _ => 0,
        };
        self.entrants.iter().map(spent).collect()
    }
}

/// Adds to a play what only the stock game has: its votes, and the inputs that are watched for drift.
struct PlayRecorder<'a> {
    play: Play,
    inputs: Option<&'a mut Inputs>,
    ablated: bool,
}

impl Observer for PlayRecorder<'_> {
    fn stepped(&mut self, seen: &MarketObservation, turn: Turn, reward: f64, info: TradeInfo) {
        if let Some(inputs) = &mut self.inputs {
            inputs.push(&seen.market);
        }
        if let Some(decision) = turn.council.as_ref().filter(|_| !self.ablated) {
            self.play.push_votes(&decision.votes);
            self.play.abstained.extend(Abstention::all_in(decision, &seen.market));
        }
        self.play.stepped(seen, turn, reward, info);
    }
}
