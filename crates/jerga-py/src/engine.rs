//! A tagger that works without the GIL, and heeds Ctrl-C.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use jerga::{Post, ReadyModel, Tagger};
use jerga_corpus::write::Entity;
use jerga_corpus::{Document, Place, Span};
use jerga_text::OffsetUnit;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::types::PyString;
use pyo3_arrow::PyChunkedArray;
use pyo3_arrow::input::AnyArray;

use crate::{Error, SIGNAL_INTERVAL, arrow};

/// How many posts are tagged at a time, so that the tokens of a long column are not all in memory at once.
const POSTS_AT_A_TIME: usize = 1 << 15;

/// Start, end, label, text and score.
type Row = (usize, usize, String, String, f64);

/// The attributes of Python's `Options`.
#[derive(FromPyObject)]
struct Options {
    types: Vec<String>,
    hashtags: bool,
    handles: bool,
    cascade: bool,
}

#[pyclass(frozen, module = "jerga._jerga")]
pub(crate) struct Engine(Tagger);

/// The number that Python would read from the command line's JSON.
pub(crate) fn widen(score: Option<f32>) -> f64 {
    score.and_then(|score| score.to_string().parse().ok()).unwrap_or_default()
}

/// `item` as text, or an error that calls it `name`.
fn string(item: &Bound<'_, PyAny>, name: impl Fn() -> String) -> PyResult<PyBackedStr> {
    match item.cast::<PyString>() {
        Ok(text) => {
            text.extract().map_err(|error: PyErr| Error::new_err(format!("{}: {}", name(), error.value(item.py()))))
        }
        Err(_) => Err(PyTypeError::new_err(format!("{}: expected a str, found {}", name(), item.get_type().name()?))),
    }
}

impl Engine {
    /// The spans of each post. The GIL is not held.
    pub(crate) fn spans(&self, posts: &[Post<'_>]) -> PyResult<Vec<Vec<Span>>> {
        let mut spans = Vec::with_capacity(posts.len());
        let mut last_check = Instant::now();
        for posts in posts.chunks(POSTS_AT_A_TIME) {
            let mut signal = Ok(());
            let found = self.0.tag_posts_while(posts, || {
                if last_check.elapsed() > SIGNAL_INTERVAL {
                    signal = Python::try_attach(|py| py.check_signals()).unwrap_or(Ok(()));
                    last_check = Instant::now();
                }
                signal.is_ok()
            });
            signal?;
            spans.extend(found.into_iter().flatten().map(|entities| entities.into_iter().map(Span::from).collect()));
        }
        Ok(spans)
    }
}

#[pymethods]
impl Engine {
    /// The model in `content`, which came from the file `name`, or the built-in one.
    #[new]
    fn new(
        py: Python<'_>,
        content: Option<PyBackedBytes>,
        name: PathBuf,
        threads: Option<NonZeroUsize>,
        options: Options,
    ) -> PyResult<Self> {
        py.detach(|| {
            let tagger = content.map_or_else(|| Ok(Tagger::built_in()), Tagger::from_bytes);
            let tagger = tagger
                .and_then(|tagger| tagger.with_types(&options.types))
                .map_err(|error| Error::new_err(format!("{}: {error}", name.display())))?;
            let tagger =
                tagger.with_hashtags(options.hashtags).with_handles(options.handles).with_cascade(options.cascade);
            Ok(Self(threads.into_iter().fold(tagger, Tagger::with_threads)))
        })
    }

    #[staticmethod]
    fn built_in_content() -> &'static [u8] {
        jerga::BUILT_IN_MODEL
    }

    /// The model file of the ready model that `path` names, if it names one.
    #[staticmethod]
    fn ready_content(path: PathBuf) -> Option<&'static [u8]> {
        ReadyModel::named(path).map(ReadyModel::bytes)
    }

    fn labels(&self) -> Vec<&str> {
        self.0.labels().collect()
    }

    fn tag(&self, py: Python<'_>, texts: Vec<Bound<'_, PyAny>>) -> PyResult<Vec<Vec<Row>>> {
        let texts = texts.iter().enumerate().map(|(number, text)| string(text, || format!("post {number}")));
        let texts = texts.collect::<PyResult<Vec<_>>>()?;
        py.detach(|| {
            let posts: Vec<_> = texts.iter().map(|text| Post::new(text)).collect();
            let row =
                |found: Entity| (found.start, found.end, found.label.into(), found.text.into(), widen(found.score));
            let rows = |(post, spans): (&Post, Vec<Span>)| {
                Entity::all(post.text(), &spans, OffsetUnit::Chars).into_iter().map(row).collect()
            };
            Ok(posts.iter().zip(self.spans(&posts)?).map(rows).collect())
        })
    }

    /// Start and end count tokens.
    fn tag_tokens(&self, py: Python<'_>, posts: Vec<Vec<Bound<'_, PyAny>>>) -> PyResult<Vec<Vec<Row>>> {
        let document = |(number, tokens): (usize, &Vec<Bound<'_, PyAny>>)| {
            let word = |(at, token)| {
                let name = || format!("post {number}, token {at}");
                let word = Some(string(token, name)?).filter(|word| !word.is_empty());
                word.ok_or_else(|| Error::new_err(format!("{}: a token is empty", name())))
            };
            let words = tokens.iter().enumerate().map(word).collect::<PyResult<Vec<_>>>()?;
            Ok(Document::from_words(&words, Place::default()))
        };
        let documents = posts.iter().enumerate().map(document).collect::<PyResult<Vec<_>>>()?;
        py.detach(|| {
            let rows = |(post, spans): (&Document, Vec<Span>)| {
                let row = |span: &Span| {
                    let tokens = span.tokens(&post.tokenize());
                    let text = &post.text()[span.range()];
                    (tokens.start, tokens.end, span.label().to_string(), text.into(), widen(span.score()))
                };
                spans.iter().map(row).collect()
            };
            let posts: Vec<_> = documents.iter().map(Post::from).collect();
            Ok(documents.iter().zip(self.spans(&posts)?).map(rows).collect())
        })
    }

    fn tag_arrow(&self, py: Python<'_>, texts: AnyArray) -> PyResult<PyChunkedArray> {
        let texts = texts.into_chunked_array()?;
        py.detach(|| arrow::tag(self, &texts))
    }
}
