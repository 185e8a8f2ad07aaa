use stocker_data::Files;
use stocker_env::{Leaks, find_leaks, unnamed_text_warning};
use stocker_market::Dataset;
use stocker_schema::text::{json_line, one_line, some_of};

use crate::args::DataArgs;
use crate::process::print;
use crate::report::table;

/// How many of a stock's telling words are listed, and how many are offered as aliases.
const MOST_WORDS: usize = 4;
const MOST_ALIASES: usize = 25;

const WHAT_DATES_IT: &str = "A mask cannot hide what happens. World events, other companies, other people and the shape of \
    the returns can still date an episode, and the words of its trade can point to a stock.";

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    data: DataArgs,
    /// Also find the words that give a stock away in masked text, and offer them as aliases
    #[arg(long)]
    mask: bool,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let files = Files::read_or_bundle(args.data.data.as_deref())?;
    let checked = stocker_import::check(&files)?;
    print(table(["table", "tickers", "rows", "range"], 1, checked.tables))?;
    checked.warnings.iter().try_for_each(|warning| print(format_args!("warning: {warning}")))?;
    if args.mask {
        print(mask_report(&files.dataset()?))?;
    } else if checked.warnings.is_empty() {
        print("Nothing odd was found.")?;
    }
    Ok(())
}

fn mask_report(dataset: &Dataset) -> String {
    let all = find_leaks(dataset);
    let unnamed = unnamed_text_warning(dataset.stocks.values().map(|stock| &**stock));
    let mut parts =
        Vec::from_iter(unnamed.map(|warning| format!("warning: {}", one_line(&warning))));
    if all.is_empty() {
        parts.push("No stock has published text, so none can leak a name.".to_owned());
    } else {
        parts.extend([leaks_table(&all), totals(&all)]);
        parts.extend(offers(&all));
    }
    parts.push(WHAT_DATES_IT.to_owned());
    format!("\n{}", parts.join("\n\n"))
}

fn leaks_table(all: &[Leaks]) -> String {
    let row = |Leaks { ticker, names, topics, observations, leaking }: &Leaks| {
        [
            ticker.clone(),
            some_of(names, MOST_WORDS),
            some_of(topics, MOST_WORDS),
            observations.to_string(),
            leaking.to_string(),
        ]
    };
    table(
        ["stock", "telling names", "other telling words", "observations", "leaks"],
        3,
        all.iter().map(row),
    )
}

fn totals(all: &[Leaks]) -> String {
    let [observations, leaking] = [|it: &Leaks| it.observations, |it: &Leaks| it.leaking]
        .map(|count| all.iter().map(count).sum::<usize>());
    let share = 100.0 * leaking as f64 / observations.max(1) as f64;
    let alone = if all.len() == 1 {
        " With one stock there is no other text to compare with, so every common name counts."
    } else {
        ""
    };
    format!(
        "{leaking} of {observations} masked observations with text ({share:.1}%) leak a name that tells their stock from the others.{alone}"
    )
}

/// As TOML, whose strings are written like JSON's.
fn offers(all: &[Leaks]) -> Option<String> {
    let offer = |Leaks { ticker, names, .. }: &Leaks| {
        let names: Vec<_> = names.iter().take(MOST_ALIASES).map(json_line).collect();
        format!("\n[stocks.{}]\naliases = [{}]", json_line(ticker), names.join(", "))
    };
    let offers: String = all.iter().filter(|leaks| !leaks.names.is_empty()).map(offer).collect();
    (!offers.is_empty()).then(|| format!("Add those that are the company's own to its aliases in manifest.toml, within its entry if it has one. Rivals and places are among them.{offers}"))
}
