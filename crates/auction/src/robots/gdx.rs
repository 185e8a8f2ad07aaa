//! GDX (Tesauro and Bredin, 2002) forms Gjerstad and Dickhaut's belief that a quote will be taken,
//! and weighs each quote against waiting by dynamic programming.

use super::desk::Desk;
use super::zic;
use crate::market::Market;
use crate::units::Price;

/// How many of the latest trades count as accepted quotes.
const MEMORY: usize = 5;
const DISCOUNT: f64 = 0.9;
const MOST_CHANCES: u64 = 25;

/// With no grounds for any belief, as at the opening, it quotes as `zic` does.
pub(super) fn quote(desk: &mut Desk, market: &Market) -> Option<Price> {
    let beliefs = beliefs(desk, market);
    if remembered(market).next().is_none() && beliefs.is_empty() {
        return zic::quote(desk, market);
    }
    let time_left = desk.deadline.min(market.close).saturating_sub(market.now);
    let chances = time_left.div_ceil(desk.pace).clamp(1, MOST_CHANCES);
    let limit = desk.limit_as_bid(market);
    // If no bid within its limit is believed in, none is better than another.
    let bid = best_bid(&beliefs, limit, chances).unwrap_or(limit);
    Some(desk.price_of(bid, market))
}

/// A trade is forgotten after a round and a half. Otherwise a market of these robots would never
/// find a price that had moved far away.
fn remembered(market: &Market) -> impl Iterator<Item = Price> {
    let since = market.now.saturating_sub(market.round_length * 3 / 2);
    let trades = market.recent_trades().take(MEMORY);
    trades.filter(move |trade| trade.time >= since).map(|trade| trade.price)
}

/// Each bid within the limit at which the belief rises, and the belief there, from the lowest.
/// Between two such bids it is flat, so no other can be the best.
fn beliefs(desk: &Desk, market: &Market) -> Vec<(Price, f64)> {
    let as_bid = |price| market.as_bid(desk.side, price);
    let accepted = remembered(market).map(as_bid);
    let asks = market.book.quotes(desk.side.other()).map(|quote| as_bid(quote.price));
    // Taken from the live book instead, a bid that failed again and again would count only once.
    let refused = market.untaken(desk.side).map(as_bid);
    let (limit, mut against) = (desk.limit_as_bid(market), refused.len() as f64);
    // A trade or an ask speaks for every bid from its price up, and an untaken bid stops speaking against them a tick above.
    let changes =
        accepted.chain(asks).map(|bid| (bid, true)).chain(refused.map(|bid| (bid + 1, false)));
    let mut changes: Vec<_> = changes.filter(|(bid, _)| *bid <= limit).collect();
    changes.sort_unstable();
    let mut in_favour = 0.0;
    let belief = |level: &[(Price, bool)]| {
        let added = level.iter().filter(|(_, favours)| *favours).count() as f64;
        in_favour += added;
        against -= level.len() as f64 - added;
        (in_favour > 0.0).then(|| (level[0].0, in_favour / (in_favour + against)))
    };
    changes.chunk_by(|first, second| first.0 == second.0).filter_map(belief).collect()
}

/// A trader has one unit at a time, so the table of values has one row, and is a running value.
fn best_bid(beliefs: &[(Price, f64)], limit: Price, chances: u64) -> Option<Price> {
    let (mut best, mut value) = (None, 0.0);
    for _ in 0..chances {
        let waiting = DISCOUNT * value;
        value = f64::NEG_INFINITY;
        for &(bid, belief) in beliefs {
            let expected = belief * f64::from(limit - bid) + (1.0 - belief) * waiting;
            if expected > value {
                (best, value) = (Some(bid), expected);
            }
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::robots::desk::samples::{desk, market};
    use crate::units::{SECOND, Side};

    #[test]
    fn a_belief_counts_trades_and_asks_below_and_untaken_bids_above() {
        let mut market = market(&[95, 95, 80], &[105, 130]);
        [90, 100].into_iter().for_each(|price| market.record_trade(price, Side::Buyer));
        let buyers = [(90, 1.0 / 3.0), (96, 1.0), (100, 1.0), (105, 1.0)];
        assert_eq!(beliefs(&desk(Side::Buyer, 120), &market), buyers);
        assert_eq!(beliefs(&desk(Side::Seller, 98), &market), [(501 - 100, 1.0)]);
    }

    #[test]
    fn it_holds_out_while_it_has_chances_and_settles_on_its_last() {
        // A bid of 90 earns 30 a third of the time, and is worth 25 with many chances. One of 96 earns 24.
        let mut market = market(&[95, 95], &[]);
        market.record_trade(90, Side::Buyer);
        for (time, expected) in [(0, 90), (29, 96)] {
            market.now = time * SECOND;
            assert_eq!(quote(&mut desk(Side::Buyer, 120), &market), Some(expected));
        }
    }
}
