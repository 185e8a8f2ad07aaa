//! The weights that a step's orders come to, at the close that the agent saw.

use stocker_schema::Fill;

use super::Episode;
use crate::games::portfolio::broker::Request;

impl Episode {
    /// As they are ordered, since the fills depend on prices that are yet to come. `None` if orders
    /// fill at the close.
    pub fn weights_for_the_open(&self, request: Request<'_>) -> Option<Vec<f64>> {
        if self.terms.fill == Fill::Close {
            return None;
        }
        let (cells, mut weights): (_, Vec<_>) =
            (self.panel.on(self.day()), self.weights().collect());
        let most = self.terms.max_leverage.max(self.leverage());
        match request {
            Request::Weights(asked) => {
                let tradable =
                    weights.iter_mut().zip(asked).zip(cells).filter(|(_, cell)| cell.is_trading());
                tradable.for_each(|((weight, asked), _)| *weight = *asked);
            }
            Request::Orders(orders) => {
                for &(stock, shares) in
                    orders.iter().filter(|(stock, _)| cells[*stock].is_trading())
                {
                    weights[stock] = (weights[stock] + shares * cells[stock].close / self.value())
                        .clamp(-most, most);
                }
            }
        }
        Some(weights)
    }

    /// As the latest step filled them, if it began with the weights `held`.
    pub fn weights_as_filled(&self, held: &[f64]) -> Vec<f64> {
        let (cells, mut weights) =
            (self.panel.on(self.steps_taken.saturating_sub(1)), held.to_vec());
        for trade in &self.latest.trades {
            weights[trade.stock] += trade.filled * cells[trade.stock].close / self.latest.before;
        }
        weights
    }
}
