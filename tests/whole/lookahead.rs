//! Nothing from the future: rewriting all data after a bar changes nothing that is shown up to it.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use jiff::ToSpan;
use serde_json::{Value, json};
use stocker_council::{Council, CouncilConfig, ModelOptions, Prompts};
use stocker_env::{Catalog, Portfolio, Settings, StockerEnv};
use stocker_llm::ClientOptions;
use stocker_market::{
    Bar, Dataset, Date, Dated, MacroItem, NewsItem, Point, Post, Stock, Timeline,
};
use stocker_policy::{RuleModerator, rule_votes};
use stocker_rollout::{CouncilGame, Local, Seated, rollout};
use stocker_schema::ResetOptions;

use crate::released::functions::options;
use crate::support::stand_in::{Call, StandIn};

static BUNDLE: LazyLock<Dataset> = LazyLock::new(|| stocker_data::bundle().unwrap());

/// `rows`, and two more for each day around `cut`: one out by the close and one after it.
/// Whatever came out after the close of `cut` is made from `future`.
fn text<T: Clone>(
    rows: &Timeline<T>,
    cut: Date,
    future: &str,
    make: fn(String) -> T,
) -> Timeline<T> {
    let days = (cut - 20.days()).series(1.day()).take(40);
    let added = days.flat_map(|day| {
        [Dated::with_bar(day, make("early".into())), Dated::on(day, make("late".into()))]
    });
    let rewrite = |row: Dated<T>| match (row.date, !row.by_the_close) >= (cut, true) {
        true => Dated { item: make(future.into()), ..row },
        false => row,
    };
    rows.all().iter().cloned().chain(added).map(rewrite).collect()
}

/// The bundle, with everything that was unknown at the close of `cut` altered by `factor`.
fn rewritten(cut: Date, factor: f64) -> Arc<Catalog> {
    let future = if factor > 1.0 { "soars" } else { "plunges" };
    let mut dataset = Dataset { splits: BUNDLE.splits, ..Dataset::default() };
    for old in BUNDLE.stocks.values() {
        let bar = |&bar: &Bar| {
            let by = if bar.date > cut { factor } else { 1.0 };
            Bar {
                date: bar.date,
                open: bar.open * by,
                high: bar.high * by,
                low: bar.low * by,
                close: bar.close * by,
                volume: bar.volume * by,
            }
        };
        let mut stock =
            Stock::new(old.ticker.clone(), old.bars().iter().map(bar).collect()).unwrap();
        stock.profile = old.profile.clone();
        stock.news = text(&old.news, cut, future, |headline| NewsItem {
            headline,
            source: "s".into(),
            sentiment_label: "l".into(),
        });
        stock.posts =
            text(&old.posts, cut, future, |text| Post { forum: "f".into(), score: 1, text });
        dataset.insert(stock);
    }
    for (ticker, old) in &BUNDLE.series {
        let point = |&Point { date, value }| {
            let is_future = date > cut || (date == cut && old.after_close);
            Point { date, value: if is_future { value * factor } else { value } }
        };
        let series = old.with_points(old.points().iter().map(point).collect()).unwrap();
        dataset.series.insert(ticker.clone(), series);
    }
    let event = |headline| MacroItem {
        country: "US".into(),
        headline,
        policy_signal: "p".into(),
        source: "s".into(),
    };
    dataset.macro_events = text(&BUNDLE.macro_events, cut, future, event);
    Arc::new(Catalog::new(dataset, Settings::default()))
}

/// For each bar, all that an agent or a model is handed at it.
fn shown(catalog: Arc<Catalog>, options: &ResetOptions, bars: usize) -> Vec<String> {
    let (mut env, prompts) = (StockerEnv::new(Arc::clone(&catalog)), Prompts::load(None).unwrap());
    let mut result = json!(env.reset(options).unwrap());
    let show = |_| {
        let observation = env.observation().unwrap();
        let chart = catalog.chart(&observation.chart_path).unwrap();
        let png = stocker_chart::render(&chart.ticker, &chart.bars).unwrap();
        let votes = rule_votes(&observation.market);
        let questions = (
            prompts.for_specialists(&observation.market, Some(&png)).unwrap(),
            prompts.for_moderator(&votes, &observation).unwrap(),
        );
        let everything = format!("{result} {:?} {questions:?}", env.ohlcv().unwrap());
        let (order, _) =
            RuleModerator { buy_above: -1.0, ..Default::default() }.decide(&votes, &observation);
        result = json!(env.step(order.into()).unwrap());
        everything
    };
    (0..bars).map(show).collect()
}

fn assert_no_lookahead(options: Value, step: usize) {
    let options = ResetOptions::from_json(&options).unwrap();
    let mut env = StockerEnv::new(rewritten(Date::constant(2030, 1, 1), 1.0));
    env.reset(&options).unwrap();
    let cut = env.episode().unwrap().scenario().true_bars()[step].date;
    let [boom, bust] = [1.7, 0.4].map(|factor| shown(rewritten(cut, factor), &options, step + 2));
    assert!(boom[..=step] == bust[..=step], "{options:?} shows the future by step {step}");
    assert!(boom[step + 1] != bust[step + 1], "the rewrite did not reach {options:?}");
}

#[test]
fn rewriting_the_future_changes_no_observation_chart_or_prompt() {
    let tasks = [
        json!({"task_id": "task_easy"}),
        json!({"task_id": "task_medium", "fill": "next_open", "slippage": 0.01, "drawdown_weight": 1}),
        json!({"task_id": "task_hard"}),
        json!({"ticker": "TSLA"}),
        json!({"split": "train", "seed": 1}),
        json!({"split": "validation", "seed": 2}),
        json!({"split": "test", "seed": 3}),
        json!({"task_id": "task_hard", "mask": true}),
        json!({"split": "test", "seed": 4, "mask": true, "fill": "next_open"}),
    ];
    for (options, step) in tasks.into_iter().zip([0, 3, 5, 1, 4, 2, 6, 0, 3]) {
        assert_no_lookahead(options, step);
    }
}

/// Every request of a council with every switch on, step by step.
async fn asked<G: CouncilGame>(catalog: Arc<Catalog>, terms: &Value) -> Vec<Vec<String>> {
    let model = StandIn::start(|call: &Call| match call.role() {
        "risk_officer" => call.say(r#"{"keep": 0.9}"#),
        "moderator" => {
            call.say(r#"{"side": "buy", "quantity": 9, "target_weights": {"AAPL": 0.5}}"#)
        }
        _ => call.answer(),
    })
    .await;
    let file = "rounds = 1\nmoderator.memory = 5\n[risk_officer]\n[seats.fundamentals]";
    let config = CouncilConfig::parse(file, Path::new("c.toml"), &|_| None).unwrap();
    let options: ModelOptions = options(&model.url);
    let client = options.client(ClientOptions::default()).unwrap();
    let council = Council::new(options, config, client).unwrap();
    let terms = G::options_for(&council, &ResetOptions::from_json(terms).unwrap());
    rollout(&mut Local::<G>::new(catalog), &mut Seated::<G>::new(&council), &terms, &mut ())
        .await
        .unwrap();
    let calls = model.take_calls();
    let of_step = |calls: &[Call]| {
        let mut bodies: Vec<_> = calls.iter().map(|call| call.body.to_string()).collect();
        bodies.sort();
        bodies
    };
    calls.split_inclusive(|call| call.role() == "risk_officer").map(of_step).collect()
}

#[tokio::test]
async fn rewriting_the_future_changes_no_memory_debate_or_review() {
    // The fourth close. An order for the next open is filled only after it.
    let (cut, known) = (Date::constant(2018, 7, 6), 4);
    let futures = [1.7, 0.4].map(|factor| rewritten(cut, factor));
    for fill in ["close", "next_open"] {
        let stock = json!({"task_id": "task_easy", "steps": 5, "fill": fill});
        let portfolio = json!({"task_id": "portfolio", "tickers": ["AAPL"], "start": "2018-07-02", "steps": 5, "fill": fill});
        let mut runs = Vec::new();
        for future in &futures {
            runs.push([
                asked::<stocker_env::Stock>(Arc::clone(future), &stock).await,
                asked::<Portfolio>(Arc::clone(future), &portfolio).await,
            ]);
        }
        for (boom, bust) in runs[0].iter().zip(&runs[1]) {
            assert!(boom[..known] == bust[..known], "a council is shown the future");
            let memory = |steps: &[Vec<String>], step: usize| {
                steps[step]
                    .iter()
                    .find_map(|body| Some(body.split_once("- Day 3:")?.1.to_owned()))
                    .unwrap()
            };
            assert_eq!(memory(boom, known - 1), memory(bust, known - 1));
            assert_ne!(
                memory(boom, known),
                memory(bust, known),
                "the rewrite did not reach the memory"
            );
        }
    }
}
