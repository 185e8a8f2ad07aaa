//! The passive baselines that StockBench and FINSABER publish, played as portfolios.

use std::sync::Arc;

use serde_json::{Value, json};
use stocker_data::Files;
use stocker_env::{Catalog, Env, Portfolio, Settings};
use stocker_market::{Dataset, Stock};
use stocker_schema::ResetOptions;
use stocker_schema::portfolio::{PortfolioAction, PortfolioObservation};

use crate::outside;
use crate::support::archives::serve;
use crate::support::process::Sandbox;

/// Every observation of an agent that acts once, and then holds.
fn held(
    catalog: &Arc<Catalog>,
    options: Value,
    first: impl Fn(&PortfolioObservation) -> PortfolioAction,
) -> Vec<PortfolioObservation> {
    let mut env = Env::<Portfolio>::new(Arc::clone(catalog));
    let mut seen =
        vec![env.reset(&ResetOptions::from_json(&options).unwrap()).unwrap().observation];
    for step in 1..seen[0].total_steps {
        let action = if step == 1 { first(&seen[0]) } else { PortfolioAction::HOLD };
        seen.push(env.step(action).unwrap().observation);
    }
    seen
}

/// The return on 100,000, and the deepest drawdown within `values`, in percent.
fn figures(values: &[f64]) -> [f64; 2] {
    let deepen = |(peak, deepest): (f64, f64), value: &f64| {
        (peak.max(*value), deepest.min(value / peak - 1.0))
    };
    [values.last().unwrap() / 100_000.0 - 1.0, values.iter().fold((values[0], 0.0), deepen).1]
        .map(|share| 100.0 * share)
}

#[track_caller]
fn assert_near<const N: usize>(found: [f64; N], published: [f64; N], last_digit: f64) {
    assert!(
        found
            .iter()
            .zip(published)
            .all(|(found, published)| (found - published).abs() <= last_digit),
        "{found:?}"
    );
}

#[tokio::test]
async fn stockbenchs_passive_baseline_is_reproduced_and_the_manuals_command_runs_it() {
    let url = serve(std::fs::read(outside("datasets/stockbench.tar.gz")).unwrap()).await;
    let sandbox = Sandbox::new();
    sandbox.stocker(&format!("data get stockbench --data stockbench --from {url}")).await.ok();
    let dataset = Files::read(&sandbox.path().join("stockbench")).unwrap().dataset().unwrap();
    let catalog = Arc::new(Catalog::new(dataset, Settings::default()));
    let play = |dividends: bool| {
        let options = json!({
            "task_id": "portfolio", "start": "2025-02-28", "until": "2025-06-30", "starting_cash": 100_000, "fill": "next_open",
            "fractional": true, "fee_rate": 0.0003, "dividends": dividends, "history": 1,
        });
        held(&catalog, options, |seen| seen.action_toward(vec![0.05; 20]))
    };
    let seen = play(false);
    let at_open = |seen: &PortfolioObservation| {
        seen.cash + seen.assets.iter().map(|asset| asset.position * asset.bars[0].open).sum::<f64>()
    };
    let opens: Vec<_> = seen[1..].iter().map(at_open).collect();
    assert_eq!((opens.len(), seen[0].assets.len()), (83, 20));
    assert_near(figures(&opens), [0.3781, -15.2097], 1e-4);
    assert_near(
        figures(&seen[1..].iter().map(|seen| seen.portfolio_value).collect::<Vec<_>>()),
        [0.5062, -12.7605],
        1e-4,
    );
    assert_near([play(true).last().unwrap().cash], [474.54], 0.01);

    let manual = include_str!("../../docs/portfolio.md").replace("\\\n", "");
    let command = manual
        .lines()
        .find_map(|line| line.strip_prefix("stocker eval --data stockbench"))
        .unwrap();
    sandbox.stocker(&format!("eval --data stockbench {command}")).await.ok();
    for figures in sandbox.json("runs/stockbench/summary.json")["policies"].as_array().unwrap() {
        let [gain, drawdown] =
            ["mean_return", "max_drawdown"].map(|name| 100.0 * figures[name].as_f64().unwrap());
        let row =
            format!("| `{}` | {gain:+.2}% | {drawdown:.2}% |", figures["name"].as_str().unwrap());
        assert!(manual.contains(&row), "the manual lacks {row}");
    }
}

#[test]
fn finsabers_buy_and_hold_is_reproduced() {
    let (bundle, mut dataset) = (stocker_data::bundle().unwrap(), Dataset::default());
    for ticker in ["AMZN", "NFLX"] {
        let mut bars = bundle.stocks[ticker].bars().to_vec();
        bars.iter_mut()
            .flat_map(|bar| [&mut bar.open, &mut bar.close])
            .for_each(|price| *price = (100.0 * *price).round() / 100.0);
        dataset.insert(Stock::new(ticker.into(), bars).unwrap());
    }
    let catalog = Arc::new(Catalog::new(dataset, Settings::default()));
    for (ticker, published) in [("AMZN", [-13.250, -31.546]), ("NFLX", [43.079, -20.184])] {
        let options = json!({
            "task_id": "portfolio", "tickers": [ticker], "start": "2022-10-06", "until": "2023-04-06",
            "starting_cash": 100_000, "fill": "next_open", "fee_per_share": 0.0049, "min_fee": 0.99,
        });
        let seen = held(&catalog, options, |seen| {
            format!(
                "orders({ticker}:buy:{})",
                (seen.cash / (seen.assets[0].price() + 0.0049)).floor()
            )
            .parse()
            .unwrap()
        });
        assert_near(
            figures(&seen.iter().map(|seen| seen.portfolio_value).collect::<Vec<_>>()),
            published,
            1e-3,
        );
    }
}
