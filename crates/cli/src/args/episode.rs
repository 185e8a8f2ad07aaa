use clap::Args;
use stocker_env::{Catalog, Games, PlannedEpisode, Planner, Selection};

use super::terms::TermsArgs;

/// Which episodes to play.
#[derive(Debug, Args)]
#[command(next_help_heading = "Episodes")]
pub(crate) struct EpisodeArgs {
    /// Task ids, separated by commas; `all` is the three named tasks [default: all]
    #[arg(long, value_name = "ID", value_delimiter = ',', conflicts_with = "ticker")]
    task: Vec<String>,
    /// Play each task this many times, counting the seed up
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    episodes: u32,
    #[command(flatten)]
    terms: TermsArgs,
}

impl EpisodeArgs {
    /// In the order of the log, and all of one game.
    pub fn episodes(&self) -> anyhow::Result<Vec<PlannedEpisode>> {
        let planner = Planner { games: &Games::built_in(), terms: &self.terms.options()? };
        planner.game_of(&self.task)?;
        let episodes = planner.for_inference(&self.task, self.episodes);
        episodes.first().map(|first| planner.games.check_options(&first.options)).transpose()?;
        Ok(episodes)
    }

    /// The same, but a split goes on to the tasks that no seed draws, as in an evaluation, and never repeats one.
    pub fn distinct_episodes(&self, catalog: &Catalog) -> anyhow::Result<Vec<PlannedEpisode>> {
        let terms = &self.terms.options()?;
        if terms.split.is_none() || !self.task.is_empty() {
            return self.episodes();
        }
        let asked = Selection { count: Some(self.episodes), ..Selection::default() };
        Ok(Planner { games: catalog.games(), terms }.for_evaluation(catalog, asked)?.episodes)
    }
}
