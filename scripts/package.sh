#!/usr/bin/env bash
# Makes stocker-VERSION-TARGET.tar.gz and its checksum in DIR, dist/ by default.
# With STOCKER_BIN_DIR it packs the binaries there, which must be for this machine.
set -euo pipefail

if [[ $# -gt 1 || ${1:-} == -* ]]; then
    echo "usage: $0 [DIR]" >&2
    exit 2
fi
root=$(cd "$(dirname "$0")/.." && pwd)
out=${1:-$root/dist}

bin=${STOCKER_BIN_DIR:-}
if [[ -z $bin ]]; then
    target_dir=${CARGO_TARGET_DIR:-$root/target}
    cargo build --release --locked --package stocker \
        --manifest-path "$root/Cargo.toml" --target-dir "$target_dir"
    bin=$target_dir/release
fi
version=$("$bin/stocker" --version)
name=stocker-${version##* }-$(rustc --print host-tuple)

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$stage/$name/data" "$out"
cp -R "$bin/stocker" "$bin/stocker-inference" "$root"/{LICENSE,README.md,docs} "$stage/$name"
# What the pages link to or run.
for path in CLAUDE.md crates/council/prompts tests/whole/toy/game.rs tests/studies/gamblers.py \
    tests/studies/leveraged_gamblers.py \
    scripts/{serve_local.sh,serve_vllm.sh,adapter_to_gguf.py}; do
    mkdir -p "$stage/$name/$(dirname "$path")"
    cp -R "$root/$path" "$stage/$name/$path"
done
# The dataset is compiled into the binaries, so its sources and terms travel with them.
cp "$root/data/README.md" "$stage/$name/data"

tar -czf "$out/$name.tar.gz" -C "$stage" "$name"
# macOS has only shasum.
if command -v sha256sum >/dev/null; then sum=(sha256sum); else sum=(shasum -a 256); fi
(cd "$out" && "${sum[@]}" "$name.tar.gz" >"$name.tar.gz.sha256")
echo "$out/$name.tar.gz"
