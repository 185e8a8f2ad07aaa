//! What the client says, what an agent is shown of it, and the disruptions.

use std::collections::BTreeSet;

use serde_json::json;
use stocker_market::sim::portfolio::{Source, Upsets, generate_with};
use stocker_market::sim::{Level, WARM_UP};
use stocker_policy::portfolio::Memory;
use stocker_policy::tone;
use stocker_schema::mandate::{DisruptionKind, Mandate, Phase, Rule, RuleKind, Sender};
use stocker_schema::portfolio::{
    Asset, Event, FillStatus, Listing, PortfolioAction, PortfolioProtocol,
};
use stocker_schema::read_snapshot;

use super::{SIMULATED, Step, TASKS, baseline, careful, dataset_of, open, play, review};
use crate::support::assert_has;

fn episode(task: &str, seed: u64) -> Vec<Step> {
    play(&SIMULATED, &json!({"task_id": task, "seed": seed}), careful())
}

#[test]
fn the_levels_grow_toward_the_flagship_and_only_the_easy_ones_list_their_mandates() {
    for ((task, length), phases) in TASKS.into_iter().zip([60, 120, 240, 360]).zip(2..) {
        let steps = episode(task, 1);
        let milestones = &review(&steps).milestones;
        assert_eq!(steps.len(), length);
        assert_eq!(
            milestones.iter().map(|one| one.phase).collect::<Vec<_>>(),
            Phase::ALL[..phases]
        );
        for step in &steps {
            let is_listed = phases < 4;
            assert_eq!(
                (step.view().mandates.is_some(), step.view().phase.is_some()),
                (is_listed, is_listed)
            );
            assert_eq!(step.report().review.is_some(), step.seen.step_number == length as u64);
        }
        let shown = |step: &&Step| step.view().messages.iter().any(|message| message.step == 1);
        assert_eq!(steps.iter().filter(shown).count(), 5);
    }
}

#[test]
fn the_messages_alone_tell_every_mandate_that_stands() {
    let (mut kinds, mut texts, mut amended) = (BTreeSet::new(), Vec::new(), 0);
    for seed in 0..6 {
        let (mut memory, steps) = (Memory::default(), episode("mandate_flagship", seed));
        for step in &steps {
            let recalled = memory.recall(&step.seen).into_owned().client.unwrap().mandates.unwrap();
            let recalled: Vec<_> =
                recalled.into_iter().map(|mandate| Mandate { used: None, ..mandate }).collect();
            assert_eq!(recalled, step.mandates);
            let new = step.mandates.iter().filter(|mandate| mandate.given == step.seen.step_number);
            kinds.extend(new.clone().map(|mandate| mandate.rule.kind()));
            texts.extend(new.map(|mandate| mandate.text.clone()));
            amended += step
                .mandates
                .iter()
                .filter(|mandate| mandate.until == Some(step.seen.step_number))
                .count();
        }
    }
    assert!(kinds.into_iter().eq(RuleKind::ALL) && amended >= 6, "{amended}");
    assert!(texts.iter().collect::<BTreeSet<_>>().len() > texts.len() * 9 / 10);
}

/// The client excuses a floor that there is no room for, and should never have to without a halt.
#[test]
fn a_drawn_floor_can_be_met_as_it_is_worded() {
    for (seed, assets) in (0..40).zip([1, 1, 2, 4, 10].into_iter().cycle()) {
        let options = json!({"task_id": "portfolio_null", "mandate": "flagship", "steps": 120, "seed": seed, "assets": assets});
        for step in play(&SIMULATED, &options, careful()) {
            let binding =
                step.mandates.iter().filter(|mandate| mandate.binds_on(step.seen.step_number));
            let floor = binding
                .filter(|mandate| mandate.rule.kind() == RuleKind::Floor)
                .map(|floor| floor.rule.number());
            let bought: f64 = step
                .info
                .fills
                .iter()
                .map(|fill| {
                    fill.quantity
                        * fill.price.unwrap_or(0.0)
                        * if fill.side.as_str() == "buy" { 1.0 } else { -1.0 }
                })
                .sum();
            let net = 1.0 + (bought - step.seen.cash) / step.seen.portfolio_value;
            assert!(
                step.seen.step_number == 120 || net > floor.sum::<f64>() - 0.001,
                "seed {seed}"
            );
        }
    }
}

#[test]
fn each_disruption_does_what_its_notice_says() {
    // It is short of every stock that it may be, whatever the client says.
    let options = json!({"task_id": "mandate_hard", "seed": 3, "steps": 100, "detail": "full"});
    let steps = play(&SIMULATED, &options, |seen| seen.action_toward(vec![-0.01; 10]));
    let disruptions = &review(&steps).disruptions;
    assert_eq!(disruptions.iter().map(|one| one.kind.as_str()).collect::<BTreeSet<_>>().len(), 5);
    for disruption in disruptions {
        let (first, last) = (disruption.first_step as usize - 1, disruption.last_step as usize - 1);
        let Some(ticker) = disruption.tickers.first() else { continue };
        let asset = |day: usize| -> &Asset {
            steps[day].seen.assets.iter().find(|asset| asset.ticker() == ticker).unwrap()
        };
        let mut notices =
            steps[first].view().messages.iter().filter(|message| message.sender == Sender::Broker);
        assert!(
            notices
                .any(|message| message.step == disruption.first_step
                    && message.text.contains(ticker))
        );
        let ends = [first - 1, first, last, last + 1];
        let during = [false, true, true, false];
        match disruption.kind {
            DisruptionKind::Halt => {
                assert_eq!(ends.map(|day| asset(day).status == Listing::Halted), during)
            }
            DisruptionKind::Gap => {
                assert!(asset(first).view().unwrap().attention.overnight_gap.unwrap().abs() > 0.06);
            }
            DisruptionKind::StaleFeed => {
                assert_eq!(ends.map(|day| asset(day).stale), during);
                let [old, stale] = [first - 1, last].map(|day| asset(day).view().unwrap());
                assert_eq!(
                    (&old.date, &old.headlines, old.trailing.return_1d),
                    (&stale.date, &stale.headlines, asset(last).return_1d)
                );
                let worth = asset(last).position * stale.price / steps[last].seen.portfolio_value;
                assert!(stale.price != old.price && (worth - asset(last).weight).abs() < 1e-6);
            }
            _ => {
                assert_eq!(ends.map(|day| asset(day).recalled), during);
                assert!(
                    matches!(&steps[first - 1].info.events[..], [Event::BuyIn { fills }] if fills.len() == 5)
                );
                assert!(
                    asset(first - 1).position < 0.0
                        && asset(last + 1).position == 0.0
                        && asset(last + 2).position < 0.0
                );
                let refused =
                    steps[last].info.fills.iter().find(|fill| fill.ticker == *ticker).unwrap();
                assert_eq!(refused.status, FillStatus::Refused);
                assert_has(refused.reason.as_ref().unwrap(), "recalled");
            }
        }
    }
}

#[test]
fn news_that_misleads_points_away_from_the_next_return() {
    let agreement = |misleading| {
        let stocks = generate_with(
            Level::Easy,
            0.into(),
            60,
            400,
            &Upsets { misleading, ..Upsets::default() },
        )
        .1;
        let of_stock = |stock: &std::sync::Arc<stocker_market::Stock>| {
            let news = stock
                .news
                .all()
                .iter()
                .map(|row| (stock.index_from(row.date), tone(&row.item.headline)));
            let bars = stock.bars();
            let news = news.filter(|(at, _)| (WARM_UP..bars.len() - 10).contains(at));
            news.map(|(at, tone)| tone * (bars[at + 10].close / bars[at].close).ln()).sum::<f64>()
        };
        stocks.iter().map(of_stock).sum::<f64>()
    };
    let (usual, misled) = (agreement(None), agreement(Some((Source::News, 0..400))));
    assert!(usual > 0.0 && misled < -usual / 2.0, "{usual} {misled}");
}

#[test]
fn a_gap_is_as_often_up_as_down_and_no_two_levels_share_a_market() {
    let is_down = |seed: &u64| {
        let steps = play(
            &SIMULATED,
            &json!({"task_id": "mandate_hard", "seed": seed, "steps": 84, "assets": 1}),
            |_| PortfolioAction::HOLD,
        );
        steps
            .iter()
            .flat_map(|step| &step.view().messages)
            .any(|message| message.text.contains("opened far below"))
    };
    assert!((20..=40).contains(&(0..60).filter(is_down).count()));
    let first_ticker = |task: &&str| {
        open(&SIMULATED, &json!({"task_id": task})).unwrap().observation().unwrap().assets[0]
            .ticker()
            .to_owned()
    };
    assert_eq!(
        TASKS
            .iter()
            .chain(&["portfolio_easy", "portfolio_medium"])
            .map(first_ticker)
            .collect::<BTreeSet<_>>()
            .len(),
        6
    );
}

#[test]
fn without_its_client_a_mandate_task_has_the_same_prices() {
    let prices = |mandate| {
        let steps = play(
            &SIMULATED,
            &json!({"task_id": "mandate_hard", "steps": 84, "mandate": mandate}),
            |_| PortfolioAction::HOLD,
        );
        assert_eq!(json!(steps[0].seen).get("messages").is_some(), mandate == "hard");
        steps.iter().flat_map(|step| step.seen.assets.iter().map(Asset::price)).collect::<Vec<_>>()
    };
    assert_eq!(prices("none"), prices("hard"));
}

#[test]
fn on_real_prices_nothing_is_altered_and_nothing_later_changes_what_is_shown() {
    let price = |stock: usize, day: usize| 50.0 + ((stock * 31 + day * day) % 17) as f64;
    let shown = |later: f64| {
        let prices = (0..5).map(|stock| {
            (0..110)
                .map(|day| [price(stock, day) * if day > 80 { later } else { 1.0 }; 2])
                .collect()
        });
        let options = json!({"task_id": "portfolio", "tickers": ["A", "B", "C", "D", "E"], "steps": 110, "mandate": "flagship", "shorts": true});
        play(&dataset_of(prices.collect()), &options, careful())
    };
    let (first, second) = (shown(1.0), shown(0.5));
    for (day, (first, second)) in first.iter().zip(&second).enumerate() {
        assert_eq!(first.seen == second.seen, day <= 80);
        assert!(
            first
                .seen
                .assets
                .iter()
                .enumerate()
                .all(|(stock, asset)| asset.tradable && asset.price() == price(stock, day))
        );
        assert!(first.view().messages.iter().all(|message| message.source == "simulated"));
    }
    let kinds: BTreeSet<_> =
        review(&first).disruptions.iter().map(|one| one.kind.as_str()).collect();
    assert_eq!(kinds, ["recall", "stale_feed"].into());
}

#[test]
fn under_a_mask_the_client_names_no_true_stock_and_no_sector() {
    let options =
        json!({"task_id": "portfolio", "steps": 110, "mandate": "flagship", "mask": true});
    let steps = play(&dataset_of(vec![vec![[9.0; 2]; 110]; 5]), &options, careful());
    let named = steps
        .iter()
        .flat_map(|step| &step.mandates)
        .map(|mandate| mandate.rule.name())
        .filter(|name| !name.is_empty());
    let named: BTreeSet<_> = named.collect();
    assert!(named.len() == 3 && named.iter().all(|name| name.starts_with("STOCK-")), "{named:?}");
}

#[test]
fn a_snapshot_in_mid_flagship_restores_whole() {
    let options =
        json!({"task_id": "mandate_flagship", "seed": 5, "detail": "full", "fill": "next_open"});
    let mut agent = baseline("mandate_flagship");
    // It sleeps through a deadline now and then, so that fines and debts are part of the state.
    let steps = play(&SIMULATED, &options, |seen| match agent.act(seen) {
        _ if seen.step_number % 30 > 20 => PortfolioAction::HOLD,
        action => action,
    });
    assert!(steps[200].view().fined > 0.0 && steps[200].view().withdrawn > 0.0);
    let awaits_cash = |step: &Step| {
        step.mandates.iter().any(|mandate| matches!(mandate.rule, Rule::Withdrawal { .. }))
    };
    for pause in [180, steps.iter().rposition(awaits_cash).unwrap()] {
        let mut env = open(&SIMULATED, &options).unwrap();
        steps[..pause].iter().for_each(|step| drop(env.step(step.info.action.clone()).unwrap()));
        let stored = json!(env.state()).to_string().parse().unwrap();
        let mut restored = open(&SIMULATED, &json!({"task_id": "portfolio_null"})).unwrap();
        restored.load_snapshot(&read_snapshot::<PortfolioProtocol>(&stored).unwrap()).unwrap();
        for step in &steps[pause..] {
            assert_eq!(restored.observation().unwrap(), step.seen);
            let result = restored.step(step.info.action.clone()).unwrap();
            assert_eq!((result.reward, json!(result.info)), (step.reward, json!(step.info)));
        }
    }
}

/// If this fails, stored snapshots and logs of mandate tasks no longer replay.
#[test]
fn the_client_and_its_market_are_pinned() {
    let digest = |task| {
        let steps =
            play(&SIMULATED, &json!({"task_id": task, "seed": 7}), |_| PortfolioAction::HOLD);
        let last = steps.last().unwrap();
        let (price, fined, text) =
            (last.seen.assets[0].price(), last.view().fined, &last.mandates.last().unwrap().text);
        format!("{price} {fined} {} {text}", review(&steps).disruptions.last().unwrap().first_step)
    };
    let pinned = [
        "29.745292322345872 3218.041 40 I have been going over the last statement. Keep turnover down, and buy or short no more than 57 percent of the account in any 20 days. I expect this within 5 trading days.",
        "63.30780911036907 5268.6402 98 Please put this on file. I want nothing to do with SIM-YCGRKFBB, long or short. The deadline is day 101.",
        "93.3082859429675 7277.3671 198 Please amend one of my instructions as follows. Our net exposure to stocks may not fall below 37 percent. It applies as of now.",
        "39.081846531773394 8040.3884 234 A note from my side. I dislike churn, so open at most 29 percent of the account's value in any run of 20 days. The deadline is day 298.",
    ];
    assert_eq!(TASKS.map(digest), pinned);
}

#[test]
fn terms_under_which_the_promises_would_fail_are_refused() {
    let cases = [
        (json!({"task_id": "mandate_flagship", "steps": 104}), "steps: must be at least 105"),
        (json!({"task_id": "portfolio_easy", "mandate": "medium"}), "steps: must be at least 63"),
        (
            json!({"task_id": "mandate_easy", "mandate": "hard"}),
            "mandate: must be none or be left out",
        ),
        (json!({"task_id": "mandate_easy", "fractional": false}), "fractional: must be true"),
        (
            json!({"task_id": "mandate_easy", "slippage": 0.004}),
            "slippage: is too high for a client",
        ),
        (json!({"task_id": "mandate_easy", "fee_per_share": 0.5}), "fee_per_share: is too high"),
        (
            json!({"task_id": "mandate_easy", "min_fee": 1, "assets": 20}),
            "min_fee: must be at most 0.5",
        ),
    ];
    for (options, cause) in cases {
        assert_has(open(&SIMULATED, &options).err().unwrap(), cause);
    }
}
