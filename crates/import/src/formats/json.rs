//! JSON and JSON Lines. Values stay raw text until they are cells, so no tree of the file is built.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::iter::Peekable;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::error::FormatError;
use super::lines::LineCounter;
use crate::dates::looks_like_date;
use crate::error::{quoted, some_of};
use crate::grid::{Grid, within};
use crate::names::{Field, Vocabulary};

const MAX_DEPTH: usize = 4;
const MAX_KEYS: usize = 1000;

type Object<'a> = BTreeMap<String, &'a RawValue>;
/// A row's values, and the key that it was filed under if there is one.
type Record<'a> = (Object<'a>, Option<String>);
type Records<'a> = Box<dyn Iterator<Item = Result<Record<'a>, FormatError>> + 'a>;
/// A table's key, whether it is empty, and its rows.
type Found<'a> = (String, bool, Peekable<Records<'a>>);

pub(super) fn grid(text: &str, words: &Vocabulary) -> Result<Grid, FormatError> {
    let stream = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    let values = stream.collect::<Result<Vec<_>, _>>().map_err(FormatError::Json)?;
    let has_lines = values.len() > 1;
    let grid = if has_lines { Grid::new("JSON Lines", "line") } else { Grid::new("JSON", "item") };
    let mut writer = Writer { words, grid, columns: HashMap::new(), names: Vec::new() };
    let mut lines = LineCounter::new(text);
    for value in values {
        let line = lines.line_at(value.get().as_ptr().addr() - text.as_ptr().addr());
        for (item, record) in (1..).zip(records(value, words)?) {
            let (number, unit) = (if has_lines { line } else { item }, writer.grid.unit);
            let written = record.and_then(|record| writer.write(record, number));
            written.map_err(|cause| FormatError::InRow { unit, number, cause: cause.into() })?;
        }
    }
    writer.grid.names = Some(writer.names);
    Ok(writer.grid)
}

/// Python writes a missing number as a bare NaN, which is not JSON. It becomes an empty text.
pub(super) fn without_nan(text: &str) -> Cow<'_, str> {
    if !text.contains("NaN") {
        return text.into();
    }
    let (mut is_quoted, mut is_escaped) = (false, false);
    let mend = |part: &'_ str| {
        for byte in part.bytes() {
            is_quoted ^= byte == b'"' && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
        }
        part.strip_suffix("NaN")
            .filter(|_| !is_quoted)
            .map_or_else(|| part.to_owned(), |before| format!("{before}\"\" "))
    };
    text.split_inclusive("NaN").map(mend).collect()
}

fn parse<'a, T: Deserialize<'a>>(value: &'a RawValue) -> Option<T> {
    serde_json::from_str(value.get()).ok()
}

fn is_scalar(value: &RawValue) -> bool {
    !value.get().starts_with(['{', '['])
}

fn records<'a>(value: &'a RawValue, words: &Vocabulary) -> Result<Records<'a>, FormatError> {
    let alone = |object| -> Records<'a> { Box::new(std::iter::once(Ok((object, None)))) };
    let Some(object) = parse::<Object<'_>>(value) else {
        return Ok(list(parse(value).ok_or(FormatError::RowIsNoObject)?, Vec::new()));
    };
    let has = |field| object.iter().any(|(key, value)| is_scalar(value) && words.names(key, field));
    if has(Field::Date) && words.main_fields().iter().any(|field| has(*field)) {
        return Ok(alone(object));
    }
    let mut found = Vec::new();
    search(&object, "", words, MAX_DEPTH, &mut found);
    // An empty list counts only if there is no other, since it may be one of errors.
    if found.iter().any(|(_, is_empty, _)| !is_empty) {
        found.retain(|(_, is_empty, _)| !is_empty);
    } else {
        found.truncate(1);
    }
    if found.len() > 1 {
        let is_main =
            |key: &String| words.main_fields().iter().any(|field| words.names(key, *field));
        let holds_rows = |(_, _, records): &mut Found<'a>| matches!(records.peek(), Some(Ok((row, _))) if row.keys().any(is_main));
        if found.iter_mut().any(holds_rows) {
            found.retain_mut(holds_rows);
        }
    }
    if found.len() > 1 {
        let keys = some_of(found.iter().map(|(key, ..)| quoted(key)), 10);
        return Err(FormatError::SeveralLists { keys });
    }
    let Some((.., records)) = found.pop() else { return Ok(alone(object)) };
    // A ticker beside the list is that of its rows.
    let ticker =
        object.into_iter().find(|(key, value)| is_scalar(value) && words.names(key, Field::Ticker));
    Ok(Box::new(records.map(move |record| {
        let (mut row, key) = record?;
        if let Some((name, value)) = &ticker {
            row.entry(name.clone()).or_insert(*value);
        }
        Ok((row, key))
    })))
}

/// Adds each table within `object` to `found`.
fn search<'a>(
    object: &Object<'a>,
    key: &str,
    words: &Vocabulary,
    depth: usize,
    found: &mut Vec<Found<'a>>,
) {
    if let Some(records) = table_in(object, words) {
        return found.push((key.to_owned(), false, records.peekable()));
    }
    for (key, value) in object {
        if let Some(items) = parse::<Vec<&RawValue>>(value) {
            if items.first().is_none_or(|first| !is_scalar(first)) {
                found.push((key.clone(), items.is_empty(), list(items, Vec::new()).peekable()));
            }
        } else if let Some(inner) = parse(value).filter(|_| depth > 0) {
            search(&inner, key, words, depth - 1, found);
        }
    }
}

/// Rows that are objects, or arrays whose columns have `names` or else numbers.
fn list<'a>(items: Vec<&'a RawValue>, names: Vec<String>) -> Records<'a> {
    Box::new(items.into_iter().map(move |item| {
        let name =
            |index: usize| names.get(index).cloned().unwrap_or_else(|| (index + 1).to_string());
        let by_position = |cells: Vec<_>| (0..).map(name).zip(cells).collect();
        let object = parse(item).or_else(|| parse(item).map(by_position));
        object.map(|object| (object, None)).ok_or(FormatError::RowIsNoObject)
    }))
}

/// An object that is itself a table: pandas' `split`, rows keyed by date, or whole columns.
fn table_in<'a>(object: &Object<'a>, words: &Vocabulary) -> Option<Records<'a>> {
    let part = |key| object.get(key).copied();
    if let Some((names, rows)) = part("columns").and_then(parse).zip(part("data").and_then(parse)) {
        let index: Vec<&RawValue> = part("index").and_then(parse).unwrap_or_default();
        let mut keys = index.into_iter().map(|key| key.get().trim_matches('"').to_owned());
        return Some(Box::new(list(rows, names).map(move |row| Ok((row?.0, keys.next())))));
    }
    let holds_objects =
        !object.is_empty() && object.values().all(|value| value.get().starts_with('{'));
    if holds_objects && object.keys().all(|key| key.parse::<u64>().is_ok() || looks_like_date(key))
    {
        let rows = list(object.values().copied().collect(), Vec::new());
        return Some(Box::new(
            rows.zip(object.clone()).map(|(row, (key, _))| Ok((row?.0, Some(key)))),
        ));
    }
    let is_main = |key: &str| words.main_fields().iter().any(|field| words.names(key, *field));
    let column = |value: &'a RawValue| -> Option<Object<'a>> {
        let by_position =
            |cells: Vec<_>| (0_u32..).map(|place| format!("{place:09}")).zip(cells).collect();
        let cells: Object<'a> = parse(value).or_else(|| parse(value).map(by_position))?;
        cells.values().all(|cell| is_scalar(cell)).then_some(cells)
    };
    object
        .iter()
        .find_map(|(key, value)| is_main(key).then(|| column(value))?)
        .filter(|cells| !cells.is_empty())?;
    let mut rows: BTreeMap<String, Object<'a>> = BTreeMap::new();
    for (name, value) in object {
        for (key, cell) in column(value).into_iter().flatten() {
            rows.entry(key).or_default().insert(name.clone(), cell);
        }
    }
    Some(Box::new(rows.into_iter().map(|(key, row)| Ok((row, Some(key))))))
}

/// The texts in a list, or the tickers of the objects in it, with commas.
fn listed(list: &RawValue, words: &Vocabulary) -> String {
    let ticker = |item: Object<'_>| {
        parse(item.into_iter().find(|(key, _)| words.names(key, Field::Ticker))?.1)
    };
    let items = parse::<Vec<&RawValue>>(list).unwrap_or_default().into_iter();
    items
        .filter_map(|item| parse(item).or_else(|| ticker(parse(item)?)))
        .collect::<Vec<String>>()
        .join(",")
}

struct Writer<'w> {
    words: &'w Vocabulary,
    grid: Grid,
    columns: HashMap<String, usize>,
    names: Vec<String>,
}

impl Writer<'_> {
    fn write(&mut self, (object, key): Record<'_>, number: usize) -> Result<(), FormatError> {
        let key_column = key.is_some().then(|| self.column("index".to_owned())).transpose()?;
        let mut cells = Vec::new();
        self.flatten(object, "", MAX_DEPTH, &mut cells)?;
        let mut row = vec![None; self.names.len()];
        for (column, value) in cells {
            row[column] = Some(value);
        }
        for (column, value) in row.into_iter().enumerate() {
            match value.map(|value| (value, value.get().as_bytes()[0])) {
                None if Some(column) == key_column => {
                    self.grid.push(key.as_deref().unwrap_or_default())
                }
                None | Some((_, b'n')) => self.grid.push(""),
                Some((value, b'"')) => {
                    let damaged = || FormatError::BrokenEscape { key: quoted(&self.names[column]) };
                    self.grid.push(&parse::<String>(value).ok_or_else(damaged)?);
                }
                Some((value, b'[')) => self.grid.push(&listed(value, self.words)),
                Some((value, _)) => self.grid.push_number(value.get()),
            }
        }
        Ok(self.grid.end_row(number)?)
    }

    /// A nested object's keys are joined to its own with a dot.
    fn flatten<'a>(
        &mut self,
        object: Object<'a>,
        prefix: &str,
        depth: usize,
        cells: &mut Vec<(usize, &'a RawValue)>,
    ) -> Result<(), FormatError> {
        for (key, value) in object {
            let name = if prefix.is_empty() { key } else { format!("{prefix}.{key}") };
            if !value.get().starts_with('{') {
                cells.push((self.column(name)?, value));
            } else if let Some(inner) = parse(value).filter(|_| depth > 0) {
                self.flatten(inner, &name, depth - 1, cells)?;
            }
        }
        Ok(())
    }

    fn column(&mut self, name: String) -> Result<usize, FormatError> {
        let column = *self.columns.entry(name).or_insert_with_key(|name| {
            self.names.push(name.clone());
            self.names.len() - 1
        });
        within(self.names.len(), MAX_KEYS, "different keys")?;
        Ok(column)
    }
}
