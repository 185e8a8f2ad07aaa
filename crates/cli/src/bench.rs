//! A council as the flags of the commands give it, for a program that tries other prompts on it.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use anyhow::ensure;
use futures_util::{StreamExt, stream};
use stocker_council::{Council, CouncilConfig, ModelOptions};
use stocker_env::{Catalog, Settings};
use stocker_llm::Client;
use stocker_rollout::RolloutError;
use stocker_schema::ResetOptions;
use stocker_train::cases::{Case, Outcome};

use crate::args::{DataArgs, ModelArgs, TermsArgs, variables};
use crate::process::start_logging;

#[derive(Debug, clap::Parser)]
struct Args {
    #[arg(long, default_value = "16")]
    concurrency: NonZeroUsize,
    #[command(flatten)]
    data: DataArgs,
    #[command(flatten)]
    terms: TermsArgs,
    #[command(flatten)]
    model: ModelArgs,
}

/// All its councils share one budget and one cache.
#[derive(Debug)]
pub struct Bench {
    pub catalog: Arc<Catalog>,
    pub data_sha256: String,
    pub terms: ResetOptions,
    args: Args,
    config: CouncilConfig,
    client: Arc<Client>,
}

impl Bench {
    /// Makes no call yet. From now on, warnings go to standard error.
    pub fn new(flags: Vec<OsString>) -> anyhow::Result<Self> {
        let args: Args = variables::parse_embedded(flags)?;
        start_logging();
        let options = args.model.options();
        ensure!(
            options.cache.is_some(),
            "a search cannot go with --no-cache, since its trials share their votes"
        );
        ensure!(
            args.model.max_tokens.is_none(),
            "a search's --budget is in calls, so it takes no --max-tokens or STOCKER_MAX_TOKENS"
        );
        let (catalog, files) = args.data.open(Settings::default())?;
        Ok(Self {
            catalog,
            data_sha256: files.digest(),
            terms: args.terms.options()?,
            config: args.model.config()?,
            client: options.client(args.model.client_options()?)?,
            args,
        })
    }

    pub fn council_file(&self) -> Option<&Path> {
        self.args.model.council.as_deref()
    }

    /// With `prompts`, that folder takes the place of all the council's own.
    pub fn council(&self, prompts: Option<&Path>) -> anyhow::Result<Council> {
        let (mut options, mut config): (ModelOptions, _) =
            (self.args.model.options(), self.config.clone());
        if let Some(folder) = prompts {
            (options.prompts, config) = (None, config.with_prompts(folder.to_owned()));
        }
        Ok(Council::new(options, config, Arc::clone(&self.client))?)
    }

    /// The outcomes are in the order of `cases`.
    pub async fn try_on(
        &self,
        council: &Council,
        cases: &[&Case],
    ) -> Result<Vec<Outcome>, RolloutError> {
        let tries: Vec<_> = cases.iter().map(|case| case.put_to(council, &self.catalog)).collect();
        let mut tries = stream::iter(tries).buffered(self.args.concurrency.get());
        let mut outcomes = Vec::new();
        while let Some(outcome) = tries.next().await {
            match outcome {
                // The others stop by themselves, once the calls that they have paid for are cached.
                Err(error) if !error.is_budget_spent() => return Err(error),
                outcome => outcomes.push(outcome),
            }
        }
        outcomes.into_iter().collect()
    }

    /// Adds which flag to look at.
    pub fn explain(&self, error: RolloutError) -> anyhow::Error {
        self.args.model.explain(error)
    }
}
