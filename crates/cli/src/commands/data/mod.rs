mod check;
mod fetch;
mod get;
mod import;

use std::io;
use std::path::{Path, PathBuf};

use stocker_data::Files;
use stocker_import::{Batch, Destination, Table};
use stocker_schema::text::one_line;
use tokio_util::sync::CancellationToken;

use crate::args::{DataArgs, one_of};
use crate::process::{Stopped, note, print};

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Download a public dataset, ready to play
    Get(get::Args),
    /// Add the rows of CSV, TSV, JSON, JSON Lines, xlsx or parquet files to a dataset
    Import(import::Args),
    /// Add prices from Tiingo, series from FRED, and filings and fundamentals from SEC EDGAR to a dataset
    Fetch(Box<fetch::Args>),
    /// Say what a dataset holds, and warn of gaps, impossible bars and unadjusted splits
    Check(check::Args),
    /// Write a table as CSV, oldest first
    Export {
        #[arg(value_parser = one_of(Table::ALL, Table::as_str))]
        table: Table,
        /// Only this ticker's rows
        #[arg(long)]
        ticker: Option<String>,
        #[command(flatten)]
        data: DataArgs,
    },
}

#[derive(Debug, clap::Args)]
struct DestinationArgs {
    /// The dataset's folder, which is made if need be
    #[arg(long, env = "STOCKER_DATA", value_name = "DIR")]
    data: PathBuf,
    /// Begin a new dataset as a copy of the bundled one
    #[arg(long)]
    from_bundle: bool,
    /// Let new rows take the place of stored ones that differ
    #[arg(long)]
    replace: bool,
}

impl DestinationArgs {
    fn get(&self) -> Destination<'_> {
        Destination { folder: &self.data, from_bundle: self.from_bundle, replace: self.replace }
    }

    fn save(&self, batch: &Batch, stop: &CancellationToken) -> anyhow::Result<()> {
        anyhow::ensure!(!stop.is_cancelled(), Stopped::Interrupted);
        let saved = batch.save(self.get())?;
        saved.warnings.iter().for_each(|warning| note(format_args!("warning: {warning}")));
        print_saved(&self.data, &saved.summary)
    }
}

fn print_saved(folder: &Path, summary: &[String]) -> anyhow::Result<()> {
    let folder = one_line(&folder.to_string_lossy());
    Ok(print(format_args!("Saved in {folder}\n  {}", summary.join("\n  ")))?)
}

pub(crate) async fn run(command: Command, stop: CancellationToken) -> anyhow::Result<()> {
    match command {
        Command::Import(args) => import::run(args, &stop),
        Command::Fetch(args) => fetch::run(*args, &stop).await,
        Command::Get(args) => get::run(args, &stop).await,
        Command::Check(args) => check::run(args),
        Command::Export { table, ticker, data } => {
            let files = Files::read_or_bundle(data.data.as_deref())?;
            Ok(stocker_import::export(&files, table, ticker.as_deref(), io::stdout().lock())??)
        }
    }
}
