//! Many episodes at once, with numbers for observations and for actions.

mod auction;
mod batch;
mod portfolio;
mod stock;
mod tables;

pub use self::auction::{AuctionLane, AuctionVectorEnv};
pub use self::batch::{Batch, Checkpoint, Member, Outputs, Place};
pub use self::portfolio::{PortfolioLane, PortfolioVectorEnv};
pub use self::stock::{Lane, VectorEnv};
