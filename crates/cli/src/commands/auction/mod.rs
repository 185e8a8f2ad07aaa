//! `stocker auction`: an experiment among robots.

mod args;
mod mixes;
mod terms;

use anyhow::Context;
use stocker_eval::experiment::{Experiment, Summary, sections};
use tokio_util::sync::CancellationToken;

pub(crate) use self::args::Args;
use crate::process::{Stopped, note};
use crate::report::{progress_bar, show_results, warn_of_damaged_journal};

pub(crate) fn run(args: &Args, stop: &CancellationToken) -> anyhow::Result<()> {
    let finished = play(args, stop);
    if finished.is_err() && stop.is_cancelled() {
        return Err(Stopped::Interrupted).context("run the same command again to resume");
    }
    let summary = finished?;
    show_results(&summary.played, sections(&summary), &summary.warnings)?;
    note(format_args!("The report is {}", args.out.join("report.html").display()));
    Ok(())
}

fn play(args: &Args, stop: &CancellationToken) -> anyhow::Result<Summary> {
    let is_stopped = || stop.is_cancelled();
    if !args.merge.is_empty() {
        return Ok(Experiment::merge(&args.merge, &args.out)?.finish(&is_stopped)?);
    }
    let mut experiment = Experiment::open(args.plan()?, &args.out)?;
    let (played, sessions) = experiment.progress();
    if played < sessions {
        warn_of_damaged_journal(experiment.damaged_lines());
    }
    if played > 0 {
        note(format_args!("Resuming: {played} of {sessions} sessions were played before."));
    }
    let progress = progress_bar((sessions - played) as u64, "sessions");
    let outcome = experiment.play(args.threads(), &is_stopped, || progress.inc(1));
    progress.finish_and_clear();
    outcome?;
    Ok(experiment.finish(&is_stopped)?)
}
