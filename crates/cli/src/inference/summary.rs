//! The table that a run ends with.

use stocker_council::Council;
use stocker_rollout::EpisodeRecord;
use stocker_schema::Protocol;

use crate::report::{table, usage_table};

const HEADER: [&str; 8] =
    ["task", "steps", "trades", "abstentions", "return", "reward", "score", "success"];

/// It keeps a row of each episode, and none of its steps.
#[derive(Default)]
pub(super) struct Summary {
    rows: Vec<[String; 8]>,
    finished: usize,
    total_score: f64,
}

impl Summary {
    pub fn add<P: Protocol>(&mut self, record: &EpisodeRecord<P>) {
        // An auction's seat has no capital, and so no return.
        let no_return = if record.finished() { "n/a" } else { "aborted" };
        self.rows.push([
            record.task_id.clone(),
            record.steps.len().to_string(),
            record.trades().to_string(),
            record.abstentions().to_string(),
            record
                .simple_return()
                .map_or(no_return.to_owned(), |gain| format!("{:+.2}%", 100.0 * gain)),
            format!("{:.4}", record.total_reward()),
            format!("{:.4}", record.score()),
            record.success().to_string(),
        ]);
        self.finished += usize::from(record.finished());
        self.total_score += record.score();
    }

    /// How many episodes were played to their end.
    pub fn finished(&self) -> usize {
        self.finished
    }

    pub fn mean_score(&self) -> f64 {
        self.total_score / self.rows.len().max(1) as f64
    }

    pub fn table(&self, council: &Council) -> String {
        let rows = table(HEADER, 1, self.rows.iter().cloned());
        let mut text = format!("\n{rows}\nmean score {:.4}", self.mean_score());
        let usage = council.usage();
        if !usage.is_empty() {
            text.push_str(&format!("\n\n{}", usage_table(&usage)));
        }
        text
    }
}
