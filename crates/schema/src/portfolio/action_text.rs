//! An action as one word of a log line: `weights(AAPL:0.3,MSFT:-0.2)`, `orders(AAPL:buy:10)` or `hold()`.
//! A mode follows it, as in `hold()@de_risk`.

use std::fmt;
use std::str::FromStr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::action::{PortfolioAction, StockOrder, Trades};

/// A ticker is a user's text, and must not end the word or begin another item.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_').remove(b'^');

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the action is not like weights(AAPL:0.3,MSFT:-0.2), orders(AAPL:buy:10) or hold()")]
pub struct ParseActionError;

impl fmt::Display for PortfolioAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let escaped = |ticker| utf8_percent_encode(ticker, ESCAPED);
        let (name, items): (_, Vec<_>) = match &self.trades {
            Trades::Weights { target_weights } => {
                let items = target_weights.iter();
                let items = items.map(|(ticker, weight)| format!("{}:{weight}", escaped(ticker)));
                ("weights", items.collect())
            }
            Trades::Orders { orders } => {
                let items = orders.iter().map(|StockOrder { ticker, side, quantity }| {
                    format!("{}:{}:{quantity}", escaped(ticker), side.as_str())
                });
                (if orders.is_empty() { "hold" } else { "orders" }, items.collect())
            }
        };
        write!(f, "{name}({})", items.join(","))?;
        self.mode.map_or(Ok(()), |mode| write!(f, "@{}", mode.as_str()))
    }
}

impl FromStr for PortfolioAction {
    type Err = ParseActionError;

    fn from_str(text: &str) -> Result<Self, ParseActionError> {
        let (trades, mode) =
            text.split_once('@').map_or((text, None), |(trades, mode)| (trades, Some(mode)));
        let mode = mode.map(str::parse).transpose().map_err(|_| ParseActionError)?;
        Ok(Self { trades: parse(trades).ok_or(ParseActionError)?, mode })
    }
}

fn parse(text: &str) -> Option<Trades> {
    let (name, list) = text.strip_suffix(')')?.split_once('(')?;
    let items = list.split_terminator(',').map(|item| {
        let (ticker, rest) = item.split_once(':')?;
        Some((percent_decode_str(ticker).decode_utf8().ok()?.into_owned(), rest))
    });
    let items = items.collect::<Option<Vec<_>>>()?.into_iter();
    let weight = |(ticker, weight): (String, &str)| Some((ticker, weight.parse().ok()?));
    let order = |(ticker, rest): (String, &str)| {
        let (side, quantity) = rest.split_once(':')?;
        Some(StockOrder { ticker, side: side.parse().ok()?, quantity: quantity.parse().ok()? })
    };
    Some(match name {
        "weights" => Trades::Weights { target_weights: items.map(weight).collect::<Option<_>>()? },
        "orders" => Trades::Orders { orders: items.map(order).collect::<Option<_>>()? },
        "hold" if list.is_empty() => PortfolioAction::HOLD.trades,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Side;
    use crate::mandate::Mode;

    #[test]
    fn an_action_is_one_word_that_reads_back_exactly() {
        let order = StockOrder { ticker: "A b,c):%\né=".into(), side: Side::Sell, quantity: 2.5 };
        let cases = [
            (PortfolioAction::HOLD, "hold()"),
            (PortfolioAction::weights([]), "weights()"),
            (
                PortfolioAction::weights([("A@B", 1.0)]).declaring(Some(Mode::DeRisk)),
                "weights(A%40B:1)@de_risk",
            ),
            (
                PortfolioAction::weights([("BRK.B", 1.0 / 3.0), ("X", -0.2)]),
                "weights(BRK.B:0.3333333333333333,X:-0.2)",
            ),
            (
                Trades::Orders { orders: vec![order] }.into(),
                "orders(A%20b%2Cc%29%3A%25%0A%C3%A9%3D:sell:2.5)",
            ),
        ];
        for (action, text) in cases {
            assert_eq!(action.to_string(), text);
            assert_eq!(text.parse(), Ok(action));
        }
        for text in [
            "buy(10)",
            "hold()@",
            "hold()@x",
            "hold(A:1)",
            "weights(A)",
            "orders(A:1)",
            "weights(A:1",
        ] {
            assert_eq!(text.parse::<PortfolioAction>(), Err(ParseActionError), "{text}");
        }
    }
}
