use stocker_council::{AbstentionWatch, Council};
use stocker_schema::{Decision, MarketObservation, Protocol, StockProtocol};

use crate::error::RolloutError;

/// What an agent did at one step.
#[derive(Clone, Debug, PartialEq)]
pub struct Turn<P: Protocol = StockProtocol> {
    pub action: P::Action,
    /// How a council came to it.
    pub council: Option<Decision<P>>,
}

impl<P: Protocol> Turn<P> {
    pub fn plain(action: impl Into<P::Action>) -> Self {
        Self { action: action.into(), council: None }
    }
}

impl<P: Protocol> From<Decision<P>> for Turn<P> {
    fn from(decision: Decision<P>) -> Self {
        Self { action: decision.action.clone().into(), council: Some(decision) }
    }
}

/// Whoever trades. It is handed an observation and a chart, and nothing else.
pub trait Agent<P: Protocol = StockProtocol> {
    /// A chart is drawn only for an agent that will look at it.
    fn wants_chart(&self) -> bool {
        false
    }

    fn act(
        &mut self,
        observation: &P::Observation,
        chart: Option<&[u8]>,
    ) -> impl Future<Output = Result<Turn<P>, RolloutError>> + Send;
}

/// An agent that is a function of the observation.
#[derive(Debug)]
pub struct FnAgent<F>(pub F);

impl<P, F, A> Agent<P> for FnAgent<F>
where
    P: Protocol,
    F: FnMut(&P::Observation) -> A + Send,
    A: Into<P::Action>,
{
    async fn act(
        &mut self,
        observation: &P::Observation,
        _: Option<&[u8]>,
    ) -> Result<Turn<P>, RolloutError> {
        Ok(Turn::plain(self.0(observation)))
    }
}

impl Agent for &Council {
    fn wants_chart(&self) -> bool {
        Council::wants_chart(self)
    }

    async fn act(
        &mut self,
        observation: &MarketObservation,
        chart: Option<&[u8]>,
    ) -> Result<Turn, RolloutError> {
        Ok(self.decide(observation, chart).await?.into())
    }
}

/// An agent whose episode ends in an error if its council gives almost only abstentions.
#[derive(Debug)]
pub struct Watched<'a, A> {
    pub agent: A,
    /// `None` lets it play on.
    pub watch: Option<&'a AbstentionWatch>,
}

impl<P: Protocol, A: Agent<P> + Send> Agent<P> for Watched<'_, A> {
    fn wants_chart(&self) -> bool {
        self.agent.wants_chart()
    }

    async fn act(
        &mut self,
        observation: &P::Observation,
        chart: Option<&[u8]>,
    ) -> Result<Turn<P>, RolloutError> {
        let turn = self.agent.act(observation, chart).await?;
        if let Some((watch, decision)) = self.watch.zip(turn.council.as_ref()) {
            watch.check_decision(decision, P::step_number(observation))?;
        }
        Ok(turn)
    }
}
