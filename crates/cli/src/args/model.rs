use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::Args;
use stocker_council::{AbstentionWatch, Council, CouncilConfig, CouncilError, ModelOptions};
use stocker_env::parse_date;
use stocker_llm::{Budget, ClientOptions, EndpointOptions, Trace};
use stocker_market::Date;
use stocker_rollout::RolloutError;

use super::{ValueError, number_within, seconds, variables};
use crate::text_file::read_text;

/// Where vLLM listens unless told otherwise.
const DEFAULT_BASE_URL: &str = "http://localhost:8000/v1";
const LONGEST_COUNCIL_FILE: u64 = 1 << 20;
const DEFAULT_RETRIES: usize = 4;
/// Twice the minute over which providers count a rate.
const DEFAULT_PATIENCE: Duration = Duration::from_secs(120);

#[derive(Debug, Args)]
#[command(
    next_help_heading = "Model (its key is API_KEY, else the provider's own, HF_TOKEN or OPENAI_API_KEY)"
)]
pub(crate) struct ModelArgs {
    /// An OpenAI-style chat server, with or without /v1
    #[arg(long, env = "API_BASE_URL", value_name = "URL")]
    pub api_base_url: Option<String>,
    /// The model's name on that server
    #[arg(long, env = "MODEL_NAME", value_name = "NAME", default_value = "google/gemma-4-E4B-it")]
    model: String,
    /// A TOML file of seats, models and rounds, which outranks these flags; `stocker council init` writes one
    #[arg(long, env = "STOCKER_COUNCIL", value_name = "FILE")]
    pub council: Option<PathBuf>,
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
    /// The most tokens of a reply, with its thinking [default: the prompt's, raised if thinking needs it]
    #[arg(long, env = "STOCKER_REPLY_TOKENS", value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    reply_tokens: Option<u32>,
    /// How hard a reasoning model thinks, such as none, low, medium or high [default: the model's own]
    #[arg(long, env = "STOCKER_REASONING_EFFORT", value_name = "LEVEL", value_parser = effort)]
    reasoning_effort: Option<String>,
    /// Play on even if the council gives almost only abstentions
    #[arg(long)]
    allow_abstentions: bool,
    /// Append every request and raw reply to this file, as JSON Lines, without keys
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Refuse to show the model unmasked history from before this day, which it may remember
    #[arg(long, env = "STOCKER_MODEL_CUTOFF", value_name = "YYYY-MM-DD")]
    #[arg(value_parser = |text: &str| parse_date(text).ok_or("must be a date such as 2025-01-31"))]
    model_cutoff: Option<Date>,
    /// Play such history all the same
    #[arg(long)]
    allow_lookahead: bool,
    /// A folder of prompt files, each changing the built-in one of its name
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
    /// How often to repeat a call after a time-out, a 429 or a 5xx [default: 4]
    #[arg(long, env = "STOCKER_MODEL_RETRIES", value_name = "N")]
    retries: Option<usize>,
    /// How long to go on after that, at a rate limit or a server that has answered before [default: 120,
    /// or 0 with --retries and for serve]
    #[arg(long, env = "STOCKER_PATIENCE", value_name = "SECONDS", value_parser = number_within(0.0..=1e8))]
    patience: Option<f64>,
    /// The most calls to have in flight at once
    #[arg(long, env = "STOCKER_MAX_IN_FLIGHT", value_name = "N", default_value = "128")]
    max_in_flight: NonZeroUsize,
    /// Stop after this many calls
    #[arg(long, env = "STOCKER_MAX_CALLS", value_name = "N")]
    max_calls: Option<u64>,
    /// Start no call once this many tokens are spent
    #[arg(long, env = "STOCKER_MAX_TOKENS", value_name = "N")]
    pub max_tokens: Option<u64>,
}

impl ModelArgs {
    fn base_url(&self) -> &str {
        self.api_base_url.as_deref().unwrap_or(DEFAULT_BASE_URL)
    }

    /// Whether a flag was given that means nothing without a model.
    pub fn needs_a_model(&self) -> bool {
        self.has_adapter_flag()
            || self.has_council_flag()
            || self.mock_specialists
            || self.has_trace()
    }

    pub fn has_council_flag(&self) -> bool {
        variables::is_from_a_flag(self.council.as_ref(), "STOCKER_COUNCIL")
    }

    /// That of `--council`, or else the built-in one.
    pub fn config(&self) -> anyhow::Result<CouncilConfig> {
        self.council
            .as_deref()
            .map_or_else(|| Ok(CouncilConfig::default()), |path| Ok(read_council(path)?.0))
    }

    pub fn has_trace(&self) -> bool {
        self.trace.is_some()
    }

    pub fn patience(&self) -> Duration {
        self.patience.map_or(DEFAULT_PATIENCE, Duration::from_secs_f64)
    }

    /// For a server, whose callers would rather be told of a failure than be kept waiting.
    pub fn without_default_patience(self) -> Self {
        Self { patience: self.patience.or(Some(0.0)), ..self }
    }

    pub fn stops_if_useless(&self) -> bool {
        !self.allow_abstentions
    }

    pub fn watch(&self) -> Option<AbstentionWatch> {
        self.stops_if_useless().then(AbstentionWatch::default)
    }

    pub fn client_options(&self) -> anyhow::Result<ClientOptions> {
        let trace = self.trace.as_deref().map(|path| {
            Trace::open(path).with_context(|| format!("--trace: cannot write {}", path.display()))
        });
        // Alone, `--retries` bounds the attempts at a call.
        let only_retries = self.retries.is_some() && self.patience.is_none();
        Ok(ClientOptions {
            reply_tokens: self.reply_tokens,
            reasoning_effort: self.reasoning_effort.clone(),
            patience: if only_retries { Duration::ZERO } else { self.patience() },
            trace: trace.transpose()?.map(Arc::new),
        })
    }

    pub fn has_adapter_flag(&self) -> bool {
        variables::is_from_a_flag(self.moderator_lora.as_ref(), "STOCKER_MODERATOR_LORA")
    }

    pub fn options(&self) -> ModelOptions {
        ModelOptions {
            endpoint: EndpointOptions {
                base_url: self.base_url().to_owned(),
                api_key: variables::model_key(self.base_url()),
                timeout: self.timeout,
                retries: self.retries.unwrap_or(DEFAULT_RETRIES),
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
            RolloutError::Council(own) if own.is_of_a_councils_file() => return error.into(),
            RolloutError::Council(CouncilError::Unreachable(_)) if self.api_base_url.is_none() => {
                format!(
                    "API_BASE_URL is not set, so {DEFAULT_BASE_URL} was tried (--mock needs no model)"
                )
            }
            RolloutError::Council(CouncilError::Unreachable(_)) => "check API_BASE_URL".to_owned(),
            RolloutError::Council(CouncilError::Failing(cause)) if cause.contains("timed out") => {
                "a slow model may need a longer --timeout".to_owned()
            }
            RolloutError::Council(CouncilError::Refused { message, .. })
                if message.contains("(asking chart_pattern") && !self.text_only =>
            {
                "if the chart is the cause, pass --text-only".to_owned()
            }
            _ => return error.into(),
        };
        anyhow::Error::new(error).context(context)
    }

    pub fn council(&self) -> anyhow::Result<Council> {
        self.council_of(self.options())
    }

    /// `options` are these flags' own, with a change.
    pub fn council_of(&self, options: ModelOptions) -> anyhow::Result<Council> {
        let (config, client) = (self.config()?, options.client(self.client_options()?)?);
        Ok(Council::new(options, config, client)?)
    }
}

/// What a council's file says, and its text.
pub fn read_council(path: &Path) -> anyhow::Result<(CouncilConfig, String)> {
    ensure!(
        !path.is_dir(),
        "{} is a folder; name the council's file, such as its council.toml",
        path.display()
    );
    let text = read_text(path, LONGEST_COUNCIL_FILE)?;
    Ok((CouncilConfig::parse(&text, path, &variables::get)?, text))
}

/// Providers keep adding levels, so any word is passed on.
fn effort(text: &str) -> Result<String, ValueError> {
    let is_a_word = (1..=20).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphabetic());
    is_a_word
        .then(|| text.to_lowercase())
        .ok_or(ValueError::Expected("a word such as none, low, medium or high"))
}
