//! Plays a journal's quotes again, and writes `steps.parquet` and `episodes.parquet`.

use std::fs::File;
use std::io;

use stocker_data::{Cells, TableWriter};
use stocker_env::{Auction, EnvError, Game};
use stocker_schema::auction::AuctionInfo;

use crate::error::EvalError;
use crate::evaluation::run::Run;
use crate::folder::RunFolder;
use crate::journal::{Play, StoredMove};

const ROWS_IN_A_GROUP: usize = 100_000;

/// One entrant in one episode.
#[derive(Clone, Copy)]
pub(super) struct Outcome<'a> {
    policy: &'a str,
    episode: usize,
    task_id: &'a str,
    seed: u64,
    pub play: &'a Play,
    pub profit: f64,
    pub trades: f64,
    pub score: f64,
    /// These two are the same whoever plays.
    pub equilibrium_profit: f64,
    pub most_profit: f64,
}

struct Step<'a> {
    of: Outcome<'a>,
    number: u64,
    round: u64,
    reward: f64,
    info: AuctionInfo,
}

/// For each entrant, its outcome in each episode.
pub(super) fn replay<'a>(
    run: &'a Run<'_>,
    names: &'a [String],
    folder: &RunFolder,
    is_stopped: &dyn Fn() -> bool,
) -> Result<Vec<Vec<Outcome<'a>>>, EvalError> {
    let mut outcomes = vec![Vec::new(); names.len()];
    folder.try_write_with("steps.parquet", |file| {
        let (mut table, mut steps) = (TableWriter::new(file, &step_columns(&[]))?, Vec::new());
        for played in &run.played {
            if is_stopped() {
                return Ok(Err(EvalError::refused("interrupted")));
            }
            let options = &run.plan.episodes[played.episode].options;
            for ((policy, play), outcomes) in names.iter().zip(&played.plays).zip(&mut outcomes) {
                let of = Outcome {
                    policy,
                    episode: played.episode,
                    task_id: options.task_id.as_deref().unwrap_or_default(),
                    seed: options.seed(),
                    play,
                    profit: 0.0,
                    trades: 0.0,
                    score: 0.0,
                    equilibrium_profit: 0.0,
                    most_profit: 0.0,
                };
                match run
                    .catalog
                    .auction_episode(options)
                    .and_then(|game| follow(game, of, &mut steps))
                {
                    Ok(outcome) => outcomes.push(outcome),
                    Err(error) => return Ok(Err(error.into())),
                }
            }
            if steps.len() >= ROWS_IN_A_GROUP {
                table.append(&step_columns(&std::mem::take(&mut steps)))?;
            }
        }
        table.append(&step_columns(&steps))?;
        table.finish().map(Ok)
    })?;
    folder.write_with("episodes.parquet", |file| write_episodes(file, &outcomes.concat()))?;
    Ok(outcomes)
}

fn follow<'a>(
    mut game: Auction,
    of: Outcome<'a>,
    steps: &mut Vec<Step<'a>>,
) -> Result<Outcome<'a>, EnvError> {
    for (number, action) in (1..).zip(of.play.orders.iter().filter_map(StoredMove::auction_action))
    {
        let round = game.seat().round() as u64 + 1;
        let (reward, info) = game.advance(action)?;
        steps.push(Step { of, number, round, reward, info });
    }
    Ok(Outcome {
        profit: game.account().cash,
        trades: game.account().position as f64,
        score: game.score().unwrap_or_default(),
        equilibrium_profit: game.seat().equilibrium_profit(),
        most_profit: game.seat().most_profit() as f64,
        ..of
    })
}

fn labels<'a>(
    rows: impl Iterator<Item = &'a Outcome<'a>> + Clone,
) -> Vec<(&'static str, Cells<'a>)> {
    vec![
        ("policy", Cells::Text(rows.clone().map(|row| row.policy).collect())),
        ("episode", Cells::Whole(rows.clone().map(|row| row.episode as u64).collect())),
        ("task_id", Cells::Text(rows.clone().map(|row| row.task_id).collect())),
        ("seed", Cells::Whole(rows.map(|row| row.seed).collect())),
    ]
}

/// A pass has NaN for its quote, and a turn without a trade for its price.
fn step_columns<'a>(steps: &'a [Step<'a>]) -> Vec<(&'static str, Cells<'a>)> {
    let whole = |of: fn(&Step<'_>) -> u64| Cells::Whole(steps.iter().map(of).collect());
    let price = |of: fn(&AuctionInfo) -> Option<u32>| {
        Cells::Real(steps.iter().map(|step| of(&step.info).map_or(f64::NAN, f64::from)).collect())
    };
    let notes =
        steps.iter().map(|step| step.of.play.notes.get(&step.number).map_or("", String::as_str));
    let mut columns = labels(steps.iter().map(|step| &step.of));
    columns.extend([
        ("step", whole(|step| step.number)),
        ("round", whole(|step| step.round)),
        ("limit", Cells::Signed(steps.iter().map(|step| step.info.limit.into()).collect())),
        ("quote", price(|info| info.action.price)),
        ("trade_price", price(|info| info.trade_price)),
        ("reward", Cells::Real(steps.iter().map(|step| step.reward).collect())),
        ("notes", Cells::Text(notes.collect())),
    ]);
    columns
}

fn write_episodes(file: File, outcomes: &[Outcome<'_>]) -> io::Result<()> {
    let real = |of: fn(&Outcome<'_>) -> f64| Cells::Real(outcomes.iter().map(of).collect());
    let mut columns = labels(outcomes.iter());
    columns.extend([
        ("steps", Cells::Whole(outcomes.iter().map(|row| row.play.orders.len() as u64).collect())),
        ("trades", Cells::Whole(outcomes.iter().map(|row| row.trades as u64).collect())),
        ("profit", real(|row| row.profit)),
        ("equilibrium_profit", real(|row| row.equilibrium_profit)),
        ("score", real(|row| row.score)),
    ]);
    let mut table = TableWriter::new(file, &columns)?;
    table.append(&columns)?;
    table.finish()
}
