//! What a search for prompts tries a council on, and what comes of each try.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::json;
use stocker_council::{Council, Exchange, Prompts, listening};
use stocker_env::{
    Auction, Catalog, ChartData, Game, PlannedEpisode, Portfolio, Stock, StockerEnv, Task,
};
use stocker_policy::RuleModerator;
use stocker_rollout::{
    CouncilGame, Environment, EpisodeRecord, Local, RolloutError, Seated, rollout,
};
use stocker_schema::{Order, ResetOptions, Side};

use crate::examples::{Example, Recipe, Sampler, Votes};

#[derive(Debug)]
pub enum Case {
    /// One day of one stock, which the judge scores.
    Decision(Box<Example>, ChartData),
    /// Its score is the sum of its rewards. It is for what one day cannot show.
    Episode(Box<PlannedEpisode>),
}

#[derive(Debug, Default, Serialize)]
pub struct Outcome {
    pub score: f64,
    pub abstentions: usize,
    /// The moderator gave at least one readable answer.
    pub answered: bool,
    /// What the council did and what that was worth, in words. It tells the future.
    pub feedback: String,
    /// By role: its longest question, which is the one that holds a debate or a memory.
    pub exchanges: BTreeMap<&'static str, Heard>,
    /// The better of the council's own answer and the rule moderator's, if that paid off.
    pub paid_off: Option<GoodAnswer>,
}

#[derive(Debug, Default, Serialize)]
pub struct Heard {
    pub question: String,
    pub reply: String,
}

#[derive(Debug, Serialize)]
pub struct GoodAnswer {
    pub side: Side,
    pub reply: String,
    pub score: f64,
}

impl Case {
    pub async fn decisions(
        catalog: &Arc<Catalog>,
        recipe: &Recipe,
    ) -> Result<Vec<Self>, RolloutError> {
        let prompts =
            Prompts::load(None).map_err(|error| RolloutError::Other(error.to_string()))?;
        let sampler = Sampler { catalog: Arc::clone(catalog), prompts, votes: Votes::Rules };
        let examples = sampler.examples_with(recipe, StockerEnv::chart).await?;
        Ok(examples
            .into_iter()
            .map(|(example, chart)| Self::Decision(Box::new(example), chart))
            .collect())
    }

    pub fn episodes(catalog: &Catalog, recipe: &Recipe) -> Result<Vec<Self>, RolloutError> {
        (0..recipe.count as u64)
            .map(|number| recipe.episode(catalog.games(), number).map(Box::new).map(Self::Episode))
            .collect()
    }

    /// The most steps that it has, and how many stocks are voted on at each.
    pub async fn size(&self, catalog: &Arc<Catalog>) -> Result<(u64, usize), RolloutError> {
        let Self::Episode(planned) = self else { return Ok((1, 1)) };
        let PlannedEpisode { options, task, .. } = &**planned;
        let catalog = Arc::clone(catalog);
        Ok(match task.map(Task::game) {
            Some(Portfolio::NAME) => {
                let reset = Local::<Portfolio>::new(catalog).reset(options).await?;
                (reset.info.total_steps, reset.observation.assets.len())
            }
            Some(Auction::NAME) => {
                (Local::<Auction>::new(catalog).reset(options).await?.info.total_steps, 0)
            }
            _ => (Local::<Stock>::new(catalog).reset(options).await?.info.total_steps, 1),
        })
    }

    pub async fn put_to(
        &self,
        council: &Council,
        catalog: &Arc<Catalog>,
    ) -> Result<Outcome, RolloutError> {
        let exchanges = Arc::new(Mutex::new(BTreeMap::<_, Heard>::new()));
        let heard = Arc::clone(&exchanges);
        let keep = move |Exchange { role, prompt, reply, .. }: Exchange<'_>| {
            let mut heard = heard.lock();
            let longest = heard.entry(role.as_str()).or_default();
            if prompt.user.len() > longest.question.len() {
                let reply = reply.map_or_else(|why| format!("(no answer: {why})"), str::to_owned);
                *longest = Heard { question: prompt.user.clone(), reply };
            }
        };
        let tried = async {
            match self {
                Self::Decision(example, chart) => decide(council, example, chart).await,
                Self::Episode(planned) => match planned.task.map(Task::game) {
                    Some(Portfolio::NAME) => {
                        play::<Portfolio>(council, catalog, &planned.options).await
                    }
                    Some(Auction::NAME) => {
                        play::<Auction>(council, catalog, &planned.options).await
                    }
                    _ => play::<Stock>(council, catalog, &planned.options).await,
                },
            }
        };
        let outcome = listening(keep, tried).await?;
        Ok(Outcome { exchanges: std::mem::take(&mut *exchanges.lock()), ..outcome })
    }
}

async fn decide(
    council: &Council,
    example: &Example,
    chart: &ChartData,
) -> Result<Outcome, RolloutError> {
    let Example { observation: seen, judge, .. } = example;
    let png = council.wants_chart().then(|| stocker_chart::render(&chart.ticker, &chart.bars));
    let decision = council.decide(seen, png.transpose()?.as_deref()).await?;
    let worth = |order: Order| judge.reward(&json!(order).to_string()).total();
    // An abstention is played as a hold, and must not be a safe way out.
    let score = if decision.abstained { judge.reward("").total() } else { worth(decision.action) };
    let others = [Order::buy(seen.max_buy), Order::sell(seen.position)]
        .into_iter()
        .filter(|order| order.quantity > 0);
    let others: Vec<_> = others.map(|order| format!("{order} {:+.4}", worth(order))).collect();
    let did = match decision.abstained {
        true => "The trader gave no readable order".to_owned(),
        false => format!("The order was {}", decision.action),
    };
    let good_answer = |(order, rationale): (Order, String)| {
        let reply = council.answer_form().write(order, &rationale, seen);
        let score = judge.reward(&reply).total();
        (score > 0.0 && order != Order::HOLD).then_some(GoodAnswer {
            side: order.side,
            reply,
            score,
        })
    };
    let answers = [
        RuleModerator::default().decide(&decision.votes, seen),
        (decision.action, decision.rationale.clone()),
    ];
    Ok(Outcome {
        score,
        abstentions: decision.abstentions(),
        answered: !decision.abstained,
        feedback: format!(
            "{did}, which scored {score:+.4}. A hold would have scored 0, {}.",
            others.join(", ")
        ),
        paid_off: answers
            .into_iter()
            .filter_map(good_answer)
            .max_by(|a, b| a.score.total_cmp(&b.score)),
        ..Outcome::default()
    })
}

async fn play<G: CouncilGame>(
    council: &Council,
    catalog: &Arc<Catalog>,
    options: &ResetOptions,
) -> Result<Outcome, RolloutError> {
    let (options, mut env) =
        (G::options_for(council, options), Local::<G>::new(Arc::clone(catalog)));
    let mut record = EpisodeRecord::new(&options);
    rollout(&mut env, &mut Seated::<G>::new(council), &options, &mut record).await?;
    let (score, abstentions) = (record.total_reward(), record.abstentions());
    let feedback = format!(
        "This was one step of an episode of {}, with {} trades and {abstentions} unreadable answers, which scored {score:+.4}.",
        record.steps.len(),
        record.trades(),
    );
    let answered =
        record.steps.iter().flat_map(|step| &step.council).any(|decision| !decision.abstained);
    Ok(Outcome { score, abstentions, answered, feedback, ..Outcome::default() })
}
