//! Word pieces, and the forward pass of a transformer encoder.
//!
//! This crate is a part of `jerga` and has no stable interface of its own.

mod attention;
mod batch;
mod calibrate;
mod checkpoint;
mod error;
pub mod families;
mod files;
mod layer;
mod pieces;
mod positions;
mod shape;
mod states;
mod tensors;
mod transformer;
mod weights;

pub use batch::Batch;
pub use checkpoint::Checkpoint;
pub use error::Error;
pub use files::Files;
pub use layer::{Linear, Norm, Op, Weight};
pub use pieces::Pieces;
pub use positions::{Positions, RelativeTables};
pub use shape::Shape;
pub use states::{LayerSelection, Pooling, STATE_SCALE};
pub use transformer::{Probe, Transformer};
pub use weights::Weights;
