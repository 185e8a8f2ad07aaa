//! The auction, through the binaries. The exchange and the robots are tested in their own crate.

mod evaluation;
mod experiments;
mod inference;
mod transports;
