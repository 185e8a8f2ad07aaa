//! The server's side of the web page. `tests/web` drives the page itself.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::assert_has;
use crate::support::process::Sandbox;
use crate::support::server::Server;

#[tokio::test]
async fn the_page_needs_no_key_and_opens_nothing_else() {
    let server = Server::start_in(Sandbox::new().with("STOCKER_API_KEY", "secret"), "").await;
    for path in ["/", "/web", "/web/"] {
        let page = server.request(Method::GET, path).send().await.unwrap();
        assert_has(
            page.headers()["content-security-policy"].to_str().unwrap(),
            "default-src 'none'",
        );
        assert_has(page.text().await.unwrap(), "/web/assets/");
    }
    for (path, status) in [
        ("/history", 401),
        ("/web/assets/none.js", 404),
        ("/web/assets/..%2fsrc%2froutes%2fdocs.html", 404),
    ] {
        assert_eq!(server.http().get(path).await.0, status, "{path}");
    }
}

#[tokio::test]
async fn the_history_repeats_the_steps_and_keeps_the_results_until_the_end() {
    let server = Server::start("").await;
    let (http, holder) = (server.http(), server.session("holder"));
    assert_eq!(http.get("/history").await.0, 409);
    let options = json!({"task_id": "task_hard", "steps": 12, "mask": true, "fill": "next_open"});
    http.call("/reset", options.clone()).await;
    holder.call("/reset", options).await;
    for step in 0..12 {
        assert!(http.get("/history").await.1["results"].is_null());
        let played = http.call("/step", json!({"target_weight": (step % 3) as f64 / 2.0})).await;
        let held = holder
            .call(
                "/step",
                if step == 0 {
                    json!({"target_weight": 1})
                } else {
                    json!({"side": "hold", "quantity": 0})
                },
            )
            .await;
        let history = http.get("/history").await.1;
        let last = &history["steps"][step];
        assert_eq!(
            (&last["reward"], &last["filled"]),
            (&played["reward"], &played["info"]["filled"])
        );
        assert_eq!(last["value"], played["observation"]["portfolio_value"]);
        assert_eq!(last["buy_and_hold_value"], held["observation"]["portfolio_value"]);
        assert_eq!(history["results"]["played"]["score"], played["info"]["score"]);
        assert_eq!(history["results"]["buy_and_hold"]["score"], held["info"]["score"]);
    }
    assert!(http.get("/history").await.1["results"]["hindsight"]["score"].as_f64() > Some(0.9));
}

#[tokio::test]
async fn every_games_council_and_history_repeat_what_inference_logs() {
    let server = Server::start("").await;
    let http = server.http();
    for (task, steps) in [("portfolio_easy", 10), ("mandate_hard", 84), ("auction_easy", 30)] {
        let ran =
            Sandbox::new().inference(&format!("--mock --task {task} --steps {steps}")).await.ok();
        http.call("/reset", json!({"task_id": task, "steps": steps})).await;
        let mut last = Value::Null;
        for (taken, logged) in ran.councils().iter().enumerate() {
            let so_far = http.get("/history").await.1;
            assert!(so_far["results"].is_null());
            assert!(!so_far.to_string().contains("equilibrium_prices"));
            let advice = http.get("/council").await.1;
            assert_eq!(advice["rationale"], logged["rationale"], "{task}");
            last = http.call("/step", advice["action"].clone()).await;

            let new = http.get(&format!("/history?after={taken}")).await.1;
            let [step] = &new["steps"].as_array().unwrap()[..] else { panic!("{new}") };
            assert_eq!(step["reward"], last["reward"]);
            for field in ["action", "fills", "breaches", "trade_price"] {
                assert_eq!(step[field], last["info"][field], "{task} {field}");
            }
        }
        let score = last["info"]["score"].as_f64().unwrap();
        assert_eq!(http.get("/history").await.1["results"]["played"]["score"], score);
        assert_has(ran.lines("[END]")[0], &format!("score={score:.4}"));
        assert_eq!(http.get("/council").await.0, 409);
    }
}

#[tokio::test]
async fn a_large_portfolios_history_comes_in_parts() {
    let server = Server::start("").await;
    let http = server.http();
    http.call("/reset", json!({"task_id": "portfolio_easy", "assets": 500, "steps": 12})).await;
    for _ in 0..11 {
        http.call("/step", json!({"orders": []})).await;
    }
    for (after, steps, more) in [(0, 10, json!(true)), (10, 1, json!(null)), (99, 0, json!(null))] {
        let part = http.get(&format!("/history?after={after}")).await.1;
        assert_eq!((part["steps"].as_array().unwrap().len(), &part["more"]), (steps, &more));
    }
    assert_eq!(http.get("/history?after=-1").await.0, 422);
}

#[tokio::test]
async fn a_mask_is_lifted_only_at_the_end_and_on_request() {
    let server = Server::start("").await;
    let http = server.http();
    let games = [
        (json!({"ticker": "META"}), json!({"side": "hold", "quantity": 0})),
        (json!({"task_id": "portfolio", "tickers": ["META"]}), json!({"orders": []})),
    ];
    for (mut options, hold) in games {
        (options["start"], options["steps"], options["mask"]) =
            (json!("2018-03-14"), json!(2), json!(true));
        http.call("/reset", options).await;
        for _ in 0..2 {
            assert!(!http.get("/history?unmask=true").await.1.to_string().contains("META"));
            http.call("/step", hold.clone()).await;
        }
        assert!(!http.get("/history").await.1.to_string().contains("META"));
        let unmasked = http.get("/history?unmask=true").await.1["unmasked"].take();
        assert_eq!(
            (&unmasked["tickers"][0], &unmasked["start"]),
            (&json!("META"), &json!("2018-03-14"))
        );
    }
}
