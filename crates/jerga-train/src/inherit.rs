//! Carries a model's weights into a network that has more words, characters or labels.

use jerga::internal::{Cnn, CrfScores, Featurizer, Member, Part, TagSet};

/// For each row or column of a new matrix, the one of the old matrix that it takes after, if any.
type Origins = Vec<Option<usize>>;

/// For each of the `new` tags, the same tag among the `old`.
fn tags(old: &TagSet, new: &TagSet) -> Origins {
    let mut origins = vec![None; new.count()];
    origins[0] = Some(0);
    // Between them, entities of these lengths have every tag of their label.
    for (label, length) in old.labels().iter().flat_map(|label| [(label, 1), (label, 3)]) {
        let paths = new.encode(label, length).zip(old.encode(label, length));
        paths
            .into_iter()
            .flat_map(|(new, old)| new.into_iter().zip(old))
            .for_each(|(new, old)| origins[new] = Some(old));
    }
    origins
}

/// Sets `weights`, the `part` of the new network, to those of `old` wherever it has any. A new word
/// or character starts as what the old model took it for.
pub(crate) fn copy(part: Part, old: &Member, (new, new_tags): (&Featurizer, &TagSet), weights: &mut [f32]) {
    let (source, width) = (old.weights[&part].to_floats(), old.weights[&part].dimensions()[1]);
    let (same, tags) = (|size| (0..size).map(Some).collect::<Origins>(), tags(&old.tags, new_tags));
    let symbols = |found: Origins| [None].into_iter().chain(found).map(|found| Some(found.map_or(0, |at| at + 1)));
    let alphabet = &old.featurizer.alphabet;
    let chars = || symbols(new.alphabet.iter().map(|c| alphabet.binary_search(c).ok()).collect());
    let rows = match (part, old.featurizer.words.as_ref().zip(new.words.as_ref())) {
        (Part::WordEmbedding, Some((old, new))) => {
            symbols(new.words().map(|word| old.look_up(word)).collect()).collect()
        }
        (Part::CharEmbedding, _) => chars().collect(),
        (Part::CnnEmbedding(Cnn::Chars), _) => chars().chain([Some(alphabet.len() + 1)]).collect(),
        (Part::Transitions, _) => tags.clone(),
        _ => same(source.len() / width),
    };
    let columns = match part {
        Part::Scores if new.description.crf == CrfScores::Bigram => {
            let pair = |previous: Option<usize>, next: Option<usize>| Some(previous? * old.tags.count() + next?);
            tags.iter().flat_map(|&previous| tags.iter().map(move |&next| pair(previous, next))).collect()
        }
        Part::Scores | Part::Transitions => tags,
        _ => same(width),
    };
    for (values, row) in weights.chunks_mut(columns.len()).zip(rows) {
        for (value, column) in values.iter_mut().zip(&columns) {
            *value = row.zip(*column).map_or(*value, |(row, column)| source[row * width + column]);
        }
    }
}
