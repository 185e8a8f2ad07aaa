//! A portfolio's cash and signed positions, and the only code that changes them.

use stocker_schema::Fill;

use super::panel::Cell;

#[derive(Clone, Debug)]
pub(super) struct Ledger {
    cash: f64,
    positions: Vec<f64>,
    /// For each stock, all the cash that it has brought in, less all that it has cost.
    proceeds: Vec<f64>,
}

/// What the positions are worth at some prices. Neither is negative.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Exposure {
    pub long: f64,
    pub short: f64,
}

impl Exposure {
    pub fn gross(self) -> f64 {
        self.long + self.short
    }
}

impl Ledger {
    pub fn new(cash: f64, stocks: usize) -> Self {
        Self { cash, positions: vec![0.0; stocks], proceeds: vec![0.0; stocks] }
    }

    #[inline]
    pub fn cash(&self) -> f64 {
        self.cash
    }

    #[inline]
    pub fn positions(&self) -> &[f64] {
        &self.positions
    }

    /// At the opens of `cells`, or at their closes.
    #[inline]
    pub fn exposure(&self, cells: &[Cell], fill: Fill) -> Exposure {
        let mut exposure = Exposure::default();
        for (position, cell) in self.positions.iter().zip(cells) {
            let value = position * cell.quote(fill).price;
            exposure.long += value.max(0.0);
            exposure.short += (-value).max(0.0);
        }
        exposure
    }

    #[inline]
    pub fn value(&self, exposure: Exposure) -> f64 {
        self.cash + exposure.long - exposure.short
    }

    /// What the stock has added to the portfolio's value, if its shares are worth `price`.
    pub fn contribution(&self, stock: usize, price: f64) -> f64 {
        self.proceeds[stock] + self.positions[stock] * price
    }

    /// Books a trade, a dividend or a fee. Both amounts are added.
    #[inline]
    pub fn book(&mut self, stock: usize, shares: f64, cash: f64) {
        self.positions[stock] += shares;
        self.proceeds[stock] += cash;
        self.cash += cash;
    }

    /// Closes the position at `price` without a fee, and returns the cash that this brought.
    pub fn settle(&mut self, stock: usize, price: f64) -> f64 {
        let shares = self.positions[stock];
        self.book(stock, -shares, shares * price);
        shares * price
    }

    /// Cash that belongs to no stock, such as interest.
    #[inline]
    pub fn credit(&mut self, cash: f64) {
        self.cash += cash;
    }

    pub fn set_cash(&mut self, cash: f64) {
        self.cash = cash;
    }
}
