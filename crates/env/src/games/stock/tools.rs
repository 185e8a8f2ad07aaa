//! The observation's two halves, as tools.

use serde_json::{Value, json};
use stocker_schema::MarketObservation;

use crate::toolbox::{Toolbox, View};

pub(super) fn toolbox() -> Toolbox<MarketObservation> {
    Toolbox {
        goal: "Trade one stock, a day at a time, to end with the most money.",
        step: "day",
        views: vec![
            View {
                name: "get_market",
                description: "Today's close, indicators, news, posts, peers and macro events. Time stands still.",
                show: market,
            },
            View {
                name: "get_portfolio",
                description: "Your cash, shares and value, and the most that you can buy. Time stands still.",
                show: portfolio,
            },
        ],
        trade: "Place today's one order, and move to the next day. Give side and quantity, or \
                target_weight. To wait a day, give side \"hold\".",
        after_trade: ("portfolio", portfolio),
    }
}

fn market(observation: &MarketObservation, _done: bool) -> Value {
    let mut market = json!(observation.market);
    market["price_history"] = json!(observation.price_history);
    market["chart_path"] = json!(observation.chart_path);
    if !observation.bars.is_empty() {
        market["bars"] = json!(observation.bars);
    }
    market
}

fn portfolio(observation: &MarketObservation, done: bool) -> Value {
    json!({
        "cash": observation.cash,
        "position": observation.position,
        "portfolio_value": observation.portfolio_value,
        "price": observation.market.price,
        "max_buy": observation.max_buy,
        "step_number": observation.step_number,
        "total_steps": observation.total_steps,
        "done": done,
    })
}
