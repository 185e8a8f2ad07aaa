use std::sync::Arc;

use stocker_env::{Catalog, StockerEnv};
use stocker_schema::{MarketObservation, ResetOptions, ResetResult, StepResult, TradeAction};

use crate::rollout::RolloutError;

/// What the rollout loop needs of an environment, wherever it runs.
pub trait Environment {
    fn reset(
        &mut self,
        options: &ResetOptions,
    ) -> impl Future<Output = Result<ResetResult, RolloutError>> + Send;

    fn step(
        &mut self,
        action: TradeAction,
    ) -> impl Future<Output = Result<StepResult, RolloutError>> + Send;

    /// The PNG that belongs to `observation`, which is the latest one.
    fn chart(
        &self,
        observation: &MarketObservation,
    ) -> impl Future<Output = Result<Vec<u8>, RolloutError>> + Send;
}

/// An environment in this process.
#[derive(Debug)]
pub struct Local(StockerEnv);

impl Local {
    pub fn new(catalog: Arc<Catalog>) -> Self {
        Self(StockerEnv::new(catalog))
    }

    /// For playing several agents through each market in turn.
    pub fn reusing_markets(catalog: Arc<Catalog>) -> Self {
        Self(StockerEnv::reusing_markets(catalog))
    }
}

impl Environment for Local {
    async fn reset(&mut self, options: &ResetOptions) -> Result<ResetResult, RolloutError> {
        Ok(self.0.reset(options)?)
    }

    async fn step(&mut self, action: TradeAction) -> Result<StepResult, RolloutError> {
        Ok(self.0.step(action)?)
    }

    async fn chart(&self, _: &MarketObservation) -> Result<Vec<u8>, RolloutError> {
        let data = self.0.chart()?;
        let drawn =
            tokio::task::spawn_blocking(move || stocker_chart::render(&data.ticker, &data.bars));
        Ok(drawn.await.map_err(|error| RolloutError::Other(error.to_string()))??)
    }
}
