//! The account, in cases that are worked out on paper. Each begins with 10,000 in cash.

use serde_json::json;
use stocker_schema::portfolio::{Event, FillStatus, Listing, PortfolioInfo};

use super::{Desk, paying, stock, stock_of};

const GAP: f64 = f64::NAN;

fn answers(info: &PortfolioInfo) -> Vec<(&str, f64, FillStatus)> {
    info.fills.iter().map(|fill| (fill.ticker.as_str(), fill.quantity, fill.status)).collect()
}

#[test]
fn a_fee_is_by_value_or_by_share_and_has_a_least() {
    let cases = [
        (json!({"fee_rate": 0.001}), 5.0),
        (json!({"fee_rate": null, "fee_per_share": 0.02}), 1.0),
        (json!({"fee_rate": 0.001, "fee_per_share": 0.02}), 6.0),
        (json!({"fee_per_share": 0.02, "min_fee": 1.5}), 1.5),
        (json!({"fee_rate": 0.001, "min_fee": 1.5}), 5.0),
    ];
    for (terms, fee) in cases {
        let mut desk = Desk::new([stock("A", &[100.0; 3])], terms.clone());
        assert_eq!(desk.step("orders(A:buy:50)").cash, 5000.0 - fee, "{terms}");
        assert_eq!(
            desk.step("weights(A:0.5004)").costs,
            0.0,
            "a weight that needs no trade pays nothing"
        );
        assert_eq!(desk.step("weights()").cash, 10_000.0 - 2.0 * fee, "{terms}");
    }
}

#[test]
fn sales_pay_for_buys_and_buys_that_are_too_dear_are_cut_together() {
    let stocks = || ["A", "B", "C"].map(|ticker| stock(ticker, &[1.0; 3]));
    let mut desk = Desk::new(stocks(), json!({"fee_rate": 0.01}));
    let info = desk.step("weights(A:0.75,B:0.25)");
    assert_eq!(answers(&info), [("A", 7425.0, FillStatus::Cut), ("B", 2475.0, FillStatus::Cut)]);
    let info = desk.step("orders(C:buy:7000,B:buy:500,A:sell:7425)");
    assert_eq!(
        answers(&info),
        [
            ("A", 7425.0, FillStatus::Filled),
            ("C", 7000.0, FillStatus::Filled),
            ("B", 0.0, FillStatus::Refused)
        ]
    );
    assert!(info.fills[2].reason.as_ref().unwrap().contains("beyond the cash"));

    let mut desk = Desk::new(stocks(), json!({"fee_rate": 0.01, "fractional": true}));
    assert_eq!(desk.step("weights(A:0.75,B:0.25)").cash, 0.0);
    assert!((desk.positions()[0] - 7500.0 / 1.01).abs() < 1e-6);
}

#[test]
fn weights_become_shares_at_the_next_open_and_the_last_days_are_void() {
    let mut desk =
        Desk::new([stock_of("A", &[(1.0, 100.0), (50.0, 60.0)])], json!({"fill": "next_open"}));
    let info = desk.step("weights(A:0.5)");
    assert_eq!(
        (info.fills[0].quantity, info.fills[0].price, info.portfolio_value),
        (100.0, Some(50.0), 11_000.0)
    );
    assert_eq!(answers(&desk.step("weights()")), [("A", 0.0, FillStatus::Refused)]);
}

#[test]
fn a_dividend_goes_to_whoever_held_the_night_before_its_ex_date_and_a_short_pays_it() {
    // The action on the day before the ex-date, and what it is paid.
    let cases = [
        (json!({}), "orders(A:buy:10)", 20.0),
        (json!({"shorts": true}), "orders(A:sell:10)", -20.0),
        (json!({"fill": "next_open"}), "orders(A:buy:10)", 0.0),
        (json!({"dividends": false}), "orders(A:buy:10)", 0.0),
    ];
    for (terms, action, paid) in cases {
        let mut desk = Desk::new(
            [paying(paying(stock("A", &[100.0, 98.0, 98.0]), 0, 7.0), 1, 2.0)],
            terms.clone(),
        );
        let info = desk.step(action);
        assert_eq!(
            (info.gains.dividends, info.events.len()),
            (paid, usize::from(paid != 0.0)),
            "{terms}"
        );
        assert_eq!(desk.step("hold()").gains.dividends, 0.0);
    }
    let mut desk = Desk::new(
        [paying(stock("A", &[100.0, 100.0, 98.0]), 2, 2.0)],
        json!({"fill": "next_open"}),
    );
    desk.step("orders(A:buy:10)");
    assert_eq!(
        desk.step("orders(A:sell:10)").portfolio_value,
        10_000.0,
        "a seller at that open keeps it"
    );
}

#[test]
fn a_mask_restates_a_dividend_with_the_price() {
    let mut desk = Desk::new([paying(stock("A", &[20.0, 19.0]), 1, 1.0)], json!({"mask": true}));
    let info = desk.step(&format!("weights({}:1)", desk.seen().assets[0].ticker()));
    assert_eq!((info.gains.dividends, info.portfolio_value), (500.0, 10_000.0));
}

#[test]
fn free_cash_earns_and_what_is_borrowed_costs() {
    // At these rates a day is a thousandth and two. The proceeds of a short earn nothing.
    let terms =
        json!({"shorts": true, "max_leverage": 2, "cash_yield": 0.252, "borrow_rate": 0.504});
    let cases = [
        ("hold()", 10.0, 0.0),
        ("weights(A:0.5)", 5.0, 0.0),
        ("weights(A:-0.5)", 10.0, -10.0),
        ("weights(A:1.5)", 0.0, -15.0),
    ];
    for (action, interest, borrow) in cases {
        let mut desk = Desk::new([stock("A", &[100.0; 2])], terms.clone());
        let info = desk.step(action);
        assert_eq!((info.gains.interest, info.gains.borrow), (interest, borrow), "{action}");
        assert_eq!(info.portfolio_value, 10_000.0 + interest + borrow);
        assert_eq!(
            desk.step("hold()").portfolio_value,
            info.portfolio_value,
            "the last step takes no time"
        );
    }
}

#[test]
fn margin_is_called_at_half_as_much_again_as_the_limit() {
    let mut desk = Desk::new([stock("A", &[100.0, 119.0, 125.0, 125.0])], json!({"shorts": true}));
    assert_eq!(desk.step("weights(A:-1)").events, []);
    let info = desk.step("hold()");
    let [Event::MarginCall { leverage, fills }] = &info.events[..] else { panic!("{info:?}") };
    assert_eq!((*leverage, fills[0].quantity), (12_500.0 / 7500.0, 40.0));
    assert_eq!((desk.positions(), desk.seen().leverage), (vec![-60.0], 1.0));
}

#[test]
fn an_account_over_its_limit_may_close_and_may_not_open() {
    let mut desk = Desk::new(
        [stock("A", &[100.0, 110.0, 110.0]), stock("B", &[1.0; 3])],
        json!({"shorts": true}),
    );
    desk.step("weights(A:-1)");
    let info = desk.step("orders(B:buy:1,A:buy:1)");
    assert_eq!(answers(&info), [("B", 0.0, FillStatus::Refused), ("A", 1.0, FillStatus::Filled)]);
}

#[test]
fn ruin_ends_the_episode_at_a_hundredth_and_its_reward_is_not_clipped() {
    let mut desk = Desk::new([stock("A", &[100.0, 300.0, 1.0])], json!({"shorts": true}));
    let (reward, info) = desk.try_step("weights(A:-1)".parse().unwrap()).unwrap();
    assert_eq!((info.ruined, info.portfolio_value, info.score), (true, 100.0, Some(0.001)));
    assert_eq!(info.events, [Event::Ruin { amount: 10_100.0 }]);
    assert!((reward - 2.0 * 0.01_f64.ln()).abs() < 1e-12);
    assert_eq!(
        (desk.positions(), desk.0.state().done, desk.seen().step_number),
        (vec![0.0], true, 1)
    );
}

#[test]
fn a_halted_stock_keeps_its_last_price_and_its_dividend_and_cannot_be_traded() {
    let halted = paying(stock("A", &[100.0, GAP, GAP, 47.0, 47.0]), 1, 3.0);
    let mut desk = Desk::new([halted, stock("B", &[10.0; 5])], json!({}));
    assert_eq!(desk.step("weights(A:0.5)").portfolio_value, 10_000.0);
    let asset = &desk.seen().assets[0];
    assert_eq!((asset.tradable, asset.status, asset.price()), (false, Listing::Halted, 100.0));
    let info = desk.step("weights(B:1)");
    assert_eq!(answers(&info), [("A", 0.0, FillStatus::Refused), ("B", 500.0, FillStatus::Cut)]);
    assert_eq!(info.fills[0].reason.as_deref(), Some("the stock is halted"));
    let info = desk.step("hold()");
    assert_eq!((info.gains.dividends, info.portfolio_value), (150.0, 7500.0));
}

#[test]
fn an_order_for_the_next_open_is_refused_by_a_halt_on_either_day() {
    let mut desk = Desk::new(
        [stock("A", &[100.0, GAP, 100.0, 100.0]), stock("B", &[10.0; 4])],
        json!({"fill": "next_open"}),
    );
    let filled = [(); 3].map(|()| desk.step("orders(A:buy:1)").fills[0].quantity);
    assert_eq!(filled, [0.0, 0.0, 1.0]);
}

#[test]
fn a_delisting_settles_at_the_last_price_or_at_the_manifests() {
    for (declared, action, value) in [
        (None, "weights(A:1)", 8000.0),
        (Some(0.5), "weights(A:0.5)", 5025.0),
        (Some(0.0), "weights(A:-1)", 20_000.0),
    ] {
        let mut ending = stock("A", &[100.0, 80.0]);
        ending.delisting_price = declared;
        let mut desk = Desk::new([ending, stock("B", &[10.0; 4])], json!({"shorts": true}));
        desk.step(action);
        assert_eq!(desk.seen().assets[0].status, Listing::Trading, "nothing foretells it");
        let info = desk.step("hold()");
        assert!(
            matches!(info.events[..], [Event::Delisting { price, .. }] if price == declared.unwrap_or(80.0))
        );
        assert_eq!(
            (info.cash, desk.positions(), desk.seen().assets[0].status),
            (value, vec![0.0; 2], Listing::Delisted)
        );
        assert_eq!(answers(&desk.step("weights(A:0.5)")), [("A", 0.0, FillStatus::Refused)]);
    }
}

#[test]
fn a_forbidden_action_is_refused_by_name_and_changes_nothing() {
    let mut desk = Desk::new([stock("A", &[100.0; 3]), stock("B", &[10.0; 3])], json!({}));
    desk.step("orders(A:buy:5)");
    let before = desk.0.state();
    let cases = [
        (
            "weights(A:0.1,ZZ:0.1)",
            "target_weights.ZZ: is not a stock of this episode; its stocks are A, B",
        ),
        ("weights(A:0.1,B:NaN)", "target_weights.B: must be a number"),
        (
            "weights(A:0.1,B:-0.1)",
            "target_weights.B: would be a short, which needs the reset option shorts",
        ),
        (
            "weights(A:0.6,B:0.41)",
            "target_weights: add up to 1.01, longs and shorts together, which is beyond the max_leverage of 1",
        ),
        ("weights(A:0.1,a:0.1)", "target_weights.a: is named twice"),
        ("orders(B:buy:1,ZZ:buy:1)", r#"orders.1.ticker: "ZZ" is not a stock"#),
        ("orders(B:buy:1,B:buy:1)", r#"orders.1.ticker: "B" is named twice"#),
        (
            "orders(B:buy:1,A:sell:6)",
            r#"orders.1.quantity: is more than the 5 shares of "A" that are held, and would be a short"#,
        ),
        ("orders(B:buy:0.5)", "orders.0.quantity: must be whole shares"),
        ("orders(B:buy:inf)", "orders.0.quantity: must be a number"),
    ];
    for (action, expected) in cases {
        let refusal = desk.try_step(action.parse().unwrap()).unwrap_err();
        assert!(refusal.starts_with(expected), "{refusal}");
        assert_eq!(desk.0.state(), before);
    }
}

#[test]
fn the_score_is_a_half_for_the_benchmark_and_does_not_flatten_with_length() {
    let score = |days: usize, action: &str| {
        let rising: Vec<_> = (0..days)
            .map(|day| 100.0 * 1.004_f64.powi(day as i32) * [1.0, 1.02][day % 2])
            .collect();
        let mut desk = Desk::new(
            [stock("A", &rising), stock("B", &vec![50.0; days])],
            json!({"steps": days, "fractional": true}),
        );
        desk.step(action);
        (1..days).filter_map(|_| desk.step("hold()").score).last().unwrap()
    };
    assert_eq!(score(40, "weights(A:0.5,B:0.5)"), 0.5);
    let [cash, short, long] =
        [score(40, "hold()"), score(40, "weights(A:1)"), score(160, "weights(A:1)")];
    assert!(cash < 0.3 && short > 0.7 && long > short, "{cash} {short} {long}");
}

#[test]
fn a_margin_call_pays_for_itself() {
    let terms = json!({"shorts": true, "max_leverage": 2, "fee_rate": 0.05, "fractional": true});
    let mut desk = Desk::new([stock("A", &[100.0, 120.0, 120.0])], terms);
    let info = desk.step("weights(A:-2)");
    assert!(matches!(info.events[..], [Event::MarginCall { .. }]), "{info:?}");
    assert!((desk.seen().leverage - 2.0).abs() < 1e-6, "{:?}", desk.seen());
}
