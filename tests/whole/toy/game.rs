//! A toy game: sell ten apples at prices that the seed draws. It ends when they are gone.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stocker_env::{Account, EnvError, Game, ListedTask, Progress, Setup};
use stocker_schema::{Invalid, Protocol, StepFacts};

#[derive(Clone, Debug, PartialEq)]
pub struct Apples {
    seed: u64,
    days: u64,
    day: u64,
    apples: u64,
    cash: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sale {
    pub sell: u64,
}

impl From<u64> for Sale {
    fn from(sell: u64) -> Self {
        Self { sell }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stall {
    pub step_number: u64,
    pub price: f64,
}

impl Protocol for Apples {
    type Action = Sale;
    type Move = u64;
    type Observation = Stall;
    type Info = StepFacts<u64>;
    type Position = u64;
    type Vote = stocker_schema::SpecialistVote;

    fn step_number(stall: &Stall) -> u64 {
        stall.step_number
    }

    fn facts(info: &StepFacts<u64>) -> StepFacts<u64> {
        info.clone()
    }
}

impl Game for Apples {
    type Protocol = Self;
    const NAME: &'static str = "apples";
    const TASKS: &'static [ListedTask] = &[ListedTask { id: "apples", simulated: true, steps: 4 }];

    fn open(setup: &mut Setup<'_>) -> Result<Self, EnvError> {
        Ok(Self {
            seed: setup.seed.number(),
            days: setup.steps as u64,
            day: 0,
            apples: 10,
            cash: 50.0,
        })
    }

    fn observe(&self) -> Stall {
        let step_number = self.day + u64::from(!self.progress().done);
        Stall { step_number, price: (1 + (self.seed % 3 + step_number) % 3) as f64 }
    }

    fn advance(&mut self, Sale { sell }: Sale) -> Result<(f64, StepFacts<u64>), Invalid> {
        let too_many = || Invalid::field("sell", "must be at most the apples left", sell);
        let earned = self.observe().price * sell as f64;
        self.apples = self.apples.checked_sub(sell).ok_or_else(too_many)?;
        (self.cash, self.day) = (self.cash + earned, self.day + 1);
        let score = self.progress().done.then_some(self.cash / 100.0);
        Ok((earned, StepFacts { played: sell, traded: sell > 0, value: self.cash, score }))
    }

    fn idle_action() -> Sale {
        Sale { sell: 0 }
    }

    fn progress(&self) -> Progress {
        let done = self.day == self.days || self.apples == 0;
        Progress { steps_taken: self.day, total_steps: self.days, done }
    }

    fn account(&self) -> Account<u64> {
        Account { cash: self.cash, position: self.apples, value: self.cash }
    }
}
