//! Plays every entrant through one episode.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use stocker_council::{
    AbstentionWatch, Council, CouncilConfig, Exchange, Identity, ModelOptions, RoleUsage, Usage,
    listening,
};
use stocker_env::{Catalog, PlannedEpisode, Stock};
use stocker_llm::ClientOptions;
use stocker_policy::Parameters;
use stocker_rollout::{CouncilGame, FnAgent, RolloutError, Seated, Watched};
use tokio::sync::Mutex;

use super::agents::{Call, CouncilAgent, Hosted, Launch, Subprocess};
use super::attempt::Attempt;
use super::decisions::Decisions;
use super::games::{Evaluated, RuleSetup};
use super::manifest::Spec;
use super::policy::{Entrant, Policy, Role};
use super::stage::{Kept, Stage};
use crate::error::EvalError;
use crate::journal::{Play, PlayedEpisode};

/// An evaluation's entrants, with the councils and the processes that they need.
#[derive(Debug)]
pub struct Players {
    entrants: Vec<Entrant>,
    /// For each entrant, why it is asked no more.
    failures: Vec<OnceLock<String>>,
    parameters: Parameters,
    agents: AgentOptions,
    /// By the policy's name.
    councils: BTreeMap<String, Council>,
    watches: BTreeMap<String, AbstentionWatch>,
    /// The processes that play all their policy's episodes. Otherwise each episode gets its own,
    /// so that an agent cannot remember a day's prices from another.
    reused: BTreeMap<String, Mutex<Subprocess>>,
}

/// How an evaluation reaches users' agents.
#[derive(Clone, Debug, Default)]
pub struct AgentOptions {
    /// How long an `exec:` agent may take over a step.
    pub exec_timeout: Duration,
    /// The variables that an `exec:` agent does not inherit.
    pub withheld: Vec<String>,
    pub chart: bool,
    /// By the name of each `file:` policy.
    pub decisions: BTreeMap<String, Decisions>,
    /// The program that answers for each [`Policy::Agent`].
    pub host: Option<Sender<Call>>,
}

impl AgentOptions {
    fn process(&self, command: &str) -> Subprocess {
        let (command, withheld) = (command.to_owned(), self.withheld.clone());
        Subprocess::new(Launch { command, patience: self.exec_timeout, withheld })
    }
}

/// How an evaluation runs its councils of models.
#[derive(Clone, Debug, Default)]
pub struct CouncilOptions {
    pub client: ClientOptions,
    /// A council that gives almost only abstentions ends the run.
    pub stop_if_useless: bool,
    /// By the policy's name: what its council's file says. The others have the built-in council.
    pub configs: BTreeMap<String, CouncilConfig>,
}

impl Players {
    /// Starts no process and makes no call yet.
    pub fn new(
        spec: &Spec,
        model: &ModelOptions,
        exec_timeout: Duration,
    ) -> Result<Self, EvalError> {
        let agents = AgentOptions { exec_timeout, ..AgentOptions::default() };
        Self::with_options(spec, model, &CouncilOptions::default(), agents)
    }

    pub fn with_options(
        spec: &Spec,
        model: &ModelOptions,
        options: &CouncilOptions,
        agents: AgentOptions,
    ) -> Result<Self, EvalError> {
        let (mut councils, mut watches, mut reused) =
            (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
        // One client serves every council, so that the budget is the run's.
        let mut shared = None;
        for policy in spec.all_policies() {
            let name = policy.to_string();
            match policy {
                Policy::Mock => drop(councils.insert(name, Council::mock(spec.parameters.mock))),
                Policy::CouncilFile(_) if !options.configs.contains_key(&name) => {
                    return Err(EvalError::Refused(format!("the file of {name} was not read")));
                }
                Policy::Council(_) | Policy::CouncilFile(_) | Policy::Tools(_) => {
                    let mut config = options.configs.get(&name).cloned().unwrap_or_default();
                    if let Policy::Council(Some(adapter)) | Policy::Tools(Some(adapter)) = policy {
                        config.adapter = Some(adapter);
                    }
                    let client = shared.map_or_else(|| model.client(options.client.clone()), Ok);
                    let client = client.map_err(EvalError::refused)?;
                    shared = Some(Arc::clone(&client));
                    let council = Council::new(
                        ModelOptions { adapter: None, ..model.clone() },
                        config,
                        client,
                    );
                    councils.insert(name.clone(), council.map_err(EvalError::refused)?);
                    watches.extend(
                        options.stop_if_useless.then(|| (name, AbstentionWatch::default())),
                    );
                }
                Policy::Exec(command) if spec.exec_reuse => {
                    reused.insert(name, Mutex::new(agents.process(&command)));
                }
                Policy::File(_) if !agents.decisions.contains_key(&name) => {
                    return Err(EvalError::Refused(format!(
                        "the decisions of {name} were not read"
                    )));
                }
                Policy::Agent(_) if agents.host.is_none() => {
                    return Err(EvalError::Refused(format!(
                        "the agent {name:?} can be played only by stocker.evaluate, in Python"
                    )));
                }
                _ => {}
            }
        }
        let entrants =
            spec.entrants(|policy| councils[&policy.to_string()].procedure().seats.clone());
        let failures = vec![OnceLock::new(); entrants.len()];
        Ok(Self {
            entrants,
            failures,
            parameters: spec.parameters,
            agents,
            councils,
            watches,
            reused,
        })
    }

    /// Checks the endpoint for each council that has a model, and says who answers there.
    pub async fn identities(&self) -> Result<BTreeMap<String, Identity>, RolloutError> {
        self.identities_in::<Stock>().await
    }

    /// The same, with the prompts of the game `G`.
    pub async fn identities_in<G: CouncilGame>(
        &self,
    ) -> Result<BTreeMap<String, Identity>, RolloutError> {
        let mut identities = BTreeMap::new();
        for Entrant { policy, .. } in &self.entrants {
            let name = policy.to_string();
            let identity = match (policy, self.councils.get(&name)) {
                (Policy::Tools(_), Some(council)) => council.tools_identity().await?,
                (_, Some(council)) => G::identity(council).await?,
                (_, None) => None,
            };
            identities.extend(identity.map(|identity| (name, identity)));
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

    /// Of an `earlier` attempt at the episode, only the plays that failed go on.
    pub(super) async fn play_episode<G: Evaluated>(
        &self,
        catalog: Arc<Catalog>,
        episode: usize,
        planned: PlannedEpisode,
        earlier: Option<PlayedEpisode>,
    ) -> Result<PlayedEpisode, RolloutError> {
        let mut stage = Stage::<G>::new(catalog, episode, planned);
        let mut plays = Vec::new();
        for (index, (entrant, failure)) in self.entrants.iter().zip(&self.failures).enumerate() {
            let play = match earlier.as_ref().map(|earlier| &earlier.plays[index]) {
                Some(play) if play.failed.is_none() => play.clone(),
                earlier => {
                    counting_tokens(self.play(entrant, Attempt { failure, earlier }, &mut stage))
                        .await?
                }
            };
            plays.push(play);
        }
        let inputs = earlier.map_or_else(|| stage.input_means(), |earlier| earlier.inputs);
        Ok(PlayedEpisode { episode, inputs, plays })
    }

    async fn play<G: Evaluated>(
        &self,
        Entrant { policy, without, seats }: &Entrant,
        attempt: Attempt<'_>,
        stage: &mut Stage<G>,
    ) -> Result<Play, RolloutError> {
        let name = policy.to_string();
        match policy {
            Policy::Mock | Policy::Council(_) | Policy::CouncilFile(_) => {
                let (council, mut votes) =
                    (&self.councils[&name], stage.votes.remove(&name).unwrap_or_default());
                let watch = self.watches.get(&name).filter(|_| without.is_none());
                let is_ablated = self.entrants.iter().any(|entrant| entrant.without.is_some());
                let agent = CouncilAgent::<G> {
                    seated: Seated::new(council),
                    votes: is_ablated.then_some(&mut votes),
                    without: *without,
                };
                let kept = match without {
                    Some(_) => Kept::Orders,
                    None => {
                        Kept::Votes { seats: seats.len(), with_rationale: policy.has_a_model() }
                    }
                };
                let options = G::options_for(council, &stage.planned.options);
                let play = stage.play(&mut Watched { agent, watch }, &options, kept).await?;
                stage.votes.insert(name, votes);
                Ok(Play { left_out: council.left_out(), ..play })
            }
            Policy::Tools(_) => stage.play_with_tools(&self.councils[&name]).await,
            Policy::Exec(command) => match self.reused.get(&name) {
                Some(process) => {
                    attempt.play(&mut *process.lock().await, self.agents.chart, stage).await
                }
                None => {
                    let mut process = self.agents.process(command);
                    let mut play = attempt.play(&mut process, self.agents.chart, stage).await?;
                    if let Err(cause) = process.stop::<G::Protocol>().await {
                        play.failed = Some(attempt.failure.get_or_init(|| cause).clone());
                    }
                    Ok(play)
                }
            },
            Policy::Agent(name) => {
                let nobody = || RolloutError::Other(format!("nobody answers for {name}"));
                let host = self.agents.host.as_ref().ok_or_else(nobody)?;
                attempt
                    .play(
                        &mut Hosted { name, episode: stage.episode, host },
                        self.agents.chart,
                        stage,
                    )
                    .await
            }
            _ => {
                let Stage { catalog, planned, episode, .. } = &*stage;
                let (parameters, decisions) = (self.parameters, self.agents.decisions.get(&name));
                let rule = G::rule(
                    policy,
                    RuleSetup { catalog, planned, episode: *episode, parameters, decisions },
                )?;
                let (rule, options) = rule
                    .ok_or_else(|| RolloutError::Other(format!("{name} cannot play this task")))?;
                stage.play(&mut FnAgent(rule), &options, Kept::Orders).await
            }
        }
    }

    /// Fails once every competitor has, since the benchmarks alone are not worth playing on for.
    pub(super) fn check_standing(&self) -> Result<(), RolloutError> {
        let competitors = self
            .entrants
            .iter()
            .zip(&self.failures)
            .filter(|(entrant, _)| entrant.policy.role() == Role::Competitor);
        match competitors
            .map(|(_, failure)| failure.get().map(String::as_str))
            .collect::<Option<Vec<_>>>()
        {
            Some(causes) if !causes.is_empty() => Err(RolloutError::Other(causes.join("; "))),
            _ => Ok(()),
        }
    }

    /// Ends the processes that were reused. Returns the entrants that are only now seen to have failed.
    pub(super) async fn stop<G: Evaluated>(&self) -> Vec<(usize, String)> {
        let mut failed = Vec::new();
        for (index, entrant) in self.entrants.iter().enumerate() {
            if let Some(process) = self.reused.get(&entrant.policy.to_string())
                && let Err(cause) = process.lock().await.stop::<G::Protocol>().await
            {
                failed.push((index, self.failures[index].get_or_init(|| cause).clone()));
            }
        }
        failed
    }

    /// The tokens that each entrant has spent in this process. A council's include its ablations'.
    pub(super) fn tokens(&self) -> Vec<u64> {
        let spent = |entrant: &Entrant| match (&entrant.policy, entrant.without) {
            (policy, None) if policy.has_a_model() => self.councils[&entrant.policy.to_string()]
                .usage()
                .values()
                .map(RoleUsage::tokens)
                .sum(),
            _ => 0,
        };
        self.entrants.iter().map(spent).collect()
    }
}

/// Councils that are compared share answers, so what each has spent does not tell what it costs.
async fn counting_tokens(
    play: impl Future<Output = Result<Play, RolloutError>>,
) -> Result<Play, RolloutError> {
    let used = Arc::new(AtomicU64::new(0));
    let counter = Arc::clone(&used);
    let count = move |exchange: Exchange<'_>| {
        counter.fetch_add(exchange.tokens, Ordering::Relaxed);
    };
    let play = listening(count, play).await?;
    Ok(Play { tokens_used: used.load(Ordering::Relaxed), ..play })
}
