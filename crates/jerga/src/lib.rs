//! Finds named entities in noisy, code-switched text.
//!
//! Use the built-in model, or train one with the `jerga` command or the `jerga-train` crate and [load](Tagger::load) it:
//!
//! ```
//! let tagger = jerga::Tagger::built_in();
//! let text = "😂 mañana vamos a Miami";
//! let entities = tagger.tag(text);
//! assert_eq!(&text[entities[0].range()], "Miami");
//! assert_eq!(entities[0].label(), "LOC");
//! ```
//!
//! A program that uses this crate keeps working with every later release.

mod entity;
mod error;
mod name_lists;
mod post;
mod ready;
mod tagger;

pub use entity::Entity;
pub use error::{Error, ErrorKind};
pub use jerga_infer::Attention;
pub use name_lists::NameLists;
pub use post::Post;
pub use ready::{BUILT_IN_MODEL, ReadyModel};
pub use tagger::Tagger;
