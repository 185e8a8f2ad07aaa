//! An import is all or nothing, and what it stores can be played.

use std::collections::BTreeMap;
use std::fmt::Write;

use futures_util::future::join_all;
use jiff::ToSpan;
use serde_json::json;

use crate::support::assert_has;
use crate::support::process::{STOCKER, Sandbox, finish};
use crate::support::server::Server;

fn closes(closes: impl IntoIterator<Item = f64>) -> String {
    let weekdays = jiff::civil::date(2001, 1, 1)
        .series(1.day())
        .filter(|day| day.weekday().to_monday_one_offset() < 6);
    weekdays.zip(closes).fold("date,close\n".to_owned(), |mut file, (day, close)| {
        writeln!(file, "{day},{close}").unwrap();
        file
    })
}

fn on_disk(sandbox: &Sandbox) -> BTreeMap<std::ffi::OsString, Vec<u8>> {
    let entries = std::fs::read_dir(sandbox.path().join("d")).unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name(), std::fs::read(entry.path()).unwrap())).collect()
}

#[tokio::test]
async fn a_repeat_changes_nothing_and_a_conflict_needs_replace() {
    let sandbox = Sandbox::new();
    sandbox.import("prices", closes([5.0, 6.0]), "--ticker X").await.ok();
    let before = on_disk(&sandbox);
    assert_has(
        sandbox.import("prices", closes([5.0, 6.0]), "--ticker X").await.ok().out,
        "2 already there",
    );
    let refused = sandbox
        .import("prices", closes([5.0, 7.0, 8.0]), "--ticker X")
        .await
        .failed(1, "--replace");
    assert_has(refused.err, "input, line 3: X on 2001-01-02");
    assert_eq!(on_disk(&sandbox), before);
    let replaced =
        sandbox.import("prices", closes([5.0, 7.0, 8.0]), "--ticker X --replace").await.ok();
    assert_has(replaced.out, "1 row added, 1 replaced, 1 already there");
    assert_eq!(sandbox.exported("prices").await[1], "X,2001-01-02,7,7,7,7,0");
}

#[tokio::test]
async fn a_folder_that_is_not_ours_to_change_is_left_alone() {
    let folders = [
        ("d/manifest.toml", "format_version = 7", "format_version is 7"),
        ("d/prices.parquet", "mine", "manifest.toml: not found"),
    ];
    for (name, contents, cause) in folders {
        let sandbox = Sandbox::new();
        sandbox.write(name, contents);
        let before = on_disk(&sandbox);
        sandbox.import("prices", closes([5.0]), "--ticker X").await.failed(1, cause);
        assert_eq!(on_disk(&sandbox), before);
    }
}

#[tokio::test]
async fn imports_that_run_at_once_all_land() {
    let sandbox = Sandbox::new();
    sandbox.write("input", closes((1..500).map(f64::from)));
    let import = async |n| {
        sandbox.stocker(&format!("data import prices input --data d --ticker T{n}")).await.ok()
    };
    join_all((0..6).map(import)).await;
    assert_eq!(sandbox.exported("prices").await.len(), 6 * 499);
}

#[cfg(unix)]
#[tokio::test]
async fn a_write_that_fails_or_is_killed_leaves_the_dataset_as_it_was() {
    // Past this limit a write fails if its signal is ignored, and otherwise the process is killed.
    for (trap, code) in [("trap '' XFSZ;", Some(1)), ("", None)] {
        let sandbox = Sandbox::new();
        sandbox.import("prices", closes([5.0]), "--ticker X").await.ok();
        sandbox.write("big", closes((1..3000).map(|n| f64::from(n).sqrt())));
        let script = format!(
            "{trap} ulimit -c 0; ulimit -f 8; exec \"$0\" data import prices big --data d --ticker Y --stock-split 2001-01-02=2"
        );
        let ran =
            finish(sandbox.command("/bin/sh", "-c").args([&script, STOCKER]).spawn().unwrap())
                .await;
        assert_eq!(ran.code, code, "{}", ran.err);
        assert_eq!(sandbox.exported("prices").await.len(), 1);
        assert!(!sandbox.read("d/manifest.toml").contains("stock_splits"));
        sandbox.stocker("data import prices big --data d --ticker Y").await.ok();
        assert_eq!(sandbox.exported("prices").await.len(), 3000);
    }
}

#[tokio::test]
async fn a_file_past_the_limit_is_refused_unread() {
    let sandbox = Sandbox::new();
    std::fs::File::create(sandbox.path().join("huge")).unwrap().set_len(2 << 30).unwrap();
    sandbox
        .stocker("data import prices huge --data d")
        .await
        .failed(1, "more than 1073741824 bytes");
}

#[tokio::test]
async fn oddities_are_warnings_and_a_declared_split_moves_no_wealth() {
    let sandbox = Sandbox::new();
    let file = "date,high,low,close\n2021-03-01,101,99,100\n2021-03-02,26,24,25\n2021-03-03,24,26,25\n2021-03-17,26,24,25";
    let warned = sandbox.import("prices", file, "--ticker X").await.ok().err;
    for part in [
        "2021-03-02 (input, line 3): the close jumps by -75%",
        "--stock-split 2021-03-02=4",
        "line 4): an impossible bar",
        "line 5): a gap of 14 days",
    ] {
        assert_has(&warned, part);
    }
    assert_has(
        sandbox.stocker("data check --data d").await.ok().out,
        "warning: X on 2021-03-02: the close jumps",
    );

    let twice = "--ticker X --stock-split 2021-03-02=4 --stock-split 2021-03-02=4";
    sandbox.import("prices", file, twice).await.failed(1, "names 2021-03-02 twice");
    sandbox.write("d/manifest.toml", sandbox.read("d/manifest.toml") + "# mine\n");
    assert!(
        !sandbox
            .import("prices", file, "--ticker X --stock-split 2021-03-02=4")
            .await
            .ok()
            .err
            .contains("jumps")
    );
    assert_has(sandbox.read("d/manifest.toml"), "# mine");
    let server = Server::start_in(sandbox, "--data d").await;
    let http = server.http();
    http.call("/reset", json!({"ticker": "X", "steps": 4, "fee_rate": 0})).await;
    for _ in 0..4 {
        let step = http.call("/step", json!({"target_weight": 1})).await;
        assert_eq!(step["observation"]["portfolio_value"], 10_000.0);
        let chart = step["observation"]["chart_path"].as_str().unwrap();
        assert_eq!(http.request(reqwest::Method::GET, chart).send().await.unwrap().status(), 200);
    }
}

#[tokio::test]
async fn a_dataset_may_begin_as_the_bundle_and_every_command_takes_it() {
    let sandbox = Sandbox::new();
    sandbox
        .import("prices", closes((100..700).map(f64::from)), "--ticker NEW --from-bundle")
        .await
        .ok();
    let bundled = sandbox.inference("--mock --task task_hard").await.ok().out;
    assert_eq!(sandbox.inference("--mock --task task_hard --data d").await.ok().out, bundled);
    assert_has(sandbox.stocker("tasks --data d --ticker NEW").await.ok().out, "train-");
    sandbox.stocker("eval --policy mock --split train --episodes 3 --out out --data d").await.ok();
}

#[tokio::test]
async fn folders_of_files_named_by_ticker_get_peers_by_default() {
    let sandbox = Sandbox::new();
    for ticker in ["A", "B", "C.L", "D"] {
        sandbox.write(&format!("files/{ticker}.csv"), closes([5.0, 6.0]));
    }
    assert_has(
        sandbox.stocker("data import prices files --data d").await.ok().out,
        "taken from the file's name",
    );
    let server = Server::start_in(sandbox, "--data d").await;
    let seen = server.http().call("/reset", json!({"ticker": "C.L", "steps": 2})).await;
    let peers = seen["observation"]["peers"]["peers"].as_array().unwrap();
    assert_eq!(peers.iter().map(|peer| &peer["peer_ticker"]).collect::<Vec<_>>(), ["D", "A"]);
}
