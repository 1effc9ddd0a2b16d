//! A system's scores and errors as a page.

use std::collections::BTreeMap;

use jerga_corpus::score::{Counts, Mistake, Score};
use jerga_corpus::{Document, Label, Span, count, thousands};
use maud::{Markup, html};

use crate::{View, opening};

/// What became of a gold entity.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome<'a> {
    Labelled(&'a Label),
    Boundary,
    Missed,
}

fn scores(score: &Score) -> Markup {
    let row = |name: &str, counts: Counts| {
        let fractions = [counts.precision(), counts.recall(), counts.f1()];
        html! {
            th { bdi { (name) } }
            @for fraction in fractions { td { (format!("{:.2}", 100.0 * fraction)) } }
            td { (thousands(counts.gold)) }
        }
    };
    html! {
        table #scores {
            thead { tr { th {} th { "precision" } th { "recall" } th { "F1" } th { "support" } } }
            tr.total { (row("overall", score.total())) }
            @for (label, &counts) in &score.types { tr { (row(label, counts)) } }
        }
    }
}

/// A row for each gold label, which adds up to its support, and one for predictions where there is no entity.
fn confusion(score: &Score) -> Markup {
    let right = score.types.iter().map(|(label, counts)| ((Some(label), Outcome::Labelled(label)), counts.correct));
    let mut cells: BTreeMap<_, _> = right.collect();
    for (_, mistake) in &score.mistakes {
        let cell = match mistake {
            Mistake::Missed(gold) => (Some(gold.label()), Outcome::Missed),
            Mistake::Spurious(predicted) => (None, Outcome::Labelled(predicted.label())),
            Mistake::Boundary { gold, .. } => (Some(gold.label()), Outcome::Boundary),
            Mistake::Type { gold, predicted } => (Some(gold.label()), Outcome::Labelled(predicted.label())),
        };
        *cells.entry(cell).or_default() += 1;
    }
    let labels = || score.types.keys();
    html! {
        div.wide { table #confusion {
            thead { tr {
                th { "gold ↓ predicted →" }
                @for label in labels() { th { bdi { (label) } } }
                th { "other boundary" } th { "missed" }
            } }
            @for gold in labels().map(Some).chain([None]) {
                tr {
                    th { bdi { (gold.map_or("no entity", |label| &**label)) } }
                    @for outcome in labels().map(Outcome::Labelled).chain([Outcome::Boundary, Outcome::Missed]) {
                        @match cells.get(&(gold, outcome)).copied().unwrap_or(0) {
                            0 => td.none { "0" },
                            number if gold.map(Outcome::Labelled) == Some(outcome) => td.right { (thousands(number)) },
                            number => td.wrong { (thousands(number)) },
                        }
                    }
                }
            }
        } }
    }
}

fn describe(text: &str, mistake: &Mistake) -> Markup {
    let name = |span: &Span| html! { "“" bdi { (&text[span.range()]) } "” " bdi { (span.label()) } };
    html! {
        @match mistake {
            Mistake::Missed(gold) => { "missed " (name(gold)) }
            Mistake::Spurious(predicted) => { "spurious " (name(predicted)) }
            Mistake::Boundary { gold, predicted } => { "boundary " (name(predicted)) " for " (name(gold)) }
            Mistake::Type { gold, predicted } => { "type " (name(predicted)) " for " (gold.label()) }
        }
    }
}

/// A whole page on `score`, the score of `predicted` against `gold`.
pub fn evaluation(title: &str, score: &Score, gold: &[Document], predicted: &[Document]) -> String {
    let view = View::new(score.types.keys());
    let posts = score.mistakes.chunk_by(|a, b| a.0 == b.0);
    let page = html! {
        (opening(title))
        h2 { "Scores" }
        (scores(score))
        h2 { "Confusion" }
        (confusion(score))
        h2 { (count(score.mistakes.len(), "error")) " in " (count(posts.clone().count(), "post")) }
        @for mistakes in posts {
            @let (gold, predicted) = (&gold[mistakes[0].0], &predicted[mistakes[0].0]);
            article {
                p.aside { (gold.place()) @for (_, mistake) in mistakes { " · " (describe(gold.text(), mistake)) } }
                div.pair {
                    span.aside { "gold" } (view.marked(gold.text(), gold.spans()))
                    span.aside { "predicted" } (view.marked(predicted.text(), predicted.spans()))
                }
            }
        }
    };
    page.into_string()
}
