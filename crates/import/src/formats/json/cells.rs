//! Writes records as the rows of a grid.

use std::collections::HashMap;

use serde_json::value::RawValue;

use super::raw::{MAX_DEPTH, Object, Record, parse};
use crate::error::quoted;
use crate::formats::error::FormatError;
use crate::grid::{Grid, within};
use crate::names::{Field, Vocabulary};
use crate::symbols::is_symbol;

const MAX_KEYS: usize = 1000;

#[derive(Clone, Copy)]
enum Cell<'a> {
    Empty,
    Label(&'a str),
    Value(&'a RawValue),
}

pub(super) struct Writer<'w> {
    words: &'w Vocabulary,
    grid: Grid,
    columns: HashMap<String, usize>,
    names: Vec<String>,
}

impl<'w> Writer<'w> {
    pub fn new(words: &'w Vocabulary, grid: Grid) -> Self {
        Self { words, grid, columns: HashMap::new(), names: Vec::new() }
    }

    pub fn finish(mut self) -> Grid {
        self.grid.names = Some(self.names);
        self.grid
    }

    /// A value of the row's own beats a label of the same name.
    pub fn write(
        &mut self,
        Record { values, labels }: Record<'_>,
        number: usize,
    ) -> Result<(), FormatError> {
        let mut row = Vec::new();
        for (name, label) in &labels {
            self.put(&mut row, (*name).to_owned(), Cell::Label(label))?;
        }
        self.flatten(values, "", MAX_DEPTH, &mut row)?;
        for (cell, name) in row.into_iter().zip(&self.names) {
            match cell {
                Cell::Empty => self.grid.push(""),
                Cell::Label(label) => self.grid.push(label),
                Cell::Value(value) => match value.get().as_bytes()[0] {
                    b'n' => self.grid.push(""),
                    b'"' => {
                        let damaged = || FormatError::BrokenEscape { key: quoted(name) };
                        self.grid.push(&parse::<String>(value).ok_or_else(damaged)?);
                    }
                    b'[' => self.grid.push(&listed(value, self.words)),
                    _ => self.grid.push_number(value.get()),
                },
            }
        }
        Ok(self.grid.end_row(number)?)
    }

    /// A nested object's keys are joined to its own with a dot.
    fn flatten<'a>(
        &mut self,
        values: impl IntoIterator<Item = (String, &'a RawValue)>,
        prefix: &str,
        depth: usize,
        row: &mut Vec<Cell<'a>>,
    ) -> Result<(), FormatError> {
        for (key, value) in values {
            let name = if prefix.is_empty() { key } else { format!("{prefix}.{key}") };
            if !value.get().starts_with('{') {
                self.put(row, name, Cell::Value(value))?;
            } else if let Some(inner) = parse::<Object<'a>>(value).filter(|_| depth > 1) {
                self.flatten(inner, &name, depth - 1, row)?;
            }
        }
        Ok(())
    }

    fn put<'a>(
        &mut self,
        row: &mut Vec<Cell<'a>>,
        name: String,
        cell: Cell<'a>,
    ) -> Result<(), FormatError> {
        let column = *self.columns.entry(name).or_insert_with_key(|name| {
            self.names.push(name.clone());
            self.names.len() - 1
        });
        within(self.names.len(), MAX_KEYS, "different keys")?;
        row.resize(self.names.len(), Cell::Empty);
        row[column] = cell;
        Ok(())
    }
}

/// The texts in a list, or the tickers of the objects in it, with commas.
fn listed(list: &RawValue, words: &Vocabulary) -> String {
    let ticker = |item: Object<'_>| {
        let named = item
            .iter()
            .find(|(key, _)| words.names(key, Field::Ticker))
            .and_then(|(_, value)| parse(value));
        // Benzinga gives it as a name.
        named.or_else(|| parse::<String>(item.get("name")?).filter(|name| is_symbol(name)))
    };
    let items = parse::<Vec<&RawValue>>(list).unwrap_or_default().into_iter();
    items
        .filter_map(|item| parse(item).or_else(|| ticker(parse(item)?)))
        .collect::<Vec<String>>()
        .join(",")
}
