//! `stocker contest`, and a record that has been tampered with.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Cup, play, some_action};
use crate::support::assert_has;
use crate::support::process::Sandbox;

#[tokio::test]
async fn what_cannot_be_a_contest_is_refused_and_leaves_no_folder() {
    let sandbox = Sandbox::new();
    let refusals = [
        ("--task task_easy", "real history, which cannot be sealed"),
        ("--task train-3 --mask", "real history, which cannot be sealed"),
        ("--task portfolio", "real history, which cannot be sealed"),
        ("--task nope", "there is no task \"nope\""),
        ("--task sim_easy --seed 3", "takes no seed or split"),
        ("--task sim_easy --shorts", "shorts: is not an option of the stock game"),
        ("--task sim_easy --entrants a,A", "given twice"),
        ("--task sim_easy --entrants a,=1+1", "must begin with a letter or a digit"),
        ("--task sim_easy --entrants a,,b", "must begin with a letter or a digit"),
    ];
    for (flags, cause) in refusals {
        sandbox.stocker(&format!("contest new cup --episodes 2 {flags}")).await.failed(1, cause);
        assert!(!sandbox.path().join("cup").exists());
    }
    sandbox.stocker("serve --port 0 --contest cup").await.failed(1, "holds no contest");
}

#[tokio::test]
async fn the_hash_is_published_at_the_start_and_the_secret_at_the_close() {
    let cup = Cup::new("--task sim_easy --steps 2 --episodes 1 --entrants a").await;
    let (server, secret) = (cup.serve().await, cup.sandbox.read("cup/secret.txt"));
    let digest: String = Sha256::digest(&secret).iter().map(|byte| format!("{byte:02x}")).collect();
    let open = server.http().get("/contest").await.1;
    assert_eq!(
        [&open["secret_sha256"], &open["secret"], &open["options"]["fee_rate"]],
        [&json!(digest), &Value::Null, &json!(0.001)]
    );
    assert_eq!(
        cup.sandbox.path().join("cup/secret.txt").metadata().unwrap().permissions().mode() & 0o77,
        0
    );
    cup.sandbox
        .stocker("contest new cup --task sim_easy --episodes 1")
        .await
        .failed(1, "holds a contest already");
    cup.sandbox.stocker("serve --port 0 --contest cup").await.failed(1, "being served already");

    cup.run("invite --entrants b,A").await.failed(1, "\"A\" is an entrant already");
    let late: Value = cup.run("invite --entrants b").await.ok().out.parse().unwrap();
    let late = late["b"].as_str().unwrap();
    play(&server.entrant(late), |seen| some_action(seen, 0)).await;
    cup.run("invite --entrants c --new-token").await.failed(1, "is no entrant");
    let stored = std::fs::read(cup.sandbox.path().join("cup/contest.sqlite")).unwrap();
    assert!(
        [late, &cup.tokens["a"], &secret]
            .iter()
            .all(|hidden| !String::from_utf8_lossy(&stored).contains(hidden))
    );

    assert_eq!(cup.leaderboard_after("close").await, cup.leaderboard_after("close").await);
    assert_eq!(server.http().get("/contest").await.1["secret"], secret);
    cup.run("invite --entrants c").await.failed(1, "the contest is closed");
}

#[tokio::test]
async fn verify_finds_whatever_was_changed() {
    let cup = Cup::pinned("--task sim_easy --steps 4 --episodes 2 --entrants a").await;
    play(&cup.serve().await.entrant(&cup.tokens["a"]), |seen| some_action(seen, 0)).await;
    cup.run("close").await.ok();
    let path = cup.sandbox.path().join("cup/contest.sqlite");
    let honest = std::fs::read(&path).unwrap();
    let changes = [
        (
            "UPDATE episodes SET outcome = json_set(outcome, '$.own', 0.5) WHERE episode = 1",
            "do not lead to",
        ),
        (
            "UPDATE episodes SET outcome = json_set(outcome, '$.log_wealths[2]', 9)",
            "do not lead to",
        ),
        (r#"UPDATE orders SET action = '{"side":"hold"}' WHERE step = 1"#, "do not lead to"),
        ("UPDATE orders SET action = '[' WHERE step = 1", "step 1 that is not JSON"),
        ("DELETE FROM orders WHERE step = 2", "step 3 that does not follow"),
        ("DELETE FROM orders WHERE step = 4", "its orders leave 1"),
        (
            r#"INSERT INTO orders VALUES ('a', 1, 5, '{"side":"hold"}')"#,
            "step 5 that does not follow",
        ),
        ("DELETE FROM episodes WHERE episode = 2", r#"2 of "a" is missing; if the close"#),
        (
            "PRAGMA foreign_keys = OFF; DELETE FROM episodes WHERE episode = 1",
            "1 of \"a\" is missing\n",
        ),
        ("UPDATE episodes SET outcome = '{' WHERE episode = 2", r#"2 of "a" cannot be read"#),
        ("PRAGMA foreign_keys = OFF; DELETE FROM entrants", "so one has been removed"),
        ("UPDATE contest SET closed = 0; DELETE FROM episodes WHERE episode = 2", "is not closed"),
        ("UPDATE episodes SET episode = 9 WHERE episode = 2", "is beyond the terms"),
        ("UPDATE episodes SET outcome = NULL WHERE episode = 2", "has no result"),
    ];
    for (change, cause) in changes {
        cup.database().execute_batch(change).unwrap();
        assert_eq!(cup.run("verify").await.failed(1, cause).out, "");
        std::fs::write(&path, &honest).unwrap();
    }

    let (terms, secret) =
        (cup.sandbox.read("cup/contest.json"), cup.sandbox.read("cup/secret.txt"));
    cup.sandbox.write("cup/secret.txt", format!("\u{feff}{secret}\r\n"));
    assert_has(cup.run("verify").await.ok().err, "Verified 2 episodes of 1 entrant.");
    let files = [
        ("contest.json", terms.replace("0.001", "0.0"), "do not lead to"),
        (
            "contest.json",
            terms.replace("\"format_version\":1", "\"format_version\":2"),
            "upgrade it",
        ),
        ("secret.txt", secret.replace("07", "08"), "is not the secret whose hash"),
        ("contest.sqlite", "text".repeat(200), "not a database"),
    ];
    for (name, changed, cause) in files {
        let (name, before) = (
            format!("cup/{name}"),
            std::fs::read(cup.sandbox.path().join("cup").join(name)).unwrap(),
        );
        cup.sandbox.write(&name, changed);
        cup.run("verify").await.failed(1, cause);
        cup.sandbox.write(&name, before);
    }
    std::fs::remove_file(&path).unwrap();
    cup.sandbox
        .stocker("serve --port 0 --contest cup")
        .await
        .failed(1, "contest.sqlite: unable to open");
}

/// A stored contest holds only its secret and its orders, so a later release must draw the same markets.
#[tokio::test]
async fn what_a_secret_draws_is_pinned_in_every_game() {
    let mut gains = Vec::new();
    for task in ["sim_medium", "portfolio_medium", "mandate_medium", "auction_hard"] {
        let cup = Cup::pinned(&format!("--task {task} --episodes 1 --entrants a")).await;
        gains.push(cup.leaderboard_after("close").await["entrants"][0]["gain"].as_f64().unwrap());
    }
    assert_eq!(gains, [0.006335974634771424, 0.04416794194895024, -0.6148644884964609, -138.0]);
}
