//! Ranks posts by how much they are worth labelling, and labels by how likely they are to be wrong.
//!
//! This module serves the command line, and may change between releases.

mod disagreements;
mod new_names;
mod queue;
mod uncertain;

pub use disagreements::{Disagreement, disagreements};
pub(crate) use new_names::by_new_names;
pub use uncertain::select;
