//! Carries a model's weights into a network that has more words or characters, or other labels.

use jerga_corpus::Label;
use jerga_model::{CrfScores, Featurizer, Member, Parameter, TagSet};

use super::sources;
use crate::data::resemblance::Resemblance;

/// How much of a dropped type's lead over the other types is added to the score of `O`.
const DROPPED_TYPE_WEIGHT: f32 = 0.5;

/// A row or a column of a new matrix, as a weighted sum of those of the old one. The first is the closest.
/// With none, it keeps its random values.
type Origin = Vec<(usize, f32)>;

fn copy_of(old: Option<usize>) -> Origin {
    old.map(|old| (old, 1.0)).into_iter().collect()
}

fn closest(origin: &Origin) -> Option<usize> {
    origin.first().map(|&(old, _)| old)
}

/// What each tag of a new network starts as.
pub(crate) struct TagOrigins(Vec<Origin>);

impl TagOrigins {
    /// Each tag is the old one of the same name.
    pub(crate) fn by_name(old: &TagSet, new: &TagSet) -> Self {
        Self((0..new.count()).map(|tag| copy_of(new.number_in(old, tag))).collect())
    }

    /// Each label is a mixture of the old types that it resembles, or of them all: that is what any name is like.
    /// The types that no label resembles become part of `O`.
    pub(crate) fn by_resemblance(old: &TagSet, new: &TagSet, resemblance: &Resemblance) -> Self {
        let mut origins = vec![Self::outside(old, new, resemblance)];
        for label in new.labels() {
            let mut types = resemblance.closest(label);
            if types.is_empty() {
                types = old.labels().iter().map(|label| (label, 1.0)).collect();
            }
            let total: f32 = types.iter().map(|(_, weight)| weight * weight).sum();
            for prefix in 0..new.tags_of(label).len() {
                let part =
                    |&(label, weight): &(&Label, f32)| (old.tags_of(label).start + prefix, weight * weight / total);
                origins.push(types.iter().map(part).collect());
            }
        }
        Self(origins)
    }

    /// A name of a dropped type has a low score of `O`, and would get the nearest type that is left.
    fn outside(old: &TagSet, new: &TagSet, resemblance: &Resemblance) -> Origin {
        let kept: Vec<&Label> =
            new.labels().iter().flat_map(|label| resemblance.closest(label)).map(|one| one.0).collect();
        let dropped = old.labels().iter().filter(|label| !kept.contains(label));
        let dropped: Vec<usize> = dropped.flat_map(|label| old.tags_of(label)).collect();
        let mean = dropped.len() as f32 / (old.count() - 1) as f32;
        let weight = |tag: usize| DROPPED_TYPE_WEIGHT * (f32::from(dropped.contains(&tag)) - mean);
        [(0, 1.0)].into_iter().chain((1..old.count()).map(|tag| (tag, weight(tag)))).collect()
    }

    fn closest(&self) -> Vec<Origin> {
        self.0.iter().map(|origin| copy_of(closest(origin))).collect()
    }

    /// Those of each pair of a previous tag and the next.
    fn pairs(&self, old_count: usize) -> Vec<Origin> {
        let pair = |previous: &Origin, next: &Origin| Some(closest(previous)? * old_count + closest(next)?);
        self.0.iter().flat_map(|previous| self.0.iter().map(move |next| copy_of(pair(previous, next)))).collect()
    }
}

/// Sets `weights`, the `parameter` of the network with the `new` featurizer and these `tags`, to those of `old` wherever
/// that has any. A new word or character starts as what the old model took it for.
pub(crate) fn copy(parameter: Parameter, old: &Member, new: &Featurizer, tags: &TagOrigins, weights: &mut [f32]) {
    let source = old.matrix(parameter);
    let unchanged = |size| (0..size).map(|old| copy_of(Some(old))).collect::<Vec<Origin>>();
    let symbols = sources::enabled(new).find_map(|source| source.inherited_rows(parameter, old.featurizer(), new));
    let rows = match symbols {
        Some(symbols) => symbols.into_iter().map(|row| copy_of(Some(row as usize))).collect(),
        None if parameter == Parameter::Transitions => tags.closest(),
        None => unchanged(source.values.len() / source.width),
    };
    let columns = match parameter {
        Parameter::Scores if new.description.crf == CrfScores::Bigram => tags.pairs(old.tags().count()),
        Parameter::Scores => tags.0.clone(),
        Parameter::Transitions => tags.closest(),
        _ => unchanged(source.width),
    };
    for (values, row) in weights.chunks_mut(columns.len()).zip(&rows) {
        let Some(row) = closest(row).map(|row| source.row(row)) else { continue };
        for (value, column) in values.iter_mut().zip(&columns).filter(|(_, column)| !column.is_empty()) {
            *value = column.iter().map(|&(old, weight)| weight * row[old]).sum();
        }
    }
}
