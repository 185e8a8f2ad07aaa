use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, ensure};
use stocker_council::Prompts;
use stocker_env::Settings;
use stocker_schema::text::{counted, json_line, some_of};
use stocker_train::traces::trace;
use tokio_util::sync::CancellationToken;

use crate::args::{DataArgs, EpisodeArgs};
use crate::draft::{draft_for, put_in_place};
use crate::process::{Stopped, note};
use crate::report::progress_bar;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The file of JSON Lines to make, with a line for each step
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// A folder of prompt files, each changing the built-in one of its name
    #[arg(long, env = "STOCKER_PROMPTS", value_name = "DIR")]
    prompts: Option<PathBuf>,
    #[command(flatten)]
    data: DataArgs,
    #[command(flatten)]
    episodes: EpisodeArgs,
}

pub(crate) async fn run(args: Args, stop: CancellationToken) -> anyhow::Result<()> {
    let (out, episodes) = (&args.out, args.episodes.episodes()?);
    ensure!(!out.is_file(), "{} exists already; choose another --out", out.display());
    let (catalog, prompts) =
        (args.data.catalog(Settings::default())?, Prompts::load(args.prompts.as_deref())?);
    let cannot_write = || format!("cannot write {}", out.display());
    let mut file = BufWriter::new(draft_for(out).with_context(cannot_write)?);
    let (progress, mut steps, mut failed) =
        (progress_bar(episodes.len() as u64, "episodes"), 0, Vec::new());
    for planned in &episodes {
        tokio::task::yield_now().await;
        ensure!(!stop.is_cancelled(), Stopped::Interrupted);
        let trace = trace(&catalog, &prompts, planned)?;
        if trace.success {
            steps += trace.rows.len();
            trace
                .rows
                .iter()
                .try_for_each(|row| writeln!(file, "{}", json_line(row)))
                .with_context(cannot_write)?;
        } else {
            failed.extend(
                trace.rows.first().map(|row| format!("{} with seed {}", row.task_id, row.seed)),
            );
        }
        progress.inc(1);
    }
    progress.finish_and_clear();
    ensure!(steps > 0, "every episode missed a milestone, so nothing was written");
    put_in_place(file.into_inner().with_context(cannot_write)?, out).with_context(cannot_write)?;
    note(format_args!(
        "wrote {} of {} to {}",
        counted(steps, "step"),
        counted(episodes.len() - failed.len(), "episode"),
        out.display()
    ));
    if !failed.is_empty() {
        note(format_args!(
            "left out {} that missed a milestone: {}",
            counted(failed.len(), "episode"),
            some_of(&failed, 10)
        ));
    }
    Ok(())
}
