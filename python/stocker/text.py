"""Any game as a chat: a reset gives messages, and a reply gives messages, a reward and an end.

It is the core that trainers such as verifiers, SkyRL and Tinker wrap, and needs no other package.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

from stocker._games import game_of
from stocker._native import Dataset, Env, TextView

__all__ = ["TextEnv", "TextStep", "TextView", "chat"]

Message = dict[str, str]

_bundle = cache(Dataset)


@dataclass(frozen=True)
class TextStep:
    messages: list[Message]
    """What to add to the chat. It is empty once the episode is done."""
    reward: float
    done: bool
    info: dict[str, Any]
    """The environment's, with `score` and any `rubric` at the end. It is not for the model."""
    fault: str | None
    """Why the reply was not played, if it was not. The step then traded nothing."""


class TextEnv:
    """One episode at a time, in this process.

    Args:
        dataset: By default, the bundled one.
        held_out: Allow validation and test markets, which are for measuring and not for training.
        stands_alone: Each step gives a whole new chat, for a model that is shown no earlier one.
    """

    def __init__(
        self, dataset: Dataset | None = None, *, held_out: bool = False, stands_alone: bool = False
    ) -> None:
        self._dataset = dataset or _bundle()
        self._held_out, self._stands_alone = held_out, stands_alone
        self._episode: tuple[Env, TextView] | None = None
        self._seen: dict[str, Any] = {}

    def reset(self, **options: object) -> list[Message]:
        """Takes the options of any reset. Gives the instructions and the first step.

        History is masked unless `mask=False`, because a model may remember it.
        """
        self._episode, env = None, Env(self._dataset)
        seen = env.reset(**options)["observation"]
        if seen["origin"] == "historical" and options.get("mask") is None:
            seen = env.reset(**options | {"mask": True})["observation"]
        # A portfolio of real stocks has one id in every split.
        is_of_train = options.get("task_id") == "portfolio" and options.get("split") == "train"
        if env.is_held_out() and not is_of_train and not self._held_out:
            raise ValueError(
                f"{options} is held out; train on the train split or on its seeds, or pass "
                "held_out=True to measure a model"
            )
        view = TextView(game_of(seen), stands_alone=self._stands_alone)
        self._episode, self._seen = (env, view), seen
        return chat(view, seen)

    def step(self, reply: str) -> TextStep:
        """A reply that cannot be read or played costs its step, and does not end the episode."""
        env, view = self._playing()
        try:
            result, fault = env.step(view.read(reply, self._seen)), None
        except ValueError as error:
            result, fault = env.idle(), str(error)
        self._seen, messages = result["observation"], []
        if not result["done"]:
            messages = chat(view, self._seen)[0 if self._stands_alone else 1 :]
            if fault and not self._stands_alone:
                messages[-1]["content"] = f"Nothing was traded: {fault}.\n{messages[-1]['content']}"
        return TextStep(messages, result["reward"], result["done"], result["info"], fault)

    def stop(self) -> TextStep:
        """Plays the steps that are left without a trade, and sums their rewards.

        Call it when a chat ends early, or a model could escape a loss or a fine by running on.
        """
        (env, _), reward = self._playing(), 0.0
        while not env.is_done():
            result = env.idle()
            reward += result["reward"]
        return TextStep([], reward, True, result["info"], "the chat ended before the episode")

    def _playing(self) -> tuple[Env, TextView]:
        if self._episode is None or self._episode[0].is_done():
            raise RuntimeError("no episode is under way; call reset")
        return self._episode


def chat(view: TextView, observation: dict[str, Any]) -> list[Message]:
    """The instructions and the next step. `view` must be given every step, in order."""
    return [
        {"role": "system", "content": view.instructions(observation)},
        {"role": "user", "content": view.show(observation)},
    ]
