#!/usr/bin/env bash
# Writes HEAD to DIR, with the launchers in deploy/ moved to its root. This is what a Space
# holds, and what OpenEnv's directory checks are run on.
set -euo pipefail

if [[ $# -ne 1 || $1 == -* ]]; then
    echo "usage: $0 DIR" >&2
    exit 2
fi
out=$1
root=$(cd "$(dirname "$0")/.." && pwd)

if [[ -e $out && -n $(ls -A "$out") ]]; then
    echo "$out is not empty" >&2
    exit 1
fi
if [[ -n $(git -C "$root" status --porcelain) ]]; then
    echo "warning: changes that are not committed are left out" >&2
fi

mkdir -p "$out"
git -C "$root" archive HEAD | tar -x -C "$out"
# Whoever can read a contest's secret can work out its markets.
find "$out" ! -type d \( -name secret.txt -o -name 'contest.sqlite*' \) -print0 |
    while IFS= read -r -d '' file; do
        rm "$file"
        echo "warning: ${file#"$out"/} is left out, as a contest's private file" >&2
    done
mv "$out"/deploy/* "$out"
rmdir "$out/deploy"
# `openenv push` wants this file. Kept in deploy/, it would turn that folder into a package.
touch "$out/__init__.py"
