//! The HTTP routes.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::assert_has;
use crate::support::process::Sandbox;
use crate::support::server::{Server, send};

fn buy(quantity: u64) -> Value {
    json!({"side": "buy", "quantity": quantity})
}

#[tokio::test]
async fn the_named_tasks_are_the_markets_that_the_docs_describe() {
    let server = Server::start("").await;
    let http = server.http();
    assert_eq!(
        http.get("/meta").await.1["tasks"],
        json!(["task_easy", "task_medium", "task_hard"])
    );
    for (task, start, percent) in [
        ("task_easy", "2018-07-02", 19),
        ("task_medium", "2018-10-29", 3),
        ("task_hard", "2018-03-14", 2),
    ] {
        let reset = http.call("/reset", json!({"task_id": task})).await;
        assert_eq!(
            (&reset["observation"]["date"], &reset["reward"]),
            (&json!(start), &Value::Null)
        );
        assert!(reset["observation"]["indicators"]["sma200"].is_number());
        let mut last = Value::Null;
        for step in 1..=42 {
            last = http.call("/step", json!({"side": "hold"})).await;
            assert_eq!(last["done"], step == 42);
            assert!(last["observation"].to_string().len() < 5000);
        }
        let closes = &last["observation"]["price_history"];
        let change = closes[41].as_f64().unwrap() / closes[0].as_f64().unwrap() - 1.0;
        assert_eq!(
            ((100.0 * change).round() as i32, &last["info"]["score"]),
            (percent, &json!(0.5))
        );
        assert_eq!(
            [&last["observation"]["indicators"], &last["observation"]["peers"]],
            [&json!({}); 2]
        );
        assert_eq!(http.get("/council").await.0, 409);
    }
}

#[tokio::test]
async fn sessions_are_apart_and_equal_play_gives_equal_bytes() {
    let server = Server::start("").await;
    let (a, b, shared) = (server.session("a"), server.session("b"), server.http());
    assert_eq!(
        send(shared.request(Method::POST, "/reset")).await.1["info"]["task_id"],
        "task_easy"
    );
    assert_eq!([a.post("/step", buy(1)).await.0, a.get("/council").await.0], [409, 409]);
    for session in [&a, &b] {
        assert_eq!(
            session.call("/reset", json!({"task": "task_hard", "tsak": 1})).await["info"]["ignored"],
            json!(["tsak"])
        );
    }
    let (bare, wrapped) = (
        a.call("/step", buy(3)).await,
        b.call("/step", json!({"action": buy(3), "timeout_s": 5})).await,
    );
    assert_eq!(bare.to_string(), wrapped.to_string());
    assert_eq!([&bare["metadata"], &bare["observation"]["metadata"]], [&bare["info"]; 2]);
    assert_eq!([&a.state().await["position"], &shared.state().await["position"]], [3, 0]);
    assert_ne!(a.state().await["episode_id"], b.state().await["episode_id"]);
}

#[tokio::test]
async fn bad_input_names_the_field_and_changes_nothing() {
    let server = Server::start("").await;
    let http = server.http();
    http.call("/reset", json!({})).await;
    http.call("/step", buy(2)).await;
    let state = http.state().await;
    let altered = |field: &str, value: Value| {
        let mut snapshot = state.clone();
        snapshot[field] = value;
        snapshot
    };
    let cases = [
        (
            "/step",
            json!({"side": "short"}),
            422,
            r#"["body","side"],"msg":"must be one of buy, sell, hold"#,
        ),
        (
            "/step",
            json!({"action": {"side": "buy", "quantity": -1}}),
            422,
            r#"["body","action","quantity"]"#,
        ),
        ("/step", json!({"side": "buy", "target_weight": 1}), 422, "not both"),
        ("/step", json!({"side": "buy", "action": buy(1)}), 422, "bare or wrapped"),
        ("/step", json!({"side": "buy", "qty": 10}), 422, r#"["body","qty"]"#),
        ("/step", json!([]), 422, "must be a JSON object"),
        ("/reset", json!({"task_id": "nope"}), 400, "the tasks are task_easy, task_medium"),
        ("/reset", json!({"task_id": "task_easy", "ticker": "MSFT"}), 422, r#"["body","ticker"]"#),
        (
            "/reset",
            json!({"ticker": "../../etc/passwd"}),
            422,
            "must be a stock in the dataset: AAPL",
        ),
        ("/reset", json!({"starting_cash": 0}), 422, "starting_cash"),
        ("/reset", json!({"steps": 5001}), 422, "at most 5000 on this server"),
        ("/state", altered("cash", json!(1e6)), 422, r#"["body","cash"]"#),
        ("/state", altered("cash", Value::Null), 422, "missing"),
        ("/state", altered("task_id", json!("task_hard")), 422, "where action_history leads"),
        ("/state", altered("task_id", json!("nope")), 400, "task_id"),
        ("/health", json!({}), 405, "method"),
        ("/nope", json!({}), 404, "no such route"),
    ];
    for (path, body, status, expected) in cases {
        let (got, reply) = http.post(path, body).await;
        assert_has(&reply["detail"], expected);
        assert_eq!((got, &http.state().await), (status, &state), "{reply}");
    }
    for garbage in
        ["{".to_owned(), "[".repeat(10_000), r#"{"side": "buy", "quantity": 1e999}"#.to_owned()]
    {
        let (status, reply) = send(http.request(Method::POST, "/step").body(garbage)).await;
        assert_eq!((status, &reply["detail"][0]["type"]), (422, &json!("json_invalid")));
    }
}

#[tokio::test]
async fn a_snapshot_moves_to_a_server_with_other_defaults() {
    let first =
        Server::start_in(Sandbox::new().with("stocker_transaction_cost_rate", "0.02"), "").await;
    let second = Server::start("").await;
    first
        .http()
        .call("/reset", json!({"ticker": "NVDA", "start": "2016-01-02", "fill": "next_open"}))
        .await;
    first.http().call("/step", json!({"target_weight": 0.7})).await;
    let snapshot = first.http().state().await;
    assert_eq!(snapshot["options"]["fee_rate"], 0.02);
    assert_eq!(
        second.session("s").call("/state", snapshot).await,
        json!({"status": "restored", "task_id": "custom"})
    );
    assert_eq!(
        second.session("s").call("/step", buy(5)).await,
        first.http().call("/step", buy(5)).await
    );
}

#[tokio::test]
async fn bars_and_charts_stop_at_the_current_bar() {
    let server = Server::start("").await;
    let http = server.session("s");
    assert_eq!(http.get("/ohlcv?task_id=task_easy").await.0, 409);
    let first = http.call("/reset", json!({})).await;
    let second = http.call("/step", buy(0)).await;
    let bars = http.get("/ohlcv?task_id=task_easy").await.1["bars"].as_array().unwrap().clone();
    let in_episode: Vec<_> =
        bars.iter().filter(|bar| bar["in_episode"] == true).map(|bar| &bar["time"]).collect();
    assert_eq!((bars.len(), &bars[201]["time"]), (202, &second["observation"]["date"]));
    assert_eq!(in_episode, ["2018-07-02", "2018-07-03"]);
    for (query, status) in [("?task_id=task_hard", 409), ("?task_id=nope", 404), ("", 422)] {
        assert_eq!(http.get(&format!("/ohlcv{query}")).await.0, status);
    }

    let chart = async |result: &Value| {
        let path = result["observation"]["chart_path"].as_str().unwrap();
        let response = server.request(Method::GET, path).send().await.unwrap();
        assert_eq!(response.headers()["content-type"], "image/png");
        response.bytes().await.unwrap()
    };
    assert_eq!(chart(&first).await[16..24], [0, 0, 3, 0, 0, 0, 3, 0], "768 by 768");
    assert_ne!(chart(&first).await, chart(&second).await);
    assert_eq!(http.get(&format!("/charts/{}.png", "0".repeat(32))).await.0, 404);
}

#[tokio::test]
async fn the_mock_council_advises_without_stepping() {
    let server = Server::start_in(Sandbox::new().with("API_BASE_URL", ""), "").await;
    server.http().call("/reset", json!({})).await;
    let (status, decision) = server.http().get("/council").await;
    let names: Vec<_> =
        decision["votes"].as_array().unwrap().iter().map(|vote| &vote["name"]).collect();
    assert_eq!(
        names,
        [
            "chart_pattern",
            "seasonal_trend",
            "indicator",
            "news",
            "forum_sentiment",
            "peer_commodity",
            "geopolitics"
        ]
    );
    assert_eq!(
        (status, &decision["model"], &server.http().state().await["step_count"]),
        (200, &json!("mock"), &json!(0))
    );
}

#[tokio::test]
async fn listed_tasks_can_be_filtered_sliced_and_played() {
    let server = Server::start("").await;
    let http = server.http();
    assert_eq!(http.get("/list_environments").await.1, json!(["stocker"]));
    assert_eq!(http.get("/STOCKER/splits").await.1[2], json!({"name": "test", "type": "test"}));
    let all = http.call("/stocker/tasks", json!({"split": "test"})).await["tasks"]
        .as_array()
        .unwrap()
        .clone();
    assert_eq!(
        http.call("/stocker/num_tasks", json!({"split": "test"})).await["num_tasks"],
        all.len()
    );
    assert_eq!(
        http.call("/stocker/task_range", json!({"split": "test", "start": 1, "stop": -1})).await["tasks"],
        json!(all[1..all.len() - 1])
    );
    let wanted: Vec<_> = all
        .iter()
        .filter(|task| task["ticker"] == "NVDA" && task["regime"] == "turbulent")
        .collect();
    let query = json!({"split": "test", "ticker": "nvda", "regime": "turbulent", "index": 1});
    let task = http.call("/stocker/task", query).await["task"].take();
    assert_eq!(&task, wanted[1]);
    assert_eq!(http.call("/reset", task.clone()).await["observation"]["date"], task["start"]);
    for (path, body, status) in [
        ("/stocker/task", json!({"split": "test", "index": all.len()}), 400),
        ("/stocker/tasks", json!({"split": "dev"}), 422),
        ("/other/tasks", json!({"split": "test"}), 404),
    ] {
        assert_eq!(http.post(path, body).await.0, status);
    }
}

#[tokio::test]
async fn the_corpus_routes_show_the_dataset() {
    let server = Server::start("").await;
    let get = async |path: &str| server.http().get(&format!("/corpus/{path}")).await;
    let summary = get("summary").await.1;
    assert_eq!([&summary["n_price_rows"], &summary["n_filings"]], [20_289, 312]);
    assert_eq!(summary["n_episodes"], get("episodes").await.1.as_array().unwrap().len());
    let dates = |rows: Value| {
        rows.as_array().unwrap().iter().map(|row| row["date"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(
        dates(get("prices?ticker=aapl&start=2018-07-01&end=2018-07-05").await.1),
        ["2018-07-02", "2018-07-03", "2018-07-05"]
    );
    assert_eq!(dates(get("filings?ticker=INTC&limit=2").await.1), ["2022-10-27", "2022-07-28"]);
    assert_eq!(get("news?ticker=AAPL").await.1[49]["publisher"], "derived");
    for (path, status) in
        [("prices?ticker=NOPE", 404), ("prices", 422), ("news?ticker=AAPL&limit=501", 422)]
    {
        assert_eq!(get(path).await.0, status);
    }
}

#[tokio::test]
async fn the_docs_page_shows_every_route_and_loads_nothing() {
    let server = Server::start("").await;
    let page = server.request(Method::GET, "/docs").send().await.unwrap().text().await.unwrap();
    let paths = server.http().get("/openapi.json").await.1["paths"].take();
    assert!(paths["/state"]["get"].is_object() && paths["/state"]["post"].is_object());
    for path in paths.as_object().unwrap().keys() {
        assert_has(&page, &path.replace('/', "&#x2f;"));
    }
    assert!(!page.contains("://") && !page.contains("<script"));
}

#[tokio::test]
async fn every_field_and_parameter_of_the_api_is_described() {
    for game in ["stock", "portfolio", "auction"] {
        let server = Server::start(&format!("--game {game}")).await;
        let api = server.http().get("/openapi.json").await.1;
        let mut fields = Vec::new();
        for (owner, schema) in api["components"]["schemas"].as_object().unwrap() {
            let choices = schema["oneOf"].as_array().into_iter().flatten();
            let objects = choices.chain([schema]).filter_map(|one| one["properties"].as_object());
            fields
                .extend(objects.flatten().map(|(name, field)| (format!("{owner}.{name}"), field)));
        }
        for (path, methods) in api["paths"].as_object().unwrap() {
            let lists = methods.as_object().unwrap().values().map(|one| &one["parameters"]);
            let parameters = lists.flat_map(|list| list.as_array().unwrap());
            fields
                .extend(parameters.map(|one| (format!("{path} {}", one["name"]), &one["schema"])));
        }
        assert!(fields.len() > 300);
        // A constant needs no words.
        fields.retain(|(_, field)| field["description"].is_null() && field["const"].is_null());
        assert_eq!(fields, [], "{game}");
    }
}
