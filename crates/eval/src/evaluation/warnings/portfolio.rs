//! What a portfolio's terms made cheap, what befell its accounts, and what became of its stocks.

use std::collections::BTreeSet;

use stocker_market::Stock;
use stocker_schema::text::{counted, some_of};

use super::data::LEAST_INVESTABLE;
use crate::evaluation::figures::PolicyFigures;
use crate::evaluation::holdings::{Holdings, Stranded};
use crate::evaluation::measure::{EpisodeFacts, Measured};
use crate::evaluation::run::Run;

const MOST_NAMED: usize = 20;
/// Of the portfolio's value.
const LEAST_STRANDED: f64 = 0.005;

pub(super) fn warnings(
    run: &Run<'_>,
    measured: &Measured,
    policies: &[PolicyFigures],
) -> Vec<String> {
    let Some(first) = measured.episodes.first().filter(|_| run.plan.is_portfolio()) else {
        return Vec::new();
    };
    let accounts = policies.iter().zip(&measured.tallies);
    let accounts: Vec<_> = accounts
        .filter_map(|(policy, tally)| Some((policy.name.as_str(), tally.holdings.as_ref()?)))
        .collect();
    let borrowers = some_of(
        accounts.iter().filter(|(_, held)| held.has_borrowed).map(|(name, _)| name),
        MOST_NAMED,
    );
    let others = [
        (!borrowers.is_empty() && first.terms.borrow_rate == 0.0)
            .then(|| format!("{borrowers} borrowed shares or money for nothing. A broker charges for that; give --borrow-rate, such as 0.03.")),
        unpaid_dividends(measured, first),
        idle_cash(measured),
        left_out(run, first),
        delistings(measured),
        halts(measured),
    ];
    accounts
        .iter()
        .flat_map(|(name, held)| [ruin(name, held), stranded(name, held), refusals(name, held)])
        .flatten()
        .chain(others.into_iter().flatten())
        .collect()
}

fn ruin(name: &str, held: &Holdings) -> Option<String> {
    (held.ruined > 0).then(|| {
        format!(
            "{name} was ruined in {}. Its returns stop at the floor of 1%, which forgave it {:.0}% of one account's starting cash in all; its evidence and its alpha count the whole loss.",
            counted(held.ruined as usize, "episode"),
            100.0 * held.forgiven
        )
    })
}

fn stranded(name: &str, held: &Holdings) -> Option<String> {
    let matters =
        |position: &&Stranded| (position.weight * position.change).abs() >= LEAST_STRANDED;
    let named = |Stranded { ticker, date, weight, change }: &Stranded| {
        let (weight, change) = (100.0 * weight, 100.0 * change);
        format!("{ticker} on {date} (a weight of {weight:.0}%, and then {change:+.0}%)")
    };
    let positions = some_of(held.stranded.iter().filter(matters).map(named), MOST_NAMED);
    (!positions.is_empty()).then(|| {
        format!("{name} ended episodes in stocks that were halted or about to be delisted, and no figure counts their next move: {positions}. With --walk-forward, only the span's end cuts one off.")
    })
}

fn refusals(name: &str, held: &Holdings) -> Option<String> {
    (held.refused_by_halts > 0).then(|| {
        format!(
            "{name} had {} refused, for a stock that had no bar on the day of the order or of its fill. Such an order is not kept for later.",
            counted(held.refused_by_halts, "order")
        )
    })
}

fn unpaid_dividends(measured: &Measured, first: &EpisodeFacts) -> Option<String> {
    let has_dividends = measured.real().any(|(_, stock)| !stock.dividends.is_empty());
    (has_dividends && first.terms.shorts && !first.terms.dividends)
        .then(|| "Without dividends, a short gains from the fall on each ex-date and pays nothing for it.".to_owned())
}

fn idle_cash(measured: &Measured) -> Option<String> {
    let shares = measured
        .episodes
        .iter()
        .map(|facts| facts.investable)
        .filter(|share| *share < LEAST_INVESTABLE);
    let least = shares.clone().reduce(f64::min)?;
    Some(format!(
        "Equal weights in whole shares leave up to {:.0}% of the cash idle, and over a tenth in {} of {}, while buy-and-hold has fractions. Add --fractional, or raise --starting-cash.",
        100.0 * (1.0 - least),
        shares.count(),
        counted(measured.episodes.len(), "episode")
    ))
}

/// A span's are named among its unplayed bars.
fn left_out(run: &Run<'_>, only: &EpisodeFacts) -> Option<String> {
    if run.plan.scope.is_some() || only.real.is_empty() || !run.manifest.tickers.is_empty() {
        return None;
    }
    let held: BTreeSet<_> = only.real.iter().map(|real| &real.stock.ticker).collect();
    let stocks = run.catalog.dataset().stocks.values();
    let late = stocks
        .filter(|stock| !held.contains(&stock.ticker) && !only.span.bars_of(stock).is_empty());
    let late = some_of(late.map(|stock| &stock.ticker), MOST_NAMED);
    (!late.is_empty()).then(|| format!("These stocks did not trade at the first close, and so are not in the portfolio: {late}."))
}

fn delistings(measured: &Measured) -> Option<String> {
    let settled = |stock: &Stock| {
        let price =
            stock.delisting_price.map_or("its last close".to_owned(), |price| price.to_string());
        format!("{} after {} at {price}", stock.ticker, stock.last_date())
    };
    let ended = measured.real().filter(|(facts, stock)| stock.last_date() < facts.span.last);
    let ended = some_of(ended.map(|(_, stock)| settled(stock)), MOST_NAMED);
    (!ended.is_empty()).then(|| {
        format!("These stocks' bars end, so they were settled as delisted: {ended}. The manifest's delisting_price says what a holder really got.")
    })
}

fn halts(measured: &Measured) -> Option<String> {
    let halted = measured.halts.iter();
    let halted = halted.map(|(ticker, days)| format!("{ticker} ({})", counted(*days, "day")));
    let halted = some_of(halted, MOST_NAMED);
    (!halted.is_empty()).then(|| {
        format!(
            "These stocks lack bars, and were halted at their last close on those days: {halted}."
        )
    })
}
