//! Builds the dataset that episodes are played in from its files.

use std::collections::BTreeMap;

use stocker_market::{
    Bar, Dataset, Dividend, Figure, MacroItem, NewsItem, Post, Profile, Series, SeriesKind,
    SplitDates, Stock, Timeline,
};

use crate::columns::ByTicker;
use crate::error::DataError;
use crate::files::{DIVIDENDS, FUNDAMENTALS, Files, MANIFEST};
use crate::manifest::{Manifest, ManifestError, SplitsEntry, StockSplit};
use crate::rows::{FiledFigure, PRICES, SERIES, SeriesRow};
use crate::text_rows::{Article, TextRow, TextTable};

const DEFAULT_PEERS: usize = 2;

impl Files {
    /// A row about a stock that has no prices is left out.
    pub fn dataset(&self) -> Result<Dataset, DataError> {
        let manifest = self.manifest()?;
        let prices = self.prices()?;
        if prices.is_empty() {
            return Err(
                self.error(PRICES, "there are no prices; add some with `stocker data import`")
            );
        }
        let mut dataset = Dataset {
            series: self.profiled_series(&manifest)?,
            macro_events: macro_events(self.text(TextTable::Macro)?, &manifest),
            splits: manifest.splits.map(
                |SplitsEntry { validation_from, test_from, test_until, .. }| SplitDates {
                    validation_from,
                    test_from,
                    test_until,
                },
            ),
            train_from: manifest.splits.and_then(|splits| splits.train_from),
            text: manifest.text_settings(),
            task_cut: manifest.task_cut,
            ..Dataset::default()
        };
        check_references(&manifest, &prices, &dataset)
            .map_err(|problem| self.error(MANIFEST, problem))?;
        let profiles = profiles(&manifest, &prices, &dataset);
        let (mut news, mut posts) = (self.articles()?, self.text(TextTable::Forums)?);
        let (mut dividends, mut figures) = (self.dividends()?, self.fundamentals()?);
        for ((ticker, mut bars), profile) in prices.into_iter().zip(profiles) {
            manifest.adjust(&ticker, &mut bars);
            let mut stock = Stock::new(ticker.clone(), bars)
                .map_err(|error| self.error(PRICES, format!("{ticker:?}: {error}")))?;
            stock.profile = profile;
            stock.delisting_price =
                manifest.stocks.get(&ticker).and_then(|entry| entry.delisting_price);
            add_news(&mut stock, news.remove(&ticker).unwrap_or_default(), &manifest);
            stock.posts = timeline(posts.remove(&ticker), &manifest, |row| Post {
                forum: row.source,
                score: row.score,
                text: row.text,
            });
            stock.dividends = self.restated_dividends(
                &ticker,
                dividends.remove(&ticker).unwrap_or_default(),
                &manifest,
            )?;
            stock.figures = self.restated_figures(
                &ticker,
                figures.remove(&ticker).unwrap_or_default(),
                &manifest,
            )?;
            dataset.insert(stock);
        }
        Ok(dataset)
    }

    fn restated_dividends(
        &self,
        ticker: &str,
        mut dividends: Vec<Dividend>,
        manifest: &Manifest,
    ) -> Result<Vec<Dividend>, DataError> {
        dividends.sort_by_key(|dividend| dividend.date);
        for Dividend { date, amount } in &mut dividends {
            if !Dividend::AMOUNTS.contains(amount) {
                let problem = format!(
                    "{ticker:?}: on {date} the amount is {amount}, but it must be from 1e-9 to 1e12"
                );
                return Err(self.error(DIVIDENDS, problem));
            }
            *amount /= StockSplit::shares_since(*date, manifest.stock_splits(ticker));
        }
        Ok(dividends)
    }

    /// A filing counts the shares of its own day, whatever period it is about.
    fn restated_figures(
        &self,
        ticker: &str,
        mut rows: Vec<FiledFigure>,
        manifest: &Manifest,
    ) -> Result<Timeline<Figure>, DataError> {
        rows.sort_by_key(|row| row.moment.sort_key());
        let restated = |row: FiledFigure| {
            row.check()
                .map_err(|problem| self.error(FUNDAMENTALS, format!("{ticker:?}: {problem}")))?;
            let mut dated = row.moment.dated_in(manifest, row.figure);
            if dated.item.is_per_share() {
                dated.item.value /=
                    StockSplit::shares_since(dated.date, manifest.all_splits(ticker));
            }
            Ok(dated)
        };
        rows.into_iter().map(restated).collect()
    }

    fn profiled_series(&self, manifest: &Manifest) -> Result<BTreeMap<String, Series>, DataError> {
        let build = |(ticker, rows): (String, Vec<SeriesRow>)| {
            let points = rows.iter().map(|row| row.point).collect();
            let entry = manifest.series.get(&ticker).cloned().unwrap_or_default();
            let mut series =
                Series::new(entry.name.unwrap_or_else(|| ticker.clone()), entry.kind, points)
                    .map_err(|error| self.error(SERIES, format!("{ticker:?}: {error}")))?;
            series.after_close = entry.after_close;
            series.show_when_masked = entry.show_when_masked;
            let released: BTreeMap<_, _> =
                rows.iter().filter_map(|row| Some((row.point.date, row.released?))).collect();
            if !released.is_empty() {
                series = series.held_back(|day| released.get(&day).copied());
            }
            Ok((ticker, series))
        };
        self.series_rows()?.into_iter().map(build).collect()
    }
}

fn add_news(stock: &mut Stock, articles: Vec<Article>, manifest: &Manifest) {
    let exchange = manifest.exchange();
    let dated = |Article { row: TextRow { moment, text, source, label, .. }, summary }| {
        (
            moment.dated_in(manifest, NewsItem { headline: text, source, sentiment_label: label }),
            (summary, moment.time_at(&exchange)),
        )
    };
    let mut rows: Vec<_> = articles.into_iter().map(dated).collect();
    rows.sort_by_key(|(row, _)| row.order());
    let news: Vec<_>;
    (news, (stock.summaries, stock.news_times)) = rows.into_iter().unzip();
    stock.news = news.into_iter().collect();
}

fn timeline<T>(
    rows: Option<Vec<TextRow>>,
    manifest: &Manifest,
    item: fn(TextRow) -> T,
) -> Timeline<T> {
    rows.into_iter().flatten().map(|row| row.moment.dated_in(manifest, item(row))).collect()
}

fn macro_events(by_country: ByTicker<TextRow>, manifest: &Manifest) -> Timeline<MacroItem> {
    let of_country = |(country, rows): (String, Vec<TextRow>)| {
        rows.into_iter().map(move |TextRow { moment, text, source, label, .. }| {
            (
                moment,
                MacroItem {
                    country: country.clone(),
                    headline: text,
                    policy_signal: label,
                    source,
                },
            )
        })
    };
    let mut rows: Vec<_> = by_country.into_iter().flat_map(of_country).collect();
    rows.sort_by_key(|(moment, _)| moment.sort_key());
    rows.into_iter().map(|(moment, item)| moment.dated_in(manifest, item)).collect()
}

/// One for each stock, in order. Defaults depend on no price, which would be a look at the future.
fn profiles(manifest: &Manifest, prices: &ByTicker<Bar>, dataset: &Dataset) -> Vec<Profile> {
    let entry = |ticker: &str| manifest.stocks.get(ticker).cloned().unwrap_or_default();
    let mut sectors: BTreeMap<Option<String>, Vec<&String>> = BTreeMap::new();
    for ticker in prices.keys() {
        sectors.entry(entry(ticker).sector).or_default().push(ticker);
    }
    let commodity = dataset.series.iter().find(|(_, series)| series.kind == SeriesKind::Commodity);
    let profile = |ticker: &String| {
        let entry = entry(ticker);
        let sector = &sectors[&entry.sector];
        let (before, from) = sector.split_at(sector.partition_point(|other| *other < ticker));
        let next_in_sector = from[1..].iter().chain(before).take(DEFAULT_PEERS);
        Profile {
            peers: entry
                .peers
                .unwrap_or_else(|| next_in_sector.map(|peer| (*peer).clone()).collect()),
            commodity: entry
                .commodity
                .or_else(|| commodity.map(|(ticker, _)| ticker.clone()))
                .filter(|ticker| !ticker.is_empty()),
            company: entry.company,
            aliases: entry.aliases,
            sector: entry.sector,
        }
    };
    prices.keys().map(profile).collect()
}

/// A misspelt ticker in the manifest would otherwise leave a specialist silently without input.
fn check_references(
    manifest: &Manifest,
    prices: &ByTicker<Bar>,
    dataset: &Dataset,
) -> Result<(), ManifestError> {
    let missing = |section, key: &str, ticker: &str, file| {
        Err(ManifestError::UnknownTicker {
            section,
            key: key.to_owned(),
            ticker: ticker.to_owned(),
            file,
        })
    };
    let is_no_series =
        |ticker: &&String| !ticker.is_empty() && !dataset.series.contains_key(*ticker);
    for (ticker, entry) in &manifest.stocks {
        let mut stocks = [ticker].into_iter().chain(entry.peers.iter().flatten());
        if let Some(absent) = stocks.find(|stock| !prices.contains_key(*stock)) {
            return missing("stocks", ticker, absent, PRICES);
        }
        if let Some(absent) = entry.commodity.as_ref().filter(is_no_series) {
            return missing("stocks", ticker, absent, SERIES);
        }
    }
    manifest
        .series
        .keys()
        .find(is_no_series)
        .map_or(Ok(()), |absent| missing("series", absent, absent, SERIES))
}
