//! Reads a Parquet file a page at a time. A row is read as the JSON record with the same fields.

use std::fmt::Display;
use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};

use chrono::{DateTime, SecondsFormat, Utc};
use parquet::basic::{LogicalType, TimeUnit};
use parquet::file::metadata::FileMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::reader::RowIter;
use parquet::record::{Field, Row as ParquetRow};
use parquet::schema::types::Type;
use serde_json::Value;

use crate::read::json::{Record, Records, TEXT_FIELDS};
use crate::read::table::cells::Row;
use crate::read::text::MAX_RECORD;
use crate::read::{Context, Options, PostReader, table};
use crate::{Error, Place};

fn damaged(place: &Place, cause: impl Display) -> Error {
    place.error(format!("this Parquet file cannot be read: {cause}")).fatal()
}

/// The library panics on some damaged files, and on types that it has no value for.
fn guarded<T>(place: &Place, read: impl FnOnce() -> parquet::errors::Result<T>) -> Result<T, Error> {
    let result =
        catch_unwind(AssertUnwindSafe(read)).map_err(|_| damaged(place, "it is damaged, or has a rare type"))?;
    result.map_err(|error| damaged(place, error))
}

fn time_value(time: Option<DateTime<Utc>>, is_utc: bool) -> Value {
    let text = time.map(|time| time.to_rfc3339_opts(SecondsFormat::AutoSi, true));
    text.map(|text| if is_utc { text } else { text.trim_end_matches('Z').to_owned() }).into()
}

/// What the schema and the metadata say of a column.
#[derive(Default)]
struct Column {
    name: String,
    /// Whether its times are in UTC, and not in some local time.
    is_utc: bool,
    counts_nanoseconds: bool,
    /// The names that Hugging Face gives its numbers.
    class_names: Vec<Value>,
    /// Whether it has the posts, so that a null is an empty one.
    is_text: bool,
}

impl Column {
    fn new(field: &Type, features: &Value, options: &Options) -> Self {
        let mut column = Self { name: field.name().to_owned(), is_utc: true, ..Self::default() };
        if let Some(LogicalType::Timestamp(timestamp)) = field.get_basic_info().logical_type_ref() {
            column.is_utc = timestamp.is_adjusted_to_u_t_c;
            column.counts_nanoseconds = timestamp.unit == TimeUnit::NANOS;
        }
        let feature = &features[field.name()];
        let names = [feature, &feature["feature"], &feature[0]].into_iter().find_map(|class| class["names"].as_array());
        column.class_names = names.filter(|_| options.numbered_tags.is_empty()).cloned().unwrap_or_default();
        column
    }

    fn integer(&self, number: i64) -> Value {
        if self.counts_nanoseconds {
            return time_value(Some(DateTime::from_timestamp_nanos(number)), self.is_utc);
        }
        let name = usize::try_from(number).ok().and_then(|number| self.class_names.get(number));
        name.cloned().unwrap_or_else(|| number.into())
    }

    fn value(&self, field: &Field) -> Value {
        match field {
            Field::Null if self.is_text => "".into(),
            Field::Int(number) => self.integer((*number).into()),
            Field::Long(number) => self.integer(*number),
            Field::TimestampMillis(time) => time_value(DateTime::from_timestamp_millis(*time), self.is_utc),
            Field::TimestampMicros(time) => time_value(DateTime::from_timestamp_micros(*time), self.is_utc),
            // Some writers do not mark their strings as such.
            Field::Bytes(bytes) if let Ok(text) = bytes.as_utf8() => text.into(),
            Field::ListInternal(list) => list.elements().iter().map(|item| self.value(item)).collect(),
            other => other.to_json_value(),
        }
    }
}

fn columns(metadata: &FileMetaData, options: &Options) -> Vec<Column> {
    let entry = metadata.key_value_metadata().into_iter().flatten().find(|entry| entry.key == "huggingface");
    let about: Value = entry.and_then(|entry| serde_json::from_str(entry.value.as_ref()?).ok()).unwrap_or_default();
    let fields = metadata.schema().get_fields();
    let mut columns: Vec<_> =
        fields.iter().map(|field| Column::new(field, &about["info"]["features"], options)).collect();
    let wanted =
        options.field.as_ref().map_or_else(|| TEXT_FIELDS.map(String::from).into(), |field| vec![field.to_string()]);
    let text = wanted.iter().find_map(|name| columns.iter().position(|column| column.name.eq_ignore_ascii_case(name)));
    if let Some(text) = text.filter(|&text| fields[text].is_primitive()) {
        columns[text].is_text = true;
    }
    columns
}

/// Each row's place, from 1, and its values.
struct Rows {
    rows: RowIter<'static>,
    columns: Vec<Column>,
    file: Place,
    number: usize,
}

impl Iterator for Rows {
    type Item = Result<(usize, Vec<Value>), Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.number += 1;
        let values = |row: ParquetRow| {
            row.get_column_iter().zip(&self.columns).map(|((_, field), column)| column.value(field)).collect()
        };
        let row = guarded(&self.file.at(self.number), || self.rows.next().transpose().map(|row| row.map(values)));
        Some(row.transpose()?.map(|values| (self.number, values)))
    }
}

fn cell(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text,
        other => other.to_string(),
    }
}

pub(super) fn open(file: File, context: &mut Context) -> Result<Box<dyn PostReader>, Error> {
    let place = context.file.clone();
    let reader = guarded(&place, || SerializedFileReader::new(file))?;
    let metadata = reader.metadata().file_metadata();
    let is_flat = metadata.schema().get_fields().iter().all(|field| field.is_primitive());
    let columns = columns(metadata, &context.options);
    let names: Vec<String> = columns.iter().map(|column| column.name.clone()).collect();
    let rows = Rows { rows: RowIter::from_file_into(Box::new(reader)), columns, file: place.clone(), number: 0 };
    if is_flat && table::names_token_column(&names, &context.options) {
        let rows =
            rows.map(|row| row.map(|(number, values)| Row::of_cells(number, values.into_iter().map(cell).collect())));
        return table::open_cells([Ok(Row::of_cells(0, names))].into_iter().chain(rows), context);
    }
    Ok(Box::new(Records::new(rows.map(move |row| {
        let (number, values) = row?;
        let json = names.iter().cloned().zip(values).collect::<Value>().to_string();
        if json.len() > MAX_RECORD {
            return Err(place.at(number).error("a row is longer than the limit of 64 MiB").fatal());
        }
        Ok(Record::new(json, number))
    }))))
}
