//! Trains jerga's models: recipes, the network on Burn, and the training loop.
//!
//! This crate is a part of `jerga` and has no stable interface of its own.

mod align;
mod cache;
mod data;
mod device;
mod equip;
mod error;
mod examples;
mod finetune;
mod hub;
mod inherit;
mod init;
mod network;
mod noise;
mod ops;
mod optimizer;
mod pieces;
mod plan;
mod pretrained;
mod recipe;
mod run;
mod schedule;
mod setup;
mod tables;

pub use cache::Cache;
pub use data::Data;
pub use device::Device;
pub use equip::{Chore, Workshop};
pub use error::Error;
pub use recipe::{Recipe, Setting};
pub use run::{EpochReport, Event, Outcome, Run};
pub use tables::{Coverage, load_table};
