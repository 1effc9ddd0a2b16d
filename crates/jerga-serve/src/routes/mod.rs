//! The routes. `openapi.json` describes them.

mod huggingface;
mod label_studio;
mod options;
mod page;
mod tag;

use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use serde_json::json;

use crate::guard;
use crate::refusal::Refusal;
use crate::service::Service;

pub(crate) fn all(service: Arc<Service>) -> Router {
    let openapi = include_str!("openapi.json").replace("$VERSION", env!("CARGO_PKG_VERSION"));
    Router::new()
        .route("/", post(huggingface::classify))
        .route("/tag", post(tag::tag))
        .route("/view", post(page::view))
        .route("/setup", post(label_studio::setup))
        .route("/predict", post(label_studio::predict))
        .route("/webhook", post(label_studio::webhook))
        .route("/metrics", get(metrics))
        .route_layer(from_fn_with_state(service.clone(), guard::authorize))
        // These need no token.
        .route("/", get(page::page))
        .route("/page.js", get(page::script))
        .route("/page.css", get(page::style))
        .route("/health", get(health))
        .route("/openapi.json", get(async || json_response(openapi)))
        .fallback(async || Refusal::NoRoute)
        .method_not_allowed_fallback(async || Refusal::WrongMethod)
        .layer(from_fn_with_state(service.clone(), guard::watch))
        .with_state(service)
}

pub(crate) fn json_response(json: impl Into<Body>) -> Response {
    ([(CONTENT_TYPE, "application/json")], json.into()).into_response()
}

async fn health(State(service): State<Arc<Service>>) -> Response {
    let model = service.model();
    let labels: Vec<&str> = model.tagger.labels().collect();
    json_response(json!({"status": "UP", "model_version": model.version, "labels": labels}).to_string())
}

async fn metrics(State(service): State<Arc<Service>>) -> impl IntoResponse {
    let kind = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    ([(CONTENT_TYPE, kind)], service.metrics.text(service.under_way()))
}
