//! Holds a step's orders to the mandates that bind.
//!
//! Weights are judged as the orders leave them, at the close that the agent saw. So no move of the
//! market breaks such a rule before the agent has had a step to mend it.

use std::collections::VecDeque;

use stocker_schema::mandate::{Breach, Rule, TURNOVER_DAYS, opened};

use super::limits::Standing;

/// A rule is met to within this weight.
pub(super) const TOLERANCE: f64 = 0.001;
const DUST: f64 = 1e-9;
/// Of the value, for each breach on each step.
pub(super) const FLAT_FINE: f64 = 0.0005;
/// Of the excess. It is several times what the best forecast expects of a stock in a day.
pub(super) const FINE_RATE: f64 = 0.01;
/// For what is fined once and earns for weeks: a purchase, or the risk that takes a drawdown past its limit.
pub(super) const HEAVY_FINE_RATE: f64 = 0.1;
/// Of the value, on one step. What is left stays owed.
pub(super) const MOST_WITHDRAWN: f64 = 0.5;

/// One step, before its fines. Both standings have the same rules.
pub(super) struct Case<'a> {
    pub before: Standing<'a>,
    pub after: Standing<'a>,
    /// The weights of the shares that the step ended with.
    pub lasting: &'a [f64],
    /// The value and the adjusted value, at the close that the agent saw.
    pub value: f64,
    pub adjusted_value: f64,
    /// The step's return, and the part of it that came from stocks that could not be traded.
    pub gain: f64,
    pub frozen_gain: f64,
    pub is_closed: bool,
}

/// What the rules on drawdown and turnover remember.
#[derive(Clone, Debug, Default)]
pub(super) struct Judge {
    /// Of the adjusted value, while a limit on drawdown binds.
    peak: Option<f64>,
    /// Under that limit, the weight above the floor when the market was last open.
    carried: f64,
    /// What each of the last steps opened, while a limit on turnover binds.
    purchases: VecDeque<f64>,
    /// The weight for which the step before was fined.
    neglected: f64,
}

impl Judge {
    /// The breaches, and the cash that the client may take.
    pub fn hear(&mut self, case: &Case<'_>) -> (Vec<Breach>, f64) {
        let (peak, purchases) = (self.peak.take(), std::mem::take(&mut self.purchases));
        let [mut free, mut most_free] =
            case.after.free_cash().map(|share| share.min(MOST_WITHDRAWN));
        let (mut breaches, mut withdrawal, mut neglected) = (Vec::new(), 0.0, 0.0);
        for rule in case.after.rules {
            let mut is_heavy = matches!(rule, Rule::Turnover { .. });
            let excess = match *rule {
                Rule::Drawdown { max_drawdown } => {
                    is_heavy = case.adjusted_value >= (1.0 - max_drawdown) * peak.unwrap_or(0.0);
                    self.beyond_drawdown(case, peak, max_drawdown, is_heavy)
                }
                Rule::Turnover { max_turnover } => {
                    self.beyond_turnover(case, purchases.clone(), max_turnover)
                }
                Rule::Withdrawal { amount } => {
                    let (share, excess) =
                        (amount / case.value, (amount / case.value).min(most_free) - free);
                    let paid =
                        if share <= free + TOLERANCE { amount } else { free.max(0.0) * case.value };
                    withdrawal += paid;
                    (free, most_free) = (free - paid / case.value, most_free - paid / case.value);
                    excess
                }
                _ => {
                    let excess = case.after.excess(rule).curable;
                    neglected += if excess > TOLERANCE { excess } else { 0.0 };
                    excess
                }
            };
            // Among many stocks, the tolerance would be a whole position.
            if excess > if matches!(rule, Rule::Exclusion { .. }) { DUST } else { TOLERANCE } {
                let rate = if is_heavy { HEAVY_FINE_RATE } else { FINE_RATE };
                breaches.push(Breach {
                    rule: rule.clone(),
                    excess,
                    fine: case.value * (FLAT_FINE + rate * excess),
                });
            }
        }
        self.neglected = neglected;
        (breaches, withdrawal)
    }

    pub fn carries_risk(&self) -> bool {
        self.carried > TOLERANCE
    }

    /// How much of such a limit is used.
    pub fn used(&self, rule: &Rule, adjusted_value: f64) -> Option<f64> {
        match rule {
            Rule::Drawdown { .. } => {
                Some(self.peak.map_or(0.0, |peak| (1.0 - adjusted_value / peak).max(0.0)))
            }
            Rule::Turnover { .. } => Some(self.purchases.iter().sum::<f64>() + 0.0),
            _ => None,
        }
    }

    /// Beyond the limit, all that was held above the floor is the excess, so the cure is to sell down to it.
    fn beyond_drawdown(
        &mut self,
        case: &Case<'_>,
        peak: Option<f64>,
        limit: f64,
        was_within: bool,
    ) -> f64 {
        // What a halted stock loses lowers the peak too, since nobody could have sold it.
        let excused = case.adjusted_value * case.frozen_gain.min(0.0);
        let peak = peak.unwrap_or(0.0).max(case.adjusted_value) + excused;
        self.peak = Some(peak);
        let is_beyond = case.adjusted_value * (1.0 + case.gain) < (1.0 - limit) * peak;
        let held = case.after.exposure_above_the_floor();
        if !case.is_closed {
            self.carried = held;
        }
        match (is_beyond, was_within) {
            (false, _) => 0.0,
            (true, false) => held,
            (true, true) => held.max(self.carried),
        }
    }

    /// Purchases are free as far as the market or a new deadline has put the account out of line.
    /// What the agent left out of line itself earns it nothing.
    fn beyond_turnover(
        &mut self,
        case: &Case<'_>,
        mut purchases: VecDeque<f64>,
        limit: f64,
    ) -> f64 {
        let Case { before, after, .. } = case;
        let out_of_line: f64 = before.rules.iter().map(|rule| before.excess(rule).whole).sum();
        // Only what was both ordered and kept counts, so an agent can tell from its positions what is left.
        let stocks = before.holdings.iter().zip(&after.holdings).zip(case.lasting);
        let bought = stocks.map(|((held, ordered), lasting)| {
            opened(held.weight, ordered.weight).min(opened(held.weight, *lasting))
        });
        let bought: f64 = bought.sum();
        let counted = (bought - (out_of_line - self.neglected).max(0.0)).max(0.0);
        purchases.push_back(counted);
        let excess = counted.min(purchases.iter().sum::<f64>() - limit);
        if purchases.len() == TURNOVER_DAYS {
            purchases.pop_front();
        }
        self.purchases = purchases;
        excess
    }
}
