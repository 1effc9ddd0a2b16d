//! Why a request gets no result.

use std::time::Duration;

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::json;

use crate::Limit;
use crate::backlog::TooSlow;
use crate::routes::json_response;

pub(crate) enum Refusal {
    /// The body is not what the route takes.
    Invalid(String),
    Unauthorized,
    NoRoute,
    WrongMethod,
    TooLarge(String),
    /// This many requests are under way already.
    Busy(Limit<usize>),
    /// It would not be done within the limit.
    TooSlow(TooSlow, Limit<Duration>),
    TimedOut(Limit<Duration>),
    /// A fault of jerga's own.
    Fault,
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let header = match self {
            Self::Unauthorized => Some((header::WWW_AUTHENTICATE, "Bearer")),
            Self::Busy(_) | Self::TooSlow(TooSlow::Waiting(_), _) | Self::TimedOut(_) => {
                Some((header::RETRY_AFTER, "1"))
            }
            _ => None,
        };
        let (status, reason) = match self {
            Self::Invalid(reason) => (StatusCode::BAD_REQUEST, reason),
            Self::Unauthorized => {
                (StatusCode::UNAUTHORIZED, "expected the service's token, as in Authorization: Bearer TOKEN".into())
            }
            Self::NoRoute => (StatusCode::NOT_FOUND, "there is no such route; /openapi.json lists them".into()),
            Self::WrongMethod => (StatusCode::METHOD_NOT_ALLOWED, "this route takes another method".into()),
            Self::TooLarge(reason) => (StatusCode::PAYLOAD_TOO_LARGE, reason),
            Self::Busy(limit) => {
                (StatusCode::TOO_MANY_REQUESTS, format!("the queue is full ({} {})", limit.name, limit.value))
            }
            Self::TooSlow(TooSlow::Waiting(wait), limit) => (
                StatusCode::TOO_MANY_REQUESTS,
                format!(
                    "{:.1} s of work is waiting, so this would not be done in time ({} {})",
                    wait.as_secs_f64(),
                    limit.name,
                    limit.value.as_secs_f64()
                ),
            ),
            Self::TooSlow(TooSlow::Alone(time), limit) => (
                StatusCode::SERVICE_UNAVAILABLE,
                format!(
                    "the request would take about {:.1} s ({} {}): send fewer posts at a time",
                    time.as_secs_f64(),
                    limit.name,
                    limit.value.as_secs_f64()
                ),
            ),
            Self::TimedOut(limit) => (
                StatusCode::SERVICE_UNAVAILABLE,
                format!("the request took too long ({} {})", limit.name, limit.value.as_secs_f64()),
            ),
            Self::Fault => {
                (StatusCode::INTERNAL_SERVER_ERROR, "tagging failed; the service's log has the cause".into())
            }
        };
        let mut response = (status, json_response(json!({"error": reason}).to_string())).into_response();
        response.headers_mut().extend(header.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}
