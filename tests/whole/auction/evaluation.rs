//! `stocker eval` in an auction's seat.

use serde_json::{Value, json};

use crate::support::assert_has;
use crate::support::process::{Ran, STOCKER, Sandbox, finish};

const EASY: &str = "eval --task auction_easy --split validation";

fn policy<'a>(summary: &'a Value, name: &str) -> &'a Value {
    summary["policies"].as_array().unwrap().iter().find(|policy| policy["name"] == name).unwrap()
}

/// Of an agent in the shell, which runs `script` on each observation.
async fn evaluate_agent(sandbox: &Sandbox, script: &str) -> Ran {
    sandbox.write("agent", format!("while read -r seen; do\n{script}\ndone\n"));
    let mut command = sandbox.command(STOCKER, &format!("{EASY} --episodes 8 --out run"));
    finish(command.args(["--policy", "exec:/bin/sh agent"]).spawn().unwrap()).await
}

#[tokio::test]
async fn an_agent_that_quotes_its_limit_earns_just_what_gvwy_does_in_its_seat() {
    let sandbox = Sandbox::new();
    let script = r#"limit=${seen#*\"limit\":}; echo "{\"price\": ${limit%%,*}}""#;
    let ran = evaluate_agent(&sandbox, script).await.ok();
    let summary = sandbox.json("run/summary.json");
    let (own, gvwy) = (policy(&summary, "exec:/bin/sh agent"), policy(&summary, "gvwy"));
    assert!(own["profit"] == gvwy["profit"] && own["profit"]["mean"].as_f64() > Some(0.0));
    assert_eq!([&gvwy["role"], &own["edge"]], [&json!("benchmark"), &json!(false)]);
    assert_has(ran.out, "No evidence that exec:/bin/sh agent beats any robot");
    assert_eq!(sandbox.json("run/manifest.json")["format_version"], 2);
    sandbox.stocker("auction --out run").await.failed(1, "holds an evaluation");
}

#[tokio::test]
async fn a_claim_names_only_the_robots_that_are_beaten_and_a_gate_follows_it() {
    let sandbox = Sandbox::new();
    let run = format!("{EASY} --episodes 60 --policy mock --baseline");
    sandbox.stocker(&format!("{run} snpr --out weak")).await.ok();
    let mock = policy(&sandbox.json("weak/summary.json"), "mock").clone();
    let beats = |robot| mock["beats"].as_array().unwrap().contains(&json!(robot));
    assert_eq!(
        [beats("gvwy"), beats("snpr"), beats("gdx"), mock["edge"] == true],
        [true, true, false, false]
    );
    sandbox
        .stocker(&format!("{EASY} --episodes 20 --policy mock --baseline gdx --out strong"))
        .await
        .failed(4, "the gate failed");
}

#[tokio::test]
async fn shards_and_a_resumed_run_give_the_same_figures() {
    let sandbox = Sandbox::new();
    let run = "eval --task auction --traders zip:3,aa:2 --seat seller --steps 25 --episodes 6 --split validation --policy mock";
    for flags in ["--out whole", "--shard 1/2 --out a", "--shard 2/2 --out b"] {
        sandbox.stocker(&format!("{run} {flags}")).await.ok();
    }
    sandbox.stocker("eval --merge a b --out merged").await.ok();
    let (expected, journal) =
        (sandbox.read("whole/summary.json"), sandbox.read("whole/journal.jsonl"));
    assert_eq!(sandbox.read("merged/summary.json"), expected);
    // No seller may ask for 1, so that line is no play of this episode.
    sandbox.write(
        "whole/journal.jsonl",
        journal.replacen(r#"[{"price":"#, r#"[{"price":1},{"price":"#, 1),
    );
    assert_has(sandbox.stocker(&format!("{run} --out whole")).await.ok().err, "5 of 6 episodes");
    assert_eq!(sandbox.read("whole/summary.json"), expected);
}

#[tokio::test]
async fn what_has_no_meaning_in_an_auction_is_refused() {
    let sandbox = Sandbox::new();
    let ran = evaluate_agent(&sandbox, r#"echo '{"price": 499}'"#).await;
    ran.failed(1, "may not bid above its limit");
    let cases = [
        ("--policy cash", "plays no auction"),
        ("--policy hindsight", "plays no auction"),
        ("--policy file:x.csv", "cannot play an auction"),
        ("--policy mock --walk-forward", "--walk-forward has no meaning"),
        ("--policy mock --ablate", "--ablate has no meaning"),
        ("--policy mock --fee-rate 0.01", "fee_rate: is not an option of the auction game"),
        ("--policy mock --mask", "mask: is not an option"),
    ];
    for (flags, cause) in cases {
        sandbox.stocker(&format!("{EASY} {flags} --out run")).await.failed(1, cause);
    }
    sandbox
        .stocker("eval --task sim_easy --policy zip --out other")
        .await
        .failed(1, "plays only an auction");
}
