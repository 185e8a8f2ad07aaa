//! The parts of a step that only an episode with a client has.

use stocker_schema::Fill;
use stocker_schema::mandate::Mode;

use super::Episode;
use crate::games::portfolio::broker::{Broker, Request};
use crate::games::portfolio::client::Conduct;

/// What a client's mandates need to know of the account before a step.
pub(super) struct Watched {
    held: Vec<f64>,
    ordered: Option<Vec<f64>>,
    /// Each stock that cannot be traded, with its contribution.
    frozen: Vec<(usize, f64)>,
}

impl Episode {
    pub(super) fn watch(&self, request: Request<'_>) -> Watched {
        let cells = self.panel.on(self.day()).iter().zip(self.contributions()).enumerate();
        let frozen = cells.filter(|(_, (cell, _))| !cell.is_trading());
        Watched {
            held: self.weights().collect(),
            ordered: self.weights_for_the_open(request),
            frozen: frozen.map(|(stock, (_, contribution))| (stock, contribution)).collect(),
        }
    }

    /// Fines the step's breaches, and returns the cash that the client may take.
    pub(super) fn check_mandates(&mut self, Watched { held, ordered, frozen }: &Watched) -> f64 {
        let most = self.terms.max_leverage.max(held.iter().map(|weight| weight.abs()).sum());
        // Orders that could never have been paid for are judged by what came of them.
        let fits = |weights: &Vec<f64>| {
            weights.iter().map(|weight| weight.abs()).sum::<f64>() <= 1.001 * most
        };

        let after = ordered.clone().filter(fits).unwrap_or_else(|| self.weights_as_filled(held));
        let cells = self.panel.on(self.day());
        let gain = |&(stock, before): &(usize, f64)| {
            (stock, self.ledger.contribution(stock, cells[stock].close) - before)
        };
        let lasting = self.positions().iter().zip(self.panel.on(self.day() - 1));
        let lasting = lasting.map(|(shares, cell)| shares * cell.close / self.latest.before);
        let conduct = Conduct {
            weights: [held.clone(), after],
            lasting: lasting.collect(),
            adjusted_value: self.latest.before / self.kept,
            values: [self.latest.before, self.value()],
            frozen_gains: frozen.iter().map(gain).collect(),
            free_cash: self.ledger.cash() - self.exposure.short,
            is_closed: self.panel.is_closed_on(self.day() - 1)
                || ordered.is_some() && self.panel.is_closed_on(self.day()),
        };
        let Some(client) = &mut self.client else { return 0.0 };
        let (breaches, due) = client.judge(&conduct);
        let fines: f64 = breaches.iter().map(|breach| breach.fine).sum();
        self.ledger.credit(-fines);
        (self.latest.breaches, self.latest.gains.fines) = (breaches, 0.0 - fines);
        due
    }

    /// Pays the withdrawal that is `due`, after the step's reward has been settled.
    pub(super) fn report_to_client(&mut self, due: f64, mode: Option<Mode>) {
        if self.client.is_none() {
            return;
        }
        let (adjusted_value, is_last) = (self.adjusted_value(), self.done());
        // The fines may have left less than was due.
        if !self.is_ruined && due < self.value() {
            self.kept *= 1.0 - due / self.value();
            self.ledger.credit(-due);
            self.latest.withdrawal = due;
        }
        if let Some(client) = &mut self.client {
            client.end_step(&self.latest, mode, adjusted_value, is_last);
        }
    }

    pub(super) fn buy_in(&mut self) {
        let Self { panel, terms, ledger, latest, .. } = self;
        let cells = panel.on(self.steps_taken);
        let held = ledger.positions().iter().zip(cells).enumerate();
        let recalled = held
            .filter(|(_, (shares, cell))| **shares < 0.0 && cell.is_recalled && cell.is_trading());
        let orders: Vec<_> = recalled.map(|(stock, (shares, _))| (stock, -shares)).collect();
        if orders.is_empty() {
            return;
        }
        let (exposure, trades) = (self.exposure, &mut latest.bought_in);
        Broker { terms, ledger, cells, fill: Fill::Close, exposure, trades }.execute(
            Request::Orders(&orders),
            cells,
            false,
        );
        self.mark();
    }
}
