use crate::dice::Dice;
use crate::market::Market;
use crate::units::{Micros, Price, Side};

/// What a trader alone knows. A robot is given this and the market, and nothing else.
#[derive(Clone, Debug)]
pub(crate) struct Desk {
    pub side: Side,
    /// Of its latest customer's order, even once that is filled.
    pub limit: Price,
    /// It has an order to fill.
    pub is_active: bool,
    /// When its next order is due, going by the interval.
    pub deadline: Micros,
    /// Its mean time between two quotes.
    pub pace: Micros,
    pub dice: Dice,
}

impl Desk {
    pub fn limit_as_bid(&self, market: &Market) -> Price {
        market.as_bid(self.side, self.limit)
    }

    /// The true price of a bid on this side's scale, held to the limit.
    pub fn price_of(&self, bid: Price, market: &Market) -> Price {
        market.as_bid(self.side, bid.clamp(1, self.limit_as_bid(market)))
    }
}

/// What an adaptive robot learns from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum News {
    Trade {
        price: Price,
        taker: Side,
    },
    /// A quote at its side's best price did not trade.
    BestQuote {
        price: Price,
        side: Side,
    },
}

#[cfg(test)]
pub(crate) mod samples {
    use super::*;
    use crate::book::Quote;
    use crate::dice::Stream;
    use crate::units::SECOND;

    /// Of 100 seconds, with prices up to 500.
    pub fn market(bids: &[Price], asks: &[Price]) -> Market {
        let mut market = Market::new(500, 100 * SECOND, 30 * SECOND);
        for (side, prices) in [(Side::Buyer, bids), (Side::Seller, asks)] {
            for (trader, &price) in (0..).zip(prices) {
                market.book.submit(side, Quote { trader, price });
                market.record_untaken(side, price);
            }
        }
        market
    }

    pub fn desk(side: Side, limit: Price) -> Desk {
        let dice = Dice::new(0, Stream::Strategy, 0);
        Desk { side, limit, is_active: true, deadline: 30 * SECOND, pace: SECOND, dice }
    }
}
