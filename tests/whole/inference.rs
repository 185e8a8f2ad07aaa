//! `stocker-inference` with the offline council.

use serde_json::Value;
use tokio::io::AsyncReadExt;

use crate::support::assert_has;
use crate::support::process::{INFERENCE, Sandbox, finish};
use crate::support::server::Server;

#[tokio::test]
async fn the_mock_plays_three_tasks_and_prints_only_their_blocks() {
    let sandbox = Sandbox::new();
    let ran = sandbox.inference("--mock --output out/results.json").await.ok();
    let results: Value = sandbox.read("out/results.json").parse().unwrap();
    let mut lines = ran.out.lines();
    for (index, name) in ["task_easy", "task_medium", "task_hard"].into_iter().enumerate() {
        let (task, mut rewards) = (&results["tasks"][index], Vec::new());
        assert_eq!(lines.next().unwrap(), format!("[START] task={name} env=stocker model=mock"));
        for (number, step) in (1..).zip(task["step_details"].as_array().unwrap()) {
            let reward =
                format!("{:.4}", step["reward"].as_f64().unwrap()).replace("-0.0000", "0.0000");
            let (side, quantity, done) =
                (step["side"].as_str().unwrap(), &step["quantity"], number == 42);
            let expected = format!(
                "[STEP] step={number} action={side}({quantity}) reward={reward} done={done} error=null"
            );
            assert_eq!(lines.next().unwrap(), expected);
            let (votes, rationale) = (&step["votes"], &step["moderator_rationale"]);
            assert_eq!(
                lines.next().unwrap(),
                format!(
                    r#"[COUNCIL] step={number} payload={{"votes":{votes},"rationale":{rationale}}}"#
                )
            );
            assert_eq!(step["info"]["rejected"], false);
            rewards.push(reward);
        }
        let (success, score) = (&task["success"], task["score"].as_f64().unwrap());
        assert_eq!(*success, score >= 0.5);
        assert_eq!(
            lines.next().unwrap(),
            format!(
                "[END] success={success} steps=42 score={score:.4} rewards={}",
                rewards.join(",")
            )
        );
        assert_eq!(ran.row(name)[0], "42");
    }
    assert_eq!(lines.next(), None);
    assert!(ran.out.contains("action=buy(") && ran.out.contains("action=sell("));
    assert!(!sandbox.path().join(".cache").exists(), "rule votes are never cached");
}

#[tokio::test]
async fn a_server_gives_the_same_lines() {
    let (sandbox, server) = (Sandbox::new(), Server::start("").await);
    for args in [
        "--mock",
        "--mock --split test --episodes 3 --slippage 0.002 --fill next_open --drawdown-weight 1",
    ] {
        let remote = sandbox.inference(&format!("{args} --env-url {}/", server.url())).await.ok();
        assert_eq!(remote.out, sandbox.inference(args).await.ok().out);
    }
    assert_eq!(
        [server.metric("stocker_steps_total").await, server.metric("stocker_sessions").await],
        [252.0, 0.0]
    );
}

#[tokio::test]
async fn a_variable_that_a_command_has_no_use_for_is_no_mistake() {
    let (sandbox, server) =
        (Sandbox::new().with("STOCKER_MODERATOR_LORA", "tuned"), Server::start("").await);
    sandbox.stocker("eval --policy mock --task task_easy --out rules").await.ok();
    sandbox
        .stocker("eval --policy council --task task_easy --out base")
        .await
        .failed(1, "council:ADAPTER");
    let sandbox = sandbox.with("STOCKER_DATA", "nowhere");
    let played =
        sandbox.inference(&format!("--mock --steps 2 --env-url {}", server.url())).await.ok();
    assert_has(played.out, "[END] success=true");
}

#[tokio::test]
async fn the_hackathon_format_has_three_line_types_and_fewer_decimals() {
    let ran = Sandbox::new()
        .inference("--mock --task task_easy --steps 2 --log-format hackathon")
        .await
        .ok();
    let lines: Vec<_> = ran.out.lines().collect();
    assert_eq!(
        (lines.len(), lines[1]),
        (4, "[STEP] step=1 action=hold(0) reward=0.00 done=false error=null")
    );
    assert_has(lines[3], " steps=2 score=0.");
    assert_eq!(lines[3].split_once("score=").unwrap().1.find(' '), Some("0.500".len()));
    assert_has(&ran.err, "[COUNCIL] step=2 payload={");
}

#[tokio::test]
async fn an_episode_that_cannot_begin_still_ends() {
    let ran =
        Sandbox::new().inference("--mock --task nope").await.failed(1, "the tasks are task_easy");
    assert_eq!(
        ran.out,
        "[START] task=nope env=stocker model=mock\n[END] success=false steps=0 score=0.0010 rewards=\n"
    );
}

#[tokio::test]
async fn bad_flags_are_refused_before_anything_is_played() {
    let sandbox = Sandbox::new();
    sandbox.write("file", "");
    let cases = [
        ("--fee-rate -1", "fee_rate: must be a number from 0 to 0.1"),
        ("--data nowhere", "nowhere/manifest.toml: not found"),
        ("--output file/results.json", "cannot write file/results.json"),
        ("--env-url 127.0.0.1", "needs a URL"),
        ("--data d --env-url http://127.0.0.1", "--data cannot go with --env-url"),
        ("--moderator-lora tuned", "--mock cannot go with"),
    ];
    for (args, cause) in cases {
        assert_eq!(sandbox.inference(&format!("--mock {args}")).await.failed(1, cause).out, "");
    }
}

#[tokio::test]
async fn a_dataset_folder_needs_only_prices() {
    let sandbox = Sandbox::new().with("STOCKER_LOOKAHEAD_STEPS", "5");
    sandbox.write("mine/manifest.toml", "format_version = 1");
    sandbox.write("mine/prices.parquet", include_bytes!("../../data/prices.parquet"));
    let ran = sandbox
        .inference("--mock --data mine --ticker TSLA --start 2018-01-02 --steps 3")
        .await
        .ok();
    assert_eq!(ran.councils()[0]["votes"][3]["rationale"], "nothing to read", "it has no news");
    assert_has(&ran.err, "STOCKER_LOOKAHEAD_STEPS belongs to Stocker 0.1");
}

#[tokio::test]
async fn a_closed_pipe_ends_the_run_quietly() {
    let sandbox = Sandbox::new();
    let mut child = sandbox.command(INFERENCE, "--mock --episodes 100000").spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).await.unwrap();
    let ran = finish(child).await;
    assert_eq!((ran.code, ran.err.as_str()), (Some(141), ""));
}
