//! The environment that the server and Python see. It plays whichever game its last task is of.

use std::any::Any;
use std::sync::Arc;

use serde_json::Value;
use stocker_schema::{HistoryQuery, ResetOptions};

use crate::any_game::{AnyGame, GameSlot, Reply, Status, Step, Unpack};
use crate::catalog::Catalog;
use crate::episode_ids::EpisodeIds;
use crate::error::EnvError;
use crate::game::Game;
use crate::run::Run;
use crate::scenario::ChartData;
use crate::setup::Setup;
use crate::toolbox::{Tool, ToolError};

/// Until its first reset it has the default game's tools and state. A call that returns an error has
/// changed nothing.
#[derive(Debug)]
pub struct JsonEnv {
    catalog: Arc<Catalog>,
    game: Box<dyn AnyGame>,
    ids: EpisodeIds,
}

pub struct PackedEnv {
    catalog: Arc<Catalog>,
    game: Unpack,
    ids: EpisodeIds,
}

impl PackedEnv {
    /// It takes as long as the reset and the steps did.
    pub fn unpack(&self) -> Result<JsonEnv, EnvError> {
        let game = (self.game)(self.catalog.markets())?;
        Ok(JsonEnv { catalog: Arc::clone(&self.catalog), game, ids: self.ids })
    }
}

impl JsonEnv {
    pub fn new(catalog: Arc<Catalog>) -> Self {
        Self { game: catalog.games().slot_for(None), catalog, ids: EpisodeIds::default() }
    }

    /// Episodes that are given no id get one from `make`, and not a count.
    #[must_use]
    pub fn naming_episodes(mut self, make: fn() -> String) -> Self {
        self.ids.make = Some(make);
        self
    }

    pub fn reset(&mut self, options: &ResetOptions) -> Result<Box<dyn Reply>, EnvError> {
        let setup = Setup::new(self.catalog.markets(), options)?;
        let mut game = self.catalog.games().slot_for(Some(setup.task));
        let reply = game.reset(setup, options, &mut self.ids)?;
        self.game = game;
        Ok(reply)
    }

    /// After the last step this changes nothing and earns nothing.
    pub fn step(&mut self, step: Step<'_>) -> Result<Box<dyn Reply>, EnvError> {
        self.game.step(step)
    }

    pub fn status(&self) -> Result<Status, EnvError> {
        self.game.status()
    }

    /// The same step without the cost of its reply, for replaying an episode.
    pub fn step_unseen(&mut self, step: Step<'_>) -> Result<(), EnvError> {
        self.game.step_unseen(step)
    }

    /// That of the reset, or of the latest step that was taken. No reply is kept, so this replays the episode.
    pub fn last_reply(&self) -> Result<Box<dyn Reply>, EnvError> {
        self.game.last_reply(self.catalog.markets())
    }

    /// As a snapshot holds it.
    pub fn last_move(&self) -> Option<Value> {
        self.game.last_move()
    }

    /// `None` unless `path` is the latest observation's `chart_path`.
    pub fn chart(&self, path: &str) -> Option<ChartData> {
        self.game.chart(path)
    }

    /// The episode without its market, which is nearly all of its size.
    pub fn pack(&self) -> Result<PackedEnv, EnvError> {
        Ok(PackedEnv { catalog: Arc::clone(&self.catalog), game: self.game.pack()?, ids: self.ids })
    }

    /// The episode so far, as a snapshot.
    pub fn state(&self) -> Value {
        self.game.state()
    }

    /// Replays the snapshot's actions on its task, so it can hold only what they could reach.
    pub fn restore(&mut self, snapshot: &Value) -> Result<(), EnvError> {
        let mut game = self.catalog.games().slot_for_snapshot(snapshot);
        game.restore(self.catalog.markets(), snapshot, &mut self.ids)?;
        self.game = game;
        Ok(())
    }

    /// Each step so far, beside the game's benchmark; `None` if the game has no such report.
    pub fn history(&self, query: HistoryQuery) -> Result<Option<Value>, EnvError> {
        self.game.history(query)
    }

    /// The bars up to the current one; `None` if the game has no such report.
    pub fn bars(&self) -> Result<Option<Value>, EnvError> {
        self.game.bars()
    }

    /// What a model is to do with the tools, in a sentence.
    pub fn goal(&self) -> &'static str {
        self.game.goal()
    }

    /// The game's views, and then the tool that trades.
    pub fn tools(&self) -> Vec<Tool> {
        self.game.tools()
    }

    pub fn call_tool(&mut self, name: &str, arguments: &Value) -> Result<Value, ToolError> {
        self.game.call_tool(name, arguments)
    }

    /// For code that serves one game alone. `None` if the episode is of another.
    pub fn run_of<G: Game>(&self) -> Result<Option<&Run<G>>, EnvError> {
        self.status()?;
        let game: &dyn Any = &*self.game;
        game.downcast_ref::<GameSlot<G>>().map(GameSlot::run).transpose()
    }
}
