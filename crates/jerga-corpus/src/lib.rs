//! Posts and their named entities: reading them from the files that people have, writing them for
//! other tools, and scoring predictions.
//!
//! This crate is a part of `jerga` and has no stable interface of its own.

// What only the containers use.
#![cfg_attr(not(feature = "containers"), allow(dead_code, unused_imports))]

#[macro_use]
mod choice;

pub mod check;
mod document;
mod error;
pub mod files;
pub mod formats;
mod input_lines;
mod label;
pub mod original;
pub mod read;
mod repair;
mod scheme;
pub mod score;
mod spreadsheet;
pub mod stats;
mod warning;
mod wording;
pub mod write;

pub use choice::Choice;
pub use document::{Document, Referent, Span, touched, touched_by_key};
pub use error::{Error, Hint, Place};
pub use input_lines::InputLines;
pub use label::{InvalidLabel, Label, LabelMap};
pub use repair::{Misaligned, Overlaps, Repairs};
pub use scheme::{Scheme, Tag, decode_tags};
pub use warning::{Warning, WarningKind, Warnings};
pub use wording::{count, list, percent, quote, thousands};
