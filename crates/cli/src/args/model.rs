use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use stocker_council::{Budget, Council, CouncilError, EndpointOptions, ModelOptions, SetupError};
use stocker_env::parse_date;
use stocker_eval::RolloutError;
use stocker_market::Date;

use super::{seconds, variables};

/// Where vLLM listens unless told otherwise.
const DEFAULT_BASE_URL: &str = "http://localhost:8000/v1";

#[derive(Debug, Args)]
#[command(next_help_heading = "Model (its key is API_KEY, else HF_TOKEN, else OPENAI_API_KEY)")]
pub(crate) struct ModelArgs {
    /// An OpenAI-style chat server, with or without /v1
    #[arg(long, env = "API_BASE_URL", value_name = "URL")]
    pub api_base_url: Option<String>,
    /// The model's name on that server
    #[arg(long, env = "MODEL_NAME", value_name = "NAME", default_value = "google/gemma-4-E4B-it")]
    model: String,
    /// The name under which the server offers the moderator's LoRA adapter
    #[arg(long, env = "STOCKER_MODERATOR_LORA", value_name = "NAME")]
    moderator_lora: Option<String>,
    /// Tells this training of the adapter from others in the cache [default: its root on the server]
    #[arg(long, env = "STOCKER_ADAPTER_REVISION", value_name = "TEXT")]
    adapter_revision: Option<String>,
    /// Let the offline rules vote, and ask the model only to moderate
    #[arg(long)]
    mock_specialists: bool,
    /// Send no chart image; the chart's numbers are always sent
    #[arg(long, env = "STOCKER_TEXT_ONLY", value_parser = clap::builder::BoolishValueParser::new())]
    text_only: bool,
    /// Refuse to show the model unmasked history from before this day, which it may remember
    #[arg(long, env = "STOCKER_MODEL_CUTOFF", value_name = "YYYY-MM-DD")]
    #[arg(value_parser = |text: &str| parse_date(text).ok_or("must be a date such as 2025-01-31"))]
    model_cutoff: Option<Date>,
    /// Play such history all the same
    #[arg(long)]
    allow_lookahead: bool,
    /// A folder of prompt files, each replacing the built-in one of its name
    #[arg(long, env = "STOCKER_PROMPTS", value_name = "DIR")]
    prompts: Option<PathBuf>,
    /// Replies are kept in .cache/council under this folder
    #[arg(long, env = "STOCKER_CACHE_DIR", value_name = "DIR", default_value = ".")]
    cache_dir: PathBuf,
    /// Neither read nor write the cache
    #[arg(long)]
    no_cache: bool,
    /// How long one call may take
    #[arg(long, env = "STOCKER_MODEL_TIMEOUT", value_name = "SECONDS", default_value = "120", value_parser = seconds)]
    timeout: Duration,
    /// How often to repeat a call after a time-out, a 429 or a 5xx
    #[arg(long, env = "STOCKER_MODEL_RETRIES", value_name = "N", default_value_t = 4)]
    retries: usize,
    /// The most calls to have in flight at once
    #[arg(long, env = "STOCKER_MAX_IN_FLIGHT", value_name = "N", default_value = "128")]
    max_in_flight: NonZeroUsize,
    /// Stop after this many calls
    #[arg(long, env = "STOCKER_MAX_CALLS", value_name = "N")]
    max_calls: Option<u64>,
    /// Start no call once this many tokens are spent
    #[arg(long, env = "STOCKER_MAX_TOKENS", value_name = "N")]
    max_tokens: Option<u64>,
}

impl ModelArgs {
    fn base_url(&self) -> &str {
        self.api_base_url.as_deref().unwrap_or(DEFAULT_BASE_URL)
    }

    /// Whether a flag was given that means nothing without a model.
    pub fn needs_a_model(&self) -> bool {
        self.has_adapter_flag() || self.mock_specialists
    }

    pub fn has_adapter_flag(&self) -> bool {
        variables::is_from_a_flag(self.moderator_lora.as_ref(), "STOCKER_MODERATOR_LORA")
    }

    pub fn options(&self) -> ModelOptions {
        ModelOptions {
            endpoint: EndpointOptions {
                base_url: self.base_url().to_owned(),
                api_key: variables::model_key(),
                timeout: self.timeout,
                retries: self.retries,
                max_in_flight: self.max_in_flight.get(),
                budget: Budget { max_calls: self.max_calls, max_tokens: self.max_tokens },
            },
            model: self.model.clone(),
            adapter: self.moderator_lora.clone(),
            adapter_revision: self.adapter_revision.clone(),
            mock_specialists: self.mock_specialists,
            text_only: self.text_only,
            cutoff: self.model_cutoff.filter(|_| !self.allow_lookahead),
            prompts: self.prompts.clone(),
            cache: (!self.no_cache).then(|| self.cache_dir.join(stocker_council::CACHE_FOLDER)),
        }
    }

    /// Adds what the owner of these flags needs to know, which a council's error leaves out.
    pub fn explain(&self, error: RolloutError) -> anyhow::Error {
        let context = match &error {
            RolloutError::Council(CouncilError::BudgetSpent(_)) if !self.no_cache => {
                "stopped; run again to resume from the cache".to_owned()
            }
            RolloutError::Council(CouncilError::Unreachable(_)) if self.api_base_url.is_none() => {
                format!(
                    "API_BASE_URL is not set, so {DEFAULT_BASE_URL} was tried (--mock needs no model)"
                )
            }
            RolloutError::Council(CouncilError::Unreachable(_)) => "check API_BASE_URL".to_owned(),
            _ => return error.into(),
        };
        anyhow::Error::new(error).context(context)
    }

    pub fn council(&self) -> Result<Council, SetupError> {
        Council::with_models(self.options())
    }
}
