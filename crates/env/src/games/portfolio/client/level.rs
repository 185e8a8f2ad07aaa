//! What each level of client has, and the terms under which its mandates can be met.

use stocker_market::sim::Level;
use stocker_schema::Invalid;
use stocker_schema::mandate::{MandateLevel, Phase};
use stocker_schema::portfolio::Terms;

/// On average.
const FEWEST_DAYS_IN_A_PHASE: usize = 21;
/// Of a trade's value. Were trading dearer, a fine could cost less than its cure.
const MOST_COSTS: f64 = 0.004;
const MOST_FEE_PER_SHARE: f64 = 0.02;
/// Of the starting cash.
const MOST_MIN_FEE: f64 = 1e-4;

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

pub(in crate::games::portfolio) fn check_terms(terms: &Terms) -> Result<(), Invalid> {
    let too_dear = |name, value: f64, bound: String| {
        let msg = format!(
            "must be at most {bound} with a client, or a fine could cost less than its cure"
        );
        Err(Invalid::field(name, msg, value))
    };
    let Terms { fee_rate, slippage, fee_per_share, min_fee, starting_cash, .. } = *terms;
    if !terms.fractional {
        let msg = "must be true with a client, since whole shares cannot meet every mandate";
        Err(Invalid::field("fractional", msg, false))
    } else if fee_rate + slippage > MOST_COSTS {
        too_dear("fee_rate", fee_rate, format!("{MOST_COSTS}, together with slippage,"))
    } else if fee_per_share > MOST_FEE_PER_SHARE {
        too_dear("fee_per_share", fee_per_share, MOST_FEE_PER_SHARE.to_string())
    } else if min_fee > MOST_MIN_FEE * starting_cash {
        too_dear("min_fee", min_fee, format!("{MOST_MIN_FEE} times starting_cash"))
    } else {
        Ok(())
    }
}
