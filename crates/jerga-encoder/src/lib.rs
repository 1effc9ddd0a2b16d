//! Word pieces, and the forward pass of a transformer encoder of the BERT, RoBERTa or XLM-R family.
//!
//! This crate is a part of `jerga` and has no stable interface of its own.

mod calibrate;
mod checkpoint;
mod pieces;
mod shape;
mod states;
mod transformer;
mod weights;

pub use checkpoint::Checkpoint;
pub use pieces::Pieces;
pub use shape::{Product, Shape, Weight};
pub use states::{Batch, Pooling, Reading};
pub use transformer::{Probe, Transformer};
pub use weights::Weights;
