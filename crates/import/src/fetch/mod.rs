//! Live public sources. What they send goes into a batch, and is saved like any import.

mod company_facts;
mod edgar;
mod error;
mod fred;
mod service;
mod tiingo;

use std::ops::RangeInclusive;

pub use reqwest::Url;
use stocker_market::Date;
use stocker_net::Secret;

use self::edgar::{EARLIER_REPORTS, Edgar};
use self::fred::Fred;
use self::tiingo::Tiingo;
use crate::batch::Batch;
use crate::error::ImportError;

/// What to fetch. A source that is asked for nothing needs no credential.
#[derive(Debug)]
pub struct Wanted {
    pub prices: Vec<String>,
    pub series: Vec<String>,
    pub filings: Vec<String>,
    pub days: RangeInclusive<Date>,
}

impl Wanted {
    pub fn items(&self) -> Vec<Item> {
        let prices = self.prices.iter().cloned().map(Item::Prices);
        let series = self.series.iter().cloned().map(Item::Series);
        prices.chain(series).chain(self.filings.iter().cloned().map(Item::Filings)).collect()
    }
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

/// One thing to fetch, by its ticker or its id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Item {
    /// With its splits and its dividends.
    Prices(String),
    Series(String),
    Filings(String),
    Fundamentals(String),
}

impl Item {
    /// Its source, the flag that asks for it, and its ticker or id.
    pub fn parts(&self) -> (&'static str, &'static str, &str) {
        match self {
            Self::Prices(name) => ("Tiingo", "--prices", name),
            Self::Series(name) => ("FRED", "--series", name),
            Self::Filings(name) => ("EDGAR", "--filings", name),
            Self::Fundamentals(name) => ("EDGAR", "--fundamentals", name),
        }
    }
}

#[derive(Debug, Default)]
pub struct Fetched {
    pub batch: Batch,
    /// What a source would not give, as its allowance had run out.
    pub left: Vec<Item>,
    /// What each such source said.
    pub refusals: Vec<String>,
}

/// All or nothing, as released programs expect. `tell` is given a line as each item arrives.
pub async fn fetch(
    wanted: &Wanted,
    sources: &Sources,
    tell: impl Fn(String),
) -> Result<Batch, ImportError> {
    let fetched = fetch_items(&wanted.items(), &wanted.days, sources, tell).await?;
    fetched
        .refusals
        .into_iter()
        .next()
        .map_or(Ok(fetched.batch), |refusal| Err(ImportError::Refused(refusal)))
}

/// The same, but what has arrived is kept when an allowance runs out, and the other sources go on.
pub async fn fetch_items(
    items: &[Item],
    days: &RangeInclusive<Date>,
    sources: &Sources,
    tell: impl Fn(String),
) -> Result<Fetched, ImportError> {
    // A missing credential is found before any allowance is spent.
    let wants = |source| items.iter().any(|item| item.parts().0 == source);
    let mut tiingo = wants("Tiingo").then(|| Tiingo::new(sources)).transpose()?;
    let mut fred = wants("FRED").then(|| Fred::new(sources)).transpose()?;
    let mut edgar = wants("EDGAR").then(|| Edgar::new(sources)).transpose()?;
    let mut fetched = Fetched::default();
    for item in items {
        let (source, _, name) = item.parts();
        if fetched.left.iter().any(|other| other.parts().0 == source) {
            fetched.left.push(item.clone());
            continue;
        }
        // An item that fails adds nothing to the batch.
        let batch = &mut fetched.batch;
        let outcome = match (item, &mut tiingo, &mut fred, &mut edgar) {
            (Item::Prices(_), Some(tiingo), ..) => {
                // The reports from before the first day count the shares of their own time.
                let has_reports = items.contains(&Item::Fundamentals(name.to_owned()));
                let splits_from = if has_reports {
                    days.start().saturating_sub(EARLIER_REPORTS)
                } else {
                    *days.start()
                };
                tiingo.add(batch, name, days, splits_from).await
            }
            (Item::Series(_), _, Some(fred), _) => fred.add(batch, name, days).await,
            (Item::Filings(_), .., Some(edgar)) => edgar.add_filings(batch, name, days).await,
            (Item::Fundamentals(_), .., Some(edgar)) => {
                edgar.add_fundamentals(batch, name, days).await
            }
            _ => continue,
        };
        match outcome {
            Ok(arrived) => tell(format!("{source}, {name}: {arrived}")),
            Err(problem) if problem.is_allowance_spent() => {
                fetched.refusals.push(format!("{source}, {name}: {problem}"));
                fetched.left.push(item.clone());
            }
            Err(problem) => {
                return Err(ImportError::in_file(&format!("{source}, {name}"), problem));
            }
        }
    }
    Ok(fetched)
}
