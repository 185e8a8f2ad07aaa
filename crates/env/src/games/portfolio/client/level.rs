//! What each level of client has, and the terms under which its mandates can be met.

use stocker_market::sim::Level;
use stocker_schema::Invalid;
use stocker_schema::mandate::{MandateLevel, Phase};
use stocker_schema::portfolio::Terms;

/// On average.
const FEWEST_DAYS_IN_A_PHASE: usize = 21;
/// Of a trade's value. Were trading dearer, a fine could cost less than its cure.
const MOST_COSTS: f64 = 0.004;
/// Of the starting cash, for the least fees of an order in every stock.
const MOST_MIN_FEES: f64 = 0.001;

pub(super) fn phases(level: MandateLevel) -> &'static [Phase] {
    let count = match level {
        MandateLevel::None => 0,
        MandateLevel::Easy => 2,
        MandateLevel::Medium => 3,
        MandateLevel::Hard => 4,
        MandateLevel::Flagship => 5,
    };
    &Phase::ALL[..count]
}

/// The shortest episode that a client of that level can be given.
pub fn fewest_steps(level: MandateLevel) -> usize {
    FEWEST_DAYS_IN_A_PHASE * phases(level).len()
}

pub(super) fn lists_its_mandates(level: MandateLevel) -> bool {
    level < MandateLevel::Hard
}

/// The simulator's level in the mandate task of that level.
pub(in crate::games::portfolio) fn market_of(level: MandateLevel) -> Level {
    if level == MandateLevel::Easy { Level::Easy } else { Level::Medium }
}

pub(in crate::games::portfolio) fn check_steps(
    level: MandateLevel,
    steps: usize,
) -> Result<(), Invalid> {
    let fewest = fewest_steps(level);
    let refusal = || {
        let msg = format!(
            "must be at least {fewest} for a client of the level {}, and the episode has {steps}",
            level.as_str()
        );
        Invalid::field("steps", msg, steps)
    };
    (steps >= fewest).then_some(()).ok_or_else(refusal)
}

/// `cheapest` is the lowest price that any of the `stocks` begins at.
pub(in crate::games::portfolio) fn check_terms(
    terms: &Terms,
    stocks: usize,
    cheapest: f64,
) -> Result<(), Invalid> {
    let Terms { fee_rate, slippage, fee_per_share, min_fee, starting_cash, .. } = *terms;
    let mut costs = [
        ("fee_rate", fee_rate, fee_rate),
        ("slippage", slippage, slippage),
        ("fee_per_share", fee_per_share, fee_per_share / cheapest),
    ];
    costs.sort_by(|(.., first), (.., second)| second.total_cmp(first));
    let most_min_fee = MOST_MIN_FEES * starting_cash / stocks as f64;
    if !terms.fractional {
        let msg = "must be true with a client, since whole shares cannot meet every mandate";
        Err(Invalid::field("fractional", msg, false))
    } else if costs.iter().map(|(.., share)| share).sum::<f64>() > MOST_COSTS {
        let msg = format!(
            "is too high for a client, since a fine could cost less than its cure; fee_rate, slippage and \
             fee_per_share together may be {MOST_COSTS} of a trade's value, at a price of {cheapest}"
        );
        Err(Invalid::field(costs[0].0, msg, costs[0].1))
    } else if min_fee > most_min_fee {
        let msg = format!(
            "must be at most {most_min_fee} for a client with this cash and this many stocks"
        );
        Err(Invalid::field("min_fee", msg, min_fee))
    } else {
        Ok(())
    }
}
