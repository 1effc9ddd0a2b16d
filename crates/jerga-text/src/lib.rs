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
pub use chars::{is_apostrophe, is_right_to_left, is_unspaced};
pub use normalize::{Normalizer, Placeholders, shortened};
pub use offsets::{OffsetMap, OffsetUnit, UnknownUnit};
pub use sequence::{ATTACHED, MASKED_HANDLE, Sequence, after_sign, has_sign, is_handle, tokenize_plain};
pub use tokenize::{is_url, tokenize};
pub use units::{Cuts, Unit, UnitKind, units, unstretched};
pub use window::{Window, WindowSize};
