//! The plain portfolios that any agent has to beat.

use stocker_schema::portfolio::{Asset, PortfolioAction, PortfolioObservation};

use crate::baselines::over_lookback;
use crate::parameters::Parameters;

/// A month of trading days.
const REBALANCE_EVERY: u64 = 21;
/// A stock that never moves would otherwise take the whole portfolio.
const LEAST_VOLATILITY: f64 = 0.001;

/// None of them uses leverage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Allocation {
    Cash,
    /// Equal weights at the first step. It asks again only for a stock that a halt kept it from buying.
    BuyAndHold,
    /// Equal weights, restored every day.
    EqualWeight,
    /// Each month, weights in inverse proportion to the last 20 days' volatility.
    InverseVolatility,
    /// Each month, equal weights in the third of the stocks that rose most over `momentum.lookback`
    /// days. With shorts, half of the portfolio is short the third that rose least.
    Momentum,
}

impl Allocation {
    /// How many bars a stock must have, the day's own included, to be chosen.
    pub fn bars_needed(self, parameters: &Parameters) -> usize {
        match self {
            Self::Cash | Self::BuyAndHold | Self::EqualWeight => 1,
            Self::InverseVolatility => 21,
            Self::Momentum => parameters.momentum.lookback as usize + 1,
        }
    }

    pub fn act(
        self,
        observation: &PortfolioObservation,
        parameters: &Parameters,
    ) -> PortfolioAction {
        let (assets, day) = (&observation.assets, observation.step_number.saturating_sub(1));
        // A rule that lacked the history to begin tries again each day.
        let is_due = day % REBALANCE_EVERY == 0 || observation.leverage == 0.0;
        // Whole shares may leave a stock unheld for good.
        let lacks_one = observation.terms.fractional
            && assets.iter().any(|asset| asset.tradable && asset.position == 0.0);
        let sizes = match self {
            Self::BuyAndHold if day == 0 || lacks_one => sized(assets, |_| Some(1.0)),
            Self::EqualWeight => sized(assets, |_| Some(1.0)),
            Self::InverseVolatility if is_due => {
                sized(assets, |asset| Some(1.0 / asset.volatility_20d?.max(LEAST_VOLATILITY)))
            }
            Self::Momentum if is_due => {
                winners_and_losers(observation, parameters.momentum.lookback)
            }
            _ => return PortfolioAction::HOLD,
        };
        let frozen: f64 =
            assets.iter().filter(|asset| !asset.tradable).map(|asset| asset.weight.abs()).sum();
        let total: f64 = sizes.iter().map(|size| size.abs()).sum();
        if total == 0.0 {
            return PortfolioAction::HOLD;
        }
        observation.action_toward(
            sizes.iter().map(|size| size / total * (1.0 - frozen).max(0.0)).collect(),
        )
    }
}

fn sized(assets: &[Asset], size: impl Fn(&Asset) -> Option<f64>) -> Vec<f64> {
    assets.iter().map(|asset| size(asset).filter(|_| asset.tradable).unwrap_or(0.0)).collect()
}

fn winners_and_losers(observation: &PortfolioObservation, lookback: u32) -> Vec<f64> {
    let change = |(at, asset): (usize, &Asset)| {
        let returns = [
            asset.return_1d,
            asset.return_5d,
            asset.return_20d,
            asset.return_60d,
            asset.return_252d,
        ];
        Some((at, over_lookback(returns, lookback).filter(|_| asset.tradable)?))
    };
    let mut ranked: Vec<_> = observation.assets.iter().enumerate().filter_map(change).collect();
    ranked.sort_by(|(_, first), (_, second)| second.total_cmp(first));
    let (third, mut sizes) = (ranked.len().div_ceil(3), vec![0.0; observation.assets.len()]);
    if observation.terms.shorts {
        ranked.iter().rev().take(third).for_each(|(at, _)| sizes[*at] = -1.0);
    }
    ranked.iter().take(third).for_each(|(at, _)| sizes[*at] = 1.0);
    sizes
}
