//! The annotations of a Label Studio task.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{parse, spans};
use crate::document::Fields;
use crate::read::raw_spans::RawSpan;
use crate::read::{Annotations, Context, Labels, Unaccepted};
use crate::{Error, Hint, Place, WarningKind};

/// `completions` is what annotations were called before version 1.
const LISTS: [&str; 3] = ["annotations", "completions", "predictions"];

#[derive(Deserialize)]
struct Annotation {
    #[serde(default)]
    result: Vec<Region>,
    #[serde(default)]
    was_cancelled: bool,
}

#[derive(Deserialize)]
struct Region {
    #[serde(rename = "type")]
    kind: Option<String>,
    value: Option<Box<RawValue>>,
}

pub(crate) fn is_task(fields: &Fields) -> bool {
    fields.get("data").is_some_and(|data| data.get().starts_with('{'))
}

/// The spans of the task, or `None` if it is to be left out.
pub(crate) fn raw_spans(
    task: &mut Fields,
    place: &Place,
    context: &mut Context,
) -> Result<Option<Vec<RawSpan>>, Error> {
    let [annotations, completions, predictions] = LISTS.map(|name| task.shift_remove(name));
    let annotations =
        annotations.or(completions).map(|list| parse::<Vec<Annotation>>("annotations", &list, place)).transpose()?;
    // An export lists only the numbers of its predictions.
    let predictions =
        predictions.and_then(|list| parse::<Vec<Annotation>>("predictions", &list, place).ok()).unwrap_or_default();
    // A file made for import has no list of annotations: its predictions are all that it says.
    let is_import = annotations.is_none()
        && context.options.labels == Labels::Optional
        && context.options.unaccepted != Unaccepted::Error;
    let mut done: Vec<_> = annotations.into_iter().flatten().filter(|annotation| !annotation.was_cancelled).collect();
    if is_import && !predictions.is_empty() {
        context.warnings.add(WarningKind::Unaccepted, "its predictions were read", place.clone());
    }
    if done.is_empty() {
        if !is_import && !context.keeps_unaccepted("this task was skipped or has not been annotated", place)? {
            return Ok(None);
        }
        done = predictions;
    }
    if done.len() > 1 {
        let action = match context.options.annotations {
            Annotations::First => "the first annotation was read",
            Annotations::Last => {
                done.reverse();
                "the last annotation was read"
            }
            Annotations::Error => {
                return Err(place
                    .error("this task has several annotations")
                    .hint(Hint::ChangeRule(WarningKind::SeveralAnnotations)));
            }
        };
        context.warnings.add(WarningKind::SeveralAnnotations, action, place.clone());
    }
    done.first().map_or(Ok(Vec::new()), |annotation| annotation.spans(place)).map(Some)
}

impl Annotation {
    /// Choices, ratings and relations are other questions about the post. So is a taxonomy that has no offsets, or that
    /// is about a region which has a label already.
    fn spans(&self, place: &Place) -> Result<Vec<RawSpan>, Error> {
        let values = |is_wanted: fn(&str) -> bool| {
            let regions =
                self.result.iter().filter(move |region| is_wanted(region.kind.as_deref().unwrap_or("labels")));
            regions.flat_map(|region| &region.value)
        };
        let mut found = Vec::new();
        for value in values(|kind| kind.ends_with("labels")) {
            found.extend(spans::span("value", value, place)?);
        }
        let labelled = found.len();
        for value in values(|kind| kind == "taxonomy") {
            if parse::<Fields>("value", value, place)?.contains_key("start") {
                let mut more = spans::span("value", value, place)?;
                more.retain(|span| found[..labelled].iter().all(|other| other.pieces != span.pieces));
                found.extend(more);
            }
        }
        Ok(found)
    }
}
