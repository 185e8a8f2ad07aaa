//! The limit order book: one unit a quote, one quote a trader, and price-time priority.

use crate::units::{Price, Side};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quote {
    pub trader: u32,
    pub price: Price,
}

/// Each side is a list with the next quote to trade at its end. It is never longer than the side
/// has traders, and at that size a list is quicker than a tree.
#[derive(Clone, Debug, Default)]
pub struct Book([Vec<Quote>; 2]);

impl Book {
    /// Replaces the trader's earlier quote, whose place is lost. If it crosses the other side's
    /// best quote, that one is taken off the book and returned, and the trade is at its price.
    pub fn submit(&mut self, side: Side, quote: Quote) -> Option<Quote> {
        let crosses = |resting: &mut Quote| side.surplus(quote.price, resting.price) >= 0;
        if let Some(taken) = self.0[side.other() as usize].pop_if(crosses) {
            self.cancel(side, quote.trader);
            return Some(taken);
        }
        let quotes = &mut self.0[side as usize];
        let earlier = quotes.iter().position(|other| other.trader == quote.trader);
        let mut place = earlier.unwrap_or_else(|| {
            quotes.push(quote);
            quotes.len() - 1
        });
        // It slides from its earlier place, which is seldom far.
        let is_worse = |other: &Quote| side.surplus(quote.price, other.price) > 0;
        while let Some(&next) = quotes.get(place + 1).filter(|next| is_worse(next)) {
            quotes[place] = next;
            place += 1;
        }
        while let Some(&previous) = quotes[..place].last().filter(|previous| !is_worse(previous)) {
            quotes[place] = previous;
            place -= 1;
        }
        quotes[place] = quote;
        None
    }

    /// Returns the price that the trader had quoted, if it had.
    pub fn cancel(&mut self, side: Side, trader: u32) -> Option<Price> {
        let quotes = &mut self.0[side as usize];
        let place = quotes.iter().position(|quote| quote.trader == trader)?;
        Some(quotes.remove(place).price)
    }

    pub fn best(&self, side: Side) -> Option<Price> {
        self.0[side as usize].last().map(|quote| quote.price)
    }

    /// In the order in which they would trade.
    pub fn quotes(&self, side: Side) -> impl ExactSizeIterator<Item = Quote> {
        self.0[side as usize].iter().rev().copied()
    }

    /// Each price that is quoted and how many quotes it has, the best first.
    pub fn depth(&self, side: Side) -> impl Iterator<Item = (Price, usize)> {
        let levels = self.0[side as usize].chunk_by(|first, second| first.price == second.price);
        levels.rev().map(|level| (level[0].price, level.len()))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    /// Every live quote in the order of its arrival, searched afresh for each question.
    #[derive(Default)]
    struct SlowBook(Vec<(Side, Quote)>);

    impl SlowBook {
        fn ranked(&self, side: Side) -> Vec<Quote> {
            let own = self.0.iter().filter(|(of, _)| *of == side);
            let mut quotes: Vec<_> = own.map(|(_, quote)| *quote).collect();
            // The sort is stable, so equal prices stay in the order of their arrival.
            match side {
                Side::Buyer => quotes.sort_by_key(|quote| std::cmp::Reverse(quote.price)),
                Side::Seller => quotes.sort_by_key(|quote| quote.price),
            }
            quotes
        }

        fn cancel(&mut self, trader: u32) -> Option<Price> {
            let place = self.0.iter().position(|(_, quote)| quote.trader == trader)?;
            Some(self.0.remove(place).1.price)
        }

        fn submit(&mut self, side: Side, quote: Quote) -> Option<Quote> {
            self.cancel(quote.trader);
            let taken = self.ranked(side.other()).first().copied().filter(|best| match side {
                Side::Buyer => quote.price >= best.price,
                Side::Seller => quote.price <= best.price,
            });
            match taken {
                Some(best) => drop(self.cancel(best.trader)),
                None => self.0.push((side, quote)),
            }
            taken
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(21), failure_persistence: None, ..Config::default() })]

        #[test]
        fn the_book_agrees_with_a_plain_slow_model(
            orders in prop::collection::vec((0..16_u32, prop::option::weighted(0.85, 1..12_u32)), 0..200),
        ) {
            let (mut book, mut slow) = (Book::default(), SlowBook::default());
            for (trader, price) in orders {
                let side = Side::BOTH[trader as usize % 2];
                match price.map(|price| Quote { trader, price }) {
                    Some(quote) => prop_assert_eq!(book.submit(side, quote), slow.submit(side, quote)),
                    None => prop_assert_eq!(book.cancel(side, trader), slow.cancel(trader)),
                }
                for side in Side::BOTH {
                    let ranked = slow.ranked(side);
                    let prices: Vec<_> = ranked.iter().map(|quote| quote.price).collect();
                    let levels = book.depth(side).flat_map(|(price, count)| vec![price; count]);
                    prop_assert_eq!(book.quotes(side).collect::<Vec<_>>(), ranked);
                    prop_assert_eq!(book.best(side), prices.first().copied());
                    prop_assert_eq!(levels.collect::<Vec<_>>(), prices);
                }
                if let (Some(bid), Some(ask)) = (book.best(Side::Buyer), book.best(Side::Seller)) {
                    prop_assert!(bid < ask);
                }
            }
        }
    }
}
