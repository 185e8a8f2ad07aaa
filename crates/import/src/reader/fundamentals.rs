//! Rows of the figures that companies file.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use stocker_data::FiledFigure;
use stocker_market::{Date, Figure, words};

use super::cells::{Days, date_cell, moments, number};
use super::error::RowFault;
use super::{Read, Sheet, tickers};
use crate::dates::days_between;
use crate::error::quoted;
use crate::grid::{Row, is_missing};
use crate::layout::ColumnGroup;
use crate::names::{Field, is_one_of, simplified};
use crate::record::Record;

/// The figures that an observation uses, each with the names that vendors give it, the likeliest first.
const KNOWN: [(&str, &str); 3] = [
    (Figure::REVENUE, "revenue revenues totalrevenue totalrevenues sales netsales revtq saleq"),
    (Figure::NET_INCOME, "netincome netincomeloss netprofit netearnings netinc niq"),
    (
        Figure::EPS,
        "eps epsdiluted dilutedeps dilutedearningspershare earningspersharediluted earningspershare reportedeps epsfxq",
    ),
];

/// With one of these words, a name is not that of a quarter's reported figure.
const QUALIFIERS: &str =
    "ttm ltm ytd annual fy est estimate estimated consensus forecast growth yoy";
/// No company reports sooner after the end of a period.
const FEWEST_DAYS_TO_FILE: i64 = 5;

pub(crate) fn read_fundamentals(sheet: &Sheet<'_>) -> Read<FiledFigure> {
    let (mut understood, first) = (sheet.describe(), &sheet.layout.groups[0]);
    let [filed, ended] =
        [Field::Date, Field::PeriodEnd].map(|field| first.first(field).unwrap_or_default());
    let (dates, ends) = (moments(sheet, filed)?, Days::of(sheet, ended)?);
    understood.conventions.push(("dates", dates.in_words.clone()));
    let marks = sheet.decimal_marks(&[Field::Value], &mut understood)?;
    let names = stored_names(sheet, &mut understood.notes);
    let starts =
        first.first(Field::PeriodStart).map(|column| Days::of(sheet, column)).transpose()?;
    let figures = sheet.gather(&mut understood, |group, row, remarks| {
        let column = group.first(Field::Value).unwrap_or_default();
        let Some(value) = number(row, column, marks[column])? else { return Ok(None) };
        let cell = date_cell(first, row, filed);
        let unreadable = || {
            if is_missing(&cell) { RowFault::NoDate } else { RowFault::NotAMoment(quoted(&cell)) }
        };
        let moment = dates.moment(&cell).ok_or_else(|| (Some(filed), unreadable()))?;
        let name = names
            .get(&(tickers::cell(group, row).1, given_name(sheet, group, row)))
            .ok_or((group.first(Field::Name), RowFault::NoName))?;
        let period_end = ends.read(group, row)?;
        let period = match starts.as_ref().and_then(|starts| starts.read(group, row).ok()) {
            Some(start) => prefix_of_span(start, period_end),
            None => prefix(group.first(Field::Period).map_or("", |column| row.get(column))),
        };
        let record = FiledFigure { moment, figure: Figure { period_end, name: format!("{period}{name}"), value } };
        if days_between(period_end, record.day()) < FEWEST_DAYS_TO_FILE {
            remarks.add("dated only days after its period, so perhaps before it was public (--map date=COLUMN)", row.number);
        }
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

/// By the ticker's cell and the given name, since companies differ in what they call a figure.
fn stored_names<'a>(
    sheet: &Sheet<'a>,
    notes: &mut Vec<String>,
) -> HashMap<(&'a str, &'a str), String> {
    let mut given: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for (row, group) in
        sheet.rows().flat_map(|row| sheet.layout.groups.iter().map(move |group| (row, group)))
    {
        let name = Some(given_name(sheet, group, row)).filter(|name| !name.is_empty());
        given.entry(tickers::cell(group, row).1).or_default().extend(name);
    }
    let (mut names, mut renamed) = (HashMap::new(), BTreeSet::new());
    for (ticker, given) in given {
        let plain =
            |name: &str| name.to_lowercase().split_whitespace().collect::<Vec<_>>().join("_");
        names.extend(given.iter().map(|name| ((ticker, *name), plain(name))));
        let keys: Vec<_> = given.iter().filter_map(|name| Some((key_of(name)?, *name))).collect();
        for (own, others) in KNOWN {
            if let Some((_, name)) =
                others.split(' ').find_map(|other| keys.iter().find(|(key, _)| key == other))
            {
                renamed
                    .extend((*name != own).then(|| format!("{} is stored as {own}", quoted(name))));
                names.insert((ticker, name), own.to_owned());
            }
        }
    }
    notes.extend(renamed);
    let is_absent =
        |own: &&str| !names.values().any(|name| name.trim_start_matches(Figure::ANNUAL) == *own);
    let absent = KNOWN.map(|(own, _)| own).into_iter().filter(is_absent);
    notes.extend(absent.map(|own| {
        format!("no figure is named {own}, so observations lack the ratios that need it")
    }));
    names
}

/// What to look for in `KNOWN`. That of `income.revenues.value` is `revenues`.
fn key_of(name: &str) -> Option<String> {
    let is_qualified = words(name).any(|word| is_one_of(&name[word], QUALIFIERS));
    let last = name.trim_end_matches(".value").rsplit('.').next().filter(|_| !is_qualified)?;
    Some(simplified(last))
}

fn prefix_of_span(start: Date, end: Date) -> String {
    let days = days_between(start, end);
    Figure::prefix_for(days).map_or_else(|| format!("{}m_", (days + 15) / 30), str::to_owned)
}

/// What stands before the name of a figure whose period is not a quarter.
fn prefix(period: &str) -> String {
    let simple = simplified(period);
    if is_missing(period) || simple.contains('q') || is_one_of(period, "3m 1 2 3 4") {
        String::new()
    } else if simple.starts_with("fy")
        || is_one_of(period, "annual annually year yearly a y 12m 10k 20f 40f ary mry")
    {
        Figure::ANNUAL.to_owned()
    } else {
        simple + "_"
    }
}
