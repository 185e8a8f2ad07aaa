use std::path::PathBuf;

use anyhow::anyhow;
use stocker_env::{Auction, Game, Games, Planner, Portfolio, Settings, Stock};
use stocker_rollout::{Replay, logged_tasks};
use stocker_schema::ResetOptions;
use stocker_schema::text::one_line;

use crate::args::{DataArgs, TermsArgs};
use crate::process::{note, print};
use crate::text_file::read_text;

/// How many small seeds are tried on a log that does not fit its own.
const SEEDS_TO_TRY: u64 = 1000;

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Give the same episode options as the run had. A task that the log repeats \
    is played with the seed counted up, as --episodes does."
)]
pub(crate) struct Args {
    /// The standard output of stocker-inference, or - to read it from standard input
    log: PathBuf,
    #[command(flatten)]
    data: DataArgs,
    #[command(flatten)]
    terms: TermsArgs,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<()> {
    let log = read_text(&args.log, u64::MAX)?;
    let (games, terms) = (&Games::built_in(), &args.terms.options()?);
    match (Planner { games, terms }).game_of(&logged_tasks(&log))? {
        Portfolio::NAME => verify_all::<Portfolio>(args, &log, terms),
        Auction::NAME => verify_all::<Auction>(args, &log, terms),
        _ => verify_all::<Stock>(args, &log, terms),
    }
}

fn verify_all<G: Game>(args: &Args, log: &str, terms: &ResetOptions) -> anyhow::Result<()> {
    let replays = Replay::<G>::all_in(log, Planner { games: &Games::built_in(), terms })?;
    let catalog = args.data.catalog(Settings::default())?;
    for replay in replays {
        let task = one_line(&replay.logged.task_id);
        let verdict =
            replay.check(&catalog, SEEDS_TO_TRY).map_err(|why| anyhow!("{task}: {why}"))?;
        print(format_args!("{task}: {verdict}"))?;
    }
    note("The votes, the model's name and who chose the orders cannot be checked.");
    Ok(())
}
