//! `stocker auction`.

use serde_json::json;

use crate::support::process::{STOCKER, Sandbox, finish, signal};
use crate::support::{assert_has, eventually};

const RESULTS: [&str; 5] =
    ["summary.json", "tape.parquet", "cancellations.parquet", "sessions.parquet", "report.html"];

fn results(sandbox: &Sandbox, folder: &str) -> [Vec<u8>; 5] {
    RESULTS.map(|name| std::fs::read(sandbox.path().join(folder).join(name)).unwrap())
}

#[tokio::test]
async fn the_summary_has_its_fields_and_profits_add_up_to_the_surplus() {
    let sandbox = Sandbox::new();
    let ran = sandbox.stocker("auction --traders zic:10,zip:10 --sessions 12 --out run").await.ok();
    let summary = sandbox.json("run/summary.json");
    let [zic, zip] = [0, 1].map(|at| summary["traders"][at]["profit"].as_f64().unwrap());
    let efficiency = summary["efficiency"].as_f64().unwrap();
    assert!((20.0 * (zic + zip) - efficiency * 20.0 * 525.0).abs() < 1e-6);
    assert!((summary["mixes"][0]["pairs"][0]["mean"].as_f64().unwrap() - (zic - zip)).abs() < 1e-9);
    assert!(summary["alpha"].as_f64() < Some(10.0) && summary["orders"].as_u64() > Some(150_000));
    assert_eq!(summary["traders"][1]["name"], "zip");
    assert_has(ran.out, "zic less zip");
    assert_has(sandbox.read("run/report.html"), r#"aria-label="Supply and demand""#);
}

#[tokio::test]
async fn threads_shards_and_a_resumed_run_give_the_same_files() {
    let sandbox = Sandbox::new();
    let run = "auction --balanced dtx,aa --one-in-many dtx,zip --size 4 --sessions 5 --rounds 4 --latency aa:300 \
               --arrivals drip-poisson --spacing random --shift 3:80..180 --offset aapl --from 2019-01-02";
    for flags in [
        "--threads 1 --out one",
        "--threads 4 --out many",
        "--shard 1/2 --out a",
        "--shard 2/2 --out b",
    ] {
        sandbox.stocker(&format!("{run} {flags}")).await.ok();
    }
    assert_has(&sandbox.json("a/summary.json")["warnings"], "one shard");
    sandbox
        .stocker("auction --merge a --out merged")
        .await
        .failed(1, "hold 5 of the 10 sessions; shard 2/2 is");
    sandbox.stocker("auction --merge b a --out merged").await.ok();
    let expected = results(&sandbox, "one");
    assert!(results(&sandbox, "many") == expected && results(&sandbox, "merged") == expected);

    let beyond_the_scale = r#""trades":[[0,900,"buyer",[0,4],[999,1]],"#;
    let journal = sandbox.read("many/journal.jsonl").replacen(r#""trades":["#, beyond_the_scale, 1);
    sandbox.write("many/journal.jsonl", &journal[..journal.len() - 9]);
    let resumed = sandbox.stocker(&format!("{run} --out many")).await.ok();
    assert_has(&resumed.err, "damaged on line 1");
    assert_has(&resumed.err, "8 of 10 sessions");
    assert!(results(&sandbox, "many") == expected);
    sandbox.stocker(&format!("{run} --seed 1 --out many")).await.failed(1, "other sessions");
    sandbox
        .stocker("eval --policy mock --task sim_easy --out many")
        .await
        .failed(1, "not the manifest of an evaluation");
    assert!(results(&sandbox, "many") == expected);
    sandbox.write(
        "a/manifest.json",
        sandbox.read("a/manifest.json").replacen(
            r#""format_version": 1"#,
            r#""format_version": 0"#,
            1,
        ),
    );
    sandbox.stocker("auction --merge b a --out mixed").await.failed(1, "of another release");
}

#[tokio::test]
async fn an_interrupted_run_keeps_its_sessions() {
    let sandbox = Sandbox::new();
    let child = sandbox.command(STOCKER, "auction --sessions 1000000 --out run").spawn().unwrap();
    let journal = sandbox.path().join("run/journal.jsonl");
    eventually("a session is stored", async || journal.metadata().is_ok_and(|file| file.len() > 0))
        .await;
    sandbox.stocker("auction --sessions 1000000 --out run").await.failed(1, "in use by another");
    signal(&child, "INT").await;
    finish(child).await.failed(130, "to resume");
    assert!(
        sandbox.read("run/journal.jsonl").ends_with("}\n")
            && !sandbox.path().join("run/summary.json").exists()
    );
}

#[tokio::test]
async fn one_in_many_also_compares_a_robot_with_the_one_that_it_replaced() {
    let sandbox = Sandbox::new();
    sandbox.stocker("auction --one-in-many snpr,zip --size 10 --sessions 30 --out run").await.ok();
    let figures = sandbox.json("run/summary.json")["mixes"][0].take();
    let replaced = &figures["pairs"][1];
    assert_eq!([&figures["mix"], &replaced["same_places"]], [&json!("snpr:1,zip:9"), &json!(true)]);
    assert!(replaced["ci_high"].as_f64() < Some(-100.0));
}

#[tokio::test]
async fn a_file_of_mixes_reads_as_people_save_it() {
    let sandbox = Sandbox::new();
    let clean = "zic:2,zip:1\naa:3\n";
    let forms = [
        clean.as_bytes().to_vec(),
        "\u{feff}# two mixes\r\n\"ZIC:2, ZIP:1\"\r\n\r\naa:3 # alone".into(),
        "zic:2;zip:1\r;\raa:3;\r".into(),
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for (number, form) in forms.iter().enumerate() {
        sandbox.write("mixes", form);
        sandbox
            .stocker(&format!("auction --mixes mixes --sessions 2 --rounds 2 --out {number}"))
            .await
            .ok();
        assert_eq!(sandbox.read(&format!("{number}/summary.json")), sandbox.read("0/summary.json"));
    }
    assert_eq!(sandbox.json("0/summary.json")["mixes"][1]["mix"], "aa:3");
    let bad = [
        ("zic:2\r\n\r\nzap:1", "mixes, line 3: there is no robot"),
        ("# none\n", "has no mix"),
        (&"zic:1\n".repeat(200_000), "longer than"),
    ];
    for (text, cause) in bad {
        sandbox.write("mixes", text);
        sandbox.stocker("auction --mixes mixes --out bad").await.failed(1, cause);
    }
}

#[tokio::test]
async fn bad_terms_are_refused_for_their_cause_before_anything_is_written() {
    let sandbox = Sandbox::new();
    sandbox.write("weights", "{}");
    let cases = [
        ("--traders zic:0", 2, "from 1 to 1000 traders"),
        ("--limits 150..50", 1, "not end below"),
        ("--limits 0..50", 1, "begin at 1"),
        ("--limits 50-150", 2, "such as 50..150"),
        ("--max-price 149", 1, "limits reach 150"),
        ("--max-price 200 --offset AAPL", 1, "reach 230 with the offset"),
        ("--offset NOPE", 1, "no stock"),
        ("--offset AAPL --from 2090-01-01", 1, "two closes"),
        ("--shift 21:60..70", 1, "from 2 to 20"),
        ("--rounds 0", 1, "rounds must be"),
        ("--rounds 100000", 1, "customers' orders"),
        ("--interval 86400 --poll 1", 1, "looks at the book"),
        ("--traders gdx:1000 --rounds 250", 1, "may have 4000000"),
        ("--sessions 0", 1, "from 1 to 1000000 sessions"),
        ("--sessions 1 --shard 2/2", 1, "none of the sessions"),
        ("--latency aa:5", 1, "aa is given a latency, but is in no mix"),
        ("--traders zic:1,aa:2 --traders aa:2,zic:1", 1, "given twice"),
        ("--balanced zip", 1, "two robots"),
        ("--balanced zip,zip", 1, "named twice"),
        ("--balanced zip,aa --size 5", 1, "even"),
        ("--traders dtx:2 --dtx weights", 1, "not the weights of dtx"),
        ("--merge a --rounds 3", 2, "cannot be used with"),
        ("--merge a --traders zic:1", 2, "cannot be used with"),
    ];
    for (flags, code, cause) in cases {
        sandbox.stocker(&format!("auction {flags} --out run")).await.failed(code, cause);
    }
    assert!(!sandbox.path().join("run").exists());
    sandbox
        .stocker("auction --traders dtx:2 --demand 10..20 --supply 330..340 --sessions 2 --out run")
        .await
        .ok();
    let summary = sandbox.json("run/summary.json");
    assert!(summary["efficiency"].is_null() && summary["alpha"].is_null());
    assert_has(&summary["warnings"], "2 sessions had no surplus");
    assert_has(&summary["warnings"], "dtx learned on limits below 300");
}
