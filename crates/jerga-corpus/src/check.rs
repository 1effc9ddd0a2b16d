//! Finds what is likely to be wrong with a corpus's labels and splits.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Serialize;

use crate::{Document, Error, Hint, Label, Place, Warning, WarningKind, count, quote};

/// The most places listed for one finding.
const PLACES: usize = 5;
/// With more labels than this, pairs of them are not compared.
const MAX_COMPARED: usize = 2000;

/// The kinds of finding that are not a reader's [`WarningKind`]s.
const KINDS: [&str; 6] = ["unreadable", "label-typo", "conflicting-labels", "duplicate-post", "leak", "rare-type"];

/// The name of every kind of finding.
pub fn kinds() -> impl Iterator<Item = &'static str> {
    KINDS.into_iter().chain(WarningKind::ALL.map(WarningKind::name))
}

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Almost surely a fault, which will spoil training or scores.
    Error,
    /// Worth a look; sound corpora have these too.
    Warning,
}

/// One problem.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// One of [`kinds`].
    pub kind: &'static str,
    /// See [`Severity`].
    pub severity: Severity,
    /// What was found.
    pub message: String,
    /// How often.
    pub count: usize,
    /// The first few places.
    pub places: Vec<Place>,
    /// What would fix it. A front end words it.
    #[serde(skip)]
    pub hint: Option<Hint>,
}

impl Finding {
    fn new<'a>(
        kind: &'static str,
        severity: Severity,
        message: String,
        places: impl IntoIterator<Item = &'a Place>,
    ) -> Self {
        let places: Vec<&Place> = places.into_iter().collect();
        Self {
            kind,
            severity,
            message,
            count: places.len(),
            places: places.into_iter().take(PLACES).cloned().collect(),
            hint: None,
        }
    }
}

impl From<Error> for Finding {
    fn from(error: Error) -> Self {
        Self { hint: error.hint, ..Self::new("unreadable", Severity::Error, error.message, [&error.place]) }
    }
}

impl From<&Warning> for Finding {
    fn from(warning: &Warning) -> Self {
        let severity = match warning.kind {
            WarningKind::InvalidTags | WarningKind::OtherUnit | WarningKind::Misaligned | WarningKind::Overlap => {
                Severity::Error
            }
            _ => Severity::Warning,
        };
        Self { count: warning.count, ..Self::new(warning.kind.name(), severity, warning.summary(), &warning.places) }
    }
}

/// Where each label is used.
type Uses<'a> = BTreeMap<&'a Label, Vec<Place>>;

fn uses<'a>(documents: impl IntoIterator<Item = &'a Document>) -> Uses<'a> {
    let mut uses = Uses::new();
    for document in documents {
        document
            .spans()
            .iter()
            .for_each(|span| uses.entry(span.label()).or_default().push(document.place_of(span.range().start)));
    }
    uses
}

/// The findings in `splits`, of which the first is the training set. A type is rare with fewer
/// than `enough` examples there.
pub fn check(splits: &[Vec<Document>], enough: usize) -> Vec<Finding> {
    let all = uses(splits.iter().flatten());
    let mut findings = typos(&all);
    findings.extend(conflicts(splits.iter().flatten()));
    findings.extend(repeats(splits));
    let trained = uses(splits.iter().take(1).flatten());
    for (label, places) in &all {
        let examples = trained.get(label).map_or(0, Vec::len);
        if examples < enough {
            let message = format!("{label} has {} to learn from, fewer than {enough}", count(examples, "example"));
            let hint = Some(Hint::RemoveLabel((*label).clone()));
            findings.push(Finding { hint, ..Finding::new("rare-type", Severity::Warning, message, places) });
        }
    }
    findings
}

/// `PERS` and `PER`, `Loc` and `LOC`, `OGR` and `ORG`; but not `person-actor` and `person`.
fn are_alike(a: &str, b: &str) -> bool {
    let a = a.to_lowercase();
    let b = b.to_lowercase();
    let (short, long) = if a.len() <= b.len() { (&a, &b) } else { (&b, &a) };
    let is_spelt_out = long.strip_prefix(short.as_str()).is_some_and(|rest| rest.chars().all(char::is_alphabetic));
    let is_numbered = [short, long].iter().all(|label| label.ends_with(|c: char| c.is_ascii_digit()));
    a == b
        || short.chars().count() >= 3
            && !is_numbered
            && (is_spelt_out || long.len() - short.len() < 4 && strsim::osa_distance(&a, &b) == 1)
}

fn typos(uses: &Uses<'_>) -> Vec<Finding> {
    let mut labels: Vec<_> = uses.iter().collect();
    labels.sort_by_key(|(_, places)| Reverse(places.len()));
    let typo = |(rank, (label, places)): (usize, &(&&Label, &Vec<Place>))| {
        let (usual, its_places) = labels[..rank].iter().find(|(usual, _)| are_alike(label, usual))?;
        let message = format!(
            "{label} ({}) looks like a typo for {usual} ({})",
            count(places.len(), "use"),
            count(its_places.len(), "use")
        );
        let hint = Some(Hint::RenameLabel(Label::clone(label), Label::clone(usual)));
        Some(Finding { hint, ..Finding::new("label-typo", Severity::Error, message, *places) })
    };
    labels.iter().enumerate().take(MAX_COMPARED).filter_map(typo).collect()
}

/// Names with more than one label, the most used first. The places are of the rarer labels.
fn conflicts<'a>(documents: impl Iterator<Item = &'a Document>) -> Vec<Finding> {
    let mut names: IndexMap<String, (&str, Uses<'_>)> = IndexMap::new();
    for (document, span) in documents.flat_map(|document| document.spans().iter().map(move |span| (document, span))) {
        let name = &document.text()[span.range()];
        let (_, uses) = names.entry(name.to_lowercase()).or_insert((name, Uses::new()));
        uses.entry(span.label()).or_default().push(document.place_of(span.range().start));
    }
    let mut names: Vec<_> = names.into_values().filter(|(_, uses)| uses.len() > 1).collect();
    names.sort_by_key(|(_, uses)| Reverse(uses.values().map(Vec::len).sum::<usize>()));
    let conflict = |(name, uses): (&str, Uses<'_>)| {
        let mut uses: Vec<_> = uses.into_iter().collect();
        uses.sort_by_key(|(_, places)| Reverse(places.len()));
        let labels: Vec<String> = uses.iter().map(|(label, places)| format!("{label} ({})", places.len())).collect();
        let message = format!("{} is labelled {}", quote(name), labels.join(" and "));
        Finding::new("conflicting-labels", Severity::Warning, message, uses[1..].iter().flat_map(|(_, places)| places))
    };
    names.into_iter().map(conflict).collect()
}

/// Posts that are the same but for case and spacing, within a split and across splits.
fn repeats(splits: &[Vec<Document>]) -> Vec<Finding> {
    let squeeze = |text: &str| text.split_whitespace().collect::<String>().to_lowercase();
    let names = |post: &Document| {
        post.spans().iter().map(|span| (squeeze(&post.text()[span.range()]), span.label().clone())).collect::<Vec<_>>()
    };
    let mut seen: IndexMap<String, Vec<(usize, &Document)>> = IndexMap::new();
    for (split, document) in
        splits.iter().enumerate().flat_map(|(split, posts)| posts.iter().map(move |post| (split, post)))
    {
        seen.entry(squeeze(document.text())).or_default().push((split, document));
    }
    let mut findings = Vec::new();
    for (_, copies) in seen.iter().filter(|(text, copies)| !text.is_empty() && copies.len() > 1) {
        let first = copies[0].1;
        let text = quote(copies[0].1.text());
        let by_split: Vec<_> = copies.chunk_by(|a, b| a.0 == b.0).collect();
        for copies in by_split.iter().filter(|copies| copies.len() > 1) {
            let differ = if copies.iter().all(|(_, post)| names(post) == names(copies[0].1)) {
                ""
            } else {
                ", with different labels"
            };
            let message = format!("{text} is there {} times{differ}", copies.len());
            findings.push(Finding::new(
                "duplicate-post",
                Severity::Warning,
                message,
                copies.iter().map(|(_, post)| post.place()),
            ));
        }
        if by_split.len() > 1 {
            // A shared "lol" cannot raise a score.
            let severity = if copies.iter().all(|(_, post)| post.spans().is_empty()) {
                Severity::Warning
            } else {
                Severity::Error
            };
            let others: Vec<&str> = by_split[1..].iter().map(|copies| copies[0].1.place().name()).collect();
            let message = format!("{text} is in {} and in {}", first.place().name(), others.join(" and "));
            findings.push(Finding::new("leak", severity, message, by_split.iter().map(|copies| copies[0].1.place())));
        }
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typos_are_told_from_labels_that_are_only_alike() {
        for (a, b) in [("PERS", "PER"), ("PERSON", "PER"), ("Loc", "LOC"), ("OGR", "ORG"), ("LOCATOIN", "location")] {
            assert!(are_alike(a, b), "{a} {b}");
        }
        for (a, b) in [
            ("PERSON", "PERCENT"),
            ("TIME", "TITLE"),
            ("person", "person-actor"),
            ("ARG0", "ARG1"),
            ("NP", "VP"),
            ("PER", "PROD"),
        ] {
            assert!(!are_alike(a, b), "{a} {b}");
        }
    }
}
