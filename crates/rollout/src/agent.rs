use stocker_council::{AbstentionWatch, Council};
use stocker_schema::{CouncilDecision, MarketObservation, TradeAction};

use crate::rollout::RolloutError;

/// What an agent did at one bar.
#[derive(Clone, Debug, PartialEq)]
pub struct Turn {
    pub action: TradeAction,
    /// How a council came to it.
    pub council: Option<CouncilDecision>,
}

impl Turn {
    pub fn plain(action: impl Into<TradeAction>) -> Self {
        Self { action: action.into(), council: None }
    }
}

/// Whoever trades. It is handed an observation and a chart, and nothing else.
pub trait Agent {
    /// A chart is drawn only for an agent that will look at it.
    fn wants_chart(&self) -> bool {
        false
    }

    fn act(
        &mut self,
        observation: &MarketObservation,
        chart: Option<&[u8]>,
    ) -> impl Future<Output = Result<Turn, RolloutError>> + Send;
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
        let decision = self.decide(observation, chart).await?;
        Ok(Turn { action: decision.action.into(), council: Some(decision) })
    }
}

/// An agent whose episode ends in an error if its council gives almost only abstentions.
#[derive(Debug)]
pub struct Watched<'a, A> {
    pub agent: A,
    /// `None` lets it play on.
    pub watch: Option<&'a AbstentionWatch>,
}

impl<A: Agent + Send> Agent for Watched<'_, A> {
    fn wants_chart(&self) -> bool {
        self.agent.wants_chart()
    }

    async fn act(
        &mut self,
        observation: &MarketObservation,
        chart: Option<&[u8]>,
    ) -> Result<Turn, RolloutError> {
        let turn = self.agent.act(observation, chart).await?;
        if let Some((watch, decision)) = self.watch.zip(turn.council.as_ref()) {
            watch.check_decision(decision, observation)?;
        }
        Ok(turn)
    }
}
