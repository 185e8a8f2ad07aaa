# The workspace with its code taken out. It changes only when a manifest does, so the layer that
# compiles the dependencies outlives edits to the code, on any builder that caches layers.
FROM rust:1.95-slim-bookworm AS skeleton
WORKDIR /src
COPY Cargo.toml Cargo.lock ./
COPY crates crates
RUN find crates -type f ! -name Cargo.toml ! -name lib.rs ! -name main.rs \
        ! -path '*/bin/*.rs' ! -path '*/benches/*.rs' -delete \
    && find crates -type d -empty -delete \
    && echo 'pub fn main() {}' > empty.rs \
    && find crates -name '*.rs' -exec cp empty.rs {} \;

FROM rust:1.95-slim-bookworm AS build
WORKDIR /src
COPY --from=skeleton /src ./
RUN cargo build --release --locked --package stocker
COPY crates crates
COPY data data
# COPY keeps the files' times, and cargo would take the skeleton's build for the newer one.
RUN find crates -name '*.rs' -exec touch {} + \
    && cargo build --release --locked --package stocker

FROM debian:bookworm-slim
LABEL org.opencontainers.image.title="stocker" \
    org.opencontainers.image.description="Trade one stock on daily bars. The reward is the growth of your wealth." \
    org.opencontainers.image.version="0.2.0" \
    org.opencontainers.image.licenses="MIT"
# Debian drops superseded versions from its archive, so a pinned one would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/*
# OpenEnv's name for the command. A sandbox may run it without the image's ENV, so it repeats that.
# A pooled sandbox of Hugging Face forbids ports, and looks for a socket in SBX_PROXY_DIR.
# hadolint ignore=SC2016
RUN printf '%s\n' '#!/bin/sh' \
        'export STOCKER_HOST="${STOCKER_HOST:-0.0.0.0}" STOCKER_PORT="${STOCKER_PORT:-8000}"' \
        'export STOCKER_CACHE_DIR="${STOCKER_CACHE_DIR:-${TMPDIR:-/tmp}}"' \
        '[ -z "$SBX_PROXY_DIR" ] || export STOCKER_UNIX_SOCKET="$SBX_PROXY_DIR/$STOCKER_PORT.sock"' \
        'exec stocker serve "$@"' > /usr/local/bin/server \
    && chmod 755 /usr/local/bin/server
COPY --from=build /src/target/release/stocker /src/target/release/stocker-inference /usr/local/bin/
ENV STOCKER_HOST=0.0.0.0 STOCKER_PORT=8000 STOCKER_CACHE_DIR=/tmp
# Any other uid will do: nothing needs a home or an account, and only /tmp and a contest's
# folder are written to.
USER 65532:65532
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=3s --start-period=10s \
    CMD ["sh", "-c", "curl --fail --silent --noproxy '*' http://127.0.0.1:$STOCKER_PORT/health"]
CMD ["stocker", "serve"]
