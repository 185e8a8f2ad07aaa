//! `stocker eval`, as a command and as a call from a program that has agents of its own.

mod args;
mod embedded;
mod stages;

use anyhow::{Context, bail, ensure};
use stocker_env::Settings;
use stocker_eval::evaluation::{Summary, sections};
use stocker_schema::text::one_line;
use tokio_util::sync::CancellationToken;

pub(crate) use self::args::Args;
pub use self::embedded::Request;
pub use self::stages::Host;
use self::stages::{Finished, evaluate};
use crate::process::{Stopped, note, print};
use crate::report::table;

pub(crate) async fn run(args: Args, stop: CancellationToken) -> anyhow::Result<()> {
    let (catalog, files) = args.data.open(Settings::default())?;
    let finished = evaluate(&args, catalog, &files, None, &stop).await;
    if finished.is_err() && stop.is_cancelled() {
        return Err(Stopped::Interrupted).context("run the same command again to resume");
    }
    let Finished { summary, answered, .. } = finished?;
    show(&summary)?;
    note(format_args!("The report is {}", args.out.join("report.html").display()));
    if let Some(failure) = summary.failed.first() {
        bail!("{}", one_line(&failure.cause));
    }
    ensure!(summary.gate.is_none_or(|gate| gate.passed), Stopped::GateFailed);
    Ok(answered?)
}

fn show(summary: &Summary) -> std::io::Result<()> {
    print(format_args!("{}\n", one_line(&summary.evaluated)))?;
    for section in sections(summary).into_iter().filter(|section| !section.is_detail) {
        print(format_args!(
            "{}. {}\n{}\n",
            one_line(&section.title),
            section.note,
            table(section.header, 1, section.rows)
        ))?;
    }
    summary
        .warnings
        .iter()
        .for_each(|warning| note(format_args!("warning: {}", one_line(warning))));
    print(one_line(&summary.conclusion))
}
