//! What a game must provide. Snapshots, transports, tools and the rollout are written once, on top.

use std::fmt::Debug;

use serde_json::Value;
use stocker_schema::{HistoryQuery, Invalid, Protocol};

use crate::error::EnvError;
use crate::footprint::Footprint;
use crate::markets::Markets;
use crate::scenario::ChartData;
use crate::setup::Setup;
use crate::task::ListedTask;
use crate::toolbox::Toolbox;

pub type Action<G> = <<G as Game>::Protocol as Protocol>::Action;
pub type Move<G> = <<G as Game>::Protocol as Protocol>::Move;
pub type Observation<G> = <<G as Game>::Protocol as Protocol>::Observation;
pub type Info<G> = <<G as Game>::Protocol as Protocol>::Info;
pub type Position<G> = <<G as Game>::Protocol as Protocol>::Position;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    pub steps_taken: u64,
    pub total_steps: u64,
    /// A game may end before its last step, and must end with it.
    pub done: bool,
}

/// A snapshot shows this, and is restored only if its moves lead to the same cash and position.
#[derive(Clone, Debug, PartialEq)]
pub struct Account<P> {
    pub cash: f64,
    pub position: P,
    pub value: f64,
}

/// One episode of a game. Equal setups and actions must give equal results.
pub trait Game: Clone + Debug + Send + Sync + 'static {
    type Protocol: Protocol;

    const NAME: &'static str;
    /// No other game may have a task with one of these ids.
    const TASKS: &'static [ListedTask];
    /// The reset options that it reads, besides `seed`, `split` and `steps`. A reset lists any other as ignored.
    const OPTIONS: &'static [&'static str] = &[];

    fn open(setup: &mut Setup<'_>) -> Result<Self, EnvError>;

    /// What `open` and the steps after it would cost. It must be quick, and need refuse nothing.
    fn footprint(setup: &Setup<'_>) -> Footprint {
        Footprint::small(setup.steps as u64)
    }

    /// The episode in a sentence, for its agent.
    fn describe(&self) -> String {
        Self::toolbox().goal.to_owned()
    }

    /// It may depend on nothing that comes after the current step.
    fn observe(&self) -> Observation<Self>;

    /// Takes a step, and returns its reward. It is never called once the episode is done, and a
    /// refusal must change nothing.
    fn advance(&mut self, action: Action<Self>) -> Result<(f64, Info<Self>), Invalid>;

    /// The action of an agent that has stopped playing.
    fn idle_action() -> Action<Self>;

    fn progress(&self) -> Progress;

    fn account(&self) -> Account<Position<Self>>;

    /// Refuses an action that no episode could take, even after its end.
    fn check_action(_action: &Action<Self>) -> Result<(), Invalid> {
        Ok(())
    }

    fn toolbox() -> Toolbox<Observation<Self>> {
        Toolbox::plain()
    }

    /// The most commas and opening brackets that a step adds to a snapshot. The server refuses wider bodies.
    fn snapshot_width(_markets: &Markets) -> u64 {
        4
    }

    /// The bars of the current chart, in a game that has charts.
    fn chart(&self) -> Option<ChartData> {
        None
    }

    /// The reply to `GET /history`, in a game that has one. `moves` led here.
    fn history_report(&self, _moves: &[Move<Self>], _query: HistoryQuery) -> Option<Value> {
        None
    }

    /// The reply to `GET /ohlcv`, in a game that has one.
    fn bars_report(&self) -> Option<Value> {
        None
    }
}
