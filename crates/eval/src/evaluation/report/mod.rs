//! The files that an evaluation ends with.

mod client;
mod figures;
mod portfolio;
mod story;
mod tables;
mod weights;

use std::io;

use serde_json::json;
use stocker_schema::round_to;
use stocker_schema::routes::RunRow;

pub use self::tables::sections;
pub(super) use self::tables::{gate, with_tokens};
use super::manifest::Manifest;
use super::measure::Measured;
use super::summary::Summary;
use super::tally::Outcome;
use crate::error::EvalError;
use crate::folder::RunFolder;
use crate::page::Page;

pub(super) fn write(
    folder: &RunFolder,
    summary: &Summary,
    measured: &Measured,
    manifest: &Manifest,
) -> Result<(), EvalError> {
    folder.write_with("summary.csv", |file| write_csv(file, summary, measured, manifest))?;
    let story = story::picture(summary, measured)?;
    story.iter().try_for_each(|svg| folder.write("mandates.svg", svg.as_bytes()))?;
    let values = json!({
        "story": story,
        "summary": summary,
        "equity": figures::equity(summary, measured),
        "intervals": figures::intervals(summary),
        "weights": weights::maps(summary, measured),
    });
    let opening = (include_str!("report.html"), values);
    Page { title: "evaluation", opening, sections: &sections(summary), manifest }.write(folder)?;
    folder.write_summary(summary)
}

/// Stocker 0.1's table, for the first policy that was named. Its only text is Stocker's own task ids.
fn write_csv(
    file: std::fs::File,
    summary: &Summary,
    measured: &Measured,
    manifest: &Manifest,
) -> io::Result<()> {
    let first = manifest.spec.policies.first().map(ToString::to_string);
    // If that policy failed, the table stays empty.
    let place = summary
        .policies
        .iter()
        .position(|policy| first.as_ref().is_none_or(|name| *name == policy.name));
    let outcomes = place.iter().flat_map(|place| &measured.tallies[*place].outcomes);
    let mut table = csv::Writer::from_writer(file);
    for (episode, Outcome { gain, reward, .. }) in measured.episodes.iter().zip(outcomes) {
        let value = episode.terms.starting_cash * (1.0 + gain);
        table.serialize(RunRow {
            task_id: episode.task.to_string(),
            total_reward: round_to(*reward, 4),
            final_portfolio: round_to(value, 2),
            buy_and_hold: round_to(episode.held_value, 2),
            alpha_pct: round_to(100.0 * (value / episode.held_value - 1.0), 2),
        })?;
    }
    table.flush()
}
