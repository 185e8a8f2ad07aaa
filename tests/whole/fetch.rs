//! `stocker data fetch` against a stand-in for its three services.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use serde_json::{Value, json};

use crate::support::assert_has;
use crate::support::process::Sandbox;

type Params = HashMap<String, String>;

async fn answer(
    State(was_busy): State<Arc<AtomicBool>>,
    uri: Uri,
    headers: HeaderMap,
    Query(query): Query<Params>,
) -> Response {
    let header = |name| headers.get(name).map_or("", |value| value.to_str().unwrap());
    let refuse = |status, body: Value| (status, Json(body)).into_response();
    let body = match uri.path().split('/').collect::<Vec<_>>()[1..] {
        ["tiingo", ..] if header("authorization") != "Token t-key" => {
            return refuse(StatusCode::FORBIDDEN, json!({"detail": "Invalid token."}));
        }
        ["tiingo", "daily", "BRK-B"] if !was_busy.swap(true, Ordering::Relaxed) => {
            return (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "1")]).into_response();
        }
        ["tiingo", "daily", "BRK-B"] => json!({"name": "A \"Holding\" Inc"}),
        ["tiingo", "daily", "BRK-B", "prices"] => {
            assert_eq!(query["endDate"], "2024-12-31");
            let bar = |date, price, split| json!({"date": date, "open": price, "high": price, "low": price, "close": price, "adjClose": 1, "volume": 9, "splitFactor": split, "divCash": if split == 1.0 { 0.5 } else { 0.0 }});
            let all = [
                bar("2023-06-06T00:00:00.000Z", 100, 2.0),
                bar("2024-06-06T00:00:00.000Z", 100, 1.0),
                bar("2024-06-07T00:00:00.000Z", 10, 10.0),
            ];
            all.into_iter()
                .filter(|bar| bar["date"].as_str() >= Some(&query["startDate"]))
                .collect()
        }
        ["tiingo", "daily", "SPENT"] => {
            return (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "3600")]).into_response();
        }
        ["tiingo", "daily", "MONTH"] => {
            return "You have run over your 500 symbol look up".into_response();
        }
        ["fred", ..] if query["api_key"] != "f-key" => {
            return refuse(
                StatusCode::BAD_REQUEST,
                json!({"error_message": format!("{} is not registered", query["api_key"])}),
            );
        }
        ["fred", "series"] if query.contains_key("realtime_start") => {
            let about = |from, units| json!({"realtime_start": from, "title": "Rate", "units": units, "frequency_short": "M"});
            json!({"seriess": [about("2001-01-01", "Old units"), about("2024-02-01", "Percent")]})
        }
        ["fred", "series", "observations"]
            if query["series_id"] == "D"
                && query.get("realtime_start").is_some_and(|day| day.as_str() < "2020") =>
        {
            return refuse(
                StatusCode::BAD_REQUEST,
                json!({"error_message": "No vintage dates exist"}),
            );
        }
        ["fred", "series"] => {
            json!({"seriess": [{"title": "Rate", "units": "Percent", "frequency_short": query["series_id"]}]})
        }
        ["fred", "series", "observations"] => observations(&query),
        ["files" | "submissions", ..] if !header("user-agent").contains('@') => {
            return StatusCode::FORBIDDEN.into_response();
        }
        ["files", "company_tickers.json"] => {
            json!({"0": {"cik_str": 77, "ticker": "BRK-B", "title": "A Holding"}})
        }
        ["submissions", "CIK0000000077.json"] => json!({"filings": {
            "recent": {"filingDate": ["2024-06-06", "2024-06-06"], "acceptanceDateTime": ["2024-06-06T16:21:59.000Z", "2024-06-06T10:00:00.000Z"], "form": ["8-K", "4"], "items": ["2.02,9.01", ""]},
            "files": [{"name": "older.json", "filingFrom": "2019-01-01", "filingTo": "2024-05-01"}, {"name": "unwanted.json", "filingFrom": "1999-01-01", "filingTo": "2018-12-31"}],
        }}),
        ["api", "xbrl", "companyfacts", "CIK0000000077.json"] => {
            let fact = |start, val| json!({"start": start, "end": "2023-12-31", "val": val, "filed": "2024-02-01"});
            json!({"facts": {"us-gaap": {
                "Revenues": {"units": {"USD": [fact("2023-01-01", 40), fact("2023-07-01", 20), fact("2023-10-01", 10)]}},
                "SalesRevenueNet": {"units": {"USD": [fact("2023-10-01", 9)]}},
                "Assets": {"units": {"USD": [{"end": "2023-12-31", "val": 5, "filed": "2024-02-01"}]}},
            }}})
        }
        ["submissions", "older.json"] => {
            json!({"filingDate": ["2024-02-01"], "acceptanceDateTime": ["2024-02-01T05:00:00.000Z"], "form": ["10-K"], "items": [""]})
        }
        _ => return refuse(StatusCode::NOT_FOUND, json!({"detail": "Not found."})),
    };
    Json(body).into_response()
}

/// Two values to a page.
fn observations(query: &Params) -> Value {
    let row =
        |date, released, value| json!({"date": date, "realtime_start": released, "value": value});
    let all = match query.get("output_type").map(String::as_str) {
        Some("4") if query["series_id"] == "D" => vec![row("2024-06-05", "2024-06-06", "4.28")],
        Some("4") => {
            vec![row("2023-11-01", "2023-12-08", "3.7"), row("2023-12-01", "2024-01-05", "3.8")]
        }
        _ => vec![
            row("2024-06-05", "2025-01-01", "4.29"),
            row("2024-06-06", "2025-01-01", "."),
            row("2024-06-07", "2025-01-01", "4.43"),
        ],
    };
    json!({"count": all.len(), "observations": all.iter().skip(query["offset"].parse().unwrap()).take(2).collect::<Vec<_>>()})
}

/// The command, less what is wanted.
async fn start() -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let router = Router::new().fallback(answer).with_state(Arc::default());
    tokio::spawn(async { axum::serve(listener, router).await });
    let urls =
        ["tiingo", "fred", "sec", "sec-data"].map(|name| format!("--{name}-url {url}")).join(" ");
    format!("data fetch --data d --start 2024-01-01 --end 2024-12-31 {urls}")
}

fn with_keys(fred_key: &str) -> Sandbox {
    Sandbox::new()
        .with("TIINGO_API_KEY", "t-key")
        .with("FRED_API_KEY", fred_key)
        .with("SEC_USER_AGENT", "Tests tests@example.com")
}

#[tokio::test]
async fn it_builds_a_dataset_in_which_nothing_is_early() {
    let (command, sandbox) = (start().await, with_keys("f-key"));
    let command =
        format!("{command} --prices brk.b --filings BRK.B --fundamentals BRK.B --series D M");
    assert_has(sandbox.stocker(&command).await.ok().err, "FRED has no first release of 1");
    assert_eq!(
        sandbox.exported("prices").await,
        ["BRK.B,2024-06-06,100,100,100,100,9", "BRK.B,2024-06-07,10,10,10,10,9"]
    );
    assert_eq!(
        sandbox.exported("series").await,
        ["D,2024-06-05,4.28,2024-06-06", "D,2024-06-07,4.43,2024-06-17"]
    );
    let views = sandbox.views(json!({"ticker": "BRK.B", "steps": 2}));
    let levels =
        |view: &stocker_schema::MarketView| view.markets.first().and_then(|series| series.level);
    assert_eq!(views.iter().map(levels).collect::<Vec<_>>(), [None, Some(4.28)]);
    assert_eq!(sandbox.exported("dividends").await, ["BRK.B,2024-06-06,0.5"]);
    assert_eq!(
        sandbox.exported("fundamentals").await,
        ["BRK.B,2024-02-01,2023-12-31,annual_revenue,40", "BRK.B,2024-02-01,2023-12-31,revenue,10"]
    );
    assert_eq!(
        sandbox.exported("macro").await,
        ["unknown,2024-01-05,Rate: 3.8 (Old units) for the period from 2023-12-01,derived,unknown"]
    );
    let filings = [
        "BRK.B,2024-02-01,BRK.B filed a 10-K,sec_filing,neutral",
        "BRK.B,2024-06-06T20:21:59Z,\"BRK.B filed an 8-K (Item 2.02, 9.01)\",sec_filing,neutral",
    ];
    assert_eq!(sandbox.exported("news").await, filings);
    assert_has(sandbox.stocker("data check --data d").await.ok().out, "Nothing odd");

    let manifest = sandbox.read("d/manifest.toml");
    ["Holding", "ratio = 2.0", "ratio = 10.0", "kind = \"yield\"", "after_close = true"]
        .iter()
        .for_each(|part| assert_has(&manifest, part));
    assert_has(sandbox.stocker(&command).await.ok().out, "prices: 0 rows added");
    assert_eq!(sandbox.read("d/manifest.toml"), manifest);
}

#[tokio::test]
async fn a_stock_that_is_asked_for_twice_is_split_once() {
    let (command, sandbox) = (start().await, with_keys("f-key"));
    sandbox.stocker(&format!("{command} --prices BRK.B brk.b")).await.ok();
    assert_eq!(sandbox.read("d/manifest.toml").matches("ratio = 10.0").count(), 1);
}

#[tokio::test]
async fn what_has_arrived_is_kept_when_an_allowance_runs_out() {
    // The first years are older than FRED's vintages.
    let command = start().await.replace("2024-01-01", "2016-01-01");
    for spent in ["SPENT", "MONTH"] {
        let sandbox = with_keys("f-key");
        sandbox
            .stocker(&format!("{command} --prices {spent}"))
            .await
            .failed(1, "nothing was saved");
        let ran =
            sandbox.stocker(&format!("{command} --prices BRK.B {spent} LATER --series D")).await;
        ran.failed(1, &format!("asking only for --prices {spent},LATER"));
        assert_eq!(sandbox.exported("prices").await.len(), 3);
        assert_eq!(sandbox.exported("series").await[0], "D,2024-06-05,4.28,2024-06-06");
    }
}

#[tokio::test]
async fn a_failure_names_its_cause_shows_no_key_and_saves_nothing() {
    let command = start().await;
    let cases = [
        (Sandbox::new(), "--prices X", "TIINGO_API_KEY"),
        (Sandbox::new().with("SEC_USER_AGENT", "anonymous"), "--filings X", "email address"),
        (
            with_keys("f-key"),
            "--prices NOPE",
            "Tiingo, NOPE: the service answered 404 Not Found: Not found.",
        ),
        (with_keys("f-key"), "--filings NOPE", "no company with this ticker"),
        (with_keys("wrong-key"), "--prices BRK.B --series D", "[redacted] is not registered"),
    ];
    for (sandbox, wanted, cause) in cases {
        sandbox.stocker(&format!("{command} {wanted}")).await.failed(1, cause);
        assert!(!sandbox.path().join("d").exists());
    }
}
