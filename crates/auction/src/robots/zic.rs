//! Zero intelligence, constrained (Gode and Sunder, 1993): any price that makes no loss.

use super::desk::Desk;
use crate::market::Market;
use crate::units::Price;

pub(super) fn quote(desk: &mut Desk, market: &Market) -> Option<Price> {
    let bid = desk.dice.whole(1, desk.limit_as_bid(market));
    Some(desk.price_of(bid, market))
}
