//! The page for trying a model, and the route that it calls.

use std::sync::Arc;

use axum::extract::State;
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::{Html, IntoResponse};
use jerga::Tagger;
use jerga_html::View;
use jerga_infer::Predictor;
use maud::{DOCTYPE, Markup, html};
use serde::Deserialize;

use super::options::Options;
use crate::guard::Admitted;
use crate::refusal::Refusal;
use crate::service::Service;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:";

/// The boxes for what is found, ticked as the service was started.
fn options(predictor: &Predictor) -> Markup {
    let has_optional_handles = predictor.model().first().featurizer().description.optional_handles;
    html! {
        fieldset aria-label="Types" {
            @for label in predictor.model().labels() {
                label { input name="types" type="checkbox" value=(label) checked[predictor.labels().contains(&label)]; " " bdi { (label) } }
            }
        }
        fieldset aria-label="Where to look" {
            label { input #hashtags type="checkbox" checked[predictor.looks_into_hashtags()]; " Names in hashtags" }
            @if has_optional_handles {
                label { input #handles type="checkbox" checked[predictor.gives_optional_handles()]; " Names in handles" }
            }
        }
    }
}

pub(super) async fn page(State(service): State<Arc<Service>>) -> impl IntoResponse {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "jerga" }
                link rel="icon" href="data:,";
                link rel="stylesheet" href="page.css";
                script defer src="page.js" {}
            }
            body.jerga.page {
                h1 { "jerga" }
                @if service.settings.token.is_some() {
                    label { "Token " input #token type="password" autocomplete="off"; }
                }
                label for="posts" { "Type or paste posts, one a line" }
                textarea #posts rows="5" autofocus spellcheck="false" placeholder="mañana vamos a Miami con Shakira 😂" {}
                (options(Tagger::as_ref(&service.model().tagger)))
                p #problem role="alert" {}
                div #results aria-live="polite" {}
            }
        }
    };
    ([(CONTENT_SECURITY_POLICY, POLICY)], Html(page.into_string()))
}

pub(super) async fn script() -> impl IntoResponse {
    ([(CONTENT_TYPE, "text/javascript; charset=utf-8")], include_str!("page.js"))
}

pub(super) async fn style() -> impl IntoResponse {
    ([(CONTENT_TYPE, "text/css; charset=utf-8")], jerga_html::STYLE)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Request {
    texts: Vec<String>,
    types: Option<Vec<String>>,
    hashtags: Option<bool>,
    handles: Option<bool>,
}

/// The most text that the page shows at once, in bytes. Attention takes a hundred times as much to write.
const MAX_TEXT: usize = 100_000;

pub(super) async fn view(
    State(service): State<Arc<Service>>,
    Admitted(admission, request): Admitted<Request>,
) -> Result<impl IntoResponse, Refusal> {
    if request.texts.iter().map(String::len).sum::<usize>() > MAX_TEXT {
        return Err(Refusal::TooLarge("the page shows at most 100 kB of text; jerga's HTML reports show more".into()));
    }
    let options = Options { types: request.types, hashtags: request.hashtags, handles: request.handles };
    let tagger = options.tagger(&admission.model.tagger)?;
    let posts = service.tag_with(&admission, &tagger, request.texts).await?;
    // Attention is the network's work too.
    let permit = service.render_permits.clone().acquire_owned().await;
    let render = tokio::task::spawn_blocking(move || {
        let _permit = permit;
        let view = View::of(&tagger);
        html! { @for (number, post) in posts.iter().enumerate() { (view.post(post, number == 0)) } (view.key()) }
    });
    let markup = render.await.map_err(|_| Refusal::Fault)?;
    Ok(([(CONTENT_SECURITY_POLICY, POLICY)], Html(admission.answer(markup.into_string()))))
}
