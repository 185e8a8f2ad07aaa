//! All that can be played: some games, on a dataset.

use std::sync::Arc;

use serde_json::Value;
use stocker_market::Dataset;
use stocker_schema::{ResetOptions, Split, TaskInfo};
use stocker_seed::Seal;

use crate::calendar::Span;
use crate::chart_token::ChartToken;
use crate::episode::Episode;
use crate::error::EnvError;
use crate::footprint::Footprint;
use crate::game::Game;
use crate::games::{Auction, Games, open_episode, portfolio};
use crate::hash::fingerprint;
use crate::market_key::MarketKey;
use crate::markets::{Markets, Settings};
use crate::run::{setup_of_snapshot, under_options};
use crate::scenario::{ChartData, Scenario};
use crate::setup::Setup;
use crate::task::{STOCK_GAME, Task};
use crate::window::Window;

/// Every episode that a dataset offers. Environments share one.
#[derive(Debug)]
pub struct Catalog {
    markets: Markets,
    games: Games,
    snapshot_width: u64,
}

impl Catalog {
    pub fn new(dataset: Dataset, settings: Settings) -> Self {
        Self::with_games(dataset, settings, Games::built_in())
    }

    pub fn with_games(dataset: Dataset, settings: Settings, games: Games) -> Self {
        let markets = Markets::new(
            Arc::new(dataset),
            settings,
            games.listed_tasks().to_vec(),
            games.default_task(),
        );
        Self { snapshot_width: games.snapshot_width(&markets), markets, games }
    }

    /// The same games, with simulated markets that only `seal` gives. A seed then only numbers
    /// them, and real history is refused.
    #[must_use]
    pub fn sealed(&self, seal: Seal) -> Self {
        Self { markets: self.markets.sealed(seal), games: self.games.clone(), ..*self }
    }

    /// Of the episode that a reset with `options` would begin. That reset may still be refused.
    pub fn footprint(&self, options: &ResetOptions) -> Result<Footprint, EnvError> {
        let setup = Setup::new(&self.markets, options)?;
        Ok(self.games.slot_for(Some(setup.task)).footprint(&setup))
    }

    /// The same for a snapshot. It fails as restoring it would, but reads none of its moves.
    pub fn footprint_of_snapshot(&self, snapshot: &Value) -> Result<Footprint, EnvError> {
        let options = Some(&snapshot["options"]).filter(|options| !options.is_null());
        let options = options.map(ResetOptions::from_json).transpose()?.unwrap_or_default();
        let setup = setup_of_snapshot(
            &self.markets,
            snapshot["task_id"].as_str().unwrap_or_default(),
            &options,
        );
        let setup = setup.map_err(under_options)?;
        Ok(self.games.slot_for(Some(setup.task)).footprint(&setup))
    }

    pub fn dataset(&self) -> &Dataset {
        self.markets.dataset()
    }

    pub fn games(&self) -> &Games {
        &self.games
    }

    pub(crate) fn markets(&self) -> &Markets {
        &self.markets
    }

    pub fn max_steps(&self) -> u64 {
        self.markets.settings().max_steps
    }

    /// The most commas and opening brackets that the steps of any snapshot take.
    pub fn widest_snapshot(&self) -> u64 {
        self.snapshot_width.saturating_mul(self.max_steps())
    }

    /// Those of the named tasks that the dataset covers.
    pub fn named_tasks(&self) -> impl Iterator<Item = TaskInfo> {
        self.markets.named_tasks().map(|(task, window)| window.describe(task))
    }

    pub fn split_tasks(&self, split: Split) -> impl ExactSizeIterator<Item = TaskInfo> {
        let windows = self.markets.windows(split).iter().enumerate();
        windows.map(move |(index, window)| window.describe(Task::InSplit(split, index)))
    }

    /// The days that the split's tasks lie in.
    pub fn split_span(&self, split: Split) -> Option<Span> {
        self.markets.splits().of(split).span
    }

    /// False only for a split's task that no seed draws.
    pub fn is_drawn(&self, task_id: &str) -> bool {
        !matches!(self.markets.parse_task(task_id), Some(Task::InSplit(split, index)) if index >= self.markets.splits().of(split).drawn)
    }

    /// The named tasks, and then those of each split.
    pub fn tasks(&self) -> impl Iterator<Item = TaskInfo> {
        self.named_tasks().chain(Split::ALL.into_iter().flat_map(|split| self.split_tasks(split)))
    }

    /// Fails, listing the tasks, unless `task_id` is one.
    pub fn task(&self, task_id: &str) -> Result<Task, EnvError> {
        self.markets.task(task_id)
    }

    /// Like [`task`](Self::task), for a caller that needs only the verdict.
    pub fn check_task(&self, task_id: &str) -> Result<(), EnvError> {
        self.task(task_id).map(drop)
    }

    /// The chart that an observation's `chart_path` names.
    pub fn chart(&self, path: &str) -> Option<ChartData> {
        let ChartToken { market, masked, step } = ChartToken::from_path(path)?;
        let steps =
            Some(usize::from(step) + 1).filter(|steps| *steps as u64 <= self.max_steps())?;
        let scenario = match market {
            MarketKey::Simulated { level, seed } => Scenario::simulated(level, seed.into(), steps),
            MarketKey::Sealed { .. } => return None,
            MarketKey::Stock { ticker, first } => {
                let stock = self
                    .dataset()
                    .stocks
                    .values()
                    .find(|stock| fingerprint(&stock.ticker) == ticker)?;
                let window = Window { stock: Arc::clone(stock), first: first as usize };
                Scenario::historical(self.markets.dataset(), window, steps)?
            }
        };
        Some(scenario.masked_if(masked).chart(step.into()))
    }

    /// The task's id, and an episode of the stock game that has not begun.
    pub fn episode(&self, options: &ResetOptions) -> Result<(String, Episode), EnvError> {
        self.stock_episode(options).map(|(task, episode)| (task.to_string(), episode))
    }

    /// The task, and an episode of the stock game that has not begun.
    pub fn stock_episode(&self, options: &ResetOptions) -> Result<(Task, Episode), EnvError> {
        let mut setup = Setup::new(&self.markets, options)?;
        setup.check_game(STOCK_GAME)?;
        Ok((setup.task, open_episode(&mut setup)?))
    }

    /// The task, and an episode of the portfolio game that has not begun.
    pub fn portfolio_episode(
        &self,
        options: &ResetOptions,
    ) -> Result<(Task, portfolio::Episode), EnvError> {
        let mut setup = Setup::new(&self.markets, options)?;
        setup.check_game(portfolio::PORTFOLIO)?;
        Ok((setup.task, portfolio::open_episode(&mut setup)?))
    }

    /// An episode of the auction game that has not begun.
    pub fn auction_episode(&self, options: &ResetOptions) -> Result<Auction, EnvError> {
        let mut setup = Setup::new(&self.markets, options)?;
        setup.check_game(Auction::NAME)?;
        Auction::open(&mut setup)
    }
}
