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
pub(crate) mod soft_labels;
pub(crate) mod split;
mod splitter;
pub(crate) mod vectors;

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::sync::Arc;

use jerga_corpus::{Document, Label, Span};
use jerga_infer::{Post, Predictor};
use jerga_model::{Encoder, Gazetteer, Member, Model, Splitter, VectorTable};

use jerga_text::is_unspaced;

use self::soft_labels::SoftLabels;
use crate::Recipe;
use crate::recipe::schedule::PartialUse;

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
        let old = self.init.as_ref().map_or(&[][..], |init| init.tags().labels());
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
        let featurizer = init.featurizer();
        self.splitter = featurizer.splitter.clone();
        self.tables = featurizer.tables.clone();
        self.gazetteer = featurizer.gazetteer.clone();
        self.encoder = featurizer.encoder.clone();
        self.layers = featurizer.description.sources.encoder.layers().layers.clone();
        self.init = Some(init);
        let train = std::mem::take(&mut self.train);
        self.train = self.with_inherited_entities(train, threads);
        let partial = std::mem::take(&mut self.partial);
        self.partial = self.with_inherited_entities(partial, threads);
    }

    /// Posts that are not labelled for a type would teach that it is outside. So the model that the run continues from
    /// labels them for the [`inherited`](Self::inherited) types, wherever they have no entity of their own.
    pub(crate) fn with_inherited_entities(&self, posts: Vec<Document>, threads: NonZeroUsize) -> Vec<Document> {
        let Some(init) = self.init.as_ref().filter(|_| !self.inherited.is_empty()) else { return posts };
        let found = Predictor::new(Model::single(init.clone())).with_threads(threads).tag_documents(&posts);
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

    /// What `predictor` finds in `gold` posts, without the inherited types that those are not labelled for.
    pub(crate) fn predictions(&self, predictor: &Predictor, gold: &[Document]) -> Vec<Vec<Span>> {
        let unlabelled = &self.inherited - &Document::labels(gold);
        // A script without spaces has been cut at its gold names for training, and those tokens would give them away.
        let inputs = gold.iter().map(|post| Post {
            text: post.text(),
            tokens: post.tokens().filter(|_| !post.text().contains(is_unspaced)),
        });
        let mut found = predictor.tag_while(&inputs.collect::<Vec<_>>(), &mut || true).expect("it was not stopped");
        found.iter_mut().for_each(|spans| spans.retain(|span| !unlabelled.contains(span.label())));
        gold.iter().zip(found).map(|(post, spans)| post.comparable(spans)).collect()
    }
}
