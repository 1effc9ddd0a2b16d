//! One member's weights, arranged for tagging, and its pass from tokens to CRF scores.

use std::collections::HashMap;

use jerga_corpus::Label;
use jerga_kernels::crf::Lattice;
use jerga_kernels::{Packing, Precision, add_scaled};
use jerga_model::sources::{ContextForward, Forward, Placement};
use jerga_model::{Calibration, Member, Parameter, Rows, TagSet};
use jerga_text::Normalizer;

use crate::layers::{F32Layers, Int8Layers, LayerInput, Layers};
use crate::word_cache::WordCache;
use crate::word_vectors::WordVectors;

/// A batch's context features, by [`ContextForward::features_key`]. They pass from one member to the next.
pub(crate) type SharedFeatures = HashMap<u128, Rows>;

pub(crate) struct Network {
    pub(crate) tags: TagSet,
    pub(crate) calibration: Option<Calibration>,
    pub(crate) overrules: Vec<Label>,
    normalizer: Normalizer,
    word_vectors: WordVectors,
    context_sources: Vec<ContextForward>,
    layers: Box<dyn Layers>,
    transitions: Vec<f32>,
}

impl Network {
    pub(crate) fn new(member: &Member, precision: Precision) -> Self {
        let featurizer = member.featurizer();
        let mut word_sources = Vec::new();
        let mut context_sources = Vec::new();
        for placement in [Placement::Attended, Placement::Unattended, Placement::Context] {
            for source in featurizer.sources(placement) {
                match source.forward(member, precision) {
                    Forward::Word(forward) => word_sources.push(forward),
                    Forward::Context(forward) => context_sources.push(forward),
                }
            }
        }
        let context_weights: Vec<Parameter> = context_sources.iter().map(|source| source.weights).collect();
        let mut transitions = member.matrix(Parameter::Transitions).values;
        add_scaled(&mut transitions, 1.0, &member.tags().constraints());
        Self {
            tags: member.tags().clone(),
            calibration: member.calibration(),
            overrules: member.overrules().to_vec(),
            normalizer: featurizer.description.text.clone(),
            word_vectors: WordVectors::new(member, word_sources),
            context_sources,
            layers: match precision {
                Precision::Int8 => Box::new(Int8Layers::new(member, &context_weights)),
                Precision::F32 => Box::new(F32Layers::new(member, &context_weights)),
            },
            transitions,
        }
    }

    /// An empty cache of at most that many `bytes`.
    pub(crate) fn word_cache(&self, bytes: usize) -> WordCache {
        WordCache::new(self.layers.cached_width(), bytes)
    }

    /// `[tokens, blocks]`, if the network has attention.
    pub(crate) fn attention(&self, tokens: &[&str]) -> Option<Vec<f32>> {
        let forms: Vec<_> = tokens.iter().map(|token| self.normalizer.normalize(token)).collect();
        self.word_vectors.attention(&forms.iter().map(AsRef::as_ref).collect::<Vec<_>>())
    }

    /// The CRF's scores for each row of `packing`, the layout of `posts`.
    pub(crate) fn scores(
        &self,
        posts: &[Vec<&str>],
        packing: &Packing,
        shared: &mut SharedFeatures,
        cache: &mut WordCache,
    ) -> Rows {
        shared.retain(|&key, _| self.context_sources.iter().any(|source| source.features_key == key));
        for source in &self.context_sources {
            shared.entry(source.features_key).or_insert_with(|| (source.features)(posts, packing));
        }
        let context: Vec<&Rows> = self.context_sources.iter().map(|source| &shared[&source.features_key]).collect();
        let mut forms = Vec::with_capacity(packing.rows());
        forms.extend(posts.iter().flatten().map(|token| self.normalizer.normalize(token)));
        let input = LayerInput { packing, forms: &forms, word_vectors: &self.word_vectors, context: &context };
        self.layers.scores(&input, cache)
    }

    /// The lattice of the sequence at `rows` of `scores`.
    pub(crate) fn lattice<'a>(&'a self, scores: &'a Rows, rows: impl Iterator<Item = usize>) -> Lattice<'a> {
        let scores = rows.map(|row| scores.row(row)).collect();
        Lattice { tags: self.tags.count(), transitions: &self.transitions, scores, allowed: None }
    }
}
