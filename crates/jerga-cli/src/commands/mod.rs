//! One module for each subcommand.

pub(crate) mod autolabel;
pub(crate) mod check;
pub(crate) mod completions;
pub(crate) mod convert;
pub(crate) mod count;
pub(crate) mod distill;
pub(crate) mod ensemble;
pub(crate) mod eval;
pub(crate) mod explain;
pub(crate) mod gazetteer;
pub(crate) mod info;
pub(crate) mod languages;
pub(crate) mod manual;
pub(crate) mod mask;
pub(crate) mod pack;
pub(crate) mod recipe;
pub(crate) mod select;
pub(crate) mod serve;
pub(crate) mod stats;
pub(crate) mod sweep;
pub(crate) mod tag;
pub(crate) mod train;
pub(crate) mod vectors;
