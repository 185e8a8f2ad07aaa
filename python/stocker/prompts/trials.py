"""Tries prompts on cases. Each result is journalled, so that a search that is run again replays."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from stocker import _native
from stocker._cli import BudgetError, UserError, note, refusals
from stocker._runs import Json, write_whole
from stocker.prompts.costs import Costs

# The texts that differ from the council's own, by their prompts' names.
Candidate = Mapping[str, str]

JOURNAL = "trials.jsonl"
# Below any score that play can give.
UNPLAYABLE = -1e9
# The share of its answers that a council may fail to give, as in the gate of `stocker eval`.
MOST_ABSTENTIONS = 0.01
RAISE_THE_BUDGET = "the budget is spent; run it again with a higher --budget to resume"


class OutOfCalls(Exception):  # noqa: N818
    """The next trial might cost more than this stage of the search has left."""


def read_journal(out: Path) -> list[Json]:
    """A last line that a crash cut short is dropped."""
    path = out / JOURNAL
    whole, ending, rest = (path.read_bytes() if path.exists() else b"").rpartition(b"\n")
    if rest:
        write_whole(path, whole + ending)
    try:
        lines = [json.loads(line) for line in whole.splitlines()]
        return [line | {"calls": int(line["calls"])} for line in lines]
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is damaged; choose another --out") from error


class Trials:
    def __init__(self, bench: _native.Bench, costs: Costs, out: Path) -> None:
        self.bench, self.costs, self.out = bench, costs, out
        self.prompts = bench.prompts()
        # The total of calls that the present stage may reach.
        self.limit = 0
        self.calls = 0
        # Whether a start that never gives an order ends the search.
        self.needs_answers = True
        self.left_out: set[str] = set()
        self._candidates: dict[str, Candidate] = {}
        self._outcomes: dict[tuple[str, int], Json] = {}
        self._reflections: dict[str, str] = {}
        self._tried: set[int] = set()
        self._faulty: set[str] = set()
        for line in read_journal(out):
            self._take(line)

    def body(self, name: str) -> str:
        return self.prompts[name]["body"]

    def write(self, candidate: Candidate, folder: Path) -> None:
        """All the prompts as an ordinary folder, so that none of the user's is lost."""
        folder.mkdir(parents=True, exist_ok=True)
        for name, prompt in self.prompts.items():
            text = candidate.get(name, prompt["body"])
            write_whole(folder / f"{name}.md", f"{prompt['front_matter']}{text}\n")

    def outcomes(self, candidate: Candidate, cases: Sequence[int]) -> list[Json]:
        """A candidate that cannot be played, now or before, has the score `UNPLAYABLE`."""
        candidate = {name: text for name, text in candidate.items() if text != self.body(name)}
        key = _digest(candidate)
        new = [case for case in dict.fromkeys(cases) if (key, case) not in self._outcomes]
        if new and key not in self._faulty:
            costs = self.costs
            self._afford(sum(costs.again if case in self._tried else costs.first for case in new))
            with TemporaryDirectory() as folder, self._journalled() as line:
                line.update(self._try(candidate, new, Path(folder)))
        return [self._outcomes.get((key, case), {"score": UNPLAYABLE}) for case in cases]

    def _try(self, candidate: Candidate, cases: list[int], folder: Path) -> Json:
        self.write(candidate, folder)
        try:
            outcomes = self.bench.try_on(folder, cases)
        except _native.BadPrompt as error:
            if not candidate:
                raise
            note(f"a candidate is passed over: {str(error).replace(f'{folder}/', '')}")
            return {"faulty": _digest(candidate)}
        is_mute = not self._candidates and not any(outcome["answered"] for outcome in outcomes)
        if is_mute and self.needs_answers:
            raise UserError(
                f"with the starting prompts, no order could be read in {len(cases)} cases. Read "
                "the replies with --trace FILE, or pass --allow-abstentions to search all the same"
            )
        return {"candidate": candidate, "cases": cases, "outcomes": outcomes}

    def scores(self, candidate: Candidate, cases: Sequence[int]) -> list[float]:
        return [outcome["score"] for outcome in self.outcomes(candidate, cases)]

    def reflect(self, text: str, model: str | None) -> str:
        """It is empty if the model wrote no whole prompt."""
        if (key := _digest([model, text])) not in self._reflections:
            self._afford(1)
            with self._journalled() as line:
                reply = self.bench.reflect(text, model) or ""
                line |= {"reflection": key, "reply": reply}
        return self._reflections[key]

    def count(self) -> int:
        """How many sets of prompts have been tried, the council's own among them."""
        return len(self._candidates)

    def ranked(self, cases: Sequence[int]) -> list[Candidate]:
        """Those tried on all of `cases` that kept the council answering, the best first."""
        answering = [one for one in self._tried_on(cases) if not self._silences(one, cases)]
        return sorted(answering, key=lambda candidate: -fmean(self.scores(candidate, cases)))

    def count_silencing(self, cases: Sequence[int]) -> int:
        return sum(self._silences(candidate, cases) for candidate in self._tried_on(cases))

    def abstentions(self, candidate: Candidate, cases: Sequence[int]) -> int:
        return sum(outcome["abstentions"] for outcome in self.outcomes(candidate, cases))

    def _tried_on(self, cases: Sequence[int]) -> list[Candidate]:
        return [
            candidate
            for key, candidate in self._candidates.items()
            if key not in self._faulty and all((key, case) in self._outcomes for case in cases)
        ]

    def _silences(self, candidate: Candidate, cases: Sequence[int]) -> bool:
        """To silence a poor seat or a strict risk officer can raise a score, but fails the gate."""
        allowed = MOST_ABSTENTIONS * self.costs.first * len(cases)
        return self.abstentions(candidate, cases) > max(allowed, self.abstentions({}, cases))

    def tell(self, what: str, score: float) -> None:
        if score > UNPLAYABLE / 2:
            note(f"{what}: {score:+.5f} ({self.count()} trials, {self.calls} calls)")

    def _afford(self, calls: int) -> None:
        if self.calls + calls > self.limit:
            raise OutOfCalls

    @contextmanager
    def _journalled(self) -> Iterator[Json]:
        """Calls are counted even if the work that made them fails."""
        before, line = self.bench.calls(), Json()
        try:
            with refusals():
                yield line
        except _native.BudgetSpent:
            raise BudgetError(RAISE_THE_BUDGET) from None
        finally:
            line |= {"calls": self.bench.calls() - before, "left_out": self.bench.left_out()}
            with (self.out / JOURNAL).open("a") as journal:
                journal.write(json.dumps(line) + "\n")
            self._take(line)

    def _take(self, line: Json) -> None:
        self.calls += line["calls"]
        self.left_out.update(line["left_out"])
        if "reflection" in line:
            self._reflections[line["reflection"]] = line["reply"]
        if "faulty" in line:
            self._faulty.add(line["faulty"])
        if "candidate" in line:
            key = _digest(line["candidate"])
            self._candidates[key] = line["candidate"]
            self._tried.update(line["cases"])
            for case, outcome in zip(line["cases"], line["outcomes"], strict=True):
                self._outcomes[key, case] = outcome


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
