//! Chooses the episodes that a command plays.
//!
//! A run's episodes of one task differ in their seeds, which count up from the run's. The commands
//! differ only in which seeds and which tasks they take when none is named.

use std::collections::BTreeMap;

use stocker_schema::{ResetOptions, Split};

use crate::catalog::Catalog;
use crate::games::Games;
use crate::seeds::seed_in;
use crate::task::{NAMED_TASKS, Task, expand_task_ids};
use crate::window::{TASK_STEPS, Window};

/// How many seeds of a simulated task an evaluation plays, unless it is told.
const EVALUATION_SEEDS: u32 = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct PlannedEpisode {
    /// `None` if the options leave the task to the environment, or name one that is not known here.
    /// A remote server may know it, and any other environment refuses it at the reset.
    pub task: Option<Task>,
    pub options: ResetOptions,
}

impl PlannedEpisode {
    pub fn is_simulated(&self) -> bool {
        self.task.is_some_and(Task::is_simulated)
    }
}

/// Why there is nothing to play. Each says what to ask for instead.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PlanError {
    #[error("say what to play, with --split, --task or --ticker")]
    NothingChosen,
    #[error("the split has no tasks: the dataset is too short for it")]
    EmptySplit,
    #[error("--walk-forward plays a split's whole span, and takes no --steps")]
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
    /// A task's episode of that number, counted from 0. Without an id, the terms choose the task.
    pub fn episode(self, task_id: Option<&str>, number: u64) -> PlannedEpisode {
        let options = ResetOptions {
            task_id: task_id.map(str::to_owned),
            seed: Some(self.terms.seed().wrapping_add(number)),
            ..self.terms.clone()
        };
        PlannedEpisode { task: task_id.and_then(|id| self.games.task(id)), options }
    }

    /// `count` episodes of each task, with their seeds as they are given. By default the tasks are
    /// the named ones.
    pub fn for_inference(self, task_ids: &[String], count: u32) -> Vec<PlannedEpisode> {
        let ids = match task_ids {
            [] if self.terms.split.is_some() || self.terms.ticker.is_some() => vec![None],
            [] => NAMED_TASKS.map(|task| Some(task.id)).to_vec(),
            ids => expand_task_ids(ids).into_iter().map(Some).collect(),
        };
        let of_task = |id| (0..count).map(move |number| self.episode(id, number.into()));
        ids.into_iter().flat_map(of_task).collect()
    }

    /// A simulated task gets held-out seeds unless the terms name a split, and no task of a split is
    /// played twice. With `whole_spans`, a split is one long episode for each stock.
    pub fn for_evaluation(
        self,
        catalog: &Catalog,
        task_ids: &[String],
        count: Option<u32>,
        whole_spans: bool,
    ) -> Result<Vec<PlannedEpisode>, PlanError> {
        let most = count.map_or(usize::MAX, |count| count as usize);
        let episodes: Vec<_> = match (task_ids, self.terms.split, &self.terms.ticker) {
            ([], None, None) => return Err(PlanError::NothingChosen),
            ([], Some(_), _) if whole_spans && self.terms.steps.is_some() => {
                return Err(PlanError::StepsOfSpan);
            }
            ([], Some(split), _) if whole_spans => self.spans(catalog, split).take(most).collect(),
            ([], Some(split), _) => self.each_of_split(catalog, split).take(most).collect(),
            ([], None, Some(_)) => self.held_out_seeds(None, count).collect(),
            (ids, ..) => expand_task_ids(ids)
                .into_iter()
                .flat_map(|id| self.held_out_seeds(Some(id), count))
                .collect(),
        };
        if episodes.is_empty() { Err(PlanError::EmptySplit) } else { Ok(episodes) }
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
            _ if is_simulated => (Some(source), if held_out { Split::Test } else { Split::Train }),
            Some(split) if (split != Split::Train) == held_out => (None, split),
            _ if held_out => return Err(PlanError::NotHeldOut(source.to_owned())),
            _ => return Err(PlanError::HeldOut(source.to_owned())),
        };
        let mut episode = self.episode(task_id, number);
        episode.options.split = Some(split);
        Ok(episode)
    }

    fn held_out_seeds(
        self,
        task_id: Option<&str>,
        count: Option<u32>,
    ) -> impl Iterator<Item = PlannedEpisode> {
        let is_simulated = self.episode(task_id, 0).is_simulated();
        let count = count.unwrap_or(if is_simulated { EVALUATION_SEEDS } else { 1 });
        (0..count).map(move |number| {
            let mut episode = self.episode(task_id, number.into());
            if is_simulated {
                let split = self.terms.split.unwrap_or(Split::Test);
                episode.options.seed = Some(seed_in(split, episode.options.seed()));
            }
            episode
        })
    }

    /// From the task that the seed draws. Ids are in shuffled order, so any run of them is a fair sample.
    fn each_of_split(
        self,
        catalog: &Catalog,
        split: Split,
    ) -> impl Iterator<Item = PlannedEpisode> {
        let count = catalog.markets().windows(split).len();
        let first = catalog.markets().draw(split, self.terms.seed()).unwrap_or(0);
        (first..count).chain(0..first).map(move |index| {
            let task = Task::InSplit(split, index);
            let options = ResetOptions { task_id: Some(task.to_string()), ..self.terms.clone() };
            PlannedEpisode { task: Some(task), options }
        })
    }

    /// For each stock, one episode from the first day of its tasks in the split to the last.
    fn spans(self, catalog: &Catalog, split: Split) -> impl Iterator<Item = PlannedEpisode> {
        let mut spans: BTreeMap<&str, [&Window; 2]> = BTreeMap::new();
        for window in catalog.markets().windows(split) {
            let [earliest, latest] = spans.entry(&window.stock.ticker).or_insert([window; 2]);
            *earliest = std::cmp::min_by_key(*earliest, window, |window| window.first);
            *latest = std::cmp::max_by_key(*latest, window, |window| window.first);
        }
        spans.into_iter().map(move |(ticker, [earliest, latest])| {
            let options = ResetOptions {
                split: None,
                ticker: Some(ticker.to_owned()),
                start: Some(earliest.start().to_string()),
                steps: Some((latest.first - earliest.first + TASK_STEPS) as u64),
                ..self.terms.clone()
            };
            PlannedEpisode { task: Some(Task::Custom), options }
        })
    }
}
