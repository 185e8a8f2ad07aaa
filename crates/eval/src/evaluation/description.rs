//! Says in words what was evaluated: who, on which markets, and on what terms.

use std::collections::BTreeSet;

use stocker_env::PlannedEpisode;
use stocker_schema::portfolio::Terms;
use stocker_schema::text::{counted, some_of, with_and};
use stocker_schema::{Fill, round_to};

use super::measure::{EpisodeFacts, Measured};
use super::policy::Role;
use super::run::Run;
use super::sealing::Sealing;

pub(super) fn describe(run: &Run<'_>, measured: &Measured) -> String {
    let policies = run.manifest.spec.all_policies();
    let named = policies.iter().filter(|policy| policy.role() != Role::Benchmark);
    let who = with_and(&named.map(ToString::to_string).collect::<Vec<_>>())
        .unwrap_or_else(|| "The benchmarks".to_owned());
    let markets: Vec<_> =
        [simulated(run, measured), historical(run, measured)].into_iter().flatten().collect();
    let lengths = measured.episodes.iter().map(|facts| facts.steps);
    let length = match (lengths.clone().min().unwrap_or(0), lengths.max().unwrap_or(0)) {
        (least, most) if least < most => format!("{least} to {most} days"),
        (_, all) => counted(all, "day"),
    };
    let terms = measured
        .episodes
        .first()
        .map(|facts| terms(facts.terms, run.plan.is_portfolio()))
        .unwrap_or_default();
    let episodes = counted(measured.episodes.len(), "episode");
    let client = match run.plan.episodes.iter().any(PlannedEpisode::has_a_client) {
        true => {
            " A simulated client gave mandates, and fined breaches. In the returns and the verdict, cash and buy-and-hold pay no fines, and a withdrawal is no loss."
        }
        false => "",
    };
    let sealing = Sealing::describe(run.manifest.sealed.as_ref());
    format!(
        "{who} played {episodes} of {length} on {}. {terms}{client}{sealing}",
        markets.join(", and on ")
    )
}

fn simulated(run: &Run<'_>, measured: &Measured) -> Option<String> {
    let episodes = || measured.episodes.iter().filter(|facts| facts.task.is_simulated());
    let tasks: BTreeSet<_> = episodes().map(|facts| facts.task.to_string()).collect();
    let is_held_out = |facts: &EpisodeFacts| facts.task.is_held_out(facts.seed);
    let seeds = if episodes().all(is_held_out) { "held-out" } else { "training" };
    let size = episodes()
        .next()
        .filter(|_| run.plan.is_portfolio())
        .map(|facts| format!("{} and ", facts.ticker))
        .unwrap_or_default();
    (!tasks.is_empty()).then(|| {
        format!(
            "simulated markets, not real ones ({}, with {size}{seeds} seeds)",
            some_of(&tasks, usize::MAX)
        )
    })
}

fn historical(run: &Run<'_>, measured: &Measured) -> Option<String> {
    let first = measured.real().map(|(facts, _)| facts.span.first).min()?;
    let last = measured.real().map(|(facts, _)| facts.span.last).max()?;
    let tickers: BTreeSet<_> = measured.real().map(|(_, stock)| &stock.ticker).collect();
    let options = &run.manifest.spec.options;
    let stocks = match tickers.len() {
        ..=3 => some_of(&tickers, 3),
        count => format!("{count} stocks ({})", some_of(&tickers, 10)),
    };
    let masked = if options.mask() { "masked " } else { "" };
    let split =
        options.split.map(|split| format!(", in the {} split", split.as_str())).unwrap_or_default();
    let stocks = if run.plan.is_portfolio() { format!("a portfolio of {stocks}") } else { stocks };
    Some(format!("the {masked}historical prices of {stocks}, from {first} to {last}{split}"))
}

fn terms(terms: Terms, is_portfolio: bool) -> String {
    let Terms { starting_cash, fee_per_share, min_fee, max_leverage, .. } = terms;
    let [fee, slippage, borrow, interest] =
        [terms.fee_rate, terms.slippage, terms.borrow_rate, terms.cash_yield]
            .map(|rate| round_to(100.0 * rate, 6));
    let unless_zero =
        |amount: f64, words: String| if amount == 0.0 { String::new() } else { words };
    let costs = [
        unless_zero(fee_per_share, format!(" and {fee_per_share} a share")),
        unless_zero(min_fee, format!(" (at least {min_fee} an order)")),
        unless_zero(slippage, format!(" and slippage of {slippage}%")),
    ];
    let fill = match terms.fill {
        Fill::Close => "the close",
        Fill::NextOpen => "the next open",
    };
    let common = format!(
        "Each account began with {starting_cash} in cash, paid a fee of {fee}%{}, and traded at {fill}.",
        costs.concat()
    );
    if !is_portfolio {
        return common;
    }
    format!(
        "{common} It held {} shares, {}, with a leverage of up to {max_leverage}, and {} dividends.{}{}",
        if terms.fractional { "fractional" } else { "whole" },
        if terms.shorts { "long or short" } else { "long only" },
        if terms.dividends { "with" } else { "without" },
        unless_zero(borrow, format!(" Borrowing cost {borrow}% a year.")),
        unless_zero(interest, format!(" Cash earned {interest}% a year.")),
    )
}
