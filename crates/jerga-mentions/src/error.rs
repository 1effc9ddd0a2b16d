//! Why posts could not be counted, masked or told apart by language.

use jerga_corpus::{Place, list, quote};

/// Its message names no flag.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] jerga_corpus::Error),
    #[error("a temporary file: {0}")]
    Temporary(#[from] std::io::Error),
    #[error("{place}: this post has no field {}; {}", quote(name), fields(has))]
    NoField { place: Place, name: String, has: Vec<String> },
    #[error("{place}: this post has no field with a usual name for a date; {}", fields(has))]
    NoDateField { place: Place, has: Vec<String> },
    #[error("{place}: the date {} may have its day or its month first, and no other date tells which", quote(date))]
    DateOrderUnknown { place: Place, date: String },
    #[error("the model has no language {}, only {}", quote(name), list(known))]
    UnknownLanguage { name: String, known: Vec<String> },
    #[error("interrupted")]
    Cancelled,
}

fn fields(names: &[String]) -> String {
    if names.is_empty() { "it has only its text".to_owned() } else { format!("it has {}", list(names)) }
}
