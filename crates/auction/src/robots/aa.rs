//! Adaptive aggressiveness (Vytelingum, Cliff and Jennings, 2008) aims at a price around its estimate
//! of the equilibrium. It learns how aggressive to be, and more slowly how much that should matter.

use super::desk::{Desk, News};
use crate::market::Market;
use crate::units::{Price, Side};

/// How many trades its estimate and its volatility look back on.
const WINDOW: usize = 5;
const RELATIVE_STEP: f64 = 0.02;
const ABSOLUTE_STEP: f64 = 0.01;
const LEARNING_RATE: f64 = 0.4;
/// A quote closes this part of the gap to the target.
const APPROACH: f64 = 1.0 / 3.0;
const LEAST_SHAPE: f64 = -8.0;
const GREATEST_SHAPE: f64 = 2.0;

#[derive(Clone, Debug)]
pub(crate) struct Aa {
    /// r, from -1 to 1.
    aggressiveness: f64,
    /// θ.
    shape: f64,
    /// The equilibrium price, once there has been a trade.
    estimate: Option<f64>,
    /// The least and the greatest so far.
    volatility_range: (f64, f64),
    /// Its target as a bid, with the limit that it is for. It is forgotten whenever it learns.
    target: Option<(Price, f64)>,
}

impl Aa {
    pub fn new(Desk { dice, .. }: &mut Desk) -> Self {
        Self {
            aggressiveness: -dice.real(0.0, 0.3),
            shape: -dice.real(0.0, 5.0),
            estimate: None,
            volatility_range: (f64::INFINITY, 0.0),
            target: None,
        }
    }

    pub fn quote(&mut self, desk: &Desk, market: &Market) -> Option<Price> {
        let ([bid, ask], limit) = (market.best_as_bids(desk.side), desk.limit_as_bid(market));
        if bid >= Some(limit) {
            return None;
        }
        let goal = match (self.target(desk, market), ask) {
            (Some(target), Some(ask)) if f64::from(ask) <= target => {
                return Some(desk.price_of(ask, market));
            }
            (Some(target), _) => target,
            (None, Some(ask)) => {
                let beyond =
                    RELATIVE_STEP * f64::from(market.as_bid(desk.side, ask)) + ABSOLUTE_STEP;
                (f64::from(ask) + beyond).min(limit.into())
            }
            (None, None) => limit.into(),
        };
        let bid = f64::from(bid.unwrap_or(0));
        // Rounded to the nearest tick, bids would stop short of every target, and the market would stall.
        Some(desk.price_of((bid + APPROACH * (goal - bid)).ceil() as Price, market))
    }

    pub fn learn(&mut self, news: News, desk: &Desk, market: &Market) {
        let price = match news {
            News::Trade { price, .. } => {
                self.follow_trade(price.into(), market);
                price
            }
            News::BestQuote { price, side } if side == desk.side => price,
            News::BestQuote { .. } => return,
        };
        let price = f64::from(market.as_bid(desk.side, price));
        let Some(target) = self.target(desk, market) else { return };
        let direction = match news {
            News::Trade { .. } if price <= target => -1.0,
            _ if price >= target => 1.0,
            _ => return,
        };
        let matching = self.curve(desk, market).map_or(0.0, |curve| curve.aggressiveness_at(price));
        let desired = (1.0 + direction * RELATIVE_STEP) * matching + direction * ABSOLUTE_STEP;
        self.aggressiveness += LEARNING_RATE * (desired.clamp(-1.0, 1.0) - self.aggressiveness);
        self.target = None;
    }

    /// Moves its estimate, and then its shape: the more volatile the market, the lower.
    fn follow_trade(&mut self, price: f64, market: &Market) {
        let weight = 2.0 / (WINDOW as f64 + 1.0);
        let estimate = self.estimate.map_or(price, |old| old + weight * (price - old));
        let gaps =
            market.recent_trades().take(WINDOW).map(|trade| f64::from(trade.price) - estimate);
        let mean_square = gaps.clone().map(|gap| gap * gap).sum::<f64>() / gaps.count() as f64;
        let volatility = mean_square.sqrt() / estimate;
        let (least, greatest) = self.volatility_range;
        let (least, greatest) = (least.min(volatility), greatest.max(volatility));
        let scaled = if greatest > least { (volatility - least) / (greatest - least) } else { 0.5 };
        let calm = 1.0 - scaled * libm::exp(2.0 * (scaled - 1.0));
        self.shape +=
            LEARNING_RATE * (LEAST_SHAPE + (GREATEST_SHAPE - LEAST_SHAPE) * calm - self.shape);
        (self.estimate, self.volatility_range, self.target) =
            (Some(estimate), (least, greatest), None);
    }

    fn target(&mut self, desk: &Desk, market: &Market) -> Option<f64> {
        if self.target.is_none_or(|(limit, _)| limit != desk.limit) {
            self.target = Some((desk.limit, self.curve(desk, market)?.target(self.aggressiveness)));
        }
        self.target.map(|(_, target)| target)
    }

    fn curve(&self, desk: &Desk, market: &Market) -> Option<Curve> {
        let estimate = match desk.side {
            Side::Buyer => self.estimate?,
            Side::Seller => f64::from(market.max_price + 1) - self.estimate?,
        };
        Some(Curve { limit: desk.limit_as_bid(market).into(), estimate, shape: self.shape })
    }
}

/// A buyer's target at each aggressiveness: 0 at -1, the estimate at 0, and its limit at 1.
struct Curve {
    limit: f64,
    estimate: f64,
    shape: f64,
}

impl Curve {
    fn target(&self, aggressiveness: f64) -> f64 {
        let Self { limit, estimate, shape } = *self;
        match (limit > estimate, aggressiveness >= 0.0) {
            (true, true) => estimate + (limit - estimate) * bend(aggressiveness, shape),
            (true, false) => estimate * (1.0 - bend(-aggressiveness, self.lower_shape())),
            (false, true) => limit,
            (false, false) => limit * (1.0 - bend(-aggressiveness, shape)),
        }
    }

    /// Whose target is `price`. It is 0 for a trader whose limit does not reach the estimate.
    fn aggressiveness_at(&self, price: f64) -> f64 {
        let Self { limit, estimate, shape } = *self;
        match (limit > estimate, price >= estimate) {
            (true, true) => unbend(((price - estimate) / (limit - estimate)).min(1.0), shape),
            (true, false) => -unbend(1.0 - price / estimate, self.lower_shape()),
            (false, _) => 0.0,
        }
    }

    /// θ', with which the curve's two halves meet at one slope. Newton's method works on the
    /// slope's logarithm, which is concave, and so converges from anywhere.
    fn lower_shape(&self) -> f64 {
        let log_slope = |shape: f64| libm::log(shape / libm::expm1(shape));
        let wanted = log_slope(nonzero(self.shape)) + libm::log(self.limit / self.estimate - 1.0);
        let mut shape = nonzero(self.shape);
        for _ in 0..10 {
            let miss = log_slope(shape) - wanted;
            if miss.abs() < 1e-4 {
                break;
            }
            shape = nonzero((shape - miss / (1.0 / shape + 1.0 / libm::expm1(-shape))).min(100.0));
        }
        shape
    }
}

/// At a shape of 0 the formulas are 0 / 0, though the curve is simply straight.
fn nonzero(shape: f64) -> f64 {
    shape.abs().max(1e-6).copysign(shape)
}

/// From 0 at 0 to 1 at 1.
fn bend(x: f64, shape: f64) -> f64 {
    libm::expm1(x * nonzero(shape)) / libm::expm1(nonzero(shape))
}

fn unbend(y: f64, shape: f64) -> f64 {
    (libm::log1p(y * libm::expm1(nonzero(shape))) / nonzero(shape)).min(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::robots::desk::samples::{desk, market};

    fn after_trades(prices: &[Price], desk: &mut Desk, market: &mut Market) -> Aa {
        let mut aa = Aa::new(desk);
        for &price in prices {
            market.record_trade(price, Side::Buyer);
            aa.learn(News::Trade { price, taker: Side::Buyer }, desk, market);
        }
        aa
    }

    #[test]
    fn the_curve_is_smooth_and_its_inverse_is_right() {
        for (limit, shape) in
            [(101.0, 2.0), (150.0, -8.0), (150.0, 0.0), (200.0, 1.0), (480.0, -3.0)]
        {
            let curve = Curve { limit, estimate: 100.0, shape };
            assert_eq!([-1.0, 0.0, 1.0].map(|r| curve.target(r).round()), [0.0, 100.0, limit]);
            let (above, below) = (curve.target(1e-6) - 100.0, 100.0 - curve.target(-1e-6));
            assert!((above / below - 1.0).abs() < 1e-3, "{limit}, {shape}");
            for r in [-0.3, -0.01, 0.2, 0.9] {
                assert!((curve.aggressiveness_at(curve.target(r)) - r).abs() < 1e-6);
            }
        }
    }

    #[test]
    fn its_estimate_weighs_the_latest_trade_most() {
        let aa = after_trades(&[90, 120], &mut desk(Side::Buyer, 150), &mut market(&[], &[]));
        assert_eq!(aa.estimate, Some(100.0));
    }

    #[test]
    fn it_closes_on_the_spread_before_any_trade_and_on_its_target_afterwards() {
        let cases = [
            (Side::Buyer, 150, &[][..], [40, 200], Some(77)),
            (Side::Buyer, 150, &[], [40, 100], Some(61)),
            (Side::Buyer, 40, &[], [40, 200], None),
            (Side::Buyer, 150, &[100; 30], [41, 200], Some(61)),
            (Side::Buyer, 150, &[100; 30], [40, 95], Some(95)),
            (Side::Seller, 50, &[100; 30], [40, 189], Some(159)),
            (Side::Seller, 50, &[100; 30], [105, 190], Some(105)),
        ];
        for (side, limit, trades, [bid, ask], expected) in cases {
            let (mut desk, mut market) = (desk(side, limit), market(&[bid], &[ask]));
            let quote = after_trades(trades, &mut desk, &mut market).quote(&desk, &market);
            assert_eq!(quote, expected, "{side:?}, {limit}, {bid}, {ask}");
        }
    }
}
