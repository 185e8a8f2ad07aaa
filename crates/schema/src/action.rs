use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::fields::{Fields, Invalid, read};

/// The largest count that every JSON reader holds exactly.
pub const MAX_QUANTITY: u64 = (1 << 53) - 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[derive(strum::VariantArray, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Side {
    Buy,
    Sell,
    #[default]
    Hold,
}

crate::list_variants!(Side);

/// An order for whole shares.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Order {
    /// Whether it buys, sells or does nothing.
    pub side: Side,
    /// Whole shares; 0 if left out. An order of 0 is a hold.
    #[serde(default)]
    pub quantity: u64,
}

impl Order {
    pub const HOLD: Self = Self { side: Side::Hold, quantity: 0 };

    pub fn buy(quantity: u64) -> Self {
        Self { side: Side::Buy, quantity }
    }

    pub fn sell(quantity: u64) -> Self {
        Self { side: Side::Sell, quantity }
    }

    /// The order that moves `position` to `weight` of `value`, in whole shares rounded down.
    #[inline]
    pub fn toward_weight(weight: f64, value: f64, price: f64, position: u64) -> Self {
        // Without the nudge, rounding error could make a fully invested account sell one share.
        let target = (weight * value / price * (1.0 + 1e-14)) as u64;
        if target > position { Self::buy(target - position) } else { Self::sell(position - target) }
    }

    /// The largest feasible part of this order, or a plain hold if there is none.
    #[must_use]
    #[inline]
    pub fn capped(self, max_buy: u64, position: u64) -> Self {
        let quantity = match self.side {
            Side::Buy => self.quantity.min(max_buy),
            Side::Sell => self.quantity.min(position),
            Side::Hold => 0,
        };
        if quantity == 0 { Self::HOLD } else { Self { side: self.side, quantity } }
    }

    pub(crate) fn read(fields: &mut Fields<'_>) -> Self {
        let side = fields.required("side", read::one_of(&Side::ALL, Side::as_str));
        let quantity = fields.optional("quantity", read::integer(0..=MAX_QUANTITY));
        Self { side, quantity: quantity.unwrap_or(0) }
    }
}

/// As it stands in a log line: `buy(10)`.
impl fmt::Display for Order {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut digits = itoa::Buffer::new();
        let parts = [self.side.as_str(), "(", digits.format(self.quantity), ")"];
        parts.into_iter().try_for_each(|part| f.write_str(part))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the action is not like buy(10)")]
pub struct ParseOrderError;

impl FromStr for Order {
    type Err = ParseOrderError;

    fn from_str(text: &str) -> Result<Self, ParseOrderError> {
        let parse = || {
            let (side, quantity) = text.strip_suffix(')')?.split_once('(')?;
            Some(Self {
                side: side.parse().ok()?,
                quantity: quantity.parse().ok().filter(|quantity| *quantity <= MAX_QUANTITY)?,
            })
        };
        parse().ok_or(ParseOrderError)
    }
}

/// What an agent does at a bar.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum TradeAction {
    Order(Order),
    /// The share of the portfolio's value to hold in the stock, from 0 to 1.
    Weight {
        target_weight: f64,
    },
}

/// Stocker 0.1 ignores an action's unknown keys, and OpenEnv refuses them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnknownKeys {
    Ignore,
    Refuse,
}

impl TradeAction {
    pub fn from_json(value: &Value, unknown_keys: UnknownKeys) -> Result<Self, Invalid> {
        let mut fields = Fields::of(value)?;
        let by_weight = fields.has("target_weight");
        if by_weight && (fields.has("side") || fields.has("quantity")) {
            let msg = "give either target_weight or side and quantity, not both";
            return Err(Invalid::field("target_weight", msg, value.clone()));
        }
        if !by_weight && !fields.has("side") {
            let msg = "is required (buy, sell or hold), unless target_weight is given";
            return Err(Invalid::value("missing", msg, value.clone()).under("side"));
        }
        let action = if by_weight {
            fields.optional("side", Ok);
            fields.optional("quantity", Ok);
            Self::Weight {
                target_weight: fields.required("target_weight", read::number(0.0..=1.0)),
            }
        } else {
            fields.optional("target_weight", Ok);
            Self::Order(Order::read(&mut fields))
        };
        if unknown_keys == UnknownKeys::Refuse {
            fields.optional("metadata", Fields::of);
            fields.refuse_unknown();
        }
        fields.finish(action)
    }

    /// Holds an action that was built in code to the bounds that JSON is held to.
    pub fn check(self) -> Result<(), Invalid> {
        match self {
            Self::Order(Order { quantity: 0..=MAX_QUANTITY, .. }) => Ok(()),
            Self::Weight { target_weight: 0.0..=1.0 } => Ok(()),
            Self::Order(Order { quantity, .. }) => {
                Err(Invalid::field("quantity", format!("must be at most {MAX_QUANTITY}"), quantity))
            }
            Self::Weight { target_weight } => {
                Err(Invalid::field("target_weight", "must be a number from 0 to 1", target_weight))
            }
        }
    }
}

impl<'de> Deserialize<'de> for TradeAction {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Self::from_json(&Value::deserialize(input)?, UnknownKeys::Refuse)
            .map_err(serde::de::Error::custom)
    }
}

impl From<Order> for TradeAction {
    fn from(order: Order) -> Self {
        Self::Order(order)
    }
}

// One flat object rather than a union, since tools build forms and prompts from `properties`.
impl JsonSchema for TradeAction {
    fn schema_name() -> Cow<'static, str> {
        "TradeAction".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "Either side and quantity, or target_weight.",
            "type": "object",
            "properties": {
                "side": {"description": "What to do today.", "type": "string", "enum": Side::ALL},
                "quantity": {
                    "description": "Whole shares; 0 if left out.",
                    "type": "integer", "minimum": 0, "maximum": MAX_QUANTITY,
                },
                "target_weight": {
                    "description": "The share of the portfolio's value to hold in the stock.",
                    "type": "number", "minimum": 0, "maximum": 1,
                },
                "metadata": {"description": "Accepted and not used.", "type": "object"},
            },
            "oneOf": [{"required": ["side"]}, {"required": ["target_weight"]}],
            "dependentRequired": {"quantity": ["side"]},
            "examples": [{"side": "buy", "quantity": 10}, {"target_weight": 0.5}],
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn reads_both_forms_with_the_old_coercions() {
        let cases = [
            (json!({"side": "buy", "quantity": "3"}), Order::buy(3).into()),
            (json!({"side": "buy", "quantity": 2.0}), Order::buy(2).into()),
            (json!({"side": "sell", "quantity": true}), Order::sell(1).into()),
            (json!({"side": "sell", "note": 1}), Order::sell(0).into()),
            (json!({"side": null, "target_weight": 1}), TradeAction::Weight { target_weight: 1.0 }),
        ];
        for (input, expected) in cases {
            assert_eq!(TradeAction::from_json(&input, UnknownKeys::Ignore), Ok(expected));
        }
    }

    #[test]
    fn a_refusal_names_the_field() {
        let cases = [
            (json!({"side": "short"}), "side", "literal_error"),
            (json!({"quantity": 1}), "side", "missing"),
            (json!({"side": "buy", "quantity": -1}), "quantity", "greater_than_equal"),
            (json!({"side": "buy", "quantity": 1.5}), "quantity", "int_from_float"),
            (json!({"side": "buy", "quantity": 1e30}), "quantity", "less_than_equal"),
            (json!({"side": "buy", "quantity": [1]}), "quantity", "int_parsing"),
            (json!({"target_weight": 1.01}), "target_weight", "less_than_equal"),
            (json!({"target_weight": "NaN"}), "target_weight", "float_parsing"),
            (json!({"side": "buy", "target_weight": 1}), "target_weight", "value_error"),
            (json!({"side": "buy", "qty": 1, "metadata": {}}), "qty", "extra_forbidden"),
        ];
        for (input, field, kind) in cases {
            let Invalid(errors) = TradeAction::from_json(&input, UnknownKeys::Refuse).unwrap_err();
            let found: Vec<_> =
                errors.iter().map(|e| (e.loc[0].as_str(), e.kind.as_str())).collect();
            assert_eq!(found, [(field, kind)], "{input}");
        }
    }

    #[test]
    fn a_full_weight_never_sells() {
        for position in 1..5000 {
            let price = 195.610_000_610_351_56;
            let order = Order::toward_weight(1.0, position as f64 * price, price, position);
            assert_eq!(order.quantity, 0);
        }
    }
}
