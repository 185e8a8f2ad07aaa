//! A moderator's memory of its last decisions in one episode.
//!
//! It is made from the observations up to today's, and so can know nothing later.

use std::collections::VecDeque;

use crate::account::Balance;
use crate::evidence::Placeholders;

/// One follows one episode.
#[derive(Clone, Debug, Default)]
pub struct DecisionMemory(VecDeque<(Balance, String)>);

impl DecisionMemory {
    /// Keeps `order` as it was sent, and forgets all but the last `most`.
    pub(crate) fn add(&mut self, balance: Balance, order: &impl ToString, most: usize) {
        if most > 0 {
            self.0.push_back((balance, order.to_string()));
            self.0.drain(..self.0.len().saturating_sub(most));
        }
    }

    /// `None` before the first decision.
    pub(crate) fn recall(&self, now: Balance) -> Option<Placeholders> {
        let afterwards = self.0.iter().skip(1).map(|(balance, _)| *balance).chain([now]);
        let lines: Vec<_> = self
            .0
            .iter()
            .zip(afterwards)
            .map(|((then, order), next)| line(order, *then, next, now))
            .collect();
        (!lines.is_empty()).then(|| placeholders(lines.join("\n")))
    }
}

pub(crate) fn placeholders(decisions: String) -> Placeholders {
    Placeholders::from([("decisions", decisions)])
}

fn line(order: &str, then: Balance, next: Balance, now: Balance) -> String {
    let change = |from: f64, to: f64| format!("{:+.2}%", 100.0 * (to / from - 1.0));
    let mut line = format!(
        "- Day {}: {order}. The account has since made {}",
        then.step,
        change(then.value, now.value)
    );
    if let (Some(then), Some(next), Some(now)) = (then.holding, next.holding, now.holding) {
        line += &format!(", and the stock {}", change(then.price, now.price));
        if next.shares != then.shares {
            let earned = (next.shares - then.shares) * now.price + next.cash - then.cash;
            line += &format!(". Against not trading, it has earned {earned:+.2} after costs");
        }
    }
    line + "."
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::account::Holding;

    fn balance(step: u64, cash: f64, shares: f64, price: f64) -> Balance {
        let holding = Some(Holding { cash, shares, price });
        Balance { step, total_steps: 9, value: cash + shares * price, holding }
    }

    #[test]
    fn a_trade_has_earned_what_it_changed() {
        let mut memory = DecisionMemory::default();
        assert_eq!(memory.recall(balance(1, 1000.0, 0.0, 10.0)), None);
        memory.add(balance(1, 1000.0, 0.0, 10.0), &"forgotten", 3);
        memory.add(balance(2, 1000.0, 0.0, 10.0), &"buy(50)", 3);
        memory.add(balance(3, 499.0, 50.0, 11.0), &"sell(20)", 3);
        memory.add(balance(4, 718.5, 30.0, 9.0), &"hold(0)", 3);
        assert_eq!(
            memory.recall(balance(5, 718.5, 30.0, 12.0)).unwrap()["decisions"],
            "- Day 2: buy(50). The account has since made +7.85%, and the stock +20.00%. \
             Against not trading, it has earned +99.00 after costs.\n\
             - Day 3: sell(20). The account has since made +2.81%, and the stock +9.09%. \
             Against not trading, it has earned -20.50 after costs.\n\
             - Day 4: hold(0). The account has since made +9.10%, and the stock +33.33%."
        );
    }
}
