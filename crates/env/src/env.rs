use std::fmt::Write;
use std::sync::Arc;

use stocker_schema::{
    EPISODE_COMPLETE, EnvironmentState, EpisodeHistory, Invalid, MarketObservation, MarketView,
    OhlcvBar, OhlcvResult, Order, Origin, PriceHistory, ResetInfo, ResetOptions, ResetResult,
    RewardBreakdown, RewardResult, StepInfo, StepResult, TradeAction, TradeInfo, round_to,
};

use crate::catalog::{CUSTOM_TASK, Catalog, Opening};
use crate::episode::{Episode, Transition};
use crate::error::EnvError;
use crate::history::retrace;
use crate::scenario::{ChartData, WARM_UP_BARS};
use crate::window::DEFAULT_TASK;

const MAX_PRICE_HISTORY: usize = 252;

/// One agent's environment. A call that returns an error has changed nothing.
#[derive(Clone, Debug)]
pub struct StockerEnv {
    catalog: Arc<Catalog>,
    run: Option<Run>,
    episodes_begun: u32,
    /// If markets are reused: the latest reset's options, and the episode that they opened.
    reusable: Option<Option<(ResetOptions, Opening)>>,
}

/// An episode with its name and its history.
#[derive(Clone, Debug)]
struct Run {
    task_id: String,
    episode_id: String,
    options: ResetOptions,
    episode: Episode,
    orders: Vec<Order>,
    rewards: Vec<f64>,
    closes: PriceHistory,
}

impl StockerEnv {
    pub fn new(catalog: Arc<Catalog>) -> Self {
        Self { catalog, run: None, episodes_begun: 0, reusable: None }
    }

    /// For playing several agents through each market in turn: a reset that repeats the one before
    /// reuses its market and all its views.
    pub fn reusing_markets(catalog: Arc<Catalog>) -> Self {
        Self { reusable: Some(None), ..Self::new(catalog) }
    }

    pub fn reset(&mut self, options: &ResetOptions) -> Result<ResetResult, EnvError> {
        let run = self.open(options)?;
        let run = self.begin(run);
        let (scenario, starting_cash) = (run.episode.scenario(), run.episode.rules().starting_cash);
        let market = match scenario.origin() {
            Origin::Historical => format!("from {}", scenario.bar(0).date),
            Origin::Masked => {
                "of a real market whose names, dates and levels are masked".to_owned()
            }
            Origin::Simulated => "of a simulated market".to_owned(),
        };
        let (ticker, days) = (scenario.ticker(), scenario.steps());
        let description = format!(
            "Trade {ticker} for {days} days {market}, long only, starting with {starting_cash} in cash."
        );
        let info = ResetInfo {
            task_id: run.task_id.clone(),
            episode_id: run.episode_id.clone(),
            total_steps: scenario.steps() as u64,
            description,
            starting_cash,
            ignored: options.ignored.clone(),
        };
        Ok(ResetResult { observation: run.observation(), info })
    }

    /// After the last step this changes nothing and earns nothing.
    pub fn step(&mut self, action: TradeAction) -> Result<StepResult, EnvError> {
        let run = self.run.as_mut().ok_or(EnvError::NotStarted)?;
        action.check()?;
        let (reward, info) = match run.advance(action) {
            Some((step, RewardResult { reward, breakdown })) => {
                (reward, StepInfo::Trade(trade_info(&run.episode, &step, breakdown)))
            }
            None => {
                let message = "The episode has ended. Call reset to begin another.".to_owned();
                (0.0, StepInfo::Finished { message })
            }
        };
        Ok(StepResult { observation: run.observation(), reward, done: run.episode.done(), info })
    }

    pub fn state(&self) -> EnvironmentState {
        let before_reset = EnvironmentState {
            task_id: DEFAULT_TASK.to_owned(),
            current_step: 0,
            total_steps: 0,
            done: true,
            cash: 0.0,
            position: 0,
            portfolio_value: 0.0,
            action_history: Vec::new(),
            reward_history: Vec::new(),
            episode_id: None,
            step_count: 0,
            options: ResetOptions::default(),
            format_version: EnvironmentState::FORMAT_VERSION,
        };
        let Some(run @ Run { episode, .. }) = &self.run else { return before_reset };
        EnvironmentState {
            task_id: run.task_id.clone(),
            current_step: episode.steps_taken() as u64,
            total_steps: episode.scenario().steps() as u64,
            done: episode.done(),
            cash: money(episode.cash()),
            position: episode.position(),
            portfolio_value: money(episode.value()),
            action_history: run.orders.clone(),
            reward_history: run.rewards.clone(),
            episode_id: Some(run.episode_id.clone()),
            step_count: episode.steps_taken() as u64,
            options: run.options.clone(),
            ..before_reset
        }
    }

    /// Replays the snapshot's actions on its task, so it can hold only what they could reach.
    pub fn load_snapshot(&mut self, snapshot: &EnvironmentState) -> Result<(), EnvError> {
        let mut options = ResetOptions {
            task_id: Some(snapshot.task_id.clone()),
            episode_id: snapshot.episode_id.clone(),
            ..snapshot.options.clone()
        };
        if snapshot.task_id != CUSTOM_TASK {
            (options.split, options.ticker, options.start) = (None, None, None);
        }
        let mut run = self.open(&options).map_err(|error| match error {
            EnvError::Invalid(invalid) => invalid.under("options").into(),
            other => other,
        })?;
        run.replay(snapshot)?;
        self.begin(run);
        Ok(())
    }

    /// What the last `reset` or `step` showed.
    pub fn observation(&self) -> Result<MarketObservation, EnvError> {
        Ok(self.run()?.observation())
    }

    pub fn episode(&self) -> Result<&Episode, EnvError> {
        Ok(&self.run()?.episode)
    }

    pub fn history(&self) -> Result<EpisodeHistory, EnvError> {
        let run @ Run { episode, .. } = self.run()?;
        let (steps, results) = retrace(episode, &run.orders);
        Ok(EpisodeHistory {
            task_id: run.task_id.clone(),
            done: episode.done(),
            starting_cash: episode.rules().starting_cash,
            observation: run.observation(),
            steps,
            results,
        })
    }

    /// The bars of the current chart.
    pub fn chart(&self) -> Result<ChartData, EnvError> {
        let episode = self.episode()?;
        Ok(episode.scenario().chart(episode.current_bar()))
    }

    /// The warm-up, and the episode's bars up to the current one.
    pub fn ohlcv(&self) -> Result<OhlcvResult, EnvError> {
        let Run { task_id, episode, .. } = self.run()?;
        let (scenario, step) = (episode.scenario(), episode.current_bar());
        let start = scenario.bar(0).date;
        let bars = scenario.bars(step, WARM_UP_BARS + step + 1).into_iter().map(|bar| OhlcvBar {
            time: bar.date.to_string(),
            open: bar.open,
            high: bar.high,
            low: bar.low,
            close: bar.close,
            volume: bar.volume,
            in_episode: bar.date >= start,
        });
        let (task_id, ticker) = (task_id.clone(), scenario.ticker().to_owned());
        Ok(OhlcvResult { task_id, ticker, bars: bars.collect() })
    }

    fn run(&self) -> Result<&Run, EnvError> {
        self.run.as_ref().ok_or(EnvError::NotStarted)
    }

    fn open(&mut self, asked: &ResetOptions) -> Result<Run, EnvError> {
        let Opening { task_id, options, episode } = match &mut self.reusable {
            None => self.catalog.open(asked, false)?,
            Some(Some((latest, opening))) if latest == asked => opening.clone(),
            Some(latest) => {
                latest.insert((asked.clone(), self.catalog.open(asked, true)?)).1.clone()
            }
        };
        let counted_id = || format!("{:08x}", self.episodes_begun);
        let episode_id = asked.episode_id.clone().unwrap_or_else(counted_id);
        let closes = PriceHistory::from_iter([episode.scenario().close(0)]);
        Ok(Run {
            task_id,
            episode_id,
            options,
            episode,
            closes,
            orders: Vec::new(),
            rewards: Vec::new(),
        })
    }

    fn begin(&mut self, run: Run) -> &Run {
        self.episodes_begun = self.episodes_begun.wrapping_add(1);
        self.run.insert(run)
    }
}

impl Run {
    fn advance(&mut self, action: TradeAction) -> Option<(Transition, RewardResult)> {
        let transition = self.episode.advance(action)?;
        let reward = transition.reward.itemised();
        self.orders.push(transition.order);
        self.rewards.push(reward.reward);
        if !self.episode.done() {
            let close = self.episode.scenario().close(self.episode.current_bar());
            self.closes.push(close, MAX_PRICE_HISTORY);
        }
        Some((transition, reward))
    }

    fn replay(&mut self, snapshot: &EnvironmentState) -> Result<(), Invalid> {
        let (actions, steps) = (snapshot.action_history.len(), self.episode.scenario().steps());
        if actions > steps {
            let msg = format!("must hold at most {steps} actions, one for each step of the task");
            return Err(Invalid::field("action_history", msg, actions));
        }
        if snapshot.current_step != actions as u64 {
            let msg = format!("must be {actions}, the length of action_history");
            return Err(Invalid::field("current_step", msg, snapshot.current_step));
        }
        for order in &snapshot.action_history {
            self.advance((*order).into());
        }
        let (cash, position) = (money(self.episode.cash()), self.episode.position());
        let reached =
            |value: String| format!("must be {value}, which is where action_history leads");
        if position != snapshot.position {
            return Err(Invalid::field(
                "position",
                reached(position.to_string()),
                snapshot.position,
            ));
        }
        if cash != money(snapshot.cash) {
            return Err(Invalid::field("cash", reached(cash.to_string()), snapshot.cash));
        }
        Ok(())
    }

    fn observation(&self) -> MarketObservation {
        let episode = &self.episode;
        let (scenario, step) = (episode.scenario(), episode.current_bar());
        let mut market = scenario.view(step);
        if episode.done() {
            let last = MarketView {
                date: EPISODE_COMPLETE.to_owned(),
                indicators: None,
                peers: None,
                headlines: Vec::new(),
                forum_excerpts: Vec::new(),
                macro_events: Vec::new(),
                ..MarketView::clone(&market)
            };
            market = last.into();
        }
        MarketObservation {
            market,
            price_history: self.closes.clone(),
            cash: money(episode.cash()),
            position: episode.position(),
            portfolio_value: money(episode.value()),
            max_buy: episode.max_buy(),
            task_id: self.task_id.clone(),
            step_number: step as u64 + 1,
            total_steps: scenario.steps() as u64,
            chart_path: scenario.chart_path(step),
        }
    }
}

fn trade_info(
    episode: &Episode,
    step: &Transition,
    reward_breakdown: RewardBreakdown,
) -> TradeInfo {
    let Transition { order, filled, rejected, value_after_fill, .. } = *step;
    TradeInfo {
        trade_feedback: feedback(step),
        reward_breakdown,
        portfolio_value: money(value_after_fill),
        cash: money(episode.cash()),
        position: episode.position(),
        order,
        filled,
        costs: money(step.costs),
        rejected,
        score: episode.score(),
    }
}

/// `buy(10) -> portfolio 9998.15`, and what became of the order if it was not filled as asked.
fn feedback(step: &Transition) -> String {
    let Transition { order, filled, rejected, value_after_fill, .. } = *step;
    let mut text = String::with_capacity(48);
    let _ = write!(text, "{order} -> portfolio ");
    // Whole numbers are formatted several times faster than fractions.
    let mut digits = itoa::Buffer::new();
    let cents = digits.format((value_after_fill * 100.0).round() as u128);
    text.extend([&"00"[..3_usize.saturating_sub(cents.len())], cents]);
    text.insert(text.len() - 2, '.');
    if rejected {
        text.push_str(" (rejected: beyond the cash or the position)");
    } else if filled != order.capped(u64::MAX, u64::MAX) {
        let _ = write!(text, " (filled as {filled})");
    }
    text
}

/// Amounts are kept exact, and shown to four decimals.
pub(crate) fn money(amount: f64) -> f64 {
    round_to(amount, 4)
}
