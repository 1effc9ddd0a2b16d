//! WebAnno TSV 3, which INCEpTION writes too. Each sentence is a post.

use std::ops::Range;

use indexmap::IndexMap;
use jerga_text::{OffsetMap, OffsetUnit};

use super::{Format, InputFormat, Open};
use crate::read::text::{MAX_RECORD, Text, is_blank};
use crate::read::{Column, Context, Labels, PostReader};
use crate::{Document, Error, Hint, Place, Span, count, list, quote};

pub(super) const FORMAT: Format = Format {
    inputs: &[InputFormat {
        aliases: &["inception"],
        is_evident: |head| head.text.trim_start().starts_with("#FORMAT=WebAnno TSV"),
        ..InputFormat::new("webanno", "WebAnno TSV 3, from WebAnno or INCEpTION.", Open::Text(open))
    }],
    outputs: &[],
};

/// A row starts with the token's number, its offsets and its text.
const FIRST_FEATURE: usize = 3;

/// The built-in layers that mark no names.
const OTHER_LAYERS: [&str; 6] =
    ["POS", "Lemma", "MorphologicalFeatures", "Chunk", "SurfaceForm", "SofaChangeAnnotation"];

/// A column of a span layer.
struct Feature {
    layer: String,
    /// It is empty if the layer has no features.
    name: String,
    column: usize,
}

impl Feature {
    fn full_name(&self) -> String {
        format!("{}.{}", self.layer, self.name).trim_end_matches('.').to_owned()
    }
}

/// Reads the lines before the first sentence.
fn read_features(text: &mut Text) -> Result<Vec<Feature>, Error> {
    let mut features = Vec::new();
    let mut column = FIRST_FEATURE;
    while let Some(line) = text.next_line()? {
        let Some((kind, declaration)) = line.text.trim_end().strip_prefix("#T_").and_then(|rest| rest.split_once('='))
        else {
            if is_blank(&line.text) || line.text.starts_with("#FORMAT=") {
                continue;
            }
            text.held = Some(line);
            break;
        };
        let (layer, names) = declaration.split_once('|').unwrap_or((declaration, ""));
        let layer = layer.rsplit('.').next().unwrap_or_default();
        for name in names.split('|') {
            features.extend((kind == "SP").then(|| Feature { layer: layer.into(), name: name.into(), column }));
            column += 1;
        }
    }
    Ok(features)
}

/// The feature that the user chose, or the value of the layer of named entities, or else the only one that could be meant.
fn choose(mut features: Vec<Feature>, context: &Context) -> Result<Option<Feature>, Error> {
    let all = list(features.iter().map(Feature::full_name));
    let is_entity = |feature: &Feature| feature.layer == "NamedEntity" && feature.name == "value";
    match &context.options.tag_column {
        Some(Column::Number(number)) => features.retain(|feature| feature.column + 1 == number.get()),
        Some(Column::Name(name)) => {
            features.retain(|feature| [&feature.full_name(), &feature.name, &feature.layer].contains(&name))
        }
        None if features.iter().any(is_entity) => features.retain(is_entity),
        None => features.retain(|feature| !OTHER_LAYERS.contains(&&*feature.layer) && feature.name != "identifier"),
    }
    let is_optional = context.options.labels == Labels::Optional && context.options.tag_column.is_none();
    match features.len() {
        0 if is_optional => Ok(None),
        1 => Ok(features.pop()),
        _ if all.is_empty() => Err(context.file.error("this file has no layer of spans").fatal()),
        _ => Err(context
            .file
            .error(format!("expected one feature with the entities' labels; the file has {all}"))
            .hint(Hint::NameLabelField)
            .fatal()),
    }
}

fn open(mut text: Text, context: &mut Context) -> Result<Box<dyn PostReader>, Error> {
    let features = read_features(&mut text)?;
    let feature = if context.wants_labels() { choose(features, context)? } else { None };
    context.has_labels = feature.is_some();
    Ok(Box::new(Sentences { text, feature }))
}

fn unescape(cell: &str) -> String {
    let mut text = String::with_capacity(cell.len());
    let mut chars = cell.chars().peekable();
    while let Some(c) = chars.next() {
        text.push(match chars.next_if(|next| c == '\\' && r"\[]|_-;*tnr".contains(*next)) {
            Some('t') => '\t',
            Some('n') => '\n',
            Some('r') => '\r',
            escaped => escaped.unwrap_or(c),
        });
    }
    text
}

/// Splits `cell` at each `mark` that is not escaped.
fn split_unescaped(cell: &str, mark: char) -> impl Iterator<Item = &str> {
    let mut is_escaped = false;
    cell.split(move |c| {
        let is_mark = c == mark && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        is_mark
    })
}

/// A token, or a part of the token before it that has a span of its own.
struct Row {
    place: Place,
    is_part: bool,
    /// In UTF-16, from the start of the document.
    offsets: Range<usize>,
    word: String,
    annotations: String,
}

impl Row {
    fn parse(line: &str, column: Option<usize>, place: Place) -> Result<Self, Error> {
        let cells: Vec<&str> = line.split('\t').collect();
        let offsets = cells.get(1).and_then(|cell| cell.split_once('-'));
        let offsets = offsets.and_then(|(start, end)| Some(start.parse().ok()?..end.parse().ok()?));
        let width = column.map_or(FIRST_FEATURE, |column| column + 1);
        let Some(offsets) = offsets.filter(|_| cells.len() >= width) else {
            let expected = format!("{} that start as 1-1 TAB 0-4 TAB token", count(width, "column"));
            return Err(place.error(format!("expected {expected}, found {}", quote(line))));
        };
        let annotations = column.map_or("_", |column| cells[column].trim()).to_owned();
        Ok(Self { place, is_part: cells[0].contains('.'), offsets, word: unescape(cells[2]), annotations })
    }

    /// Its bytes in `text`, given the row of its whole token and that token's bytes.
    fn range(&self, whole: &Self, token: &Range<usize>, text: &str) -> Option<Range<usize>> {
        if !self.is_part {
            return Some(token.clone());
        }
        let map = OffsetMap::new(&text[token.clone()], OffsetUnit::Utf16);
        let byte = |offset: usize| Some(token.start + map.byte(offset.checked_sub(whole.offsets.start)?)?);
        Some(byte(self.offsets.start)?..byte(self.offsets.end)?)
    }
}

struct Sentences {
    text: Text,
    feature: Option<Feature>,
}

impl Sentences {
    /// Gives `post` the spans of `rows`. A span over several rows has one number in brackets on them all.
    fn label(&self, mut post: Document, rows: &[Row], context: &mut Context) -> Result<Document, Error> {
        let mut spans = Vec::new();
        let mut numbered: IndexMap<&str, usize> = IndexMap::new();
        let groups = rows.chunk_by(|_, next| next.is_part).zip(post.tokens.clone().unwrap_or_default());
        for (row, whole, token) in
            groups.flat_map(|(rows, token)| rows.iter().map(move |row| (row, &rows[0], token.clone())))
        {
            for annotation in split_unescaped(&row.annotations, '|').filter(|&annotation| annotation != "_") {
                let outside = || row.place.error("this part of a token is not inside its token");
                let range = row.range(whole, &token, &post.text).ok_or_else(outside)?;
                let mut parts = split_unescaped(annotation, '[');
                let label = match (parts.next().unwrap_or_default(), &self.feature) {
                    ("*", Some(layer)) if layer.name.is_empty() => layer.layer.clone(),
                    ("*", _) => {
                        context.mark_unknown(&mut post, range, &row.place);
                        continue;
                    }
                    (label, _) => unescape(label),
                };
                let number = parts.next().map_or(spans.len(), |number| *numbered.entry(number).or_insert(spans.len()));
                match spans.get_mut::<usize>(number) {
                    Some(span) => *span = Span::moved(span, span.range().start..range.end).ok_or_else(outside)?,
                    None => spans.push(
                        Span::new(range, label.parse().map_err(|error| row.place.error(error))?).ok_or_else(outside)?,
                    ),
                }
            }
        }
        Ok(post.with_spans(spans))
    }
}

impl PostReader for Sentences {
    fn next(&mut self, context: &mut Context) -> Result<Option<Document>, Error> {
        let mut lines_of_text = Vec::new();
        let mut id = None;
        let mut rows = Vec::new();
        let mut bytes = 0;
        while let Some(line) = self.text.next_line()? {
            let place = context.file.at(line.number);
            bytes += line.text.len();
            if bytes > MAX_RECORD {
                return Err(place.error("a sentence is longer than the limit of 64 MiB").fatal());
            }
            if line.text.starts_with('#') && !rows.is_empty() {
                self.text.held = Some(line);
                break;
            } else if let Some(text) = line.text.strip_prefix("#Text=") {
                lines_of_text.push(unescape(text));
            } else if let Some(given) = line.text.strip_prefix("#Sentence.id=") {
                id = Some(unescape(given));
            } else if line.text.starts_with("#T_") {
                let error = place.error("a second document starts here, and its columns may differ");
                return Err(error.hint("give each document as a file of its own").fatal());
            } else if !line.text.starts_with('#') && !is_blank(&line.text) {
                rows.push(Row::parse(&line.text, self.feature.as_ref().map(|feature| feature.column), place));
            }
        }
        let rows: Vec<Row> = rows.into_iter().collect::<Result<_, _>>()?;
        let Some(first) = rows.first() else { return Ok(None) };
        let tokens = rows.chunk_by(|_, next| next.is_part).map(|rows| &rows[0]);
        let words: Vec<String> =
            tokens.map(|row| if row.word.is_empty() { " ".into() } else { row.word.clone() }).collect();
        let text = (!lines_of_text.is_empty()).then(|| lines_of_text.join("\n").trim_end().to_owned());
        let mut post = context.spell(text.as_deref(), &words, first.place.clone());
        post.lines = rows.iter().filter(|row| !row.is_part).filter_map(|row| row.place.line()).collect();
        id.iter().for_each(|id| post.set_field("id", id));
        self.label(post, &rows, context).map(Some)
    }
}
