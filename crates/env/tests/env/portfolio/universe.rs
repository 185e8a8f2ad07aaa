//! Which stocks and days an episode has, and what a mask calls them.

use serde_json::{Value, json};
use stocker_env::{Env, Portfolio};
use stocker_market::{Bar, Dated, NewsItem, Stock};
use stocker_schema::portfolio::Asset;

use super::{Desk, catalog, day, stock};

const GAP: f64 = f64::NAN;

#[test]
fn the_universe_is_what_trades_at_the_first_close_and_a_bad_choice_is_named() {
    let catalog = catalog([
        stock("ALL", &[1.0; 6]),
        stock("BOTH", &[1.0; 6]),
        stock("ENDS", &[1.0, 1.0]),
        stock("LATE", &[GAP, GAP, GAP, 1.0, 1.0, 1.0]),
        stock("NAPS", &[1.0, GAP, 1.0, 1.0, 1.0, 1.0]),
    ]);
    let opened = |terms: Value| {
        let seen = Desk::on(&catalog, terms)?.seen();
        let tickers: Vec<_> = seen.assets.iter().map(Asset::ticker).collect();
        Ok::<_, String>(format!(
            "{} from {} for {}",
            tickers.join(" "),
            seen.date,
            seen.total_steps
        ))
    };
    let on = |index| day(index).to_string();
    let cases = [
        (json!({}), "ALL BOTH ENDS NAPS from 2021-01-04 for 6"),
        (json!({"start": on(1), "steps": 2}), "ALL BOTH ENDS from 2021-01-05 for 2"),
        (json!({"start": "2021-01-09"}), "ALL BOTH LATE NAPS from 2021-01-11 for 1"),
        (
            json!({"tickers": ["naps", "ALL"], "start": on(1), "until": on(3)}),
            "NAPS ALL from 2021-01-05 for 3",
        ),
        (json!({"tickers": ["ALL", "LATE"]}), "ALL LATE from 2021-01-07 for 3"),
        (json!({"tickers": ["ENDS"]}), "ENDS from 2021-01-04 for 6"),
    ];
    for (terms, expected) in cases {
        assert_eq!(opened(terms).as_deref(), Ok(expected));
    }
    let refusals = [
        (
            json!({"tickers": ["ALL", "LATE"], "start": on(0)}),
            r#"tickers: "LATE" is not listed on 2021-01-04"#,
        ),
        (json!({"tickers": ["NOPE"]}), r#"tickers: "NOPE" is not a stock in the dataset"#),
        (json!({"tickers": ["ALL", "all"]}), r#"tickers: "all" is named twice"#),
        (json!({"tickers": []}), "tickers: must name a stock"),
        (json!({"steps": 7}), "steps: must be at most 6"),
        (json!({"start": "2030-01-01"}), "start: must be a date from 2021-01-04 to 2021-01-11"),
        (json!({"start": on(2), "until": on(1)}), "until: must be a date on or after"),
        (
            json!({"start": "2021-01-09", "until": "2021-01-10"}),
            "until: must be a date on or after 2021-01-11",
        ),
        (json!({"split": "test", "start": on(0)}), "split: draws its own start"),
        (json!({"split": "test"}), "split: is too short"),
        (json!({"assets": 3}), "assets: is for a simulated portfolio"),
        (json!({"task_id": "portfolio_easy", "tickers": ["ALL"]}), "tickers: cannot be chosen"),
        (
            json!({"task_id": "portfolio_easy", "assets": 1000, "steps": 2501}),
            "steps: must be at most 2500 for 1000 stocks",
        ),
    ];
    for (terms, expected) in refusals {
        let refusal = opened(terms).unwrap_err();
        assert!(refusal.starts_with(expected), "{refusal}");
    }
}

#[test]
fn a_day_on_which_only_one_stock_trades_is_played() {
    let few = [1.0, GAP, 1.0];
    let mut desk =
        Desk::new([stock("A", &[1.0, 2.0, 1.0]), stock("B", &few), stock("C", &few)], json!({}));
    assert_eq!(desk.step("weights(A:1)").portfolio_value, 20_000.0);
}

#[test]
fn a_splits_episodes_stay_within_it() {
    let catalog = catalog([stock("A", &[1.0; 400]), stock("B", &[2.0; 400])]);
    for split in stocker_schema::Split::ALL {
        let span = catalog.split_span(split).unwrap();
        let first_days = (0..40).map(|seed| {
            let options = crate::options(
                json!({"task_id": "portfolio", "split": split, "seed": seed, "steps": 10}),
            );
            let days = catalog.portfolio_episode(&options).unwrap().1.panel().days().to_vec();
            assert!(
                days.len() == 10 && span.first <= days[0] && days[9] <= span.last,
                "{split:?} {seed}"
            );
            days[0]
        });
        assert!(first_days.collect::<std::collections::BTreeSet<_>>().len() >= 5);
    }
}

#[test]
fn a_mask_gives_each_stock_one_alias_and_one_calendar_everywhere() {
    let company = |ticker: &str, name: &str, peer: &str, closes: &[f64]| {
        let mut stock = stock(ticker, closes);
        (stock.profile.company, stock.profile.sector) = (Some(name.into()), Some("Widgets".into()));
        stock.profile.peers = vec![peer.into()];
        let (headline, source) = ("Acme, Bolt and Crux sue $DYNE".into(), "wire".into());
        let item = NewsItem { headline, source, sentiment_label: String::new() };
        stock.news = [Dated::with_bar(day(2), item)].into_iter().collect();
        stock
    };
    let stocks = [
        company("ACME", "Acme", "BOLT", &[7.0, GAP, 7.0]),
        company("BOLT", "Bolt", "DYNE", &[30.0; 3]),
        company("CRUX", "Crux", "DYNE", &[9.0; 3]),
        company("DYNE", "Dyne", "ACME", &[9.0; 3]),
    ];
    let mut desk = Desk::new(
        stocks,
        json!({"mask": true, "detail": "full", "history": 3, "tickers": ["ACME", "BOLT", "CRUX"]}),
    );
    let aliases: Vec<_> =
        desk.seen().assets.iter().map(|asset| asset.ticker().to_owned()).collect();
    assert!(aliases.is_sorted(), "their order tells nothing");
    let mut shown = json!([
        desk.seen(),
        desk.step(&format!("weights({}:0.5)", aliases[0])),
        desk.step("hold()")
    ])
    .to_string();
    let seen = desk.seen();
    shown += &json!(seen).to_string();
    for secret in ["acme", "bolt", "crux", "dyne", "widgets", "2021"] {
        assert!(!shown.to_lowercase().contains(secret), "{secret} in {shown}");
    }
    let headline = &seen.assets[0].view().unwrap().headlines[0].headline;
    assert!(aliases.iter().all(|alias| headline.contains(alias)), "{headline}");
    for (asset, alias) in seen.assets.iter().zip(&aliases) {
        let view = asset.view().unwrap();
        assert_eq!(
            (&view.ticker, &view.headlines[0].headline, view.price),
            (alias, headline, 100.0)
        );
        assert!(headline.contains(&view.peers.as_ref().unwrap().peers[0].peer_ticker));
        assert_eq!(
            [&view.date, &view.headlines[0].date, &asset.bars.last().unwrap().date],
            [&seen.date; 3]
        );
    }
}

#[test]
fn beside_a_coin_an_episode_begins_when_stocks_trade_and_its_length_foretells_nothing() {
    let opened = |coins_days: usize| {
        let dates = day(0).series(jiff::Span::new().days(1)).take(coins_days);
        let one = stock("A", &[1.0]).bars()[0];
        let coin = Stock::new("COIN".into(), dates.map(|date| Bar { date, ..one }).collect());
        let stocks = [stock("A", &[1.0; 30]), stock("B", &[1.0; 30]), coin.unwrap()];
        let seen = Desk::new(stocks, json!({"start": "2021-01-09", "until": "2021-02-05"})).seen();
        (seen.date, seen.assets.len(), seen.total_steps)
    };
    assert_eq!([16, 40].map(opened), [(); 2].map(|()| ("2021-01-11".to_owned(), 3, 26)));
}

#[test]
fn a_drawn_episode_says_that_it_lacks_a_named_stock() {
    let catalog =
        catalog([stock("A", &[1.0; 400]), stock("B", &[1.0; 400]), stock("C", &[1.0; 9])]);
    let options = json!({"task_id": "portfolio", "split": "test", "tickers": ["A", "C"]});
    let reset = Env::<Portfolio>::new(catalog).reset(&crate::options(options)).unwrap();
    assert!(reset.info.description.contains("lacks 1 of the named stocks"), "{:?}", reset.info);
}
