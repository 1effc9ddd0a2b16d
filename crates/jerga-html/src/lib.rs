//! Tagged posts and scores as HTML, for reports, the service's page and notebooks. `maud` escapes every text that is
//! put in.
//!
//! This crate is a part of `jerga` and has no stable interface of its own.

mod counts;
mod evaluation;

use jerga::{Attention, Post, Tagger};
use jerga_corpus::{Document, Span};
use jerga_text::is_right_to_left;
use maud::{DOCTYPE, Markup, PreEscaped, html};

pub use self::counts::counts;
pub use self::evaluation::{Details, evaluation};

/// The style sheet of every view.
pub const STYLE: &str = include_str!("style.css");

/// How many colours the style sheet has.
const COLOURS: usize = 10;

/// Shows posts, each label always in one colour.
pub struct View<'a> {
    labels: Vec<String>,
    /// The model whose attention is shown.
    tagger: Option<&'a Tagger>,
}

/// The start of a whole page, which needs no other file. Its body follows, and needs no end.
pub fn opening(title: &str) -> Markup {
    html! {
        (DOCTYPE)
        meta charset="utf-8";
        meta name="viewport" content="width=device-width, initial-scale=1";
        meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
        title { (title) }
        style { (PreEscaped(STYLE)) }
        (PreEscaped("<body class=\"jerga page\">"))
        h1 { (title) }
    }
}

/// The class for the direction of the last letter of `name`.
fn last_direction(name: &str) -> &'static str {
    let last = name.chars().rev().find(|c| c.is_alphabetic());
    last.map_or("ends-neutral", |letter| if is_right_to_left(letter) { "ends-rtl" } else { "ends-ltr" })
}

impl<'a> View<'a> {
    /// A view of entities with these labels.
    pub fn new(labels: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { labels: labels.into_iter().map(|label| label.to_string()).collect(), tagger: None }
    }

    /// A view of what `tagger` finds, and of its attention.
    pub fn of(tagger: &'a Tagger) -> Self {
        // A label keeps its colour whichever types are asked for.
        Self::new(tagger.as_ref().model().labels()).with_attention(tagger)
    }

    /// The same view, with the attention of `tagger`.
    #[must_use]
    pub fn with_attention(self, tagger: &'a Tagger) -> Self {
        Self { tagger: Some(tagger), ..self }
    }

    fn colour(&self, label: &str) -> String {
        format!("c{}", self.labels.iter().position(|known| known == label).unwrap_or(self.labels.len()) % COLOURS)
    }

    /// `text`, with its `spans` marked. To the ordering of mixed directions, a label is a neutral character. The style
    /// sheet follows it with a mark of its name's direction, so that it stays beside the name and moves no word.
    fn marked(&self, text: &str, spans: &[Span]) -> Markup {
        let end = |count: usize| spans[..count].last().map_or(0, |span| span.range().end);
        html! {
            p.post dir="auto" {
                @for (number, span) in spans.iter().enumerate() {
                    (&text[end(number)..span.range().start])
                    span.entity.(self.colour(span.label())).(last_direction(&text[span.range()])) {
                        mark { (&text[span.range()]) }
                        small.label dir="ltr" {
                            (span.label())
                            @if let Some(score) = span.score() { (format!(" {:.0}%", 100.0 * score)) }
                        }
                    }
                }
                (&text[end(spans.len())..])
            }
        }
    }

    /// One post, whose spans do not overlap. Its attention is folded away unless `is_open`.
    pub fn post(&self, post: &Document, is_open: bool) -> Markup {
        html! { article { (self.marked(post.text(), post.spans())) (self.attention(post, is_open).unwrap_or_default()) } }
    }

    fn attention(&self, post: &Document, is_open: bool) -> Option<Markup> {
        let Attention { sources, tokens, weights, .. } = self.tagger?.attention(Post::from(post))?;
        Some(html! {
            details open[is_open] {
                summary { "Attention" }
                p.aside { "Each number is the weight, from 0 to 1, that the model gave that source of word vectors. A token's weights add up to 1." }
                div.wide { table {
                    thead { tr { th { "token" } @for source in &sources { th { (source) } } } }
                    @for (word, weights) in tokens.into_iter().map(|token| &post.text()[token]).zip(weights) {
                        tr {
                            th { bdi { (word) } }
                            @for weight in weights.iter().map(|weight| format!("{weight:.2}")) {
                                td { meter value=(weight) {} (weight) }
                            }
                        }
                    }
                } }
            }
        })
    }

    /// Whether its tagger may give `label`. One that the model lacks has been renamed, or comes from a list.
    fn is_given(&self, label: &str) -> bool {
        let is_left_out = |tagger: &Tagger| {
            tagger.labels().all(|given| given != label)
                && tagger.as_ref().model().labels().iter().any(|own| &**own == label)
        };
        !self.tagger.is_some_and(is_left_out)
    }

    /// What the colours and figures mean.
    pub fn key(&self) -> Markup {
        html! {
            p.aside {
                @for label in self.labels.iter().filter(|label| self.is_given(label)) { mark class=(self.colour(label)) { bdi { (label) } } " " }
                "A percentage is the model's probability of exactly that entity."
                @if self.tagger.is_some_and(|tagger| !tagger.has_attention()) {
                    " This model has no attention to show; one of the recipe embedding-attention has."
                }
            }
        }
    }

    /// `posts` with their style, to go inside another page.
    pub fn fragment(&self, posts: &[Document]) -> String {
        let markup = html! {
            div.jerga { style { (PreEscaped(STYLE)) } @for post in posts { (self.post(post, false)) } }
        };
        markup.into_string()
    }
}
