//! Simulated markets, in which the truth is known. A hidden drift of mean zero moves the price, and
//! each specialist's input is a noisy view of that drift. `docs/simulation.md` has the model.
//!
//! Snapshots and logs hold only a seed, so a seed must give the same market in every release.

mod futures;
mod level;
mod noise;
pub mod portfolio;
mod prices;
mod wording;

use std::sync::Arc;

use stocker_seed::Seed;

pub use self::futures::futures;
pub use self::level::{
    Level, Model, NEWS_LEAD, PEER_SCALE, PERSISTENCE, SEASONAL_ERROR_PERSISTENCE, SEASONAL_SCALE,
    VOLATILITY, next_variance,
};
use self::noise::{Noise, Stream, blend};
use self::wording::Company;
pub use self::wording::{HEADLINES, MACRO_EVENTS, POSTS, Wording};
use crate::dataset::Dataset;
use crate::fiction::fictional_date;
use crate::stock::Stock;
use crate::text::{Dated, MacroItem, NewsItem, Post, Timeline};

/// The index of an episode's first bar. There is history enough for every trailing figure.
pub const WARM_UP: usize = 260;
/// Peers and text are shown only a month back, so they begin later than the bars.
const RECENT_FROM: usize = WARM_UP - 21;

/// The `source` of all simulated text.
const LABEL: &str = "simulated";
const SENTIMENTS: [&str; 5] = ["negative", "negative", "neutral", "positive", "positive"];

/// A market with `steps` bars after the warm-up, and at least one: the world, and its traded stock.
pub fn generate(level: Level, seed: u64, steps: usize) -> (Dataset, Arc<Stock>) {
    generate_from(level, seed.into(), steps)
}

/// The same, from a seed that may be sealed.
pub fn generate_from(level: Level, seed: Seed, steps: usize) -> (Dataset, Arc<Stock>) {
    let (model, days) = (level.model(), WARM_UP + steps.max(1));
    let noise = |stream| Noise::new(level, seed, stream);
    let drift: Vec<_> =
        noise(Stream::Drift).persistent(PERSISTENCE).take(days + NEWS_LEAD).collect();
    let (today, ahead) = (&drift[..days], &drift[NEWS_LEAD..]);
    let mut names = noise(Stream::Names);
    let company = Company::new(&mut names);

    let errors = noise(Stream::Seasonal).persistent(SEASONAL_ERROR_PERSISTENCE);
    let seasons = today
        .iter()
        .zip(errors)
        .map(|(drift, error)| SEASONAL_SCALE * blend(*drift, model.seasonal, error));
    let (bars, _) =
        prices::stock(today, model.drift, noise(Stream::Shocks), noise(Stream::Candles));
    let mut stock = Stock::simulated(company.ticker.clone(), bars, seasons.collect());
    stock.profile = company.profile();
    stock.news = texts(ahead, model.news, 0.5, noise(Stream::News), |mood, noise| NewsItem {
        headline: HEADLINES.say(mood, &company, noise),
        source: LABEL.to_owned(),
        sentiment_label: SENTIMENTS[mood].to_owned(),
    });
    stock.posts = posts(today, model.forum, &company, noise(Stream::Forum));
    let macro_events =
        texts(today, model.macro_events, 0.2, noise(Stream::Macro), |mood, noise| MacroItem {
            country: "Nowhere".to_owned(),
            headline: MACRO_EVENTS.say(mood, &company, noise),
            policy_signal: SENTIMENTS[mood].to_owned(),
            source: LABEL.to_owned(),
        });

    let mut dataset = Dataset { macro_events, ..Dataset::default() };
    for bars in prices::peers(today, RECENT_FROM, model.peers, noise(Stream::Peers)) {
        let ticker = Company::new(&mut names).ticker;
        stock.profile.peers.push(ticker.clone());
        dataset.insert(Stock::simulated(ticker, bars, Vec::new()));
    }
    let stock = Arc::new(stock);
    dataset.stocks.insert(company.ticker, Arc::clone(&stock));
    (dataset, stock)
}

fn posts(drift: &[f64], correlation: f64, company: &Company, noise: Noise) -> Timeline<Post> {
    texts(drift, correlation, 0.7, noise, |mood, noise| Post {
        forum: LABEL.to_owned(),
        score: libm::exp(6.0 * noise.uniform()) as i64,
        text: POSTS.say(mood, company, noise),
    })
}

/// On each day, by `chance`, one text whose mood is a view of `drift` in five steps.
fn texts<T>(
    drift: &[f64],
    correlation: f64,
    chance: f64,
    mut noise: Noise,
    write: impl Fn(usize, &mut Noise) -> T,
) -> Timeline<T> {
    let of_day = |(day, drift): (usize, &f64)| {
        (noise.uniform() <= chance).then(|| {
            let mood = (noise.view(*drift, correlation) / 0.8).round().clamp(-2.0, 2.0) + 2.0;
            Dated::with_bar(
                fictional_date(day as i64 - WARM_UP as i64),
                write(mood as usize, &mut noise),
            )
        })
    };
    drift.iter().enumerate().skip(RECENT_FROM).filter_map(of_day).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_market_can_be_traded_throughout() {
        for seed in 0..3 {
            let (_, stock) = generate(Level::Easy, seed, 50_000);
            assert!(stock.bars().iter().all(
                |bar| bar.low <= bar.open.min(bar.close) && bar.high >= bar.open.max(bar.close)
            ));
            Stock::new(String::new(), stock.bars().to_vec()).unwrap();
        }
    }
}
