//! Hides the company, the year and every level, and leaves every return as it is.

mod text;

use stocker_market::{Bar, Dataset, Date, Stock, code_letters, fictional_date};
use stocker_schema::{Fundamentals, MarketView, Peers, round_to};

use self::text::Scrubber;
use crate::window::Window;

/// What the first close becomes.
const BASE: f64 = 100.0;

/// Made only from what is known at the episode's first close.
#[derive(Debug)]
pub(crate) struct Mask {
    alias: String,
    first: usize,
    first_close: f64,
    usual_volume: f64,
    peers: Vec<MaskedPeer>,
    /// The names of the series that the dataset lets a masked episode show.
    series: Vec<String>,
    scrubber: Scrubber,
}

#[derive(Debug)]
struct MaskedPeer {
    ticker: String,
    alias: String,
    first_close: f64,
}

impl Mask {
    pub fn new(dataset: &Dataset, window: &Window) -> Self {
        let Window { stock, first } = window;
        // An alias of its own keeps each window's cached votes apart from all others.
        let alias = format!("STOCK-{}", code_letters(window.code().into(), 7));
        let mut scrubber = Scrubber::default();
        scrubber.hide(stock, &alias);
        let mut peers = Vec::new();
        for (letter, peer) in
            ('A'..='Z').zip(stock.profile.peers.iter().filter_map(|peer| dataset.stocks.get(peer)))
        {
            let alias = format!("PEER-{letter}");
            scrubber.hide(peer, &alias);
            let first_close = peer.as_of(window.start()).map(|peer| peer.bar().close);
            peers.extend(first_close.map(|first_close| MaskedPeer {
                ticker: peer.ticker.clone(),
                alias,
                first_close,
            }));
        }
        let month = &stock.bars()[first.saturating_sub(19)..=*first];
        let series = dataset.series.values().filter(|series| series.show_when_masked);
        Self {
            alias,
            first: *first,
            first_close: stock.bars()[*first].close,
            usual_volume: month.iter().map(|bar| bar.volume).sum::<f64>() / month.len() as f64,
            peers,
            series: series.map(|series| series.name.clone()).collect(),
            scrubber,
        }
    }

    pub fn alias(&self) -> &str {
        &self.alias
    }

    /// `index` counts the stock's bars.
    pub fn bar(&self, bar: Bar, index: usize) -> Bar {
        let [open, high, low, close] =
            [bar.open, bar.high, bar.low, bar.close].map(|price| self.price(price));
        Bar {
            date: self.date_of_bar(index),
            open,
            high,
            low,
            close,
            volume: self.volume(bar.volume),
        }
    }

    /// A day without trading is shown as the next bar's.
    pub fn date(&self, date: Date, stock: &Stock) -> Date {
        self.date_of_bar(stock.index_from(date))
    }

    fn date_of_bar(&self, index: usize) -> Date {
        fictional_date(index as i64 - self.first as i64)
    }

    /// The view's dates must have been through [`date`](Self::date) already. Every field is named
    /// here, so that a new one cannot slip through unmasked.
    pub fn view(&self, view: MarketView) -> MarketView {
        let MarketView {
            ticker: _,
            fundamentals: _,
            date,
            price,
            origin,
            mut candle,
            mut headlines,
            mut forum_excerpts,
            mut indicators,
            peers,
            mut macro_events,
            mut trailing,
            attention,
            mut markets,
        } = view;
        let headlines_text = headlines
            .iter_mut()
            .flat_map(|row| [&mut row.headline, &mut row.source, &mut row.sentiment_label]);
        let posts_text =
            forum_excerpts.iter_mut().flat_map(|row| [&mut row.post_text, &mut row.subreddit]);
        let events_text = macro_events
            .iter_mut()
            .flat_map(|row| [&mut row.headline, &mut row.source, &mut row.policy_signal]);
        for text in headlines_text.chain(posts_text).chain(events_text) {
            *text = self.scrubber.scrub(text);
        }
        let levels = indicators.iter_mut().flat_map(|values| {
            let optional = [
                &mut values.sma20,
                &mut values.sma50,
                &mut values.sma200,
                &mut values.bb_lower,
                &mut values.bb_upper,
                &mut values.atr14,
            ];
            optional.into_iter().flatten().chain([&mut values.macd, &mut values.macd_signal])
        });
        levels
            .chain([&mut candle.open, &mut candle.high, &mut candle.low])
            .for_each(|level| *level = self.price(*level));
        candle.volume = self.volume(candle.volume);
        // The count of earlier years would be a count from the start of the data.
        trailing.same_month_years = None;
        markets.retain(|series| self.series.contains(&series.name));
        markets.iter_mut().for_each(|series| series.level = None);
        MarketView {
            ticker: self.alias.clone(),
            date,
            price: self.price(price),
            origin,
            fundamentals: Fundamentals::default(),
            peers: peers.map(|peers| self.peers(peers)),
            candle,
            headlines,
            forum_excerpts,
            indicators,
            macro_events,
            trailing,
            attention,
            markets,
        }
    }

    /// The commodity goes, since which one it is would point to the company.
    fn peers(&self, Peers { mut peers, .. }: Peers) -> Peers {
        peers.retain_mut(|peer| {
            let known = self.peers.iter().find(|known| known.ticker == peer.peer_ticker);
            known
                .inspect(|known| {
                    peer.peer_ticker.clone_from(&known.alias);
                    peer.peer_close = peer.peer_close / known.first_close * BASE;
                })
                .is_some()
        });
        Peers { peers, ..Peers::default() }
    }

    pub fn price(&self, price: f64) -> f64 {
        price / self.first_close * BASE
    }

    fn volume(&self, volume: f64) -> f64 {
        if self.usual_volume > 0.0 { round_to(volume / self.usual_volume, 4) } else { 0.0 }
    }
}
