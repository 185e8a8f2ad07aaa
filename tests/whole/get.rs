//! `stocker data get`, on made-up archives. `tests/outside` has the real ones.

use flate2::Compression;
use flate2::write::GzEncoder;
use jiff::ToSpan;
use stocker_data::{Cells, TableWriter};
use stocker_import::get::RECIPES;
use stocker_market::Date;

use crate::support::archives::serve;
use crate::support::assert_has;
use crate::support::process::Sandbox;

const GET: &str = "data get sp500-2025 --data d --from";

fn archive(folder: &str, files: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (path, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        tar.append_data(&mut header, format!("{folder}/{path}"), &bytes[..]).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap()
}

/// Flat prices of the recipe's stocks, whose first day has none.
fn files(days: usize) -> Vec<(String, Vec<u8>)> {
    let stocks: toml::Table =
        include_str!("../../crates/import/recipes/sp500-2025.toml").parse().unwrap();
    let dates: Vec<_> =
        Date::constant(2025, 1, 2).series(1.day()).take(days).map(|day| day.to_string()).collect();
    let prices = Cells::Real((0..days).map(|day| day.min(1) as f64).collect());
    let mut columns = vec![("Date", Cells::Text(dates.iter().map(String::as_str).collect()))];
    columns.extend(
        stocks["stocks"].as_table().unwrap().keys().map(|ticker| (ticker.as_str(), prices.clone())),
    );
    let mut bytes = Vec::new();
    let mut table = TableWriter::new(&mut bytes, &columns).unwrap();
    table.append(&columns).and_then(|()| table.finish()).unwrap();
    let each = ["open", "high", "low", "close", "volume"]
        .map(|field| (format!("data/parquet/{field}.parquet"), bytes.clone()));
    [&[("main.py".to_owned(), b"pass".to_vec())], &each[..]].concat()
}

fn top_folder() -> String {
    format!("results-{}", RECIPES[2].commit)
}

#[tokio::test]
async fn a_download_leaves_a_ready_dataset_and_a_second_changes_nothing() {
    let (sandbox, url) = (Sandbox::new(), serve(archive(&top_folder(), &files(363))).await);
    let ran = sandbox.stocker(&format!("{GET} {url}")).await.ok();
    assert_has(ran.err, "Terms:  MIT");
    assert_has(ran.out, &format!("prices: {} rows added", 505 * 362));
    let view = sandbox.views(serde_json::json!({"ticker": "AAPL", "steps": 1})).remove(0);
    assert_eq!(view.fundamentals.company.as_deref(), Some("Apple Inc."));
    assert_has(sandbox.stocker(&format!("{GET} {url}")).await.ok().out, "prices: 0 rows added");
    sandbox
        .stocker(&format!("data get stocknet --data d --from {url}"))
        .await
        .failed(1, "holds another dataset");
}

#[tokio::test]
async fn a_broken_or_wrong_archive_names_its_fault_and_changes_nothing() {
    let short = archive(&top_folder(), &files(3));
    let mut bad_sum = short.clone();
    bad_sum[short.len() - 6] ^= 1;
    let cases = [
        (Vec::new(), "not a .tar.gz"),
        (b"<html>Not Found".to_vec(), "not a .tar.gz"),
        (short[..short.len() / 2].to_vec(), "damaged or cut short"),
        (short[..short.len() - 4].to_vec(), "damaged or cut short"),
        (bad_sum, "damaged or cut short"),
        (archive("results-main", &files(3)), "wrong archive: its folder is \"results-main\""),
        (
            archive(&top_folder(), &[("data/parquet/low.parquet".into(), vec![1])]),
            "data/parquet/low.parquet in the archive",
        ),
        (short, "it has 1010 of the 182356 bars"),
    ];
    let sandbox = Sandbox::new();
    for (bytes, cause) in cases {
        sandbox.write("a.tar.gz", bytes);
        sandbox.stocker(&format!("{GET} a.tar.gz")).await.failed(1, cause);
    }
    sandbox.stocker(&format!("{GET} {}x", serve(Vec::new()).await)).await.failed(1, "answered 404");
    sandbox.stocker(&format!("{GET} absent.tar.gz")).await.failed(1, "absent.tar.gz");
    assert!(!sandbox.path().join("d").exists());
}
