//! The betting test promises less where a stock can jump. That matters once a policy has passed it.

use std::collections::BTreeMap;

use stocker_market::Stock;
use stocker_schema::text::some_of;

use crate::evaluation::figures::PolicyFigures;
use crate::evaluation::measure::Measured;
use crate::evaluation::policy::Role;
use crate::evaluation::verdict::Gate;
use crate::stats::{ENOUGH_EVIDENCE, LARGEST_SAFE_MOVE};

pub(super) fn jumps(
    measured: &Measured,
    policies: &[PolicyFigures],
    gate: Option<&Gate>,
) -> Option<String> {
    let competitors = policies.iter().filter(|policy| policy.role == Role::Competitor);
    let at_gate = gate.iter().flat_map(|gate| &gate.candidates);
    let has_passed = competitors
        .flat_map(|policy| [policy.vs_cash, policy.vs_buy_and_hold])
        .chain(at_gate.map(|candidate| candidate.vs_baseline))
        .any(|versus| versus.evidence >= Some(ENOUGH_EVIDENCE));
    if !has_passed {
        return None;
    }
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
