"""python -m stocker.ppo"""

import argparse
import shlex
import sys
from pathlib import Path

from stocker._cli import note, parse_options, run_main, within
from stocker._command import eval_command
from stocker._games import game_of_task

GAMMA = 0.5
# A seat must see that a later turn may bring a better price.
AUCTION_GAMMA = 0.95


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m stocker.ppo",
        description="Train a policy with PPO, or play one as an exec: policy of stocker eval.",
        epilog="Run the same command again to resume.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    job = parser.add_mutually_exclusive_group(required=True)
    job.add_argument("--out", type=Path, help="train, in this folder")
    job.add_argument("--play", type=Path, metavar="DIR", help="play the policy in this folder")
    add, count = parser.add_argument, within(int, 1, 10**9)
    add("--source", default="sim_easy", help="a simulated task; for real data, train or portfolio")
    add("--data", help="a dataset folder to use instead of the bundled data")
    add("--options", default="{}", help="reset options, as JSON")
    add("--steps", type=count, default=1_000_000, help="the most to train for")
    add("--round-steps", type=count, default=50_000, help="between validations and checkpoints")
    add("--patience", type=count, default=4, help="stop after so many rounds without a better one")
    add("--validation-episodes", type=within(int, 1, 10**5), default=500, help="in each round")
    add(
        "--gamma",
        type=within(float, 0, 1),
        default=argparse.SUPPRESS,
        help=f"(default: {GAMMA}, as an order is easily undone, and in an auction {AUCTION_GAMMA})",
    )
    add("--learning-rate", type=within(float, 1e-9, 1), default=3e-4, help="Adam's")
    add("--seed", type=within(int, 0, 1000), default=0, help="of the networks and the markets")
    return parser


def main() -> None:
    args = vars(parser().parse_args())
    out, folder = args.pop("out"), args.pop("play")
    # Playing must not wait for torch, which only training needs.
    if folder:
        from stocker.ppo.policy import Policy, play

        play(Policy.load(folder))
        return
    from stocker.ppo.training import Settings, train

    args.setdefault("gamma", AUCTION_GAMMA if game_of_task(args["source"]) == "auction" else GAMMA)
    settings = Settings(options=parse_options(args.pop("options")), **args)
    best = train(settings, out)
    note(f"Kept the policy of step {best['steps']}. Validation chose it, so judge it on test:")
    player = shlex.join([sys.executable, "-m", "stocker.ppo", "--play", str(out)])
    arguments = ["--policy", f"exec:{player}", *settings.test_flags()]
    print(shlex.join(eval_command(arguments, Path(f"{out}-test"))))


if __name__ == "__main__":
    run_main(main, "ppo")
