//! The data that a model carries besides its trained weights, and how each kind is stored.

mod encoder;
mod gazetteer;
mod lexicon;
mod table;
mod trie;
mod vocabulary;

pub(crate) use encoder::EncoderHeader;
pub use encoder::{Encoder, PostTensors, post_key};
pub use gazetteer::Gazetteer;
pub use lexicon::Lexicon;
pub use table::{VectorTable, VectorTableBuilder, cut_into_pieces};
pub use vocabulary::Vocabulary;
