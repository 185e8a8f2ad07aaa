//! The plain strategies that any agent has to beat.

use rand_pcg::Pcg64Mcg;
use rand_pcg::rand_core::{Rng, SeedableRng};
use stocker_schema::{MarketObservation, MarketView, Order};

use crate::parameters::{AVERAGES, LOOKBACKS, Parameters};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Baseline {
    Cash,
    BuyAndHold,
    Random,
    SmaCross,
    Momentum,
    RsiReversion,
}

stocker_schema::list_variants!(Baseline);

impl Baseline {
    /// How many bars it must have seen, the day's own included, to have a view.
    pub fn bars_needed(self, parameters: &Parameters) -> usize {
        match self {
            Self::Cash | Self::BuyAndHold | Self::Random => 1,
            Self::SmaCross => parameters.sma_cross.slow.max(parameters.sma_cross.fast) as usize,
            Self::Momentum => parameters.momentum.lookback as usize + 1,
            Self::RsiReversion => 15,
        }
    }
}

/// At least 0, and below 1.
pub(crate) fn uniform(rng: &mut Pcg64Mcg) -> f64 {
    f64::from(rng.next_u32()) / (f64::from(u32::MAX) + 1.0)
}

/// A baseline playing one episode.
#[derive(Clone, Debug)]
pub struct BaselinePlayer {
    baseline: Baseline,
    parameters: Parameters,
    rng: Pcg64Mcg,
}

impl BaselinePlayer {
    /// Only `Random` uses the seed.
    pub fn new(baseline: Baseline, parameters: Parameters, seed: u64) -> Self {
        Self { baseline, parameters, rng: Pcg64Mcg::seed_from_u64(seed) }
    }

    pub fn act(&mut self, observation: &MarketObservation) -> Order {
        let wants_in = self.wants_in(observation, observation.position > 0);
        wants_in.map_or(Order::HOLD, |wants_in| observation.order_in_or_out(wants_in))
    }

    /// `None` where the rule has no view, or lacks the history for one.
    fn wants_in(&mut self, observation: &MarketObservation, is_in: bool) -> Option<bool> {
        let Parameters { random, sma_cross, momentum, rsi_reversion, .. } = self.parameters;
        let market = &observation.market;
        let beyond = |value: f64, band: f64| (value.abs() > band).then_some(value > 0.0);
        match self.baseline {
            Baseline::Cash => None,
            Baseline::BuyAndHold => Some(true),
            Baseline::Random => (uniform(&mut self.rng) < random.switch_chance).then_some(!is_in),
            Baseline::SmaCross => beyond(
                average(market, sma_cross.fast)? / average(market, sma_cross.slow)? - 1.0,
                sma_cross.band,
            ),
            Baseline::Momentum => {
                beyond(trailing_return(market, momentum.lookback)?, momentum.band)
            }
            Baseline::RsiReversion => {
                let rsi = market.indicators?.rsi14?;
                (rsi < rsi_reversion.buy_below || rsi > rsi_reversion.sell_above)
                    .then_some(rsi < rsi_reversion.buy_below)
            }
        }
    }
}

fn average(market: &MarketView, days: u32) -> Option<f64> {
    let values = market.indicators?;
    let averages = [Some(market.price), values.sma20, values.sma50, values.sma200];
    averages[AVERAGES.iter().position(|known| *known == days)?]
}

fn trailing_return(market: &MarketView, days: u32) -> Option<f64> {
    let past = market.trailing;
    over_lookback(
        [past.return_1d, past.return_5d, past.return_20d, past.return_60d, past.return_252d],
        days,
    )
}

/// `returns` has one for each of the lookbacks.
pub(crate) fn over_lookback(returns: [Option<f64>; LOOKBACKS.len()], days: u32) -> Option<f64> {
    returns[LOOKBACKS.iter().position(|known| *known == days)?]
}

#[cfg(test)]
mod tests {
    use stocker_schema::{IndicatorValues, Side};

    use super::*;

    /// What a baseline does in a market that has been `rising` or falling, when out and when in.
    fn sides(baseline: Baseline, rising: bool) -> [Side; 2] {
        let (sma50, rsi14, change) = if rising { (90.0, 80.0, 0.1) } else { (110.0, 20.0, -0.1) };
        let values = IndicatorValues {
            sma20: Some(100.0),
            sma50: Some(sma50),
            rsi14: Some(rsi14),
            ..Default::default()
        };
        let mut market =
            MarketView { price: 100.0, indicators: Some(values), ..MarketView::default() };
        market.trailing.return_60d = Some(change);
        [(1000.0, 0, 9), (50.0, 9, 0)].map(|(cash, position, max_buy)| {
            let observation = MarketObservation {
                market: market.clone().into(),
                cash,
                position,
                max_buy,
                ..Default::default()
            };
            BaselinePlayer::new(baseline, Parameters::default(), 0).act(&observation).side
        })
    }

    #[test]
    fn each_rule_trades_its_own_way() {
        let (enter, leave, stay) =
            ([Side::Buy, Side::Hold], [Side::Hold, Side::Sell], [Side::Hold; 2]);
        let cases = [
            (Baseline::Cash, stay, stay),
            (Baseline::BuyAndHold, enter, enter),
            (Baseline::SmaCross, enter, leave),
            (Baseline::Momentum, enter, leave),
            (Baseline::RsiReversion, leave, enter),
        ];
        for (baseline, after_a_rise, after_a_fall) in cases {
            assert_eq!(
                [sides(baseline, true), sides(baseline, false)],
                [after_a_rise, after_a_fall],
                "{baseline:?}"
            );
        }
    }
}
