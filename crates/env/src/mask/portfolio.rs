//! Masks for stocks that are shown together. Each has one alias, in its own view and in all the others'.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use stocker_market::{Dataset, Date, Stock, code_letters};

use super::text::Scrubber;
use super::{ALIAS_LETTERS, Mask};
use crate::hash::{fingerprint, scramble};
use crate::window::Window;

impl Mask {
    /// One for each of `windows`, which are played on `days`.
    pub fn of_portfolio<'a>(
        dataset: &'a Dataset,
        windows: impl Iterator<Item = &'a Window> + Clone,
        days: &[Date],
    ) -> Vec<Self> {
        let peers_of = |stock: &'a Stock| {
            stock.profile.peers.iter().filter_map(|peer| dataset.stocks.get(peer))
        };
        let held = windows.clone().map(|window| ("STOCK", &window.stock));
        let peers =
            windows.clone().flat_map(|window| peers_of(&window.stock)).map(|peer| ("PEER", peer));
        let (mut aliases, mut taken, mut scrubber) =
            (BTreeMap::new(), HashSet::new(), Scrubber::default());
        for (kind, stock) in held.chain(peers) {
            aliases.entry(&stock.ticker).or_insert_with(|| {
                let mut code = fingerprint(&format!("{} {}", stock.ticker, days[0]));
                let alias = loop {
                    code = scramble(code);
                    let alias = format!("{kind}-{}", code_letters(code.into(), ALIAS_LETTERS));
                    if taken.insert(alias.clone()) {
                        break alias;
                    }
                };
                scrubber.hide(stock, alias.clone());
                alias
            });
        }
        let (scrubber, days) = (Arc::new(scrubber), Arc::<[Date]>::from(days));
        let mask = |window: &'a Window| {
            let alias = |stock: &Stock| aliases[&stock.ticker].clone();
            let peers = peers_of(&window.stock).map(|peer| (alias(peer), peer));
            let mask =
                Self::naming(dataset, window, alias(&window.stock), peers, Arc::clone(&scrubber));
            Self { shared_days: Some(Arc::clone(&days)), ..mask }
        };
        windows.map(mask).collect()
    }
}
