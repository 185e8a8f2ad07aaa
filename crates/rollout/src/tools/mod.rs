//! A model plays a whole episode by calling its game's tools, as it does in training.

mod declarations;

use std::sync::Arc;

use serde_json::Value;
use stocker_council::{Abstention, Council, ToolCall, ToolChat};
use stocker_env::{Action, Catalog, EnvError, JsonEnv, Run, Step, TRADE_TOOL};
use stocker_schema::ResetOptions;

use self::declarations::{arguments_of, declaration, failure, opening};
use crate::error::RolloutError;
use crate::seated::CouncilGame;

/// A model that answers so often in turn without a trade is asked no more in that episode.
const MOST_REPLIES_IN_A_STEP: usize = 8;
const NO_TRADE: &str = "the model answered 8 times in turn without a trade that could be made";

/// An episode that a model has played to its end, or has stopped playing.
#[derive(Debug)]
pub struct ToolPlay<A> {
    /// One for each step.
    pub actions: Vec<A>,
    /// One for each step after the model had stopped, whose action is the idle one.
    pub abstained: Vec<Abstention>,
}

/// The model is the moderator of `council`. It sees nothing but the opening and the tools' results.
pub async fn play_with_tools<G: CouncilGame>(
    council: &Council,
    catalog: Arc<Catalog>,
    options: &ResetOptions,
) -> Result<ToolPlay<Action<G>>, RolloutError> {
    let mut env = JsonEnv::new(catalog);
    env.reset(options)?;
    let game = run::<G>(&env)?.game();
    let tools = env.tools().iter().map(declaration).collect();
    let mut chat = ToolChat::new(opening::<G>(&game.describe(), &game.observe()), tools);
    let (mut stopped, mut abstained, mut replies) = (None, Vec::new(), 0);
    while !env.status()?.done {
        let game = run::<G>(&env)?.game();
        let (day, steps_taken) = (G::day(&game.observe()), game.progress().steps_taken);
        if let Some(reason) = stopped {
            abstained.push(Abstention::of_moderator(&day, reason));
            env.step(Step::Idle)?;
            continue;
        }
        match council.call_tools(&mut chat, &day).await? {
            Ok(calls) => {
                for call in calls {
                    let result = carry_out(&mut env, &call).unwrap_or_else(|why| failure(&why));
                    chat.answer(&call, &result);
                }
                let has_traded = run::<G>(&env)?.game().progress().steps_taken > steps_taken;
                replies = if has_traded { 0 } else { replies + 1 };
                stopped = (replies == MOST_REPLIES_IN_A_STEP).then_some(NO_TRADE);
            }
            Err(why) => stopped = Some(why.0),
        }
    }
    let actions = run::<G>(&env)?.moves().iter().cloned().map(Into::into).collect();
    Ok(ToolPlay { actions, abstained })
}

fn run<G: CouncilGame>(env: &JsonEnv) -> Result<&Run<G>, EnvError> {
    env.run_of()?.ok_or(EnvError::NotStarted)
}

/// The error is for the model, which may try again.
fn carry_out(env: &mut JsonEnv, call: &ToolCall) -> Result<String, String> {
    let arguments: &Value = call.arguments.as_ref().ok_or("the arguments must be a JSON object")?;
    let tool = env.tools().into_iter().find(|tool| tool.name == call.name);
    let tool = tool.ok_or_else(|| format!("Tool {} not found.", call.name))?;
    let mut names = arguments.as_object().into_iter().flat_map(|given| given.keys());
    if let Some(name) = names.find(|name| !arguments_of(&tool).any(|(known, _)| known == *name)) {
        return Err(format!("{}() got an unexpected keyword argument '{name}'", tool.name));
    }
    if call.name == TRADE_TOOL && env.status().is_ok_and(|status| status.done) {
        return Err("the episode is done".to_owned());
    }
    let result = env.call_tool(&call.name, arguments);
    result.map(|result| result.to_string()).map_err(|refusal| refusal.to_string())
}
