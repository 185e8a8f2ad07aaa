//! An experiment's parquet files: a row for each trade, for each cancellation, and for each strategy in each session.

use std::fs::File;

use stocker_auction::{
    Cancellation, Equilibrium, Price, Schedule, Side, Strategy, Tape, Trade, seconds,
};
use stocker_data::{Cells, TableWriter};

use super::plan::{Plan, PlayedSession};
use super::tally::SessionFigures;
use crate::error::EvalError;
use crate::folder::RunFolder;

const FILES: [&str; 3] = ["tape.parquet", "cancellations.parquet", "sessions.parquet"];
const ROWS_IN_A_GROUP: usize = 200_000;

type Columns<'a> = Vec<(&'static str, Cells<'a>)>;

pub(super) struct ParquetFiles<'a> {
    plan: &'a Plan,
    tables: Vec<TableWriter<File>>,
    /// Those that are not written yet, and how many rows they make.
    sessions: Vec<SessionRows>,
    rows: usize,
}

struct SessionRows {
    number: usize,
    mix: String,
    seed: u64,
    places: Vec<Strategy>,
    tape: Tape,
    equilibria: Vec<Equilibrium>,
    profits: Vec<(Strategy, f64)>,
    figures: SessionFigures,
}

impl<'a> ParquetFiles<'a> {
    /// Each file appears whole or not at all.
    pub fn write(
        folder: &RunFolder,
        plan: &'a Plan,
        fill: impl FnOnce(&mut Self) -> Result<(), EvalError>,
    ) -> Result<(), EvalError> {
        let fill_all = |files: [File; 3]| {
            let tables = files.into_iter().zip(columns(&[], &plan.terms.schedule));
            let tables = tables
                .map(|(file, columns)| TableWriter::new(file, &columns))
                .collect::<Result<_, _>>();
            let mut writers =
                Self { plan, tables: tables.map_err(unwritten)?, sessions: Vec::new(), rows: 0 };
            fill(&mut writers)?;
            writers.flush()?;
            writers.tables.into_iter().try_for_each(TableWriter::finish).map_err(unwritten)
        };
        folder.try_write_with(FILES[0], |trades| {
            Ok(folder.try_write_with(FILES[1], |cancellations| {
                Ok(folder.try_write_with(FILES[2], |sessions| {
                    Ok(fill_all([trades, cancellations, sessions]))
                }))
            }))
        })
    }

    pub fn add(
        &mut self,
        PlayedSession { session, tape, .. }: PlayedSession,
        equilibria: Vec<Equilibrium>,
        figures: &SessionFigures,
    ) -> Result<(), EvalError> {
        if self.rows >= ROWS_IN_A_GROUP {
            self.flush()?;
        }
        let (mix, seed) = (&self.plan.trial_of(session).mix, self.plan.customers(session).seed);
        let places = mix.places(seed);
        self.rows += tape.trades.len() + tape.cancellations.len() + places.len() + equilibria.len();
        let profits = mix
            .counts()
            .iter()
            .zip(&figures.profits)
            .map(|((name, _), profit)| (*name, *profit))
            .collect();
        self.sessions.push(SessionRows {
            number: session,
            mix: mix.to_string(),
            seed: seed.number(),
            places,
            tape,
            equilibria,
            profits,
            figures: figures.clone(),
        });
        Ok(())
    }

    fn flush(&mut self) -> Result<(), EvalError> {
        let sessions = std::mem::take(&mut self.sessions);
        self.rows = 0;
        let mut tables = self.tables.iter_mut().zip(columns(&sessions, &self.plan.terms.schedule));
        tables.try_for_each(|(table, columns)| table.append(&columns)).map_err(unwritten)
    }
}

fn unwritten(error: std::io::Error) -> EvalError {
    EvalError::Refused(format!("cannot write the tape: {error}"))
}

/// In the order of `FILES`.
fn columns<'a>(sessions: &'a [SessionRows], schedule: &Schedule) -> [Columns<'a>; 3] {
    [
        trades(&rows(sessions, |of| &of.tape.trades), schedule),
        cancellations(&rows(sessions, |of| &of.tape.cancellations)),
        profits(&rows(sessions, |of| &of.profits)),
    ]
}

fn rows<T: Copy>(
    sessions: &[SessionRows],
    of: fn(&SessionRows) -> &Vec<T>,
) -> Vec<(&SessionRows, T)> {
    sessions.iter().flat_map(|session| of(session).iter().map(move |row| (session, *row))).collect()
}

fn whole<R>(rows: &[R], of: impl Fn(&R) -> u64) -> Cells<'static> {
    Cells::Whole(rows.iter().map(of).collect())
}

fn price<R>(rows: &[R], of: impl Fn(&R) -> Price) -> Cells<'static> {
    Cells::Signed(rows.iter().map(|row| of(row).into()).collect())
}

fn real<R>(rows: &[R], of: impl Fn(&R) -> f64) -> Cells<'static> {
    Cells::Real(rows.iter().map(of).collect())
}

fn text<'a, R>(rows: &[R], of: impl Fn(&R) -> &'a str) -> Cells<'a> {
    Cells::Text(rows.iter().map(of).collect())
}

fn trades(rows: &[(&SessionRows, Trade)], schedule: &Schedule) -> Columns<'static> {
    let mut columns = vec![
        ("session", whole(rows, |(of, _)| of.number as u64)),
        ("round", whole(rows, |(_, trade)| schedule.round_at(trade.time) as u64 + 1)),
        ("time", real(rows, |(_, trade)| seconds(trade.time))),
        ("price", price(rows, |(_, trade)| trade.price)),
        (
            "equilibrium_price",
            real(rows, |(of, trade)| of.equilibria[schedule.round_at(trade.time)].price),
        ),
        ("taker", text(rows, |(_, trade)| trade.taker.into())),
    ];
    let names =
        [["buyer", "buyer_strategy", "buyer_limit"], ["seller", "seller_strategy", "seller_limit"]];
    for (side, [trader, strategy, limit]) in names.into_iter().enumerate() {
        columns.extend([
            (trader, whole(rows, |(_, trade)| trade.traders[side].into())),
            (strategy, text(rows, |(of, trade)| of.places[trade.traders[side] as usize].as_str())),
            (limit, price(rows, |(_, trade)| trade.limits[side])),
        ]);
    }
    columns
}

fn cancellations(rows: &[(&SessionRows, Cancellation)]) -> Columns<'static> {
    vec![
        ("session", whole(rows, |(of, _)| of.number as u64)),
        ("time", real(rows, |(_, quote)| seconds(quote.time))),
        ("price", price(rows, |(_, quote)| quote.price)),
        ("trader", whole(rows, |(_, quote)| quote.trader.into())),
        (
            "side",
            text(rows, |(of, quote)| {
                Side::BOTH[2 * quote.trader as usize / of.places.len()].into()
            }),
        ),
    ]
}

/// A figure that is undefined is NaN.
fn profits<'a>(rows: &[(&'a SessionRows, (Strategy, f64))]) -> Columns<'a> {
    let figure = |pick: fn(&SessionFigures) -> Option<f64>| {
        real(rows, |(of, _)| pick(&of.figures).unwrap_or(f64::NAN))
    };
    vec![
        ("session", whole(rows, |(of, _)| of.number as u64)),
        ("mix", text(rows, |&(of, _)| &of.mix)),
        ("seed", whole(rows, |(of, _)| of.seed)),
        ("strategy", text(rows, |(_, (name, _))| name.as_str())),
        ("profit", real(rows, |(_, (_, profit))| *profit)),
        ("replaced_profit", figure(|figures| figures.replaced_profit)),
        ("most_surplus", real(rows, |(of, _)| of.figures.most_surplus as f64)),
        ("efficiency", figure(|figures| figures.efficiency)),
        ("alpha", figure(|figures| figures.alpha)),
        ("orders", whole(rows, |(of, _)| of.figures.orders)),
        ("trades", whole(rows, |(of, _)| of.figures.trades)),
    ]
}
