//! The forward pass for tagging, from text to entities. It compiles no training framework.
//!
//! This crate is a part of `jerga` and has no stable interface of its own.

mod cascade;
mod decode;
mod ensemble;
mod familiarity;
mod layers;
mod network;
mod overrides;
mod predictor;
mod repeats;
mod window;
mod word_cache;
mod word_vectors;
mod workers;

pub use decode::TagPair;
pub use familiarity::Familiarity;
pub use overrides::Overrides;
pub use predictor::{Attention, Post, Predictor, UnknownType};
pub use window::WINDOW;

/// The most tokens that go through a network at once.
const BATCH_TOKENS: usize = 1024;
