//! DeepTraderX's thirteen inputs. Training, `dtx` and an agent's observation all take them from here.

use crate::market::Market;
use crate::units::{Price, Side, seconds};

pub const NAMES: [&str; 13] = [
    "time",
    "side",
    "limit",
    "mid",
    "microprice",
    "imbalance",
    "spread",
    "best_bid",
    "best_ask",
    "time_since_trade",
    "quotes",
    "deviation",
    "average_price",
];

pub type Features = [f64; NAMES.len()];

/// What a trader knows when it chooses a quote. A figure that needs a missing price is 0.
pub fn features(market: &Market, side: Side, limit: Price) -> Features {
    let [bid, ask] = Side::BOTH.map(|side| market.book.best(side).map(f64::from));
    let [bids, asks] = Side::BOTH.map(|side| market.book.quotes(side).len() as f64);
    let [mid, microprice, spread] = bid.zip(ask).map_or([0.0; 3], |(bid, ask)| {
        [(bid + ask) / 2.0, (bids * ask + asks * bid) / (bids + asks), ask - bid]
    });
    let last_trade = market.recent_trades().next().map_or(0, |trade| trade.time);
    let (average_price, deviation) = market.average_price().unwrap_or_default();
    [
        market.progress(),
        f64::from(side == Side::Seller),
        f64::from(limit),
        mid,
        microprice,
        (bids - asks) / (bids + asks).max(1.0),
        spread,
        bid.unwrap_or(0.0),
        ask.unwrap_or(0.0),
        seconds(market.now - last_trade),
        bids + asks,
        deviation,
        average_price,
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::book::Quote;
    use crate::units::SECOND;

    #[test]
    fn each_feature_has_the_value_that_is_worked_out_by_hand() {
        let mut market = Market::new(500, 100 * SECOND, 30 * SECOND);
        let mut empty = [0.0; 13];
        empty[2] = 70.0;
        assert_eq!(features(&market, Side::Buyer, 70), empty);
        for (time, price) in [(10, 100), (20, 119)] {
            market.now = time * SECOND;
            market.record_trade(price, Side::Buyer);
        }
        for (trader, price) in [(0, 90), (1, 80), (2, 70)] {
            market.book.submit(Side::Buyer, Quote { trader, price });
        }
        market.book.submit(Side::Seller, Quote { trader: 3, price: 110 });
        market.now = 25 * SECOND;
        let expected = [
            0.25,
            1.0,
            70.0,
            100.0,
            105.0,
            0.5,
            20.0,
            90.0,
            110.0,
            5.0,
            4.0,
            90.5_f64.sqrt(),
            110.0,
        ];
        for (at, found) in features(&market, Side::Seller, 70).into_iter().enumerate() {
            assert!((found - expected[at]).abs() < 1e-9, "{}: {found}", NAMES[at]);
        }
    }
}
