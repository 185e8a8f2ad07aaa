//! Markets on which the betting test promises less. That matters once a policy has passed it.

use std::collections::{BTreeMap, BTreeSet};

use stocker_market::{Bar, Stock};
use stocker_schema::text::some_of;

use crate::evaluation::figures::PolicyFigures;
use crate::evaluation::measure::Measured;
use crate::evaluation::policy::Role;
use crate::evaluation::stats::{ENOUGH_EVIDENCE, LARGEST_SAFE_MOVE};
use crate::evaluation::verdict::Gate;

/// A share of all returns. Two exchanges' holidays stay well below it.
const MANY_OVERLAPS: f64 = 0.1;

pub(super) fn warnings(
    measured: &Measured,
    policies: &[PolicyFigures],
    gate: Option<&Gate>,
) -> Vec<String> {
    let competitors = policies.iter().filter(|policy| policy.role == Role::Competitor);
    let at_gate = gate.iter().flat_map(|gate| &gate.candidates);
    let has_passed = competitors
        .flat_map(|policy| [policy.vs_cash, policy.vs_buy_and_hold])
        .chain(at_gate.map(|candidate| candidate.vs_baseline))
        .any(|versus| versus.evidence >= Some(ENOUGH_EVIDENCE));
    if !has_passed {
        return Vec::new();
    }
    [jumps(measured), overlaps(measured)].into_iter().flatten().collect()
}

fn jumps(measured: &Measured) -> Option<String> {
    let stocks: BTreeMap<_, _> = measured.real().map(|(_, stock)| (&stock.ticker, stock)).collect();
    let has_jumped = |stock: &Stock| {
        stock
            .bars()
            .windows(2)
            .any(|pair| (pair[1].close / pair[0].close - 1.0).abs() > LARGEST_SAFE_MOVE)
    };
    let jumpy = some_of(
        stocks.into_iter().filter(|(_, stock)| has_jumped(stock)).map(|(ticker, _)| ticker),
        10,
    );
    (!jumpy.is_empty()).then(|| {
        format!("The evidence is weaker than it looks, since {jumpy} can move over 25% in a day. A policy may be paid for the risk of a jump that did not come.")
    })
}

/// A return is bet on at its last date, so one that spans another's date repeats a part of that bet.
fn overlaps(measured: &Measured) -> Option<String> {
    let returns =
        measured.real().flat_map(|(facts, stock)| stock.bars()[facts.bars.clone()].array_windows());
    let bet_dates: BTreeSet<_> = returns.clone().map(|[_, last]| last.date).collect();
    let spans_a_bet = |[first, last]: &&[Bar; 2]| {
        bet_dates.range(..last.date).next_back().is_some_and(|date| *date > first.date)
    };
    let share = returns.clone().filter(spans_a_bet).count() as f64 / returns.count().max(1) as f64;
    (share > MANY_OVERLAPS).then(|| {
        format!("The evidence is weaker than it looks, since the stocks trade on different days: {:.0}% of their returns span another's close, so one move of the market can count several times. Evaluate each calendar's stocks apart, with --tickers.", 100.0 * share)
    })
}
