//! Splits of the dataset, and simulated markets.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::json;
use stocker_env::{Catalog, Settings, StockerEnv, parse_date};
use stocker_market::Dataset;
use stocker_market::sim::{self, Level};
use stocker_policy::tone;
use stocker_schema::{Order, ResetOptions, Split, TaskInfo};

use crate::support::assert_has;
use crate::support::process::Sandbox;
use crate::support::server::Server;

fn assert_splits_are_apart(catalog: &Catalog) -> [Vec<TaskInfo>; 3] {
    let splits = Split::ALL.map(|split| catalog.split_tasks(split).collect::<Vec<_>>());
    let day = |date: &str| catalog.dataset().stocks["AAPL"].index_from(parse_date(date).unwrap());
    for pair in splits.windows(2) {
        let (end, start) = (
            pair[0].iter().map(|task| day(&task.end)).max(),
            pair[1].iter().map(|task| day(&task.start)).min(),
        );
        assert!(start.unwrap() > end.unwrap() + 21);
    }
    for held_out in &splits[1..] {
        let whole = held_out.iter().filter(|task| task.steps == 42);
        let periods: Vec<_> = whole
            .map(|task| (&task.start, &task.end))
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        assert!(
            periods.windows(2).all(|pair| pair[0].1 < pair[1].0),
            "aligned, and without overlap"
        );
    }
    for named in catalog.named_tasks() {
        assert!(splits[0].iter().all(|task| task.end < named.start || task.start > named.end));
    }
    splits
}

#[test]
fn the_bundles_splits_are_apart_and_their_ids_are_pinned() {
    let [train, validation, test] = assert_splits_are_apart(&Catalog::new(
        stocker_data::bundle().unwrap(),
        Settings::default(),
    ));
    assert!(
        train.iter().all(|task| task.end.as_str() < "2020")
            && test.iter().all(|task| task.start.as_str() > "2022")
    );
    assert!(
        validation.iter().all(|task| task.start.as_str() > "2020" && task.end.as_str() < "2022")
    );
    let pinned = [&train, &validation, &test]
        .map(|tasks| format!("{} {} {}", tasks.len(), tasks[0].ticker, tasks[0].start));
    assert_eq!(pinned, ["7551 META 2015-05-04", "108 INTC 2021-03-04", "84 GOOG 2023-03-07"]);
    assert!(validation[..99].iter().chain(&test[..75]).all(|task| task.steps == 42));
    let last_of_tsla = test[75..].iter().find(|task| task.ticker == "TSLA").unwrap();
    assert_eq!((last_of_tsla.steps, last_of_tsla.end.as_str()), (40, "2022-12-29"));
    assert_eq!(train.iter().map(|task| task.regime).collect::<BTreeSet<_>>().len(), 4);
}

#[test]
fn a_seed_draws_the_task_that_it_always_did() {
    let catalog = Catalog::new(stocker_data::bundle().unwrap(), Settings::default());
    let drawn = [74, 75].map(|seed| {
        let options =
            ResetOptions { split: Some(Split::Test), seed: Some(seed), ..ResetOptions::default() };
        catalog.episode(&options).unwrap().0
    });
    assert_eq!(drawn, ["test-74", "test-0"]);
}

#[tokio::test]
async fn history_is_the_latest_bars_as_they_are_shown_and_nothing_later() {
    let server = Server::start("").await;
    for options in [
        json!({"task": "task_hard"}),
        json!({"task": "test-3", "mask": true}),
        json!({"task": "sim_easy"}),
    ] {
        let (http, mut with_history) = (server.http(), options.clone());
        assert_eq!(http.call("/reset", options).await["observation"].get("bars"), None);
        with_history["history"] = 200.into();
        http.call("/reset", with_history).await;
        http.call("/state", http.state().await).await;
        let seen = http.call("/step", json!({"side": "hold"})).await["observation"].take();
        let (bars, all) = (
            seen["bars"].as_array().unwrap(),
            http.get(&format!("/ohlcv?task_id={}", seen["task_id"].as_str().unwrap())).await.1,
        );
        assert_eq!(
            (bars.len(), &bars[199]["date"], &bars[199]["close"]),
            (200, &seen["date"], &seen["price"])
        );
        for (bar, same) in bars.iter().zip(&all["bars"].as_array().unwrap()[2..]) {
            assert_eq!(
                [&bar["date"], &bar["open"], &bar["volume"]],
                [&same["time"], &same["open"], &same["volume"]]
            );
        }
    }
}

#[test]
fn a_dataset_without_split_dates_is_cut_too() {
    let dataset = Dataset { splits: None, ..stocker_data::bundle().unwrap() };
    assert!(
        assert_splits_are_apart(&Catalog::new(dataset, Settings::default()))
            .iter()
            .all(|tasks| tasks.len() >= 30)
    );
}

#[tokio::test]
async fn a_task_cannot_be_stretched_out_of_its_split_and_the_command_lists_it() {
    let sandbox = Sandbox::new();
    sandbox.inference("--mock --task train-0 --steps 43").await.failed(1, "run out of its split");
    sandbox
        .inference("--mock --task train-0 --split test")
        .await
        .failed(1, "does not hold train-0");
    let listed =
        sandbox.stocker("tasks --split test --ticker goog --regime rising --json").await.ok().out;
    let tasks: Vec<TaskInfo> =
        listed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        tasks[0].task_id == "test-0"
            && tasks.iter().all(|task| task.ticker == "GOOG")
            && tasks.len() < 10
    );
    assert_has(sandbox.stocker("tasks --limit 1").await.ok().out, "task_easy  AAPL");
}

fn simulated(task_id: &str, seed: u64, steps: u64) -> StockerEnv {
    let mut env = StockerEnv::new(Arc::new(Catalog::new(Dataset::default(), Settings::default())));
    env.reset(&ResetOptions {
        seed: Some(seed),
        steps: Some(steps),
        ..ResetOptions::task(task_id)
    })
    .unwrap();
    env
}

/// If this fails, stored snapshots and logs of simulated tasks no longer replay.
#[test]
fn the_generator_is_pinned() {
    let digest = |level: Level| {
        let (dataset, stock) = sim::generate(level, 7, 42);
        let peer = &dataset.stocks[&stock.profile.peers[1]];
        let news = &stock.news.all().last().unwrap().item.headline;
        let counts = (stock.posts.all().len(), dataset.macro_events.all().len());
        let season = stock.at(301).same_month(5).unwrap().mean_return;
        format!(
            "{} {} {} {season} {counts:?} {news}",
            stock.ticker,
            stock.bars()[301].close,
            peer.bars()[62].close
        )
    };
    let pinned = [
        "SIM-XXWFKZQZ 107.19238130924286 87.19260161642683 0.04148087998304607 (38, 15) Zornobemoor posts record services sales",
        "SIM-YBVQCJXV 91.35863257589587 79.11922421760335 0.059311701542354614 (45, 11) The outlook improves for Fylulidane's services unit",
        "SIM-VKKCQFGF 55.005091807726224 27.522418269712958 -0.02654903915917177 (44, 12) The outlook improves for Veskondidane's logistics unit",
        "SIM-GBHRYCGV 83.27093043573977 23.836689266309552 0.04324652867403679 (40, 16) Veskyrawick sets a date for its research review",
    ];
    assert_eq!(Level::ALL.map(digest), pinned);
}

#[test]
fn a_simulated_market_is_labelled_and_gives_every_specialist_something_to_read() {
    let (mut env, mut views) = (simulated("sim_hard", 1, 42), BTreeMap::new());
    for _ in 0..41 {
        let market = env.step(Order::HOLD.into()).unwrap().observation.market;
        assert_eq!(json!(market.origin), "simulated");
        let sources = market
            .headlines
            .iter()
            .map(|row| &row.source)
            .chain(market.macro_events.iter().map(|row| &row.source));
        assert!(
            sources
                .chain(market.forum_excerpts.iter().map(|row| &row.subreddit))
                .all(|source| source == "simulated")
        );
        for vote in stocker_policy::rule_votes(&market) {
            *views.entry(vote.name).or_insert(0) += u32::from(vote.confidence.get() > 0.0);
        }
    }
    assert!(views.len() == 7 && views.values().all(|days| *days > 20), "{views:?}");
}

#[test]
fn every_simulated_sentence_reads_as_its_mood() {
    for wording in [sim::HEADLINES, sim::POSTS, sim::MACRO_EVENTS] {
        for (mood, sentences) in [-1.0, -0.5, 0.0, 0.5, 1.0].into_iter().zip(wording.sentences) {
            for text in sentences
                .iter()
                .flat_map(|text| wording.topics.iter().map(|topic| text.replace("{topic}", topic)))
            {
                assert_eq!(tone(&text), mood, "{text}");
            }
        }
    }
}

/// A simulated market has no stored future to rewrite. Its counterpart is a future that is absent.
#[test]
fn what_a_simulated_market_shows_does_not_depend_on_its_later_bars() {
    for level in Level::ALL {
        let long = simulated(level.task_id(), 3, 400);
        for steps in [1, 2, 17] {
            let short = simulated(level.task_id(), 3, steps as u64);
            let [long, short] = [&long, &short].map(|env| env.episode().unwrap().scenario());
            assert_eq!(
                (long.view(steps - 1), long.chart(steps - 1)),
                (short.view(steps - 1), short.chart(steps - 1))
            );
        }
    }
}

#[tokio::test]
async fn the_seed_picks_the_market_on_any_server_and_a_split_picks_its_range() {
    let (first, second) = (Server::start("").await, Server::start("").await);
    let reset = async |server: &Server, options| {
        server.http().call("/reset", options).await["observation"]["ticker"].take()
    };
    let held_out = reset(&first, json!({"task": "sim_easy", "split": "test", "seed": 5})).await;
    assert_eq!(first.http().state().await["options"]["seed"], 2_000_000_005);
    assert_ne!(held_out, reset(&second, json!({"task": "sim_easy", "seed": 5})).await);
    second.http().call("/state", first.http().state().await).await;
    let step =
        async |server: &Server| server.http().call("/step", json!({"target_weight": 1})).await;
    assert_eq!(step(&first).await, step(&second).await);
}

#[tokio::test]
async fn replay_says_when_a_log_is_another_seeds() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "log",
        sandbox.inference("--mock --task sim_easy --seed 12 --episodes 2").await.ok().out,
    );
    assert_eq!(
        sandbox.stocker("replay log --seed 12").await.ok().out.matches("verified").count(),
        2
    );
    sandbox
        .stocker("replay log")
        .await
        .failed(1, "looks like another seed's: it verifies with seed 12");
}
