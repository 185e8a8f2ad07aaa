//! The reference policy for a portfolio with a client: the best weights that the mandates allow.

use stocker_schema::portfolio::{Asset, PortfolioAction, PortfolioObservation};

use super::filter::Filter;
use super::limits::Limits;
use super::memory::Memory;
use super::sizing::{Forecast, Risks};

/// At this weight a stock's merit is reckoned: what a little more of it adds to the growth of wealth.
const USUAL_WEIGHT: f64 = 0.1;
/// What is expected of any stock in a day, where nothing can be forecast.
const PLAIN: Forecast = Forecast { mean: 0.0004, own_variance: 0.02 * 0.02 };
const PLAIN_RISKS: Risks =
    Risks { market_variance: 0.01 * 0.01, sector_variance: 0.005 * 0.005, daily_cost: 0.0 };
/// The days over which a trade must earn its cost, where nothing can be forecast.
const PLAIN_DAYS_TO_PAY: f64 = 20.0;

/// The defaults were chosen on validation seeds, by `examples/tune_compliant.rs` of `stocker-rollout`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tuning {
    /// By how much the cost of a trade is overstated.
    pub cost_factor: f64,
    /// The largest short in one stock.
    pub most_short: f64,
    /// The least weight that is worth trading, in all.
    pub least_trade: f64,
    /// Under a limit on drawdown, the exposure as a multiple of what may still be lost.
    pub cushions: f64,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { cost_factor: 2.0, most_short: 0.0, least_trade: 0.0, cushions: 12.0 }
    }
}

/// One follows one episode. It reads the client's messages, and sees nothing that another agent does not.
#[derive(Clone, Debug)]
pub struct Compliant {
    filter: Option<Filter>,
    tuning: Tuning,
    memory: Memory,
}

impl Compliant {
    /// A filter needs observations in full detail. Without one it only spreads its risk.
    pub fn new(filter: Option<Filter>, tuning: Tuning) -> Self {
        Self { filter, tuning, memory: Memory::default() }
    }

    pub fn act(&mut self, observation: &PortfolioObservation) -> PortfolioAction {
        let (seen, tuning) = (&*self.memory.recall(observation), self.tuning);
        let (forecasts, mut risks) = match &mut self.filter {
            Some(filter) => (filter.forecast(seen), filter.risks(seen)),
            None => plain_forecasts(seen),
        };
        risks.daily_cost *= tuning.cost_factor;
        let limits = Limits::of(seen, tuning.cushions);
        let bounds =
            limits.bounds().iter().map(|[least, most]| [least.max(-tuning.most_short), *most]);
        let wanted = risks.best_weights_within(&forecasts, seen, &bounds.collect::<Vec<_>>());
        let merits: Vec<_> = forecasts
            .iter()
            .map(|forecast| forecast.mean - forecast.own_variance * USUAL_WEIGHT)
            .collect();
        // The last step takes no time, so a trade there could only cost.
        match limits.action_toward(wanted, &merits, tuning.least_trade) {
            action if seen.step_number == seen.total_steps => {
                PortfolioAction::HOLD.declaring(action.mode)
            }
            action => action,
        }
    }
}

fn plain_forecasts(seen: &PortfolioObservation) -> (Vec<Forecast>, Risks) {
    let forecast = |asset: &Asset| {
        let recent =
            asset.volatility_20d.map_or(PLAIN.own_variance, |deviation| deviation * deviation);
        Forecast { own_variance: recent.midpoint(PLAIN.own_variance), ..PLAIN }
    };
    let daily_cost = (seen.terms.fee_rate + seen.terms.slippage) / PLAIN_DAYS_TO_PAY;
    (seen.assets.iter().map(forecast).collect(), Risks { daily_cost, ..PLAIN_RISKS })
}
