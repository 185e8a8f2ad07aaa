//! Sealed contests, through the binaries.

mod commands;
mod fair_play;
mod playing;
mod sealing;

use std::collections::BTreeMap;

use serde_json::{Value, json};
use stocker_env::{Catalog, Seal, Settings};

use crate::support::process::{Ran, Sandbox};
use crate::support::server::{Http, Server};

/// A contest in the folder `cup`.
struct Cup {
    sandbox: Sandbox,
    tokens: BTreeMap<String, String>,
}

impl Cup {
    async fn new(flags: &str) -> Self {
        let sandbox = Sandbox::new();
        let made = sandbox.stocker(&format!("contest new cup {flags}")).await.ok();
        Self { tokens: serde_json::from_str(&made.out).unwrap(), sandbox }
    }

    /// With a secret that is the same in every run.
    async fn pinned(flags: &str) -> Self {
        let (cup, secret) = (Self::new(flags).await, Seal::new([7; 32]));
        let mut terms = cup.sandbox.json("cup/contest.json");
        terms["secret_sha256"] = secret.sha256().into();
        cup.sandbox.write("cup/contest.json", terms.to_string());
        cup.sandbox.write("cup/secret.txt", secret.reveal());
        cup
    }

    async fn serve(&self) -> Server {
        self.serve_in(Sandbox::new(), "").await
    }

    async fn serve_in(&self, sandbox: Sandbox, flags: &str) -> Server {
        Server::start_in(
            sandbox.with("STOCKER_CONTEST", self.sandbox.path().join("cup").to_str().unwrap()),
            flags,
        )
        .await
    }

    async fn run(&self, command: &str) -> Ran {
        self.sandbox.stocker(&format!("contest {command} cup")).await
    }

    /// What `close` or `verify` prints.
    async fn leaderboard_after(&self, command: &str) -> Value {
        self.run(command).await.ok().out.parse().unwrap()
    }

    /// An entrant's markets, as only the secret gives them.
    fn markets_of(&self, name: &str) -> Catalog {
        let secret: Seal = self.sandbox.read("cup/secret.txt").parse().unwrap();
        Catalog::new(Default::default(), Settings::default())
            .sealed(secret.part(&format!("entrant {name}")))
    }

    fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.sandbox.path().join("cup/contest.sqlite")).unwrap()
    }
}

fn standing<'a>(leaderboard: &'a Value, name: &str) -> &'a Value {
    leaderboard["entrants"].as_array().unwrap().iter().find(|row| row["name"] == name).unwrap()
}

/// An action of the observation's game, which differs with `number`.
fn some_action(observation: &Value, number: u64) -> Value {
    let weight = ((number + observation["step_number"].as_u64().unwrap()) % 5) as f64 / 4.0;
    match (observation["assets"][0]["ticker"].as_str(), &observation["limit"]) {
        (Some(ticker), _) => json!({"target_weights": {ticker: weight}}),
        (_, Value::Number(limit)) => json!({"price": limit}),
        _ => json!({"target_weight": weight}),
    }
}

/// Plays the next episode, and returns its last reply.
async fn play(http: &Http<'_>, act: impl Fn(&Value) -> Value) -> Value {
    let mut reply = http.call("/reset", json!({})).await;
    while reply["done"] == false {
        reply = http.call("/step", act(&reply["observation"])).await;
    }
    reply
}
