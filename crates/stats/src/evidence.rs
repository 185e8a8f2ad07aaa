//! A test by betting, which holds whatever shape an agent gives its returns.
//!
//! A gambler bets each day that a policy will beat its rival. If it has no edge, the gambler's wealth
//! is a martingale, and by Ville's inequality (1939) it ever grows 20-fold with a chance of at most 5%.

use jiff::civil::Date;

/// Each is one gambler's stake on the day's difference. They do not scale with the agent's own
/// bets, so a gain of dust is no evidence.
const STAKES: [f64; 6] = [1.0, 2.0, 4.0, 8.0, 16.0, 32.0];
/// No stake is so large that a smaller move than this could ruin its gambler. The bound needs that.
pub const LARGEST_SAFE_MOVE: f64 = 0.25;
/// JSON has no infinity.
const MOST_REPORTED: f64 = 1e300;

/// The evidence that one claim needs.
pub const ENOUGH_EVIDENCE: f64 = 20.0;

/// What a policy and its rival made between two closes, on average over the episodes that have both.
#[derive(Clone, Copy, Debug)]
pub struct Round {
    pub from: Date,
    pub until: Date,
    pub episodes: f64,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    /// The policy's return less its rival's.
    pub difference: f64,
    /// The distance between their weights, which must have been known beforehand.
    pub gap: f64,
}

impl Outcome {
    /// For a game without capital, in which no lead can pass `most`, whatever is played.
    pub fn of_lead(lead: f64, most: f64) -> Self {
        Self { difference: LARGEST_SAFE_MOVE * lead / most.max(1.0), gap: 1.0 }
    }
}

/// The logarithm of each gambler's wealth, which is how evidence is stored.
pub type LogWealths = [f64; STAKES.len()];

#[derive(Clone, Copy, Debug)]
pub struct Evidence {
    gamblers: [Gambler; STAKES.len()],
}

impl Default for Evidence {
    fn default() -> Self {
        Self { gamblers: STAKES.map(|stake| Gambler { stake, factor: 1.0, logarithm: 0.0 }) }
    }
}

impl Evidence {
    /// Bets on a day that follows all those before it.
    pub fn push(&mut self, outcome: Outcome) {
        self.gamblers.iter_mut().for_each(|gambler| gambler.grow(gambler.gain(outcome)));
    }

    /// Bets on rounds that may overlap, which must be in the order of their starts.
    pub fn push_rounds(&mut self, rounds: &[Round]) {
        self.gamblers.iter_mut().for_each(|gambler| gambler.play(rounds));
    }

    /// Goes on through the days of another test, which follow all those before them.
    pub fn extend(&mut self, other: LogWealths) {
        for (gambler, logarithm) in self.gamblers.iter_mut().zip(other) {
            gambler.logarithm += logarithm;
        }
    }

    /// A ruined gambler's is the least number, since JSON has no infinity.
    pub fn log_wealths(&self) -> LogWealths {
        self.gamblers.map(|gambler| (gambler.factor.ln() + gambler.logarithm).max(f64::MIN))
    }

    /// The gamblers' mean wealth, from 1.
    pub fn value(&self) -> f64 {
        let wealths = self.log_wealths().map(f64::exp);
        (wealths.iter().sum::<f64>() / STAKES.len() as f64).min(MOST_REPORTED)
    }
}

#[derive(Clone, Copy, Debug)]
struct Gambler {
    stake: f64,
    /// The wealth is the factor times the exponential of the logarithm. The factor is moved into
    /// the logarithm before it can overflow, which is far cheaper than doing so daily.
    factor: f64,
    logarithm: f64,
}

/// A round that has begun, and the share of a gambler's wealth that is set aside for it.
type OpenBet<'a> = (&'a Round, f64);

impl Gambler {
    /// The return on what is set aside for a bet.
    fn gain(&self, outcome: Outcome) -> f64 {
        (self.stake.min(1.0 / LARGEST_SAFE_MOVE / outcome.gap) * outcome.difference).max(-1.0)
    }

    fn grow(&mut self, gain: f64) {
        self.factor *= 1.0 + gain;
        if !(1e-100..1e100).contains(&self.factor) {
            self.logarithm += std::mem::replace(&mut self.factor, 1.0).ln();
        }
    }

    /// Money is set aside as a round begins, and is tied up until it ends. If winnings could be
    /// staked on a round that is under way, one move of the market would pay several times.
    fn play(&mut self, rounds: &[Round]) {
        let mut open: Vec<OpenBet<'_>> = Vec::new();
        for starting in rounds.chunk_by(|first, second| first.from == second.from) {
            self.settle(&mut open, |round| round.until <= starting[0].from);
            let free = 1.0 - open.iter().map(|(_, share)| share).sum::<f64>();
            let old: f64 = open.iter().map(|(round, _)| round.episodes).sum();
            let new: f64 = starting.iter().map(|round| round.episodes).sum();
            let share = free.clamp(0.0, new / (old + new));
            open.extend(starting.iter().map(|round| (round, share * round.episodes / new)));
        }
        self.settle(&mut open, |_| true);
    }

    fn settle(&mut self, open: &mut Vec<OpenBet<'_>>, has_ended: impl Fn(&Round) -> bool) {
        let ended = open.extract_if(.., |(round, _)| has_ended(round));
        let gain: f64 = ended.map(|(round, share)| share * self.gain(round.outcome)).sum();
        self.grow(gain.max(-1.0));
        if gain > -1.0 {
            open.iter_mut().for_each(|(_, share)| *share /= 1.0 + gain);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn evidence(days: impl IntoIterator<Item = (f64, f64)>) -> f64 {
        let mut evidence = Evidence::default();
        days.into_iter().for_each(|(difference, gap)| evidence.push(Outcome { difference, gap }));
        evidence.value()
    }

    #[test]
    fn stakes_are_capped_by_the_gap_and_a_ruined_gambler_stays_ruined() {
        // The stakes are 1, 2, 4, 8, 8 and 8.
        assert!((evidence([(0.01, 0.5)]) - (1.0 + 0.31 / 6.0)).abs() < 1e-12);
        assert!((evidence([(-0.5, 1.0), (1.0, 1.0)]) - 1.0 / 6.0).abs() < 1e-12);
        assert_eq!(evidence([(0.0, 0.0); 3]), 1.0);
    }

    #[test]
    fn dust_is_no_evidence_and_a_long_run_neither_overflows_nor_forgets() {
        assert!(evidence([(1e-7, 1e-5); 10_000]) < 1.02);
        let wins = || std::iter::repeat_n((0.25, 1.0), 5000);
        assert_eq!(evidence(wins()), MOST_REPORTED);
        assert!(evidence(wins().chain(std::iter::repeat_n((-0.21, 1.0), 5000))) < 1e-20);
    }

    #[test]
    fn stored_evidence_goes_on_where_it_stopped() {
        let days = [(0.01, 0.5), (-0.5, 1.0), (0.03, 1.0)];
        let mut whole = Evidence::default();
        for (difference, gap) in days {
            let mut part = Evidence::default();
            part.push(Outcome { difference, gap });
            whole.extend(part.log_wealths());
        }
        assert!((whole.value() - evidence(days)).abs() < 1e-12);
    }

    fn round(from: usize, until: usize, episodes: f64, difference: f64) -> Round {
        let [from, until] =
            [from, until].map(|day| format!("2024-01-{:02}", day + 1).parse().unwrap());
        Round { from, until, episodes, outcome: Outcome { difference, gap: 1.0 } }
    }

    fn of_rounds(rounds: &[Round]) -> f64 {
        let mut evidence = Evidence::default();
        evidence.push_rounds(rounds);
        evidence.value()
    }

    #[test]
    fn rounds_that_follow_one_another_are_days() {
        for days in [[0.01, -0.02, 0.03], [0.1, -0.5, 1.0]] {
            let rounds = [0, 1, 2].map(|day| round(day, day + 1, 3.0, days[day]));
            assert_eq!(of_rounds(&rounds), evidence(days.map(|difference| (difference, 1.0))));
        }
    }

    #[test]
    fn money_that_is_tied_up_is_not_staked_again() {
        // One stock of four has a holiday, so a quarter stays with it. The rest is bet twice, and
        // the second time it is held to three quarters of the wealth.
        let rounds = [round(0, 1, 3.0, 0.1), round(0, 2, 1.0, -0.2), round(1, 2, 3.0, 0.05)];
        let wealth = |stake: f64| {
            let between = 1.0 + 0.75 * stake * 0.1;
            between - 0.25 * stake * 0.2 + 0.75 * between * stake * 0.05
        };
        let expected = (wealth(1.0) + wealth(2.0) + 4.0 * wealth(4.0)) / 6.0;
        assert!((of_rounds(&rounds) - expected).abs() < 1e-12);
    }

    #[test]
    fn over_every_path_of_a_fair_market_the_mean_is_one_whatever_the_calendars() {
        const DAYS: usize = 10;
        let staggered: &[&[usize]] = &[&[0, 3, 6, 9], &[1, 4, 7, 10], &[2, 5, 8]];
        let halted: &[&[usize]] = &[&[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10], &[0, 1, 4, 5, 7, 10]];
        for calendars in [staggered, halted] {
            let of_path = |path: usize| {
                let moves = |day: usize| if path >> day & 1 == 1 { 0.08 } else { -0.08 };
                let closes = calendars.iter().flat_map(|closes| closes.array_windows());
                let mut rounds: Vec<_> = closes
                    .map(|&[from, until]| round(from, until, 1.0, (from..until).map(moves).sum()))
                    .collect();
                rounds.sort_by_key(|round| round.from);
                of_rounds(&rounds)
            };
            let mean = (0..1 << DAYS).map(of_path).sum::<f64>() / f64::from(1 << DAYS);
            assert!((mean - 1.0).abs() < 1e-12, "{mean}");
        }
    }
}
