//! Rows of series.

use stocker_data::SeriesRow;
use stocker_market::Point;

use super::cells::{Conventions, Days};
use super::{Read, Sheet};
use crate::grid::is_missing;
use crate::names::Field;

/// What statistical offices and Kenneth French's library write for a missing value.
const MISSING_CODES: [f64; 4] = [-99.99, -999.0, -9999.0, -99999.0];

pub(crate) fn read_series(sheet: &Sheet<'_>) -> Read<SeriesRow> {
    let mut understood = sheet.describe();
    let conventions = Conventions::decide(sheet, &[Field::Close], &mut understood)?;
    let releases = sheet.layout.groups[0]
        .first(Field::Released)
        .map(|column| Days::of(sheet, column))
        .transpose()?;
    let points = sheet.gather(&mut understood, |group, row, _| {
        let date = conventions.days.read(row)?;
        let value = conventions
            .number(group, row, Field::Close)?
            .filter(|value| !MISSING_CODES.contains(value));
        let released = releases.as_ref().filter(|days| !is_missing(row.get(days.column)));
        let released = released.map(|days| days.read(row)).transpose()?;
        Ok(value.map(|value| SeriesRow { point: Point { date, value }, released }))
    })?;
    Ok((points, understood))
}
