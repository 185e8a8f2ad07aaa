//! Facts read off the bars and worded as headlines. They state changes, never price levels.

use crate::bar::Bar;
use crate::indicators::last;
use crate::text::{Dated, NewsItem, Timeline};

const NOTABLE_GAP: f64 = 0.03;
const NOTABLE_MOVE: f64 = 0.05;
const BARS_IN_52_WEEKS: usize = 252;

pub(crate) fn facts(ticker: &str, bars: &[Bar]) -> Timeline<NewsItem> {
    let facts_at = |index: usize| {
        let (earlier, bar) = (&bars[..index], &bars[index]);
        let facts = [sharp_move(&bars[index - 1], bar), yearly_extreme(earlier, bar)];
        facts.into_iter().flatten().map(move |(rose, fact)| {
            let item = NewsItem {
                headline: format!("{ticker} {fact}"),
                source: NewsItem::DERIVED.to_owned(),
                sentiment_label: if rose { "positive" } else { "negative" }.to_owned(),
            };
            Dated::with_bar(bar.date, item)
        })
    };
    (1..bars.len()).flat_map(facts_at).collect()
}

fn sharp_move(previous: &Bar, bar: &Bar) -> Option<(bool, String)> {
    let (gap, day) = (bar.open / previous.close - 1.0, bar.close / previous.close - 1.0);
    let words = |change: f64| {
        format!("{} {:.1}%", if change > 0.0 { "up" } else { "down" }, 100.0 * change.abs())
    };
    if gap.abs() >= NOTABLE_GAP {
        Some((day > 0.0, format!("gapped {} at the open and closed {}", words(gap), words(day))))
    } else {
        (day.abs() >= NOTABLE_MOVE).then(|| (day > 0.0, format!("closed {}", words(day))))
    }
}

fn yearly_extreme(earlier: &[Bar], bar: &Bar) -> Option<(bool, String)> {
    // Newest first, because a recent bar usually settles the matter.
    let closes = last(earlier, BARS_IN_52_WEEKS - 1)?.iter().rev().map(|bar| bar.close);
    if closes.clone().all(|close| close < bar.close) {
        Some((true, "closed at a 52-week high".to_owned()))
    } else if closes.clone().all(|close| close > bar.close) {
        Some((false, "closed at a 52-week low".to_owned()))
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bar::testing::bars;

    fn headlines(closes: Vec<f64>) -> Vec<String> {
        facts("X", &bars(closes)).all().iter().map(|row| row.item.headline.clone()).collect()
    }

    #[test]
    fn only_a_notable_move_is_news() {
        let expected = ["X gapped down 10.0% at the open and closed down 10.0%"];
        assert_eq!(headlines(vec![100.0, 101.0, 90.9]), expected);
    }

    #[test]
    fn a_yearly_high_needs_a_year_of_bars() {
        assert!(headlines([vec![100.0; 250], vec![101.0]].concat()).is_empty());
        let year = [vec![100.0; 251], vec![101.0]].concat();
        assert_eq!(headlines(year), ["X closed at a 52-week high"]);
    }
}
