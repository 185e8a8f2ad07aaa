//! The members of a council that are models: who each is, what it is sent, and what that has cost.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::civil::Date;
use parking_lot::Mutex;
use stocker_llm::{
    Cache, CallError, Client, ClientOptions, EndpointOptions, Omission, Omissions, Reader, Request,
    Target, Unreadable, Usage as RoleUsage,
};
use stocker_net::SetupError;
use stocker_schema::{MarketView, Origin};
use tokio::sync::OnceCell;

use crate::config::CouncilConfig;
use crate::deliberation::{Answer, AnswerSource, Deliberation};
use crate::error::CouncilError;
use crate::listener::{Exchange, tell};
use crate::member::Member;
use crate::prompts::Prompts;
use crate::question::Role;

/// Where the cache lies, under the working folder or the one that the user names.
pub const CACHE_FOLDER: &str = ".cache/council";

pub type Usage = BTreeMap<Role, RoleUsage>;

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

impl ModelOptions {
    /// A client for its endpoint and its cache. It makes no call yet.
    pub fn client(&self, options: ClientOptions) -> Result<Arc<Client>, SetupError> {
        Ok(Arc::new(Client::new(&self.endpoint, options, self.cache.clone().map(Cache::new))?))
    }
}

/// What an omission means for a council's answers, for a warning or a report.
pub fn explain_omission(omission: Omission) -> &'static str {
    match omission {
        Omission::Image => "the model takes no images, so chart_pattern has the chart in numbers",
        Omission::Schema => "the server refuses json_schema, so JSON is asked for in words alone",
        Omission::Temperature => "the model refuses the temperature, so it samples at its own",
        Omission::SystemRole => "the model refuses a system message, so that opens the user's",
        Omission::UnseenImage => {
            "the server seems to drop the chart image, as prompt_tokens does not count it; \
             chart_pattern then reads only the chart's numbers. Pass --text-only to send no image, \
             and clear its cached votes if the model gains sight"
        }
        Omission::PartOfPrompt => {
            "the server seems to have cut a prompt, as prompt_tokens is too low; raise its context \
             length, and clear the cache of the votes made so"
        }
    }
}

#[derive(Debug)]
pub(crate) struct Models {
    pub options: ModelOptions,
    pub config: CouncilConfig,
    pub prompts: Prompts,
    /// The run's own.
    pub client: Arc<Client>,
    /// Those who are asked in play, the moderator first.
    pub members: Vec<Member>,
    /// For any other role.
    common: Member,
    /// The moderator's, with its adapter's revision. Known once the endpoints have been checked.
    checked: OnceCell<Target>,
    usage: Mutex<BTreeMap<Role, Arc<Mutex<RoleUsage>>>>,
    left_out: Mutex<Omissions>,
}

impl Models {
    pub fn new(
        mut options: ModelOptions,
        config: CouncilConfig,
        client: Arc<Client>,
    ) -> Result<Self, SetupError> {
        options.adapter = config.adapter.clone().or(options.adapter);
        let overruled = config.procedure.seats.iter().filter(|_| options.mock_specialists);
        for seat in
            overruled.filter(|seat| config.has_own_model_or_prompt(Role::Specialist(**seat)))
        {
            let seat = seat.as_str();
            client.warn_once(&format!(
                "the rules vote, so the model and prompt of the seat {seat} are not used"
            ));
        }
        let member = |role| Member::new(role, config.model_of(role), &options.model, &client);
        let seats = config.procedure.seats.iter().filter(|_| !options.mock_specialists);
        let roles = config.procedure.officers().chain(seats.copied().map(Role::Specialist));
        let mut members = roles.map(member).collect::<Result<Vec<_>, _>>()?;
        members[0].target.adapter.clone_from(&options.adapter);
        Ok(Self {
            prompts: Prompts::of_council(options.prompts.as_deref(), &config)?,
            common: member(Role::Probe)?,
            members,
            options,
            config,
            client,
            checked: OnceCell::new(),
            usage: Mutex::default(),
            left_out: Mutex::default(),
        })
    }

    pub fn member(&self, role: Role) -> &Member {
        // A reflection is written by the moderator's server, which is the likeliest to be strong.
        let role = if role == Role::Reflection { Role::Moderator } else { role };
        self.members.iter().find(|member| member.role == role).unwrap_or(&self.common)
    }

    pub fn usage(&self) -> Usage {
        self.usage.lock().iter().map(|(role, usage)| (*role, *usage.lock())).collect()
    }

    pub fn left_out(&self) -> Omissions {
        self.left_out.lock().clone()
    }

    /// The outer error is the endpoint's failure. The inner one is the model's: an abstention.
    pub async fn ask<T>(
        &self,
        role: Role,
        request: &Request,
        read: Reader<'_, T>,
    ) -> Result<Result<T, Unreadable>, CouncilError> {
        let (usage, day) =
            (Arc::clone(self.usage.lock().entry(role).or_default()), &request.subject);
        let (member, read) =
            (self.member(role), |reply: &str| Ok((read(reply)?, reply.to_owned())));
        let answer =
            member.client.ask(request, &read, &usage).await.map_err(|error| match error {
                // These may be the fault of this one prompt.
                CallError::Refused { status: status @ (400 | 413 | 422 | 500), message } => {
                    CouncilError::Refused {
                        status,
                        message: format!("{message} (asking {role} on {day})"),
                    }
                }
                other => member.explain(other),
            })?;
        for omission in answer.left_out {
            self.client.warn_once(explain_omission(omission));
            self.left_out.lock().insert(omission);
        }
        let reply = answer.value.as_ref().map(|(_, reply)| reply.as_str()).map_err(|why| *why);
        tell(Exchange { role, prompt: &request.prompt, reply, tokens: answer.tokens });
        let value = answer.value.map(|(value, _)| value);
        Ok(value.inspect_err(|why| tracing::warn!("{role} abstains on {day}: {why}")))
    }

    pub fn deliberation<'a, S>(&'a self, source: &'a S) -> Deliberation<'a, S> {
        Deliberation { source, prompts: &self.prompts, rules_vote: self.options.mock_specialists }
    }

    pub async fn target(&self, role: Role) -> Result<&Target, CouncilError> {
        let moderator = self.checked.get_or_try_init(|| self.check_endpoints()).await?;
        Ok(if role == Role::Moderator { moderator } else { &self.member(role).target })
    }

    fn check_cutoff(&self, market: &MarketView) -> Result<(), CouncilError> {
        match (self.options.cutoff, market.origin, market.date.parse::<Date>()) {
            (Some(cutoff), Origin::Historical, Ok(date)) if date < cutoff => {
                Err(CouncilError::Lookahead { date: date.to_string(), cutoff: cutoff.to_string() })
            }
            _ => Ok(()),
        }
    }

    /// Returns the moderator's target.
    async fn check_endpoints(&self) -> Result<Target, CouncilError> {
        let mut moderator = self.member(Role::Moderator).target.clone();
        for (index, member) in self.members.iter().enumerate() {
            if self.members[..index].iter().any(|earlier| earlier.is_served_as(member)) {
                continue;
            }
            let root = member
                .client
                .look_up(&member.target)
                .await
                .map_err(|error| member.explain(error))?;
            if member.target.adapter.is_some() {
                moderator.adapter_revision = self.options.adapter_revision.clone().or(root);
                if moderator.adapter_revision.is_none() && self.options.cache.is_some() {
                    tracing::warn!(
                        "the server gives no revision for the adapter; after retraining it, pass \
                         --adapter-revision, or its old decisions will come from the cache"
                    );
                }
            }
        }
        Ok(moderator)
    }
}

/// Live answers: from the cache if it has them, and otherwise from the endpoint.
impl AnswerSource for Models {
    type Missing = Infallible;

    async fn target_for(&self, role: Role, market: &MarketView) -> Result<&Target, CouncilError> {
        self.check_cutoff(market)?;
        self.target(role).await
    }

    async fn answer<T>(
        &self,
        role: Role,
        request: &Request,
        read: Reader<'_, T>,
    ) -> Result<Answer<T, Infallible>, CouncilError> {
        let value = self.ask(role, request, read).await?;
        Ok(value.map_or_else(|why| Answer::Abstained(why.0.to_owned()), Answer::Given))
    }
}
