//! Worked examples.

use serde_json::json;
use stocker_env::{EnvError, StockerEnv};
use stocker_schema::{EPISODE_COMPLETE, EnvironmentState, Order, StepInfo, TradeAction};

use crate::{env_over, info, options};

const DAYS: [(f64, f64); 3] = [(100.0, 100.0), (125.0, 110.0), (90.0, 99.0)];

fn begin(fill: &str) -> StockerEnv {
    let mut env = env_over(&DAYS);
    env.reset(&options(json!({"ticker": "x", "steps": 3, "fee_rate": 0, "fill": fill}))).unwrap();
    env
}

#[test]
fn an_order_fills_at_the_close_and_earns_the_next_move() {
    let mut env = begin("close");
    let first = env.step(Order::buy(100).into()).unwrap();
    assert!((first.reward - 2.0 * 1.1_f64.ln()).abs() < 1e-12);
    assert_eq!(
        (info(&first).portfolio_value, first.observation.portfolio_value),
        (10_000.0, 11_000.0)
    );
    assert_eq!(
        (
            first.observation.price_history.to_vec(),
            info(&env.step(Order::sell(100).into()).unwrap()).score
        ),
        (vec![100.0, 110.0], None)
    );

    let last = env.step(Order::HOLD.into()).unwrap();
    assert_eq!((last.reward, last.done, info(&last).score), (0.0, true, Some(0.999)));
    assert_eq!(
        (last.observation.market.date.as_str(), last.observation.step_number),
        (EPISODE_COMPLETE, 3)
    );

    let state = env.state();
    let beyond = env.step(Order::buy(1).into()).unwrap();
    assert!(matches!(beyond.info, StepInfo::Finished { .. }));
    assert_eq!(
        (beyond.observation, beyond.reward, beyond.done, env.state()),
        (last.observation, 0.0, true, state)
    );
}

#[test]
fn with_next_open_a_buy_is_cut_and_the_last_order_is_void() {
    let mut env = begin("next_open");
    let first = env.step(Order::buy(100).into()).unwrap();
    assert_eq!(
        (info(&first).filled, info(&first).rejected, info(&first).portfolio_value),
        (Order::buy(80), false, 8800.0)
    );
    assert_eq!(info(&env.step(Order::sell(40).into()).unwrap()).cash, 3600.0);
    let last = env.step(Order::sell(40).into()).unwrap();
    assert_eq!((info(&last).filled, info(&last).position, last.reward), (Order::HOLD, 40, 0.0));
}

#[test]
fn a_weight_rounds_down_and_is_capped_by_the_fee() {
    let order_for = |target_weight| {
        let mut env = env_over(&DAYS);
        env.reset(&options(json!({"ticker": "X", "steps": 3}))).unwrap();
        env.step(TradeAction::Weight { target_weight }).map(|_| env.state().action_history[0])
    };
    assert_eq!(
        [0.0, 0.259, 1.0].map(order_for),
        [Order::HOLD, Order::buy(25), Order::buy(99)].map(Ok)
    );
    assert!(order_for(f64::NAN).is_err());
}

#[test]
fn a_window_needs_exactly_its_bars_and_moves_off_a_weekend() {
    let mut env = env_over(&[(10.0, 10.0); 7]);
    let reset =
        env.reset(&options(json!({"ticker": "X", "start": "2021-01-09", "steps": 2}))).unwrap();
    assert_eq!(
        (reset.observation.market.date.as_str(), reset.info.task_id.as_str()),
        ("2021-01-11", "custom")
    );
    assert_eq!(reset.observation.market.indicators.unwrap().sma20, None);
    let refusals = [
        (json!({"ticker": "X", "start": "2021-01-09", "steps": 3}), "steps: must be at most 2"),
        (
            json!({"ticker": "X", "start": "2021-01-01"}),
            "start: must be a date from 2021-01-04 to 2021-01-12",
        ),
        (json!({"ticker": "X", "start": "2021-01-13"}), "start: must be a date"),
        (json!({"ticker": "X", "start": "01/05/2021"}), "start: must be a date"),
        (json!({"ticker": "Y"}), "ticker: must be a stock in the dataset: X"),
        (json!({"start": "2021-01-05"}), "ticker: must be"),
        (json!({"split": "train"}), "split: has no tasks"),
        (json!({}), "task_id: there is no task \"task_easy\""),
    ];
    for (asked, expected) in refusals {
        let error = env.reset(&options(asked)).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
        assert_eq!(env.observation().unwrap(), reset.observation, "a refusal changes nothing");
    }
}

#[test]
fn price_history_keeps_the_last_252_closes() {
    let days: Vec<_> = (1..=300).map(|price| (f64::from(price), f64::from(price))).collect();
    let mut env = env_over(&days);
    env.reset(&options(json!({"ticker": "X", "steps": 300}))).unwrap();
    let last = (0..300).map(|_| env.step(Order::HOLD.into()).unwrap()).last().unwrap();
    assert_eq!(*last.observation.price_history, (49..=300).map(f64::from).collect::<Vec<_>>());
}

#[test]
fn a_step_before_any_reset_is_an_error() {
    assert_eq!(env_over(&DAYS).step(Order::HOLD.into()), Err(EnvError::NotStarted));
}

#[test]
fn a_version_1_snapshot_restores_and_a_doctored_one_does_not() {
    let snapshot = json!({
        "task_id": "custom", "current_step": 1, "total_steps": 3, "done": false, "cash": 9000.0,
        "position": 10, "portfolio_value": 10100.0, "action_history": [{"side": "buy", "quantity": 10}],
        "reward_history": [1.0], "episode_id": "e", "step_count": 1, "format_version": 1,
        "options": {"seed": 0, "ticker": "X", "steps": 3, "starting_cash": 10000.0, "fee_rate": 0.0,
                    "slippage": 0.0, "fill": "close", "drawdown_weight": 0.0},
    });
    let mut env = env_over(&DAYS);
    env.load_snapshot(&EnvironmentState::from_json(&snapshot).unwrap()).unwrap();
    let state = env.state();
    assert!(
        (state.reward_history[0] - 2.0 * 1.01_f64.ln()).abs() < 1e-12,
        "rewards are earned, not read"
    );

    let doctored = [
        ("cash", json!(9000.001)),
        ("position", json!(11)),
        ("current_step", json!(2)),
        ("action_history", json!(vec![json!({"side": "hold"}); 4])),
        ("task_id", json!("nope")),
        ("format_version", json!(2)),
    ];
    for (field, value) in doctored {
        let mut snapshot = snapshot.clone();
        snapshot[field] = value;
        let loaded = EnvironmentState::from_json(&snapshot)
            .map_err(Into::into)
            .and_then(|s| env.load_snapshot(&s));
        assert!(loaded.unwrap_err().to_string().starts_with(field), "{field}");
        assert_eq!(env.state(), state);
    }
}
