//! Other ways in which a simulated market could have gone on. A trainer that averages over them
//! learns from what an order was worth, and less from luck.

use super::noise::{Noise, Stream};
use super::{Level, NEWS_LEAD, PERSISTENCE, WARM_UP, prices};
use crate::bar::Bar;

/// Endless futures of the market at `step`. Each is that step's bar, and then `days` more.
///
/// They share the volatility so far, and the drift as far ahead as the news has seen it.
pub fn futures(
    level: Level,
    seed: u64,
    step: usize,
    days: usize,
) -> impl Iterator<Item = Vec<Bar>> {
    let (today, noise) = (WARM_UP + step, |stream| Noise::new(level, seed.into(), stream));
    let drift: Vec<_> =
        noise(Stream::Drift).persistent(PERSISTENCE).take(today + 1 + NEWS_LEAD).collect();
    let (past, walk) = prices::stock(
        &drift[..=today],
        level.model().drift,
        noise(Stream::Shocks),
        noise(Stream::Candles),
    );
    let [mut turns, mut shocks, mut candles] =
        [Stream::FutureDrift, Stream::FutureShocks, Stream::FutureCandles]
            .map(|stream| noise(stream).for_step(step));
    std::iter::repeat_with(move || {
        let (mut walk, mut pull, mut bars) = (walk, 0.0, vec![past[today]]);
        for day in today..today + days {
            pull = drift.get(day).copied().unwrap_or_else(|| turns.view(pull, PERSISTENCE));
            bars.push(walk.next_bar(day + 1, pull, &mut shocks, &mut candles));
        }
        bars
    })
}

#[cfg(test)]
mod tests {
    use super::super::generate;
    use super::*;

    /// The slope of the true five-day return on the futures' mean, which is 1 if they are faithful.
    #[test]
    fn futures_start_at_the_true_bar_and_foretell_the_true_return_on_average() {
        let (mut product, mut square) = (0.0, 0.0);
        for seed in 0..600 {
            let bars = generate(Level::Easy, seed, 9).1.bars()[WARM_UP + 3..].to_vec();
            let change = |bars: &[Bar]| bars[5].close / bars[0].close - 1.0;
            let paths: Vec<_> = futures(Level::Easy, seed, 3, 5).take(64).collect();
            assert!(paths.iter().all(|path| path[0] == bars[0] && path[5].date == bars[5].date));
            assert_ne!(paths[0], paths[1]);
            let expected = paths.iter().map(|path| change(path)).sum::<f64>() / 64.0;
            (product, square) = (product + expected * change(&bars), square + expected * expected);
        }
        assert!((0.75..1.2).contains(&(product / square)), "{}", product / square);
    }
}
