"""python -m stocker.tune"""

import argparse
import os
import shlex
import sys
from dataclasses import asdict
from pathlib import Path

from stocker import __version__, _native
from stocker._cli import note, refusals, run_main, within
from stocker._cluster import workers
from stocker._runs import Json, claim_folder, write_json
from stocker.tune.objective import OBJECTIVES, Objective

FORMAT_VERSION = 1
POLICIES = ("mock", "sma-cross", "momentum", "rsi-reversion", "council")
TASKS = ("sim_easy", "sim_medium", "sim_hard", "sim_null")
# The flags of stocker eval that set the terms of play, and cannot reach another split.
TERMS = ("steps", "starting-cash", "fee-rate", "slippage", "fill", "cash-yield")

# Beside the model's flags, these could reach the test split.
OWN_FLAGS = ("--split", "--from", "--until", "--start", "--ticker", "--tickers", "--shard")
SIZES = {"episodes": 1000, "trials": 200, "batch": 4}
# Each of its steps is paid for, and trials that run together would pay twice for the same answers.
COUNCIL_SIZES = {"episodes": 20, "trials": 12, "batch": 1}


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m stocker.tune",
        description="Tune a policy on train, choose on validation, and touch test once.",
        epilog="With --policy council, it also takes the model's flags of stocker eval. "
        "Run the same command again to resume.",
    )
    add, count = parser.add_argument, within(int, 1, 10**6)
    add("--out", type=Path, required=True, help="the folder for the study and the results")
    add("--policy", choices=POLICIES, default="mock", help="[default: mock]")
    add("--task", choices=TASKS, help="tune on this simulated market, and not on the dataset")
    add("--data", type=Path, help="a dataset folder to use instead of the bundled data")
    add(
        "--objective",
        choices=OBJECTIVES,
        help="[default: walk-forward; with --task or a council, score]",
    )
    add("--episodes", type=count, help="the most of each split [default: 1000; for a council, 20]")
    add("--trials", type=count, help="for the whole study [default: 200; for a council, 12]")
    add("--batch", type=count, help="trials to run at once [default: 4; for a council, 1]")
    add("--council", type=Path, metavar="FILE", help="the council to tune [default: the built-in]")
    add("--seed", type=within(int, 0, 1000), default=0, help="of the sampler [default: 0]")
    add("--storage", metavar="URL", help="any of Optuna's [default: SQLite, in --out]")
    add("--study", default="stocker", metavar="NAME", help="its name there [default: stocker]")
    add("--worker", action="store_true", help="only run trials, and leave the rest to another")
    add("--ray", metavar="ADDRESS", help="run trials as tasks of this Ray cluster")
    terms = parser.add_argument_group("terms of play, as for stocker eval")
    for name in TERMS:
        terms.add_argument(f"--{name}", dest=name, metavar="VALUE")
    return parser


def arguments() -> tuple[argparse.Namespace, list[str]]:
    """The second are the model's flags."""
    args, others = parser().parse_known_args()
    is_a_council = args.policy == "council"
    if not is_a_council and (others or args.council):
        parser().error(f"unrecognized arguments: {' '.join(others) or '--council'}")
    # Not among `others` alone, since argparse takes --start as short for --starting-cash.
    chosen = [flag for flag in sys.argv[1:] if flag.split("=")[0] in OWN_FLAGS]
    if is_a_council and chosen:
        parser().error(f"a study chooses its own episodes, so it takes no {chosen[0]}")
    # A model may remember real history, and a search would reward it for that.
    if is_a_council and not args.task and "--mask" not in others:
        others.append("--mask")
    for name, size in (COUNCIL_SIZES if is_a_council else SIZES).items():
        setattr(args, name, getattr(args, name) or size)
    return args, others


def objective_of(args: argparse.Namespace, model_flags: list[str]) -> tuple[Objective, Json]:
    """It comes with all that decides its values. Wrong terms are refused here, before any claim."""
    flags = [f"--{name}={value}" for name in TERMS if (value := getattr(args, name)) is not None]
    objective = Objective(
        policy=args.policy,
        kind=args.objective
        or ("score" if args.task or args.policy == "council" else "walk-forward"),
        task=args.task,
        episodes=args.episodes,
        flags=(*flags, *([f"--data={args.data.resolve()}"] if args.data else []), *model_flags),
    )
    with refusals():
        data_sha256 = _native.Dataset(args.data).sha256()
    terms = asdict(objective) | {"flags": flags, "data_sha256": data_sha256}
    if args.policy != "council":
        objective.of("train", {})
        return objective, terms
    from stocker.tune.council import CouncilObjective

    path = args.council or os.environ.get("STOCKER_COUNCIL")
    council, identity = CouncilObjective.open(objective, Path(path) if path else None)
    return council, terms | identity


def main() -> None:
    args, model_flags = arguments()
    from stocker.tune import conclusion, search

    objective, terms = objective_of(args, model_flags)
    claim_folder(
        args.out, FORMAT_VERSION, terms | {"study": args.study}, versions={"stocker": __version__}
    )
    storage = args.storage or f"sqlite:///{args.out.resolve() / 'study.db'}"
    study = search.open_study(storage, args.study, terms)
    with workers(args.ray, args.batch if args.policy == "council" else None) as spread:
        search.search(study, objective, args.trials, args.batch, args.seed, spread)
        if args.worker:
            return
        choice = conclusion.choose(study, objective, spread)
    result = conclusion.put_to_test(choice, objective, args.out)
    write_json(args.out / "result.json", {"format_version": FORMAT_VERSION} | result)
    print(conclusion.describe(result))
    chosen = objective.write(result["parameters"], args.out)
    use = shlex.join(["--policy", args.policy, *chosen, *model_flags])
    note(f"To play it elsewhere, give `python -m stocker eval` these flags: {use}")


if __name__ == "__main__":
    run_main(main, "tune")
