//! The stock game's `steps.parquet`: one row for each step of each entrant in each episode.

use std::fs::File;
use std::io;
use std::sync::LazyLock;
use std::sync::mpsc::{SyncSender, sync_channel};

use stocker_data::{Cells, TableWriter};
use stocker_env::{Episode, Scenario, Task, Transition};
use stocker_schema::{Order, Specialist};

use crate::journal::Play;

pub(super) const ROWS_IN_A_GROUP: usize = 200_000;

struct Row {
    /// Its episode's index in the group.
    slot: usize,
    entrant: usize,
    step: usize,
    order: Order,
    rejected: bool,
    reward: f64,
    costs: f64,
    position: u64,
    value: f64,
    /// As JSON.
    votes: String,
    notes: String,
}

struct EpisodeLabels {
    episode: usize,
    task_id: String,
    seed: u64,
    /// The true one, even under a mask.
    ticker: String,
    /// The dates and the closes that the agents were shown.
    bars: Vec<(String, f64)>,
}

#[derive(Default)]
struct Group {
    episodes: Vec<EpisodeLabels>,
    rows: Vec<Row>,
}

/// Hands rows to a thread that encodes them while the next ones are measured.
pub(super) struct StepSink {
    group: Group,
    full_groups: SyncSender<Group>,
}

impl StepSink {
    pub fn begin_episode(&mut self, episode: usize, task: Task, seed: u64, scenario: &Scenario) {
        if self.group.rows.len() >= ROWS_IN_A_GROUP {
            self.flush();
        }
        let bars = (0..scenario.steps()).map(|step| scenario.bar(step));
        let bars = bars.map(|bar| (bar.date.to_string(), bar.close)).collect();
        let (task_id, ticker) = (task.to_string(), scenario.true_window().0.ticker.clone());
        self.group.episodes.push(EpisodeLabels { episode, task_id, seed, ticker, bars });
    }

    /// `after` has just made `transition`, which is a step of `play`.
    pub fn push(
        &mut self,
        entrant: usize,
        seats: &[Specialist],
        play: &Play,
        transition: &Transition,
        after: &Episode,
    ) {
        let step = after.steps_taken();
        self.group.rows.push(Row {
            slot: self.group.episodes.len() - 1,
            entrant,
            step,
            order: transition.order,
            rejected: transition.rejected,
            reward: transition.reward.total(),
            costs: transition.costs,
            position: after.position(),
            value: after.value(),
            votes: play
                .votes
                .get(step - 1)
                .map(|row| votes_as_json(seats, row))
                .unwrap_or_default(),
            notes: play.notes.get(&(step as u64)).cloned().unwrap_or_default(),
        });
    }

    fn flush(&mut self) {
        // If the writer has failed, `write` reports why.
        let _ = self.full_groups.send(std::mem::take(&mut self.group));
    }
}

/// `{"news":{"signal":0.5,"confidence":0.8},…}`. An abstention has a confidence of 0.
pub(super) fn votes_as_json(seats: &[Specialist], votes: &[[i16; 2]]) -> String {
    // Formatting these afresh in each row was a third of the work of measuring a run.
    static THOUSANDTHS: LazyLock<Vec<String>> = LazyLock::new(|| {
        (-1000..=1000).map(|count| format!("{:?}", f64::from(count) / 1000.0)).collect()
    });
    let mut json = String::with_capacity(400);
    for (name, vote) in seats.iter().zip(votes) {
        let [signal, confidence] =
            vote.map(|count| THOUSANDTHS[(count.clamp(-1000, 1000) + 1000) as usize].as_str());
        let opening = if json.is_empty() { r#"{""# } else { r#",""# };
        json.extend([
            opening,
            name.as_str(),
            r#"":{"signal":"#,
            signal,
            r#","confidence":"#,
            confidence,
            "}",
        ]);
    }
    json + "}"
}

pub(super) fn write<T>(
    file: File,
    names: &[String],
    fill: impl FnOnce(&mut StepSink) -> T,
) -> io::Result<T> {
    let (full_groups, groups) = sync_channel::<Group>(1);
    std::thread::scope(|scope| {
        let writer = scope.spawn(move || {
            let mut table = TableWriter::new(file, &Group::default().columns(names))?;
            groups.iter().try_for_each(|group| table.append(&group.columns(names)))?;
            table.finish()
        });
        let mut sink = StepSink { group: Group::default(), full_groups };
        let filled = fill(&mut sink);
        sink.flush();
        drop(sink);
        writer.join().map_err(|_| io::Error::other("the parquet writer crashed"))?.map(|()| filled)
    })
}

impl Group {
    fn columns<'a>(&'a self, names: &'a [String]) -> Vec<(&'static str, Cells<'a>)> {
        let rows = || self.rows.iter().map(|row| (row, &self.episodes[row.slot]));
        vec![
            ("policy", Cells::Text(rows().map(|(row, _)| names[row.entrant].as_str()).collect())),
            ("episode", Cells::Whole(rows().map(|(_, labels)| labels.episode as u64).collect())),
            ("task_id", Cells::Text(rows().map(|(_, labels)| labels.task_id.as_str()).collect())),
            ("seed", Cells::Whole(rows().map(|(_, labels)| labels.seed).collect())),
            ("step", Cells::Whole(rows().map(|(row, _)| row.step as u64).collect())),
            (
                "date",
                Cells::Text(
                    rows().map(|(row, labels)| labels.bars[row.step - 1].0.as_str()).collect(),
                ),
            ),
            (
                "price",
                Cells::Real(rows().map(|(row, labels)| labels.bars[row.step - 1].1).collect()),
            ),
            ("side", Cells::Text(rows().map(|(row, _)| row.order.side.as_str()).collect())),
            ("quantity", Cells::Whole(rows().map(|(row, _)| row.order.quantity).collect())),
            ("rejected", Cells::Flag(rows().map(|(row, _)| row.rejected).collect())),
            ("costs", Cells::Real(rows().map(|(row, _)| row.costs).collect())),
            ("position", Cells::Whole(rows().map(|(row, _)| row.position).collect())),
            ("portfolio_value", Cells::Real(rows().map(|(row, _)| row.value).collect())),
            ("reward", Cells::Real(rows().map(|(row, _)| row.reward).collect())),
            ("ticker", Cells::Text(rows().map(|(_, labels)| labels.ticker.as_str()).collect())),
            ("votes", Cells::Text(rows().map(|(row, _)| row.votes.as_str()).collect())),
            ("notes", Cells::Text(rows().map(|(row, _)| row.notes.as_str()).collect())),
        ]
    }
}
