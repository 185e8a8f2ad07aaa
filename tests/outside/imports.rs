//! Files as vendors hand them out.

use std::collections::BTreeSet;
use std::path::PathBuf;

use jiff::Timestamp;
use jiff::civil::Date;
use serde_json::{Value, json};

use crate::support::process::{STOCKER, Sandbox, finish};
use crate::support::server::Server;
use crate::{outside, read_json};

async fn import(sandbox: &Sandbox, table: &str, ticker: &str, path: PathBuf) {
    let mut command =
        sandbox.command(STOCKER, &format!("data import {table} --data d --ticker {ticker}"));
    finish(command.arg(path).spawn().unwrap()).await.ok();
}

#[tokio::test]
async fn every_price_file_imports_to_its_expected_values() {
    let files = read_json("prices/expected.json");
    assert!(files.as_array().unwrap().len() >= 18);
    for file in files.as_array().unwrap() {
        let (sandbox, table) = (Sandbox::new(), file["table"].as_str().unwrap());
        import(&sandbox, table, "X", outside("prices").join(file["file"].as_str().unwrap())).await;
        let rows = sandbox.exported(table).await;
        assert_eq!(file["rows"], rows.len(), "{file}");
        for (end, row) in [("first", &rows[0]), ("last", &rows[rows.len() - 1])] {
            let cells: Vec<_> = row.split(',').collect();
            let close: f64 = cells[if table == "prices" { 5 } else { 2 }].parse().unwrap();
            assert_eq!(
                (&file[format!("{end}_date")], &file[format!("{end}_close")]),
                (&json!(cells[1]), &json!(close))
            );
        }
    }
}

#[tokio::test]
async fn the_prices_of_stocker_0_1_import() {
    let sandbox = Sandbox::new();
    import(&sandbox, "prices", "INTC", outside("stocker-0.1/prices.parquet")).await;
    assert!(sandbox.exported("prices").await.last().unwrap().starts_with("INTC,2024-02-29,"));
}

/// Plays an episode, and returns how many of `published` were shown and whether the specialist ever had a view.
async fn shown_in_time(
    sandbox: Sandbox,
    options: Value,
    (list, key, vote): (&str, &str, usize),
    published: &[(String, Timestamp)],
) -> (usize, bool) {
    let server = Server::start_in(sandbox, "--data d").await;
    let (mut reply, mut shown, mut had_a_view) =
        (server.http().call("/reset", options).await, BTreeSet::new(), false);
    while reply["done"] == false {
        let day: Date = reply["observation"]["date"].as_str().unwrap().parse().unwrap();
        let close = day.at(16, 0, 0, 0).in_tz("America/New_York").unwrap().timestamp();
        for row in reply["observation"][list]
            .as_array()
            .unwrap()
            .iter()
            .filter(|row| row["source"] != "derived")
        {
            let text = row[key].as_str().unwrap();
            assert!(
                published.iter().any(|(known, at)| known.trim() == text && *at <= close),
                "{text} on {day}"
            );
            shown.insert(text.to_owned());
        }
        let rationale =
            server.http().get("/council").await.1["votes"][vote]["rationale"].to_string();
        had_a_view |= rationale.contains(&format!("10 {}", &key[..4]));
        reply = server.http().call("/step", json!({"target_weight": 0})).await;
    }
    (shown.len(), had_a_view)
}

#[tokio::test]
async fn stocknets_posts_reach_the_specialist_and_none_early() {
    let (sandbox, path) = (Sandbox::new(), outside("text/stocknet/INTC.jsonl"));
    import(&sandbox, "prices", "INTC", outside("prices/stocknet/INTC.csv")).await;
    import(&sandbox, "forums", "INTC", path.clone()).await;
    let post = |line: &str| {
        let post: Value = line.parse().unwrap();
        let at =
            Timestamp::strptime("%a %b %d %H:%M:%S %z %Y", post["created_at"].as_str().unwrap());
        let text = post["text"].as_str().unwrap();
        (text.replace("&amp;", "&").replace("&gt;", ">").replace("&lt;", "<"), at.unwrap())
    };
    let posts: Vec<_> = std::fs::read_to_string(path).unwrap().lines().map(post).collect();
    let options = json!({"ticker": "INTC", "start": "2015-09-01", "steps": 85});
    let (shown, had_a_view) =
        shown_in_time(sandbox, options, ("forum_excerpts", "post_text", 4), &posts).await;
    assert!(shown > 200 && had_a_view, "{shown}");
}

#[tokio::test]
async fn stockbenchs_news_reaches_the_specialist_and_none_early() {
    let (sandbox, folder) = (Sandbox::new(), outside("text/stockbench/BA"));
    import(&sandbox, "prices", "BA", outside("prices/stockbench/BA.csv")).await;
    import(&sandbox, "news", "BA", folder.clone()).await;
    let mut news = Vec::new();
    for file in std::fs::read_dir(folder).unwrap() {
        for item in read_json(file.unwrap().path().to_str().unwrap())["items"].as_array().unwrap() {
            let at = format!("{}Z", item["published_utc"].as_str().unwrap().trim_end_matches('Z'));
            news.push((item["title"].as_str().unwrap().to_owned(), at.parse().unwrap()));
        }
    }
    assert_eq!(sandbox.exported("news").await.len(), news.len());
    let options = json!({"ticker": "BA", "start": "2025-02-27", "steps": 30});
    let (shown, had_a_view) =
        shown_in_time(sandbox, options, ("headlines", "headline", 3), &news).await;
    assert!(shown > 45 && had_a_view, "{shown}");
}

/// The values of an import that `cases.json` knows by name.
fn imported(table: &str, rows: &[String]) -> Value {
    let cell = |row: usize, column: usize| rows[row].split(',').nth(column).unwrap();
    let (last, number) = (rows.len() - 1, |row, column| cell(row, column).parse::<f64>().ok());
    if table != "prices" {
        return json!({"rows": rows.len(), "first_time": cell(0, 1), "first_text": cell(0, 2), "first_score": number(0, 4)});
    }
    json!({
        "rows": rows.len(), "first_date": cell(0, 1), "last_date": cell(last, 1), "first_volume": number(0, 6),
        "first_close": number(0, 5), "middle_close": number(last / 2, 5), "last_close": number(last, 5),
    })
}

#[tokio::test]
async fn every_file_that_was_misread_gives_its_right_values_or_its_true_cause() {
    let cases = read_json("imports/cases.json");
    assert!(cases.as_array().unwrap().len() >= 22);
    for case in cases.as_array().unwrap() {
        let [name, table, file] = ["name", "table", "file"].map(|key| case[key].as_str().unwrap());
        let sandbox = Sandbox::new();
        let mut command = sandbox.command(STOCKER, &format!("data import {table} --data d"));
        command.args(case["flags"].as_array().unwrap().iter().map(|flag| flag.as_str().unwrap()));
        let ran =
            finish(command.arg(outside("imports").join(name).join(file)).spawn().unwrap()).await;
        if case["expect"]["refusal"].is_string() {
            let cause = if name == "intraday-bars" {
                "intraday; Stocker needs daily bars"
            } else {
                "one more than the header"
            };
            assert!(!ran.failed(1, cause).err.contains("--map ticker"));
            continue;
        }
        assert_eq!(ran.code, Some(0), "{name}: {}", ran.err);
        let got = imported(table, &sandbox.exported(table).await);
        for (key, expected) in
            case["expect"].as_object().unwrap().iter().filter(|(key, _)| *key != "or_else")
        {
            assert_eq!(
                (got[key].as_f64(), got[key].as_str()),
                (expected.as_f64(), expected.as_str()),
                "{key} of {name}"
            );
        }
    }
}
