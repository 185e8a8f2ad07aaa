use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use stocker_llm::{Client, ClientOptions, Omissions, Unreadable, context_is_full};
use stocker_net::SetupError;
use stocker_policy::auction::rule_quote;
use stocker_policy::{RuleModerator, rule_votes};
use stocker_schema::auction::{AuctionAction, AuctionDecision, AuctionObservation};
use stocker_schema::portfolio::{PortfolioDecision, PortfolioObservation, StockVote};
use stocker_schema::{CouncilDecision, MarketObservation, MarketView, Order, SpecialistVote};

use crate::deliberation::{AnswerSource, Ruling, Unfinished};
use crate::error::CouncilError;
use crate::models::{ModelOptions, Models, Usage};
use crate::probe::{Candidates, Guess, read_guess};
use crate::prompts::Prompts;
use crate::question::{Role, request};
use crate::tool_chat::{CHAT_TOO_LONG, NO_TOOL_CALL, ToolCall, ToolChat, read_message};
use crate::uncalled::Uncalled;

#[derive(Debug)]
pub struct Council(Members);

#[derive(Debug)]
enum Members {
    Rules(RuleModerator),
    Models(Box<Models>),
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply_tokens: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reasoning_effort: Option<String>,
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
        let client = options.client(ClientOptions::default())?;
        Self::with_client(options, client)
    }

    /// Councils that share a client share its budget, its endpoint and its cache.
    pub fn with_client(options: ModelOptions, client: Arc<Client>) -> Result<Self, SetupError> {
        Ok(Self(Members::Models(Box::new(Models::new(options, client)?))))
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
        let moderator = models.target(Role::Moderator).await?.clone();
        Ok(Some(Identity {
            model: moderator.model,
            adapter: moderator.adapter,
            adapter_revision: moderator.adapter_revision,
            mock_specialists: models.options.mock_specialists,
            text_only: models.options.text_only,
            prompt_sha256: models.prompts.hashes().clone(),
            reply_tokens: models.client.options().reply_tokens,
            reasoning_effort: moderator.reasoning_effort,
        }))
    }

    /// The same, with the prompts that a portfolio uses.
    pub async fn portfolio_identity(&self) -> Result<Option<Identity>, CouncilError> {
        self.identity_with(Prompts::portfolio_hashes).await
    }

    /// The same, with an auction's prompt.
    pub async fn auction_identity(&self) -> Result<Option<Identity>, CouncilError> {
        self.identity_with(Prompts::auction_hashes).await
    }

    /// The same for a model that plays with tools, which is given none of the prompts.
    pub async fn tools_identity(&self) -> Result<Option<Identity>, CouncilError> {
        self.identity_with(|_| BTreeMap::new()).await
    }

    async fn identity_with(
        &self,
        hashes: fn(&Prompts) -> BTreeMap<String, String>,
    ) -> Result<Option<Identity>, CouncilError> {
        let known = self.identity().await?.zip(self.models());
        Ok(known.map(|(identity, models)| Identity {
            prompt_sha256: hashes(&models.prompts),
            ..identity
        }))
    }

    /// Whether a chart is worth drawing.
    pub fn wants_chart(&self) -> bool {
        self.model_options().is_some_and(|options| !options.mock_specialists && !options.text_only)
    }

    pub fn usage(&self) -> Usage {
        self.models().map(Models::usage).unwrap_or_default()
    }

    /// What any of its answers so far was made without, those from the cache too.
    pub fn left_out(&self) -> Omissions {
        self.models().map(Models::left_out).unwrap_or_default()
    }

    /// The seven votes, asked for all at once.
    pub async fn votes(
        &self,
        market: &MarketView,
        chart: Option<&[u8]>,
    ) -> Result<Vec<SpecialistVote>, CouncilError> {
        let Some(models) = self.models() else { return Ok(rule_votes(market)) };
        let votes = models.deliberation(models).votes(market, chart).await?;
        Ok(votes.into_iter().map(|Ok(vote)| vote).collect())
    }

    pub async fn decide(
        &self,
        observation: &MarketObservation,
        chart: Option<&[u8]>,
    ) -> Result<CouncilDecision, CouncilError> {
        let Some(models) = self.models() else {
            return self.moderate(rule_votes(&observation.market), observation).await;
        };
        let Ok((votes, ruling)) = models.deliberation(models).decide(observation, chart).await?;
        Ok(self.decision(votes, ruling))
    }

    /// The moderator's order, capped at what is feasible. Without a vote, a model is not asked.
    pub async fn moderate(
        &self,
        votes: Vec<SpecialistVote>,
        observation: &MarketObservation,
    ) -> Result<CouncilDecision, CouncilError> {
        let Ok(ruling) = match &self.0 {
            Members::Rules(moderator) => {
                Ok(Ruling::given(moderator.decide(&votes, observation), observation))
            }
            Members::Models(models) => {
                models.deliberation(&**models).moderate(&votes, observation).await?
            }
        };
        Ok(self.decision(votes, ruling))
    }

    /// The moderator's weights, held to the episode's terms. Each stock's votes must stand together.
    pub async fn allocate(
        &self,
        votes: Vec<StockVote>,
        observation: &PortfolioObservation,
    ) -> Result<PortfolioDecision, CouncilError> {
        let Ok(ruling) = match &self.0 {
            Members::Rules(moderator) => {
                Ok(Ruling::feasible(moderator.allocate(&votes, observation)))
            }
            Members::Models(models) => {
                models.deliberation(&**models).allocate(&votes, observation).await?
            }
        };
        Ok(self.decision(votes, ruling))
    }

    /// The moderator's quote in an auction's seat.
    pub async fn quote(&self, seen: &AuctionObservation) -> Result<AuctionDecision, CouncilError> {
        let Ok(ruling) = match self.models() {
            None => Ok(Ruling::feasible(rule_quote(seen))),
            Some(models) => models.deliberation(models).quote(seen).await?,
        };
        Ok(self.decision(Vec::new(), ruling))
    }

    /// The tools that the moderator's model calls next in `chat`, on the day of `market`.
    /// The inner error says why there are none.
    pub async fn call_tools(
        &self,
        chat: &mut ToolChat,
        market: &MarketView,
    ) -> Result<Result<Vec<ToolCall>, Unreadable>, CouncilError> {
        let Some(models) = self.models() else { return Ok(Err(NO_TOOL_CALL)) };
        let target = models.target_for(Role::Moderator, market).await?;
        let request = request(Role::Moderator, chat.prompt(), target, market);
        match models.ask(Role::Moderator, &request, &read_message).await {
            // In training too, a chat that has outgrown the model ends there.
            Err(CouncilError::Refused { status, message }) if context_is_full(status, &message) => {
                Ok(Err(CHAT_TOO_LONG))
            }
            message => Ok(message?.and_then(|message| chat.hear(message))),
        }
    }

    /// That quote, if it is known without a call.
    pub async fn cached_quote(
        &self,
        seen: &AuctionObservation,
    ) -> Result<Option<AuctionAction>, CouncilError> {
        let Some(models) = self.models() else { return Ok(Some(rule_quote(seen).0)) };
        let ruling = models.deliberation(&Uncalled::new(models)).quote(seen).await?;
        Ok(ruling.ok().map(|ruling| ruling.order))
    }

    /// The specialists' requests about `market` that are not cached, each with its fingerprint.
    pub async fn uncached_votes(
        &self,
        market: &MarketView,
        chart: Option<&[u8]>,
    ) -> Result<Vec<(Role, String)>, CouncilError> {
        let Some(models) = self.models() else { return Ok(Vec::new()) };
        let votes = models.deliberation(&Uncalled::new(models)).votes(market, chart).await?;
        Ok(votes.into_iter().filter_map(Result::err).collect())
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
        Ok(match models.deliberation(&Uncalled::new(models)).decide(observation, chart).await? {
            Ok((_, ruling)) => Plan { order: Some(ruling.order), ..Plan::default() },
            Err(Unfinished { first, others }) => {
                let votes =
                    [first].into_iter().chain(others).filter(|(role, _)| *role != Role::Moderator);
                Plan { uncached_votes: votes.collect(), order: None }
            }
        })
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
        let request = question.put_to(models.target(Role::Probe).await?, market);
        Ok(models.ask(Role::Probe, &request, &read_guess).await?.ok())
    }

    fn decision<V, A>(&self, votes: Vec<V>, ruling: Ruling<A>) -> CouncilDecision<V, A> {
        let Ruling { order, rationale, abstained } = ruling;
        CouncilDecision { votes, action: order, rationale, model: self.name(), abstained }
    }

    fn models(&self) -> Option<&Models> {
        match &self.0 {
            Members::Rules(_) => None,
            Members::Models(models) => Some(models),
        }
    }
}
