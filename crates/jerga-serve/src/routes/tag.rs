//! `POST /tag`: jerga's own JSON.

use std::sync::Arc;

use axum::extract::State;
use axum::response::Response;
use jerga_corpus::write::Entity;
use jerga_text::OffsetUnit;
use serde::{Deserialize, Serialize};

use super::json_response;
use super::options::Options;
use crate::guard::Admitted;
use crate::refusal::Refusal;
use crate::service::Service;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Request {
    text: Option<String>,
    texts: Option<Vec<String>>,
    #[serde(default)]
    min_score: f32,
    offsets: Option<String>,
    types: Option<Vec<String>>,
    hashtags: Option<bool>,
    handles: Option<bool>,
}

#[derive(Serialize)]
struct Record<'a> {
    text: &'a str,
    entities: Vec<Entity<'a>>,
}

#[derive(Serialize)]
struct Records<'a> {
    results: Vec<Record<'a>>,
}

pub(super) async fn tag(
    State(service): State<Arc<Service>>,
    Admitted(admission, request): Admitted<Request>,
) -> Result<Response, Refusal> {
    let unit = request.offsets.map_or(Ok(OffsetUnit::Chars), |name| name.parse());
    let unit = unit.map_err(|expected| Refusal::Invalid(format!("offsets: {expected}")))?;
    if !(0.0..=1.0).contains(&request.min_score) {
        return Err(Refusal::Invalid("min_score: expected a number from 0 to 1".into()));
    }
    let (texts, is_one) = match (request.text, request.texts) {
        (Some(text), None) => (vec![text], true),
        (None, Some(texts)) => (texts, false),
        _ => return Err(Refusal::Invalid("expected either text, a string, or texts, a list of strings".into())),
    };
    let options = Options { types: request.types, hashtags: request.hashtags, handles: request.handles };
    let posts = service.tag_with(&admission, &options.tagger(&admission.model.tagger)?, texts).await?;
    let records = posts.iter().map(|post| {
        let mut entities = Entity::all(post.text(), post.spans(), unit);
        entities.retain(|entity| entity.score >= Some(request.min_score));
        Record { text: post.text(), entities }
    });
    let results: Vec<_> = records.collect();
    let json = if is_one { serde_json::to_vec(&results[0]) } else { serde_json::to_vec(&Records { results }) };
    json.map(|json| json_response(admission.answer(json))).map_err(|_| Refusal::Fault)
}
