//! What a step reports.

use stocker_schema::Side;
use stocker_schema::mandate::{Breach, ClientReport};
use stocker_schema::portfolio::{Event, FillStatus, OrderFill, PortfolioAction, PortfolioInfo};

use super::episode::Episode;
use super::trade::Trade;
use super::transition::Receipt;
use crate::money::money;
use crate::view::tidy;

/// Adding zero turns -0.0 into 0.0.
pub(super) fn signed_money(amount: f64) -> f64 {
    money(amount) + 0.0
}

/// Of the step that `action` has just taken.
pub(super) fn step_info(episode: &Episode, action: PortfolioAction) -> PortfolioInfo {
    let step = episode.latest();
    let receipt = |&Receipt { stock, amount, settled_at }: &Receipt| {
        let (ticker, amount) = (ticker(episode, stock), signed_money(amount));
        match settled_at {
            Some(price) => Event::Delisting { ticker, price, amount },
            None => Event::Dividend { ticker, amount },
        }
    };
    let mut events: Vec<_> = step.receipts.iter().map(receipt).collect();
    events.extend(
        (!step.bought_in.is_empty())
            .then(|| Event::BuyIn { fills: fills(episode, &step.bought_in) }),
    );
    events.extend(
        step.margin_call
            .map(|leverage| Event::MarginCall { leverage, fills: fills(episode, &step.forced) }),
    );
    events.extend(episode.is_ruined().then(|| Event::Ruin { amount: money(step.gains.ruin) }));
    PortfolioInfo {
        action,
        fills: fills(episode, &step.trades),
        events,
        gains: step.gains.map(signed_money),
        reward_breakdown: step.reward_breakdown(),
        portfolio_value: money(episode.value()),
        cash: signed_money(episode.cash()),
        costs: money(step.gains.costs()),
        ruined: episode.is_ruined(),
        score: episode.score(),
        client: episode.client().map(|_| client_report(episode)),
    }
}

fn client_report(episode: &Episode) -> ClientReport {
    let step = episode.latest();
    let rounded = |breach: &Breach| Breach {
        excess: tidy(breach.excess),
        fine: money(breach.fine),
        rule: breach.rule.clone(),
    };
    ClientReport {
        breaches: step.breaches.iter().map(rounded).collect(),
        withdrawal: money(step.withdrawal),
        adjusted_value: money(episode.adjusted_value()),
        review: episode.review(),
    }
}

fn ticker(episode: &Episode, stock: usize) -> String {
    episode.panel().stocks()[stock].ticker().to_owned()
}

fn fills(episode: &Episode, trades: &[Trade]) -> Vec<OrderFill> {
    let fill = |trade: &Trade| OrderFill {
        ticker: ticker(episode, trade.stock),
        side: if trade.asked < 0.0 { Side::Sell } else { Side::Buy },
        asked: trade.asked.abs(),
        quantity: trade.filled.abs(),
        price: (trade.filled != 0.0).then(|| trade.price()),
        fee: money(trade.fee),
        slippage: money(trade.slippage),
        status: match trade.obstacle {
            None => FillStatus::Filled,
            Some(_) if trade.filled != 0.0 => FillStatus::Cut,
            Some(_) => FillStatus::Refused,
        },
        reason: trade.obstacle.map(|obstacle| obstacle.reason().to_owned()),
    };
    let (sales, buys) = (
        trades.iter().filter(|trade| trade.asked < 0.0),
        trades.iter().filter(|trade| trade.asked > 0.0),
    );
    sales.chain(buys).map(fill).collect()
}
