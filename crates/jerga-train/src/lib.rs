//! Trains jerga's models: recipes, the network on Burn, and the training loop.
//!
//! This crate is a part of `jerga` and has no stable interface of its own.

mod align;
mod data;
mod error;
mod examples;
mod inherit;
mod init;
mod network;
mod ops;
mod optimizer;
mod plan;
mod recipe;
mod run;
mod schedule;
mod setup;
mod tables;

pub use data::Data;
pub use error::Error;
pub use recipe::{Recipe, Setting};
pub use run::{EpochReport, Event, Outcome, Run};
pub use tables::{Coverage, load_table};
