//! Finds the rows in a JSON value: listed, wrapped, keyed by ticker or by day, or stored by column.

//!
//! An object is tried as each of these in turn. Failing all, its values are searched.
//!
//! | Is | Like |
//! |---|---|
//! | One row | `{"date": "2024-01-02", "close": 5}` |
//! | `split` | `{"columns": ["close"], "index": ["2024-01-02"], "data": [[5]]}` |
//! | `by_column` | `{"t": [1704153600], "c": [5]}` |
//! | `keyed` | `{"ACME": …}` or `{"2024-01-02": …}`, in which each value is searched anew |

use std::iter::Peekable;

use serde_json::value::RawValue;

use super::by_column::{by_column, split};
use super::raw::{INDEX, MAX_DEPTH, Object, Record, Records, is_scalar, list, parse};
use crate::dates::looks_like_date;
use crate::error::{quoted, some_of};
use crate::formats::error::FormatError;
use crate::names::{Field, Vocabulary, is_one_of};
use crate::symbols::{is_likely_ticker, parse_ticker};

/// Something in a file that could be its rows.
struct Table<'a> {
    key: String,
    kind: Kind,
    records: Peekable<Records<'a>>,
}

/// The likeliest last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// It may be a list of errors.
    Empty,
    Unknown,
    /// One object, with a date and a main field.
    OneRow,
    /// Its first row has a main field.
    Rows,
}

pub(super) fn records<'a>(
    value: &'a RawValue,
    words: &Vocabulary,
) -> Result<Records<'a>, FormatError> {
    if is_scalar(value) {
        return Err(FormatError::RowIsNoObject);
    }
    Search { words }.likeliest(value, MAX_DEPTH)
}

struct Search<'w> {
    words: &'w Vocabulary,
}

impl Search<'_> {
    /// An object that holds no table is itself one row.
    fn likeliest<'a>(&self, value: &'a RawValue, depth: usize) -> Result<Records<'a>, FormatError> {
        let mut found = self.tables("", value, depth)?;
        let best = found.iter().map(|table| table.kind).max();
        found.retain(|table| Some(table.kind) == best);
        // What else a service includes is beside its `data`.
        if found.iter().any(|table| table.key == "data") && best == Some(Kind::Rows) {
            found.retain(|table| table.key == "data");
        }
        if found.len() > 1 && matches!(best, Some(Kind::Unknown | Kind::Rows)) {
            let keys = some_of(found.iter().map(|table| quoted(&table.key)), 10);
            return Err(FormatError::SeveralLists { keys });
        }
        Ok(match found.pop().filter(|table| table.kind != Kind::OneRow) {
            Some(table) => Box::new(table.records),
            None => list(vec![value], Vec::new()),
        })
    }

    fn tables<'a>(
        &self,
        key: &str,
        value: &'a RawValue,
        depth: usize,
    ) -> Result<Vec<Table<'a>>, FormatError> {
        let Some(depth) = depth.checked_sub(1) else { return Ok(Vec::new()) };
        if let Some(items) = parse::<Vec<&RawValue>>(value) {
            return Ok(self
                .listed(items, depth)?
                .map(|records| self.table(key, records))
                .into_iter()
                .collect());
        }
        let Some(object) = parse::<Object<'a>>(value) else { return Ok(Vec::new()) };
        if self.is_dated_row(&object) {
            return Ok(vec![Table {
                kind: Kind::OneRow,
                ..self.table(key, Box::new(std::iter::empty()))
            }]);
        }
        let whole = match split(&object).or_else(|| by_column(&object, self.words)) {
            None => self.keyed(&object, depth)?,
            records => records,
        };
        let mut found: Vec<_> = whole.map(|records| self.table(key, records)).into_iter().collect();
        if found.is_empty() {
            for (key, inner) in &object {
                found.extend(self.tables(key, inner, depth)?);
            }
        }
        Ok(found.into_iter().map(|table| self.with_labels_of(&object, table)).collect())
    }

    fn table<'a>(&self, key: &str, records: Records<'a>) -> Table<'a> {
        let mut records = records.peekable();
        let kind = match records.peek() {
            None => Kind::Empty,
            Some(Ok(row))
                if row.values.iter().any(|(key, value)| {
                    self.words.names_a_main_field(key) || self.is_a_row(value)
                }) =>
            {
                Kind::Rows
            }
            Some(_) => Kind::Unknown,
        };
        Table { key: key.to_owned(), kind, records }
    }

    /// A list of rows, or of objects that each wrap some. `None` for a list of plain values.
    fn listed<'a>(
        &self,
        items: Vec<&'a RawValue>,
        depth: usize,
    ) -> Result<Option<Records<'a>>, FormatError> {
        let Some(first) = items.first() else { return Ok(Some(list(items, Vec::new()))) };
        let is_wrapper = parse(first).is_some_and(|object| !self.has_main_field(&object))
            && self.tables("", first, depth)?.iter().map(|table| table.kind).max()
                == Some(Kind::Rows)
            && !self.nests_a_row(first);
        if is_wrapper {
            return joined(items.iter().map(|item| self.likeliest(item, depth))).map(Some);
        }
        Ok((!is_scalar(first)).then(|| list(items, Vec::new())))
    }

    /// As a post from Reddit does, whatever lists it has beside.
    fn nests_a_row(&self, value: &RawValue) -> bool {
        let mut inner = parse::<Object<'_>>(value).into_iter().flat_map(Object::into_values);
        inner.any(|value| self.is_a_row(value))
    }

    fn is_a_row(&self, value: &RawValue) -> bool {
        parse(value).is_some_and(|object| self.is_dated_row(&object))
    }

    fn is_dated_row(&self, object: &Object<'_>) -> bool {
        self.has_main_field(object) && self.scalar(object, Field::Date).is_some()
    }

    /// An object whose keys are tickers, days, or the numbers of its rows.
    fn keyed<'a>(
        &self,
        object: &Object<'a>,
        depth: usize,
    ) -> Result<Option<Records<'a>>, FormatError> {
        let all = |test: &dyn Fn(&str, &RawValue) -> bool| {
            !object.is_empty() && object.iter().all(|(key, value)| test(key, value))
        };
        let has_chosen = object.keys().any(|key| self.words.is_chosen_ticker(key));
        let is_ticker =
            |key: &str| is_likely_ticker(key) || has_chosen && parse_ticker(key).is_ok();
        // A status may stand beside the tickers, and a ticker without rows may be null.
        let is_by_ticker = all(&|key, value| is_ticker(key) || is_scalar(value))
            && !all(&|_, value| is_scalar(value));
        let column = if is_by_ticker {
            "ticker"
        } else if all(&|key, value| {
            looks_like_date(key) || key.parse::<u64>().is_ok() && value.get().starts_with('{')
        }) {
            INDEX
        } else {
            return Ok(None);
        };
        let under = |(key, value): (&String, &&'a RawValue)| {
            let plain = parse::<Vec<&RawValue>>(value).unwrap_or_else(|| vec![value]);
            let is_text = self.words.table.text().is_some();
            let records = if column == INDEX
                && plain.iter().all(|it| is_scalar(it))
                && (is_text || plain.len() == 1)
            {
                let name = self.words.own_name(self.words.main_fields()[0]);
                Box::new(
                    plain
                        .into_iter()
                        .map(move |value| Ok(Object::from([(name.to_owned(), value)]).into())),
                )
            } else {
                self.likeliest(value, depth)?
            };
            Ok(labelled(records, vec![(column, key.clone())]))
        };
        joined(object.iter().filter(|(_, value)| !is_by_ticker || !is_scalar(value)).map(under))
            .map(Some)
    }

    /// A ticker, a day or a zone beside a table, or in its metadata, is that of rows without their own.
    fn with_labels_of<'a>(&self, object: &Object<'a>, mut table: Table<'a>) -> Table<'a> {
        let meta = object
            .iter()
            .find(|(key, _)| is_one_of(key, "meta metadata"))
            .and_then(|(_, value)| parse(value));
        let text = |field| {
            let value = self
                .scalar(object, field)
                .or_else(|| self.scalar(meta.as_ref().filter(|_| field != Field::Date)?, field));
            // A `code` of "200" or "OK" is a status.
            parse::<String>(value?)
                .filter(|text| !is_one_of(text, "ok success"))
                .filter(|text| text.len() > 3 || text.contains(char::is_alphabetic))
        };
        let Some(Ok(first)) = table.records.peek() else { return table };
        let is_wanted = |(field, column): &(Field, &str)| {
            !first.values.iter().any(|(key, _)| self.words.names(key, *field))
                && !first.labels.iter().any(|(other, _)| other == column)
        };
        let wanted = [(Field::Ticker, "ticker"), (Field::Date, INDEX), (Field::Zone, "zone")]
            .into_iter()
            .filter(is_wanted);
        let labels = wanted.filter_map(|(field, column)| Some((column, text(field)?))).collect();
        Table { records: labelled(Box::new(table.records), labels).peekable(), ..table }
    }

    fn has_main_field(&self, object: &Object<'_>) -> bool {
        self.words.main_fields().iter().any(|field| self.scalar(object, *field).is_some())
    }

    fn scalar<'a>(&self, object: &Object<'a>, field: Field) -> Option<&'a RawValue> {
        object
            .iter()
            .find(|(key, value)| is_scalar(value) && self.words.names(key, field))
            .map(|(_, value)| *value)
    }
}

fn labelled<'a>(records: Records<'a>, labels: Vec<(&'static str, String)>) -> Records<'a> {
    // Of two with one name the later is written last, and that is the nearer to the row.
    Box::new(records.map(move |row| {
        row.map(|row| Record { labels: [labels.clone(), row.labels].concat(), ..row })
    }))
}

fn joined<'a>(
    parts: impl Iterator<Item = Result<Records<'a>, FormatError>>,
) -> Result<Records<'a>, FormatError> {
    Ok(Box::new(parts.collect::<Result<Vec<_>, _>>()?.into_iter().flatten()))
}
