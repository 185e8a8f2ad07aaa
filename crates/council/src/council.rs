use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

use stocker_llm::{Client, ClientOptions, Omissions, Prompt, Target, Unreadable, context_is_full};
use stocker_net::SetupError;
use stocker_policy::auction::rule_quote;
use stocker_policy::{RuleModerator, rule_votes};
use stocker_schema::auction::{AuctionDecision, AuctionObservation};
use stocker_schema::portfolio::{PortfolioDecision, PortfolioObservation, StockVote};
use stocker_schema::{CouncilDecision, MarketObservation, MarketView, SpecialistVote};

use crate::answer_form::AnswerForm;
use crate::config::{CouncilConfig, Procedure};
use crate::debate::{Rounds, outcome};
use crate::deliberation::{AnswerSource, Ruling};
use crate::error::CouncilError;
use crate::identity::Identity;
use crate::memory::DecisionMemory;
use crate::models::{ModelOptions, Models, Usage};
use crate::probe::{Candidates, Guess, read_guess};
use crate::prompts::Prompts;
use crate::question::{Role, request};
use crate::templates::PromptText;
use crate::tool_chat::{CHAT_TOO_LONG, NO_TOOL_CALL, ToolCall, ToolChat, read_message};

/// Room for a whole prompt.
const REFLECTION_TOKENS: u32 = 1024;

#[derive(Debug)]
pub struct Council(Members);

#[derive(Debug)]
enum Members {
    Rules(RuleModerator),
    Models(Box<Models>),
}

/// A council of a file could not be made.
#[derive(Debug, thiserror::Error)]
pub enum SeatingError {
    #[error(transparent)]
    Setup(#[from] SetupError),
    #[error("--mock-specialists cannot go with {0}, since the offline rules have none for it")]
    NoRule(String),
}

impl Council {
    /// The name under which the offline rules answer.
    const MOCK: &str = "mock";

    pub fn mock(moderator: RuleModerator) -> Self {
        Self(Members::Rules(moderator))
    }

    /// The built-in council. It makes no call yet.
    pub fn with_models(options: ModelOptions) -> Result<Self, SetupError> {
        let client = options.client(ClientOptions::default())?;
        Ok(Self(Members::Models(Box::new(Models::new(options, CouncilConfig::default(), client)?))))
    }

    /// What `config` says outranks `options`. Councils that share a client share its budget and its cache.
    pub fn new(
        options: ModelOptions,
        config: CouncilConfig,
        client: Arc<Client>,
    ) -> Result<Self, SeatingError> {
        let Procedure { seats, rounds, .. } = &config.procedure;
        let added = seats.iter().find(|seat| !seat.is_built_in());
        let ruleless = added.map(|seat| format!("the seat {}", seat.as_str()));
        match ruleless.or((*rounds > 0).then(|| "a debate".to_owned())) {
            Some(what) if options.mock_specialists => Err(SeatingError::NoRule(what)),
            _ => Ok(Self(Members::Models(Box::new(Models::new(options, config, client)?)))),
        }
    }

    /// Each model that answers, the moderator's first. Rule votes never pass under a model's name alone.
    pub fn name(&self) -> String {
        let Some(models) = self.models() else { return Self::MOCK.to_owned() };
        let mut names = Vec::new();
        for member in &models.members {
            if !names.contains(&member.target.model.as_str()) {
                names.push(&member.target.model);
            }
        }
        names.extend(models.options.mock_specialists.then_some("mock-specialists"));
        names.join("+")
    }

    /// The model that [`Self::identify`] asks, and those of the council that it does not.
    pub fn probed_models(&self) -> (&str, BTreeSet<&str>) {
        let Some(models) = self.models() else { return (Self::MOCK, BTreeSet::new()) };
        let probed = &models.member(Role::Probe).target;
        let targets = models.members.iter().map(|member| &member.target);
        let others =
            targets.filter(|own| (&own.model, &own.server) != (&probed.model, &probed.server));
        (&probed.model, others.map(|own| own.model.as_str()).collect())
    }

    /// `None` for the offline rules.
    pub fn model_options(&self) -> Option<&ModelOptions> {
        self.models().map(|models| &models.options)
    }

    pub fn procedure(&self) -> &Procedure {
        static BUILT_IN: LazyLock<Procedure> = LazyLock::new(Procedure::default);
        self.models().map_or(&BUILT_IN, |models| &models.config.procedure)
    }

    /// How one stock's moderator is asked to answer.
    pub fn answer_form(&self) -> AnswerForm {
        self.models().map(|models| models.prompts.answer_form()).unwrap_or_default()
    }

    /// By name, whether or not they are in use. Rules have none.
    pub fn prompt_texts(&self) -> BTreeMap<&'static str, &PromptText> {
        self.models().map(|models| models.prompts.texts()).unwrap_or_default()
    }

    /// Checks the endpoints; `None` for the offline rules.
    pub async fn identity(&self) -> Result<Option<Identity>, CouncilError> {
        self.identity_with(|prompts| prompts.hashes().clone()).await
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
        let Some(models) = self.models() else { return Ok(None) };
        Identity::of(models, hashes(&models.prompts)).await.map(Some)
    }

    /// Whether a chart is worth drawing.
    pub fn wants_chart(&self) -> bool {
        self.model_options().is_some_and(|options| !options.mock_specialists && !options.text_only)
            && !self.procedure().chart_readers.is_empty()
    }

    pub fn usage(&self) -> Usage {
        self.models().map(Models::usage).unwrap_or_default()
    }

    /// What any of its answers so far was made without, those from the cache too.
    pub fn left_out(&self) -> Omissions {
        self.models().map(Models::left_out).unwrap_or_default()
    }

    /// The opening votes, asked for all at once.
    pub async fn votes(
        &self,
        market: &MarketView,
        chart: Option<&[u8]>,
    ) -> Result<Vec<SpecialistVote>, CouncilError> {
        let Some(models) = self.models() else { return Ok(rule_votes(market)) };
        let votes = models.deliberation(models).votes(market, chart).await?;
        Ok(votes.into_iter().map(|Ok(vote)| vote).collect())
    }

    /// The debate that follows `opening`, among those seats alone.
    pub async fn debate(
        &self,
        opening: Vec<SpecialistVote>,
        market: &MarketView,
        chart: Option<&[u8]>,
    ) -> Result<Rounds, CouncilError> {
        let Some(models) = self.models() else { return Ok(vec![opening]) };
        let Ok(rounds) = models.deliberation(models).debate(opening, market, chart).await?;
        Ok(rounds)
    }

    /// A decision on one bar by itself, of which the moderator remembers no earlier one.
    pub async fn decide(
        &self,
        observation: &MarketObservation,
        chart: Option<&[u8]>,
    ) -> Result<CouncilDecision, CouncilError> {
        let opening = self.votes(&observation.market, chart).await?;
        let rounds = self.debate(opening, &observation.market, chart).await?;
        self.conclude(rounds, observation, &mut DecisionMemory::default()).await
    }

    /// The moderator's order, capped at what is feasible. Without a vote, a model is not asked.
    pub async fn moderate(
        &self,
        votes: Vec<SpecialistVote>,
        observation: &MarketObservation,
    ) -> Result<CouncilDecision, CouncilError> {
        self.conclude(vec![votes], observation, &mut DecisionMemory::default()).await
    }

    /// The same after a debate, within the episode that `memory` follows.
    pub async fn conclude(
        &self,
        rounds: Rounds,
        seen: &MarketObservation,
        memory: &mut DecisionMemory,
    ) -> Result<CouncilDecision, CouncilError> {
        let (votes, rounds) = outcome(rounds, self.procedure().max_confidence);
        let Ok(ruling) = match &self.0 {
            Members::Rules(moderator) => Ok(Ruling::given(moderator.decide(&votes, seen), seen)),
            Members::Models(models) => {
                models.deliberation(&**models).moderate(&votes, seen, memory).await?
            }
        };
        Ok(self.decision(votes, rounds, ruling))
    }

    /// The moderator's weights, held to the episode's terms. Each stock's votes must stand together.
    pub async fn allocate(
        &self,
        rounds: Rounds<StockVote>,
        seen: &PortfolioObservation,
        memory: &mut DecisionMemory,
    ) -> Result<PortfolioDecision, CouncilError> {
        self.warn_of_the_moderators_prompt();
        let (votes, rounds) = outcome(rounds, self.procedure().max_confidence);
        let Ok(ruling) = match &self.0 {
            Members::Rules(moderator) => Ok(Ruling::feasible(moderator.allocate(&votes, seen))),
            Members::Models(models) => {
                models.deliberation(&**models).allocate(&votes, seen, memory).await?
            }
        };
        Ok(self.decision(votes, rounds, ruling))
    }

    /// The moderator's quote in an auction's seat.
    pub async fn quote(&self, seen: &AuctionObservation) -> Result<AuctionDecision, CouncilError> {
        self.warn_of_the_moderators_prompt();
        if let Some(models) = self.models().filter(|_| *self.procedure() != Procedure::default()) {
            models.client.warn_once(
                "in an auction the moderator quotes alone, so the council's seats, debate, memory, \
                 limits and risk officer are not used",
            );
        }
        let Ok(ruling) = match self.models() {
            None => Ok(Ruling::feasible(rule_quote(seen))),
            Some(models) => models.deliberation(models).quote(seen).await?,
        };
        Ok(self.decision(Vec::new(), Vec::new(), ruling))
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
        let request = request(Role::Moderator, 0, chat.prompt(), target, market);
        match models.ask(Role::Moderator, &request, &read_message).await {
            // In training too, a chat that has outgrown the model ends there.
            Err(CouncilError::Refused { status, message }) if context_is_full(status, &message) => {
                Ok(Err(CHAT_TOO_LONG))
            }
            message => Ok(message?.and_then(|message| chat.hear(message))),
        }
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

    /// What `model`, or the moderator's without its adapter, writes in answer to `text`.
    /// It is asked at the moderator's server, with its fields. `None` without a whole code block.
    pub async fn reflect(
        &self,
        text: String,
        model: Option<&str>,
    ) -> Result<Option<String>, CouncilError> {
        let Some(models) = self.models() else { return Ok(None) };
        let moderator = &models.member(Role::Moderator).target;
        let model = model.unwrap_or(&moderator.model).to_owned();
        let mut target = Target { model, adapter: None, ..moderator.clone() };
        // That is the room for an order.
        target.extra_fields.remove("max_tokens");
        let prompt = Prompt { user: text, max_tokens: REFLECTION_TOKENS, ..Prompt::default() };
        let about =
            MarketView { ticker: "prompts".into(), date: "search".into(), ..Default::default() };
        // A reply that was cut off leaves its block open, and an apology has none.
        let read = |reply: &str| match reply.matches("```").count() {
            fences if fences > 0 && fences % 2 == 0 => Ok(reply.to_owned()),
            _ => Err(Unreadable("the reply has no text between two lines of backticks")),
        };
        let request = request(Role::Reflection, 0, prompt, &target, &about);
        Ok(models.ask(Role::Reflection, &request, &read).await?.ok())
    }

    fn warn_of_the_moderators_prompt(&self) {
        let has_one =
            |models: &&Models| models.config.prompts.files.contains_key(Role::Moderator.as_str());
        if let Some(models) = self.models().filter(has_one) {
            models.client.warn_once(
                "the prompt under [moderator] is for one stock, and is not used; this game reads \
                 portfolio_moderator.md or auction_trader.md in the folder of prompts",
            );
        }
    }

    fn decision<V, A>(
        &self,
        votes: Vec<V>,
        rounds: Rounds<V>,
        ruling: Ruling<A>,
    ) -> CouncilDecision<V, A> {
        let Ruling { order: action, rationale, abstained, proposed, risk } = ruling;
        CouncilDecision {
            votes,
            action,
            rationale,
            model: self.name(),
            abstained,
            rounds,
            proposed,
            risk,
        }
    }

    pub(crate) fn models(&self) -> Option<&Models> {
        match &self.0 {
            Members::Rules(_) => None,
            Members::Models(models) => Some(models),
        }
    }
}
