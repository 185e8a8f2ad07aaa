//! An episode of any game, with the moves that were made in it. Snapshots are written here alone.

use serde_json::json;
use stocker_schema::{
    EnvironmentState, Invalid, Protocol, ResetInfo, ResetOptions, ResetResult, SNAPSHOT_VERSION,
    Snapshot, StepInfo, StepResult,
};

use crate::error::EnvError;
use crate::game::{Account, Action, Game, Info, Move, Observation, Progress};
use crate::markets::Markets;
use crate::money::money;
use crate::setup::Setup;
use crate::task::{DEFAULT_TASK, Task};

const COMMON_OPTIONS: [&str; 3] = ["seed", "split", "steps"];

type Stepped<G> = StepResult<Observation<G>, Info<G>>;

#[derive(Clone, Debug)]
pub struct Run<G: Game> {
    task: Task,
    episode_id: String,
    /// With their defaults filled in, so that they mean the same on any server.
    options: ResetOptions,
    /// Those that were given, and that this game has no use for.
    unread_options: Vec<String>,
    game: G,
    moves: Vec<Move<G>>,
    rewards: Vec<f64>,
}

impl<G: Game> Run<G> {
    /// Its episode has no id until it is [`named`](Self::named).
    pub(crate) fn open(mut setup: Setup<'_>) -> Result<Self, EnvError> {
        setup.check_game(G::NAME)?;
        let unread_options = setup.options.drop_unused(Self::reads_option);
        let game = G::open(&mut setup)?;
        let Setup { task, mut options, .. } = setup;
        drop_choice_of_market(task, &mut options);
        Ok(Self {
            task,
            episode_id: String::new(),
            options,
            unread_options,
            game,
            moves: Vec::new(),
            rewards: Vec::new(),
        })
    }

    pub(crate) fn reads_option(name: &str) -> bool {
        COMMON_OPTIONS.contains(&name) || G::OPTIONS.contains(&name)
    }

    /// Replays the snapshot's moves on its task, so it can hold only what they could reach.
    pub(crate) fn restore(
        markets: &Markets,
        snapshot: &Snapshot<G::Protocol>,
    ) -> Result<Self, EnvError> {
        let setup = setup_of_snapshot(markets, &snapshot.task_id, &snapshot.options);
        let mut run = setup.and_then(Self::open).map_err(under_options)?;
        run.replay(snapshot)?;
        Ok(run)
    }

    pub(crate) fn named(self, episode_id: String) -> Self {
        Self { episode_id, ..self }
    }

    pub fn task(&self) -> Task {
        self.task
    }

    pub fn seed(&self) -> u64 {
        self.options.seed()
    }

    pub fn game(&self) -> &G {
        &self.game
    }

    pub fn moves(&self) -> &[Move<G>] {
        &self.moves
    }

    /// What a reset answers, before any step.
    pub(crate) fn opening(&self, asked: &ResetOptions) -> ResetResult<Observation<G>> {
        let info = ResetInfo {
            task_id: self.task.to_string(),
            episode_id: self.episode_id.clone(),
            total_steps: self.game.progress().total_steps,
            description: self.game.describe(),
            starting_cash: self.game.account().cash,
            ignored: [&asked.ignored[..], &self.unread_options].concat(),
        };
        ResetResult { observation: self.game.observe(), info }
    }

    /// After the last step this changes nothing and earns nothing.
    pub(crate) fn step(&mut self, action: Action<G>) -> Result<Stepped<G>, Invalid> {
        G::check_action(&action)?;
        let (reward, info) = if self.game.progress().done {
            let message = "The episode has ended. Call reset to begin another.".to_owned();
            (0.0, StepInfo::Finished { message })
        } else {
            let (reward, info) = self.advance(action)?;
            (reward, StepInfo::Trade(info))
        };
        Ok(StepResult {
            observation: self.game.observe(),
            reward,
            done: self.game.progress().done,
            info,
        })
    }

    /// A step that shows nothing. After the last it does nothing.
    pub(crate) fn step_unseen(&mut self, action: Action<G>) -> Result<(), Invalid> {
        G::check_action(&action)?;
        if !self.game.progress().done {
            self.advance(action)?;
        }
        Ok(())
    }

    /// `None` before the first.
    pub(crate) fn last_step_again(
        &self,
        markets: &Markets,
    ) -> Result<Option<Stepped<G>>, EnvError> {
        let Some((last, earlier)) = self.moves.split_last() else { return Ok(None) };
        let mut again =
            Self::open(setup_of_snapshot(markets, &self.task.to_string(), &self.options)?)?;
        earlier.iter().try_for_each(|played| again.step_unseen(played.clone().into()))?;
        Ok(Some(again.step(last.clone().into())?))
    }

    pub fn snapshot(&self) -> Snapshot<G::Protocol> {
        let Progress { steps_taken, total_steps, done } = self.game.progress();
        let Account { cash, position, value } = self.game.account();
        EnvironmentState {
            task_id: self.task.to_string(),
            current_step: steps_taken,
            total_steps,
            done,
            cash: money(cash),
            position,
            portfolio_value: money(value),
            action_history: self.moves.clone(),
            reward_history: self.rewards.clone(),
            episode_id: Some(self.episode_id.clone()),
            step_count: steps_taken,
            options: self.options.clone(),
            format_version: SNAPSHOT_VERSION,
        }
    }

    /// What `state` shows before the first reset.
    pub(crate) fn blank_snapshot() -> Snapshot<G::Protocol> {
        EnvironmentState {
            task_id: G::TASKS.first().map_or(DEFAULT_TASK, |task| task.id).to_owned(),
            current_step: 0,
            total_steps: 0,
            done: true,
            cash: 0.0,
            position: Default::default(),
            portfolio_value: 0.0,
            action_history: Vec::new(),
            reward_history: Vec::new(),
            episode_id: None,
            step_count: 0,
            options: ResetOptions::default(),
            format_version: SNAPSHOT_VERSION,
        }
    }

    /// Plays the snapshot's moves from the start, and fails unless they lead where it says.
    fn replay(&mut self, snapshot: &Snapshot<G::Protocol>) -> Result<(), Invalid> {
        let (moves, steps) =
            (snapshot.action_history.len() as u64, self.game.progress().total_steps);
        let too_many = |most| {
            let msg = format!("must hold at most {most} actions, one for each step of the task");
            Invalid::field("action_history", msg, moves)
        };
        if moves > steps {
            return Err(too_many(steps));
        }
        if snapshot.current_step != moves {
            let msg = format!("must be {moves}, the length of action_history");
            return Err(Invalid::field("current_step", msg, snapshot.current_step));
        }
        for (taken, played) in (0..).zip(&snapshot.action_history) {
            if self.game.progress().done {
                return Err(too_many(taken));
            }
            let outcome = self.step_unseen(played.clone().into());
            outcome.map_err(|invalid| invalid.under(&taken.to_string()).under("action_history"))?;
        }
        let Account { cash, position, .. } = self.game.account();
        let reached =
            |value: String| format!("must be {value}, which is where action_history leads");
        if position != snapshot.position {
            return Err(Invalid::field(
                "position",
                reached(json!(position).to_string()),
                json!(snapshot.position),
            ));
        }
        if money(cash) != money(snapshot.cash) {
            return Err(Invalid::field("cash", reached(money(cash).to_string()), snapshot.cash));
        }
        Ok(())
    }

    fn advance(&mut self, action: Action<G>) -> Result<(f64, Info<G>), Invalid> {
        let (reward, info) = self.game.advance(action)?;
        self.moves.push(G::Protocol::facts(&info).played);
        self.rewards.push(reward);
        Ok((reward, info))
    }
}

pub(crate) fn setup_of_snapshot<'a>(
    markets: &'a Markets,
    task_id: &str,
    options: &ResetOptions,
) -> Result<Setup<'a>, EnvError> {
    let mut options = ResetOptions { task_id: Some(task_id.to_owned()), ..options.clone() };
    if let Some(task) = markets.parse_task(task_id) {
        drop_choice_of_market(task, &mut options);
    }
    Setup::new(markets, &options)
}

/// Places a reset's refusal within a snapshot.
pub(crate) fn under_options(error: EnvError) -> EnvError {
    match error {
        EnvError::Invalid(invalid) => invalid.under("options").into(),
        other => other,
    }
}

/// The task's id and the seed say what these options chose, unless the task leaves that to them.
fn drop_choice_of_market(task: Task, options: &mut ResetOptions) {
    if task.names_its_market() {
        (options.split, options.ticker, options.start, options.until) = (None, None, None, None);
    }
}
