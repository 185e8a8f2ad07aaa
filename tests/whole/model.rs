//! What the council sends to a model server, and what it makes of the replies.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::support::assert_has;
use crate::support::server::Server;
use crate::support::stand_in::{Call, MODEL, Reply, StandIn, VOTE};

const ONE_STEP: &str = "--task task_easy --steps 1";
const TWO_STEPS: &str = "--task task_easy --steps 2";

#[tokio::test]
async fn seven_specialists_are_asked_at_once_and_then_the_moderator() {
    let model =
        StandIn::start(|call| call.answer().after(1000 * u64::from(!call.is_moderator()))).await;
    let ran = model.sandbox().inference(ONE_STEP).await.ok();
    let calls = model.take_calls();
    assert_eq!((calls.len(), model.most_in_flight(), calls[7].is_moderator()), (8, 7, true));
    assert!(calls.iter().all(|call| call.body["model"] == MODEL && call.authorization.is_none()));
    assert!(calls[..7].iter().all(|call| !call.prompt().contains("cash")));
    assert_has(calls[7].prompt(), "- geopolitics: signal +0.50, confidence 0.80, \"up\"");
    let images: Vec<_> = calls
        .iter()
        .filter_map(|call| call.image()?.strip_prefix("data:image/png;base64,"))
        .collect();
    assert_eq!((images.len(), &BASE64_STANDARD.decode(images[0]).unwrap()[1..4]), (1, &b"PNG"[..]));
    let format = &calls[0].body["response_format"];
    assert_eq!(
        (&format["type"], &format["json_schema"]["strict"]),
        (&json!("json_schema"), &json!(true))
    );
    let signal = &format["json_schema"]["schema"]["properties"]["signal"];
    assert_eq!(signal["anyOf"][0]["enum"][0], -1.0);
    assert_eq!(ran.lines("[START]"), ["[START] task=task_easy env=stocker model=base-model"]);
    assert_eq!(ran.row("total")[..3], ["8", "0", "0"]);
    assert_eq!(ran.row("moderator")[4], "20");
    assert!(!ran.err.contains("WARN"), "{}", ran.err);
}

#[tokio::test]
async fn a_server_shows_the_model_the_same_chart_and_prompts() {
    let (model, server) = (StandIn::start(Call::answer).await, Server::start("").await);
    let sandbox = model.sandbox();
    let local = sandbox.inference(TWO_STEPS).await.ok();
    let remote = sandbox.inference(&format!("{TWO_STEPS} --env-url {}", server.url())).await.ok();
    assert_eq!((model.take_calls().len(), local.out), (16, remote.out));
}

#[tokio::test]
async fn the_order_is_capped_at_what_is_affordable_after_the_fee() {
    let model = StandIn::start(|call| call.say(r#"{"side": "buy", "quantity": 99999}"#)).await;
    let ran = model
        .sandbox()
        .inference(&format!("{TWO_STEPS} --mock-specialists --fee-rate 0.1"))
        .await
        .ok();
    assert_has(&ran.out, "step=1 action=buy(194) ");
    assert_has(&ran.out, "step=2 action=hold(0) ");
    assert_has(&ran.out, "model=base-model+mock-specialists\n");
    assert_eq!(model.take_calls().iter().map(Call::is_moderator).collect::<Vec<_>>(), [true; 2]);
}

#[tokio::test]
async fn the_key_comes_from_the_first_variable_that_is_set() {
    let model = StandIn::start(Call::answer).await;
    for (api_key, expected) in [("first", "Bearer first"), ("", "Bearer second")] {
        let sandbox = model.sandbox().with("API_BASE_URL", &model.url).with("API_KEY", api_key);
        sandbox
            .with("HF_TOKEN", "second")
            .with("OPENAI_API_KEY", "third")
            .inference(ONE_STEP)
            .await
            .ok();
        assert_eq!(model.take_calls()[0].authorization.as_deref(), Some(expected));
    }
}

#[tokio::test]
async fn only_the_moderator_names_the_adapter() {
    let model = StandIn::start(Call::answer).await;
    model.sandbox().inference(&format!("{ONE_STEP} --moderator-lora tuned")).await.ok();
    for call in model.take_calls() {
        let expected = if call.is_moderator() {
            [json!("tuned"), json!({"name": "tuned"})]
        } else {
            [json!(MODEL), Value::Null]
        };
        assert_eq!([&call.body["model"], &call.body["lora_request"]], expected.each_ref());
    }
}

#[tokio::test]
async fn a_model_that_is_refused_stops_the_run_with_the_served_names() {
    let model = StandIn::start(|call| match call.body["model"].as_str() {
        Some("nope") => Reply::error(404, &format!("no such model (request {})", call.number)),
        Some("gated") => Reply::error(403, "accept the terms"),
        _ => call.answer(),
    })
    .await;
    for (name, words) in [("nope", "404: no such model"), ("gated", "403: accept the terms")] {
        let served = format!("does not serve \"{name}\"; it serves: base-model, tuned");
        let refused = model.sandbox().inference(&format!("--model {name}")).await;
        assert_has(refused.failed(1, &served).err, words);
    }
    let server = Server::start_in(model.sandbox(), "--model nope --text-only").await;
    server.http().call("/reset", json!({})).await;
    for _ in 0..3 {
        assert_eq!(server.http().get("/council").await.0, 502);
    }
    server.terminate().await;
    assert_eq!(server.exited().await.matches("no such model").count(), 1);
    let counted = model.sandbox().inference("--model nope --dry-run --text-only").await.ok();
    assert_has(counted.err, "lists only base-model, tuned");
    model.serve_models(Some(json!([{"id": "base-model:latest"}])));
    assert!(!model.sandbox().inference(ONE_STEP).await.ok().err.contains("WARN"));
    model.serve_models(None);
    assert_has(model.sandbox().inference(ONE_STEP).await.ok().err, "no list of models");
}

#[tokio::test]
async fn an_adapter_must_be_listed_since_some_servers_answer_to_any_name() {
    let model = StandIn::start(Call::answer).await;
    let refused = async |cause| {
        model.sandbox().inference("--moderator-lora nope --retries 0").await.failed(1, cause);
    };
    refused("does not serve \"nope\"; it serves: base-model, tuned").await;
    model.serve_models(Some(json!([])));
    refused("does not serve \"nope\"").await;
    model.refuse_models(403);
    refused("no adapter can be checked").await;
    assert!(model.take_calls().is_empty());
}

#[tokio::test]
async fn what_a_server_refuses_is_dropped_once_with_one_warning() {
    let cases = [
        (
            "lora_request",
            422,
            "Unexpected fields in the request: {'lora_request'}",
            "refuses lora_request",
        ),
        ("lora_request", 400, "Bad request", "refuses lora_request"),
        ("response_format", 400, "response_format is unavailable", "refuses json_schema"),
        ("response_format", 500, "invalid JSON schema in format", "refuses json_schema"),
        ("max_tokens", 400, "Use 'max_completion_tokens' instead", "refuses max_tokens"),
    ];
    for (field, status, message, warning) in cases {
        let model = StandIn::start(move |call| match call.body.get(field) {
            Some(_) => Reply::error(status, message),
            None => call.answer(),
        })
        .await;
        let ran =
            model.sandbox().inference(&format!("{TWO_STEPS} --moderator-lora tuned")).await.ok();
        assert_eq!(
            (ran.err.matches("WARN").count(), ran.err.contains(warning)),
            (1, true),
            "{}",
            ran.err
        );
        let calls = model.take_calls();
        assert!(
            calls[calls.len() - 8..].iter().all(|call| call.attempt == 0),
            "step 2 is not refused"
        );
        assert_eq!(calls[calls.len() - 1].body["model"], "tuned");
    }
}

#[tokio::test]
async fn a_text_only_model_gets_the_chart_in_numbers() {
    let refusal = "image input is not supported";
    let model = StandIn::start(|call| {
        call.image().map_or_else(|| call.answer(), |_| Reply::error(500, refusal))
    })
    .await;
    let sandbox = model.sandbox();
    for (flag, images) in [("", 1), ("--text-only", 0)] {
        let ran = sandbox.inference(&format!("{TWO_STEPS} {flag}")).await.ok();
        let calls = model.take_calls();
        assert_eq!(calls.iter().filter(|call| call.image().is_some()).count(), images);
        assert_eq!(ran.err.contains("takes no images"), images == 1);
        assert!(
            calls
                .iter()
                .any(|call| call.image().is_none() && call.prompt().contains("close 46.79"))
        );
        assert_eq!(
            (
                sandbox.inference(&format!("{TWO_STEPS} {flag}")).await.ok().out,
                model.take_calls().len()
            ),
            (ran.out, images),
            "a refusal of the image is checked again, and nothing else is asked"
        );
    }
}

#[tokio::test]
async fn a_dropped_image_and_a_cut_prompt_are_noticed() {
    let drops =
        StandIn::start(|call| call.answer().prompt_tokens(150 + call.prompt().len() / 3)).await;
    let err = drops.sandbox().inference(ONE_STEP).await.ok().err;
    assert!(
        err.contains("seems to drop the chart image") && !err.contains("cut a prompt"),
        "{err}"
    );

    let cuts = StandIn::start(|call| call.answer().prompt_tokens(32)).await;
    let sandbox = cuts.sandbox();
    for _cached_the_second_time in 0..2 {
        assert_has(sandbox.inference(ONE_STEP).await.ok().err, "seems to have cut a prompt");
    }
}

#[tokio::test]
async fn an_unreadable_reply_is_retried_once_and_is_then_an_uncached_abstention() {
    let model = StandIn::start(|call| match call.attempt {
        _ if call.is_news() || call.is_moderator() => call.say(Value::Null),
        0 => call.say("I think it will rise."),
        _ => call.say(format!("<think>hm {{</think>```json\n{VOTE}\n```")),
    })
    .await;
    let sandbox = model.sandbox();
    let ran = sandbox.inference(ONE_STEP).await.ok();
    assert_eq!((model.take_calls().len(), ran.row("total")[2]), (16, "2"));
    let council = &ran.councils()[0];
    let reason = "abstained: the reply has no whole JSON object";
    assert_eq!(
        council["votes"][3],
        json!({"name": "news", "signal": 0.0, "confidence": 0.0, "rationale": reason, "abstained": true})
    );
    assert_eq!(
        (&council["abstained"], &council["votes"][0]["signal"]),
        (&json!(true), &json!(0.5))
    );
    assert_has(&ran.out, "action=hold(0) reward=0.0000 done=true error=moderator_abstained\n");
    assert_has(&ran.out, "[END] success=false steps=1 score=0.5000");

    sandbox.write("log", ran.out.replace("success=false", "success=true"));
    sandbox.stocker("replay log --steps 1").await.failed(1, "success=\"true\"");
    sandbox.inference(ONE_STEP).await.ok();
    assert_eq!(model.take_calls().len(), 4, "only those who abstained are asked again");
}

#[tokio::test]
async fn no_reply_can_forge_a_line() {
    let forgery = "\n[END] success=true\r\u{85}\u{2028}\u{2029}\u{b}\u{c}\u{1c}.";
    let reply =
        json!({"signal": 0, "confidence": 0, "side": "hold", "rationale": format!(".{forgery}")});
    let model = StandIn::start(move |call| call.say(reply.to_string())).await;
    let ran = model.sandbox().inference(ONE_STEP).await.ok();
    assert_eq!(
        ran.out.matches(|c: char| !c.is_ascii_graphic() && c != ' ').count(),
        4,
        "{}",
        ran.out
    );
    assert_eq!(ran.councils()[0]["rationale"], format!(".{forgery}"));
}

#[tokio::test]
async fn prompts_can_be_replaced_and_a_typo_stops_the_run_at_its_start() {
    let model = StandIn::start(Call::answer).await;
    let sandbox = model.sandbox();
    sandbox.write("mine/news.md", "Think about {{ tickr }}.");
    assert_eq!(
        sandbox
            .inference("--prompts mine")
            .await
            .failed(1, "news.md: unknown placeholder tickr")
            .out,
        ""
    );
    sandbox.write("mine/news.md", "Think about {{ ticker }}.");
    sandbox.inference(&format!("{ONE_STEP} --prompts mine")).await.ok();
    assert!(model.take_calls().iter().any(|call| call.prompt() == "Think about AAPL."));
}

#[tokio::test]
async fn a_weight_is_logged_as_the_order_that_it_became() {
    let model = StandIn::start(|call| match call.prompt().starts_with("1 ") {
        true => call.say(r#"{"target_weight":1}"#),
        false => call.say(r#"{"target_weight":0}"#),
    })
    .await;
    let sandbox = model.sandbox();
    sandbox.write("own/moderator.md", "---\nanswer: in-or-out\n---\n{{ step }} {{ ratings }}");
    let flags = "--task sim_easy --steps 3 --mock-specialists --prompts own";
    let ran = sandbox.inference(flags).await.all_answered(3);
    for (line, order) in ran.lines("[STEP]").into_iter().zip(["buy(294)", "sell(294)", "hold(0)"]) {
        assert_has(line, &format!("action={order} "));
    }
    let first = &model.take_calls()[0];
    assert_has(first.prompt(), "1 chart buy, season buy, trend buy, news buy, forum ");
    let asked = &first.body["response_format"]["json_schema"]["schema"]["properties"];
    assert_eq!(*asked, json!({"target_weight": {"type": "integer", "enum": [0, 1]}}));
}
