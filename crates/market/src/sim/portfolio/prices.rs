//! Bars on shared factors. Every shock has a mean of zero and enters a simple return, so without a
//! premium or a drift each price is a martingale, at the opens as well as the closes.

use std::ops::Range;

use super::model::{
    BETA, CRASH_CHANCE, CRASH_SIZE, FIRST_PRICE, MARKET_VOLATILITY, Model, OWN_VOLATILITY,
    SECTOR_VOLATILITY,
};
use crate::bar::Bar;
use crate::sim::WARM_UP;
use crate::sim::noise::Noise;
use crate::sim::prices::{OVERNIGHT, candle, moved};

/// Of a night or of a day. With it a stock almost never moves 25% in a day, which the verdict counts on.
const LARGEST_SHOCK: f64 = 0.11;

/// A shock overnight, and one from the open to the close. Each is symmetric about zero.
pub(super) type Shocks = [f64; 2];

/// What a beta of 1 gets from the market on one day.
pub(super) struct MarketDay {
    expected: f64,
    shocks: Shocks,
    /// The night's crash, if there is one, and the small gain of every night that makes up for crashes.
    crash: f64,
}

fn within(range: Range<f64>, noise: &mut Noise) -> f64 {
    range.start + (range.end - range.start) * noise.uniform()
}

fn shocks(deviation: f64, noise: &mut Noise) -> Shocks {
    let tail = noise.fat_tail_scale();
    [OVERNIGHT, 1.0 - OVERNIGHT]
        .map(|share| deviation * share.sqrt() * (tail * noise.normal()).clamp(-8.0, 8.0))
}

/// One for each day of `drift`, which moves the day after. The variance is GARCH(1, 1), so a crash
/// leaves the market turbulent.
pub(super) fn market(
    drift: &[f64],
    model: Model,
    mut noise: Noise,
    mut crashes: Noise,
) -> Vec<MarketDay> {
    let usual = MARKET_VOLATILITY * MARKET_VOLATILITY;
    let (mut variance, mean_crash) = (usual, CRASH_SIZE.start.midpoint(CRASH_SIZE.end));
    let day = |drift: &f64| {
        let shocks = shocks(variance.sqrt(), &mut noise);
        let (has_crashed, size) =
            (crashes.uniform() <= CRASH_CHANCE, within(CRASH_SIZE, &mut crashes));
        let fall = if has_crashed { size } else { 0.0 };
        let surprise = shocks[0] + shocks[1] - fall;
        variance = 0.04 * usual + 0.08 * surprise * surprise + 0.88 * variance;
        let expected = model.premium + model.market_drift * drift;
        MarketDay { expected, shocks, crash: CRASH_CHANCE * mean_crash - fall }
    };
    [0.0].iter().chain(drift).take(drift.len()).map(day).collect()
}

pub(super) fn sector(days: usize, mut noise: Noise) -> Vec<Shocks> {
    (0..days).map(|_| shocks(SECTOR_VOLATILITY, &mut noise)).collect()
}

/// One bar for each day of `market`. A day's `drift`, times `strength`, moves the next day's price.
pub(super) fn stock(
    market: &[MarketDay],
    sector: &[Shocks],
    drift: &[f64],
    strength: f64,
    mut noise: Noise,
    mut candles: Noise,
) -> Vec<Bar> {
    let [beta, deviation, first_price, usual_volume] =
        [BETA, OWN_VOLATILITY, FIRST_PRICE, 1e5..1e6].map(|range| within(range, &mut candles));
    let (mut close, mut bars) = (1.0, Vec::with_capacity(market.len()));
    for (day, (market, drift)) in market.iter().zip([0.0].iter().chain(drift)).enumerate() {
        let (own, pull) =
            (shocks(deviation, &mut noise), beta * market.expected + strength * drift);
        let [by_night, by_day] = [0, 1].map(|part| {
            let shock = beta * market.shocks[part] + sector[day][part] + own[part];
            shock.clamp(-LARGEST_SHOCK, LARGEST_SHOCK)
        });
        let by_night = by_night + beta * market.crash;
        let open = moved(close, OVERNIGHT * pull + by_night);
        close = moved(open, (1.0 - OVERNIGHT) * pull + by_day);
        let shock = by_night + by_day;
        bars.push(candle(day, [open, close], deviation, shock, usual_volume, &mut candles));
    }
    // Whatever the warm-up did, an episode begins at a price at which whole shares are fine enough.
    let scale = first_price / bars[WARM_UP].close;
    bars.iter_mut().for_each(|bar| bar.scale_prices(scale));
    bars
}
