#![allow(clippy::unwrap_used)]

use std::fs::{self, File};

use stocker_data::{Cells, DataError, Files, TableWriter};
use stocker_market::{Dataset, Date};
use tempfile::TempDir;

struct Folder(TempDir);

impl Folder {
    /// The least that a dataset holds: a manifest, and here two days of the stock X.
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
            .file("manifest.toml", "format_version = 1")
            .prices(["2021-01-05", "2021-01-04"], [11, 10])
    }

    fn open(&self) -> Result<Dataset, DataError> {
        Files::read(self.0.path())?.dataset()
    }

    fn file(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        fs::write(self.0.path().join(name), contents).unwrap();
        self
    }

    fn table(self, name: &str, columns: &[(&str, Cells<'_>)]) -> Self {
        let file = File::create(self.0.path().join(name)).unwrap();
        let mut table = TableWriter::new(file, columns).unwrap();
        table.append(columns).unwrap();
        table.finish().unwrap();
        self
    }

    fn prices(self, dates: [&str; 2], close: [u64; 2]) -> Self {
        let mut columns =
            vec![("ticker", Cells::Text(vec!["X"; 2])), ("date", Cells::Text(dates.into()))];
        columns.extend(
            ["open", "high", "low", "volume"].map(|name| (name, Cells::Real(vec![10.0; 2]))),
        );
        columns.push(("close", Cells::Whole(close.into())));
        self.table("prices.parquet", &columns)
    }

    fn news(self, ticker: &str, date: &str) -> Self {
        let cells = [
            ("ticker", ticker),
            ("date", date),
            ("headline", "h"),
            ("source", "s"),
            ("sentiment_label", ""),
        ];
        self.table("news.parquet", &cells.map(|(name, cell)| (name, Cells::Text(vec![cell]))))
    }
}

#[test]
fn the_bundle_holds_what_its_readme_says() {
    let bundle = stocker_data::bundle().unwrap();
    let stocks = || bundle.stocks.values();
    assert_eq!(
        (bundle.stocks.len(), bundle.series.len(), bundle.macro_events.all().len()),
        (9, 7, 306)
    );
    assert_eq!(stocks().map(|stock| stock.bars().len()).sum::<usize>(), 20_289);
    assert!(stocks().all(|stock| stock.posts.all().is_empty() && stock.profile.peers.len() == 2));
    assert!(
        stocks()
            .flat_map(|stock| stock.news.all())
            .all(|row| row.item.source == "sec_filing" && !row.by_the_close)
    );
}

#[test]
fn a_timestamp_is_read_at_the_datasets_own_exchange() {
    let seen_on_the_4th = |manifest: &str, published: &str| {
        let folder = Folder::new()
            .file("manifest.toml", format!("format_version = 1\n{manifest}"))
            .news("X", published);
        let dataset = folder.open().unwrap();
        !dataset.stocks["X"].as_of(Date::constant(2021, 1, 4)).unwrap().news(7, 10).is_empty()
    };
    assert!(seen_on_the_4th("", "2021-01-04T20:59:00Z"));
    assert!(!seen_on_the_4th("", "2021-01-04T21:01:00Z"));
    assert!(!seen_on_the_4th("", "2021-01-04"));
    let half_day = "[early_closes]\n2021-01-04 = '12:30'";
    assert!(seen_on_the_4th(half_day, "2021-01-04T17:30:00Z"));
    assert!(!seen_on_the_4th(half_day, "2021-01-04T17:31:00Z"));
    assert!(!seen_on_the_4th(
        "time_zone = 'Europe/London'\nclose_time = '16:30'",
        "2021-01-04T20:59:00Z"
    ));
}

#[test]
fn a_faulty_dataset_is_refused_with_the_file_and_the_cause() {
    let manifest = |text: &str| Folder::new().file("manifest.toml", text);
    let days = ["2021-01-04", "2021-01-05"];
    let cases = [
        (Folder(tempfile::tempdir().unwrap()), "manifest.toml: not found"),
        (
            manifest("format_version = 2\nearly_closes = { 2021-01-04 = '17:00' }"),
            "gives 2021-01-04 a time that is not before close_time",
        ),
        (
            manifest("format_version = 3\nnovel = 1"),
            "format_version is 3, and this Stocker reads up to 2",
        ),
        (manifest("format_version = 1\nnovel = 1"), "unknown field `novel`"),
        (manifest("format_version = 1\ntime_zone = 'Mars'"), "time_zone \"Mars\""),
        (manifest("format_version = 1\n[stocks.X]\npeers = ['Y']"), "[stocks.X] names \"Y\""),
        (
            manifest(
                "format_version = 1\n[splits]\nvalidation_from = '2022-01-01'\ntest_from = '2021-01-01'",
            ),
            "date order",
        ),
        (
            Folder::new().file("prices.parquet", "ticker,date"),
            "prices.parquet: cannot be read as parquet",
        ),
        (
            Folder::new().table("prices.parquet", &[("date", Cells::Text(days.into()))]),
            "there is no column open",
        ),
        (Folder::new().prices(days, [1, 0]), "on 2021-01-05 the close is 0"),
        (
            Folder::new().prices(["2021-01-04", "5/1/2021"], [1; 2]),
            "row 2, column date: \"5/1/2021\" is not",
        ),
        (Folder::new().prices([days[0]; 2], [1; 2]), "2021-01-04 occurs twice"),
        (Folder::new().news("X", "2021-01-04T17:00:00"), "a timestamp with an offset"),
    ];
    for (folder, expected) in cases {
        let error = folder.open().unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_declared_split_restates_the_earlier_bars() {
    let split = "format_version = 1\nstocks.X.stock_splits = [{ date = '2021-01-05', ratio = 4 }]";
    let folder =
        Folder::new().prices(["2021-01-04", "2021-01-05"], [40, 10]).file("manifest.toml", split);
    let dataset = folder.open().unwrap();
    let bars = dataset.stocks["X"].bars().iter().map(|bar| (bar.close, bar.volume));
    assert_eq!(bars.collect::<Vec<_>>(), [(10.0, 40.0), (10.0, 10.0)]);
}

#[test]
fn a_change_cut_short_is_whole_or_absent_and_the_next_one_tidies_up() {
    for (left_in, version) in
        [(".staged", "format_version = 1"), (".committed", "format_version = 1 # new")]
    {
        let folder = Folder::new();
        let path = folder.0.path();
        fs::create_dir(path.join(left_in)).unwrap();
        fs::write(path.join(left_in).join("manifest.toml"), "format_version = 1 # new").unwrap();
        let before = Files::read(path).unwrap();
        assert_eq!(before.manifest_text().unwrap(), version);

        let mut after = before.clone();
        after.set_series(&Default::default()).unwrap();
        assert!(before.replace_with(&after).unwrap());
        assert_eq!(fs::read_to_string(path.join("manifest.toml")).unwrap(), version);
        assert!(!path.join(left_in).exists());
        assert!(!before.replace_with(&Files::bundle()).unwrap(), "it was read before that change");
    }
}
