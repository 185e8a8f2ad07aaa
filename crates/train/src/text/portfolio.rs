use stocker_council::{Unreadable, plain_name, quoted, read_allocation};
use stocker_policy::portfolio::Memory;
use stocker_schema::mandate::{
    ClientView, DEFINITIONS, Mandate, Mode, Rule, Sender, TURNOVER_DAYS,
};
use stocker_schema::portfolio::{Asset, PortfolioAction, PortfolioObservation, PortfolioProtocol};

use super::market::{FIGURES, Texts, change, figures};
use super::{GameText, bare_words};

#[derive(Debug, Default)]
pub(super) struct PortfolioText {
    texts: Texts,
    /// Of the client's messages, for a step that stands alone.
    memory: Memory,
    /// The phase and the mandates, as they were last shown.
    mandates: Vec<String>,
    has_begun: bool,
}

impl GameText for PortfolioText {
    type Protocol = PortfolioProtocol;

    fn instructions(seen: &PortfolioObservation) -> String {
        let sides =
            if seen.terms.shorts { "long or short (a negative weight)" } else { "long only" };
        let mut lines = vec![
            format!(
                "You manage a portfolio, {sides}, to end with the most money. Every trade costs a \
                 fee. The weights, ignoring their signs, may add up to {} at most.",
                seen.terms.max_leverage
            ),
            "Each day shows each stock's weight, and its changes in percent over 1, 5 and 20 days."
                .to_owned(),
        ];
        if seen.assets.iter().any(|asset| asset.view().is_some()) {
            lines.push(FIGURES.to_owned());
        }
        let answer = "Answer with JSON that has one weight for each stock, in their order";
        lines.push(match seen.client {
            None => format!(
                "{answer}: {{\"target_weights\": [0.2, ...]}}. To trade nothing, answer \
                 {{\"orders\": []}}."
            ),
            Some(_) => format!(
                "Your client fines you for each day on which your weights break a mandate. \
                 {DEFINITIONS}\n\
                 {answer}, and the mode that the client wants ({}): \
                 {{\"mode\": \"build\", \"target_weights\": [0.2, ...]}}. To trade nothing, give \
                 only the mode.",
                Mode::ALL.map(Mode::as_str).join(", ")
            ),
        });
        lines.join("\n")
    }

    fn show(&mut self, seen: &PortfolioObservation, stands_alone: bool) -> String {
        let recalled;
        let seen = if stands_alone {
            (self.texts, self.mandates, self.has_begun) = Default::default();
            recalled = self.memory.recall(seen);
            &recalled
        } else {
            seen
        };
        let (step, steps, worth) = (seen.step_number, seen.total_steps, seen.portfolio_value);
        let mut lines = vec![format!("Day {step} of {steps}. Worth {worth:.0}.")];
        if let Some(client) = &seen.client {
            if !stands_alone {
                lines.extend(self.news_of(client, step));
            }
            let mandates = standing(client, seen);
            if mandates != self.mandates {
                lines.extend(mandates.iter().cloned());
                self.mandates = mandates;
            }
        }
        for asset in &seen.assets {
            lines.push(self.row(asset));
            lines.extend(asset.view().into_iter().flat_map(|view| self.texts.new_in(view)));
        }
        self.has_begun = true;
        lines.join("\n")
    }

    fn read(reply: &str, seen: &PortfolioObservation) -> Result<PortfolioAction, Unreadable> {
        if bare_words(reply) == ["hold"] {
            return Ok(PortfolioAction::HOLD);
        }
        Ok(read_allocation(reply, seen)?.0)
    }
}

impl PortfolioText {
    fn news_of(&self, client: &ClientView, step: u64) -> Vec<String> {
        let new = client.messages.iter().filter(|one| one.step == step || !self.has_begun);
        let messages = new.map(|message| {
            let sender = if message.sender == Sender::Client { "Client" } else { "Broker" };
            format!("{sender}: {}", quoted(&message.text))
        });
        let fined = (client.fined > 0.0).then(|| format!("Fined {:.0} so far.", client.fined));
        fined.into_iter().chain(messages).collect()
    }

    fn row(&self, asset: &Asset) -> String {
        let sector = asset.sector.as_deref().filter(|_| !self.has_begun);
        let sector = sector.map(|sector| format!(" ({})", plain_name(sector))).unwrap_or_default();
        let changes = [asset.return_1d, asset.return_5d, asset.return_20d].map(change).join(" ");
        let troubles = [
            (!asset.tradable, "cannot be traded"),
            (asset.recalled, "cannot be sold short"),
            (asset.stale, "its data is old"),
        ];
        let troubles = troubles.into_iter().filter(|(holds, _)| *holds).map(|(_, words)| words);
        let notes = asset.view().map(figures).into_iter().chain(troubles.map(str::to_owned));
        let notes: String = notes.map(|note| format!("; {note}")).collect();
        format!("{}{sector} {:.3} {changes}{notes}", plain_name(asset.ticker()), asset.weight)
    }
}

/// The phase and the mandates, on the levels that list them.
fn standing(client: &ClientView, seen: &PortfolioObservation) -> Vec<String> {
    let phase = client.phase.map(|phase| format!("Phase: {}.", phase.as_str().replace('_', " ")));
    let mandates = client.mandates.as_ref().map(|mandates| {
        let each: Vec<_> = mandates.iter().map(|mandate| in_short(mandate, seen)).collect();
        format!("Mandates: {}.", if each.is_empty() { "none".to_owned() } else { each.join("; ") })
    });
    phase.into_iter().chain(mandates).collect()
}

fn in_short(mandate: &Mandate, seen: &PortfolioObservation) -> String {
    let mut words = match &mandate.rule {
        Rule::StockCap { ticker: name, max_weight }
        | Rule::SectorCap { sector: name, max_weight } => {
            format!("at most {max_weight} in {}", plain_name(name))
        }
        Rule::PositionCap { max_weight } => format!("at most {max_weight} in each stock"),
        Rule::Floor { min_weight } => format!("at least {min_weight} net in stocks"),
        Rule::Exclusion { ticker } => format!("nothing in {}", plain_name(ticker)),
        Rule::NoShorts => "no shorts".to_owned(),
        Rule::Withdrawal { amount } => format!("{amount:.0} in cash to withdraw"),
        Rule::Drawdown { max_drawdown } => format!("a drawdown of at most {max_drawdown}"),
        Rule::Turnover { max_turnover } => {
            format!("open at most {max_turnover} in any {TURNOVER_DAYS} days")
        }
    };
    if mandate.deadline > seen.step_number {
        words += &format!(" from day {}", mandate.deadline);
    }
    words.extend(mandate.until.map(|until| format!(" until day {until}")));
    words.extend(mandate.used.map(|used| format!(" ({used:.3} used)")));
    words
}
