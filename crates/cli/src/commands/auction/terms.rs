//! The flags for an experiment's customers and clock.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use jiff::civil::Date;
use stocker_auction::{
    Arrivals, Limits, Network, Price, Schedule, Shift, Spacing, Strategy, Terms, scaled_offset,
};
use stocker_env::Settings;
use stocker_schema::text::some_of;

use crate::args::{DataArgs, number_within, one_of};
use crate::text_file::read_text;

const LONGEST_WEIGHTS: u64 = 4 << 20;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Market")]
pub(super) struct MarketArgs {
    /// The range of the customers' limits, on both sides
    #[arg(long, value_name = "LOW..HIGH", default_value_t = Schedule::default().demand)]
    limits: Limits,
    /// Another range for the buyers
    #[arg(long, value_name = "LOW..HIGH")]
    demand: Option<Limits>,
    /// Another range for the sellers
    #[arg(long, value_name = "LOW..HIGH")]
    supply: Option<Limits>,
    /// Let each session draw its range, which begins in 1..100 and ends in 100..200
    #[arg(long, conflicts_with_all = ["limits", "demand", "supply"])]
    draw_limits: bool,
    /// How the limits lie in their range
    #[arg(long, default_value = "fixed", value_parser = one_of(Spacing::ALL, Into::into))]
    spacing: Spacing,
    /// When a round's orders reach the traders
    #[arg(long, default_value = "periodic", value_parser = one_of(Arrivals::ALL, Into::into))]
    arrivals: Arrivals,
    /// New limits from a round on: 11:100..200, or for buyers and sellers 11:100..200/80..120. It may be repeated
    #[arg(long, value_name = "ROUND:LOW..HIGH")]
    shift: Vec<Shift>,
    /// Add the closes of this stock to every limit, scaled and stretched over the session
    #[arg(long, value_name = "TICKER")]
    offset: Option<String>,
    /// The first of those closes [default: the stock's]
    #[arg(long, value_name = "YYYY-MM-DD", requires = "offset")]
    from: Option<Date>,
    /// The last of those closes [default: the stock's]
    #[arg(long, value_name = "YYYY-MM-DD", requires = "offset")]
    until: Option<Date>,
    /// What the highest of them adds. The lowest adds 0
    #[arg(long, value_name = "TICKS", default_value_t = 80, requires = "offset")]
    offset_height: Price,
    /// Each trader gets one customer's order a round
    #[arg(long, value_name = "N", default_value_t = Schedule::default().rounds)]
    rounds: u32,
    /// The length of a round
    #[arg(long, value_name = "SECONDS", default_value_t = Schedule::default().interval)]
    interval: u32,
    /// The highest price that may be quoted
    #[arg(long, value_name = "N", default_value_t = Schedule::default().max_price)]
    max_price: Price,
    /// A trader's mean wait before it looks at the book again
    #[arg(long, value_name = "MS", default_value_t = Terms::default().poll, value_parser = number_within(Terms::POLL))]
    poll: f64,
    /// How long a robot's quotes take to arrive, such as gdx:500,aa:100 [default: 0]
    #[arg(long, value_name = "ROBOT:MS", value_delimiter = ',', value_parser = latency)]
    latency: Vec<(Strategy, f64)>,
    /// Weights for dtx from python -m stocker.dtx, in the place of the shipped ones
    #[arg(long, value_name = "FILE")]
    dtx: Option<PathBuf>,
}

fn latency(text: &str) -> anyhow::Result<(Strategy, f64)> {
    let (name, delay) =
        text.split_once(':').context("must be a robot and its milliseconds, such as gdx:500")?;
    Ok((name.parse()?, number_within(Terms::LATENCY)(delay.trim())?))
}

impl MarketArgs {
    /// With the prices that the offset follows, in words.
    pub fn terms(&self, data: &DataArgs) -> anyhow::Result<(Terms, Option<String>)> {
        ensure!(self.offset.is_some() || !data.has_flag(), "--data is only for --offset");
        let (offset, offset_of) =
            self.offset.as_deref().map(|ticker| self.offset_of(ticker, data)).transpose()?.unzip();
        let mut shifts = self.shift.clone();
        shifts.sort_by_key(|shift| shift.round);
        let schedule = Schedule {
            rounds: self.rounds,
            interval: self.interval,
            max_price: self.max_price,
            demand: self.demand.unwrap_or(self.limits),
            supply: self.supply.unwrap_or(self.limits),
            draws_limits: self.draw_limits,
            spacing: self.spacing,
            arrivals: self.arrivals,
            shifts,
            offset: offset.unwrap_or_default(),
        };
        let latency: BTreeMap<_, _> = self.latency.iter().copied().collect();
        ensure!(latency.len() == self.latency.len(), "--latency names a robot twice");
        let network = self.dtx.as_deref().map(|path| {
            Network::read(&read_text(path, LONGEST_WEIGHTS)?)
                .with_context(|| path.display().to_string())
        });
        Ok((
            Terms {
                schedule,
                poll: self.poll,
                latency,
                network: network.transpose()?.map(Arc::new),
            },
            offset_of,
        ))
    }

    fn offset_of(&self, ticker: &str, data: &DataArgs) -> anyhow::Result<(Vec<Price>, String)> {
        let catalog = data.catalog(Settings::default())?;
        let stock = catalog.dataset().find(ticker).with_context(|| {
            format!(
                "the dataset has no stock {ticker:?}; it has {}",
                some_of(catalog.dataset().stocks.keys(), 20)
            )
        })?;
        let days = self.from.unwrap_or(Date::MIN)..=self.until.unwrap_or(Date::MAX);
        let bars: Vec<_> = stock.bars().iter().filter(|bar| days.contains(&bar.date)).collect();
        let [first, .., last] = bars[..] else {
            bail!(
                "--offset needs two closes or more; {ticker:?} has them from {} to {}",
                stock.first_date(),
                stock.last_date()
            );
        };
        let closes: Vec<_> = bars.iter().map(|bar| bar.close).collect();
        let words = format!("the closes of {} from {} to {}", stock.ticker, first.date, last.date);
        Ok((scaled_offset(&closes, self.offset_height), words))
    }
}
