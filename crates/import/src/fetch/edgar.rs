//! A company's reports to the SEC: as news, and the figures in them.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::Duration;

use jiff::civil::{DateTime, Time};
use reqwest::Url;
use reqwest::header::USER_AGENT;
use serde::Deserialize;
use stocker_data::{Article, Moment, TextRow};
use stocker_market::{Date, NewsItem};

use super::Sources;
use super::company_facts::CompanyFacts;
use super::error::FetchError;
use super::service::{Service, header, required};
use crate::batch::{Batch, add_rows};
use crate::error::{ImportError, counted};
use crate::record::Record;

/// The limit is 10 requests a second.
const PAUSE: Duration = Duration::from_millis(150);
/// The first day's ratios need the reports of the two years before it.
pub(super) const EARLIER_REPORTS: jiff::SignedDuration = jiff::SignedDuration::from_hours(24 * 800);

pub(super) struct Edgar {
    service: Service,
    site: Url,
    data: Url,
    /// Fetched once, at the first need.
    companies: BTreeMap<String, Company>,
}

#[derive(Deserialize)]
struct Company {
    cik_str: u64,
    ticker: String,
}

#[derive(Deserialize)]
struct Submissions {
    filings: Index,
}

#[derive(Deserialize)]
struct Index {
    recent: Filings,
    files: Vec<OlderPage>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OlderPage {
    name: String,
    filing_from: Date,
    filing_to: Date,
}

/// Columns of equal length.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Filings {
    filing_date: Vec<Date>,
    acceptance_date_time: Vec<String>,
    form: Vec<String>,
    items: Vec<String>,
}

impl Edgar {
    pub fn new(sources: &Sources) -> Result<Self, ImportError> {
        let advice = "--filings and --fundamentals need SEC_USER_AGENT, with your name and email address, as the SEC asks";
        let agent =
            required(sources.sec_user_agent.as_ref().filter(|agent| agent.contains('@')), advice)?;
        let mut service = Service::new(&sources.sec_data, None, PAUSE)?;
        service.headers.insert(USER_AGENT, header(agent, "SEC_USER_AGENT")?);
        Ok(Self {
            service,
            site: sources.sec.clone(),
            data: sources.sec_data.clone(),
            companies: BTreeMap::new(),
        })
    }

    /// The name of the company's file.
    async fn file_of(&mut self, ticker: &str) -> Result<String, FetchError> {
        if self.companies.is_empty() {
            self.companies =
                self.service.get(&self.site, &["files", "company_tickers.json"], &[]).await?;
        }
        let company =
            self.companies.values().find(|company| company.ticker == ticker.replace('.', "-"));
        Ok(format!("CIK{:010}.json", company.ok_or(FetchError::UnknownCompany)?.cik_str))
    }

    pub async fn add_fundamentals(
        &mut self,
        batch: &mut Batch,
        ticker: &str,
        days: &RangeInclusive<Date>,
    ) -> Result<String, FetchError> {
        let name = self.file_of(ticker).await?;
        let facts: CompanyFacts =
            self.service.get(&self.data, &["api", "xbrl", "companyfacts", &name], &[]).await?;
        let mut figures = facts.figures();
        if figures.is_empty() {
            return Err(FetchError::NoFacts);
        }
        let wanted = days.start().saturating_sub(EARLIER_REPORTS)..=*days.end();
        figures.retain(|row| wanted.contains(&row.day()));
        let source = batch.add_source("EDGAR", "item");
        Ok(counted(add_rows(&mut batch.fundamentals, ticker, source, figures), "figure"))
    }

    pub async fn add_filings(
        &mut self,
        batch: &mut Batch,
        ticker: &str,
        days: &RangeInclusive<Date>,
    ) -> Result<String, FetchError> {
        let name = self.file_of(ticker).await?;
        let Submissions { filings } =
            self.service.get(&self.data, &["submissions", &name], &[]).await?;
        let mut rows = filings.recent.rows(ticker, days)?;
        for page in filings
            .files
            .iter()
            .filter(|page| page.filing_from <= *days.end() && page.filing_to >= *days.start())
        {
            let older: Filings =
                self.service.get(&self.data, &["submissions", &page.name], &[]).await?;
            rows.extend(older.rows(ticker, days)?);
        }
        let source = batch.add_source("EDGAR", "item");
        let rows = rows.into_iter().map(|row| Article { row, summary: String::new() }).collect();
        Ok(counted(add_rows(&mut batch.news, ticker, source, rows), "filing"))
    }
}

impl Filings {
    fn rows(&self, ticker: &str, days: &RangeInclusive<Date>) -> Result<Vec<TextRow>, FetchError> {
        let count = self.form.len();
        if [self.filing_date.len(), self.acceptance_date_time.len(), self.items.len()] != [count; 3]
        {
            return Err(FetchError::RaggedFilings);
        }
        let row = |at: usize| {
            let form = NewsItem::FORMS.into_iter().find(|form| *form == self.form[at])?;
            let article = if form.starts_with('8') { "an" } else { "a" };
            let items = Some(&self.items[at]).filter(|items| !items.is_empty());
            let items = items
                .map(|items| format!(" (Item {})", items.replace(',', ", ")))
                .unwrap_or_default();
            Some(TextRow {
                moment: accepted(&self.acceptance_date_time[at])
                    .unwrap_or(Moment::Day(self.filing_date[at])),
                text: format!("{ticker} filed {article} {form}{items}"),
                source: NewsItem::FILING.to_owned(),
                label: "neutral".to_owned(),
                score: 0,
            })
        };
        Ok((0..count).filter(|at| days.contains(&self.filing_date[*at])).filter_map(row).collect())
    }
}

/// Every time ends in Z, but for some filers it is New York's. That reading is the later, so it is
/// taken for all. A whole hour of the night stands for a time that was not recorded.
fn accepted(text: &str) -> Option<Moment> {
    let clock: DateTime = text.trim_end_matches('Z').parse().ok()?;
    let is_recorded = !(0..6).any(|hour| clock.time() == Time::constant(hour, 0, 0, 0));
    Some(Moment::Instant(clock.in_tz("America/New_York").ok().filter(|_| is_recorded)?.timestamp()))
}
