//! What a model in an auction's seat is asked, and how its quote is read.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde_json::{Value, json};
use stocker_llm::{Unreadable, closed_object, field, find_answer, number};
use stocker_schema::MarketView;
use stocker_schema::auction::{AuctionAction, AuctionObservation, PriceLevel, SeatSide};

use crate::evidence::Placeholders;
use crate::question::RATIONALE_CHARS;
use crate::reply::rationale;

/// Of each side of the book.
const LEVELS_SHOWN: usize = 10;

/// The seat's turn, as the cache and the messages see it.
pub fn as_market(seen: &AuctionObservation) -> MarketView {
    let (ticker, date) = ("auction".to_owned(), format!("turn-{}", seen.step_number));
    MarketView { ticker, date, origin: seen.origin, ..MarketView::default() }
}

fn allowed(seen: &AuctionObservation) -> RangeInclusive<u32> {
    match seen.seat {
        SeatSide::Buyer => 1..=seen.limit,
        SeatSide::Seller => seen.limit..=seen.max_price,
    }
}

pub(crate) fn placeholders(seen: &AuctionObservation) -> Placeholders {
    fn listed(items: impl Iterator<Item = String>) -> String {
        items.reduce(|list, item| format!("{list}, {item}")).unwrap_or_else(|| "none".to_owned())
    }
    let level = |PriceLevel { price, quantity }: &PriceLevel| match quantity {
        1 => price.to_string(),
        _ => format!("{price} ({quantity} units)"),
    };
    let side = |levels: &[PriceLevel]| {
        let more = (levels.len() > LEVELS_SHOWN)
            .then(|| format!("and {} more", levels.len() - LEVELS_SHOWN));
        listed(levels.iter().take(LEVELS_SHOWN).map(level).chain(more))
    };
    let earning = match seen.seat {
        SeatSide::Buyer => "your limit less its price",
        SeatSide::Seller => "its price less your limit",
    };
    BTreeMap::from([
        ("seat", <&str>::from(seen.seat).to_owned()),
        ("limit", seen.limit.to_string()),
        ("lowest", allowed(seen).start().to_string()),
        ("highest", allowed(seen).end().to_string()),
        ("earning", earning.to_owned()),
        ("round", seen.round.to_string()),
        ("total_rounds", seen.total_rounds.to_string()),
        ("turns_left", seen.turns_left.to_string()),
        ("profit", seen.profit.to_string()),
        ("quote", listed(seen.quote.iter().map(u32::to_string))),
        ("bids", side(&seen.bids)),
        ("asks", side(&seen.asks)),
        ("trades", listed(seen.tape.iter().map(|trade| trade.price.to_string()))),
    ])
}

pub(crate) fn schema(seen: &AuctionObservation) -> Value {
    closed_object(json!({
        "pass": {"type": "boolean"},
        "price": {"type": "integer", "minimum": allowed(seen).start(), "maximum": allowed(seen).end()},
        "rationale": {"type": "string", "maxLength": RATIONALE_CHARS},
    }))
}

/// A price that the seat may not quote is no answer. Cut to the limit, it would give away all the surplus.
pub fn read_quote(
    reply: &str,
    seen: &AuctionObservation,
) -> Result<(AuctionAction, String), Unreadable> {
    let (action, object) = find_answer(reply, |object| {
        let says_pass = |value: &Value| {
            value == true || value.as_str().is_some_and(|word| word.eq_ignore_ascii_case("true"))
        };
        if field(object, "pass").is_some_and(says_pass)
            || object.get("price").is_some_and(Value::is_null)
        {
            return Ok(AuctionAction::PASS);
        }
        let price = number(object, "price").filter(|price| price.fract() == 0.0);
        let price = price.ok_or(Unreadable("the reply has no whole price"))? as u32;
        match allowed(seen).contains(&price) {
            true => Ok(AuctionAction { price: Some(price) }),
            false => Err(Unreadable("the reply has a price that the seat may not quote")),
        }
    })?;
    Ok((action, rationale(&object, 600)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_schema_holds_each_seat_to_its_side_of_the_limit() {
        for (seat, lowest, highest) in [(SeatSide::Buyer, 1, 100), (SeatSide::Seller, 100, 500)] {
            let seen =
                AuctionObservation { seat, limit: 100, max_price: 500, ..Default::default() };
            let expected = json!({"type": "integer", "minimum": lowest, "maximum": highest});
            assert_eq!(schema(&seen)["properties"]["price"], expected);
        }
    }

    #[test]
    fn no_price_is_guessed_or_cut_to_the_limit() {
        let seen =
            AuctionObservation { limit: 100, max_price: 500, ..AuctionObservation::default() };
        let cases = [
            (r#"Sure: {"pass": false, "price": "97"}"#, Some("quote(97)")),
            (r#"{"pass": true, "price": 97}"#, Some("pass()")),
            (r#"{"price": null}"#, Some("pass()")),
            (r#"{"price": 101}"#, None),
            (r#"{"price": -5}"#, None),
            (r#"{"price": 97.5}"#, None),
            (r#"{"pass": false}"#, None),
        ];
        for (reply, expected) in cases {
            let read = read_quote(reply, &seen).ok().map(|(action, _)| action.to_string());
            assert_eq!(read.as_deref(), expected, "{reply}");
        }
    }
}
