use stocker_council::{Unreadable, plain_name, read_action};
use stocker_schema::{MAX_QUANTITY, MarketObservation, Order, StockProtocol, TradeAction};

use super::market::{FIGURES, Texts, change, figures};
use super::{GameText, bare_words};

#[derive(Debug, Default)]
pub(super) struct StockText(Texts);

impl GameText for StockText {
    type Protocol = StockProtocol;

    fn instructions(seen: &MarketObservation) -> String {
        format!(
            "You trade the stock {}, long only, a day at a time, to end with the most money. Every \
             trade costs a fee.\n\
             Each day shows your account, the stock's changes in percent over 1, 5 and 20 days, and \
             any news. {FIGURES}\n\
             Answer with the share of your account to hold in the stock, from 0 to 1, as JSON: \
             {{\"target_weight\": 0.5}}. To trade nothing, answer {{\"side\": \"hold\"}}.",
            plain_name(&seen.market.ticker),
        )
    }

    fn show(&mut self, seen: &MarketObservation, stands_alone: bool) -> String {
        if stands_alone {
            self.0 = Texts::default();
        }
        let (market, trailing) = (&*seen.market, seen.market.trailing);
        let changes = [trailing.return_1d, trailing.return_5d, trailing.return_20d].map(change);
        let mut lines = vec![
            format!(
                "Day {} of {}, {}. Worth {:.2}, weight {:.2}.",
                seen.step_number,
                seen.total_steps,
                plain_name(&market.date),
                seen.portfolio_value,
                seen.weight(),
            ),
            format!("Changes {}; {}", changes.join(" "), figures(market)),
        ];
        lines.extend(self.0.new_in(market));
        lines.join("\n")
    }

    fn read(reply: &str, seen: &MarketObservation) -> Result<TradeAction, Unreadable> {
        let action = match bare_action(reply) {
            Some(action) => action,
            None => read_action(reply)?.0,
        };
        Ok(seen.order_for(action).into())
    }
}

/// `0.5`, `50%`, `hold`, `buy 10` or `sell all`.
fn bare_action(reply: &str) -> Option<TradeAction> {
    let shares = |word: &str| if word == "all" { Some(MAX_QUANTITY) } else { word.parse().ok() };
    let words = bare_words(reply);
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["hold"] => Some(Order::HOLD.into()),
        ["buy", count] | ["buy", count, "shares"] => Some(Order::buy(shares(count)?).into()),
        ["sell", count] | ["sell", count, "shares"] => Some(Order::sell(shares(count)?).into()),
        [number] => {
            let (number, whole) = number.strip_suffix('%').map_or((number, 1.0), |n| (n, 100.0));
            let target_weight = number.parse::<f64>().ok()? / whole;
            (0.0..=1.0).contains(&target_weight).then_some(TradeAction::Weight { target_weight })
        }
        _ => None,
    }
}
