//! Chooses the episodes that a command plays.
//!
//! A run's episodes of one task differ in their seeds, which count up from the run's. The commands
//! differ only in which seeds and which tasks they take when none is named.

use stocker_schema::{DEFAULT_STEPS, ResetOptions, Split};

use crate::calendar::Span;
use crate::catalog::Catalog;
use crate::error::EnvError;
use crate::game::Game;
use crate::games::portfolio::{PORTFOLIO, client_of};
use crate::games::{Auction, Games};
use crate::task::{NAMED_TASKS, STOCK_GAME, Task, expand_task_ids};

#[derive(Clone, Debug, PartialEq)]
pub struct PlannedEpisode {
    /// `None` if the options leave the task to the environment, or name one that is not known here.
    /// A remote server may know it, and any other environment refuses it at the reset.
    pub task: Option<Task>,
    pub options: ResetOptions,
    /// The days that it shares with the other stocks' episodes, if a span was cut into such periods.
    pub period: Option<Span>,
}

impl PlannedEpisode {
    pub fn is_simulated(&self) -> bool {
        self.task.is_some_and(Task::is_simulated)
    }

    pub fn is_portfolio(&self) -> bool {
        self.task.is_some_and(|task| task.game() == PORTFOLIO)
    }

    pub fn is_auction(&self) -> bool {
        self.task.is_some_and(|task| task.game() == Auction::NAME)
    }

    /// Whether its portfolio has a client.
    pub fn has_a_client(&self) -> bool {
        self.task.is_some_and(|task| client_of(task, &self.options).is_some())
    }

    /// The length that its options ask for, or else its task's usual one.
    pub fn asked_steps(&self) -> usize {
        self.options.steps.or(self.task.map(Task::default_steps)).unwrap_or(DEFAULT_STEPS) as usize
    }

    /// How many steps its market has, which may be fewer than an agent is told.
    pub fn true_steps(&self, catalog: &Catalog) -> Result<usize, EnvError> {
        if self.is_simulated() {
            // This spares making the market.
            return Ok(self.asked_steps());
        }
        if self.is_portfolio() {
            return Ok(catalog.portfolio_episode(&self.options)?.1.panel().days().len());
        }
        Ok(catalog.stock_episode(&self.options)?.1.scenario().steps())
    }
}

/// Why there is nothing to play. Each says what to ask for instead.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PlanError {
    #[error("say what to play, with --split, --task, --tickers or --from")]
    NothingChosen,
    #[error("the split has no tasks: the dataset is too short for it")]
    EmptySplit,
    #[error("the dataset has no stock {ticker:?}; it has {known}")]
    UnknownTicker { ticker: String, known: String },
    #[error("{0} must be a date such as 2024-01-31")]
    NotADate(&'static str),
    #[error("there is nothing to play on the days that were asked for; choose from {} to {}", .0.first, .0.last)]
    NoBars(Span),
    #[error(
        "the train split keeps each stock's first {0} bars as history, which leaves nothing to play on those days; \
         leave out --split to play them"
    )]
    OnlyWarmUp(usize),
    #[error(
        "--tickers, --from and --until choose their own episodes, and take no --task or --start; the task portfolio takes them, if it is alone"
    )]
    SpanWithTask,
    #[error("{0} and {1} are tasks of different games; play each game in a run of its own")]
    MixedGames(String, String),
    #[error("--walk-forward plays a whole span, and takes no --steps")]
    StepsOfSpan,
    #[error(
        "{0:?} is held out or unknown; train on train, sim_easy, sim_medium, sim_hard or sim_null"
    )]
    HeldOut(String),
    #[error("{0:?} is not held out; use validation, test or a simulated task")]
    NotHeldOut(String),
}

#[derive(Clone, Copy, Debug)]
pub struct Planner<'a> {
    pub games: &'a Games,
    /// The options that all the episodes share, with the first seed.
    pub terms: &'a ResetOptions,
}

impl Planner<'_> {
    /// The game of all of `task_ids`. One that is unknown counts as the stock game's.
    pub fn game_of(self, task_ids: &[String]) -> Result<&'static str, PlanError> {
        let game = |id: &String| self.games.task(id).map_or(STOCK_GAME, Task::game);
        match task_ids.array_windows().find(|[first, second]| game(first) != game(second)) {
            Some([first, second]) => Err(PlanError::MixedGames(first.clone(), second.clone())),
            None => Ok(task_ids.first().map_or(STOCK_GAME, game)),
        }
    }

    /// A task's episode of that number, counted from 0. Without an id, the terms choose the task.
    pub fn episode(self, task_id: Option<&str>, number: u64) -> PlannedEpisode {
        let options = ResetOptions {
            task_id: task_id.map(str::to_owned),
            seed: Some(self.terms.seed().wrapping_add(number)),
            ..self.terms.clone()
        };
        PlannedEpisode { task: task_id.and_then(|id| self.games.task(id)), options, period: None }
    }

    /// `count` episodes of each task, with their seeds as they are given. By default the tasks are
    /// the named ones.
    pub fn for_inference(self, task_ids: &[String], count: u32) -> Vec<PlannedEpisode> {
        let ids = match task_ids {
            [] if self.terms.split.is_some() || self.terms.has_window() => vec![None],
            [] => NAMED_TASKS.map(|task| Some(task.id)).to_vec(),
            ids => expand_task_ids(ids).into_iter().map(Some).collect(),
        };
        let of_task = |id| (0..count).map(move |number| self.episode(id, number.into()));
        ids.into_iter().flat_map(of_task).collect()
    }

    /// The episode of that number from `source`, which is a simulated task or a split. It is for
    /// training, or with `held_out` for measuring, and never for both.
    pub fn for_training(
        self,
        source: &str,
        held_out: bool,
        number: u64,
    ) -> Result<PlannedEpisode, PlanError> {
        let is_simulated = self.games.task(source).is_some_and(Task::is_simulated);
        let (task_id, split) = match source.parse().ok() {
            _ if is_simulated && held_out => {
                let split = self.terms.split.filter(|split| *split != Split::Train);
                (Some(source), split.unwrap_or(Split::Test))
            }
            _ if is_simulated => (Some(source), Split::Train),
            Some(split) if (split != Split::Train) == held_out => (None, split),
            _ if held_out => return Err(PlanError::NotHeldOut(source.to_owned())),
            _ => return Err(PlanError::HeldOut(source.to_owned())),
        };
        let mut episode = self.episode(task_id, number);
        episode.options.split = Some(split);
        Ok(episode)
    }
}
