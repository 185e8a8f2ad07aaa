//! What playing an evaluation needs to know of each game. `measure` and `seat` have what measuring needs.

mod auction;
mod portfolio;
mod stock;

use stocker_env::{Action, Catalog, EnvError, Observation, PlannedEpisode};
use stocker_policy::Parameters;
use stocker_rollout::CouncilGame;
use stocker_schema::{Decision, Protocol, ResetOptions};

use super::decisions::Decisions;
use super::inputs::Inputs;
use super::policy::Policy;
use super::shown::Shown;
use crate::journal::{Play, StoredMove};

/// A policy that is a function of the observation, in one episode.
pub(super) type Rule<G> = Box<dyn FnMut(&Observation<G>) -> Action<G> + Send>;

/// How many stocks its episode has, and whether a policy's moves end it. `None` if it cannot take them.
pub(super) type Follower = Box<dyn Fn(&Policy, &[StoredMove]) -> Option<(usize, bool)>>;

/// All that a rule is made from.
pub(super) struct RuleSetup<'a> {
    pub catalog: &'a Catalog,
    pub planned: &'a PlannedEpisode,
    /// The episode's index in the plan.
    pub episode: usize,
    pub parameters: Parameters,
    /// Those of a `file:` policy.
    pub decisions: Option<&'a Decisions>,
}

impl RuleSetup<'_> {
    /// For a rule that draws at random.
    fn seed(&self) -> u64 {
        self.planned.options.seed().rotate_left(32) ^ self.episode as u64
    }
}

pub(super) trait Evaluated: CouncilGame<Protocol: Protocol<Move: Into<StoredMove>>> {
    /// Why it cannot play `planned`, as words that follow its name.
    fn objection(policy: &Policy, planned: &PlannedEpisode) -> Option<&'static str>;

    /// With the options that show it what it reads. `None` unless the policy is a rule of this game.
    fn rule(
        policy: &Policy,
        setup: RuleSetup<'_>,
    ) -> Result<Option<(Rule<Self>, ResetOptions)>, EnvError>;

    /// Opens the episode once, for all its plays. `None` if it cannot be opened.
    fn follower(catalog: &Catalog, planned: &PlannedEpisode) -> Option<Follower>;

    fn stored_action(stored: &StoredMove) -> Option<Action<Self>>;

    fn shown(observation: &Observation<Self>) -> Shown;

    /// Adds the votes and abstentions of a council of so many `seats` to `play`.
    fn record_council(
        play: &mut Play,
        seats: usize,
        decision: &Decision<Self::Protocol>,
        seen: &Observation<Self>,
    );

    /// Adds to the inputs that are watched for drift.
    fn watch(_inputs: &mut Inputs, _seen: &Observation<Self>) {}
}
