//! The adjustable numbers of the rule policies, as a TOML file holds them.

use serde::{Deserialize, Serialize};
use stocker_schema::Specialist;

use crate::moderator::RuleModerator;

const FORMAT_VERSION: u32 = 1;
/// The lengths, in days, of the averages and the returns that an observation holds.
pub(crate) const AVERAGES: [u32; 4] = [1, 20, 50, 200];
pub(crate) const LOOKBACKS: [u32; 5] = [1, 5, 20, 60, 252];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Parameters {
    pub format_version: u32,
    pub mock: RuleModerator,
    pub random: Random,
    #[serde(alias = "sma-cross")]
    pub sma_cross: SmaCross,
    pub momentum: Momentum,
    #[serde(alias = "rsi-reversion")]
    pub rsi_reversion: RsiReversion,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Random {
    /// The chance each day of going from all out to all in, or back.
    pub switch_chance: f64,
}

/// In while the fast average is above the slow one by more than `band`, and out while it is below.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SmaCross {
    pub fast: u32,
    pub slow: u32,
    pub band: f64,
}

/// In after a rise of more than `band` over `lookback` days, and out after such a fall.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Momentum {
    pub lookback: u32,
    pub band: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RsiReversion {
    pub buy_below: f64,
    pub sell_above: f64,
}

impl Default for Parameters {
    fn default() -> Self {
        Self {
            format_version: FORMAT_VERSION,
            mock: RuleModerator::default(),
            random: Random::default(),
            sma_cross: SmaCross::default(),
            momentum: Momentum::default(),
            rsi_reversion: RsiReversion::default(),
        }
    }
}

impl Default for Random {
    fn default() -> Self {
        Self { switch_chance: 0.2 }
    }
}

impl Default for SmaCross {
    fn default() -> Self {
        Self { fast: 20, slow: 50, band: 0.0 }
    }
}

impl Default for Momentum {
    fn default() -> Self {
        Self { lookback: 60, band: 0.0 }
    }
}

impl Default for RsiReversion {
    fn default() -> Self {
        Self { buy_below: 30.0, sell_above: 70.0 }
    }
}

/// Which parameter to change, and to what.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ParameterError {
    #[error("this Stocker reads format_version up to {FORMAT_VERSION}; upgrade it")]
    NewerFormat,
    #[error("mock.weights must be from -1e6 to 1e6")]
    Weights,
    #[error("mock.sell_below must be at most mock.buy_above")]
    Thresholds,
    #[error("mock.full_at must be above 0")]
    FullAt,
    #[error("random.switch_chance must be from 0 to 1")]
    SwitchChance,
    #[error("sma_cross.fast and sma_cross.slow must be two of {AVERAGES:?}, the shorter first")]
    Averages,
    #[error("momentum.lookback must be one of {LOOKBACKS:?}")]
    Lookback,
    #[error("a band must be 0 or more")]
    Band,
    #[error("rsi_reversion needs 0 <= buy_below <= sell_above <= 100")]
    RsiLevels,
}

impl Parameters {
    /// Names the first value that makes no sense.
    pub fn validate(&self) -> Result<(), ParameterError> {
        let Self { format_version, mock, random, sma_cross, momentum, rsi_reversion: rsi } = *self;
        let rising =
            |values: &[f64]| values.is_sorted() && values.iter().all(|value| value.is_finite());
        let has_weights = Specialist::ALL.iter().all(|name| mock.weights.of(*name).abs() <= 1e6);
        let has_averages =
            [sma_cross.fast, sma_cross.slow].iter().all(|days| AVERAGES.contains(days));
        let rules = [
            (format_version <= FORMAT_VERSION, ParameterError::NewerFormat),
            (has_weights, ParameterError::Weights),
            (rising(&[mock.sell_below, mock.buy_above]), ParameterError::Thresholds),
            (rising(&[1e-9, mock.full_at]), ParameterError::FullAt),
            (rising(&[0.0, random.switch_chance, 1.0]), ParameterError::SwitchChance),
            (has_averages && sma_cross.fast < sma_cross.slow, ParameterError::Averages),
            (LOOKBACKS.contains(&momentum.lookback), ParameterError::Lookback),
            (rising(&[0.0, sma_cross.band]) && rising(&[0.0, momentum.band]), ParameterError::Band),
            (rising(&[0.0, rsi.buy_below, rsi.sell_above, 100.0]), ParameterError::RsiLevels),
        ];
        rules.into_iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, broken)| Err(broken))
    }

    /// [`validate`](Self::validate), with the error as the text that released programs expect.
    pub fn check(&self) -> Result<(), String> {
        self.validate().map_err(|error| error.to_string())
    }
}
