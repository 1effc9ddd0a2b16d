//! From entities to answers: how often each thing is mentioned, a copy of posts without their names, and their languages.
//!
//! This crate is a part of `jerga` and has no stable interface of its own.

mod aliases;
pub mod count;
mod error;
mod known_names;
mod languages;
pub mod mask;
mod spelling;
mod things;

pub use aliases::Aliases;
pub use error::Error;
pub use languages::{LanguageTagger, PostLanguages, Word};

/// Compiles a `pattern` that is written in this crate.
fn compiled(pattern: &str) -> regex::Regex {
    regex::Regex::new(pattern).expect("the pattern is valid")
}
