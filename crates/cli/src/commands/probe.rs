use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, ensure};
use futures_util::{StreamExt, TryStreamExt, stream};
use stocker_council::{Candidates, Council, Guess, ModelOptions};
use stocker_env::{Catalog, Settings, Stock};
use stocker_rollout::{Environment, Local, RolloutError};
use stocker_schema::{ResetOptions, Split, TaskInfo};
use tokio_util::sync::CancellationToken;

use crate::args::{DataArgs, ModelArgs, one_of};
use crate::process::{Stopped, note, print};
use crate::report::{table, usage_table, warn_of_unnamed_text};

const QUESTIONS_AT_ONCE: usize = 8;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// How many tasks to ask about, each once plain and once masked
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = clap::value_parser!(u16).range(1..))]
    episodes: u16,
    /// Take them from this split [default: from each in turn]
    #[arg(long, value_parser = one_of(Split::ALL, Split::as_str))]
    split: Option<Split>,
    #[command(flatten)]
    data: DataArgs,
    #[command(flatten)]
    model: ModelArgs,
}

pub(crate) async fn run(args: Args, stop: CancellationToken) -> anyhow::Result<()> {
    let council =
        args.model.council_of(ModelOptions { mock_specialists: false, ..args.model.options() })?;
    let catalog = args.data.catalog(Settings::default())?;
    warn_of_unnamed_text(&catalog);
    let tasks = sample(&catalog, args.split, args.episodes.into());
    ensure!(!tasks.is_empty(), "the dataset is too short to have any task");
    let truth = |task: &TaskInfo| {
        let (_, episode) = catalog.stock_episode(&ResetOptions::task(&task.task_id))?;
        anyhow::Ok(Guess {
            ticker: task.ticker.clone(),
            year: episode.scenario().bar(0).date.year(),
        })
    };
    let truths = tasks.iter().map(truth).collect::<Result<Vec<_>, _>>()?;
    let candidates = Candidates {
        tickers: distinct(truths.iter().map(|truth| truth.ticker.clone())),
        years: distinct(truths.iter().map(|truth| truth.year)),
    };

    let (mut rows, mut guessed) = (Vec::new(), 0);
    for (name, mask) in [("plain", false), ("masked", true)] {
        let asked =
            stream::iter(&tasks).map(|task| ask(&catalog, &council, &candidates, task, mask));
        let guesses = stop
            .run_until_cancelled(asked.buffered(QUESTIONS_AT_ONCE).try_collect::<Vec<_>>())
            .await;
        let guesses =
            guesses.context(Stopped::Interrupted)?.map_err(|error| args.model.explain(error))?;
        let unreadable = guesses.iter().filter(|guess| guess.is_none()).count();
        guessed += guesses.len() - unreadable;
        let [stock, year] = hit_rates(&truths, guesses.iter().map(Option::as_ref));
        rows.push([name.to_owned(), percent(stock), percent(year), unreadable.to_string()]);
    }
    let [stock, year] = [candidates.tickers.len(), candidates.years.len()]
        .map(|choices| percent(1.0 / choices as f64));
    rows.push(["chance".to_owned(), stock, year, "-".to_owned()]);
    let constant_guesses =
        truths.iter().map(|guess| hit_rates(&truths, std::iter::repeat(Some(guess))));
    let [stock, year] = constant_guesses
        .fold([0.0_f64; 2], |best, rates| [best[0].max(rates[0]), best[1].max(rates[1])]);
    rows.push(["commonest answer".to_owned(), percent(stock), percent(year), "-".to_owned()]);

    let (probed, others) = council.probed_models();
    for other in others {
        note(format_args!(
            "warning: the council's model {other:?} was not probed; to probe it, give it and its \
             server as --model and --api-base-url, without --council"
        ));
    }
    print(format_args!(
        "How often {probed} named the stock and the year, in {} tasks",
        tasks.len()
    ))?;
    print(table(["input", "stock", "year", "unreadable"], 1, rows))?;
    note(format_args!("\n{}", usage_table(&council.usage())));
    ensure!(
        guessed > 0 || !args.model.stops_if_useless(),
        "no reply could be read, so these figures say nothing of the mask; see the replies with --trace"
    );
    Ok(())
}

/// Task ids are in shuffled order, so the first of each split are a fair sample of it.
fn sample(catalog: &Catalog, split: Option<Split>, count: usize) -> Vec<TaskInfo> {
    let splits = Split::ALL.into_iter().filter(|each| split.is_none_or(|split| split == *each));
    let mut ranked: Vec<_> =
        splits.flat_map(|split| catalog.split_tasks(split).take(count).enumerate()).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().take(count).map(|(_, task)| task).collect()
}

async fn ask(
    catalog: &Arc<Catalog>,
    council: &Council,
    candidates: &Candidates,
    task: &TaskInfo,
    mask: bool,
) -> Result<Option<Guess>, RolloutError> {
    let mut env = Local::<Stock>::new(Arc::clone(catalog));
    let observation = env
        .reset(&ResetOptions { mask: Some(mask), ..ResetOptions::task(&task.task_id) })
        .await?
        .observation;
    let chart = if council.wants_chart() { Some(env.chart(&observation).await?) } else { None };
    Ok(council.identify(&observation.market, chart.as_deref(), candidates).await?)
}

/// For the stock and for the year. An unreadable reply is a miss.
fn hit_rates<'a>(truths: &[Guess], guesses: impl Iterator<Item = Option<&'a Guess>>) -> [f64; 2] {
    let mut hits = [0.0; 2];
    for (truth, guess) in
        truths.iter().zip(guesses).filter_map(|(truth, guess)| Some((truth, guess?)))
    {
        hits[0] += f64::from(guess.ticker.eq_ignore_ascii_case(&truth.ticker));
        hits[1] += f64::from(guess.year == truth.year);
    }
    hits.map(|hits| hits / truths.len() as f64)
}

fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.collect::<BTreeSet<_>>().into_iter().collect()
}

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}
