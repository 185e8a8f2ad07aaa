//! A game that the product has never heard of plays everywhere, once it is registered.

mod game;

use std::sync::Arc;

use serde_json::{Value, json};
use stocker_env::{
    Catalog, Games, JsonEnv, Planner, SEEDS_IN_A_SPLIT, Selection, Settings, Step, StockerEnv,
};
use stocker_eval::journal::{self, Play, PlayedEpisode};
use stocker_rollout::{
    Environment, EpisodeRecord, FnAgent, Local, LogFormat, RemoteServer, parse_log, rollout, verify,
};
use stocker_schema::{ResetOptions, Split};

use self::game::{Apples, Stall};
use crate::mcp::rpc;
use crate::support::assert_has;
use crate::support::server::Server;

fn catalog() -> Arc<Catalog> {
    let games = Games::built_in().with::<Apples>();
    Arc::new(Catalog::with_games(stocker_data::bundle().unwrap(), Settings::default(), games))
}

/// With seed 0, the prices are 2, 3, 1 and 2.
fn reset() -> Value {
    json!({"task_id": "apples", "episode_id": "one"})
}

fn sell_when_dear(stall: &Stall) -> u64 {
    if stall.price > 1.0 { 5 } else { 0 }
}

#[tokio::test]
async fn it_plays_over_http_beside_the_stock_game() {
    let server = Server::in_process(catalog()).await;
    let http = server.session("a");
    let began = http.call("/reset", reset()).await;
    assert_eq!(
        began["observation"],
        json!({"step_number": 1, "price": 2.0, "metadata": began["info"]})
    );
    assert_eq!(http.call("/step", json!({"sell": 4})).await["reward"], 8.0);

    let before = http.state().await;
    let refused = [
        (json!({"sell": 7}), json!(["body", "sell"])),
        (json!({"action": {"sell": -1}}), json!(["body", "action", "sell"])),
        (json!({"side": "hold"}), json!(["body", "side"])),
    ];
    for (action, location) in refused {
        let (status, reply) = http.post("/step", action).await;
        assert_eq!((status, &reply["detail"][0]["loc"]), (422, &location));
    }
    for path in ["/history", "/council", "/ohlcv?task_id=apples"] {
        let (status, reply) = http.get(path).await;
        assert_eq!(status, 409);
        assert_has(reply, "the game that this session is playing has no");
    }
    assert_eq!(http.post("/reset", json!({"ticker": "NOPE"})).await.0, 422);
    assert_eq!(http.state().await, before, "a refusal changes nothing, not even the game");

    let last = http.call("/step", json!({"action": {"sell": 6, "metadata": {}}})).await;
    assert_eq!(
        [&last["reward"], &last["done"], &last["info"]["score"]],
        [&json!(18.0), &json!(true), &json!(0.76)]
    );
    assert_has(http.call("/step", json!({"sell": 0})).await, "The episode has ended");

    assert_has(http.post("/reset", json!({"task_id": "pears"})).await.1, "auction_hard, apples");
    http.call("/reset", json!({})).await;
    assert_eq!(
        http.call("/step", json!({"side": "buy", "quantity": 1})).await["info"]["position"],
        1
    );
}

#[tokio::test]
async fn a_socket_plays_it_as_http_does() {
    let server = Server::in_process(catalog()).await;
    let (http, mut socket) = (server.http(), server.socket("/ws").await);
    assert_eq!(socket.ask("reset", reset()).await, http.call("/reset", reset()).await);
    for sell in [1, 2, 3, 0] {
        let action = json!({"sell": sell});
        assert_eq!(socket.ask("step", action.clone()).await, http.call("/step", action).await);
    }
    let state = socket.ask("state", Value::Null).await;
    assert_eq!(state, http.state().await);
    assert_eq!(state["reward_history"], json!([2.0, 6.0, 3.0, 0.0]));
}

#[tokio::test]
async fn a_model_plays_it_with_tools_over_mcp() {
    let server = Server::in_process(catalog()).await;
    let mut socket = server.socket("/mcp").await;
    let mut ask = async |method, params| {
        socket.exchange(rpc(method, params).to_string()).await["result"].take()
    };
    let call = |name, arguments| json!({"name": name, "arguments": arguments});
    ask("initialize", json!({})).await;
    ask("tools/call", call("start_episode", reset())).await;

    let tools = ask("tools/list", json!({})).await["tools"].take();
    let names: Vec<_> = tools.as_array().unwrap().iter().map(|tool| &tool["name"]).collect();
    assert_eq!(names, ["start_episode", "get_observation", "trade"]);
    assert_eq!(tools[2]["inputSchema"]["properties"]["sell"]["type"], "integer");

    assert_eq!(
        ask("tools/call", call("get_observation", json!({}))).await["structuredContent"]["price"],
        2.0
    );
    assert_eq!(ask("tools/call", call("trade", json!({"sell": 11}))).await["isError"], true);
    let traded =
        ask("tools/call", call("trade", json!({"sell": 10}))).await["structuredContent"].take();
    assert_eq!([&traded["reward"], &traded["done"]], [&json!(20.0), &json!(true)]);
    assert_eq!(server.metric("stocker_steps_total").await, 1.0);
}

#[tokio::test]
async fn its_snapshot_restores_whole_and_a_doctored_one_does_not() {
    let server = Server::in_process(catalog()).await;
    let (first, second) = (server.session("a"), server.session("b"));
    first
        .call("/reset", json!({"task_id": "apples", "split": "test", "seed": 1, "steps": 9}))
        .await;
    first.call("/step", json!({"sell": 3})).await;
    let snapshot = first.state().await;
    assert_eq!(snapshot["options"], json!({"seed": 2 * SEEDS_IN_A_SPLIT + 1, "steps": 9}));
    second.call("/state", snapshot.clone()).await;
    assert_eq!(second.state().await, snapshot);

    let forgeries = [
        (json!({"cash": 99}), "cash"),
        (json!({"position": 10}), "position"),
        (json!({"action_history": [11]}), "action_history"),
        (json!({"action_history": ["all"]}), "action_history"),
        // The first move ends the episode.
        (json!({"action_history": [10, 0], "current_step": 2}), "action_history"),
    ];
    for (changes, field) in forgeries {
        let mut forged = snapshot.clone();
        forged.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let (status, reply) = second.post("/state", forged).await;
        assert_eq!((status, &reply["detail"][0]["loc"][1]), (422, &json!(field)), "{changes}");
    }
    assert_eq!(
        second.call("/step", json!({"sell": 1})).await,
        first.call("/step", json!({"sell": 1})).await
    );
}

async fn played(
    env: &mut impl Environment<Apples>,
    options: &ResetOptions,
) -> EpisodeRecord<Apples> {
    let mut record = EpisodeRecord::new(options);
    rollout(env, &mut FnAgent(sell_when_dear), options, &mut record).await.unwrap();
    record
}

#[tokio::test]
async fn the_rollout_plays_it_here_and_on_a_server_and_its_log_replays() {
    let (catalog, options) = (catalog(), ResetOptions::task("apples"));
    let server = Server::in_process(Arc::clone(&catalog)).await;
    let record = played(&mut Local::<Apples>::new(Arc::clone(&catalog)), &options).await;
    let remote = RemoteServer::new(&server.url(), None).unwrap();
    assert_eq!(played(&mut remote.session_for(), &options).await, record);

    let format = LogFormat::Stocker;
    let mut lines = vec![format.start(&record.task_id, "mine")];
    lines.extend((1..).zip(&record.steps).map(|(number, step)| format.step(number, step)));
    lines.push(format.end(&record));
    let expected = [
        "[START] task=apples env=stocker model=mine",
        "[STEP] step=1 action=5 reward=10.0000 done=false error=null",
        "[STEP] step=2 action=5 reward=15.0000 done=true error=null",
        "[END] success=true steps=2 score=0.7500 rewards=10.0000,15.0000",
    ];
    assert_eq!(lines, expected);
    let replay = |log: &str| verify::<Apples>(&catalog, &options, &parse_log(log).unwrap()[0]);
    let log = lines.join("\n");
    assert_eq!(replay(&log).unwrap(), record);
    assert_has(
        replay(&log.replacen("action=5", "action=4", 1)).unwrap_err(),
        "line 2: the log has reward",
    );
}

#[tokio::test]
async fn the_planner_holds_its_seeds_out_and_a_journal_keeps_its_moves() {
    let (catalog, terms) = (catalog(), ResetOptions::default());
    let planner = Planner { games: catalog.games(), terms: &terms };
    let plan = planner
        .for_evaluation(
            &catalog,
            Selection { task_ids: &["apples".to_owned()], count: Some(2), ..Selection::default() },
        )
        .unwrap()
        .episodes;
    let (mut file, mut env) = (Vec::new(), Local::<Apples>::new(Arc::clone(&catalog)));
    for (episode, planned) in plan.iter().enumerate() {
        assert!(planned.task.unwrap().is_held_out(planned.options.seed()));
        let mut play = Play::<u64>::default();
        rollout(&mut env, &mut FnAgent(sell_when_dear), &planned.options, &mut play).await.unwrap();
        journal::append(
            &mut file,
            &PlayedEpisode { episode, inputs: Vec::new(), plays: vec![play] },
        )
        .unwrap();
    }
    let episodes = journal::read::<u64>(&mut file.as_slice(), |_| true).unwrap().episodes;
    let moves: Vec<_> =
        episodes.values().map(|episode| episode.plays[0].orders.as_slice()).collect();
    assert_eq!(moves, [&[0, 5, 5][..], &[5, 5]]);
    assert_eq!(planner.for_training("apples", false, 0).unwrap().options.split, Some(Split::Train));
}

#[tokio::test]
async fn an_option_that_it_does_not_read_is_listed_as_ignored_and_not_stored() {
    let server = Server::in_process(catalog()).await;
    let options = json!({"task_id": "apples", "fee_rate": 0.1, "colour": "red"});
    let began = server.http().call("/reset", options).await;
    assert_eq!(began["info"]["ignored"], json!(["colour", "fee_rate"]));
    assert_eq!(server.http().state().await["options"], json!({"seed": 0, "steps": 4}));
}

#[test]
fn an_idle_agent_reaches_the_end() {
    let mut env = JsonEnv::new(catalog());
    env.reset(&ResetOptions::task("apples")).unwrap();
    let done = [(); 4].map(|()| json!(env.step(Step::Idle).unwrap())["done"] == true);
    assert_eq!(done, [false, false, false, true]);
}

#[test]
fn code_for_one_game_refuses_the_tasks_of_another() {
    let (catalog, options) = (catalog(), ResetOptions::task("apples"));
    let refusal = "task_id: is a task of the apples game, and only the stock game is played here";
    assert_eq!(catalog.episode(&options).unwrap_err().to_string(), refusal);
    assert_eq!(StockerEnv::new(catalog).reset(&options).unwrap_err().to_string(), refusal);
}

#[test]
#[should_panic(expected = "there is a game named apples already")]
fn a_game_cannot_shadow_another() {
    let _ = Games::built_in().with::<Apples>().with::<Apples>();
}
