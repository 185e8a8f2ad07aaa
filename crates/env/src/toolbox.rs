//! The tools that a model plays a game with, over MCP and in training alike.

use schemars::Schema;
use serde::Serialize;
use serde_json::{Value, json};
use stocker_schema::Invalid;

use crate::error::EnvError;

/// The tool that takes an action. Every game has it.
pub const TRADE_TOOL: &str = "trade";

/// A game's tools, given its observation `O`.
#[derive(Debug)]
pub struct Toolbox<O> {
    /// What the model is to do, in a sentence.
    pub goal: &'static str,
    /// What the model is told that a step is, such as a day.
    pub step: &'static str,
    pub views: Vec<View<O>>,
    /// The description of [`TRADE_TOOL`].
    pub trade: &'static str,
    /// The key and the value that a trade's result has beside its reward and its info.
    pub after_trade: (&'static str, Show<O>),
}

/// It is given the observation and whether the episode is done, so no tool can show more than those.
pub type Show<O> = fn(&O, bool) -> Value;

/// A tool that takes no arguments and no step.
#[derive(Debug)]
pub struct View<O> {
    pub name: &'static str,
    pub description: &'static str,
    pub show: Show<O>,
}

impl<O: Serialize> Toolbox<O> {
    /// One view, of the whole observation.
    pub fn plain() -> Self {
        let show: Show<O> = |observation, _| json!(observation);
        let description = "All that you can see now. Time stands still.";
        Self {
            goal: "Trade to end with the most money.",
            step: "step",
            views: vec![View { name: "get_observation", description, show }],
            trade: "Take this step's action, and move to the next step.",
            after_trade: ("observation", show),
        }
    }
}

/// A tool as a model is told of it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    /// The JSON Schema of its arguments.
    pub input_schema: Value,
}

impl Tool {
    pub fn new(name: &'static str, description: &'static str, arguments: Option<Schema>) -> Self {
        let schema =
            arguments.map_or_else(|| json!({"type": "object", "properties": {}}), Schema::to_value);
        // Model providers refuse a tool whose schema has a union at its top.
        let plain =
            ["type", "properties", "$defs"].map(|key| Some((key, schema.get(key)?.clone())));
        Self { name, description, input_schema: plain.into_iter().flatten().collect() }
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ToolError {
    /// Call one of these instead.
    #[error("tool not found; the tools are {}", .0.join(", "))]
    NotFound(Vec<&'static str>),
    #[error(transparent)]
    Env(#[from] EnvError),
}

impl From<Invalid> for ToolError {
    fn from(invalid: Invalid) -> Self {
        Self::Env(invalid.into())
    }
}
