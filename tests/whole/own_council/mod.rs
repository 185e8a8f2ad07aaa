//! Councils that are read from a file.

mod debate;
mod evaluation;
mod file;
mod officers;

use serde_json::json;

use crate::support::process::Sandbox;
use crate::support::stand_in::{Call, Reply, StandIn};

const PLAY: &str = "--task task_easy --steps 2 --text-only --council c.toml";
const PORTFOLIO: &str = "--task portfolio --tickers AAPL,INTC --start 2018-07-02 --steps 3 --text-only --council c.toml";
const EIGHTH: &str = "[seats.valuation]\nprompt = 'valuation.md'\n";

fn with_council(model: &StandIn, council: &str) -> Sandbox {
    let sandbox = model.sandbox();
    sandbox.write("c.toml", council);
    sandbox.write("valuation.md", "Is {{ ticker }} cheap on {{ date }}?\n{{ fundamentals }}");
    sandbox
}

fn is_debate(call: &Call) -> bool {
    call.prompt().contains("of a debate")
}

/// Each seat gives its own name as its reason, and turns bearish in a debate.
fn answer(call: &Call) -> Reply {
    let signal = if is_debate(call) { -0.3 } else { 0.5 };
    let reply = match call.role() {
        "risk_officer" => json!({"keep": 0.5, "rationale": "too bold"}),
        "moderator" if call.is_moderator() => {
            json!({"side": "buy", "quantity": 40, "rationale": "go"})
        }
        "moderator" => json!({"target_weights": {"AAPL": 0.6, "INTC": 0.2}, "rationale": "go"}),
        seat => json!({"signal": signal, "confidence": 0.8, "rationale": format!("says {seat}")}),
    };
    call.say(reply.to_string())
}

fn of_role<'a>(calls: &'a [Call], role: &str) -> Vec<&'a Call> {
    calls.iter().filter(|call| call.role() == role).collect()
}
