//! What a risk officer is asked, and how its answer is read.

use serde_json::{Value, json};
use stocker_llm::{Unreadable, closed_object, find_answer, number};
use stocker_schema::RiskReview;

use crate::account::Account;
use crate::evidence::{Placeholders, quoted};
use crate::question::{RATIONALE_CHARS, tenths};
use crate::reply::rationale;

pub(crate) fn placeholders<A: Account>(
    seen: &A,
    votes: &[A::Vote],
    order: &A::Order,
    rationale: &str,
) -> Placeholders {
    let ([account, signals], balance) = (seen.describe(votes), seen.balance());
    Placeholders::from([
        ("step", balance.step.to_string()),
        ("total_steps", balance.total_steps.to_string()),
        ("account", account),
        ("signals", signals),
        ("order", order.to_string()),
        ("size", format!("{:.1}%", 100.0 * seen.size_of(order))),
        ("rationale", quoted(rationale)),
    ])
}

pub(crate) fn schema() -> Value {
    closed_object(json!({
        "keep": {"type": "number", "enum": tenths(0)},
        "rationale": {"type": "string", "maxLength": RATIONALE_CHARS},
    }))
}

pub(crate) fn read_review(reply: &str) -> Result<RiskReview, Unreadable> {
    let (keep, object) = find_answer(reply, |object| {
        let keep = number(object, "keep").filter(|keep| (0.0..=1.0).contains(keep));
        keep.ok_or(Unreadable("the reply has no keep from 0 to 1"))
    })?;
    Ok(RiskReview { keep, rationale: rationale(&object, 400), abstained: false })
}

/// A failure is no veto.
pub(crate) fn abstention(why: &str) -> RiskReview {
    RiskReview { keep: 1.0, rationale: format!("abstained: {why}"), abstained: true }
}
