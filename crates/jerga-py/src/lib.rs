//! The native half of the Python package. `python/jerga` is the other, and is all that users see.

mod arrow;
mod commands;
mod engine;

use std::ffi::OsString;
use std::time::Duration;

use jerga_corpus::{Document, Place, Span};
use jerga_html::View;
use jerga_text::{OffsetMap, OffsetUnit};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// As in the `jerga` command, which this library holds too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// How often Python is asked whether a signal has come.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

pyo3::create_exception!(jerga, Error, PyValueError, "A model, a file of posts or a setting that jerga cannot use.");

/// Runs the command line, and gives its exit status.
#[pyfunction]
fn run(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| jerga_cli::run(arguments))
}

/// Start and end in characters, label and score.
type EntityRow = (usize, usize, String, f32);

/// Texts with their entities, for a notebook.
#[pyfunction]
fn html(posts: Vec<(String, Vec<EntityRow>)>, labels: Vec<String>) -> PyResult<String> {
    let post = |(text, entities): (String, Vec<EntityRow>)| {
        let map = OffsetMap::new(&text, OffsetUnit::Chars);
        let span = |(start, end, label, score): EntityRow| {
            Some(Span::new(map.byte(start)?..map.byte(end)?, label.parse().ok()?)?.with_score(score))
        };
        let spans = entities.into_iter().map(span).collect::<Option<_>>()?;
        let post = Document::new(text, Place::default()).with_spans(spans);
        post.spans().windows(2).all(|pair| pair[0].range().end <= pair[1].range().start).then_some(post)
    };
    let posts: Option<Vec<_>> = posts.into_iter().map(post).collect();
    Ok(View::new(labels)
        .fragment(&posts.ok_or_else(|| Error::new_err("the entities overlap, or do not fit the text"))?))
}

#[pymodule]
mod _jerga {
    #[pymodule_export]
    use super::{Error, commands::command, engine::Engine, html, run};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
