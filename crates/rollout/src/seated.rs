//! A council in any game that has one: what it must be shown, what it votes on, and how it decides.

use std::borrow::Cow;

use futures_util::future::join_all;
use stocker_council::{
    Council, CouncilError, DecisionMemory, Identity, Plan, Role, Rounds, auction_day, portfolio_day,
};
use stocker_env::{Auction, ChartData, Game, Move, Observation, Portfolio, Run, Stock};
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

    /// The notes that it would have by now, and what it must be shown, in a game that others have played.
    fn catch_up(_council: &Council, run: &Run<Self>) -> (Self::Notes, Observation<Self>) {
        (Self::Notes::default(), run.game().observe())
    }

    /// How many stocks its specialists are asked about, or 1 if none.
    fn subjects(_seen: &Observation<Self>) -> usize {
        1
    }

    /// The opening votes. They do not depend on the account.
    fn votes(
        council: &Council,
        observation: &Observation<Self>,
        chart: Option<&[u8]>,
    ) -> impl Future<Output = Result<Vec<Vote<Self>>, RolloutError>> + Send;

    /// The debate among the seats of `opening`, which does not depend on the account either.
    fn debate(
        _council: &Council,
        opening: Vec<Vote<Self>>,
        _observation: &Observation<Self>,
        _chart: Option<&[u8]>,
    ) -> impl Future<Output = Result<Rounds<Vote<Self>>, RolloutError>> + Send {
        async { Ok(vec![opening]) }
    }

    fn moderate(
        council: &Council,
        rounds: Rounds<Vote<Self>>,
        observation: &Observation<Self>,
        memory: &mut DecisionMemory,
    ) -> impl Future<Output = Result<Decision<Self::Protocol>, CouncilError>> + Send;

    /// Checks the endpoint and reads the cache, but asks for no completion.
    fn plan(
        council: &Council,
        observation: &Observation<Self>,
        chart: Option<&[u8]>,
        memory: &mut DecisionMemory,
    ) -> impl Future<Output = Result<Unasked<Self>, RolloutError>> + Send;
}

/// A council as an agent of one episode of `G`, which must be reset with [`CouncilGame::options_for`].
#[derive(Debug)]
pub struct Seated<'a, G: CouncilGame> {
    pub council: &'a Council,
    notes: G::Notes,
    memory: DecisionMemory,
}

impl<'a, G: CouncilGame> Seated<'a, G> {
    pub fn new(council: &'a Council) -> Self {
        Self { council, notes: G::Notes::default(), memory: DecisionMemory::default() }
    }

    /// Seats it midway through `run`, however that was reset, and gives the observation to act on.
    pub fn joining(council: &'a Council, run: &Run<G>) -> (Self, Observation<G>) {
        let (notes, seen) = G::catch_up(council, run);
        (Self { notes, ..Self::new(council) }, seen)
    }

    /// All that follows the `opening` votes. It must be given every step, in order.
    pub async fn act_on(
        &mut self,
        opening: Vec<Vote<G>>,
        seen: &Observation<G>,
        chart: Option<&[u8]>,
    ) -> Result<Turn<G::Protocol>, RolloutError> {
        let rounds = G::debate(self.council, opening, seen, chart).await?;
        let told = G::recall(&mut self.notes, seen);
        Ok(G::moderate(self.council, rounds, &told, &mut self.memory).await?.into())
    }
}

impl<G: CouncilGame> Agent<G::Protocol> for Seated<'_, G> {
    fn wants_chart(&self) -> bool {
        G::IS_SENT_A_CHART && self.council.wants_chart()
    }

    async fn act(
        &mut self,
        observation: &Observation<G>,
        chart: Option<&[u8]>,
    ) -> Result<Turn<G::Protocol>, RolloutError> {
        let opening = G::votes(self.council, observation, chart).await?;
        self.act_on(opening, observation, chart).await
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

    async fn debate(
        council: &Council,
        opening: Vec<SpecialistVote>,
        seen: &MarketObservation,
        chart: Option<&[u8]>,
    ) -> Result<Rounds, RolloutError> {
        Ok(council.debate(opening, &seen.market, chart).await?)
    }

    async fn moderate(
        council: &Council,
        rounds: Rounds,
        seen: &MarketObservation,
        memory: &mut DecisionMemory,
    ) -> Result<CouncilDecision, CouncilError> {
        council.conclude(rounds, seen, memory).await
    }

    async fn plan(
        council: &Council,
        seen: &MarketObservation,
        chart: Option<&[u8]>,
        memory: &mut DecisionMemory,
    ) -> Result<Unasked<Self>, RolloutError> {
        let Plan { uncached_votes, order } = council.plan_with(seen, chart, memory).await?;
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

    fn catch_up(council: &Council, run: &Run<Self>) -> (Memory, PortfolioObservation) {
        let (game, brief, mut memory) = (run.game(), ResetOptions::default(), Memory::default());
        if game.episode().client().is_some() {
            let mut again = game.restarted().showing(&brief);
            for action in run.moves() {
                memory.recall(&again.observe());
                // Each was taken once, and so is never refused.
                let _ = again.advance(action.clone());
            }
        }
        (memory, game.clone().showing(&Self::options_for(council, &brief)).observe())
    }

    fn subjects(seen: &PortfolioObservation) -> usize {
        seen.assets.iter().filter_map(Asset::view).count().max(1)
    }

    async fn identity(council: &Council) -> Result<Option<Identity>, CouncilError> {
        council.portfolio_identity().await
    }

    async fn votes(
        council: &Council,
        seen: &PortfolioObservation,
        _: Option<&[u8]>,
    ) -> Result<Vec<StockVote>, RolloutError> {
        let votes = on_each_stock(council, seen, |view, chart| async move {
            Ok(vec![council.votes(view, chart.as_deref()).await?])
        });
        Ok(votes.await?.into_iter().flatten().collect())
    }

    async fn debate(
        council: &Council,
        opening: Vec<StockVote>,
        seen: &PortfolioObservation,
        _: Option<&[u8]>,
    ) -> Result<Rounds<StockVote>, RolloutError> {
        if council.procedure().rounds == 0 {
            return Ok(vec![opening]);
        }
        on_each_stock(council, seen, |view, chart| {
            let own = opening.iter().filter(|stock| stock.ticker == view.ticker);
            let own = own.map(|stock| stock.vote.clone()).collect();
            async move { council.debate(own, view, chart.as_deref()).await }
        })
        .await
    }

    async fn moderate(
        council: &Council,
        rounds: Rounds<StockVote>,
        seen: &PortfolioObservation,
        memory: &mut DecisionMemory,
    ) -> Result<PortfolioDecision, CouncilError> {
        council.allocate(rounds, seen, memory).await
    }

    /// The moderator's cache is not read, so its call is always counted.
    async fn plan(
        council: &Council,
        seen: &PortfolioObservation,
        _: Option<&[u8]>,
        _: &mut DecisionMemory,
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
        _: Rounds,
        seen: &AuctionObservation,
        _: &mut DecisionMemory,
    ) -> Result<AuctionDecision, CouncilError> {
        council.quote(seen).await
    }

    /// From the first quote that is not cached, it passes, and so counts the most turns that are left.
    async fn plan(
        council: &Council,
        seen: &AuctionObservation,
        _: Option<&[u8]>,
        _: &mut DecisionMemory,
    ) -> Result<Unasked<Self>, RolloutError> {
        Ok((Vec::new(), council.cached_quote(seen).await?))
    }
}

/// Asks about each stock that is trading, with its chart, and joins their votes round by round.
async fn on_each_stock<'a, F: Future<Output = Result<Rounds, CouncilError>>>(
    council: &Council,
    seen: &'a PortfolioObservation,
    ask: impl Fn(&'a MarketView, Option<Vec<u8>>) -> F,
) -> Result<Rounds<StockVote>, RolloutError> {
    let (ask, mut all) = (&ask, Rounds::new());
    for assets in seen.assets.chunks(STOCKS_AT_ONCE) {
        let asked = join_all(assets.iter().map(|asset| async move {
            let Some(view) = asset.view() else { return Ok(Rounds::new()) };
            Ok::<_, RolloutError>(ask(view, chart_of(council, asset).await?).await?)
        }));
        // The calls in flight are paid for, so all of them finish before an error is raised.
        for (asset, rounds) in assets.iter().zip(asked.await) {
            let rounds = rounds?;
            all.resize(all.len().max(rounds.len()), Vec::new());
            for (joined, votes) in all.iter_mut().zip(rounds) {
                let ticker = asset.ticker();
                joined.extend(
                    votes.into_iter().map(|vote| StockVote { ticker: ticker.to_owned(), vote }),
                );
            }
        }
    }
    Ok(all)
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
