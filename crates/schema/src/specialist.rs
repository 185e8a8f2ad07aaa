//! The names of a council's seats.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::str::FromStr;
use std::sync::{Mutex, PoisonError};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

const LONGEST_NAME: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Specialist {
    ChartPattern,
    SeasonalTrend,
    Indicator,
    News,
    ForumSentiment,
    PeerCommodity,
    Geopolitics,
    /// A seat that a council's file adds. No other council has one.
    Added(SeatName),
}

/// Made by parsing a [`Specialist`]. It is safe in a path, a prompt, a log line and JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SeatName(&'static str);

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "a seat's name must be a lower-case letter and then such letters, digits or _, \
     {LONGEST_NAME} at most"
)]
pub struct BadSeatName;

impl Specialist {
    /// The built-in seven, in vote order.
    pub const ALL: [Self; 7] = [
        Self::ChartPattern,
        Self::SeasonalTrend,
        Self::Indicator,
        Self::News,
        Self::ForumSentiment,
        Self::PeerCommodity,
        Self::Geopolitics,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::ChartPattern => "chart_pattern",
            Self::SeasonalTrend => "seasonal_trend",
            Self::Indicator => "indicator",
            Self::News => "news",
            Self::ForumSentiment => "forum_sentiment",
            Self::PeerCommodity => "peer_commodity",
            Self::Geopolitics => "geopolitics",
            Self::Added(SeatName(name)) => name,
        }
    }

    pub fn is_built_in(self) -> bool {
        !matches!(self, Self::Added(_))
    }
}

impl FromStr for Specialist {
    type Err = BadSeatName;

    fn from_str(name: &str) -> Result<Self, BadSeatName> {
        if let Some(built_in) = Self::ALL.into_iter().find(|seat| seat.as_str() == name) {
            return Ok(built_in);
        }
        let is_plain = name.len() <= LONGEST_NAME
            && name.starts_with(|c: char| c.is_ascii_lowercase())
            && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_'));
        is_plain.then(|| Self::Added(SeatName(intern(name)))).ok_or(BadSeatName)
    }
}

/// Each name is kept once, for the life of the process, so that a `Specialist` can be `Copy`.
/// No request to the server holds one.
fn intern(name: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    let kept = names.get(name).copied().unwrap_or_else(|| String::leak(name.to_owned()));
    names.insert(kept);
    kept
}

impl Serialize for Specialist {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Specialist {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

impl JsonSchema for Specialist {
    fn schema_name() -> Cow<'static, str> {
        "Specialist".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "One of the built-in seven, unless the council's file adds a seat.",
            "type": "string",
            "pattern": "^[a-z][a-z0-9_]*$",
            "examples": Self::ALL,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_one_seat_and_can_be_nothing_else() {
        assert_eq!("news".parse(), Ok(Specialist::News));
        assert_eq!("value_2".parse::<Specialist>(), "value_2".to_owned().parse());
        assert_eq!("value_2".parse().map(Specialist::as_str), Ok("value_2"));
        for name in ["", "News", "2nd", "_a", "a b", "../a", "a\"", "é", &"a".repeat(33)] {
            assert_eq!(name.parse::<Specialist>(), Err(BadSeatName), "{name}");
        }
    }
}
