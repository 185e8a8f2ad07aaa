"""Makes a Space hold exactly the files of an export, creating it if need be."""

import argparse
import sys
from pathlib import Path

try:
    from huggingface_hub import HfApi
    from huggingface_hub.errors import HfHubHTTPError, HFValidationError
except ModuleNotFoundError:
    sys.exit(f"{sys.executable} has no huggingface_hub; install it, or set PYTHON")

ADVICE = {
    401: "Log in with `hf auth login`, or set HF_TOKEN.",
    402: "A Docker Space needs a paid plan: PRO, or Team or Enterprise for an organisation.",
    403: "Use a token that may write to this owner's repositories.",
    404: "Check the owner's name, and that the token may see it.",
    429: "Wait a while, and run this again.",
}


def space_id(text: str) -> str:
    owner, _, name = text.partition("/")
    if not owner or not name or "/" in name:
        raise argparse.ArgumentTypeError(f"{text!r} is not OWNER/NAME")
    return text


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="deploy-space.sh", description=__doc__)
    parser.add_argument("space", type=space_id, metavar="OWNER/NAME")
    visibility = parser.add_mutually_exclusive_group()
    visibility.add_argument(
        "--private", action="store_const", const=True, help="make a new Space private"
    )
    visibility.add_argument(
        "--public",
        action="store_const",
        const=False,
        dest="private",
        help="make a new Space public, whatever its organisation's default",
    )
    parser.add_argument("--dry-run", action="store_true", help="list the files and send nothing")
    # deploy-space.sh gives these two.
    parser.add_argument("--export", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--commit", required=True, help=argparse.SUPPRESS)
    return parser.parse_args()


def upload(export: Path, space: str, commit: str, *, private: bool | None) -> str:
    hub = HfApi()
    url = hub.create_repo(
        space, repo_type="space", space_sdk="docker", private=private, exist_ok=True
    )
    hub.upload_folder(
        repo_id=space,
        repo_type="space",
        folder_path=export,
        commit_message=f"Deploy {commit}",
        # A source file left over from an earlier deployment could break the build.
        delete_patterns="*",
    )
    return str(url)


def refusal(space: str, error: HfHubHTTPError) -> str:
    status = error.response.status_code
    reason = " ".join((error.server_message or "it gave no reason").split())
    said = f"The Hub refused {space} with status {status}: {reason}"
    return f"{said}\n{ADVICE[status]}" if status in ADVICE else said


def main() -> None:
    args = parse_arguments()
    if not args.dry_run:
        try:
            print(upload(args.export, args.space, args.commit, private=args.private))
        except HfHubHTTPError as error:
            sys.exit(refusal(args.space, error))
        except (HFValidationError, OSError) as error:
            sys.exit(f"Could not deploy {args.space}: {error}")
        return
    files = sorted(path for path in args.export.rglob("*") if path.is_file())
    for path in files:
        print(path.relative_to(args.export))
    print(f"Would replace all of {args.space} with these {len(files)} files", file=sys.stderr)


if __name__ == "__main__":
    main()
