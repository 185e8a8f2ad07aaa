//! The portfolio game beyond its account, which the tests of `stocker-env` hold.

mod council;
mod evaluation;
mod simulation;
mod transports;
