//! Zero intelligence plus (Cliff, 1997) learns a profit margin by the Widrow-Hoff rule, with momentum.

use super::desk::{Desk, News};
use crate::market::Market;
use crate::units::{Price, Side};

#[derive(Clone, Debug)]
pub(crate) struct Zip {
    /// It quotes its limit times one more than this, which is negative for a buyer.
    margin: f64,
    latest_change: f64,
    learning_rate: f64,
    momentum: f64,
    /// How far a target may lie beyond the price that prompted it: as a share, and in ticks.
    relative_reach: f64,
    absolute_reach: f64,
}

/// The way in which prices move for a side to become keener.
fn keener(side: Side) -> f64 {
    if side == Side::Buyer { 1.0 } else { -1.0 }
}

impl Zip {
    pub fn new(Desk { side, dice, .. }: &mut Desk) -> Self {
        Self {
            margin: -keener(*side) * dice.real(0.05, 0.35),
            latest_change: 0.0,
            learning_rate: dice.real(0.1, 0.5),
            momentum: dice.real(0.0, 0.1),
            relative_reach: dice.real(0.01, 0.05),
            absolute_reach: dice.real(0.01, 0.05),
        }
    }

    pub fn quote(&self, desk: &Desk, market: &Market) -> Price {
        ((self.price(desk) + 0.5) as Price).clamp(1, market.max_price)
    }

    pub fn learn(&mut self, news: News, desk: &mut Desk, market: &Market) {
        let side = desk.side;
        let lead_over = |price| side.surplus(self.quote(desk, market), price);
        match news {
            // It would have traded too, so it can ask for more.
            News::Trade { price, .. } if lead_over(price) >= 0 => {
                self.aim(price, -keener(side), desk)
            }
            // A rival's quote was taken, and its own would not have been.
            News::Trade { price, taker } if desk.is_active && taker != side => {
                self.aim(price, keener(side), desk);
            }
            // Even the best quote found no taker. If only a better one counted, a market of these
            // robots would stall as soon as none moved.
            News::BestQuote { price, side: of }
                if of == side && desk.is_active && lead_over(price) <= 0 =>
            {
                self.aim(price, keener(side), desk);
            }
            _ => {}
        }
    }

    fn price(&self, desk: &Desk) -> f64 {
        f64::from(desk.limit) * (1.0 + self.margin)
    }

    /// Moves towards a target a little above `price`, or with a `direction` of -1 a little below.
    fn aim(&mut self, price: Price, direction: f64, desk: &mut Desk) {
        let (price, own) = (f64::from(price), self.price(desk));
        let beyond = price * desk.dice.real(0.0, self.relative_reach)
            + desk.dice.real(0.0, self.absolute_reach);
        let step = self.learning_rate * (price + direction * beyond - own);
        self.latest_change = (1.0 - self.momentum) * step + self.momentum * self.latest_change;
        let margin = (own + self.latest_change) / f64::from(desk.limit) - 1.0;
        if margin * keener(desk.side) < 0.0 {
            self.margin = margin;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::robots::desk::samples::{desk, market};
    use crate::units::Side::{Buyer, Seller};

    #[test]
    fn each_kind_of_news_moves_its_price_the_right_way() {
        let best = |price, side| News::BestQuote { price, side };
        // Each begins at a price of 100.
        let cases = [
            (Buyer, true, News::Trade { price: 90, taker: Buyer }, -1),
            (Buyer, false, News::Trade { price: 100, taker: Buyer }, -1),
            (Buyer, true, News::Trade { price: 110, taker: Seller }, 1),
            (Buyer, true, News::Trade { price: 110, taker: Buyer }, 0),
            (Buyer, false, News::Trade { price: 110, taker: Seller }, 0),
            (Buyer, true, best(100, Buyer), 1),
            (Buyer, true, best(95, Buyer), 0),
            (Buyer, true, best(110, Seller), 0),
            // This would take it beyond its limit.
            (Buyer, true, best(490, Buyer), 0),
            (Seller, true, News::Trade { price: 110, taker: Buyer }, 1),
            (Seller, true, News::Trade { price: 90, taker: Buyer }, -1),
            (Seller, true, best(95, Seller), -1),
        ];
        for (side, is_active, news, direction) in cases {
            let (limit, margin) = if side == Buyer { (125, -0.2) } else { (80, 0.25) };
            let mut desk = Desk { is_active, ..desk(side, limit) };
            let mut zip = Zip { margin, ..Zip::new(&mut desk) };
            zip.learn(news, &mut desk, &market(&[], &[]));
            assert_eq!(zip.price(&desk).total_cmp(&100.0) as i8, direction, "{side:?}, {news:?}");
        }
    }
}
