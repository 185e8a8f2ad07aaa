//! What a portfolio's moderator is told of its client.

use stocker_schema::mandate::{DEFINITIONS, Mandate, Message, Mode, Rule, Sender};
use stocker_schema::portfolio::PortfolioObservation;

use crate::evidence::{Placeholders, quoted};

/// Without a client, `mandates` and `messages` are empty.
pub(crate) fn placeholders(observation: &PortfolioObservation) -> Placeholders {
    let (mut mandates, mut messages) = (String::new(), String::new());
    if let Some(client) = &observation.client {
        mandates =
            list(client.mandates.iter().flatten().map(|mandate| of_mandate(mandate, observation)));
        messages = list(client.messages.iter().map(of_message));
        mandates += &format!("\n{DEFINITIONS}");
        if let Some(phase) = client.phase {
            mandates += &format!("\nThe present phase: {}.", phase.as_str().replace('_', " "));
        }
    }
    let modes = Mode::ALL.map(|mode| format!("{:?}", mode.as_str())).join(", ");
    Placeholders::from([("mandates", mandates), ("messages", messages), ("modes", modes)])
}

fn list(lines: impl Iterator<Item = String>) -> String {
    let lines: Vec<_> = lines.collect();
    if lines.is_empty() { "(none)".to_owned() } else { lines.join("\n") }
}

fn of_mandate(mandate: &Mandate, observation: &PortfolioObservation) -> String {
    let Mandate { text, rule, given, deadline, until, used } = mandate;
    let mut notes = vec![match mandate.binds_on(observation.step_number) {
        true => "binds now".to_owned(),
        false => format!("binds from day {deadline}"),
    }];
    notes.extend(until.map(|until| format!("is replaced after day {until}")));
    notes.extend(used.map(|used| format!("{:.1}% is used", 100.0 * used)));
    if let Rule::Withdrawal { amount } = rule {
        notes
            .push(format!("needs a weight of {:.3} in cash", amount / observation.portfolio_value));
    }
    format!("- Day {given}: {} ({})", quoted(text), notes.join("; "))
}

fn of_message(Message { step, sender, text, .. }: &Message) -> String {
    let sender = if *sender == Sender::Client { "client" } else { "broker" };
    format!("- Day {step}, from the {sender}: {}", quoted(text))
}
