//! One episode's market, on which the entrants play in turn, and the record of each play.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::Arc;

use stocker_council::Council;
use stocker_env::{Catalog, Info, Observation, PlannedEpisode};
use stocker_rollout::{
    Agent, FnAgent, Local, Observer, RolloutError, ToolPlay, Turn, Vote, play_with_tools, rollout,
};
use stocker_schema::{Protocol, ResetOptions};

use super::games::Evaluated;
use super::inputs::Inputs;
use crate::journal::Play;

pub(super) struct Stage<G: Evaluated> {
    pub catalog: Arc<Catalog>,
    /// Its index in the plan.
    pub episode: usize,
    pub planned: PlannedEpisode,
    env: Local<G>,
    /// They are the same for every entrant, and are taken from the first.
    inputs: Option<Inputs>,
    /// Each council's opening votes at each step, which its ablations reuse.
    pub votes: BTreeMap<String, Vec<Vec<Vote<G>>>>,
}

/// How much of a council's decisions goes into the journal, beside the orders.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kept {
    Orders,
    Votes { seats: usize, with_rationale: bool },
}

impl<G: Evaluated> Stage<G> {
    pub fn new(catalog: Arc<Catalog>, episode: usize, planned: PlannedEpisode) -> Self {
        let env = Local::reusing_markets(Arc::clone(&catalog));
        Self { catalog, episode, planned, env, inputs: None, votes: BTreeMap::new() }
    }

    /// `options` are the episode's, but for what they show.
    pub async fn play(
        &mut self,
        agent: &mut impl Agent<G::Protocol>,
        options: &ResetOptions,
        kept: Kept,
    ) -> Result<Play, RolloutError> {
        let (play, outcome) = self.attempt(agent, options, kept).await;
        outcome.map(|()| play)
    }

    /// The model needs each trade's result, which no observation holds. So it plays beforehand.
    pub async fn play_with_tools(&mut self, council: &Council) -> Result<Play, RolloutError> {
        let (catalog, options) = (Arc::clone(&self.catalog), self.planned.options.clone());
        let ToolPlay { actions, abstained } =
            play_with_tools::<G>(council, catalog, &options).await?;
        let mut actions = actions.into_iter();
        let mut agent = FnAgent(|_: &Observation<G>| actions.next().unwrap_or_else(G::idle_action));
        let play = self.play(&mut agent, &options, Kept::Orders).await?;
        let (abstentions, left_out) = (abstained.len() as u64, council.left_out());
        Ok(Play { abstentions, abstained, left_out, ..play })
    }

    /// The play as far as it went, and why it stopped if that was before its end.
    pub async fn attempt(
        &mut self,
        agent: &mut impl Agent<G::Protocol>,
        options: &ResetOptions,
        kept: Kept,
    ) -> (Play, Result<(), RolloutError>) {
        let inputs = self.inputs.is_none().then(|| self.inputs.insert(Inputs::default()));
        let mut recorder = Recorder::<G> { play: Play::default(), inputs, kept, game: PhantomData };
        let outcome = rollout(&mut self.env, agent, options, &mut recorder).await;
        (recorder.play, outcome)
    }

    pub fn input_means(&self) -> Vec<Option<f64>> {
        self.inputs.as_ref().map(Inputs::means).unwrap_or_default()
    }
}

/// Adds to a play what a journal of any game lacks: its votes, and the inputs that are watched for drift.
struct Recorder<'a, G> {
    play: Play,
    inputs: Option<&'a mut Inputs>,
    kept: Kept,
    game: PhantomData<G>,
}

impl<G: Evaluated> Observer<G::Protocol> for Recorder<'_, G> {
    fn stepped(
        &mut self,
        seen: &Observation<G>,
        turn: Turn<G::Protocol>,
        reward: f64,
        info: Info<G>,
    ) {
        if let Some(inputs) = &mut self.inputs {
            G::watch(inputs, seen);
        }
        if let (Some(decision), Kept::Votes { seats, with_rationale }) = (&turn.council, self.kept)
        {
            G::record_council(&mut self.play, seats, decision, seen);
            if with_rationale && !decision.rationale.is_empty() {
                self.play.notes.insert(G::Protocol::step_number(seen), decision.rationale.clone());
            }
        }
        self.play.stepped(seen, turn, reward, info);
    }
}
