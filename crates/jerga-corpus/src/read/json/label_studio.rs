//! The annotations of a Label Studio task.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{parse, spans};
use crate::document::Fields;
use crate::read::marks::Mark;
use crate::read::{Annotations, Context, Labels};
use crate::{Concern, Error, Place};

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

pub(super) fn is_task(fields: &Fields) -> bool {
    fields.get("data").is_some_and(|data| data.get().starts_with('{'))
}

/// The spans of the task, or `None` if it is to be left out.
pub(super) fn marks(task: &mut Fields, place: &Place, context: &mut Context) -> Result<Option<Vec<Mark>>, Error> {
    let [annotations, completions, predictions] = LISTS.map(|name| match task.shift_remove(name) {
        Some(list) => parse::<Vec<Annotation>>(name, &list, place).map(Some),
        None => Ok(None),
    });
    let (annotations, predictions) = (annotations?.or(completions?), predictions?);
    if annotations.is_none() && predictions.is_none() && context.options.labels == Labels::Optional {
        return Ok(Some(Vec::new()));
    }
    let mut done: Vec<_> = annotations.into_iter().flatten().filter(|annotation| !annotation.was_cancelled).collect();
    if done.is_empty() {
        if !context.keeps_unaccepted("this task was skipped or has not been annotated", place)? {
            return Ok(None);
        }
        done = predictions.unwrap_or_default();
    }
    if done.len() > 1 {
        let action = match context.options.annotations {
            Annotations::First => "the first annotation was read",
            Annotations::Last => {
                done.reverse();
                "the last annotation was read"
            }
            Annotations::Error => {
                return Err(place.error("this task has several annotations").hint("pass --annotations first or last"));
            }
        };
        context.warnings.add(Concern::SeveralAnnotations, action, place.clone());
    }
    // Choices, ratings and relations are other questions about the post.
    let regions = done.iter().take(1).flat_map(|annotation| &annotation.result);
    let values = regions
        .filter(|region| region.kind.as_deref().is_none_or(|kind| kind == "labels"))
        .flat_map(|region| &region.value);
    let marks = values.map(|value| spans::span("value", value, place)).collect::<Result<Vec<_>, _>>()?;
    Ok(Some(marks.into_iter().flatten().collect()))
}
