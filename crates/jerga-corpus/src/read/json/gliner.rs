//! GLiNER's training data: tokens, and spans that count tokens and include their last.

use super::{parse, spans};
use crate::document::Fields;
use crate::read::{Context, Labels};
use crate::{Document, Error, Hint, Place, Span, count};

const TOKENS: &str = "tokenized_text";
const SPANS: &str = "ner";

pub(super) fn is_record(fields: &Fields) -> bool {
    let items = |name| fields.get(name)?.get().strip_prefix('[').map(str::trim_start);
    items(TOKENS).is_some() && items(SPANS).map_or(!fields.contains_key("text"), |spans| spans.starts_with(['[', ']']))
}

pub(super) fn document(mut fields: Fields, place: &Place, context: &mut Context) -> Result<Document, Error> {
    let mut words = Vec::new();
    // The number of kept words before each token, and at the end.
    let mut kept_before = vec![0];
    for word in parse::<Vec<String>>(TOKENS, &fields[TOKENS], place)? {
        words.extend(context.token(word, place)?);
        kept_before.push(words.len());
    }
    let text = fields.get("text").and_then(|text| parse::<String>("text", text, place).ok());
    let document = context.spell(text.as_deref(), &words, place.clone());
    let list = if context.wants_labels() { fields.shift_remove(SPANS) } else { None };
    if list.is_none() && context.options.labels == Labels::Required {
        return Err(place.error(format!("this record has no list {SPANS:?}")).hint(Hint::NameLabelField));
    }
    context.has_labels |= list.is_some();
    let mut spans = Vec::new();
    for raw in list.map_or(Ok(Vec::new()), |list| spans::raw_spans(SPANS, &list, place))? {
        let (first, last) = (raw.pieces[0].start, raw.pieces[0].end);
        let Some(bounds) = kept_before.get(first..=last.saturating_add(1)).filter(|_| first <= last) else {
            let tokens = count(kept_before.len() - 1, "token");
            return Err(place.error(format!("the span from token {first} to token {last} does not fit the {tokens}")));
        };
        let tokens = &document.tokens().unwrap_or_default()[bounds[0]..bounds[bounds.len() - 1]];
        let label = raw.label.parse().map_err(|error| place.error(error))?;
        spans.extend((!tokens.is_empty()).then(|| Span::over(tokens, label)));
    }
    Ok(Document { fields, ..document.with_spans(spans) })
}
