//! A table with a row a post. A row is read as the JSON record with the same fields.

use serde_json::value::{RawValue, to_raw_value};

use super::cells::Row;
use super::header::{Header, TAG_NAMES, TOKEN_NAMES};
use super::rows::RowSource;
use super::sample::Sample;
use super::sheet::Sheet;
use super::{recall, remember};
use crate::document::Fields;
use crate::formats::markup;
use crate::input_lines::{InputLines, Role};
use crate::original::{Original, TableHeader};
use crate::read::json::{self, LABEL_FIELDS};
use crate::read::python::{self, Syntax};
use crate::read::{Column, Context, Options, PostReader};
use crate::write::field_text;
use crate::{Document, Error, Place, count, quote};

pub(crate) struct Posts {
    source: RowSource,
    header: Header,
    text: Option<usize>,
    /// The column whose cells are lists of tokens.
    tokens: Option<usize>,
    /// The column whose cells are lists of spans or of tags.
    labels: Option<usize>,
    /// Where the labels are instead, if there is no such column.
    typed_labels: Option<TypedLabels>,
    input_lines: Option<InputLines>,
}

/// Labels as a person types them.
enum TypedLabels {
    Sheet(Sheet),
    /// In the text, as in `[Lima](LOC)`.
    Markup,
}

impl TypedLabels {
    fn find(header: &Header, sample: &Sample, text: usize, context: &Context) -> Result<Option<Self>, Error> {
        let sheet = Sheet::new(header, text, &context.file)?.map(Self::Sheet);
        Ok(sheet.or_else(|| (sample.count(text, markup::has_markup) > 0).then_some(Self::Markup)))
    }

    fn post(&self, text: &str, row: &Row, place: Place, context: &mut Context) -> Result<Option<Document>, Error> {
        context.has_labels = true;
        match self {
            Self::Sheet(sheet) => sheet.post(text.to_owned(), row, place, context),
            Self::Markup => markup::post(text, place).map(Some),
        }
    }
}

/// The list in `cell`, as JSON, Python or NumPy writes it. spaCy's examples wrap one in `{'entities': …}`.
fn list(cell: &str) -> Result<Box<RawValue>, &str> {
    let mut rest = if cell.trim().is_empty() { "[]" } else { cell.trim() };
    if let Some(json) = serde_json::from_str::<&RawValue>(rest).ok().filter(|_| !rest.starts_with('{')) {
        return Ok(json.to_owned());
    }
    let value = python::literal(&mut rest, Syntax::Printed).filter(|_| rest.trim().is_empty()).ok_or(rest)?;
    to_raw_value(value.get("entities").unwrap_or(&value)).map_err(|_| rest)
}

/// The column whose cells are lists of tokens, if there is one.
pub(super) fn token_lists(header: &Header, sample: &Sample, options: &Options) -> Option<usize> {
    let is_list = |cell: &str| {
        let cell = cell.strip_prefix("array(").unwrap_or(cell);
        cell.strip_prefix('[').is_some_and(|items| {
            items == "]" || items.trim_start().starts_with(['\'', '"']) || items.starts_with("np.")
        })
    };
    // A post may look like a list, but then no list of tags stands beside it.
    let has_tags = header.find(&TAG_NAMES).is_some_and(|column| sample.mostly(column, is_list));
    let usual = || header.find(&TOKEN_NAMES).or_else(|| header.texts().filter(|_| has_tags && options.field.is_none()));
    let column = options.token_column.as_ref().map_or_else(usual, |column| header.chosen(column))?;
    (2 * sample.count(column, is_list) >= sample.0.len().max(1)).then_some(column)
}

fn label_column(header: &Header, sample: &Sample, options: &Options) -> Option<usize> {
    if let Some(column) = &options.tag_column {
        return header.chosen(column);
    }
    let has_lists = |&column: &usize| {
        sample.count(column, |cell| cell.starts_with('[') || cell.starts_with("array(")) > 0
            || sample.all(column, str::is_empty)
    };
    // Label Studio names the column after the project's control.
    let has_spans = |&column: &usize| {
        sample.count(column, |cell| cell.starts_with("[{") && cell.contains("start") || cell.starts_with("{'entities'"))
            > 0
    };
    let usual = LABEL_FIELDS[usize::from(!options.predictions)..].iter().filter_map(|name| header.find(&[name]));
    let is_tools = header.find(&["annotation_id"]).is_some();
    { usual }
        .find(has_lists)
        .or_else(|| header.find(&["entities"]))
        .or_else(|| (0..header.names.len()).find(has_spans).filter(|_| is_tools))
}

impl Posts {
    pub(crate) fn new(
        source: RowSource,
        header: Header,
        sample: &Sample,
        input_lines: Option<InputLines>,
        context: &Context,
    ) -> Result<Self, Error> {
        let options = &context.options;
        let tokens = token_lists(&header, sample, options);
        let usual = || header.texts().filter(|&text| Some(text) != tokens);
        let text = options.field.as_ref().map_or_else(usual, |field| header.chosen(field));
        if let Some(wanted) = options.field.as_ref().filter(|_| text.is_none()) {
            let has =
                if header.names.is_empty() { String::new() } else { format!("; it has {}", header.names.join(", ")) };
            let message = format!("the header has no column {:?}{has}", wanted.to_string());
            return Err(context.file.at(header.line.max(1)).error(message).fatal());
        }
        let labels = label_column(&header, sample, options);
        let has_lists =
            tokens.is_some() || labels.is_some_and(|labels| sample.count(labels, |cell| cell.contains('[')) > 0);
        let typed_labels = match text.filter(|_| context.wants_labels() && options.tag_column.is_none() && !has_lists) {
            Some(text) => TypedLabels::find(&header, sample, text, context)?,
            None => None,
        };
        let labels = labels.filter(|_| typed_labels.is_none());
        Ok(Self { labels, typed_labels, source, header, text, tokens, input_lines })
    }

    /// The name of the field that a column becomes.
    fn name(&self, column: usize) -> String {
        match self.header.name(column) {
            _ if Some(column) == self.tokens => "tokens".to_owned(),
            name if Some(column) == self.text && name.eq_ignore_ascii_case("text") => "text".to_owned(),
            name => name,
        }
    }

    /// `post`, with those `fields` that hold neither its text nor its labels.
    fn with_other_fields(&self, post: Document, mut fields: Fields) -> Document {
        let label_columns =
            if let Some(TypedLabels::Sheet(sheet)) = &self.typed_labels { sheet.columns() } else { Vec::new() };
        for column in label_columns.into_iter().chain(self.text) {
            fields.shift_remove(&self.name(column));
        }
        Document { fields, ..post }
    }

    fn check_width(&self, row: &Row, place: &Place) -> Result<(), Error> {
        let width = self.header.names.len();
        let needed = self.text.max(self.tokens).map_or(0, |last| last + 1);
        let runs_on = width > 0 && (width..row.cells.len()).any(|extra| !row.cell(extra).is_empty());
        if self.source.has_fixed_columns() || row.cells.len() >= needed && !runs_on {
            return Ok(());
        }
        let error = place.error(format!("expected {}, found {}", count(width.max(needed), "column"), row.cells.len()));
        Err(error.hint(match runs_on {
            true => "a cell that holds the separator must be in quotes",
            false => "the row ends before its text: it may be cut short, or be the rest of the row above",
        }))
    }

    fn fields(&self, row: &Row, place: &Place, context: &mut Context) -> Result<Fields, Error> {
        let is_sheet = self.source.has_fixed_columns();
        let width = match self.header.names.len() {
            width if width == 0 || is_sheet => width.max(row.cells.len()).max(self.text.map_or(0, |text| text + 1)),
            width => width,
        };
        let mut record = Document::default();
        for column in 0..width {
            let cell = row.cells.get(column).map_or("", String::as_str);
            let is_unnamed = self.header.names.get(column).is_none_or(String::is_empty);
            if Some(column) == self.tokens || Some(column) == self.labels && context.wants_labels() {
                let refuse = |rest: &str| match self.header.name(column) {
                    name if rest.starts_with("...") => {
                        place.error(format!("NumPy left out the middle of the list in {name}"))
                    }
                    name => {
                        place.error(format!("the list in {name} is neither JSON nor Python, from {} on", quote(rest)))
                    }
                };
                record.fields.insert(self.name(column), list(cell).map_err(refuse)?);
            } else if !(is_sheet && is_unnamed && cell.is_empty()) || Some(column) == self.text {
                record.set_field(&self.name(column), context.unguard(cell, place));
            }
        }
        Ok(record.fields)
    }
}

impl PostReader for Posts {
    fn next(&mut self, context: &mut Context) -> Result<Option<Document>, Error> {
        let width = self.header.names.len();
        // The record has these columns under their fields' names.
        context.options.token_column = None;
        if let Some(labels) = self.labels {
            context.options.tag_column = Some(Column::Name(self.name(labels)));
        }
        while let Some(row) = self.source.post_row(width)? {
            if row.is_blank() && row.text.trim() != "\"\"" {
                remember(&mut self.input_lines, Role::Blank, &row.text);
                continue;
            }
            let place = context.file.at(row.line);
            self.check_width(&row, &place)?;
            let fields = self.fields(&row, &place, context)?;
            let field = self.text.map(|text| Column::Name(self.name(text)));
            let document = match self.typed_labels.as_ref().zip(self.text) {
                Some((labels, text)) => {
                    let text = field_text(&fields[&self.name(text)]);
                    labels.post(&text, &row, place, context)?.map(|post| self.with_other_fields(post, fields))
                }
                None => json::document(fields, field, place, context)?,
            };
            if let Some(mut document) = document {
                if let Some(Original::Record { header, .. }) = document.original.as_deref_mut() {
                    let separator = (!self.source.has_fixed_columns()).then(|| self.source.dialect().separator());
                    *header = Some(TableHeader { names: self.header.names.clone(), separator });
                }
                // Short rows are filled out, so that an added cell lands under its name.
                let filling =
                    self.source.dialect().separator().to_string().repeat(width.saturating_sub(row.cells.len()));
                remember(&mut self.input_lines, Role::Post, &(row.text + &filling));
                return Ok(Some(Document { input_lines: recall(&mut self.input_lines), ..document }));
            }
        }
        Ok(None)
    }

    fn leftover(&mut self) -> Option<InputLines> {
        self.input_lines.take()
    }
}
