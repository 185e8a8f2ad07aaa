//! Councils side by side in `stocker eval`.

use serde_json::{Value, json};

use super::{EIGHTH, answer, is_debate, with_council};
use crate::support::assert_has;
use crate::support::process::{STOCKER, finish};
use crate::support::stand_in::StandIn;

const EVAL: &str = "eval --task sim_easy --episodes 2 --steps 7 --text-only";

fn names(rows: &Value, key: &str) -> Vec<String> {
    rows.as_array().unwrap().iter().map(|row| row[key].as_str().unwrap().to_owned()).collect()
}

#[tokio::test]
async fn two_councils_share_one_budget_and_each_is_charged_all_that_it_uses() {
    let model = StandIn::start(answer).await;
    let sandbox =
        with_council(&model, &format!("rounds = 1\n{EIGHTH}[moderator]\nmodel = 'tuned'"));
    sandbox.write("a.toml", "");
    let both = format!("{EVAL} --policy council@a.toml council@c.toml");
    sandbox.stocker(&format!("{both} --out run --max-calls 100")).await.failed(3, "100 calls");
    assert_eq!(model.take_calls().len(), 100);
    let ran = sandbox.stocker(&format!("{both} --out run")).await.ok();
    assert_eq!(model.take_calls().len() + 100, 14 * (8 + 1 + 8 + 1));

    let policies = sandbox.json("run/summary.json")["policies"].clone();
    assert_eq!(names(&policies[3]["specialists"], "name")[6..], ["geopolitics", "valuation"]);
    let used = [2, 3].map(|at| policies[at]["tokens_used"].as_u64().unwrap());
    assert!(used[1] > 2 * used[0], "{used:?}");
    let row = ran.out.lines().find(|line| line.starts_with("council@c.toml")).unwrap();
    assert!(row.ends_with(&format!(" {}", used[1])), "{row}");
    assert_has(sandbox.read("run/report.html"), "tokens used");
    // Alone and without a cache, it spends just that.
    sandbox
        .stocker(&format!("{EVAL} --policy council --council c.toml --no-cache --out alone"))
        .await
        .ok();
    let alone = sandbox.json("alone/summary.json")["policies"][2].clone();
    assert_eq!(json!([alone["tokens"], alone["tokens_used"]]), json!([used[1], used[1]]));
    assert_eq!(sandbox.json("alone/manifest.json")["format_version"], 2);

    let repeat = "eval --from-manifest run/manifest.json --text-only --out again";
    sandbox.stocker(repeat).await.failed(1, "that run reads a file");
    sandbox.stocker(&format!("{repeat} --policy council@a.toml council@c.toml")).await.ok();
    for change in ["request.top_p = 0.5", "seats.news.model = 'tuned'", "moderator.memory = 1"] {
        sandbox.write("a.toml", change);
        sandbox.stocker(&format!("{both} --out run")).await.failed(1, "other models or prompts");
    }
    sandbox
        .stocker(&format!("{EVAL} --policy mock --council c.toml --out x"))
        .await
        .failed(1, "--council needs");
}

#[tokio::test]
async fn ablation_removes_a_seat_before_the_debate() {
    let model = StandIn::start(answer).await;
    let sandbox =
        with_council(&model, &format!("rounds = 1\nseats.news.enabled = false\n{EIGHTH}"));
    let flags = "--task sim_easy --episodes 1 --steps 2 --no-cache --ablate --out run";
    sandbox.stocker(&format!("eval --policy council@c.toml mock {flags}")).await.ok();
    let policies = sandbox.json("run/summary.json")["policies"].clone();
    let [own, mock] = [2, 3].map(|at| names(&policies[at]["ablation"], "without"));
    assert_eq!((own.len(), &*own[6], &*mock[3]), (7, "valuation", "news"));
    let (debated, others): (Vec<_>, Vec<_>) = model.take_calls().into_iter().partition(is_debate);
    assert_eq!((debated.len(), others.len()), (2 * (7 + 7 * 6), 2 * (7 + 8)));
    let without: Vec<_> =
        debated.iter().filter(|call| !call.prompt().contains("valuation")).collect();
    assert_eq!(without.len(), 2 * 6);
    assert!(debated.iter().all(|call| call.image().is_some() == (call.role() == "chart_pattern")));
}

#[tokio::test]
async fn an_agent_inherits_no_key_that_a_council_names_and_an_unfed_seat_is_named() {
    let model = StandIn::start(answer).await;
    let sandbox = with_council(&model, "key_variable = 'ODD_NAME'\n[seats.fundamentals]")
        .with("ODD_NAME", "hush")
        .with("OTHER", "plain");
    let agent = r#"echo "$ODD_NAME$OTHER" >seen; while read -r _; do echo '{"side":"hold"}'; done"#;
    sandbox.write("agent", agent);
    let mut command = sandbox.command(STOCKER, &format!("{EVAL} --out run"));
    let command = command.args(["--policy", "council@c.toml", "exec:/bin/sh agent"]);
    let ran = finish(command.spawn().unwrap()).await.ok();
    assert_eq!(sandbox.read("seen"), "plain\n");
    assert_has(ran.err, "The fundamentals specialist has nothing to read");
}
