//! Rows of series.

use stocker_data::SeriesRow;
use stocker_market::Point;

use super::cells::Conventions;
use super::error::{ReadError, RowFault};
use super::{Read, Sheet};
use crate::dates::DateColumn;
use crate::error::quoted;
use crate::grid::is_missing;
use crate::names::Field;

/// What statistical offices and Kenneth French's library write for a missing value.
const MISSING_CODES: [f64; 4] = [-99.99, -999.0, -9999.0, -99999.0];

pub(crate) fn read_series(sheet: &Sheet<'_>) -> Read<SeriesRow> {
    let mut understood = sheet.describe();
    let conventions = Conventions::decide(sheet, &[Field::Close], &mut understood)?;
    let of_column = |column| {
        let cells = sheet.rows().map(move |row| (row.number, row.get(column)));
        Ok::<_, ReadError>((column, DateColumn::of_text(cells, &sheet.date_context(column)?)?))
    };
    let releases = sheet.layout.groups[0].first(Field::Released).map(of_column).transpose()?;
    let points = sheet.gather(&mut understood, |group, row, _| {
        let date = conventions.days.read(group, row)?;
        let value = conventions
            .number(group, row, Field::Close)?
            .filter(|value| !MISSING_CODES.contains(value));
        let release = |(column, dates): &(usize, DateColumn)| match dates
            .moment(row.get(*column))
            .map(|moment| moment.sort_key().0)
        {
            Some(day) if day >= date => Ok(day),
            Some(day) => Err((Some(*column), RowFault::ReleasedEarly(day))),
            None => Err((Some(*column), RowFault::NotADate(quoted(row.get(*column))))),
        };
        let released = releases
            .as_ref()
            .filter(|(column, _)| !is_missing(row.get(*column)))
            .map(release)
            .transpose()?;
        Ok(value.map(|value| SeriesRow { point: Point { date, value }, released }))
    })?;
    Ok((points, understood))
}
