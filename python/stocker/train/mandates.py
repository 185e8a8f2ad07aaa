"""A client's episodes, one day at a time, for a model too small to read a whole one.

Each prompt stands alone. A reply is played on its day, `compliant` plays the days after it, and the
reward is what that does to each part of the rubric.
"""

import hashlib
import json
import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean

from stocker import _native
from stocker._cli import parse_options, refusals
from stocker._runs import Json
from stocker.text import Message, TextView, chat
from stocker.train.curriculum import counts
from stocker.train.examples import EPISODES_OF_A_SEED
from stocker.train.rewards import Completions, Reward
from stocker.train.rubric import WEIGHTS, Rubric, rubric_rewards
from stocker.train.settings import Settings

# So often the account is first put out of line, or a model would never learn to mend it.
STRAYING = 0.4
# In the rubric's total, about what a missed deadline costs.
UNREADABLE = -0.1
TOKENS_OF_A_REPLY = 24
TOKENS_OF_A_STOCK = 8


@dataclass(frozen=True)
class Day:
    options: Json
    earlier: list[Json]
    """The actions that led here."""
    observation: Json
    prompt: list[Message]
    baseline: Json
    """What `compliant` does here."""
    rubric: Rubric
    """What that comes to."""


class MandateDays:
    def __init__(self, settings: Settings, devices: int = 1) -> None:
        self.settings = settings
        lessons = settings.sft_steps * settings.sft_batch * devices
        prompts = settings.grpo_steps * settings.grpo_prompts * devices
        with refusals():
            self.dataset = _native.Dataset(settings.data or None)
            # A test that cannot be played is refused before the training, and not after it.
            test = parse_options(settings.options) | {"task_id": settings.test_source}
            _native.Env(self.dataset).reset(**test)
            self.warm_up = self._days(lessons, 0)
            self.curriculum = self._days(prompts, lessons)
        # Each part's reward function asks about the same replies.
        self._judged = lru_cache(settings.grpo_prompts * settings.generations)(self._judge)

    def _days(self, count: int, first: int) -> list[Day]:
        tasks = [task for task, n in counts(self.settings.curriculum, count) for _ in range(n)]
        first += self.settings.seed * EPISODES_OF_A_SEED
        return [self._day(task, seed) for seed, task in enumerate(tasks, first)]

    def _day(self, task: str, seed: int) -> Day:
        options = parse_options(self.settings.options) | {"task_id": task, "seed": seed}
        dice = random.Random(seed)
        actions = _native.baseline_episode(self.dataset, options, [])["actions"]
        # The last step is not judged.
        step = dice.randrange(len(actions) - 1)
        env, view = _native.Env(self.dataset), TextView("portfolio", stands_alone=True)
        seen, earlier = env.reset(**options)["observation"], actions[:step]
        for number in range(step):
            if number == step - 1 and dice.random() < STRAYING:
                share = dice.choice([0, 1]) / len(seen["assets"])
                weights = [dice.uniform(0, 2 * share) for _ in seen["assets"]]
                earlier[number] = _native.action_toward(seen, weights)
            view.show(seen)
            seen = env.step(earlier[number])["observation"]
        rest = _native.baseline_episode(self.dataset, options, earlier)
        baseline, rubric = rest["actions"][step], rest["info"]["rubric"]
        return Day(options, earlier, seen, chat(view, seen), baseline, rubric)

    def prompt_sha256(self) -> dict[str, str]:
        prompts = json.dumps([day.prompt for day in self.warm_up + self.curriculum])
        return {"text": hashlib.sha256(prompts.encode()).hexdigest()}

    def left_out(self) -> dict[str, str]:
        return {}

    def max_tokens(self) -> int:
        return max_tokens((self.warm_up + self.curriculum)[0].observation)

    def sft_rows(self) -> list[Json]:
        return [
            {"prompt": day.prompt, "completion": [{"role": "assistant", "content": _reply(day)}]}
            for day in self.warm_up
        ]

    def grpo_rows(self) -> list[Json]:
        return [{"prompt": day.prompt, "day": number} for number, day in enumerate(self.curriculum)]

    def rewards(self) -> list[tuple[Reward, float]]:
        def judged(completions: Completions, day: list[int]) -> list[tuple[Rubric, bool]]:
            replies = (completion[0]["content"] for completion in completions)
            return [self._judged(*pair) for pair in zip(day, replies, strict=True)]

        def changes(completions: Completions, day: list[int], **_: object) -> list[Rubric]:
            return [change for change, _ in judged(completions, day)]

        def readable(
            completions: Completions,
            day: list[int],
            log_metric: Callable[[str, float], None],
            **_: object,
        ) -> list[float]:
            faults = [not was_read for _, was_read in judged(completions, day)]
            log_metric("format_faults", fmean(faults))
            return [UNREADABLE * fault for fault in faults]

        readable.__name__ = "format"
        return [*zip(rubric_rewards(changes), WEIGHTS.values(), strict=True), (readable, 1.0)]

    def _judge(self, number: int, reply: str) -> tuple[Rubric, bool]:
        """Each part less the baseline's own, and whether the reply could be read."""
        day = self.curriculum[number]
        try:
            action, was_read = TextView("portfolio").read(reply, day.observation), True
        except ValueError:
            action, was_read = {"orders": []}, False
        played = _native.baseline_episode(self.dataset, day.options, [*day.earlier, action])
        rubric = played["info"]["rubric"]
        return {part: rubric[part] - day.rubric[part] for part in WEIGHTS}, was_read


def max_tokens(observation: Json) -> int:
    return TOKENS_OF_A_REPLY + TOKENS_OF_A_STOCK * len(observation["assets"])


def _reply(day: Day) -> str:
    answer = {"mode": day.baseline["mode"]}
    if (weights := day.baseline.get("target_weights")) is not None:
        tickers = (asset["ticker"] for asset in day.observation["assets"])
        answer["target_weights"] = [round(weights.get(ticker, 0), 3) for ticker in tickers]
    return json.dumps(answer, separators=(",", ":"))
