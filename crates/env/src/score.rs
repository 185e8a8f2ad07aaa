//! An episode's score: its growth, placed between the worst and the best that hindsight could do.

use libm::log;

use crate::costs::{Costs, Quote};

/// Graders refuse a score of exactly 0 or 1.
pub const MIN_SCORE: f64 = 0.001;
pub(crate) const MAX_SCORE: f64 = 0.999;

/// The least and the most log growth that any policy can reach.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub worst: f64,
    pub best: f64,
}

/// The two states of the dynamic programme: the extreme reachable all in cash, and all in shares.
#[derive(Clone, Copy)]
struct ExtremeWealth<const BEST: bool> {
    cash: f64,
    /// Fractional.
    shares: f64,
}

impl<const BEST: bool> ExtremeWealth<BEST> {
    /// Before the first fill there are no shares, so they stand at a number that is never picked.
    fn new(cash: f64) -> Self {
        Self { cash, shares: if BEST { 0.0 } else { f64::INFINITY } }
    }

    fn pick(a: f64, b: f64) -> f64 {
        let is_better = if BEST { a > b } else { a < b };
        if is_better { a } else { b }
    }

    fn trade(&mut self, price: f64, costs: Costs, slippage_rate: f64) {
        let sold = costs.proceeds(self.shares * price, slippage_rate);
        let bought = self.cash / costs.outlay(price, slippage_rate);
        (self.cash, self.shares) = (Self::pick(sold, self.cash), Self::pick(bought, self.shares));
    }

    fn value(&self, price: f64) -> f64 {
        Self::pick(self.shares * price, self.cash)
    }
}

impl Bounds {
    /// The best trader pays no impact, which small orders could avoid. The worst pays that of the
    /// largest order that anyone could place. So no policy falls outside.
    pub(crate) fn hindsight(
        fills: impl Iterator<Item = Quote>,
        last_close: f64,
        cash: f64,
        costs: Costs,
    ) -> Self {
        let (mut best, mut worst) =
            (ExtremeWealth::<true>::new(cash), ExtremeWealth::<false>::new(cash));
        for quote in fills {
            worst.trade(quote.price, costs, costs.slippage_rate(best.value(quote.price), quote));
            best.trade(quote.price, costs, costs.slippage);
        }
        Self {
            worst: log(worst.value(last_close) / cash),
            best: log(best.value(last_close) / cash),
        }
    }

    /// The score for log growth `growth`; 0.5 for none.
    pub fn score(&self, growth: f64) -> f64 {
        let bound = if growth >= 0.0 { self.best } else { -self.worst };
        let share = if bound > 0.0 { growth / bound } else { 0.0 };
        (0.5 + 0.5 * share).clamp(MIN_SCORE, MAX_SCORE)
    }
}

/// The trades behind the best bound: for each fill, whether to be in the stock after it.
pub(crate) fn best_plan(
    fills: impl DoubleEndedIterator<Item = Quote>,
    last_close: f64,
    costs: Costs,
) -> Vec<bool> {
    // Going backwards: what one unit of cash and one share are worth at the end, played perfectly.
    let (mut cash, mut share) = (1.0, last_close);
    let choose = |quote: Quote| {
        let bought = share / costs.outlay(quote.price, costs.slippage);
        let sold = cash * costs.proceeds(quote.price, costs.slippage);
        let (buys, sells) = (bought > cash, sold > share);
        (cash, share) = (cash.max(bought), share.max(sold));
        (buys, sells)
    };
    let choices: Vec<_> = fills.rev().map(choose).collect();
    let follow = |is_in: &mut bool, (buys, sells): (bool, bool)| {
        *is_in = if *is_in { !sells } else { buys };
        Some(*is_in)
    };
    choices.into_iter().rev().scan(false, follow).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bounds(prices: &[f64], fee_rate: f64) -> Bounds {
        let fills = prices.iter().map(|&price| Quote { price, turnover: 0.0 });
        Bounds::hindsight(
            fills,
            prices[prices.len() - 1],
            1000.0,
            Costs { fee_rate, slippage: 0.0 },
        )
    }

    #[test]
    fn hindsight_takes_every_rise_or_every_fall() {
        let Bounds { worst, best } = bounds(&[10.0, 20.0, 5.0, 15.0], 0.0);
        assert!((best - 6_f64.ln()).abs() < 1e-12);
        assert!((worst - 0.25_f64.ln()).abs() < 1e-12);
    }

    #[test]
    fn hindsight_skips_a_rise_that_fees_would_eat() {
        assert_eq!(bounds(&[100.0, 100.1, 100.0], 0.001).best, 0.0);
    }

    #[test]
    fn a_score_stays_strictly_between_0_and_1() {
        let bounds = Bounds { worst: -0.5, best: 0.25 };
        let scores = [-0.5, -0.25, 0.0, 0.125, 0.25].map(|growth| bounds.score(growth));
        assert_eq!(scores, [0.001, 0.25, 0.5, 0.75, 0.999]);
        assert_eq!(Bounds { worst: 0.0, best: 0.0 }.score(0.0), 0.5);
    }
}
