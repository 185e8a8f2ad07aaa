//! `stocker eval --sealed`.

use serde_json::Value;

use crate::support::assert_has;
use crate::support::process::{STOCKER, Sandbox, finish};

/// It copies the run's manifest as it plays, and holds.
const SNOOP: &str =
    r#"while read -r line; do cp "$1/manifest.json" seen.json; echo '{"side":"hold"}'; done"#;

fn benchmark(sandbox: &Sandbox, run: &str) -> Value {
    sandbox.json(&format!("{run}/summary.json"))["policies"][1].clone()
}

#[tokio::test]
async fn each_sealed_run_has_new_markets_whose_secret_is_written_only_at_its_end() {
    let sandbox = Sandbox::new().with("PATH", "/usr/bin:/bin");
    sandbox.write("snoop.sh", SNOOP);
    let flags = "eval --task sim_easy --episodes 2 --steps 3";
    let mut command = sandbox.command(STOCKER, &format!("{flags} --sealed --out a"));
    finish(command.args(["--policy", "exec:sh snoop.sh a"]).spawn().unwrap()).await.ok();
    let (during, after) = (sandbox.json("seen.json"), sandbox.json("a/manifest.json"));
    let secret: stocker_env::Seal = after["sealed"]["secret"].as_str().unwrap().parse().unwrap();
    assert_eq!(
        (&during["sealed"]["secret"], &during["sealed"]["secret_sha256"]),
        (&Value::Null, &secret.sha256().into())
    );
    assert_eq!(after["format_version"], 2);

    let again = format!("{flags} --policy filter --sealed --out b");
    sandbox.stocker(&again).await.ok();
    sandbox.stocker(&again).await.failed(1, "a sealed run cannot be resumed");
    sandbox.stocker(&format!("{flags} --policy filter --out open")).await.ok();
    sandbox.stocker("eval --from-manifest b --out repeat").await.ok();
    let [a, b, open, repeat] =
        ["a", "b", "open", "repeat"].map(|run| benchmark(&sandbox, run)["vs_cash"].take());
    assert!(a != b && b != open && b == repeat, "{a} {b} {open} {repeat}");
    assert_has(sandbox.read("b/report.html"), "The markets were sealed");
    assert_has(sandbox.read("repeat/report.html"), "whose secret an agent could have known");

    let unfinished = "eval --from-manifest seen.json --out c --policy";
    let mut command = sandbox.command(STOCKER, unfinished);
    finish(command.arg("exec:sh snoop.sh a").spawn().unwrap())
        .await
        .failed(1, "its markets are lost");
}

#[tokio::test]
async fn every_simulated_game_can_be_sealed_and_no_real_one() {
    let sandbox = Sandbox::new();
    for (at, task) in
        ["portfolio_easy --steps 3", "mandate_easy --assets 4", "auction_easy --steps 10"]
            .iter()
            .enumerate()
    {
        sandbox
            .stocker(&format!("eval --policy mock --task {task} --episodes 1 --sealed --out {at}"))
            .await
            .ok();
        assert_has(
            &sandbox.json(&format!("{at}/summary.json"))["evaluated"],
            "The markets were sealed",
        );
    }
    for market in ["--task sim_easy,task_easy", "--split test", "--task portfolio"] {
        sandbox
            .stocker(&format!("eval --policy random {market} --sealed --out real"))
            .await
            .failed(1, "cannot be sealed");
    }
    assert!(!sandbox.path().join("real").exists());
}
