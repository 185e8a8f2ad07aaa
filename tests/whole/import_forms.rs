//! The same two bars in the forms that people have them in, and the forms that must be refused.

use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::support::assert_has;
use crate::support::process::Sandbox;

const BARS: [&str; 2] = [
    "X,2024-01-12,1200.5,1250,1190.125,1210.75,1520000",
    "X,2024-01-16,1211,1230.5,1205,1228.4,12345678",
];

const PLAIN: &str = "Date,Open,High,Low,Close,Adj Close,Volume\n\
    2024-01-12,1200.5,1250,1190.125,1210.75,1,1520000\n2024-01-16,1211,1230.5,1205,1228.4,2,12345678\n";

fn dated(first: &str, second: &str) -> Vec<u8> {
    PLAIN.replace("2024-01-12", first).replace("2024-01-16", second).into()
}

#[tokio::test]
async fn every_form_gives_the_same_bars() {
    let utf16 = [0xfeff]
        .into_iter()
        .chain(PLAIN.replace(',', "\t").replace('\n', "\r\n").encode_utf16())
        .collect::<Vec<_>>();
    let forms: Vec<Vec<u8>> = vec![
        PLAIN.into(),
        utf16.into_iter().flat_map(u16::to_le_bytes).collect(),
        format!("sep=|\n\nPrices of X\nExported|2024-02-01\n{}\n\nSource: a vendor", PLAIN.replace(',', "|")).into(),
        PLAIN.replace('\n', "\r").into(),
        dated("1/12/24", "1/16/24"),
        dated("24/01/12", "24/01/16"),
        dated("45303", "45307"),
        dated("1705017600000", "1705363200000"),
        // Eight in the evening in New York, which is the next day in UTC.
        dated("1705107600", "1705453200"),
        dated("2024-01-12T00:00:00+09:00", "2024-01-16T00:00:00+09:00"),
        b"Datum;Er\xf6ffnung;Hoch;Tief;Schlusskurs (\x80);Volumen\n16.01.2024;1.211;1.230,5;1.205;1.228,40 \x80;12.345.678\n\
          12.01.2024;1.200,50;1.250;1.190,125;1.210,75 \x80;1,52M\n".into(),
        "DATE ,PREV. CLOSE ,OPEN ,HIGH ,LOW ,ltp ,close ,Vol.\n12-Jan-2024,1,\"$1,200.50\",1250,1190.125,1,1210.75,1.52M\n\
         16-Jan-2024,1,1211,1230.5,1205,1,1228.4,\"1,23,45,678\"".into(),
        "Price,Close,Close,High,High,Low,Low,Open,Open,Volume,Volume\nTicker,X,Y,X,Y,X,Y,X,Y,X,Y\nDate,,,,,,,,,,\n\
         2024-01-11,,5,,5,,5,,5,,5\n2024-01-12,1210.75,5,1250,5,1190.125,5,1200.5,5,1520000,5\n\
         2024-01-16,1228.4,5,1230.5,5,1205,5,1211,5,12345678,5".into(),
        "日期,开盘,最高,最低,收盘,成交量\n2024年1月12日,1200.5,1250,1190.125,1210.75,1520000\n20240116,1211,1230.5,1205,1228.4,12345678".into(),
        r#"{"Meta": {"Symbol": "X"}, "Daily": {
            "2024-01-16": {"1. open": "1211", "2. high": "1230.5", "3. low": "1205", "4. close": "1228.4", "5. volume": "12345678"},
            "2024-01-12": {"1. open": "1200.5", "2. high": "1250", "3. low": "1190.125", "4. close": "1210.75", "5. volume": "1520000"}}}"#.into(),
        r#"{"s": "ok", "t": [1705093200, 1705438800], "o": [1200.5, 1211], "h": [1250, 1230.5], "l": [1190.125, 1205],
            "c": [1210.75, 1228.4], "v": [1520000, 12345678]}"#.into(),
        r#"{"columns": ["Open", "High", "Low", "Close", "Volume", "Beta"], "index": ["2024-01-12", "2024-01-16"],
            "data": [[1200.5, 1250, 1190.125, 1210.75, 1520000, NaN], [1211, 1230.5, 1205, 1228.4, 12345678, 1]]}"#.into(),
        include_bytes!("../samples/prices.xlsx").into(),
        include_bytes!("../samples/prices.parquet").into(),
    ];
    for (number, form) in forms.iter().enumerate() {
        let sandbox = Sandbox::new();
        let ran = sandbox.import("prices", form, "--ticker x").await;
        assert_eq!(ran.code, Some(0), "form {number}: {}", ran.err);
        assert_eq!(sandbox.exported("prices").await, BARS, "form {number}: {}", ran.out);
    }
}

#[tokio::test]
async fn what_a_file_cannot_settle_is_refused_with_the_flag_that_does() {
    let cases = [
        ("Date,Close\n03/04/2024,5\n04/04/2024,5", "--date-order dmy", "X,2024-04-03,5"),
        ("Date;Close\n2024-04-03;1.234", "--decimal comma", "X,2024-04-03,1234"),
        ("Date,Close\n2024-04-03,\"1,234\"", "--decimal point", "X,2024-04-03,1234"),
        ("Date,Close\n2024-04-03T02:00:00Z,5", "--time-zone Asia/Tokyo", "X,2024-04-03,5"),
        ("Date,Close\n1712502000,5\n1712588400,5", "--time-zone Asia/Tokyo", "X,2024-04-08,5"),
        ("Date,Close\n05/03/22,5\n05/11/23,5\n06/01/24,5", "--date-order mdy", "X,2022-05-03,5"),
        ("Date,Close,Close\n2024-04-03,5,6", "--map close=3", "X,2024-04-03,6"),
        ("Date,Ende\n2024-04-03,5", "--map close=ende", "X,2024-04-03,5"),
        ("2024-04-03,5\n2024-04-04,6", "--map date=1,close=2", "X,2024-04-03,5"),
        ("Date,Close\n2024-04-03,5\n2024-04-04,oops", "--skip-bad-rows", "X,2024-04-03,5"),
    ];
    for (file, flags, start) in cases {
        let sandbox = Sandbox::new();
        sandbox
            .import("prices", file, "--ticker X")
            .await
            .failed(1, flags.split(' ').next().unwrap());
        assert!(!sandbox.path().join("d").exists());
        sandbox.import("prices", file, &format!("--ticker X {flags}")).await.ok();
        assert!(sandbox.exported("prices").await[0].starts_with(start), "{file}");
    }
    Sandbox::new().import("prices", PLAIN, "").await.failed(1, "--ticker");
}

#[tokio::test]
async fn a_bad_row_is_named_by_line_and_column() {
    let cases = [
        ("\r\n2024-01-17,1,2,1,x,1,1", "line 5, column \"Close\": \"x\" is not a number"),
        ("2024-02-30,1,2,1,1,1,1", "line 4, column \"Date\": \"2024-02-30\" is not a date"),
        ("2024-01-17,1,2,-1,1,1,1", "line 4, column \"Low\": on 2024-01-17 the low is -1"),
        ("2024-01-17,1,2,1,,1,1", "line 4, column \"Close\": there is no close"),
        ("2024-01-17,1,2,1,1,1,1,000", "line 4: it has 8 cells, and the header has 7"),
        ("2024-01-17,1,2,1,12", "line 4: it has 5 cells"),
        (
            "2024-01-17,\"1,2,1,1,1,1\n2024-01-18,1,2,1,1,1,1",
            "line 4: a quote opens and is never closed",
        ),
        ("2024-01-16,1,2,1,1,1,1", "input, line 4: X on 2024-01-16 is open 1,"),
        ("2024-01-17,1,2,1,\u{1b}[2J,1,1", "\"\\u001b[2J\" is not a number"),
    ];
    for (row, cause) in cases {
        Sandbox::new()
            .import("prices", format!("{PLAIN}{row}"), "--ticker X")
            .await
            .failed(1, cause);
    }
    let parquet = include_bytes!("../samples/prices.parquet");
    let files: [(&[u8], _); 5] = [
        (b"", "no rows"),
        (b"<!DOCTYPE html><p>Too many requests", "web page"),
        (b"[{\"date\": \"2024-01-02\",}]", "not valid JSON"),
        (b"PK\x03\x04 and no more", "cannot be read as xlsx"),
        (&parquet[..parquet.len() - 9], "cannot be read as parquet"),
    ];
    for (file, cause) in files {
        Sandbox::new().import("prices", file, "--ticker X").await.failed(1, cause);
    }
}

#[tokio::test]
async fn a_damaged_parquet_file_is_refused_without_a_crash_or_a_made_up_value() {
    // A byte's offset, its new value, and the cause that is then named.
    let cases = [
        // The first page's count of values, which Thrift doubles. 3 means -2, which polars takes as huge.
        (51, 3, "too many values"),
        // The same in a column of lists, where polars would try to make room for them all.
        (688, 1, "too many values"),
        // The name of the column Volume, which polars would fill with nulls.
        (1039, 3, "it is damaged"),
        // The footer's total of rows, now one of the two.
        (1137, 2, "it is damaged"),
        // Polars panics on this one.
        (805, 0, "it is damaged"),
    ];
    for (offset, value, cause) in cases {
        let mut file = include_bytes!("../samples/prices.parquet").to_vec();
        file[offset] = value;
        let ran = Sandbox::new().import("prices", file, "--ticker X").await;
        assert_eq!(ran.err.lines().count(), 1, "{}", ran.err);
        ran.failed(1, cause);
    }
}

#[tokio::test]
async fn a_damaged_workbook_cannot_write_to_the_terminal() {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("_rels/.rels", SimpleFileOptions::default()).unwrap();
    let part = "<Relationships><Relationship Target='\u{1b}[2J/workbook.xml' Type='\
        http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument'/>\
        </Relationships>";
    archive.write_all(part.as_bytes()).unwrap();
    let file = archive.finish().unwrap().into_inner();
    Sandbox::new().import("prices", file, "--ticker X").await.failed(1, "\\u001b[2J/");
}

#[tokio::test]
async fn it_says_what_it_understood_filled_and_left_out() {
    let sandbox = Sandbox::new();
    let file = "A title\nDay;Price;Open\n13/01/2021;5,5;\n14/01/2021;.;.\n15/01/2021;6;6";
    let said = sandbox.import("prices", file, "--ticker X").await.ok().out;
    let parts = [
        "2 rows of X, from 2021-01-13 to 2021-01-15",
        "semicolons, with the header on line 2",
        "close = \"Price\"",
        "day, month, year",
        "decimal comma",
        "no volume column",
        "1 row left out for having no value: line 4",
        "1 row with the close in place of a missing open, high or low: line 3",
    ];
    parts.into_iter().for_each(|part| assert_has(&said, part));

    sandbox
        .import("series", "DATE,OIL,GAS\n2020-04-17,18.27,.\n2020-04-20,-37.63,1.78", "")
        .await
        .ok();
    assert_eq!(
        sandbox.exported("series").await,
        ["OIL,2020-04-17,18.27", "GAS,2020-04-20,1.78", "OIL,2020-04-20,-37.63"]
    );
}

#[tokio::test]
async fn a_column_for_each_stock_is_known_by_its_ticker() {
    let sandbox = Sandbox::new();
    sandbox.import("prices", "Date,AAPL,C,V\n2024-01-02,1,2,3", "--ticker V").await.ok();
    sandbox.import("prices", "T,O,H,L,C,V\n2024-01-03,1,4,1,2,9", "--ticker V").await.ok();
    sandbox.import("prices", include_bytes!("../samples/two_levels.parquet"), "").await.ok();
    let expected = [
        "V,2024-01-02,3,3,3,3,0",
        "V,2024-01-03,1,4,1,2,9",
        "A,2024-01-04,5,5,5,5,7",
        "B,2024-01-04,6,6,6,6,8",
    ];
    assert_eq!(sandbox.exported("prices").await, expected);
}

#[tokio::test]
async fn columns_without_names_may_stand_under_a_row_of_tickers() {
    let sandbox = Sandbox::new();
    let file = "Price,Close,High\nTicker,AAPL,AAPL\nDate,,\n2024-01-02,5,6";
    sandbox.import("prices", file, "--map date=1,close=1").await.failed(1, "column of the dates");
    let split_up = file.replace("AAPL,AAPL", "AAPL,MSFT");
    let refused = sandbox.import("prices", split_up, "--map date=1,close=2,volume=3").await;
    refused.failed(1, r#"no column under the ticker "MSFT" holds close"#);
    sandbox.import("prices", file, "--map date=1,close=2").await.ok();
    assert_eq!(sandbox.exported("prices").await, ["AAPL,2024-01-02,5,5,5,5,0"]);
}
