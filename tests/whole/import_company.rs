//! Dividends and fundamentals, from a file to an observation.

use serde_json::json;
use stocker_council::Prompts;
use stocker_data::Files;

use crate::support::assert_has;
use crate::support::process::Sandbox;

const PRICES: &str = "date,close\n2024-04-30,80\n2024-05-01,80\n2024-05-02,80\n2024-05-03,80";
/// The fourth quarter is only in the year's report, and the last row is filed after a close.
const REPORTS: &str = "date,acceptedDate,period,Total Revenue,netIncome,epsdiluted,cik\n\
    2023-03-31,2023-05-01,Q1,100,10,1,7\n2023-06-30,2023-08-01,Q2,100,10,1,7\n2023-09-30,2023-11-01,Q3,100,10,1,7\n\
    2023-12-31,2024-02-01,FY,500,80,8,7\n2024-03-31,2024-05-01 16:30,Q1,120,30,3,7";

async fn with_prices(flags: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.import("prices", PRICES, &format!("--ticker X {flags}")).await.ok();
    sandbox
}

#[tokio::test]
async fn a_figure_is_seen_from_its_filing_and_a_prompt_can_use_it() {
    let sandbox = with_prices("").await;
    sandbox.import("fundamentals", REPORTS, "--ticker X").await.ok();
    let restated = "filed,period_end,name,value\n2024-05-02,2024-03-31,revenue,150";
    sandbox.import("fundamentals", restated, "--ticker X").await.ok();
    let views = sandbox.views(json!({"ticker": "X", "steps": 4}));
    let year = json!({"period_end": "2023-12-31", "net_margin": 0.25, "earnings_yield": 0.1});
    let quarter = |growth, margin| json!({"period_end": "2024-03-31", "revenue_growth": growth, "net_margin": margin, "earnings_yield": 0.125});
    let seen: Vec<_> = views.iter().map(|view| json!(view.fundamentals)).collect();
    assert_eq!(seen, [year.clone(), year, quarter(0.2, 0.25), quarter(0.5, 0.2)]);

    let masked = sandbox.views(json!({"ticker": "X", "steps": 4, "mask": true}));
    assert_eq!(
        json!(masked[3].fundamentals),
        json!({"revenue_growth": 0.5, "net_margin": 0.2, "earnings_yield": 0.12})
    );
    sandbox.write("prompts/news.md", "{{ fundamentals }}");
    let prompts = Prompts::load(Some(&sandbox.path().join("prompts"))).unwrap();
    assert_has(
        &prompts.for_specialists(&views[2], None).unwrap()[3].user,
        "Revenue against a year before: +20.0%",
    );
}

#[tokio::test]
async fn a_figure_that_is_dated_by_its_period_is_refused() {
    let cases = [
        ("date,revenue\n2024-03-31,5", "a figure needs two dates"),
        ("fiscalDateEnding,updated,revenue\n2024-03-31,2024-04-01,5", "a figure needs two dates"),
        ("date,period_end,revenue\n2024-03-31,2024-03-31,5", "the day on which it became public"),
        ("date,period_end,revenue\n,2024-03-31,5", "there is no date"),
        (
            "date,period_end,revenue\n2024-05-01,2024-03-31,5\n2024-05-01,2024-03-31,20",
            "--map timeframe=",
        ),
    ];
    for (file, cause) in cases {
        Sandbox::new().import("fundamentals", file, "--ticker X").await.failed(1, cause);
    }
}

#[tokio::test]
async fn a_split_restates_dividends_and_earnings_and_an_undeclared_one_is_found() {
    let sandbox = with_prices("--stock-split 2024-06-03=4").await;
    sandbox.import("fundamentals", REPORTS, "--ticker X").await.ok();
    sandbox
        .import("dividends", "Date,Dividends\n2024-05-02,2\n2024-06-03,1", "--ticker X")
        .await
        .ok();
    let dataset = Files::read(&sandbox.path().join("d")).unwrap().dataset().unwrap();
    assert_eq!(
        dataset.stocks["X"].dividends.iter().map(|paid| paid.amount).collect::<Vec<_>>(),
        [0.5, 1.0]
    );
    let earnings_yield = |sandbox: &Sandbox| {
        sandbox.views(json!({"ticker": "X", "steps": 1}))[0].fundamentals.earnings_yield
    };
    assert_eq!(earnings_yield(&sandbox), Some(0.1));

    let sandbox = with_prices("").await;
    let after_a_split = format!("{REPORTS}\n2024-06-30,2024-08-01,Q2,120,30,0.75,7");
    assert_has(
        sandbox.import("fundamentals", after_a_split, "--ticker X").await.ok().err,
        "4.00 times the shares",
    );
    let declared = "[stocks.X]\nadjusted_splits = [{ date = \"2024-06-03\", ratio = 4.0 }]";
    sandbox.write("d/manifest.toml", sandbox.read("d/manifest.toml") + declared);
    assert_has(sandbox.stocker("data check --data d").await.ok().out, "Nothing odd");
    assert_eq!(earnings_yield(&sandbox), Some(0.025));
}

#[tokio::test]
async fn dividends_are_dated_by_their_ex_date_and_added_up_within_a_day() {
    let files = [
        "Payment Date,Ex/EFF Date,Cash Amount\n05/16/2024,05/13/2024,$0.75",
        "date,close,divCash\n2024-05-10,80,0\n2024-05-13,80,0.75",
        r#"[{"ex_dividend_date": "2024-05-13", "pay_date": "2024-05-16", "cash_amount": 0.5}, {"ex_dividend_date": "2024-05-13", "cash_amount": 0.25}]"#,
    ];
    let sandbox = Sandbox::new();
    for file in files {
        sandbox.import("dividends", file, "--ticker X").await.ok();
        assert_eq!(sandbox.exported("dividends").await, ["X,2024-05-13,0.75"]);
    }
    sandbox
        .import("dividends", "pay_date,amount\n2024-05-16,1", "--ticker X")
        .await
        .failed(1, "--map date=");
    sandbox
        .import("dividends", "date,amount\n2024-05-16,-1", "--ticker X")
        .await
        .failed(1, "is not a dividend");
}

#[tokio::test]
async fn each_new_table_raises_the_format_changes_the_digest_and_exports_whole() {
    let tables = [
        ("dividends", "date,amount\n2024-05-02,2"),
        ("fundamentals", REPORTS),
        ("news", "date,title,summary\n2024-05-01,a,=b"),
        ("series", "date,close,released\n2024-05-01,5,2024-05-02\n2024-05-02,6,"),
    ];
    for (table, file) in tables {
        let sandbox = Sandbox::new();
        sandbox.write("d/manifest.toml", "format_version = 1 # mine\n");
        sandbox.import("prices", PRICES, "--ticker X").await.ok();
        assert_eq!(sandbox.read("d/manifest.toml"), "format_version = 1 # mine\n");
        sandbox.import(table, file, "--ticker X").await.ok();
        assert!(sandbox.read("d/manifest.toml").starts_with("format_version = 2 # mine\n"));
        let exported = sandbox.stocker(&format!("data export {table} --data d")).await.ok().out;
        let digest = || Files::read(&sandbox.path().join("d")).unwrap().digest();
        let whole = digest();
        std::fs::remove_file(sandbox.path().join(format!("d/{table}.parquet"))).unwrap();
        assert_ne!(digest(), whole);
        sandbox.import(table, exported, "").await.ok();
        assert_eq!(digest(), whole, "{table}");
    }
}

#[tokio::test]
async fn only_a_quarters_reported_figure_gets_a_plain_name_and_only_cash_is_a_dividend() {
    let cases = [
        ("form,revenue\n10-K,5", "annual_revenue"),
        ("start,form,revenue\n2023-10-01,10-K,5", "revenue"),
        ("start,revenue\n2023-04-01,5", "9m_revenue"),
        ("EPS (TTM)\n5", "eps_(ttm)"),
        ("EPS (est),EPS (rep)\n,5", "eps"),
        ("income.revenues.value,income.revenues.order\n5,100", "revenue"),
    ];
    for (columns, name) in cases {
        let (sandbox, file) = (
            Sandbox::new(),
            format!("filed,end,{}", columns.replace('\n', "\n2024-02-01,2023-12-31,")),
        );
        sandbox.import("fundamentals", file, "--ticker X").await.ok();
        assert_eq!(
            sandbox.exported("fundamentals").await,
            [format!("X,2024-02-01,2023-12-31,{name},5")]
        );
    }
    let sandbox = Sandbox::new();
    sandbox
        .import(
            "dividends",
            "date,action,value\n2024-05-01,split,4\n2024-05-02,DIVIDEND,1",
            "--ticker X",
        )
        .await
        .ok();
    assert_eq!(sandbox.exported("dividends").await, ["X,2024-05-02,1"]);
    for file in ["date,close,amount\n2024-05-01,5,90000", "date,Dividend (%)\n2024-05-01,240"] {
        sandbox.import("dividends", file, "--ticker X").await.failed(1, "is known to hold amount");
    }
}
