//! `stocker replay`, and `POST /replay`.

use reqwest::Method;
use serde_json::Value;

use crate::support::assert_has;
use crate::support::process::Sandbox;
use crate::support::server::{Server, send};

async fn check(server: &Server, query: &str, log: impl AsRef<[u8]>) -> (u16, Value) {
    send(server.request(Method::POST, &format!("/replay?{query}")).body(log.as_ref().to_vec()))
        .await
}

#[tokio::test]
async fn a_true_log_verifies_in_either_format_with_its_own_options() {
    let (sandbox, server) = (Sandbox::new(), Server::start("").await);
    for format in ["stocker", "hackathon"] {
        let ran =
            sandbox.inference(&format!("--mock --slippage 0.01 --log-format {format}")).await.ok();
        let as_windows_saves_it = format!("\u{feff}{}", ran.out.replace('\n', "\r\n"));
        let log: Vec<_> = as_windows_saves_it.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(check(&server, r#"options={"slippage":0.01}"#, &log).await.1["verified"], true);
        sandbox.write("log", log);
        assert_eq!(
            sandbox
                .stocker("replay log --slippage 0.01")
                .await
                .ok()
                .out
                .matches("verified, 42 steps")
                .count(),
            3
        );
        sandbox.stocker("replay log").await.failed(1, "other episode options");
    }
}

#[tokio::test]
async fn a_doctored_log_fails() {
    let sandbox = Sandbox::new();
    let ran = sandbox.inference("--mock --task task_hard --steps 30 --fee-rate 0.05").await.ok();
    let (log, end) = (&ran.out, ran.lines("[END]")[0]);
    let trade = ran.lines("[STEP]").into_iter().find(|line| line.contains("action=buy")).unwrap();
    let in_line = |line: &str, from: &str, to: &str| {
        assert_has(line, from);
        log.replace(line, &line.replacen(from, to, 1))
    };
    let cases = [
        (in_line(trade, "reward=-", "reward="), "has reward="),
        (in_line(trade, "action=buy", "action=hold"), "has reward="),
        (in_line(trade, "action=buy", "action=short"), "not like buy(10)"),
        (in_line(trade, "done=false", "done=true"), "has done="),
        (in_line(trade, trade, ""), "should come here"),
        (in_line(end, "success=false", "success=true"), "has success="),
        (in_line(end, "steps=30", "steps=31"), "has steps="),
        (in_line(end, "score=0.", "score=1."), "has score="),
        (in_line(end, ",-", ","), "has rewards="),
        (in_line(end, end, ""), "has no [END]"),
        (log.replace("task_hard", "task_easy"), "has reward="),
        (String::new(), "holds no episode"),
    ];
    let (server, options) = (Server::start("").await, r#"options={"steps":30,"fee_rate":0.05}"#);
    assert_eq!(check(&server, options, log).await.1["verified"], true);
    for (doctored, cause) in cases {
        let (_, reply) = check(&server, options, &doctored).await;
        assert_ne!(reply["verified"], true);
        assert_has(reply, cause);
        sandbox.write("log", doctored);
        sandbox.stocker("replay log --steps 30 --fee-rate 0.05").await.failed(1, cause);
    }
    let log = sandbox.inference("--mock --task task_easy").await.ok().out;
    sandbox.write("log", log.replace("success=true", "success=false"));
    sandbox.stocker("replay log").await.failed(1, "has success=");
}

#[tokio::test]
async fn a_server_checks_every_episode_of_any_game_and_refuses_too_much_work() {
    let server = Server::start("").await;
    for task in ["sim_easy", "portfolio_easy", "auction_easy"] {
        let flags = format!("--mock --task {task} --steps 10 --episodes 2 --seed 5");
        let ran = Sandbox::new().inference(&flags).await.ok();
        let query = r#"options={"steps":10,"seed":5}&episode=2"#;
        let (_, reply) = check(&server, query, &ran.out).await;
        assert_eq!(reply["verified"], true, "{reply}");
        assert_eq!(reply["shown"]["options"]["seed"], 6);
        let turns = reply["shown"]["turns"].as_array().unwrap();
        let logged = ran.councils().pop().unwrap();
        assert_eq!(turns.last().unwrap()["council"]["rationale"], logged["rationale"]);

        let (_, reply) = check(&server, query, &ran.out.replacen("score=0.", "score=1.", 1)).await;
        let verdicts = [&reply, &reply["episodes"][0], &reply["episodes"][1]];
        assert_eq!(verdicts.map(|one| one["verified"] == true), [false, false, true]);
        for bad in ["episode=3", "episode=0", "options={", r#"options={"steps":0}"#] {
            assert_eq!(check(&server, bad, &ran.out).await.0, 422, "{bad}");
        }
    }
    let aborted = "[START] task=portfolio_easy\n[END] success=false steps=0 score=0 rewards=\n";
    for (query, episodes) in [("", 2001), (r#"options={"assets":500,"steps":2000}"#, 100)] {
        let (status, refusal) = check(&server, query, &aborted.repeat(episodes)).await;
        assert_eq!(status, 400);
        assert_has(refusal, "use stocker replay");
    }
}
