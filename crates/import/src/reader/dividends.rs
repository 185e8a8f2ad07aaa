//! Rows of dividends.

use stocker_market::Dividend;

use super::cells::Conventions;
use super::error::RowFault;
use super::{Read, Sheet};
use crate::error::quoted;
use crate::names::Field;

pub(crate) fn read_dividends(sheet: &Sheet<'_>) -> Read<Dividend> {
    let mut understood = sheet.describe();
    understood
        .notes
        .push("each date is taken to be the ex-date, and not the day of payment".to_owned());
    let conventions = Conventions::decide(sheet, &[Field::Value], &mut understood)?;
    let mut dividends = sheet.gather(&mut understood, |group, row, remarks| {
        let column = group.first(Field::Value);
        // A file of corporate actions has splits too.
        if group
            .first(Field::Label)
            .is_some_and(|action| !row.get(action).to_lowercase().contains("div"))
        {
            remarks.add("of another action than a dividend", row.number);
            return Ok(None);
        }
        // A file of prices has 0 on every other day.
        match conventions.number(group, row, Field::Value)? {
            None | Some(0.0) => Ok(None),
            Some(amount) if Dividend::AMOUNTS.contains(&amount) => {
                Ok(Some(Dividend { date: conventions.days.read(group, row)?, amount }))
            }
            Some(_) => {
                Err((column, RowFault::NotADividend(quoted(row.get(column.unwrap_or_default())))))
            }
        }
    })?;
    // A special dividend may share its day with the regular one. Equal rows are left to be collapsed.
    for rows in dividends.values_mut() {
        rows.sort_by(|a, b| {
            a.record.date.cmp(&b.record.date).then(a.record.amount.total_cmp(&b.record.amount))
        });
        for same_day in rows.chunk_by_mut(|a, b| a.record.date == b.record.date) {
            let different = same_day.chunk_by(|a, b| a.record == b.record);
            let total = different.map(|equal| equal[0].record.amount).sum();
            for row in same_day.iter_mut().filter(|row| row.record.amount != total) {
                row.record.amount = total;
                understood.remarks.add("added to another dividend of the same day", row.row);
            }
        }
    }
    Ok((dividends, understood))
}
