//! Cash and shares, and the only code that changes them.

use stocker_schema::{MAX_QUANTITY, Order, Side};

use crate::costs::{Costs, Quote};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ledger {
    cash: f64,
    position: u64,
}

/// What came of an order.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Execution {
    pub filled: Order,
    pub rejected: bool,
    /// At the quoted price.
    pub value: f64,
    pub fee: f64,
    pub slippage: f64,
}

impl Ledger {
    pub fn new(cash: f64) -> Self {
        Self { cash, position: 0 }
    }

    pub fn cash(&self) -> f64 {
        self.cash
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn value(&self, price: f64) -> f64 {
        self.cash + self.position as f64 * price
    }

    pub fn affords(&self, quantity: u64, quote: Quote, costs: Costs) -> bool {
        let value = quantity as f64 * quote.price;
        quantity <= MAX_QUANTITY - self.position
            && costs.outlay(value, costs.slippage_rate(value, quote)) <= self.cash
    }

    /// The largest buy that `execute` accepts.
    pub fn max_buy(&self, quote: Quote, costs: Costs) -> u64 {
        let estimate = |rate| {
            let shares = (self.cash / costs.outlay(quote.price, rate)) as u64;
            shares.min(MAX_QUANTITY - self.position)
        };
        // The answer lies between the estimates at the highest and the lowest slippage, give or take
        // their rounding error.
        let mut low = estimate(costs.slippage_rate(self.cash, quote)).saturating_sub(4);
        let mut high = (estimate(costs.slippage) + 4).min(MAX_QUANTITY - self.position);
        while low < high {
            let middle = high - (high - low) / 2;
            if self.affords(middle, quote, costs) { low = middle } else { high = middle - 1 }
        }
        low
    }

    /// Fills the whole order or none of it.
    #[inline]
    pub fn execute(&mut self, order: Order, quote: Quote, costs: Costs) -> Execution {
        let value = order.quantity as f64 * quote.price;
        let rate = costs.slippage_rate(value, quote);
        let slippage = value * rate;
        let traded = match order.side {
            _ if order.quantity == 0 => return Execution::default(),
            Side::Hold => return Execution::default(),
            Side::Buy if self.affords(order.quantity, quote, costs) => {
                self.cash -= costs.outlay(value, rate);
                self.position += order.quantity;
                value + slippage
            }
            Side::Sell if order.quantity <= self.position => {
                self.cash += costs.proceeds(value, rate);
                self.position -= order.quantity;
                value - slippage
            }
            Side::Buy | Side::Sell => return Execution { rejected: true, ..Execution::default() },
        };
        Execution { filled: order, rejected: false, value, fee: traded * costs.fee_rate, slippage }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const QUOTE: Quote = Quote { price: 100.0, turnover: 100_000.0 };
    const FEE: Costs = Costs { fee_rate: 0.001, slippage: 0.0 };
    const SLIPPAGE: Costs = Costs { fee_rate: 0.0, slippage: 0.01 };

    #[test]
    fn fills_and_rejections() {
        // From 5,000 in cash and 10 shares: costs, order, then cash, position and rejected.
        let cases = [
            (FEE, Order::buy(10), 3999.0, 20, false),
            (FEE, Order::buy(50), 5000.0, 10, true), // affordable but for the fee
            (FEE, Order::sell(10), 5999.0, 0, false),
            (FEE, Order::sell(11), 5000.0, 10, true), // no short sale, no partial fill
            (FEE, Order::buy(0), 5000.0, 10, false),
            (FEE, Order { side: Side::Hold, quantity: 7 }, 5000.0, 10, false),
            (SLIPPAGE, Order::buy(10), 3980.0, 20, false), // 1% of volume pays the spread twice
            (SLIPPAGE, Order::buy(40), 880.0, 50, false),  // 4% pays it three times
            (SLIPPAGE, Order::sell(10), 5980.0, 0, false),
        ];
        for (costs, order, cash, position, rejected) in cases {
            let mut ledger = Ledger { cash: 5000.0, position: 10 };
            let execution = ledger.execute(order, QUOTE, costs);
            assert!((ledger.cash - cash).abs() < 1e-9, "{order}: {}", ledger.cash);
            assert_eq!((ledger.position, execution.rejected), (position, rejected), "{order}");
        }
    }

    #[test]
    fn max_buy_counts_every_cost() {
        let free = Costs { fee_rate: 0.0, slippage: 0.0 };
        let max_buy = |costs| Ledger::new(5000.0).max_buy(QUOTE, costs);
        assert_eq!([free, FEE, SLIPPAGE].map(max_buy), [50, 49, 48]);
    }

    #[test]
    fn a_position_never_outgrows_an_exact_count() {
        let quote = Quote { price: 1e-9, turnover: 0.0 };
        let mut ledger = Ledger::new(1e12);
        assert!(!ledger.execute(Order::buy(MAX_QUANTITY), quote, FEE).rejected);
        assert!(ledger.execute(Order::buy(1), quote, FEE).rejected);
    }
}
