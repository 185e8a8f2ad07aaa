//! Users' agents, as subprocesses.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{figure, policy, rows, summary};
use crate::support::process::{STOCKER, Sandbox, finish, signal};
use crate::support::server::Server;
use crate::support::{assert_has, eventually};

async fn exec(sandbox: &Sandbox, script: &str, args: &str) -> tokio::process::Child {
    let mut command =
        sandbox.command(STOCKER, &format!("eval --task all --steps 3 {args} --policy"));
    command.arg(format!("exec:{script}")).spawn().unwrap()
}

#[tokio::test]
async fn anyones_agent_plays_as_a_subprocess_and_its_name_stays_text() {
    let sandbox = Sandbox::new();
    let script = r#"while read -r line; do echo "$line" >> seen; echo '{"target_weight": 1}'; done # <script>"#;
    finish(exec(&sandbox, script, "--concurrency 1 --out run").await).await.ok();
    let (summary, seen) = (summary(&sandbox, "run"), sandbox.read("seen"));
    assert!(summary["policies"][2]["exposure"].as_f64().unwrap() > 0.95);
    let steps: Vec<_> =
        seen.lines().map(|line| line.parse::<Value>().unwrap()["step_number"].take()).collect();
    assert_eq!(steps, [1, 2, 3].repeat(3));
    let page = sandbox.read("run/report.html");
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script") && !page.contains("://"));
    sandbox.stocker("eval --from-manifest run --out again").await.failed(1, "executes a command");
    finish(exec(&sandbox, script, "--out run").await).await.failed(1, "may have changed since");
}

#[tokio::test]
async fn an_agent_carries_no_memory_between_episodes_unless_that_is_asked_for() {
    let script =
        r#"echo $$ >> starts; while read -r line; do echo '{"side": "hold"}'; done; echo bye"#;
    for (flag, starts) in [("", 3), ("--exec-reuse", 1)] {
        let sandbox = Sandbox::new();
        let ran = finish(exec(&sandbox, script, &format!("{flag} --out run")).await).await.ok();
        assert_eq!(sandbox.read("starts").lines().count(), starts);
        assert_eq!(ran.err.contains("may have remembered"), starts == 1);
    }
}

#[tokio::test]
async fn an_agent_that_fails_ends_the_run_with_the_cause() {
    let sandbox = Sandbox::new();
    let cases = [
        ("exit 7", "ended without an answer (exit status: 7)"),
        ("read -r line; echo buy", "answered \"buy\", which is not JSON"),
        (r#"read -r line; echo '{"side": "short"}'"#, "side: must be one of"),
        (
            r#"while read -r line; do echo '{"side": "hold"}'; echo '{"side": "hold"}'; done"#,
            "more lines",
        ),
        // The run's standard error stays open, and this test waits, unless the child is killed too.
        ("/bin/sleep 600 & wait", "gave no answer in 2 s"),
    ];
    for (script, cause) in cases {
        finish(exec(&sandbox, script, "--exec-timeout 2 --out run").await).await.failed(1, cause);
    }
}

#[tokio::test]
async fn a_run_holds_its_folder_and_resumes_after_a_kill() {
    let sandbox = Sandbox::new();
    let script = r#"while read -r line; do case $line in *META*) [ -e go ] || continue;; esac; echo '{"side": "hold"}'; done"#;
    let args = "--concurrency 1 --out run";
    let first = exec(&sandbox, script, args).await;
    let journal = sandbox.path().join("run/journal.jsonl");
    eventually("two episodes", async || {
        std::fs::read_to_string(&journal).is_ok_and(|text| text.lines().count() == 2)
    })
    .await;
    finish(exec(&sandbox, script, args).await).await.failed(1, "in use by another evaluation");
    signal(&first, "KILL").await;
    assert_eq!(finish(first).await.code, None);
    sandbox.write("go", "");
    assert_has(finish(exec(&sandbox, script, args).await).await.ok().err, "Resuming: 2 of 3");
}

#[tokio::test]
async fn an_agent_that_crashes_gets_no_verdict_and_costs_the_others_nothing() {
    let sandbox = Sandbox::new();
    let script = r#"while read -r line; do case $line in *INTC*) [ -e mended ] || exit 9;; esac; echo . >> asked; echo '{"target_weight": 1}'; done"#;
    let args = "--concurrency 1 --baseline cash --margin 0.9 --policy momentum --out run";
    let ran = finish(exec(&sandbox, script, args).await).await.failed(1, "exit status: 9");
    assert_has(ran.out, "failed, and has no verdict.");
    let crashed = summary(&sandbox, "run");
    let names: Vec<_> =
        crashed["policies"].as_array().unwrap().iter().map(|row| &row["name"]).collect();
    assert_eq!(names, ["cash", "buy-and-hold", "momentum"]);
    assert_has(
        crashed["failed"][0]["cause"].as_str().unwrap(),
        "at step 1 of task_medium (INTC, 2018-10-29)",
    );
    let passed = [0, 1].map(|at| &crashed["gate"]["candidates"][at]["passed"]);
    assert_eq!(
        json!([passed, crashed["gate"]["passed"], crashed["evidence_needed"]]),
        json!([[true, false], false, 40.0])
    );

    sandbox.write("mended", "");
    assert_has(finish(exec(&sandbox, script, args).await).await.ok().err, "Resuming: 1 of 3");
    let mended = summary(&sandbox, "run");
    assert_eq!((sandbox.read("asked").lines().count(), &mended["failed"]), (9, &json!([])));
    assert_eq!(policy(&mended, "momentum"), policy(&crashed, "momentum"));
    assert!(figure(&mended, "/policies/3/exposure") > 0.9);
}

#[tokio::test]
async fn the_summary_of_a_crash_does_not_pass_for_that_of_the_mended_run() {
    let sandbox = Sandbox::new();
    let script = r#"[ -e mended ] && while read -r line; do echo '{"side": "hold"}'; done"#;
    let run = async || finish(exec(&sandbox, script, "--policy momentum --out run").await).await;
    run().await.failed(1, "ended without an answer");
    // This stops the next run between its last episode and its summary, as Ctrl-C could.
    let obstacle = sandbox.path().join("run/steps.parquet");
    std::fs::remove_file(&obstacle).unwrap();
    std::fs::create_dir(&obstacle).unwrap();
    sandbox.write("mended", "");
    run().await.failed(1, "steps.parquet");
    std::fs::remove_dir(&obstacle).unwrap();
    run().await.ok();
    assert_eq!(summary(&sandbox, "run")["failed"], json!([]));
}

#[tokio::test]
async fn a_crash_undoes_no_order() {
    let sandbox = Sandbox::new();
    // It buys and crashes in its first run, and only holds after that.
    let script = r#"if [ -e again ]; then while read -r line; do echo '{"side": "hold"}'; done; else read -r line; echo '{"target_weight": 1}'; fi"#;
    finish(exec(&sandbox, script, "--concurrency 1 --out run").await)
        .await
        .failed(1, "at step 2 of task_easy");
    sandbox.write("again", "");
    assert_has(
        finish(exec(&sandbox, script, "--out run").await).await.ok().err,
        "has changed since",
    );
    let sides =
        rows(&sandbox.path().join("run/steps.parquet"), &format!("exec:{script}"), &["side"]);
    assert_eq!(sides.concat()[..4], ["buy", "hold", "hold", "hold"]);
}

#[tokio::test]
async fn agents_play_side_by_side() {
    // None answers until all three have started.
    let script = r#"echo . >> starts; until [ "$(/usr/bin/wc -l < starts)" = 3 ]; do /bin/sleep 0.05; done; while read -r line; do echo '{"side": "hold"}'; done"#;
    let sandbox = Sandbox::new();
    finish(exec(&sandbox, script, "--out run").await).await.ok();
    assert_eq!(summary(&sandbox, "run")["episodes"], 3);
}

#[tokio::test]
async fn an_agent_gets_the_history_and_the_chart_and_its_notes_are_stored() {
    let sandbox = Sandbox::new();
    let script = r#"read -r line; printf '%s\n' "$line" >> seen; printf '%s\n' '{"side": "hold", "notes": "=1+1\nwhy"}'; read -r line; echo '{"side": "hold", "notes": {"p": 0.5}}'; read -r line; echo '{"side": "hold"}'"#;
    finish(exec(&sandbox, script, "--history 200 --chart --concurrency 1 --out run").await)
        .await
        .ok();
    let notes =
        rows(&sandbox.path().join("run/steps.parquet"), &format!("exec:{script}"), &["notes"]);
    assert_eq!(notes[..3].concat(), ["=1+1\nwhy", r#"{"p":0.5}"#, ""]);

    let mut seen: Value = sandbox.read("seen").lines().next().unwrap().parse().unwrap();
    let png = BASE64_STANDARD
        .decode(seen.as_object_mut().unwrap().remove("chart_png").unwrap().as_str().unwrap());
    let server = Server::start("").await;
    let mut served =
        server.http().call("/reset", json!({"steps": 3, "history": 200})).await["observation"]
            .take();
    served.as_object_mut().unwrap().remove("metadata");
    assert_eq!(seen, served);
    let chart = server
        .request(reqwest::Method::GET, seen["chart_path"].as_str().unwrap())
        .send()
        .await
        .unwrap();
    assert!(png.unwrap() == chart.bytes().await.unwrap());
}

#[tokio::test]
async fn an_agent_inherits_no_key_unless_that_is_asked_for() {
    let script = r#"echo "$API_KEY$HF_TOKEN$GROQ_API_KEY$stocker_api_key$API_BASE_URL$MINE" > inherited; exit 1"#;
    let mut sandbox =
        Sandbox::new().with("API_BASE_URL", "http://a:b@127.0.0.1:9").with("MINE", "!");
    for name in ["API_KEY", "HF_TOKEN", "GROQ_API_KEY", "stocker_api_key"] {
        sandbox = sandbox.with(name, "k");
    }
    finish(exec(&sandbox, script, "--concurrency 1 --out run").await)
        .await
        .failed(1, "which --exec-keys passes on");
    assert_eq!(sandbox.read("inherited"), "!\n");
    finish(exec(&sandbox, script, "--concurrency 1 --exec-keys --out run").await)
        .await
        .failed(1, "exit status: 1");
    assert_eq!(sandbox.read("inherited"), "kkkkhttp://a:b@127.0.0.1:9!\n");
}

#[tokio::test]
async fn ctrl_c_stops_a_long_episode_before_its_end() {
    let sandbox = Sandbox::new();
    let args = "eval --policy mock --ablate --task sim_null --steps 50000 --episodes 2 --out run";
    let child = sandbox.command(STOCKER, args).env("TOKIO_WORKER_THREADS", "1").spawn().unwrap();
    eventually("a begun run", async || sandbox.path().join("run/manifest.json").exists()).await;
    signal(&child, "INT").await;
    finish(child).await.failed(130, "run the same command again");
    assert_eq!(sandbox.read("run/journal.jsonl"), "");
}
