//! Tokens, word forms and offsets for social text. Nothing here changes the text it is given:
//! a token is a byte range, and a normalised form is only ever a feature.
//!
//! This crate is a part of `jerga` and has no stable interface of its own.

mod casing;
mod chars;
pub mod names;
mod normalize;
mod offsets;
mod sequence;
mod tokenize;
mod units;
mod window;

pub use casing::{Capitals, CharCase, WordCase};
pub use chars::{is_apostrophe, is_unspaced};
pub use normalize::{Normalizer, Placeholders};
pub use offsets::{OffsetMap, OffsetUnit, UnknownUnit};
pub use sequence::{ATTACHED, Sequence, after_sign, has_sign, tokenize_plain};
pub use tokenize::tokenize;
pub use units::{Cuts, Unit, UnitKind, units};
pub use window::{Window, WindowSize};
