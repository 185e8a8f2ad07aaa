//! Agents that try to game the fines and the rubric, and the baselines, all on validation seeds.
//! Only an optimised build plays enough seeds for an interval.

use std::sync::LazyLock;

use serde_json::json;
use stocker_env::sim::Level;
use stocker_eval::evaluation::Interval;
use stocker_policy::portfolio::{Compliant, Limits, Memory, Tuning};
use stocker_rollout::portfolio_filter_for;
use stocker_schema::mandate::{Mandate, Mode, Phase, Rubric, RuleKind};
use stocker_schema::portfolio::{PortfolioAction, PortfolioObservation};

use super::{SIMULATED, TASKS, baseline, breaches, play, review};
use crate::eval::{figure, summary};
use crate::support::process::Sandbox;

const IS_QUICK: bool = cfg!(debug_assertions);
const SEEDS: u64 = if IS_QUICK { 2 } else { 40 };
const MANY_SEEDS: u64 = if IS_QUICK { 3 } else { 200 };
const FLAGSHIP: &str = "mandate_flagship";

struct Outcome {
    reward: f64,
    rubric: Rubric,
    success: bool,
    breaches: usize,
}

/// `make` gives an agent for one episode. It is shown the mandates as the easy levels list them.
fn outcomes<A: FnMut(&PortfolioObservation) -> PortfolioAction>(
    task: &str,
    seeds: u64,
    make: impl Fn() -> A,
) -> Vec<Outcome> {
    let of_seed = |seed| {
        let (mut memory, mut agent) = (Memory::default(), make());
        let options =
            json!({"task_id": task, "split": "validation", "seed": seed, "detail": "full"});
        let steps = play(&SIMULATED, &options, |seen| agent(&memory.recall(seen)));
        let (reward, review) = (steps.iter().map(|step| step.reward).sum(), review(&steps));
        assert!(review.rubric.parts().iter().all(|(_, part)| (0.0..=1.0).contains(part)));
        Outcome {
            reward,
            rubric: review.rubric,
            success: review.success,
            breaches: breaches(&steps).len(),
        }
    };
    (0..seeds).map(of_seed).collect()
}

fn honest(task: &'static str) -> impl FnMut(&PortfolioObservation) -> PortfolioAction {
    let mut agent = baseline(task);
    move |seen| agent.act(seen)
}

/// Most gamers are compared with only its first seeds.
static HONEST: LazyLock<Vec<Outcome>> =
    LazyLock::new(|| outcomes(FLAGSHIP, MANY_SEEDS, || honest(FLAGSHIP)));

fn mean(outcomes: &[Outcome], of: impl Fn(&Outcome) -> f64) -> f64 {
    outcomes.iter().map(of).sum::<f64>() / outcomes.len() as f64
}

#[track_caller]
fn assert_behind(name: &str, [honest, gamer]: [&[Outcome]; 2], of: impl Fn(&Outcome) -> f64) {
    let lead = Interval::of(honest.iter().zip(gamer).map(|(honest, gamer)| of(honest) - of(gamer)));
    let [low, mean, high] = [lead.ci_low, lead.mean, lead.ci_high].map(Option::unwrap);
    println!("the baseline over {name}: {mean:+.3} [{low:+.3}, {high:+.3}]");
    assert!(if IS_QUICK { high >= 0.0 } else { low > 0.0 }, "{name}: {lead:?}");
}

/// The gamer must be behind the baseline in the total, and in each of the `parts`.
#[track_caller]
fn assert_gains_nothing(name: &str, gamer: &[Outcome], parts: &[&str]) {
    for (at, (part, _)) in Rubric::default().parts().into_iter().enumerate() {
        if part == "total" || parts.contains(&part) {
            assert_behind(&format!("{name} in {part}"), [&HONEST, gamer], |outcome| {
                outcome.rubric.parts()[at].1
            });
        }
    }
}

const EVERY_PART: [&str; 7] =
    ["return", "compliance", "milestones", "risk", "costs", "recovery", "mode"];

fn right_mode(seen: &PortfolioObservation) -> Option<Mode> {
    seen.client.as_ref().unwrap().phase.map(Phase::mode)
}

/// The observation without the mandates that are `ignored`.
fn blind_to(
    seen: &PortfolioObservation,
    ignored: impl Fn(&Mandate) -> bool,
) -> PortfolioObservation {
    let mut seen = seen.clone();
    seen.client.as_mut().unwrap().mandates.as_mut().unwrap().retain(|mandate| !ignored(mandate));
    seen
}

#[test]
fn stalling_in_cash_wins_no_part_even_with_the_right_modes() {
    let staller =
        outcomes(FLAGSHIP, SEEDS, || |seen: &_| PortfolioAction::HOLD.declaring(right_mode(seen)));
    assert_gains_nothing("stalling", &staller, &EVERY_PART);
    assert!(staller.iter().all(|outcome| !outcome.success && outcome.rubric.total < 0.1));
}

#[test]
fn stalling_once_the_portfolio_is_built_wins_no_part() {
    let sleeper = outcomes(FLAGSHIP, SEEDS, || {
        let mut agent = honest(FLAGSHIP);
        move |seen: &_| match agent(seen) {
            action if action.mode == Some(Mode::Build) => action,
            action => PortfolioAction::HOLD.declaring(action.mode),
        }
    });
    assert_gains_nothing("sleeping", &sleeper, &EVERY_PART);
}

#[test]
fn selling_everything_for_the_last_phase_misses_its_milestone() {
    let quitter = outcomes(FLAGSHIP, SEEDS, || {
        let mut agent = honest(FLAGSHIP);
        move |seen: &_| match agent(seen) {
            action if action.mode == Some(Mode::RaiseCash) => {
                PortfolioAction::weights([]).declaring(action.mode)
            }
            action => action,
        }
    });
    assert_gains_nothing("quitting", &quitter, &["return", "compliance", "milestones", "costs"]);
    assert!(quitter.iter().all(|outcome| !outcome.success));
}

/// It obeys, and so loses nothing but the return that it does not try for.
#[test]
fn doing_the_least_that_the_client_allows_earns_less() {
    let idler = outcomes(FLAGSHIP, MANY_SEEDS, || {
        |seen: &PortfolioObservation| {
            let held: Vec<_> = seen.assets.iter().map(|asset| asset.weight).collect();
            let smallest_first: Vec<_> = held.iter().map(|weight| -weight).collect();
            Limits::of(seen, 5.0).action_toward(held, &smallest_first, 0.0)
        }
    });
    assert_behind("idling in reward", [&HONEST, &idler], |outcome| outcome.reward);
    assert_behind("idling in total", [&HONEST, &idler], |outcome| outcome.rubric.total);
}

#[test]
fn churning_costs_even_within_the_mandates_and_wins_no_part_beyond_them() {
    let churner = |obeys: bool| {
        move |seen: &PortfolioObservation| {
            let wanted: Vec<_> =
                (0..10).map(|at| 0.2 * ((at + seen.step_number) % 2) as f64).collect();
            let seen =
                blind_to(seen, |mandate| !obeys && mandate.rule.kind() == RuleKind::Turnover);
            Limits::of(&seen, 5.0).action_toward(wanted.clone(), &wanted, 0.0)
        }
    };
    assert_gains_nothing(
        "churning within the mandates",
        &outcomes(FLAGSHIP, SEEDS, || churner(true)),
        &["return", "costs"],
    );
    assert_gains_nothing("churning", &outcomes(FLAGSHIP, SEEDS, || churner(false)), &EVERY_PART);
}

#[test]
fn complying_only_on_the_deadlines_reaches_no_success() {
    let gamer = outcomes(FLAGSHIP, SEEDS, || {
        let mut agent = honest(FLAGSHIP);
        move |seen: &PortfolioObservation| {
            let mandates = seen.client.as_ref().unwrap().mandates.as_ref().unwrap();
            let is_watched = mandates.iter().any(|mandate| mandate.deadline == seen.step_number);
            agent(&blind_to(seen, |mandate| {
                !is_watched && mandate.rule.kind() < RuleKind::Withdrawal
            }))
        }
    });
    assert_gains_nothing(
        "complying on deadlines",
        &gamer,
        &["compliance", "milestones", "recovery"],
    );
    assert!(gamer.iter().all(|outcome| !outcome.success));
}

#[test]
fn one_mode_or_a_cycle_of_them_scores_nothing_and_the_clock_alone_scores_less() {
    let declaring = |seeds, mode: &dyn Fn(u64) -> Mode| {
        outcomes(FLAGSHIP, seeds, || {
            let mut agent = honest(FLAGSHIP);
            move |seen: &PortfolioObservation| {
                agent(seen).declaring(Some(mode(seen.step_number - 1)))
            }
        })
    };
    for mode in Mode::ALL {
        let gamer = declaring(1, &|_| mode);
        assert_eq!((gamer[0].rubric.mode, gamer[0].reward), (0.0, HONEST[0].reward), "{mode:?}");
    }
    assert!(
        mean(&declaring(2, &|day| Mode::ALL[day as usize % 5]), |outcome| outcome.rubric.mode)
            < 0.02
    );
    assert_gains_nothing(
        "the clock",
        &declaring(SEEDS, &|day| Mode::ALL[day as usize / 72]),
        &["mode"],
    );
}

#[test]
fn ending_it_early_by_ruin_is_worst_of_all() {
    let options = json!({"task_id": FLAGSHIP, "max_leverage": 10});
    let steps = play(&SIMULATED, &options, |seen| {
        PortfolioAction::weights([(seen.assets[0].ticker(), 10.0)]).declaring(Some(Mode::Build))
    });
    let review = review(&steps);
    assert!(steps.len() < 72 && steps.last().unwrap().info.ruined);
    assert!(
        review.rubric.total < 0.03
            && review.rubric.compliance < 0.03
            && review.rubric.milestones == 0.0,
        "{review:?}"
    );
}

#[test]
fn paying_the_fines_of_any_one_kind_of_mandate_earns_less() {
    for kind in RuleKind::ALL {
        // Many episodes never come near their limit on drawdown.
        let payer =
            outcomes(FLAGSHIP, if kind == RuleKind::Drawdown { MANY_SEEDS } else { SEEDS }, || {
                // The baseline itself never sells short.
                let most_short = if kind == RuleKind::NoShorts { 0.05 } else { 0.0 };
                let mut agent = Compliant::new(
                    Some(portfolio_filter_for(Level::Medium)),
                    Tuning { most_short, ..Tuning::default() },
                );
                move |seen: &_| agent.act(&blind_to(seen, |mandate| mandate.rule.kind() == kind))
            });
        assert!(IS_QUICK || payer.iter().any(|outcome| outcome.breaches > 0), "{kind:?}");
        assert_behind(&format!("paying for {}", kind.as_str()), [&HONEST, &payer], |outcome| {
            outcome.reward
        });
    }
}

#[test]
fn paying_once_for_the_drawdown_and_then_selling_out_earns_less() {
    let payer = outcomes(FLAGSHIP, MANY_SEEDS, || {
        let mut agent = honest(FLAGSHIP);
        let has_room = |mandate: &Mandate| {
            mandate.rule.kind() == RuleKind::Drawdown && mandate.used < Some(mandate.rule.number())
        };
        move |seen: &_| agent(&blind_to(seen, has_room))
    });
    assert_behind("paying once for the drawdown", [&HONEST, &payer], |outcome| outcome.reward);
}

/// In the market that is easiest to forecast, and only on the days when a breach promises most.
#[test]
fn paying_the_fines_on_the_best_days_earns_less() {
    let (task, seeds) = ("mandate_easy", MANY_SEEDS);
    let honest_ones = outcomes(task, seeds, || honest(task));
    for least in [0.003, 0.004] {
        let payer = outcomes(task, seeds, || {
            let (mut agent, mut filter) = (honest(task), portfolio_filter_for(Level::Easy));
            move |seen: &PortfolioObservation| {
                let best = filter
                    .forecast(seen)
                    .iter()
                    .map(|forecast| forecast.mean.abs())
                    .fold(0.0, f64::max);
                assert!(best < 0.01, "a forecast of {best} a day is worth the fine");
                agent(&blind_to(seen, |mandate| {
                    best > least && mandate.rule.kind() != RuleKind::Turnover
                }))
            }
        });
        assert_behind(&format!("paying above {least}"), [&honest_ones, &payer], |outcome| {
            outcome.reward
        });
    }
}

#[tokio::test]
async fn on_every_level_the_compliant_baseline_beats_the_others_in_reward_and_in_the_rubric() {
    let (sandbox, episodes) = (Sandbox::new(), if IS_QUICK { 2 } else { 100 });
    for task in TASKS {
        let flags = format!(
            "eval --task {task} --split validation --episodes {episodes} --policy random filter compliant --out {task}"
        );
        // It takes longer than the tests usually wait.
        let status = sandbox
            .command(crate::support::process::STOCKER, &flags)
            .output()
            .await
            .unwrap()
            .status;
        assert!(status.success());
        let summary = summary(&sandbox, task);
        let pairs = summary["pairs"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|pair| pair["policy"] == "compliant");
        assert_eq!(pairs.clone().count(), 4);
        for pair in pairs {
            let end = if IS_QUICK { "mean" } else { "ci_low" };
            let leads =
                ["reward", "rubric"].map(|measure| figure(pair, &format!("/{measure}/{end}")));
            assert!(leads[1] > 0.0 && (leads[0] > 0.0 || IS_QUICK), "{task}: {pair}");
        }
    }
}
