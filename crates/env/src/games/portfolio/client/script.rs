//! What the client will say, and when. It is drawn from the seed and the stocks' names and sectors
//! alone, so it tells nothing of later prices, and every agent gets the same.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

use stocker_schema::mandate::{Instruction, MandateLevel, Phase, Rule, RuleKind};

use super::dice::Dice;
use super::limits::{Holding, Standing};
use super::timeline::Timeline;

/// With fewer stocks, the client caps one and excludes none.
const FEWEST_TO_EXCLUDE: usize = 4;

#[derive(Clone, Debug)]
pub(super) struct Line {
    pub day: usize,
    /// A withdrawal's amount is a share of the value, until the day comes.
    pub instruction: Instruction,
    pub is_a_change: bool,
    /// The seed of its words.
    pub wording: u64,
}

/// In the order of their days. `stocks` hold no weight.
pub(super) fn draw(
    timeline: &Timeline,
    stocks: &[Holding<'_>],
    shorts: bool,
    mut dice: Dice,
) -> Vec<Line> {
    let disliked = [0, 1, 2].map({
        let places = dice.sample(3, stocks.len());
        move |at| stocks[places[at % places.len()]].ticker
    });
    let mut writer =
        Writer { dice, stocks, disliked, days: 0..0, rules: Vec::new(), lines: Vec::new() };
    for (phase, days) in &timeline.phases {
        writer.days = days.clone();
        writer.say(days.start, Instruction::Begin(*phase), false);
        match phase {
            Phase::Build => writer.build(),
            Phase::Hold => writer.hold(timeline.level),
            Phase::ChangeCourse => writer.change_course(),
            Phase::Recover => writer.recover(shorts),
            Phase::PayOut => writer.pay_out(),
        }
    }
    writer.lines.sort_by_key(|line| line.day);
    writer.lines
}

/// When a message comes, in percent of its phase.
type When = RangeInclusive<usize>;
const AT_THE_START: When = 0..=0;

struct Writer<'a> {
    dice: Dice,
    stocks: &'a [Holding<'a>],
    /// The stocks that mandates name.
    disliked: [&'a str; 3],
    /// The phase that is being written.
    days: Range<usize>,
    /// Those that stand once all that is written has been said.
    rules: Vec<Rule>,
    lines: Vec<Line>,
}

impl Writer<'_> {
    fn build(&mut self) {
        let max_weight = self.equal_weights(200..=300);
        if max_weight < 1.0 {
            self.give(0..=10, Rule::PositionCap { max_weight });
        }
        self.cap_a_stock(25..=40, self.disliked[0]);
        self.exclude(45..=60, self.disliked[1]);
        self.set_the_floor(50..=70);
    }

    fn hold(&mut self, level: MandateLevel) {
        let max_turnover = self.percent(30..=60);
        self.give(AT_THE_START, Rule::Turnover { max_turnover });
        // Among few stocks, a tighter cap might leave no room for the floor.
        match self.dice.coin() && self.stocks.len() >= FEWEST_TO_EXCLUDE {
            true => self.cap_a_stock(20..=50, self.disliked[0]),
            false => self.cancel(20..=50, RuleKind::StockCap, self.disliked[0]),
        }
        if level >= MandateLevel::Medium {
            self.withdraw(30..=60);
        }
    }

    fn change_course(&mut self) {
        self.cancel(AT_THE_START, RuleKind::Turnover, "");
        if let Some((sector, count)) = self.largest_sector() {
            let max_weight = self.equal_weights(30 * count..=60 * count);
            self.give(AT_THE_START, Rule::SectorCap { sector, max_weight });
        }
        self.exclude(0..=20, self.disliked[2]);
        self.set_the_floor(70..=80);
        if self.dice.coin() {
            self.cancel(40..=70, RuleKind::Exclusion, self.disliked[1]);
        }
    }

    fn recover(&mut self, shorts: bool) {
        let max_weight = self.equal_weights(100..=150);
        if max_weight < 1.0 {
            self.give(AT_THE_START, Rule::PositionCap { max_weight });
        }
        self.set_the_floor(25..=40);
        if shorts {
            self.give(0..=15, Rule::NoShorts);
        }
        if let Some((sector, _)) = self.largest_sector().filter(|_| self.dice.coin()) {
            self.cancel(40..=60, RuleKind::SectorCap, &sector);
        }
        if self.dice.coin() {
            self.cancel(65..=85, RuleKind::NoShorts, "");
        }
    }

    /// A low floor stays, or to sell everything would meet every limit.
    fn pay_out(&mut self) {
        self.set_the_floor(15..=25);
        let (max_drawdown, max_turnover) = (self.percent(6..=10), self.percent(20..=35));
        self.give(AT_THE_START, Rule::Drawdown { max_drawdown });
        self.give(5..=15, Rule::Turnover { max_turnover });
        self.withdraw(15..=30);
        self.withdraw(45..=60);
    }

    fn cap_a_stock(&mut self, when: When, ticker: &str) {
        let max_weight = self.equal_weights(30..=80);
        self.give(when, Rule::StockCap { ticker: ticker.to_owned(), max_weight });
    }

    fn exclude(&mut self, when: When, ticker: &str) {
        if self.stocks.len() >= FEWEST_TO_EXCLUDE {
            self.give(when, Rule::Exclusion { ticker: ticker.to_owned() });
        }
    }

    /// It is written after its phase's caps, and leaves room for them.
    fn set_the_floor(&mut self, percent: RangeInclusive<usize>) {
        let standing = Standing { holdings: self.stocks.to_vec(), rules: &self.rules, owed: 0.0 };
        let highest = (100.0 * standing.highest_floor()).floor() / 100.0;
        let min_weight = self.percent(percent).min(highest);
        self.give(AT_THE_START, Rule::Floor { min_weight });
    }

    fn withdraw(&mut self, when: When) {
        let amount = self.percent(8..=15);
        self.give(when, Rule::Withdrawal { amount });
    }

    /// A change that loosens a rule applies at once. Anything else gives notice.
    fn give(&mut self, when: When, rule: Rule) {
        let day = self.dice.day_in(&self.days, when);
        let notice = self.dice.among(3..=(self.days.len() / 5).clamp(3, 8));
        let earlier = self.rules.extract_if(.., |earlier| earlier.has_subject_of(&rule)).next();
        let rise = earlier.map(|earlier| rule.number() - earlier.number());
        self.rules.push(rule.clone());
        let loosens = match rise {
            Some(0.0) => return,
            Some(rise) => (rise < 0.0) == matches!(rule, Rule::Floor { .. }),
            None => false,
        };
        let deadline = (day + 1 + if loosens { 0 } else { notice }) as u64;
        self.say(day, Instruction::Give { rule, deadline }, rise.is_some());
    }

    /// Says nothing unless there is such a mandate.
    fn cancel(&mut self, when: When, kind: RuleKind, name: &str) {
        let day = self.dice.day_in(&self.days, when);
        let standing =
            self.rules.extract_if(.., |rule| rule.kind() == kind && rule.name() == name).next();
        standing.into_iter().for_each(|rule| self.say(day, Instruction::Cancel(rule), false));
    }

    fn say(&mut self, day: usize, instruction: Instruction, is_a_change: bool) {
        self.lines.push(Line { day, instruction, is_a_change, wording: self.dice.bits() });
    }

    fn percent(&mut self, percent: RangeInclusive<usize>) -> f64 {
        self.dice.among(percent) as f64 / 100.0
    }

    /// So many percent of an equal weight, rounded up to a whole percent of the account.
    fn equal_weights(&mut self, percent: RangeInclusive<usize>) -> f64 {
        self.dice.among(percent).div_ceil(self.stocks.len()) as f64 / 100.0
    }

    /// With its number of stocks. `None` if no sector is shown, or if it has them all.
    fn largest_sector(&self) -> Option<(String, usize)> {
        let mut counts: BTreeMap<_, usize> = BTreeMap::new();
        for sector in self.stocks.iter().filter_map(|stock| stock.sector) {
            *counts.entry(sector).or_default() += 1;
        }
        let (sector, count) = counts.into_iter().max_by_key(|(_, count)| *count)?;
        (count < self.stocks.len()).then(|| (sector.to_owned(), count))
    }
}
