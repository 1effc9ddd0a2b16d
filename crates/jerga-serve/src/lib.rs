//! The HTTP service behind `jerga serve`.
//!
//! This crate is a part of `jerga` and has no stable interface of its own. The routes are promised.

mod backlog;
mod guard;
mod metrics;
mod queue;
mod refusal;
mod routes;
mod server;
mod service;
mod settings;

pub use server::serve;
pub use settings::{Event, Limit, LoadError, Settings};
