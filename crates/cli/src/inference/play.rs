//! Plays episodes side by side, and prints their blocks whole and in order.

use std::collections::VecDeque;
use std::io;
use std::num::NonZeroUsize;
use std::sync::Arc;

use stocker_council::{AbstentionWatch, Council};
use stocker_rollout::{
    CouncilGame, EpisodeRecord, LogFormat, Observer, RolloutError, Seated, Turn, Watched,
};
use stocker_schema::{Protocol, ResetOptions, ResetResult};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio_util::sync::CancellationToken;

use super::env_source::EnvSource;
use crate::process::{note, print};

pub(super) struct Inference {
    pub env_source: EnvSource,
    pub council: Council,
    pub watch: Option<AbstentionWatch>,
    pub format: LogFormat,
    /// Ends the episodes under way, each with its `[END]`, and starts no more.
    pub abort: CancellationToken,
}

pub(super) struct Played {
    /// The first episode's error, if any had one.
    pub failure: Option<RolloutError>,
    pub printing: io::Result<()>,
    pub keeping: anyhow::Result<()>,
}

enum Line {
    Out(String),
    Aside(String),
}

impl Inference {
    /// The oldest episode prints as it goes, while the lines of the others wait their turn.
    /// Each record is then handed to `keep`, in the same order.
    pub async fn play_all<G: CouncilGame>(
        self: &Arc<Self>,
        episodes: Vec<ResetOptions>,
        concurrency: NonZeroUsize,
        mut keep: impl FnMut(EpisodeRecord<G::Protocol>) -> anyhow::Result<()>,
    ) -> Played {
        let mut played = Played { failure: None, printing: Ok(()), keeping: Ok(()) };
        let (mut waiting, mut under_way) = (episodes.into_iter(), VecDeque::new());
        loop {
            if played.failure.is_none() && !self.abort.is_cancelled() {
                let free = concurrency.get() - under_way.len();
                under_way.extend(waiting.by_ref().take(free).map(|options| {
                    let (sender, lines) = unbounded_channel();
                    (lines, tokio::spawn(Arc::clone(self).play::<G>(options, sender)))
                }));
            }
            let Some((mut lines, episode)) = under_way.pop_front() else { return played };
            while let Some(line) = lines.recv().await {
                match line {
                    Line::Out(text) => played.printing = played.printing.and_then(|()| print(text)),
                    Line::Aside(text) => note(text),
                }
                if played.printing.is_err() {
                    self.abort.cancel();
                }
            }
            let outcome = match episode.await {
                Ok((record, outcome)) => {
                    let kept = keep(record).inspect_err(|_| self.abort.cancel());
                    played.keeping = played.keeping.and(kept);
                    outcome
                }
                Err(crash) => Err(RolloutError::Other(crash.to_string())),
            };
            played.failure = played.failure.or(outcome.err());
        }
    }

    async fn play<G: CouncilGame>(
        self: Arc<Self>,
        options: ResetOptions,
        lines: UnboundedSender<Line>,
    ) -> (EpisodeRecord<G::Protocol>, Result<(), RolloutError>) {
        let mut block = LogBlock { inference: &self, record: EpisodeRecord::new(&options), lines };
        let mut agent =
            Watched { agent: Seated::<G>::new(&self.council), watch: self.watch.as_ref() };
        let outcome =
            self.env_source.play::<G>(&mut agent, &options, &mut block, &self.abort).await;
        // A spent budget stops the others by itself, once the calls that they have paid for are in.
        if outcome.as_ref().is_err_and(|error| !error.is_budget_spent()) {
            self.abort.cancel();
        }
        if block.record.starting_cash.is_none() {
            block.start();
        }
        block.send(Line::Out(self.format.end(&block.record)));
        (block.record, outcome)
    }
}

/// One episode's lines.
struct LogBlock<'a, P: Protocol> {
    inference: &'a Inference,
    record: EpisodeRecord<P>,
    lines: UnboundedSender<Line>,
}

impl<P: Protocol> LogBlock<'_, P> {
    fn send(&self, line: Line) {
        // The receiver outlives the episode.
        let _ = self.lines.send(line);
    }

    fn start(&self) {
        self.send(Line::Out(
            self.inference.format.start(&self.record.task_id, &self.inference.council.name()),
        ));
    }
}

impl<P: Protocol> Observer<P> for LogBlock<'_, P> {
    fn began(&mut self, reset: &ResetResult<P::Observation>) {
        self.record.began(reset);
        self.start();
    }

    fn stepped(&mut self, seen: &P::Observation, turn: Turn<P>, reward: f64, info: P::Info) {
        self.record.stepped(seen, turn, reward, info);
        let (format, number) = (self.inference.format, self.record.steps.len());
        let step = &self.record.steps[number - 1];
        self.send(Line::Out(format.step(number, step)));
        if let Some(decision) = &step.council {
            let line = if format == LogFormat::Hackathon { Line::Aside } else { Line::Out };
            self.send(line(format.council(number, decision)));
        }
    }
}
