//! Writes a table as Parquet, a row group at a time.

use std::io;
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::Result;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::types::{Type, TypePtr};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::write::{Column, Kind, Sink, Table, TableFile, field_text};

pub(super) const PARQUET: TableFile = TableFile { max_cell: usize::MAX, save };

/// About the most bytes of values in a row group, which is held in memory.
const GROUP_BYTES: usize = 16 << 20;

#[derive(Deserialize)]
struct Entity {
    start: i64,
    end: i64,
    label: String,
    text: String,
    score: Option<f64>,
}

fn leaf(name: &str, physical: Physical) -> Result<TypePtr> {
    let logical = (physical == Physical::BYTE_ARRAY).then_some(LogicalType::String);
    let leaf =
        Type::primitive_type_builder(name, physical).with_repetition(Repetition::OPTIONAL).with_logical_type(logical);
    leaf.build().map(Arc::new)
}

fn group(name: &str, repetition: Repetition, logical: Option<LogicalType>, fields: Vec<TypePtr>) -> Result<TypePtr> {
    Type::group_type_builder(name)
        .with_repetition(repetition)
        .with_logical_type(logical)
        .with_fields(fields)
        .build()
        .map(Arc::new)
}

fn list(name: &str, element: TypePtr) -> Result<TypePtr> {
    group(
        name,
        Repetition::REQUIRED,
        Some(LogicalType::List),
        vec![group("list", Repetition::REPEATED, None, vec![element])?],
    )
}

fn column_type(Column { name, kind, .. }: &Column) -> Result<TypePtr> {
    match kind {
        Kind::Integer => leaf(name, Physical::INT64),
        Kind::Float => leaf(name, Physical::DOUBLE),
        Kind::Boolean => leaf(name, Physical::BOOLEAN),
        Kind::Empty | Kind::Text => leaf(name, Physical::BYTE_ARRAY),
        Kind::Strings => list(name, leaf("element", Physical::BYTE_ARRAY)?),
        Kind::Entities => {
            let fields = vec![
                leaf("start", Physical::INT64)?,
                leaf("end", Physical::INT64)?,
                leaf("label", Physical::BYTE_ARRAY)?,
                leaf("text", Physical::BYTE_ARRAY)?,
                leaf("score", Physical::DOUBLE)?,
            ];
            list(name, group("element", Repetition::REQUIRED, None, fields)?)
        }
    }
}

/// Writes the leaves of a row group, in the order of the schema.
struct Leaves<'a, 'b>(SerializedRowGroupWriter<'a, Sink<'b>>);

impl Leaves<'_, '_> {
    fn write<T: DataType>(&mut self, values: &[T::T], definitions: &[i16], repetitions: Option<&[i16]>) -> Result<()> {
        let mut column = self.0.next_column()?.expect("the schema has the same leaves");
        column.typed::<T>().write_batch(values, Some(definitions), repetitions)?;
        column.close()
    }

    fn scalars<T: DataType>(&mut self, cells: Vec<Option<T::T>>) -> Result<()> {
        let definitions: Vec<i16> = cells.iter().map(|cell| cell.is_some().into()).collect();
        self.write::<T>(&cells.into_iter().flatten().collect::<Vec<_>>(), &definitions, None)
    }

    /// One part of each item of each row's list. Its definition level is 0 for an empty list, 1 for null, and else 2.
    fn items<T: DataType, I>(&mut self, lists: &[Option<Vec<I>>], part: impl Fn(&I) -> Option<T::T>) -> Result<()> {
        let mut values = Vec::new();
        let mut definitions = Vec::new();
        let mut repetitions = Vec::new();
        for list in lists.iter().map(|list| list.as_deref().unwrap_or_default()) {
            let parts: Vec<_> = list.iter().map(&part).collect();
            definitions
                .extend(parts.iter().map(|part| 1 + i16::from(part.is_some())).chain(list.is_empty().then_some(0)));
            repetitions.push(0);
            repetitions.resize(definitions.len(), 1);
            values.extend(parts.into_iter().flatten());
        }
        self.write::<T>(&values, &definitions, Some(&repetitions))
    }

    fn column(&mut self, kind: Kind, cells: &[Option<&RawValue>]) -> Result<()> {
        fn parsed<T: DeserializeOwned>(cells: &[Option<&RawValue>]) -> Vec<Option<T>> {
            cells.iter().map(|cell| serde_json::from_str((*cell)?.get()).ok()).collect()
        }
        let bytes = |text: &String| Some(ByteArray::from(text.as_str()));
        match kind {
            Kind::Integer => self.scalars::<Int64Type>(parsed(cells)),
            Kind::Float => self.scalars::<DoubleType>(parsed(cells)),
            Kind::Boolean => self.scalars::<BoolType>(parsed(cells)),
            Kind::Empty | Kind::Text => {
                self.scalars::<ByteArrayType>(cells.iter().map(|cell| bytes(&field_text((*cell)?))).collect())
            }
            Kind::Strings => self.items::<ByteArrayType, String>(&parsed(cells), bytes),
            Kind::Entities => {
                let lists = parsed::<Vec<Entity>>(cells);
                self.items::<Int64Type, _>(&lists, |entity| Some(entity.start))?;
                self.items::<Int64Type, _>(&lists, |entity| Some(entity.end))?;
                self.items::<ByteArrayType, _>(&lists, |entity| bytes(&entity.label))?;
                self.items::<ByteArrayType, _>(&lists, |entity| bytes(&entity.text))?;
                self.items::<DoubleType, _>(&lists, |entity| entity.score)
            }
        }
    }
}

fn save(table: Table, out: Sink<'_>) -> io::Result<()> {
    let fields = table.columns.iter().map(column_type).collect::<Result<_>>()?;
    let schema = Type::group_type_builder("schema").with_fields(fields).build()?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut writer = SerializedFileWriter::new(out, schema.into(), properties.into())?;
    let mut rows = table.rows.peekable();
    while rows.peek().is_some() {
        let mut group = Vec::new();
        let mut bytes = 0;
        while let Some(row) = rows.next_if(|_| bytes < GROUP_BYTES).transpose()? {
            bytes += row
                .iter()
                .map(|cell| size_of_val(cell) + cell.as_ref().map_or(0, |cell| cell.get().len()))
                .sum::<usize>();
            group.push(row);
        }
        let mut leaves = Leaves(writer.next_row_group()?);
        for (number, column) in table.columns.iter().enumerate() {
            leaves.column(column.kind, &group.iter().map(|row| row[number].as_deref()).collect::<Vec<_>>())?;
        }
        leaves.0.close()?;
    }
    writer.close()?;
    Ok(())
}
