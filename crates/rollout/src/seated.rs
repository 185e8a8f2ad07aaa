//! A council in any game that has one: what it must be shown, what it votes on, and how it decides.

use std::borrow::Cow;

use futures_util::future::join_all;
use stocker_council::{Council, CouncilError, Identity, Plan, Role, auction_day, portfolio_day};
use stocker_env::{Auction, ChartData, Game, Move, Observation, Portfolio, Stock};
use stocker_market::Bar;
use stocker_policy::portfolio::Memory;
use stocker_schema::auction::{AuctionDecision, AuctionObservation};
use stocker_schema::portfolio::{Asset, PortfolioDecision, PortfolioObservation, StockVote};
use stocker_schema::{
    CouncilDecision, Decision, Detail, MarketObservation, MarketView, PastBar, Protocol,
    ResetOptions, SpecialistVote,
};

use crate::agent::{Agent, Turn};
use crate::environment::draw;
use crate::error::RolloutError;

/// It bounds the charts that are held, and still keeps an endpoint busy.
const STOCKS_AT_ONCE: usize = 16;

pub type Vote<G> = <<G as Game>::Protocol as Protocol>::Vote;

/// The specialists' requests that are not cached, and the move if it is known without a call.
pub type Unasked<G> = (Vec<(Role, String)>, Option<Move<G>>);

pub trait CouncilGame: Game {
    /// What the moderator keeps from one step of an episode to the next.
    type Notes: Default + Send;

    /// Whether the environment draws the chart. Otherwise the observation has the bars for it.
    const IS_SENT_A_CHART: bool;

    /// `options`, with whatever more the council must be shown. They choose the same market and terms.
    fn options_for(council: &Council, options: &ResetOptions) -> ResetOptions;

    fn identity(
        council: &Council,
    ) -> impl Future<Output = Result<Option<Identity>, CouncilError>> + Send;

    /// The step, as the cache, the messages and the model's cutoff see it.
    fn day(seen: &Observation<Self>) -> MarketView;

    /// The observation as the moderator is told it. It must be given every step, in order.
    fn recall<'a>(
        _notes: &mut Self::Notes,
        seen: &'a Observation<Self>,
    ) -> Cow<'a, Observation<Self>> {
        Cow::Borrowed(seen)
    }

    /// They do not depend on the account.
    fn votes(
        council: &Council,
        observation: &Observation<Self>,
        chart: Option<&[u8]>,
    ) -> impl Future<Output = Result<Vec<Vote<Self>>, RolloutError>> + Send;

    fn moderate(
        council: &Council,
        votes: Vec<Vote<Self>>,
        observation: &Observation<Self>,
    ) -> impl Future<Output = Result<Decision<Self::Protocol>, CouncilError>> + Send;

    /// Checks the endpoint and reads the cache, but asks for no completion.
    fn plan(
        council: &Council,
        observation: &Observation<Self>,
        chart: Option<&[u8]>,
    ) -> impl Future<Output = Result<Unasked<Self>, RolloutError>> + Send;
}

/// A council as an agent of one episode of `G`, which must be reset with [`CouncilGame::options_for`].
#[derive(Debug)]
pub struct Seated<'a, G: CouncilGame>(&'a Council, G::Notes);

impl<'a, G: CouncilGame> Seated<'a, G> {
    pub fn new(council: &'a Council) -> Self {
        Self(council, G::Notes::default())
    }
}

impl<G: CouncilGame> Agent<G::Protocol> for Seated<'_, G> {
    fn wants_chart(&self) -> bool {
        G::IS_SENT_A_CHART && self.0.wants_chart()
    }

    async fn act(
        &mut self,
        observation: &Observation<G>,
        chart: Option<&[u8]>,
    ) -> Result<Turn<G::Protocol>, RolloutError> {
        let votes = G::votes(self.0, observation, chart).await?;
        Ok(G::moderate(self.0, votes, &G::recall(&mut self.1, observation)).await?.into())
    }
}

impl CouncilGame for Stock {
    type Notes = ();

    const IS_SENT_A_CHART: bool = true;

    fn options_for(_: &Council, options: &ResetOptions) -> ResetOptions {
        options.clone()
    }

    fn day(seen: &MarketObservation) -> MarketView {
        MarketView::clone(&seen.market)
    }

    async fn identity(council: &Council) -> Result<Option<Identity>, CouncilError> {
        council.identity().await
    }

    async fn votes(
        council: &Council,
        seen: &MarketObservation,
        chart: Option<&[u8]>,
    ) -> Result<Vec<SpecialistVote>, RolloutError> {
        Ok(council.votes(&seen.market, chart).await?)
    }

    async fn moderate(
        council: &Council,
        votes: Vec<SpecialistVote>,
        seen: &MarketObservation,
    ) -> Result<CouncilDecision, CouncilError> {
        council.moderate(votes, seen).await
    }

    async fn plan(
        council: &Council,
        seen: &MarketObservation,
        chart: Option<&[u8]>,
    ) -> Result<Unasked<Self>, RolloutError> {
        let Plan { uncached_votes, order } = council.plan(seen, chart).await?;
        Ok((uncached_votes, order))
    }
}

/// Each stock that is trading is put to the specialists just as in the stock game, so the two share their cache.
impl CouncilGame for Portfolio {
    type Notes = Memory;

    const IS_SENT_A_CHART: bool = false;

    fn options_for(council: &Council, options: &ResetOptions) -> ResetOptions {
        let history = council.wants_chart().then_some(ChartData::BARS as u64);
        ResetOptions { detail: Some(Detail::Full), history, ..options.clone() }
    }

    fn day(seen: &PortfolioObservation) -> MarketView {
        portfolio_day(seen)
    }

    fn recall<'a>(
        memory: &mut Memory,
        seen: &'a PortfolioObservation,
    ) -> Cow<'a, PortfolioObservation> {
        memory.recall(seen)
    }

    async fn identity(council: &Council) -> Result<Option<Identity>, CouncilError> {
        council.portfolio_identity().await
    }

    async fn votes(
        council: &Council,
        seen: &PortfolioObservation,
        _: Option<&[u8]>,
    ) -> Result<Vec<StockVote>, RolloutError> {
        let mut votes = Vec::new();
        for assets in seen.assets.chunks(STOCKS_AT_ONCE) {
            // The calls in flight are paid for, so all of them finish before an error is raised.
            for of_stock in join_all(assets.iter().map(|asset| votes_on(council, asset))).await {
                votes.extend(of_stock?);
            }
        }
        Ok(votes)
    }

    async fn moderate(
        council: &Council,
        votes: Vec<StockVote>,
        seen: &PortfolioObservation,
    ) -> Result<PortfolioDecision, CouncilError> {
        council.allocate(votes, seen).await
    }

    /// The moderator's cache is not read, so its call is always counted.
    async fn plan(
        council: &Council,
        seen: &PortfolioObservation,
        _: Option<&[u8]>,
    ) -> Result<Unasked<Self>, RolloutError> {
        let mut uncached = Vec::new();
        for (asset, view) in seen.assets.iter().filter_map(|asset| Some((asset, asset.view()?))) {
            uncached.extend(
                council.uncached_votes(view, chart_of(council, asset).await?.as_deref()).await?,
            );
        }
        Ok((uncached, None))
    }
}

/// No specialist has anything to read there, so the moderator's model takes the seat alone.
impl CouncilGame for Auction {
    type Notes = ();

    const IS_SENT_A_CHART: bool = false;

    fn options_for(_: &Council, options: &ResetOptions) -> ResetOptions {
        options.clone()
    }

    fn day(seen: &AuctionObservation) -> MarketView {
        auction_day(seen)
    }

    async fn identity(council: &Council) -> Result<Option<Identity>, CouncilError> {
        council.auction_identity().await
    }

    async fn votes(
        _: &Council,
        _: &AuctionObservation,
        _: Option<&[u8]>,
    ) -> Result<Vec<SpecialistVote>, RolloutError> {
        Ok(Vec::new())
    }

    async fn moderate(
        council: &Council,
        _: Vec<SpecialistVote>,
        seen: &AuctionObservation,
    ) -> Result<AuctionDecision, CouncilError> {
        council.quote(seen).await
    }

    /// From the first quote that is not cached, it passes, and so counts the most turns that are left.
    async fn plan(
        council: &Council,
        seen: &AuctionObservation,
        _: Option<&[u8]>,
    ) -> Result<Unasked<Self>, RolloutError> {
        Ok((Vec::new(), council.cached_quote(seen).await?))
    }
}

async fn votes_on(council: &Council, asset: &Asset) -> Result<Vec<StockVote>, RolloutError> {
    let Some(view) = asset.view() else { return Ok(Vec::new()) };
    let votes = council.votes(view, chart_of(council, asset).await?.as_deref()).await?;
    Ok(votes.into_iter().map(|vote| StockVote { ticker: view.ticker.clone(), vote }).collect())
}

async fn chart_of(council: &Council, asset: &Asset) -> Result<Option<Vec<u8>>, RolloutError> {
    if !council.wants_chart() {
        return Ok(None);
    }
    let bar = |&PastBar { ref date, open, high, low, close, volume }: &PastBar| {
        Some(Bar { date: date.parse().ok()?, open, high, low, close, volume })
    };
    let bars =
        asset.bars.iter().map(bar).collect::<Option<_>>().ok_or_else(RolloutError::no_chart)?;
    draw(ChartData { ticker: asset.ticker().to_owned(), bars }).await.map(Some)
}
