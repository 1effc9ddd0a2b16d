//! Finds named entities in noisy, code-switched text.
//!
//! Use the built-in model, or train one with the `jerga` command and [load](Tagger::load) it:
//!
//! ```
//! let tagger = jerga::Tagger::built_in();
//! let text = "😂 mañana vamos a Miami";
//! let entities = tagger.tag(text);
//! assert_eq!(&text[entities[0].range()], "Miami");
//! assert_eq!(entities[0].label(), "LOC");
//! ```

mod disk;
mod doubt;
mod entity;
mod error;
mod features;
mod infer;
mod model;
mod overrides;
mod ranking;
mod sample;
mod select;
mod tagger;

pub use entity::Entity;
pub use error::Error;
pub use tagger::Tagger;

/// What the project's other crates build on. It changes without notice.
#[doc(hidden)]
pub mod internal {
    pub use crate::disk::map_file;
    pub use crate::doubt::{Doubt, doubts};
    pub use crate::features::{Featurizer, WordFeatures};
    pub use crate::infer::window::WINDOW_TOKENS;
    pub use crate::model::archive::{Archive, Tensor};
    pub use crate::model::description::{CrfScores, Description, TagScheme};
    pub use crate::model::encoder::{Encoder, Known, post_key};
    pub use crate::model::file::BUILT_IN;
    pub use crate::model::gazetteer::Gazetteer;
    pub use crate::model::layout::{Cnn, Layout, Part, Role};
    pub use crate::model::lexicon::Lexicon;
    pub use crate::model::table::{VectorTable, VectorTableBuilder, cut_into_pieces};
    pub use crate::model::tags::TagSet;
    pub use crate::model::vocabulary::Vocabulary;
    pub use crate::model::{FORMAT_VERSION, Member, Merge, Model, Provenance};
    pub use crate::overrides::Overrides;
    pub use crate::sample::by_new_names;
    pub use crate::select::select;
    pub use crate::tagger::Post;
}
