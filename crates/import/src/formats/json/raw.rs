//! Values that are parsed one level at a time.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

/// How many levels of objects are looked into.
pub(super) const MAX_DEPTH: usize = 5;

pub(super) type Object<'a> = BTreeMap<String, &'a RawValue>;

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
