//! Holds a step's orders to the mandates that bind.
//!
//! Weights are judged as the orders leave them, at the close that the agent saw. So no move of the
//! market breaks such a rule before the agent has had a step to mend it.

use std::collections::VecDeque;

use stocker_schema::mandate::{Breach, Rule, TURNOVER_DAYS, opened};

use super::limits::Standing;

/// A rule is met to within this weight.
pub(super) const TOLERANCE: f64 = 0.001;
/// Of the value, for each breach on each step.
pub(super) const FLAT_FINE: f64 = 0.0005;
/// Of the excess. It is several times what the best forecast expects of a stock in a day.
pub(super) const FINE_RATE: f64 = 0.01;
/// A purchase is fined once, and then earns for weeks.
pub(super) const TURNOVER_FINE_RATE: f64 = 0.1;
/// Of the value, on the step that passes a limit on drawdown. The risk that led there has earned for weeks too.
pub(super) const PASSING_FINE: f64 = 0.1;
/// Of the value, on one step. What is left stays owed.
pub(super) const MOST_WITHDRAWN: f64 = 0.5;

/// An exclusion allows only rounding error, since among many stocks the usual tolerance is a whole position.
fn tolerance(rule: &Rule) -> f64 {
    if matches!(rule, Rule::Exclusion { .. }) { 1e-9 } else { TOLERANCE }
}

/// One step, before its fines. All its standings have the same rules.
pub(super) struct Case<'a> {
    pub before: Standing<'a>,
    pub after: Standing<'a>,
    /// The shares that the step ended with. A stock is tradable here if it was when the market was last open.
    pub lasting: Standing<'a>,
    /// The market was closed to the step's orders, as it is on a weekend beside a coin.
    pub is_closed: bool,
    /// The value and the adjusted value, at the close that the agent saw.
    pub value: f64,
    pub adjusted_value: f64,
    /// The step's return, and the part of it that came from halted stocks.
    pub gain: f64,
    pub halted_gain: f64,
}

/// What the rules remember from step to step.
#[derive(Clone, Debug, Default)]
pub(super) struct Judge {
    /// Of the adjusted value, while a limit on drawdown binds.
    peak: Option<f64>,
    /// What each of the last steps opened, while a limit on turnover binds.
    purchases: VecDeque<f64>,
    /// The weight for which the step before was fined, under the rules that weights alone decide.
    neglected: f64,
    /// Each rule with its exposure, when the market was last open.
    left_open: Vec<(Rule, f64)>,
}

impl Judge {
    /// The breaches, and the cash that the client may take.
    pub fn hear(&mut self, case: &Case<'_>) -> (Vec<Breach>, f64) {
        let (peak, mut purchases) = (self.peak.take(), std::mem::take(&mut self.purchases));
        let [mut free, mut most_free] =
            case.after.free_cash().map(|share| share.min(MOST_WITHDRAWN));
        let (mut breaches, mut withdrawal, mut neglected) = (Vec::new(), 0.0, 0.0);
        for rule in case.after.rules {
            let (mut flat, mut rate) = (FLAT_FINE, FINE_RATE);
            let excess = match *rule {
                Rule::Drawdown { max_drawdown } => {
                    let [was_beyond, is_beyond] = self.follow_drawdown(case, peak, max_drawdown);
                    flat += if was_beyond { 0.0 } else { PASSING_FINE };
                    if is_beyond { self.exposure(case, rule) } else { 0.0 }
                }
                Rule::Turnover { max_turnover } => {
                    rate = TURNOVER_FINE_RATE;
                    self.beyond_turnover(case, std::mem::take(&mut purchases), max_turnover)
                }
                Rule::Withdrawal { amount } => {
                    let share = amount / case.value;
                    let excess = share.min(most_free) - free;
                    let paid =
                        if share <= free + TOLERANCE { amount } else { free.max(0.0) * case.value };
                    withdrawal += paid;
                    (free, most_free) = (free - paid / case.value, most_free - paid / case.value);
                    excess
                }
                _ => {
                    let excess = self.exposure(case, rule);
                    neglected += if excess > tolerance(rule) { excess } else { 0.0 };
                    excess
                }
            };
            if excess > tolerance(rule) {
                breaches.push(Breach {
                    rule: rule.clone(),
                    excess,
                    fine: case.value * (flat + rate * excess),
                });
            }
        }
        self.neglected = neglected;
        if !case.is_closed {
            self.left_open = case
                .after
                .rules
                .iter()
                .map(|rule| (rule.clone(), case.after.exposure(rule)))
                .collect();
        }
        (breaches, withdrawal)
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

    /// A closed market is no halt. What the agent left when it closed still counts, unless that has been mended.
    fn exposure(&self, case: &Case<'_>, rule: &Rule) -> f64 {
        let left = self.left_open.iter().find(|(earlier, _)| case.is_closed && earlier == rule);
        let unmended = left.map_or(0.0, |(_, left)| left.min(case.lasting.exposure(rule)));
        case.after.exposure(rule).max(unmended)
    }

    /// Whether the account is beyond the limit, before the step and after it.
    fn follow_drawdown(&mut self, case: &Case<'_>, peak: Option<f64>, limit: f64) -> [bool; 2] {
        let before = peak.unwrap_or(0.0).max(case.adjusted_value);
        // What a halted stock loses lowers the peak too, since nobody could have sold it.
        let after = before + case.adjusted_value * case.halted_gain.min(0.0);
        self.peak = Some(after);
        [(1.0, before), (1.0 + case.gain, after)]
            .map(|(growth, peak)| case.adjusted_value * growth < (1.0 - limit) * peak)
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
        let stocks = before.holdings.iter().zip(&after.holdings).zip(&case.lasting.holdings);
        let bought = stocks.map(|((held, ordered), lasting)| {
            opened(held.weight, ordered.weight).min(opened(held.weight, lasting.weight))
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
