//! Turns reset options into an episode.

use std::sync::{Arc, OnceLock};

use stocker_market::Dataset;
use stocker_schema::{Invalid, ResetOptions};

use crate::costs::Costs;
use crate::dates::parse_date;
use crate::episode::{Episode, Rules};
use crate::kept_views::KeptViews;
use crate::scenario::Scenario;
use crate::setup::Setup;
use crate::task::Task;
use crate::window::{TASK_STEPS, Window};

pub(crate) fn open_episode(setup: &mut Setup<'_>) -> Result<Episode, Invalid> {
    let scenario = match setup.task.level() {
        Some(level) => Scenario::simulated(level, setup.seed, setup.steps),
        None => historical(setup)?,
    };
    let Setup { markets, options, .. } = setup;
    let scenario = scenario.masked_if(options.mask()).keeping(match markets.shared_views() {
        _ if setup.will_repeat => KeptViews::Own(vec![OnceLock::new(); setup.steps]),
        Some(cache) => KeptViews::Shared(Arc::clone(cache)),
        None => KeptViews::None,
    });
    let rules = Rules {
        starting_cash: options.starting_cash(),
        costs: Costs {
            fee_rate: options.fee_rate.unwrap_or(markets.settings().default_fee_rate),
            slippage: options.slippage(),
        },
        fill: options.fill(),
        drawdown_weight: options.drawdown_weight(),
    };
    options.mask = Some(options.mask());
    options.starting_cash = Some(rules.starting_cash);
    options.fee_rate = Some(rules.costs.fee_rate);
    options.slippage = Some(rules.costs.slippage);
    options.fill = Some(rules.fill);
    options.drawdown_weight = Some(rules.drawdown_weight);
    Ok(Episode::new(Arc::new(scenario), rules))
}

fn historical(setup: &Setup<'_>) -> Result<Scenario, Invalid> {
    let &Setup { markets, task, steps, ref options, .. } = setup;
    let window = match markets.window(task) {
        Some(window) => agreeing(window, task, options)?,
        None => custom_window(markets.dataset(), options)?,
    };
    if let Some(other) = options.split.filter(|other| Some(*other) != task.split()) {
        return Err(Invalid::field("split", format!("does not hold {task}"), other.as_str()));
    }
    if task.split().is_some() && steps > TASK_STEPS {
        let msg = format!("must be at most {TASK_STEPS}, or the task would run out of its split");
        return Err(Invalid::field("steps", msg, steps));
    }
    let left = window.bars_left();
    Scenario::historical(markets.dataset(), window, steps).ok_or_else(|| {
        let msg = format!("must be at most {left}, the bars left from the start");
        Invalid::field("steps", msg, steps)
    })
}

fn custom_window(dataset: &Dataset, asked: &ResetOptions) -> Result<Window, Invalid> {
    let ticker = asked.ticker.as_deref();
    let stock = ticker.and_then(|ticker| dataset.find(ticker)).ok_or_else(|| {
        let known: Vec<_> = dataset.stocks.keys().take(20).map(String::as_str).collect();
        let more = if dataset.stocks.len() > known.len() { ", …" } else { "" };
        let msg = format!("must be a stock in the dataset: {}{more}", known.join(", "));
        Invalid::field("ticker", msg, ticker)
    })?;
    let (from, to) = (stock.first_date(), stock.last_date());
    let start = asked.start.as_deref().map_or(Some(from), parse_date);
    let start = start.filter(|start| (from..=to).contains(start)).ok_or_else(|| {
        let msg = format!("must be a date from {from} to {to}, the range of {}", stock.ticker);
        Invalid::field("start", msg, asked.start.clone())
    })?;
    Ok(Window { stock: Arc::clone(stock), first: stock.index_from(start) })
}

/// A listed task may be passed back whole, so its ticker and start may stand beside its id.
fn agreeing(window: Window, task: Task, asked: &ResetOptions) -> Result<Window, Invalid> {
    let conflict =
        || format!("differs from that of {task}; give either a task or a ticker and start");
    match (asked.ticker.as_deref(), asked.start.as_deref()) {
        (Some(ticker), _) if !ticker.eq_ignore_ascii_case(&window.stock.ticker) => {
            Err(Invalid::field("ticker", conflict(), ticker))
        }
        (_, Some(start)) if parse_date(start) != Some(window.start()) => {
            Err(Invalid::field("start", conflict(), start))
        }
        _ => Ok(window),
    }
}
