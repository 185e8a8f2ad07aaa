//! What the seat is shown: the public market, and its own order.

use serde_json::json;
use stocker_auction::features::features;
use stocker_auction::{PublicTrade, Seat, Side, seconds};
use stocker_schema::Origin;
use stocker_schema::auction::{AuctionObservation, BookFeatures, PriceLevel, SeatSide, TapeEntry};

use crate::toolbox::{Show, Toolbox, View};

/// Its task and its step are left for the caller.
pub(super) fn observe(seat: &Seat) -> AuctionObservation {
    let market = seat.market();
    let level = |(price, quantity): (u32, usize)| PriceLevel { price, quantity: quantity as u64 };
    let [bids, asks] = Side::BOTH.map(|side| market.book.depth(side).map(level).collect());
    AuctionObservation {
        origin: Origin::Simulated,
        seat: named(seat.side()),
        limit: seat.limit(),
        quote: seat.quote(),
        profit: seat.profit(),
        round: seat.round() as u64 + 1,
        total_rounds: seat.rounds().into(),
        turns_left: seat.turns_left(),
        time: seconds(market.now),
        max_price: market.max_price,
        bids,
        asks,
        tape: market.recent_trades().rev().map(tape_entry).collect(),
        features: book_features(seat),
        ..AuctionObservation::default()
    }
}

pub(super) fn tape_entry(PublicTrade { time, price, taker }: PublicTrade) -> TapeEntry {
    TapeEntry { time: seconds(time), price, taker: named(taker) }
}

fn named(side: Side) -> SeatSide {
    match side {
        Side::Buyer => SeatSide::Buyer,
        Side::Seller => SeatSide::Seller,
    }
}

fn book_features(seat: &Seat) -> BookFeatures {
    let [
        time,
        side,
        limit,
        mid,
        microprice,
        imbalance,
        spread,
        best_bid,
        best_ask,
        time_since_trade,
        quotes,
        deviation,
        average_price,
    ] = features(seat.market(), seat.side(), seat.limit());
    BookFeatures {
        time,
        side,
        limit,
        mid,
        microprice,
        imbalance,
        spread,
        best_bid,
        best_ask,
        time_since_trade,
        quotes,
        deviation,
        average_price,
    }
}

pub(super) fn toolbox() -> Toolbox<AuctionObservation> {
    let show: Show<AuctionObservation> = |observation, _| json!(observation);
    Toolbox {
        goal: "Trade one unit a round in an auction, at a price as far inside your limit as you can get.",
        step: "turn",
        views: vec![View {
            name: "get_market",
            description: "Your side and limit, the bids and asks, and the latest trades. Time stands still.",
            show,
        }],
        trade: "Quote a whole price within your limit, or null to pass, and move to your next turn. A quote \
                that reaches the other side's best trades at that price; any other waits on the book.",
        after_trade: ("market", show),
    }
}
