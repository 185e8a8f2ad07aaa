//! Which rows an observation shows, and what a mask makes of real prose.

use serde_json::json;
use stocker_council::Prompts;

use crate::support::assert_has;
use crate::support::process::Sandbox;
use crate::support::server::Server;

async fn dataset(news: &str, manifest: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .import("prices", "date,HD,BOLT\n2024-07-11,5,5\n2024-07-12,5,5\n2024-07-15,5,5", "")
        .await
        .ok();
    sandbox.import("news", format!("ticker,date,title,summary\n{news}"), "").await.ok();
    sandbox.write("d/manifest.toml", sandbox.read("d/manifest.toml") + manifest);
    sandbox
}

const NAMED: &str = "[stocks.HD]\ncompany = \"The Home Depot, Inc.\"\n";
const NEWS: &str = "HD,2024-07-09 10:00,Home Depot hires,\nHD,2024-07-12 17:00,Home Depot warns on profit,Sales of lumber fell by a tenth\n\
    HD,2024-07-15 09:00,RT @a: Home Depot warns on profit,\nHD,2024-07-15 10:00,$A $B $C $HD to watch,";

#[tokio::test]
async fn a_new_dataset_ranks_its_text_within_its_own_limits_and_an_old_one_does_not() {
    let sandbox = dataset(NEWS, &format!("{NAMED}[shown.news]\nrows = 2\ncharacters = 26\n")).await;
    let last = || sandbox.views(json!({"ticker": "HD", "steps": 3})).remove(2);
    let shown =
        || last().headlines.into_iter().map(|row| (row.headline, row.new)).collect::<Vec<_>>();
    assert_eq!(
        shown(),
        [
            ("Home Depot hires".into(), Some(false)),
            ("Home Depot warns on profit".into(), Some(true))
        ]
    );
    assert_eq!(last().headlines[1].time.as_deref(), Some("17:00"));
    let prompt =
        Prompts::load(None).unwrap().for_specialists(&last(), None).unwrap().remove(3).user;
    assert_has(
        prompt,
        "2024-07-12 (new), unknown: \"Home Depot warns on profit\", in short: \"Sales of lumber fell by a…\"",
    );

    let manifest = sandbox.read("d/manifest.toml");
    sandbox.write("d/manifest.toml", format!("{manifest}days = 5"));
    assert_eq!(shown()[1].0, "$A $B $C $HD to watch");
    sandbox.write("d/manifest.toml", "format_version = 1");
    assert_eq!(shown().into_iter().map(|(_, new)| new).collect::<Vec<_>>(), [None; 4]);
    sandbox.write("d/manifest.toml", format!("{manifest}days = 0"));
    sandbox
        .stocker("data check --data d")
        .await
        .failed(1, "[shown.news] needs rows from 0 to 50, days from 1");
}

#[tokio::test]
async fn a_mask_hides_the_name_in_a_summary_too_and_leaves_ordinary_words() {
    let news = "HD,2024-07-11 10:00,The Home Depot is the Home Improvement Company,Home Depot's 2024 was good";
    let view = dataset(news, NAMED)
        .await
        .views(json!({"ticker": "HD", "steps": 1, "mask": true}))
        .remove(0);
    let (alias, row) = (&view.ticker, &view.headlines[0]);
    assert_eq!(row.headline, format!("{alias} is the Home Improvement Company"));
    assert_eq!(row.summary, Some(format!("{alias}'s # was good")));
    assert_eq!(row.time, None);
}

#[tokio::test]
async fn masking_text_without_names_is_a_warning_everywhere() {
    const WARNING: &str = "The mask hides only the ticker in the text of HD";
    let sandbox = dataset(NEWS, "").await;
    let play = "--data d --ticker HD --steps 2";
    assert_has(sandbox.inference(&format!("--mock {play} --mask")).await.ok().err, WARNING);
    assert!(!sandbox.inference(&format!("--mock {play}")).await.ok().err.contains(WARNING));
    assert_has(sandbox.stocker("data check --mask --data d").await.ok().out, WARNING);
    sandbox.stocker(&format!("eval {play} --mask --policy mock --out out")).await.ok();
    assert_has(sandbox.read("out/summary.json"), WARNING);
    let server = Server::start_in(sandbox, "--data d").await;
    let reply =
        server.http().call("/reset", json!({"ticker": "HD", "steps": 2, "mask": true})).await;
    assert_has(&reply["info"]["description"], "masked only of its ticker");
}

#[tokio::test]
async fn the_check_counts_leaks_and_offers_aliases_that_end_them() {
    let row = |verb| {
        format!(
            "HD,2024-07-12 10:00,Shares rise as Skelly {verb} lumber,\nBOLT,2024-07-11 10:00,Shares rise as it {verb},\n"
        )
    };
    let sandbox = dataset(&["sells", "buys", "cuts"].map(row).concat(), "").await;
    let check = async || sandbox.stocker("data check --mask --data d").await.ok().out;
    let report = check().await;
    assert_has(&report, "2 of 5 masked observations");
    assert_has(&report, "lumber");
    let offer = "[stocks.\"HD\"]\naliases = [\"Skelly\"]";
    assert_has(&report, offer);
    sandbox.write("d/manifest.toml", sandbox.read("d/manifest.toml") + offer);
    assert_has(check().await, "0 of 5 masked observations");
}
