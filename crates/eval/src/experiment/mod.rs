//! `stocker auction`: many sessions among robots.
//!
//! Each session's tape goes into a journal, and every figure is worked out from there. So one run,
//! a resumed run and merged shards all give the same results, and no tape stays in memory.

mod description;
mod parquet;
mod picture;
mod plan;
mod summary;
mod tables;
mod tally;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::sync_channel;

use serde_json::json;
use stocker_auction::Outcome;

use self::parquet::ParquetFiles;
use self::picture::{MOST_PICTURES, Picture};
use self::plan::PlayedSession;
pub use self::plan::{Plan, Trial};
pub use self::summary::Summary;
pub use self::tables::sections;
use self::tally::Tally;
use crate::error::EvalError;
use crate::folder::{JOURNAL, RunFolder, SUMMARY, refusal};
use crate::journal;
use crate::page::Page;

/// An experiment and its folder, which it holds locked.
#[derive(Debug)]
pub struct Experiment {
    plan: Plan,
    folder: RunFolder,
    /// Where each session's line begins in the journal.
    played: BTreeMap<usize, u64>,
    damaged_lines: Vec<usize>,
}

impl Experiment {
    /// Begins it in `out`, or takes it up where it stopped.
    pub fn open(plan: Plan, out: &Path) -> Result<Self, EvalError> {
        plan.check()?;
        let folder = RunFolder::lock(out, "experiment")?;
        let has_begun = folder.with_journal(|file| file.metadata())?.len() > 0;
        if has_begun && let Some(what) = Plan::read(out)?.difference(&plan) {
            return Err(refusal(out, &format!("holds an experiment with other {what}")));
        }
        let (played, damaged_lines, whole_bytes) =
            folder.with_journal(|file| index(file, &plan))?;
        folder.resume_after(whole_bytes, &plan)?;
        Ok(Self { plan, folder, played, damaged_lines })
    }

    /// Joins the finished shards in `sources` into one experiment in `out`.
    pub fn merge(sources: &[PathBuf], out: &Path) -> Result<Self, EvalError> {
        let whole = |source| Plan::read(source).map(|plan| Plan { shard: None, ..plan });
        let plan =
            whole(sources.first().ok_or_else(|| EvalError::refused("there is nothing to merge"))?)?;
        plan.check()?;
        let mut lines = BTreeMap::new();
        for source in sources {
            if let Some(what) = plan.difference(&whole(source)?) {
                return Err(EvalError::Refused(format!(
                    "{} is of an experiment with other {what}",
                    source.display()
                )));
            }
            let path = source.join(JOURNAL);
            let (played, ..) = File::open(&path)
                .and_then(|file| index(&file, &plan))
                .map_err(EvalError::file(&path))?;
            lines.extend(played.into_iter().map(|(session, start)| (session, (source, start))));
        }
        let (held, expected) = (lines.len(), plan.own_sessions().count());
        if let Some(missing) = plan.own_sessions().find(|session| !lines.contains_key(session)) {
            let count = Plan::read(&sources[0])?.shard.map_or(1, |shard| shard.count.max(1));
            return Err(EvalError::Refused(format!(
                "the shards hold {held} of the {expected} sessions; shard {}/{count} is missing, unfinished or damaged",
                missing % count + 1
            )));
        }
        let mut merged = Self::open(plan, out)?;
        for (source, start) in merged.remaining().iter().map(|session| lines[session]) {
            let path = source.join(JOURNAL);
            merged.record(
                &File::open(&path)
                    .and_then(|file| line_at(&file, start))
                    .map_err(EvalError::file(&path))?,
            )?;
        }
        Ok(merged)
    }

    /// How many of its sessions have been played, and how many it has.
    pub fn progress(&self) -> (usize, usize) {
        (self.played.len(), self.plan.own_sessions().count())
    }

    /// The lines of the journal that were passed over. Their sessions are among those that remain.
    pub fn damaged_lines(&self) -> &[usize] {
        &self.damaged_lines
    }

    /// Plays the sessions that remain. Once `is_stopped`, it fails as soon as those under way are stored.
    pub fn play(
        &mut self,
        threads: NonZeroUsize,
        is_stopped: &(dyn Fn() -> bool + Sync),
        mut on_session: impl FnMut(),
    ) -> Result<(), EvalError> {
        let (plan, waiting, next) = (&self.plan.clone(), &self.remaining(), &AtomicUsize::new(0));
        std::thread::scope(|scope| {
            let (sender, ended) = sync_channel(threads.get());
            for sender in vec![sender; threads.get().min(waiting.len())] {
                scope.spawn(move || {
                    while let Some(session) = waiting.get(next.fetch_add(1, Ordering::Relaxed))
                        && !is_stopped()
                        && sender.send(plan.play(*session)).is_ok()
                    {}
                });
            }
            ended.into_iter().try_for_each(|played| {
                on_session();
                self.record(&played.map_err(EvalError::refused)?)
            })
        })?;
        check_running(is_stopped)
    }

    /// Works out the figures and writes the results, of the sessions that have been played.
    pub fn finish(self, is_stopped: &dyn Fn() -> bool) -> Result<Summary, EvalError> {
        let Self { plan, folder, played, .. } = &self;
        let mut tallies: Vec<_> = plan.trials.iter().map(Tally::new).collect();
        let mut pictures = BTreeMap::new();
        ParquetFiles::write(folder, plan, |files| {
            for start in played.values() {
                check_running(is_stopped)?;
                let played = folder.with_journal(|file| line_at(file, *start))?;
                let trial = played.session / plan.sessions;
                let customers = plan.customers(played.session);
                let outcome = Outcome::of(&played.tape, customers);
                let figures = tallies[trial].add(&played, &outcome, customers.seed.number());
                if pictures.len() < MOST_PICTURES {
                    pictures.entry(trial).or_insert_with(|| Picture::of(&played, plan));
                }
                files.add(played, outcome.equilibria, figures)?;
            }
            Ok(())
        })?;
        let summary = Summary::new(plan, &tallies);
        let values =
            json!({"summary": summary, "pictures": pictures.into_values().collect::<Vec<_>>()});
        let opening = (include_str!("report.html"), values);
        Page { title: "auction", opening, sections: &sections(&summary), manifest: plan }
            .write(folder)?;
        folder.write_summary(&summary).map(|()| summary)
    }

    fn remaining(&self) -> Vec<usize> {
        self.plan.own_sessions().filter(|session| !self.played.contains_key(session)).collect()
    }

    fn record(&mut self, played: &PlayedSession) -> Result<(), EvalError> {
        self.folder.remove(SUMMARY)?;
        let start = self.folder.with_journal(|file| file.seek(SeekFrom::End(0)))?;
        self.folder.append(played)?;
        self.played.insert(played.session, start);
        Ok(())
    }
}

fn check_running(is_stopped: &dyn Fn() -> bool) -> Result<(), EvalError> {
    if is_stopped() { Err(EvalError::refused("interrupted")) } else { Ok(()) }
}

/// Where each session's line begins, the damaged lines, and the length of the whole ones.
fn index(journal: &File, plan: &Plan) -> io::Result<(BTreeMap<usize, u64>, Vec<usize>, u64)> {
    let mut starts = BTreeMap::new();
    let (damaged_lines, whole_bytes) = journal::scan(
        journal,
        |played| plan.holds(played),
        |played, start| {
            starts.insert(played.session, start);
        },
    )?;
    Ok((starts, damaged_lines, whole_bytes))
}

fn line_at(mut journal: &File, start: u64) -> io::Result<PlayedSession> {
    let mut line = String::new();
    journal.seek(SeekFrom::Start(start))?;
    BufReader::new(journal).read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}
