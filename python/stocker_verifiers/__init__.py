"""Stocker's games as a taskset and an environment of verifiers. Its id is `stocker-verifiers`."""

import itertools
from collections.abc import Iterator
from functools import cache
from typing import Any, Literal

import verifiers.v1 as vf
from pydantic import Field

from stocker.local import Dataset
from stocker.text import TextEnv

__all__ = ["StockerEnv", "StockerTaskset"]

_dataset = cache(Dataset)


class StockerConfig(vf.TasksetConfig):
    task_id: str | None = "sim_easy"
    """A task that has a market for each seed, or None for the split's tasks of the dataset."""
    split: Literal["train", "validation", "test"] = "train"
    """Train only on `train`."""
    options: dict[str, Any] = Field(default_factory=dict)
    """Further reset options, such as `steps`. History is masked unless they say otherwise."""
    data: str | None = None
    """A dataset's folder, in the place of the bundled one."""


class StockerData(vf.TaskData):
    reset: dict[str, Any]
    data: str | None


class StockerTask(vf.Task[StockerData]):
    pass


class StockerTaskset(vf.Taskset[StockerTask, StockerConfig]):
    INFINITE = True

    def load(self) -> Iterator[StockerTask]:
        config = self.config
        if chosen := config.options.keys() & {"task_id", "split", "seed"}:
            raise ValueError(f"options cannot set {', '.join(sorted(chosen))}; the taskset does")
        for seed in itertools.count():
            reset = config.options | {
                "task_id": config.task_id,
                "split": config.split,
                "seed": seed,
            }
            instructions, first_step = _env(config.data, reset).reset(**reset)
            data = StockerData(
                name=f"{config.task_id or 'history'}/{config.split}/{seed}",
                system_prompt=instructions["content"],
                prompt=first_step["content"],
                reset=reset,
                data=config.data,
            )
            yield StockerTask(data, config.task)


class StockerEnvConfig(vf.EnvConfig):
    # The default is a shell in a rented sandbox, where a model could compute a seed's future.
    player: vf.AgentConfig = vf.AgentConfig(harness={"id": "null"}, runtime={"type": "subprocess"})


class StockerEnv(vf.Env[StockerEnvConfig]):
    async def run(self, task: StockerTask, agents: Any) -> None:  # noqa: ANN401
        env, steps = _env(task.data.data, task.data.reset), []
        env.reset(**task.data.reset)
        async with agents.player.interaction(task) as interaction:
            segment = await interaction.turn()
            while not segment.terminated:
                steps.append(env.step(segment.last_reply))
                if steps[-1].done:
                    break
                segment = await interaction.turn(steps[-1].messages[0]["content"])
        trace = interaction.trace
        trace.record_metric("unreadable", sum(step.fault is not None for step in steps))
        stopped_early = not (steps and steps[-1].done)
        trace.record_metric("stopped_early", stopped_early)
        if stopped_early:
            steps.append(env.stop())
        trace.record_reward("money", sum(step.reward for step in steps))
        trace.record_metric("score", steps[-1].info["score"])
        for part, value in steps[-1].info.get("rubric", {}).items():
            trace.record_metric(f"rubric_{part}", value)


def _env(data: str | None, reset: dict[str, Any]) -> TextEnv:
    return TextEnv(_dataset(data), held_out=reset["split"] != "train")
