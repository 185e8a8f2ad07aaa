use stocker_env::{CUSTOM_TASK, DEFAULT_TASK, MIN_SCORE};
use stocker_schema::{CouncilDecision, MarketObservation, ResetOptions, ResetResult, TradeInfo};

use crate::agent::Turn;
use crate::rollout::Observer;

/// An episode as far as it got.
#[derive(Clone, Debug, PartialEq)]
pub struct EpisodeRecord {
    pub task_id: String,
    pub seed: u64,
    /// `None` until the reset has succeeded.
    pub starting_cash: Option<f64>,
    pub steps: Vec<StepRecord>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StepRecord {
    pub reward: f64,
    pub info: TradeInfo,
    pub council: Option<CouncilDecision>,
}

impl StepRecord {
    pub fn done(&self) -> bool {
        self.info.score.is_some()
    }
}

impl EpisodeRecord {
    pub fn new(options: &ResetOptions) -> Self {
        let unnamed = match (options.split, &options.ticker) {
            (Some(split), _) => split.as_str(),
            (None, Some(_)) => CUSTOM_TASK,
            (None, None) => DEFAULT_TASK,
        };
        let task_id = options.task_id.as_deref().unwrap_or(unnamed).to_owned();
        Self { task_id, seed: options.seed.unwrap_or(0), starting_cash: None, steps: Vec::new() }
    }

    /// The last step, if the episode reached it.
    fn ending(&self) -> Option<&TradeInfo> {
        self.steps.last().filter(|step| step.done()).map(|step| &step.info)
    }

    pub fn finished(&self) -> bool {
        self.ending().is_some()
    }

    /// An aborted episode gets the lowest score.
    pub fn score(&self) -> f64 {
        self.ending().and_then(|info| info.score).unwrap_or(MIN_SCORE)
    }

    pub fn total_reward(&self) -> f64 {
        self.steps.iter().fold(0.0, |sum, step| sum + step.reward)
    }

    fn final_value(&self) -> Option<f64> {
        self.ending().map(|info| info.portfolio_value)
    }

    /// Final wealth over starting cash, less one.
    pub fn simple_return(&self) -> Option<f64> {
        Some(self.final_value()? / stocker_schema::round_to(self.starting_cash?, 4) - 1.0)
    }

    pub fn trades(&self) -> usize {
        self.steps.iter().filter(|step| step.info.filled.quantity > 0).count()
    }

    pub fn abstentions(&self) -> usize {
        self.steps
            .iter()
            .filter_map(|step| step.council.as_ref())
            .map(CouncilDecision::abstentions)
            .sum()
    }

    /// The council answered throughout, and no money was lost.
    pub fn success(&self) -> bool {
        self.abstentions() == 0 && self.simple_return().is_some_and(|gain| gain >= 0.0)
    }
}

impl Observer for EpisodeRecord {
    fn began(&mut self, reset: &ResetResult) {
        self.task_id.clone_from(&reset.info.task_id);
        self.starting_cash = Some(reset.info.starting_cash);
    }

    fn stepped(&mut self, _: &MarketObservation, turn: Turn, reward: f64, info: TradeInfo) {
        self.steps.push(StepRecord { reward, info, council: turn.council });
    }
}
