//! Every drawn episode can be completed without a breach, by an agent that sees only its observations.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use stocker_policy::portfolio::{Limits, Memory};
use stocker_schema::mandate::Rule;

use super::{SIMULATED, Step, TASKS, breaches, dataset_of, play, review};

const CASES: u32 = if cfg!(debug_assertions) { 48 } else { 1500 };
const DAYS: usize = 110;

fn terms() -> impl Strategy<Value = Value> {
    let maybe = |most: f64| prop_oneof![Just(0.0), 0.0..most];
    let costs = (maybe(0.002), maybe(0.001), maybe(0.01), maybe(4e-5), maybe(0.5));
    let sizes = (prop_oneof![Just(1.0), 1.0..3.0], prop_oneof![Just(1e4), 1.0..1e6]);
    (costs, any::<[bool; 3]>(), sizes, any::<u64>()).prop_map(|(costs, [shorts, at_close, mask], (leverage, cash), seed)| {
        json!({
            "fee_rate": costs.0, "slippage": costs.1, "fee_per_share": costs.2, "min_fee": costs.3 * cash,
            "borrow_rate": costs.4, "shorts": shorts, "fill": if at_close { "close" } else { "next_open" },
            "mask": mask, "max_leverage": leverage, "starting_cash": cash, "seed": seed,
        })
    })
}

/// Prices that jump, with halts, and with a delisting if its last bar comes early.
fn wild_prices() -> impl Strategy<Value = Vec<[f64; 2]>> {
    let day = (0.9..1.11, 0.9..1.11, prop::bool::weighted(0.15));
    (prop::collection::vec(day, DAYS), 1..3 * DAYS).prop_map(|(days, last)| {
        let (mut price, mut is_halted) = (100.0, false);
        let bar = |(at, (night, day, switches)): (usize, (f64, f64, bool))| {
            let open = price * night;
            (price, is_halted) = (open * day, at > 0 && is_halted != switches);
            [open, if is_halted || at > last { f64::NAN } else { price }]
        };
        days.into_iter().enumerate().map(bar).collect()
    })
}

/// Plays an agent that wants other weights every day, and goes as far toward them as its mandates let it.
fn restless(catalog: &std::sync::Arc<stocker_env::Catalog>, options: &Value) -> Vec<Step> {
    let mut memory = Memory::default();
    play(catalog, options, |seen| {
        let seen = memory.recall(seen);
        let wish = |at: usize| {
            1.3 * ((seen.step_number as usize * 7 + at * at * 3 + at) as f64).sin() + 0.5
        };
        let wanted: Vec<_> =
            (0..seen.assets.len()).map(|at| wish(at) / seen.assets.len() as f64).collect();
        Limits::of(&seen, 0.0).action_toward(wanted.clone(), &wanted, 0.0)
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: CASES, rng_seed: RngSeed::Fixed(20), failure_persistence: None, max_shrink_iters: 0, ..ProptestConfig::default()
    })]

    #[test]
    fn every_drawn_episode_can_be_completed_without_a_breach(
        mut options in terms(), level in 0..4_usize, assets in prop_oneof![Just(10), 1..25], steps in prop::option::of(105..200),
    ) {
        (options["task_id"], options["assets"], options["steps"]) = (json!(TASKS[level]), json!(assets), json!(steps));
        let steps = restless(&SIMULATED, &options);
        prop_assert_eq!(breaches(&steps), []);
        prop_assert!(review(&steps).success);
        let unpaid = steps.last().unwrap().mandates.iter().find(|mandate| matches!(mandate.rule, Rule::Withdrawal { .. }));
        prop_assert_eq!(unpaid, None);
    }

    #[test]
    fn so_can_every_drawn_episode_on_real_prices_with_halts_and_delistings(
        mut options in terms(), level in 0..4_usize, prices in prop::collection::vec(wild_prices(), 1..9),
    ) {
        let tickers: Vec<_> = ('A'..).take(prices.len()).collect();
        (options["task_id"], options["tickers"], options["steps"]) = (json!("portfolio"), json!(tickers), json!(DAYS));
        options["mandate"] = json!(TASKS[level].trim_start_matches("mandate_"));
        let steps = restless(&dataset_of(prices), &options);
        prop_assert_eq!(breaches(&steps), []);
        // A short in a stock that is halted for weeks can ruin any agent.
        prop_assert!(review(&steps).success || steps.last().unwrap().info.ruined);
    }
}
