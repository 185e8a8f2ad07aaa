//! The flags of `stocker eval`, and the run that they ask for.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use stocker_env::{Game, Games, Stock, Task};
use stocker_eval::evaluation::{Manifest, Policy, Sealing, Shard, Spec};
use stocker_policy::Parameters;

use crate::args::{DataArgs, ModelArgs, TermsArgs, number_within, seconds};

/// The flags that a manifest holds, and that so cannot be given beside one.
fn spec_flags() -> impl Iterator<Item = &'static str> {
    let own = [
        "task",
        "from",
        "chart",
        "exec_reuse",
        "episodes",
        "params",
        "ablate",
        "walk_forward",
        "trials",
        "baseline",
        "margin",
        "sealed",
    ];
    // The fee may come from a variable, and `check_repeat` checks it.
    own.into_iter().chain(TermsArgs::names().filter(|name| *name != "fee_rate"))
}

#[derive(Debug, clap::Parser)]
#[command(
    after_help = "Run the same command again to resume. The exit status is 4 if a --baseline gate fails.",
    mut_arg("tickers", |flag| flag.help("Play these stocks, one at a time or with --task portfolio together [default with --from or --until: all]")),
    mut_arg("cash_yield", |flag| flag.help("What cash earns in a year, such as 0.04: in a portfolio, or else in the figures of --walk-forward")),
)]
pub(crate) struct Args {
    /// cash, buy-and-hold, random, sma-cross, momentum, rsi-reversion, mock, filter, hindsight,
    /// equal-weight, inverse-volatility, compliant, council, council:ADAPTER, council@FILE, tools, tools:ADAPTER, exec:COMMAND or file:PATH.
    /// The first two are always played; in an auction, the robots gvwy, zic, shvr, snpr, zip, aa, gdx and dtx are instead
    #[arg(long, value_name = "NAME", num_args = 1.., required_unless_present_any = ["from_manifest", "merge"])]
    pub policy: Vec<Policy>,
    /// Task ids, separated by commas; `all` is the three named tasks
    #[arg(long, value_name = "ID", value_delimiter = ',', conflicts_with = "ticker")]
    pub task: Vec<String>,
    /// The first day to play. The span up to --until is cut into episodes of --steps days
    #[arg(long, value_name = "YYYY-MM-DD", conflicts_with = "start")]
    pub from: Option<String>,
    /// At most this many of a split's or a span's episodes [default: all], or this many held-out seeds of a simulated one [default: 200]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(Spec::EPISODES))]
    pub episodes: Option<u32>,
    /// Draw simulated markets from a new secret, so that no agent can look them up. Such a run cannot be resumed
    #[arg(long, conflicts_with = "shard")]
    pub sealed: bool,
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// A TOML file of parameters for the rule policies and the mock moderator
    #[arg(long, value_name = "FILE")]
    pub params: Option<PathBuf>,
    /// Also play each council without each of its specialists
    #[arg(long)]
    pub ablate: bool,
    /// Carry one account through the whole span
    #[arg(long)]
    pub walk_forward: bool,
    /// How many strategies were tried in all, for the deflated Sharpe ratio
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub trials: Option<u32>,
    /// The incumbent, which each --policy must be shown to beat
    #[arg(long, value_name = "NAME")]
    pub baseline: Option<Policy>,
    /// How much worse than the incumbent a policy may be, as a return such as 0.005
    #[arg(long, value_name = "RETURN", default_value_t = 0.0, value_parser = number_within(Spec::MARGIN), requires = "baseline")]
    pub margin: f64,
    /// Play only the Ith of every N episodes
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Join these finished shards, instead of playing
    #[arg(long, value_name = "DIR", num_args = 1.., conflicts_with_all = spec_flags(), conflicts_with_all = ["policy", "shard", "from_manifest"])]
    pub merge: Vec<PathBuf>,
    /// Repeat the run that this manifest describes
    #[arg(long, value_name = "FILE", conflicts_with_all = spec_flags())]
    pub from_manifest: Option<PathBuf>,
    /// How long an exec: policy may take over one step, its start included
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    pub exec_timeout: Duration,
    /// Start an exec: policy once, not for each episode. On real data it could then remember the future
    #[arg(long)]
    pub exec_reuse: bool,
    /// Let an exec: policy inherit the variables that hold keys, such as OPENAI_API_KEY
    #[arg(long)]
    pub exec_keys: bool,
    /// Send an exec: policy each step's chart, as a PNG in Base64 under `chart_png`
    #[arg(long)]
    pub chart: bool,
    /// Episodes to play at once, each with its own process of an exec: policy
    #[arg(long, value_name = "N", default_value = "16")]
    pub concurrency: NonZeroUsize,
    #[command(flatten)]
    pub data: DataArgs,
    #[command(flatten)]
    pub terms: TermsArgs,
    #[command(flatten)]
    pub model: ModelArgs,
}

impl Args {
    /// The run that the flags describe, or that they repeat. Only a repeated one has its models yet.
    pub(super) fn manifest(&self, data_sha256: String) -> anyhow::Result<Manifest> {
        let Some(path) = &self.from_manifest else {
            let mut spec = spec(self)?;
            // The planner hands each episode its stocks.
            let (tickers, from) =
                (spec.options.tickers.take().unwrap_or_default(), self.from.clone());
            let manifest = Manifest::new(spec, data_sha256, BTreeMap::new(), self.shard);
            let sealed = self.sealed.then(Sealing::random);
            return Ok(Manifest { tickers, from, sealed, chart: self.chart, ..manifest });
        };
        let earlier = Manifest::read(path)?;
        check_repeat(&earlier, self, &data_sha256)?;
        let stocker_version = env!("CARGO_PKG_VERSION").to_owned();
        Ok(Manifest {
            stocker_version,
            shard: self.shard.or(earlier.shard),
            left_out: BTreeMap::new(),
            sealed: earlier.sealed.clone().map(Sealing::repeated),
            ..earlier
        })
    }
}

/// A run's tasks are all of one game, or it is refused.
pub(super) fn game_of(task_ids: &[String]) -> &'static str {
    task_ids.first().and_then(|id| Games::built_in().task(id)).map_or(Stock::NAME, Task::game)
}

fn spec(args: &Args) -> anyhow::Result<Spec> {
    let parameters = args
        .params
        .as_deref()
        .map(|path| read_parameters(path).with_context(|| path.display().to_string()));
    let mut options = args.terms.options()?;
    let cash_yield = options.cash_yield();
    if game_of(&args.task) == Stock::NAME && options.cash_yield.take().is_some() {
        ensure!(args.walk_forward, "--cash-yield needs --walk-forward, or a portfolio task");
    }
    Ok(Spec {
        policies: args.policy.clone(),
        parameters: parameters.transpose()?.unwrap_or_default(),
        tasks: args.task.clone(),
        episodes: args.episodes,
        options,
        exec_reuse: args.exec_reuse,
        ablate: args.ablate,
        walk_forward: args.walk_forward,
        cash_yield,
        trials: args.trials,
        baseline: args.baseline.clone(),
        margin: args.margin,
    })
}

/// A manifest may come from anyone, so a command or a file in it is used only if the user names it too.
fn check_repeat(earlier: &Manifest, args: &Args, data_sha256: &str) -> anyhow::Result<()> {
    earlier.check_data(data_sha256)?;
    let policies = earlier.spec.all_policies();
    for policy in policies.iter().filter(|policy| !args.policy.contains(policy)) {
        let deed = match policy {
            Policy::Exec(_) => "executes a command",
            Policy::File(_) | Policy::CouncilFile(_) => "reads a file",
            _ => continue,
        };
        bail!("that run {deed}; to allow it, add --policy {:?}", policy.to_string());
    }
    ensure!(
        args.policy.iter().all(|policy| policies.contains(policy)),
        "--from-manifest cannot add a policy"
    );
    // It may come from a variable, which must not count as a conflict of flags.
    let fee_rate = args.terms.options()?.fee_rate;
    ensure!(
        fee_rate.is_none() || fee_rate == earlier.spec.options.fee_rate,
        "--from-manifest cannot change the fee rate"
    );
    Ok(())
}

fn read_parameters(path: &Path) -> anyhow::Result<Parameters> {
    let parameters: Parameters = toml::from_str(&std::fs::read_to_string(path)?)?;
    parameters.validate()?;
    Ok(parameters)
}
