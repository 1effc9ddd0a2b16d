//! `POST /`: Hugging Face's shape for token classification.

use std::sync::Arc;

use axum::extract::State;
use axum::response::Response;
use jerga_corpus::Document;
use jerga_corpus::write::Entity;
use jerga_text::OffsetUnit;
use serde::{Deserialize, Serialize};

use super::json_response;
use crate::guard::Admitted;
use crate::refusal::Refusal;
use crate::service::Service;

/// Other fields, such as `options` and a stride, are about how a transformer is run, and mean nothing here.
#[derive(Deserialize)]
pub(super) struct Request {
    inputs: Inputs,
    parameters: Option<Parameters>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "inputs: expected a string or a list of strings")]
enum Inputs {
    One(String),
    Many(Vec<String>),
}

#[derive(Default, Deserialize)]
struct Parameters {
    aggregation_strategy: Option<String>,
    ignore_labels: Option<Vec<String>>,
}

#[derive(Serialize)]
struct Group<'a> {
    entity_group: &'a str,
    score: Option<f32>,
    word: &'a str,
    start: usize,
    end: usize,
}

fn groups<'a>(post: &'a Document, ignored: &[String]) -> Vec<Group<'a>> {
    let group =
        |Entity { start, end, label, text, score, .. }| Group { entity_group: label, score, word: text, start, end };
    let entities = Entity::all(post.text(), post.spans(), OffsetUnit::Chars).into_iter();
    entities.filter(|entity| ignored.iter().all(|label| label != entity.label)).map(group).collect()
}

pub(super) async fn classify(
    State(service): State<Arc<Service>>,
    Admitted(admission, request): Admitted<Request>,
) -> Result<Response, Refusal> {
    let Parameters { aggregation_strategy, ignore_labels } = request.parameters.unwrap_or_default();
    if aggregation_strategy.as_deref() == Some("none") {
        return Err(Refusal::Invalid("aggregation_strategy: jerga gives whole entities, never single tokens".into()));
    }
    let (texts, is_one) = match request.inputs {
        Inputs::One(text) => (vec![text], true),
        Inputs::Many(texts) => (texts, false),
    };
    let posts = service.tag(&admission, texts).await?;
    let ignored = ignore_labels.unwrap_or_default();
    let results: Vec<_> = posts.iter().map(|post| groups(post, &ignored)).collect();
    let json = if is_one { serde_json::to_vec(&results[0]) } else { serde_json::to_vec(&results) };
    json.map(|json| json_response(admission.answer(json))).map_err(|_| Refusal::Fault)
}
