//! Which rows of text an agent is shown at a close.

use jiff::civil::Time;
use serde::Deserialize;

use crate::ranking::{self, Candidate};
use crate::stock::AsOf;
use crate::text::{Dated, MacroItem, NewsItem, Post, Timeline};

/// A dataset's settings for its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextSettings {
    pub choice: TextChoice,
    pub news: TextLimits,
    pub posts: TextLimits,
    pub macro_events: TextLimits,
}

/// A dataset keeps its choice, so that its observations stay the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TextChoice {
    #[default]
    Latest,
    /// Without repeats, and with a preference for what is new and about the company.
    Ranked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextLimits {
    pub rows: usize,
    /// Calendar days.
    pub days: i64,
    pub characters: usize,
}

impl TextSettings {
    /// These keep an observation to a few kilobytes, whatever a dataset holds.
    pub const USUAL: Self = {
        let week = TextLimits { rows: 10, days: 7, characters: 280 };
        let macro_events = TextLimits { days: 14, ..week };
        Self { choice: TextChoice::Latest, news: week, posts: week, macro_events }
    };
}

impl Default for TextSettings {
    fn default() -> Self {
        Self::USUAL
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Shown<'a, T> {
    pub row: &'a Dated<T>,
    /// Empty if there is none.
    pub summary: &'a str,
    /// Whether it came out after the close before. Only ranked text says.
    pub is_new: Option<bool>,
    /// At the exchange, if it is known. Only news says.
    pub time: Option<Time>,
}

/// Each gives its rows oldest first.
impl<'a> AsOf<'a> {
    /// The latest `limit` of the last `days` days' published news and derived facts.
    pub fn news(&self, days: i64, limit: usize) -> Vec<&'a Dated<NewsItem>> {
        let news = TextLimits { rows: limit, days, ..TextSettings::USUAL.news };
        self.shown_news(&TextSettings { news, ..TextSettings::USUAL })
            .iter()
            .map(|shown| shown.row)
            .collect()
    }

    /// Published news, and facts that are derived from the bars.
    pub fn shown_news(&self, settings: &TextSettings) -> Vec<Shown<'a, NewsItem>> {
        let (stock, limits) = (self.stock(), settings.news);
        let beside = (&stock.summaries[..], &stock.news_times[..]);
        let mut rows = self.latest(&stock.news, beside, settings.choice, limits);
        rows.extend(self.latest(stock.facts(), (&[], &[]), settings.choice, limits));
        rows.sort_by_key(|shown| shown.row.order());
        self.choose(rows, settings.choice, limits, |item| (&item.headline, &item.source))
    }

    pub fn shown_posts(&self, settings: &TextSettings) -> Vec<Shown<'a, Post>> {
        let rows = self.latest(&self.stock().posts, (&[], &[]), settings.choice, settings.posts);
        self.choose(rows, settings.choice, settings.posts, |item| (&item.text, &item.forum))
    }

    pub fn shown_events(
        &self,
        events: &'a Timeline<MacroItem>,
        settings: &TextSettings,
    ) -> Vec<Shown<'a, MacroItem>> {
        let rows = self.latest(events, (&[], &[]), settings.choice, settings.macro_events);
        self.choose(rows, settings.choice, settings.macro_events, |item| {
            (&item.headline, &item.source)
        })
    }

    /// All the rows that the choice needs to see.
    fn latest<T>(
        &self,
        timeline: &'a Timeline<T>,
        (summaries, times): (&'a [String], &[Option<Time>]),
        choice: TextChoice,
        limits: TextLimits,
    ) -> Vec<Shown<'a, T>> {
        let is_ranked = choice == TextChoice::Ranked;
        let most = if is_ranked { ranking::MOST_WEIGHED } else { limits.rows };
        let recent = timeline.recent_indices(self.bar().date, limits.days);
        let close_before = self.bars().iter().nth_back(1).map(|bar| bar.date);
        let shown = |at: usize| {
            let row = &timeline.all()[at];
            let is_new = is_ranked.then(|| close_before.is_none_or(|close| !row.visible_at(close)));
            let time = times.get(at).copied().flatten();
            Shown { row, summary: summaries.get(at).map_or("", String::as_str), is_new, time }
        };
        (recent.start.max(recent.end.saturating_sub(most))..recent.end).map(shown).collect()
    }

    fn choose<T: Clone>(
        &self,
        mut rows: Vec<Shown<'a, T>>,
        choice: TextChoice,
        limits: TextLimits,
        text_and_source: fn(&T) -> (&str, &str),
    ) -> Vec<Shown<'a, T>> {
        if choice == TextChoice::Latest || rows.is_empty() {
            rows.drain(..rows.len().saturating_sub(limits.rows));
            return rows;
        }
        let candidate = |shown: &Shown<'a, T>| {
            let (text, source) = text_and_source(&shown.row.item);
            let is_a_record = [NewsItem::DERIVED, NewsItem::FILING].contains(&source);
            Candidate {
                text,
                summary: shown.summary,
                is_new: shown.is_new == Some(true),
                is_a_record,
            }
        };
        let names = self.stock().names();
        let best =
            ranking::best(&rows.iter().map(candidate).collect::<Vec<_>>(), names, limits.rows);
        best.into_iter().map(|at| rows[at].clone()).collect()
    }
}
