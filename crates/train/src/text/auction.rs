use stocker_council::{Unreadable, read_quote};
use stocker_schema::auction::{
    AuctionAction, AuctionObservation, AuctionProtocol, PriceLevel, SeatSide,
};

use super::{GameText, bare_words};

const LEVELS_SHOWN: usize = 3;
const TRADES_SHOWN: usize = 5;

/// Every turn stands alone.
#[derive(Debug, Default)]
pub(super) struct AuctionText;

impl GameText for AuctionText {
    type Protocol = AuctionProtocol;

    fn instructions(seen: &AuctionObservation) -> String {
        let (verb, range, earning) = match seen.seat {
            SeatSide::Buyer => ("buy", "1 to your limit".to_owned(), "your limit less its price"),
            SeatSide::Seller => {
                ("sell", format!("your limit to {}", seen.max_price), "its price less your limit")
            }
        };
        format!(
            "You may {verb} one unit in each round of a continuous double auction. A trade earns you \
             {earning}, and a unit that is not traded earns nothing. A quote that reaches the other \
             side's best price trades at once, at that price. Any other waits on the book, in the \
             place of your earlier one.\n\
             Each turn shows your limit, the {LEVELS_SHOWN} best bids and asks, and the last \
             {TRADES_SHOWN} trades, the latest last.\n\
             Answer with a whole price from {range}, as JSON: {{\"price\": 97}}. To leave your quote \
             as it is, answer {{\"price\": null}}."
        )
    }

    fn show(&mut self, seen: &AuctionObservation, _: bool) -> String {
        let best = |levels: &[PriceLevel]| {
            listed(levels.iter().take(LEVELS_SHOWN).map(|level| level.price))
        };
        let latest = &seen.tape[seen.tape.len().saturating_sub(TRADES_SHOWN)..];
        format!(
            "Round {} of {}, turns left in it {}. Profit {}. Limit {}, your quote {}.\n\
             Bids {}; asks {}; trades {}",
            seen.round,
            seen.total_rounds,
            seen.turns_left,
            seen.profit,
            seen.limit,
            listed(seen.quote.into_iter()),
            best(&seen.bids),
            best(&seen.asks),
            listed(latest.iter().map(|trade| trade.price)),
        )
    }

    fn read(reply: &str, seen: &AuctionObservation) -> Result<AuctionAction, Unreadable> {
        let quote = match &bare_words(reply)[..] {
            [word] if word == "pass" => return Ok(AuctionAction::PASS),
            [price] if price.parse::<f64>().is_ok() => &format!(r#"{{"price": "{price}"}}"#),
            _ => reply,
        };
        Ok(read_quote(quote, seen)?.0)
    }
}

fn listed(prices: impl Iterator<Item = u32>) -> String {
    let prices: Vec<_> = prices.map(|price| price.to_string()).collect();
    if prices.is_empty() { "none".to_owned() } else { prices.join(" ") }
}
