//! The dataset as the experimenter sees it, in Stocker 0.1's shapes. Nothing here is masked or cut
//! off at a session's bar.

use std::cmp::Reverse;
use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use stocker_env::parse_date;
use stocker_market::{Date, Dated, NewsItem, Stock};
use stocker_schema::routes::{
    CorpusEpisode, CorpusFiling, CorpusNews, CorpusPrice, CorpusRange, CorpusSummary,
};
use stocker_schema::{Fields, Invalid, TaskFilter, TaskInfo, read};

use crate::app::App;
use crate::audience::Audience::OutsideContests;
use crate::error::ApiError;
use crate::extract::Params;
use crate::lanes::MEDIUM;
use crate::openapi::Operation;
use crate::route::Route;

/// How many rows a route returns.
#[derive(Clone, Copy)]
struct RowLimit {
    default: u64,
    most: u64,
}

const TEXT_ROWS: RowLimit = RowLimit { default: 50, most: 500 };
const PRICE_ROWS: RowLimit = RowLimit { default: 500, most: 10_000 };

impl RowLimit {
    fn read(self, fields: &mut Fields<'_>) -> usize {
        fields.optional("limit", read::integer(1..=self.most)).unwrap_or(self.default) as usize
    }

    fn document(self, operation: Operation) -> Operation {
        let limit = json!({"type": "integer", "minimum": 1, "maximum": self.most, "default": self.default, "description": "The most rows to give."});
        operation
            .parameter("query", "ticker", true, ticker_schema())
            .parameter("query", "limit", false, limit)
    }
}

fn ticker_schema() -> Value {
    json!({"type": "string", "examples": ["AAPL"], "description": "A stock of the dataset."})
}

pub(super) fn operations() -> Vec<Operation> {
    let date = |meaning| json!({"type": "string", "format": "date", "description": meaning});
    vec![
        Operation::new(
            Route::get(OutsideContests, "/corpus/summary", summary),
            "What the dataset holds",
        )
        .returns::<CorpusSummary>(),
        Operation::new(
            Route::get(OutsideContests, "/corpus/episodes", episodes),
            "The named tasks and those of every split",
        )
        .parameter("query", "ticker", false, ticker_schema())
        .returns::<Vec<CorpusEpisode>>(),
        TEXT_ROWS
            .document(Operation::new(
                Route::get(OutsideContests, "/corpus/filings", filings),
                "A stock's filings, newest first",
            ))
            .returns::<Vec<CorpusFiling>>(),
        TEXT_ROWS
            .document(Operation::new(
                Route::get(OutsideContests, "/corpus/news", news),
                "A stock's other news, newest first",
            ))
            .returns::<Vec<CorpusNews>>(),
        PRICE_ROWS
            .document(Operation::new(
                Route::get(OutsideContests, "/corpus/prices", prices),
                "A stock's bars, oldest first",
            ))
            .parameter("query", "start", false, date("The first day to give."))
            .parameter("query", "end", false, date("The last day to give."))
            .returns::<Vec<CorpusPrice>>()
            .status(404, "There are no such bars"),
    ]
}

/// A stock's filings, or else the rest of its news.
fn text_rows(stock: &Stock, filings: bool) -> impl Iterator<Item = &Dated<NewsItem>> {
    let rows = stock.news.all().iter().chain(stock.facts().all());
    rows.filter(move |row| (row.item.source == NewsItem::FILING) == filings)
}

fn newest<T>(
    app: &App,
    params: &Params,
    filings: bool,
    convert: impl Fn(String, String, &NewsItem) -> T,
) -> Result<Json<Vec<T>>, ApiError> {
    let (ticker, limit) =
        params.read(|fields| (fields.required("ticker", read::name), TEXT_ROWS.read(fields)))?;
    let Some(stock) = app.config.catalog.dataset().find(&ticker) else {
        return Ok(Json(Vec::new()));
    };
    let mut rows: Vec<_> = text_rows(stock, filings).collect();
    rows.sort_by_key(|row| Reverse(row.date));
    let rows = rows.into_iter().take(limit);
    Ok(Json(
        rows.map(|row| convert(stock.ticker.clone(), row.date.to_string(), &row.item)).collect(),
    ))
}

async fn summary(State(app): State<Arc<App>>) -> Json<CorpusSummary> {
    let catalog = &app.config.catalog;
    let stocks = || catalog.dataset().stocks.values();
    let range = |stock: &Arc<Stock>| {
        let (start, end) = (stock.first_date().to_string(), stock.last_date().to_string());
        (stock.ticker.clone(), CorpusRange { rows: stock.bars().len(), start, end })
    };
    Json(CorpusSummary {
        available: true,
        tickers: stocks().map(|stock| stock.ticker.clone()).collect(),
        n_price_rows: stocks().map(|stock| stock.bars().len()).sum(),
        n_filings: stocks().map(|stock| text_rows(stock, true).count()).sum(),
        n_news: stocks().map(|stock| text_rows(stock, false).count()).sum(),
        n_episodes: catalog.tasks().count(),
        by_ticker: stocks().map(range).collect(),
    })
}

async fn episodes(State(app): State<Arc<App>>, params: Params) -> Result<Response, ApiError> {
    let filter = TaskFilter {
        ticker: params.read(|fields| fields.optional("ticker", read::name))?,
        regime: None,
    };
    let episodes = app.config.catalog.tasks().filter(|task| filter.admits(task)).map(|task| {
        let TaskInfo { task_id, ticker, start, end, steps, .. } = task;
        CorpusEpisode { task_id, ticker, episode_start: start, episode_end: end, n_steps: steps }
    });
    Ok(app.sessions.lanes.run(MEDIUM, || Json(episodes.collect::<Vec<_>>()).into_response()).await)
}

async fn filings(
    State(app): State<Arc<App>>,
    params: Params,
) -> Result<Json<Vec<CorpusFiling>>, ApiError> {
    newest(&app, &params, true, |ticker, date, item| {
        let form = NewsItem::FORMS.into_iter().find(|form| item.headline.contains(form));
        CorpusFiling {
            ticker,
            date,
            form,
            title: item.headline.clone(),
            accession: None,
            url: None,
        }
    })
}

async fn news(
    State(app): State<Arc<App>>,
    params: Params,
) -> Result<Json<Vec<CorpusNews>>, ApiError> {
    newest(&app, &params, false, |ticker, date, item| CorpusNews {
        ticker,
        date,
        headline: item.headline.clone(),
        publisher: item.source.clone(),
        url: None,
    })
}

async fn prices(State(app): State<Arc<App>>, params: Params) -> Result<Response, ApiError> {
    app.sessions
        .lanes
        .run(MEDIUM, || bars(&app, &params).map(|rows| Json(rows).into_response()))
        .await
}

fn bars(app: &App, params: &Params) -> Result<Vec<CorpusPrice>, ApiError> {
    let date = |value: &Value| {
        let refusal =
            || Invalid::value("date_parsing", "must be a date such as 2024-01-31", value.clone());
        value.as_str().and_then(parse_date).ok_or_else(refusal)
    };
    let (ticker, dates, limit) = params.read(|fields| {
        let (start, end) = (fields.optional("start", date), fields.optional("end", date));
        let dates = start.unwrap_or(Date::MIN)..=end.unwrap_or(Date::MAX);
        (fields.required("ticker", read::name), dates, PRICE_ROWS.read(fields))
    })?;
    let none = || {
        ApiError::NotFound(format!(
            "ticker: {ticker:?} has no bars on those dates; see /corpus/summary"
        ))
    };
    let stock = app.config.catalog.dataset().find(&ticker).ok_or_else(none)?;
    let rows = stock.bars().iter().filter(|bar| dates.contains(&bar.date)).take(limit).map(|bar| {
        CorpusPrice {
            ticker: stock.ticker.clone(),
            date: bar.date.to_string(),
            open: bar.open,
            high: bar.high,
            low: bar.low,
            close: bar.close,
            volume: bar.volume,
        }
    });
    Some(rows.collect::<Vec<_>>()).filter(|rows| !rows.is_empty()).ok_or_else(none)
}
