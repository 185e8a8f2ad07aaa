//! The council against stand-ins that behave as each provider's endpoint is documented to.

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::process::{INFERENCE, Ran, finish};
use crate::support::stand_in::{Call, MODEL, Reply, StandIn};
use crate::support::{assert_has, eventually};

const TWO_STEPS: &str = "--task task_easy --steps 2";

async fn play(script: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> (Ran, Vec<Call>) {
    let model = StandIn::start(script).await;
    (model.sandbox().inference(TWO_STEPS).await, model.take_calls())
}

fn error(status: u16, error: Value) -> Reply {
    Reply::with(status, json!({"error": error}))
}

fn second_step(calls: &[Call]) -> Vec<&Call> {
    let is_of_it =
        |call: &&Call| ["2018-07-03", "Day 2 "].iter().any(|day| call.prompt().contains(day));
    calls.iter().filter(is_of_it).collect()
}

#[track_caller]
fn assert_nothing_was_left_out(calls: &[Call]) {
    assert!(calls.iter().all(|call| call.has("response_format") && call.has("temperature")));
    let mut charts = calls.iter().filter(|call| call.prompt().starts_with("You read price charts"));
    assert!(charts.all(|call| call.image().is_some()));
}

#[tokio::test]
async fn openai_claude_and_litellm_refuse_a_temperature() {
    let refusals = [
        json!({"message": "Unsupported value: 'temperature' does not support 0.2 with this model.",
            "param": "temperature", "code": "unsupported_value"}),
        json!({"message": "`temperature` is deprecated for this model.", "code": "invalid_request_error"}),
        json!({"message": "litellm.UnsupportedParamsError: gpt-5-mini doesn't support temperature=0.2. \
            Only temperature=1 is supported unless reasoning_effort resolves to 'none'.",
            "type": "None", "param": "None", "code": "400"}),
    ];
    for refusal in refusals {
        let (ran, calls) = play(move |call| match call.has("temperature") {
            true => error(400, refusal.clone()),
            false => call.answer(),
        })
        .await;
        assert_eq!(ran.all_answered(2).err.matches("refuses the temperature").count(), 1);
        assert!(calls.iter().all(|call| call.has("response_format")));
        assert_eq!(second_step(&calls).len(), 8);
    }
}

#[tokio::test]
async fn openai_deepseek_and_groq_count_thinking_against_the_limit() {
    let out_of_tokens: [fn() -> Reply; 4] = [
        || Reply::choice(json!({"content": ""}), "length"),
        || Reply::choice(json!({"content": null, "reasoning_content": "Let me see"}), "length"),
        || {
            Reply::error(
                400,
                "Could not finish the message because max_tokens or model output limit was reached.",
            )
        },
        || {
            let why = "max completion tokens reached before generating a valid document";
            error(
                400,
                json!({"message": "Failed", "code": "json_validate_failed", "failed_generation": why}),
            )
        },
    ];
    for reply in out_of_tokens {
        let (ran, calls) =
            play(move |call| if call.limit() < 3000 { reply() } else { call.answer() }).await;
        assert_eq!(ran.all_answered(2).err.matches("raising it").count(), 1);
        assert_nothing_was_left_out(&calls);
        let limits: Vec<_> = second_step(&calls).iter().map(|call| call.limit()).collect();
        assert_eq!(limits, [4096; 8]);
    }
}

#[tokio::test]
async fn an_openai_reasoning_model_with_all_its_refusals_needs_no_flag() {
    let model = StandIn::start(|call| {
        let refuse =
            |param, code| error(400, json!({"message": "No.", "param": param, "code": code}));
        match call {
            _ if call.has("max_tokens") => refuse("max_tokens", "unsupported_parameter"),
            _ if call.has("temperature") => refuse("temperature", "unsupported_value"),
            _ if call.limit() < 900 => Reply::choice(json!({"content": ""}), "length"),
            _ => call.answer(),
        }
    })
    .await;
    let sandbox = model.sandbox();
    let first = sandbox.inference(TWO_STEPS).await.all_answered(2);
    assert_eq!(second_step(&model.take_calls()).len(), 8);
    let again = sandbox.inference(TWO_STEPS).await.ok();
    assert_eq!((again.out, model.take_calls().len()), (first.out, 0));
    assert_has(again.err, "refuses the temperature");
}

#[tokio::test]
async fn vllm_and_sglang_put_the_answer_in_the_reasoning_field() {
    for (field, content) in [("reasoning_content", json!("")), ("reasoning", Value::Null)] {
        let (ran, calls) = play(move |call| {
            Reply::choice(json!({"content": content, field: call.right_answer()}), "stop")
        })
        .await;
        assert_eq!(
            (&ran.all_answered(2).councils()[1]["votes"][0]["signal"], calls.len()),
            (&json!(0.5), 16)
        );
    }
}

/// `tests/python/test_requests.py` puts the same schema to the real xgrammar.
#[tokio::test]
async fn xgrammar_needs_a_range_for_a_neutral_vote_and_lets_a_raw_tab_through() {
    let (ran, calls) = play(|call| {
        let schema = &call.body["response_format"]["json_schema"]["schema"];
        let number = |name: &str| match &schema["properties"][name]["anyOf"][1] {
            range if range["minimum"] == 0 && range["maximum"] == 0 => "0.0",
            _ => "0.1",
        };
        let [signal, confidence] = ["signal", "confidence"].map(number);
        call.say(format!(
            "{{\"signal\": {signal}, \"confidence\": {confidence}, \"side\": \"hold\", \"rationale\": \"a\tb\"}}"
        ))
    })
    .await;
    let neutral = json!({"name": "news", "signal": 0.0, "confidence": 0.0, "rationale": "a b"});
    assert_eq!((&ran.all_answered(2).councils()[1]["votes"][3], calls.len()), (&neutral, 16));
}

#[tokio::test]
async fn llama_cpp_ignores_the_bounds_of_that_range_and_gets_the_list_alone() {
    let model =
        StandIn::start(|call| match call.body["response_format"].to_string().contains("anyOf") {
            true => call.say(r#"{"signal": 275.67, "confidence": 85}"#),
            false => call.answer(),
        })
        .await;
    model.sandbox().inference(TWO_STEPS).await.all_answered(2);
    assert_eq!(second_step(&model.take_calls()).len(), 8, "behind a proxy, a reply shows it");
    model.serve_models(Some(json!([{"id": MODEL, "owned_by": "llamacpp"}])));
    model.sandbox().inference(TWO_STEPS).await.all_answered(2);
    assert_eq!(model.take_calls().len(), 16);
}

#[tokio::test]
async fn anthropic_restricted_keys_and_gateways_give_no_list_or_a_short_one() {
    let model = StandIn::start(Call::answer).await;
    let flags = format!("{TWO_STEPS} --text-only");
    for status in [401, 403, 500] {
        model.refuse_models(status);
        model.sandbox().inference(&flags).await.all_answered(2);
    }
    for list in [json!([]), json!([{"id": "gpt-4o"}]), json!([{"id": "ollama/*"}])] {
        model.serve_models(Some(list));
        model.sandbox().inference(&flags).await.all_answered(2);
    }
}

#[tokio::test]
async fn gemini_prefixes_its_names_and_puts_errors_and_waits_in_a_list() {
    let model = StandIn::start(|call| {
        let details =
            json!([{"@type": "QuotaFailure"}, {"@type": "RetryInfo", "retryDelay": "1.5s"}]);
        let (code, status, message, details) = match call.number {
            0 => (429, "RESOURCE_EXHAUSTED", "You exceeded your current quota", details),
            1 => return call.answer(),
            _ => (400, "INVALID_ARGUMENT", "API key not valid.", Value::Null),
        };
        let error = json!({"code": code, "message": message, "status": status, "details": details});
        Reply::with(code, json!([{"error": error}]))
    })
    .await;
    model.serve_models(Some(json!([{"id": format!("models/{MODEL}")}])));
    let ran = model.sandbox().inference(&format!("{TWO_STEPS} --mock-specialists")).await;
    let ran =
        ran.failed(1, "answered 400: API key not valid. (asking moderator on AAPL 2018-07-03)");
    assert!(!ran.err.contains('{') && !ran.err.contains("lists only"), "{}", ran.err);
    let calls = model.take_calls();
    assert!(calls.len() == 3 && calls[1].at - calls[0].at >= Duration::from_millis(1500));
}

#[tokio::test]
async fn azure_has_a_url_of_its_own_and_filters_prompts() {
    let model = StandIn::start(|call| match call.is_news() && call.prompt().contains("07-03") {
        true => {
            error(400, json!({"message": "Filtered", "param": "prompt", "code": "content_filter"}))
        }
        false => call.answer(),
    })
    .await;
    let route = "/openai/deployments/mine/chat/completions?api-version=2024-10-21";
    let sandbox = model.sandbox().with("API_BASE_URL", &format!("{}{route}", model.url));
    let sandbox = sandbox.with("API_KEY", "azure-key").with("MODEL_NAME", "mine");
    for calls_made in [16, 1] {
        let ran = sandbox.inference(TWO_STEPS).await.ok();
        assert_has(&ran.err, "news abstains on AAPL 2018-07-03: a content filter blocked");
        assert_eq!((ran.out.matches("\"abstained\":true").count(), ran.row("total")[2]), (1, "1"));
        let calls = model.take_calls();
        assert_eq!(calls.len(), calls_made);
        assert!(
            calls.iter().all(|call| call.uri == route && call.headers["api-key"] == "azure-key")
        );
    }
    sandbox.stocker(&format!("eval --policy council {TWO_STEPS} --out run")).await.ok();
    assert_has(sandbox.read("run/report.html"), "news on AAPL 2018-07-03 (a content filter");
}

#[tokio::test]
async fn openrouter_has_no_endpoint_for_an_image() {
    let (ran, calls) = play(|call| match call.image() {
        Some(_) => error(
            404,
            json!({"message": "No endpoints found that support image input", "code": 404}),
        ),
        None => call.answer(),
    })
    .await;
    assert_has(ran.all_answered(2).err, "takes no images");
    assert_eq!(calls.len(), 17);
}

#[tokio::test]
async fn openrouter_quotes_the_cause_of_a_providers_error() {
    let quoting = |cause: Value| {
        let metadata = json!({"raw": json!({"error": cause}).to_string()});
        error(400, json!({"message": "Provider returned error", "code": 400, "metadata": metadata}))
    };
    let (ran, _) = play(move |call| match call.has("temperature") {
        true => quoting(json!({"message": "No.", "param": "temperature"})),
        false => quoting(json!({"message": "This region is closed", "code": "region_closed"})),
    })
    .await;
    ran.failed(1, "Provider returned error: This region is closed [region_closed]");
}

#[tokio::test]
async fn openrouter_reports_an_outage_with_status_200() {
    let (ran, calls) = play(|call| {
        let error = json!({"code": 502, "message": "Provider disconnected"});
        let choice = json!({"message": {"content": ""}, "finish_reason": "error", "error": error});
        if call.attempt < 2 {
            Reply::with(200, json!({"choices": [choice]}))
        } else {
            call.answer()
        }
    })
    .await;
    assert_has(ran.all_answered(2).err, "502: Provider disconnected; trying again");
    assert_nothing_was_left_out(&calls);
}

#[tokio::test]
async fn groq_refuses_one_bad_generation() {
    let (ran, calls) = play(|call| match call.number {
        0 => error(
            400,
            json!({"message": "Generated JSON does not match the expected schema.",
            "code": "json_validate_failed", "failed_generation": "{"}),
        ),
        _ => call.answer(),
    })
    .await;
    ran.all_answered(2);
    assert_eq!(calls.len(), 17);
    assert_nothing_was_left_out(&calls);
}

#[tokio::test]
async fn litellm_says_that_its_budget_is_spent() {
    for (kind, code) in [("budget_exceeded", "422"), ("None", "budget_exceeded")] {
        let (ran, calls) = play(move |_| {
            error(422, json!({"message": "Cost: 5.1, Max: 5", "type": kind, "code": code}))
        })
        .await;
        ran.failed(1, "422: Cost: 5.1, Max: 5");
        assert!(calls.iter().all(|call| call.attempt == 0));
    }
}

#[tokio::test]
async fn a_passing_500_is_repeated_unchanged_whatever_its_words() {
    for message in
        ["provisioned throughput", "bad revision", "division by zero", "the vision worker died"]
    {
        let (ran, calls) = play(move |call| match call.image().is_some() && call.attempt == 0 {
            true => Reply::error(500, message),
            false => call.answer(),
        })
        .await;
        ran.all_answered(2);
        assert_nothing_was_left_out(&calls);
    }
}

#[tokio::test]
async fn any_server_may_be_away_for_a_while() {
    let model = StandIn::start(|call| call.answer().after(100)).await;
    let sandbox = model.sandbox();
    let log = std::fs::File::create(sandbox.path().join("log")).unwrap();
    let flags = "--task task_easy --steps 9 --mock-specialists";
    let child = sandbox.command(INFERENCE, flags).stderr(log).spawn().unwrap();
    eventually("a call", async || !model.take_calls().is_empty()).await;
    let missed = eventually("a refusal", async || sandbox.read("log").contains("trying again"));
    let _back = model.go_away(missed).await;
    finish(child).await.all_answered(9);
}

#[tokio::test]
async fn any_server_may_give_a_200_without_a_message() {
    for body in [json!({"choices": []}), json!({"choices": [{"finish_reason": "stop"}]}), json!({})]
    {
        let model = StandIn::start(move |call| {
            match call.is_news() && (call.attempt == 0 || call.prompt().contains("07-03")) {
                true => Reply::with(200, body.clone()),
                false => call.answer(),
            }
        })
        .await;
        let sandbox = model.sandbox();
        for _the_rest_is_cached_the_second_time in 0..2 {
            let ran = sandbox.inference(&format!("{TWO_STEPS} --retries 1")).await.ok();
            assert_has(
                &ran.err,
                "news abstains on AAPL 2018-07-03: the server answers other prompts",
            );
            assert_eq!(ran.row("total")[2], "1", "on the first day it passed");
        }
    }
}

#[tokio::test]
async fn any_server_may_send_half_a_surrogate_pair() {
    for half in [r"\ud83d", r"\\ud83d"] {
        let (ran, calls) = play(move |call| call.answer().replacing("why not", half)).await;
        assert_eq!(
            (&ran.all_answered(2).councils()[0]["rationale"], calls.len()),
            (&json!("\u{fffd}"), 16)
        );
    }
}
