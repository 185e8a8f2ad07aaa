//! The inputs that are watched for drift from the train split.

use stocker_schema::{MarketView, Origin};

use crate::stats::Moments;

pub(super) type Input = (&'static str, fn(&MarketView) -> Option<f64>);

/// A journal holds their means in this order.
pub(super) const INPUTS: [Input; 5] = [
    ("trailing.return_20d", |market| market.trailing.return_20d),
    ("trailing.return_252d", |market| market.trailing.return_252d),
    ("trailing.volatility_20d", |market| market.trailing.volatility_20d),
    ("attention.abnormal_volume", |market| market.attention.abnormal_volume),
    ("indicators.rsi14", |market| market.indicators?.rsi14),
];

#[derive(Debug, Default)]
pub(super) struct Inputs(pub [Moments; INPUTS.len()]);

impl Inputs {
    /// Simulated markets are passed over: their splits differ only in their seeds.
    pub fn push(&mut self, market: &MarketView) {
        for ((_, read), moments) in INPUTS.iter().zip(&mut self.0) {
            if let Some(value) = read(market).filter(|_| market.origin != Origin::Simulated) {
                moments.push(value);
            }
        }
    }

    pub fn means(&self) -> Vec<Option<f64>> {
        if self.0.iter().all(|moments| moments.count == 0.0) {
            Vec::new()
        } else {
            self.0.map(|moments| moments.mean()).into()
        }
    }
}
