//! Which examples to make, and the rule that keeps held-out markets out of training.

use serde::Deserialize;
use stocker_env::{Games, PlanError, PlannedEpisode, Planner, SEEDS_IN_A_SPLIT};
use stocker_rollout::RolloutError;
use stocker_schema::{ResetOptions, Split};

const MOST_EXAMPLES: usize = 1_000_000;
const MOST_FUTURES: usize = 4096;
const MOST_HOLDS: usize = 252;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    /// A simulated task, or a split of the dataset.
    pub source: String,
    /// For measuring a model. Without it, whatever is held out is refused, and with it all else.
    pub held_out: bool,
    pub count: usize,
    pub per_episode: usize,
    /// The episodes' seeds count up from this one.
    pub seed: u64,
    pub futures: usize,
    pub holds: usize,
    /// The terms of play, such as the fee and the mask. For a held-out simulated task, `split`
    /// may ask for validation's seeds in the place of test's.
    pub options: ResetOptions,
}

/// What to change in a recipe.
#[derive(Debug, thiserror::Error)]
enum RecipeError {
    #[error("count must be at most {MOST_EXAMPLES}")]
    Count,
    #[error("per_episode must be at least 1")]
    PerEpisode,
    #[error("futures must be from 1 to {MOST_FUTURES}")]
    Futures,
    #[error("holds must be at most {MOST_HOLDS}")]
    Holds,
    #[error("seeds must stay below {SEEDS_IN_A_SPLIT}, since those from there on are held out")]
    Seeds,
    #[error("options cannot choose a market, which might be held out; the source does")]
    ChoosesMarket,
    #[error("unknown options: {}", .0.join(", "))]
    UnknownOptions(Vec<String>),
    #[error(transparent)]
    Source(#[from] PlanError),
}

impl Recipe {
    /// Its episode of that number, counted from 0.
    pub(crate) fn episode(
        &self,
        games: &Games,
        number: u64,
    ) -> Result<PlannedEpisode, RolloutError> {
        self.plan(games, number).map_err(|error| RolloutError::Other(error.to_string()))
    }

    fn plan(&self, games: &Games, number: u64) -> Result<PlannedEpisode, RecipeError> {
        self.check()?;
        let terms = ResetOptions { seed: Some(self.seed), ..self.options.clone() };
        Ok(Planner { games, terms: &terms }.for_training(&self.source, self.held_out, number)?)
    }

    fn check(&self) -> Result<(), RecipeError> {
        let ResetOptions { task_id, seed, split, ignored, .. } = &self.options;
        let picks_held_out_seeds =
            self.held_out && self.source.parse::<Split>().is_err() && *split != Some(Split::Train);
        let chooses_a_market = task_id.is_some()
            || seed.is_some()
            || (split.is_some() && !picks_held_out_seeds)
            || self.options.has_window();
        let rules = [
            (self.count <= MOST_EXAMPLES, RecipeError::Count),
            (self.per_episode > 0, RecipeError::PerEpisode),
            ((1..=MOST_FUTURES).contains(&self.futures), RecipeError::Futures),
            (self.holds <= MOST_HOLDS, RecipeError::Holds),
            (self.seed.saturating_add(self.count as u64) <= SEEDS_IN_A_SPLIT, RecipeError::Seeds),
            (!chooses_a_market, RecipeError::ChoosesMarket),
            (ignored.is_empty(), RecipeError::UnknownOptions(ignored.clone())),
        ];
        rules.into_iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, broken)| Err(broken))
    }

    /// The flags that make a command play the same episodes, of which `planned` is one.
    pub(super) fn flags(&self, planned: &PlannedEpisode) -> String {
        let task = planned.task.map(|task| format!("--task {task} ")).unwrap_or_default();
        let split = planned.options.split.unwrap_or_default().as_str();
        let mask = if self.options.mask() { " --mask" } else { "" };
        let episodes = self.count.div_ceil(self.per_episode);
        format!("{task}--split {split} --seed {} --episodes {episodes}{mask}", self.seed)
    }
}
