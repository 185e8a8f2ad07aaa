use std::sync::Arc;

use stocker_schema::{Fill, Order, Side, TradeAction};

use crate::costs::{Costs, Quote};
use crate::ledger::{Execution, Ledger};
use crate::reward::{Reward, Rewarder};
use crate::scenario::Scenario;
use crate::score::{Bounds, best_plan};

/// The terms of an episode.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rules {
    pub starting_cash: f64,
    pub costs: Costs,
    pub fill: Fill,
    pub drawdown_weight: f64,
}

/// The record of one step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transition {
    /// As asked; a target weight, as the order that it became.
    pub order: Order,
    pub filled: Order,
    pub rejected: bool,
    /// The filled shares at their quoted price.
    pub traded_value: f64,
    /// Fees and slippage, in cash.
    pub costs: f64,
    /// At the close of the fill's bar, after the order.
    pub value_after_fill: f64,
    pub reward: Reward,
}

/// An account trading through a scenario: the arithmetic of the environment, without its messages.
#[derive(Clone, Debug)]
pub struct Episode {
    scenario: Arc<Scenario>,
    rules: Rules,
    ledger: Ledger,
    rewarder: Rewarder,
    steps_taken: usize,
    /// The scenario's, at the current close. A step reads it many times, and looks it up once.
    quote: Quote,
}

impl Episode {
    pub(crate) fn new(scenario: Arc<Scenario>, rules: Rules) -> Self {
        let ledger = Ledger::new(rules.starting_cash);
        let rewarder = Rewarder::new(rules.starting_cash, rules.drawdown_weight);
        Self { quote: scenario.close_quote(0), scenario, rules, ledger, rewarder, steps_taken: 0 }
    }

    pub(crate) fn restarted(&self) -> Self {
        Self::new(Arc::clone(&self.scenario), self.rules)
    }

    #[inline]
    pub fn scenario(&self) -> &Arc<Scenario> {
        &self.scenario
    }

    pub fn rules(&self) -> Rules {
        self.rules
    }

    #[inline]
    pub fn steps_taken(&self) -> usize {
        self.steps_taken
    }

    #[inline]
    pub fn done(&self) -> bool {
        self.steps_taken == self.scenario.steps()
    }

    /// The step whose bar is on show; the last one once the episode is done.
    #[inline]
    pub fn current_bar(&self) -> usize {
        self.steps_taken.min(self.scenario.steps() - 1)
    }

    #[inline]
    pub fn cash(&self) -> f64 {
        self.ledger.cash()
    }

    pub fn position(&self) -> u64 {
        self.ledger.position()
    }

    /// At the current close.
    #[inline]
    pub fn value(&self) -> f64 {
        self.ledger.value(self.quote.price)
    }

    /// The close that the agent sees.
    pub fn price(&self) -> f64 {
        self.quote.price
    }

    pub fn max_buy(&self) -> u64 {
        self.ledger.max_buy(self.quote, self.rules.costs)
    }

    /// Takes one step; `None` if the episode is done.
    #[inline(always)] // A caller then pays only for the parts of the record that it reads.
    pub fn advance(&mut self, action: TradeAction) -> Option<Transition> {
        if self.done() {
            return None;
        }
        let before = self.value();
        let order = self.order_for(action, before);
        let execution = self.execute(order);
        let value_at_this_close = self.value();
        self.steps_taken += 1;
        self.quote = self.scenario.close_quote(self.steps_taken);
        let after = self.value();
        Some(Transition {
            order,
            filled: execution.filled,
            rejected: execution.rejected,
            traded_value: execution.value,
            costs: execution.fee + execution.slippage,
            value_after_fill: match self.rules.fill {
                Fill::Close => value_at_this_close,
                Fill::NextOpen => after,
            },
            reward: self.rewarder.reward(before, after, &execution),
        })
    }

    /// This account in `count` ways that a simulated market could go on, each good for `steps` more
    /// steps or to the episode's end. A real market has only its own future. Not for an agent.
    pub fn futures(&self, count: usize, steps: usize) -> Vec<Self> {
        let Some(futures) = self.scenario.futures(self.current_bar(), steps) else {
            return vec![self.clone()];
        };
        let steps_taken = usize::from(self.done());
        let enter = |future: Scenario| {
            let quote = future.close_quote(steps_taken);
            Self { scenario: Arc::new(future), steps_taken, quote, ..*self }
        };
        futures.take(count).map(enter).collect()
    }

    /// These read the whole episode's prices, so they are not for an agent before its end.
    pub fn bounds(&self) -> Bounds {
        let Rules { starting_cash, costs, .. } = self.rules;
        Bounds::hindsight(self.fills(), self.scenario.close(usize::MAX), starting_cash, costs)
    }

    /// For each step, whether the best trader is in the stock after it. Not for an agent either.
    pub fn hindsight_plan(&self) -> Vec<bool> {
        let mut plan = best_plan(self.fills(), self.scenario.close(usize::MAX), self.rules.costs);
        // A last order that would be void may as well leave things as they are.
        plan.resize(self.scenario.steps(), plan.last().copied().unwrap_or(false));
        plan
    }

    fn fills(&self) -> impl DoubleEndedIterator<Item = Quote> {
        (0..self.scenario.steps())
            .filter_map(|step| self.scenario.fill_quote(step, self.rules.fill))
    }

    /// `None` until the episode is done.
    pub fn score(&self) -> Option<f64> {
        self.done().then(|| self.bounds().score(libm::log(self.value() / self.rules.starting_cash)))
    }

    #[inline]
    fn order_for(&self, action: TradeAction, value: f64) -> Order {
        let quote = self.quote;
        match action {
            TradeAction::Order(order) => order,
            TradeAction::Weight { target_weight } => {
                let order =
                    Order::toward_weight(target_weight, value, quote.price, self.position());
                // The search for the largest buy is the slowest part of a step, and seldom needed.
                let is_unaffordable = order.side == Side::Buy
                    && !self.ledger.affords(order.quantity, quote, self.rules.costs);
                order.capped(
                    if is_unaffordable { self.max_buy() } else { u64::MAX },
                    self.position(),
                )
            }
        }
    }

    #[inline(always)]
    fn execute(&mut self, mut order: Order) -> Execution {
        let Rules { costs, fill, .. } = self.rules;
        if fill == Fill::Close {
            return self.ledger.execute(order, self.quote, costs);
        }
        let Some(quote) = self.scenario.fill_quote(self.steps_taken, fill) else {
            return Execution::default();
        };
        // Nobody knows the open in advance, so a buy that it makes unaffordable is cut, not punished.
        if order.side == Side::Buy {
            order.quantity = order.quantity.min(self.ledger.max_buy(quote, costs));
        }
        self.ledger.execute(order, quote, costs)
    }
}
