//! What a run learns from: reading it, splitting it, and the slow work that comes before the first step.

pub(crate) mod align;
pub(crate) mod cache;
pub(crate) mod examples;
pub(crate) mod files;
pub(crate) mod inputs;
mod labelled_words;
mod noise;
pub(crate) mod pieces;
pub(crate) mod preprocess;
mod pretrained;
pub(crate) mod ready;
pub(crate) mod resemblance;
pub(crate) mod soft_labels;
pub(crate) mod split;
mod splitter;
pub(crate) mod vectors;

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::sync::Arc;

use jerga_corpus::{Document, Label, Span};
use jerga_infer::{Post, Predictor};
use jerga_model::{Description, Encoder, Gazetteer, Member, Model, Splitter, VectorTable};

use jerga_text::is_unspaced;

use self::ready::ReadyStart;
use self::soft_labels::SoftLabels;
use crate::Recipe;
use crate::recipe::schedule::{EncoderSettings, PartialUse};

/// Raw posts, and a teacher's labels for them.
#[derive(Clone)]
pub(crate) struct Distilled {
    pub(crate) posts: Vec<Document>,
    pub(crate) soft_labels: Arc<SoftLabels>,
    /// The teacher's, which become the student's.
    pub(crate) labels: Vec<Label>,
}

/// What a run learns from and is judged by. The spans of all but the dev posts fit their tokens.
#[derive(Clone, Default)]
pub(crate) struct TrainingData {
    pub(crate) train: Vec<Document>,
    /// Copies of `train` with noise in them.
    pub(crate) noisy: Vec<Document>,
    /// Posts in which only some of the names are labelled.
    pub(crate) partial: Vec<Document>,
    /// Other corpora, with labels of their own.
    pub(crate) sources: Vec<Vec<Document>>,
    pub(crate) distilled: Option<Distilled>,
    /// The posts that each epoch is scored on.
    pub(crate) dev: Vec<Document>,
    /// How every corpus is cut into words. A teacher, or a network to continue from, brings its own.
    pub(crate) splitter: Splitter,
    /// Fixed word vectors.
    pub(crate) tables: Vec<VectorTable>,
    /// The sources' word vectors, if they have their own.
    pub(crate) source_tables: Vec<VectorTable>,
    pub(crate) pieces: Option<VectorTable>,
    pub(crate) gazetteer: Option<Gazetteer>,
    pub(crate) encoder: Option<Encoder>,
    /// The groups of layers that are read of it.
    pub(crate) layers: Vec<Vec<usize>>,
    /// The network that the run continues from.
    pub(crate) init: Option<Member>,
    /// The types of `init` that the posts were not labelled for.
    pub(crate) inherited: BTreeSet<Label>,
    /// If `init` is a ready model's, whose types the run replaces with the posts' own.
    pub(crate) ready: Option<ReadyStart>,
    /// For each of the `sources`, the labels of the training posts that its own match.
    pub(crate) source_matches: Vec<BTreeMap<Label, Label>>,
    /// The sources that have any such match, with the training posts' labels.
    pub(crate) matched_sources: Vec<Vec<Document>>,
    /// What `pieces`, `encoder` and `layers` were loaded for.
    pub(crate) loaded_for: Option<(Description, EncoderSettings)>,
}

impl TrainingData {
    /// The posts whose labels the model gets: the partly labelled ones, if there are no others.
    pub(crate) fn main(&self) -> &[Document] {
        if self.train.is_empty() { &self.partial } else { &self.train }
    }

    /// All the posts that are learnt from.
    pub(crate) fn corpora(&self) -> impl Iterator<Item = &[Document]> {
        let others = self.sources.iter().chain(self.distilled.iter().map(|distilled| &distilled.posts));
        [&self.train, &self.noisy, &self.partial].into_iter().chain(others).map(Vec::as_slice)
    }

    /// The model's labels. Those of its teacher, or of the model that it continues from, keep their places.
    pub(crate) fn labels(&self) -> Vec<Label> {
        if let Some(distilled) = &self.distilled {
            return distilled.labels.clone();
        }
        let old = self.init.as_ref().filter(|_| self.ready.is_none()).map_or(&[][..], |init| init.tags().labels());
        let new = Document::labels(self.main()).into_iter().filter(|label| !old.contains(label));
        old.iter().cloned().chain(new).collect()
    }

    /// Whether `recipe` gives the partly labelled posts a network and labels of their own.
    pub(crate) fn partial_is_source(&self, recipe: &Recipe) -> bool {
        recipe.training.partial.way == PartialUse::Source && !self.train.is_empty()
    }

    /// Starts from `init`, and takes its vectors, name lists and encoder.
    pub(crate) fn continue_from(&mut self, init: Member, threads: NonZeroUsize) {
        let used = Document::labels(self.main());
        self.inherited = init.tags().labels().iter().filter(|label| !used.contains(label)).cloned().collect();
        self.take_resources(init);
        let train = std::mem::take(&mut self.train);
        self.train = self.with_inherited_entities(train, threads);
        let partial = std::mem::take(&mut self.partial);
        self.partial = self.with_inherited_entities(partial, threads);
    }

    fn take_resources(&mut self, init: Member) {
        let featurizer = init.featurizer();
        self.splitter = featurizer.splitter.clone();
        self.tables = featurizer.tables.clone();
        self.gazetteer = featurizer.gazetteer.clone();
        self.encoder = featurizer.encoder.clone();
        self.layers = featurizer.description.sources.encoder.layers().layers.clone();
        self.init = Some(init);
    }

    /// Posts that are not labelled for a type would teach that it is outside. So the model that the run continues from
    /// labels them for the [`inherited`](Self::inherited) types, wherever they have no entity of their own.
    pub(crate) fn with_inherited_entities(&self, posts: Vec<Document>, threads: NonZeroUsize) -> Vec<Document> {
        let Some(init) = self.init.as_ref().filter(|_| !self.inherited.is_empty()) else { return posts };
        let found =
            Predictor::new(Model::single(init.clone())).with_everything().with_threads(threads).tag_documents(&posts);
        let complete = |(post, found): (Document, Vec<Span>)| {
            let is_free = |span: &Span| {
                let next = post.spans().partition_point(|given| given.range().end <= span.range().start);
                post.spans().get(next).is_none_or(|given| span.range().end <= given.range().start)
            };
            let added = found.into_iter().filter(|span| self.inherited.contains(span.label()) && is_free(span));
            let spans = added.chain(post.spans().iter().cloned()).collect();
            post.with_spans(spans)
        };
        posts.into_iter().zip(found).map(complete).collect()
    }

    /// What `model` finds in `gold` posts, without what those are not labelled for: their unknown tokens, the types of
    /// another model that they lack, and any type that they lack if `recipe` takes such types as missing.
    pub(crate) fn predictions(
        &self,
        model: Model,
        gold: &[Document],
        recipe: &Recipe,
        threads: NonZeroUsize,
    ) -> Vec<Vec<Span>> {
        let mut unlabelled = model.labels();
        if !recipe.training.partial.missing_types {
            let own = self.labels();
            unlabelled.retain(|label| self.inherited.contains(label) || !own.contains(label));
        }
        let unlabelled = &unlabelled - &Document::labels(gold);
        let predictor = Predictor::new(model).with_everything().with_handles(!self.masks_handles());
        // A script without spaces has been cut at its gold names for training, and those tokens would give them away.
        let inputs = gold.iter().map(|post| Post {
            text: post.text(),
            tokens: post.tokens().filter(|_| !post.text().contains(is_unspaced)),
        });
        let found = predictor.with_threads(threads).tag_while(&inputs.collect::<Vec<_>>(), &mut || true);
        let comparable = |(post, mut spans): (&Document, Vec<Span>)| {
            spans.retain(|span| !unlabelled.contains(span.label()) && !post.is_unknown(span));
            post.comparable(spans)
        };
        gold.iter().zip(found.expect("it was not stopped")).map(comparable).collect()
    }

    fn masks_handles(&self) -> bool {
        self.splitter.rules().is_some_and(|rules| rules.masks_handles)
    }
}
