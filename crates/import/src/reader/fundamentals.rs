//! Rows of the figures that companies file.

use std::collections::{BTreeSet, HashMap};

use stocker_data::FiledFigure;
use stocker_market::Figure;

use super::cells::{Days, date_cell, number};
use super::error::RowFault;
use super::{Read, Sheet};
use crate::dates::DateColumn;
use crate::error::quoted;
use crate::grid::{Row, is_missing};
use crate::layout::ColumnGroup;
use crate::names::{Field, is_one_of, simplified};

/// The figures that an observation uses, each with the names that vendors give it, the likeliest first.
const KNOWN: [(&str, &str); 3] = [
    (Figure::REVENUE, "revenue revenues totalrevenue totalrevenues sales netsales revtq saleq"),
    (Figure::NET_INCOME, "netincome netincomeloss netprofit netearnings netinc niq"),
    (
        Figure::EPS,
        "eps epsdiluted dilutedeps dilutedearningspershare earningspersharediluted earningspershare reportedeps epsfxq",
    ),
];

pub(crate) fn read_fundamentals(sheet: &Sheet<'_>) -> Read<FiledFigure> {
    let (mut understood, first) = (sheet.describe(), &sheet.layout.groups[0]);
    let [filed, ended] =
        [Field::Date, Field::PeriodEnd].map(|field| first.first(field).unwrap_or_default());
    let cells = sheet.rows().map(|row| (row.number, date_cell(first, row, filed)));
    let (dates, ends) =
        (DateColumn::of_text(cells, &sheet.date_context(filed)?)?, Days::of(sheet, ended)?);
    understood.conventions.push(("dates", dates.in_words.clone()));
    let marks = sheet.decimal_marks(&[Field::Value], &mut understood)?;
    let names = stored_names(sheet, &mut understood.notes);
    let figures = sheet.gather(&mut understood, |group, row, _| {
        let column = group.first(Field::Value).unwrap_or_default();
        let Some(value) = number(row, column, marks[column])? else { return Ok(None) };
        let cell = date_cell(first, row, filed);
        let unreadable = || {
            if is_missing(&cell) { RowFault::NoDate } else { RowFault::NotAMoment(quoted(&cell)) }
        };
        let moment = dates.moment(&cell).ok_or_else(|| (Some(filed), unreadable()))?;
        let name = names
            .get(given_name(sheet, group, row))
            .ok_or((group.first(Field::Name), RowFault::NoName))?;
        let period = prefix(group.first(Field::Period).map_or("", |column| row.get(column)));
        let figure = Figure { period_end: ends.read(row)?, name: format!("{period}{name}"), value };
        let record = FiledFigure { moment, figure };
        record
            .check()
            .map(|()| Some(record))
            .map_err(|fault| (Some(filed), RowFault::Figure(fault)))
    })?;
    Ok((figures, understood))
}

/// In a cell of the row, or else at the head of its column.
fn given_name<'a>(sheet: &Sheet<'a>, group: &ColumnGroup, row: Row<'a>) -> &'a str {
    let heading = || group.first(Field::Value).map_or("", |column| &sheet.layout.names[column]);
    group.first(Field::Name).map_or_else(heading, |column| row.get(column))
}

fn stored_names<'a>(sheet: &Sheet<'a>, notes: &mut Vec<String>) -> HashMap<&'a str, String> {
    let given = sheet
        .rows()
        .flat_map(|row| sheet.layout.groups.iter().map(move |group| given_name(sheet, group, row)));
    let given: BTreeSet<_> = given.filter(|name| !name.is_empty()).collect();
    let plain = |name: &str| name.to_lowercase().split_whitespace().collect::<Vec<_>>().join("_");
    let mut names: HashMap<_, _> = given.iter().map(|name| (*name, plain(name))).collect();
    let simple: Vec<_> = given.iter().map(|name| (simplified(name), *name)).collect();
    for (own, others) in KNOWN {
        match others.split(' ').find_map(|other| simple.iter().find(|(simple, _)| simple == other))
        {
            Some((_, name)) => {
                notes
                    .extend((*name != own).then(|| format!("{} is stored as {own}", quoted(name))));
                names.insert(name, own.to_owned());
            }
            None if names.values().any(|name| name.strip_prefix(Figure::ANNUAL) == Some(own)) => {}
            None => notes.push(format!(
                "no figure is named {own}, so observations lack the ratios that need it"
            )),
        }
    }
    names
}

/// What stands before the name of a figure whose period is not a quarter.
fn prefix(period: &str) -> String {
    let simple = simplified(period);
    if is_missing(period) || simple.contains('q') || is_one_of(period, "3m 1 2 3 4") {
        String::new()
    } else if simple.starts_with("fy") || is_one_of(period, "annual annually year yearly a y 12m") {
        Figure::ANNUAL.to_owned()
    } else {
        simple + "_"
    }
}
