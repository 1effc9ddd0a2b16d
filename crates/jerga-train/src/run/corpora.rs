//! The corpora of a run: when each is learnt from, and what its network looks words up in.

use std::collections::{BTreeMap, BTreeSet};

use jerga_corpus::{Document, Label};
use jerga_model::{Featurizer, VectorTable, Vocabulary};

use super::plan::Mixing;
use crate::Recipe;
use crate::data::examples::Examples;
use crate::data::soft_labels::SoftLabels;
use crate::data::{TrainingData, align};
use crate::recipe::schedule::{PartialUse, SharedLayers, Unmatched};

/// The loss for each token of a source that is taken for a type of the target's that the source lacks.
const MISSING_TYPE_COST: f32 = 0.3;

pub(crate) struct Corpus<'a> {
    pub(crate) examples: Examples<'a>,
    pub(crate) mixing: Mixing,
    /// The labels of a source corpus, which has networks of its own. Otherwise the target's networks learn from it.
    pub(crate) source_labels: Option<Vec<Label>>,
    /// A teacher's labels, which stand in for the posts' own.
    pub(crate) soft_labels: Option<&'a SoftLabels>,
    has_source_vectors: bool,
}

impl<'a> Corpus<'a> {
    fn target(posts: &'a [Document], mixing: Mixing, data: &TrainingData, recipe: &Recipe) -> Self {
        let mut examples = Examples::new(posts, &data.splitter, &recipe.model.text);
        if recipe.training.partial.missing_types {
            examples.allow_missing_types(recipe.training.partial.guard as f32);
        }
        Self { examples, mixing, source_labels: None, soft_labels: None, has_source_vectors: false }
    }

    fn source(posts: &'a [Document], data: &TrainingData, recipe: &Recipe) -> Self {
        let source_labels = Some(Document::labels(posts).into_iter().collect());
        Self { source_labels, ..Self::target(posts, Mixing::ratio(recipe.training.source.ratio), data, recipe) }
    }

    /// A source that has the target's labels, though perhaps not all of them.
    fn matched_source(posts: &'a [Document], data: &TrainingData, recipe: &Recipe) -> Self {
        let mut corpus = Self::target(posts, Mixing::ratio(recipe.training.source.ratio), data, recipe);
        corpus.examples.allow_missing_types(MISSING_TYPE_COST);
        corpus
    }

    fn partial(data: &'a TrainingData, recipe: &Recipe) -> Self {
        let settings = &recipe.training.partial;
        let mut corpus = match settings.way {
            _ if data.train.is_empty() => Self::target(&data.partial, Mixing::Whole, data, recipe),
            PartialUse::Mix => Self::target(&data.partial, Mixing::ratio(settings.ratio), data, recipe),
            PartialUse::Pretrain => Self::target(&data.partial, Mixing::Pretrain, data, recipe),
            PartialUse::Source => Self::source(&data.partial, data, recipe),
        };
        if settings.unmatched == Unmatched::Unknown {
            corpus.examples.allow_unlabelled_names(settings.guard as f32);
        }
        if corpus.source_labels.is_none() {
            corpus.examples.keep_labels(&data.labels());
        }
        corpus
    }

    /// Those that `data` has posts for. The first is the one that an epoch is a pass over.
    pub(super) fn all(data: &'a TrainingData, recipe: &Recipe) -> Vec<Self> {
        let mut corpora = Vec::new();
        let mut gold = Mixing::Whole;
        let mut noisy = Mixing::ratio(recipe.training.noise.ratio);
        if let Some(distilled) = &data.distilled {
            let soft_labels = Some(&*distilled.soft_labels);
            corpora.push(Self { soft_labels, ..Self::target(&distilled.posts, Mixing::Whole, data, recipe) });
            let settings = &recipe.training.distill;
            gold = Mixing::Late { passes: settings.gold_passes, after: settings.teacher_epochs };
            noisy = Mixing::Late { passes: 1.0, after: settings.teacher_epochs };
        }
        corpora.push(Self::target(&data.train, gold, data, recipe));
        corpora.push(Self::partial(data, recipe));
        let has_source_vectors = !data.source_tables.is_empty();
        let is_matched = |source: usize| data.source_matches.get(source).is_some_and(|matches| !matches.is_empty());
        let unmatched = data.sources.iter().enumerate().filter(|&(source, _)| !is_matched(source));
        corpora.extend(unmatched.map(|(_, posts)| Self { has_source_vectors, ..Self::source(posts, data, recipe) }));
        corpora.extend(data.matched_sources.iter().map(|posts| Self::matched_source(posts, data, recipe)));
        corpora.push(Self::target(&data.noisy, noisy, data, recipe));
        corpora.retain(|corpus| corpus.examples.len() > 0);
        corpora
    }

    /// Whether its network has word vectors of its own, and not the target's.
    fn has_own_words(&self, recipe: &Recipe) -> bool {
        self.source_labels.is_some() && recipe.training.source.shared_layers == SharedLayers::Characters
    }
}

/// The characters that occur twice, and those of the model that the run continues from. Rare ones go unlisted, so that
/// training sees unknown ones too.
fn alphabet(corpora: &[Corpus<'_>], data: &TrainingData) -> Vec<char> {
    let mut counts = BTreeMap::new();
    for (form, count) in corpora.iter().flat_map(|corpus| corpus.examples.form_counts()) {
        form.chars().for_each(|c| *counts.entry(c).or_insert(0) += count);
    }
    let common = counts.into_iter().filter(|&(_, count)| count > 1).map(|(c, _)| c);
    let old = data.init.iter().flat_map(|init| init.featurizer().alphabet.iter().copied());
    common.chain(old).collect::<BTreeSet<_>>().into_iter().collect()
}

/// The words of a learnt table, in the same way, if the network has no fixed vectors.
fn learnt_words<'a>(
    corpora: impl IntoIterator<Item = &'a Corpus<'a>>,
    data: &'a TrainingData,
    recipe: &Recipe,
) -> Option<Vocabulary> {
    if !data.tables.is_empty() || data.pieces.is_some() {
        return None;
    }
    let mut counts = BTreeMap::new();
    for (form, count) in corpora.into_iter().flat_map(|corpus| corpus.examples.form_counts()) {
        *counts.entry(form).or_insert(0) += count;
    }
    let common = counts.into_iter().filter(|&(_, count)| count >= recipe.training.min_count).map(|(form, _)| form);
    let old = data.init.iter().flat_map(|init| &init.featurizer().words).flat_map(Vocabulary::words);
    Some(Vocabulary::new(common.chain(old).collect::<BTreeSet<_>>()))
}

/// The featurizer of the model.
pub(super) fn target_featurizer(corpora: &[Corpus<'_>], data: &TrainingData, recipe: &Recipe) -> Featurizer {
    Featurizer {
        description: recipe.network_with(&data.layers),
        splitter: data.splitter.clone(),
        tables: data.tables.iter().chain(&data.pieces).cloned().collect(),
        words: learnt_words(corpora.iter().filter(|corpus| !corpus.has_own_words(recipe)), data, recipe),
        alphabet: alphabet(corpora, data),
        gazetteer: data.gazetteer.clone(),
        encoder: data.encoder.clone(),
    }
}

/// The featurizer that `corpus` is read with.
pub(super) fn featurizer_of(
    corpus: &Corpus<'_>,
    target: &Featurizer,
    data: &TrainingData,
    recipe: &Recipe,
) -> Featurizer {
    let mut featurizer = target.clone();
    match (corpus.has_own_words(recipe), corpus.has_source_vectors) {
        (false, false) => {}
        (true, false) => featurizer.words = learnt_words([corpus], data, recipe),
        (true, true) => {
            let pieces = target.tables.iter().filter(|table| table.has_pieces());
            featurizer.tables = data.source_tables.iter().chain(pieces).cloned().collect();
            featurizer.words = None;
        }
        // The network is the target's, so the source's vectors are mapped into the target's space.
        (false, true) => {
            let forms: Vec<&str> = corpus.examples.form_counts().map(|(form, _)| form).collect();
            let align = |table: &mut VectorTable| *table = align::translate(&data.source_tables, table, &forms);
            featurizer.tables.iter_mut().filter(|table| !table.has_pieces()).for_each(align);
        }
    }
    featurizer
}
