//! Reads the dates and the numbers of a table that has a row a day.

use std::borrow::Cow;

use jiff::tz::TimeZone;
use stocker_market::Date;

use super::error::{ReadError, RowFault};
use super::{Rejection, Sheet, tickers};
use crate::dates::{Context, DateColumn, zone_of_listing};
use crate::error::quoted;
use crate::grid::{Row, is_missing};
use crate::layout::ColumnGroup;
use crate::names::Field;
use crate::numbers::{self, DecimalMark};
use crate::report::Understood;

/// So many rows show whether a file is intraday.
const FIRST_ROWS: usize = 2000;

pub(super) struct Conventions {
    pub days: Days,
    marks: Vec<DecimalMark>,
}

impl Conventions {
    /// `numbers` are the fields that hold them.
    pub fn decide(
        sheet: &Sheet<'_>,
        numbers: &[Field],
        understood: &mut Understood,
    ) -> Result<Self, ReadError> {
        let group = &sheet.layout.groups[0];
        let column = group.first(Field::Date).unwrap_or_default();
        let first_rows = sheet.rows().take(FIRST_ROWS);
        let cells: Vec<_> = first_rows
            .map(|row| (row.number, tickers::cell(group, row).1, date_cell(group, row, column)))
            .collect();
        DateColumn::check_daily(&cells, &sheet.plain_context())?;
        let days = Days::of(sheet, column)?;
        understood.conventions.push(("dates", days.dates.in_words.clone()));
        Ok(Self { days, marks: sheet.decimal_marks(numbers, understood)? })
    }

    pub fn number(
        &self,
        group: &ColumnGroup,
        row: Row<'_>,
        field: Field,
    ) -> Result<Option<f64>, Rejection> {
        group.first(field).map_or(Ok(None), |column| number(row, column, self.marks[column]))
    }
}

/// A column of days.
pub(super) struct Days {
    pub column: usize,
    dates: DateColumn,
}

impl Days {
    pub fn of(sheet: &Sheet<'_>, column: usize) -> Result<Self, ReadError> {
        // Most days need no zone, so a column of several is no fault.
        let stated = sheet.date_context(column).ok().and_then(|context| context.stated_zone);
        let context = Context {
            stated_zone: stated.or_else(|| zone_of_tickers(sheet)),
            ..sheet.plain_context()
        };
        let cells = sheet.rows().map(|row| (row.number, row.get(column)));
        Ok(Self { column, dates: DateColumn::of_bars(cells, &context)? })
    }

    pub fn read(&self, row: Row<'_>) -> Result<Date, Rejection> {
        let cell = row.get(self.column);
        self.dates.day(cell).ok_or_else(|| (Some(self.column), RowFault::NotADate(quoted(cell))))
    }
}

/// `None` unless all the file's stocks are listed in one zone.
fn zone_of_tickers(sheet: &Sheet<'_>) -> Option<TimeZone> {
    if let Some(chosen) = &sheet.options.ticker {
        return zone_of_listing(chosen);
    }
    let cells = sheet
        .rows()
        .flat_map(|row| sheet.layout.groups.iter().map(move |group| tickers::cell(group, row).1));
    let mut zones = cells.map(|cell| {
        zone_of_listing(if cell.is_empty() { sheet.path_ticker.unwrap_or_default() } else { cell })
    });
    let first = zones.next()??;
    zones.all(|zone| zone.as_ref() == Some(&first)).then_some(first)
}

pub(super) fn number(
    row: Row<'_>,
    column: usize,
    mark: DecimalMark,
) -> Result<Option<f64>, Rejection> {
    let cell = row.get(column);
    let unreadable = || {
        let fault = if numbers::looks_like_number(cell) {
            RowFault::OtherDecimalMark { cell: quoted(cell), mark }
        } else {
            RowFault::NotANumber(quoted(cell))
        };
        (Some(column), fault)
    };
    (!is_missing(cell)).then(|| numbers::parse(cell, mark).ok_or_else(unreadable)).transpose()
}

/// With the time of day, if that has a column of its own.
pub(super) fn date_cell<'a>(group: &ColumnGroup, row: Row<'a>, column: usize) -> Cow<'a, str> {
    // A spreadsheet's date comes with a midnight of its own.
    let day = row.get(column).trim_end_matches(" 00:00:00");
    let takes_a_time =
        !day.contains(':') && !day.is_empty() && group.first(Field::Date) == Some(column);
    let time = group
        .first(Field::Time)
        .map(|time| row.get(time))
        .filter(|time| takes_a_time && !is_missing(time));
    time.map_or(row.get(column).into(), |time| format!("{day} {time}").into())
}
