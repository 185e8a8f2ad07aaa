//! How a council comes to an order: the specialists vote and may debate, the moderator decides, and
//! the order may then be cut.
//!
//! This is the only copy of that flow. Its answers may be live, cached or only counted.

use futures_util::future::try_join_all;
use stocker_llm::{Reader, Request, Target};
use stocker_policy::rule_votes;
use stocker_schema::auction::{AuctionAction, AuctionObservation};
use stocker_schema::portfolio::{PortfolioAction, PortfolioObservation, StockVote};
use stocker_schema::{
    MarketObservation, MarketView, Order, RiskReview, Specialist, SpecialistVote,
};

use crate::abstention::NO_VOTES;
use crate::account::Account;
use crate::allocation::read_allocation;
use crate::debate::{Rounds, standing};
use crate::error::CouncilError;
use crate::memory::DecisionMemory;
use crate::prompts::Prompts;
use crate::question::{Question, Role};
use crate::quoting::{self, read_quote};
use crate::reply::{read_action, read_vote};
use crate::risk::{self, read_review};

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

/// The moderator's answer, and what became of it.
pub(crate) struct Ruling<A = Order> {
    /// Capped at what is feasible.
    pub order: A,
    pub rationale: String,
    pub abstained: bool,
    /// The moderator's own order, if it was cut.
    pub proposed: Option<A>,
    pub risk: Option<RiskReview>,
}

impl Ruling {
    pub fn given((order, rationale): (Order, String), observation: &MarketObservation) -> Self {
        Self::feasible((observation.cap(order), rationale))
    }
}

impl<A> Ruling<A> {
    /// Of an order that is feasible as it is.
    pub fn feasible((order, rationale): (A, String)) -> Self {
        Self { order, rationale, abstained: false, proposed: None, risk: None }
    }

    fn of<M>(answer: Answer<(A, String), M>, hold: A) -> Result<Self, M> {
        match answer {
            Answer::Given(order) => Ok(Self::feasible(order)),
            Answer::Abstained(why) => {
                Ok(Self { abstained: true, ..Self::feasible((hold, format!("abstained: {why}"))) })
            }
            Answer::Missing(absent) => Err(absent),
        }
    }
}

/// The answers that a round lacks. There is at least one, so a source that lacks none cannot make this.
pub(crate) struct Unfinished<M> {
    /// 0 for the opening votes.
    pub round: usize,
    pub first: M,
    pub others: Vec<M>,
}

/// The outer error is a failure. The inner one says what the source lacks.
type Outcome<T, M> = Result<Result<T, M>, CouncilError>;

pub(crate) struct Deliberation<'a, S> {
    pub source: &'a S,
    pub prompts: &'a Prompts,
    /// The offline rules stand in for the specialists.
    pub rules_vote: bool,
}

impl<S: AnswerSource> Deliberation<'_, S> {
    /// The opening votes, in vote order.
    pub async fn votes(
        &self,
        market: &MarketView,
        chart: Option<&[u8]>,
    ) -> Result<Vec<Result<SpecialistVote, S::Missing>>, CouncilError> {
        let seats = &self.prompts.procedure.seats;
        if self.rules_vote {
            let seated = rule_votes(market).into_iter().filter(|vote| seats.contains(&vote.name));
            return Ok(seated.map(Ok).collect());
        }
        self.ask_seats(self.prompts.for_seats(seats, market, chart)?, 0, market).await
    }

    /// The opening votes, and then the debate.
    pub async fn rounds(
        &self,
        market: &MarketView,
        chart: Option<&[u8]>,
    ) -> Outcome<Rounds, Unfinished<S::Missing>> {
        match finished(0, self.votes(market, chart).await?) {
            Ok(opening) => self.debate(opening, market, chart).await,
            Err(unfinished) => Ok(Err(unfinished)),
        }
    }

    /// Only the seats of `opening` take part. In a round they all answer the round before.
    pub async fn debate(
        &self,
        opening: Vec<SpecialistVote>,
        market: &MarketView,
        chart: Option<&[u8]>,
    ) -> Outcome<Rounds, Unfinished<S::Missing>> {
        let count = if opening.len() > 1 { self.prompts.procedure.rounds } else { 0 };
        let mut rounds = vec![opening];
        for round in 1..=count {
            let questions = self.prompts.for_debate(&standing(&rounds), round, market, chart)?;
            match finished(round, self.ask_seats(questions, round, market).await?) {
                Ok(answers) => rounds.push(answers),
                Err(unfinished) => return Ok(Err(unfinished)),
            }
        }
        Ok(Ok(rounds))
    }

    /// They are asked all at once.
    async fn ask_seats(
        &self,
        questions: Vec<(Specialist, Question)>,
        round: usize,
        market: &MarketView,
    ) -> Result<Vec<Result<SpecialistVote, S::Missing>>, CouncilError> {
        let mut requests = Vec::new();
        for (name, question) in questions {
            let target = self.source.target_for(question.role, market).await?;
            requests.push((name, question.put_in_round(round, target, market)));
        }
        let answers = requests.into_iter().map(|(name, request)| async move {
            let read = |reply: &str| read_vote(name, reply);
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
        seen: &MarketObservation,
        memory: &mut DecisionMemory,
    ) -> Outcome<Ruling, S::Missing> {
        let answer = if votes.iter().all(|vote| vote.abstained) {
            Answer::Abstained(NO_VOTES.to_owned())
        } else {
            let read =
                |reply: &str| read_action(reply).map(|(action, why)| (seen.order_for(action), why));
            self.ask_moderator(self.prompts.for_moderator(votes, seen)?, seen, memory, &read)
                .await?
        };
        self.settle(Ruling::of(answer, Order::HOLD), votes, seen, memory).await
    }

    /// The same, for the votes on all of a portfolio's stocks.
    pub async fn allocate(
        &self,
        votes: &[StockVote],
        seen: &PortfolioObservation,
        memory: &mut DecisionMemory,
    ) -> Outcome<Ruling<PortfolioAction>, S::Missing> {
        let answer = if !seen.assets.iter().any(|asset| asset.tradable) {
            Answer::Given((PortfolioAction::HOLD, "no stock can be traded today".to_owned()))
        } else if votes.iter().all(|stock| stock.vote.abstained) {
            Answer::Abstained(NO_VOTES.to_owned())
        } else {
            let question = self.prompts.for_portfolio_moderator(votes, seen)?;
            self.ask_moderator(question, seen, memory, &|reply: &str| read_allocation(reply, seen))
                .await?
        };
        self.settle(Ruling::of(answer, PortfolioAction::HOLD), votes, seen, memory).await
    }

    async fn ask_moderator<T>(
        &self,
        question: Question,
        seen: &impl Account,
        memory: &DecisionMemory,
        read: Reader<'_, T>,
    ) -> Result<Answer<T, S::Missing>, CouncilError> {
        self.ask(self.prompts.with_memory(question, memory, seen.balance())?, &seen.day(), read)
            .await
    }

    /// Holds the order to its limit, puts it to the risk officer, and remembers what is left of it.
    async fn settle<A: Account>(
        &self,
        ruling: Result<Ruling<A::Order>, S::Missing>,
        votes: &[A::Vote],
        seen: &A,
        memory: &mut DecisionMemory,
    ) -> Outcome<Ruling<A::Order>, S::Missing> {
        let Ok(mut ruling) = ruling else { return Ok(ruling) };
        let (procedure, proposed) = (&self.prompts.procedure, ruling.order.clone());
        let size = seen.size_of(&proposed);
        if let Some(most) = procedure.max_order.filter(|most| size > *most) {
            ruling.order = seen.part_of(&proposed, most / size);
        }
        if procedure.has_risk_officer && seen.size_of(&ruling.order) > 0.0 {
            let values = risk::placeholders(seen, votes, &ruling.order, &ruling.rationale);
            let question = self.prompts.for_risk_officer(&values)?;
            let review = match self.ask(question, &seen.day(), &read_review).await? {
                Answer::Given(review) => review,
                Answer::Abstained(why) => risk::abstention(&why),
                Answer::Missing(absent) => return Ok(Err(absent)),
            };
            if review.keep < 1.0 {
                ruling.order = seen.part_of(&ruling.order, review.keep);
            }
            ruling.risk = Some(review);
        }
        ruling.proposed = (proposed != ruling.order).then_some(proposed);
        memory.add(seen.balance(), &ruling.order, procedure.memory);
        Ok(Ok(ruling))
    }

    /// The moderator's quote in an auction, where there are no votes.
    pub async fn quote(
        &self,
        seen: &AuctionObservation,
    ) -> Outcome<Ruling<AuctionAction>, S::Missing> {
        let (question, read) =
            (self.prompts.for_auction_trader(seen)?, |reply: &str| read_quote(reply, seen));
        let answer = self.ask(question, &quoting::as_market(seen), &read).await?;
        Ok(Ruling::of(answer, AuctionAction::PASS))
    }

    async fn ask<T>(
        &self,
        question: Question,
        market: &MarketView,
        read: Reader<'_, T>,
    ) -> Result<Answer<T, S::Missing>, CouncilError> {
        let role = question.role;
        let request = question.put_to(self.source.target_for(role, market).await?, market);
        self.source.answer(role, &request, read).await
    }
}

fn finished<M>(
    round: usize,
    answers: Vec<Result<SpecialistVote, M>>,
) -> Result<Vec<SpecialistVote>, Unfinished<M>> {
    let (mut votes, mut missing) = (Vec::new(), Vec::new());
    for answer in answers {
        match answer {
            Ok(vote) => votes.push(vote),
            Err(absent) => missing.push(absent),
        }
    }
    match missing.is_empty() {
        true => Ok(votes),
        false => Err(Unfinished { round, first: missing.remove(0), others: missing }),
    }
}
