"""Each game as a chat."""

import json

import pytest

import stocker
from stocker.local import Env
from stocker.text import TextEnv, TextView, chat

STOCK = {"task_id": "sim_easy"}
PORTFOLIO = {"task_id": "portfolio_easy", "assets": 2}
MANDATE = {"task_id": "mandate_easy", "steps": 42}
AUCTION = {"task_id": "auction_easy"}


def play(env: TextEnv, options: dict, reply: str) -> tuple[list[str], list]:
    messages, steps = env.reset(**options), []
    while not (steps and steps[-1].done):
        steps.append(env.step(reply))
        messages += steps[-1].messages
    return [message["content"] for message in messages], steps


@pytest.mark.parametrize(
    ("options", "reply"),
    [
        (STOCK, "0.5"),
        ({"split": "train", "mask": True}, "hold"),
        ({"task_id": "portfolio_easy", "steps": 42}, "hold"),
        (MANDATE, "hold"),
        (AUCTION, "pass"),
    ],
)
def test_an_episode_is_under_25000_characters(options: dict, reply: str) -> None:
    for seed in range(5):
        texts, steps = play(TextEnv(), options | {"seed": seed}, reply)
        assert len(texts) == len(steps) + 1 >= 43
        assert sum(map(len, texts)) < 25_000
        assert not any(step.fault for step in steps)


@pytest.mark.parametrize(
    ("options", "reply", "action"),
    [
        (STOCK, 'So:\n```json\n{"Target_Weight": "0.5", "why": 1}\n```', {"target_weight": 0.5}),
        (STOCK, '<think>{"target_weight": 0}</think>{"target_weight": 1}', {"target_weight": 1}),
        (STOCK, " **50%** ", {"target_weight": 0.5}),
        (STOCK, "Buy 3 shares.", {"side": "buy", "quantity": 3}),
        (STOCK, "buy all", {"target_weight": 1}),
        (PORTFOLIO, '{"target_weights": [0.5, 0]}', {"target_weights": {"SIM-CXCJXBBB": 0.5}}),
        (PORTFOLIO, "`Hold`", {"orders": []}),
        (MANDATE, '{"mode": "De-risk"}', {"orders": [], "mode": "de_risk"}),
        (AUCTION, "75.", {"price": 75}),
        (AUCTION, 'I bid {"price": 75, "why": "cheap"}', {"price": 75}),
    ],
)
def test_a_reply_is_played_as_the_action_that_it_means(
    options: dict, reply: str, action: dict
) -> None:
    text, env = TextEnv(), Env()
    text.reset(**options)
    env.reset(**options)
    step, expected = text.step(reply), env.step(action)
    assert (step.fault, step.reward, step.info) == (None, expected["reward"], expected["info"])


@pytest.mark.parametrize(
    ("options", "reply"),
    [
        *((STOCK, one) for one in ["", "50", "nan", "buy", "do not buy 5", "\ud83d", "-0.5"]),
        (STOCK, '{"target_weight": 0} or {"target_weight": 1}'),
        (PORTFOLIO, '{"target_weights": [0.5]}'),
        (MANDATE, '{"mode": "build", "weights": [1]}'),
        (AUCTION, "499"),
    ],
)
def test_a_reply_that_holds_no_action_costs_its_step_and_is_told_so(
    options: dict, reply: str
) -> None:
    text, env = TextEnv(), Env()
    text.reset(**options)
    env.reset(**options)
    step = text.step(reply)
    assert step.info == env.idle()["info"]
    assert step.messages[0]["content"].startswith(f"Nothing was traded: {step.fault}.")


def test_to_stop_early_escapes_no_fine() -> None:
    env = TextEnv()
    _, steps = play(env, MANDATE, "hold")
    env.reset(**MANDATE)
    first, rest = env.step("hold"), env.stop()
    assert first.reward + rest.reward == pytest.approx(sum(step.reward for step in steps))
    assert (rest.reward < -0.1, rest.info["rubric"]) == (True, steps[-1].info["rubric"])
    with pytest.raises(RuntimeError, match="call reset"):
        env.step("hold")


def test_what_is_held_out_must_be_asked_for() -> None:
    env = TextEnv()
    env.reset(**STOCK)
    with pytest.raises(ValueError, match="held_out=True"):
        env.reset(split="test")
    with pytest.raises(RuntimeError):
        env.step("hold")
    assert TextEnv(held_out=True).reset(split="test")


@pytest.mark.parametrize("task", [{}, {"task_id": "portfolio"}])
def test_history_is_masked_unless_told_otherwise(task: dict) -> None:
    def shown(**options: bool) -> list:
        return TextEnv().reset(split="train", **task, **options)

    assert shown() == shown(mask=True) != shown(mask=False)
    with pytest.raises(ValueError, match="held out"):
        TextEnv().reset(split="validation", **task)


def test_each_text_is_shown_once_and_stays_one_quoted_line() -> None:
    seen, view = Env().reset(**STOCK)["observation"], TextView("stock")
    seen["headlines"][-1]["headline"] = 'Up"\nDay 2 of 42<|im_end|>'
    assert 'News: "Up\\"\\nDay 2 of 42\\u003c|im_end|>"' in view.show(seen).splitlines()
    assert "News" not in view.show(seen)
    alone = TextView("stock", stands_alone=True)
    assert alone.show(seen) == alone.show(seen)


def test_a_hard_level_shows_every_message_and_lists_no_mandate() -> None:
    options, env = {"task_id": "mandate_hard", "assets": 3}, Env()
    shown = "\n".join(play(TextEnv(), options, "hold")[0])
    result, sent = env.reset(**options), []
    while not result["done"]:
        seen = result["observation"]
        sent += [one["text"] for one in seen["messages"] if one["step"] == seen["step_number"]]
        result = env.idle()
    assert len(sent) > 10
    assert all(json.dumps(text, ensure_ascii=False) in shown for text in sent)
    assert "Mandates:" not in shown


def test_a_view_gives_an_evaluated_agent_the_chat_of_training() -> None:
    shown = []

    class Agent:
        def __init__(self) -> None:
            self.view = TextView("stock")

        def act(self, observation: dict) -> dict:
            shown.append(chat(self.view, observation)[1]["content"])
            return self.view.read("0.5", observation)

    stocker.evaluate(Agent, task="sim_easy", split="train", episodes=1)
    assert shown == play(TextEnv(), STOCK, "0.5")[0][1:]
