//! Objects that hold a table by its columns.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::raw::{INDEX, MAX_DEPTH, Object, Record, Records, is_scalar, list, parse};
use crate::dates::looks_like_date;
use crate::names::{Field, Vocabulary};

/// Whole columns, as lists or keyed by row. Yahoo's lie deeper than its list of times.
pub(super) fn by_column<'a>(object: &Object<'a>, words: &Vocabulary) -> Option<Records<'a>> {
    let mut columns: Vec<_> =
        object.iter().filter_map(|(name, value)| Some((name.clone(), column(value)?))).collect();
    let is_main = |(name, cells): &(String, Object<'a>)| {
        // A headline may be an object of its own, whose keys are no rows.
        let is_a_place = |key: &String| key.parse::<u64>().is_ok() || looks_like_date(key);
        words.names_a_main_field(name) && cells.keys().next().is_some_and(is_a_place)
    };
    if !columns.iter().any(is_main) {
        let length = columns.iter().find(|(name, _)| words.names(name, Field::Date))?.1.len();
        object.values().for_each(|value| nested_columns(value, length, MAX_DEPTH, &mut columns));
    }
    let main = columns.iter().find(|column| is_main(column))?.1.clone();
    let mut rows: BTreeMap<String, Object<'a>> = BTreeMap::new();
    for (name, cells) in
        columns.into_iter().filter(|(_, cells)| cells.keys().any(|key| main.contains_key(key)))
    {
        for (key, cell) in cells {
            rows.entry(key).or_default().insert(name.clone(), cell);
        }
    }
    Some(Box::new(
        rows.into_iter().map(|(key, row)| Ok(Record { labels: vec![(INDEX, key)], ..row.into() })),
    ))
}

/// What pandas calls `split`.
pub(super) fn split<'a>(object: &Object<'a>) -> Option<Records<'a>> {
    let (names, rows) = (parse(object.get("columns")?)?, parse(object.get("data")?)?);
    let index: Vec<&RawValue> = object.get("index").copied().and_then(parse).unwrap_or_default();
    let mut keys = index.into_iter().map(|key| (INDEX, key.get().trim_matches('"').to_owned()));
    Some(Box::new(
        list(rows, names)
            .map(move |row| Ok(Record { labels: keys.next().into_iter().collect(), ..row? })),
    ))
}

/// Plain values by their keys, or by their positions.
fn column(value: &RawValue) -> Option<Object<'_>> {
    let by_position =
        |cells: Vec<_>| (0_u32..).map(|place| format!("{place:09}")).zip(cells).collect();
    // Most lists are of rows, and may be long.
    let is_of_rows =
        value.get().strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with(['{', '[']));
    let cells: Object<'_> =
        parse(Some(value).filter(|_| !is_of_rows)?).or_else(|| parse(value).map(by_position))?;
    cells.values().all(|cell| is_scalar(cell)).then_some(cells)
}

/// Adds the lists of `length` plain values that are within objects, or within lists of one object.
fn nested_columns<'a>(
    value: &'a RawValue,
    length: usize,
    depth: usize,
    columns: &mut Vec<(String, Object<'a>)>,
) {
    let object =
        parse::<Object<'a>>(value).or_else(|| parse(value).map(|[only]: [Object<'a>; 1]| only));
    for (name, inner) in object.into_iter().flatten().filter(|_| depth > 0) {
        match column(inner).filter(|cells| cells.len() == length && inner.get().starts_with('[')) {
            Some(cells) => columns.push((name, cells)),
            None => nested_columns(inner, length, depth - 1, columns),
        }
    }
}
