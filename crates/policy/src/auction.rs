//! An auction's seat without a model: its offline rule, and its numbers for a learner.

use stocker_schema::auction::{AuctionAction, AuctionObservation};
use stocker_schema::text::counted;

use crate::features::BOUND;

/// A learner's prices are in units of this many ticks, the width of the usual range of limits.
const TICKS: f64 = 100.0;
/// Before any trade, the rule asks for this surplus.
const OPENING_SURPLUS: f64 = 30.0;

/// The observation's thirteen, scaled, and then four more.
pub const NAMES: [&str; 17] = [
    "time",
    "side",
    "limit",
    "mid",
    "microprice",
    "imbalance",
    "spread",
    "best_bid",
    "best_ask",
    "time_since_trade",
    "quotes",
    "deviation",
    "average_price",
    "turns_left",
    "surplus_at_average",
    "surplus_at_best_offer",
    "surplus_at_own_quote",
];

pub type Row = [f32; NAMES.len()];

pub fn row(seen: &AuctionObservation) -> Row {
    let book = &seen.features;
    let surplus = |price: Option<f64>| price.map_or(0.0, |price| seen.surplus_at(price) / TICKS);
    [
        book.time,
        book.side,
        book.limit / TICKS,
        book.mid / TICKS,
        book.microprice / TICKS,
        book.imbalance,
        book.spread / TICKS,
        book.best_bid / TICKS,
        book.best_ask / TICKS,
        book.time_since_trade / 30.0,
        book.quotes / 20.0,
        book.deviation / TICKS,
        book.average_price / TICKS,
        seen.turns_left as f64 / 10.0,
        surplus(average_price(seen)),
        surplus(seen.best_offer().map(f64::from)),
        surplus(seen.quote.map(f64::from)),
    ]
    .map(|value| (value as f32).clamp(-BOUND, BOUND))
}

/// A learner's action: the quote that would earn `margin` hundreds of ticks. From 1 on it passes.
/// Every number is then allowed, and means the same on both sides.
pub fn quote_with_margin(seen: &AuctionObservation, margin: f64) -> AuctionAction {
    AuctionAction { price: (margin < 1.0).then(|| seen.price_earning(TICKS * margin)) }
}

/// It holds out for more than the average price early in a round, and gives way as its turns run out.
pub fn rule_quote(seen: &AuctionObservation) -> (AuctionAction, String) {
    let usual = average_price(seen).map_or(OPENING_SURPLUS, |price| seen.surplus_at(price));
    let patience = seen.turns_left.saturating_sub(1) as f64 / 8.0;
    let surplus = (patience * usual).max(1.0);
    let rationale = format!(
        "asks for {surplus:.0}, with {} left in the round",
        counted(seen.turns_left as usize, "turn")
    );
    (AuctionAction { price: Some(seen.price_earning(surplus)) }, rationale)
}

fn average_price(seen: &AuctionObservation) -> Option<f64> {
    (!seen.tape.is_empty()).then_some(seen.features.average_price)
}
