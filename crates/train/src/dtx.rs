//! The mixed sessions that the robot `dtx` learns from.

use std::sync::Arc;

use stocker_auction::{
    Dice, Example, Mix, Price, Refused, Schedule, Session, Spacing, Strategy, Stream, Terms,
    scaled_offset,
};

/// Those that DeepTraderX learned from.
const TEACHERS: [Strategy; 5] =
    [Strategy::Zic, Strategy::Zip, Strategy::Gdx, Strategy::Aa, Strategy::Gvwy];
/// No experiment reaches these seeds unless it is told to.
const FIRST_SEED: u64 = 1 << 60;
const ROUNDS: u32 = 60;
const HIGHEST_OFFSET: Price = 80;

/// The examples of one session. Its number draws its traders, its limits and its offset.
pub fn record(number: u64) -> Result<Vec<Example>, Refused> {
    let seed = FIRST_SEED.wrapping_add(number);
    let mut dice = Dice::new(seed, Stream::Terms, 0);
    // Four groups of one size, each of any strategy.
    let (size, mut counts) = (dice.whole(2, 6) as usize, TEACHERS.map(|strategy| (strategy, 0)));
    for _ in 0..4 {
        counts[dice.whole(0, TEACHERS.len() as u32 - 1) as usize].1 += size;
    }
    let walk = (0..ROUNDS).scan(0.0, |level, _| {
        *level += dice.real(-1.0, 1.0);
        Some(*level)
    });
    let schedule = Schedule {
        offset: scaled_offset(&walk.collect::<Vec<_>>(), dice.whole(0, HIGHEST_OFFSET)),
        spacing: Spacing::ALL[dice.whole(0, 2) as usize],
        rounds: ROUNDS,
        draws_limits: true,
        ..Schedule::default()
    };
    let terms = Arc::new(Terms { schedule, ..Terms::default() });
    Ok(Session::new(&terms, &Mix::new(counts)?, seed)?.record())
}
