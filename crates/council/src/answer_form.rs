//! The forms in which one stock's moderator may be asked to answer.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use stocker_llm::closed_object;
use stocker_schema::{MarketObservation, Order, Side};

use crate::evidence::quoted;
use crate::question::{RATIONALE_CHARS, tenths};

/// It sets the schema that a server holds the model to. The reader takes every form.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AnswerForm {
    /// A side, a quantity and a rationale.
    #[default]
    Order,
    /// A target weight in tenths, and a rationale.
    Weight,
    /// A target weight of 0 or 1, and nothing else. It suits a very small model.
    InOrOut,
}

impl AnswerForm {
    /// The reply of this form that comes nearest to `order`. It is safe to put in a prompt.
    pub fn write(self, order: Order, rationale: &str, seen: &MarketObservation) -> String {
        let (Order { side, quantity }, rationale) = (order, quoted(rationale));
        let change = if side == Side::Sell { -(quantity as f64) } else { quantity as f64 };
        let weight = (seen.position as f64 + change) * seen.market.price / seen.portfolio_value;
        match self {
            Self::Order => {
                format!(
                    r#"{{"side": "{}", "quantity": {quantity}, "rationale": {rationale}}}"#,
                    side.as_str()
                )
            }
            Self::Weight => {
                format!(r#"{{"target_weight": {weight:.1}, "rationale": {rationale}}}"#)
            }
            Self::InOrOut => format!(r#"{{"target_weight": {weight:.0}}}"#),
        }
    }

    pub(crate) fn schema(self, seen: &MarketObservation) -> Value {
        let rationale = json!({"type": "string", "maxLength": RATIONALE_CHARS});
        closed_object(match self {
            Self::Order => {
                let mut quantity = json!({"type": "integer", "minimum": 0});
                // Grammar compilers hold bounds in 32 bits.
                if let Ok(maximum) = i32::try_from(seen.max_buy.max(seen.position)) {
                    quantity["maximum"] = maximum.into();
                }
                let side = json!({"type": "string", "enum": Side::ALL});
                json!({"side": side, "quantity": quantity, "rationale": rationale})
            }
            Self::Weight => {
                let weight = json!({"type": "number", "enum": tenths(0)});
                json!({"target_weight": weight, "rationale": rationale})
            }
            // As a `number`, llama.cpp would spell these with a point, which the model never wrote.
            Self::InOrOut => json!({"target_weight": {"type": "integer", "enum": [0, 1]}}),
        })
    }
}
