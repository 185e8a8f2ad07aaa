use stocker_env::{CUSTOM_TASK, DEFAULT_TASK, MIN_SCORE};
use stocker_schema::{
    CouncilDecision, Decision, Protocol, ResetOptions, ResetResult, StepFacts, StockProtocol,
};

use crate::agent::Turn;
use crate::observer::Observer;

/// An episode as far as it got.
#[derive(Clone, Debug, PartialEq)]
pub struct EpisodeRecord<P: Protocol = StockProtocol> {
    pub task_id: String,
    pub seed: u64,
    /// `None` until the reset has succeeded.
    pub starting_cash: Option<f64>,
    pub steps: Vec<StepRecord<P>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StepRecord<P: Protocol = StockProtocol> {
    pub reward: f64,
    pub info: P::Info,
    pub council: Option<Decision<P>>,
}

impl<P: Protocol> StepRecord<P> {
    pub fn facts(&self) -> StepFacts<P::Move> {
        P::facts(&self.info)
    }

    pub fn done(&self) -> bool {
        self.facts().score.is_some()
    }
}

impl<P: Protocol> EpisodeRecord<P> {
    pub fn new(options: &ResetOptions) -> Self {
        let unnamed = match (options.split, &options.ticker) {
            (Some(split), _) => split.as_str(),
            (None, Some(_)) => CUSTOM_TASK,
            (None, None) => DEFAULT_TASK,
        };
        let task_id = options.task_id.as_deref().unwrap_or(unnamed).to_owned();
        Self { task_id, seed: options.seed(), starting_cash: None, steps: Vec::new() }
    }

    /// The last step, if the episode reached it.
    fn ending(&self) -> Option<StepFacts<P::Move>> {
        self.steps.last().filter(|step| step.done()).map(StepRecord::facts)
    }

    pub fn finished(&self) -> bool {
        self.ending().is_some()
    }

    /// An aborted episode gets the lowest score.
    pub fn score(&self) -> f64 {
        self.ending().and_then(|last| last.score).unwrap_or(MIN_SCORE)
    }

    pub fn total_reward(&self) -> f64 {
        self.steps.iter().fold(0.0, |sum, step| sum + step.reward)
    }

    fn final_value(&self) -> Option<f64> {
        self.ending().map(|last| last.value)
    }

    /// Final wealth over starting cash, less one. `None` in a game that starts without cash.
    pub fn simple_return(&self) -> Option<f64> {
        let starting_cash = self.starting_cash.filter(|cash| *cash > 0.0)?;
        Some(self.final_value()? / stocker_schema::round_to(starting_cash, 4) - 1.0)
    }

    pub fn trades(&self) -> usize {
        self.steps.iter().filter(|step| step.facts().traded).count()
    }

    pub fn abstentions(&self) -> usize {
        self.steps
            .iter()
            .filter_map(|step| step.council.as_ref())
            .map(CouncilDecision::abstentions)
            .sum()
    }

    /// The council answered throughout, and the episode met its goal, which is by default to lose no money.
    pub fn success(&self) -> bool {
        let met_its_goal = self.steps.last().and_then(|step| P::met_its_goal(&step.info));
        let lost_nothing = self.simple_return().is_some_and(|gain| gain >= 0.0);
        self.abstentions() == 0 && met_its_goal.unwrap_or(lost_nothing)
    }
}

impl<P: Protocol> Observer<P> for EpisodeRecord<P> {
    fn began(&mut self, reset: &ResetResult<P::Observation>) {
        self.task_id.clone_from(&reset.info.task_id);
        self.starting_cash = Some(reset.info.starting_cash);
    }

    fn stepped(&mut self, _: &P::Observation, turn: Turn<P>, reward: f64, info: P::Info) {
        self.steps.push(StepRecord { reward, info, council: turn.council });
    }
}
