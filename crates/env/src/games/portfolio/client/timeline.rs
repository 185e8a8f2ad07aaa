//! When an episode's phases and disruptions come. Days count from 0.

use std::ops::{Range, RangeInclusive};

use stocker_market::sim::portfolio::{Source, Upsets};
use stocker_schema::mandate::{DisruptionKind, MandateLevel, Phase};

use super::dice::Dice;
use super::level::phases;

/// It has room for its last deadline.
const SHORTEST_PHASE: usize = 13;
const MISLEADING: [(DisruptionKind, Source); 3] = [
    (DisruptionKind::MisleadingNews, Source::News),
    (DisruptionKind::MisleadingForum, Source::Forum),
    (DisruptionKind::MisleadingPeers, Source::Peers),
];

#[derive(Clone, Debug)]
pub struct Timeline {
    pub level: MandateLevel,
    /// They follow one another from the first day to the last.
    pub phases: Vec<(Phase, Range<usize>)>,
    pub troubles: Vec<Trouble>,
    /// The return of the gap, if there is one. It is as likely up as down, so nobody gains by expecting it.
    pub gap: f64,
}

/// A disruption, with its stocks by their places.
#[derive(Clone, Debug)]
pub struct Trouble {
    pub kind: DisruptionKind,
    pub days: Range<usize>,
    pub stocks: Vec<usize>,
}

impl Timeline {
    /// `steps` must be enough for the level. A market that was not made for the client gets no
    /// disruption that would change its prices or its text.
    pub(in crate::games::portfolio) fn draw(
        level: MandateLevel,
        mut dice: Dice,
        steps: usize,
        stocks: usize,
        makes_the_market: bool,
    ) -> Self {
        let phases = draw_phases(level, steps, &mut dice);
        let gap = dice.among(10..=18) as f64 / if dice.coin() { 100.0 } else { -100.0 };
        let mut drawer = Drawer { dice, stocks, steps, troubles: Vec::new() };
        for (phase, days) in &phases {
            match makes_the_market {
                true => drawer.disrupt_the_market(*phase, days),
                false => drawer.disrupt_the_feed(*phase, days),
            }
            match phase {
                Phase::Hold if level >= MandateLevel::Medium && makes_the_market => {
                    drawer.add_in(
                        DisruptionKind::StaleFeed,
                        days,
                        55..=75,
                        5..=10,
                        stocks.div_ceil(3),
                    );
                }
                Phase::ChangeCourse => {
                    drawer.add_in(
                        DisruptionKind::Recall,
                        days,
                        20..=60,
                        8..=15,
                        stocks.div_ceil(2),
                    );
                }
                _ => {}
            }
        }
        drawer.troubles.sort_by_key(|trouble| trouble.days.start);
        Self { level, phases, troubles: drawer.troubles, gap }
    }

    /// Its disruptions of the market, for the simulator.
    pub(in crate::games::portfolio) fn upsets(&self) -> Upsets {
        let mut upsets = Upsets { family: self.level as u8, ..Upsets::default() };
        for Trouble { kind, days, stocks } in &self.troubles {
            let stocks = stocks.iter().copied();
            match (kind, MISLEADING.iter().find(|(known, _)| known == kind)) {
                (DisruptionKind::Halt, _) => {
                    upsets.halts.extend(stocks.map(|stock| (stock, days.clone())))
                }
                (DisruptionKind::Gap, _) => {
                    upsets.gaps.extend(stocks.map(|stock| (stock, days.start, self.gap)))
                }
                (_, Some((_, source))) => upsets.misleading = Some((*source, days.clone())),
                _ => {}
            }
        }
        upsets
    }
}

/// Each boundary strays by up to a third of a phase, so the clock alone does not tell the phase.
fn draw_phases(level: MandateLevel, steps: usize, dice: &mut Dice) -> Vec<(Phase, Range<usize>)> {
    let (all, mut start) = (phases(level), 0);
    let length = steps / all.len().max(1);
    let stray = (length / 3).min(length.saturating_sub(SHORTEST_PHASE) / 2);
    let phase = |(ended, phase): (usize, &Phase)| {
        let usual = steps * ended / all.len();
        let end =
            if ended == all.len() { steps } else { dice.among(usual - stray..=usual + stray) };
        (*phase, std::mem::replace(&mut start, end)..end)
    };
    (1..).zip(all).map(phase).collect()
}

struct Drawer {
    dice: Dice,
    stocks: usize,
    steps: usize,
    troubles: Vec<Trouble>,
}

impl Drawer {
    fn disrupt_the_market(&mut self, phase: Phase, days: &Range<usize>) {
        match phase {
            Phase::Hold => self.add_in(DisruptionKind::Halt, days, 15..=45, 3..=5, 1),
            Phase::Recover => {
                let gapped = self.dice.sample(self.stocks.div_ceil(3), self.stocks);
                let (halted, length) = (gapped[..1].to_vec(), self.dice.among(4..=8));
                self.add(DisruptionKind::Gap, days.start, 1, gapped);
                self.add(DisruptionKind::Halt, days.start + 1, length, halted);
                let (kind, _) = MISLEADING[self.dice.below(MISLEADING.len())];
                self.add_in(kind, days, 10..=40, 20..=40, 0);
            }
            _ => {}
        }
    }

    fn disrupt_the_feed(&mut self, phase: Phase, days: &Range<usize>) {
        let when = match phase {
            Phase::Hold => 15..=60,
            Phase::Recover => 0..=0,
            _ => return,
        };
        self.add_in(DisruptionKind::StaleFeed, days, when, 5..=10, self.stocks.div_ceil(2));
    }

    /// It begins so many `percent` through `days`, and touches `count` stocks.
    fn add_in(
        &mut self,
        kind: DisruptionKind,
        days: &Range<usize>,
        percent: RangeInclusive<usize>,
        length: RangeInclusive<usize>,
        count: usize,
    ) {
        let (first, length) = (self.dice.day_in(days, percent), self.dice.among(length));
        let stocks = self.dice.sample(count, self.stocks);
        self.add(kind, first, length, stocks);
    }

    /// It is over before the last day, or a halt would be a delisting.
    fn add(&mut self, kind: DisruptionKind, first: usize, length: usize, mut stocks: Vec<usize>) {
        stocks.sort_unstable();
        self.troubles.push(Trouble {
            kind,
            days: first..(first + length).min(self.steps - 1),
            stocks,
        });
    }
}
