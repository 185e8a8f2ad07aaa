"""`stocker eval` for an agent that is a Python function or object."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

from stocker import _native
from stocker.evaluation.agents import Agent, name_of
from stocker.evaluation.answering import answer_all
from stocker.evaluation.result import Result

__all__ = ["Result", "evaluate"]

CONCURRENCY = 16
# `from` is a keyword in Python, and a reset spells the task differently.
FLAGS = {"from_": "from", "task_id": "task", "policies": "policy"}

StrPath = str | os.PathLike[str]


def evaluate(
    agent: object,
    *,
    name: str | None = None,
    baseline: object = None,
    data: _native.Dataset | StrPath | None = None,
    out: StrPath | None = None,
    concurrency: int | None = None,
    **options: object,
) -> Result:
    """Plays `agent` beside cash and buy-and-hold, and tests whether it beats them.

    In an auction, the benchmarks are the robots in the same seat.

    Args:
        agent: A function from an observation to an action or a weight (in a portfolio, to
            `{"target_weights": {...}}` or `{"orders": [...]}`; in an auction, to a price or None);
            an object with `act` or `__call__`, and perhaps `reset`; such a class; or a dict of
            those by name. Any of them may be async.
        name: Its name in the results, in the place of its function's or class's.
        baseline: The incumbent at a gate: a policy's name, or another agent.
        data: A dataset or its folder. By default it is `STOCKER_DATA`, or else the bundle.
        out: A folder for the results, from which the run resumes if it has begun there.
        concurrency: How many episodes to play at once. By default it is 16 for an async function
            or class, and otherwise 1. Above 1, a plain function is called on threads.
        **options: The flags of `stocker eval`, such as `split="test"`, `tickers=["AAPL"]`,
            `from_="2022-01-01"`, `history=200`, `chart=True` or `policies=["momentum"]`.

    Raises:
        ValueError: If an option or an action is refused. An agent's own error is raised as it is.
    """
    if isinstance(agent, Mapping) and name is not None:
        raise TypeError("a dict of agents has its own names")
    named = dict(agent) if isinstance(agent, Mapping) else {name or name_of(agent): agent}
    flags = [f"--policy=agent:{each}" for each in named]
    if baseline is not None:
        flags.append(f"--baseline={_enter_baseline(baseline, named)}")
    agents = {str(each): Agent(one) for each, one in named.items()}
    concurrency = _concurrency(agents, concurrency)
    for option, value in (options | {"concurrency": concurrency}).items():
        flags += _flags(FLAGS.get(option, option).replace("_", "-"), value)
    dataset = data if data is None or isinstance(data, _native.Dataset) else _native.Dataset(data)
    with TemporaryDirectory() as spare:
        folder = Path(spare if out is None else out)
        reused = [each for each, one in agents.items() if one.is_reused]
        run = _native.Evaluation([*flags, f"--out={folder}"], dataset, reused)
        resumed = answer_all(run, agents, concurrency)
        result = Result.read(folder)
    if resumed:
        warnings.warn(
            f"{resumed} episodes in {out} were begun before, and their orders stand; "
            "if the agent has changed since, choose another folder",
            stacklevel=2,
        )
    for failure in result.summary["failed"]:
        warnings.warn(f"{failure['name']} has no figures: {failure['cause']}", stacklevel=2)
    return result


def _enter_baseline(baseline: object, named: dict[str, object]) -> str:
    """Its name as a policy. An agent that is not in `named` is added."""
    if isinstance(baseline, str):
        return f"agent:{baseline}" if baseline in named else baseline
    name = next((each for each, one in named.items() if one is baseline), None)
    if name is None:
        name = name_of(baseline)
        while name in named:
            name += " (baseline)"
        named[name] = baseline
    return f"agent:{name}"


def _concurrency(agents: Mapping[str, Agent], asked: int | None) -> int:
    if asked is None:
        is_safe = all(agent.is_async and not agent.is_reused for agent in agents.values())
        return CONCURRENCY if is_safe else 1
    if asked > 1 and (stateful := [name for name, one in agents.items() if one.needs_reset]):
        raise ValueError(
            f"{stateful[0]} has a reset, and so can play only one episode at a time; "
            "pass its class to get an object for each"
        )
    return asked


def _flags(flag: str, value: object) -> Sequence[str]:
    if flag == "dividends" and value is False:
        # It is the one flag that is on by default.
        return ["--dividends=false"]
    if value is None or value is False:
        return []
    if value is True:
        return [f"--{flag}"]
    if isinstance(value, date):
        return [f"--{flag}={value:%Y-%m-%d}"]
    if isinstance(value, os.PathLike):
        return [f"--{flag}={os.fspath(value)}"]
    if isinstance(value, Iterable) and not isinstance(value, str):
        flags = [each for item in value for each in _flags(flag, item)]
        if not flags and flag != "policy":
            # Left out, it would mean all of them.
            raise ValueError(f"{flag} is empty")
        return flags
    return [f"--{flag}={value}"]
