//! Labels from a distance: name lists from Wikidata, and raw posts labelled with such lists.
//!
//! This crate is a part of `jerga` and has no stable interface of its own.

pub mod autolabel;
pub mod wikidata;
