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
}

impl Obstacle {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Halted => "the stock is halted",
            Self::Delisted => "the stock is delisted",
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
        let (filled, fee, slippage, obstacle) = (0.0, 0.0, 0.0, None);
        Self {
            stock,
            asked: shares,
            filled,
            fee,
            slippage,
            obstacle,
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
        if trade.opening != 0.0 && target.abs() < MAX_QUANTITY as f64 {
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

    /// The cash that trading `shares` brings in, its fee, and its slippage.
    #[inline]
    pub(super) fn bill(&self, shares: f64, terms: &Terms) -> [f64; 3] {
        if shares == 0.0 {
            return [0.0; 3];
        }
        let costs = Costs { fee_rate: terms.fee_rate, slippage: terms.slippage };
        let value = shares.abs() * self.quote.price;
        let rate = costs.slippage_rate(value, self.quote);
        let cash =
            if shares > 0.0 { -costs.outlay(value, rate) } else { costs.proceeds(value, rate) };
        let by_value = value * (1.0 + rate.copysign(shares)) * terms.fee_rate;
        let beyond_that = (terms.fee_per_share * shares.abs()).max(terms.min_fee - by_value);
        [cash - beyond_that, by_value + beyond_that, value * rate]
    }

    /// The change in buying power, which is the leverage's multiple of the value, less all the positions.
    /// For a long position at a leverage of 1, it is exactly the change in cash.
    #[inline]
    pub(super) fn change_in_power(&self, shares: f64, terms: &Terms) -> f64 {
        let most = terms.max_leverage;
        let lent = |position: f64| (most * position - position.abs()) * self.quote.price;
        most * self.bill(shares, terms)[0] + (lent(self.position + shares) - lent(self.position))
    }
}
