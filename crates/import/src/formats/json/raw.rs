//! Values that are parsed one level at a time.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::formats::error::FormatError;

/// How many levels of objects are looked into.
pub(super) const MAX_DEPTH: usize = 5;

pub(super) type Object<'a> = BTreeMap<String, &'a RawValue>;

/// The column of the key that a row is filed under. It gives the date only if the row has none.
pub(super) const INDEX: &str = "index";

pub(super) type Records<'a> = Box<dyn Iterator<Item = Result<Record<'a>, FormatError>> + 'a>;

/// One row.
#[derive(Default)]
pub(super) struct Record<'a> {
    pub values: Vec<(String, &'a RawValue)>,
    /// Columns that its place in the file gives it, such as the ticker that it is listed under.
    pub labels: Vec<(&'static str, String)>,
}

impl<'a> From<Object<'a>> for Record<'a> {
    fn from(object: Object<'a>) -> Self {
        Self { values: object.into_iter().collect(), labels: Vec::new() }
    }
}

pub(super) fn parse<'a, T: Deserialize<'a>>(value: &'a RawValue) -> Option<T> {
    serde_json::from_str(value.get()).ok()
}

pub(super) fn is_scalar(value: &RawValue) -> bool {
    !value.get().starts_with(['{', '['])
}

/// Rows that are objects, or arrays whose columns have `names` or else numbers.
pub(super) fn list<'a>(items: Vec<&'a RawValue>, names: Vec<String>) -> Records<'a> {
    Box::new(items.into_iter().map(move |item| {
        let name =
            |index: usize| names.get(index).cloned().unwrap_or_else(|| (index + 1).to_string());
        let by_position = |cells: Vec<_>| Record {
            values: (0..).map(name).zip(cells).collect(),
            labels: Vec::new(),
        };
        let record =
            parse::<Object<'a>>(item).map(Record::from).or_else(|| parse(item).map(by_position));
        record.ok_or(FormatError::RowIsNoObject)
    }))
}
