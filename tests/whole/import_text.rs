//! Imported text reaches an agent, and never early.

use serde_json::{Value, json};

use crate::support::assert_has;
use crate::support::process::Sandbox;
use crate::support::server::Server;

const PRICES: &str = "date,close\n2024-07-11,5\n2024-07-12,5\n2024-07-15,5\n2024-07-16,5";

/// The observations of the four days.
async fn played(sandbox: Sandbox) -> Vec<Value> {
    sandbox.import("prices", PRICES, "--ticker X").await.ok();
    let server = Server::start_in(sandbox, "--data d").await;
    let mut seen = vec![server.http().call("/reset", json!({"ticker": "X", "steps": 4})).await];
    for _ in 0..3 {
        seen.push(server.http().call("/step", json!({"target_weight": 0})).await);
    }
    seen.into_iter().map(|mut reply| reply["observation"].take()).collect()
}

#[tokio::test]
async fn a_headline_is_first_seen_at_the_first_close_after_it() {
    // Each headline is the day of July on which it must appear.
    let files = [
        "Published,Title\n2024-07-11 16:00,11\n2024-07-11 16:01,12\n2024-07-12 00:00:00,15\n2024-07-13 09:00,15",
        "date,time,headline\n7/11/2024,3:59 PM,11\n7/15/2024,4:30 PM,16\n7/12/2024,,15",
        "time_utc,headline\n2024-07-12 19:59,12\n2024-07-12 20:01,15",
        "date,headline\n2024-07-11T00:00:00Z,12\n2024-07-15T00:00:00Z,16",
        r#"{"status": "ok", "errors": [], "articles": [{"publishedAt": "2024-07-12T05:30:00+09:00", "title": "12", "source": {"name": "a"}}]}"#,
        r#"[{"published_utc": "2024-07-15T19:00:00", "datetime": 1721077200, "title": "16", "tickers": ["Y", "X"], "source": "b"}]"#,
    ];
    let sandbox = Sandbox::new();
    // Ranking would drop the headlines that repeat a day.
    sandbox.write("d/manifest.toml", "format_version = 1");
    for file in files {
        sandbox.import("news", file, "--ticker X").await.ok();
    }
    let seen = played(sandbox).await;
    for (seen, (day, count)) in seen.iter().zip([(11, 2), (12, 6), (15, 9), (16, 10)]) {
        let days: Vec<u32> = seen["headlines"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row["headline"].as_str().unwrap().parse().unwrap())
            .collect();
        assert_eq!((days.len(), days.iter().max()), (count, Some(&day)), "{days:?}");
    }
}

#[tokio::test]
async fn a_flood_of_posts_gives_the_same_few_in_any_order() {
    let post = |n: u32| {
        json!({"data": {"created_utc": 1_720_700_000 + n / 3, "title": format!("post {n}"), "ups": -1}}).to_string()
    };
    let mut shown = Vec::new();
    for order in [(0..3000).chain(0..10).collect::<Vec<_>>(), (0..3000).rev().collect()] {
        let sandbox = Sandbox::new();
        let file = order.into_iter().map(post).collect::<Vec<_>>().join("\n");
        assert_has(sandbox.import("forums", file, "--ticker X").await.ok().out, "3000 rows added");
        let first_day = played(sandbox).await.remove(0);
        assert_eq!(first_day["attention"]["post_count"], 3000);
        shown.push(first_day["forum_excerpts"].clone());
    }
    assert_eq!(shown[0], shown[1]);
    assert_eq!(
        (shown[0].as_array().unwrap().len(), &shown[0][9]["post_text"], &shown[0][9]["score"]),
        (10, &json!("post 2999"), &json!(-1))
    );
}

#[tokio::test]
async fn an_export_holds_no_formula_and_imports_to_the_same_rows() {
    let sandbox = Sandbox::new();
    let row = |text| json!({"date": "2024-07-11", "country": "@US", "event": text, "source": "+1", "signal": "-"});
    sandbox
        .import("macro", json!([row("=SUM(A1)"), row("'=x"), row("a, \"b\"")]).to_string(), "")
        .await
        .ok();
    let expected = [
        "'@US,2024-07-11,''=x,'+1,unknown",
        "'@US,2024-07-11,'=SUM(A1),'+1,unknown",
        "'@US,2024-07-11,\"a, \"\"b\"\"\",'+1,unknown",
    ];
    assert_eq!(sandbox.exported("macro").await, expected);
    let file = sandbox.stocker("data export macro --data d").await.ok().out;
    assert_has(sandbox.import("macro", file, "").await.ok().out, "0 rows added, 3 already there");
    let seen = played(sandbox).await;
    assert_eq!(
        (&seen[0]["macro"], &seen[1]["macro"][1]["headline"]),
        (&json!([]), &json!("=SUM(A1)"))
    );
}

#[tokio::test]
async fn a_files_own_word_on_zones_and_tickers_is_heeded() {
    let cases = [
        ("Date,Time (PT),Title\n2024-07-11,14:30,a", "X,2024-07-11T21:30:00Z,a"),
        ("date,tz,title\n2024-07-11 14:30,America/Chicago,a", "X,2024-07-11T19:30:00Z,a"),
        ("date,title\n2024-07-11 00:00:00 UTC,a\n2024-07-12 09:00:00 UTC,b", "X,2024-07-11,a"),
        ("date,title\n1720670400,a", "X,2024-07-11,a"),
        (
            r#"[{"date": "2024-07-11", "title": "y", "symbols": [{"symbol": "Y"}]}, {"date": "2024-07-12", "title": "a"}]"#,
            "X,2024-07-12,a",
        ),
        (
            r#"{"data": [{"date": "2024-07-11", "title": "a"}], "includes": {"users": [{"name": "n"}]}}"#,
            "X,2024-07-11,a",
        ),
    ];
    for (file, first) in cases {
        let sandbox = Sandbox::new();
        sandbox.import("news", file, "--ticker X").await.ok();
        assert_eq!(sandbox.exported("news").await[0], format!("{first},unknown,unknown"));
    }
    let stray = "date\ttitle\n2024-07-11\t\"Open\n2024-07-12\t5\" screens";
    Sandbox::new().import("news", stray, "--ticker X").await.failed(1, "line 2: a quote opens");
}

#[tokio::test]
async fn a_post_that_is_saved_again_keeps_its_first_score() {
    let sandbox = Sandbox::new();
    for (score, flags, kept) in [(3, "", 3), (90, "", 3), (90, "--replace", 90)] {
        let file = format!(
            r#"{{"symbol": "X", "posts": [{{"date": "2024-07-11", "text": "a", "score": {score}}}]}}"#
        );
        sandbox.import("forums", file, flags).await.ok();
        assert_eq!(sandbox.exported("forums").await, [format!("X,2024-07-11,a,unknown,{kept}")]);
    }
}
