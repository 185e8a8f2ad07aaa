//! One agent's environment, for a caller that knows which game it plays.

use std::sync::Arc;

use stocker_schema::{
    EpisodeHistory, OhlcvResult, ResetOptions, ResetResult, Snapshot, StepResult,
};

use crate::catalog::Catalog;
use crate::episode::Episode;
use crate::episode_ids::EpisodeIds;
use crate::error::EnvError;
use crate::game::{Action, Game, Info, Observation};
use crate::games::Stock;
use crate::run::Run;
use crate::scenario::ChartData;
use crate::setup::Setup;

/// A call that returns an error has changed nothing.
#[derive(Clone, Debug)]
pub struct Env<G: Game> {
    catalog: Arc<Catalog>,
    run: Option<Run<G>>,
    ids: EpisodeIds,
    reuses_markets: bool,
    /// If markets are reused: the latest reset's options, and the run that they opened.
    latest: Option<Box<(ResetOptions, Run<G>)>>,
}

pub type StockerEnv = Env<Stock>;

impl<G: Game> Env<G> {
    pub fn new(catalog: Arc<Catalog>) -> Self {
        Self { catalog, run: None, ids: EpisodeIds::default(), reuses_markets: false, latest: None }
    }

    /// For playing several agents through each market in turn: a reset that repeats the one before
    /// reuses its market and all its views.
    pub fn reusing_markets(catalog: Arc<Catalog>) -> Self {
        Self { reuses_markets: true, ..Self::new(catalog) }
    }

    pub fn reset(
        &mut self,
        options: &ResetOptions,
    ) -> Result<ResetResult<Observation<G>>, EnvError> {
        let run = self.open(options)?.named(self.ids.next(options.episode_id.as_deref()));
        Ok(self.run.insert(run).opening(options))
    }

    /// After the last step this changes nothing and earns nothing.
    pub fn step(
        &mut self,
        action: Action<G>,
    ) -> Result<StepResult<Observation<G>, Info<G>>, EnvError> {
        Ok(self.run.as_mut().ok_or(EnvError::NotStarted)?.step(action)?)
    }

    pub fn state(&self) -> Snapshot<G::Protocol> {
        self.run.as_ref().map_or_else(Run::<G>::blank_snapshot, Run::snapshot)
    }

    /// Replays the snapshot's actions on its task, so it can hold only what they could reach.
    pub fn load_snapshot(&mut self, snapshot: &Snapshot<G::Protocol>) -> Result<(), EnvError> {
        let run = Run::restore(self.catalog.markets(), snapshot)?;
        self.run = Some(run.named(self.ids.next(snapshot.episode_id.as_deref())));
        Ok(())
    }

    /// What the last `reset` or `step` showed.
    pub fn observation(&self) -> Result<Observation<G>, EnvError> {
        Ok(self.run()?.game().observe())
    }

    pub fn run(&self) -> Result<&Run<G>, EnvError> {
        self.run.as_ref().ok_or(EnvError::NotStarted)
    }

    fn open(&mut self, asked: &ResetOptions) -> Result<Run<G>, EnvError> {
        if let Some((_, run)) = self.latest.as_deref().filter(|(latest, _)| latest == asked) {
            return Ok(run.clone());
        }
        let setup = Setup::new(self.catalog.markets(), asked)?;
        let run = Run::open(Setup { will_repeat: self.reuses_markets, ..setup })?;
        self.latest = self.reuses_markets.then(|| Box::new((asked.clone(), run.clone())));
        Ok(run)
    }
}

impl StockerEnv {
    pub fn episode(&self) -> Result<&Episode, EnvError> {
        Ok(self.run()?.game().episode())
    }

    pub fn history(&self) -> Result<EpisodeHistory, EnvError> {
        self.run().map(|run| run.game().history(run.moves()))
    }

    /// The bars of the current chart.
    pub fn chart(&self) -> Result<ChartData, EnvError> {
        Ok(self.run()?.game().chart_data())
    }

    /// The warm-up, and the episode's bars up to the current one.
    pub fn ohlcv(&self) -> Result<OhlcvResult, EnvError> {
        Ok(self.run()?.game().ohlcv())
    }
}
