//! `episodes.parquet`: one row for each entrant in each episode.

use std::fs::File;
use std::io;

use stocker_data::{Cells, TableWriter};

use super::measure::{EpisodeFacts, Measured};
use super::policy::Entrant;
use super::service::Service;
use super::tally::{Outcome, Tally};

pub(super) fn write(file: File, entrants: &[Entrant], measured: &Measured) -> io::Result<()> {
    let episodes = &measured.episodes;
    let text = |of: fn(&EpisodeFacts) -> String| episodes.iter().map(of).collect::<Vec<_>>();
    let tasks = text(|facts| facts.task.to_string());
    let (starts, ends) =
        (text(|facts| facts.span.first.to_string()), text(|facts| facts.span.last.to_string()));
    let whole = |of: fn(&EpisodeFacts) -> u64| Cells::Whole(episodes.iter().map(of).collect());
    let names: Vec<_> = entrants.iter().map(ToString::to_string).collect();
    let columns = |entrant: usize| {
        let tally: &Tally = &measured.tallies[entrant];
        let real = |of: fn(&Outcome) -> f64| Cells::Real(tally.outcomes.iter().map(of).collect());
        let mut columns = vec![
            ("policy", Cells::Text(vec![&names[entrant]; episodes.len()])),
            ("episode", whole(|facts| facts.episode as u64)),
            ("task_id", Cells::Text(tasks.iter().map(String::as_str).collect())),
            ("seed", whole(|facts| facts.seed)),
            ("ticker", Cells::Text(episodes.iter().map(|facts| facts.ticker.as_str()).collect())),
            ("start", Cells::Text(starts.iter().map(String::as_str).collect())),
            ("end", Cells::Text(ends.iter().map(String::as_str).collect())),
            ("steps", whole(|facts| facts.steps as u64)),
            ("period", whole(|facts| facts.period as u64)),
            ("regime", Cells::Text(episodes.iter().map(|facts| facts.regime.as_str()).collect())),
            ("return", real(|outcome| outcome.gain)),
            ("max_drawdown", real(|outcome| outcome.drawdown)),
            ("turnover", real(|outcome| outcome.turnover)),
            ("costs", real(|outcome| outcome.costs)),
            ("score", real(|outcome| outcome.score)),
        ];
        columns.extend(of_service(&tally.services));
        columns
    };
    let mut table = TableWriter::new(file, &columns(0))?;
    (0..names.len()).try_for_each(|entrant| table.append(&columns(entrant)))?;
    table.finish()
}

/// In the order of [`Rubric::parts`](stocker_schema::mandate::Rubric::parts).
const RUBRIC_COLUMNS: [&str; 8] = [
    "rubric_return",
    "rubric_compliance",
    "rubric_milestones",
    "rubric_risk",
    "rubric_costs",
    "rubric_recovery",
    "rubric_mode",
    "rubric_total",
];

/// None without a client.
fn of_service(services: &[Service]) -> Vec<(&'static str, Cells<'static>)> {
    if services.is_empty() {
        return Vec::new();
    }
    let real = |of: &dyn Fn(&Service) -> f64| Cells::Real(services.iter().map(of).collect());
    let mut columns = vec![
        ("reward", real(&|service| service.reward)),
        ("fines", real(&|service| service.fines)),
        (
            "breaches",
            Cells::Whole(services.iter().map(|service| service.breaches.values().sum()).collect()),
        ),
        ("success", Cells::Flag(services.iter().map(|service| service.review.success).collect())),
    ];
    let parts = RUBRIC_COLUMNS.into_iter().enumerate();
    columns.extend(
        parts.map(|(at, name)| (name, real(&|service| service.review.rubric.parts()[at].1))),
    );
    columns
}
