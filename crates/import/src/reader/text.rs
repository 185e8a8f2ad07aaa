//! Rows of news, posts and macro events.

use stocker_data::{Moment, TextRow};

use super::cells::{date_cell, moments, number};
use super::error::RowFault;
use super::{Read, Rejection, Sheet};
use crate::dates::DateColumn;
use crate::error::quoted;
use crate::grid::{Row, is_missing};
use crate::layout::ColumnGroup;
use crate::names::Field;
use crate::options::Table;
use crate::prose::{UNKNOWN, cleaned, is_withdrawn, summary_beside};
use crate::record::Record;
use crate::report::Remarks;

/// `record` is given each row and its summary.
pub(crate) fn read_text<T: Record>(sheet: &Sheet<'_>, record: fn(TextRow, String) -> T) -> Read<T> {
    let (mut understood, group) = (sheet.describe(), &sheet.layout.groups[0]);
    let mut columns = Vec::new();
    for &column in group.all(Field::Date) {
        let dates = moments(sheet, column)?;
        understood
            .conventions
            .push(("dates", format!("{}: {}", sheet.layout.name(column), dates.in_words)));
        columns.push((column, dates));
    }
    let marks = sheet.decimal_marks(&[Field::Score], &mut understood)?;
    let lacks = |field| group.first(field).is_none();
    for (field, name) in sheet.words.fields.iter().filter(|(field, _)| lacks(*field)) {
        let stand_in = match field {
            Field::Source | Field::Label => UNKNOWN,
            Field::Score => "0",
            _ => continue,
        };
        understood.notes.push(format!("there is no {name} column, so it is set to {stand_in}"));
    }
    if !lacks(Field::Score) {
        understood.notes.push("scores are shown with their posts, so votes cast later leak the future (--map score= drops them)".into());
    }
    let rows = sheet.gather(&mut understood, |group, row, remarks| {
        let first = |field| {
            group
                .all(field)
                .iter()
                .map(|column| row.get(*column))
                .find(|cell| !is_missing(cell) && !is_withdrawn(cell))
        };
        let text = match (first(Field::Title), first(Field::Text)) {
            (Some(title), Some(body)) => format!("{title}\n{body}"),
            (Some(only), None) | (None, Some(only)) => only.to_owned(),
            (None, None) => return Ok(None),
        };
        let (moment, text) = (published(group, row, &columns, remarks)?, cleaned(&text));
        let summary = summary_beside(&text, first(Field::Summary).unwrap_or_default());
        let score = group
            .first(Field::Score)
            .map_or(Ok(None), |column| number(row, column, marks[column]))?;
        if score.is_none() && !lacks(Field::Score) {
            remarks.add("with 0 in place of a missing score", row.number);
        }
        let no_label = if sheet.words.table == Table::Forums { "" } else { UNKNOWN };
        let row = TextRow {
            moment,
            text,
            source: cleaned(first(Field::Source).unwrap_or(UNKNOWN)),
            label: first(Field::Label).unwrap_or(no_label).to_owned(),
            // Larger scores would not survive being stored as a real number.
            score: score.unwrap_or_default().clamp(-1e15, 1e15).round() as i64,
        };
        Ok(Some(record(row, summary)))
    })?;
    Ok((rows, understood))
}

/// Of several times the latest is taken, so that a wrong one cannot show a text early.
fn published(
    group: &ColumnGroup,
    row: Row<'_>,
    columns: &[(usize, DateColumn)],
    remarks: &mut Remarks,
) -> Result<Moment, Rejection> {
    let mut latest: Option<Moment> = None;
    for (column, dates) in columns.iter().filter(|(column, _)| !is_missing(row.get(*column))) {
        let cell = date_cell(group, row, *column);
        let moment = dates
            .moment(&cell)
            .ok_or_else(|| (Some(*column), RowFault::NotAMoment(quoted(&cell))))?;
        if matches!((latest, moment), (Some(Moment::Instant(a)), Moment::Instant(b)) if a.as_second() != b.as_second())
        {
            remarks.add(
                "with two different times, of which the later is used (--map date=COLUMN)",
                row.number,
            );
        }
        latest = latest.into_iter().chain([moment]).max_by_key(|moment| moment.sort_key());
    }
    latest.ok_or_else(|| (group.first(Field::Date), RowFault::NoDate))
}
