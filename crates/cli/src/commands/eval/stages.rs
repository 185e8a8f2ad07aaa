//! An evaluation from its flags to its summary: read, play and measure.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use anyhow::ensure;
use stocker_council::{CouncilConfig, UselessRun};
use stocker_data::Files;
use stocker_env::{Auction, Catalog, Game, Portfolio, Task};
use stocker_eval::evaluation::{
    AgentOptions, Call, CouncilOptions, DataFinding, Decisions, Digest, EvalError, Evaluation,
    Manifest, Players, Policy,
};
use stocker_import::DecisionsFile;
use stocker_schema::text::one_line;
use tokio_util::sync::CancellationToken;

use super::args::{Args, game_of};
use crate::args::{read_council, variables};
use crate::process::{Stopped, note};
use crate::report::{progress_bar, usage_table, warn_of_damaged_journal};

/// A program that answers for the `agent:` policies.
#[derive(Debug)]
pub struct Host {
    pub calls: Sender<Call>,
    /// The agents of which one object plays all the episodes.
    pub reused_agents: Vec<String>,
}

pub(super) struct Finished {
    pub digest: Digest,
    /// A run that has been played to its end gets its report even if a council hardly answered.
    pub answered: Result<(), UselessRun>,
    /// How many episodes had been begun before.
    pub resumed: usize,
}

pub(super) async fn evaluate(
    args: &Args,
    catalog: Arc<Catalog>,
    files: &Files,
    host: Option<Host>,
    stop: &CancellationToken,
) -> anyhow::Result<Finished> {
    let findings = stocker_import::findings(files, catalog.dataset())?.into_iter();
    let findings: Vec<_> =
        findings.map(|(ticker, day, what)| DataFinding { ticker, day, what }).collect();
    let (evaluation, resumed) = if args.merge.is_empty() {
        stop.run_until_cancelled(play(args, catalog, files, host))
            .await
            .ok_or(Stopped::Interrupted)??
    } else {
        (Evaluation::merge(catalog, &files.digest(), &args.merge, &args.out)?, 0)
    };
    let answered =
        if args.model.stops_if_useless() { evaluation.check_abstentions() } else { Ok(()) };
    let digest = evaluation.conclude(&findings, &|| stop.is_cancelled())?;
    Ok(Finished { digest, answered, resumed })
}

/// Also returns how many episodes had been begun before.
async fn play(
    args: &Args,
    catalog: Arc<Catalog>,
    files: &Files,
    host: Option<Host>,
) -> anyhow::Result<(Evaluation, usize)> {
    let mut manifest = args.manifest(files.digest())?;
    let (calls, reused_agents) = host.map(|host| (host.calls, host.reused_agents)).unzip();
    manifest.reused_agents = reused_agents.unwrap_or_default();
    let asked = manifest.clone();
    let configs = read_councils(args, &manifest.spec.all_policies())?;
    let named = configs.values().flat_map(|config| config.key_variables.clone());
    let agents = AgentOptions {
        exec_timeout: args.exec_timeout,
        withheld: if args.exec_keys {
            Vec::new()
        } else {
            variables::holding_keys(&named.collect::<Vec<_>>())
        },
        chart: manifest.chart,
        decisions: read_decisions(&mut manifest, &catalog, files)?,
        host: calls,
    };
    let players = Arc::new(players(args, &manifest, &catalog, configs, agents)?);
    let identities = match game_of(&manifest.spec.tasks) {
        Portfolio::NAME => players.identities_in::<Portfolio>().await,
        Auction::NAME => players.identities_in::<Auction>().await,
        _ => players.identities().await,
    };
    manifest.models = identities.map_err(|error| args.model.explain(error))?;
    if let Some(what) = asked.difference(&manifest).filter(|_| args.from_manifest.is_some()) {
        anyhow::bail!("that run had other {what}; see its manifest");
    }
    let mut evaluation = Evaluation::open(catalog, manifest, &args.out)?;
    let (played, episodes) = evaluation.progress();
    if played < episodes {
        warn_of_damaged_journal(evaluation.damaged_lines());
    }
    let begun = evaluation.begun();
    if begun > 0 {
        note(format_args!("Resuming: {played} of {episodes} episodes were played before."));
        if asked.spec.executes_a_command() {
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
        Ok(()) => Ok((evaluation, begun)),
        Err(EvalError::Rollout(error)) => Err(args.model.explain(error)),
        Err(error) => Err(error.into()),
    }
}

/// Reads each `file:` policy, and enters it in the manifest.
fn read_decisions(
    manifest: &mut Manifest,
    catalog: &Catalog,
    files: &Files,
) -> anyhow::Result<BTreeMap<String, Decisions>> {
    let mut all = BTreeMap::new();
    let read = match game_of(&manifest.spec.tasks) {
        Portfolio::NAME => stocker_import::read_portfolio_decisions,
        _ => stocker_import::read_decisions,
    };
    for policy in manifest.spec.all_policies() {
        let Policy::File(path) = &policy else { continue };
        ensure!(
            game_of(&manifest.spec.tasks) != Auction::NAME,
            "a file of dated decisions cannot play an auction"
        );
        let DecisionsFile { weights, notes } = read(Path::new(path), &files.manifest()?)?;
        all.insert(policy.to_string(), Decisions { weights, notes });
    }
    Decisions::enter_all(&all, manifest, catalog)?;
    Ok(all)
}

/// By the policy's name. `--council` is the file of `council` and `council:ADAPTER`.
fn read_councils(
    args: &Args,
    policies: &[Policy],
) -> anyhow::Result<BTreeMap<String, CouncilConfig>> {
    ensure!(
        !args.model.has_council_flag()
            || policies.iter().any(|policy| matches!(policy, Policy::Council(_))),
        "--council needs --policy council; or name the file as --policy council@FILE"
    );
    let config = |policy: &Policy| {
        let config = match policy {
            Policy::Council(_) => args.model.config(),
            Policy::CouncilFile(path) => read_council(Path::new(path)).map(|(config, _)| config),
            _ => return None,
        };
        Some(config.map(|config| (policy.to_string(), config)))
    };
    policies.iter().filter_map(config).collect()
}

fn players(
    args: &Args,
    Manifest { spec, .. }: &Manifest,
    catalog: &Catalog,
    configs: BTreeMap<String, CouncilConfig>,
    agents: AgentOptions,
) -> anyhow::Result<Players> {
    let (model, policies) = (args.model.options(), spec.all_policies());
    let has_a_council = !configs.is_empty();
    let has_a_model = policies.iter().any(Policy::has_a_model);
    let wants_an_adapter = args.model.has_adapter_flag() || has_a_model && model.adapter.is_some();
    let with_the_adapter = [Policy::Council, Policy::Tools].map(|with| with(model.adapter.clone()));
    ensure!(
        !wants_an_adapter || with_the_adapter.iter().any(|policy| policies.contains(policy)),
        "name an adapter as --policy council:ADAPTER or tools:ADAPTER, not only by --moderator-lora \
         or its variable"
    );
    ensure!(has_a_model || !args.model.has_trace(), "--trace needs --policy council or tools");
    if has_a_model && !has_a_council && model.prompts.is_some() {
        note(
            "warning: --prompts has no effect on --policy tools, whose words are those of training",
        );
    }
    let options = CouncilOptions {
        client: args.model.client_options()?,
        stop_if_useless: args.model.stops_if_useless(),
        configs,
    };
    let players = Players::with_options(spec, &model, &options, agents)?;
    let is_simulated =
        spec.tasks.iter().any(|id| catalog.games().task(id).is_some_and(Task::is_simulated));
    let has_specialists = has_a_council && game_of(&spec.tasks) != Auction::NAME;
    if has_specialists && is_simulated && !args.sealed && spec.options.split.is_none() {
        note("These are held-out seeds, whose votes stocker precache stores with --split test.");
    }
    Ok(players)
}
