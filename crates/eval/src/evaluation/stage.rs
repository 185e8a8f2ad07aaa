//! One episode's market, on which the entrants play in turn, and the record of each play.

use std::collections::BTreeMap;
use std::sync::Arc;

use stocker_council::Abstention;
use stocker_env::{Catalog, EnvError, Episode, PlannedEpisode};
use stocker_rollout::{Agent, Local, Observer, RolloutError, Turn, rollout};
use stocker_schema::{MarketObservation, SpecialistVote, TradeInfo};

use super::warnings::Inputs;
use crate::journal::Play;

pub(super) struct Stage {
    catalog: Arc<Catalog>,
    /// Its index in the plan.
    pub episode: usize,
    pub planned: PlannedEpisode,
    env: Local,
    /// Kept once an entrant has needed it, since a simulated market is slow to make.
    opening: Option<Episode>,
    /// They are the same for every entrant, and are taken from the first.
    inputs: Option<Inputs>,
    /// Each council's votes at each step, which its ablations reuse.
    pub votes: BTreeMap<String, Vec<Vec<SpecialistVote>>>,
}

/// How much of a council's decisions goes into the journal, beside the orders.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kept {
    Orders,
    Votes,
    VotesAndRationale,
}

impl Stage {
    pub fn new(catalog: Arc<Catalog>, episode: usize, planned: PlannedEpisode) -> Self {
        let env = Local::reusing_markets(Arc::clone(&catalog));
        Self { catalog, episode, planned, env, opening: None, inputs: None, votes: BTreeMap::new() }
    }

    /// The episode before its first step, with all its future.
    pub fn opening(&mut self) -> Result<&Episode, EnvError> {
        Ok(match &mut self.opening {
            Some(opening) => opening,
            unmade => unmade.insert(self.catalog.stock_episode(&self.planned.options)?.1),
        })
    }

    pub async fn play(&mut self, agent: &mut impl Agent, kept: Kept) -> Result<Play, RolloutError> {
        let (play, outcome) = self.attempt(agent, kept).await;
        outcome.map(|()| play)
    }

    /// The play as far as it went, and why it stopped if that was before its end.
    pub async fn attempt(
        &mut self,
        agent: &mut impl Agent,
        kept: Kept,
    ) -> (Play, Result<(), RolloutError>) {
        let inputs = self.inputs.is_none().then(|| self.inputs.insert(Inputs::default()));
        let mut recorder = Recorder { play: Play::default(), inputs, kept };
        let outcome = rollout(&mut self.env, agent, &self.planned.options, &mut recorder).await;
        (recorder.play, outcome)
    }

    pub fn input_means(&self) -> Vec<Option<f64>> {
        self.inputs.as_ref().map(Inputs::means).unwrap_or_default()
    }
}

/// Adds to a play what only the stock game has: its votes, and the inputs that are watched for drift.
struct Recorder<'a> {
    play: Play,
    inputs: Option<&'a mut Inputs>,
    kept: Kept,
}

impl Observer for Recorder<'_> {
    fn stepped(&mut self, seen: &MarketObservation, turn: Turn, reward: f64, info: TradeInfo) {
        if let Some(inputs) = &mut self.inputs {
            inputs.push(&seen.market);
        }
        if let Some(decision) = turn.council.as_ref().filter(|_| self.kept != Kept::Orders) {
            self.play.push_votes(&decision.votes);
            self.play.abstained.extend(Abstention::all_in(decision, &seen.market));
            if self.kept == Kept::VotesAndRationale && !decision.rationale.is_empty() {
                self.play.notes.insert(seen.step_number, decision.rationale.clone());
            }
        }
        self.play.stepped(seen, turn, reward, info);
    }
}
