//! Finds the text, the tokens and the labels among a record's fields.

use std::ops::Range;

use jerga_text::{OffsetMap, OffsetUnit};
use serde::Deserialize;

use super::labels::{self, LabelList};
use super::{parse, paths};
use crate::document::Fields;
use crate::original::Original;
use crate::read::by_name::NameFinder;
use crate::read::{Column, Context, raw_spans};
use crate::{Document, Error, Hint, Place, WarningKind, count, quote};

pub(crate) const TEXT_FIELDS: [&str; 10] =
    ["text", "full_text", "tweet_text", "tweet", "post", "content", "body", "message", "sentence", "comment"];
const TOKEN_FIELDS: [&str; 2] = ["tokens", "words"];

#[derive(Deserialize)]
#[serde(untagged)]
enum Token {
    Word(String),
    Placed { start: usize, end: usize },
}

pub(crate) fn names(fields: &Fields) -> String {
    fields.keys().take(12).map(|name| quote(name)).collect::<Vec<_>>().join(", ")
}

/// The field that the user `chose`, or else the first of `usual` that `fits`.
pub(crate) fn find(fields: &Fields, chose: Option<&Column>, usual: &[&str], fits: fn(&str) -> bool) -> Option<String> {
    let named = |name: &str| {
        fields.get_key_value(name).or_else(|| fields.iter().find(|field| field.0.eq_ignore_ascii_case(name)))
    };
    let found = match chose {
        Some(chosen) => named(&chosen.to_string()),
        None => usual.iter().filter_map(|name| named(name)).find(|field| fits(field.1.get())),
    };
    found.map(|field| field.0.clone())
}

/// Whether `fields` have a text or tokens where a post usually has them.
pub(super) fn has_usual_text(fields: &Fields) -> bool {
    let has_in_data =
        |data: &str| data.starts_with('"') || serde_json::from_str(data).is_ok_and(|data| has_usual_text(&data));
    find(fields, None, &TEXT_FIELDS, |value| value.starts_with('"')).is_some()
        || find(fields, None, &TOKEN_FIELDS, |value| value.starts_with('[')).is_some()
        || fields.get("data").is_some_and(|data| has_in_data(data.get()))
}

/// Whether `fields` have a value where the user `chose`, or else a usual text.
pub(super) fn has_text(fields: &Fields, chose: Option<&Column>) -> bool {
    let Some(chosen) = chose else { return has_usual_text(fields) };
    let is_at_top = find(fields, chose, &[], |_| true).is_some_and(|name| fields[&name].get() != "null");
    is_at_top || paths::get(fields, &chosen.to_string()).is_some()
}

pub(super) fn is_list_of_texts(fields: &Fields, name: &str) -> bool {
    fields
        .get(name)
        .and_then(|list| list.get().strip_prefix('['))
        .is_some_and(|items| items.trim_start().starts_with('"'))
}

/// The keys that lead to a record's text, and that text.
type FoundText = (Vec<String>, String);

/// The text is at the top, or in a Label Studio task's `data`, or at a path such as `tweet.text`.
fn find_text(fields: &Fields, chose: Option<&Column>, place: &Place) -> Result<Option<FoundText>, Error> {
    if let Some(name) = find(fields, chose, &TEXT_FIELDS, |value| !value.starts_with('[')) {
        return Ok(Some((vec![name.clone()], parse(&name, &fields[&name], place)?)));
    }
    let path = chose.map(Column::to_string).unwrap_or_default();
    let (outer, inner) = path
        .split_once('.')
        .map_or(("data", chose.cloned()), |(outer, inner)| (outer, Some(Column::Name(inner.into()))));
    match fields.get(outer) {
        Some(value) if value.get().starts_with('{') => {
            Ok(find_text(&parse(outer, value, place)?, inner.as_ref(), place)?
                .map(|(keys, text)| ([vec![outer.to_owned()], keys].concat(), text)))
        }
        // Older versions of doccano.
        Some(value) if chose.is_none() && !value.get().starts_with('[') => {
            Ok(Some((vec![outer.to_owned()], parse(outer, value, place)?)))
        }
        _ => Ok(None),
    }
}

/// Tokens given by their offsets. White space, which spaCy makes tokens of, is left between them.
fn place_tokens(tokens: &[Token], text: &str, context: &Context) -> Option<Vec<Range<usize>>> {
    let map = OffsetMap::new(text, context.options.offsets.unwrap_or_default());
    let range = |token: &Token| match *token {
        Token::Placed { start, end } if start <= end => Some(map.byte(start)?..map.byte(end)?),
        _ => None,
    };
    let mut ranges = tokens.iter().map(range).collect::<Option<Vec<_>>>()?;
    let in_order = ranges.windows(2).all(|pair| pair[0].end <= pair[1].start);
    ranges.retain(|range| in_order && !text[range.clone()].trim().is_empty());
    in_order.then_some(ranges)
}

fn words(tokens: Vec<Token>, place: &Place) -> Result<Vec<String>, Error> {
    let word = |token| match token {
        Token::Word(word) => Ok(word),
        Token::Placed { .. } => Err(place.error("expected the tokens to be strings")),
    };
    tokens.into_iter().map(word).collect()
}

/// A post of `words` and their `tags`, if any, in `text` if they spell it.
pub(crate) fn tagged(
    text: Option<&str>,
    words: Vec<String>,
    tags: Option<Vec<String>>,
    place: &Place,
    context: &mut Context,
) -> Result<Document, Error> {
    if let Some(tags) = tags.as_ref().filter(|tags| tags.len() != words.len()) {
        return Err(place.error(format!("found {} and {}", count(words.len(), "token"), count(tags.len(), "tag"))));
    }
    let mut tokens = Vec::new();
    let mut parsed = Vec::new();
    for (number, word) in words.into_iter().enumerate() {
        if let Some(token) = context.token(word, place)? {
            tokens.push(token);
            parsed.extend(tags.as_ref().map(|tags| context.tag(&tags[number], place)).transpose()?);
        }
    }
    let mut document = context.spell(text, &tokens, place.clone());
    document.set_tags(parsed);
    Ok(document)
}

/// A post of `text`, with `tokens` if they are its tokens.
fn untagged(text: String, tokens: Option<Vec<Token>>, place: &Place, context: &mut Context) -> Document {
    let given = tokens.is_some();
    let tokens = tokens.and_then(|tokens| {
        place_tokens(&tokens, &text, context).filter(|_| !tokens.is_empty()).or_else(|| {
            let words = words(tokens, place).ok().filter(|words| !words.iter().any(String::is_empty))?;
            Document::from_text_and_words(&text, &words, place.clone())?.tokens
        })
    });
    if given && tokens.is_none() {
        context.warnings.add(WarningKind::TextDiffers, "the text was read, and not the tokens", place.clone());
    }
    Document { tokens, ..Document::new(text, place.clone()) }
}

/// The post in `fields`, unless it is to be left out. `text_field` is where the user says it is.
pub(crate) fn document(
    mut fields: Fields,
    text_field: Option<Column>,
    place: Place,
    context: &mut Context,
) -> Result<Option<Document>, Error> {
    let is_list = |value: &str| value.starts_with('[');
    let (text_keys, text) = find_text(&fields, text_field.as_ref(), &place)?.unzip();
    let tokens = find(&fields, context.options.token_column.as_ref(), &TOKEN_FIELDS, is_list);
    let tokens: Option<Vec<Token>> = match tokens {
        Some(name) if text.is_none() => {
            Some(parse::<Vec<String>>(&name, &fields[&name], &place)?.into_iter().map(Token::Word).collect())
        }
        Some(name) => Some(parse(&name, &fields[&name], &place).unwrap_or_default()),
        None => None,
    };
    if text.is_none() && (tokens.is_none() || text_field.is_some()) {
        let wanted = text_field.map_or("text".to_owned(), |field| field.to_string());
        let others = paths::with_text(&serde_json::to_string(&fields).unwrap_or_default(), "");
        let error =
            place.error(format!("this record has no field {}; it has {}{others}", quote(&wanted), names(&fields)));
        return Err(error.hint(Hint::NameTextField));
    }
    // Only doccano has this field.
    if fields.contains_key("Comments") {
        context.usual_unit = OffsetUnit::Utf16;
    }
    let Some(labels) = labels::take(&mut fields, tokens.as_ref().map(Vec::len), &place, context)? else {
        return Ok(None);
    };
    let mut document = match (text, tokens, labels) {
        (Some(text), tokens, LabelList::Spans(raw_spans)) => {
            let spans = raw_spans::resolve(&raw_spans, &text, context)?;
            untagged(text, tokens, &place, context).with_spans(spans)
        }
        (Some(text), tokens, LabelList::Names(names)) => {
            let listed: Vec<_> = names.iter().map(|(name, label)| (name.as_str(), label.clone())).collect();
            let spans = NameFinder::new(&text).spans(&listed, &place)?;
            untagged(text, tokens, &place, context).with_spans(spans)
        }
        (text, Some(tokens), LabelList::Tags(tags)) => {
            tagged(text.as_deref(), words(tokens, &place)?, Some(tags), &place, context)?
        }
        (None, Some(tokens), LabelList::Spans(raw_spans)) if raw_spans.is_empty() => {
            tagged(None, words(tokens, &place)?, None, &place, context)?
        }
        (None, Some(_), _) => {
            return Err(place.error("this record has spans, but no text for their offsets to count in"));
        }
        (_, None, _) => {
            return Err(place.error("this record has tags but no tokens").hint(Hint::NameTokenField));
        }
    };
    if let Some(text_keys) = text_keys.clone().filter(|_| context.options.keep_lines) {
        document.original = Some(Original::Record { fields: fields.clone(), text_keys, header: None }.into());
    }
    document.fields = fields;
    if text_keys.is_none_or(|keys| keys != ["text"]) {
        document.set_aside("text", &mut context.warnings);
    }
    Ok(Some(document))
}
