//! Columns of text in, columns of entities out.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, Float64Array, Int64Array, ListArray, StringArray, StructArray};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{ArrowError, DataType, Field};
use jerga::Post;
use jerga_corpus::write::Entity;
use jerga_text::OffsetUnit;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3_arrow::PyChunkedArray;

use crate::Error;
use crate::engine::{Engine, widen};

fn is_text(kind: &DataType) -> bool {
    match kind {
        DataType::Dictionary(_, values) => is_text(values),
        kind => kind.is_string() || kind.is_null(),
    }
}

/// The C interface takes its producer's word that text is UTF-8, and Spark's may not be.
fn strings(chunk: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    chunk.to_data().validate_full()?;
    arrow_cast::cast(chunk, &DataType::Utf8View)
}

/// A list of entities for each of `texts`, or null where that is null.
pub(crate) fn tag(engine: &Engine, texts: &PyChunkedArray) -> PyResult<PyChunkedArray> {
    if !is_text(texts.data_type()) {
        return Err(PyTypeError::new_err(format!("expected a column of strings, found {}", texts.data_type())));
    }
    let chunks = texts.chunks().iter().map(strings).collect::<Result<Vec<_>, _>>();
    let chunks = chunks.map_err(|error| Error::new_err(error.to_string()))?;
    let rows: Vec<Option<&str>> = chunks.iter().flat_map(|chunk| chunk.as_string_view()).collect();
    let posts: Vec<_> = rows.iter().map(|text| Post::new(text.unwrap_or_default())).collect();
    let spans = engine.spans(&posts)?;
    let entities =
        posts.iter().zip(&spans).flat_map(|(post, spans)| Entity::all(post.text(), spans, OffsetUnit::Chars));
    let entities: Vec<_> = entities.collect();
    if entities.iter().map(|entity| entity.text.len() + entity.label.len()).sum::<usize>() > i32::MAX as usize {
        return Err(Error::new_err(
            "the entities take more than the 2 GB of one Arrow array: tag the column in slices",
        ));
    }
    let columns: [(&str, ArrayRef); 5] = [
        ("start", Arc::new(Int64Array::from_iter_values(entities.iter().map(|entity| entity.start as i64)))),
        ("end", Arc::new(Int64Array::from_iter_values(entities.iter().map(|entity| entity.end as i64)))),
        ("label", Arc::new(StringArray::from_iter_values(entities.iter().map(|entity| entity.label)))),
        ("text", Arc::new(StringArray::from_iter_values(entities.iter().map(|entity| entity.text)))),
        ("score", Arc::new(Float64Array::from_iter_values(entities.iter().map(|entity| widen(entity.score))))),
    ];
    let field = |name, column: &dyn Array| Arc::new(Field::new(name, column.data_type().clone(), true));
    let entities = StructArray::from(Vec::from(columns.map(|(name, column)| (field(name, &column), column))));
    let lists = ListArray::new(
        field("item", &entities),
        OffsetBuffer::from_lengths(spans.iter().map(Vec::len)),
        Arc::new(entities),
        Some(rows.iter().map(Option::is_some).collect()),
    );
    let name = field("entities", &lists);
    PyChunkedArray::try_new(vec![Arc::new(lists)], name)
}
