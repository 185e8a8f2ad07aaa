//! Live public sources. What they send goes into a batch, and is saved like any import.

mod edgar;
mod error;
mod fred;
mod service;
mod tiingo;

use std::ops::RangeInclusive;

pub use reqwest::Url;
use stocker_data::ByTicker;
use stocker_market::Date;
use stocker_net::Secret;

use self::edgar::Edgar;
use self::error::FetchError;
use self::fred::Fred;
use self::tiingo::Tiingo;
use crate::batch::Batch;
use crate::error::{ImportError, counted};
use crate::merge::Sourced;

/// What to fetch. A source that is asked for nothing needs no credential.
#[derive(Debug)]
pub struct Wanted {
    pub prices: Vec<String>,
    pub series: Vec<String>,
    pub filings: Vec<String>,
    pub days: RangeInclusive<Date>,
}

#[derive(Debug)]
pub struct Sources {
    pub tiingo: Url,
    pub tiingo_key: Option<Secret>,
    pub fred: Url,
    pub fred_key: Option<Secret>,
    pub sec: Url,
    pub sec_data: Url,
    /// The SEC asks every caller for a name and an email address.
    pub sec_user_agent: Option<String>,
}

/// `tell` is given a line as each item arrives.
pub async fn fetch(
    wanted: &Wanted,
    sources: &Sources,
    tell: impl Fn(String),
) -> Result<Batch, ImportError> {
    // A missing credential is found before any allowance is spent.
    let mut tiingo = (!wanted.prices.is_empty()).then(|| Tiingo::new(sources)).transpose()?;
    let mut fred = (!wanted.series.is_empty()).then(|| Fred::new(sources)).transpose()?;
    let mut edgar = (!wanted.filings.is_empty()).then(|| Edgar::new(sources)).transpose()?;
    let (mut batch, days) = (Batch::default(), &wanted.days);
    let report = |name: String, outcome: Result<(usize, &str), FetchError>| {
        let (count, noun) = outcome.map_err(|problem| ImportError::in_file(&name, problem))?;
        tell(format!("{name}: {}", counted(count, noun)));
        Ok::<_, ImportError>(())
    };
    if let Some(tiingo) = &mut tiingo {
        for ticker in &wanted.prices {
            report(format!("Tiingo, {ticker}"), tiingo.add(&mut batch, ticker, days).await)?;
        }
    }
    if let Some(fred) = &mut fred {
        for id in &wanted.series {
            report(format!("FRED, {id}"), fred.add(&mut batch, id, days).await)?;
        }
    }
    if let Some(edgar) = &mut edgar {
        for ticker in &wanted.filings {
            report(format!("EDGAR, {ticker}"), edgar.add(&mut batch, ticker, days).await)?;
        }
    }
    Ok(batch)
}

/// Returns how many rows there were.
fn add_rows<T>(table: &mut ByTicker<Sourced<T>>, key: &str, file: u32, records: Vec<T>) -> usize {
    let count = records.len();
    if count > 0 {
        let rows = (1..).zip(records).map(|(row, record)| Sourced { record, file, row });
        table.entry(key.to_owned()).or_default().extend(rows);
    }
    count
}
