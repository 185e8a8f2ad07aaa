//! The observation's two halves, as tools.

use serde_json::{Value, json};
use stocker_schema::portfolio::{Asset, PortfolioObservation};

use crate::toolbox::{Toolbox, View};

pub(super) fn toolbox() -> Toolbox<PortfolioObservation> {
    Toolbox {
        goal: "Manage a portfolio of stocks, a day at a time, to end with the most money.",
        step: "day",
        views: vec![
            View {
                name: "get_market",
                description: "Each stock's close and recent returns, and in full detail its news, posts and indicators. Time stands still.",
                show: market,
            },
            View {
                name: "get_portfolio",
                description: "Your cash, positions and value, the terms that you trade on, and any client's messages and mandates. Time stands still.",
                show: portfolio,
            },
        ],
        trade: "Set today's portfolio, and move to the next day. Give target_weights, in which a stock that \
                is left out is closed, or orders. To wait a day, give orders as an empty list.",
        after_trade: ("portfolio", portfolio),
    }
}

fn market(observation: &PortfolioObservation, _done: bool) -> Value {
    json!({"date": observation.date, "origin": observation.origin, "assets": observation.assets})
}

fn portfolio(observation: &PortfolioObservation, done: bool) -> Value {
    let held = observation.assets.iter().filter(|asset| asset.position != 0.0);
    let position = |asset: &Asset| json!({"ticker": asset.ticker(), "price": asset.price(), "position": asset.position, "weight": asset.weight});
    let mut shown = json!({
        "cash": observation.cash,
        "portfolio_value": observation.portfolio_value,
        "leverage": observation.leverage,
        "positions": held.map(position).collect::<Value>(),
        "terms": observation.terms,
        "step_number": observation.step_number,
        "total_steps": observation.total_steps,
        "done": done,
    });
    // A trade's result has this view, so an agent that never looks still misses no message.
    if let (Value::Object(fields), Value::Object(client)) = (&mut shown, json!(observation.client))
    {
        fields.extend(client);
    }
    shown
}
