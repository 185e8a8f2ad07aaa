//! Stocker 0.1's results file. It is written an episode at a time, and appears whole.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde_json::{Value, json};
use stocker_council::Council;
use stocker_rollout::{EpisodeRecord, StepRecord};
use stocker_schema::{Protocol, round_to};
use tempfile::NamedTempFile;

use super::summary::Summary;
use crate::draft::{draft_for, put_in_place};
use crate::process::note;

const FORMAT_VERSION: u32 = 1;

pub(super) struct OutputFile {
    path: PathBuf,
    draft: NamedTempFile,
    episodes: usize,
    steps: usize,
}

impl OutputFile {
    /// Fails before the run rather than after it, and leaves an existing file as it is for now.
    pub fn begin(path: &Path, council: &Council) -> anyhow::Result<Self> {
        let head = json!({
            "format_version": FORMAT_VERSION,
            "model": council.name(),
            "adapter": council.model_options().and_then(|options| options.adapter.as_ref()),
            "benchmark": "stocker",
        });
        let begun = draft_for(path).and_then(|mut draft| {
            write!(draft, "{{{},\n  \"tasks\": [", members(&head))?;
            Ok(Self { path: path.to_owned(), draft, episodes: 0, steps: 0 })
        });
        begun.with_context(|| refusal(path))
    }

    pub fn add<P: Protocol>(&mut self, record: &EpisodeRecord<P>) -> anyhow::Result<()> {
        let separator = if self.episodes == 0 { "" } else { "," };
        let text = format!("{separator}\n{:#}", task(record)).replace('\n', "\n    ");
        (self.episodes, self.steps) = (self.episodes + 1, self.steps + record.steps.len());
        self.draft.write_all(text.as_bytes()).with_context(|| refusal(&self.path))
    }

    /// Only a run that `is_whole` replaces earlier results.
    pub fn end(
        mut self,
        summary: &Summary,
        council: &Council,
        is_whole: bool,
    ) -> anyhow::Result<()> {
        let mut tail = json!({"total_score": round_to(summary.mean_score(), 4)});
        if !council.left_out().is_empty() {
            tail["left_out"] = json!(council.left_out());
        }
        let tail = format!("\n  ],{}\n}}\n", members(&tail));
        self.draft.write_all(tail.as_bytes()).with_context(|| refusal(&self.path))?;
        if !is_whole && holds_results(&self.path) {
            note(format_args!("{} is left as it was.", self.path.display()));
            if self.steps == 0 {
                return Ok(());
            }
            self.path = unused_partial(&self.path);
            note(format_args!("What this run played is in {}.", self.path.display()));
        }
        put_in_place(self.draft, &self.path).with_context(|| refusal(&self.path))
    }
}

fn refusal(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

fn holds_results(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() > 0)
}

/// `FILE.partial`, or else `FILE.partial-2` and so on.
fn unused_partial(path: &Path) -> PathBuf {
    let (mut partial, mut number) = (path.with_added_extension("partial"), 1);
    while partial.exists() {
        number += 1;
        partial = path.with_added_extension(format!("partial-{number}"));
    }
    partial
}

/// The lines between the braces of an indented object.
fn members(object: &Value) -> String {
    format!("{object:#}").trim_start_matches('{').trim_end_matches("\n}").to_owned()
}

fn task<P: Protocol>(record: &EpisodeRecord<P>) -> Value {
    json!({
        "task_id": record.task_id,
        "seed": record.seed,
        "score": round_to(record.score(), 4),
        "total_reward": round_to(record.total_reward(), 4),
        "steps": record.steps.len(),
        "success": record.success(),
        "finished": record.finished(),
        "abstentions": record.abstentions(),
        "step_details": (1..).zip(&record.steps).map(step).collect::<Value>(),
    })
}

/// The move's own fields follow the step's number: a side and a quantity, weights or a price.
fn step<P: Protocol>((number, step): (usize, &StepRecord<P>)) -> Value {
    let mut rest = json!({
        "reward": step.reward,
        "info": step.info,
        "done": step.done(),
        "votes": step.council.as_ref().map(|decision| &decision.votes),
        "moderator_rationale": step.council.as_ref().map(|decision| &decision.rationale),
    });
    if let Some(decision) = &step.council {
        let extras = [
            ("rounds", (!decision.rounds.is_empty()).then(|| json!(decision.rounds))),
            ("proposed", decision.proposed.as_ref().map(|order| json!(order))),
            ("risk", decision.risk.as_ref().map(|review| json!(review))),
        ];
        for (name, value) in extras.into_iter().filter_map(|(name, value)| Some((name, value?))) {
            rest[name] = value;
        }
    }
    let parts = [json!({"step": number}), json!(step.facts().played), rest];
    parts
        .into_iter()
        .filter_map(|mut part| part.as_object_mut().map(std::mem::take))
        .flatten()
        .collect()
}
