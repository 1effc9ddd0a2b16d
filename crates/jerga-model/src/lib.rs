//! A model: its file, the description of its networks, and the word sources that they read.
//!
//! This crate is a part of `jerga` and has no stable interface of its own.

mod archive;
mod calibration;
mod description;
mod error;
mod featurizer;
mod file;
mod fingerprint;
mod layout;
mod link;
mod model;
mod provenance;
mod resources;
mod rows;
pub mod sources;
mod splitter;
mod tags;

pub use archive::{Archive, FORMAT_VERSION, format_version};
pub use calibration::Calibration;
pub use description::{Combiner, CrfScores, Description, InvalidSetting};
pub use error::{Cause, Damage, Error};
pub use featurizer::Featurizer;
pub use fingerprint::Fingerprint;
pub use layout::{Block, Init, Layout, Parameter, ParameterSpec, SourceParameter};
pub use link::{Link, LinkFault, LinkedPieces};
pub use model::{Member, MemberCount, Merge, Model};
pub use provenance::Provenance;
pub use resources::*;
pub use rows::Rows;
pub use splitter::{CutKinds, Splitter, UnitRules, WordEntry, WordStatistics};
pub use tags::TagSet;
