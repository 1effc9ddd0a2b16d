//! Carries a model's weights into a network that has more words, characters or labels.

use jerga_model::{CrfScores, Featurizer, Member, Parameter, TagSet};

use super::sources;

/// For each row or column of a new matrix, the one of the old matrix that it starts as, if any.
type Origins = Vec<Option<usize>>;

/// Sets `weights`, the `parameter` of the network with the `new` featurizer and tags, to those of `old` wherever that
/// has any. A new word or character starts as what the old model took it for.
pub(crate) fn copy(parameter: Parameter, old: &Member, new: &Featurizer, new_tags: &TagSet, weights: &mut [f32]) {
    let source = old.matrix(parameter);
    let unchanged = |size| (0..size).map(Some).collect::<Origins>();
    let tags: Origins = (0..new_tags.count()).map(|tag| new_tags.number_in(old.tags(), tag)).collect();
    let symbols = sources::enabled(new).find_map(|source| source.inherited_rows(parameter, old.featurizer(), new));
    let rows = match symbols {
        Some(symbols) => symbols.into_iter().map(|row| Some(row as usize)).collect(),
        None if parameter == Parameter::Transitions => tags.clone(),
        None => unchanged(source.values.len() / source.width),
    };
    let columns = match parameter {
        Parameter::Scores if new.description.crf == CrfScores::Bigram => {
            let pair = |previous: Option<usize>, next: Option<usize>| Some(previous? * old.tags().count() + next?);
            tags.iter().flat_map(|&previous| tags.iter().map(move |&next| pair(previous, next))).collect()
        }
        Parameter::Scores | Parameter::Transitions => tags,
        _ => unchanged(source.width),
    };
    for (values, row) in weights.chunks_mut(columns.len()).zip(rows) {
        for (value, column) in values.iter_mut().zip(&columns) {
            if let Some((row, column)) = row.zip(*column) {
                *value = source.row(row)[column];
            }
        }
    }
}
