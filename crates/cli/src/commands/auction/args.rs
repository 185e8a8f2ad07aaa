//! The flags of `stocker auction`, and the experiment that they ask for.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::value_parser;
use stocker_eval::evaluation::Shard;
use stocker_eval::experiment::Plan;

use super::mixes::MixArgs;
use super::terms::MarketArgs;
use crate::args::DataArgs;

#[derive(Debug, clap::Args)]
#[command(
    after_help = "The robots are gvwy, zic, shvr, snpr, zip, aa, gdx and dtx. Run the same command again to resume."
)]
pub(crate) struct Args {
    /// How many sessions each mix plays
    #[arg(long, value_name = "N", default_value_t = 100)]
    sessions: usize,
    /// The first session's seed
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// Play only the Ith of every N sessions
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Join these finished shards, instead of playing
    #[arg(long, value_name = "DIR", num_args = 1.., conflicts_with_all = ["sessions", "seed", "shard", "MixArgs", "MarketArgs"])]
    pub merge: Vec<PathBuf>,
    /// Sessions to play at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    #[command(flatten)]
    data: DataArgs,
    #[command(flatten)]
    mixes: MixArgs,
    #[command(flatten)]
    market: MarketArgs,
}

impl Args {
    pub(super) fn plan(&self) -> anyhow::Result<Plan> {
        let (trials, (terms, offset_of)) = (self.mixes.trials()?, self.market.terms(&self.data)?);
        Ok(Plan {
            seed: self.seed,
            shard: self.shard,
            offset_of,
            ..Plan::new(trials, self.sessions, terms)
        })
    }

    pub(super) fn threads(&self) -> NonZeroUsize {
        let asked = self.threads.and_then(|count| NonZeroUsize::new(count.into()));
        asked.or_else(|| std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN)
    }
}
