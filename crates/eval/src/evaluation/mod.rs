//! `stocker eval`: play, then measure.
//!
//! Playing writes a journal of what each policy did. Every figure is then worked out from a replay
//! of that journal, so one run, a resumed run and merged shards all give the same figures.

mod agents;
mod attempt;
mod bets;
mod decisions;
mod description;
mod digest;
mod episodes;
mod figures;
mod games;
mod holdings;
mod inputs;
mod manifest;
mod measure;
mod periods;
mod plan;
mod play;
mod players;
mod policy;
mod report;
mod resume;
mod run;
mod sealing;
mod seat;
mod service;
mod shown;
mod specialists;
mod stage;
mod summary;
mod tally;
mod verdict;
mod walk_forward;
mod warnings;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stocker_council::{AbstentionWatch, UselessRun};
use stocker_env::{Catalog, EvaluationPlan};

pub use self::agents::{Call, Question};
pub use self::decisions::Decisions;
pub use self::digest::Digest;
pub use self::manifest::{Manifest, Spec};
pub use self::players::{AgentOptions, CouncilOptions, Players};
pub use self::policy::Policy;
pub use self::report::sections;
use self::run::Run;
pub use self::sealing::Sealing;
pub use self::shown::Shown;
pub use self::summary::Summary;
pub use self::warnings::DataFinding;
pub use crate::error::EvalError;
use crate::folder::{RunFolder, SUMMARY};
use crate::journal::PlayedEpisode;
pub use crate::page::section::Section;
pub use crate::shard::Shard;
pub use crate::stats::Interval;

/// An evaluation and its folder, which it holds locked.
#[derive(Debug)]
pub struct Evaluation {
    catalog: Arc<Catalog>,
    manifest: Manifest,
    /// Every episode, whichever shard plays it.
    plan: EvaluationPlan,
    folder: RunFolder,
    played: BTreeMap<usize, PlayedEpisode>,
    damaged_lines: Vec<usize>,
}

impl Evaluation {
    /// Begins the run in `out`, or takes it up where it stopped.
    pub fn open(
        catalog: Arc<Catalog>,
        mut manifest: Manifest,
        out: &Path,
    ) -> Result<Self, EvalError> {
        let catalog = manifest.markets(catalog)?;
        let begun_version = resume::begun_version(out, &manifest);
        manifest.format_version = begun_version.unwrap_or(manifest.format_version);
        let plan = plan::checked(&catalog, &manifest)?;
        if begun_version.is_none() && plan::fits_version_1(&catalog, &manifest, &plan) {
            manifest.format_version = 1;
        }
        manifest.record_seeds(&plan.episodes);
        if !(0..plan.episodes.len()).any(|episode| manifest.covers(episode)) {
            let count = plan.episodes.len();
            return Err(EvalError::Refused(format!("this shard has none of the {count} episodes")));
        }
        let entrants = manifest.entrants();
        let (folder, contents) = resume::open(out, &manifest, |played| {
            manifest.covers(played.episode) && plan::holds(&catalog, &plan, &entrants, played)
        })?;
        for episode in contents.episodes.values() {
            manifest.record_left_out(episode);
        }
        let (played, damaged_lines) = (contents.episodes, contents.damaged_lines);
        let evaluation = Self { catalog, manifest, plan, folder, played, damaged_lines };
        let is_finished = out.join(SUMMARY).exists() && evaluation.remaining().is_empty();
        if evaluation.manifest.spec.executes_a_command() && is_finished {
            return Err(EvalError::Refused(format!(
                "{} holds a finished run of a command, which may have changed since; choose another --out",
                out.display()
            )));
        }
        Ok(evaluation)
    }

    /// Joins the finished shards in `sources` into one run in `out`.
    pub fn merge(
        catalog: Arc<Catalog>,
        data_sha256: &str,
        sources: &[PathBuf],
        out: &Path,
    ) -> Result<Self, EvalError> {
        let manifest = resume::manifest_of_shards(sources)?;
        manifest.check_data(data_sha256)?;
        let catalog = manifest.markets(catalog)?;
        let (plan, entrants) = (plan::checked(&catalog, &manifest)?, manifest.entrants());
        let (mut episodes, mut cause) =
            (BTreeMap::new(), "one is missing or unfinished".to_owned());
        for source in sources {
            let contents = resume::read_journal(source, |played| {
                plan::holds(&catalog, &plan, &entrants, played)
            })?;
            if let Some(line) = contents.damaged_lines.first() {
                cause += &format!(
                    ", or line {line} of the journal in {} is damaged and that shard must be run again",
                    source.display()
                );
            }
            episodes.extend(contents.episodes);
        }
        let (held, expected) = (episodes.len(), plan.episodes.len());
        if held < expected {
            return Err(EvalError::Refused(format!(
                "the shards hold {held} of the {expected} episodes; {cause}"
            )));
        }
        let mut merged = Self::open(catalog, manifest, out)?;
        for episode in merged.remaining().iter().filter_map(|episode| episodes.remove(episode)) {
            merged.record(episode)?;
        }
        Ok(merged)
    }

    /// How many of this run's episodes have been played by all, and how many it has.
    pub fn progress(&self) -> (usize, usize) {
        let complete = self.played.values().filter(|played| played.is_complete()).count();
        (complete, complete + self.remaining().len())
    }

    /// How many episodes the journal holds, with those in which an agent failed.
    pub fn begun(&self) -> usize {
        self.played.len()
    }

    /// The lines of the journal that were passed over. Their episodes are among those that remain.
    pub fn damaged_lines(&self) -> &[usize] {
        &self.damaged_lines
    }

    /// Fails if a council gave almost only abstentions, in episodes too short to be stopped for it.
    pub fn check_abstentions(&self) -> Result<(), UselessRun> {
        self.manifest.spec.all_policies().iter().enumerate().try_for_each(|(index, policy)| {
            let watch = AbstentionWatch::default();
            let answers = self.manifest.procedure_of(policy).answers_on_a_stock();
            for play in self.played.values().filter_map(|episode| episode.plays.get(index)) {
                watch.add_episode(
                    play.orders.len() as u64,
                    play.stocks_voted_on().saturating_mul(answers),
                    &play.abstained,
                );
            }
            watch.check_at_the_end()
        })
    }

    /// Works out the figures of a run of any game, and writes the results. Every episode must have been played.
    pub fn conclude(
        mut self,
        findings: &[DataFinding],
        is_stopped: &dyn Fn() -> bool,
    ) -> Result<Digest, EvalError> {
        if !self.plan.is_auction() {
            return self.finish_with(findings, is_stopped).map(Digest::from);
        }
        self.reveal_secret()?;
        let Self { catalog, manifest, plan, folder, played, .. } = self;
        seat::finish(
            &Run::new(&catalog, &manifest, &plan, played.into_values().collect()),
            &folder,
            is_stopped,
        )
    }

    /// The same for a run on stocks, with all its figures.
    pub fn finish(self) -> Result<Summary, EvalError> {
        self.finish_with(&[], &|| false)
    }

    /// The same, with a warning for what a check of the data found. It fails as soon as `is_stopped`.
    pub fn finish_with(
        mut self,
        findings: &[DataFinding],
        is_stopped: &dyn Fn() -> bool,
    ) -> Result<Summary, EvalError> {
        if self.plan.is_auction() {
            return Err(EvalError::refused(
                "an auction has no returns to sum up; conclude the run instead",
            ));
        }
        self.reveal_secret()?;
        let Self { catalog, manifest, plan, folder, played, .. } = self;
        let run = Run::new(&catalog, &manifest, &plan, played.into_values().collect());
        let measured = measure::measure(&run, &folder, is_stopped)?;
        folder.write_with("episodes.parquet", |file| {
            episodes::write(file, &run.entrants, &measured)
        })?;
        let summary = Summary::new(&run, &measured, findings);
        report::write(&folder, &summary, &measured, &manifest)?;
        Ok(summary)
    }

    fn reveal_secret(&mut self) -> Result<(), EvalError> {
        let Some(sealing) = &mut self.manifest.sealed else { return Ok(()) };
        sealing.reveal();
        self.folder.write_manifest(&self.manifest)
    }

    /// In ascending order. An episode in which an agent failed is among them.
    fn remaining(&self) -> Vec<usize> {
        let is_complete =
            |episode: &usize| self.played.get(episode).is_some_and(PlayedEpisode::is_complete);
        (0..self.plan.episodes.len())
            .filter(|episode| self.manifest.covers(*episode) && !is_complete(episode))
            .collect()
    }

    fn record(&mut self, episode: PlayedEpisode) -> Result<(), EvalError> {
        // A summary marks a run as finished, and one from before a failure was mended is out of date.
        self.folder.remove(SUMMARY)?;
        if self.manifest.record_left_out(&episode) {
            self.folder.write_manifest(&self.manifest)?;
        }
        self.folder.append(&episode)?;
        self.played.insert(episode.episode, episode);
        Ok(())
    }
}
