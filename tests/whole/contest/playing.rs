use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};
use stocker_schema::{ResetOptions, TradeAction};

use super::{Cup, play, some_action, standing};
use crate::remote::forgetful_proxy;
use crate::support::process::{INFERENCE, Sandbox, finish};
use crate::support::server::{Http, Server};
use crate::support::{assert_has, eventually};

const EPISODES: u64 = 3;

/// What an entrant was told: by episode, the last step that was answered and the value after it.
type Told = Vec<(u64, Value)>;

/// Plays on from where the server says that it is. `None` as soon as the server is gone.
async fn play_on(http: &Http<'_>, number: u64, told: &mut Told) -> Option<()> {
    let ask = async |method, path, body: Value| {
        let response = http.request(method, path).json(&body).send().await.ok()?;
        assert_eq!(response.status(), 200, "{path}");
        response.json::<Value>().await.ok()
    };
    loop {
        let you = ask(Method::GET, "/contest", Value::Null).await?["you"].take();
        let (begun, under_way) =
            (you["episodes_begun"].as_u64().unwrap(), you["under_way"] == true);
        assert!(begun >= told.len() as u64);
        told.resize(begun as usize, (0, Value::Null));
        if let Some((steps, value)) = told.last_mut() {
            let state = ask(Method::GET, "/state", Value::Null).await?;
            let stored = state["current_step"].as_u64().unwrap();
            // One more may have been stored, whose reply never came.
            assert!(
                stored == *steps + 1
                    || stored == *steps && (stored == 0 || state["portfolio_value"] == *value)
            );
            (*steps, *value) = (stored, state["portfolio_value"].clone());
        }
        let mut reply = match under_way {
            true => ask(Method::GET, "/observation", Value::Null).await?,
            false if begun == EPISODES => return Some(()),
            false => ask(Method::POST, "/reset", json!({}))
                .await
                .inspect(|_| told.push((0, Value::Null)))?,
        };
        while reply["done"] == false {
            let (seen, step) =
                (&reply["observation"], reply["observation"]["step_number"].as_u64().unwrap());
            let body = json!({"action": some_action(seen, number), "expected_step": step});
            reply = ask(Method::POST, "/step", body).await?;
            *told.last_mut().unwrap() = (step, reply["observation"]["portfolio_value"].clone());
        }
    }
}

#[tokio::test]
async fn thirty_entrants_play_across_a_kill_and_nothing_is_lost() {
    let names: Vec<_> = (0..30).map(|number| format!("e{number:02}")).collect();
    let cup = Cup::new(&format!(
        "--task sim_easy --steps 8 --episodes {EPISODES} --entrants {}",
        names.join(",")
    ))
    .await;
    let mut told = vec![Told::new(); names.len()];
    let mut all_play = async |server: &Server| {
        let entrants = (0..).zip(cup.tokens.values()).zip(&mut told);
        join_all(entrants.map(async |((number, token), told)| {
            play_on(&server.entrant(token), number, told).await
        }))
        .await
    };
    let server = cup.serve_in(Sandbox::new().with("STOCKER_API_KEY", "owner"), "").await;
    let kill = async {
        let steps = async || {
            let text = server
                .request(Method::GET, "/metrics")
                .bearer_auth("owner")
                .send()
                .await
                .unwrap()
                .text()
                .await
                .unwrap();
            text.lines()
                .find_map(|line| line.strip_prefix("stocker_steps_total ")?.parse::<u64>().ok())
                .unwrap()
        };
        eventually("a third is played", async || steps().await > 300).await;
        server.kill().await;
    };
    let (before, ()) = tokio::join!(all_play(&server), kill);
    assert!(before.iter().filter(|finished| finished.is_none()).count() > 20);
    server.wait().await;

    let server = cup.serve().await;
    assert!(all_play(&server).await.iter().all(Option::is_some));
    let closed = cup.leaderboard_after("close").await;
    assert_eq!(
        [&cup.leaderboard_after("verify").await, &server.http().get("/leaderboard").await.1],
        [&closed; 2]
    );
    for (name, told) in names.iter().zip(told) {
        assert_eq!(
            [&standing(&closed, name)["episodes"], &standing(&closed, name)["abandoned"]],
            [EPISODES, 0]
        );
        for (episode, (steps, value)) in (1..).zip(told) {
            let sql = "SELECT outcome ->> 'own' FROM episodes WHERE entrant = ? AND episode = ?";
            let own: f64 =
                cup.database().query_row(sql, (name, episode), |row| row.get(0)).unwrap();
            assert!(steps == 8 && (10_000.0 * (1.0 + own) - value.as_f64().unwrap()).abs() < 0.01);
        }
    }
}

#[tokio::test]
async fn every_game_can_be_played_left_and_verified() {
    for terms in [
        "sim_hard --steps 6 --mask",
        "portfolio_easy --assets 3 --steps 6",
        "mandate_easy --assets 4",
        "auction_medium --steps 20",
    ] {
        let cup =
            Cup::new(&format!("--task {terms} --episodes 3 --entrants keen,flighty,absent")).await;
        let server = cup.serve().await;
        let (keen, flighty) =
            (server.entrant(&cup.tokens["keen"]), server.entrant(&cup.tokens["flighty"]));
        play(&keen, |seen| some_action(seen, 0)).await;
        let first = flighty.call("/reset", json!({})).await;
        let second = flighty.call("/reset", json!({"episode_id": "mine"})).await;
        assert_eq!(
            [&first["info"]["episode_id"], &second["info"]["episode_id"]],
            ["episode-1", "mine"]
        );
        let stepped = flighty.call("/step", some_action(&second["observation"], 1)).await;
        let open = server.http().get("/leaderboard").await.1;
        assert_eq!(
            [&standing(&open, "flighty")["abandoned"], &standing(&open, "absent")["rank"]],
            [&json!(1), &Value::Null]
        );
        assert_eq!(cup.leaderboard_after("verify --open").await, open);

        let closed = cup.leaderboard_after("close").await;
        let abandoned =
            ["keen", "flighty", "absent"].map(|name| standing(&closed, name)["abandoned"].clone());
        assert_eq!(abandoned, [2, 3, 3], "{terms}");
        for (path, body) in
            [("/step", some_action(&stepped["observation"], 1)), ("/reset", json!({}))]
        {
            assert_eq!(
                flighty.post(path, body).await,
                (409, json!({"detail": "the contest is closed"}))
            );
        }
        assert_eq!(cup.leaderboard_after("verify").await, closed);
    }
}

#[tokio::test]
async fn only_an_entrant_with_a_true_edge_and_all_its_episodes_is_marked() {
    let cup =
        Cup::pinned("--task sim_null --episodes 8 --steps 40 --entrants seer,quitter,holder,lucky")
            .await;
    let server = cup.serve().await;
    // The secret gives the seers their foresight.
    let foresee = async |name: &str, episodes: u64| {
        let catalog = cup.markets_of(name);
        for episode in 1..=episodes {
            let options = ResetOptions {
                seed: Some(episode),
                steps: Some(40),
                ..ResetOptions::task("sim_null")
            };
            let plan = catalog.episode(&options).unwrap().1.hindsight_plan();
            let act = |seen: &Value| {
                json!(TradeAction::Weight {
                    target_weight: plan[seen["step_number"].as_u64().unwrap() as usize - 1].into()
                })
            };
            play(&server.entrant(&cup.tokens[name]), act).await;
        }
    };
    let script = async |name: &str, act: fn(&Value) -> Value| {
        for _ in 0..8 {
            play(&server.entrant(&cup.tokens[name]), act).await;
        }
    };
    let holds = |seen: &Value| {
        if seen["position"] == 0 { json!({"target_weight": 1}) } else { json!({"side": "hold"}) }
    };
    let takes_profit = |seen: &Value| match seen["portfolio_value"].as_f64().unwrap() {
        10_020.0.. => json!({"target_weight": 0}),
        _ if seen["step_number"] == 1 => json!({"target_weight": 1}),
        _ => json!({"side": "hold"}),
    };
    tokio::join!(
        foresee("seer", 8),
        foresee("quitter", 7),
        script("holder", holds),
        script("lucky", takes_profit)
    );

    let board = server.http().get("/leaderboard").await.1;
    let rows = ["seer", "quitter", "holder", "lucky"].map(|name| standing(&board, name));
    assert_eq!(rows.map(|row| &row["beats_benchmark"]), [true, false, false, false]);
    let [seer, quitter, holder, _] = rows;
    assert!(
        quitter["evidence"].as_f64() > board["evidence_needed"].as_f64()
            && seer["ci_low"].as_f64() > Some(0.0)
    );
    assert_eq!([&seer["rank"], &quitter["rank"]], [1, 4]);
    assert_eq!([&holder["gain"], &holder["evidence"], &board["evidence_needed"]], [0.0, 1.0, 80.0]);
    assert_has(&board["conclusion"], "evidence that seer beat buy-and-hold");
}

#[tokio::test]
async fn inference_enters_with_a_token_and_goes_on_with_its_episode() {
    let cup =
        Cup::new("--task portfolio_easy --assets 2 --steps 4 --episodes 4 --entrants a").await;
    let (server, token) = (cup.serve().await, &cup.tokens["a"]);
    let (flags, sandbox) = (
        format!("--mock --env-url {}", server.url()),
        Sandbox::new().with("STOCKER_API_KEY", token),
    );
    Sandbox::new().inference(&flags).await.failed(1, "set STOCKER_API_KEY to your token");
    let refusals = [
        ("--task sim_easy", "task is \"portfolio_easy\""),
        ("--episodes 5", "at most 4"),
        ("--steps 9", "steps: is 4 by this contest's terms"),
        ("--seed 1", "seed: cannot be chosen"),
    ];
    for (more, cause) in refusals {
        sandbox.inference(&format!("{flags} {more}")).await.failed(1, cause);
    }
    sandbox
        .inference(&format!("--dry-run --env-url {}", server.url()))
        .await
        .failed(1, "would use up");

    server.entrant(token).call("/reset", json!({})).await;
    server.entrant(token).call("/step", json!({"orders": []})).await;
    let ran = sandbox.inference(&format!("{flags} --episodes 1")).await.all_answered(4);
    assert_has(ran.err, "Its last 3 steps were played first");
    assert_eq!(sandbox.inference(&flags).await.all_answered(8).lines("[END]").len(), 2);
    sandbox.inference(&flags).await.failed(1, "has played all");
    assert_eq!(standing(&cup.leaderboard_after("verify --open").await, "a")["abandoned"], 0);
}

#[tokio::test]
async fn inference_loses_no_episode_to_a_lost_reply_or_to_a_kill() {
    let cup = Cup::new("--task auction_easy --steps 30 --episodes 20 --entrants a").await;
    let sandbox = Sandbox::new().with("STOCKER_API_KEY", &cup.tokens["a"]);
    let server = cup.serve().await;
    let (address, log) =
        (server.address.clone(), std::fs::File::create(sandbox.path().join("log")).unwrap());
    let flags = format!("--mock --episodes 19 --env-url {}", server.url());
    let child = sandbox.command(INFERENCE, &flags).stdout(log).spawn().unwrap();
    eventually("a step", async || sandbox.read("log").contains("[STEP]")).await;
    server.kill().await;
    server.wait().await;
    let server = cup
        .serve_in(Sandbox::new().with("STOCKER_PORT", address.split_once(':').unwrap().1), "")
        .await;
    assert_has(finish(child).await.ok().err, "waiting for it");

    let url = forgetful_proxy(server, &["/contest", "/reset", "/step"], 502, |body| body).await;
    sandbox.inference(&format!("--mock --env-url {url}")).await.ok();
    let board = cup.leaderboard_after("verify --open").await;
    assert_eq!([&standing(&board, "a")["episodes"], &standing(&board, "a")["abandoned"]], [20, 0]);
}
