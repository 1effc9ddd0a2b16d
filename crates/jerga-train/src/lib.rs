//! Trains and scores jerga's models. A [`TrainConfig`] goes in, and [`Event`]s and a model come out.
//!
//! ```
//! use jerga_train::{EvalConfig, Event, Monitor, TrainConfig, evaluate, train};
//!
//! # let folder = tempfile::tempdir()?;
//! # let model = folder.path().join("m.jerga");
//! # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))?;
//! let mut config = TrainConfig::new("examples/posts.conll");
//! config.recipe = Some("examples/tiny.toml".into());
//! config.output = Some(model.clone());
//! let monitor = Monitor::new(|event| {
//!     if let Event::Epoch(report) = event {
//!         println!("epoch {}: loss {:.2}", report.epoch, report.loss);
//!     }
//! });
//! let trained = train(&config, &monitor)?;
//!
//! let mut scoring = EvalConfig::new("examples/posts.conll");
//! scoring.model = Some(model);
//! assert!(evaluate(&scoring, &monitor)?.f1() > 0.8);
//!
//! let text = "pero esta twitteando desde Miami con Shakira";
//! let entities = trained.tagger().tag(text);
//! assert_eq!(&text[entities[0].range()], "Miami");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Trainer`] also cross-validates and distils, and [`CancelToken`] stops any of this from another thread.
//!
//! Later releases keep these items working, except where one says that it may change.

pub mod active;
mod config;
mod data;
mod device;
mod error;
mod event;
mod monitor;
mod network;
mod recipe;
mod run;
mod tasks;

pub use config::{DeviceKind, DistillConfig, TrainConfig};
pub use data::cache::Cache;
pub use data::files::Reading;
pub use data::vectors::Coverage;
use device::Device;
pub use error::{EncoderError, Error};
pub use event::{CorpusRole, EpochReport, Event, Progress, Task, Warning};
pub use jerga_hub::HubError;
pub use monitor::{CancelToken, Monitor};
pub use recipe::{Recipe, Setting, SettingSyntax};
pub use tasks::ensemble::{EnsembleConfig, ensemble};
pub use tasks::evaluate::{EvalConfig, Evaluation, Predictions, evaluate};
pub use tasks::load::{load_model, load_predictor};
pub use tasks::pack::{PackConfig, pack};
pub use tasks::sweep::{Axis, SweepRun, sweep};
pub use tasks::train::{Trained, Trainer, train};

/// Compiles the examples in the manual.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;
