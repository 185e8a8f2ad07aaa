//! A portfolio's two tables. `steps.parquet` has a row for each step of each entrant, and
//! `positions.parquet` one for each stock that the step held, traded or voted on.

use std::fs::File;
use std::io;

use stocker_data::{Cells, TableWriter};
use stocker_env::Task;
use stocker_env::portfolio::{Episode, Panel};
use stocker_schema::Specialist;

use super::steps::{ROWS_IN_A_GROUP, votes_as_json};
use crate::journal::Play;

struct EpisodeLabels {
    episode: usize,
    task_id: String,
    seed: u64,
    /// The true ones, even under a mask.
    tickers: Vec<String>,
    /// As the agents were shown them.
    dates: Vec<String>,
}

struct StepRow {
    /// Its episode's place among the labels.
    slot: usize,
    entrant: usize,
    step: usize,
    cash: f64,
    value: f64,
    leverage: f64,
    costs: f64,
    dividends: f64,
    fines: f64,
    withdrawal: f64,
    reward: f64,
    margin_call: bool,
    notes: String,
}

struct PositionRow {
    /// Its step's place among the rows.
    row: usize,
    stock: usize,
    price: f64,
    traded: f64,
    position: f64,
    weight: f64,
    votes: String,
}

/// Rows that are yet to be written.
#[derive(Default)]
struct Group {
    episodes: Vec<EpisodeLabels>,
    steps: Vec<StepRow>,
    positions: Vec<PositionRow>,
}

pub(super) struct PositionSink<'a> {
    names: &'a [String],
    group: Group,
    /// Of the steps and of the positions, or else the first failure to write them.
    tables: io::Result<[TableWriter<File>; 2]>,
}

pub(super) fn write<T>(
    [steps, positions]: [File; 2],
    names: &[String],
    fill: impl FnOnce(&mut PositionSink<'_>) -> T,
) -> io::Result<T> {
    let group = Group::default();
    let tables = Ok([
        TableWriter::new(steps, &group.step_columns(names))?,
        TableWriter::new(positions, &group.position_columns(names))?,
    ]);
    let mut sink = PositionSink { names, group, tables };
    let filled = fill(&mut sink);
    sink.flush();
    sink.tables?.into_iter().try_for_each(TableWriter::finish).map(|()| filled)
}

impl PositionSink<'_> {
    pub fn begin_episode(&mut self, episode: usize, task: Task, seed: u64, panel: &Panel) {
        let tickers =
            panel.stocks().iter().map(|stock| stock.true_window().0.ticker.clone()).collect();
        let dates = (0..panel.days().len()).map(|day| panel.shown_date(day).to_string()).collect();
        self.group.episodes.push(EpisodeLabels {
            episode,
            task_id: task.to_string(),
            seed,
            tickers,
            dates,
        });
    }

    /// `after` has just taken a step of `play`.
    pub fn push(&mut self, entrant: usize, seats: &[Specialist], play: &Play, after: &Episode) {
        if self.group.steps.len() + self.group.positions.len() >= ROWS_IN_A_GROUP {
            self.flush();
        }
        let (Group { episodes, steps, positions }, step, latest) =
            (&mut self.group, after.steps_taken(), after.latest());
        let (cells, mut traded) = (after.panel().on(step - 1), vec![0.0; after.positions().len()]);
        latest.all_trades().for_each(|trade| traded[trade.stock] += trade.filled);
        for (stock, (&position, weight)) in
            after.positions().iter().zip(after.weights()).enumerate()
        {
            let votes = play
                .votes
                .get((step - 1) * cells.len() + stock)
                .filter(|_| cells[stock].is_trading());
            if position != 0.0 || traded[stock] != 0.0 || votes.is_some() {
                let (price, traded, votes) = (
                    cells[stock].close,
                    traded[stock],
                    votes.map(|row| votes_as_json(seats, row)).unwrap_or_default(),
                );
                positions.push(PositionRow {
                    row: steps.len(),
                    stock,
                    price,
                    traded,
                    position,
                    weight,
                    votes,
                });
            }
        }
        steps.push(StepRow {
            slot: episodes.len() - 1,
            entrant,
            step,
            cash: after.cash(),
            value: after.value(),
            leverage: after.leverage(),
            costs: latest.gains.costs(),
            dividends: latest.gains.dividends,
            fines: 0.0 - latest.gains.fines,
            withdrawal: latest.withdrawal,
            reward: latest.reward(),
            margin_call: latest.margin_call.is_some(),
            notes: play.notes.get(&(step as u64)).cloned().unwrap_or_default(),
        });
    }

    fn flush(&mut self) {
        let mut group = std::mem::take(&mut self.group);
        if let Ok([steps, positions]) = &mut self.tables
            && let Err(error) = steps
                .append(&group.step_columns(self.names))
                .and_then(|()| positions.append(&group.position_columns(self.names)))
        {
            self.tables = Err(error);
        }
        // Its episode may have more steps to come.
        self.group.episodes.extend(group.episodes.pop());
    }
}

type Columns<'a> = Vec<(&'static str, Cells<'a>)>;

impl Group {
    /// The columns that both tables begin with.
    fn keys<'a>(
        &'a self,
        rows: impl Iterator<Item = &'a StepRow> + Clone,
        names: &'a [String],
    ) -> Columns<'a> {
        let labels = |row: &StepRow| &self.episodes[row.slot];
        vec![
            ("policy", Cells::Text(rows.clone().map(|row| names[row.entrant].as_str()).collect())),
            ("episode", Cells::Whole(rows.clone().map(|row| labels(row).episode as u64).collect())),
            ("step", Cells::Whole(rows.clone().map(|row| row.step as u64).collect())),
            (
                "date",
                Cells::Text(rows.map(|row| labels(row).dates[row.step - 1].as_str()).collect()),
            ),
        ]
    }

    fn step_columns<'a>(&'a self, names: &'a [String]) -> Columns<'a> {
        let (rows, labels) = (|| self.steps.iter(), |row: &StepRow| &self.episodes[row.slot]);
        let real = |of: fn(&StepRow) -> f64| Cells::Real(rows().map(of).collect());
        let mut columns = self.keys(rows(), names);
        columns.extend([
            ("task_id", Cells::Text(rows().map(|row| labels(row).task_id.as_str()).collect())),
            ("seed", Cells::Whole(rows().map(|row| labels(row).seed).collect())),
            ("cash", real(|row| row.cash)),
            ("portfolio_value", real(|row| row.value)),
            ("leverage", real(|row| row.leverage)),
            ("costs", real(|row| row.costs)),
            ("dividends", real(|row| row.dividends)),
            ("fines", real(|row| row.fines)),
            ("withdrawal", real(|row| row.withdrawal)),
            ("reward", real(|row| row.reward)),
            ("margin_call", Cells::Flag(rows().map(|row| row.margin_call).collect())),
            ("notes", Cells::Text(rows().map(|row| row.notes.as_str()).collect())),
        ]);
        columns
    }

    fn position_columns<'a>(&'a self, names: &'a [String]) -> Columns<'a> {
        let rows = || self.positions.iter();
        let real = |of: fn(&PositionRow) -> f64| Cells::Real(rows().map(of).collect());
        let ticker = |held: &PositionRow| {
            self.episodes[self.steps[held.row].slot].tickers[held.stock].as_str()
        };
        let mut columns = self.keys(rows().map(|held| &self.steps[held.row]), names);
        columns.extend([
            ("ticker", Cells::Text(rows().map(ticker).collect())),
            ("price", real(|held| held.price)),
            ("traded", real(|held| held.traded)),
            ("position", real(|held| held.position)),
            ("weight", real(|held| held.weight)),
            ("votes", Cells::Text(rows().map(|held| held.votes.as_str()).collect())),
        ]);
        columns
    }
}
