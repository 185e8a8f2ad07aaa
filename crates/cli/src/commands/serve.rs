use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use clap::builder::PossibleValuesParser;
use stocker_contest::Contest;
use stocker_council::Council;
use stocker_env::{Games, Settings};
use stocker_policy::RuleModerator;
use stocker_schema::{MAX_STEPS, ResetOptions};
use stocker_server::{Hosting, Limits, Listener, ServerConfig};
use tokio::net::{TcpListener, TcpSocket};
use tokio_util::sync::CancellationToken;

use crate::args::{DataArgs, ModelArgs, seconds, variables};

/// Room for a whole batch of trainers to connect at once.
const BACKLOG: u32 = 4096;
const MEGABYTE: u64 = 1_000_000;
const USUAL_BODY_BYTES: usize = 1 << 20;

#[derive(Debug, clap::Args)]
#[command(after_help = "If STOCKER_API_KEY is set, every route but /health asks for it.\n\
    Without API_BASE_URL or --council, /council answers with the offline rules.")]
pub(crate) struct Args {
    /// The address to listen on; 0.0.0.0 for every interface
    #[arg(long, env = "STOCKER_HOST", default_value = "127.0.0.1")]
    host: String,
    /// 0 picks a free one
    #[arg(long, env = "STOCKER_PORT", default_value_t = 7860)]
    port: u16,
    /// Listen on a new Unix socket at this path, and on no port
    #[arg(long, env = "STOCKER_UNIX_SOCKET", value_name = "PATH")]
    unix_socket: Option<PathBuf>,
    /// Host the contest in this folder, and nothing else
    #[arg(long, env = "STOCKER_CONTEST", value_name = "DIR")]
    contest: Option<PathBuf>,
    #[command(flatten)]
    data: DataArgs,
    /// The game of a reset that names no task, and of /schema and the MCP tools before a reset
    #[arg(long, env = "STOCKER_GAME", default_value = "stock", value_parser = PossibleValuesParser::new(Games::built_in().names()))]
    game: String,
    /// The fee for episodes that do not set their own
    #[arg(
        long,
        env = "STOCKER_TRANSACTION_COST_RATE",
        value_name = "RATE",
        default_value_t = Settings::default().default_fee_rate
    )]
    fee_rate: f64,
    /// The web origins that may call the server, as a JSON list or separated by commas
    #[arg(long, env = "STOCKER_ALLOW_ORIGINS", value_name = "LIST", default_value = "*")]
    allow_origins: String,
    /// /training/metrics shows the newest evaluation in this folder, or in a folder in it
    #[arg(long, env = "STOCKER_RUNS_DIR", value_name = "DIR", default_value = "training/runs")]
    runs_dir: PathBuf,
    #[command(flatten)]
    limits: LimitArgs,
    #[command(flatten)]
    model: ModelArgs,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Limits")]
struct LimitArgs {
    /// Sockets and named sessions together
    #[arg(long, env = "STOCKER_MAX_SESSIONS", value_name = "N", default_value = "10000")]
    max_sessions: NonZeroUsize,
    /// For the sessions, and the large requests and replies under way
    #[arg(long, env = "STOCKER_MAX_MEMORY", value_name = "MB", default_value_t = Hosting::default().max_memory_bytes / MEGABYTE)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=10_000_000))]
    max_memory: u64,
    /// A session that is silent for this long is dropped
    #[arg(long, env = "STOCKER_IDLE_TIMEOUT", value_name = "SECONDS", default_value = "1800", value_parser = seconds)]
    idle_timeout: Duration,
    /// How often a socket is pinged. A pong counts as life, but none is demanded
    #[arg(long, env = "STOCKER_PING_INTERVAL", value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    ping_interval: Duration,
    /// The largest HTTP body [default: 1048576, or for a snapshot as much as the longest takes]
    #[arg(long, env = "STOCKER_MAX_BODY_BYTES", value_name = "N")]
    max_body_bytes: Option<NonZeroUsize>,
    /// The largest WebSocket message
    #[arg(long, env = "STOCKER_MAX_FRAME_BYTES", value_name = "N", default_value = "65536")]
    max_frame_bytes: NonZeroUsize,
    /// The longest episode
    #[arg(long, env = "STOCKER_MAX_STEPS", value_name = "N", default_value_t = 5000)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=MAX_STEPS))]
    max_steps: u64,
    /// Bars whose market data is kept ready to send, at about 6 KB each
    #[arg(long, env = "STOCKER_CACHED_VIEWS", value_name = "N", default_value_t = 4096, value_parser = clap::value_parser!(u32).range(..=10_000_000))]
    cached_views: u32,
    /// How long a peer may take to send a request, or to accept part of a reply
    #[arg(long, env = "STOCKER_STALL_TIMEOUT", value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    stall_timeout: Duration,
    /// Requests to /council that may be waiting for the model at once
    #[arg(long, env = "STOCKER_COUNCIL_CONCURRENCY", value_name = "N", default_value = "4")]
    council_concurrency: NonZeroUsize,
    /// Requests to /council that may reach the model in a minute; each stock of a portfolio counts as one
    #[arg(long, env = "STOCKER_COUNCIL_PER_MINUTE", value_name = "N", default_value = "60")]
    council_per_minute: NonZeroU32,
}

pub(crate) async fn run(args: Args, stop: CancellationToken) -> anyhow::Result<()> {
    let Args {
        host,
        port,
        unix_socket,
        contest,
        data,
        game,
        fee_rate,
        allow_origins,
        runs_dir,
        limits,
        model,
    } = args;
    ResetOptions { fee_rate: Some(fee_rate), ..ResetOptions::default() }.check()?;
    let council = if model.api_base_url.is_some() || model.council.is_some() {
        let council = model.without_default_patience().council()?;
        ensure!(
            council.procedure().memory == 0,
            "a served council cannot have a memory, since the orders that follow its advice are not its own"
        );
        council
    } else {
        ensure!(
            !model.needs_a_model(),
            "--moderator-lora, --mock-specialists and --trace need API_BASE_URL"
        );
        Council::mock(RuleModerator::default())
    };
    let mut hosting = Hosting::default();
    hosting.max_memory_bytes = limits.max_memory * MEGABYTE;
    hosting.takes_every_snapshot = limits.max_body_bytes.is_none();
    hosting.contest = contest.as_deref().map(Contest::open_to_serve).transpose()?;
    hosting.check().map_err(|why| anyhow!(why))?;
    let game = hosting.contest.as_ref().map_or(game.as_str(), |contest| contest.game());
    let games = Games::built_in().defaulting_to(game).context("there is no such game")?;
    let config = ServerConfig {
        catalog: data.catalog_of(
            games,
            Settings {
                default_fee_rate: fee_rate,
                max_steps: limits.max_steps,
                shared_views: limits.cached_views as usize,
            },
        )?,
        council,
        limits: Limits {
            max_sessions: limits.max_sessions.get(),
            idle_timeout: limits.idle_timeout,
            ping_interval: limits.ping_interval,
            max_body_bytes: limits.max_body_bytes.map_or(USUAL_BODY_BYTES, NonZeroUsize::get),
            max_frame_bytes: limits.max_frame_bytes.get(),
            stall_timeout: limits.stall_timeout,
            council_concurrency: limits.council_concurrency.get(),
            council_per_minute: limits.council_per_minute,
        },
        runs_folder: runs_dir,
        api_key: variables::server_key()?,
        allowed_origins: origins(&allow_origins)?,
    };
    make_room_for(config.limits.max_sessions);
    let (listener, address) = match &unix_socket {
        Some(path) => {
            let listener =
                Listener::unix(path).with_context(|| format!("cannot listen on {path:?}"))?;
            (listener, format!("{path:?}"))
        }
        None => {
            let listener = listen(&host, port)
                .await
                .with_context(|| format!("cannot listen on {host}:{port}"))?;
            let address = format!("http://{}", listener.local_addr()?);
            (Listener::Tcp(listener), address)
        }
    };
    tracing::info!(
        council = ?config.council.name(),
        stocks = config.catalog.dataset().stocks.len(),
        key_required = config.api_key.is_some(),
        contest = hosting.contest.as_ref().map(|contest| contest.terms().task_id.as_str()),
        "listening on {address}",
    );
    stocker_server::serve_with(listener, config, hosting, stop).await;
    unix_socket.map(std::fs::remove_file).transpose().context("the socket cannot be removed")?;
    tracing::info!("stopped");
    Ok(())
}

async fn listen(host: &str, port: u16) -> anyhow::Result<TcpListener> {
    let addresses = tokio::net::lookup_host((host, port)).await?;
    let address =
        addresses.min_by_key(|address| address.is_ipv6()).context("the host has no address")?;
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows this would let another program take the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    Ok(socket.listen(BACKLOG)?)
}

/// Each socket is an open file, and many systems allow only 1,024 until they are asked for more.
fn make_room_for(sessions: usize) {
    if let Ok(files) = rlimit::increase_nofile_limit(u64::MAX)
        && files <= sessions as u64
    {
        tracing::warn!(
            "the system allows {files} open files, too few for {sessions} sockets; see ulimit -n"
        );
    }
}

fn origins(list: &str) -> anyhow::Result<Vec<String>> {
    let origins: Vec<String> = if list.trim_start().starts_with('[') {
        serde_json::from_str(list).context("STOCKER_ALLOW_ORIGINS is not a JSON list of strings")?
    } else {
        list.split(',').map(str::to_owned).collect()
    };
    let tidy = |origin: &String| {
        let origin = origin.trim().trim_end_matches('/');
        let is_plausible = origin == "*"
            || (origin.contains("://") && origin.chars().all(|c| c.is_ascii_graphic()));
        ensure!(
            is_plausible,
            "STOCKER_ALLOW_ORIGINS: {origin:?} is not * or an origin such as https://example.org"
        );
        Ok(origin.to_owned())
    };
    origins.iter().map(tidy).collect()
}
