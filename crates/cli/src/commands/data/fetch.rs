use anyhow::{Context, ensure};
use clap::ArgGroup;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use stocker_import::fetch::{Fetched, Item, Sources, Url, Wanted, fetch_items};
use stocker_market::Date;
use stocker_net::Secret;
use tokio_util::sync::CancellationToken;

use super::DestinationArgs;
use super::import::ticker;
use crate::args::variables;
use crate::process::{Stopped, note};

#[derive(Debug, clap::Args)]
#[command(group = ArgGroup::new("wanted").required(true).multiple(true))]
pub(crate) struct Args {
    /// Daily bars and dividends, from Tiingo. It needs TIINGO_API_KEY
    #[arg(long, group = "wanted", num_args = 1.., value_delimiter = ',', value_name = "TICKER", value_parser = ticker)]
    prices: Vec<String>,
    /// Series, from FRED. It needs FRED_API_KEY
    #[arg(long, group = "wanted", num_args = 1.., value_delimiter = ',', value_name = "ID", value_parser = ticker)]
    series: Vec<String>,
    /// Filings, from SEC EDGAR. It needs SEC_USER_AGENT, with your name and email address
    #[arg(long, group = "wanted", num_args = 1.., value_delimiter = ',', value_name = "TICKER", value_parser = ticker)]
    filings: Vec<String>,
    /// Revenue, net income and earnings per share, from SEC EDGAR. It needs SEC_USER_AGENT too
    #[arg(long, group = "wanted", num_args = 1.., value_delimiter = ',', value_name = "TICKER", value_parser = ticker)]
    fundamentals: Vec<String>,
    /// The first day
    #[arg(long, value_name = "DATE", default_value = "2005-01-01")]
    start: Date,
    /// The last day [default: today]
    #[arg(long, value_name = "DATE")]
    end: Option<Date>,
    #[command(flatten)]
    destination: DestinationArgs,
    #[command(flatten)]
    urls: Urls,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Where the services are")]
struct Urls {
    #[arg(long, value_name = "URL", default_value = "https://api.tiingo.com")]
    tiingo_url: Url,
    #[arg(long, value_name = "URL", default_value = "https://api.stlouisfed.org")]
    fred_url: Url,
    #[arg(long, value_name = "URL", default_value = "https://www.sec.gov")]
    sec_url: Url,
    #[arg(long, value_name = "URL", default_value = "https://data.sec.gov")]
    sec_data_url: Url,
}

pub(super) async fn run(args: Args, stop: &CancellationToken) -> anyhow::Result<()> {
    let end = args.end.unwrap_or_else(|| TimeZone::UTC.to_datetime(Timestamp::now()).date());
    ensure!(args.start <= end, "--start must not be after --end");
    let wanted = Wanted {
        prices: args.prices,
        series: args.series,
        filings: args.filings,
        days: args.start..=end,
    };
    let key = |name| Secret::new(&variables::get(name)?);
    let sources = Sources {
        tiingo: args.urls.tiingo_url,
        tiingo_key: key("TIINGO_API_KEY"),
        fred: args.urls.fred_url,
        fred_key: key("FRED_API_KEY"),
        sec: args.urls.sec_url,
        sec_data: args.urls.sec_data_url,
        sec_user_agent: variables::get("SEC_USER_AGENT"),
    };
    // A folder that cannot take the rows is found before any allowance is spent.
    args.destination.get().exchange_zone()?;
    let items =
        [wanted.items(), args.fundamentals.into_iter().map(Item::Fundamentals).collect()].concat();
    let fetched = stop.run_until_cancelled(fetch_items(&items, &wanted.days, &sources, note)).await;
    let Fetched { batch, left, refusals } =
        fetched.ok_or(Stopped::Interrupted)?.context("nothing was saved")?;
    let refusals = refusals.join("\n");
    ensure!(left.len() < items.len(), "nothing was saved: {refusals}");
    if !wanted.series.is_empty() {
        note(
            "This product uses the FRED® API but is not endorsed or certified by the Federal Reserve Bank of St. Louis.",
        );
    }
    args.destination.save(&batch, stop)?;
    ensure!(
        left.is_empty(),
        "{refusals}\nWhat had arrived is saved. When the allowance is back, run the command again, asking only for {}",
        as_flags(&left)
    );
    Ok(())
}

fn as_flags(items: &[Item]) -> String {
    let flag = |alike: &[Item]| {
        let names: Vec<_> = alike.iter().map(|item| item.parts().2).collect();
        let names = names.join(",");
        let is_plain = names.chars().all(|c| c.is_ascii_alphanumeric() || ".,-_".contains(c));
        // A ticker holds no quote.
        format!("{} {}", alike[0].parts().1, if is_plain { names } else { format!("'{names}'") })
    };
    items.chunk_by(|a, b| a.parts().1 == b.parts().1).map(flag).collect::<Vec<_>>().join(" ")
}
