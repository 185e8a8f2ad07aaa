use anyhow::ensure;
use clap::Args;
use stocker_env::{Catalog, Games, PlannedEpisode, Planner, Selection};
use stocker_schema::ResetOptions;

use super::terms::TermsArgs;

/// Which episodes to play.
#[derive(Debug, Args)]
#[command(next_help_heading = "Episodes")]
pub(crate) struct EpisodeArgs {
    /// Task ids, separated by commas; `all` is the three named tasks [default: all]
    #[arg(long, value_name = "ID", value_delimiter = ',', conflicts_with = "ticker")]
    task: Vec<String>,
    /// Play each task this many times, counting the seed up [default: 1, or in a contest all that are left]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    episodes: Option<u32>,
    #[command(flatten)]
    terms: TermsArgs,
}

impl EpisodeArgs {
    /// In the order of the log, and all of one game.
    pub fn episodes(&self) -> anyhow::Result<Vec<PlannedEpisode>> {
        let planner = Planner { games: &Games::built_in(), terms: &self.terms.options()? };
        planner.game_of(&self.task)?;
        let episodes = planner.for_inference(&self.task, self.episodes.unwrap_or(1));
        episodes.first().map(|first| planner.games.check_options(&first.options)).transpose()?;
        Ok(episodes)
    }

    /// The next of the `left` episodes of a contest of `task_id`. Its server refuses flags that change its terms.
    pub fn in_contest(&self, task_id: &str, left: u64) -> anyhow::Result<Vec<PlannedEpisode>> {
        ensure!(
            self.task.iter().all(|id| id == task_id),
            "this contest's task is {task_id:?}; leave out --task"
        );
        let count = self.episodes.map_or(left, u64::from);
        ensure!(
            count <= left,
            "--episodes must be at most {left}, which is how many you have left"
        );
        let options = ResetOptions { task_id: Some(task_id.to_owned()), ..self.terms.given()? };
        let planned =
            PlannedEpisode { task: Games::built_in().task(task_id), options, period: None };
        Ok(vec![planned; count as usize])
    }

    /// Those of [`episodes`](Self::episodes), but a split goes on to the tasks that no seed draws, as in an evaluation, and never repeats one.
    pub fn distinct_episodes(&self, catalog: &Catalog) -> anyhow::Result<Vec<PlannedEpisode>> {
        let terms = &self.terms.options()?;
        if terms.split.is_none() || !self.task.is_empty() {
            return self.episodes();
        }
        let asked = Selection { count: Some(self.episodes.unwrap_or(1)), ..Selection::default() };
        Ok(Planner { games: catalog.games(), terms }.for_evaluation(catalog, asked)?.episodes)
    }
}
