//! Turns reset options into an episode.

use std::sync::Arc;

use stocker_market::sim::{self, Level};
use stocker_market::{Date, fictional_date};
use stocker_schema::Invalid;
use stocker_schema::portfolio::Terms;

use super::days::{self, Universe};
use super::episode::Episode;
use super::panel::Panel;
use super::tasks::level_of;
use crate::kept_views::KeptViews;
use crate::mask::Mask;
use crate::scenario::Scenario;
use crate::setup::Setup;
use crate::window::Window;

/// An episode may have this many stock-days for each step that the longest may have.
pub(super) const STOCKS_AT_FULL_LENGTH: u64 = 50;

pub(crate) fn open_episode(setup: &mut Setup<'_>) -> Result<Episode, Invalid> {
    let (days, mut stocks) = match level_of(setup.task) {
        Some(level) => simulated(setup, level)?,
        None => historical(setup)?,
    };
    let Setup { markets, options, .. } = setup;
    if options.mask() {
        let masks =
            Mask::of_portfolio(stocks[0].dataset(), stocks.iter().map(Scenario::window), &days);
        stocks = stocks.into_iter().zip(masks).map(|(stock, mask)| stock.wearing(mask)).collect();
        // The order of the true tickers would tell which stock is which.
        stocks.sort_by(|a, b| a.ticker().cmp(b.ticker()));
    }
    let terms = Terms::of(options, markets.settings().default_fee_rate);
    terms.write_into(options);
    options.mask = Some(options.mask());
    Ok(Episode::new(Arc::new(Panel::new(days, stocks)), terms))
}

fn simulated(setup: &mut Setup<'_>, level: Level) -> Result<(Vec<Date>, Vec<Scenario>), Invalid> {
    if let Some(tickers) = &setup.options.tickers {
        let msg = format!(
            "cannot be chosen in {}, which is simulated; give assets, a number",
            setup.task
        );
        return Err(Invalid::field("tickers", msg, tickers.clone()));
    }
    let (assets, seed, steps) = (setup.options.assets(), setup.seed, setup.steps);
    check_size(setup, assets as usize)?;
    setup.options.assets = Some(assets);
    let (dataset, stocks) = sim::portfolio::generate(level, seed, assets as usize, steps);
    let dataset = Arc::new(dataset);
    let stocks = stocks
        .into_iter()
        .map(|stock| Scenario::generated(level, seed, Arc::clone(&dataset), stock, steps));
    Ok(((0..steps as i64).map(fictional_date).collect(), stocks.collect()))
}

fn historical(setup: &mut Setup<'_>) -> Result<(Vec<Date>, Vec<Scenario>), Invalid> {
    if let Some(assets) = setup.options.assets {
        let msg = "is for a simulated portfolio; choose the dataset's stocks with tickers";
        return Err(Invalid::field("assets", msg, assets));
    }
    let Universe { stocks, days } = days::choose(setup)?;
    setup.set_steps(days.len())?;
    check_size(setup, stocks.len())?;
    // A masked view here is not the one that the stock game keeps for the same bar.
    let views = setup.markets.shared_views().filter(|_| !setup.options.mask());
    let scenario = |stock: Arc<stocker_market::Stock>| {
        let (begins, ends) = (*days.first()?, *days.last()?);
        let first = stock.bars().partition_point(|bar| bar.date <= begins).checked_sub(1)?;
        let steps = stock.bars()[first..].iter().take_while(|bar| bar.date <= ends).count();
        let scenario =
            Scenario::historical(setup.markets.dataset(), Window { stock, first }, steps)?;
        Some(scenario.keeping(views.cloned().map_or(KeptViews::None, KeptViews::Shared)))
    };
    let stocks = stocks.into_iter().filter_map(scenario).collect();
    Ok((days, stocks))
}

fn check_size(setup: &Setup<'_>, stocks: usize) -> Result<(), Invalid> {
    let most =
        setup.markets.settings().max_steps.saturating_mul(STOCKS_AT_FULL_LENGTH) / stocks as u64;
    let refusal = || {
        Invalid::field(
            "steps",
            format!("must be at most {most} for {stocks} stocks on this server"),
            setup.steps,
        )
    };
    (setup.steps as u64 <= most).then_some(()).ok_or_else(refusal)
}
