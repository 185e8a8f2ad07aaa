//! The first episode with a client, as one picture. Places are in percent of the episode.

use minijinja::Environment;
use minijinja::value::Serde;
use serde::Serialize;
use serde_json::json;
use stocker_schema::mandate::{Disruption, Mandate, Milestone, RuleKind};
use stocker_schema::round_to;
use stocker_schema::text::{clip, one_line};

use crate::error::EvalError;
use crate::evaluation::measure::Measured;
use crate::evaluation::service::Story;
use crate::evaluation::summary::Summary;
use crate::page::axis::Axis;

const MOST_LABEL_CHARS: usize = 22;
/// A policy's name shares its room with a sample of its line.
const MOST_NAME_CHARS: usize = 16;

#[derive(Serialize)]
struct Row {
    label: String,
    bars: Vec<Bar>,
}

#[derive(Serialize)]
struct Bar {
    /// Where it was announced, where it began, and where it ended.
    places: [f64; 3],
    text: String,
    /// For a pointer that rests on it.
    title: String,
}

/// An SVG document; `None` without a client.
pub(super) fn picture(summary: &Summary, measured: &Measured) -> Result<Option<String>, EvalError> {
    let services = summary.policies.iter().zip(&measured.tallies);
    let services: Vec<_> = services
        .filter_map(|(policy, tally)| {
            let service = tally.services.first()?;
            Some((&policy.name, &service.review, service.story.as_ref()?))
        })
        .collect();
    // One that was ruined did not hear all of the mandates.
    let longest = services.iter().max_by_key(|(.., story)| story.curve.len());
    let (Some((_, review, whole)), Some(facts)) = (longest, measured.episodes.first()) else {
        return Ok(None);
    };
    let clock = Clock(facts.steps);
    let axis = Axis::spanning(
        services.iter().flat_map(|(.., story)| &story.curve).map(|value| value - 1.0),
    );
    let line = |(name, _, story): &(&String, _, &Story)| {
        let point = |(step, value): (u64, &f64)| [clock.after(step), axis.place(value - 1.0)];
        let runs = story.breached.chunk_by(|step, next| step + 1 == *next);
        json!({
            "name": one_line(&clip(name, MOST_NAME_CHARS)),
            "is_ruined": story.curve.len() <= facts.steps,
            "points": (0..).zip(&story.curve).map(point).collect::<Vec<_>>(),
            "breaches": runs.map(|run| clock.bar([run[0], run[0], run[run.len() - 1]], "", "")).collect::<Vec<_>>(),
        })
    };
    let phase = |milestone: &Milestone| {
        let Milestone { phase, first_step, last_step, .. } = *milestone;
        clock.bar(
            [first_step, first_step, last_step],
            &phase.as_str().replace('_', " "),
            &first_step.to_string(),
        )
    };
    let values = json!({
        "task": facts.task.to_string(),
        "seed": facts.seed,
        "steps": facts.steps,
        "ticks": axis.ticks(),
        "phases": review.milestones.iter().map(phase).collect::<Vec<_>>(),
        "lines": services.iter().map(line).collect::<Vec<_>>(),
        "mandates": rows(whole.mandates.iter().map(|(mandate, last)| clock.of_mandate(mandate, *last))),
        "disruptions": rows(review.disruptions.iter().map(|disruption| clock.of_disruption(disruption))),
    });
    // The name's ending turns on escaping.
    let svg =
        Environment::new().render_named_str("story.xml", include_str!("story.svg"), Serde(values));
    svg.map(Some).map_err(EvalError::refused)
}

fn label(text: &str) -> String {
    one_line(&clip(text, MOST_LABEL_CHARS))
}

/// Bars with one label share a row.
fn rows(bars: impl Iterator<Item = (String, Bar)>) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    for (label, bar) in bars {
        match rows.iter_mut().find(|row| row.label == label) {
            Some(row) => row.bars.push(bar),
            None => rows.push(Row { label, bars: vec![bar] }),
        }
    }
    rows
}

/// It has the episode's number of steps.
struct Clock(usize);

impl Clock {
    fn after(&self, step: u64) -> f64 {
        round_to(100.0 * step as f64 / self.0 as f64, 2)
    }

    fn bar(&self, [told, first, last]: [u64; 3], text: &str, title: &str) -> Bar {
        let places = [told - 1, first.min(last + 1) - 1, last].map(|step| self.after(step));
        Bar { places, text: text.to_owned(), title: one_line(title) }
    }

    fn of_mandate(
        &self,
        Mandate { text, rule, given, deadline, .. }: &Mandate,
        last: u64,
    ) -> (String, Bar) {
        let (kind, name, number) = (rule.kind(), rule.name(), rule.number());
        let subject = match kind {
            RuleKind::StockCap | RuleKind::SectorCap => format!("cap on {name}"),
            RuleKind::PositionCap => "cap on each stock".to_owned(),
            RuleKind::Exclusion => format!("no {name}"),
            _ => kind.as_str().replace('_', " "),
        };
        // A withdrawal's sum differs from one policy to the next.
        let has_a_limit = number > 0.0 && kind != RuleKind::Withdrawal;
        let limit = if has_a_limit { format!("{:.0}%", 100.0 * number) } else { String::new() };
        (label(&subject), self.bar([*given, *deadline, last], &limit, text))
    }

    fn of_disruption(
        &self,
        Disruption { kind, first_step, last_step, tickers }: &Disruption,
    ) -> (String, Bar) {
        let title = stocker_schema::text::some_of(tickers, 10);
        (
            kind.as_str().replace('_', " "),
            self.bar([*first_step, *first_step, *last_step], "", &title),
        )
    }
}
