//! Many episodes at once, with numbers for observations and target weights for actions.

mod batch;
mod portfolio;
mod stock;
mod tables;

pub use self::batch::{Batch, Checkpoint, Member, Outputs, Place};
pub use self::portfolio::{PortfolioLane, PortfolioVectorEnv};
pub use self::stock::{Lane, VectorEnv};
