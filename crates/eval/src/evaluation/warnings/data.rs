//! What the data or the terms kept a policy from doing.

use std::collections::{BTreeMap, BTreeSet};

use stocker_council::EXAMPLE_SEAT;
use stocker_env::unnamed_text_warning;
use stocker_market::{Dataset, Date, Stock};
use stocker_schema::Specialist;
use stocker_schema::text::{counted, some_of};

use crate::evaluation::measure::{EpisodeFacts, Measured};
use crate::evaluation::policy::Policy;
use crate::evaluation::run::Run;

/// Below this share of the cash in whole shares, all in is not what it says.
pub(super) const LEAST_INVESTABLE: f64 = 0.9;

/// Something odd that `stocker data check` finds.
#[derive(Clone, Debug)]
pub struct DataFinding {
    pub ticker: String,
    pub day: Date,
    pub what: String,
}

pub(super) fn warnings(
    run: &Run<'_>,
    measured: &Measured,
    findings: &[DataFinding],
) -> Vec<String> {
    let dear_shares = if run.plan.is_portfolio() { Vec::new() } else { dear_shares(measured) };
    let warnings = failed_check(measured, findings).into_iter().chain(dear_shares);
    let masked = measured.real().filter(|_| run.standing.options.mask()).map(|(_, stock)| stock);
    warnings
        .chain(unnamed_text_warning(masked))
        .chain(short_history(run, measured))
        .chain(no_text(run, measured))
        .collect()
}

/// "3 of 75 episodes (AAPL, META)", if there are any.
fn episodes_where(measured: &Measured, holds: impl Fn(&EpisodeFacts) -> bool) -> Option<String> {
    let tickers: Vec<_> =
        measured.episodes.iter().filter(|facts| holds(facts)).map(|facts| &facts.ticker).collect();
    let (count, all) = (tickers.len(), counted(measured.episodes.len(), "episode"));
    (count > 0).then(|| format!("{count} of {all} ({})", some_of(BTreeSet::from_iter(tickers), 10)))
}

fn failed_check(measured: &Measured, findings: &[DataFinding]) -> Option<String> {
    measured.real().next()?;
    let mut days: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for (facts, stock) in measured.real() {
        days.entry(&stock.ticker).or_default().push(facts.span.first..=facts.span.last);
    }
    let is_played = |DataFinding { ticker, day, .. }: &&DataFinding| {
        days.get(ticker.as_str()).is_some_and(|spans| spans.iter().any(|span| span.contains(day)))
    };
    let played: Vec<_> = findings.iter().filter(is_played).collect();
    let DataFinding { ticker, day, what } = played.first().copied().or(findings.first())?;
    Some(format!(
        "The data fails `stocker data check` in {}, {} of them on days that were played. One is {ticker} on {day}: {what}. Run that command, and mend what is wrong.",
        counted(findings.len(), "place"),
        played.len()
    ))
}

fn dear_shares(measured: &Measured) -> Vec<String> {
    let none = episodes_where(measured, |facts| facts.investable == 0.0).map(|episodes| {
        format!("One share costs more than the starting cash in {episodes}, so no policy could buy there. Raise --starting-cash.")
    });
    let few = episodes_where(measured, |facts| facts.investable > 0.0 && facts.investable < LEAST_INVESTABLE).map(|episodes| {
        format!("Whole shares leave over a tenth of the cash idle in {episodes}, for buy-and-hold too. Raise --starting-cash.")
    });
    none.into_iter().chain(few).collect()
}

fn short_history(run: &Run<'_>, measured: &Measured) -> Vec<String> {
    let spec = &run.standing;
    let lacking = |bars: usize| episodes_where(measured, |facts| facts.earlier_bars + 1 < bars);
    let remedy = "Import earlier prices, or begin later with --from.";
    let of_rule = |policy: &Policy| {
        if let Some(rule) = policy.allocation().filter(|_| run.plan.is_portfolio()) {
            let bars = rule.bars_needed(&spec.parameters);
            return Some(format!(
                "{policy} passes over a stock until it has {bars} bars, which some lack in {}. {remedy}",
                lacking(bars)?
            ));
        }
        let Policy::Baseline(rule) = policy else { return None };
        let bars = rule.bars_needed(&spec.parameters);
        Some(format!(
            "{policy} needs {bars} bars, and holds until it has them, in {}. {remedy}",
            lacking(bars)?
        ))
    };
    let asked = spec.options.history() as usize;
    let of_option = lacking(asked).map(|episodes| {
        format!("The history of {asked} bars is cut short at the start of {episodes}. {remedy}")
    });
    spec.all_policies().iter().filter_map(of_rule).chain(of_option).collect()
}

/// A company that has filed nothing for this long has no current figures.
const DAYS_OF_A_FILING: i64 = 366;

/// A specialist is named if it had nothing to read in most episodes.
fn no_text(run: &Run<'_>, measured: &Measured) -> Vec<String> {
    let seated =
        |seat: &Specialist| run.entrants.iter().any(|entrant| entrant.seats.contains(seat));
    let Dataset { macro_events, text, .. } = run.catalog.dataset();
    let has_text = |name, stock: &Stock, facts: &EpisodeFacts| {
        let (last, length) =
            (facts.span.last, facts.span.last.duration_since(facts.span.first).as_hours() / 24);
        match name {
            Specialist::News => !stock.news.recent(last, length + text.news.days).is_empty(),
            Specialist::ForumSentiment => {
                !stock.posts.recent(last, length + text.posts.days).is_empty()
            }
            Specialist::Added(_) => {
                !stock.figures.recent(last, length + DAYS_OF_A_FILING).is_empty()
            }
            _ => !macro_events.recent(last, length + text.macro_events.days).is_empty(),
        }
    };
    let readers = [
        (Specialist::News, "published headline", "news"),
        (Specialist::ForumSentiment, "post", "forums"),
        (Specialist::Geopolitics, "macro event", "macro"),
    ];
    let warning = |(name, text, table): (Specialist, &str, &str)| {
        let without =
            measured.real().filter(|(facts, stock)| !has_text(name, stock, facts)).count();
        let (name, all) = (name.as_str(), measured.real().count());
        (2 * without > all).then(|| {
            format!(
                "The {name} specialist has no {text} to read in {without} of {}. Add some with `stocker data import {table}`, or choose days that have them.",
                counted(all, if run.plan.is_portfolio() { "stock-episode" } else { "episode" })
            )
        })
    };
    let accountant = EXAMPLE_SEAT.parse().ok().filter(seated);
    let readers =
        readers.into_iter().chain(accountant.map(|seat| (seat, "filing", "fundamentals")));
    let is_simulated = measured.real().next().is_none();
    let unfed = accountant.filter(|_| is_simulated).map(|_| {
        format!("The {EXAMPLE_SEAT} specialist has nothing to read, since a simulated market has no filings.")
    });
    readers.filter(|(seat, ..)| seated(seat)).filter_map(warning).chain(unfed).collect()
}
