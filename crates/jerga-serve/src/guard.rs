//! What a request passes on its way to a route: the token, the queue, and the limits on size and time.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{FromRequest, MatchedPath, Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use jerga_corpus::thousands;
use serde::de::DeserializeOwned;
use subtle::ConstantTimeEq;
use tokio::time::{sleep, timeout};

use crate::Limit;
use crate::refusal::Refusal;
use crate::service::{Admission, Service};

/// An overloaded service answers at once, and reads that connection on only after this long. Else clients that send again
/// at once would take the processor from the threads that tag.
const OVERLOAD_PAUSE: Duration = Duration::from_millis(500);

/// Bounds and counts every request.
pub(crate) async fn watch(State(service): State<Arc<Service>>, request: Request, next: Next) -> Response {
    let start = Instant::now();
    let limit = service.settings.timeout;
    let route = request.extensions().get::<MatchedPath>().cloned();
    let response =
        timeout(limit.value, next.run(request)).await.unwrap_or_else(|_| Refusal::TimedOut(limit).into_response());
    let route = route.as_ref().map_or("other", MatchedPath::as_str);
    // Label Studio shows its user nothing of a refusal.
    if route == "/predict"
        && [StatusCode::PAYLOAD_TOO_LARGE, StatusCode::SERVICE_UNAVAILABLE].contains(&response.status())
    {
        let limits = format!("{} or {}", service.settings.max_body.name, limit.name);
        service.warn(format_args!("Label Studio asked for too much at once: select fewer tasks, or raise {limits}"));
    }
    service.metrics.answered(route, response.status().as_u16(), start.elapsed());
    response
}

/// Refuses a request without the token, if there is one.
pub(crate) async fn authorize(State(service): State<Arc<Service>>, request: Request, next: Next) -> Response {
    let is_right = |token: &str| offered(request.headers()).is_some_and(|given| given.ct_eq(token.as_bytes()).into());
    if service.settings.token.as_deref().is_none_or(is_right) {
        return next.run(request).await;
    }
    discard(request.into_body(), Duration::ZERO, &service);
    Refusal::Unauthorized.into_response()
}

/// A bearer token, or the password of basic authentication, which is all that Label Studio can send.
fn offered(headers: &HeaderMap) -> Option<Vec<u8>> {
    let (scheme, value) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("basic") {
        return Some(BASE64_STANDARD.decode(value.trim()).ok()?.splitn(2, |&byte| byte == b':').nth(1)?.to_vec());
    }
    scheme.eq_ignore_ascii_case("bearer").then(|| value.trim().into())
}

async fn next_bytes(body: &mut Body) -> Option<Result<Bytes, axum::Error>> {
    let frame = poll_fn(|context| Pin::new(&mut *body).poll_frame(context)).await?;
    Some(frame.map(|frame| frame.into_data().unwrap_or_default()))
}

/// Reads a refused body after a `pause`, and keeps none of it. Most clients look for an answer only once they have sent it all.
fn discard(mut body: Body, pause: Duration, service: &Service) {
    let read = async move {
        sleep(pause).await;
        while let Some(Ok(_)) = next_bytes(&mut body).await {}
    };
    tokio::spawn(timeout(service.settings.timeout.value + pause, read));
}

async fn read(body: &mut Body, limit: Limit<usize>) -> Result<Vec<u8>, Refusal> {
    let mut bytes = Vec::new();
    while bytes.len() as u64 + body.size_hint().lower() <= limit.value as u64 {
        let Some(more) = next_bytes(body).await else { return Ok(bytes) };
        bytes.extend_from_slice(&more.map_err(|error| Refusal::Invalid(format!("the body is cut short: {error}")))?);
    }
    Err(Refusal::TooLarge(format!("the body is larger than {} bytes ({})", thousands(limit.value), limit.name)))
}

/// A request that has been admitted, and its JSON. It is admitted before it is read, so that the queue bounds the bodies in memory.
pub(crate) struct Admitted<T>(pub(crate) Arc<Admission>, pub(crate) T);

impl<T: DeserializeOwned> FromRequest<Arc<Service>> for Admitted<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, service: &Arc<Service>) -> Result<Self, Refusal> {
        let mut body = request.into_body();
        let length = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
        // A body that is too large is refused for that, however busy the service is.
        let length = if length > service.settings.max_body.value { 0 } else { length };
        let admitted = async { Ok((service.admit(length)?, read(&mut body, service.settings.max_body).await?)) }.await;
        let pause =
            |refusal: &Refusal| if let Refusal::TooSlow(..) = refusal { OVERLOAD_PAUSE } else { Duration::ZERO };
        let (admission, bytes) = admitted.inspect_err(|refusal| discard(body, pause(refusal), service))?;
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        if !json.trim_ascii_start().starts_with(b"{") {
            return Err(Refusal::Invalid("expected the body to be a JSON object, in UTF-8".into()));
        }
        serde_json::from_slice(json)
            .map(|value| Self(admission, value))
            .map_err(|error| Refusal::Invalid(error.to_string()))
    }
}
