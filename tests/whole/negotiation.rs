//! What is left out of a request, for how long, and who is told.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::support::assert_has;
use crate::support::stand_in::{Call, Reply, StandIn};

const MODERATOR_ALONE: &str = "--task task_easy --steps 3 --mock-specialists";

fn thinks_for(tokens: u64) -> impl Fn(&Call) -> Reply {
    move |call| match call.limit() < tokens {
        true => Reply::choice(json!({"reasoning": "Hm"}), "length"),
        false => call.answer(),
    }
}

fn limits(model: &StandIn) -> Vec<u64> {
    model.take_calls().iter().map(Call::limit).collect()
}

#[tokio::test]
async fn one_bad_reply_changes_no_other_request() {
    let cases = [
        (0, 400, "Bad request"),
        (0, 400, "could not compile the schema"),
        (1, 400, "response_format is not supported"),
        (1, 500, "temperature is not supported"),
    ];
    for (number, status, message) in cases {
        let model = StandIn::start(move |call| match call.number == number {
            true => Reply::error(status, message),
            false => call.answer(),
        })
        .await;
        model.sandbox().inference(MODERATOR_ALONE).await.all_answered(3);
        let calls = model.take_calls();
        assert_eq!((calls.len(), &calls[number].body), (4, &calls[number + 1].body), "{message}");
        assert!(calls[3].has("response_format") && calls[3].has("temperature"), "{message}");
    }
}

#[tokio::test]
async fn a_refusal_without_a_reason_costs_only_the_part_that_caused_it() {
    let model = StandIn::start(|call| match call.has("temperature") {
        true => Reply::error(400, "Request contains an invalid argument."),
        false => call.answer(),
    })
    .await;
    let ran = model.sandbox().inference(MODERATOR_ALONE).await.all_answered(3);
    assert_eq!(ran.err.matches("WARN").count(), 1, "{}", ran.err);
    assert!(model.take_calls().last().unwrap().has("response_format"));

    let never = StandIn::start(|_| Reply::error(400, "No")).await;
    never
        .sandbox()
        .inference(MODERATOR_ALONE)
        .await
        .failed(1, "No (asking moderator on AAPL 2018-07-02)");
    assert_eq!(never.take_calls().len(), 5, "twice whole, without each suspect, and without both");
}

#[tokio::test]
async fn a_burst_of_unexplained_refusals_changes_no_later_request() {
    let model = StandIn::start(|call| match call.number {
        0..2 => Reply::error(400, "Provider returned error"),
        _ => call.answer(),
    })
    .await;
    model.sandbox().inference(MODERATOR_ALONE).await.all_answered(3);
    let has_schema: Vec<_> =
        model.take_calls().iter().map(|call| call.has("response_format")).collect();
    assert_eq!(has_schema, [true, true, false, true, true]);
}

#[tokio::test]
async fn two_parts_may_be_refused_without_a_reason() {
    let model =
        StandIn::start(|call| match call.has("response_format") || call.image().is_some() {
            true => Reply::error(400, "Bad request"),
            false => call.answer().after(500),
        })
        .await;
    model.sandbox().inference("--task task_easy --steps 3").await.all_answered(3);
    let calls = model.take_calls();
    assert!(calls[calls.len() - 8..].iter().all(|call| call.attempt == 0), "step 3 is not refused");
}

#[tokio::test]
async fn a_server_that_minds_bounds_keeps_the_votes_schema_and_one_role_learns_by_itself() {
    let model =
        StandIn::start(|call| match call.body["response_format"].to_string().contains("minimum") {
            true => Reply::error(400, "response_format: minimum is not supported"),
            false => call.answer(),
        })
        .await;
    model.sandbox().inference("--task task_easy --steps 3 --text-only").await.all_answered(3);
    let calls = model.take_calls();
    for call in &calls[calls.len() - 8..] {
        assert_eq!((call.attempt, call.has("response_format")), (0, !call.is_moderator()));
    }
}

#[tokio::test]
async fn one_unlisted_number_or_one_endless_thought_changes_no_later_request() {
    let model = StandIn::start(|call| match call.number {
        0 => call.say(r#"{"signal": 0.75, "confidence": 1}"#),
        _ if call.prompt().contains("Day 1 ") => thinks_for(u64::MAX)(call),
        _ => call.answer(),
    })
    .await;
    model.sandbox().inference("--task task_easy --steps 2 --text-only").await.ok();
    let calls = model.take_calls();
    for call in &calls[calls.len() - 8..][..7] {
        assert_eq!(call.limit(), 256);
        assert_has(&call.body["response_format"], "anyOf");
    }
}

#[tokio::test]
async fn a_refused_system_message_opens_the_users() {
    let model = StandIn::start(|call| match call.body["messages"][0]["role"] == "system" {
        true => Reply::error(400, "Developer instruction is not enabled for this model"),
        false => call.answer(),
    })
    .await;
    model.sandbox().inference("--task task_easy --steps 1 --text-only").await.all_answered(1);
    let has_both = |call: &&Call| {
        call.prompt().starts_with("You are one of seven") && call.prompt().contains("\n\nYou ")
    };
    assert_eq!(model.take_calls().iter().filter(has_both).count(), 7);
}

#[tokio::test]
async fn a_vote_made_without_the_chart_is_reported_and_never_reused_as_one_made_with_it() {
    let sees = Arc::new(AtomicBool::new(false));
    let model = StandIn::start({
        let sees = Arc::clone(&sees);
        move |call| match call.image().is_some() && !sees.load(Ordering::Relaxed) {
            true => Reply::error(500, "image input is not supported"),
            false => call.answer(),
        }
    })
    .await;
    let (sandbox, flags) = (model.sandbox(), "--task task_easy --steps 2");
    sandbox.inference(&format!("{flags} --output out.json")).await.ok();
    assert_eq!(sandbox.json("out.json")["left_out"], json!(["image"]));
    sandbox.stocker(&format!("eval --policy council {flags} --out blind")).await.ok();
    assert_eq!(sandbox.json("blind/manifest.json")["left_out"], json!({"council": ["image"]}));
    assert_eq!(sandbox.json("blind/summary.json")["policies"][2]["left_out"], json!(["image"]));
    assert_has(sandbox.read("blind/report.html"), "answers of council, the model takes no images");

    model.take_calls();
    sees.store(true, Ordering::Relaxed);
    sandbox.stocker(&format!("eval --policy council {flags} --out seeing")).await.ok();
    assert_eq!(
        model.take_calls().iter().map(|call| call.image().is_some()).collect::<Vec<_>>(),
        [true; 2]
    );
    assert!(!sandbox.read("seeing/manifest.json").contains("left_out"));
}

#[tokio::test]
async fn what_was_left_out_survives_a_resume_a_merge_and_the_cache() {
    let model = StandIn::start(|call| match call.has("temperature") && call.number == 0 {
        true => Reply::error(400, "temperature is not supported"),
        false => call.answer(),
    })
    .await;
    let sandbox = model.sandbox();
    let run = "eval --policy council --mock-specialists --task all --steps 1 --concurrency 1";
    sandbox.stocker(&format!("{run} --max-calls 2 --out resumed")).await.failed(3, "budget");
    for flags in ["--no-cache --out resumed", "--shard 1/2 --out a", "--shard 2/2 --out b"] {
        sandbox.stocker(&format!("{run} {flags}")).await.ok();
    }
    sandbox.stocker("eval --merge b a --out merged").await.ok();
    for out in ["resumed", "merged"] {
        let left_out = sandbox.json(&format!("{out}/manifest.json"))["left_out"].take();
        assert_eq!(left_out, json!({"council": ["temperature"]}));
        assert_has(sandbox.read(&format!("{out}/report.html")), "refuses the temperature");
    }
}

#[tokio::test]
async fn an_image_that_is_dropped_in_silence_is_in_the_report_from_the_cache_too() {
    let model =
        StandIn::start(|call| call.answer().prompt_tokens(150 + call.prompt().len() / 3)).await;
    let sandbox = model.sandbox();
    for out in ["live", "cached"] {
        sandbox
            .stocker(&format!("eval --policy council --task task_easy --steps 1 --out {out}"))
            .await
            .ok();
        assert_eq!(
            sandbox.json(&format!("{out}/manifest.json"))["left_out"]["council"][0],
            "unseen_image"
        );
    }
    assert_eq!(model.take_calls().len(), 8);
}

#[tokio::test]
async fn the_limit_is_raised_within_a_bound_and_only_for_thinking() {
    let flags = "--task task_easy --steps 1 --mock-specialists";
    let endless = StandIn::start(thinks_for(u64::MAX)).await;
    assert_has(endless.sandbox().inference(flags).await.out, "ran into its token limit");
    assert_eq!(limits(&endless), [256, 1024, 4096, 16384, 16384]);

    let babbles =
        StandIn::start(|_| Reply::choice(json!({"content": "so ".repeat(256)}), "length")).await;
    assert_has(babbles.sandbox().inference(flags).await.out, "ran into its token limit");
    assert_eq!(limits(&babbles), [256, 256]);
}

#[tokio::test]
async fn a_raised_limit_that_the_context_has_no_room_for_is_lowered() {
    let model = StandIn::start(|call| match call.limit() {
        3001.. => Reply::error(400, "'max_tokens' is too large for the maximum context length"),
        _ => thinks_for(2000)(call),
    })
    .await;
    model.sandbox().inference(MODERATOR_ALONE).await.all_answered(3);
    assert_eq!(limits(&model), [256, 1024, 4096, 2048, 2048, 2048]);
}

#[tokio::test]
async fn the_users_limit_is_sent_and_never_raised() {
    let model = StandIn::start(thinks_for(700)).await;
    let sandbox = model.sandbox();
    let ran = sandbox.inference(&format!("{MODERATOR_ALONE} --reply-tokens 600")).await;
    ran.failed(1, "Give a higher --reply-tokens");
    assert_eq!(limits(&model), [600; 6]);
    sandbox.inference(&format!("{MODERATOR_ALONE} --reply-tokens 700")).await.all_answered(3);
    assert_eq!(limits(&model), [700; 3]);
}

#[tokio::test]
async fn an_effort_is_sent_has_its_own_cache_entries_and_is_never_dropped() {
    let model = StandIn::start(|call| match call.body["reasoning_effort"] == "max" {
        true => Reply::error(400, "reasoning_effort is not supported with this temperature"),
        false => call.answer(),
    })
    .await;
    let (sandbox, run) = (model.sandbox(), format!("eval --policy council {MODERATOR_ALONE}"));
    sandbox.stocker(&format!("{run} --out plain")).await.ok();
    assert!(model.take_calls().iter().all(|call| !call.has("reasoning_effort")));
    sandbox.stocker(&format!("{run} --reasoning-effort Low --out low")).await.ok();
    let efforts: Vec<_> =
        model.take_calls().into_iter().map(|call| call.body["reasoning_effort"].clone()).collect();
    assert_eq!(efforts, ["low"; 3]);
    assert_eq!(sandbox.json("low/manifest.json")["models"]["council"]["reasoning_effort"], "low");
    sandbox.stocker(&format!("{run} --out low")).await.failed(1, "other models or prompts");
    let refused = sandbox.stocker(&format!("{run} --reasoning-effort max --out max")).await;
    refused.failed(1, "reasoning_effort is not supported");
    assert_eq!(model.take_calls().len(), 1);
}
