use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use stocker_env::{Catalog, Env, StockerEnv};
use stocker_market::{Dated, NewsItem};
use stocker_schema::portfolio::{
    Event, OrderFill, PortfolioAction, PortfolioObservation, StockOrder, Trades,
};
use stocker_schema::{Order, Side, TradeAction};

use super::{Desk, catalog, day, paying, stock, stock_of};
use crate::options;

const DAYS: usize = 12;
const TICKERS: [&str; 3] = ["A", "B", "C"];

/// Each day's open, close and dividend. A close of NaN is a day without a bar.
type Prices = Vec<(f64, f64, f64)>;
/// Whether it is by weights, and for each stock a number from -1 to 1.
type Wish = (bool, [f64; 3]);

fn prices(gaps: f64) -> impl Strategy<Value = Prices> {
    let day = (0.8..1.25, 0.8..1.25, prop::bool::weighted(gaps), prop::bool::weighted(0.2));
    (5.0..300.0, prop::collection::vec(day, DAYS)).prop_map(|(mut price, days): (f64, _)| {
        let bar = |(at, (night, day, is_missing, pays)): (usize, (f64, f64, bool, bool))| {
            let open = price * night;
            price = open * day;
            (
                open,
                if is_missing && at > 0 { f64::NAN } else { price },
                f64::from(pays) * 0.02 * price,
            )
        };
        days.into_iter().enumerate().map(bar).collect()
    })
}

/// A stock that is never played keeps the market open on every day.
fn market(prices: &[Prices]) -> Arc<Catalog> {
    let stocks = TICKERS.iter().zip(prices).map(|(ticker, days)| {
        let mut stock =
            stock_of(ticker, &days.iter().map(|day| (day.0, day.1)).collect::<Vec<_>>());
        let item = |open: f64| NewsItem {
            headline: "x".repeat(open as usize % 50),
            source: "s".into(),
            sentiment_label: String::new(),
        };
        stock.news = days
            .iter()
            .enumerate()
            .map(|(at, bar)| Dated::with_bar(day(at), item(bar.0)))
            .collect();
        let dividends = days.iter().enumerate().filter(|(_, day)| day.2 > 0.0);
        dividends.fold(stock, |stock, (at, day)| paying(stock, at, day.2))
    });
    catalog(stocks.chain(["X", "Y", "Z"].map(|ticker| stock(ticker, &[1.0; DAYS]))))
}

fn terms() -> impl Strategy<Value = Value> {
    let maybe = |most: f64| prop_oneof![Just(0.0), 0.0..most];
    let costs = (maybe(0.02), maybe(0.01), maybe(0.1), maybe(5.0), maybe(0.9), maybe(0.5));
    (costs, any::<[bool; 3]>(), prop_oneof![Just(1.0), 1.0..10.0]).prop_map(|(costs, [shorts, fractional, at_close], leverage)| {
        json!({
            "tickers": TICKERS, "fee_rate": costs.0, "slippage": costs.1, "fee_per_share": costs.2, "min_fee": costs.3,
            "borrow_rate": costs.4, "cash_yield": costs.5, "shorts": shorts, "fractional": fractional,
            "fill": if at_close { "close" } else { "next_open" }, "max_leverage": leverage,
        })
    })
}

fn wishes() -> impl Strategy<Value = Vec<Wish>> {
    prop::collection::vec(
        (any::<bool>(), prop::array::uniform3(prop_oneof![Just(0.0), -1.0..1.0])),
        DAYS,
    )
}

/// The action that the terms allow. Its orders may be more than the account can bear.
fn action((by_weights, sizes): Wish, seen: &PortfolioObservation) -> PortfolioAction {
    let terms = seen.terms;
    if by_weights {
        return seen.action_toward(sizes.map(|size| size * terms.max_leverage).into());
    }
    let orders = seen.assets.iter().zip(sizes).map(|(asset, size)| {
        let shares = size * terms.max_leverage * seen.portfolio_value / asset.price();
        let shares = if terms.fractional { shares } else { shares.trunc() };
        let shares = if terms.shorts { shares } else { shares.max(-asset.position) };
        StockOrder {
            ticker: asset.ticker().into(),
            side: if shares < 0.0 { Side::Sell } else { Side::Buy },
            quantity: shares.abs(),
        }
    });
    Trades::Orders { orders: orders.collect() }.into()
}

fn shares(fill: &OrderFill) -> f64 {
    if fill.side == Side::Buy { fill.quantity } else { -fill.quantity }
}

fn is_near(first: f64, second: f64) -> bool {
    // Amounts are shown to four decimals.
    (first - second).abs() < 2e-3 + 1e-9 * first.abs()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300, rng_seed: RngSeed::Fixed(19), failure_persistence: None, ..ProptestConfig::default()
    })]

    /// The stock game turns a weight into shares at the close even for the next open, so there only orders are compared.
    #[test]
    fn one_asset_long_only_has_the_stock_games_cash_and_position(
        prices in prices(0.0), wishes in wishes(), at_close: bool,
        fee_rate in prop_oneof![Just(0.0), 0.0..0.05], slippage in prop_oneof![Just(0.0), 0.0..0.02], cash in 100.0..1e7,
    ) {
        let catalog = market(&[prices]);
        let mut terms = json!({"fee_rate": fee_rate, "slippage": slippage, "starting_cash": cash, "steps": DAYS, "fill": if at_close { "close" } else { "next_open" }});
        let mut single = StockerEnv::new(Arc::clone(&catalog));
        single.reset(&stocker_schema::ResetOptions { ticker: Some("A".into()), ..options(terms.clone()) }).unwrap();
        (terms["tickers"], terms["dividends"]) = (json!(["A"]), json!(false));
        let mut desk = Desk::on(&catalog, terms).unwrap();
        for (by_weight, [size, all_in, _]) in wishes {
            let seen = single.observation().unwrap();
            let (own, other): (TradeAction, _) = if by_weight && at_close {
                let target_weight = if all_in > 0.0 { 1.0 } else { size.abs() };
                (TradeAction::Weight { target_weight }, format!("weights(A:{target_weight})"))
            } else {
                let order = match size < 0.0 {
                    true => Order::sell((-size * seen.position as f64) as u64),
                    false => Order::buy(if all_in > 0.0 { seen.max_buy } else { (1.5 * size * seen.max_buy as f64) as u64 }),
                };
                (order.into(), format!("orders(A:{}:{})", order.side.as_str(), order.quantity))
            };
            single.step(own).unwrap();
            desk.step(&other);
            let (single, episode) = (single.episode().unwrap(), desk.0.run().unwrap().game().episode());
            prop_assert_eq!((single.cash(), single.position() as f64), (episode.cash(), episode.positions()[0]));
        }
    }

    /// Cash and positions are worked out again from nothing but what the steps report.
    #[test]
    fn the_books_balance_and_reward_is_money(prices in prop::array::uniform3(prices(0.15)), terms in terms(), wishes in wishes()) {
        let (mut desk, mut rewards) = (Desk::on(&market(&prices), terms).unwrap(), 0.0);
        for wish in wishes {
            let before = desk.seen();
            let (reward, info) = desk.try_step(action(wish, &before)).unwrap();
            let (after, gains) = (desk.seen(), info.gains);
            let mut positions: Vec<_> = before.assets.iter().map(|asset| asset.position).collect();
            let place = |ticker: &str| TICKERS.iter().position(|known| *known == ticker).unwrap();
            let (mut cash, mut fills) = (before.cash + gains.interest + gains.borrow, info.fills.clone());
            for event in &info.events {
                match event {
                    Event::Dividend { amount, .. } | Event::Delisting { amount, .. } | Event::Ruin { amount } => cash += amount,
                    Event::MarginCall { fills: forced, .. } | Event::BuyIn { fills: forced } => fills.extend(forced.clone()),
                }
            }
            for fill in &fills {
                positions[place(&fill.ticker)] += shares(fill);
                cash -= shares(fill) * fill.price.unwrap_or(0.0) + fill.fee + fill.slippage;
            }
            for event in &info.events {
                if let Event::Delisting { ticker, .. } = event {
                    positions[place(ticker)] = 0.0;
                }
            }
            let held: f64 = positions.iter().zip(&after.assets).map(|(shares, asset)| shares * asset.price()).sum();
            prop_assert!(is_near(cash + held, after.portfolio_value), "{cash} + {held} in {info:?}");
            prop_assert!(info.ruined || is_near(cash, after.cash) && positions.iter().zip(desk.positions()).all(|(own, told)| is_near(*own, told)));

            let total = |gains: stocker_schema::portfolio::Gains| gains.market_move + gains.dividends + gains.interest + gains.ruin - gains.costs();
            prop_assert!(is_near(total(gains), after.portfolio_value - before.portfolio_value));
            prop_assert!((total(info.reward_breakdown) - reward).abs() < 1e-9);
            prop_assert!(after.terms.shorts || desk.positions().iter().all(|shares| *shares >= 0.0));
            rewards += reward;
            if info.ruined {
                break;
            }
        }
        let episode = desk.0.run().unwrap().game().episode();
        prop_assert!((rewards - 2.0 * (episode.value() / 10_000.0).ln()).abs() < 1e-9);
    }

    #[test]
    fn at_flat_prices_only_costs_move_wealth_and_no_order_opens_beyond_the_limit(mut terms in terms(), wishes in wishes()) {
        (terms["shorts"], terms["cash_yield"]) = (json!(true), json!(0));
        let mut desk = Desk::on(&market(&[7.3, 101.7, 950.0].map(|price| vec![(price, price, 0.0); DAYS])), terms).unwrap();
        for wish in wishes {
            let before = desk.seen();
            let (reward, info) = desk.try_step(action(wish, &before)).unwrap();
            if info.ruined {
                break;
            }
            let after = desk.seen();
            prop_assert!(reward <= 1e-12 && is_near(after.portfolio_value, before.portfolio_value - info.costs), "{info:?}");
            let has_opened = before.assets.iter().zip(&after.assets).any(|(old, new)| {
                new.position != 0.0 && (new.position * old.position < 0.0 || new.position.abs() > old.position.abs())
            });
            // A night's borrowing is paid after a fill at the close.
            let gross = after.leverage * after.portfolio_value / (after.portfolio_value - info.gains.borrow);
            prop_assert!(!has_opened || gross <= after.terms.max_leverage + 1e-4, "{gross} after {info:?}");
        }
    }

    #[test]
    fn opening_a_short_changes_wealth_by_its_costs_alone(prices in prices(0.0), mut terms in terms(), weight in 0.1..1.0) {
        (terms["shorts"], terms["fill"], terms["steps"], terms["tickers"]) = (json!(true), json!("close"), json!(1), json!(["A"]));
        let mut desk = Desk::on(&market(&[prices]), terms).unwrap();
        let info = desk.step(&format!("weights(A:-{weight})"));
        prop_assert!(desk.positions()[0] < 0.0 && info.cash > 10_000.0);
        prop_assert!(is_near(info.portfolio_value, 10_000.0 - info.fills[0].fee - info.fills[0].slippage));
    }

    /// Both futures have a last bar, since a stock that will never trade again is told from a halted one.
    #[test]
    fn no_later_price_halt_dividend_or_headline_changes_what_is_shown(
        past in prop::array::uniform3(prices(0.15)), future in prop::array::uniform3(prices(0.3)),
        cut in 0..DAYS - 1, mut terms in terms(), wishes in wishes(), mask: bool,
    ) {
        (terms["detail"], terms["history"], terms["mask"]) = (json!("full"), json!(3), json!(mask));
        let shown = |future: &[Prices; 3], last: f64| {
            let prices = [0, 1, 2].map(|at| [&past[at][..=cut], &future[at][cut + 1..DAYS - 1], &[(last, last, 0.0)]].concat());
            let mut desk = Desk::on(&market(&prices), terms.clone()).unwrap();
            let mut shown = vec![json!(desk.seen())];
            for wish in &wishes[..cut] {
                shown.push(json!(desk.0.step(action(*wish, &desk.seen())).unwrap()));
            }
            shown
        };
        prop_assert_eq!(shown(&past, 1.0), shown(&future, 2.0));
    }

    #[test]
    fn restore_and_continue_equals_never_stopping(prices in prop::array::uniform3(prices(0.15)), terms in terms(), wishes in wishes(), pause in 0..DAYS) {
        let catalog = market(&prices);
        let mut desk = Desk::on(&catalog, terms).unwrap();
        for wish in &wishes[..pause] {
            desk.0.step(action(*wish, &desk.seen())).unwrap();
        }
        let stored: Value = json!(desk.0.state()).to_string().parse().unwrap();
        let mut restored = Env::<stocker_env::Portfolio>::new(catalog);
        restored.load_snapshot(&stocker_schema::read_snapshot::<stocker_schema::portfolio::PortfolioProtocol>(&stored).unwrap()).unwrap();
        for wish in &wishes[pause..] {
            let action = action(*wish, &desk.seen());
            prop_assert_eq!(restored.step(action.clone()), desk.0.step(action));
        }
    }
}
