//! Reads a vote or an order out of a reply. Nothing is defaulted or guessed: a reply without a
//! whole answer in range is unreadable.

use serde_json::Value;
use stocker_llm::{Object, Unreadable, field, find_answer, number};
use stocker_schema::text::clip;
use stocker_schema::{MAX_QUANTITY, Order, Side, Specialist, SpecialistVote, TradeAction};

pub fn read_vote(name: Specialist, reply: &str) -> Result<SpecialistVote, Unreadable> {
    let ((signal, confidence), object) = find_answer(reply, |object| {
        let signal = number(object, "signal").filter(|signal| (-1.0..=1.0).contains(signal));
        let confidence = number(object, "confidence").filter(|value| (0.0..=1.0).contains(value));
        Ok((
            signal.ok_or(Unreadable("the reply has no signal from -1 to 1"))?,
            confidence.ok_or(Unreadable("the reply has no confidence from 0 to 1"))?,
        ))
    })?;
    Ok(SpecialistVote::new(name, signal, confidence, rationale(&object, 400)))
}

/// The order as the model gave it, feasible or not, and its rationale.
pub fn read_order(reply: &str) -> Result<(Order, String), Unreadable> {
    let (order, object) = find_answer(reply, order_in)?;
    Ok((order, rationale(&object, 600)))
}

/// The same for a moderator, who may give a weight instead. An answer with a side is an order.
pub fn read_action(reply: &str) -> Result<(TradeAction, String), Unreadable> {
    let (action, object) = find_answer(reply, |object| {
        let has = |name| field(object, name).is_some_and(|value| !value.is_null());
        if has("side") || !has("target_weight") {
            return order_in(object).map(TradeAction::Order);
        }
        number(object, "target_weight")
            .filter(|weight| (0.0..=1.0).contains(weight))
            .map(|target_weight| TradeAction::Weight { target_weight })
            .ok_or(Unreadable("the reply has no target_weight from 0 to 1"))
    })?;
    Ok((action, rationale(&object, 600)))
}

fn order_in(object: &Object) -> Result<Order, Unreadable> {
    let word = field(object, "side").and_then(Value::as_str).unwrap_or_default().trim();
    let side = Side::ALL.into_iter().find(|side| side.as_str().eq_ignore_ascii_case(word));
    match side.ok_or(Unreadable("the reply has no side of buy, sell or hold"))? {
        Side::Hold => Ok(Order::HOLD),
        side => match number(object, "quantity") {
            Some(shares @ 0.0..) => Ok(Order { side, quantity: (shares as u64).min(MAX_QUANTITY) }),
            _ => Err(Unreadable("the reply has no quantity of 0 or more")),
        },
    }
}

pub(crate) fn rationale(object: &Object, max_chars: usize) -> String {
    let text = ["rationale", "reason"].into_iter().find_map(|name| field(object, name)?.as_str());
    clip(text.unwrap_or_default().trim(), max_chars)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    const VOTE: &str = r#"{"signal": 0.5, "confidence": 0.25}"#;
    const OTHER: &str = r#"{"signal": -1, "confidence": 1}"#;

    /// Pieces of answers. They can spell half of one, and never the other half.
    const DEBRIS: [&str; 11] = [
        "{",
        "[",
        "]",
        "\"",
        ",",
        "\\",
        "\né株",
        r#""signal":"#,
        r#"{"signal":1}"#,
        r#"{"confidence":1}"#,
        r#"{"side":"buy"}"#,
    ];

    fn numbers(reply: &str) -> Result<(f64, f64), Unreadable> {
        read_vote(Specialist::News, reply).map(|vote| (vote.signal.get(), vote.confidence.get()))
    }

    #[test]
    fn finds_the_vote_in_its_wrapping() {
        let replies = [
            format!("```json\n{VOTE}\n```"),
            format!("Sure {{of course}}, é{{é: {VOTE} Hope that helps! {{"),
            format!("{{ {VOTE}"),
            "{\"signal\": 0.5,\n\"confidence\": 0.25, \"rationale\": \"a\tb\n\\ud83d\"}".into(),
            format!("<think>maybe {OTHER}</think>{VOTE}"),
            format!("<|channel>thought {OTHER} <channel|>{VOTE}"),
            format!("maybe {OTHER}</think>{VOTE}"),
            format!("{{\"note\": 1}} {VOTE} again: {VOTE}"),
            r#"{"rationale": "a } and \" { <think>", "Signal": " +0.5", "confidence": "0.25"}"#
                .into(),
        ];
        for reply in replies {
            assert_eq!(numbers(&reply), Ok((0.5, 0.25)), "{reply}");
        }
    }

    #[test]
    fn invents_no_vote() {
        let replies = [
            String::new(),
            "{}".into(),
            "I would buy.".into(),
            r#"{"signal": 0.5}"#.into(),
            r#"{"signal": "BUY", "confidence": 0.9}"#.into(),
            r#"{"signal": 275.67, "confidence": 0.1}"#.into(),
            r#"{"signal": 0.5, "confidence": 85}"#.into(),
            r#"{"signal": "NaN", "confidence": 0.5}"#.into(),
            r#"{"signal": 0.5, "confidence": 0.5, "rationale": "cut o"#.into(),
            format!("{{\"votes\": [{VOTE}, {{\"sig"),
            format!("<think>perhaps {VOTE}"),
            format!("{VOTE} or {OTHER}"),
            "{\"a\":".repeat(100_000),
        ];
        for reply in replies {
            assert!(numbers(&reply).is_err(), "{}", clip(&reply, 80));
        }
    }

    #[test]
    fn reads_orders() {
        let cases = [
            (json!({"side": " BUY", "quantity": "12"}), Some(Order::buy(12))),
            (json!({"side": "sell", "quantity": 3.9}), Some(Order::sell(3))),
            (json!({"side": "buy", "quantity": 1e300}), Some(Order::buy(MAX_QUANTITY))),
            (json!({"side": "hold", "quantity": 5}), Some(Order::HOLD)),
            (json!({"side": "buy"}), None),
            (json!({"side": "sell", "quantity": -1}), None),
            (json!({"side": "short", "quantity": 1}), None),
        ];
        for (reply, expected) in cases {
            assert_eq!(read_order(&reply.to_string()).ok().map(|(order, _)| order), expected);
        }
    }

    #[test]
    fn reads_weights_and_guesses_none() {
        let weight = |target_weight| Some(TradeAction::Weight { target_weight });
        let cases = [
            (r#"{"target_weight":1}"#, weight(1.0)),
            (r#"So: {"Target_Weight": "0.25", "side": null}"#, weight(0.25)),
            (r#"{"side": "sell", "quantity": 2, "target_weight": 1}"#, Some(Order::sell(2).into())),
            (r#"{"side": "sell", "target_weight": 1}"#, None),
            (r#"{"target_weight": 60}"#, None),
            (r#"{"target_weight": -0.1}"#, None),
            (r#"{"target_weight": true}"#, None),
            (r#"{"target_weight": 0} {"target_weight": 1}"#, None),
            (r#"{"target_weight": 0."#, None),
        ];
        for (reply, expected) in cases {
            assert_eq!(read_action(reply).ok().map(|(action, _)| action), expected, "{reply}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn a_vote_survives_any_prose_and_no_cut(
            signal in -100..=100, rationale in "(?s).{0,40}", before in "[^{<]{0,40}",
            after in "[^<]{0,40}", cut in any::<prop::sample::Index>(),
        ) {
            let signal = f64::from(signal) / 100.0;
            let object = json!({"rationale": rationale, "signal": signal, "confidence": 1}).to_string();
            let vote = read_vote(Specialist::News, &format!("{before}{object}{after}")).unwrap();
            prop_assert_eq!((vote.signal.get(), vote.rationale.as_str()), (signal, rationale.trim()));
            let part = &object[..object.floor_char_boundary(cut.index(object.len()))];
            let cut_off = format!("{before}{part}");
            prop_assert!(numbers(&cut_off).is_err());
        }

        #[test]
        fn debris_is_an_answer_only_if_it_holds_a_whole_one(
            parts in prop::collection::vec(prop::sample::select(&DEBRIS[..]), 0..10),
            signal in prop::option::of(Just(r#""signal":0.5"#)),
            confidence in prop::option::of(Just(r#""confidence":0.25"#)),
            is_closed: bool,
        ) {
            let members: Vec<_> = signal.into_iter().chain(confidence).collect();
            let reply = format!("{{{}{}{}", members.join(","), if is_closed { "}" } else { "," }, parts.concat());
            let is_whole = members.len() == 2 && is_closed;
            prop_assert_eq!(numbers(&reply).ok(), is_whole.then_some((0.5, 0.25)), "{}", reply);
            prop_assert!(read_action(&reply).is_err());
        }
    }
}
