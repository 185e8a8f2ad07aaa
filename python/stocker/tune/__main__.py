"""python -m stocker.tune"""

import argparse
import shlex
from dataclasses import asdict
from pathlib import Path

from stocker import __version__, _native
from stocker._cli import note, refusals, run_main, within
from stocker._cluster import workers
from stocker._runs import claim_folder, write_json
from stocker.tune.objective import OBJECTIVES, Objective

FORMAT_VERSION = 1
POLICIES = ("mock", "sma-cross", "momentum", "rsi-reversion")
TASKS = ("sim_easy", "sim_medium", "sim_hard", "sim_null")
# The flags of stocker eval that set the terms of play, and cannot reach another split.
TERMS = ("steps", "starting-cash", "fee-rate", "slippage", "fill", "cash-yield")


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m stocker.tune",
        description="Tune a rule policy on train, choose on validation, and touch test once.",
        epilog="Run the same command again to resume.",
    )
    add, count = parser.add_argument, within(int, 1, 10**6)
    add("--out", type=Path, required=True, help="the folder for the study and the results")
    add("--policy", choices=POLICIES, default="mock", help="[default: mock]")
    add("--task", choices=TASKS, help="tune on this simulated market, and not on the dataset")
    add("--data", type=Path, help="a dataset folder to use instead of the bundled data")
    add("--objective", choices=OBJECTIVES, help="[default: walk-forward, or with --task, score]")
    add("--episodes", type=count, default=1000, help="the most of each split [default: 1000]")
    add("--trials", type=count, default=200, help="for the whole study [default: 200]")
    add("--batch", type=count, default=4, help="trials to run at once [default: 4]")
    add("--seed", type=within(int, 0, 1000), default=0, help="of the sampler [default: 0]")
    add("--storage", metavar="URL", help="any of Optuna's [default: SQLite, in --out]")
    add("--study", default="stocker", metavar="NAME", help="its name there [default: stocker]")
    add("--worker", action="store_true", help="only run trials, and leave the rest to another")
    add("--ray", metavar="ADDRESS", help="run trials as tasks of this Ray cluster")
    terms = parser.add_argument_group("terms of play, as for stocker eval")
    for name in TERMS:
        terms.add_argument(f"--{name}", dest=name, metavar="VALUE")
    return parser


def main() -> None:
    args = parser().parse_args()
    from stocker.tune import conclusion, search

    flags = [f"--{name}={value}" for name in TERMS if (value := getattr(args, name)) is not None]
    objective = Objective(
        policy=args.policy,
        kind=args.objective or ("score" if args.task else "walk-forward"),
        task=args.task,
        episodes=args.episodes,
        flags=(*flags, *([f"--data={args.data.resolve()}"] if args.data else [])),
    )
    with refusals():
        data_sha256 = _native.Dataset(args.data).sha256()
    # Wrong terms are refused now, before a folder or a study is claimed for them.
    objective.of("train", {})
    terms = asdict(objective) | {"flags": flags, "data_sha256": data_sha256}
    claim_folder(
        args.out, FORMAT_VERSION, terms | {"study": args.study}, versions={"stocker": __version__}
    )
    storage = args.storage or f"sqlite:///{args.out.resolve() / 'study.db'}"
    study = search.open_study(storage, args.study, terms)
    with workers(args.ray) as spread:
        search.search(study, objective, args.trials, args.batch, args.seed, spread)
        if args.worker:
            return
        choice = conclusion.choose(study, objective, spread)
    result = conclusion.put_to_test(choice, objective, args.out)
    write_json(args.out / "result.json", {"format_version": FORMAT_VERSION} | result)
    print(conclusion.describe(result))
    use = f"--policy {args.policy} --params {shlex.quote(str(args.out / 'parameters.toml'))}"
    note(f"To play it elsewhere, give `python -m stocker eval` these flags: {use}")


if __name__ == "__main__":
    run_main(main, "tune")
