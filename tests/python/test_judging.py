"""Whole episodes and influence, with scripted replies in the place of a model's."""

import asyncio
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from chat_server import chat_server
from commands import python, read
from harness import BIN_DIR, run
from stocker._cli import UserError
from stocker.evaluation import Result
from stocker.train import episodes, influence, replies
from stocker.train.examples import Decisions, prompts_folder
from stocker.train.settings import PRESETS

SETTINGS = replace(PRESETS["cpu"], sft_steps=0, grpo_steps=1, test_decisions=40, test_episodes=6)


def follow_the_news(chat: list[dict]) -> str:
    if "news hold" in chat[-1]["content"]:
        return "Who knows?"
    return json.dumps({"target_weight": int("news buy" in chat[-1]["content"])})


@pytest.fixture
def batches(monkeypatch: pytest.MonkeyPatch) -> list[list]:
    asked = []

    def scripted(_model: object, _tokenizer: object, chats: list, *_: int) -> list[str]:
        asked.append(chats)
        return [follow_the_news(chat) for chat in chats]

    monkeypatch.setattr(replies, "greedy_replies", scripted)
    monkeypatch.setattr(replies, "load_base", lambda _: None)
    monkeypatch.setattr(replies, "load_tokenizer", lambda _: None)
    return asked


@pytest.mark.usefixtures("batches")
def test_a_model_in_process_gives_the_orders_that_it_gives_when_served(tmp_path: Path) -> None:
    shutil.copytree(prompts_folder(SETTINGS), tmp_path / "prompts")
    (tmp_path / "grpo").mkdir()
    (tmp_path / "grpo/adapter_model.safetensors").write_text("one")
    models = {"grpo": replies.Replies(SETTINGS, None)}
    said = episodes.play(SETTINGS, tmp_path, models)
    flags = "--task sim_easy --split validation --episodes 6 --mock-specialists --allow-abstentions"
    flags += " --policy council --prompts prompts --out served"
    with chat_server(lambda request: follow_the_news(request["messages"])) as model:
        run(BIN_DIR / "stocker", "eval", *flags.split(), env=model.env, cwd=tmp_path)

    def orders(folder: str, policy: str) -> list:
        steps = Result.read(tmp_path / folder).steps
        return steps.loc[
            steps["policy"].str.startswith(policy), ["side", "quantity"]
        ].values.tolist()

    own = orders("episodes/sim_easy-validation-6", "grpo-")
    assert own == orders("served", "council")
    assert {side for side, _ in own} == {"buy", "sell", "hold"}
    abstentions = read(tmp_path / "served/summary.json")["policies"][-1]["abstentions"]
    assert abstentions > 0
    assert f"252 replies, {abstentions} could not be read" in said
    assert episodes.play(SETTINGS, tmp_path, models) == said
    (tmp_path / "grpo/adapter_model.safetensors").write_text("another")
    with pytest.raises(UserError, match="other"):
        episodes.play(SETTINGS, tmp_path, models)


def test_those_who_ask_together_share_a_batch_and_no_prompt_is_put_twice(batches: list) -> None:
    model = replies.Replies(SETTINGS, None)
    chats = [[{"content": text}] for text in ("news buy", "news sell", "news buy")]

    async def ask() -> list[str]:
        return await asyncio.gather(*(model.to(chat, 9) for chat in chats))

    assert asyncio.run(ask()) == asyncio.run(ask()) == [follow_the_news(chat) for chat in chats]
    assert batches == [chats[:2]]


@pytest.mark.usefixtures("batches")
def test_only_the_specialist_that_is_followed_has_influence() -> None:
    found = influence.influence(Decisions(SETTINGS), replies.Replies(SETTINGS, None))
    moves = {name: move["mean"] for name, move in found["specialists"].items()}
    assert moves.pop("news") > 0.98
    assert list(moves.values()) == [0] * 6


def test_a_folder_without_a_run_is_not_judged(tmp_path: Path) -> None:
    assert "no finished run" in python("stocker.train.judge", ".", cwd=tmp_path, status=1).stderr
