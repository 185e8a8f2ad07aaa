//! How a council comes to an order: the specialists vote, and then the moderator decides.
//!
//! This is the only copy of that flow. Its answers may be live, cached or only counted.

use futures_util::future::try_join_all;
use stocker_llm::{Reader, Request, Target};
use stocker_policy::rule_votes;
use stocker_schema::auction::{AuctionAction, AuctionObservation};
use stocker_schema::portfolio::{PortfolioAction, PortfolioObservation, StockVote};
use stocker_schema::{MarketObservation, MarketView, Order, Specialist, SpecialistVote};

use crate::abstention::NO_VOTES;
use crate::allocation::{as_market, read_allocation};
use crate::error::CouncilError;
use crate::prompts::Prompts;
use crate::question::Role;
use crate::quoting::{self, read_quote};
use crate::reply::{read_action, read_vote};

pub(crate) enum Answer<T, M> {
    Given(T),
    /// The model gave nothing readable, for this reason.
    Abstained(String),
    /// The source has neither.
    Missing(M),
}

/// Where a council's answers come from.
pub(crate) trait AnswerSource {
    /// What stands for an answer that the source does not have.
    type Missing;

    /// Who answers for `role`. Fails if that model may not be asked about `market`.
    async fn target_for(&self, role: Role, market: &MarketView) -> Result<&Target, CouncilError>;

    async fn answer<T>(
        &self,
        role: Role,
        request: &Request,
        read: Reader<'_, T>,
    ) -> Result<Answer<T, Self::Missing>, CouncilError>;
}

/// The moderator's answer.
pub(crate) struct Ruling<A = Order> {
    /// Capped at what is feasible.
    pub order: A,
    pub rationale: String,
    pub abstained: bool,
}

impl Ruling {
    pub fn given((order, rationale): (Order, String), observation: &MarketObservation) -> Self {
        Self { order: observation.cap(order), rationale, abstained: false }
    }
}

impl<A> Ruling<A> {
    /// Of an order that is feasible as it is.
    pub fn feasible((order, rationale): (A, String)) -> Self {
        Self { order, rationale, abstained: false }
    }

    fn of<M>(answer: Answer<(A, String), M>, hold: A) -> Result<Self, M> {
        match answer {
            Answer::Given(order) => Ok(Self::feasible(order)),
            Answer::Abstained(why) => Ok(Self::abstention(&why, hold)),
            Answer::Missing(absent) => Err(absent),
        }
    }

    fn abstention(why: &str, hold: A) -> Self {
        Self { order: hold, rationale: format!("abstained: {why}"), abstained: true }
    }
}

/// The answers that a round lacks. There is at least one, so a source that lacks none cannot make this.
pub(crate) struct Unfinished<M> {
    pub first: M,
    pub others: Vec<M>,
}

pub(crate) struct Deliberation<'a, S> {
    pub source: &'a S,
    pub prompts: &'a Prompts,
    /// The offline rules stand in for the specialists.
    pub rules_vote: bool,
}

impl<S: AnswerSource> Deliberation<'_, S> {
    /// The votes and the ruling, unless a round cannot be finished.
    pub async fn decide(
        &self,
        observation: &MarketObservation,
        chart: Option<&[u8]>,
    ) -> Result<Result<(Vec<SpecialistVote>, Ruling), Unfinished<S::Missing>>, CouncilError> {
        let (mut votes, mut missing) = (Vec::new(), Vec::new());
        for vote in self.votes(&observation.market, chart).await? {
            match vote {
                Ok(vote) => votes.push(vote),
                Err(absent) => missing.push(absent),
            }
        }
        if !missing.is_empty() {
            return Ok(Err(Unfinished { first: missing.remove(0), others: missing }));
        }
        let ruling = self.moderate(&votes, observation).await?;
        Ok(ruling
            .map(|ruling| (votes, ruling))
            .map_err(|first| Unfinished { first, others: Vec::new() }))
    }

    /// In vote order. They are asked for all at once.
    pub async fn votes(
        &self,
        market: &MarketView,
        chart: Option<&[u8]>,
    ) -> Result<Vec<Result<SpecialistVote, S::Missing>>, CouncilError> {
        if self.rules_vote {
            return Ok(rule_votes(market).into_iter().map(Ok).collect());
        }
        // The specialists share one model.
        let target =
            self.source.target_for(Role::Specialist(Specialist::ChartPattern), market).await?;
        let questions =
            Specialist::ALL.into_iter().zip(self.prompts.for_specialists(market, chart)?);
        let answers = questions.map(|(name, question)| async move {
            let (request, read) =
                (question.put_to(target, market), |reply: &str| read_vote(name, reply));
            match self.source.answer(Role::Specialist(name), &request, &read).await {
                // The calls in flight are paid for, so a spent budget lets them finish and be cached.
                answer @ (Ok(_) | Err(CouncilError::BudgetSpent(_))) => Ok((name, answer)),
                Err(failure) => Err(failure),
            }
        });
        let mut votes = Vec::new();
        for (name, answer) in try_join_all(answers).await? {
            votes.push(match answer? {
                Answer::Given(vote) => Ok(vote),
                Answer::Abstained(why) => Ok(SpecialistVote::abstention(name, &why)),
                Answer::Missing(absent) => Err(absent),
            });
        }
        Ok(votes)
    }

    /// Without a vote, the moderator is not asked.
    pub async fn moderate(
        &self,
        votes: &[SpecialistVote],
        observation: &MarketObservation,
    ) -> Result<Result<Ruling, S::Missing>, CouncilError> {
        let answer = if votes.iter().all(|vote| vote.abstained) {
            Answer::Abstained(NO_VOTES.to_owned())
        } else {
            let target = self.source.target_for(Role::Moderator, &observation.market).await?;
            let request =
                self.prompts.for_moderator(votes, observation)?.put_to(target, &observation.market);
            self.source.answer(Role::Moderator, &request, &read_action).await?
        };
        Ok(match answer {
            Answer::Given((action, rationale)) => {
                Ok(Ruling::feasible((observation.order_for(action), rationale)))
            }
            Answer::Abstained(why) => Ok(Ruling::abstention(&why, Order::HOLD)),
            Answer::Missing(absent) => Err(absent),
        })
    }

    /// The same, for the votes on all of a portfolio's stocks.
    pub async fn allocate(
        &self,
        votes: &[StockVote],
        observation: &PortfolioObservation,
    ) -> Result<Result<Ruling<PortfolioAction>, S::Missing>, CouncilError> {
        let answer = if !observation.assets.iter().any(|asset| asset.tradable) {
            Answer::Given((PortfolioAction::HOLD, "no stock can be traded today".to_owned()))
        } else if votes.iter().all(|stock| stock.vote.abstained) {
            Answer::Abstained(NO_VOTES.to_owned())
        } else {
            let market = as_market(observation);
            let target = self.source.target_for(Role::Moderator, &market).await?;
            let request =
                self.prompts.for_portfolio_moderator(votes, observation)?.put_to(target, &market);
            self.source
                .answer(Role::Moderator, &request, &|reply: &str| {
                    read_allocation(reply, observation)
                })
                .await?
        };
        Ok(Ruling::of(answer, PortfolioAction::HOLD))
    }

    /// The same in an auction, where there are no votes.
    pub async fn quote(
        &self,
        seen: &AuctionObservation,
    ) -> Result<Result<Ruling<AuctionAction>, S::Missing>, CouncilError> {
        let market = quoting::as_market(seen);
        let target = self.source.target_for(Role::Moderator, &market).await?;
        let request = self.prompts.for_auction_trader(seen)?.put_to(target, &market);
        let read = |reply: &str| read_quote(reply, seen);
        Ok(Ruling::of(
            self.source.answer(Role::Moderator, &request, &read).await?,
            AuctionAction::PASS,
        ))
    }
}
