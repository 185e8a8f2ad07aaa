"""The decisions that a run trains on and is tested on."""

import json
from itertools import zip_longest
from pathlib import Path

from stocker import _native
from stocker._cli import parse_options, refusals
from stocker._runs import Json
from stocker.train.curriculum import counts
from stocker.train.rewards import Reward, reward_functions
from stocker.train.settings import PROMPTS, Settings

# Bars of one episode are alike, so few are taken from each.
PER_EPISODE = 2
# Each run's seed has this many episodes to itself.
EPISODES_OF_A_SEED = 1_000_000
# So many make the luck in a held-out outcome small beside the differences between decisions.
TEST_FUTURES = 64


def prompts_folder(settings: Settings) -> Path | None:
    if settings.prompts in PROMPTS:
        return Path(__file__).with_name("prompts") / settings.prompts
    return Path(settings.prompts) if settings.prompts else None


def weight_after(order: Json, seen: Json) -> float:
    """The share of the account that `order` leaves in the stock, but for its fee."""
    shares = seen["position"] + (-1 if order["side"] == "sell" else 1) * order["quantity"]
    return float(shares * seen["price"] / seen["portfolio_value"])


class Decisions:
    """`warm_up`, `curriculum` and `held_out` are numbers of `examples`, in their order of use."""

    def __init__(self, settings: Settings, devices: int = 1) -> None:
        self.settings = settings
        with refusals():
            self.dataset = _native.Dataset(settings.data or None)
            self.moderator = _native.Moderator(prompts_folder(settings))
            self.examples = _native.Examples(
                self.dataset,
                prompts=prompts_folder(settings),
                votes_of=settings.votes_of or None,
                cache_dir=settings.cache_dir,
                text_only=settings.text_only,
                reasoning_effort=settings.reasoning_effort or None,
            )
            # Both stages draw on the same episodes, so that one set of cached votes serves them.
            prompts = settings.grpo_steps * settings.grpo_prompts * devices
            self.curriculum = [
                number
                for source, count in counts(settings.curriculum, prompts)
                for number in self._clearest(source, count)
            ]
            lessons = settings.sft_steps * settings.sft_batch * devices
            self.warm_up = [
                number
                for source, count in counts(settings.curriculum, lessons)
                for number in self._add(source, count, held_out=False)
            ]
            self.held_out = self._add(settings.test_source, settings.test_decisions, held_out=True)

    def _clearest(self, source: str, count: int) -> list[int]:
        """The clearest votes come first. Each four are bearish and bullish, in cash and in stock.

        A policy is mostly invested when the votes are bullish, so at random a buy is seldom worth
        learning. Bullish prompts alone would teach the model to buy, whatever it is shown.
        """
        drawn = self._add(source, count * self.settings.choice, held_out=False)
        halves: tuple[list[tuple[float, int]], ...] = ([], [])
        for number in drawn:
            example = self.examples[number]
            is_invested = example["observation"]["position"] > example["observation"]["max_buy"]
            halves[is_invested].append((example["teachers"]["consensus"], number))
        ends = [sorted(half, reverse=bullish) for half in halves for bullish in (False, True)]
        in_turn = (pair[1] for four in zip_longest(*ends) for pair in four if pair)
        return list(dict.fromkeys(in_turn))[:count]

    def _add(self, source: str, count: int, *, held_out: bool) -> list[int]:
        settings, is_simulated = self.settings, source.startswith("sim_")
        split = {"split": settings.test_split} if held_out and is_simulated else {}
        return self.examples.add(
            {
                "source": source,
                "held_out": held_out,
                "count": count,
                # The intervals need decisions that are independent, and the same for every run.
                "per_episode": 1 if held_out else PER_EPISODE,
                "seed": 0 if held_out else settings.seed * EPISODES_OF_A_SEED,
                "futures": TEST_FUTURES if held_out else settings.futures,
                "holds": settings.holds,
                "options": {"mask": not is_simulated} | parse_options(settings.options) | split,
            }
        )

    def prompt_sha256(self) -> dict[str, str]:
        return self.examples.prompt_sha256()

    def left_out(self) -> dict[str, str]:
        return self.examples.left_out()

    def rewards(self) -> list[tuple[Reward, float]]:
        return [(reward, 1.0) for reward in reward_functions(self.examples)]

    def max_tokens(self) -> int:
        """The room that inference gives a reply."""
        return int(self.examples[0]["max_tokens"])

    def grpo_rows(self) -> list[Json]:
        return [
            {"prompt": self.examples[number]["messages"], "example": number}
            for number in self.curriculum
        ]

    def sft_rows(self) -> list[Json]:
        rows, by_order = [], self.moderator.answer_form == "order"
        in_turn = ("buy", "sell", "hold") if by_order else ("buy", "sell")
        for index, number in enumerate(self.warm_up):
            teacher = self.settings.teacher
            policy = in_turn[index % len(in_turn)] if teacher == "balanced" else teacher
            answer = {"role": "assistant", "content": self._lesson(number, policy)}
            rows.append({"prompt": self.examples[number]["messages"], "completion": [answer]})
        return rows

    def reply(self, number: int, policy: str) -> str:
        """As `mock` or `filter` would answer, or one who would `buy` all, `sell` all or `hold`."""
        example = self.examples[number]
        seen, teachers = example["observation"], example["teachers"]
        order = {
            "buy": {"side": "buy", "quantity": seen["max_buy"]},
            "sell": {"side": "sell", "quantity": seen["position"]},
            "hold": {"side": "hold", "quantity": 0},
            "mock": teachers["mock"],
            "filter": teachers["filter"] or teachers["mock"],
        }[policy]
        reason = f"The votes' consensus is {teachers['consensus']:+.2f}."
        return _compact(order | {"rationale": reason if self.settings.reasons else ""})

    def _lesson(self, number: int, policy: str) -> str:
        """The same reply, in the form that the prompt asks for."""
        reply, form = self.reply(number, policy), self.moderator.answer_form
        if form == "order":
            return reply
        order, seen = json.loads(reply), self.examples[number]["observation"]
        weight = {"buy": 1.0, "sell": 0.0}.get(policy, weight_after(order, seen))
        if form == "in-or-out":
            return _compact({"target_weight": round(weight)})
        # vLLM's grammar has no 1.0, and llama.cpp's would go on from a bare 0 to any tenth.
        tenths = 1 if round(weight, 1) == 1 else round(weight, 1)
        return _compact({"target_weight": tenths, "rationale": order["rationale"]})


def _compact(answer: Json) -> str:
    return json.dumps(answer, separators=(",", ":"))
