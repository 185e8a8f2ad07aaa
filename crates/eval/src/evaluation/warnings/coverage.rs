//! The days of a span that were not played, and those whose place in it a reader should know.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Serialize;
use stocker_env::{PlannedEpisode, Scope, Span, Task, parse_date};
use stocker_market::{Date, Stock};
use stocker_schema::Split;
use stocker_schema::text::{counted, some_of};

use crate::evaluation::measure::{EpisodeFacts, Measured};
use crate::evaluation::run::Run;

/// With fewer bars than this, over a tenth of all returns fall between episodes.
const SHORT_EPISODE: usize = 10;
const MOST_NAMED: usize = 20;
/// A move of this size between two episodes is named.
const LARGE_MOVE: f64 = 0.1;

/// Bars of one stock, in a row, that no episode held.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Unplayed {
    pub ticker: String,
    pub from: Date,
    pub until: Date,
    pub bars: usize,
}

/// The bars of each stock's episodes, in order.
fn played(measured: &Measured) -> BTreeMap<&str, Vec<Range<usize>>> {
    let mut played: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for real in measured.episodes.iter().flat_map(|facts| &facts.real) {
        played.entry(real.stock.ticker.as_str()).or_default().push(real.bars.clone());
    }
    played.values_mut().for_each(|ranges| ranges.sort_by_key(|range| range.start));
    played
}

/// It is worked out from what was played, so that no way of choosing episodes can hide a bar.
pub(crate) fn unplayed(run: &Run<'_>, measured: &Measured) -> Vec<Unplayed> {
    let Some(Scope { stocks, span, gap, .. }) = &run.plan.scope else { return Vec::new() };
    let (played, mut unplayed) = (played(measured), Vec::new());
    for stock in stocks {
        let mut add = |bars: Range<usize>| {
            let bars = stock.bars().get(bars).unwrap_or_default();
            unplayed.extend(bars.first().zip(bars.last()).map(|(first, last)| Unplayed {
                ticker: stock.ticker.clone(),
                from: first.date,
                until: last.date,
                bars: bars.len(),
            }));
        };
        let Range { start: mut next, end } = span.bars_of(stock);
        for bars in played.get(stock.ticker.as_str()).into_iter().flatten() {
            add(next..bars.start);
            next = next.max(bars.end);
        }
        add(next..end);
        add(gap.map_or(0..0, |gap| gap.bars_of(stock)));
    }
    unplayed
}

pub(super) fn warnings(run: &Run<'_>, measured: &Measured, unplayed: &[Unplayed]) -> Vec<String> {
    let Some(scope) = &run.plan.scope else { return Vec::from_iter(in_training(run, measured)) };
    let (in_span, in_gap): (Vec<_>, Vec<_>) =
        unplayed.iter().partition(|bars| bars.from <= scope.span.last);
    let gap = (!in_gap.is_empty()).then(|| {
        format!("The days that part this split from the next were not played: {}. To play them, choose the span with --from and --until alone.", by_stock(&in_gap))
    });
    let rest = (!in_span.is_empty()).then(|| {
        let count = counted(in_span.iter().map(|bars| bars.bars).sum(), "bar");
        format!(
            "{count} of the span went unplayed, {}: {}. `unplayed` in summary.json lists them all.",
            causes(run, measured, &in_span),
            by_stock(&in_span)
        )
    });
    let others = [
        clipped(run, scope),
        absent(run, scope),
        began_late(run, scope),
        ended(scope).filter(|_| !run.plan.is_portfolio()),
        short_episodes(measured),
        moves_between(measured, scope),
        in_training(run, measured),
    ];
    [rest, gap].into_iter().chain(others).flatten().collect()
}

fn causes(
    Run { manifest, catalog, plan, .. }: &Run<'_>,
    measured: &Measured,
    unplayed: &[&Unplayed],
) -> String {
    let spec = &manifest.spec;
    let is_shortened = spec.options.steps.is_some()
        && measured.episodes.iter().any(|facts| facts.task.split().is_some());
    let has_undrawn = |split| {
        catalog.split_tasks(split).last().is_some_and(|task| !catalog.is_drawn(&task.task_id))
    };
    let causes = [
        (
            plan.scope.as_ref().is_some_and(Scope::has_warm_up),
            "the train split keeps each stock's first bars as history (leave out --split to play them)",
        ),
        (plan.is_portfolio(), "a portfolio has only the stocks that trade at its first close"),
        (
            plan.episodes.first().is_some_and(PlannedEpisode::has_a_client),
            "a period that is too short for the client is left out",
        ),
        (spec.episodes.is_some(), "--episodes limits the episodes"),
        (
            is_shortened,
            "--steps shortens a split's tasks (add --from to cut all of the span that short)",
        ),
        (
            spec.options.steps.is_some()
                && spec.options.ticker.is_some()
                && manifest.from.is_none(),
            "--steps ends the window",
        ),
        (
            unplayed.iter().any(|run| run.bars == 1),
            "a bar that is alone in its period has no return",
        ),
        (manifest.shard.is_some(), "this is one shard"),
        (
            manifest.format_version == 1 && spec.options.split.is_some_and(has_undrawn),
            "the run has only windows that a stock completed, which flatters holding (a new run of the whole split has the rest)",
        ),
    ];
    let causes: Vec<_> =
        causes.into_iter().filter_map(|(holds, cause)| holds.then_some(cause)).collect();
    format!(
        "since {}",
        if causes.is_empty() {
            "each is alone in its period".to_owned()
        } else {
            causes.join(", and ")
        }
    )
}

/// Stocks that lack the same days are named together.
fn by_stock(unplayed: &[&Unplayed]) -> String {
    let mut groups: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for runs in unplayed.chunk_by(|a, b| a.ticker == b.ticker) {
        let bars: usize = runs.iter().map(|run| run.bars).sum();
        groups
            .entry((runs[0].from, runs[runs.len() - 1].until, bars))
            .or_default()
            .push(&runs[0].ticker);
    }
    let each = groups.iter().map(|((from, until, bars), tickers)| {
        format!(
            "{} ({} from {from} to {until})",
            some_of(tickers, MOST_NAMED),
            counted(*bars, "bar")
        )
    });
    some_of(each, MOST_NAMED)
}

/// A few days may be a weekend or another market's holiday.
fn is_well_before(day: Date, other: Date) -> bool {
    other.duration_since(day).as_hours() > 5 * 24
}

fn clipped(Run { manifest, .. }: &Run<'_>, Scope { span, gap, .. }: &Scope) -> Option<String> {
    let [from, until] =
        [&manifest.from, &manifest.spec.options.until].map(|day| parse_date(day.as_deref()?));
    let (Span { first, last }, end) = (span, gap.unwrap_or(*span).last);
    let is_clipped = from.is_some_and(|from| is_well_before(from, *first))
        || until.is_some_and(|until| is_well_before(end, until));
    let source = manifest
        .spec
        .options
        .split
        .map_or("dataset".to_owned(), |split| format!("{} split", split.as_str()));
    is_clipped.then(|| {
        format!("Of the days that were asked for, the {source} has only {first} to {last}.")
    })
}

fn absent(run: &Run<'_>, Scope { stocks, span, .. }: &Scope) -> Option<String> {
    let absent = some_of(
        stocks.iter().filter(|stock| span.bars_of(stock).is_empty()).map(|stock| &stock.ticker),
        MOST_NAMED,
    );
    let was_named = !run.manifest.tickers.is_empty();
    (was_named && !absent.is_empty()).then(|| {
        format!("There are no bars of {absent} on those days, so nothing was played there.")
    })
}

fn began_late(run: &Run<'_>, Scope { stocks, span, .. }: &Scope) -> Option<String> {
    let late = stocks.iter().filter_map(|stock| {
        let first = stock.bars().get(span.bars_of(stock))?.first()?.date;
        is_well_before(span.first, first).then(|| format!("{} on {first}", stock.ticker))
    });
    let late = some_of(late, MOST_NAMED);
    (run.manifest.from.is_some() && !late.is_empty())
        .then(|| format!("These stocks' bars begin after the span does: {late}."))
}

fn ended(Scope { stocks, span, .. }: &Scope) -> Option<String> {
    let last_bar = |stock: &Stock| {
        stock.bars().get(span.bars_of(stock)).and_then(<[_]>::last).map(|bar| bar.date)
    };
    let is_early = |last: &Date| is_well_before(*last, span.last);
    let ended = stocks.iter().filter_map(|stock| {
        Some(format!("{} on {}", stock.ticker, last_bar(stock).filter(is_early)?))
    });
    let ended = some_of(ended, MOST_NAMED);
    (!ended.is_empty()).then(|| format!("These stocks' bars stop before the span does, and each is valued at its last close: {ended}."))
}

/// Each episode begins in cash, so nobody holds the stock from one's last close to the next one's first.
fn short_episodes(measured: &Measured) -> Option<String> {
    let (count, bars) =
        (measured.episodes.len(), measured.episodes.iter().map(|facts| facts.steps).sum::<usize>());
    (measured.periods.len() > 1 && bars < SHORT_EPISODE * count).then(|| {
        let share = 100.0 * count as f64 / bars as f64;
        format!("An episode of N days holds N − 1 returns, so {share:.0}% of these days' returns were held by nobody. Raise --steps, or use --walk-forward.")
    })
}

fn moves_between(measured: &Measured, scope: &Scope) -> Option<String> {
    let (played, mut moves) = (played(measured), Vec::new());
    for stock in &scope.stocks {
        let (bars, in_span) = (stock.bars(), scope.span.bars_of(stock));
        let episodes = played.get(stock.ticker.as_str()).map_or(&[][..], Vec::as_slice);
        let is_held = |day| episodes.iter().any(|held| held.start < day && day < held.end);
        for day in in_span.start.max(scope.warm_up) + 1..in_span.end {
            let change = bars[day].close / bars[day - 1].close - 1.0;
            if change.abs() >= LARGE_MOVE && !is_held(day) {
                moves.push((change, &stock.ticker, bars[day].date));
            }
        }
    }
    moves.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
    let named = moves
        .iter()
        .map(|(change, ticker, day)| format!("{ticker} {:+.0}% on {day}", 100.0 * change));
    (!moves.is_empty()).then(|| {
        format!("Large moves came between episodes, when nobody holds the stock: {}. --walk-forward holds through them.", some_of(named, 5))
    })
}

fn in_training(run: &Run<'_>, measured: &Measured) -> Option<String> {
    let Span { last, .. } = run.catalog.split_span(Split::Train)?;
    let has_no_split = run.manifest.spec.options.split.is_none();
    let is_early = |(facts, _): (&EpisodeFacts, _)| {
        matches!(facts.task, Task::Custom | Task::Listed { .. }) && facts.span.first <= last
    };
    (has_no_split && measured.real().any(is_early)).then(|| {
        format!("The days up to {last} are in the train split, and are no fair test of what was trained or tuned on it. --split test has later ones.")
    })
}
