use std::path::PathBuf;

use anyhow::{Context, ensure};
use jiff::tz::TimeZone;
use stocker_data::StockSplit;
use stocker_env::parse_date;
use stocker_import::{Batch, DateOrder, DecimalMark, Options, Table, parse_ticker, summarise};
use tokio_util::sync::CancellationToken;

use super::DestinationArgs;
use crate::args::{ValueError, one_of};
use crate::process::print;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[arg(value_parser = one_of(Table::ALL, Table::as_str))]
    table: Table,
    /// Files, or folders of them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    destination: DestinationArgs,
    /// Whose rows these are. In a file of several tickers, whose to take
    #[arg(long, value_parser = ticker)]
    ticker: Option<String>,
    /// A field's column, by name or number, as in close="Adj Close". FIELD= leaves a field out
    #[arg(long, value_name = "FIELD=COLUMN", value_delimiter = ',', value_parser = pair)]
    map: Vec<(String, String)>,
    /// How to read a date such as 03/04/2024 [default: decided from the column]
    #[arg(long, value_name = "ORDER", value_parser = one_of(DateOrder::ALL, DateOrder::as_str))]
    date_order: Option<DateOrder>,
    /// The decimal mark [default: decided from the column]
    #[arg(long, value_name = "MARK", value_parser = one_of(DecimalMark::ALL, DecimalMark::as_str))]
    decimal: Option<DecimalMark>,
    /// The zone of times that name none, such as UTC or Asia/Tokyo [default: the exchange's]
    #[arg(long, value_name = "ZONE", value_parser = TimeZone::get)]
    time_zone: Option<TimeZone>,
    /// The sheet of a workbook [default: the one that holds a table]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// Leave out the rows that cannot be read, and list them, instead of stopping
    #[arg(long)]
    skip_bad_rows: bool,
    /// A split that the prices are not adjusted for: its first day, and new shares for each old one
    #[arg(long, value_name = "DATE=RATIO", value_parser = stock_split)]
    stock_split: Vec<StockSplit>,
}

pub(super) fn ticker(text: &str) -> Result<String, ValueError> {
    parse_ticker(text).map_err(ValueError::Expected)
}

fn pair(text: &str) -> Result<(String, String), ValueError> {
    let (field, column) = text.split_once('=').ok_or(ValueError::Expected("like close=Price"))?;
    Ok((field.trim().to_owned(), column.trim().to_owned()))
}

fn stock_split(text: &str) -> Result<StockSplit, ValueError> {
    let read = || {
        let (date, ratio) = text.split_once('=')?;
        let (new, old) = ratio.split_once(['/', ':']).unwrap_or((ratio, "1"));
        let ratio = new.parse::<f64>().ok()? / old.parse::<f64>().ok()?;
        StockSplit::RATIOS.contains(&ratio).then_some(StockSplit { date: parse_date(date)?, ratio })
    };
    read().ok_or(ValueError::Expected("like 2020-08-31=4, or 2021-08-02=1/8 for a reverse split"))
}

pub(super) fn run(args: Args, stop: &CancellationToken) -> anyhow::Result<()> {
    ensure!(
        args.table != Table::Macro || args.ticker.is_none(),
        "macro rows are about no stock; leave out --ticker"
    );
    let options = Options {
        ticker: args.ticker,
        map: args.map,
        date_order: args.date_order,
        decimal_mark: args.decimal,
        time_zone: args.time_zone,
        sheet: args.sheet,
        skip_bad_rows: args.skip_bad_rows,
    };
    let import = || {
        let exchange_zone = args.destination.get().exchange_zone()?;
        let (mut batch, understood) =
            Batch::read(args.table, &args.files, &options, &exchange_zone)?;
        args.stock_split.iter().try_for_each(|split| batch.declare_split(*split))?;
        Ok::<_, stocker_import::ImportError>((batch, understood))
    };
    let (batch, understood) = import().context("nothing was imported")?;
    // A reader that has gone, such as `head`, is no reason to lose the import.
    let _ = print(summarise(&understood).trim_end());
    args.destination.save(&batch, stop)
}
