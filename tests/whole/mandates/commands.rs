//! A client over each transport, before the council, in an evaluation, and in traces.

use serde_json::{Value, json};

use crate::eval::{figure, policy, rows, summary};
use crate::support::assert_has;
use crate::support::process::Sandbox;
use crate::support::server::Server;
use crate::support::stand_in::StandIn;

const SMALL: &str = "--steps 84 --assets 4";

#[tokio::test]
async fn http_a_socket_and_the_tools_serve_the_same_client() {
    let server = Server::start("").await;
    let (http, mut socket, mut tools) =
        (server.http(), server.socket("/ws").await, server.socket("/ws").await);
    let options = json!({"task_id": "mandate_easy", "steps": 42, "assets": 4, "episode_id": "e"});
    let mut reply = http.call("/reset", options.clone()).await;
    assert_eq!(reply, socket.ask("reset", options.clone()).await);
    assert_has(
        &reply["info"]["description"],
        "A breach is fined 0.05% of the account and 1% of the excess",
    );
    tools.ask("reset", options).await;
    let action = json!({"target_weights": {reply["observation"]["assets"][0]["ticker"].as_str().unwrap(): 0.9}, "mode": "build"});
    for _ in 0..42 {
        reply = http.call("/step", action.clone()).await;
        assert_eq!(reply, socket.ask("step", action.clone()).await);
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "trade", "arguments": action}});
        let traded = tools.ask("mcp", call).await["result"]["data"].take();
        assert_eq!(traded["info"], reply["info"]);
        for field in ["messages", "mandates", "phase", "fined"] {
            assert!(
                !traded["portfolio"][field].is_null()
                    && traded["portfolio"][field] == reply["observation"][field]
            );
        }
    }
    assert_eq!(
        (reply["info"]["rubric"].as_object().unwrap().len(), &reply["info"]["success"]),
        (8, &json!(false))
    );
    let (state, other) = (http.state().await, Server::start("").await);
    other.http().call("/state", state.clone()).await;
    assert_eq!(other.http().state().await["action_history"][41]["mode"], "build");
}

#[tokio::test]
async fn the_offline_council_remembers_its_mandates_and_its_log_replays() {
    let (sandbox, server) = (Sandbox::new(), Server::start("").await);
    let ran = sandbox.inference(&format!("--mock --task mandate_hard {SMALL}")).await.ok();
    let remote = sandbox
        .inference(&format!("--mock --task mandate_hard {SMALL} --env-url {}", server.url()))
        .await
        .ok();
    assert_eq!(ran.out, remote.out);
    assert_has(ran.lines("[STEP]")[83], ")@de_risk reward=");
    assert_has(ran.lines("[END]")[0], "success=true steps=84");
    sandbox.write("log", &ran.out);
    assert_has(
        sandbox.stocker(&format!("replay log {SMALL}")).await.ok().out,
        "verified, 84 steps",
    );
}

#[tokio::test]
async fn a_model_is_told_the_mandates_after_their_messages_have_gone_and_declares_a_mode() {
    let model = StandIn::start(|call| call.say(r#"{"mode": "De-risk", "rebalance": false}"#)).await;
    let (sandbox, flags) =
        (model.sandbox(), format!("--task mandate_hard {SMALL} --mock-specialists"));
    let ran = sandbox.inference(&flags).await.ok();
    assert_has(ran.lines("[STEP]")[0], "action=hold()@de_risk");
    assert_has(ran.lines("[END]")[0], "success=false");
    let prompts: Vec<_> = model.take_calls().iter().map(|call| call.prompt().to_owned()).collect();
    let first = prompts[0].lines().find(|line| line.contains("(binds from day")).unwrap();
    let (mandates, messages) = prompts[15].split_once("Recent messages").unwrap();
    assert_has(mandates, &format!("{}(binds now)", first.split_once("(binds").unwrap().0));
    assert!(!messages.contains("- Day 1,"));

    sandbox.write("own/portfolio_moderator.md", "{{ stocks }}");
    sandbox
        .inference(&format!("{flags} --prompts own"))
        .await
        .failed(1, "add {{ mandates }} to it");
}

#[tokio::test]
async fn traces_are_the_prompts_of_inference_and_their_replies_reach_every_milestone() {
    let sandbox = Sandbox::new();
    let traces = format!("traces --task mandate_hard {SMALL} --seed 4 --out traces.jsonl");
    assert_has(sandbox.stocker(&traces).await.ok().err, "wrote 84 steps of 1 episode");
    let rows: Vec<Value> =
        sandbox.read("traces.jsonl").lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!([&rows[83]["format_version"], &rows[83]["seed"], &rows[83]["step"]], [1, 4, 84]);
    // A model that has learnt them by heart.
    let model = StandIn::start(move |call| {
        let row = rows.iter().find(|row| row["prompt"][0]["content"] == call.prompt());
        call.say(
            row.map_or("no such prompt", |row| row["completion"][0]["content"].as_str().unwrap()),
        )
    })
    .await;
    let ran = model
        .sandbox()
        .inference(&format!("--task mandate_hard {SMALL} --seed 4 --mock-specialists"))
        .await
        .all_answered(84);
    assert_has(ran.lines("[END]")[0], "success=true");

    sandbox.stocker(&traces).await.failed(1, "exists already");
    let refusals = [
        ("--task mandate_easy --split test", "held out"),
        ("--task mandate_easy --seed 1000000000", "held out"),
        ("--task portfolio --mandate easy --start 2022-01-03", "held out"),
        ("--task portfolio_easy", "need a client"),
        ("--task sim_easy", "need a client"),
    ];
    for (flags, cause) in refusals {
        sandbox.stocker(&format!("traces {flags} --out other.jsonl")).await.failed(1, cause);
    }
    assert_eq!(sandbox.path().read_dir().unwrap().count(), 1);
}

#[tokio::test]
async fn to_obey_is_no_edge_since_the_verdicts_benchmarks_pay_no_fines() {
    let sandbox = Sandbox::new();
    let flags = "--task portfolio_null --assets 4 --episodes 12";
    sandbox.stocker(&format!("eval {flags} --policy cash --out alone")).await.ok();
    let ran = sandbox
        .stocker(&format!("eval {flags} --mandate easy --policy compliant --out run"))
        .await
        .ok();
    assert_has(ran.out, "No evidence that compliant beats both");
    let (alone, served) = (summary(&sandbox, "alone"), summary(&sandbox, "run"));
    for name in ["cash", "buy-and-hold"] {
        assert_eq!(policy(&alone, name)["mean_return"], policy(&served, name)["mean_return"]);
        assert!(
            policy(&alone, name).get("client").is_none()
                && figure(policy(&served, name), "/client/fines") > 0.0
        );
    }
    assert_eq!(figure(policy(&served, "compliant"), "/client/success_rate"), 1.0);
}

#[tokio::test]
async fn on_real_prices_a_withdrawal_is_no_loss_and_a_stocks_name_stays_text() {
    let sandbox = Sandbox::new();
    let mut file = "date,ticker,close\n".to_owned();
    for ticker in ["A&LT", "B&LT", "C&LT", "D&LT"] {
        let dates = jiff::civil::date(2021, 1, 1).series(jiff::ToSpan::day(1)).take(150);
        file.extend(dates.map(|date| format!("{date},{ticker},10\n")));
    }
    sandbox.import("prices", file, "").await.ok();
    let flags = "eval --data d --task portfolio --from 2021-01-01 --mandate medium --fee-rate 0 --policy compliant mock";
    sandbox.stocker(&format!("{flags} --out short")).await.failed(1, "steps: must be at least 63");
    let ran = sandbox.stocker(&format!("{flags} --steps 64 --out run")).await.ok();
    assert_has(ran.err, "a period that is too short for the client is left out");
    let summary = summary(&sandbox, "run");
    for name in ["compliant", "mock"] {
        let own = policy(&summary, name);
        assert!(
            figure(own, "/mean_return").abs() < 1e-12
                && figure(own, "/max_drawdown") < 1e-12
                && own["episodes"] == 2
        );
    }
    assert_eq!(
        rows(&sandbox.path().join("run/episodes.parquet"), "compliant", &["task_id"]).len(),
        2
    );
    for page in ["run/report.html", "run/mandates.svg"] {
        assert!(sandbox.read(page).contains("&amp;LT") && !sandbox.read(page).contains("&LT"));
    }
}

#[tokio::test]
async fn an_evaluation_refuses_what_needs_a_client_without_one() {
    let sandbox = Sandbox::new();
    let cases = [
        ("--task portfolio_easy --policy compliant", "compliant needs a client"),
        ("--task sim_easy --policy compliant", "plays only"),
        ("--task portfolio_easy,mandate_easy --policy mock", "some of these tasks have a client"),
        (
            "--task sim_easy --mandate easy --policy mock",
            "mandate: is not an option of the stock game",
        ),
    ];
    for (flags, cause) in cases {
        sandbox.stocker(&format!("eval {flags} --out run")).await.failed(1, cause);
    }
}

#[tokio::test]
async fn the_manuals_picture_is_what_its_command_draws() {
    let sandbox = Sandbox::new();
    let command =
        "eval --task mandate_flagship --split train --episodes 1 --policy random filter compliant";
    assert_has(include_str!("../../../docs/mandates.md"), &format!("stocker {command} --out"));
    sandbox.stocker(&format!("{command} --out run")).await.ok();
    assert!(
        sandbox.read("run/mandates.svg") == include_str!("../../../docs/images/flagship.svg"),
        "draw docs/images/flagship.svg again"
    );
}
