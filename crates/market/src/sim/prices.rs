//! Bars from a drift. Every shock is symmetric and enters a simple return, so without the drift the
//! price is a martingale, at the opens as well as the closes.

use super::WARM_UP;
use super::level::{PEER_SCALE, VOLATILITY, next_variance};
use super::noise::Noise;
use crate::bar::Bar;
use crate::fiction::fictional_date;

/// The share of a day's variance, and of its drift, that comes overnight.
pub(super) const OVERNIGHT: f64 = 0.45;
const LARGEST_SHOCK: f64 = 0.2;
/// How far a peer strays from the other, each day.
const PEER_OWN_VOLATILITY: f64 = 0.006;

/// A price on its way: all that the next bar depends on, besides the drift and chance.
#[derive(Clone, Copy)]
pub(super) struct Walk {
    strength: f64,
    usual_volume: f64,
    close: f64,
    variance: f64,
}

impl Walk {
    /// The bar of `day`, which the `drift` of the day before pulls on.
    pub fn next_bar(
        &mut self,
        day: usize,
        drift: f64,
        shocks: &mut Noise,
        candles: &mut Noise,
    ) -> Bar {
        let pull = self.strength * drift;
        let (deviation, tail) = (self.variance.sqrt(), shocks.fat_tail_scale());
        let mut shock = |share: f64| {
            let size = (tail * shocks.normal()).clamp(-8.0, 8.0);
            (deviation * share.sqrt() * size).clamp(-LARGEST_SHOCK, LARGEST_SHOCK)
        };
        let (by_night, by_day) = (shock(OVERNIGHT), shock(1.0 - OVERNIGHT));
        let open = moved(self.close, OVERNIGHT * pull + by_night);
        let close = moved(open, (1.0 - OVERNIGHT) * pull + by_day);
        (self.close, self.variance) =
            (close, next_variance(self.variance, by_night + by_day, self.strength));
        candle(day, [open, close], deviation, by_night + by_day, self.usual_volume, candles)
    }
}

/// Gives an open and a close their wicks, and a volume that grows with the day's `shock`.
pub(super) fn candle(
    day: usize,
    [open, close]: [f64; 2],
    deviation: f64,
    shock: f64,
    usual_volume: f64,
    noise: &mut Noise,
) -> Bar {
    let mut wick = || 1.0 + 0.35 * deviation * noise.normal().abs();
    let (high, low) = (open.max(close) * wick(), open.min(close) / wick());
    let excitement = 0.7 + 0.45 * shock.abs() / VOLATILITY;
    let volume = (usual_volume * excitement * libm::exp(0.25 * noise.normal())).round();
    Bar { date: fictional_date(day as i64 - WARM_UP as i64), open, high, low, close, volume }
}

/// One bar for each day of `drift`, and the walk after the last. A day's drift moves the next day's price.
pub(super) fn stock(
    drift: &[f64],
    strength: f64,
    mut shocks: Noise,
    mut candles: Noise,
) -> (Vec<Bar>, Walk) {
    let (first_price, usual_volume) =
        (20.0 + 100.0 * candles.uniform(), 1e6 + 9e6 * candles.uniform());
    let variance = VOLATILITY * VOLATILITY - strength * strength;
    let mut walk = Walk { strength, usual_volume, close: 1.0, variance };
    let days = (0..drift.len()).zip([0.0].iter().chain(drift));
    let mut bars: Vec<_> =
        days.map(|(day, drift)| walk.next_bar(day, *drift, &mut shocks, &mut candles)).collect();
    // Whatever the warm-up did, an episode begins at a price at which whole shares are fine enough.
    let scale = first_price / bars[WARM_UP].close;
    bars.iter_mut().for_each(|bar| bar.scale_prices(scale));
    walk.close *= scale;
    (bars, walk)
}

/// Two peers from day `from` on. Both move with one noisy view of each day's drift.
pub(super) fn peers(
    drift: &[f64],
    from: usize,
    correlation: f64,
    mut noise: Noise,
) -> [Vec<Bar>; 2] {
    let mut peers =
        [(); 2].map(|()| (20.0 + 100.0 * noise.uniform(), Vec::with_capacity(drift.len() - from)));
    for (day, drift) in drift.iter().enumerate().skip(from) {
        let date = fictional_date(day as i64 - WARM_UP as i64);
        let shared = PEER_SCALE * noise.view(*drift, correlation);
        for (price, bars) in &mut peers {
            let (open, close) =
                (*price, moved(*price, shared + PEER_OWN_VOLATILITY * noise.normal()));
            bars.push(Bar {
                date,
                open,
                high: open.max(close),
                low: open.min(close),
                close,
                volume: 0.0,
            });
            *price = close;
        }
    }
    peers.map(|(_, bars)| bars)
}

/// The bounds keep a price one that can be traded. It takes decades of bars to reach them.
pub(super) fn moved(price: f64, change: f64) -> f64 {
    (price * (1.0 + change)).clamp(1e-7, 1e7)
}
