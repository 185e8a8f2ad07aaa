//! Finds what is odd in a dataset. Any of it may be real, so nothing here is an error.

use std::collections::BTreeMap;

use jiff::ToSpan;
use jiff::civil::Weekday;
use stocker_data::{ByTicker, FiledFigure, Files, Manifest, StockSplit};
use stocker_market::{Bar, Dataset, Date, Figure};
use stocker_schema::text::one_line;

use crate::error::{ImportError, MOST_LISTED, some_of};
use crate::options::Table;
use crate::record::Record;

/// Markets close for up to two weekdays beside a weekend.
const LONGEST_PAUSE_DAYS: i64 = 5;
/// An import of more tickers than this with findings gives only examples.
const FEW_TICKERS: usize = 3;
/// Vendors round each price on its own.
const ROUNDING: f64 = 1e-6;
/// A move of this factor overnight is reported, whether or not it is a usual split's.
const JUMP: f64 = 1.8;
const USUAL_RATIOS: [f64; 17] =
    [1.5, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 10.0, 12.0, 15.0, 20.0, 25.0, 30.0, 40.0, 50.0, 100.0];

#[derive(Debug)]
pub(crate) struct Finding {
    kind: Kind,
    day: Date,
    what: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Jump,
    Impossible,
    Gap,
    Calendar,
    Shares,
}

#[derive(Debug, Default)]
pub struct Checked {
    /// Each table's name, tickers, rows and range.
    pub tables: Vec<[String; 4]>,
    pub warnings: Vec<String>,
}

/// Fails if the dataset cannot be played, unless that is only for want of prices.
pub fn check(files: &Files) -> Result<Checked, ImportError> {
    let (manifest, prices, series) = (files.manifest()?, files.prices()?, files.series_rows()?);
    let mut checked = Checked {
        tables: vec![census(Table::Prices, &prices), census(Table::Series, &series)],
        ..Checked::default()
    };
    if prices.is_empty() {
        checked.warnings.push("there are no prices, so no episode can be played".to_owned());
    } else {
        files.dataset()?;
    }
    let (dividends, figures, mut warnings) =
        (files.dividends()?, files.fundamentals()?, Warnings::default());
    for (ticker, rows) in &prices {
        warnings.add(ticker, bars(ticker, rows, &manifest), |_| None);
    }
    for (ticker, rows) in &series {
        warnings.add(ticker, calendar(rows), |_| None);
    }
    for (ticker, rows) in &figures {
        warnings.add(ticker, shares(ticker, rows, prices.get(ticker), &manifest), |_| None);
    }
    checked.warnings.extend(warnings.in_full());
    for (table, kind) in Table::ALL.into_iter().filter_map(|table| Some((table, table.text()?))) {
        let rows = files.text(kind)?;
        checked.tables.push(census(table, &rows));
        checked.warnings.extend(without_prices(table, rows.keys(), &prices));
    }
    checked
        .tables
        .extend([census(Table::Dividends, &dividends), census(Table::Fundamentals, &figures)]);
    checked.warnings.extend(without_prices(Table::Dividends, dividends.keys(), &prices));
    checked.warnings.extend(without_prices(Table::Fundamentals, figures.keys(), &prices));
    Ok(checked)
}

/// What `check` finds in the prices and the series, each with its ticker and day. `dataset` is that
/// of `files`, and spares reading the prices again. A coin's weekends are passed over.
pub fn findings(
    files: &Files,
    dataset: &Dataset,
) -> Result<Vec<(String, Date, String)>, ImportError> {
    let (manifest, series) = (files.manifest()?, files.series_rows()?);
    let of_stocks = dataset.stocks.iter().map(|(ticker, stock)| {
        let mut found = single_bars(stock.bars());
        found.retain(|finding| finding.kind != Kind::Calendar || !stock.trades_all_week());
        found.extend(jumps(ticker, stock.bars(), &manifest));
        (ticker, found)
    });
    let all = of_stocks.chain(series.iter().map(|(ticker, rows)| (ticker, calendar(rows))));
    let each = all.flat_map(|(ticker, found)| {
        found.into_iter().map(move |Finding { day, what, .. }| (ticker.clone(), day, what))
    });
    Ok(each.collect())
}

fn census<T: Record>(table: Table, rows: &ByTicker<T>) -> [String; 4] {
    let days = || rows.values().flatten().map(T::day);
    let range = days().min().zip(days().max()).map(|(from, to)| format!("{from} to {to}"));
    [
        table.as_str().to_owned(),
        rows.len().to_string(),
        days().count().to_string(),
        range.unwrap_or_default(),
    ]
}

/// Findings in words: for each ticker and kind, how many there are and the first few.
#[derive(Default)]
pub(crate) struct Warnings(Vec<Alike>);

struct Alike {
    ticker: String,
    kind: Kind,
    count: usize,
    first: Vec<String>,
}

impl Warnings {
    pub fn add(
        &mut self,
        ticker: &str,
        mut findings: Vec<Finding>,
        place: impl Fn(Date) -> Option<String>,
    ) {
        let ticker = one_line(ticker);
        findings.sort_by_key(|finding| (finding.kind, finding.day));
        for alike in findings.chunk_by(|a, b| a.kind == b.kind) {
            let first = alike.iter().take(MOST_LISTED).map(|Finding { day, what, .. }| {
                let place = place(*day).map(|place| format!(" ({place})")).unwrap_or_default();
                format!("{ticker} on {day}{place}: {what}")
            });
            self.0.push(Alike {
                first: first.collect(),
                ticker: ticker.clone(),
                kind: alike[0].kind,
                count: alike.len(),
            });
        }
    }

    /// Many of one kind cannot hide another.
    fn in_full(self) -> Vec<String> {
        let lines = |Alike { ticker, count, first, .. }| {
            let more = (count > MOST_LISTED)
                .then(|| format!("{ticker}: {} more like that", count - MOST_LISTED));
            Vec::into_iter(first).chain(more)
        };
        self.0.into_iter().flat_map(lines).collect()
    }

    /// In full for a few tickers. For more, it is an example and a count of each kind.
    pub fn briefly(mut self) -> Vec<String> {
        if self.0.chunk_by(|a, b| a.ticker == b.ticker).count() <= FEW_TICKERS {
            return self.in_full();
        }
        self.0.sort_by_key(|alike| alike.kind);
        let line = |kind: &[Alike]| {
            let more = kind.iter().map(|alike| alike.count).sum::<usize>() - 1;
            let tickers = some_of(kind.iter().map(|alike| &alike.ticker), 5);
            let more = (more > 0).then(|| {
                format!("; `stocker data check` lists {more} more like that, of {tickers}")
            });
            format!("{}{}", kind[0].first[0], more.unwrap_or_default())
        };
        self.0.chunk_by(|a, b| a.kind == b.kind).map(line).collect()
    }
}

pub(crate) fn without_prices<'a>(
    table: Table,
    tickers: impl Iterator<Item = &'a String>,
    prices: &ByTicker<Bar>,
) -> Option<String> {
    let unpriced: Vec<_> =
        tickers.filter(|ticker| table != Table::Macro && !prices.contains_key(*ticker)).collect();
    (!unpriced.is_empty()).then(|| {
        let (table, which) = (table.as_str(), one_line(&some_of(unpriced, 10)));
        format!("{table}: {which} has no prices; its rows are kept, and shown once it has")
    })
}

/// The bars are judged as they will be played, with their declared splits.
pub(crate) fn bars(ticker: &str, stored: &[Bar], manifest: &Manifest) -> Vec<Finding> {
    let mut stored = stored.to_vec();
    stored.sort_by(Bar::order);
    let mut findings = single_bars(&stored);
    manifest.adjust(ticker, &mut stored);
    findings.extend(jumps(ticker, &stored, manifest));
    findings
}

fn single_bars(stored: &[Bar]) -> Vec<Finding> {
    let mut findings = calendar(stored);
    findings.extend(stored.iter().filter_map(impossible));
    let weekends: Vec<_> = stored
        .iter()
        .filter(|bar| matches!(bar.date.weekday(), Weekday::Saturday | Weekday::Sunday))
        .collect();
    findings.extend(weekends.first().map(|first| Finding {
        kind: Kind::Calendar,
        day: first.date,
        what: format!(
            "a bar on a weekend, of {} in all; if the market is shut then, the dates are wrong (--time-zone, --date-order)",
            weekends.len()
        ),
    }));
    findings
}

fn jumps(ticker: &str, adjusted: &[Bar], manifest: &Manifest) -> Vec<Finding> {
    let is_declared = |before: &Bar, bar: &Bar| {
        manifest
            .stock_splits(ticker)
            .iter()
            .any(|split| before.date < split.date && split.date <= bar.date)
    };
    let pairs = adjusted.windows(2);
    pairs.filter_map(|pair| jump(&pair[0], &pair[1], is_declared(&pair[0], &pair[1]))).collect()
}

/// A split shows in the filings as a jump in net income over earnings per share. Unless it is
/// declared, the yields before it are wrong by its ratio, which foretells it.
pub(crate) fn shares(
    ticker: &str,
    filed: &[FiledFigure],
    bars: Option<&Vec<Bar>>,
    manifest: &Manifest,
) -> Vec<Finding> {
    let Some(first_bar) = bars.into_iter().flatten().map(|bar| bar.date).min() else {
        return Vec::new();
    };
    let a_year_before = first_bar.saturating_sub(1.year());
    let named = |name: &'static str| {
        let rows = filed.iter().filter(move |row| row.figure.name == name);
        rows.map(|row| ((row.day(), row.figure.period_end), row.figure.value))
    };
    let incomes: BTreeMap<_, _> = named(Figure::NET_INCOME).collect();
    // A few cents a share are mostly rounding.
    let counts = named(Figure::EPS).filter(|(_, eps)| eps.abs() >= 0.1).filter_map(
        |(key @ (day, _), eps)| {
            Some((
                day,
                incomes.get(&key)? / eps
                    * StockSplit::shares_since(day, manifest.all_splits(ticker)),
            ))
        },
    );
    let counts =
        Vec::from_iter(counts.filter(|(_, count)| *count > 0.0).collect::<BTreeMap<_, _>>());
    // One odd quarter is no split, so both filings before must differ from both that follow.
    let jump = |at: usize| {
        let (before, after) =
            (&counts[at.saturating_sub(2)..at], &counts[at..counts.len().min(at + 2)]);
        let differs = |old: f64| after.iter().all(|(_, new)| (new / old).max(old / new) >= JUMP);
        let (day, ratio) = (counts[at].0, counts[at].1 / counts[at - 1].1);
        (day > a_year_before && before.iter().all(|(_, old)| differs(*old))).then(|| Finding {
            kind: Kind::Shares,
            day,
            what: format!("its filings show {ratio:.2} times the shares of before; if that is a split that the prices do not show, list it in adjusted_splits, or earlier earnings yields are wrong"),
        })
    };
    (1..counts.len()).filter_map(jump).collect()
}

pub(crate) fn calendar<T: Record>(rows: &[T]) -> Vec<Finding> {
    let mut rows: Vec<_> = rows.iter().map(T::day).collect();
    rows.sort_unstable();
    let gap = |pair: &[Date]| {
        let (before, day) = (pair[0], pair[1]);
        let days = before.duration_until(day).as_hours() / 24;
        (days > LONGEST_PAUSE_DAYS).then(|| Finding {
            kind: Kind::Gap,
            day,
            what: format!("a gap of {days} days since {before}"),
        })
    };
    let gaps: Vec<_> = rows.windows(2).filter_map(gap).collect();
    if gaps.len() < 3 || 2 * gaps.len() < rows.len() {
        return gaps;
    }
    let what = "the rows are not daily, with a gap after most; if each is dated by its period, and not by its release, it shows the future";
    vec![Finding { kind: Kind::Calendar, day: rows[0], what: what.to_owned() }]
}

fn impossible(bar: &Bar) -> Option<Finding> {
    let Bar { date, open, high, low, close, .. } = *bar;
    let is_outside = |price: f64| price < low * (1.0 - ROUNDING) || price > high * (1.0 + ROUNDING);
    let what = match [("open", open), ("close", close)]
        .into_iter()
        .find(|(_, price)| is_outside(*price))?
    {
        _ if high < low => format!("an impossible bar: the high, {high}, is below the low, {low}"),
        (name, price) => format!(
            "an impossible bar: the {name}, {price}, is outside the low and high, {low} to {high}"
        ),
    };
    Some(Finding { kind: Kind::Impossible, day: date, what })
}

fn jump(before: &Bar, bar: &Bar, is_declared: bool) -> Option<Finding> {
    let size = |price: f64| (before.close / price).max(price / before.close);
    // Real falls of a third are commoner than splits of 3 for 2, so those must fit closely.
    let fits = |ratio: &f64| {
        [bar.open, bar.close].iter().any(|price| {
            (size(*price) / ratio - 1.0).abs() < if *ratio < JUMP { 0.02 } else { 0.08 }
        })
    };
    let usual = USUAL_RATIOS.into_iter().find(fits).filter(|ratio| size(bar.close) > 0.85 * ratio);
    if usual.is_none() && size(bar.close) < JUMP {
        return None;
    }
    let (day, ratio) = (
        bar.date,
        usual.map(|n| if bar.close < before.close { format!("{n}") } else { format!("1/{n}") }),
    );
    let advice = match ratio {
        _ if is_declared => "with its declared split; are the prices adjusted already?".to_owned(),
        Some(ratio) => format!(
            "like an unadjusted split; if it is one, import with --stock-split {day}={ratio}"
        ),
        None => format!("like a wrong price or an unadjusted split (--stock-split {day}=RATIO)"),
    };
    let what =
        format!("the close jumps by {:+.0}%, {advice}", 100.0 * (bar.close / before.close - 1.0));
    Some(Finding { kind: Kind::Jump, day, what })
}
