//! The verdict, against agents that shape their returns or see the future.

use std::fmt::Write;

use serde_json::{Value, json};
use stocker_market::sim::{self, Level};
use stocker_market::{Bar, Stock};

use super::{figure, policy, summary};
use crate::support::assert_has;
use crate::support::process::Sandbox;

/// Writes `agent.csv` for the first held-out markets. `weight` is given an episode's bars and the step.
fn write_decisions(
    sandbox: &Sandbox,
    level: Level,
    episodes: u64,
    weight: impl Fn(&[Bar], usize) -> f64,
) {
    let mut file = "date,ticker,weight\n".to_owned();
    for seed in 0..episodes {
        let (_, stock) = sim::generate(level, 2_000_000_000 + seed, 42);
        let bars = &stock.bars()[sim::WARM_UP..];
        for (step, bar) in bars.iter().enumerate() {
            writeln!(file, "{},{},{:.12}", bar.date, stock.ticker, weight(bars, step)).unwrap();
        }
    }
    sandbox.write("agent.csv", file);
}

fn foresight(bars: &[Bar], step: usize) -> f64 {
    f64::from(bars.get(step + 1).is_some_and(|next| next.close > bars[step].close))
}

fn write_foresight(sandbox: &Sandbox, stock: &Stock) {
    let row = |(step, bar): (usize, &Bar)| {
        format!("{},{},{}\n", bar.date, stock.ticker, foresight(stock.bars(), step))
    };
    let rows: String = stock.bars().iter().enumerate().map(row).collect();
    sandbox.write("agent.csv", format!("date,ticker,weight\n{rows}"));
}

fn warnings(summary: &Value) -> String {
    summary["warnings"].to_string()
}

#[tokio::test]
async fn an_agent_that_wins_a_little_almost_always_passes_the_interval_and_not_the_gate() {
    let sandbox = Sandbox::new();
    // It bets what an ordinary day needs to reach a gain of 0.02%, and stops when it has half of that.
    write_decisions(&sandbox, Level::Null, 10, |bars, step| {
        let stake = |value: f64| {
            if value >= 1.0001 { 0.0 } else { ((1.0002 - value) / value / 0.012).min(1.0) }
        };
        stake(bars[..=step].windows(2).fold(1.0, |value, pair| {
            value * (1.0 + stake(value) * (pair[1].close / pair[0].close - 1.0))
        }))
    });
    let run = "eval --policy file:agent.csv --baseline cash --task sim_null --episodes 10 --fee-rate 0 --starting-cash 1e9 --out run";
    sandbox.stocker(run).await.failed(4, "the gate failed");
    let summary = summary(&sandbox, "run");
    let versus = &summary["gate"]["candidates"][0]["vs_baseline"];
    assert!(figure(versus, "/ci_low") > 0.0 && figure(versus, "/evidence") < 1.1, "{versus}");
    assert!(!warnings(&summary).contains("implausibly"));
}

#[tokio::test]
async fn a_look_at_the_future_has_an_edge_and_is_called_implausible() {
    let sandbox = Sandbox::new();
    write_decisions(&sandbox, Level::Easy, 12, foresight);
    let ran = sandbox
        .stocker("eval --policy file:agent.csv mock --task sim_easy --episodes 12 --out run")
        .await
        .ok();
    assert_has(
        ran.out.lines().next().unwrap(),
        "12 episodes of 42 days on simulated markets, not real ones (sim_easy, with held-out seeds)",
    );
    let summary = summary(&sandbox, "run");
    assert_eq!([&policy(&summary, "file:agent.csv")["edge"], &summary["simulated"]], [true; 2]);
    assert_has(warnings(&summary), "file:agent.csv is implausibly near hindsight");
    assert_has(warnings(&summary), "file:agent.csv is implausibly far above filter");
    assert_eq!(warnings(&summary).matches("implausibly").count(), 2);
    assert_has(sandbox.read("run/report.html"), "Simulated markets");
}

#[tokio::test]
async fn in_one_period_the_evidence_alone_decides_and_repeating_the_days_adds_none() {
    let (sandbox, dataset) = (Sandbox::new(), stocker_data::bundle().unwrap());
    write_foresight(&sandbox, &dataset.stocks["TSLA"]);
    let run = "eval --policy file:agent.csv --baseline cash --ticker TSLA --start 2021-01-04";
    let ran = sandbox.stocker(&format!("{run} --steps 150 --out long")).await.ok();
    assert_has(
        ran.out,
        "file:agent.csv beats both cash and buy-and-hold (by the betting test alone",
    );
    for (out, episodes) in [("once", 1), ("often", 30)] {
        sandbox
            .stocker(&format!("{run} --steps 10 --episodes {episodes} --out {out}"))
            .await
            .failed(4, "the gate failed");
    }
    let [once, often] = ["once", "often"]
        .map(|out| figure(&summary(&sandbox, out), "/policies/2/vs_cash/evidence"));
    assert!(once > 1.0 && (once - often).abs() < 1e-9);
}

#[tokio::test]
async fn evidence_on_a_stock_that_can_jump_comes_with_a_warning() {
    let (sandbox, dataset) = (Sandbox::new(), stocker_data::bundle().unwrap());
    for (ticker, can_jump) in [("NFLX", true), ("AMZN", false)] {
        write_foresight(&sandbox, &dataset.stocks[ticker]);
        let run = format!(
            "eval --policy file:agent.csv --ticker {ticker} --start 2021-01-04 --steps 200 --out {ticker}"
        );
        let ran = sandbox.stocker(&run).await.ok();
        assert_has(ran.out, "beats both");
        assert_eq!(ran.err.contains("can move over 25% in a day"), can_jump);

        // The margin gives evidence at the gate, and none against a benchmark.
        let run = format!(
            "eval --policy momentum --baseline cash --margin 0.9 --ticker {ticker} --start 2021-01-04 --steps 200 --out gate-{ticker}"
        );
        let ran = sandbox.stocker(&run).await.ok();
        assert_eq!(ran.err.contains("can move over 25% in a day"), can_jump);
    }
}

#[tokio::test]
async fn stocks_that_close_on_alternate_days_give_no_more_evidence_than_one() {
    let dataset = stocker_data::bundle().unwrap();
    let mut evidence = Vec::new();
    for offset in [0, 1] {
        let (sandbox, mut prices) = (Sandbox::new(), "ticker,date,close\n".to_owned());
        for (ticker, first) in [("A", 0), ("B", offset)] {
            for bar in dataset.stocks["AAPL"].bars()[first..200].iter().step_by(2) {
                writeln!(prices, "{ticker},{},100", bar.date).unwrap();
            }
        }
        sandbox.import("prices", prices, "").await.ok();
        // Prices are flat, so the margin is all that each return wins.
        let run = "eval --data d --policy momentum --baseline cash --margin 0.2 --from 2013-01-02";
        sandbox.stocker(&format!("{run} --out run")).await.ok();
        let summary = summary(&sandbox, "run");
        evidence.push(figure(&summary, "/gate/candidates/0/vs_baseline/evidence").ln());
    }
    // Counting each move twice would nearly double it. Tied-up money grows a little more slowly.
    assert!((0.7..=1.0).contains(&(evidence[1] / evidence[0])), "{evidence:?}");
}

#[tokio::test]
async fn one_account_has_one_yearly_return_and_the_first_table_adds_up() {
    let sandbox = Sandbox::new();
    sandbox.write("agent.csv", "date,ticker,side\n2021-01-04,AAPL,buy\n2021-01-08,AAPL,sell\n");
    let run = "eval --policy file:agent.csv --ticker AAPL --start 2021-01-04 --steps 5 --walk-forward --out walk";
    sandbox.stocker(run).await.ok();
    let walk = summary(&sandbox, "walk");
    let expected = (1.0 + figure(&walk, "/policies/2/mean_return")).powf(252.0 / 4.0) - 1.0;
    for place in ["/policies/2", "/walk_forward/accounts/2"] {
        assert!((figure(&walk, &format!("{place}/annualised_return")) - expected).abs() < 1e-9);
    }
    assert!(
        (figure(&walk, "/policies/2/sharpe") - figure(&walk, "/walk_forward/accounts/2/sharpe"))
            .abs()
            < 1e-9
    );

    let ran =
        sandbox.stocker("eval --policy momentum --split test --steps 3 --out split").await.ok();
    let row = ran.out.lines().find(|line| line.starts_with("buy-and-hold")).unwrap();
    let cells: Vec<_> = row.split_whitespace().collect();
    assert_eq!(cells[1], format!("{}%", cells[2]));
    let held = policy(&summary(&sandbox, "split"), "buy-and-hold").clone();
    assert_ne!(held["mean_return"], held["period_return"]);
    assert_eq!(summary(&sandbox, "split")["simulated"], json!(false));
}
