use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::anyhow;
use stocker_env::{
    Auction, Catalog, Game, Games, PlannedEpisode, Planner, Portfolio, Settings, Stock,
};
use stocker_rollout::{LoggedEpisode, ReplayError, logged_tasks, parse_log, verify};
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
    let episodes = parse_log::<G::Protocol>(log)?;
    let catalog = args.data.catalog(Settings::default())?;
    let planner = Planner { games: catalog.games(), terms };
    let mut repeats: HashMap<&str, u64> = HashMap::new();
    for logged in &episodes {
        let repeat = repeats.entry(&logged.task_id).or_default();
        let planned = planner.episode(Some(&logged.task_id), *repeat);
        *repeat += 1;
        catalog.games().check_options(&planned.options)?;
        let task = one_line(&logged.task_id);
        let record = verify::<G>(&catalog, &planned.options, logged).map_err(|error| {
            anyhow!("{task}: {error}{}", advice::<G>(&error, &catalog, &planned, logged))
        })?;
        let verdict = match (record.steps.len(), record.finished()) {
            (0, _) => "aborted before its first step, so there is nothing to verify".to_owned(),
            (steps, false) => format!("verified, {steps} steps, aborted"),
            (steps, true) => format!("verified, {steps} steps, score {:.4}", record.score()),
        };
        print(format_args!("{task}: {verdict}"))?;
    }
    note("The votes, the model's name and who chose the orders cannot be checked.");
    Ok(())
}

fn advice<G: Game>(
    error: &ReplayError,
    catalog: &Arc<Catalog>,
    planned: &PlannedEpisode,
    logged: &LoggedEpisode<G::Protocol>,
) -> String {
    // A portfolio's action names its stocks, which other options would not have.
    let ReplayError::Differs { field: "action" | "reward" | "done", .. } = error else {
        return String::new();
    };
    let general = "\nEither the log was altered, or the run had other episode options or data.";
    if !planned.is_simulated() {
        return general.to_owned();
    }
    let fits = |seed: &u64| {
        verify::<G>(catalog, &ResetOptions { seed: Some(*seed), ..planned.options.clone() }, logged)
            .is_ok()
    };
    match (0..SEEDS_TO_TRY).find(fits) {
        Some(seed) => {
            format!("\nThis episode looks like another seed's: it verifies with seed {seed}.")
        }
        None => format!("{general} It may be another seed's: check --seed and --split."),
    }
}
