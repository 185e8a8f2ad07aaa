//! `stocker data get` on the three real archives, served on loopback.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::json;
use stocker_data::Files;
use stocker_env::{Catalog, Settings};
use stocker_schema::Split;

use crate::outside;
use crate::support::archives::serve;
use crate::support::assert_has;
use crate::support::process::{Sandbox, views};

/// Gets a dataset, and checks that `stocker data check` has each of `tables` as a line.
async fn got(name: &str, archive: &str, tables: &[&str]) -> Arc<Catalog> {
    let url = serve(std::fs::read(outside("datasets").join(archive)).unwrap()).await;
    let sandbox = Sandbox::new();
    let ran = sandbox.stocker(&format!("data get {name} --data d --from {url}")).await.ok();
    assert_has(&ran.err, "Terms:");
    assert!(ran.out.lines().count() + ran.err.lines().count() <= 16, "{ran:?}");
    let checked = sandbox.stocker("data check --data d").await.ok().out;
    let checked = checked.split_whitespace().collect::<Vec<_>>().join(" ");
    tables.iter().for_each(|table| assert_has(&checked, table));
    let dataset = Files::read(&sandbox.path().join("d")).unwrap().dataset().unwrap();
    assert!(
        dataset
            .stocks
            .values()
            .all(|stock| stock.profile.company.is_some() && stock.profile.sector.is_some())
    );
    Arc::new(Catalog::new(dataset, Settings::default()))
}

fn has_phrase(text: &str, phrase: &str) -> bool {
    text.match_indices(phrase).any(|(at, _)| {
        !text[..at].ends_with(char::is_alphanumeric)
            && !text[at + phrase.len()..].starts_with(char::is_alphanumeric)
    })
}

/// Of the observations with a published headline, the share that hold a name from `giveaways.json`. That list is
/// model-labelled, and was made without sight of the aliases.
fn share_naming_their_company(catalog: &Arc<Catalog>, mask: bool) -> f64 {
    let lists: BTreeMap<String, BTreeMap<String, Vec<String>>> =
        serde_json::from_str(include_str!("giveaways.json")).unwrap();
    let (mut all, mut naming, mut found) = (0, 0, BTreeMap::<_, usize>::new());
    for (ticker, stock) in &catalog.dataset().stocks {
        for view in
            views(catalog, json!({"ticker": ticker, "steps": stock.bars().len(), "mask": mask}))
        {
            if view.headlines.iter().all(|row| row.source == "derived") {
                continue;
            }
            let texts = view
                .headlines
                .iter()
                .flat_map(|row| [&row.headline, &row.source].into_iter().chain(&row.summary));
            let text = texts.map(String::as_str).collect::<Vec<_>>().join("\n").replace('’', "'");
            let names: Vec<_> =
                lists[ticker].values().flatten().filter(|name| has_phrase(&text, name)).collect();
            (all, naming) = (all + 1, naming + usize::from(!names.is_empty()));
            names.into_iter().for_each(|name| *found.entry((ticker, name)).or_default() += 1);
        }
    }
    println!("mask {mask}: {naming} of {all} observations name their company");
    if mask {
        println!("{found:?}");
    }
    naming as f64 / all as f64
}

#[tokio::test]
async fn stockbench_has_its_counts_no_figure_early_and_a_mask_that_holds() {
    let tables = [
        "prices 20 2984 2024-12-13 to 2025-07-31",
        "news 20 5523",
        "dividends 18 41",
        "fundamentals 20 9922",
    ];
    let catalog = got("stockbench", "stockbench.tar.gz", &tables).await;
    let test = catalog.split_span(Split::Test).unwrap();
    assert!(catalog.dataset().stocks.values().all(|stock| test.bars_of(stock).len() == 83));

    // Apple filed for the quarter to March before the open of 2 May.
    let [before, after] =
        &views(&catalog, json!({"ticker": "AAPL", "start": "2025-05-01", "steps": 2}))[..]
    else {
        panic!()
    };
    assert_eq!(before.fundamentals.period_end.as_deref(), Some("2024-12-28"));
    let ratios = [
        after.fundamentals.revenue_growth,
        after.fundamentals.net_margin,
        after.fundamentals.earnings_yield,
    ];
    let expected =
        [95_359.0 / 90_753.0 - 1.0, 24_780.0 / 95_359.0, (1.65 + 2.4 + 0.97 + 1.4) / after.price];
    assert!(
        ratios.iter().zip(expected).all(|(got, expected)| (got.unwrap() - expected).abs() < 1e-6),
        "{ratios:?}"
    );

    assert!(share_naming_their_company(&catalog, false) > 0.8);
    assert!(share_naming_their_company(&catalog, true) <= 0.02);
}

#[tokio::test]
async fn stocknet_has_its_counts_and_shows_the_news_of_the_day() {
    let tables = ["prices 88 108589 2012-09-04 to 2017-09-01", "forums 87 118606"];
    let catalog = got("stocknet", "stocknet.tar.gz", &tables).await;
    let apple = &catalog.dataset().stocks["AAPL"];
    assert!(
        apple
            .dividends
            .iter()
            .any(|paid| paid.date.to_string() == "2015-02-05" && paid.amount == 0.47)
    );
    for split in Split::ALL {
        let days = catalog.split_tasks(split).flat_map(|task| [task.start, task.end]);
        assert!(days.min().is_some_and(|first| first.as_str() >= "2014-01-01"));
        assert!(catalog.split_span(split).unwrap().last.to_string().as_str() <= "2016-03-31");
    }

    // The day after its record earnings.
    let posts = views(&catalog, json!({"ticker": "AAPL", "start": "2015-01-28", "steps": 1}))
        .remove(0)
        .forum_excerpts;
    let is_on_topic = |text: &str| {
        ["earn", "record", "profit", "quarter", "revenue", "million"]
            .iter()
            .any(|word| text.to_lowercase().contains(word))
    };
    assert!(posts.len() == 10 && posts.iter().all(|post| post.new == Some(true)));
    assert!(posts.iter().filter(|post| is_on_topic(&post.post_text)).count() >= 6);
}

#[tokio::test]
async fn the_sp500_has_its_counts_and_no_false_crash() {
    let catalog = got(
        "sp500-2025",
        "agentstockbench.tar.gz",
        &["prices 505 182356 2025-01-02 to 2026-06-15"],
    )
    .await;
    let day =
        views(&catalog, json!({"ticker": "KLAC", "start": "2026-06-11", "steps": 1})).remove(0);
    assert!((day.trailing.return_1d.unwrap() - 0.129).abs() < 0.001);
    assert!(Split::ALL.into_iter().all(|split| catalog.split_tasks(split).len() > 400));
}
