//! Hides a game's types behind JSON, so that one environment can hold any game.

use std::any::Any;
use std::fmt::Debug;

use schemars::schema_for;
use serde::Serialize;
use serde_json::{Value, json};
use stocker_schema::{
    HistoryQuery, Invalid, Protocol, ResetOptions, ResetResult, StepResult, read_snapshot,
};

use crate::episode_ids::EpisodeIds;
use crate::error::EnvError;
use crate::footprint::Footprint;
use crate::game::{Action, Game, Progress};
use crate::markets::Markets;
use crate::run::Run;
use crate::scenario::ChartData;
use crate::setup::Setup;
use crate::task::Task;
use crate::toolbox::{TRADE_TOOL, Tool, ToolError};

/// The result of a reset or of a step. It is turned into JSON only when it is sent.
/// Serialised, it is the result alone, with one copy of its info.
pub trait Reply: erased_serde::Serialize + Send {
    /// Appends it to `out` in the envelope that the server's clients read.
    fn write_envelope(&self, out: &mut String) -> serde_json::Result<()>;
}

erased_serde::serialize_trait_object!(Reply);

#[derive(Serialize)]
#[serde(untagged, bound = "")]
enum GameReply<P: Protocol> {
    Reset(ResetResult<P::Observation>),
    Step(StepResult<P::Observation, P::Info>),
}

impl<P: Protocol> Reply for GameReply<P> {
    fn write_envelope(&self, out: &mut String) -> serde_json::Result<()> {
        match self {
            Self::Reset(result) => P::write_reset(result, out),
            Self::Step(result) => P::write_step(result, out),
        }
    }
}

/// How a step's action is given.
#[derive(Clone, Copy, Debug)]
pub enum Step<'a> {
    Action(&'a Value),
    /// The body of `POST /step`, in which the action may be wrapped.
    Request(&'a Value),
    /// The game's action for an agent that has stopped playing.
    Idle,
}

impl Step<'_> {
    fn action<G: Game>(self) -> Result<Action<G>, Invalid> {
        match self {
            Self::Action(action) => G::Protocol::read_action(action),
            Self::Request(body) => G::Protocol::read_step_request(body),
            Self::Idle => Ok(G::idle_action()),
        }
    }
}

/// Where an episode of any game stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status {
    pub task: Task,
    pub seed: u64,
    pub steps_taken: u64,
    pub done: bool,
}

/// Makes a packed episode's market again, and replays its moves.
pub(crate) type Unpack = Box<dyn Fn(&Markets) -> Result<Box<dyn AnyGame>, EnvError> + Send + Sync>;

/// One game and its run, if one has begun. [`JsonEnv`](crate::JsonEnv) describes the methods.
pub(crate) trait AnyGame: Any + Debug + Send + Sync {
    fn reset(
        &mut self,
        setup: Setup<'_>,
        asked: &ResetOptions,
        ids: &mut EpisodeIds,
    ) -> Result<Box<dyn Reply>, EnvError>;
    fn step(&mut self, step: Step<'_>) -> Result<Box<dyn Reply>, EnvError>;
    fn step_unseen(&mut self, step: Step<'_>) -> Result<(), EnvError>;
    fn status(&self) -> Result<Status, EnvError>;
    fn last_reply(&self, markets: &Markets) -> Result<Box<dyn Reply>, EnvError>;
    fn last_move(&self) -> Option<Value>;
    fn chart(&self, path: &str) -> Option<ChartData>;
    fn footprint(&self, setup: &Setup<'_>) -> Footprint;
    fn pack(&self) -> Result<Unpack, EnvError>;
    fn state(&self) -> Value;
    fn check_snapshot(&self, snapshot: &Value) -> Result<(), Invalid>;
    fn restore(
        &mut self,
        markets: &Markets,
        snapshot: &Value,
        ids: &mut EpisodeIds,
    ) -> Result<(), EnvError>;
    fn snapshot_width(&self, markets: &Markets) -> u64;
    fn reads_option(&self, name: &str) -> bool;
    fn history(&self, query: HistoryQuery) -> Result<Option<Value>, EnvError>;
    fn bars(&self) -> Result<Option<Value>, EnvError>;
    fn goal(&self) -> &'static str;
    fn tools(&self) -> Vec<Tool>;
    fn call_tool(&mut self, name: &str, arguments: &Value) -> Result<Value, ToolError>;
}

#[derive(Debug)]
pub(crate) struct GameSlot<G: Game>(Option<Run<G>>);

impl<G: Game> GameSlot<G> {
    pub fn empty() -> Box<dyn AnyGame> {
        Box::new(Self(None))
    }

    pub fn run(&self) -> Result<&Run<G>, EnvError> {
        self.0.as_ref().ok_or(EnvError::NotStarted)
    }

    fn run_mut(&mut self) -> Result<&mut Run<G>, EnvError> {
        self.0.as_mut().ok_or(EnvError::NotStarted)
    }
}

impl<G: Game> AnyGame for GameSlot<G> {
    fn reset(
        &mut self,
        setup: Setup<'_>,
        asked: &ResetOptions,
        ids: &mut EpisodeIds,
    ) -> Result<Box<dyn Reply>, EnvError> {
        let run = Run::open(setup)?.named(ids.next(asked.episode_id.as_deref()));
        let result = self.0.insert(run).opening(asked);
        Ok(Box::new(GameReply::<G::Protocol>::Reset(result)))
    }

    fn step(&mut self, step: Step<'_>) -> Result<Box<dyn Reply>, EnvError> {
        let action = step.action::<G>()?;
        Ok(Box::new(GameReply::<G::Protocol>::Step(self.run_mut()?.step(action)?)))
    }

    fn status(&self) -> Result<Status, EnvError> {
        let run = self.run()?;
        let Progress { steps_taken, done, .. } = run.game().progress();
        Ok(Status { task: run.task(), seed: run.seed(), steps_taken, done })
    }

    fn step_unseen(&mut self, step: Step<'_>) -> Result<(), EnvError> {
        let action = step.action::<G>()?;
        Ok(self.run_mut()?.step_unseen(action)?)
    }

    fn last_reply(&self, markets: &Markets) -> Result<Box<dyn Reply>, EnvError> {
        let run = self.run()?;
        Ok(Box::new(match run.last_step_again(markets)? {
            Some(result) => GameReply::<G::Protocol>::Step(result),
            None => GameReply::Reset(run.opening(&ResetOptions::default())),
        }))
    }

    fn last_move(&self) -> Option<Value> {
        self.0.as_ref()?.moves().last().map(|played| json!(played))
    }

    fn chart(&self, path: &str) -> Option<ChartData> {
        let game = self.0.as_ref()?.game();
        game.chart().filter(|_| G::Protocol::chart_path(&game.observe()) == Some(path))
    }

    fn footprint(&self, setup: &Setup<'_>) -> Footprint {
        G::footprint(setup)
    }

    fn pack(&self) -> Result<Unpack, EnvError> {
        let snapshot = self.run()?.snapshot();
        Ok(Box::new(move |markets| {
            let id = snapshot.episode_id.clone().unwrap_or_default();
            Ok(Box::new(Self(Some(Run::restore(markets, &snapshot)?.named(id)))))
        }))
    }

    fn state(&self) -> Value {
        json!(self.0.as_ref().map_or_else(Run::<G>::blank_snapshot, Run::snapshot))
    }

    fn check_snapshot(&self, snapshot: &Value) -> Result<(), Invalid> {
        read_snapshot::<G::Protocol>(snapshot).map(drop)
    }

    fn restore(
        &mut self,
        markets: &Markets,
        snapshot: &Value,
        ids: &mut EpisodeIds,
    ) -> Result<(), EnvError> {
        let snapshot = read_snapshot::<G::Protocol>(snapshot)?;
        let run = Run::restore(markets, &snapshot)?;
        self.0 = Some(run.named(ids.next(snapshot.episode_id.as_deref())));
        Ok(())
    }

    fn snapshot_width(&self, markets: &Markets) -> u64 {
        G::snapshot_width(markets)
    }

    fn reads_option(&self, name: &str) -> bool {
        Run::<G>::reads_option(name)
    }

    fn history(&self, query: HistoryQuery) -> Result<Option<Value>, EnvError> {
        self.run().map(|run| run.game().history_report(run.moves(), query))
    }

    fn bars(&self) -> Result<Option<Value>, EnvError> {
        Ok(self.run()?.game().bars_report())
    }

    fn goal(&self) -> &'static str {
        G::toolbox().goal
    }

    fn tools(&self) -> Vec<Tool> {
        let toolbox = G::toolbox();
        let views = toolbox.views.iter().map(|view| Tool::new(view.name, view.description, None));
        views.chain([Tool::new(TRADE_TOOL, toolbox.trade, Some(schema_for!(Action<G>)))]).collect()
    }

    fn call_tool(&mut self, name: &str, arguments: &Value) -> Result<Value, ToolError> {
        let toolbox = G::toolbox();
        if name == TRADE_TOOL {
            let action = G::Protocol::read_action(arguments)?;
            let StepResult { observation, reward, done, info } = self.run_mut()?.step(action)?;
            let (key, show) = toolbox.after_trade;
            return Ok(
                json!({"reward": reward, "done": done, "info": info, key: show(&observation, done)}),
            );
        }
        let view = toolbox.views.iter().find(|view| view.name == name);
        let view = view.ok_or_else(|| {
            ToolError::NotFound(self.tools().iter().map(|tool| tool.name).collect())
        })?;
        let game = self.run()?.game();
        Ok((view.show)(&game.observe(), game.progress().done))
    }
}
