//! The portfolio game with a client.

mod commands;
mod feasible;
mod rules;
mod script;
mod studies;

use std::sync::{Arc, LazyLock};

use serde_json::Value;
use stocker_env::portfolio::level_of;
use stocker_env::{Catalog, Env, Portfolio, Settings};
use stocker_market::{Bar, Dataset, Stock, fictional_date};
use stocker_policy::portfolio::{Compliant, Tuning};
use stocker_rollout::portfolio_filter_for;
use stocker_schema::mandate::{Breach, ClientReport, ClientView, Mandate, Review};
use stocker_schema::portfolio::{PortfolioAction, PortfolioInfo, PortfolioObservation};
use stocker_schema::{ResetOptions, StepInfo};

const TASKS: [&str; 4] = ["mandate_easy", "mandate_medium", "mandate_hard", "mandate_flagship"];

static SIMULATED: LazyLock<Arc<Catalog>> = LazyLock::new(|| dataset_of(Vec::new()));

/// Each stock's opens and closes, where a close of NaN is a day without a bar. The stocks are named A,
/// B and so on, and every third is in one sector. More, from N on, keep the market open on every day.
fn dataset_of(stocks: Vec<Vec<[f64; 2]>>) -> Arc<Catalog> {
    let flat = vec![vec![[1.0; 2]; stocks.first().map_or(1, Vec::len)]; stocks.len() + 1];
    let mut dataset = Dataset::default();
    for (at, (name, days)) in ('A'..).zip(stocks).chain(('N'..).zip(flat)).enumerate() {
        let bar = |(day, [open, close]): (i64, [f64; 2])| Bar {
            date: fictional_date(day),
            open,
            high: open.max(close),
            low: open.min(close),
            close,
            volume: 1e6,
        };
        let bars = (0..).zip(days).map(bar).filter(|bar| !bar.close.is_nan());
        let mut stock = Stock::new(name.to_string(), bars.collect()).unwrap();
        stock.profile.sector = Some(["steel", "oil", "toys"][at % 3].to_owned());
        dataset.insert(stock);
    }
    Arc::new(Catalog::new(dataset, Settings::default()))
}

/// One step: what was shown, the mandates that truly stood, and what came of the action.
struct Step {
    seen: PortfolioObservation,
    mandates: Vec<Mandate>,
    reward: f64,
    info: PortfolioInfo,
}

impl Step {
    fn view(&self) -> &ClientView {
        self.seen.client.as_ref().unwrap()
    }

    fn report(&self) -> &ClientReport {
        self.info.client.as_ref().unwrap()
    }
}

fn open(catalog: &Arc<Catalog>, options: &Value) -> Result<Env<Portfolio>, String> {
    let mut env = Env::new(Arc::clone(catalog));
    env.reset(&ResetOptions::from_json(options).unwrap()).map_err(|error| error.to_string())?;
    Ok(env)
}

fn play(
    catalog: &Arc<Catalog>,
    options: &Value,
    mut agent: impl FnMut(&PortfolioObservation) -> PortfolioAction,
) -> Vec<Step> {
    let (mut env, mut steps) = (open(catalog, options).unwrap(), Vec::new());
    let mut seen = env.observation().unwrap();
    loop {
        let client = env.run().unwrap().game().episode().client();
        let mandates = client.map(|client| client.mandates().to_vec()).unwrap_or_default();
        let result = env.step(agent(&seen)).unwrap();
        let StepInfo::Trade(info) = result.info else { unreachable!() };
        steps.push(Step {
            seen: std::mem::replace(&mut seen, result.observation),
            mandates,
            reward: result.reward,
            info,
        });
        if result.done {
            return steps;
        }
    }
}

fn review(steps: &[Step]) -> &Review {
    steps.last().unwrap().report().review.as_ref().unwrap()
}

/// Each with its step.
fn breaches(steps: &[Step]) -> Vec<(u64, &Breach)> {
    let all = steps.iter().flat_map(|step| {
        step.report().breaches.iter().map(|breach| (step.seen.step_number, breach))
    });
    all.collect()
}

/// The baseline as an evaluation has it. It needs full detail.
fn baseline(task: &str) -> Compliant {
    Compliant::new(
        level_of(SIMULATED.task(task).unwrap()).map(portfolio_filter_for),
        Tuning::default(),
    )
}

/// It needs no forecast, and holds only the floor under a limit on drawdown.
fn careful() -> impl FnMut(&PortfolioObservation) -> PortfolioAction {
    let mut agent = Compliant::new(None, Tuning { cushions: 0.0, ..Tuning::default() });
    move |seen| agent.act(seen)
}
