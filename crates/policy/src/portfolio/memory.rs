//! What an agent can know of its client's mandates, from its observations alone.

use std::borrow::Cow;
use std::collections::VecDeque;

use stocker_schema::mandate::{
    Book, ClientView, Mandate, Rule, RuleKind, Sender, TURNOVER_DAYS, opened, read_instruction,
};
use stocker_schema::portfolio::{Asset, PortfolioObservation};

/// One memory follows one episode, and must be shown each of its steps once.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    book: Book,
    withdrawn: f64,
    /// Of the adjusted value, while a limit on drawdown binds.
    peak: Option<f64>,
    /// What each of the last steps opened, while a limit on turnover binds.
    purchases: VecDeque<f64>,
    /// While that limit binds: each stock's shares at the step before, and what one of them weighed.
    held: Vec<(f64, f64)>,
}

impl Memory {
    /// The observation with its mandates and its phase listed, as the easy levels list them.
    pub fn recall<'a>(&mut self, seen: &'a PortfolioObservation) -> Cow<'a, PortfolioObservation> {
        let Some(client) = seen.client.as_ref().filter(|client| client.mandates.is_none()) else {
            return Cow::Borrowed(seen);
        };
        self.read_messages(seen, client);
        self.follow_the_account(seen, client.adjusted_value);
        let with_use = |mandate: &Mandate| {
            let used = match mandate.rule {
                Rule::Drawdown { .. } => {
                    Some(self.peak.map_or(0.0, |peak| 1.0 - client.adjusted_value / peak))
                }
                Rule::Turnover { .. } => Some(self.purchases.iter().sum::<f64>() + 0.0),
                _ => None,
            };
            Mandate { used, ..mandate.clone() }
        };
        let mandates = Some(self.book.mandates.iter().map(with_use).collect());
        let client = Some(ClientView { mandates, phase: self.book.phase, ..client.clone() });
        Cow::Owned(PortfolioObservation { client, ..seen.clone() })
    }

    fn read_messages(&mut self, seen: &PortfolioObservation, client: &ClientView) {
        let step = seen.step_number;
        self.book.pay(client.withdrawn - std::mem::replace(&mut self.withdrawn, client.withdrawn));
        for message in &client.messages {
            if (message.step, message.sender) == (step, Sender::Client) {
                let sectors = seen.assets.iter().filter_map(|asset| asset.sector.as_deref());
                let names: Vec<_> = seen.assets.iter().map(Asset::ticker).chain(sectors).collect();
                if let Some(instruction) = read_instruction(&message.text, step, &names) {
                    self.book.enter(step, &message.text, instruction);
                }
            }
        }
        self.book.move_to(step);
    }

    /// It knows nothing of what the client excuses, and so errs on the safe side.
    fn follow_the_account(&mut self, seen: &PortfolioObservation, adjusted_value: f64) {
        let binds = |kind| {
            let mut mandates = self.book.mandates.iter();
            mandates
                .any(|mandate| mandate.rule.kind() == kind && mandate.binds_on(seen.step_number))
        };
        self.peak = binds(RuleKind::Drawdown).then(|| self.peak.unwrap_or(0.0).max(adjusted_value));
        if !binds(RuleKind::Turnover) {
            self.purchases.clear();
            self.held.clear();
            return;
        }
        let bought = self
            .held
            .iter()
            .zip(&seen.assets)
            .map(|((shares, weight), asset)| weight * opened(*shares, asset.position));
        self.purchases.push_back(bought.sum());
        if self.purchases.len() == TURNOVER_DAYS {
            self.purchases.pop_front();
        }
        self.held = seen
            .assets
            .iter()
            .map(|asset| (asset.position, asset.price() / seen.portfolio_value))
            .collect();
    }
}
