use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use stocker_env::{Settings, Task};
use stocker_eval::evaluation::{
    CouncilOptions, EvalError, Evaluation, Manifest, Players, Policy, Shard, Spec, Summary,
    sections,
};
use stocker_policy::Parameters;
use stocker_schema::text::one_line;
use tokio_util::sync::CancellationToken;

use crate::args::{DataArgs, ModelArgs, TermsArgs, number_within, seconds};
use crate::process::{Stopped, note, print};
use crate::report::{progress_bar, table, usage_table};

/// The flags that a manifest holds, and that so cannot be given beside one.
fn spec_flags() -> impl Iterator<Item = &'static str> {
    let own = [
        "task",
        "exec_reuse",
        "episodes",
        "params",
        "ablate",
        "walk_forward",
        "cash_yield",
        "trials",
        "baseline",
        "margin",
    ];
    // The fee may come from a variable, and `repeated_spec` checks it.
    own.into_iter().chain(TermsArgs::names().filter(|name| *name != "fee_rate"))
}

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Run the same command again to resume. The exit status is 4 if a --baseline gate fails."
)]
pub(crate) struct Args {
    /// cash, buy-and-hold, random, sma-cross, momentum, rsi-reversion, mock, filter, hindsight,
    /// council, council:ADAPTER or exec:COMMAND. The first two are always played
    #[arg(long, value_name = "NAME", num_args = 1.., required_unless_present_any = ["from_manifest", "merge"])]
    policy: Vec<Policy>,
    /// Task ids, separated by commas; `all` is the three named tasks
    #[arg(long, value_name = "ID", value_delimiter = ',', conflicts_with = "ticker")]
    task: Vec<String>,
    /// At most this many of a split's tasks [default: all], or this many held-out seeds of a simulated one [default: 200]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(Spec::EPISODES))]
    episodes: Option<u32>,
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A TOML file of parameters for the rule policies and the mock moderator
    #[arg(long, value_name = "FILE")]
    params: Option<PathBuf>,
    /// Also play each council without each of its specialists
    #[arg(long)]
    ablate: bool,
    /// Carry one account through the whole span
    #[arg(long)]
    walk_forward: bool,
    /// What cash earns in a year, such as 0.04, for the walk-forward figures
    #[arg(long, value_name = "RATE", default_value_t = 0.0, value_parser = number_within(Spec::CASH_YIELD), requires = "walk_forward")]
    cash_yield: f64,
    /// How many strategies were tried in all, for the deflated Sharpe ratio
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    trials: Option<u32>,
    /// The incumbent, which each --policy must be shown to beat
    #[arg(long, value_name = "NAME")]
    baseline: Option<Policy>,
    /// How much worse than the incumbent a policy may be, as a return such as 0.005
    #[arg(long, value_name = "RETURN", default_value_t = 0.0, value_parser = number_within(Spec::MARGIN), requires = "baseline")]
    margin: f64,
    /// Play only the Ith of every N episodes
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Join these finished shards, instead of playing
    #[arg(long, value_name = "DIR", num_args = 1.., conflicts_with_all = spec_flags(), conflicts_with_all = ["policy", "shard", "from_manifest"])]
    merge: Vec<PathBuf>,
    /// Repeat the run that this manifest describes
    #[arg(long, value_name = "FILE", conflicts_with_all = spec_flags())]
    from_manifest: Option<PathBuf>,
    /// How long an exec: policy may take over one step, its start included
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    exec_timeout: Duration,
    /// Start an exec: policy once, not for each episode. On real data it could then remember the future
    #[arg(long)]
    exec_reuse: bool,
    /// Episodes to play at once
    #[arg(long, value_name = "N", default_value = "16")]
    concurrency: NonZeroUsize,
    #[command(flatten)]
    data: DataArgs,
    #[command(flatten)]
    terms: TermsArgs,
    #[command(flatten)]
    model: ModelArgs,
}

pub(crate) async fn run(args: Args, stop: CancellationToken) -> anyhow::Result<()> {
    let (catalog, data_sha256) =
        args.data.open(Settings::default()).map(|(catalog, files)| (catalog, files.digest()))?;
    let evaluation = if args.merge.is_empty() {
        let played = stop.run_until_cancelled(play(&args, catalog, data_sha256)).await;
        played.ok_or(Stopped::Interrupted).context("run the same command again to resume")??
    } else {
        Evaluation::merge(catalog, &data_sha256, &args.merge, &args.out)?
    };
    // A run that has been played to its end gets its report all the same.
    let answered =
        if args.model.stops_if_useless() { evaluation.check_abstentions() } else { Ok(()) };
    let summary = evaluation.finish()?;
    show(&summary)?;
    note(format_args!("The report is {}", args.out.join("report.html").display()));
    ensure!(summary.gate.is_none_or(|gate| gate.passed), Stopped::GateFailed);
    Ok(answered?)
}

async fn play(
    args: &Args,
    catalog: Arc<stocker_env::Catalog>,
    data_sha256: String,
) -> anyhow::Result<Evaluation> {
    let model = args.model.options();
    let earlier = args.from_manifest.as_deref().map(Manifest::read).transpose()?;
    let spec = earlier
        .as_ref()
        .map_or_else(|| spec(args), |earlier| repeated_spec(earlier, args, &data_sha256))?;
    let policies = spec.all_policies();
    let has_a_council = policies.iter().any(|policy| matches!(policy, Policy::Council(_)));
    let wants_an_adapter =
        args.model.has_adapter_flag() || has_a_council && model.adapter.is_some();
    ensure!(
        !wants_an_adapter || policies.contains(&Policy::Council(model.adapter.clone())),
        "name an adapter as --policy council:ADAPTER, not only by --moderator-lora or its variable"
    );
    let shard = args.shard.or(earlier.as_ref().and_then(|earlier| earlier.shard));
    let executes_a_command = spec.executes_a_command();
    ensure!(has_a_council || !args.model.has_trace(), "--trace needs --policy council");
    let options = CouncilOptions {
        client: args.model.client_options()?,
        stop_if_useless: args.model.stops_if_useless(),
    };
    let players = Arc::new(Players::with_options(&spec, &model, &options, args.exec_timeout)?);
    let is_simulated =
        spec.tasks.iter().any(|id| catalog.games().task(id).is_some_and(Task::is_simulated));
    if has_a_council && is_simulated && spec.options.split.is_none() {
        note("These are held-out seeds, whose votes stocker precache stores with --split test.");
    }
    let models = players.identities().await.map_err(|error| args.model.explain(error))?;
    if earlier.is_some_and(|earlier| earlier.models != models) {
        bail!("that run had other models or prompts; see `models` in its manifest");
    }
    let mut evaluation =
        Evaluation::open(catalog, Manifest::new(spec, data_sha256, models, shard), &args.out)?;
    let (played, episodes) = evaluation.progress();
    if played > 0 {
        note(format_args!("Resuming: {played} of {episodes} episodes were played before."));
        if executes_a_command {
            note("warning: if the exec: agent has changed since, these figures mix its versions");
        }
    }
    let progress = progress_bar((episodes - played) as u64, "episodes");
    let outcome = evaluation.play(&players, args.concurrency, || progress.inc(1)).await;
    progress.finish_and_clear();
    for (name, usage) in players.usage() {
        note(format_args!("{}\n{}\n", one_line(name), usage_table(&usage)));
    }
    match outcome {
        Ok(()) => Ok(evaluation),
        Err(EvalError::Rollout(error)) => Err(args.model.explain(error)),
        Err(error) => Err(error.into()),
    }
}

fn spec(args: &Args) -> anyhow::Result<Spec> {
    let parameters = args
        .params
        .as_deref()
        .map(|path| read_parameters(path).with_context(|| path.display().to_string()));
    Ok(Spec {
        policies: args.policy.clone(),
        parameters: parameters.transpose()?.unwrap_or_default(),
        tasks: args.task.clone(),
        episodes: args.episodes,
        options: args.terms.options()?,
        exec_reuse: args.exec_reuse,
        ablate: args.ablate,
        walk_forward: args.walk_forward,
        cash_yield: args.cash_yield,
        trials: args.trials,
        baseline: args.baseline.clone(),
        margin: args.margin,
    })
}

/// A manifest may come from anyone, so a command in it is run only if the user names it too.
fn repeated_spec(earlier: &Manifest, args: &Args, data_sha256: &str) -> anyhow::Result<Spec> {
    earlier.check_data(data_sha256)?;
    let policies = earlier.spec.all_policies();
    if let Some(policy) = policies
        .iter()
        .find(|policy| matches!(policy, Policy::Exec(_)) && !args.policy.contains(policy))
    {
        bail!("that run executes a command; to allow it, add --policy {:?}", policy.to_string());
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
    Ok(earlier.spec.clone())
}

fn read_parameters(path: &Path) -> anyhow::Result<Parameters> {
    let parameters: Parameters = toml::from_str(&std::fs::read_to_string(path)?)?;
    parameters.validate()?;
    Ok(parameters)
}

fn show(summary: &Summary) -> std::io::Result<()> {
    for section in sections(summary).into_iter().filter(|section| !section.is_detail) {
        print(format_args!(
            "{}. {}\n{}\n",
            one_line(&section.title),
            section.note,
            table(section.header, 1, section.rows)
        ))?;
    }
    summary
        .warnings
        .iter()
        .for_each(|warning| note(format_args!("warning: {}", one_line(warning))));
    print(one_line(&summary.conclusion))
}
