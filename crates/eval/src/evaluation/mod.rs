//! `stocker eval`: play, then measure.
//!
//! Playing writes a journal of what each policy did. Every figure is then worked out from a replay
//! of that journal, so one run, a resumed run and merged shards all give the same figures.

mod council_agent;
mod drift;
mod error;
mod exec;
mod figures;
mod folder;
mod manifest;
mod measure;
mod plan;
mod play;
mod players;
mod policy;
mod report;
mod specialists;
mod stats;
mod steps;
mod summary;
mod verdict;
mod walk_forward;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use stocker_council::{AbstentionWatch, UselessRun};
use stocker_env::{Catalog, PlannedEpisode};

pub use self::error::EvalError;
use self::folder::RunFolder;
pub use self::manifest::{Manifest, Shard, Spec};
pub use self::players::{CouncilOptions, Players};
pub use self::policy::Policy;
pub use self::report::{Section, sections};
pub use self::stats::Interval;
pub use self::summary::Summary;
use crate::journal::PlayedEpisode;

/// An evaluation and its folder, which it holds locked.
#[derive(Debug)]
pub struct Evaluation {
    catalog: Arc<Catalog>,
    manifest: Manifest,
    /// Every episode, whichever shard plays it.
    plan: Vec<PlannedEpisode>,
    folder: RunFolder,
    played: Vec<PlayedEpisode>,
}

impl Evaluation {
    /// Begins the run in `out`, or takes it up where it stopped.
    pub fn open(
        catalog: Arc<Catalog>,
        mut manifest: Manifest,
        out: &Path,
    ) -> Result<Self, EvalError> {
        let plan = plan::episodes(&catalog, &manifest.spec)?;
        manifest.record_seeds(&plan);
        if !(0..plan.len()).any(|episode| manifest.covers(episode)) {
            return Err(EvalError::Refused(format!(
                "this shard has none of the {} episodes",
                plan.len()
            )));
        }
        let (folder, played) = RunFolder::open(out, &manifest)?;
        for episode in &played {
            manifest.record_left_out(episode);
        }
        let evaluation = Self { catalog, manifest, plan, folder, played };
        if evaluation.manifest.spec.executes_a_command() && out.join(report::SUMMARY).exists() {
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
        let (manifest, episodes) = folder::read_shards(sources)?;
        manifest.check_data(data_sha256)?;
        let expected = plan::episodes(&catalog, &manifest.spec)?.len();
        if episodes.len() < expected {
            let reason = format!(
                "the shards hold {} of the {expected} episodes; one is missing or unfinished",
                episodes.len()
            );
            return Err(EvalError::Refused(reason));
        }
        let mut merged = Self::open(catalog, manifest, out)?;
        let remaining = merged.remaining();
        for episode in
            episodes.into_iter().filter(|played| remaining.binary_search(&played.episode).is_ok())
        {
            merged.record(episode)?;
        }
        Ok(merged)
    }

    /// How many of this run's episodes have been played, and how many it has.
    pub fn progress(&self) -> (usize, usize) {
        (self.played.len(), self.played.len() + self.remaining().len())
    }

    /// Fails if a council gave almost only abstentions, in episodes too short to be stopped for it.
    pub fn check_abstentions(&self) -> Result<(), UselessRun> {
        (0..self.manifest.spec.all_policies().len()).try_for_each(|policy| {
            let watch = AbstentionWatch::default();
            for play in self.played.iter().filter_map(|episode| episode.plays.get(policy)) {
                watch.add_episode(play.orders.len() as u64, &play.abstained);
            }
            watch.check_at_the_end()
        })
    }

    /// Works out the figures and writes the results. Every episode must have been played.
    pub fn finish(mut self) -> Result<Summary, EvalError> {
        self.played.sort_by_key(|played| played.episode);
        let spec = &self.manifest.spec;
        let measured = self.folder.write_with("steps.parquet", |file| {
            steps::write(file, spec, |steps| {
                measure::measure(&self.catalog, spec, &self.plan, &self.played, steps)
            })
        })??;
        let mut summary = Summary::new(&self.catalog, &self.manifest, &measured);
        summary.warnings.extend(drift::warnings(&self.catalog, &self.played));
        report::write(&self.folder, &summary, &measured, &self.manifest)?;
        Ok(summary)
    }

    /// In ascending order.
    fn remaining(&self) -> Vec<usize> {
        let played: std::collections::HashSet<_> =
            self.played.iter().map(|played| played.episode).collect();
        (0..self.plan.len())
            .filter(|episode| self.manifest.covers(*episode) && !played.contains(episode))
            .collect()
    }

    fn record(&mut self, episode: PlayedEpisode) -> Result<(), EvalError> {
        if self.manifest.record_left_out(&episode) {
            self.folder.write_manifest(&self.manifest)?;
        }
        self.folder.append(&episode)?;
        self.played.push(episode);
        Ok(())
    }
}
