//! What the simulated portfolios reward. Only an optimised build plays enough seeds for the finer claims.

use std::sync::{Arc, LazyLock};

use serde_json::json;
use stocker_env::sim::{self, Level};
use stocker_env::{Catalog, Env, Portfolio, Settings};
use stocker_eval::evaluation::Interval;
use stocker_policy::portfolio::{Allocation, Forecast, Risks};
use stocker_policy::{Parameters, tone};
use stocker_rollout::portfolio_filter_for;
use stocker_schema::ResetOptions;
use stocker_schema::portfolio::{PortfolioAction, PortfolioObservation};

const SEEDS: u64 = if cfg!(debug_assertions) { 40 } else { 1000 };

static CATALOG: LazyLock<Arc<Catalog>> =
    LazyLock::new(|| Arc::new(Catalog::new(Default::default(), Settings::default())));

/// The final wealth of each held-out seed, from 1. `make` gives an agent for one episode.
fn wealths<A: FnMut(&PortfolioObservation) -> PortfolioAction>(
    task: &str,
    make: impl Fn() -> A,
) -> Vec<f64> {
    let play = |seed| {
        let options = json!({"task_id": task, "split": "test", "seed": seed, "detail": "full"});
        let (mut env, mut agent) = (Env::<Portfolio>::new(Arc::clone(&CATALOG)), make());
        let mut seen = env.reset(&ResetOptions::from_json(&options).unwrap()).unwrap().observation;
        for _ in 0..seen.total_steps {
            seen = env.step(agent(&seen)).unwrap().observation;
        }
        seen.portfolio_value / 10_000.0
    };
    (0..SEEDS).map(play).collect()
}

fn held(task: &str) -> Vec<f64> {
    wealths(task, || |seen: &_| Allocation::BuyAndHold.act(seen, &Parameters::default()))
}

fn filtered(task: &str) -> Vec<f64> {
    wealths(task, || {
        let mut filter = portfolio_filter_for(Level::Easy);
        move |seen: &_| filter.act(seen)
    })
}

static FILTER_ON_EASY: LazyLock<Vec<f64>> = LazyLock::new(|| filtered("portfolio_easy"));

fn lead(name: &str, first: &[f64], second: &[f64]) -> [f64; 3] {
    let Interval { ci_low, mean, ci_high, .. } = Interval::paired(first, second);
    let points = [ci_low, mean, ci_high].map(|value| 100.0 * value.unwrap());
    println!("{name}: {:+.2} [{:+.2}, {:+.2}]", points[1], points[0], points[2]);
    points
}

/// Equal weights in the stocks whose last headline is good, or in only those with the best.
fn by_last_headline(seen: &PortfolioObservation, only_the_best: bool) -> PortfolioAction {
    let last = seen.assets.iter().map(|asset| asset.view().unwrap().headlines.last());
    let tones: Vec<_> = last.map(|row| row.map_or(0.0, |row| tone(&row.headline))).collect();
    let least = if only_the_best { tones.iter().copied().fold(0.1, f64::max) } else { 0.1 };
    seen.action_toward(tones.iter().map(|tone| f64::from(*tone >= least)).collect())
}

#[test]
fn simulated_portfolios_give_the_reference_an_edge_and_the_last_headline_under_half_of_it() {
    let held = held("portfolio_easy");
    let [low, edge, _] = lead("filter", &FILTER_ON_EASY, &held);
    assert!(low > 0.0);
    for only_the_best in [false, true] {
        let rule =
            wealths("portfolio_easy", || move |seen: &_| by_last_headline(seen, only_the_best));
        assert!(lead("the last headline", &rule, &held)[1] < edge / 2.0);
    }
}

#[test]
fn simulated_portfolios_of_the_null_level_give_it_none() {
    let filter = filtered("portfolio_null");
    assert!(lead("filter over cash", &filter, &[1.0; SEEDS as usize])[0] < 0.0);
    assert!(lead("filter over holding", &filter, &held("portfolio_null"))[0] < 0.0);
}

/// The reference's own forecasts, sized in other ways, earn less reward.
#[test]
fn simulated_portfolios_reward_sizing() {
    type Sizing = fn(Risks, &[Forecast], &PortfolioObservation) -> Vec<f64>;
    let all_in: Sizing = |_, forecasts, _| {
        let best = forecasts.iter().map(|forecast| forecast.mean).fold(0.0, f64::max);
        forecasts.iter().map(|forecast| f64::from(forecast.mean == best)).collect()
    };
    let in_or_out: Sizing =
        |_, forecasts, _| forecasts.iter().map(|forecast| f64::from(forecast.mean > 0.0)).collect();
    let blind_to_costs: Sizing =
        |risks, forecasts, seen| Risks { daily_cost: 0.0, ..risks }.best_weights(forecasts, seen);
    let logarithms = |wealths: &[f64]| wealths.iter().map(|wealth| wealth.ln()).collect::<Vec<_>>();
    for (name, size) in
        [("all in the best", all_in), ("in or out", in_or_out), ("blind to costs", blind_to_costs)]
    {
        let other = wealths("portfolio_easy", || {
            let mut filter = portfolio_filter_for(Level::Easy);
            move |seen: &PortfolioObservation| {
                seen.action_toward(size(filter.risks(seen), &filter.forecast(seen), seen))
            }
        });
        let [low, _, high] = lead(name, &logarithms(&FILTER_ON_EASY), &logarithms(&other));
        assert!(if cfg!(debug_assertions) { high > 0.0 } else { low > 0.0 }, "{name}");
    }
}

#[test]
fn all_of_a_simulated_portfolios_text_says_so_and_has_no_label_and_no_peer_can_be_traded() {
    let mut env = Env::<Portfolio>::new(Arc::clone(&CATALOG));
    let options =
        ResetOptions::from_json(&json!({"task_id": "portfolio_null", "detail": "full"})).unwrap();
    let seen = env.reset(&options).unwrap().observation;
    let views = seen.assets.iter().map(|asset| asset.view().unwrap());
    let news = views
        .clone()
        .flat_map(|view| &view.headlines)
        .map(|row| (&row.source, &row.sentiment_label));
    let events = views
        .clone()
        .flat_map(|view| &view.macro_events)
        .map(|row| (&row.source, &row.policy_signal));
    let rows: Vec<_> = news.chain(events).collect();
    assert!(
        rows.len() > 20
            && rows.iter().all(|(source, label)| *source == "simulated" && label.is_empty())
    );
    let peer = &seen.assets[0].view().unwrap().peers.as_ref().unwrap().peers[0].peer_ticker;
    assert!(env.step(PortfolioAction::weights([(peer.as_str(), 0.5)])).is_err());
}

/// If this fails, stored snapshots and logs of simulated portfolios no longer replay.
#[test]
fn the_portfolios_generator_is_pinned() {
    let digest = |level: Level| {
        let (dataset, stocks) = sim::portfolio::generate(level, 7, 3, 42);
        let (stock, peer) = (&stocks[2], &dataset.stocks[&stocks[2].profile.peers[1]]);
        let (news, bar) = (&stock.news.all().last().unwrap().item.headline, stock.bars()[301]);
        let (post, event) =
            (stock.posts.all().last().unwrap().item.score, dataset.macro_events.all().len());
        let season = stock.at(301).same_month(5).unwrap().mean_return;
        format!(
            "{} {} {} {} {season} {post} {event} {news}",
            stock.ticker,
            bar.close,
            bar.volume,
            peer.bars()[62].close
        )
    };
    let pinned = [
        "SIM-GQVFBJBB 22.524795258552324 801857 103.66877557788516 -0.035369215351814254 17 17 Broker upgrades Praxobemoor, citing logistics margins",
        "SIM-JPVVHJBB 23.311179278308387 446321 97.5523599545891 0.027563137452558586 368 16 Veskigemoor posts record software sales",
        "SIM-VVJVHJBB 56.588897664480186 592968 97.35939462658683 0.08081895942927 15 22 Wyrigemoor moves its wholesale team to a new office",
        "SIM-ZPDDYJBB 36.74396777000255 1078087 100.85707425028478 0.025593512451259383 1 22 Zornedidane unveils a research breakthrough",
    ];
    assert_eq!(Level::ALL.map(digest), pinned);
}
