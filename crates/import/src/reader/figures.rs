//! Rows of prices and of series.

use stocker_data::ByTicker;
use stocker_market::{Bar, BarError, Date, Point};

use super::error::{ReadError, RowFault};
use super::{Rejection, Sheet};
use crate::dates::DateColumn;
use crate::error::quoted;
use crate::grid::{Row, is_missing};
use crate::layout::ColumnGroup;
use crate::merge::Sourced;
use crate::names::Field;
use crate::numbers::{self, DecimalMark};
use crate::report::Understood;

const BAR_FIELDS: [Field; 5] = [Field::Open, Field::High, Field::Low, Field::Close, Field::Volume];

type Read<T> = Result<(ByTicker<Sourced<T>>, Understood), ReadError>;

struct Conventions {
    date_column: usize,
    dates: DateColumn,
    marks: Vec<DecimalMark>,
}

impl Conventions {
    fn decide(sheet: &Sheet<'_>, understood: &mut Understood) -> Result<Self, ReadError> {
        let date_column = sheet.layout.groups[0].first(Field::Date).unwrap_or_default();
        let cells = sheet.rows().map(|row| (row.number, row.get(date_column)));
        let dates = DateColumn::of_bars(cells, &sheet.date_context(date_column)?)?;
        understood.conventions.push(("dates", dates.in_words.clone()));
        Ok(Self { date_column, dates, marks: sheet.decimal_marks(&BAR_FIELDS, understood)? })
    }

    fn date(&self, row: Row<'_>) -> Result<Date, Rejection> {
        let cell = row.get(self.date_column);
        self.dates
            .day(cell)
            .ok_or_else(|| (Some(self.date_column), RowFault::NotADate(quoted(cell))))
    }

    fn number(
        &self,
        group: &ColumnGroup,
        row: Row<'_>,
        field: Field,
    ) -> Result<Option<f64>, Rejection> {
        group.first(field).map_or(Ok(None), |column| number(row, column, self.marks[column]))
    }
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

pub(crate) fn read_series(sheet: &Sheet<'_>) -> Read<Point> {
    let mut understood = sheet.describe();
    let conventions = Conventions::decide(sheet, &mut understood)?;
    let points = sheet.gather(&mut understood, |group, row, _| {
        let date = conventions.date(row)?;
        Ok(conventions.number(group, row, Field::Close)?.map(|value| Point { date, value }))
    })?;
    Ok((points, understood))
}

pub(crate) fn read_prices(sheet: &Sheet<'_>) -> Read<Bar> {
    let mut understood = sheet.describe();
    let conventions = Conventions::decide(sheet, &mut understood)?;
    let lacks =
        |field: &Field| sheet.layout.groups.iter().any(|group| group.first(*field).is_none());
    for field in BAR_FIELDS.into_iter().filter(lacks) {
        let (name, stand_in) =
            (sheet.words.own_name(field), if field == Field::Volume { "0" } else { "the close" });
        understood.notes.push(format!(
            "there is no {name} column, so it is set to {stand_in} (--map {name}=COLUMN)"
        ));
    }
    let bars = sheet.gather(&mut understood, |group, row, remarks| {
        let date = conventions.date(row)?;
        let [open, high, low, close, volume] =
            BAR_FIELDS.map(|field| conventions.number(group, row, field));
        let (open, high, low, close, volume) = (open?, high?, low?, close?, volume?);
        let Some(close) = close else {
            let is_blank = [open, high, low] == [None; 3];
            return if is_blank {
                Ok(None)
            } else {
                Err((group.first(Field::Close), RowFault::NoClose))
            };
        };
        let mut filled = |value: Option<f64>, field, stand_in, remark| {
            if value.is_none() && group.first(field).is_some() {
                remarks.add(remark, row.number);
            }
            value.unwrap_or(stand_in)
        };
        let mut price = |value, field| {
            filled(value, field, close, "with the close in place of a missing open, high or low")
        };
        let (open, high, low) =
            (price(open, Field::Open), price(high, Field::High), price(low, Field::Low));
        let volume = filled(volume, Field::Volume, 0.0, "with 0 in place of a missing volume");
        let bar = Bar { date, open, high, low, close, volume };
        bar.check().map(|()| Some(bar)).map_err(|fault| {
            let is_at_fault = |field: &Field| match &fault {
                BarError::Price { column, .. } => *column == sheet.words.own_name(*field),
                _ => *field == Field::Volume,
            };
            let column =
                BAR_FIELDS.into_iter().find(is_at_fault).and_then(|field| group.first(field));
            (column.or(group.first(Field::Close)), RowFault::Bar(fault))
        })
    })?;
    Ok((bars, understood))
}
