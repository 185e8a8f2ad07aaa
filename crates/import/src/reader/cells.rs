//! Reads the dates and the numbers of a table that has a row a day.

use std::borrow::Cow;

use stocker_market::Date;

use super::error::{ReadError, RowFault};
use super::{Rejection, Sheet, tickers};
use crate::dates::{DateColumn, zone_of_listing};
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
    column: usize,
    dates: DateColumn,
    /// Unless a zone is stated, the ending of a row's ticker may tell it.
    heeds_listings: bool,
    /// Whose a row is if it does not say.
    ticker: String,
}

impl Days {
    pub fn of(sheet: &Sheet<'_>, column: usize) -> Result<Self, ReadError> {
        // Most days need no zone, so a column of several is no fault.
        let context = sheet.date_context(column).unwrap_or_else(|_| sheet.plain_context());
        let heeds_listings = context.stated_zone.is_none();
        let ticker =
            sheet.options.ticker.as_deref().or(sheet.path_ticker).unwrap_or_default().to_owned();
        let cells = sheet.rows().map(|row| (row.number, row.get(column)));
        let unlisted = sheet.rows().filter(|row| {
            !heeds_listings || listing(&sheet.layout.groups[0], *row, &ticker).is_none()
        });
        let dates = DateColumn::of_bars(
            cells,
            unlisted.map(|row| (row.number, row.get(column))),
            &context,
        )?;
        Ok(Self { column, dates, heeds_listings, ticker })
    }

    pub fn read(&self, group: &ColumnGroup, row: Row<'_>) -> Result<Date, Rejection> {
        let cell = row.get(self.column);
        let day = match listing(group, row, &self.ticker).filter(|_| self.heeds_listings) {
            Some(zone) => self.dates.day_in_the_east(cell, zone),
            None => self.dates.day(cell),
        };
        day.ok_or_else(|| (Some(self.column), RowFault::NotADate(quoted(cell))))
    }
}

fn listing(group: &ColumnGroup, row: Row<'_>, otherwise: &str) -> Option<&'static str> {
    let (_, named) = tickers::cell(group, row);
    zone_of_listing(if named.is_empty() { otherwise } else { named })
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

/// How a column of moments, such as when news appeared, is written.
pub(super) fn moments(sheet: &Sheet<'_>, column: usize) -> Result<DateColumn, ReadError> {
    let group = &sheet.layout.groups[0];
    let cells = sheet.rows().map(|row| (row.number, date_cell(group, row, column)));
    Ok(DateColumn::of_text(cells, &sheet.date_context(column)?)?)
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
