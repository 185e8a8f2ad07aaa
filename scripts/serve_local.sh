#!/usr/bin/env bash
# Serves a small model on the CPU with Ollama. See docs/model-servers.md.
set -euo pipefail

usage() {
    cat <<'END'
Serve a small model on the CPU with Ollama, on loopback, until stopped

Usage: scripts/serve_local.sh [OPTIONS]

Options:
  --model ID           A Hugging Face chat model with safetensors weights
                       [default: HuggingFaceTB/SmolLM2-135M-Instruct]
  --port N             [default: 8000]
  --context TOKENS     The room for one prompt and its reply [default: 2048]
  --threads N          CPU threads for the model [default: one for each core]
  --adapter DIR        Also serve this PEFT LoRA adapter of the model
  --adapter-name NAME  The name to serve it under [default: moderator]
  -h, --help           Print help

Once ready, it prints the variables for stocker-inference on standard output.
It uses ollama from PATH, or else installs it with micromamba. It needs python3
to download the model, and to convert an adapter. All state is in .cache/serve_local.
END
}

say() { echo "serve_local.sh: $*" >&2; }
die() { say "$@" && exit 1; }
misuse() { say "$* (see --help)" && exit 2; }

model=HuggingFaceTB/SmolLM2-135M-Instruct
port=8000
context=2048
threads=
adapter=
adapter_name=

parse_options() {
    while (($#)); do
        case $1 in
        -h | --help) usage && exit ;;
        --model) model=${2-} ;;
        --port) port=${2-} ;;
        --context) context=${2-} ;;
        --threads) threads=${2-} ;;
        --adapter) adapter=${2-} ;;
        --adapter-name) adapter_name=${2-} ;;
        *) misuse "unknown option $1" ;;
        esac
        [[ ${2-} ]] || misuse "$1 needs a value"
        shift 2
    done
}

check_options() {
    local count='^[1-9][0-9]{0,6}$' name='[A-Za-z0-9][A-Za-z0-9_.-]*' file
    [[ $model =~ ^$name/$name$ ]] || misuse "--model must be an id of the form owner/name"
    [[ $port =~ $count && $port -le 65535 ]] || misuse "--port must be from 1 to 65535"
    [[ $context =~ $count ]] || misuse "--context must be a positive whole number"
    [[ ${threads:-1} =~ $count ]] || misuse "--threads must be a positive whole number"
    if [[ -z $adapter ]]; then
        [[ -z $adapter_name ]] || misuse "--adapter-name needs --adapter"
        return
    fi
    adapter_name=${adapter_name:-moderator}
    [[ $adapter_name =~ ^$name$ ]] || misuse "--adapter-name takes letters, digits, _, . and -"
    for file in adapter_config.json adapter_model.safetensors; do
        [[ -f $adapter/$file ]] || die "$adapter is not a PEFT adapter: it has no $file"
    done
}

port_is_open() { (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null; }

# Runs a command into the log. Bash holds a signal back during a foreground command, but not a wait.
step() {
    local failure=$1
    shift
    "$@" </dev/null >>"$log" 2>&1 &
    wait $! || fail "$failure"
}

fail() {
    # Ollama draws its spinners even into a file.
    tail -n 5 "$log" | sed $'s/\e\\[[0-9?]*[A-Za-z]//g' | cut -c 1-300 >&2
    die "$1; the whole log is $log"
}

stop() {
    local job
    trap '' HUP INT TERM
    for job in $(jobs -p); do
        kill "$job" 2>/dev/null || true
    done
    wait
    rm -rf "$run"
}

find_ollama() {
    ollama=$(command -v ollama) && return
    ollama=$state/ollama/bin/ollama
    [[ ! -e $state/ollama/installed ]] || return 0
    command -v micromamba >/dev/null ||
        die "neither ollama nor micromamba is on PATH; install one of them"
    say "installing Ollama"
    rm -rf "$state/ollama"
    # micromamba writes under HOME, so it gets another, with any settings that name a mirror.
    cp ~/.condarc ~/.mambarc "$run" 2>/dev/null || true
    step "Ollama could not be installed" \
        env HOME="$run" XDG_CACHE_HOME="$run" CONDA_PKGS_DIRS="$run/packages" \
        micromamba create --yes --root-prefix "$run/mamba" --prefix "$state/ollama" \
        --override-channels --channel conda-forge 'ollama=*=cpu*'
    touch "$state/ollama/installed"
}

# Makes this start's Python environment, and installs the packages named.
provide() {
    command -v python3 >/dev/null || die "python3 is needed, to install $*"
    [[ -d $run/venv ]] ||
        step "python3 could not make a virtual environment" python3 -m venv "$run/venv"
    step "$* could not be installed" "$run/venv/bin/python" -m pip install --no-cache-dir "$@"
}

# By branch, since a mirror may hold a branch's files and not the commit that snapshot_download asks for.
download_model() {
    say "downloading $model"
    provide huggingface_hub
    step "$model could not be downloaded" \
        env HF_HUB_CACHE="$run/hub" HF_XET_CACHE="$run/xet" "$run/venv/bin/python" -c '
import sys
from huggingface_hub import hf_hub_download, list_repo_files
kinds = (".json", ".txt", ".jinja", ".safetensors", "tokenizer.model")
for file in list_repo_files(sys.argv[1]):
    if file.endswith(kinds) and "/" not in file:
        hf_hub_download(sys.argv[1], file, local_dir=sys.argv[2])
' "$model" "$run/weights"
}

start_server() {
    # Ollama writes under HOME. Seven slots take the seven specialists at once.
    own_ollama=(env HOME="$run" OLLAMA_MODELS="$run/models" OLLAMA_HOST="127.0.0.1:$port"
        OLLAMA_NO_CLOUD=1 OLLAMA_KEEP_ALIVE=-1 OLLAMA_NUM_PARALLEL=7
        OLLAMA_CONTEXT_LENGTH="$context" "$ollama")
    "${own_ollama[@]}" serve </dev/null >>"$log" 2>&1 &
    server=$!
    local deadline=$((SECONDS + 60))
    until port_is_open; do
        kill -0 "$server" 2>/dev/null || fail "Ollama did not start"
        ((SECONDS < deadline)) || fail "Ollama did not listen within 60 s"
        sleep 0.1
    done
}

# Takes a name and the lines of its Modelfile.
create() {
    printf '%s\n' "${@:2}" >"$run/Modelfile"
    step "Ollama could not import $1" "${own_ollama[@]}" create "$1" --file "$run/Modelfile"
}

# Blobs are large and never change, so those in use are hard-linked where that is possible.
copy_store() {
    local blob
    mkdir -p "$2/blobs"
    cp -R "$1/manifests" "$2/"
    for blob in $(grep -rhoE 'sha256:[0-9a-f]{64}' "$1/manifests" | sort -u | tr : -); do
        ln "$1/blobs/$blob" "$2/blobs/" 2>/dev/null || cp "$1/blobs/$blob" "$2/blobs/"
    done
}

serve_model() {
    local imported=$state/models/$model
    if [[ -d $imported ]]; then
        copy_store "$imported" "$run/models"
        start_server
        return
    fi
    download_model
    start_server
    say "importing $model"
    create "$model" "FROM ./weights" "PARAMETER num_gpu 0"
    # Moved into place whole, so that an interrupted start leaves no half of a model.
    copy_store "$run/models" "$run/imported"
    mkdir -p "${imported%/*}"
    [[ -d $imported ]] || mv "$run/imported" "$imported"
}

serve_adapter() {
    say "converting $adapter"
    provide gguf ml_dtypes safetensors
    step "$adapter could not be converted" "$run/venv/bin/python" "$(dirname "$0")/adapter_to_gguf.py" \
        --model "$model" --port "$port" -- "$adapter" "$run/adapter.gguf"
    create "$adapter_name" "FROM $model" "ADAPTER ./adapter.gguf"
    load "$adapter_name"
}

# An empty prompt only loads the weights, so a fault shows now and not in the first episode.
load() { step "Ollama could not load $1" "${own_ollama[@]}" run "$1" ""; }

print_variables() {
    echo "export API_BASE_URL=http://127.0.0.1:$port/v1"
    if [[ $adapter ]]; then
        echo "export STOCKER_MODERATOR_LORA=$adapter_name"
        # Ollama lists no revision, and without one a retrained adapter gets old cached decisions.
        echo "export STOCKER_ADAPTER_REVISION=$(cksum <"$run/adapter.gguf" | tr ' ' -)"
    fi
    echo "export MODEL_NAME=$model"
}

parse_options "$@"
check_options
if port_is_open; then
    die "port $port is in use; choose another with --port"
fi

state=$PWD/.cache/serve_local
log=$state/$port.log
# Each start has a model store of its own, so an earlier start's adapter is never served.
run=$state/run-$port
rm -rf "$run"
mkdir -p "$run"
: >"$log"
trap stop EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM

find_ollama
serve_model
[[ -z $threads ]] || create "$model" "FROM $model" "PARAMETER num_thread $threads"
[[ -z $adapter ]] || serve_adapter
load "$model"
print_variables
say "ready; the log is $log; stop with Ctrl-C"
wait "$server" || true
fail "Ollama has stopped"
