//! `stocker eval` on portfolios.

use serde_json::{Value, json};

use crate::eval::{figure, policy, rows, summary};
use crate::support::assert_has;
use crate::support::process::{Ran, STOCKER, Sandbox, finish};

const SPAN: &str = "--task portfolio --data d --from 2021-01-04 --until 2021-01-08 --walk-forward --fee-rate 0 --fractional";

/// In one week A rises, B falls and misses a day, C's bars end, and D's begin late.
async fn with_a_week() -> Sandbox {
    let closes =
        [("A", "100,110,120,130,140"), ("B", "50,45,,35,30"), ("C", "10,10,,,"), ("D", ",,7,7,7")];
    let mut file = "date,ticker,close\n".to_owned();
    for (ticker, closes) in closes {
        let days = (4..).zip(closes.split(',')).filter(|(_, close)| !close.is_empty());
        file.extend(days.map(|(day, close)| format!("2021-01-0{day},{ticker},{close}\n")));
    }
    let sandbox = Sandbox::new();
    sandbox.import("prices", file, "").await.ok();
    sandbox
}

fn script(sandbox: &Sandbox, name: &str, first: &str) {
    sandbox.write(
        name,
        format!("read line; echo '{first}'; while read line; do echo '{{\"orders\": []}}'; done"),
    );
}

async fn evaluate(sandbox: &Sandbox, agent: &str, flags: &str) -> Ran {
    let mut command = sandbox.command(STOCKER, &format!("eval {flags}"));
    finish(command.args(["--policy", &format!("exec:sh {agent}")]).spawn().unwrap()).await
}

#[tokio::test]
async fn an_agent_and_a_file_get_the_same_figures_and_each_stock_its_contribution() {
    let sandbox = with_a_week().await;
    script(&sandbox, "pair", r#"{"target_weights": {"A": 0.5, "B": -0.5}, "notes": "why"}"#);
    sandbox.write("pair.csv", "date,ticker,weight\n2021-01-04,A,50%\n2021-01-04,B,-50%\n");
    let ran =
        evaluate(&sandbox, "pair", &format!("{SPAN} --shorts --policy file:pair.csv --out run"))
            .await
            .ok();
    let summary = summary(&sandbox, "run");
    for name in ["exec:sh pair", "file:pair.csv"] {
        let figures = policy(&summary, name);
        let found = ["/mean_return", "/contributions/A", "/contributions/B", "/contributions/C"]
            .map(|pointer| (figure(figures, pointer) * 1e9).round() / 1e9);
        assert_eq!(found, [0.4, 0.2, 0.2, 0.0], "{name}");
    }
    assert!(figure(policy(&summary, "buy-and-hold"), "/mean_return").abs() < 1e-9);
    for warning in [
        "C after 2021-01-05 at its last close",
        "halted at their last close on those days: B (1 day)",
        "D (3 bars from 2021-01-06",
        "for nothing",
    ] {
        assert_has(&ran.err, warning);
    }
    let table = |name: &str, columns: &[&str]| {
        rows(&sandbox.path().join("run").join(name), "exec:sh pair", columns)
    };
    assert_eq!(table("steps.parquet", &["date", "notes"])[0], ["2021-01-04", "why"]);
    assert_eq!(
        table("positions.parquet", &["date", "ticker"])[..3],
        [["2021-01-04", "A"], ["2021-01-04", "B"], ["2021-01-05", "A"]]
    );
    let report = sandbox.read("run/report.html");
    ["Weights over time", r#"<rect class="short""#, "Contributions", "Alpha and beta"]
        .iter()
        .for_each(|part| assert_has(&report, part));
}

#[tokio::test]
async fn the_manifest_settles_a_delisting_and_refuses_a_price_below_nothing() {
    let sandbox = with_a_week().await;
    let manifest = sandbox.read("d/manifest.toml");
    sandbox.write("d/manifest.toml", format!("{manifest}\n[stocks.C]\ndelisting_price = 4\n"));
    assert_has(
        sandbox.stocker(&format!("eval {SPAN} --policy cash --out run")).await.ok().err,
        "C after 2021-01-05 at 4",
    );
    assert!(
        (figure(policy(&summary(&sandbox, "run"), "buy-and-hold"), "/contributions/C") + 0.2).abs()
            < 1e-9
    );
    sandbox.write("d/manifest.toml", format!("{manifest}\n[stocks.C]\ndelisting_price = -4\n"));
    sandbox
        .stocker(&format!("eval {SPAN} --policy cash --out other"))
        .await
        .failed(1, "[stocks.C] needs a delisting_price");
}

#[tokio::test]
async fn a_refused_action_fails_its_agent_alone_and_a_bad_file_is_refused_before_any_play() {
    let sandbox = with_a_week().await;
    script(&sandbox, "short", r#"{"target_weights": {"B": -0.5}}"#);
    let cause = "at step 1 of portfolio (2021-01-04), gave an action that was refused: target_weights.B: would be a short";
    evaluate(&sandbox, "short", &format!("{SPAN} --policy equal-weight --out run"))
        .await
        .failed(1, cause);
    assert_eq!(policy(&summary(&sandbox, "run"), "equal-weight")["episodes"], 1);
    let files = [
        (
            "date,ticker,weight\n2021-01-05,A,0.7\n2021-01-05,B,0.7\n",
            "file:f.csv: on 2021-01-05, target_weights: add up to 1.4",
        ),
        ("date,ticker,side\n2021-01-05,A,buy\n", "a portfolio needs each stock's"),
        ("date,ticker,side,weight\n2021-01-05,A,short,0.5\n", "short"),
    ];
    for (file, cause) in files {
        sandbox.write("f.csv", file);
        sandbox
            .stocker(&format!("eval {SPAN} --policy file:f.csv --out never"))
            .await
            .failed(1, cause);
        assert!(!sandbox.path().join("never").exists());
    }
    sandbox.write("f.csv", "date,A,C\n2021-01-02,0.5,\n2021-01-05,,0.5\n");
    assert_has(
        sandbox.stocker(&format!("eval {SPAN} --policy file:f.csv --out wide")).await.ok().err,
        "is closed. That happened to A.",
    );
    assert!(
        (figure(policy(&summary(&sandbox, "wide"), "file:f.csv"), "/mean_return") - 0.05).abs()
            < 1e-9
    );
}

#[tokio::test]
async fn buy_and_hold_is_invested_despite_whole_shares_and_a_halt_and_is_the_scores_benchmark() {
    let sandbox = with_a_week().await;
    sandbox.write("f.csv", "date,ticker,weight\n2021-01-05,B,1\n");
    // B is halted at the first open, and one share of A costs more than all the cash.
    let flags = "--task portfolio --data d --tickers A,B --from 2021-01-05 --walk-forward --fee-rate 0 --starting-cash 90 --fill next_open";
    let ran = sandbox.stocker(&format!("eval {flags} --policy file:f.csv --out run")).await.ok();
    let summary = summary(&sandbox, "run");
    let held = policy(&summary, "buy-and-hold");
    // Half rides A from 120 to 140, and B is bought at the last open.
    assert!((figure(held, "/mean_return") - 1.0 / 12.0).abs() < 1e-9, "{held}");
    assert!((figure(held, "/score") - 0.5).abs() < 1e-9, "{held}");
    let positions =
        rows(&sandbox.path().join("run/positions.parquet"), "buy-and-hold", &["ticker"]);
    assert!(positions.iter().any(|row| row[0] == "B"), "{positions:?}");
    assert_has(&ran.err, "file:f.csv had 1 order refused");
    assert_has(&ran.err, "while buy-and-hold has fractions");
    assert!(!ran.out.contains("basket"));
}

#[tokio::test]
async fn a_position_that_ends_an_episode_halted_or_about_to_be_settled_is_named() {
    let sandbox = with_a_week().await;
    let manifest = sandbox.read("d/manifest.toml");
    sandbox.write("d/manifest.toml", format!("{manifest}\n[stocks.C]\ndelisting_price = 4\n"));
    let cases = [
        (2, "C on 2021-01-05 (a weight of 33%, and then -60%)"),
        (3, "B on 2021-01-06 (a weight of 36%, and then -22%)"),
    ];
    for (steps, named) in cases {
        let flags = format!("--task portfolio --data d --steps {steps} --fee-rate 0 --out {steps}");
        assert_has(sandbox.stocker(&format!("eval {flags} --policy cash")).await.ok().err, named);
    }
}

#[tokio::test]
async fn a_date_that_names_only_another_stock_closes_the_portfolio() {
    let sandbox = with_a_week().await;
    sandbox.write("f.csv", "date,ticker,weight\n2021-01-04,A,1\n2021-01-06,D,1\n");
    sandbox.stocker(&format!("eval {SPAN} --policy file:f.csv --out run")).await.ok();
    let gain = figure(policy(&summary(&sandbox, "run"), "file:f.csv"), "/mean_return");
    assert!((gain - 0.2).abs() < 1e-9, "{gain}");
}

#[tokio::test]
async fn a_run_in_which_buy_and_hold_itself_is_ruined_gets_its_figures() {
    let sandbox = with_a_week().await;
    let manifest = sandbox.read("d/manifest.toml");
    sandbox.write("d/manifest.toml", format!("{manifest}\n[stocks.C]\ndelisting_price = 0\n"));
    let ran = sandbox.stocker(&format!("eval {SPAN} --tickers C --policy cash --out run")).await;
    assert_has(ran.ok().err, "buy-and-hold was ruined in 1 episode");
    assert_eq!(figure(policy(&summary(&sandbox, "run"), "buy-and-hold"), "/mean_return"), -0.99);
}

#[tokio::test]
async fn a_ruined_account_keeps_its_floor_but_its_tests_count_the_whole_loss() {
    let sandbox = with_a_week().await;
    script(&sandbox, "reckless", r#"{"target_weights": {"A": -10}}"#);
    let flags = format!("{SPAN} --shorts --max-leverage 10 --out run");
    assert_has(evaluate(&sandbox, "reckless", &flags).await.ok().err, "ruined in 1 episode");
    let summary = summary(&sandbox, "run");
    let figures = policy(&summary, "exec:sh reckless");
    assert_eq!((figure(figures, "/mean_return"), &figures["ruined"]), (-0.99, &json!(1)));
    // It lost all, at a stake of 4 over its gap of 10.
    assert!((figure(figures, "/vs_cash/evidence") - 0.6).abs() < 1e-9, "{figures}");
}

#[tokio::test]
async fn leverage_on_a_rising_market_is_beta_and_no_edge() {
    let (sandbox, mut prices, mut file) =
        (Sandbox::new(), [100.0; 2], "date,ticker,close\n".to_owned());
    let mut weights = "date,ticker,weight\n".to_owned();
    for (day, date) in
        jiff::civil::date(2021, 1, 1).series(jiff::Span::new().days(1)).take(300).enumerate()
    {
        for (ticker, price) in ["A", "B"].into_iter().zip(&mut prices) {
            *price *= [1.02, 0.99, 1.005][day % 3];
            file += &format!("{date},{ticker},{price}\n");
            weights += &format!("{date},{ticker},1\n");
        }
    }
    sandbox.import("prices", file, "").await.ok();
    sandbox.write("twice.csv", weights);
    sandbox.stocker("eval --task portfolio --data d --max-leverage 2 --fractional --policy file:twice.csv --baseline buy-and-hold --out run").await.failed(4, "");
    let summary = summary(&sandbox, "run");
    let figures = policy(&summary, "file:twice.csv");
    assert!(
        figure(figures, "/vs_buy_and_hold/ci_low") > 0.0
            && figure(figures, "/vs_buy_and_hold/evidence") > 20.0
    );
    assert!((figure(figures, "/beta") - 2.0).abs() < 0.02 && figures["edge"] == false, "{figures}");
    assert_eq!(summary["gate"]["candidates"][0]["leveraged"], true);
    assert_has(&summary["conclusion"], "so that may be leverage");
}

#[tokio::test]
async fn each_baseline_holds_what_it_says() {
    let sandbox = Sandbox::new();
    let flags = "--task portfolio --tickers AAPL,INTC,TSLA --start 2020-01-02 --steps 23 --fee-rate 0 --fractional --shorts";
    sandbox
        .stocker(&format!(
            "eval {flags} --policy equal-weight inverse-volatility momentum --out run"
        ))
        .await
        .ok();
    let traded = |name: &str| {
        let rows = rows(
            &sandbox.path().join("run/positions.parquet"),
            name,
            &["date", "ticker", "traded", "price"],
        );
        let number = |text: &str| {
            text.trim_matches(|c: char| !c.is_ascii_digit() && c != '-').parse::<f64>().unwrap()
        };
        let rows = rows.into_iter().map(|row| {
            (row[0].clone(), row[1].clone(), number(&row[2]) * number(&row[3]) / 10_000.0)
        });
        rows.filter(|row| row.2 != 0.0).collect::<Vec<_>>()
    };
    let days = |name: &str| {
        traded(name).into_iter().map(|row| row.0).collect::<std::collections::BTreeSet<_>>().len()
    };
    assert_eq!(
        ["buy-and-hold", "equal-weight", "inverse-volatility", "momentum"].map(days),
        [1, 23, 2, 2]
    );
    let first = |name: &str| {
        traded(name)
            .into_iter()
            .filter(|row| row.0 == "2020-01-02")
            .map(|(_, ticker, weight)| format!("{ticker} {weight:.2}"))
            .collect::<Vec<_>>()
            .join(", ")
    };
    assert_eq!(first("buy-and-hold"), "AAPL 0.33, INTC 0.33, TSLA 0.33");
    // In the months before, Tesla rose most and swung most, and Intel rose least.
    assert_eq!(first("momentum"), "INTC -0.50, TSLA 0.50");
    assert_eq!(first("inverse-volatility"), "AAPL 0.37, INTC 0.47, TSLA 0.16");
}

#[tokio::test]
async fn shards_and_a_resumed_run_give_a_portfolios_figures_and_a_forged_line_is_played_again() {
    let sandbox = Sandbox::new();
    let run = "eval --task portfolio_easy --episodes 4 --steps 8 --assets 3 --policy mock filter --ablate --mask";
    sandbox.stocker(&format!("{run} --out whole")).await.ok();
    for shard in [1, 2] {
        sandbox.stocker(&format!("{run} --shard {shard}/2 --out s{shard}")).await.ok();
    }
    sandbox.stocker("eval --merge s1 s2 --out merged").await.ok();
    let whole: Value = summary(&sandbox, "whole");
    assert_eq!(summary(&sandbox, "merged"), whole);
    assert_eq!(
        (
            policy(&whole, "mock")["ablation"].as_array().unwrap().len(),
            &policy(&whole, "mock")["specialists"][0]["votes"]
        ),
        (7, &json!(36))
    );
    sandbox.write(
        "whole/journal.jsonl",
        sandbox.read("whole/journal.jsonl").replacen("STOCK-", "OTHER-", 1),
    );
    assert_has(
        sandbox.stocker(&format!("{run} --out whole")).await.ok().err,
        "is damaged on line 1",
    );
    assert_eq!(summary(&sandbox, "whole"), whole);
}

#[tokio::test]
async fn what_a_game_cannot_play_is_refused_before_anything_is_written() {
    let cases = [
        ("--task portfolio_easy --policy hindsight", "the policy hindsight plays only one stock"),
        ("--task portfolio --policy filter", "plays only simulated tasks"),
        ("--task sim_easy --policy equal-weight", "plays only portfolios"),
        ("--task sim_easy --policy mock --shorts", "shorts: is not an option of the stock game"),
        ("--task sim_easy --policy mock --cash-yield 0.02", "--cash-yield needs --walk-forward"),
        ("--task sim_easy,portfolio_easy --policy mock", "different games"),
        ("--task portfolio_easy --tickers AAPL --policy mock", "take no --task"),
        ("--task portfolio --tickers NOPE --policy mock", "the dataset has no stock"),
        ("--task portfolio_easy --policy exec:true --chart", "--history 200"),
    ];
    for (flags, cause) in cases {
        let sandbox = Sandbox::new();
        sandbox.stocker(&format!("eval {flags} --out run")).await.failed(1, cause);
        assert!(!sandbox.path().join("run").exists(), "{flags}");
    }
}
