use std::sync::OnceLock;

use jiff::civil::Date;

use crate::bar::{Bar, BarError, sort_by_date};
use crate::derived;
use crate::indicators::{Indicators, Smoothed, smooth};
use crate::series::STALE_AFTER_DAYS;
use crate::text::{Dated, NewsItem, Post, Timeline, days_before};

/// What a dataset says about a stock besides its prices.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    pub company: Option<String>,
    /// Other words that give the company away, such as old names and products. A mask hides them.
    pub aliases: Vec<String>,
    pub sector: Option<String>,
    /// Tickers of other stocks in the dataset.
    pub peers: Vec<String>,
    /// The ticker of a series in the dataset.
    pub commodity: Option<String>,
}

/// One stock's whole history. Agents are shown only what [`Stock::at`] gives.
#[derive(Debug)]
pub struct Stock {
    pub ticker: String,
    pub profile: Profile,
    /// Published news, without the facts that are derived from the bars.
    pub news: Timeline<NewsItem>,
    pub posts: Timeline<Post>,
    bars: Vec<Bar>,
    /// In a simulated market, the same-month return that each bar shows.
    planted_seasons: Vec<f64>,
    // Both are filled on first use, so that a large dataset opens at once.
    smoothed: OnceLock<Vec<Smoothed>>,
    facts: OnceLock<Timeline<NewsItem>>,
}

impl Stock {
    /// Takes the bars in any order.
    pub fn new(ticker: String, mut bars: Vec<Bar>) -> Result<Self, BarError> {
        sort_by_date(&mut bars, |bar| bar.date)?;
        bars.iter().try_for_each(Bar::check)?;
        Ok(Self { facts: OnceLock::new(), ..Self::simulated(ticker, bars, Vec::new()) })
    }

    /// The generator vouches for its bars. They yield no derived facts, which could pass as real.
    pub(crate) fn simulated(ticker: String, bars: Vec<Bar>, planted_seasons: Vec<f64>) -> Self {
        Self {
            ticker,
            profile: Profile::default(),
            news: Timeline::default(),
            posts: Timeline::default(),
            bars,
            planted_seasons,
            smoothed: OnceLock::new(),
            facts: Timeline::default().into(),
        }
    }

    /// Oldest first, and never empty.
    pub fn bars(&self) -> &[Bar] {
        &self.bars
    }

    pub fn first_date(&self) -> Date {
        self.bars[0].date
    }

    pub fn last_date(&self) -> Date {
        self.bars[self.bars.len() - 1].date
    }

    /// As a coin does.
    pub fn trades_all_week(&self) -> bool {
        let days = self.last_date().duration_since(self.first_date()).as_hours() / 24 + 1;
        days > 14 && self.bars.len() as f64 > 0.9 * days as f64
    }

    /// The index of the first bar on or after `date`; the number of bars if there is none.
    pub fn index_from(&self, date: Date) -> usize {
        self.bars.partition_point(|bar| bar.date < date)
    }

    /// Facts read off the bars, each dated by its bar.
    pub fn facts(&self) -> &Timeline<NewsItem> {
        self.facts.get_or_init(|| derived::facts(&self.ticker, &self.bars))
    }

    /// The history up to the bar at `index`, or up to the last bar if there are fewer.
    #[inline]
    pub fn at(&self, index: usize) -> AsOf<'_> {
        AsOf { stock: self, bars: &self.bars[..=index.min(self.bars.len() - 1)] }
    }

    /// The history up to the close of `date`; `None` if the stock was not trading about then.
    pub fn as_of(&self, date: Date) -> Option<AsOf<'_>> {
        let view = self.at(self.bars.partition_point(|bar| bar.date <= date).checked_sub(1)?);
        (view.bar().date >= days_before(date, STALE_AFTER_DAYS)).then_some(view)
    }
}

/// A stock up to one close. No method of it returns anything later.
#[derive(Clone, Copy, Debug)]
pub struct AsOf<'a> {
    stock: &'a Stock,
    bars: &'a [Bar],
}

impl<'a> AsOf<'a> {
    pub fn ticker(&self) -> &'a str {
        &self.stock.ticker
    }

    pub fn profile(&self) -> &'a Profile {
        &self.stock.profile
    }

    /// Oldest first, and never empty.
    pub fn bars(&self) -> &'a [Bar] {
        self.bars
    }

    /// The latest bar.
    pub fn bar(&self) -> &'a Bar {
        &self.bars[self.bars.len() - 1]
    }

    pub(crate) fn planted_season(&self) -> Option<f64> {
        self.stock.planted_seasons.get(self.bars.len() - 1).copied()
    }

    pub fn indicators(&self) -> Indicators {
        let smoothed = self.stock.smoothed.get_or_init(|| smooth(&self.stock.bars));
        Indicators::at_end_of(self.bars, smoothed[self.bars.len() - 1])
    }

    /// The latest `limit` of the last `days` days' published news and derived facts, oldest first.
    pub fn news(&self, days: i64, limit: usize) -> Vec<&'a Dated<NewsItem>> {
        let latest = |timeline: &'a Timeline<NewsItem>| {
            let rows = timeline.recent(self.bar().date, days);
            &rows[rows.len().saturating_sub(limit)..]
        };
        let mut rows: Vec<_> = latest(&self.stock.news).iter().collect();
        rows.extend(latest(self.stock.facts()));
        rows.sort_by_key(|row| (row.date, !row.by_the_close));
        rows.drain(..rows.len().saturating_sub(limit));
        rows
    }

    /// The last `days` days' posts, oldest first.
    pub fn posts(&self, days: i64) -> &'a [Dated<Post>] {
        self.stock.posts.recent(self.bar().date, days)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bar::testing::bars;

    #[test]
    fn refuses_bars_that_cannot_be_traded() {
        let error = |bars| Stock::new("X".into(), bars).unwrap_err().to_string();
        assert_eq!(error(Vec::new()), "there are no bars");
        assert!(error(bars([5.0, f64::NAN])).starts_with("on 2020-01-02 the close is NaN"));
        assert!(error(bars([1.0])).starts_with("on 2020-01-01 the low is 0"));
        assert_eq!(error([bars([5.0]), bars([6.0])].concat()), "2020-01-01 occurs twice");
    }
}
