use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::fields::{Fields, Invalid, read};

/// A quote for one unit, or a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("required" = ["price"]), transform = allow_metadata)]
pub struct AuctionAction {
    /// A whole price within your limit. It replaces your earlier quote, which null leaves as it is.
    // With a reader named, serde takes no missing key for a null.
    #[serde(deserialize_with = "Option::deserialize")]
    #[schemars(with = "Option<u32>", range(min = 1))]
    pub price: Option<u32>,
}

/// OpenEnv's clients add it to every action.
fn allow_metadata(schema: &mut Schema) {
    if let Some(properties) = schema.get_mut("properties") {
        properties["metadata"] = json!({"description": "Accepted and not used.", "type": "object"});
    }
}

impl AuctionAction {
    pub const PASS: Self = Self { price: None };

    /// A pass must be said, or an action of another game would count as one.
    pub fn from_json(value: &Value) -> Result<Self, Invalid> {
        const ALLOWED: &str = "must be a whole number of 1 or more, or null to pass";
        let mut fields = Fields::of(value)?;
        let price = fields.optional("price", |price| {
            let whole = read::integer(1..=u64::MAX)(price).ok().filter(|_| !price.is_boolean());
            // One that is too high is refused by the episode, which knows what it allows.
            let whole = whole.map(|whole| u32::try_from(whole).unwrap_or(u32::MAX));
            whole.ok_or_else(|| Invalid::value("value_error", ALLOWED, price.clone()))
        });
        if value.get("price").is_none() {
            fields.refuse(
                Invalid::value("missing", format!("is required, and {ALLOWED}"), Value::Null)
                    .under("price"),
            );
        }
        fields.optional("metadata", Fields::of);
        fields.refuse_unknown();
        fields.finish(Self { price })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the action is not like quote(97) or pass()")]
pub struct ParseQuoteError;

/// One word of a log line: `quote(97)` or `pass()`.
impl fmt::Display for AuctionAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.price {
            Some(price) => write!(f, "quote({price})"),
            None => f.write_str("pass()"),
        }
    }
}

impl FromStr for AuctionAction {
    type Err = ParseQuoteError;

    fn from_str(text: &str) -> Result<Self, ParseQuoteError> {
        let quoted = || text.strip_prefix("quote(")?.strip_suffix(')')?.parse().ok();
        match text {
            "pass()" => Ok(Self::PASS),
            _ => Ok(Self { price: Some(quoted().ok_or(ParseQuoteError)?) }),
        }
    }
}
