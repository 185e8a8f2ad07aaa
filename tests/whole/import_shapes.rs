//! Vendors' shapes, each beside others of its kind.

use crate::support::assert_has;
use crate::support::process::Sandbox;

/// Each case is a file, its flags, and the rows that it must give.
async fn assert_rows(table: &str, cases: &[(&str, &str, &[&str])]) {
    for (file, flags, rows) in cases {
        let sandbox = Sandbox::new();
        let ran = sandbox.import(table, file, flags).await;
        assert_eq!(ran.code, Some(0), "{file}\n{}", ran.err);
        assert_eq!(sandbox.exported(table).await, *rows, "{file}\n{}", ran.out);
    }
}

const BAR: &[&str] = &["X,2024-05-07,4,6,3,5,70"];
const CLOSES: &[&str] = &["X,2024-05-07,5,5,5,5,0", "Y,2024-05-07,8,8,8,8,0"];

#[tokio::test]
async fn vendors_names_codes_and_signs_are_known() {
    let cases: [(_, _, &[_]); _] = [
        (
            "permno,date,openprc,askhi,bidlo,prc,vol\n10001,20240507,4,6,-3,-5,-99",
            "",
            &["10001,2024-05-07,4,6,3,5,0"],
        ),
        ("gvkey,datadate,tic,cshtrd,prccd,prchd,prcld,prcod\n1,20240507,X,70,5,6,3,4", "", BAR),
        ("2024.05.07,00:00,4,6,3,5,70", "--ticker X", BAR),
        ("2024.05.07,4,6,3,5,70,0", "--ticker X", BAR),
        ("1715040000000,4,6,3,5,70,1715126399999,1,1,1,1,0", "--ticker X", BAR),
        (
            r#"[[1715040000000,"4","6","3","5","70",1715126399999,"1",1,"1","1","0"]]"#,
            "--ticker X",
            BAR,
        ),
        (
            r#"{"results": [{"T": "X", "t": 1715112000000, "o": 4, "h": 6, "l": 3, "c": 5, "v": 70, "vw": 1}]}"#,
            "",
            BAR,
        ),
        (
            "time,open,high,low,close,tick_volume,real_volume\n2024-05-07,4,6,3,5,70,0",
            "--ticker X",
            BAR,
        ),
        (
            "date,symbol,open,high,low,close,Volume USD,Volume BTC\n2024-05-07,X,4,6,3,5,350,70",
            "",
            BAR,
        ),
        ("```\ndate,open,high,low,close,volume\n2024-05-07,4,6,3,5,70\n```\n", "--ticker X", BAR),
        ("```json\n[{\"date\": \"2024-05-07\", \"close\": 5}]\n```", "--ticker X", &CLOSES[..1]),
        // A halt, with and without the last close.
        (
            "date,open,high,low,close,volume\n2024-05-07,0,0,0,5,0\n2024-05-08,0,0,0,0,0",
            "--ticker X",
            &CLOSES[..1],
        ),
        ("date,X,Y\n2024-05-06,0,0\n2024-05-07,5,8", "", CLOSES),
    ];
    assert_rows("prices", &cases).await;
    assert_rows(
        "series",
        &[("date,X\n2024-05-06,-99.99\n2024-05-07,-5", "", &["X,2024-05-07,-5"])],
    )
    .await;
}

#[tokio::test]
async fn a_ticker_may_stand_in_a_column_of_any_name_a_heading_or_a_key() {
    let cases = [
        "date,close,Name\n2024-05-07,5,X\n2024-05-07,8,Y",
        "date,Y.Close,X.Close\n2024-05-07,8,5",
        "date,Close_X,Close_Y,PREV_CLOSE\n2024-05-07,5,8,1",
        "date,X Adj Close,X Close,Y Close\n2024-05-07,1,5,8",
        r#"{"code": "200", "bars": {"X": [{"t": "2024-05-07", "c": 5}], "Y": [{"t": "2024-05-07", "c": 8}], "Z": []}}"#,
        r#"{"X": {"2024-05-07": {"close": 5}}, "Y": {"2024-05-07": {"close": 8}}}"#,
        r#"{"2024-05-07": {"X": {"close": 5}, "Y": {"close": 8}}}"#,
        r#"{"2024-05-07": [{"symbol": "X", "close": 5}, {"symbol": "Y", "close": 8}]}"#,
        r#"{"2024-05-07": {"X": 5, "Y": 8}}"#,
        r#"{"X": {"1715040000000": 5}, "Y": {"1715040000000": 8}}"#,
        r#"[{"symbol": "X", "historical": [{"date": "2024-05-07", "close": 5}]}, {"symbol": "Y", "historical": [{"date": "2024-05-07", "close": 8}]}]"#,
    ];
    assert_rows("prices", &cases.map(|file| (file, "", CLOSES))).await;
    assert_rows("prices", &cases.map(|file| (file, "--ticker y", &CLOSES[1..]))).await;
}

#[tokio::test]
async fn another_stocks_text_is_never_filed_under_the_chosen_one_in_silence() {
    let cases = [
        "date,title,about\n2024-05-07,a,X\n2024-05-07,b,Y",
        "date,title,stock_tickers\n2024-05-07,a,\"['x', 'z']\"\n2024-05-07,b,['y']",
        "date,title,cashtags\n2024-05-07,a,$Z $X\n2024-05-07,b,$Y",
        r#"{"x": [{"date": "2024-05-07", "title": "a"}], "y": [{"date": "2024-05-07", "title": "b"}]}"#,
        r#"{"2024-05-07": {"X": [{"title": "a"}], "Y": [{"title": "b"}]}}"#,
        "date,title,kw\n2024-05-07,a,x\n2024-05-07,b,y",
        r#"{"status": "ok", "Z": null, "X": [{"date": "2024-05-07", "title": "a"}], "Y": [{"date": "2024-05-07", "title": "b"}]}"#,
        r#"{"X": {"2024-05-07": ["a"]}, "Y": {"2024-05-07": ["b"]}}"#,
    ];
    assert_rows(
        "news",
        &cases.map(|file| (file, "--ticker X", &["X,2024-05-07,a,unknown,unknown"][..])),
    )
    .await;
    let sandbox = Sandbox::new();
    sandbox
        .import("news", "date,title,lang\n2024-05-07,a,de\n2024-05-07,b,en", "--ticker DE")
        .await
        .ok();
    assert_eq!(sandbox.exported("news").await.len(), 2);
    let by_name = "date,title,company\n2024-05-07,a,Acme Inc\n2024-05-07,b,Bolt Ltd";
    assert_has(
        Sandbox::new().import("news", by_name, "--ticker X").await.ok().out,
        "\"company\" may name other companies",
    );
}

#[tokio::test]
async fn a_post_has_only_its_own_keys() {
    let cases = [
        r#"[{"body": "a", "created_at": "2024-05-07T15:00:00Z", "likes": {"total": 2}, "via": {"title": "App"}, "poster": {"score": 90}}]"#,
        r#"{"text": "a", "created_at": "2024-05-07T15:00:00Z", "public_metrics": {"like_count": 2}, "user": {"time_zone": "Quito", "created_at": "2025-01-01T01:00:00Z"}}"#,
        r#"{"text": "a…", "extended_tweet": {"full_text": "a"}, "created_at": "2024-05-07T15:00:00Z", "favorite_count": 2, "quoted_status": {"text": "b", "favorite_count": 90}}"#,
        r#"{"data": {"children": [{"data": {"title": "a", "selftext": "[removed]", "created": 1715122800, "created_utc": 1715094000, "ups": 2, "awards": [{"title": "b"}]}}]}}"#,
    ];
    assert_rows(
        "forums",
        &cases.map(|file| (file, "--ticker X", &["X,2024-05-07T15:00:00Z,a,unknown,2"][..])),
    )
    .await;
}

#[tokio::test]
async fn news_has_a_summary_no_entity_and_no_withdrawn_row() {
    let file = "date,title,description\n2024-05-07,AT&amp;T&#39;s &lt;b&gt; R&D,\"More.\nThe news at a time of text\"\n\
        1970-01-01,[Removed],[Removed]\n2024-05-08,Same,Same";
    let rows = [
        "X,2024-05-07,AT&T's <b> R&D,unknown,unknown,\"More.",
        "The news at a time of text\"",
        "X,2024-05-08,Same,unknown,unknown,",
    ];
    assert_rows("news", &[(file, "--ticker X", &rows)]).await;
}

#[tokio::test]
async fn a_bar_from_the_east_is_on_its_own_day() {
    // Midnight of Wednesday 8 May in Tokyo, and its open in Auckland.
    let cases: [(_, _, &[_]); _] = [
        ("t,close\n1715094000,5", "--ticker 1.T", &["1.T,2024-05-08,5,5,5,5,0"]),
        ("date,close\n2024-05-07T12:00:00Z,5", "--ticker X", &CLOSES[..1]),
        ("symbol,date,close\nA.DE,2024-05-07T23:59:59Z,5", "", &["A.DE,2024-05-07,5,5,5,5,0"]),
        (
            "symbol,t,close\n1.T,1715094000,5\nX,1715371200,5",
            "",
            &["1.T,2024-05-08,5,5,5,5,0", "X,2024-05-10,5,5,5,5,0"],
        ),
        ("symbol,date,close\nA.NZ,2024-05-07T22:00:00Z,5", "", &["A.NZ,2024-05-08,5,5,5,5,0"]),
        (
            r#"{"chart": {"result": [{"meta": {"symbol": "X", "exchangeTimezoneName": "Pacific/Auckland", "ranges": ["1d", "5d"]},
            "timestamp": [1715119200], "indicators": {"quote": [{"close": [5]}], "adjclose": [{"adjclose": [4]}]}}]}}"#,
            "",
            &["X,2024-05-08,5,5,5,5,0"],
        ),
    ];
    assert_rows("prices", &cases).await;
    for file in
        ["t,close\n1715094000,5", "date,close\n2023-09-29T00:00:00Z,5\n2023-10-01T23:00:00Z,5"]
    {
        Sandbox::new().import("prices", file, "--ticker X").await.failed(1, "--time-zone");
    }
}

#[tokio::test]
async fn an_adjusted_close_scales_its_whole_bar() {
    let cases = [
        (
            "date,open,high,low,close,adj_close,volume\n2024-05-07,8,12,6,10,5,70",
            "--ticker X --map close=adj_close",
            BAR,
        ),
        (
            "date,open,high,low,close,adjOpen,adjClose,volume\n2024-05-07,1,12,6,10,4,5,70",
            "--ticker X --map close=7,open=adjOpen",
            BAR,
        ),
        (
            "date,X.Open,X.High,X.Low,X.Close,X.Volume,X.Adjusted\n2024-05-07,8,12,6,10,70,5",
            "--map close=X.Adjusted",
            BAR,
        ),
    ];
    assert_rows("prices", &cases).await;
    let half = "Date,Open,High,Low,Adj Close\n2024-05-07,8,12,6,5";
    Sandbox::new().import("prices", half, "--ticker X").await.failed(1, "--map open=,high=,low=");
}

#[tokio::test]
async fn a_refusal_names_the_true_cause() {
    let cases = [
        ("date,close\n2024-05-07 09:30,5\n2024-05-07 09:31,5", "intraday"),
        ("date,time,close\n05/07/2024,09:30,5\n05/07/2024,10:30,6", "intraday"),
        ("symbol,t,close\nX,1715088600,5\nY,1715088600,5\nX,1715092200,6", "intraday"),
        ("date,close\n1,2024-05-07,5\n2,2024-05-08,6", "3 cells, one more than the header"),
        ("2024-05-07,4,6,3,5,70", "--map date=1,open=2,high=3,low=4,close=5,volume=6"),
        ("[[1715040000000, 4, 6, 3, 5, 70]]", "--map date=1,open=2,high=3,low=4,close=5,volume=6"),
        (r#"{"Information": "Too many calls"}"#, "says \"Too many calls\"; did the download fail?"),
        ("date,close\n2024-05-07,0", "the close is 0"),
    ];
    for (file, cause) in cases {
        Sandbox::new().import("prices", file, "--ticker X").await.failed(1, cause);
    }
}

#[tokio::test]
async fn capitals_that_are_no_ticker_are_not_taken_for_one() {
    let cases: [(_, _, &[_]); _] = [
        ("symbol,date,Price USD\nX,2024-05-07,5\nY,2024-05-07,8", "", CLOSES),
        ("CH_SYMBOL,CH_TIMESTAMP,CH_CLOSE\nX,2024-05-07,5\nY,2024-05-07,8", "", CLOSES),
        ("date,X,Y,LOW\n2024-05-07,5,8,1", "--ticker Y", &CLOSES[1..]),
        (
            "Daily open, high, low, close, volume, and more\ndate,close\n2024-05-07,5",
            "--ticker X",
            &CLOSES[..1],
        ),
    ];
    assert_rows("prices", &cases).await;
    assert_rows(
        "series",
        &[(
            "date,US Rate,Gold\n2024-05-07,5,8",
            "",
            &["GOLD,2024-05-07,8", "US RATE,2024-05-07,5"],
        )],
    )
    .await;
    let sandbox = Sandbox::new();
    sandbox.write("HK/0700.csv", "date,close\n2024-05-07,5");
    sandbox.stocker("data import prices HK --data d").await.failed(1, "it names no ticker");
    sandbox.write("X.csv", "date,Asset,Close USD\n2024-05-07,ETF,5");
    sandbox.stocker("data import prices X.csv --data d").await.ok();
    assert_eq!(sandbox.exported("prices").await, CLOSES[..1]);
}

#[tokio::test]
async fn a_text_is_never_dated_by_an_account_or_a_wrapper() {
    let cases = [
        "user_created,sent,title\n2012-01-02 10:00,2024-05-07T15:00:00Z,a",
        "joined,sent,title\n2012-01-02 10:00,2024-05-07T15:00:00Z,a",
        r#"{"date": "2024-05-01", "items": [{"title": "a", "when": "2024-05-07T15:00:00Z"}]}"#,
        r#"[{"headline": {"main": "a", "kicker": "b"}, "pub_date": "2024-05-07T15:00:00Z"}]"#,
    ];
    assert_rows(
        "news",
        &cases.map(|file| (file, "--ticker X", &["X,2024-05-07T15:00:00Z,a,unknown,unknown"][..])),
    )
    .await;
}
