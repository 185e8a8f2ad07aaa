//! `stocker-inference`: the council plays episodes, and standard output gets the graders' lines.

mod contest;
mod dry_run;
mod env_source;
mod output;
mod play;
mod summary;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::ensure;
use clap::Parser;
use stocker_council::{AbstentionWatch, Council};
use stocker_env::{Auction, Game, Games, PlannedEpisode, Portfolio, Settings, Stock, Task};
use stocker_policy::RuleModerator;
use stocker_rollout::{CouncilGame, LogFormat, RemoteServer};
use tokio_util::sync::CancellationToken;

use self::contest::Entry;
use self::env_source::EnvSource;
use self::output::OutputFile;
use self::play::Inference;
use self::summary::Summary;
use crate::args::{DataArgs, EpisodeArgs, ModelArgs, one_of, variables};
use crate::process::{Stopped, note};
use crate::report::warn_of_unnamed_text;

/// Let the council play episodes, and print [START], [STEP], [COUNCIL] and [END] lines
#[derive(Debug, Parser)]
#[command(name = "stocker-inference", version)]
#[command(after_help = "Without API_BASE_URL, the model is called at http://localhost:8000/v1.")]
pub(crate) struct Args {
    /// Use the offline rules instead of a model
    #[arg(long)]
    mock: bool,
    /// Play on this Stocker server instead of in process; its key, or your token in its contest, is STOCKER_API_KEY
    #[arg(long, value_name = "URL")]
    env_url: Option<String>,
    /// Write every step to this JSON file
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// `hackathon` prints fewer decimals, and [COUNCIL] on standard error
    #[arg(long, value_name = "FORMAT", default_value = "stocker", value_parser = one_of(LogFormat::ALL, LogFormat::as_str))]
    log_format: LogFormat,
    /// Check the endpoint and count the calls that the run would make, without making them
    #[arg(long, conflicts_with_all = ["mock", "output"])]
    dry_run: bool,
    /// Episodes to play at once
    #[arg(long, value_name = "N", default_value = "16")]
    concurrency: NonZeroUsize,
    #[command(flatten)]
    data: DataArgs,
    #[command(flatten)]
    episodes: EpisodeArgs,
    #[command(flatten)]
    model: ModelArgs,
}

/// What is to be played, and on which server if not in this process.
struct Plan {
    server: Option<RemoteServer>,
    entry: Option<Entry>,
    episodes: Vec<PlannedEpisode>,
}

impl Plan {
    async fn new(args: &Args, stop: &CancellationToken) -> anyhow::Result<Self> {
        let Some(url) = &args.env_url else {
            return Ok(Self { server: None, entry: None, episodes: args.episodes.episodes()? });
        };
        ensure!(
            !args.data.has_flag(),
            "--data cannot go with --env-url: the server plays its own dataset"
        );
        let mut server = RemoteServer::new(url, variables::server_key()?.as_ref())?
            .with_patience(args.model.patience());
        if let Some(token) = variables::hub_token()? {
            server = server.with_proxy_token(&token)?;
        }
        let entry = stop
            .run_until_cancelled(Entry::find(&mut server))
            .await
            .ok_or(Stopped::Interrupted)??;
        ensure!(
            entry.is_none() || !args.dry_run,
            "--dry-run would use up your episodes of the contest"
        );
        let episodes = match &entry {
            Some(entry) => args.episodes.in_contest(&entry.task_id, entry.episodes_left)?,
            None => args.episodes.episodes()?,
        };
        Ok(Self { server: Some(server), entry, episodes })
    }

    fn game(&self) -> Option<&'static str> {
        let of_contest =
            self.entry.as_ref().and_then(|entry| Games::built_in().task(&entry.task_id));
        of_contest.or_else(|| self.episodes.iter().find_map(|planned| planned.task)).map(Task::game)
    }
}

pub(crate) async fn run(args: Args, stop: CancellationToken) -> anyhow::Result<()> {
    let plan = Plan::new(&args, &stop).await?;
    match plan.game() {
        Some(Portfolio::NAME) => run_game::<Portfolio>(args, plan, stop).await,
        Some(Auction::NAME) => {
            ensure!(
                !args.model.options().mock_specialists,
                "an auction has no specialists for --mock-specialists to replace"
            );
            run_game::<Auction>(args, plan, stop).await
        }
        _ => run_game::<Stock>(args, plan, stop).await,
    }
}

async fn run_game<G: CouncilGame>(
    args: Args,
    Plan { server, entry, episodes }: Plan,
    stop: CancellationToken,
) -> anyhow::Result<()> {
    let council = if args.mock {
        ensure!(
            !args.model.needs_a_model(),
            "--mock cannot go with --moderator-lora, --mock-specialists or --trace, nor with --council"
        );
        Council::mock(RuleModerator::default())
    } else {
        args.model.council()?
    };
    let episodes: Vec<_> =
        episodes.iter().map(|planned| G::options_for(&council, &planned.options)).collect();
    let env_source = match server {
        Some(server) => {
            if entry.as_ref().is_some_and(|entry| entry.under_way) {
                let played = stop.run_until_cancelled(contest::go_on::<G>(&server, &council)).await;
                played.ok_or(Stopped::Interrupted)?.map_err(|error| args.model.explain(error))?;
            }
            EnvSource::Server(server)
        }
        None => {
            let catalog = args.data.catalog(Settings::default())?;
            if episodes.iter().any(|options| options.mask()) {
                warn_of_unnamed_text(&catalog);
            }
            EnvSource::InProcess(catalog)
        }
    };
    if args.dry_run {
        let counted =
            stop.run_until_cancelled(dry_run::count::<G>(&env_source, &council, &episodes)).await;
        note(counted.ok_or(Stopped::Interrupted)?.map_err(|error| args.model.explain(error))?);
        return Ok(());
    }
    let output = args.output.as_deref().map(|path| OutputFile::begin(path, &council));
    let (mut output, mut summary, planned) =
        (output.transpose()?, Summary::default(), episodes.len());
    let (format, watch, abort) = (args.log_format, args.model.watch(), stop.child_token());
    let inference = Arc::new(Inference { env_source, council, watch, format, abort });
    let keep = |record| {
        summary.add(&record);
        output.as_mut().map_or(Ok(()), |file| file.add(&record))
    };
    let concurrency = if entry.is_some() { NonZeroUsize::MIN } else { args.concurrency };
    let played = inference.play_all::<G>(episodes, concurrency, keep).await;
    if played.printing.is_ok() {
        note(summary.table(&inference.council));
    }
    played.keeping?;
    let answered = inference.watch.iter().try_for_each(AbstentionWatch::check_at_the_end);
    let is_whole = summary.finished() == planned && answered.is_ok();
    output.map(|file| file.end(&summary, &inference.council, is_whole)).transpose()?;
    played.printing?;
    ensure!(!stop.is_cancelled(), Stopped::Interrupted);
    played.failure.map_or(Ok(()), |error| Err(args.model.explain(error)))?;
    Ok(answered?)
}
