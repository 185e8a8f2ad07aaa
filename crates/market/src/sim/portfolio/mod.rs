//! Simulated portfolios: stocks on a market factor and in sectors, each with a hidden drift of its own.
//! The specialists' sources see that drift only in spells, and no text has a label.
//!
//! A seed must give the same market in every release. More stocks or more days only add to it.

mod model;
mod prices;
mod upsets;

use std::sync::Arc;

use stocker_seed::Seed;

pub use self::model::{
    FAILURE_CHANCE, FIRST_PRICE, MARKET_VOLATILITY, Model, OWN_VOLATILITY, RECOVERY_CHANCE,
    RELIABLE_SHARE, SECTOR_VOLATILITY,
};
use self::prices::{MarketDay, Shocks};
pub use self::upsets::{Source, Upsets};
use super::noise::{Noise, Stream, blend};
use super::wording::{Company, SECTORS};
use super::{
    HEADLINES, LABEL, Level, MACRO_EVENTS, PERSISTENCE, RECENT_FROM, SEASONAL_ERROR_PERSISTENCE,
    SEASONAL_SCALE, WARM_UP, posts, texts,
};
use crate::dataset::Dataset;
use crate::fiction::code_letters;
use crate::stock::Stock;
use crate::text::{MacroItem, NewsItem, Timeline};

/// The parts that draw noise: the market, the sectors, and then the stocks.
const MARKET: u32 = 1;
const FIRST_SECTOR: u32 = 2;
const FIRST_STOCK: u32 = 100;

/// The world, and the `assets` stocks in it that can be traded. Each has `steps` bars after the
/// warm-up. Their peers move with the drift even on the null level, and must never be traded.
pub fn generate(
    level: Level,
    seed: u64,
    assets: usize,
    steps: usize,
) -> (Dataset, Vec<Arc<Stock>>) {
    generate_with(level, seed.into(), assets, steps, &Upsets::default())
}

/// The same, disrupted. A stock then lacks the bars of its halts.
pub fn generate_with(
    level: Level,
    seed: Seed,
    assets: usize,
    steps: usize,
    upsets: &Upsets,
) -> (Dataset, Vec<Arc<Stock>>) {
    let world = World::new(level, seed, WARM_UP + steps.max(1), upsets);
    let mut dataset = Dataset { macro_events: world.macro_events(), ..Dataset::default() };
    let stocks = (0..assets as u32).map(|index| world.add_stock(index, &mut dataset)).collect();
    (dataset, stocks)
}

/// What all the stocks share, with one entry for each day.
struct World<'a> {
    upsets: &'a Upsets,
    level: Level,
    seed: Seed,
    model: Model,
    drift: Vec<f64>,
    market: Vec<MarketDay>,
    sectors: Vec<Vec<Shocks>>,
    /// Whether each source sees the truth.
    reliable: Vec<[bool; 5]>,
}

impl<'a> World<'a> {
    fn new(level: Level, seed: Seed, days: usize, upsets: &'a Upsets) -> Self {
        let (model, noise) =
            (Model::of(level), |part, stream| noise_of(level, seed, upsets, part, stream));
        let drift: Vec<_> =
            noise(MARKET, Stream::Drift).persistent(PERSISTENCE).take(days).collect();
        let sectors = (FIRST_SECTOR..).take(SECTORS.len());
        Self {
            upsets,
            level,
            seed,
            model,
            market: prices::market(
                &drift,
                model,
                noise(MARKET, Stream::Shocks),
                noise(MARKET, Stream::Crashes),
            ),
            drift,
            sectors: sectors
                .map(|part| prices::sector(days, noise(part, Stream::Shocks)))
                .collect(),
            reliable: spells(noise(MARKET, Stream::Reliability)).take(days).collect(),
        }
    }

    fn noise(&self, part: u32, stream: Stream) -> Noise {
        noise_of(self.level, self.seed, self.upsets, part, stream)
    }

    /// What `source` takes the drift to be: the truth while it is reliable, and otherwise chance.
    /// No source is shown before the last month of the warm-up.
    fn seen_by(&self, source: Source, drift: &[f64], part: u32) -> Vec<f64> {
        let mut chance = self.noise(part, Stream::Confusion).for_step(source as usize);
        let mut seen = drift.to_vec();
        for (bar, (seen, reliable)) in
            seen.iter_mut().zip(&self.reliable).enumerate().skip(RECENT_FROM)
        {
            if self.upsets.misleads(source, bar) {
                *seen = -*seen;
            } else if !reliable[source as usize] {
                *seen = chance.normal();
            }
        }
        seen
    }

    fn macro_events(&self) -> Timeline<MacroItem> {
        let seen = self.seen_by(Source::Macro, &self.drift, MARKET);
        let nobody = Company::new(&mut self.noise(MARKET, Stream::Names));
        let noise = self.noise(MARKET, Stream::Macro);
        texts(&seen, self.model.stock.macro_events, 0.3, noise, |mood, noise| MacroItem {
            country: "Nowhere".to_owned(),
            headline: MACRO_EVENTS.say(mood, &nobody, noise),
            policy_signal: String::new(),
            source: LABEL.to_owned(),
        })
    }

    /// Adds the stock of that number to `dataset`, with its peers.
    fn add_stock(&self, index: u32, dataset: &mut Dataset) -> Arc<Stock> {
        let (model, part) = (self.model.stock, FIRST_STOCK + index);
        let noise = |stream| self.noise(part, stream);
        let drift: Vec<_> =
            noise(Stream::Drift).persistent(PERSISTENCE).take(self.drift.len()).collect();
        let seen_by = |source| self.seen_by(source, &drift, part);
        let mut names = noise(Stream::Names);
        let mut company = Company::new(&mut names);
        // The last letters count the stock and its two peers, so no two tickers are alike.
        let mut ticker = |member: u32| {
            let (own, count) = (names.bits().into(), (3 * index + member).into());
            format!("SIM-{}{}", code_letters(own, 5), code_letters(count, 3))
        };
        company.ticker = ticker(0);

        let sector =
            &self.sectors[SECTORS.iter().take_while(|name| **name != company.sector).count()];
        let mut bars = prices::stock(
            &self.market,
            sector,
            &drift,
            model.drift,
            noise(Stream::Shocks),
            noise(Stream::Candles),
        );
        self.upsets.add_gaps(index as usize, &mut bars);
        let errors = noise(Stream::Seasonal).persistent(SEASONAL_ERROR_PERSISTENCE);
        let seasons = seen_by(Source::Seasonal).into_iter().zip(errors);
        let seasons =
            seasons.map(|(seen, error)| SEASONAL_SCALE * blend(seen, model.seasonal, error));
        let mut stock = Stock::simulated(
            company.ticker.clone(),
            self.upsets.without_halts(index as usize, bars),
            self.upsets.without_halts(index as usize, seasons),
        );
        stock.profile = company.profile();
        stock.news =
            texts(&seen_by(Source::News), model.news, 0.5, noise(Stream::News), |mood, noise| {
                NewsItem {
                    headline: HEADLINES.say(mood, &company, noise),
                    source: LABEL.to_owned(),
                    sentiment_label: String::new(),
                }
            });
        stock.posts = posts(&seen_by(Source::Forum), model.forum, &company, noise(Stream::Forum));
        let peers = super::prices::peers(
            &seen_by(Source::Peers),
            RECENT_FROM,
            model.peers,
            noise(Stream::Peers),
        );
        for (member, bars) in (1..).zip(peers) {
            let peer = Stock::simulated(ticker(member), bars, Vec::new());
            stock.profile.peers.push(peer.ticker.clone());
            dataset.insert(peer);
        }
        let stock = Arc::new(stock);
        dataset.stocks.insert(company.ticker, Arc::clone(&stock));
        stock
    }
}

/// No part's number reaches the family's bits.
fn noise_of(level: Level, seed: Seed, upsets: &Upsets, part: u32, stream: Stream) -> Noise {
    Noise::of_part(level, seed, u32::from(upsets.family) << 24 | part, stream)
}

/// Day after day, which sources are reliable. Each fails and recovers by itself.
fn spells(mut noise: Noise) -> impl Iterator<Item = [bool; 5]> {
    let first = [(); 5].map(|()| noise.uniform() <= RELIABLE_SHARE);
    std::iter::successors(Some(first), move |yesterday| {
        Some(yesterday.map(|was_reliable| {
            noise.uniform() <= if was_reliable { 1.0 - FAILURE_CHANCE } else { RECOVERY_CHANCE }
        }))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn more_stocks_and_more_days_only_add_to_a_market() {
        let (small, large) = (generate(Level::Easy, 7, 2, 5), generate(Level::Easy, 7, 1000, 9));
        assert_eq!(large.0.stocks.len(), 3000);
        for (small, large) in small.1.iter().zip(&large.1) {
            assert_eq!(small.profile, large.profile);
            assert!(large.bars().starts_with(small.bars()));
            assert!(large.news.all().starts_with(small.news.all()));
            assert!(large.posts.all().starts_with(small.posts.all()));
        }
    }

    #[test]
    fn the_longest_market_can_be_traded_throughout() {
        for stock in generate(Level::Easy, 0, 2, 50_000).1 {
            Stock::new(String::new(), stock.bars().to_vec()).unwrap();
        }
    }

    /// The mean return of the market's stocks, in standard errors: overnight, and by day.
    fn drift_of(level: Level) -> [f64; 2] {
        let (mut sums, mut squares) = ([0.0; 2], [0.0; 2]);
        for seed in 0..12 {
            let stocks = generate(level, seed, 4, 5000).1;
            for day in 1..stocks[0].bars().len() {
                for part in [0, 1] {
                    let change = |stock: &Arc<Stock>| {
                        let [before, bar] = [day - 1, day].map(|day| stock.bars()[day]);
                        [bar.open / before.close, bar.close / bar.open][part] - 1.0
                    };
                    let change: f64 = stocks.iter().map(change).sum();
                    sums[part] += change;
                    squares[part] += change * change;
                }
            }
        }
        [0, 1].map(|part| sums[part] / squares[part].sqrt())
    }

    #[test]
    fn the_null_market_pays_nothing_by_night_or_by_day_and_the_others_pay_a_premium() {
        let (null, hard) = (drift_of(Level::Null), drift_of(Level::Hard));
        assert!(null.iter().all(|errors| errors.abs() < 2.0), "{null:?}");
        assert!(hard.iter().all(|errors| *errors > 2.0), "{hard:?}");
    }
}
