//! `stocker contest`: what an organiser does, and what anyone can check.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde_json::{Value, json};
use stocker_contest::{Contest, Terms, Tokens};
use stocker_schema::ResetOptions;
use stocker_schema::text::{counted, one_line};

use crate::args::TermsArgs;
use crate::process::{note, print};

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Make a contest, and print each entrant's token
    New(Box<NewArgs>),
    /// Add entrants, and print their tokens. The server may be running
    Invite {
        /// The contest's folder
        dir: PathBuf,
        /// Their names, separated by commas
        #[arg(long, value_name = "A,B", value_delimiter = ',', required = true)]
        entrants: Vec<String>,
        /// They are entrants already, and have lost their tokens
        #[arg(long)]
        new_token: bool,
    },
    /// Take no more orders, finish what is left idle, publish the secret and print the leaderboard
    Close {
        /// The contest's folder
        dir: PathBuf,
    },
    /// Play every order again, and print the leaderboard if every result is true
    Verify {
        /// The contest's folder
        dir: PathBuf,
        /// Check a contest that is not closed, as far as it has been played
        #[arg(long)]
        open: bool,
    },
}

#[derive(Debug, clap::Args)]
pub(crate) struct NewArgs {
    /// A folder for the contest
    dir: PathBuf,
    /// A simulated task of any game, such as sim_medium, portfolio_easy or auction_hard
    #[arg(long, value_name = "ID")]
    task: String,
    /// How many each entrant plays
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(Terms::EPISODES))]
    episodes: u64,
    /// Their names, separated by commas
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    entrants: Vec<String>,
    #[command(flatten)]
    terms: TermsArgs,
}

pub(crate) fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::New(args) => new(*args),
        Command::Invite { dir, entrants, new_token } => {
            let issue = if new_token { Contest::replace_tokens } else { Contest::invite };
            print_tokens(issue(&Contest::open(&dir)?, &trimmed(&entrants))?)
        }
        Command::Close { dir } => close(&dir),
        Command::Verify { dir, open } => verify(&dir, open),
    }
}

fn new(NewArgs { dir, task, episodes, entrants, terms }: NewArgs) -> anyhow::Result<()> {
    let options = ResetOptions { task_id: Some(task), ..terms.given()? };
    let (contest, tokens) = Contest::create(&dir, &options, episodes, &trimmed(&entrants))?;
    note(format_args!(
        "Publish {} before anyone plays. The secret's SHA-256 is {}.",
        dir.join("contest.json").display(),
        contest.terms().secret_sha256,
    ));
    print_tokens(tokens)
}

fn close(dir: &Path) -> anyhow::Result<()> {
    let contest = Contest::open(dir)?;
    contest.close()?;
    let secret = contest.announcement()?.secret.unwrap_or_default();
    note(format_args!(
        "The contest is closed, and its folder may be published. The secret is {secret}."
    ));
    Ok(print(format_args!("{:#}", json!(contest.leaderboard()?)))?)
}

fn verify(dir: &Path, may_be_open: bool) -> anyhow::Result<()> {
    let contest = Contest::open(dir)?;
    ensure!(
        may_be_open || contest.is_closed()?,
        "the contest is not closed, so episodes may be missing; close it, or add --open"
    );
    let verification = contest.verify()?;
    for fault in &verification.faults {
        note(one_line(&fault.to_string()));
    }
    let faults = verification.faults.len();
    ensure!(faults == 0, "the contest's record has {}", counted(faults, "fault"));
    let leaderboard = contest.leaderboard()?;
    note(format_args!(
        "Verified {} of {}{}. Check that these are the terms that were published at the start: {}",
        counted(verification.episodes as usize, "episode"),
        counted(leaderboard.entrants.len(), "entrant"),
        if leaderboard.closed { "" } else { ", in a contest that is still open" },
        one_line(&json!(contest.terms()).to_string()),
    ));
    Ok(print(format_args!("{:#}", json!(leaderboard)))?)
}

/// People put a space after a comma.
fn trimmed(names: &[String]) -> Vec<String> {
    names.iter().map(|name| name.trim().to_owned()).collect()
}

fn print_tokens(tokens: Tokens) -> anyhow::Result<()> {
    note("The tokens are shown only this once.");
    print(format_args!("{:#}", Value::from_iter(tokens)))
        .context("the tokens could not be printed; get others with invite --new-token")
}
