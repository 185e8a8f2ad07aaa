//! What is declared about a reset option.

use std::convert::identity;
use std::ops::RangeInclusive;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::fields::{Invalid, read};

#[derive(Clone, Debug, PartialEq)]
pub struct OptionSpec {
    pub name: &'static str,
    pub help: &'static str,
    pub allowed: Allowed,
    pub default: Option<Value>,
    /// The page has a field for each option that has a label.
    pub label: Option<&'static str>,
}

/// The values that an option takes.
#[derive(Clone, Debug, PartialEq)]
pub enum Allowed {
    Text,
    /// A list of texts, which a flag separates by commas.
    Names,
    Flag,
    Integer(RangeInclusive<u64>),
    Number(RangeInclusive<f64>),
    OneOf(&'static [&'static str]),
}

impl Allowed {
    pub(crate) fn is_numeric(&self) -> bool {
        matches!(self, Self::Integer(_) | Self::Number(_))
    }

    pub(crate) fn read<T: DeserializeOwned>(self, value: &Value) -> Result<T, Invalid> {
        let checked: Value = match self {
            Self::Text => read::name(value)?.into(),
            Self::Names => read::list(read::name)(value)?.into(),
            Self::Flag => read::boolean(value)?.into(),
            Self::Integer(range) => read::integer(range)(value)?.into(),
            Self::Number(range) => read::number(range)(value)?.into(),
            Self::OneOf(words) => read::one_of(words, identity)(value)?.into(),
        };
        read::with_serde(&checked)
    }
}

impl OptionSpec {
    /// Adds to the option's JSON Schema what its Rust type does not say.
    pub(crate) fn describe(&self, schema: &mut Value) {
        match &self.allowed {
            Allowed::Text => schema["maxLength"] = read::MAX_NAME_CHARS.into(),
            Allowed::Integer(range) => {
                schema["minimum"] = (*range.start()).into();
                // Few readers of JSON could hold the type's own limit.
                if *range.end() < u64::MAX {
                    schema["maximum"] = (*range.end()).into();
                }
            }
            Allowed::Number(range) => {
                schema["minimum"] = (*range.start()).into();
                schema["maximum"] = (*range.end()).into();
            }
            Allowed::Names | Allowed::Flag | Allowed::OneOf(_) => {}
        }
        if let Some(default) = &self.default {
            schema["default"] = default.clone();
        }
        if let Some(label) = self.label {
            schema["title"] = label.into();
        }
    }
}
