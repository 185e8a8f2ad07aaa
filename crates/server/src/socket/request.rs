//! Reads what a client sends over OpenEnv's socket.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use stocker_schema::Invalid;

use super::failure::Failure;

const FIELDS: [&str; 2] = ["type", "data"];

pub(super) enum Request {
    Reset(Option<Value>),
    Step(Value),
    Mcp(Value),
    State,
    Close,
}

/// It is not read as a `Value`, whose map would cost more than the trade does.
#[derive(Deserialize)]
struct Message<'a> {
    #[serde(rename = "type", borrow)]
    kind: Option<&'a RawValue>,
    data: Option<Value>,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(variant_identifier, rename_all = "lowercase")]
enum Kind {
    Reset,
    Step,
    Mcp,
    State,
    Close,
}

impl Request {
    pub fn read(text: &str) -> Result<Self, Failure> {
        let Message { kind, mut data, mut unknown } =
            serde_json::from_str(text).map_err(|error| unreadable(text, error))?;
        let kind = kind.and_then(|kind| serde_json::from_str(kind.get()).ok());
        let kind = kind.ok_or(Failure::UnknownType)?;
        let mut known = &FIELDS[..];
        if matches!(kind, Kind::State | Kind::Close) {
            known = &FIELDS[..1];
            unknown.extend(data.take().map(|data| ("data".to_owned(), data)));
        }
        let request = match kind {
            Kind::Reset => Some(Self::Reset(data)),
            Kind::Step => data.map(Self::Step),
            Kind::Mcp => data.map(Self::Mcp),
            Kind::State => Some(Self::State),
            Kind::Close => Some(Self::Close),
        };
        let extra = Invalid::unknown(unknown.iter(), known);
        match request {
            Some(request) if extra.0.is_empty() => Ok(request),
            Some(_) => Err(extra.into()),
            None => Err(Invalid([Invalid::missing("data").0, extra.0].concat()).into()),
        }
    }
}

/// OpenEnv closes the socket on JSON that is no object, but not on text that is no JSON.
fn unreadable(text: &str, error: serde_json::Error) -> Failure {
    match serde_json::from_str::<Value>(text) {
        Ok(Value::Object(_)) => Failure::InvalidJson(error),
        Ok(_) => Failure::Session("a message must be a JSON object"),
        Err(error) => Failure::InvalidJson(error),
    }
}
