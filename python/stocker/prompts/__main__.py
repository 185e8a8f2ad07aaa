"""python -m stocker.prompts"""

import argparse
import shlex
import signal
from pathlib import Path

from stocker import __version__, _native
from stocker._cli import note, refusals, run_main, within
from stocker._runs import claim_folder, read_json, write_json

FORMAT_VERSION = 1
# The test is not given these, since it has its own councils' files and its own trace.
SEARCH_FLAGS = {
    "--council": "a council's file [default: the built-in council]",
    "--prompts": "a folder of prompts to start from",
    "--moderator-lora": "the moderator's adapter",
    "--trace": "append the search's requests and replies to this file",
}
# With the council, the terms and the data, these decide what a search finds. The budget may grow.
SETTINGS = ("task", "cases", "episodes", "proposals", "shots", "seed")


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m stocker.prompts",
        description="Search for prompts on train, choose on validation, and touch test once.",
        epilog="It also takes stocker eval's flags for the model, the data and the terms, such as "
        "--mock-specialists, --data and --steps. Run the same command again to resume.",
        allow_abbrev=False,
    )
    add, count = parser.add_argument, within(int, 1, 10**6)
    add("--out", type=Path, required=True, help="the folder for the prompts and the results")
    add(
        "--budget",
        "--max-calls",
        type=within(int, 1, 10**12),
        required=True,
        metavar="CALLS",
        help="the most calls to make in all; with too few, it says how many it needs",
    )
    add("--task", help="search on this simulated market, and not on the dataset")
    add("--method", nargs="+", choices=("gepa", "examples"), help="[default: both]")
    add("--rewrite", nargs="+", metavar="PROMPT", help="what GEPA rewrites [default: moderator]")
    add("--reflection-model", metavar="NAME", help="who rewrites [default: the moderator's model]")
    add("--proposals", type=count, default=10, help="the most of each method [default: 10]")
    add("--shots", type=within(int, 1, 32), default=4, help="examples in a set [default: 4]")
    add(
        "--cases",
        type=within(int, 4, 10**5),
        help="of train, and of validation [default: 200 decisions, or 16 episodes]",
    )
    add("--episodes", type=count, default=100, help="the most of test [default: 100]")
    add("--seed", type=within(int, 0, 2**32), default=0, help="of the search [default: 0]")
    add("--allow-abstentions", action="store_true", help="go on from a start that never answers")
    for flag, meaning in SEARCH_FLAGS.items():
        add(flag, dest=flag, metavar="VALUE", help=meaning)
    return parser


def main() -> None:
    args, flags = parser().parse_known_args()
    from stocker.prompts import conclusion
    from stocker.prompts.search import Search
    from stocker.prompts.trials import Trials, read_journal

    # A model may remember real history, and a search would reward it for that.
    flags += [] if args.task or "--mask" in flags else ["--mask"]
    own = [f"{flag}={value}" for flag in SEARCH_FLAGS if (value := getattr(args, flag))]
    spent = sum(line["calls"] for line in read_journal(args.out))
    with refusals():
        bench = _native.Bench([*flags, *own, f"--max-calls={max(args.budget - spent, 0)}"])
        about = bench.describe(args.task)
        search = Search(args, bench, about)
    search.check_budget()
    run = about | {name: getattr(args, name) for name in SETTINGS}
    run |= {"methods": sorted(set(search.methods)), "rewrite": search.names}
    claim_folder(args.out, FORMAT_VERSION, run, versions={"stocker": __version__})
    trials = Trials(bench, search.costs, args.out)
    trials.needs_answers = not args.allow_abstentions

    # The choice and the result are kept, so that no later run can choose again with test in mind.
    chosen, concluded = args.out / "choice.json", args.out / "result.json"
    if chosen.exists():
        note("The choice was made before, so the search does not go on.")
    else:
        choice = {"format_version": FORMAT_VERSION} | search.run(trials)
        conclusion.write_prompts(choice, trials, about)
        write_json(chosen, choice | {"left_out": sorted(trials.left_out)})
    if not concluded.exists():
        left = max(args.budget - trials.calls - conclusion.calls_of_test(args.out), 0)
        flags += [f"--episodes={args.episodes}", f"--max-calls={left}"]
        flags += [f"--task={args.task}"] if args.task else []
        choice = read_json(chosen, FORMAT_VERSION)
        write_json(concluded, conclusion.conclude(choice, flags, about["game"], args.out))
    result = read_json(concluded, FORMAT_VERSION)
    for warning in result["test"]["warnings"] if result["test"] else []:
        note(f"warning: {warning}")
    print(conclusion.describe(result, about["game"]))
    note(f"To play the choice, pass --council {shlex.quote(str(args.out / 'council.toml'))}")


if __name__ == "__main__":
    # As with Ctrl-C, the calls so far are then counted, and a test that is playing is stopped.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    run_main(main, "prompts")
