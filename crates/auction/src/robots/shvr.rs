//! Shaver (Cliff, 2012) betters the best quote of its side by a tick.

use super::desk::Desk;
use crate::market::Market;
use crate::units::Price;

pub(super) fn quote(desk: &mut Desk, market: &Market) -> Option<Price> {
    Some(shave(desk, market, 1))
}

/// On an empty side it opens at the worst price that there is.
pub(super) fn shave(desk: &Desk, market: &Market, ticks: Price) -> Price {
    let [best, _] = market.best_as_bids(desk.side);
    desk.price_of(best.map_or(1, |best| best + ticks), market)
}
