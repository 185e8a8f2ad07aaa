//! The wire types of a portfolio's client: its mandates, the words that they come in, and the rubric.

mod book;
mod phase;
mod phrases;
mod report;
mod rule;
mod text;
mod view;

pub use self::book::{Book, Instruction, Mandate};
pub use self::phase::{MandateLevel, Mode, Phase};
pub use self::report::{
    Breach, ClientReport, Disruption, DisruptionKind, Milestone, Review, Rubric,
};
pub use self::rule::{DEFINITIONS, Rule, RuleKind, TURNOVER_DAYS, opened};
pub use self::text::{read_instruction, write_instruction};
pub use self::view::{ClientView, Message, Sender};
