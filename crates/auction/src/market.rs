//! All that is public in a session. Robots and features are made from this and one's own order.

use std::collections::VecDeque;

use crate::book::Book;
use crate::units::{Micros, Price, Side};

/// Of trades, and of each side's untaken quotes.
const REMEMBERED: usize = 20;
/// In the average price, a trade weighs this much of the one after it.
const DECAY: f64 = 0.9;

/// A trade without its traders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PublicTrade {
    pub time: Micros,
    pub price: Price,
    /// Whose quote crossed the other's.
    pub taker: Side,
}

#[derive(Clone, Debug)]
pub struct Market {
    pub book: Book,
    pub max_price: Price,
    pub now: Micros,
    /// When the session ends.
    pub close: Micros,
    /// From one customer's order to a trader's next, on average.
    pub round_length: Micros,
    recent: VecDeque<PublicTrade>,
    untaken: [VecDeque<Price>; 2],
    sums: PriceSums,
}

/// Over all the trades so far.
#[derive(Clone, Copy, Debug, Default)]
struct PriceSums {
    count: f64,
    prices: f64,
    squares: f64,
    weights: f64,
    weighted_prices: f64,
}

impl Market {
    pub(crate) fn new(max_price: Price, close: Micros, round_length: Micros) -> Self {
        let (book, recent, untaken, sums) = Default::default();
        Self { book, max_price, now: 0, close, round_length, recent, untaken, sums }
    }

    pub(crate) fn record_trade(&mut self, price: Price, taker: Side) {
        self.recent.truncate(REMEMBERED - 1);
        self.recent.push_front(PublicTrade { time: self.now, price, taker });
        self.untaken[taker.other() as usize].retain(|other| *other != price);
        let (sums, price) = (&mut self.sums, f64::from(price));
        sums.count += 1.0;
        sums.prices += price;
        sums.squares += price * price;
        sums.weights = DECAY * sums.weights + 1.0;
        sums.weighted_prices = DECAY * sums.weighted_prices + price;
    }

    pub(crate) fn record_untaken(&mut self, side: Side, price: Price) {
        self.untaken[side as usize].truncate(REMEMBERED - 1);
        self.untaken[side as usize].push_front(price);
    }

    /// A side's last twenty quotes at its best price, but for those at a price that was then taken.
    pub(crate) fn untaken(&self, side: Side) -> impl ExactSizeIterator<Item = Price> {
        self.untaken[side as usize].iter().copied()
    }

    /// The last twenty, the latest first.
    pub fn recent_trades(&self) -> impl DoubleEndedIterator<Item = PublicTrade> + Clone {
        self.recent.iter().copied()
    }

    /// The average price, which favours recent trades, and the root mean square distance of all
    /// prices from it. `None` before the first trade.
    pub(crate) fn average_price(&self) -> Option<(f64, f64)> {
        let PriceSums { count, prices, squares, weights, weighted_prices } = self.sums;
        let average = weighted_prices / weights;
        let mean_square = (squares - 2.0 * average * prices) / count + average * average;
        (count > 0.0).then(|| (average, mean_square.max(0.0).sqrt()))
    }

    /// The share of the session that has passed.
    pub(crate) fn progress(&self) -> f64 {
        self.now as f64 / self.close as f64
    }

    /// Turns a seller's scale upside down, so that higher is keener for both sides, and a rule can
    /// be written for a buyer alone. Doing it again gives the true price.
    pub(crate) fn as_bid(&self, side: Side, price: Price) -> Price {
        match side {
            Side::Buyer => price,
            Side::Seller => self.max_price + 1 - price,
        }
    }

    /// The best quote of `side` and that of the other, both as `side` sees them.
    pub(crate) fn best_as_bids(&self, side: Side) -> [Option<Price>; 2] {
        [side, side.other()].map(|of| self.book.best(of).map(|price| self.as_bid(side, price)))
    }
}
