//! The auction's tasks: who the seat trades against, and how the customers' limits move.

use stocker_auction::{Dice, Limits, Mix, Schedule, Shift, Spacing, Stream};
use stocker_schema::Invalid;
use stocker_seed::Seed;

use crate::hash::{fingerprint, scramble};
use crate::setup::Setup;
use crate::task::ListedTask;

/// Ten rounds.
const USUAL_TURNS: u64 = 100;
/// These two bound the work of a step, and of restoring a snapshot. An episode may have as many
/// steps as a server allows only with the second.
const MOST_A_SIDE: usize = 100;
const A_SIDE_AT_FULL_LENGTH: u64 = 20;
const ROUNDS_BETWEEN_SHIFTS: u32 = 4;

const OPEN: &str = "auction";
const EASY: &str = "auction_easy";
const MEDIUM: &str = "auction_medium";
const HARD: &str = "auction_hard";

pub(super) const TASKS: [ListedTask; 4] = [task(OPEN), task(EASY), task(MEDIUM), task(HARD)];

const fn task(id: &'static str) -> ListedTask {
    ListedTask { id, simulated: true, steps: USUAL_TURNS }
}

/// For the task `auction`, it writes them into the options too.
pub(super) fn traders(setup: &mut Setup<'_>) -> Result<Mix, Invalid> {
    let (task, asked) = (setup.task.to_string(), setup.options.traders.clone());
    let refusal = |msg: String| Invalid::field("traders", msg, asked.clone());
    // No level has `dtx`, so that training it again would change none of them.
    let mix = match (task.as_str(), asked.as_deref()) {
        (OPEN, None) => Ok(Mix::usual()),
        (OPEN, Some(asked)) => asked.parse(),
        (_, Some(_)) => {
            return Err(refusal(format!(
                "cannot be chosen in {task}, which has its own; use the task {OPEN}"
            )));
        }
        (EASY, None) => "zic:10".parse(),
        (MEDIUM, None) => "zic:3,zip:3,shvr:2,gvwy:2".parse(),
        (_, None) => "zip:4,aa:3,gdx:3".parse(),
    };
    let mix = mix.map_err(|why| refusal(why.to_string()))?;
    if mix.a_side() > MOST_A_SIDE {
        return Err(refusal(format!("must be at most {MOST_A_SIDE} a side in an episode")));
    }
    let most = setup.markets.settings().max_steps.saturating_mul(A_SIDE_AT_FULL_LENGTH)
        / mix.a_side() as u64;
    if setup.steps as u64 > most {
        let msg =
            format!("must be at most {most} for {} traders a side on this server", mix.a_side());
        return Err(Invalid::field("steps", msg, setup.steps));
    }
    setup.options.traders = (task == OPEN).then(|| mix.to_string());
    Ok(mix)
}

/// No fewer than [`traders`] gives.
pub(super) fn most_a_side(setup: &Setup<'_>) -> u64 {
    let asked = setup.options.traders.as_deref().and_then(|mix| mix.parse::<Mix>().ok());
    asked.map_or(A_SIDE_AT_FULL_LENGTH, |mix| mix.a_side().min(MOST_A_SIDE) as u64)
}

/// Of the market. One seed in two tasks would otherwise draw the same limits in both.
pub(super) fn market_seed(setup: &Setup<'_>) -> Seed {
    match setup.seed {
        Seed::Public(seed) => Seed::Public(scramble(seed) ^ fingerprint(&setup.task.to_string())),
        sealed => sealed,
    }
}

/// Limits are drawn anew each round. With fixed ones, half of all seats could never trade.
pub(super) fn schedule(setup: &Setup<'_>, rounds: u32) -> Schedule {
    let task = setup.task.to_string();
    let mut dice = Dice::new(market_seed(setup), Stream::Terms, 0);
    let shift = |round| {
        let limits = Limits::drawn(&mut dice);
        Shift { round, demand: limits, supply: limits }
    };
    let shifting =
        (1..=rounds).step_by(ROUNDS_BETWEEN_SHIFTS as usize).skip(1).filter(|_| task == HARD);
    Schedule {
        spacing: Spacing::Random,
        draws_limits: [MEDIUM, HARD].contains(&task.as_str()),
        shifts: shifting.map(shift).collect(),
        ..Schedule::default()
    }
}
