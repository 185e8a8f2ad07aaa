//! Rows of dated decisions: a weight, or a side.

use std::collections::BTreeSet;

use stocker_data::Moment;
use stocker_market::Date;

use super::cells::{date_cell, moments, number};
use super::error::RowFault;
use super::{Read, Rejection, Sheet};
use crate::error::{quoted, some_of};
use crate::grid::{Row, is_missing};
use crate::layout::Layout;
use crate::names::Field;
use crate::numbers::DecimalMark;
use crate::record::Record;
use crate::report::Understood;

/// Sums of floats overshoot by this much.
const ROUNDING: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Decision {
    pub moment: Moment,
    /// `None` holds.
    pub weight: Option<f64>,
}

impl Record for Decision {
    fn day(&self) -> Date {
        self.moment.sort_key().0
    }

    fn values(&self) -> String {
        self.weight.map_or("a hold".to_owned(), |weight| format!("a weight of {weight}"))
    }
}

/// What the decisions are for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Account {
    OneStock,
    /// Its own terms say which weights it allows.
    Portfolio,
}

pub(crate) fn read_decisions(sheet: &Sheet<'_>, account: Account) -> Read<Decision> {
    let (mut understood, first) = (Understood::default(), &sheet.layout.groups[0]);
    let date_column = first.first(Field::Date).unwrap_or_default();
    let dates = moments(sheet, date_column)?;
    let marks = sheet.decimal_marks(&[Field::Close], &mut understood)?;
    if let Some(column) = first.first(Field::Volume).filter(|_| first.first(Field::Close).is_none())
    {
        let column = sheet.layout.name(column);
        understood.notes.push(format!("the column {column} is not used: a buy is all in and a sale all out, unless you give a weight"));
    }
    understood.notes.extend(unused_columns(sheet.layout));
    let decisions = sheet.gather(&mut understood, |group, row, _| {
        let cell = date_cell(first, row, date_column);
        let moment = dates
            .moment(&cell)
            .ok_or_else(|| (Some(date_column), RowFault::NotAMoment(quoted(&cell))))?;
        let filled = |field| group.first(field).filter(|column| !is_missing(row.get(*column)));
        let by_weight = filled(Field::Close)
            .map(|column| weight(row, column, &sheet.layout.names[column], marks[column], account));
        let weight = match (by_weight.transpose()?, filled(Field::Side)) {
            (None, None) => return Ok(None),
            (None, Some(column)) if account == Account::Portfolio => {
                return Err((Some(column), RowFault::SideAlone(quoted(row.get(column)))));
            }
            (None, Some(column)) => side(row, column)?,
            (Some(weight), None) => weight,
            // A weight beside a sale could be its size or its target.
            (Some(weight), Some(column)) => {
                let is_short = row.get(column).eq_ignore_ascii_case("short");
                let direction =
                    if is_short { Some(-1.0) } else { side(row, column).ok().flatten() };
                if direction
                    != weight.map(|weight| f64::from(weight > 0.0) - f64::from(weight < 0.0))
                {
                    return Err((
                        Some(column),
                        RowFault::SideAgainstWeight(quoted(row.get(column))),
                    ));
                }
                weight
            }
        };
        Ok(Some(Decision { moment, weight }))
    })?;
    Ok((decisions, understood))
}

/// One of them may hold the time at which a decision was really made.
fn unused_columns(layout: &Layout) -> Option<String> {
    let used: BTreeSet<_> =
        layout.groups.iter().flat_map(|group| group.columns.values().flatten()).collect();
    let unused = layout.names.iter().enumerate();
    let unused = unused.filter(|(column, name)| !name.is_empty() && !used.contains(column));
    let unused = some_of(unused.map(|(_, name)| quoted(name)), 10);
    (!unused.is_empty()).then(|| format!("nothing is read from {unused}"))
}

fn weight(
    row: Row<'_>,
    column: usize,
    header: &str,
    mark: DecimalMark,
    account: Account,
) -> Result<Option<f64>, Rejection> {
    let cell = row.get(column);
    let whole = if cell.ends_with('%') || header.contains('%') { 100.0 } else { 1.0 };
    match number(row, column, mark)?.map(|number| number / whole) {
        weight if account == Account::Portfolio => Ok(weight),
        Some(weight) if !(-ROUNDING..=1.0 + ROUNDING).contains(&weight) => {
            Err((Some(column), RowFault::NotAWeight(quoted(cell))))
        }
        weight => Ok(weight.map(|weight| weight.clamp(0.0, 1.0))),
    }
}

fn side(row: Row<'_>, column: usize) -> Result<Option<f64>, Rejection> {
    match row.get(column).to_lowercase().as_str() {
        "buy" | "long" => Ok(Some(1.0)),
        "sell" | "flat" | "close" | "exit" => Ok(Some(0.0)),
        "hold" => Ok(None),
        _ => Err((Some(column), RowFault::NotASide(quoted(row.get(column))))),
    }
}
