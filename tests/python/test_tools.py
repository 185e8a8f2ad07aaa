"""Whole episodes with tools, in TRL's trainers and in `stocker eval`. The replies are scripted."""

import json
from pathlib import Path

import pytest
import torch
from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import get_json_schema
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer
from trl.chat_template_utils import qwen3_chat_template

from chat_server import chat_server
from harness import BIN_DIR, run
from stocker.evaluation import Result
from stocker.train.rubric import WEIGHTS, rubric_rewards
from stocker.train.tools import (
    AuctionTools,
    PortfolioTools,
    StockerTools,
    baseline_chats,
    curriculum_rows,
    episode_rows,
)

ONE_STEP = {"use_cpu": True, "bf16": False, "max_steps": 1, "logging_steps": 1}
QUIET = {"save_strategy": "no", "report_to": "none"}
LOOK = [("get_market", {}), ("get_news", {})]
GAMES = [
    (
        StockerTools,
        "sim_easy",
        {"steps": 4},
        [{"side": "buy", "quantity": 9}, {"target_weight": 7}, {"target_weight": 0.5}],
    ),
    (
        PortfolioTools,
        "mandate_easy",
        {"steps": 42, "assets": 2},
        [{"target_weights": {}, "mode": "build"}, {"target_weights": {"X": 1}}, {"orders": []}],
    ),
    (AuctionTools, "auction_easy", {}, [{"price": 1}, {"price": 499}, {"price": None}]),
]


def train_on(
    tiny: Path, folder: Path, tools: type, row: dict, calls: list, **more: object
) -> tuple:
    """One step of GRPO in which the model makes `calls` and stops. Gives the chat too."""
    tokenizer = AutoTokenizer.from_pretrained(tiny, chat_template=qwen3_chat_template)
    model = AutoModelForCausalLM.from_pretrained(tiny, dtype=torch.float32)
    model.config.max_position_embeddings = 30_000
    written = (json.dumps({"name": name, "arguments": arguments}) for name, arguments in calls)
    turns = iter([*(f"<tool_call>\n{call}\n</tool_call>" for call in written), "Done."])

    def generate(input_ids: torch.Tensor, **_: object) -> torch.Tensor:
        said = torch.tensor([tokenizer.encode(next(turns) + tokenizer.eos_token)])
        return torch.hstack([input_ids, said.expand(len(input_ids), -1)])

    def keep_the_chat(prompts: list, completions: list, **_: object) -> list[float]:
        chats.append(prompts[0] + completions[0])
        return [0.0] * len(prompts)

    model.generate, chats = generate, []
    sizes = {
        "num_generations": 2,
        "per_device_train_batch_size": 2,
        "max_completion_length": 20_000,
    }
    trainer = GRPOTrainer(
        model,
        args=GRPOConfig(folder, **ONE_STEP, **QUIET, **sizes),
        reward_funcs=[keep_the_chat, *more.get("rewards", [])],
        train_dataset=Dataset.from_list([row]),
        processing_class=tokenizer,
        environment_factory=tools,
    )
    # The loss of thousands of tokens is most of the time, and is not what is tested.
    trainer.compute_loss = lambda model, *_, **__: 0 * next(model.parameters()).sum()
    trainer.train()
    return trainer, chats[0]


def plain(message: dict) -> dict:
    """Without the ids of calls, which no chat template of TRL's shows."""
    calls = [call["function"] for call in message.get("tool_calls", [])]
    for call in calls:
        if isinstance(call["arguments"], str):
            call["arguments"] = json.loads(call["arguments"])
    return [message["role"], message.get("name"), message["content"], calls]


@pytest.mark.parametrize(("tools", "task", "options", "actions"), GAMES)
def test_an_evaluations_transcript_and_reward_are_trainings(
    tiny: Path, tmp_path: Path, tools: type, task: str, options: dict, actions: list
) -> None:
    calls = [*LOOK, *(("trade", action) for action in actions)]
    trainer, chat = train_on(tiny, tmp_path, tools, episode_rows(task, 1, **options)[0], calls)

    def answer(request: dict) -> dict:
        turn = len(request["messages"]) // 2
        if turn == len(calls):
            return {"content": "Done."}
        function = {"name": calls[turn][0], "arguments": json.dumps(calls[turn][1])}
        return {"tool_calls": [{"id": f"call{turn}", "type": "function", "function": function}]}

    flags = [f"--{name}={value}" for name, value in options.items()]
    flags += f"--task {task} --split train --episodes 1 --policy tools:tuned --out out".split()
    with chat_server(answer) as model:
        run(BIN_DIR / "stocker", "eval", *flags, "--allow-abstentions", env=model.env, cwd=tmp_path)

    last = model.requests[-1]
    assert [plain(message) for message in last["messages"]] == [plain(one) for one in chat[:-1]]
    assert sum(message["content"].startswith("{'error'") for message in chat) == 2
    # As text, since a chat template shows the keys in their order.
    assert json.dumps(last["tools"]) == json.dumps([get_json_schema(one) for one in trainer.tools])
    steps = Result.read(tmp_path / "out").steps
    reward = steps.loc[steps["policy"] == "tools:tuned", "reward"].sum()
    assert trainer.state.log_history[0]["reward"] == pytest.approx(reward, abs=1e-6)


def test_trl_logs_each_part_of_the_rubric_even_if_the_model_stops(
    tiny: Path, tmp_path: Path
) -> None:
    (row,) = episode_rows("mandate_easy", 1, steps=42, assets=2)
    action = {"target_weights": {}, "mode": "build"}
    trainer, _ = train_on(
        tiny, tmp_path, PortfolioTools, row, [("trade", action)], rewards=rubric_rewards()
    )
    alone = PortfolioTools()
    alone.reset(**row)
    alone.trade(**action)
    alone.get_reward()
    logged = {part: trainer.state.log_history[0][f"rewards/{part}/mean"] for part in WEIGHTS}
    total = sum(WEIGHTS[part] * value for part, value in logged.items())
    assert logged | {"total": total} == pytest.approx(alone.rubric, abs=1e-5)
    assert len(logged) == 7


def test_the_baselines_chats_follow_a_curriculum_and_succeed(tiny: Path, tmp_path: Path) -> None:
    rows = curriculum_rows("mandate_easy:2,mandate_medium:1", 3, assets=2)
    played = [json.loads(row["options"]) for row in rows]
    assert [(one["task_id"][8:], one["seed"]) for one in played] == [
        ("easy", 0),
        ("easy", 1),
        ("medium", 2),
    ]
    chats = baseline_chats(rows)
    assert all(json.loads(chat["messages"][-1]["content"])["info"]["success"] for chat in chats)
    with pytest.raises(ValueError, match="held out"):
        baseline_chats(episode_rows("mandate_easy", 1, split="test"))

    trainer = SFTTrainer(
        str(tiny),
        args=SFTConfig(tmp_path, **ONE_STEP, **QUIET, max_length=None, assistant_only_loss=True),
        train_dataset=Dataset.from_list(chats[:1], on_mixed_types="use_json"),
        processing_class=AutoTokenizer.from_pretrained(tiny, chat_template=qwen3_chat_template),
    )
    (labels,) = trainer.data_collator([trainer.train_dataset[0]])["labels"]
    learnt = trainer.processing_class.decode(labels[labels >= 0])
    assert learnt.count('"name": "trade"') == 60
    assert "portfolio_value" not in learnt
    assert "null" not in learnt
