//! What a caller can ask for. Each task reads its files, drives one or more runs, and saves its result.

mod cross_validate;
mod distill;
pub(crate) mod ensemble;
pub(crate) mod evaluate;
pub(crate) mod load;
pub(crate) mod pack;
mod report;
mod saving;
pub(crate) mod select;
pub(crate) mod sweep;
pub(crate) mod train;

/// The recipe that each task uses unless it is given one, or a model to continue from.
mod default_recipe {
    pub(super) const TRAIN: &str = "accurate";
    pub(super) const DISTILL: &str = "student";
    pub(super) const SWEEP: &str = "embedding-attention";
}
