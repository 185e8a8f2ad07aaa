//! A portfolio's client, who gives mandates, fines their breaches and takes withdrawals. It moves no
//! money itself. `docs/mandates.md` has the rules.
//!
//! Snapshots and logs hold only a seed, so a seed must give the same client in every release.

mod dice;
mod inbox;
mod judge;
mod level;
mod limits;
mod rubric;
mod script;
mod timeline;

use std::sync::Arc;

use stocker_schema::mandate::{
    Book, Breach, ClientView, DEFINITIONS, Disruption, Mandate, Message, Mode, Review, Rule,
    RuleKind, Sender,
};

pub(super) use self::dice::Dice;
use self::judge::{
    Case, FINE_RATE, FLAT_FINE, Judge, MOST_WITHDRAWN, PASSING_FINE, TOLERANCE, TURNOVER_FINE_RATE,
};
pub use self::level::fewest_steps;
pub(super) use self::level::{check_steps, check_terms, market_of};
use self::limits::{Holding, Standing};
use self::rubric::{Day, Record};
use self::script::Line;
pub(super) use self::timeline::Timeline;
use self::timeline::Trouble;
use super::panel::Panel;
use super::transition::Transition;
use crate::money::money;
use crate::view::tidy;

/// For how many steps a message is shown.
const MESSAGE_DAYS: u64 = 5;

/// What the client knows of a step's orders and their outcome.
pub(super) struct Conduct {
    /// The weights at the close that the agent saw, before its orders and after them.
    pub weights: [Vec<f64>; 2],
    /// At that close too, of the shares that the step ended with.
    pub lasting: Vec<f64>,
    pub adjusted_value: f64,
    /// The values at that close and at the next.
    pub values: [f64; 2],
    /// In cash, from each stock that could not be traded.
    pub frozen_gains: Vec<(usize, f64)>,
    /// At the end of the step.
    pub free_cash: f64,
    /// The market was closed to the step's orders, as it is on a weekend beside a coin.
    pub is_closed: bool,
}

#[derive(Clone, Debug)]
pub struct Client {
    panel: Arc<Panel>,
    timeline: Arc<Timeline>,
    script: Arc<[Line]>,
    book: Book,
    messages: Vec<Message>,
    judge: Judge,
    /// One for each step that was taken.
    days: Vec<Day>,
    /// Of the step under way.
    today: Day,
    /// The last day before today on which the market was open to orders.
    last_open: usize,
    withdrawn: f64,
    fined: f64,
}

impl Client {
    pub(super) fn new(
        panel: Arc<Panel>,
        timeline: Timeline,
        shorts: bool,
        cash: f64,
        dice: Dice,
    ) -> Self {
        let unheld = vec![0.0; panel.stocks().len()];
        let script = script::draw(&timeline, &holdings(&panel, 0, &unheld), shorts, dice).into();
        let mut client = Self {
            panel,
            timeline: Arc::new(timeline),
            script,
            book: Book::default(),
            messages: Vec::new(),
            judge: Judge::default(),
            days: Vec::new(),
            today: Day::default(),
            last_open: 0,
            withdrawn: 0.0,
            fined: 0.0,
        };
        client.speak(cash);
        client
    }

    /// The rules of the relationship, for an agent.
    pub(super) fn describe(&self) -> String {
        let memory = match level::lists_its_mandates(self.timeline.level) {
            true => "`mandates` lists those in force",
            false => "nothing lists them, so remember them",
        };
        let [tolerance, flat, rate, turnover, passing] =
            [TOLERANCE, FLAT_FINE, FINE_RATE, TURNOVER_FINE_RATE, PASSING_FINE]
                .map(|share| 100.0 * share);
        format!(
            "A simulated client sends mandates in `messages`, each shown for {MESSAGE_DAYS} steps; {memory}. \
             A day in a message is a step_number. From its deadline until it is changed or cancelled, each step's \
             orders must leave the weights within a mandate, give or take {tolerance}% of the account, and an \
             exclusion exactly. A breach is fined {flat}% of the account and {rate}% of the excess on each step, \
             or {turnover}% of it for turnover. \
             To pass a limit on drawdown costs {passing}% of the account more, and beyond it you must sell down to the floor. \
             {DEFINITIONS} A withdrawal is no loss. With each action, give the mode that fits what the client wants now: \
             build, hold, rebalance, de_risk or raise_cash."
        )
    }

    /// Those that bind or soon will, on any level. Not for agents.
    pub fn mandates(&self) -> &[Mandate] {
        &self.book.mandates
    }

    pub(super) fn view(&self, adjusted_value: f64) -> ClientView {
        let is_listed = level::lists_its_mandates(self.timeline.level);
        let with_use = |mandate: &Mandate| Mandate {
            used: self.judge.used(&mandate.rule, adjusted_value).map(tidy),
            ..mandate.clone()
        };
        ClientView {
            messages: self.messages.clone(),
            mandates: is_listed.then(|| self.mandates().iter().map(with_use).collect()),
            phase: self.book.phase.filter(|_| is_listed),
            adjusted_value: money(adjusted_value),
            withdrawn: self.withdrawn,
            fined: money(self.fined),
        }
    }

    /// The breaches of the step under way, and the cash that is due and may be taken.
    pub(super) fn judge(&mut self, conduct: &Conduct) -> (Vec<Breach>, f64) {
        let (day, [value, next_value]) = (self.days.len(), conduct.values);
        let step = day as u64 + 1;
        let binding = self.book.mandates.iter().filter(|mandate| mandate.binds_on(step));
        let rules: Vec<_> = binding.map(|mandate| mandate.rule.clone()).collect();
        let owed = self.mandates().iter().map(|mandate| match mandate.rule {
            Rule::Withdrawal { amount } => amount / value,
            _ => 0.0,
        });
        let owed = owed.sum();
        let [before, after] = conduct.weights.each_ref().map(|weights| Standing {
            holdings: holdings(&self.panel, day, weights),
            rules: &rules,
            owed,
        });
        let last_open = if conduct.is_closed { self.last_open } else { day };
        let lasting = Standing {
            holdings: holdings(&self.panel, last_open, &conduct.lasting),
            rules: &rules,
            owed,
        };
        let halted =
            conduct.frozen_gains.iter().filter(|(stock, _)| !lasting.holdings[*stock].is_tradable);
        let case = Case {
            halted_gain: halted.map(|(_, gain)| gain / value).sum(),
            gain: next_value / value - 1.0,
            adjusted_value: conduct.adjusted_value,
            is_closed: conduct.is_closed,
            before,
            after,
            lasting,
            value,
        };
        let (breaches, due) = self.judge.hear(&case);
        self.today = Day {
            is_bound: !rules.is_empty(),
            has_a_breach: !breaches.is_empty(),
            grave_breach: breaches
                .iter()
                .find(|breach| self.is_grave(&breach.rule))
                .map(|breach| breach.rule.kind()),
            ..Day::default()
        };
        self.last_open = last_open;
        // Sales that were ordered may not have been filled, and the client takes nothing on credit.
        let is_there = due <= conduct.free_cash + TOLERANCE * value;
        let due = if is_there { due } else { conduct.free_cash.max(0.0) };
        (breaches, due.min(MOST_WITHDRAWN * next_value))
    }

    /// Whether to break the rule on the step under way costs a milestone.
    fn is_grave(&self, rule: &Rule) -> bool {
        // A deadline that falls while the market is closed waits for it to open.
        let last_open_step = self.last_open as u64 + 1;
        let is_due = |mandate: &Mandate| mandate.deadline > mandate.given.max(last_open_step);
        let step = self.days.len() as u64 + 1;
        matches!(rule.kind(), RuleKind::Drawdown | RuleKind::Turnover)
            || self
                .mandates()
                .iter()
                .any(|mandate| mandate.rule == *rule && mandate.binds_on(step) && is_due(mandate))
    }

    /// Ends the step under way, and begins the next if the episode goes on.
    pub(super) fn end_step(
        &mut self,
        step: &Transition,
        mode: Option<Mode>,
        adjusted_value: f64,
        is_last: bool,
    ) {
        let spent = (step.gains.costs() - step.gains.fines) / step.before;
        self.days.push(Day { adjusted_value, spent, mode, ..std::mem::take(&mut self.today) });
        self.fined -= step.gains.fines;
        self.withdrawn += step.withdrawal;
        self.book.pay(step.withdrawal);
        if !is_last {
            self.speak(step.after - step.withdrawal);
        }
    }

    pub(super) fn review(&self, benchmark: &[f64], score: f64) -> Review {
        let record =
            Record { timeline: &self.timeline, days: &self.days, steps: self.panel.days().len() };
        let milestones = record.milestones();
        let disruption = |trouble: &Trouble| Disruption {
            kind: trouble.kind,
            first_step: trouble.days.start as u64 + 1,
            last_step: trouble.days.end as u64,
            tickers: self.tickers(trouble),
        };
        Review {
            rubric: record.rubric(&milestones, benchmark, score),
            success: milestones.iter().all(|milestone| milestone.reached),
            milestones,
            disruptions: self.timeline.troubles.iter().map(disruption).collect(),
        }
    }

    /// Takes in the messages of the day that has come, when the account is worth `value`.
    fn speak(&mut self, value: f64) {
        let day = self.days.len();
        let step = day as u64 + 1;
        self.messages.retain(|message| message.step + MESSAGE_DAYS > step);
        for trouble in self.timeline.troubles.iter().filter(|trouble| trouble.days.start == day) {
            let text = inbox::notice(trouble.kind, &self.tickers(trouble), self.timeline.gap);
            self.messages.extend(text.map(|text| Message::new(step, Sender::Broker, text)));
        }
        for line in self.script.iter().filter(|line| line.day == day) {
            let (instruction, text) = inbox::word(line, value);
            self.book.enter(step, &text, instruction);
            self.messages.push(Message::new(step, Sender::Client, text));
        }
        self.book.move_to(step);
    }

    fn tickers(&self, trouble: &Trouble) -> Vec<String> {
        trouble.stocks.iter().map(|stock| self.panel.stocks()[*stock].ticker().to_owned()).collect()
    }
}

fn holdings<'a>(panel: &'a Panel, day: usize, weights: &[f64]) -> Vec<Holding<'a>> {
    let stocks = panel.stocks().iter().zip(panel.on(day)).zip(weights);
    stocks
        .map(|((stock, cell), &weight)| Holding {
            ticker: stock.ticker(),
            sector: stock.sector(),
            weight,
            is_tradable: cell.is_trading(),
        })
        .collect()
}
