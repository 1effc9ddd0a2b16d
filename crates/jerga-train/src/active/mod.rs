//! Ranks posts by how much they are worth labelling, and labels by how likely they are to be wrong.
//!
//! This module serves the command line, and may change between releases.

mod disagreements;
mod new_names;
mod queue;
mod similar;
mod taken;
mod uncertain;

pub use disagreements::{Disagreement, disagreements};
pub(crate) use new_names::by_new_names;
pub(crate) use similar::most_similar;
pub(crate) use taken::{Taken, is_long_enough};
pub(crate) use uncertain::most_uncertain;

pub use crate::tasks::select::{Round, SelectConfig, Strategy, select};
