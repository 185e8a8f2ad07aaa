use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::action::{MAX_QUANTITY, Side};
use crate::fields::{Fields, Invalid, read};
use crate::mandate::Mode;

/// What an agent does with a portfolio at a close.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PortfolioAction {
    #[serde(flatten)]
    pub trades: Trades,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Trades {
    /// Shares of the portfolio's value, negative for a short. A stock that is left out is closed.
    Weights { target_weights: BTreeMap<String, f64> },
    /// At most one for each stock. With none, the portfolio is held.
    Orders { orders: Vec<StockOrder> },
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StockOrder {
    pub ticker: String,
    pub side: Side,
    pub quantity: f64,
}

impl StockOrder {
    /// Negative for a sale.
    pub fn shares(&self) -> f64 {
        match self.side {
            Side::Buy => self.quantity,
            Side::Sell => -self.quantity,
            Side::Hold => 0.0,
        }
    }

    fn read(value: &Value) -> Result<Self, Invalid> {
        let mut fields = Fields::of(value)?;
        let ticker = fields.required("ticker", read::name);
        let side = fields.required("side", read::one_of(&Side::ALL, Side::as_str));
        let shares = read::number(0.0..=MAX_QUANTITY as f64);
        let quantity = match side {
            Side::Hold => fields.optional("quantity", shares).unwrap_or(0.0),
            Side::Buy | Side::Sell => fields.required("quantity", shares),
        };
        fields.refuse_unknown();
        fields.finish(Self { ticker, side, quantity })
    }
}

impl From<Trades> for PortfolioAction {
    fn from(trades: Trades) -> Self {
        Self { trades, mode: None }
    }
}

impl PortfolioAction {
    pub const HOLD: Self = Self { trades: Trades::Orders { orders: Vec::new() }, mode: None };

    #[must_use]
    pub fn declaring(self, mode: Option<Mode>) -> Self {
        Self { mode, ..self }
    }

    /// Weights of 0 are left out, which means the same.
    pub fn weights<'a>(weights: impl IntoIterator<Item = (&'a str, f64)>) -> Self {
        let held = weights.into_iter().filter(|(_, weight)| *weight != 0.0);
        let target_weights = held.map(|(ticker, weight)| (ticker.to_owned(), weight)).collect();
        Trades::Weights { target_weights }.into()
    }

    /// Reads its form. Whether its stocks and sizes are allowed is for the episode to say.
    pub fn from_json(value: &Value) -> Result<Self, Invalid> {
        let mut fields = Fields::of(value)?;
        if fields.has("target_weights") == fields.has("orders") {
            let (kind, msg) = if fields.has("orders") {
                ("value_error", "give either target_weights or orders, not both")
            } else {
                ("missing", r#"is required, as in {"AAPL": 0.5}, unless orders is given"#)
            };
            return Err(Invalid::value(kind, msg, value.clone()).under("target_weights"));
        }
        let weights = fields.optional("target_weights", read_weights);
        let orders = fields.optional("orders", read::list(StockOrder::read)).unwrap_or_default();
        let mode = fields.optional("mode", read::one_of(&Mode::ALL, Mode::as_str));
        fields.optional("metadata", Fields::of);
        fields.refuse_unknown();
        let trades = match weights {
            Some(target_weights) => Trades::Weights { target_weights },
            None => Trades::Orders { orders },
        };
        fields.finish(Self { trades, mode })
    }
}

fn read_weights(value: &Value) -> Result<BTreeMap<String, f64>, Invalid> {
    let msg = "must be an object from tickers to weights";
    let weights =
        value.as_object().ok_or_else(|| Invalid::value("dict_type", msg, value.clone()))?;
    let weight = |(ticker, weight): (&String, &Value)| {
        Ok((ticker.clone(), read::finite(weight).map_err(|invalid| invalid.under(ticker))?))
    };
    weights.iter().map(weight).collect()
}

impl<'de> Deserialize<'de> for PortfolioAction {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Self::from_json(&Value::deserialize(input)?).map_err(serde::de::Error::custom)
    }
}

// One flat object rather than a union, since tools build forms and prompts from `properties`.
impl JsonSchema for PortfolioAction {
    fn schema_name() -> Cow<'static, str> {
        "PortfolioAction".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "Either target_weights or orders.",
            "type": "object",
            "properties": {
                "target_weights": {
                    "description": "By ticker, the share of the portfolio's value to hold; negative for a short. A stock that is left out is closed.",
                    "type": "object", "additionalProperties": {"type": "number"},
                },
                "orders": {
                    "description": "At most one for each stock, with a ticker, a side and a quantity. An empty list holds.",
                    "type": "array",
                    "items": {
                        "type": "object",
                        "properties": {
                            "ticker": {"type": "string"},
                            "side": {"type": "string", "enum": Side::ALL},
                            "quantity": {
                                "description": "Shares; whole ones unless the episode is fractional.",
                                "type": "number", "minimum": 0, "maximum": MAX_QUANTITY,
                            },
                        },
                        "required": ["ticker", "side", "quantity"],
                    },
                },
                "mode": {
                    "description": "What you are doing for the client, if there is one. It changes no trade.",
                    "type": "string", "enum": Mode::ALL,
                },
                "metadata": {"description": "Accepted and not used.", "type": "object"},
            },
            "oneOf": [{"required": ["target_weights"]}, {"required": ["orders"]}],
            "examples": [
                {"target_weights": {"AAPL": 0.3, "MSFT": 0.2}},
                {"orders": [{"ticker": "AAPL", "side": "buy", "quantity": 10}]},
            ],
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_refusal_names_the_field() {
        let order = |order| json!({"orders": [{"ticker": "A", "side": "hold"}, order]});
        let cases = [
            (json!({"target_weight": 1}), "target_weights: is required"),
            (json!({"target_weights": {}, "orders": []}), "target_weights: give either"),
            (json!({"target_weights": [0.5]}), "target_weights: must be an object"),
            (json!({"target_weights": {"A": "NaN"}}), "target_weights.A: must be a number"),
            (json!({"target_weights": {"A": null}}), "target_weights.A: must be a number"),
            (
                json!({"orders": [], "mode": "panic"}),
                "mode: must be one of build, hold, rebalance, de_risk",
            ),
            (json!({"orders": [], "cash": 1}), "cash: is not a known field"),
            (order(json!({"ticker": "B", "side": "buy"})), "orders.1.quantity: is required"),
            (order(json!({"ticker": "B", "side": "short"})), "orders.1.side: must be one of"),
            (order(json!({"ticker": "B", "side": "buy", "quantity": -1})), "orders.1.quantity"),
        ];
        for (input, expected) in cases {
            let refusal = PortfolioAction::from_json(&input).unwrap_err().to_string();
            assert!(refusal.starts_with(expected), "{refusal}");
        }
    }
}
