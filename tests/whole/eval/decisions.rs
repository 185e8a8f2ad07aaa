//! `file:` policies: dated decisions that were made elsewhere.

use super::{rows, summary};
use crate::support::assert_has;
use crate::support::process::{Ran, Sandbox};

/// Monday to Monday.
const WEEK: &str =
    "eval --policy file:mine.csv --tickers AAPL --from 2022-03-07 --until 2022-03-14";

async fn play(contents: impl AsRef<[u8]>, flags: &str) -> (Ran, Sandbox) {
    let sandbox = Sandbox::new();
    sandbox.write("mine.csv", contents);
    (sandbox.stocker(&format!("{WEEK} {flags} --out run")).await, sandbox)
}

fn sides(sandbox: &Sandbox) -> String {
    rows(&sandbox.path().join("run/steps.parquet"), "file:mine.csv", &["side"]).concat().join(" ")
}

#[tokio::test]
async fn a_decision_trades_at_the_first_close_that_it_could_have_known() {
    let cases = [
        (
            "date,ticker,weight\n2022-03-08,AAPL,1\n2022-03-10,AAPL,0\n",
            "hold buy hold sell hold hold",
        ),
        (
            "Symbol;Action;Datum\r\naapl;SELL;10.03.2022\r\naapl;Buy;08.03.2022\r\naapl;hold;28.03.2022\r\n",
            "hold buy hold sell hold hold",
        ),
        ("date,AAPL,MSFT\n2022-03-08,50%,1\n2022-03-10,0%,\n", "hold buy hold sell hold hold"),
        (
            r#"[{"date": "2022-03-08", "ticker": "AAPL", "target_weight": 0.5}]"#,
            "hold buy hold hold hold hold",
        ),
        (
            "date,ticker,side,weight\n2022-03-08,AAPL,buy,0.5\n2022-03-10,AAPL,sell,0\n",
            "hold buy hold sell hold hold",
        ),
        // From before the span, and on a Saturday.
        (
            "date,ticker,weight\n2021-01-04,AAPL,1\n2022-03-12,AAPL,0\n",
            "buy hold hold hold hold sell",
        ),
        // Before a close, and after one.
        (
            "timestamp,ticker,side\n2022-03-08 15:59,AAPL,buy\n2022-03-09T21:01:00Z,AAPL,sell\n",
            "hold buy hold sell hold hold",
        ),
        (
            "date,time,zone,ticker,side\n2022-03-08,14:00,America/Los_Angeles,AAPL,buy\n",
            "hold hold buy hold hold hold",
        ),
        // The evening before is already the next day in UTC, and yet the earlier of the two.
        (
            "date,ticker,side\n2022-03-08 21:00,AAPL,sell\n2022-03-09,AAPL,buy\n",
            "hold hold buy hold hold hold",
        ),
    ];
    for (contents, expected) in cases {
        let (ran, sandbox) = play(contents, "").await;
        assert_has(ran.ok().err, "The timing of file:mine.csv cannot be verified");
        assert_eq!(sides(&sandbox), expected, "{contents}");
    }
    let (ran, masked) = play(cases[0].0, "--mask").await;
    assert_eq!((ran.code, sides(&masked).as_str()), (Some(0), cases[0].1));
}

#[tokio::test]
async fn a_decision_that_a_later_one_replaces_before_the_close_is_named() {
    let contents = "time,ticker,side\n2022-03-08 15:00,AAPL,sell\n2022-03-08 10:00,AAPL,buy\n\
        2022-03-10 10:00,AAPL,buy\n2022-03-10 11:00,AAPL,buy\n2022-03-10 12:00,AAPL,hold\n";
    let (ran, sandbox) = play(contents, "").await;
    assert_has(ran.ok().err, "1 row replaced by a later decision for the same close: line 3.");
    assert_eq!(sides(&sandbox), "hold hold hold buy hold hold");
}

#[tokio::test]
async fn a_column_that_is_not_read_is_named() {
    let contents = "date,created_at,ticker,weight\n2022-03-08,2022-03-08T22:00:00Z,AAPL,1\n";
    assert_has(play(contents, "").await.0.ok().err, "nothing is read from \"created_at\"");
}

#[tokio::test]
async fn what_a_file_leaves_unplayed_is_named() {
    let contents = "date,ticker,side,qty\n2022-03-08,AAPL,buy,5\n2022-03-09,AAPL,,\n2023-01-03,AAPL,sell,5\n2022-03-08,ACME,buy,1\n";
    let (ran, sandbox) = play(contents, "--tickers META").await;
    ran.ok();
    let warnings = summary(&sandbox, "run")["warnings"].to_string();
    let expected = [
        "2 of the 3 decisions of file:mine.csv were not played",
        "AAPL from 2023-01-03 to 2023-01-03, ACME from 2022-03-08",
        "has no decision for META, and stays in cash",
        "1 row left out for having no value: line 3",
        "is not used: a buy is all in",
    ];
    expected.into_iter().for_each(|warning| assert_has(&warnings, warning));

    sandbox.stocker("eval --from-manifest run --out again").await.failed(1, "reads a file");
    sandbox.stocker("eval --from-manifest run --policy file:mine.csv --out again").await.ok();
    sandbox.write("mine.csv", contents.replace("03-08", "03-07"));
    for command in [
        &format!("{WEEK} --tickers META --out run"),
        "eval --from-manifest run --policy file:mine.csv --out other",
    ] {
        sandbox.stocker(command).await.failed(1, "other decisions in its file");
    }
}

#[tokio::test]
async fn a_file_that_cannot_be_played_is_refused_with_the_cause() {
    let cases = [
        (
            "date,ticker,weight\n2022-03-08,AAPL,-0.2\n",
            "line 2, column \"weight\": \"-0.2\" is not a weight from 0 to 1",
        ),
        (
            "date,ticker,side,weight\n2022-03-08,AAPL,short,0.9\n",
            "does not agree with the row's weight",
        ),
        (
            "date,ticker,side,weight\n2022-03-08,AAPL,sell,0.5\n",
            "does not agree with the row's weight",
        ),
        ("date,ticker,side\n2022-03-08,AAPL,short\n", "\"short\" is not buy, sell or hold"),
        ("date,ticker,signal\n2022-03-08,AAPL,-1\n", "a number belongs in a column named weight"),
        (
            "date,ticker,weight\n2022-03-08,AAPL,1\n2022-03-08,AAPL,0\n",
            "a weight of 1 on line 2, and a weight of 0 on line 3",
        ),
        ("date,ticker,weight\n03/08/2022,AAPL,1\n", "write dates like 2024-01-31"),
        (
            "date,ticker,mood\n2022-03-08,AAPL,1\n",
            "name its columns date, ticker, and weight or side",
        ),
        ("date,ticker,weight\n2022-03-08,ACME,1\n", "Its own are for ACME, from 2022-03-08"),
        ("", "it has no row with a weight"),
    ];
    for (contents, cause) in cases {
        let (ran, sandbox) = play(contents, "").await;
        ran.failed(1, cause);
        assert!(!sandbox.path().join("run").exists());
    }
}
