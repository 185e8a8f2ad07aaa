use std::sync::Arc;

use stocker_env::{Action, Catalog, ChartData, Env, Game, Info, Observation, Stock};
use stocker_schema::{Protocol, ResetOptions, ResetResult, StepResult, StockProtocol};

use crate::error::RolloutError;

/// What the rollout loop needs of an environment, wherever it runs.
pub trait Environment<P: Protocol = StockProtocol> {
    fn reset(
        &mut self,
        options: &ResetOptions,
    ) -> impl Future<Output = Result<ResetResult<P::Observation>, RolloutError>> + Send;

    fn step(
        &mut self,
        action: P::Action,
    ) -> impl Future<Output = Result<StepResult<P::Observation, P::Info>, RolloutError>> + Send;

    /// The PNG that belongs to `observation`, which is the latest one.
    fn chart(
        &self,
        observation: &P::Observation,
    ) -> impl Future<Output = Result<Vec<u8>, RolloutError>> + Send;
}

/// An environment in this process.
#[derive(Debug)]
pub struct Local<G: Game = Stock>(Env<G>);

impl<G: Game> Local<G> {
    pub fn new(catalog: Arc<Catalog>) -> Self {
        Self(Env::new(catalog))
    }

    /// For playing several agents through each market in turn.
    pub fn reusing_markets(catalog: Arc<Catalog>) -> Self {
        Self(Env::reusing_markets(catalog))
    }
}

impl<G: Game> Environment<G::Protocol> for Local<G> {
    async fn reset(
        &mut self,
        options: &ResetOptions,
    ) -> Result<ResetResult<Observation<G>>, RolloutError> {
        Ok(self.0.reset(options)?)
    }

    async fn step(
        &mut self,
        action: Action<G>,
    ) -> Result<StepResult<Observation<G>, Info<G>>, RolloutError> {
        Ok(self.0.step(action)?)
    }

    async fn chart(&self, _: &Observation<G>) -> Result<Vec<u8>, RolloutError> {
        let data = self.0.run()?.game().chart().ok_or_else(RolloutError::no_chart)?;
        draw(data).await
    }
}

/// Off the async threads, so that no other episode waits for it.
pub(crate) async fn draw(data: ChartData) -> Result<Vec<u8>, RolloutError> {
    let drawn =
        tokio::task::spawn_blocking(move || stocker_chart::render(&data.ticker, &data.bars));
    Ok(drawn.await.map_err(|error| RolloutError::Other(error.to_string()))??)
}
