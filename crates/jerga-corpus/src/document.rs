//! A post and its names, whatever file it came from.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::input_lines::InputLines;
use crate::original::Original;
use crate::scheme::{Scheme, Tag, decode_tags};
use crate::{Label, LabelMap, Place, WarningKind, Warnings};

/// A name in a text, as a range of bytes that is not empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    range: Range<usize>,
    label: Label,
    score: Option<f32>,
    referent: Option<Arc<Referent>>,
}

/// The thing that a name stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Referent {
    /// What it is called, however a post spells it.
    pub name: String,
    /// Its identifier, such as Wikidata's.
    pub id: Option<String>,
}

/// The numbers of the `tokens` that `range` touches.
pub fn touched(range: &Range<usize>, tokens: &[Range<usize>]) -> Range<usize> {
    touched_by_key(range, tokens, Range::clone)
}

/// The numbers of the `items` that `range` touches. `key` gives their ranges, which are in order and apart.
pub fn touched_by_key<T>(range: &Range<usize>, items: &[T], key: impl Fn(&T) -> Range<usize>) -> Range<usize> {
    let first = items.partition_point(|item| key(item).end <= range.start);
    first..items.partition_point(|item| key(item).start < range.end)
}

impl Span {
    /// The span of `range`, unless that is empty.
    pub fn new(range: Range<usize>, label: Label) -> Option<Self> {
        (!range.is_empty()).then_some(Self { range, label, score: None, referent: None })
    }

    /// The span from the first of `tokens` to the last. There is at least one.
    pub fn over(tokens: &[Range<usize>], label: Label) -> Self {
        Self { range: tokens[0].start..tokens[tokens.len() - 1].end, label, score: None, referent: None }
    }

    /// The span with a model's probability.
    pub fn with_score(self, score: f32) -> Self {
        Self { score: Some(score), ..self }
    }

    /// The span, as a name of `referent`.
    pub fn with_referent(self, referent: Arc<Referent>) -> Self {
        Self { referent: Some(referent), ..self }
    }

    /// The span with another label.
    pub fn with_label(self, label: Label) -> Self {
        Self { label, ..self }
    }

    /// What it stands for, if that is known.
    pub fn referent(&self) -> Option<&Referent> {
        self.referent.as_deref()
    }

    /// Where it is, in bytes.
    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    /// What kind of name it is.
    pub fn label(&self) -> &Label {
        &self.label
    }

    /// A model's probability, if a model found it.
    pub fn score(&self) -> Option<f32> {
        self.score
    }

    /// The numbers of the `tokens` that it touches.
    pub fn tokens(&self, tokens: &[Range<usize>]) -> Range<usize> {
        touched(&self.range, tokens)
    }

    /// The same span at another `range`, unless that is empty.
    pub fn moved(&self, range: Range<usize>) -> Option<Self> {
        (!range.is_empty()).then(|| Self { range, ..self.clone() })
    }

    /// `spans`, which are in order, each with all of any of the `tokens` that it touches. Of two that then overlap, the
    /// likelier stays.
    pub fn widen(spans: Vec<Self>, tokens: &[Range<usize>]) -> Vec<Self> {
        let mut widened: Vec<Self> = Vec::with_capacity(spans.len());
        for mut span in spans {
            if let touched @ [first, ..] = &tokens[span.tokens(tokens)] {
                span.range = span.range.start.min(first.start)..span.range.end.max(touched[touched.len() - 1].end);
            }
            match widened.last_mut().filter(|last| span.range.start < last.range.end) {
                Some(last) if last.score < span.score => *last = span,
                Some(_) => {}
                None => widened.push(span),
            }
        }
        widened
    }

    pub(crate) fn key(&self) -> (usize, usize, &Label) {
        (self.range.start, self.range.end, &self.label)
    }
}

/// A record's fields, each exactly as it was written.
pub(crate) type Fields = IndexMap<String, Box<RawValue>>;

/// One post.
#[derive(Clone, Debug, Default)]
pub struct Document {
    pub(crate) text: String,
    /// In order, apart, and none empty.
    pub(crate) tokens: Option<Vec<Range<usize>>>,
    /// Sorted. They may overlap or cut tokens until [`Repairs`](crate::Repairs) have been applied.
    pub(crate) spans: Vec<Span>,
    /// The bytes whose label is unknown, in order.
    pub(crate) unknown: Vec<Range<usize>>,
    pub(crate) place: Place,
    /// Each token's line, in a file with a token a line.
    pub(crate) lines: Vec<usize>,
    /// Each token's tag as written, if the spans came from tags.
    pub(crate) tags: Vec<Tag>,
    /// The record's fields other than its labels.
    pub(crate) fields: Fields,
    /// The lines that it was read from, in a table or a column file.
    pub(crate) input_lines: Option<InputLines>,
    /// How it was written, if the reader was asked to keep that.
    pub(crate) original: Option<Box<Original>>,
}

impl Document {
    /// A post with no tokens and no spans.
    pub fn new(text: String, place: Place) -> Self {
        Self { text, place, ..Self::default() }
    }

    /// A post of `words` with a space between them. None is empty.
    pub fn from_words(words: &[impl AsRef<str>], place: Place) -> Self {
        let mut text = String::new();
        let mut tokens = Vec::with_capacity(words.len());
        for word in words {
            text.extend((!tokens.is_empty()).then_some(' '));
            tokens.push(text.len()..text.len() + word.as_ref().len());
            text.push_str(word.as_ref());
        }
        Self { tokens: Some(tokens), ..Self::new(text, place) }
    }

    /// A post whose tokens are `words`, if `text` is those words with only spaces between them.
    pub(crate) fn from_text_and_words(text: &str, words: &[impl AsRef<str>], place: Place) -> Option<Self> {
        let is_gap = |gap: &str| jerga_text::tokenize(gap).is_empty();
        let mut end = 0;
        let mut tokens = Vec::with_capacity(words.len());
        for word in words.iter().map(AsRef::as_ref) {
            let start = end + text[end..].find(word).filter(|&gap| is_gap(&text[end..end + gap]))?;
            end = start + word.len();
            tokens.push(start..end);
        }
        is_gap(&text[end..]).then(|| Self { tokens: Some(tokens), ..Self::new(text.to_owned(), place) })
    }

    /// The text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The tokens that it came with, as ranges of bytes.
    pub fn tokens(&self) -> Option<&[Range<usize>]> {
        self.tokens.as_deref()
    }

    /// The tokens that it came with, or else the tokenizer's.
    pub fn tokenize(&self) -> Cow<'_, [Range<usize>]> {
        self.tokens().map_or_else(|| jerga_text::tokenize(&self.text).into(), Cow::from)
    }

    /// The text of each token of [`tokenize`](Self::tokenize).
    pub fn words(&self) -> Vec<&str> {
        self.tokenize().iter().map(|token| &self.text[token.clone()]).collect()
    }

    /// The names, in order.
    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    /// The numbers of those `tokens` whose label is unknown, as spaCy's tag `-` says.
    pub fn unknown_tokens(&self, tokens: &[Range<usize>]) -> impl Iterator<Item = usize> {
        self.unknown.iter().flat_map(|range| touched(range, tokens))
    }

    /// The same post, in which the label of these bytes is unknown. They are in order.
    pub fn with_unknown(self, unknown: Vec<Range<usize>>) -> Self {
        Self { unknown, ..self }
    }

    /// Whether `span` touches anything whose label is unknown.
    pub fn is_unknown(&self, span: &Span) -> bool {
        !touched(&span.range, &self.unknown).is_empty()
    }

    /// The names of its record's fields.
    pub fn field_names(&self) -> impl Iterator<Item = &str> {
        self.fields.keys().map(String::as_str)
    }

    /// The value of the field `name`, in any case, or of a path such as `user.name`: a string's text, nothing for null,
    /// and else its JSON.
    pub fn field(&self, name: &str) -> Option<String> {
        let in_any_case = || Some(&**self.fields.iter().find(|(own, _)| own.to_lowercase() == name.to_lowercase())?.1);
        let value = self.fields.get(name).map(|value| &**value).or_else(in_any_case);
        let value = value.or_else(|| crate::read::json::value_at(&self.fields, name))?;
        Some(if value.get() == "null" { String::new() } else { crate::write::field_text(value) })
    }

    /// Where it starts.
    pub fn place(&self) -> &Place {
        &self.place
    }

    /// Where the token at or after `byte` is written.
    pub fn place_of(&self, byte: usize) -> Place {
        let token = self.tokens().map(|tokens| tokens.partition_point(|token| token.end <= byte));
        let line = token.and_then(|token| self.lines.get(token).or(self.lines.last()));
        line.map_or_else(|| self.place.clone(), |&line| self.place.at(line))
    }

    /// The same post with other names.
    pub fn with_spans(self, mut spans: Vec<Span>) -> Self {
        spans.sort_by(|a, b| a.key().cmp(&b.key()));
        Self { spans, tags: Vec::new(), ..self }
    }

    /// The `predicted` spans as they are scored against this post's own. One that is inside a token counts as all of it,
    /// if the post came with that token, or if one of the post's spans has all of it. A script without spaces has no tokens.
    pub fn comparable(&self, predicted: Vec<Span>) -> Vec<Span> {
        if predicted.is_empty() {
            return predicted;
        }
        let is_marked = |token: &Range<usize>| {
            let span = self.spans.get(self.spans.partition_point(|span| span.range.end <= token.start));
            span.is_some_and(|span| span.range.start <= token.start && token.end <= span.range.end)
        };
        let mut tokens = self.tokenize().into_owned();
        tokens.retain(|token| {
            !self.text[token.clone()].contains(jerga_text::is_unspaced) && (self.tokens.is_some() || is_marked(token))
        });
        Span::widen(predicted, &tokens)
    }

    /// Renames or removes its labels.
    pub fn rename(&mut self, map: &LabelMap) {
        if map.is_empty() {
            return;
        }
        self.spans = self
            .spans
            .iter()
            .filter_map(|span| Some(Span { label: map.apply(&span.label)?, ..span.clone() }))
            .collect();
        for tag in &mut self.tags {
            if let Tag::Inside(prefix, label) = tag {
                *tag = map.apply(label).map_or(Tag::Outside, |label| Tag::Inside(*prefix, label));
            }
        }
    }

    /// The labels that `documents` use.
    pub fn labels(documents: &[Self]) -> BTreeSet<Label> {
        documents.iter().flat_map(Self::spans).map(|span| span.label.clone()).collect()
    }

    /// Roughly the memory that it takes.
    pub fn bytes(&self) -> usize {
        let fields = self.fields.iter().map(|(name, value)| name.len() + value.get().len());
        let lines = self
            .input_lines
            .iter()
            .flat_map(|input_lines| &input_lines.lines)
            .map(|(_, line)| size_of::<String>() + line.len());
        size_of::<Self>() + self.text.len() + fields.chain(lines).sum::<usize>()
    }

    /// The same post with these `tokens`, which are in order, apart and not empty.
    pub fn with_tokens(self, tokens: Vec<Range<usize>>) -> Self {
        Self { tokens: Some(tokens), ..self.without_tokens() }
    }

    /// The same post as raw text.
    pub fn without_tokens(self) -> Self {
        Self { tokens: None, lines: Vec::new(), tags: Vec::new(), input_lines: None, ..self }
    }

    pub(crate) fn set_field(&mut self, name: &str, value: &(impl Serialize + ?Sized)) {
        self.fields.extend(serde_json::value::to_raw_value(value).map(|value| (name.to_owned(), value)));
    }

    /// Removes the fields that have a value for each token.
    pub(crate) fn drop_token_fields(&mut self) {
        self.fields.retain(|name, value| {
            !["tokens", "words", "columns"].contains(&name.as_str()) || !value.get().starts_with(['[', '{'])
        });
    }

    /// Renames the field `name`, if there is one, to make room for jerga's field of that name.
    pub(crate) fn set_aside(&mut self, name: &str, warnings: &mut Warnings) {
        if let Some(value) = self.fields.shift_remove(name) {
            let mut name = format!("input_{name}");
            while self.fields.contains_key(&name) {
                name.push('_');
            }
            self.fields.insert(name, value);
            warnings.add(WarningKind::Overwritten, "kept with input_ before its name", self.place.clone());
        }
    }

    /// Sets the tags, one for each token, and the spans that they stand for.
    pub(crate) fn set_tags(&mut self, tags: Vec<Tag>) {
        let tokens = self.tokens().unwrap_or_default();
        let entities = decode_tags(tags.iter().map(Tag::parts));
        let unknown =
            tokens.iter().zip(&tags).filter(|(_, tag)| **tag == Tag::Unknown).map(|(token, _)| token.clone()).collect();
        self.spans = entities.into_iter().map(|(range, label)| Span::over(&tokens[range], label.clone())).collect();
        self.unknown = unknown;
        self.tags = tags;
    }

    /// The spans as a tag for each of `tokens`. A token that a span cuts counts as inside it.
    pub fn encode(&self, tokens: &[Range<usize>], scheme: Scheme) -> Vec<Tag> {
        let mut tags = scheme.encode(self.spans.iter().map(|span| (span.tokens(tokens), span.label())), tokens.len());
        for token in self.unknown_tokens(tokens) {
            if tags[token] == Tag::Outside {
                tags[token] = Tag::Unknown;
            }
        }
        tags
    }

    /// The spans whose tags, as written, `scheme` does not allow.
    pub(crate) fn invalid_spans(&self, scheme: Scheme) -> impl Iterator<Item = &Span> {
        let tokens = self.tokens().filter(|_| !self.tags.is_empty());
        self.spans
            .iter()
            .filter(move |span| tokens.is_some_and(|tokens| !scheme.allows(&self.tags, span.tokens(tokens))))
    }
}
