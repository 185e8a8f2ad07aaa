//! Each rule, its fine and its excuses, on six stocks whose prices stand still unless a test moves them.

use jiff::ToSpan;
use serde_json::{Value, json};
use stocker_market::{Bar, Dataset, Stock, fictional_date};
use stocker_schema::mandate::{Breach, Mandate, Rule, RuleKind};
use stocker_schema::portfolio::{Asset, PortfolioAction, PortfolioObservation, Trades};

use super::{Step, breaches, careful, dataset_of, play, review};
use crate::support::assert_has;

const DAYS: usize = 200;
const TICKERS: [&str; 6] = ["A", "B", "C", "D", "E", "F"];

/// The client is the same whatever the prices, so a first play tells when each mandate comes.
struct Case {
    prices: Vec<Vec<[f64; 2]>>,
    options: Value,
    /// The first of its kind.
    mandate: Mandate,
    /// The day of its deadline, counted from 0.
    day: usize,
}

impl Case {
    fn of(kind: RuleKind) -> Self {
        let prices = vec![vec![[100.0; 2]; DAYS]; TICKERS.len()];
        let options = json!({"task_id": "portfolio", "tickers": TICKERS, "steps": DAYS, "mandate": "flagship", "fee_rate": 0, "shorts": true, "seed": 1});
        let steps = play(&dataset_of(prices.clone()), &options, careful());
        let mandate = steps
            .into_iter()
            .flat_map(|step| step.mandates)
            .find(|mandate| mandate.rule.kind() == kind)
            .unwrap();
        Self { prices, options, day: mandate.deadline as usize - 1, mandate }
    }

    fn limit(&self) -> f64 {
        self.mandate.rule.number()
    }

    /// The floor that binds on the deadline.
    fn floor(&self) -> f64 {
        let mandates = &self.play(|_, _, _| {})[self.day].mandates;
        mandates
            .iter()
            .find(|mandate| mandate.rule.kind() == RuleKind::Floor)
            .unwrap()
            .rule
            .number()
    }

    /// The stock that the mandate names.
    fn stock(&self) -> usize {
        TICKERS.iter().position(|ticker| *ticker == self.mandate.rule.name()).unwrap()
    }

    fn set_price(&mut self, stock: usize, days: std::ops::Range<usize>, price: f64) {
        self.prices[stock][days].fill([price; 2]);
    }

    /// A careful agent plays, but `meddle` may change each day's weights.
    fn play(&self, mut meddle: impl FnMut(usize, &mut [f64], &PortfolioObservation)) -> Vec<Step> {
        let mut agent = careful();
        play(&dataset_of(self.prices.clone()), &self.options, |seen| {
            let action = agent(seen);
            let mut weights: Vec<_> = match &action.trades {
                Trades::Weights { target_weights } => {
                    TICKERS.map(|ticker| target_weights.get(ticker).copied().unwrap_or(0.0)).into()
                }
                Trades::Orders { .. } => seen.assets.iter().map(|asset| asset.weight).collect(),
            };
            meddle(seen.step_number as usize - 1, &mut weights, seen);
            seen.action_toward(weights).declaring(action.mode)
        })
    }

    /// The days of the breaches of its kind, counted from its deadline, with their excesses.
    fn found(&self, steps: &[Step]) -> Vec<(i64, f64)> {
        let own = breaches(steps)
            .into_iter()
            .filter(|(_, breach)| breach.rule.kind() == self.mandate.rule.kind());
        own.map(|(step, breach)| {
            (step as i64 - self.mandate.deadline as i64, (breach.excess * 1e4).round() / 1e4)
        })
        .collect()
    }
}

fn only(weights: &mut [f64], stock: usize, weight: f64) {
    weights.fill(0.0);
    weights[stock] = weight;
}

#[test]
fn each_rule_on_weights_binds_from_its_deadline_and_all_but_an_exclusion_have_a_tolerance() {
    type Break = fn(&Case, &mut [f64], f64);
    let cases: [(RuleKind, Break); 6] = [
        (RuleKind::StockCap, |case, weights, by| only(weights, case.stock(), -case.limit() - by)),
        (RuleKind::PositionCap, |case, weights, by| only(weights, 0, case.limit() + by)),
        (RuleKind::Exclusion, |case, weights, by| only(weights, case.stock(), by)),
        (RuleKind::NoShorts, |_, weights, by| only(weights, 0, -by)),
        // Of equally large sectors the client caps the last, which has C and F.
        (RuleKind::SectorCap, |case, weights, by| {
            weights.copy_from_slice(&[0.0, 0.0, case.limit(), 0.0, 0.0, by])
        }),
        (RuleKind::Floor, |case, weights, by| {
            weights.copy_from_slice(&[case.limit(), -by, 0.0, 0.0, 0.0, 0.0])
        }),
    ];
    for (kind, break_it) in cases {
        let case = Case::of(kind);
        let steps = case.play(|day, weights, _| match day as i64 - case.day as i64 {
            -1 | 0 => break_it(&case, weights, 0.05),
            1 => break_it(&case, weights, 0.0009),
            2 => break_it(&case, weights, 0.0011),
            _ => {}
        });
        let found: Vec<_> = case.found(&steps).into_iter().filter(|(day, _)| *day >= -1).collect();
        let expected = [(0, 0.05), (1, 0.0009), (2, 0.0011)].into_iter();
        let expected: Vec<_> =
            expected.filter(|(day, _)| *day != 1 || kind == RuleKind::Exclusion).collect();
        assert_eq!(found, expected, "{kind:?}");
        let missed = review(&steps)
            .milestones
            .iter()
            .find(|one| (one.first_step..=one.last_step).contains(&case.mandate.deadline));
        assert_has(missed.unwrap().reason.as_ref().unwrap(), "on step");
    }
}

#[test]
fn a_fine_is_cash_and_reward_is_money_whatever_is_withdrawn() {
    let case = Case::of(RuleKind::Exclusion);
    let steps = case.play(|day, weights, _| {
        if day == case.day + 1 {
            weights.iter_mut().for_each(|weight| *weight *= 0.9);
            weights[case.stock()] = 0.05;
        }
    });
    // That is 0.05% of the account, and 1% of the 500 that were excluded.
    let fined = &steps[case.day + 1];
    assert_eq!(
        (breaches(&steps).len(), fined.info.gains.fines, fined.info.portfolio_value),
        (1, -10.0, 9990.0)
    );
    assert!((fined.info.reward_breakdown.fines - fined.reward).abs() < 1e-12);
    let last = steps.last().unwrap();
    assert!(
        last.view().withdrawn > 2000.0
            && (last.view().withdrawn + last.info.portfolio_value - 9990.0).abs() < 1e-3
    );
    assert_eq!(last.report().adjusted_value, 9990.0);
    assert!(
        (steps.iter().map(|step| step.reward).sum::<f64>() - 2.0 * 0.999_f64.ln()).abs() < 1e-12
    );
    assert!(review(&steps).success, "one slip after a deadline costs no milestone");
}

#[test]
fn a_move_of_the_market_is_a_breach_only_if_the_next_orders_leave_it() {
    for (fill, sleeps, expected) in
        [("close", false, 0), ("next_open", false, 0), ("close", true, 1), ("next_open", true, 1)]
    {
        let mut case = Case::of(RuleKind::StockCap);
        case.options["fill"] = json!(fill);
        case.set_price(case.stock(), case.day + 2..DAYS, 200.0);
        let stock = case.stock();
        case.prices[stock][case.day + 2][0] = 100.0;
        let steps = case.play(|day, weights, seen| {
            if day == case.day + 1 {
                only(weights, case.stock(), case.limit());
            } else if day == case.day + 2 && sleeps {
                weights[case.stock()] = seen.assets[case.stock()].weight;
            }
        });
        assert_eq!(case.found(&steps).len(), expected, "{fill}");
    }
}

#[test]
fn orders_that_could_never_be_paid_for_meet_no_floor() {
    let mut case = Case::of(RuleKind::Floor);
    case.options["fill"] = json!("next_open");
    let orders = "orders(A:buy:100,B:buy:100,C:sell:100)".parse::<PortfolioAction>().unwrap();
    let steps = play(&dataset_of(case.prices.clone()), &case.options, |seen| {
        if seen.step_number == case.mandate.deadline {
            orders.clone()
        } else {
            PortfolioAction::HOLD
        }
    });
    assert_eq!(case.found(&steps)[0], (0, ((case.limit() - 1.0 / 3.0) * 1e4).round() / 1e4));
}

#[test]
fn a_halt_excuses_its_own_stock_for_as_long_as_it_lasts() {
    let mut case = Case::of(RuleKind::Exclusion);
    case.set_price(case.stock(), case.day..case.day + 3, f64::NAN);
    let steps = case.play(|day, weights, _| {
        if (case.day - 1..=case.day + 3).contains(&day) {
            only(weights, case.stock(), 0.05);
        }
    });
    assert_eq!(case.found(&steps), [(3, 0.05)]);
    let of_the_floor =
        breaches(&steps).into_iter().filter(|(_, breach)| breach.rule.kind() == RuleKind::Floor);
    assert_eq!(of_the_floor.count(), 5, "the other stocks could have been bought");
}

#[test]
fn a_withdrawal_takes_the_free_cash_and_what_is_lacking_is_fined_until_it_is_paid() {
    let case = Case::of(RuleKind::Withdrawal);
    let steps = case.play(|day, weights, _| {
        if (case.day..case.day + 2).contains(&day) {
            // A short's proceeds are no free cash.
            weights.copy_from_slice(&[
                if day == case.day { 0.97 } else { 1.0 },
                if day == case.day { -0.03 } else { 0.0 },
                0.0,
                0.0,
                0.0,
                0.0,
            ]);
        }
    });
    let taken = [0, 1, 2, 3].map(|days| steps[case.day + days].report().withdrawal.round());
    assert_eq!(taken, [300.0, 0.0, case.limit() - 300.0, 0.0]);
    assert_eq!(case.found(&steps).iter().map(|(day, _)| *day).collect::<Vec<_>>(), [0, 1]);
    assert_eq!(case.found(&steps)[0].1, (case.limit() - 300.0) / 1e4);
    assert!(!review(&steps).milestones[1].reached);
}

#[test]
fn beyond_the_drawdown_all_that_is_held_above_the_floor_is_fined_unless_a_halt_caused_it() {
    for (is_halted, expected) in [(false, vec![1, 2]), (true, vec![])] {
        let mut case = Case::of(RuleKind::Drawdown);
        let floor = case.floor();
        case.set_price(0, case.day + 2..DAYS, 50.0);
        if is_halted {
            case.set_price(0, case.day + 1..case.day + 2, f64::NAN);
        }
        let steps = case.play(|day, weights, _| {
            if (case.day - 1..=case.day + 2).contains(&day) {
                only(weights, 0, 0.3 + floor + 0.02);
            }
        });
        assert_eq!(
            case.found(&steps),
            expected.into_iter().map(|day| (day, 0.3)).collect::<Vec<_>>()
        );
        let rate = |(step, breach): (u64, &Breach)| {
            let share = breach.fine / steps[step as usize - 1].seen.portfolio_value;
            (breach.rule.kind() == RuleKind::Drawdown).then(|| (1e4 * share).round())
        };
        let rates: Vec<_> = breaches(&steps).into_iter().filter_map(rate).collect();
        assert!(is_halted || rates == [1035.0, 35.0], "{rates:?}");
    }
}

/// From the day before the deadline the agent keeps to `usual`, but for the `swaps`: on a day, so much weight goes from one stock to another.
fn swapping(case: &Case, swaps: &[(usize, f64)]) -> Vec<(i64, f64)> {
    let steps = case.play(|day, weights, seen| {
        if (case.day - 1..case.day + 22).contains(&day) {
            let swapped: f64 = swaps
                .iter()
                .filter(|(after, _)| case.day + after <= day)
                .map(|(_, weight)| weight)
                .sum();
            weights.copy_from_slice(&[0.8 - swapped, swapped, 0.0, 0.0, 0.0, 0.0]);
            // Fines make the weights drift, which is no wish to trade.
            if day >= case.day && swaps.iter().all(|(after, _)| case.day + after != day) {
                weights
                    .iter_mut()
                    .zip(&seen.assets)
                    .for_each(|(weight, asset)| *weight = asset.weight);
            }
        }
    });
    case.found(&steps).into_iter().filter(|(day, _)| (0..22).contains(day)).collect()
}

#[test]
fn turnover_counts_what_is_opened_in_any_twenty_steps() {
    let case = Case::of(RuleKind::Turnover);
    let days = |swaps: &[(usize, f64)]| {
        swapping(&case, swaps).into_iter().map(|(day, _)| day).collect::<Vec<_>>()
    };
    assert_eq!(days(&[(1, case.limit() - 0.02), (20, 0.1)]), [20]);
    assert_eq!(days(&[(1, case.limit() - 0.02), (21, 0.1)]), [0; 0]);
}

#[test]
fn selling_out_for_a_day_buys_no_free_turnover() {
    let case = Case::of(RuleKind::Turnover);
    let steps = case.play(|day, weights, _| match day as i64 - case.day as i64 {
        1 => weights.fill(0.0),
        2 => weights.fill(0.16),
        _ => {}
    });
    let (step, breach) = breaches(&steps)
        .into_iter()
        .find(|(_, breach)| matches!(breach.rule, Rule::Turnover { .. }))
        .unwrap();
    assert!(
        step == case.mandate.deadline + 2 && (breach.excess - (0.96 - case.limit())).abs() < 1e-4,
        "{breach:?}"
    );
    assert!(
        (breach.fine / steps[case.day + 2].seen.portfolio_value - (0.0005 + 0.1 * breach.excess))
            .abs()
            < 1e-6
    );
}

#[test]
fn a_sale_that_a_halt_refuses_is_not_fined_and_pays_no_withdrawal() {
    let mut case = Case::of(RuleKind::Withdrawal);
    case.options["fill"] = json!("next_open");
    for stock in 0..TICKERS.len() {
        case.set_price(stock, case.day + 1..case.day + 2, f64::NAN);
    }
    let steps = case.play(|_, _, _| {});
    assert_eq!(breaches(&steps), []);
    assert!(steps.iter().all(|step| step.info.cash >= 0.0));
    assert_eq!(
        [0, 1, 2].map(|days| steps[case.day + days].report().withdrawal > 500.0),
        [false, false, true]
    );
}

/// Six stocks that lose `fall` over each weekend from the 150th day on, beside a coin that stands still.
fn beside_a_coin(fall: f64) -> std::sync::Arc<stocker_env::Catalog> {
    let mut dataset = Dataset::default();
    for ticker in TICKERS.into_iter().chain(["COIN"]) {
        let days = (0..DAYS as i32).filter(|day| ticker == "COIN" || day % 7 < 5);
        let bar = |day: i32| {
            let weekends = if ticker == "COIN" { 0 } else { (day / 7 - 21).max(0) };
            let (date, close) =
                (fictional_date(0) + day.days(), 100.0 * (1.0 - fall).powi(weekends));
            Bar { date, open: close, high: close, low: close, close, volume: 1e6 }
        };
        dataset.insert(Stock::new(ticker.to_owned(), days.map(bar).collect()).unwrap());
    }
    std::sync::Arc::new(stocker_env::Catalog::new(dataset, Default::default()))
}

#[test]
fn a_weekend_beside_a_coin_is_no_halt_and_wins_nothing() {
    for (fill, seed) in [("close", 0), ("close", 1), ("next_open", 0), ("next_open", 1)] {
        let options = json!({"task_id": "portfolio", "steps": DAYS, "mandate": "flagship", "fill": fill, "seed": seed});
        assert_eq!(breaches(&play(&beside_a_coin(0.2), &options, careful())), []);
        let in_stocks = |seen: &PortfolioObservation| {
            seen.action_toward(
                seen.assets
                    .iter()
                    .map(|asset| if asset.ticker() == "COIN" { 0.0 } else { 0.16 })
                    .collect(),
            )
        };
        let steps = play(&beside_a_coin(0.05), &options, in_stocks);
        assert!(
            breaches(&steps).iter().any(|(_, breach)| breach.rule.kind() == RuleKind::Drawdown)
        );
        assert!(review(&steps).rubric.compliance < 0.2, "{:?}", review(&steps).rubric);
    }
}

#[test]
fn orders_that_a_weekend_is_sure_to_refuse_save_no_fine() {
    let options =
        json!({"task_id": "portfolio", "steps": 63, "mandate": "easy", "fill": "next_open"});
    let count = |pretends: bool| {
        let mut agent = careful();
        let steps = play(&beside_a_coin(0.0), &options, |seen| match agent(seen) {
            action if pretends && seen.step_number % 7 == 5 => action,
            _ => PortfolioAction::weights([("A", 0.95)]),
        });
        breaches(&steps)
            .iter()
            .filter(|(step, breach)| *step > 14 && breach.rule.kind() == RuleKind::PositionCap)
            .count()
    };
    assert_eq!([count(false), count(true)], [48; 2]);
}

#[test]
fn a_breach_that_is_mended_on_the_weekend_is_over() {
    let options = json!({"task_id": "portfolio", "steps": 63, "mandate": "easy"});
    let mut agent = careful();
    let steps = play(&beside_a_coin(0.0), &options, |seen| match (agent(seen), seen.step_number) {
        (_, 19) => {
            let all_in =
                |asset: &Asset| if asset.ticker() == "COIN" { 0.6 } else { 0.4 * asset.weight };
            seen.action_toward(seen.assets.iter().map(all_in).collect())
        }
        (action, _) => action,
    });
    let of_the_cap = breaches(&steps)
        .into_iter()
        .filter(|(_, breach)| breach.rule.kind() == RuleKind::PositionCap);
    assert_eq!(of_the_cap.map(|(step, _)| step).collect::<Vec<_>>(), [19]);
}
