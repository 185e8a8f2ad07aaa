//! Whole sessions: what holds on any terms, and the classic results.

#![allow(clippy::unwrap_used)]

use std::sync::Arc;

use proptest::prelude::{ProptestConfig, any, prop, prop_assert, prop_assert_eq, proptest};
use proptest::test_runner::RngSeed;
use stocker_auction::features::NAMES;
use stocker_auction::{
    Arrivals, Customers, Limits, Mix, Outcome, Schedule, Seat, Session, Shift, Side, Spacing,
    Strategy, Tape, Terms,
};

fn play(terms: &Terms, mix: &Mix, seed: u64) -> (Tape, Outcome) {
    let tape = Session::new(&Arc::new(terms.clone()), mix, seed).unwrap().play();
    let outcome = Outcome::of(
        &tape,
        Customers { schedule: &terms.schedule, a_side: mix.a_side(), seed: seed.into() },
    );
    (tape, outcome)
}

fn on(schedule: Schedule) -> Terms {
    Terms { schedule, ..Terms::default() }
}

fn mix(text: &str) -> Mix {
    text.parse().unwrap()
}

/// Over forty sessions.
fn mean(terms: &Terms, traders: &str, of: impl Fn(&Outcome, &[Strategy]) -> f64) -> f64 {
    let mix = mix(traders);
    (0..40).map(|seed| of(&play(terms, &mix, seed).1, &mix.places(seed))).sum::<f64>() / 40.0
}

fn efficiency(terms: &Terms, traders: &str) -> f64 {
    mean(terms, traders, |outcome, _| outcome.efficiency().unwrap())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(21), failure_persistence: None, cases: 400, ..ProptestConfig::default() })]

    #[test]
    fn surplus_is_conserved_and_nobody_trades_beyond_a_limit(
        counts in prop::collection::vec(0..3_usize, 7),
        (last, ends) in (0..8_usize, prop::collection::vec(1..60_u32, 4)),
        (spacing, arrivals, headroom) in (0..3_usize, 0..4_usize, 0..3_u32),
        offset in prop::collection::vec(0..20_u32, 0..4),
        latency in prop::collection::btree_map(prop::sample::select(Strategy::ALL), 0.0..9000.0, 0..3),
        seed in any::<u64>(),
    ) {
        let mut counts = counts;
        counts.insert(last, 1);
        let mix = Mix::new(Strategy::ALL.iter().copied().zip(counts)).unwrap();
        let [demand, supply] = [0, 2].map(|at| Limits { low: ends[at].min(ends[at + 1]), high: ends[at].max(ends[at + 1]) });
        let schedule = Schedule {
            rounds: 6,
            interval: 10,
            max_price: demand.high.max(supply.high) + offset.iter().max().unwrap_or(&0) + 100 * headroom,
            demand,
            supply,
            draws_limits: false,
            spacing: Spacing::ALL[spacing],
            arrivals: Arrivals::ALL[arrivals],
            shifts: vec![Shift { round: 4, demand: supply, supply: demand }],
            offset,
        };
        let terms = Terms { schedule: schedule.clone(), latency, ..Terms::default() };
        let (tape, outcome) = play(&terms, &mix, seed);
        let customers = Customers { schedule: &schedule, a_side: mix.a_side(), seed: seed.into() };
        let mut orders: Vec<_> = (0..6).flat_map(|round| customers.round(round).0).map(|order| (order, false)).collect();
        let mut gains_from_trade = 0;
        for trade in &tape.trades {
            // The limits come from the customers here, and not from the tape.
            let [value, cost] = trade.traders.map(|trader| {
                let mut own = orders.iter_mut().filter(|(order, _)| order.trader == trader as usize);
                let (order, is_filled) = own.rfind(|(order, _)| order.time <= trade.time).unwrap();
                assert!(!std::mem::replace(is_filled, true), "an order was filled twice");
                order.limit
            });
            prop_assert!((cost..=value).contains(&trade.price));
            gains_from_trade += u64::from(value - cost);
        }
        prop_assert_eq!(outcome.surplus(), gains_from_trade);
        prop_assert!(tape.fits(&schedule, mix.a_side()) && tape.trades.is_sorted_by_key(|trade| trade.time));
        prop_assert!(schedule.arrivals != Arrivals::Periodic || outcome.surplus() <= outcome.most_surplus());
        // A quote beyond its limit would be dropped, and counted here.
        prop_assert!(!terms.latency.is_empty() || tape.late_quotes == 0);
        prop_assert_eq!(play(&terms, &mix, seed).0, tape);
    }

    #[test]
    fn a_seat_earns_its_surplus_in_at_most_its_turns(
        margins in prop::collection::vec(prop::option::of(0..40_u32), 1..45),
        side in prop::sample::select(&Side::BOTH[..]),
        seed in any::<u64>(),
    ) {
        let schedule = Schedule { spacing: Spacing::Random, ..Schedule::default() };
        let mut seat = Seat::new(schedule, &mix("zic:2,zip:1,aa:1"), seed, side, margins.len() as u32).unwrap();
        let mut earned = 0;
        for margin in margins {
            if seat.is_over() {
                break;
            }
            let (limit, round, before) = (seat.limit(), seat.round(), format!("{seat:?}"));
            let quote = |margin| if side == Side::Buyer { limit - margin } else { limit + margin };
            prop_assert!(seat.play(Some(2 * limit - quote(1))).is_err());
            prop_assert_eq!(format!("{seat:?}"), before);
            if let Some(price) = seat.play(margin.map(quote)).unwrap() {
                earned += u64::try_from(side.surplus(limit, price)).unwrap();
                prop_assert!(seat.is_over() || (seat.round(), seat.quote()) == (round + 1, None));
            }
        }
        prop_assert!(seat.is_over() && seat.profit() == earned && earned <= seat.most_profit());
    }
}

#[test]
fn zero_intelligence_reaches_the_efficiency_of_the_bristol_exchange() {
    for (max_price, interval, measured) in [(500, 30, 0.878), (200, 30, 0.946), (200, 120, 0.955)] {
        let found =
            efficiency(&on(Schedule { max_price, interval, ..Schedule::default() }), "zic:20");
        assert!((found - measured).abs() < 0.015, "{max_price}, {interval}: {found}");
    }
}

#[test]
fn on_asymmetric_schedules_zic_misses_the_equilibrium_that_zip_finds() {
    // A flat supply at 200, and then a flat demand.
    for (demand, supply, direction) in [("75..325", "200..200", 1.0), ("200..200", "75..325", -1.0)]
    {
        let (demand, supply) = (demand.parse().unwrap(), supply.parse().unwrap());
        let terms = on(Schedule { demand, supply, max_price: 400, ..Schedule::default() });
        let [zic, zip] = ["zic:11", "zip:11"].map(|traders| {
            mean(&terms, traders, |outcome, _| outcome.deviations[19].mean().unwrap())
        });
        assert!(direction * zic > 15.0 && zip.abs() < 1.0, "{zic}, {zip}");
    }
}

#[test]
fn markets_of_adaptive_robots_converge_and_never_stall() {
    for traders in ["zip:20", "aa:20", "gdx:20"] {
        let terms = Terms::default();
        let [first, last] = [0, 19].map(|round| {
            mean(&terms, traders, |outcome, _| outcome.deviations[round].alpha().unwrap())
        });
        assert!(last < 3.0 && last < first / 2.0, "{traders}: {first}, {last}");
        assert!(efficiency(&terms, traders) > 0.96, "{traders}");
        let shifts = vec!["8:300..400".parse().unwrap(), "15:20..120".parse().unwrap()];
        let shifted = efficiency(&on(Schedule { shifts, ..Schedule::default() }), traders);
        assert!(shifted > 0.85, "{traders}: {shifted}");
    }
}

#[test]
fn the_last_order_of_a_drip_has_its_time_too() {
    for arrivals in Arrivals::ALL {
        let terms = on(Schedule {
            arrivals,
            rounds: 1,
            demand: "150..150".parse().unwrap(),
            supply: "50..50".parse().unwrap(),
            ..Schedule::default()
        });
        assert_eq!(efficiency(&terms, "gvwy:2"), 1.0);
    }
}

#[test]
fn one_trader_a_side_works() {
    for strategy in Strategy::ALL {
        // Shaving 500 ticks one at a time takes many turns.
        let terms = Terms { poll: 50.0, ..Terms::default() };
        assert!(efficiency(&terms, &format!("{strategy}:1")) > 0.15, "{strategy}");
    }
}

#[test]
fn a_slow_strategy_earns_less_and_some_of_its_quotes_come_late() {
    let share_of_aa = |terms: &Terms| {
        mean(terms, "aa:10,zic:10", |outcome, places| {
            let own =
                places.iter().zip(&outcome.profits).filter(|(place, _)| **place == Strategy::Aa);
            own.map(|(_, profit)| *profit as f64).sum::<f64>() / outcome.surplus() as f64
        })
    };
    let slow = Terms { latency: [(Strategy::Aa, 8000.0)].into(), ..Terms::default() };
    assert!(share_of_aa(&Terms::default()) > 0.52 && share_of_aa(&slow) < 0.48);
    assert!(play(&slow, &mix("aa:10,zic:10"), 0).0.late_quotes > 0);
}

#[test]
fn replacing_a_trader_leaves_the_others_draws_alone() {
    // Nothing can trade, so each quote that a round ends on is its trader's own latest draw.
    let (demand, supply) = ("50..90".parse().unwrap(), "110..150".parse().unwrap());
    let terms = on(Schedule { demand, supply, spacing: Spacing::Random, ..Schedule::default() });
    let places = mix("zic:9,zip:1").places(5);
    let [before, after] = ["zic:10", "zic:9,zip:1"].map(|traders| {
        let quotes = play(&terms, &mix(traders), 5).0.cancellations.into_iter();
        quotes.partition::<Vec<_>, _>(|quote| places[quote.trader as usize] == Strategy::Zic)
    });
    assert_eq!((before.0.len(), &before.0), (18 * 19, &after.0));
    assert_ne!(before.1, after.1);
}

#[test]
fn an_example_holds_only_what_was_known_before_its_trade() {
    let session = Session::new(&Arc::default(), &mix("zic:5,zip:5"), 0).unwrap();
    let (trades, examples) = (session.clone().play().trades, session.record());
    let at = |name| NAMES.iter().position(|other| *other == name).unwrap();
    assert_eq!(examples.len(), 2 * trades.len());
    for (number, (trade, pair)) in trades.iter().zip(examples.chunks(2)).enumerate() {
        let weights = (0..number).map(|earlier| 0.9_f64.powi((number - earlier) as i32));
        let weighted: f64 = weights
            .clone()
            .zip(&trades)
            .map(|(weight, earlier)| weight * f64::from(earlier.price))
            .sum();
        let average_before = weighted / weights.sum::<f64>().max(1e-9);
        assert!(
            (pair[trade.taker as usize].features[at("average_price")] - average_before).abs()
                < 1e-6
        );
        for (example, limit) in pair.iter().zip(trade.limits) {
            assert_eq!(
                (example.price, example.features[at("limit")]),
                (trade.price, f64::from(limit))
            );
        }
    }
}

/// Snapshots and resumed experiments hold only seeds, so a change here needs new format versions.
#[test]
fn what_a_seed_plays_is_pinned() {
    let schedule = Schedule {
        spacing: Spacing::Jittered,
        arrivals: Arrivals::DripPoisson,
        draws_limits: true,
        ..Schedule::default()
    };
    let mix = Mix::new(Strategy::ALL.iter().map(|strategy| (*strategy, 2))).unwrap();
    let (tape, outcome) = play(&on(schedule), &mix, 1);
    assert_eq!((tape.quotes, tape.trades.len(), outcome.surplus()), (9387, 155, 5199));
}
