//! Any span of any stocks is played whole, or what is left out is named.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use jiff::ToSpan;
use jiff::civil::date;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use stocker_env::{Catalog, Planner, Selection, Settings, StockerEnv};
use stocker_eval::evaluation::{Evaluation, Manifest, Players, Spec, Summary};
use stocker_market::{Bar, Dataset, Date, SplitDates, Stock, TaskCut};
use stocker_schema::{ResetOptions, Split};

use super::{figure, policy, rows, summary};
use crate::released::model_options;
use crate::support::assert_has;
use crate::support::process::Sandbox;

/// Days are counted from this Monday.
fn day(number: usize) -> Date {
    date(2018, 1, 1) + (number as i64).days()
}

fn is_weekday(number: usize) -> bool {
    number % 7 < 5
}

/// It has a bar on each of the first `days` days that `close` gives a price for.
fn stock(ticker: &str, days: usize, close: impl Fn(usize) -> Option<f64>) -> Stock {
    let bar = |number| {
        let close = close(number)?;
        Some(Bar { date: day(number), open: close, high: close, low: close, close, volume: 1e6 })
    };
    Stock::new(ticker.to_owned(), (0..days).filter_map(bar).collect()).unwrap()
}

fn steady(ticker: &str) -> Stock {
    stock(ticker, 700, |number| is_weekday(number).then_some(100.0))
}

fn catalog(
    stocks: impl IntoIterator<Item = Stock>,
    task_cut: TaskCut,
    splits: Option<SplitDates>,
) -> Arc<Catalog> {
    let mut dataset = Dataset { task_cut, splits, ..Dataset::default() };
    stocks.into_iter().for_each(|stock| dataset.insert(stock));
    Arc::new(Catalog::new(dataset, Settings::default()))
}

/// The dataset `d`, whose `test` is the days from 560, in the released format or in today's.
async fn imported(stocks: &[Stock], is_released: bool) -> Sandbox {
    let (sandbox, mut file) = (Sandbox::new(), "ticker,date,close\n".to_owned());
    for (stock, bar) in
        stocks.iter().flat_map(|stock| stock.bars().iter().map(move |bar| (stock, bar)))
    {
        writeln!(file, "{},{},{}", stock.ticker, bar.date, bar.close).unwrap();
    }
    sandbox.import("prices", file, "").await.ok();
    let manifest = if is_released {
        "format_version = 1\n".to_owned()
    } else {
        sandbox.read("d/manifest.toml")
    };
    let splits = format!("[splits]\nvalidation_from = '{}'\ntest_from = '{}'", day(420), day(560));
    sandbox.write("d/manifest.toml", manifest + &splits);
    sandbox
}

async fn evaluated(sandbox: &Sandbox, flags: &str) -> Value {
    let out: String = flags.chars().filter(char::is_ascii_alphanumeric).collect();
    sandbox.stocker(&format!("eval --policy momentum --data d {flags} --out {out}")).await.ok();
    summary(sandbox, &out)
}

#[tokio::test]
async fn a_crash_counts_though_a_delisting_or_a_missing_bar_comes_with_it() {
    let falls = |number: usize| 100.0 * 0.8_f64.powi(number.clamp(574, 589) as i32 - 574);
    let delisted = |number| (is_weekday(number) && number < 590).then(|| falls(number));
    let halted = |number| (is_weekday(number) && number != 570).then(|| falls(number));
    for is_released in [true, false] {
        for close in [&delisted as &dyn Fn(usize) -> Option<f64>, &halted] {
            let sandbox =
                imported(&[steady("A"), steady("B"), stock("C", 700, close)], is_released).await;
            for flags in
                ["--split test", "--split test --walk-forward", "--from 2019-07-15 --steps 60"]
            {
                let summary = evaluated(&sandbox, flags).await;
                let held = policy(&summary, "buy-and-hold");
                assert!(
                    figure(held, "/worst_drawdown") > 0.95 && figure(held, "/mean_return") < -0.1,
                    "{flags}: {held}"
                );
                assert_eq!(summary["unplayed"], json!([]));
            }
        }
    }
}

#[test]
fn an_agent_is_shown_nothing_that_foretells_a_delisting_or_a_halt() {
    let splits =
        Some(SplitDates { validation_from: day(420), test_from: day(560), test_until: None });
    let first_sight = |trades: fn(usize) -> bool| {
        let own = stock("C", 700, |number| (is_weekday(number) && trades(number)).then_some(50.0));
        let catalog = catalog([steady("A"), steady("B"), own], TaskCut::Shuffled, splits);
        let task = catalog
            .split_tasks(Split::Test)
            .find(|task| task.ticker == "C" && task.start == day(560).to_string())
            .unwrap();
        let window = ResetOptions::from_json(
            &json!({"ticker": "C", "start": task.start, "until": day(617)}),
        )
        .unwrap();
        let sights = [ResetOptions::task(&task.task_id), window].map(|options| {
            let mut env = StockerEnv::new(Arc::clone(&catalog));
            let mut reset = env.reset(&options).unwrap();
            let steps =
                (1..).find(|_| env.step(stocker_schema::Order::HOLD.into()).unwrap().done).unwrap();
            assert_eq!(steps, task.steps);
            let mut restored = StockerEnv::new(Arc::clone(&catalog));
            restored.load_snapshot(&env.state()).unwrap();
            assert_eq!(restored.state(), env.state());
            reset.observation.task_id.clear();
            (reset.observation, reset.info.total_steps, reset.info.description)
        });
        (task.steps, sights)
    };
    let (whole, delisted, halted) = (
        first_sight(|_| true),
        first_sight(|number| number < 570),
        first_sight(|number| number != 570),
    );
    assert_eq!([whole.0, delisted.0, halted.0], [42, 8, 41]);
    assert!(whole.1 == delisted.1 && whole.1 == halted.1);
}

#[test]
fn the_lengths_of_a_spans_episodes_foretell_no_halt_of_a_chosen_stock() {
    let told = |halt: std::ops::Range<usize>, tickers: &[String], whole_spans| {
        let own = stock("H", 700, |number| {
            (is_weekday(number) && !halt.contains(&number)).then_some(50.0)
        });
        let catalog = catalog([steady("A"), own], TaskCut::Shuffled, None);
        let asked =
            Selection { tickers, from: Some("2019-07-15"), whole_spans, ..Selection::default() };
        let planner = Planner { games: catalog.games(), terms: &ResetOptions::default() };
        let plan = planner.for_evaluation(&catalog, asked).unwrap();
        plan.episodes.iter().map(|planned| planned.options.steps).collect::<Vec<_>>()
    };
    for tickers in [vec!["H".to_owned()], vec![]] {
        for whole_spans in [false, true] {
            assert_eq!(told(570..598, &tickers, whole_spans), told(0..0, &tickers, whole_spans));
        }
    }
}

#[test]
fn a_coin_beside_stocks_is_told_the_same_length_whatever_becomes_of_it() {
    let splits =
        Some(SplitDates { validation_from: day(420), test_from: day(560), test_until: None });
    let told = |missing: std::ops::Range<usize>, task_cut| {
        let coin = stock("COIN", 698, |number| (!missing.contains(&number)).then_some(50.0));
        let catalog = catalog([steady("A"), steady("B"), coin], task_cut, splits);
        let (alone, start) = (["COIN".to_owned()], day(560).to_string());
        let of_span = |tickers, whole_spans| {
            let asked =
                Selection { tickers, from: Some(&start), whole_spans, ..Selection::default() };
            let planner = Planner { games: catalog.games(), terms: &ResetOptions::default() };
            let mut planned = planner.for_evaluation(&catalog, asked).unwrap().episodes.into_iter();
            planned.find(|first| first.options.ticker.as_ref() == alone.first()).unwrap().options
        };
        let task = catalog
            .split_tasks(Split::Test)
            .find(|task| task.ticker == "COIN" && task.start == start)
            .unwrap();
        let window = json!({"ticker": "COIN", "start": start, "until": "2031-01-01"});
        [
            ResetOptions::task(&task.task_id),
            ResetOptions::from_json(&window).unwrap(),
            of_span(&[], false),
            of_span(&[], true),
            of_span(&alone, false),
            of_span(&alone, true),
        ]
        .map(|options| {
            StockerEnv::new(Arc::clone(&catalog)).reset(&options).unwrap().info.total_steps
        })
    };
    for task_cut in [TaskCut::WholeFirst, TaskCut::Shuffled] {
        for missing in [0..0, 570..580, 590..700] {
            // 42 weekdays from a Monday span 58 dates.
            assert_eq!(told(missing.clone(), task_cut), [58, 138, 58, 138, 42, 138], "{missing:?}");
        }
    }
}

#[tokio::test]
async fn a_late_start_and_a_crash_after_a_lone_bar_are_named() {
    let late = stock("LATE", 700, |number| (is_weekday(number) && number >= 630).then_some(9.0));
    // The second period begins on day 618.
    let halted = stock("HALT", 700, |number| match number {
        619..679 => None,
        _ => is_weekday(number).then_some(if number < 679 { 100.0 } else { 70.0 }),
    });
    let sandbox = imported(&[steady("A"), halted, late], false).await;
    let warnings = evaluated(&sandbox, "--from 2019-07-15").await["warnings"].to_string();
    assert_has(&warnings, "bars begin after the span does: LATE on 2019-09-23.");
    assert_has(&warnings, "nobody holds the stock: HALT -30% on 2019-11-11.");
}

#[tokio::test]
async fn days_that_were_asked_for_and_are_not_there_are_named() {
    let cases = [
        ("--tickers TSLA --from 2022-11-01 --until 2023-09-01", "TSLA on 2022-12-29"),
        ("--ticker TSLA --start 2022-12-01 --until 2023-06-01", "TSLA on 2022-12-29"),
        (
            "--tickers AAPL --split test --from 2021-01-01 --until 2022-02-01",
            "the test split has only 2022-01-01 to 2022-02-01",
        ),
        (
            "--tickers AAPL --from 2023-01-03 --until 2023-01-06 --steps 2",
            "50% of these days' returns",
        ),
        (
            "--tickers AAPL --from 2023-06-01 --until 2023-08-02",
            "AAPL (1 bar from 2023-08-02 to 2023-08-02)",
        ),
        ("--ticker AAPL --start 2015-01-05 --steps 2", "are in the train split"),
        (
            "--tickers AAPL --split train --until 2014-03-31",
            "first bars as history (leave out --split to play them): AAPL (280 bars from 2013-01-02",
        ),
    ];
    for (flags, warning) in cases {
        assert_has(
            Sandbox::new().stocker(&format!("eval --policy cash {flags} --out run")).await.ok().err,
            warning,
        );
    }
}

#[test]
fn stocks_with_calendars_of_their_own_all_get_their_tasks() {
    let with_holidays = |ticker, offset| {
        stock(ticker, 2800, move |number| {
            (is_weekday(number) && number % 30 != offset).then_some(9.0)
        })
    };
    for task_cut in [TaskCut::WholeFirst, TaskCut::Shuffled] {
        let stocks = [
            with_holidays("NY", 3),
            with_holidays("TOKYO", 17),
            stock("COIN", 2800, |_| Some(9.0)),
        ];
        let catalog = catalog(stocks, task_cut, None);
        for ticker in ["NY", "TOKYO", "COIN"] {
            let counts = Split::ALL.map(|split| {
                catalog.split_tasks(split).filter(|task| task.ticker == ticker).count()
            });
            assert!(counts[0] > 700 && counts[1] >= 9 && counts[2] >= 9, "{ticker}: {counts:?}");
        }
    }
}

#[test]
fn a_large_datasets_training_tasks_begin_on_all_its_days() {
    let stocks = (0..200).map(|number| steady(&format!("S{number}")));
    let tasks: Vec<_> =
        catalog(stocks, TaskCut::Shuffled, None).split_tasks(Split::Train).collect();
    // 300 trading days, less the warm-up of 125, the gap of 21 and the 41 that follow a start.
    assert_eq!(tasks.iter().map(|task| &task.start).collect::<BTreeSet<_>>().len(), 113);
    assert!((5_000..=10_000).contains(&tasks.len()));
}

#[tokio::test]
async fn walk_forward_plays_to_the_last_bar_and_keeps_every_period() {
    let close = |number| {
        is_weekday(number).then_some(if number < 640 { 100.0 + number as f64 } else { 600.0 })
    };
    let sandbox = imported(&[stock("A", 675, close)], true).await;
    let summary = evaluated(&sandbox, "--split test --walk-forward").await;
    assert_has(summary["evaluated"].as_str().unwrap(), "1 episode of 83 days");
    assert_eq!(
        (&summary["walk_forward"]["end"], &summary["periods"]),
        (&json!(day(674)), &json!(2))
    );
    assert!(figure(&summary, "/walk_forward/accounts/1/total_return") < -0.08);
}

#[tokio::test]
async fn a_run_that_a_release_began_keeps_its_episodes_and_names_the_rest() {
    let sandbox = imported(&[steady("A")], true).await;
    for (flags, episodes) in [("--split test", 2), ("--split test --walk-forward", 1)] {
        let command = format!("eval --policy cash --data d {flags} --out run{episodes}");
        sandbox.stocker(&format!("{command}new")).await.ok();
        let manifest = sandbox.read(&format!("run{episodes}new/manifest.json"));
        sandbox.write(
            "old.json",
            manifest.replacen(r#""format_version": 2"#, r#""format_version": 1"#, 1),
        );
        sandbox
            .stocker(&format!("eval --from-manifest old.json --data d --out run{episodes}"))
            .await
            .ok();
        let resumed = sandbox.stocker(&command).await.ok();
        assert_has(&resumed.err, &format!("Resuming: {episodes} of {episodes}"));
        assert_has(&resumed.err, "only windows that a stock completed");
        assert_has(&resumed.err, "A (16 bars from 2019-11-08 to 2019-11-29)");
    }
}

#[tokio::test]
async fn what_the_data_keeps_a_policy_from_doing_is_said_with_the_remedy() {
    let dear = stock("DEAR", 700, |number| is_weekday(number).then_some(2e4));
    let split = stock("SPLIT", 700, |number| {
        is_weekday(number).then_some(if number < 14 { 12e3 } else { 6e3 })
    });
    let sandbox = imported(&[dear, split], false).await;
    let summary =
        evaluated(&sandbox, "--policy mock --until 2018-01-26 --steps 10 --history 5").await;
    let expected = [
        "One share costs more than the starting cash in 3 of 4 episodes (DEAR, SPLIT), so no policy could buy there. Raise --starting-cash.",
        "over a tenth of the cash idle in 1 of 4 episodes (SPLIT)",
        "momentum needs 61 bars, and holds until it has them, in 4 of 4 episodes",
        "The history of 5 bars is cut short at the start of 2 of 4 episodes",
        "The news specialist has no published headline to read in 4 of 4 episodes. Add some with `stocker data import news`",
        "The data fails `stocker data check` in 1 place, 1 of them on days that were played. One is SPLIT on 2018-01-15",
        "Large moves came between episodes, when nobody holds the stock: SPLIT -50% on 2018-01-15",
        "are in the train split",
    ];
    expected.into_iter().for_each(|warning| assert_has(summary["warnings"].to_string(), warning));
    let clean = Sandbox::new()
        .stocker(
            "eval --policy momentum --tickers aapl --from 2021-01-01 --until 2021-03-01 --out run",
        )
        .await;
    assert_eq!(clean.ok().err, "The report is run/report.html\n");
}

#[tokio::test]
async fn a_span_that_cannot_be_played_is_refused_with_the_cause() {
    let cases = [
        ("--tickers AAPL,ACME", "no stock \"ACME\"; it has AAPL, AMZN"),
        ("--from 2031-01-01", "choose from 2013-01-02 to 2024-12-30"),
        ("--from 2022-01-01 --until 2021-01-01", "nothing to play on the days"),
        ("--tickers TSLA --from 2023-06-01", "to 2022-12-29"),
        ("--split test --until 2021-01-01", "choose from 2022-01-01 to 2023-09-21"),
        ("--tickers AAPL --split train --until 2013-06-28", "first 280 bars as history"),
        ("--from yesterday", "--from must be a date"),
        ("--task sim_easy --until 2022-01-01", "take no --task"),
        (
            "--ticker AAPL --start 2022-01-03 --until 2021-01-01",
            "until: must be a date on or after 2022-01-03",
        ),
    ];
    for (flags, cause) in cases {
        Sandbox::new()
            .stocker(&format!("eval --policy cash {flags} --out run"))
            .await
            .failed(1, cause);
    }
}

const DAYS: usize = 300;

/// Listed and delisted at any time, with missing bars, and perhaps on weekends too.
fn any_trading_days() -> impl Strategy<Value = BTreeSet<usize>> {
    let missing = prop::collection::btree_set(0..DAYS, 0..12);
    (0..2 * DAYS, DAYS / 2..2 * DAYS, prop::bool::weighted(0.25), missing).prop_map(
        |(first, last, is_a_coin, missing)| {
            let life = first.saturating_sub(DAYS)..last.min(DAYS);
            let days = life
                .filter(|number| (is_a_coin || is_weekday(*number)) && !missing.contains(number));
            days.chain([first % DAYS]).collect()
        },
    )
}

fn evaluate_here(
    catalog: Arc<Catalog>,
    manifest: Manifest,
    out: &std::path::Path,
) -> Option<Summary> {
    let players =
        Arc::new(Players::new(&manifest.spec, &model_options(""), Duration::ZERO).unwrap());
    let mut evaluation = Evaluation::open(catalog, manifest, out).ok()?;
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    runtime.block_on(evaluation.play(&players, NonZeroUsize::MIN, || {})).unwrap();
    Some(evaluation.finish().unwrap())
}

/// Whether a warning has `ticker` before the likes of "(5 bars from A to B)", with `day` from A to B.
fn is_named(warnings: &[String], ticker: &str, day: &str) -> bool {
    let mut groups = warnings.iter().flat_map(|warning| warning.split(')'));
    groups.any(|group| {
        match (group.rsplit_once('('), group.rsplit(' ').collect::<Vec<_>>().as_slice()) {
            (Some((tickers, _)), [last, "to", first, "from", ..]) => {
                tickers.contains(ticker) && (*first..=*last).contains(&day)
            }
            _ => false,
        }
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(17), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_bar_of_a_held_out_span_is_played_or_named_in_a_warning(
        calendars in prop::collection::vec(any_trading_days(), 1..5),
        (is_shuffled, is_version_1, walk_forward) in any::<(bool, bool, bool)>(),
        (split, asked) in prop::sample::select(vec![(Some("validation"), 100..200), (Some("test"), 200..DAYS), (None, 150..260)]),
        steps in prop::option::weighted(0.4, 1..70_u64),
        episodes in prop::option::weighted(0.2, 1..4_u32),
    ) {
        let stocks = calendars.iter().enumerate().map(|(at, days)| stock(&format!("S{at}"), DAYS, |number| days.contains(&number).then_some(9.0)));
        let splits = SplitDates { validation_from: day(100), test_from: day(200), test_until: None };
        let catalog = catalog(stocks, if is_shuffled { TaskCut::Shuffled } else { TaskCut::WholeFirst }, Some(splits));
        let until = split.is_none().then(|| day(asked.end - 1));
        let steps = steps.filter(|_| !walk_forward);
        let spec: Spec = serde_json::from_value(json!({
            "policies": ["cash"], "parameters": {}, "tasks": [], "episodes": episodes, "walk_forward": walk_forward,
            "options": {"split": split, "steps": steps, "until": until},
            "exec_reuse": false, "ablate": false, "cash_yield": 0, "margin": 0,
        })).unwrap();
        let mut manifest = Manifest::new(spec, String::new(), Default::default(), None);
        manifest.from = split.is_none().then(|| day(asked.start).to_string());
        manifest.format_version = if is_version_1 { 1 } else { 2 };
        let bars = calendars.iter().enumerate().flat_map(|(at, days)| days.range(asked.clone()).map(move |number| vec![format!("S{at}"), day(*number).to_string()]));
        let (bars, out): (BTreeSet<_>, _) = (bars.collect(), tempfile::tempdir().unwrap());
        let Some(summary) = evaluate_here(catalog, manifest, out.path()) else {
            // There is nothing to play in lone bars, or in a validation split that is all gap.
            prop_assert!(bars.len() <= calendars.len() || split == Some("validation"));
            return Ok(());
        };

        let played = BTreeSet::from_iter(rows(&out.path().join("steps.parquet"), "cash", &["ticker", "date"]));
        prop_assert!(played.is_subset(&bars), "it played outside the span");
        let unplayed: Vec<_> = bars.difference(&played).collect();
        for bar in &unplayed {
            prop_assert!(is_named(&summary.warnings, &bar[0], &bar[1]), "{bar:?} is not in {:?}", summary.warnings);
        }
        prop_assert_eq!(summary.unplayed.iter().map(|run| run.bars).sum::<usize>(), unplayed.len());
        let is_cut_short = split.is_some() && (is_version_1 || steps.is_some()) || episodes.is_some();
        let are_alone = summary.unplayed.iter().all(|run| run.bars == 1) || steps.is_some_and(|steps| steps < 9);
        prop_assert!(are_alone || is_cut_short || split == Some("validation"), "{unplayed:?}");
    }
}
