//! Turns forecasts into the weights that make wealth grow fastest, after the cost of trading to them.
//!
//! It maximises the expected return, less half the variance, less the costs spread over the days for
//! which a trade will pay. Each weight is improved in turn, and leverage has a price that is found by bisection.

use std::collections::BTreeMap;

use stocker_schema::portfolio::PortfolioObservation;

const SWEEPS: usize = 4;
const BISECTIONS: usize = 20;
/// No stock is expected to return this much in a day.
const HIGHEST_PRICE_OF_LEVERAGE: f64 = 0.02;

/// Of one stock's return tomorrow.
#[derive(Clone, Copy, Debug)]
pub struct Forecast {
    pub mean: f64,
    /// Of the part that it shares with no other stock.
    pub own_variance: f64,
}

/// The daily variances that stocks share, and what a trade costs for each day that it pays.
#[derive(Clone, Copy, Debug)]
pub struct Risks {
    pub market_variance: f64,
    pub sector_variance: f64,
    pub daily_cost: f64,
}

struct Problem<'a> {
    risks: Risks,
    forecasts: &'a [Forecast],
    observation: &'a PortfolioObservation,
    bounds: &'a [[f64; 2]],
    sectors: Vec<usize>,
}

impl Risks {
    /// One for each of the observation's assets, as `forecasts` has.
    pub fn best_weights(
        self,
        forecasts: &[Forecast],
        observation: &PortfolioObservation,
    ) -> Vec<f64> {
        let bounds = observation.assets.iter().map(|asset| {
            [
                if observation.terms.shorts && !asset.recalled { f64::NEG_INFINITY } else { 0.0 },
                f64::INFINITY,
            ]
        });
        self.best_weights_within(forecasts, observation, &bounds.collect::<Vec<_>>())
    }

    /// The same, with the least and the most weight of each stock that can be traded.
    pub fn best_weights_within(
        self,
        forecasts: &[Forecast],
        observation: &PortfolioObservation,
        bounds: &[[f64; 2]],
    ) -> Vec<f64> {
        let mut known = BTreeMap::new();
        let sectors = observation.assets.iter().map(|asset| {
            let next = known.len();
            *known.entry(&asset.sector).or_insert(next)
        });
        let problem =
            Problem { risks: self, forecasts, observation, bounds, sectors: sectors.collect() };
        let fits = |weights: &[f64]| {
            weights.iter().map(|weight| weight.abs()).sum::<f64>() <= observation.terms.max_leverage
        };
        let mut weights: Vec<_> = observation.assets.iter().map(|asset| asset.weight).collect();
        problem.improve(&mut weights, 0.0);
        if fits(&weights) {
            return weights;
        }
        let (mut low, mut high, mut best) =
            (0.0_f64, HIGHEST_PRICE_OF_LEVERAGE, vec![0.0; weights.len()]);
        for _ in 0..BISECTIONS {
            let price = low.midpoint(high);
            problem.improve(&mut weights, price);
            if fits(&weights) {
                high = price;
                best.clone_from(&weights);
            } else {
                low = price;
            }
        }
        best
    }
}

impl Problem<'_> {
    fn improve(&self, weights: &mut [f64], price_of_leverage: f64) {
        let Risks { market_variance, sector_variance, .. } = self.risks;
        let (mut in_market, mut in_sectors) =
            (weights.iter().sum::<f64>(), vec![0.0; weights.len()]);
        weights
            .iter()
            .zip(&self.sectors)
            .for_each(|(weight, sector)| in_sectors[*sector] += weight);
        for at in (0..SWEEPS).flat_map(|_| 0..self.sectors.len()) {
            let (Forecast { mean, own_variance }, old) = (self.forecasts[at], weights[at]);
            let in_sector = &mut in_sectors[self.sectors[at]];
            let gain =
                mean - market_variance * (in_market - old) - sector_variance * (*in_sector - old);
            let variance = market_variance + sector_variance + own_variance;
            weights[at] = self.best_alone(at, gain, variance, price_of_leverage);
            in_market += weights[at] - old;
            *in_sector += weights[at] - old;
        }
    }

    /// The objective is a parabola with kinks at 0 and at the weight held, so its top is one of six points.
    fn best_alone(&self, at: usize, gain: f64, variance: f64, price: f64) -> f64 {
        let (asset, [least, most]) = (&self.observation.assets[at], self.bounds[at]);
        let (cost, held) = (self.risks.daily_cost, asset.weight);
        if !asset.tradable {
            return held;
        }
        let worth = |weight: f64| {
            weight * (gain - 0.5 * variance * weight)
                - cost * (weight - held).abs()
                - price * weight.abs()
        };
        let tops = [cost + price, cost - price, price - cost, -cost - price]
            .map(|kink| (gain + kink) / variance);
        let allowed = |weight: f64| weight.max(least).min(most);
        let others = tops.into_iter().chain([0.0]).map(allowed);
        others.fold(
            allowed(held),
            |best, weight| if worth(weight) > worth(best) { weight } else { best },
        )
    }
}
