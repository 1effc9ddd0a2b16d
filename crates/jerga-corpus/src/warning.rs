//! What was repaired or left out on the way, counted by kind.

use std::collections::BTreeMap;
use std::fmt;

use crate::{Place, count};

/// A kind of thing that was not taken as it stood.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum WarningKind {
    InvalidTags,
    Guarded,
    BlankToken,
    TextDiffers,
    Title,
    Unaccepted,
    SeveralAnnotations,
    Discontinuous,
    Duplicate,
    Overlap,
    Padded,
    Misaligned,
    NoTokens,
    Respelled,
    RunTogether,
    Overwritten,
    NoColumn,
    NoLabels,
    SeveralLists,
    TagAsLabel,
    OtherUnit,
    Unbroken,
    NotPost,
    CutShort,
    UnknownTag,
    OtherSheet,
    LongNumber,
    NotDone,
}

struct Wording {
    /// In JSON.
    name: &'static str,
    /// What is counted.
    noun: &'static str,
    problem: &'static str,
}

impl WarningKind {
    /// Those that reading and repairing can raise.
    pub(crate) const ALL: [Self; 23] = [
        Self::SeveralLists,
        Self::TagAsLabel,
        Self::OtherUnit,
        Self::Unbroken,
        Self::InvalidTags,
        Self::Guarded,
        Self::BlankToken,
        Self::TextDiffers,
        Self::Title,
        Self::Unaccepted,
        Self::SeveralAnnotations,
        Self::Discontinuous,
        Self::Duplicate,
        Self::Overlap,
        Self::Padded,
        Self::Misaligned,
        Self::Overwritten,
        Self::NotPost,
        Self::CutShort,
        Self::UnknownTag,
        Self::OtherSheet,
        Self::LongNumber,
        Self::NotDone,
    ];

    fn wording(self) -> Wording {
        let (name, noun, problem) = match self {
            Self::InvalidTags => ("invalid-transition", "entity", "with an invalid tag sequence"),
            Self::Guarded => ("guarded-cell", "cell", "with an apostrophe before a formula sign"),
            Self::BlankToken => ("blank-token", "tagged row", "with a blank token"),
            Self::TextDiffers => ("text-differs", "post", "whose tokens do not spell the given text"),
            Self::Title => ("title", "line", "above the header"),
            Self::Unaccepted => ("unaccepted", "record", "rejected, ignored or not annotated"),
            Self::SeveralAnnotations => ("several-annotations", "task", "annotated more than once"),
            Self::Discontinuous => ("discontinuous-span", "span", "in several pieces"),
            Self::Duplicate => ("duplicate-span", "span", "given twice"),
            Self::Overlap => ("overlapping-span", "span", "overlapping another"),
            Self::Padded => ("padded-span", "span", "with space at an edge"),
            Self::Misaligned => ("misaligned-span", "span", "cutting a token"),
            Self::NoTokens => ("no-tokens", "post", "with no tokens"),
            Self::Respelled => ("respelled-token", "token", "that a column file cannot hold"),
            Self::RunTogether => ("run-together", "entity", "right after another of its type"),
            Self::NoLabels => ("no-labels", "file", "with no labels that could be recognised"),
            Self::SeveralLists => ("several-lists", "record", "with more than one list of labels"),
            Self::TagAsLabel => ("tag-as-label", "span", "labelled with a tag such as B-PER or O"),
            Self::OtherUnit => ("other-unit", "record", "whose offsets may count characters or UTF-16"),
            Self::NotPost => ("not-a-post", "record", "with no post, such as a notice or a photo"),
            Self::CutShort => ("cut-short", "post", "that the export has cut short"),
            Self::UnknownTag => ("unknown-tag", "token", "whose label is unknown"),
            Self::OtherSheet => ("other-sheet", "other sheet", "with cells"),
            Self::LongNumber => ("long-number", "number", "of more than the 15 digits that a spreadsheet keeps"),
            Self::NotDone => ("not-done", "row", "not marked in the column done"),
            Self::Unbroken => ("no-boundaries", "file", "with no blank line and no column of post ids"),
            Self::NoColumn => ("no-column", "record", "with a field that the first record lacks"),
            Self::Overwritten => ("overwritten-field", "record", "with a field that the output needs for itself"),
        };
        Wording { name, noun, problem }
    }

    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        self.wording().name
    }
}

/// How often one thing was done about one kind of problem, and the first few places.
#[derive(Clone, Debug)]
pub struct Warning {
    /// The problem.
    pub kind: WarningKind,
    /// What was done about it.
    pub action: &'static str,
    /// How often.
    pub count: usize,
    /// The first few.
    pub places: Vec<Place>,
}

impl Warning {
    /// The count, the problem and what was done.
    pub(crate) fn summary(&self) -> String {
        let Wording { noun, problem, .. } = self.kind.wording();
        format!("{} {problem}: {}", count(self.count, noun), self.action)
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let places: Vec<String> = self.places.iter().map(Place::to_string).collect();
        write!(f, "{} ({}{})", self.summary(), places.join(", "), if self.count > places.len() { ", …" } else { "" })
    }
}

/// Warnings in bounded memory, however long the input.
#[derive(Clone, Debug, Default)]
pub struct Warnings(BTreeMap<(WarningKind, &'static str), Warning>);

impl Warnings {
    const PLACES: usize = 5;

    pub(crate) fn add(&mut self, kind: WarningKind, action: &'static str, place: Place) {
        self.absorb(Warning { kind, action, count: 1, places: vec![place] });
    }

    /// Counts `other`'s warnings too.
    pub fn merge(&mut self, other: Self) {
        other.0.into_values().for_each(|warning| self.absorb(warning));
    }

    fn absorb(&mut self, more: Warning) {
        let empty = || Warning { count: 0, places: Vec::new(), ..more };
        let warning = self.0.entry((more.kind, more.action)).or_insert_with(empty);
        warning.count += more.count;
        warning.places.extend(more.places.into_iter().take(Self::PLACES - warning.places.len()));
    }

    /// The warnings.
    pub fn iter(&self) -> impl Iterator<Item = &Warning> {
        self.0.values()
    }

    pub(crate) fn total(&self) -> usize {
        self.iter().map(|warning| warning.count).sum()
    }
}
