//! StockNet: 88 stocks from 2012 to 2017, with two years of tweets.

use jiff::Timestamp;
use serde::Deserialize;
use stocker_data::{Moment, TextRow};
use stocker_market::{Bar, Date, Dividend};
use stocker_schema::round_to;

use super::archive::{Archive, ArchiveError, Fault};
use super::recipe::{Contents, Recipe, check_counts};
use crate::batch::{Batch, add_rows};
use crate::prose::cleaned;

pub(super) static RECIPE: Recipe = Recipe {
    name: "stocknet",
    repository: "yumoxu/stocknet-dataset",
    commit: "330708b5ddc359961078bef469f43f48992fd6e4",
    terms: "MIT, from its authors. The data is Twitter's and Yahoo's, whose terms that licence does not clear.",
    manifest: include_str!("../../recipes/stocknet.toml"),
    read,
};

/// A smaller step in the adjustment is the rounding of prices.
const LEAST_YIELD: f64 = 1e-5;

enum Kind {
    Prices,
    Tweets,
}

fn kind_of(path: &[&str]) -> Option<(Kind, String)> {
    match *path {
        ["price", "raw", file] => Some((Kind::Prices, file.strip_suffix(".csv")?.to_owned())),
        ["tweet", "raw", ticker, _] => Some((Kind::Tweets, ticker.to_owned())),
        _ => None,
    }
}

fn read(archive: Archive<'_>) -> Result<Contents, ArchiveError> {
    let (mut batch, mut blank) = (Batch::default(), 0);
    archive.each_file(kind_of, |(kind, ticker), file, bytes| {
        let source = batch.add_source(file, "row");
        match kind {
            Kind::Prices => {
                let days = days(&bytes, &mut blank)?;
                add_rows(&mut batch.dividends, &ticker, source, dividends(&days));
                add_rows(
                    &mut batch.prices,
                    &ticker,
                    source,
                    days.into_iter().map(|(bar, _)| bar).collect(),
                );
            }
            Kind::Tweets => drop(add_rows(&mut batch.forums, &ticker, source, tweets(&bytes)?)),
        }
        Ok(())
    })?;
    let tweets = batch.forums.values().flatten().count();
    check_counts(&[
        ("bars", batch.prices.values().flatten().count(), 108_589),
        ("tweets", tweets, 119_844),
    ])?;
    let notes = vec![
        "The splits lie within the tweets, which run from 2014-01-01 to 2016-03-31. test begins where the paper's does.".to_owned(),
        format!("Of its {tweets} tweets only the time and the text are kept, and nothing about their authors."),
        format!("Dividends are derived from the steps between Adj Close and Close. {blank} rows of prices are blank, and are left out."),
    ];
    Ok(Contents { batch, notes })
}

/// Each bar, with its adjusted close.
fn days(csv: &[u8], blank: &mut usize) -> Result<Vec<(Bar, f64)>, Fault> {
    let mut days = Vec::new();
    for record in csv::Reader::from_reader(csv).records() {
        let record = record?;
        if record.iter().any(|cell| cell == "null") {
            *blank += 1;
            continue;
        }
        let (date, open, high, low, close, adjusted, volume): (Date, _, _, _, _, _, _) =
            record.deserialize(None)?;
        let bar = Bar { date, open, high, low, close, volume };
        bar.check()?;
        days.push((bar, adjusted));
    }
    Ok(days)
}

/// Yahoo lowers each earlier adjusted close by a dividend's share of the close before its ex-date.
fn dividends(days: &[(Bar, f64)]) -> Vec<Dividend> {
    let dividend = |[(before, adjusted_before), (bar, adjusted)]: &[(Bar, f64); 2]| {
        let share = 1.0 - (adjusted_before / before.close) / (adjusted / bar.close);
        (share > LEAST_YIELD)
            .then(|| Dividend { date: bar.date, amount: round_to(share * before.close, 4) })
    };
    days.array_windows().filter_map(dividend).collect()
}

#[derive(Deserialize)]
struct Tweet {
    created_at: String,
    text: String,
}

fn tweets(lines: &[u8]) -> Result<Vec<TextRow>, Fault> {
    let row = |tweet: Result<Tweet, _>| {
        let Tweet { created_at, text } = tweet?;
        let moment = Moment::Instant(Timestamp::strptime("%a %b %d %H:%M:%S %z %Y", created_at)?);
        Ok(TextRow {
            moment,
            text: cleaned(&text),
            source: "twitter".to_owned(),
            label: String::new(),
            score: 0,
        })
    };
    serde_json::Deserializer::from_slice(lines).into_iter().map(row).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_in_the_adjustment_is_a_dividend_on_its_day() {
        let csv = "Date,Open,High,Low,Close,Adj Close,Volume\n2015-02-03,1,1,1,50,44.550001,1\n\
            2015-02-04,1,1,1,100,89.1,1\n2015-02-05,1,1,1,90,81,1\n2015-02-06,null,null,null,null,null,null\n";
        let mut blank = 0;
        let found = dividends(&days(csv.as_bytes(), &mut blank).unwrap());
        assert_eq!(
            (found, blank),
            (vec![Dividend { date: Date::constant(2015, 2, 5), amount: 1.0 }], 1)
        );
    }
}
