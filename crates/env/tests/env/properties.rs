//! What holds for every market, every set of terms and every policy.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use stocker_env::StockerEnv;
use stocker_schema::{
    EnvironmentState, Fill, MAX_QUANTITY, Order, ResetOptions, Side, TradeAction,
};

use crate::{env_over, info};

#[derive(Clone, Debug)]
struct Case {
    /// Each day's open and close.
    days: Vec<(f64, f64)>,
    actions: Vec<TradeAction>,
    options: ResetOptions,
}

impl Case {
    fn begin(&self) -> StockerEnv {
        let mut env = env_over(&self.days);
        env.reset(&self.options).unwrap();
        env
    }

    fn growth(&self, env: &StockerEnv) -> f64 {
        (env.episode().unwrap().value() / self.options.starting_cash.unwrap()).ln()
    }
}

fn action() -> impl Strategy<Value = TradeAction> {
    let quantity = prop_oneof![0..30_u64, 0..3000_u64, Just(MAX_QUANTITY)];
    let order = (prop::sample::select(&Side::ALL[..]), quantity);
    let weight = prop_oneof![Just(0.0), Just(1.0), 0.0..1.0];
    prop_oneof![
        order.prop_map(|(side, quantity)| Order { side, quantity }.into()),
        weight.prop_map(|target_weight| TradeAction::Weight { target_weight }),
    ]
}

/// Prices move by up to a factor of e^`swing`, overnight and again by day.
fn case(swing: f64) -> impl Strategy<Value = Case> {
    let or_zero = |most: f64| prop_oneof![Just(0.0), 0.0..most];
    let days = prop::collection::vec((-1.0..1.0_f64, -1.0..1.0_f64, action()), 1..25);
    let terms = (
        100.0..1e6,
        or_zero(0.1),
        or_zero(0.05),
        or_zero(2.0),
        prop::sample::select(&Fill::ALL[..]),
    );
    (0.5..500.0_f64, days, terms).prop_map(
        move |(mut price, days, (cash, fee, slippage, weight, fill))| {
            let mut moved = |by: f64| {
                price *= (swing * by).exp();
                price
            };
            let options = ResetOptions {
                ticker: Some("X".into()),
                steps: Some(days.len() as u64),
                starting_cash: Some(cash),
                fee_rate: Some(fee),
                slippage: Some(slippage),
                drawdown_weight: Some(weight),
                fill: Some(fill),
                ..ResetOptions::default()
            };
            let (days, actions) = days
                .into_iter()
                .map(|(night, day, action)| ((moved(night), moved(day)), action))
                .unzip();
            Case { days, actions, options }
        },
    )
}

fn any_case() -> impl Strategy<Value = Case> {
    prop_oneof![case(0.03), case(0.6)]
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn cash_and_position_never_go_negative(case in any_case()) {
        let (mut env, mut shares) = (case.begin(), 0_i128);
        for action in case.actions {
            let result = env.step(action).unwrap();
            let Order { side, quantity } = info(&result).filled;
            shares += if side == Side::Sell { -i128::from(quantity) } else { quantity.into() };
            prop_assert!(env.episode().unwrap().cash() >= 0.0);
            prop_assert_eq!(shares, i128::from(result.observation.position));
            let by_weight = matches!(action, TradeAction::Weight { .. });
            prop_assert!(!(by_weight && info(&result).rejected));
        }
    }

    #[test]
    fn at_flat_prices_wealth_changes_by_costs_alone(case in case(0.0)) {
        let mut env = case.begin();
        for action in &case.actions {
            let before = env.episode().unwrap().value();
            let result = env.step(*action).unwrap();
            let (after, info) = (env.episode().unwrap().value(), info(&result));
            prop_assert!((before - after - info.costs).abs() < 1e-4);
            prop_assert!(info.costs >= 0.0 && info.reward_breakdown.market_move.abs() < 1e-12);
        }
    }

    #[test]
    fn the_parts_add_up_to_the_reward_and_the_rewards_to_log_wealth(case in any_case()) {
        let (mut env, mut money) = (case.begin(), 0.0);
        for action in &case.actions {
            let result = env.step(*action).unwrap();
            let parts = info(&result).reward_breakdown;
            let total = parts.market_move + parts.fees + parts.slippage + parts.drawdown + parts.rejection + parts.clipping;
            prop_assert!((total - result.reward).abs() < 1e-12 && result.reward.abs() <= 1.0);
            prop_assert!([parts.fees, parts.slippage, parts.drawdown, parts.rejection].iter().all(|p| *p <= 0.0));
            money += parts.market_move + parts.fees + parts.slippage;
        }
        prop_assert!((money - 2.0 * case.growth(&env)).abs() < 1e-9);
    }

    #[test]
    fn a_rejected_order_never_earns_more_than_a_hold(case in any_case()) {
        let mut env = case.begin();
        for action in case.actions {
            let held = env.clone().step(Order::HOLD.into()).unwrap();
            let result = env.step(action).unwrap();
            if info(&result).rejected {
                prop_assert!(result.reward < held.reward || result.reward.abs() == 1.0 && result.reward == held.reward);
                prop_assert_eq!(result.observation, held.observation);
            }
        }
    }

    #[test]
    fn max_buy_is_the_largest_buy_that_fills(mut case in any_case()) {
        case.options.fill = Some(Fill::Close);
        let mut env = case.begin();
        for action in case.actions {
            let most = env.observation().unwrap().max_buy;
            let rejected = |quantity| info(&env.clone().step(Order::buy(quantity).into()).unwrap()).rejected;
            prop_assert_eq!([rejected(most), rejected(most + 1)], [false, true]);
            env.step(action).unwrap();
        }
    }

    #[test]
    fn no_policy_beats_the_bounds_of_the_score(case in any_case()) {
        let bounds = case.begin().episode().unwrap().bounds();
        let within = |env: &StockerEnv| (bounds.worst - 1e-9..=bounds.best + 1e-9).contains(&case.growth(env));
        let mut env = case.begin();
        for action in &case.actions {
            env.step(*action).unwrap();
        }
        prop_assert!(within(&env));
        // Random policies stay far inside, so the two that know tomorrow are tried as well.
        for wants_rises in [true, false] {
            let mut env = case.begin();
            let fills: Vec<_> = match case.options.fill.unwrap() {
                Fill::Close => case.days.iter().map(|day| day.1).collect(),
                Fill::NextOpen => case.days[1..].iter().map(|day| day.0).collect(),
            };
            for step in 0..case.days.len() {
                let price = |step: usize| *fills.get(step).unwrap_or(&case.days[case.days.len() - 1].1);
                let target_weight = f64::from((price(step + 1) > price(step)) == wants_rises);
                env.step(TradeAction::Weight { target_weight }).unwrap();
            }
            prop_assert!(within(&env), "{} is outside {bounds:?}", case.growth(&env));
        }
    }

    #[test]
    fn restore_and_continue_equals_never_stopping(case in any_case(), stop in any::<prop::sample::Index>()) {
        let (before, after) = case.actions.split_at(stop.index(case.actions.len() + 1));
        let mut original = case.begin();
        for action in before {
            original.step(*action).unwrap();
        }
        let text = serde_json::to_string(&original.state()).unwrap();
        let mut restored = env_over(&case.days);
        restored.load_snapshot(&EnvironmentState::from_json(&text.parse().unwrap()).unwrap()).unwrap();
        for action in after {
            prop_assert_eq!(restored.step(*action), original.step(*action));
        }
        prop_assert_eq!(restored.state(), original.state());
    }
}
