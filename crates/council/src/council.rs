use std::collections::BTreeMap;
use std::path::PathBuf;

use futures_util::future::try_join_all;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use stocker_policy::{RuleModerator, rule_votes};
use stocker_schema::text::one_line;
use stocker_schema::{
    CouncilDecision, MarketObservation, MarketView, Order, Origin, Specialist, SpecialistVote,
};
use tokio::sync::OnceCell;

use crate::asker::{Asker, Request};
use crate::cache::Cache;
use crate::endpoint::{Endpoint, EndpointOptions};
use crate::error::{CouncilError, SetupError};
use crate::probe::{Candidates, Guess, read_guess};
use crate::prompts::Prompts;
use crate::question::{Role, Target};
use crate::reply::{read_order, read_vote};
use crate::usage::Usage;

#[derive(Clone, Debug)]
pub struct ModelOptions {
    pub endpoint: EndpointOptions,
    pub model: String,
    /// The moderator's LoRA adapter. Specialists never use it.
    pub adapter: Option<String>,
    /// Tells one training of the adapter from the next; by default its `root` on the server.
    pub adapter_revision: Option<String>,
    /// The rules vote, and only the moderator is a model.
    pub mock_specialists: bool,
    /// No chart image is sent.
    pub text_only: bool,
    /// Unmasked history before this day is refused, because the model may remember it.
    pub cutoff: Option<Date>,
    pub prompts: Option<PathBuf>,
    pub cache: Option<PathBuf>,
}

#[derive(Debug)]
pub struct Council(Members);

#[derive(Debug)]
enum Members {
    Rules(RuleModerator),
    Models(Box<Models>),
}

#[derive(Debug)]
struct Models {
    options: ModelOptions,
    prompts: Prompts,
    asker: Asker,
    /// Known once the endpoint has been checked.
    targets: OnceCell<Targets>,
}

#[derive(Debug)]
struct Targets {
    specialists: Target,
    moderator: Target,
}

/// All that decides a council's answers, besides what it is shown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub model: String,
    pub adapter: Option<String>,
    pub adapter_revision: Option<String>,
    pub mock_specialists: bool,
    pub text_only: bool,
    pub prompt_sha256: BTreeMap<String, String>,
}

/// What deciding at one bar would cost.
#[derive(Debug, Default)]
pub struct Plan {
    /// The specialists' requests that are not cached, each with its fingerprint.
    pub uncached_votes: Vec<(Role, String)>,
    /// The order, if it is known without a call.
    pub order: Option<Order>,
}

impl Council {
    /// The name under which the offline rules answer.
    const MOCK: &str = "mock";

    pub fn mock(moderator: RuleModerator) -> Self {
        Self(Members::Rules(moderator))
    }

    /// Makes no call yet.
    pub fn with_models(options: ModelOptions) -> Result<Self, SetupError> {
        let prompts = Prompts::load(options.prompts.as_deref())?;
        let asker =
            Asker::new(Endpoint::new(&options.endpoint)?, options.cache.clone().map(Cache::new));
        Ok(Self(Members::Models(Box::new(Models {
            options,
            prompts,
            asker,
            targets: OnceCell::new(),
        }))))
    }

    /// Who answers. Rule votes never pass under a model's name alone.
    pub fn name(&self) -> String {
        match self.models().map(|models| &models.options) {
            None => Self::MOCK.to_owned(),
            Some(options) if options.mock_specialists => {
                format!("{}+mock-specialists", options.model)
            }
            Some(options) => options.model.clone(),
        }
    }

    /// `None` for the offline rules.
    pub fn model_options(&self) -> Option<&ModelOptions> {
        self.models().map(|models| &models.options)
    }

    /// Checks the endpoint; `None` for the offline rules.
    pub async fn identity(&self) -> Result<Option<Identity>, CouncilError> {
        let Some(models) = self.models() else { return Ok(None) };
        let Target { model, adapter, adapter_revision } = models.targets().await?.moderator.clone();
        let ModelOptions { mock_specialists, text_only, .. } = models.options;
        let prompt_sha256 = models.prompts.hashes().clone();
        Ok(Some(Identity {
            model,
            adapter,
            adapter_revision,
            mock_specialists,
            text_only,
            prompt_sha256,
        }))
    }

    /// Whether a chart is worth drawing.
    pub fn wants_chart(&self) -> bool {
        self.model_options().is_some_and(|options| !options.mock_specialists && !options.text_only)
    }

    pub fn usage(&self) -> Usage {
        self.models().map(|models| models.asker.endpoint.meter.usage()).unwrap_or_default()
    }

    /// The seven votes, asked for all at once.
    pub async fn votes(
        &self,
        market: &MarketView,
        chart: Option<&[u8]>,
    ) -> Result<Vec<SpecialistVote>, CouncilError> {
        let Some(models) = self.models().filter(|models| !models.options.mock_specialists) else {
            return Ok(rule_votes(market));
        };
        let requests = models.vote_requests(market, chart).await?;
        let votes = Specialist::ALL.into_iter().zip(&requests).map(|(name, request)| async move {
            match models.asker.ask(request).await {
                Ok(vote) => {
                    Ok(Ok(vote.unwrap_or_else(|why| SpecialistVote::abstention(name, why.0))))
                }
                // The calls in flight are paid for, so they get to finish and be cached.
                Err(spent @ CouncilError::BudgetSpent(_)) => Ok(Err(spent)),
                Err(failure) => Err(failure),
            }
        });
        try_join_all(votes).await?.into_iter().collect()
    }

    pub async fn decide(
        &self,
        observation: &MarketObservation,
        chart: Option<&[u8]>,
    ) -> Result<CouncilDecision, CouncilError> {
        let votes = self.votes(&observation.market, chart).await?;
        self.moderate(votes, observation).await
    }

    /// The moderator's order, capped at what is feasible.
    pub async fn moderate(
        &self,
        votes: Vec<SpecialistVote>,
        observation: &MarketObservation,
    ) -> Result<CouncilDecision, CouncilError> {
        let answer = match &self.0 {
            Members::Rules(moderator) => Ok(moderator.decide(&votes, observation)),
            Members::Models(models) => {
                models.asker.ask(&models.order_request(&votes, observation).await?).await?
            }
        };
        let abstained = answer.is_err();
        let (order, rationale) =
            answer.unwrap_or_else(|why| (Order::HOLD, format!("abstained: {why}")));
        Ok(CouncilDecision {
            votes,
            action: observation.cap(order),
            rationale,
            model: self.name(),
            abstained,
        })
    }

    /// Checks the endpoint and reads the cache, but asks for no completion.
    pub async fn plan(
        &self,
        observation: &MarketObservation,
        chart: Option<&[u8]>,
    ) -> Result<Plan, CouncilError> {
        let Some(models) = self.models() else {
            let order = Some(self.decide(observation, chart).await?.action);
            return Ok(Plan { order, ..Plan::default() });
        };
        let (mut plan, mut votes) = (Plan::default(), Vec::new());
        if models.options.mock_specialists {
            votes = rule_votes(&observation.market);
        } else {
            for request in models.vote_requests(&observation.market, chart).await? {
                match models.asker.cached(&request).await {
                    Some(vote) => votes.push(vote),
                    None => {
                        plan.uncached_votes.push((request.question.role, request.slot.fingerprint))
                    }
                }
            }
        }
        if plan.uncached_votes.is_empty() {
            let answer =
                models.asker.cached(&models.order_request(&votes, observation).await?).await;
            plan.order = answer.map(|(order, _)| observation.cap(order));
        }
        Ok(plan)
    }

    /// The base model's guess at the true stock and year; `None` if it makes none.
    pub async fn identify(
        &self,
        market: &MarketView,
        chart: Option<&[u8]>,
        candidates: &Candidates,
    ) -> Result<Option<Guess>, CouncilError> {
        let Some(models) = self.models() else { return Ok(None) };
        let question = models.prompts.for_probe(market, chart, candidates)?;
        let request =
            Request::new(question, &models.targets().await?.specialists, market, read_guess);
        Ok(models.asker.ask(&request).await?.ok())
    }

    fn models(&self) -> Option<&Models> {
        match &self.0 {
            Members::Rules(_) => None,
            Members::Models(models) => Some(models),
        }
    }
}

impl Models {
    async fn vote_requests(
        &self,
        market: &MarketView,
        chart: Option<&[u8]>,
    ) -> Result<Vec<Request<'_, SpecialistVote>>, CouncilError> {
        self.check_cutoff(market)?;
        let target = &self.targets().await?.specialists;
        let questions = self.prompts.for_specialists(market, chart)?;
        let request = |(name, question)| {
            Request::new(question, target, market, move |reply| read_vote(name, reply))
        };
        Ok(Specialist::ALL.into_iter().zip(questions).map(request).collect())
    }

    async fn order_request(
        &self,
        votes: &[SpecialistVote],
        observation: &MarketObservation,
    ) -> Result<Request<'_, (Order, String)>, CouncilError> {
        self.check_cutoff(&observation.market)?;
        let question = self.prompts.for_moderator(votes, observation)?;
        Ok(Request::new(
            question,
            &self.targets().await?.moderator,
            &observation.market,
            read_order,
        ))
    }

    fn check_cutoff(&self, market: &MarketView) -> Result<(), CouncilError> {
        match (self.options.cutoff, market.origin, market.date.parse::<Date>()) {
            (Some(cutoff), Origin::Historical, Ok(date)) if date < cutoff => {
                Err(CouncilError::Lookahead { date: date.to_string(), cutoff: cutoff.to_string() })
            }
            _ => Ok(()),
        }
    }

    async fn targets(&self) -> Result<&Targets, CouncilError> {
        self.targets.get_or_try_init(|| self.check_endpoint()).await
    }

    /// Some servers answer to any name, so only their list shows that a model is really there.
    async fn check_endpoint(&self) -> Result<Targets, CouncilError> {
        let ModelOptions { model, adapter, adapter_revision, mock_specialists, cache, .. } =
            &self.options;
        let specialists = Target { model: model.clone(), adapter: None, adapter_revision: None };
        let mut moderator = Target { adapter: adapter.clone(), ..specialists.clone() };
        let mut root = None;
        if let Some(served) = self.asker.endpoint.models().await? {
            let find = |name: &str| {
                served.iter().find(|entry| entry.answers_to(name)).ok_or_else(|| {
                    let served = served.iter().take(50).map(|entry| one_line(&entry.id)).collect();
                    CouncilError::NotServed { name: name.to_owned(), served }
                })
            };
            if !mock_specialists {
                find(model)?;
            }
            root = find(moderator.served_name())?.root.clone();
        } else {
            tracing::warn!("the endpoint has no list of models, so their names cannot be checked");
        }
        if adapter.is_some() {
            moderator.adapter_revision = adapter_revision.clone().or(root);
            if moderator.adapter_revision.is_none() && cache.is_some() {
                tracing::warn!(
                    "the server gives no revision for the adapter; after retraining it, pass \
                     --adapter-revision, or its old decisions will come from the cache"
                );
            }
        }
        Ok(Targets { specialists, moderator })
    }
}
