"""python -m stocker.train.judge"""

import argparse
from dataclasses import replace
from pathlib import Path

from stocker._cli import UserError, run_main, within
from stocker.train.settings import HELD_OUT_SPLITS, PLAYED_BY_EVAL, stored_settings


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m stocker.train.judge",
        description="Play a run's adapter through whole held-out episodes, in this process.",
        epilog="The results go to RUN/episodes. Run the same command again to resume.",
    )
    parser.add_argument("run", type=Path, help="the --out of python -m stocker.train")
    parser.add_argument(
        "--source",
        nargs="+",
        metavar="NAME",
        help="simulated tasks, or validation or test of the dataset [default: the run's]",
    )
    parser.add_argument(
        "--split",
        choices=HELD_OUT_SPLITS,
        default="validation",
        help="a simulated task's seeds [default: validation]",
    )
    parser.add_argument(
        "--episodes",
        type=within(int, 2, 10**6),
        metavar="N",
        help="[default: the run's, or else 500]",
    )
    args = parser.parse_args()
    settings = stored_settings(args.run)
    if settings is None or not (args.run / settings.last_stage()).is_dir():
        raise UserError(f"{args.run} holds no finished run of python -m stocker.train")
    if settings.votes_of:
        raise UserError(PLAYED_BY_EVAL)
    count = args.episodes or settings.test_episodes or 500
    each = [
        replace(settings, test_source=source, test_split=args.split, test_episodes=count)
        for source in args.source or [settings.test_source]
    ]

    from stocker.train import episodes
    from stocker.train.replies import Replies

    stages = episodes.stages_to_play(settings)
    models = {stage: Replies(settings, args.run / stage) for stage in stages}
    for one in each:
        print(episodes.play(one, args.run, models), end="\n\n", flush=True)


if __name__ == "__main__":
    run_main(main, "train")
