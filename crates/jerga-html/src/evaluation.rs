//! A system's scores and errors as a page.

use std::collections::{BTreeMap, BTreeSet};

use jerga_corpus::score::{Counts, Mistake, Score};
use jerga_corpus::{Document, Label, Span, count, thousands};
use maud::{Markup, PreEscaped, html};

use crate::{View, opening};

/// What became of a gold entity.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome<'a> {
    Labelled(&'a Label),
    Boundary,
    Missed,
}

/// What the page says besides the score's own figures.
#[derive(Default)]
pub struct Details {
    /// What was not as expected.
    pub warnings: Vec<String>,
    /// More rows for the table of scores, each a name and then figures.
    pub breakdown: Vec<Vec<String>>,
    /// Rows of a name and a sentence.
    pub notes: Vec<Vec<String>>,
}

/// A cell of the confusion table. Its gold label is `None` where there is no entity.
type Cell<'a> = (Option<&'a Label>, Outcome<'a>);

fn cell_of(mistake: &Mistake) -> Cell<'_> {
    match mistake {
        Mistake::Missed(gold) => (Some(gold.label()), Outcome::Missed),
        Mistake::Spurious(predicted) => (None, Outcome::Labelled(predicted.label())),
        Mistake::Boundary { gold, .. } => (Some(gold.label()), Outcome::Boundary),
        Mistake::Type { gold, predicted } => (Some(gold.label()), Outcome::Labelled(predicted.label())),
    }
}

/// Some of the errors, which a link leads to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Filter<'a> {
    Type(&'a Label),
    Cell(Cell<'a>),
}

impl<'a> Filter<'a> {
    /// Those that show `mistake`.
    fn of(mistake: &'a Mistake) -> BTreeSet<Self> {
        let cell @ (gold, outcome) = cell_of(mistake);
        let predicted = match (mistake, outcome) {
            (Mistake::Boundary { predicted, .. }, _) => Some(predicted.label()),
            (_, Outcome::Labelled(label)) => Some(label),
            _ => None,
        };
        gold.into_iter().chain(predicted).map(Self::Type).chain([Self::Cell(cell)]).collect()
    }

    fn title(self) -> String {
        match self {
            Self::Type(label) => format!("with {label}"),
            Self::Cell((gold, outcome)) => {
                let gold = gold.map_or("no entity", |label| label);
                match outcome {
                    Outcome::Labelled(label) => format!("{gold} taken for {label}"),
                    Outcome::Boundary => format!("{gold} with another boundary"),
                    Outcome::Missed => format!("{gold} missed"),
                }
            }
        }
    }
}

/// Every filter that shows anything, with how many errors it shows. The page has no script: a link makes a filter's
/// heading the `:target`, and a rule of the style sheet then hides the posts that lack its class.
struct Filters<'a>(Vec<(Filter<'a>, usize)>);

impl<'a> Filters<'a> {
    fn new(score: &'a Score) -> Self {
        let mut errors = BTreeMap::new();
        score
            .mistakes
            .iter()
            .flat_map(|(_, mistake)| Filter::of(mistake))
            .for_each(|filter| *errors.entry(filter).or_default() += 1);
        Self(errors.into_iter().collect())
    }

    /// The id of its heading, and the class of its posts.
    fn name(&self, filter: Filter<'_>) -> Option<String> {
        self.0.binary_search_by(|(known, _)| known.cmp(&filter)).ok().map(|number| format!("errors-{number}"))
    }

    /// `content`, as a link to the errors of `filter` if there are any.
    fn link(&self, filter: Filter<'_>, content: Markup) -> Markup {
        html! { @if let Some(name) = self.name(filter) { a href={ "#" (name) } { (content) } } @else { (content) } }
    }

    fn classes(&self, mistakes: &[(usize, Mistake)]) -> String {
        let filters: BTreeSet<_> = mistakes.iter().flat_map(|(_, mistake)| Filter::of(mistake)).collect();
        filters.into_iter().filter_map(|filter| self.name(filter)).collect::<Vec<_>>().join(" ")
    }

    fn headings(&self) -> Markup {
        html! {
            @for &(filter, errors) in &self.0 {
                @let name = self.name(filter).unwrap_or_default();
                style { (PreEscaped(format!("#{name}:target ~ article:not(.{name}) {{ display: none; }}"))) }
                p.filter id=(name) { "Showing " (count(errors, "error")) ": " bdi { (filter.title()) } ". " a href="#errors" { "Show all" } }
            }
        }
    }
}

fn scores(score: &Score, breakdown: &[Vec<String>], filters: &Filters<'_>) -> Markup {
    let row = |name: Markup, counts: Counts| {
        let fractions = [counts.precision(), counts.recall(), counts.f1()];
        html! {
            th { (name) }
            @for fraction in fractions { td { (format!("{:.2}", 100.0 * fraction)) } }
            td { (thousands(counts.gold)) }
        }
    };
    html! {
        div.wide { table #scores {
            thead { tr { th {} th { "precision" } th { "recall" } th { "F1" } th { "support" } } }
            tr.total { (row(html! { "overall" }, score.total())) }
            @for (label, &counts) in &score.types {
                tr { (row(filters.link(Filter::Type(label), html! { bdi { (label) } }), counts)) }
            }
            @for (name, figures) in breakdown.iter().filter_map(|row| row.split_first()) {
                tr.aside { th { (name) } @for figure in figures { td { (figure) } } }
            }
        } }
    }
}

/// A row for each gold label, which adds up to its support, and one for predictions where there is no entity.
fn confusion(score: &Score, filters: &Filters<'_>) -> Markup {
    let right = score.types.iter().map(|(label, counts)| ((Some(label), Outcome::Labelled(label)), counts.correct));
    let mut cells: BTreeMap<_, _> = right.collect();
    for (_, mistake) in &score.mistakes {
        *cells.entry(cell_of(mistake)).or_default() += 1;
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
                            number => td.wrong { (filters.link(Filter::Cell((gold, outcome)), html! { (thousands(number)) })) },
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
pub fn evaluation(title: &str, score: &Score, details: &Details, gold: &[Document], predicted: &[Document]) -> String {
    let view = View::new(score.types.keys());
    let posts = score.mistakes.chunk_by(|a, b| a.0 == b.0);
    let filters = Filters::new(score);
    let page = html! {
        (opening(title))
        @for warning in &details.warnings { p.warning { "Warning: " (warning) } }
        h2 { "Scores" }
        (scores(score, &details.breakdown, &filters))
        dl { @for row in &details.notes { dt { (row[0]) } dd { (row[1..].join(" ")) } } }
        h2 { "Confusion" }
        p.aside { "Pick a type above, or a number below, to see its errors." }
        (confusion(score, &filters))
        h2 #errors { (count(score.mistakes.len(), "error")) " in " (count(posts.clone().count(), "post")) }
        (filters.headings())
        @for mistakes in posts {
            @let (gold, predicted) = (&gold[mistakes[0].0], &predicted[mistakes[0].0]);
            article class=(filters.classes(mistakes)) {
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
