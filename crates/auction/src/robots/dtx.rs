//! DeepTraderX (Cismaru, 2024) quotes the price at which a network expects a trader in its place to trade.

use super::desk::Desk;
use crate::features::features;
use crate::market::Market;
use crate::network::Network;
use crate::units::Price;

pub(super) fn quote(network: &Network, desk: &Desk, market: &Market) -> Price {
    let predicted = network.predict(&features(market, desk.side, desk.limit)).round() as Price;
    let bid = market.as_bid(desk.side, predicted.clamp(1, market.max_price));
    let ([best, _], limit) = (market.best_as_bids(desk.side), desk.limit_as_bid(market));
    // Beyond its limit it shaves instead, and keeps a tick of profit.
    let shaved = (best.unwrap_or(0) + 1).min(limit - 1);
    desk.price_of(if bid <= limit { bid } else { shaved }, market)
}
