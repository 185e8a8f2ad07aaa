//! The robots, one to a file. Most are written for a buyer, and a seller mirrors the prices.

mod aa;
mod desk;
mod dtx;
mod gdx;
mod gvwy;
mod shvr;
mod snpr;
mod zic;
mod zip;

use std::sync::Arc;

use self::aa::Aa;
pub(crate) use self::desk::{Desk, News};
use self::zip::Zip;
use crate::market::Market;
use crate::network::Network;
use crate::strategy::Strategy;
use crate::units::Price;

#[derive(Clone, Debug)]
pub(crate) enum Robot {
    /// One that remembers nothing.
    Rule(fn(&mut Desk, &Market) -> Option<Price>),
    Zip(Zip),
    Aa(Aa),
    Dtx(Arc<Network>),
}

impl Robot {
    pub fn new(strategy: Strategy, desk: &mut Desk, network: Option<&Arc<Network>>) -> Self {
        match strategy {
            Strategy::Gvwy => Self::Rule(gvwy::quote),
            Strategy::Zic => Self::Rule(zic::quote),
            Strategy::Shvr => Self::Rule(shvr::quote),
            Strategy::Snpr => Self::Rule(snpr::quote),
            Strategy::Gdx => Self::Rule(gdx::quote),
            Strategy::Zip => Self::Zip(Zip::new(desk)),
            Strategy::Aa => Self::Aa(Aa::new(desk)),
            Strategy::Dtx => Self::Dtx(network.map_or_else(Network::shipped, Arc::clone)),
        }
    }

    /// `None` leaves its earlier quote as it is. The desk must be active.
    pub fn quote(&mut self, desk: &mut Desk, market: &Market) -> Option<Price> {
        match self {
            Self::Rule(quote) => quote(desk, market),
            Self::Zip(zip) => Some(zip.quote(desk, market)),
            Self::Aa(aa) => aa.quote(desk, market),
            Self::Dtx(network) => Some(dtx::quote(network, desk, market)),
        }
    }

    pub fn learns(&self) -> bool {
        matches!(self, Self::Zip(_) | Self::Aa(_))
    }

    pub fn learn(&mut self, news: News, desk: &mut Desk, market: &Market) {
        match self {
            Self::Zip(zip) => zip.learn(news, desk, market),
            Self::Aa(aa) => aa.learn(news, desk, market),
            Self::Rule(_) | Self::Dtx(_) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::desk::samples::{desk, market};
    use super::*;
    use crate::units::SECOND;
    use crate::units::Side::{Buyer, Seller};

    #[test]
    fn the_simple_robots_quote_by_their_rules() {
        let cases = [
            (Strategy::Gvwy, Buyer, 120, 0, Some(120)),
            (Strategy::Shvr, Buyer, 120, 0, Some(91)),
            (Strategy::Shvr, Buyer, 80, 0, Some(80)),
            (Strategy::Shvr, Seller, 80, 0, Some(139)),
            (Strategy::Snpr, Buyer, 120, 79, None),
            // With a tenth left, it steps by floor(1 / (0.01 + 0.1 / 0.6)).
            (Strategy::Snpr, Buyer, 120, 90, Some(95)),
            (Strategy::Snpr, Seller, 80, 99, Some(103)),
        ];
        for (strategy, side, limit, time, expected) in cases {
            let (mut desk, mut market) = (desk(side, limit), market(&[90], &[140]));
            market.now = time * SECOND;
            let quote = Robot::new(strategy, &mut desk, None).quote(&mut desk, &market);
            assert_eq!(quote, expected, "{strategy}, {side:?}, {limit}");
        }
        let opening =
            [Buyer, Seller].map(|side| shvr::quote(&mut desk(side, 99), &market(&[], &[])));
        assert_eq!(opening, [Some(1), Some(500)]);
    }

    #[test]
    fn zic_reaches_both_ends_of_what_it_may_quote() {
        for (side, limit, ends) in [(Buyer, 9, (1, 9)), (Seller, 490, (490, 500))] {
            let (mut desk, market) = (desk(side, limit), market(&[], &[]));
            let quotes: Vec<_> = (0..500).filter_map(|_| zic::quote(&mut desk, &market)).collect();
            assert_eq!((*quotes.iter().min().unwrap(), *quotes.iter().max().unwrap()), ends);
        }
    }
}
