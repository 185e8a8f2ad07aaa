//! Each policy's weights through the first episode, as a map of stocks by days. The template draws it.

use serde::Serialize;

use crate::evaluation::measure::Measured;
use crate::evaluation::policy::CASH;
use crate::evaluation::summary::Summary;

const MOST_ROWS: usize = 20;
const MOST_COLUMNS: usize = 90;

#[derive(Serialize)]
pub(super) struct Map {
    name: String,
    ends: [String; 2],
    columns: usize,
    /// The weight of the strongest colour, in percent.
    largest: String,
    rows: Vec<Row>,
    /// How many more stocks it held.
    others: usize,
}

#[derive(Serialize)]
struct Row {
    stock: String,
    /// Each column's mean weight, over the largest in the map.
    cells: Vec<f64>,
}

/// Empty unless the run is of portfolios. A policy that held nothing has none.
pub(super) fn maps(summary: &Summary, measured: &Measured) -> Vec<Map> {
    let policies = summary.policies.iter().zip(&measured.tallies).skip(CASH + 1);
    policies
        .filter_map(|(policy, tally)| {
            map(&policy.name, &tally.holdings.as_ref()?.first_weights, measured)
        })
        .collect()
}

fn map(name: &str, weights: &[f64], measured: &Measured) -> Option<Map> {
    let (facts, stocks) = (measured.episodes.first()?, &measured.first_stocks);
    let days_in_a_column = facts.steps.div_ceil(MOST_COLUMNS);
    let row = |(place, stock): (usize, &String)| {
        let own: Vec<_> = weights.iter().skip(place).step_by(stocks.len()).collect();
        let cells = own
            .chunks(days_in_a_column)
            .map(|days| days.iter().copied().sum::<f64>() / days.len() as f64);
        Row { stock: stock.clone(), cells: cells.collect() }
    };
    let size = |row: &Row| row.cells.iter().map(|weight| weight.abs()).sum::<f64>();
    let mut rows: Vec<_> =
        stocks.iter().enumerate().map(row).filter(|row| size(row) > 0.0).collect();
    rows.sort_by(|first, second| size(second).total_cmp(&size(first)));
    let others = rows.split_off(rows.len().min(MOST_ROWS)).len();
    rows.sort_by(|first, second| first.stock.cmp(&second.stock));
    let largest =
        rows.iter().flat_map(|row| &row.cells).map(|weight| weight.abs()).reduce(f64::max)?;
    rows.iter_mut()
        .flat_map(|row| &mut row.cells)
        .for_each(|cell| *cell = (100.0 * *cell / largest).round() / 100.0);
    Some(Map {
        name: name.to_owned(),
        ends: [facts.span.first, facts.span.last].map(|day| day.to_string()),
        columns: facts.steps.div_ceil(days_in_a_column),
        largest: format!("{:.1}", 100.0 * largest),
        rows,
        others,
    })
}
