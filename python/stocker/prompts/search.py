"""A search from its flags to its choice, within its budget."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import fmean

from stocker import _native
from stocker._cli import BudgetError, UserError, note
from stocker._runs import Json
from stocker.prompts import conclusion, examples, rewriting
from stocker.prompts.costs import Costs
from stocker.prompts.trials import RAISE_THE_BUDGET, OutOfCalls, Trials

MODERATORS = {"stock": "moderator", "portfolio": "portfolio_moderator", "auction": "auction_trader"}


class Search:
    """Making one checks the flags and draws the cases, and makes no call."""

    def __init__(self, args: Namespace, bench: _native.Bench, about: Json) -> None:
        self.args = args
        # One day cannot show a memory, and only one stock's day has a judge.
        self.by_episode = about["game"] != "stock" or about["procedure"]["memory"] > 0
        self.methods = args.method or (["gepa"] if self.by_episode else ["gepa", "examples"])
        self.names = list(dict.fromkeys(args.rewrite or [MODERATORS[about["game"]]]))
        self._check(about)

        def cases(count: int, *, held_out: bool, whole: bool = self.by_episode) -> list[int]:
            return bench.add(args.task, count, held_out=held_out, whole_episodes=whole)

        count = args.cases or (16 if self.by_episode else 200)
        train, self.validation = cases(count, held_out=False), cases(count, held_out=True)
        # Examples and advice come from the first half, and are scored on the second.
        self.lessons, self.checks = train[: count // 2], train[count // 2 :]
        changed = [*self.names] if "gepa" in self.methods else []
        changed += [examples.PROMPT] if "examples" in self.methods else []
        costs = Costs.of(about, bench.size(train[0]), changed)
        (episode,) = cases(1, held_out=False, whole=True)
        self.test_calls = Costs.of(about, bench.size(episode), changed).of_all(args.episodes, 2)
        self.validation_calls = costs.of_all(count, 1 + conclusion.FINALISTS)
        self.least_calls = costs.of_all(count, 2) + len(self.methods)
        self.costs = costs

    def _check(self, about: Json) -> None:
        unused = {"probe"}
        if about["council"]["mock_specialists"]:
            unused |= {"specialist", *about["procedure"]["seats"]}
        usable = [name for name in about["council"]["prompt_sha256"] if name not in unused]
        if unknown := [name for name in self.names if name not in usable]:
            raise UserError(f"--rewrite takes {', '.join(usable)} here, and not {unknown[0]!r}")
        if (self.args.rewrite or self.args.reflection_model) and "gepa" not in self.methods:
            raise UserError("--rewrite and --reflection-model need --method gepa")
        if "examples" in self.methods and self.by_episode:
            raise UserError("examples need one stock and a moderator without a memory")

    def check_budget(self) -> None:
        least = self.least_calls + self.validation_calls + self.test_calls
        if self.args.budget < least:
            raise UserError(
                f"--budget must be {least} or more: up to {self.test_calls} calls for test, "
                f"{self.validation_calls} for validation, and {self.least_calls} for a first "
                "trial. Fewer --episodes, --steps or --cases need less, as does --mock-specialists"
            )

    def run(self, trials: Trials) -> Json:
        """Returns the choice."""
        args, halves = self.args, (self.lessons, self.checks)
        for_search = args.budget - self.validation_calls - self.test_calls
        with _stage(trials, for_search):
            trials.tell("the starting prompts", fmean(trials.scores({}, self.checks)))
        if "gepa" in self.methods:
            # GEPA may use half of what is left after the start, and examples the rest.
            start = self.costs.first * (len(self.lessons) + len(self.checks))
            share = (for_search + start) // 2 if "examples" in self.methods else for_search
            with _stage(trials, share, "GEPA"):
                model, proposals = args.reflection_model, args.proposals
                rewriting.search(
                    trials, self.names, *halves, proposals=proposals, model=model, seed=args.seed
                )
        if "examples" in self.methods:
            with _stage(trials, for_search, "The search for examples"):
                base = next(one for one in trials.ranked(self.checks) if not examples.are_in(one))
                examples.search(
                    trials, base, *halves, sets=args.proposals, shots=args.shots, seed=args.seed
                )
        with _stage(trials, args.budget - self.test_calls):
            return conclusion.choose(trials, self.checks, self.validation)


@contextmanager
def _stage(trials: Trials, limit: int, may_stop: str | None = None) -> Iterator[None]:
    """A stage that `may_stop`, under that name, ends at the limit. Any other fails there."""
    trials.limit = limit
    try:
        yield
    except OutOfCalls:
        if may_stop is None:
            raise BudgetError(RAISE_THE_BUDGET) from None
        note(f"{may_stop} stops here, as its share of the budget is spent.")
