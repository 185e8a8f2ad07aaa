//! Reads JSON objects field by field, so that one refusal can name everything that is wrong.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use smallvec::SmallVec;

use crate::text::one_line;

/// One refused field, in the shape that FastAPI clients know.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FieldError {
    /// The kind of mistake, such as `missing`, `value_error` or `extra_forbidden`.
    #[serde(rename = "type")]
    pub kind: String,
    /// The path to the field.
    pub loc: Vec<String>,
    /// What is allowed.
    pub msg: String,
    /// What was sent.
    pub input: Value,
}

/// Why some input was refused.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Invalid(pub Vec<FieldError>);

impl Invalid {
    /// A refusal of a whole value.
    pub fn value(kind: &str, msg: impl Into<String>, input: impl Into<Value>) -> Self {
        let (kind, msg, input) = (kind.to_owned(), msg.into(), input.into());
        Self(vec![FieldError { kind, loc: Vec::new(), msg, input }])
    }

    /// A refusal of one field's value.
    pub fn field(name: &str, msg: impl Into<String>, input: impl Into<Value>) -> Self {
        Self::value("value_error", msg, input).under(name)
    }

    pub fn missing(name: &str) -> Self {
        Self::value("missing", "is required", Value::Null).under(name)
    }

    /// A refusal of each of `members`, none of which is among the `known` fields.
    pub fn unknown<'a>(
        members: impl Iterator<Item = (&'a String, &'a Value)>,
        known: &[&str],
    ) -> Self {
        let refuse = |(key, value): (&String, &Value)| {
            let msg = format!("is not a known field; the fields are {}", known.join(", "));
            Self::value("extra_forbidden", msg, value.clone()).under(key).0
        };
        Self(members.flat_map(refuse).collect())
    }

    /// The same refusal, seen from the enclosing value.
    #[must_use]
    pub fn under(mut self, parent: &str) -> Self {
        for error in &mut self.0 {
            error.loc.insert(0, parent.to_owned());
        }
        self
    }
}

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = self.0.iter().map(|error| match error.loc.as_slice() {
            [] => error.msg.clone(),
            path => format!("{}: {}", path.join("."), error.msg),
        });
        f.write_str(&one_line(&parts.collect::<Vec<_>>().join("; ")))
    }
}

impl std::error::Error for Invalid {}

/// A JSON object being read. `null` counts as absent, because typed clients send unset fields so.
pub struct Fields<'a> {
    object: &'a Map<String, Value>,
    known: SmallVec<[&'static str; 8]>,
    errors: Vec<FieldError>,
}

impl<'a> Fields<'a> {
    pub fn of(value: &'a Value) -> Result<Self, Invalid> {
        let not_an_object = || Invalid::value("dict_type", "must be a JSON object", value.clone());
        let object = value.as_object().ok_or_else(not_an_object)?;
        Ok(Self { object, known: SmallVec::new(), errors: Vec::new() })
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// Objects are small, so looking through one is quicker than hashing the name.
    fn get(&self, name: &str) -> Option<&'a Value> {
        let (_, value) = self.object.iter().find(|(key, _)| *key == name)?;
        Some(value).filter(|value| !value.is_null())
    }

    /// `None` if the field is absent or refused; `finish` reports the refusal.
    pub fn optional<T>(
        &mut self,
        name: &'static str,
        read: impl FnOnce(&'a Value) -> Result<T, Invalid>,
    ) -> Option<T> {
        self.known.push(name);
        let value = self.get(name)?;
        read(value).map_err(|invalid| self.refuse(invalid.under(name))).ok()
    }

    /// A placeholder if the field is absent or refused; `finish` then fails.
    pub fn required<T: Default>(
        &mut self,
        name: &'static str,
        read: impl FnOnce(&'a Value) -> Result<T, Invalid>,
    ) -> T {
        if !self.has(name) {
            self.refuse(Invalid::missing(name));
        }
        self.optional(name, read).unwrap_or_default()
    }

    pub fn refuse(&mut self, invalid: Invalid) {
        self.errors.extend(invalid.0);
    }

    /// The keys that nothing has asked for.
    pub fn unknown(&self) -> impl Iterator<Item = &'a String> {
        self.object.keys().filter(|key| !self.known.contains(&key.as_str()))
    }

    pub fn refuse_unknown(&mut self) {
        let members = self.unknown().map(|key| (key, &self.object[key]));
        self.refuse(Invalid::unknown(members, &self.known));
    }

    pub fn finish<T>(self, value: T) -> Result<T, Invalid> {
        if self.errors.is_empty() { Ok(value) } else { Err(Invalid(self.errors)) }
    }
}

/// Readers for [`Fields`]. Like Stocker 0.1, they take `"3"`, `3.0` and `true` for an integer.
pub mod read {
    use std::ops::RangeInclusive;

    use serde::de::DeserializeOwned;
    use serde_json::Value;

    use super::Invalid;

    pub(crate) const MAX_NAME_CHARS: usize = 255;

    /// A whole value, as its `Deserialize` reads it. A refusal names the field at fault.
    pub fn with_serde<T: DeserializeOwned>(value: &Value) -> Result<T, Invalid> {
        serde_path_to_error::deserialize(value).map_err(|error| {
            let invalid = Invalid::value("value_error", error.inner().to_string(), value.clone());
            error.path().iter().rfold(invalid, |invalid, part| invalid.under(&part.to_string()))
        })
    }

    pub fn integer(range: RangeInclusive<u64>) -> impl Fn(&Value) -> Result<u64, Invalid> {
        move |value| {
            let exact = value.as_u64().or_else(|| value.as_str()?.trim().parse().ok());
            let loose = float(value).or_else(|| value.as_bool().map(f64::from));
            let kind = match (exact, loose) {
                (Some(number), _) if range.contains(&number) => return Ok(number),
                (_, None) => "int_parsing",
                (_, Some(number)) if number.fract() != 0.0 => "int_from_float",
                (_, Some(number)) if number < *range.start() as f64 => "greater_than_equal",
                (None, Some(number)) if number <= *range.end() as f64 => return Ok(number as u64),
                _ => "less_than_equal",
            };
            let msg = format!("must be a whole number from {} to {}", range.start(), range.end());
            Err(Invalid::value(kind, msg, value.clone()))
        }
    }

    pub fn number(range: RangeInclusive<f64>) -> impl Fn(&Value) -> Result<f64, Invalid> {
        move |value| {
            let kind = match float(value) {
                Some(number) if range.contains(&number) => return Ok(number),
                Some(number) if number < *range.start() => "greater_than_equal",
                Some(_) => "less_than_equal",
                None => "float_parsing",
            };
            let msg = format!("must be a number from {} to {}", range.start(), range.end());
            Err(Invalid::value(kind, msg, value.clone()))
        }
    }

    pub fn finite(value: &Value) -> Result<f64, Invalid> {
        float(value)
            .ok_or_else(|| Invalid::value("float_parsing", "must be a number", value.clone()))
    }

    pub fn boolean(value: &Value) -> Result<bool, Invalid> {
        let refusal = || Invalid::value("bool_type", "must be true or false", value.clone());
        value.as_bool().ok_or_else(refusal)
    }

    /// An id or a name: text of at most 255 characters.
    pub fn name(value: &Value) -> Result<String, Invalid> {
        let refusal = |kind| {
            Invalid::value(
                kind,
                format!("must be text of at most {MAX_NAME_CHARS} characters"),
                value.clone(),
            )
        };
        match value.as_str() {
            Some(text) if text.chars().count() <= MAX_NAME_CHARS => Ok(text.to_owned()),
            Some(_) => Err(refusal("string_too_long")),
            None => Err(refusal("string_type")),
        }
    }

    pub fn one_of<T: Copy>(
        choices: &[T],
        spelling: fn(T) -> &'static str,
    ) -> impl Fn(&Value) -> Result<T, Invalid> {
        move |value| {
            let mut choices = choices.iter().copied();
            let allowed = choices.clone().map(spelling);
            choices.find(|choice| value.as_str() == Some(spelling(*choice))).ok_or_else(|| {
                let msg = format!("must be one of {}", allowed.collect::<Vec<_>>().join(", "));
                Invalid::value("literal_error", msg, value.clone())
            })
        }
    }

    /// Stops at the first bad item, so that a refusal stays small.
    pub fn list<T>(
        item: impl Fn(&Value) -> Result<T, Invalid>,
    ) -> impl Fn(&Value) -> Result<Vec<T>, Invalid> {
        move |value| {
            let not_a_list = || Invalid::value("list_type", "must be a list", value.clone());
            let items = value.as_array().ok_or_else(not_a_list)?.iter().enumerate();
            items.map(|(at, value)| item(value).map_err(|e| e.under(&at.to_string()))).collect()
        }
    }

    fn float(value: &Value) -> Option<f64> {
        let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())?;
        number.is_finite().then_some(number)
    }
}
