//! What a portfolio's moderator is asked, and how its weights are read.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use stocker_llm::{Object, Unreadable, closed_object, field, find_answer, number};
use stocker_schema::MarketView;
use stocker_schema::mandate::Mode;
use stocker_schema::portfolio::{Asset, PortfolioAction, PortfolioObservation, StockVote, Trades};

use crate::evidence::{Placeholders, name, percent};
use crate::mandates;
use crate::question::RATIONALE_CHARS;
use crate::reply::rationale;

/// What a stock's entry adds to a reply.
pub(crate) const TOKENS_OF_A_STOCK: u32 = 24;
/// A reply's weights are in so many steps of the leverage.
const STEPS: i32 = 50;

/// The portfolio's day, as the cache, the messages and the cutoff see it.
pub fn as_market(observation: &PortfolioObservation) -> MarketView {
    let PortfolioObservation { date, origin, .. } = observation;
    MarketView {
        ticker: "portfolio".to_owned(),
        date: date.clone(),
        origin: *origin,
        ..MarketView::default()
    }
}

/// The votes go without their rationales, of which many stocks would have too many.
pub(crate) fn placeholders(
    votes: &[StockVote],
    observation: &PortfolioObservation,
) -> Placeholders {
    let mut opinions: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for StockVote { ticker, vote } in votes {
        let strength = format!("{:+.2}", vote.signal.get() * vote.confidence.get() + 0.0);
        let strength = if vote.abstained { "no vote" } else { &strength };
        opinions.entry(ticker).or_default().push(format!("{} {strength}", vote.name.as_str()));
    }
    let line = |asset: &Asset| {
        let sector = asset
            .sector
            .as_deref()
            .map(|sector| format!(" ({})", name(sector)))
            .unwrap_or_default();
        let volatility = percent(asset.volatility_20d);
        let said = match opinions.get(asset.ticker()) {
            Some(said) => format!(
                "daily volatility {}; {}",
                volatility.trim_start_matches('+'),
                said.join(", ")
            ),
            None => "it cannot be traded today".to_owned(),
        };
        let troubles = [
            (asset.recalled, "; it cannot be sold short"),
            (asset.stale, "; its analysts see old data"),
        ];
        let troubles: String =
            troubles.into_iter().filter_map(|(holds, words)| holds.then_some(words)).collect();
        // A mandate is held to a tenth of a percent.
        let decimals = if observation.client.is_some() { 4 } else { 2 };
        format!(
            "- {}{sector}: weight {:.decimals$}; {said}{troubles}",
            name(asset.ticker()),
            asset.weight
        )
    };
    let sides =
        if observation.terms.shorts { "long or short (a negative weight)" } else { "long only" };
    let mut values = BTreeMap::from([
        ("stocks", observation.assets.iter().map(line).collect::<Vec<_>>().join("\n")),
        ("sides", sides.to_owned()),
        ("max_leverage", observation.terms.max_leverage.to_string()),
        ("step", observation.step_number.to_string()),
        ("total_steps", observation.total_steps.to_string()),
        ("cash", format!("{:.2}", observation.cash)),
        ("portfolio_value", format!("{:.2}", observation.portfolio_value)),
    ]);
    values.extend(mandates::placeholders(observation));
    values
}

/// A list keeps the schema small however many stocks there are. Its numbers are enumerated, as a
/// vote's are, unless there is a client, whose limits need finer ones than a list could hold.
pub(crate) fn schema(observation: &PortfolioObservation) -> Value {
    let (terms, assets) = (observation.terms, &observation.assets);
    let tickers: Vec<_> = assets.iter().filter(|asset| asset.tradable).map(Asset::ticker).collect();
    let steps = if terms.shorts { -STEPS } else { 0 }..=STEPS;
    let weights: Vec<_> = steps
        .map(|step| {
            (100.0 * terms.max_leverage * f64::from(step) / f64::from(STEPS)).round() / 100.0
        })
        .collect();
    let (weight, mut fields) = match observation.client {
        Some(_) => (
            json!({"type": "number", "minimum": weights.first(), "maximum": weights.last()}),
            json!({"mode": {"type": "string", "enum": Mode::ALL}}),
        ),
        None => (json!({"type": "number", "enum": weights}), json!({})),
    };
    let entry =
        closed_object(json!({"ticker": {"type": "string", "enum": tickers}, "weight": weight}));
    fields["rebalance"] = json!({"type": "boolean"});
    fields["target_weights"] = json!({"type": "array", "items": entry, "maxItems": tickers.len()});
    fields["rationale"] = json!({"type": "string", "maxLength": RATIONALE_CHARS});
    closed_object(fields)
}

/// The reply that gives `action`, which must be weights or a hold.
pub fn write_allocation(action: &PortfolioAction, rationale: &str) -> String {
    let weights = match &action.trades {
        Trades::Weights { target_weights } => Some(target_weights),
        Trades::Orders { .. } => None,
    };
    let entries = weights
        .into_iter()
        .flatten()
        .map(|(ticker, weight)| json!({"ticker": ticker, "weight": weight}));
    let mut reply = action.mode.map_or_else(|| json!({}), |mode| json!({"mode": mode}));
    reply["rebalance"] = weights.is_some().into();
    reply["target_weights"] = entries.collect();
    reply["rationale"] = rationale.into();
    reply.to_string()
}

/// The allowed action that comes nearest to the reply's weights, and its rationale. They may be a
/// list, as the schema asks, an object by ticker, or a number for each stock in their order.
pub fn read_allocation(
    reply: &str,
    observation: &PortfolioObservation,
) -> Result<(PortfolioAction, String), Unreadable> {
    let (weights, object) = find_answer(reply, |object| match field(object, "rebalance") {
        Some(Value::Bool(false)) => Ok(None),
        None if holds(object) => Ok(None),
        _ => read_weights(object, observation).map(Some),
    })?;
    let action =
        weights.map_or(PortfolioAction::HOLD, |weights| observation.action_toward(weights));
    // A mode that is missing or unknown is none, which earns nothing.
    let mode = mode_in(&object).filter(|_| observation.client.is_some());
    Ok((action.declaring(mode), rationale(&object, 600)))
}

fn mode_in(object: &Object) -> Option<Mode> {
    field(object, "mode")?.as_str()?.trim().to_lowercase().replace(['-', ' '], "_").parse().ok()
}

/// It has an empty list of orders or only a mode, and nothing else that might be a misnamed trade.
fn holds(object: &Object) -> bool {
    let has_no_orders = field(object, "orders").is_some_and(|orders| *orders == json!([]));
    let is_only_words = |(key, value): (&String, &Value)| match key.to_lowercase().as_str() {
        "orders" => has_no_orders,
        "mode" | "rationale" | "reason" => true,
        _ => has_no_orders && value.is_string(),
    };
    (has_no_orders || mode_in(object).is_some()) && object.iter().all(is_only_words)
}

fn read_weights(
    object: &Object,
    PortfolioObservation { assets, terms, .. }: &PortfolioObservation,
) -> Result<Vec<f64>, Unreadable> {
    fn listed(entry: &Value) -> Option<(&str, f64)> {
        let entry = entry.as_object()?;
        Some((field(entry, "ticker")?.as_str()?, number(entry, "weight")?))
    }
    let entries: Option<Vec<_>> = match field(object, "target_weights") {
        Some(Value::Array(list)) if list.first().is_some_and(Value::is_number) => {
            if list.len() != assets.len() {
                return Err(Unreadable("the reply's list does not have one weight for each stock"));
            }
            assets
                .iter()
                .zip(list)
                .map(|(asset, one)| Some((asset.ticker(), one.as_f64()?)))
                .collect()
        }
        Some(Value::Array(list)) => list.iter().map(listed).collect(),
        Some(Value::Object(map)) => {
            map.keys().map(|ticker| Some((ticker.as_str(), number(map, ticker)?))).collect()
        }
        _ => None,
    };
    let mut weights = vec![None; assets.len()];
    for (ticker, weight) in entries
        .ok_or(Unreadable("the reply has no target_weights, each with a ticker and a number"))?
    {
        let place =
            assets.iter().position(|asset| asset.ticker().eq_ignore_ascii_case(ticker.trim()));
        let place =
            place.ok_or(Unreadable("the reply names a stock that is not in the portfolio"))?;
        // Percentages would all be cut to the same weight.
        if !(-terms.max_leverage..=terms.max_leverage).contains(&weight) {
            return Err(Unreadable("the reply has a weight that is beyond the limit on leverage"));
        }
        if weights[place].replace(weight).is_some_and(|earlier| earlier != weight) {
            return Err(Unreadable("the reply gives a stock two weights"));
        }
    }
    Ok(weights.into_iter().map(Option::unwrap_or_default).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(reply: &str) -> Result<String, &'static str> {
        let asset = |ticker| {
            let asset = json!({"ticker": ticker, "price": 1, "position": 0, "weight": 0, "tradable": true, "status": "trading"});
            serde_json::from_value(asset).unwrap()
        };
        let observation =
            PortfolioObservation { assets: vec![asset("A"), asset("B")], ..Default::default() };
        read_allocation(reply, &observation)
            .map(|(action, _)| action.to_string())
            .map_err(|why| why.0)
    }

    #[test]
    fn weights_are_capped_at_what_is_allowed() {
        let cases = [
            (
                r#"{"rebalance": true, "target_weights": [{"ticker": "a", "weight": "0.5"}]}"#,
                "weights(A:0.5)",
            ),
            (r#"Sure: {"target_weights": {"A": 1, "B": 1}}"#, "weights(A:0.5,B:0.5)"),
            (r#"{"target_weights": {"A": 0.2, "B": -0.5}}"#, "weights(A:0.2)"),
            (r#"{"rebalance": false, "target_weights": []}"#, "hold()"),
            (r#"{"rebalance": true, "target_weights": []}"#, "weights()"),
            (r#"{"target_weights": [0, 0.25]}"#, "weights(B:0.25)"),
            (r#"{"mode": "hold"}"#, "hold()"),
            (r#"{"orders": [], "why": "fees"}"#, "hold()"),
        ];
        for (reply, expected) in cases {
            assert_eq!(read(reply).as_deref(), Ok(expected), "{reply}");
        }
    }

    #[test]
    fn no_weight_is_guessed() {
        let replies = [
            r#"{"rebalance": true}"#,
            r#"{"target_weights": [0.5]}"#,
            r#"{"mode": "nonsense"}"#,
            r#"{"orders": [], "weights": [0.5, 0.5]}"#,
            r#"{"mode": "build", "weights": [0.5, 0.5]}"#,
            r#"{"target_weights": {"C": 0.5}}"#,
            r#"{"target_weights": {"A": "NaN"}}"#,
            r#"{"target_weights": {"A": 60, "B": 40}}"#,
            r#"{"target_weights": [{"ticker": "A"}]}"#,
            r#"{"target_weights": [{"ticker": "A", "weight": 0.1}, {"ticker": "A", "weight": 0.2}]}"#,
            r#"{"target_weights": [{"ticker": "A", "weight": 0.1}, {"tick"#,
        ];
        for reply in replies {
            assert!(read(reply).is_err(), "{reply}");
        }
    }
}
