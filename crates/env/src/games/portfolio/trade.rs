//! One stock's order on its way to a fill, and what it costs.

use stocker_schema::MAX_QUANTITY;
use stocker_schema::portfolio::Terms;

use crate::costs::{Costs, Quote};

/// Shares are negative for a sale.
#[derive(Clone, Copy, Debug)]
pub struct Trade {
    pub stock: usize,
    pub asked: f64,
    pub filled: f64,
    pub fee: f64,
    pub slippage: f64,
    /// Why less was filled than asked.
    pub obstacle: Option<Obstacle>,
    /// What it brings in, after its costs.
    pub(super) cash: f64,
    pub(super) quote: Quote,
    position: f64,
    /// The part that brings the position nearer to nothing, which is always allowed.
    closing: f64,
    /// The part that needs buying power. It is rounded only once it has been scaled.
    pub(super) opening: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Halted,
    Delisted,
    NoNextOpen,
    BuyingPower,
    Recalled,
}

impl Obstacle {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Halted => "the stock is halted",
            Self::Delisted => "the stock is delisted",
            Self::Recalled => "the stock is recalled, and cannot be sold short",
            Self::NoNextOpen => "the episode ends before the next open",
            Self::BuyingPower => "with its costs, it is beyond the cash or the limit on leverage",
        }
    }
}

/// Rounds toward zero, unless shares may be fractional. A cast is several times faster than `trunc`.
#[inline]
pub(super) fn rounded(shares: f64, terms: &Terms) -> f64 {
    if terms.fractional { shares } else { shares as i64 as f64 }
}

impl Trade {
    /// An order for `shares`.
    #[inline]
    pub(super) fn of(stock: usize, position: f64, shares: f64, quote: Quote) -> Self {
        let closing = shares.max((-position).min(0.0)).min((-position).max(0.0));
        let most = MAX_QUANTITY as f64 - (position + closing).abs();
        let opening = (shares - closing).min(most).max(-most);
        let (filled, fee, slippage, cash, obstacle) = (0.0, 0.0, 0.0, 0.0, None);
        Self {
            stock,
            asked: shares,
            filled,
            fee,
            slippage,
            obstacle,
            cash,
            quote,
            position,
            closing,
            opening,
        }
    }

    /// The order that brings `position` to `target`, which need not be rounded.
    #[inline]
    pub(super) fn toward(
        stock: usize,
        position: f64,
        target: f64,
        quote: Quote,
        terms: &Terms,
    ) -> Self {
        let mut trade = Self::of(stock, position, rounded(target, terms) - position, quote);
        if !terms.fractional && trade.opening != 0.0 && target.abs() < MAX_QUANTITY as f64 {
            trade.opening = target - (position + trade.closing);
        }
        trade
    }

    pub(super) fn refuse(&mut self, obstacle: Obstacle) {
        (self.closing, self.opening, self.obstacle) = (0.0, 0.0, Some(obstacle));
    }

    pub fn price(&self) -> f64 {
        self.quote.price
    }

    /// Its shares, if it opens only `scale` of what it would.
    #[inline]
    pub(super) fn shares_at(&self, scale: f64, terms: &Terms) -> f64 {
        self.closing + rounded(scale * self.opening, terms)
    }

    /// Fills it at `scale`, and returns the change in buying power.
    #[inline]
    pub(super) fn fill_at(&mut self, scale: f64, terms: &Terms) -> f64 {
        self.filled = self.shares_at(scale, terms);
        if self.filled == 0.0 {
            (self.cash, self.fee, self.slippage) = (0.0, 0.0, 0.0);
            return 0.0;
        }
        let (shares, price) = (self.filled, self.quote.price);
        let costs = Costs { fee_rate: terms.fee_rate, slippage: terms.slippage };
        let value = shares.abs() * price;
        let rate = costs.slippage_rate(value, self.quote);
        // `Costs::outlay` and `Costs::proceeds` in one, since a branch between them is often mispredicted.
        let side = 1.0_f64.copysign(shares);
        let slipped = value * (1.0 + side * rate);
        let by_value = slipped * terms.fee_rate;
        let beyond_that = (terms.fee_per_share * shares.abs()).max(terms.min_fee - by_value);
        self.cash = -side * slipped * (1.0 + side * terms.fee_rate) - beyond_that;
        (self.fee, self.slippage) = (by_value + beyond_that, value * rate);

        // For a long position at a leverage of 1, buying power is exactly the cash.
        let most = terms.max_leverage;
        let lent = |position: f64| (most * position - position.abs()) * price;
        most * self.cash + (lent(self.position + shares) - lent(self.position))
    }

    /// The change in buying power, were it filled at `scale`.
    #[inline]
    pub(super) fn change_in_power(mut self, scale: f64, terms: &Terms) -> f64 {
        self.fill_at(scale, terms)
    }
}
