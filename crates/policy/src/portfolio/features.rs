//! A portfolio's observation as numbers: a row for each stock, which is the stock game's features
//! and then whether the stock can be traded. Their [`VERSION`](crate::features::VERSION) is the same.

use stocker_schema::portfolio::{Asset, PortfolioObservation};

use crate::features::{self, BOUND, Features};

pub const WIDTH: usize = features::NAMES.len() + 1;

pub type Row = [f32; WIDTH];

pub fn names() -> impl Iterator<Item = &'static str> {
    features::NAMES.into_iter().chain(["tradable"])
}

/// `None` unless the observation is in full detail.
pub fn rows(observation: &PortfolioObservation) -> Option<Vec<Row>> {
    let progress =
        observation.step_number.saturating_sub(1) as f64 / observation.total_steps.max(1) as f64;
    let of_asset = |asset: &Asset| {
        let market = if asset.tradable { Some(features::of_market(asset.view()?)) } else { None };
        let mut row = Row::default();
        write_row(&mut row, market.as_ref(), asset.weight, progress);
        Some(row)
    };
    observation.assets.iter().map(of_asset).collect()
}

/// A stock that is not trading has no `market`, and zeros for those features.
#[inline]
pub fn write_row(row: &mut Row, market: Option<&Features>, weight: f64, progress: f64) {
    let [own @ .., tradable] = row;
    *own = market.copied().unwrap_or_default();
    features::set_portfolio(own, weight.clamp((-BOUND).into(), BOUND.into()), progress);
    *tradable = market.is_some().into();
}
