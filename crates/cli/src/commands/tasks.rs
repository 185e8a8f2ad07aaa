use anyhow::ensure;
use stocker_env::Settings;
use stocker_env::sim::Level;
use stocker_schema::text::{json_line, some_of};
use stocker_schema::{Regime, Split, TaskFilter, TaskInfo};

use crate::args::{DataArgs, one_of};
use crate::process::{note, print};
use crate::report::table;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Only this split's tasks [default: the named tasks and every split's]
    #[arg(long, value_parser = one_of(Split::ALL, Split::as_str))]
    split: Option<Split>,
    /// Only this stock's tasks
    #[arg(long)]
    ticker: Option<String>,
    /// Only the tasks whose market went this way
    #[arg(long, value_parser = one_of(Regime::ALL, Regime::as_str))]
    regime: Option<Regime>,
    /// At most this many
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// One JSON object a line, instead of a table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    data: DataArgs,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<()> {
    let catalog = args.data.catalog(Settings::default())?;
    if let Some(ticker) = &args.ticker {
        ensure!(catalog.dataset().find(ticker).is_some(), "the dataset has no stock {ticker:?}");
    }
    let filter = TaskFilter { ticker: args.ticker.clone(), regime: args.regime };
    let tasks = catalog
        .tasks()
        .filter(|task| filter.admits(task) && args.split.is_none_or(|s| task.split == Some(s)));
    let tasks: Vec<_> = tasks.collect();
    let shown = tasks.iter().take(args.limit.unwrap_or(usize::MAX));
    if args.json {
        return Ok(shown.map(json_line).try_for_each(print)?);
    }
    let row = |task: &TaskInfo| {
        let TaskInfo { task_id, ticker, start, end, regime, .. } = task.clone();
        [task_id, ticker, start, end, regime.as_str().to_owned()]
    };
    let count = shown.len();
    print(table(["task", "ticker", "start", "end", "regime"], 5, shown.map(row)))?;
    let simulated = Level::ALL.map(Level::task_id).join(", ");
    let others = some_of(catalog.games().listed_tasks(), usize::MAX);
    note(format_args!(
        "{count} of {} tasks. Simulated, with a market for each seed: {simulated}\nOf other games: {others}",
        tasks.len()
    ));
    Ok(())
}
