//! The subcommands of `stocker`.

mod auction;
mod contest;
mod council;
mod data;
pub(crate) mod eval;
mod precache;
mod probe;
mod replay;
mod serve;
mod tasks;
mod traces;

use clap::Parser;
use tokio_util::sync::CancellationToken;

/// A stock-trading environment for reinforcement learning that speaks OpenEnv
#[derive(Debug, Parser)]
#[command(name = "stocker", version)]
pub(crate) enum Command {
    /// Serve the environment over HTTP, WebSocket and MCP
    Serve(serve::Args),
    /// List tasks
    Tasks(tasks::Args),
    /// Compare policies with cash and buy-and-hold, with confidence intervals
    Eval(Box<eval::Args>),
    /// Play auctions among robots, and compare their profits
    Auction(Box<auction::Args>),
    /// Hold a contest on sealed markets
    #[command(subcommand)]
    Contest(contest::Command),
    /// Build a council of your own
    #[command(subcommand)]
    Council(council::Command),
    /// Fill the cache with the specialists' votes for some episodes
    Precache(precache::Args),
    /// Ask the model to name the stock and the year, from plain and from masked inputs
    Probe(probe::Args),
    /// Check a log of stocker-inference by playing its orders again
    Replay(replay::Args),
    /// Write the compliant policy's episodes as prompts and replies, for a supervised warm-up
    Traces(traces::Args),
    /// Import, fetch, check and export datasets
    #[command(subcommand)]
    Data(Box<data::Command>),
}

pub(crate) async fn run(command: Command, stop: CancellationToken) -> anyhow::Result<()> {
    match command {
        Command::Serve(args) => serve::run(args, stop).await,
        Command::Tasks(args) => tasks::run(&args),
        Command::Eval(args) => eval::run(*args, stop).await,
        Command::Auction(args) => auction::run(&args, &stop),
        Command::Contest(command) => contest::run(command),
        Command::Council(command) => council::run(&command),
        Command::Precache(args) => precache::run(args, stop).await,
        Command::Probe(args) => probe::run(args, stop).await,
        Command::Replay(args) => replay::run(&args),
        Command::Traces(args) => traces::run(args, stop).await,
        Command::Data(command) => data::run(*command, stop).await,
    }
}
