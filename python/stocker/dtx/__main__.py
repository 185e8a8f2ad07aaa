"""python -m stocker.dtx"""

import argparse
from pathlib import Path

from stocker._cli import UserError, note, run_main, within
from stocker._runs import write_whole


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m stocker.dtx",
        description="Record mixed sessions of robots, and train dtx to predict their prices.",
        epilog="Play the result with stocker auction --dtx FILE.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="FILE", help="the JSON file to make")
    add("--sessions", type=within(int, 5, 20_000), default=2000, help="a fifth are for validation")
    add("--epochs", type=within(int, 1, 1000), default=20, help="the best on validation is kept")
    add("--seed", type=within(int, 0, 10**9), default=0, help="of the network and its batches")
    return parser


def main() -> None:
    args = vars(parser().parse_args())
    out: Path = args.pop("out")
    if out.exists():
        raise UserError(f"{out} exists already; choose another --out")
    out.parent.mkdir(parents=True, exist_ok=True)
    # The help must not wait for torch.
    from stocker.dtx.training import Settings, train

    write_whole(out, train(Settings(**args)))
    note(f"Wrote {out}.")


if __name__ == "__main__":
    run_main(main, "dtx")
