//! Nothing from the future in a dataset's stored tables: a random past shows the same, whatever follows it.

use std::sync::Arc;

use jiff::ToSpan;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use stocker_council::Prompts;
use stocker_data::{Article, ByTicker, FiledFigure, Files, Moment, SeriesRow, TextRow, TextTable};
use stocker_env::{Catalog, Settings};
use stocker_market::{Bar, Date, Dividend, Figure, Point};

use crate::support::process::views;

const DAYS: i64 = 12;
const FIRST_DAY: Date = Date::constant(2024, 1, 8);
const MANIFEST: &str = "format_version = 2\ntext_choice = 'ranked'\nshown = { news.rows = 3, forums.rows = 3, macro.rows = 2 }\n\
    stocks.X.company = 'Acme'\nseries.S.show_when_masked = true";
const WORDS: [&str; 8] =
    ["Acme", "beats", "misses", "record", "$A $B $C $D", "RT", "sales", "rain"];

/// One row for each table.
#[derive(Clone, Debug)]
struct Event {
    day: i64,
    /// In New York. `None` gives only a date.
    hour: Option<i8>,
    words: Vec<usize>,
    number: u8,
}

impl Event {
    fn date(&self) -> Date {
        FIRST_DAY + self.day.days()
    }

    fn is_out_by(&self, close: i64) -> bool {
        self.day < close || self.day == close && self.hour.is_some_and(|hour| hour <= 16)
    }

    fn moment(&self) -> Moment {
        let instant =
            |hour| self.date().at(hour, 0, 0, 0).in_tz("America/New_York").unwrap().timestamp();
        self.hour.map_or(Moment::Day(self.date()), |hour| Moment::Instant(instant(hour)))
    }

    fn text(&self) -> TextRow {
        let text = self.words.iter().map(|word| WORDS[*word]).collect::<Vec<_>>().join(" ");
        TextRow {
            moment: self.moment(),
            text,
            source: "s".into(),
            label: String::new(),
            score: self.number.into(),
        }
    }

    fn figure(&self) -> FiledFigure {
        let name = ["revenue", "net_income", "annual_eps", "eps"][self.words[0] % 4].to_owned();
        let period_end =
            Date::constant(2023, 12, 31) - (i64::from(self.number % 3).pow(2) * 3).months();
        FiledFigure {
            moment: self.moment(),
            figure: Figure { period_end, name, value: self.number.into() },
        }
    }
}

fn events() -> impl Strategy<Value = Vec<Event>> {
    let parts = (
        0..DAYS,
        prop::option::of(14..19_i8),
        prop::collection::vec(0..WORDS.len(), 1..5),
        1..200_u8,
    );
    prop::collection::vec(
        parts.prop_map(|(day, hour, words, number)| Event { day, hour, words, number }),
        30..80,
    )
}

/// For each bar, the observation and the specialists' prompts, without and with a mask.
fn shown(events: &[Event], close: i64, later_level: f64) -> Vec<String> {
    fn of<T>(key: &str, rows: impl Iterator<Item = T>) -> ByTicker<T> {
        [(key.to_owned(), rows.collect())].into()
    }
    let (mut files, all) = (Files::default(), || events.iter());
    files.set_manifest(MANIFEST.to_owned());
    let bar = |day: i64| Bar {
        date: FIRST_DAY + day.days(),
        open: 9.0,
        high: 9.0,
        low: 9.0,
        close: 9.0,
        volume: 0.0,
    };
    files.set_prices(&of("X", (0..DAYS).map(bar))).unwrap();
    files
        .set_articles(&of(
            "X",
            all().map(|it| Article {
                row: it.text(),
                summary: WORDS[it.words.len()].repeat(it.words[0]),
            }),
        ))
        .unwrap();
    files.set_text(TextTable::Forums, &of("X", all().map(Event::text))).unwrap();
    files.set_text(TextTable::Macro, &of("US", all().map(Event::text))).unwrap();
    files.set_fundamentals(&of("X", all().map(Event::figure))).unwrap();
    files
        .set_dividends(&of(
            "X",
            all().map(|it| Dividend { date: it.date(), amount: it.number.into() }),
        ))
        .unwrap();
    // A series that is published every third day.
    let point = |day: i64| {
        let released = day + 3 - day.rem_euclid(3);
        let value = if released < close { day as f64 } else { later_level };
        SeriesRow {
            point: Point { date: FIRST_DAY + day.days(), value },
            released: Some(FIRST_DAY + released.days()),
        }
    };
    files.set_series_rows(&of("S", (-9..DAYS).map(point))).unwrap();
    let (catalog, prompts) = (
        Arc::new(Catalog::new(files.dataset().unwrap(), Settings::default())),
        Prompts::load(None).unwrap(),
    );
    let [plain, masked] = [false, true]
        .map(|mask| views(&catalog, json!({"ticker": "X", "steps": DAYS, "mask": mask})));
    let both = |pair: [_; 2]| {
        format!("{pair:?} {:?}", pair.map(|view| prompts.for_specialists(view, None).unwrap()))
    };
    plain.iter().zip(&masked).map(|(plain, masked)| both([plain, masked])).collect()
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(18), failure_persistence: None, ..Config::default() })]

    #[test]
    fn later_filings_dividends_releases_and_text_change_no_ranking_ratio_or_prompt(one in events(), other in events(), close in 0..DAYS - 5) {
        let past = one.iter().filter(|event| event.is_out_by(close));
        let other: Vec<_> = past.chain(other.iter().filter(|event| !event.is_out_by(close))).cloned().collect();
        let ([one, other], end) = ([shown(&one, close, 50.0), shown(&other, close, 70.0)], close as usize + 1);
        prop_assert_eq!(&one[..end], &other[..end]);
        prop_assert_ne!(&one[end..], &other[end..]);
        for part in ["new: Some(true)", "summary: Some", "period_end: Some", "level: Some"] {
            prop_assert!(one.concat().contains(part), "no observation has {}", part);
        }
    }
}
