//! Finds which of a record's fields holds its labels.

use serde_json::Value;
use serde_json::value::RawValue;

use super::record::{find, names};
use super::{label_studio, parse, spans};
use crate::document::Fields;
use crate::read::raw_spans::RawSpan;
use crate::read::{Context, Labels};
use crate::{Error, Hint, Label, Place, WarningKind, quote};

/// The usual names. The first four are only ever spans, and the last three may be about
/// something else, such as a post's topic.
pub(crate) const LABEL_FIELDS: [&str; 9] =
    ["predicted_entities", "entities", "spans", "ents", "ner_tags", "ner", "label", "labels", "tags"];

pub(crate) enum LabelList {
    Spans(Vec<RawSpan>),
    /// One for each token.
    Tags(Vec<String>),
    /// Each name's text and its label.
    Names(Vec<(String, Label)>),
}

/// The list in the field `name`. An empty one is of tags if that is all its name can mean.
fn read(name: &str, list: &RawValue, place: &Place) -> Result<LabelList, Error> {
    let is_named = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name));
    if let Some(names) = spans::names(list, place) {
        return names.map(LabelList::Names);
    }
    let first = list.get().strip_prefix('[').and_then(|items| items.trim_start().chars().next());
    if is_named(&LABEL_FIELDS[..4])
        || matches!(first, None | Some('[' | '{'))
        || first == Some(']') && !is_named(&LABEL_FIELDS[4..6])
    {
        return spans::raw_spans(name, list, place).map(LabelList::Spans);
    }
    let text = |tag| if let Value::String(tag) = tag { tag } else { tag.to_string() };
    Ok(LabelList::Tags(parse::<Vec<Value>>(name, list, place)?.into_iter().map(text).collect()))
}

/// The likeliest list: one with labels that fit; else one that can only be labels, so that its
/// fault is reported; else any.
fn choose(fields: &Fields, tokens: Option<usize>, place: &Place, context: &mut Context) -> Option<String> {
    let usual = &LABEL_FIELDS[usize::from(!context.options.predictions)..];
    let lists: Vec<String> =
        usual.iter().filter_map(|name| find(fields, None, &[name], |value| value.starts_with('['))).collect();
    if lists.len() < 2 || lists[0] == LABEL_FIELDS[0] {
        return lists.into_iter().next();
    }
    let fits = |name: &&String| match read(name, &fields[*name], place) {
        Ok(LabelList::Spans(raw_spans)) => !raw_spans.is_empty(),
        Ok(LabelList::Tags(tags)) => Some(tags.len()) == tokens && !tags.is_empty(),
        Ok(LabelList::Names(_)) => true,
        Err(_) => false,
    };
    let fitting: Vec<&String> = lists.iter().filter(fits).collect();
    if fitting.len() > 1 {
        context.warnings.add(WarningKind::SeveralLists, "the most usual name was read", place.clone());
    }
    let is_faulty = |name: &&String| {
        let items = fields[*name].get()[1..].trim_start();
        items.starts_with(['[', '{']) || !items.starts_with(']') && LABEL_FIELDS[..6].contains(&name.as_str())
    };
    fitting.into_iter().chain(lists.iter().filter(is_faulty)).chain(&lists).next().cloned()
}

/// The field that has spans, if only one has. Label Studio names it after the project's control.
fn only_spans(fields: &Fields) -> Option<String> {
    let mut names = fields.iter().filter(|(_, value)| spans::are_spans(value)).map(|(name, _)| name);
    names.next().filter(|_| names.next().is_none()).cloned()
}

/// Takes the labels out of a record with this many `tokens`. `None` if the record is to be left out.
pub(crate) fn take(
    fields: &mut Fields,
    tokens: Option<usize>,
    place: &Place,
    context: &mut Context,
) -> Result<Option<LabelList>, Error> {
    if !context.wants_labels() {
        return Ok(Some(LabelList::Spans(Vec::new())));
    }
    let answer = fields.get("answer").map(|answer| answer.get().to_owned());
    if let Some(answer @ (r#""reject""# | r#""ignore""#)) = answer.as_deref()
        && !context.keeps_unaccepted(&format!("the annotator's answer to this record was {answer}"), place)?
    {
        return Ok(None);
    }
    // Label Studio's short exports have this field.
    let annotation = find(fields, None, &["annotation_id"], |_| true).map(|name| fields[&name].get().to_owned());
    if matches!(annotation.as_deref(), Some("null" | r#""""#))
        && !context.keeps_unaccepted("this task has not been annotated", place)?
    {
        return Ok(None);
    }
    let chosen = context.options.tag_column.clone();
    let name = if chosen.is_some() {
        find(fields, chosen.as_ref(), &[], |_| true)
    } else {
        choose(fields, tokens, place, context).or_else(|| only_spans(fields).filter(|_| annotation.is_some()))
    };
    if let Some((name, list)) = name.and_then(|name| fields.shift_remove_entry(&name)) {
        context.has_labels = true;
        return read(&name, &list, place).map(Some);
    }
    if label_studio::is_task(fields) {
        context.has_labels = true;
        return Ok(label_studio::raw_spans(fields, place, context)?.map(LabelList::Spans));
    }
    // Prodigy and Label Studio leave the list out of an annotated record that has no spans.
    let is_annotated = answer.is_some() || annotation.is_some();
    context.has_labels |= annotation.is_some();
    let is_needed = chosen.is_some() || context.options.labels == Labels::Required;
    if is_needed && !is_annotated || fields.values().any(|value| spans::are_spans(value)) {
        let wanted = chosen.map_or("of spans or tags under a usual name".to_owned(), |name| quote(&name.to_string()));
        let error = place.error(format!("this record has no list {wanted}; it has {}", names(fields)));
        return Err(error.hint(Hint::NameLabelField));
    }
    Ok(Some(LabelList::Spans(Vec::new())))
}
