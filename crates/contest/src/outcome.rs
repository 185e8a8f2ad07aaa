//! What came of an episode, beside the benchmark on the same market.

use serde::{Deserialize, Serialize};
use stocker_auction::Strategy;
use stocker_env::{Auction, Catalog, EnvError, Game, JsonEnv, Portfolio, Stock};
use stocker_schema::auction::AuctionAction;
use stocker_schema::portfolio::PortfolioAction;
use stocker_schema::{Invalid, Order, ResetOptions, TradeAction};
use stocker_stats::{self as stats, Evidence, LogWealths};

/// The field's usual yardstick.
const BENCHMARK_ROBOT: Strategy = Strategy::Zip;
/// Platforms' logarithms differ in their last bits.
const TOLERANCE: f64 = 1e-9;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Outcome {
    /// A return, or in an auction a profit.
    pub own: f64,
    pub benchmark: f64,
    /// Of gamblers who bet that the entrant would beat the benchmark.
    pub log_wealths: LogWealths,
}

/// The benchmark of `game`, and the unit of its results.
pub(crate) fn benchmark_of(game: &str) -> (String, &'static str) {
    match game {
        Auction::NAME => (format!("the robot {BENCHMARK_ROBOT} in the same seat"), "profit"),
        Portfolio::NAME => ("equal-weight buy-and-hold".to_owned(), "return"),
        _ => ("buy-and-hold".to_owned(), "return"),
    }
}

impl Outcome {
    /// `ended` has played the episode that `options` open in `catalog`.
    pub fn of(
        catalog: &Catalog,
        options: &ResetOptions,
        ended: &JsonEnv,
    ) -> Result<Self, EnvError> {
        if let Some(run) = ended.run_of::<Auction>()? {
            Self::of_seat(catalog.auction_episode(options)?, run.game())
        } else if let Some(run) = ended.run_of::<Portfolio>()? {
            Self::of_portfolio(catalog, options, run.moves())
        } else {
            let orders = ended.run_of::<Stock>()?.ok_or(EnvError::NotStarted)?.moves();
            Self::of_stock(catalog, options, orders)
        }
    }

    pub fn gain(&self) -> f64 {
        self.own - self.benchmark
    }

    pub fn agrees_with(&self, other: &Self) -> bool {
        let figures = |of: &Self| [of.own, of.benchmark].into_iter().chain(of.log_wealths);
        figures(self).zip(figures(other)).all(|(first, second)| (first - second).abs() <= TOLERANCE)
    }

    fn of_stock(
        catalog: &Catalog,
        options: &ResetOptions,
        orders: &[Order],
    ) -> Result<Self, EnvError> {
        let mut own = catalog.stock_episode(options)?.1;
        let mut holder = own.clone();
        let mut values = vec![[own.value(); 2]];
        for order in orders {
            own.advance((*order).into());
            let all_in = TradeAction::Weight { target_weight: 1.0 };
            holder.advance(if holder.position() == 0 { all_in } else { Order::HOLD.into() });
            values.push([own.value(), holder.value()]);
        }
        Ok(Self::of_values(&values, 1.0))
    }

    fn of_portfolio(
        catalog: &Catalog,
        options: &ResetOptions,
        actions: &[PortfolioAction],
    ) -> Result<Self, EnvError> {
        let mut episode = catalog.portfolio_episode(options)?.1;
        let (benchmark, mut own) = (episode.benchmark_values(), vec![episode.adjusted_value()]);
        for action in actions {
            episode.play(action)?;
            own.push(episode.adjusted_value());
        }
        // A ruined account keeps its last value.
        let on = |values: &[f64], day: usize| values[day.min(values.len() - 1)];
        let days = 0..own.len().max(benchmark.len());
        let values: Vec<_> = days.map(|day| [on(&own, day), on(&benchmark, day)]).collect();
        Ok(Self::of_values(&values, episode.terms().max_leverage + 1.0))
    }

    /// `values` are the entrant's and the benchmark's, day by day. `gap` is the farthest that the
    /// terms let their weights be apart.
    fn of_values(values: &[[f64; 2]], gap: f64) -> Self {
        let returns = |from: [f64; 2], to: [f64; 2]| [0, 1].map(|who| to[who] / from[who] - 1.0);
        let mut evidence = Evidence::default();
        for [before, after] in values.array_windows() {
            let [own, benchmark] = returns(*before, *after);
            evidence.push(stats::Outcome { difference: own - benchmark, gap });
        }
        let [own, benchmark] = returns(values[0], values[values.len() - 1]);
        Self { own, benchmark, log_wealths: evidence.log_wealths() }
    }

    fn of_seat(mut robot: Auction, ended: &Auction) -> Result<Self, EnvError> {
        let quotes = robot.seat().quotes_of(BENCHMARK_ROBOT);
        for price in quotes.map_err(|why| Invalid::field("traders", why.to_string(), ()))? {
            robot.advance(AuctionAction { price })?;
        }
        let [own, benchmark] = [ended, &robot].map(|game| game.account().cash);
        let mut evidence = Evidence::default();
        evidence.push(stats::Outcome::of_lead(own - benchmark, ended.seat().most_profit() as f64));
        Ok(Self { own, benchmark, log_wealths: evidence.log_wealths() })
    }
}
