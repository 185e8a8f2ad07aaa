//! StockBench: 20 Dow stocks in 2025, with news, dividends and filings.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::civil::Time;
use jiff::tz::TimeZone;
use serde::Deserialize;
use stocker_data::{Article, FiledFigure, Moment, TextRow};
use stocker_market::{Date, Dividend, Figure};

use super::archive::{Archive, ArchiveError, Fault};
use super::recipe::{Contents, Recipe, check_counts};
use crate::batch::{Batch, add_rows};
use crate::names::Vocabulary;
use crate::options::{Options, Table};
use crate::prose::{UNKNOWN, cleaned, summary_beside};

pub(super) static RECIPE: Recipe = Recipe {
    name: "stockbench",
    repository: "ChenYXxxx/stockbench",
    commit: "f5a11b3e7e89095be039adc6dee0b09d5b55d732",
    terms: "Apache-2.0, from its authors. The data is Polygon's and Finnhub's, whose terms that licence does not clear.",
    manifest: include_str!("../../recipes/stockbench.toml"),
    read,
};

/// Each figure that is kept: its name here, and Polygon's.
const FIGURES: [(&str, &str); 8] = [
    (Figure::REVENUE, "revenues"),
    (Figure::NET_INCOME, "net_income_loss_attributable_to_parent"),
    (Figure::EPS, "diluted_earnings_per_share"),
    ("gross_profit", "gross_profit"),
    ("operating_income", "operating_income_loss"),
    ("operating_cash_flow", "net_cash_flow_from_operating_activities"),
    ("assets", "assets"),
    ("equity", "equity"),
];

enum Kind {
    Bar,
    News,
    Dividends,
    Quarters,
    Years,
}

/// `cache/stock_indicators` is not among them, since it holds later months' highs and lows.
fn kind_of(path: &[&str]) -> Option<(Kind, String)> {
    let (kind, ticker) = match *path {
        ["storage", "parquet", ticker, "day", file]
            if file.ends_with(".parquet") && ticker != "SPY" =>
        {
            (Kind::Bar, ticker)
        }
        ["storage", "cache", "news_by_day", ticker, file] if file.ends_with(".json") => {
            (Kind::News, ticker)
        }
        ["storage", "cache", "corporate_actions", file] => {
            (Kind::Dividends, file.strip_suffix(".dividends.json")?)
        }
        ["storage", "cache", "financials", file] => match file.split_once('.')? {
            (ticker, "quarterly.json") => (Kind::Quarters, ticker),
            (ticker, "annual.json") => (Kind::Years, ticker),
            _ => return None,
        },
        _ => return None,
    };
    Some((kind, ticker.to_owned()))
}

fn read(archive: Archive<'_>) -> Result<Contents, ArchiveError> {
    let (mut batch, mut companies) = (Batch::default(), BTreeMap::<String, Company>::new());
    let (options, words) = (Options::default(), Vocabulary::usual_for(Table::Prices));
    archive.each_file(kind_of, |(kind, ticker), file, bytes| {
        let company = companies.entry(ticker.clone()).or_default();
        match kind {
            Kind::Bar => {
                drop(batch.add(bytes, (file, Some(&ticker)), &words, &options, &TimeZone::UTC)?)
            }
            Kind::News => {
                let items = serde_json::from_slice::<NewsOfADay>(&bytes)?.items;
                let articles = items.into_iter().map(Item::article).collect::<Result<_, _>>()?;
                let source = batch.add_source(file, "item");
                add_rows(&mut batch.news, &ticker, source, articles);
            }
            Kind::Dividends => company.payments = serde_json::from_slice(&bytes)?,
            Kind::Quarters => company.quarters = serde_json::from_slice(&bytes)?,
            Kind::Years => company.years = serde_json::from_slice(&bytes)?,
        }
        Ok(())
    })?;
    let count = |of: fn(&Company) -> usize| companies.values().map(of).sum();
    let (payments, quarters, years) =
        (count(|it| it.payments.len()), count(|it| it.quarters.len()), count(|it| it.years.len()));
    check_counts(&[
        ("bars", batch.prices.values().flatten().count(), 2984),
        ("headlines", batch.news.values().flatten().count(), 5523),
        ("dividends", payments, 1450),
        ("quarterly reports", quarters, 1000),
        ("annual reports", years, 300),
    ])?;
    let (source, mut paid, mut undated) = (batch.add_source("storage/cache", "item"), 0, 0);
    let days = || batch.prices.values().flatten().map(|row| row.record.date);
    let priced = days().min().unwrap_or(Date::MAX)..=days().max().unwrap_or(Date::MIN);
    for (ticker, company) in &companies {
        // Older ones are in the shares of their day, and no episode could pay them.
        let dividends = company.payments.iter().filter(|it| priced.contains(&it.ex_dividend_date));
        let dividends =
            dividends.map(|it| Dividend { date: it.ex_dividend_date, amount: it.cash_amount });
        paid += add_rows(&mut batch.dividends, ticker, source, dividends.collect());
        add_rows(&mut batch.fundamentals, ticker, source, company.figures(&mut undated));
    }
    let notes = vec![
        "test is the benchmark's span, 2025-03-03 to 06-30, and validation is January. There are too few days for train.".to_owned(),
        format!("The figures are of {quarters} quarters and {years} years. {undated} reports have no filing date, and are left out. Some that were filed are not in the source, so a few ratios are old or absent."),
        format!("Also left out: {} dividends and all splits, from outside the prices' days; SPY's 14 bars; and indicators that show the future.", payments - paid),
        "All stocks lack 2025-01-10 and 01-13, and 16 lack 02-11 to 02-19. Prices are not adjusted for dividends.".to_owned(),
    ];
    Ok(Contents { batch, notes })
}

#[derive(Deserialize)]
struct NewsOfADay {
    items: Vec<Item>,
}

/// One of Finnhub's, which has `datetime` and `source`, or one of Polygon's.
#[derive(Deserialize)]
struct Item {
    title: String,
    description: Option<String>,
    published_utc: String,
    datetime: Option<i64>,
    source: Option<String>,
    publisher: Option<Publisher>,
}

#[derive(Deserialize)]
struct Publisher {
    name: String,
}

impl Item {
    fn article(self) -> Result<Article, Fault> {
        let (moment, text) = (self.moment()?, cleaned(&self.title));
        let source = self.source.or(self.publisher.map(|it| it.name)).unwrap_or(UNKNOWN.to_owned());
        let summary = summary_beside(&text, &self.description.unwrap_or_default());
        Ok(Article {
            row: TextRow { moment, text, source, label: UNKNOWN.to_owned(), score: 0 },
            summary,
        })
    }

    /// Finnhub's `published_utc` is eight hours out. Its `datetime` is in UTC for Yahoo, and for the
    /// others it is New York's wall clock, which is the later reading.
    fn moment(&self) -> Result<Moment, jiff::Error> {
        let Some(seconds) = self.datetime else {
            return self.published_utc.parse().map(Moment::Instant);
        };
        let instant = Timestamp::from_second(seconds)?;
        Ok(match TimeZone::UTC.to_datetime(instant) {
            clock if clock.time() == Time::MIN => Moment::Day(clock.date()),
            _ if self.source.as_deref() == Some("Yahoo") => Moment::Instant(instant),
            clock => Moment::Instant(clock.in_tz("America/New_York")?.timestamp()),
        })
    }
}

#[derive(Default)]
struct Company {
    payments: Vec<Payment>,
    quarters: Vec<Report>,
    years: Vec<Report>,
}

#[derive(Deserialize)]
struct Payment {
    ex_dividend_date: Date,
    cash_amount: f64,
}

#[derive(Deserialize)]
struct Report {
    end_date: Date,
    filing_date: Option<Date>,
    acceptance_datetime: Option<Timestamp>,
    /// By statement, and then by name.
    financials: BTreeMap<String, BTreeMap<String, Amount>>,
}

#[derive(Deserialize)]
struct Amount {
    value: f64,
}

impl Report {
    fn filed(&self) -> Option<Moment> {
        self.acceptance_datetime.map(Moment::Instant).or(self.filing_date.map(Moment::Day))
    }
}

impl Company {
    /// A fourth quarter has no date of its own, and came out with its year.
    fn figures(&self, undated: &mut usize) -> Vec<FiledFigure> {
        let quarters = self.quarters.iter().map(|report| (report, ""));
        let mut figures = Vec::new();
        for (report, prefix) in
            quarters.chain(self.years.iter().map(|report| (report, Figure::ANNUAL)))
        {
            let with_its_year =
                || self.years.iter().find(|year| year.end_date == report.end_date)?.filed();
            let Some(moment) = report.filed().or_else(with_its_year) else {
                *undated += 1;
                continue;
            };
            figures.extend(FIGURES.iter().filter_map(|(name, theirs)| {
                let value =
                    report.financials.values().find_map(|statement| statement.get(*theirs))?.value;
                Some(FiledFigure {
                    moment,
                    figure: Figure {
                        period_end: report.end_date,
                        name: format!("{prefix}{name}"),
                        value,
                    },
                })
            }));
        }
        figures
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    #[test]
    fn each_source_is_read_by_its_own_clock() {
        let cases = [
            (json!({"source": "Yahoo", "datetime": 1_741_793_400}), "2025-03-12T15:30:00Z"),
            (json!({"source": "MarketWatch", "datetime": 1_741_793_400}), "2025-03-12T19:30:00Z"),
            (json!({"source": "MarketWatch", "datetime": 1_741_737_600}), "2025-03-12"),
            (json!({"publisher": {"name": "Wire"}}), "2025-03-12T23:30:00Z"),
        ];
        for (mut item, expected) in cases {
            (item["title"], item["published_utc"]) = ("Acme".into(), "2025-03-12T23:30:00Z".into());
            assert_eq!(from_value::<Item>(item).unwrap().moment().unwrap().to_string(), expected);
        }
    }

    #[test]
    fn a_fourth_quarter_comes_out_with_its_year_or_not_at_all() {
        let report = |end: &str, filed: Value| {
            from_value(json!({"end_date": end, "filing_date": filed, "financials": {"income": {"revenues": {"value": 1}}}})).unwrap()
        };
        let quarters = vec![report("2024-12-31", Value::Null), report("2023-12-31", Value::Null)];
        let company = Company {
            quarters,
            years: vec![report("2024-12-31", "2025-02-14".into())],
            ..Company::default()
        };
        let mut undated = 0;
        let figures: Vec<_> = company
            .figures(&mut undated)
            .iter()
            .map(|row| format!("{} {}", row.moment, row.figure.name))
            .collect();
        assert_eq!(figures, ["2025-02-14 revenue", "2025-02-14 annual_revenue"]);
        assert_eq!(undated, 1);
    }
}
