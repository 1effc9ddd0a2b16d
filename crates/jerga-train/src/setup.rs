//! The networks that a run trains, the weights that they share, and the corpus that each learns from.

use std::collections::{BTreeMap, BTreeSet};

use jerga::internal::{Featurizer, Known, Layout, Lexicon, TagSet, Vocabulary};
use jerga_corpus::{Document, Label};

use crate::examples::Examples;
use crate::init::initial;
use crate::ops::Values;
use crate::optimizer::{Key, Optimizer};
use crate::plan::{Turn, random};
use crate::schedule::{Share, Unmatched, Way};
use crate::{Data, Device, Recipe, align, finetune, inherit};

pub(crate) struct Net {
    pub(crate) tags: TagSet,
    /// Its matrices: its own, and any that it shares with a target.
    pub(crate) keys: Vec<Key>,
}

pub(crate) struct Corpus<'a> {
    pub(crate) examples: Examples<'a>,
    pub(crate) turn: Turn,
    pub(crate) featurizer: Featurizer,
    /// A teacher's labels, which stand in for the posts' own.
    pub(crate) lessons: Option<&'a Known>,
    /// The numbers of the networks that learn from it.
    pub(crate) nets: Vec<usize>,
}

pub(crate) struct Setup<'a> {
    /// The first is the target's, and its networks are the model's members.
    pub(crate) corpora: Vec<Corpus<'a>>,
    pub(crate) nets: Vec<Net>,
    pub(crate) lexicon: Option<Lexicon>,
    pub(crate) optimizer: Optimizer,
}

/// A corpus before it has networks.
struct Draft<'a> {
    examples: Examples<'a>,
    turn: Turn,
    /// The labels of a source's network. Otherwise the target's networks learn from it.
    own_labels: Option<Vec<Label>>,
    has_source_tables: bool,
    lessons: Option<&'a Known>,
}

fn drafts<'a>(recipe: &Recipe, data: &'a Data) -> Vec<Draft<'a>> {
    let (source, partial) = (&recipe.training.source, &recipe.training.partial);
    let draft = |posts, turn, is_source: bool| Draft {
        examples: Examples::new(posts, &recipe.model.text),
        turn,
        own_labels: is_source.then(|| Document::labels(posts).into_iter().collect()),
        has_source_tables: false,
        lessons: None,
    };
    let turn = match partial.way {
        _ if data.train.is_empty() => Turn::Mixed(0.0),
        Way::Mix => Turn::Mixed(partial.ratio),
        Way::Pretrain => Turn::First,
        Way::Source => Turn::Mixed(source.ratio),
    };
    let mut partly = draft(&data.partial, turn, data.partial_is_source(recipe));
    if partial.unmatched == Unmatched::Unknown {
        partly.examples.open(partial.guard as f32);
    }
    if partly.own_labels.is_none() {
        partly.examples.keep(&data.labels());
    }
    let has_source_tables = !data.source_tables.is_empty();
    let sources =
        data.sources.iter().map(|posts| Draft { has_source_tables, ..draft(posts, Turn::Mixed(source.ratio), true) });
    let taught = data
        .taught
        .iter()
        .map(|taught| Draft { lessons: Some(&*taught.lessons), ..draft(&taught.posts, Turn::Mixed(0.0), false) });
    let (distill, noise) = (&recipe.training.distill, &recipe.training.noise);
    let [gold, noisy] = match data.taught {
        Some(_) => [
            Turn::Late { passes: distill.gold_passes, after: distill.teacher_epochs },
            Turn::Late { passes: 1.0, after: distill.teacher_epochs },
        ],
        None => [Turn::Mixed(0.0), Turn::Mixed(noise.ratio)],
    };
    let all = taught.chain([draft(&data.train, gold, false), partly]).chain(sources).chain([draft(
        &data.noisy,
        noisy,
        false,
    )]);
    all.filter(|draft| !draft.examples.posts.is_empty()).collect()
}

/// The target's featurizer, for a word table that learns from `readers` and characters that learn
/// from `all`. Rare words and characters go unlisted, so that training sees unknown ones too.
fn featurizer(recipe: &Recipe, data: &Data, readers: &[&Draft<'_>], all: &[Draft<'_>]) -> Featurizer {
    let (mut chars, mut words) = (BTreeMap::new(), BTreeMap::new());
    for (form, count) in all.iter().flat_map(|draft| draft.examples.counts()) {
        form.chars().for_each(|c| *chars.entry(c).or_insert(0) += count);
    }
    for (form, count) in readers.iter().flat_map(|draft| draft.examples.counts()) {
        *words.entry(form).or_insert(0) += count;
    }
    let old = data.init.iter().map(|init| &init.featurizer);
    let alphabet = chars.into_iter().filter(|&(_, count)| count > 1).map(|(c, _)| c);
    let alphabet: BTreeSet<char> = alphabet.chain(old.clone().flat_map(|old| old.alphabet.clone())).collect();
    let words = words.into_iter().filter(|&(_, count)| count >= recipe.training.min_count).map(|(form, _)| form);
    let words: BTreeSet<&str> = words.chain(old.flat_map(|old| &old.words).flat_map(Vocabulary::words)).collect();
    Featurizer {
        description: recipe.model.clone(),
        tables: data.tables.iter().chain(&data.pieces).cloned().collect(),
        words: (data.tables.is_empty() && data.pieces.is_none()).then(|| Vocabulary::new(words)),
        alphabet: alphabet.into_iter().collect(),
        gazetteer: data.gazetteer.clone(),
        encoder: data.encoder.clone(),
    }
}

impl<'a> Setup<'a> {
    pub(crate) fn new(recipe: &Recipe, data: &'a Data, seed: u64, device: &Device) -> Self {
        let (schedule, drafts) = (&recipe.training, drafts(recipe, data));
        let is_apart = |draft: &Draft<'_>| draft.own_labels.is_some() && schedule.source.share == Share::Characters;
        let target =
            featurizer(recipe, data, &drafts.iter().filter(|draft| !is_apart(draft)).collect::<Vec<_>>(), &drafts);
        let of_draft = |draft: &Draft<'_>| match (is_apart(draft), draft.has_source_tables) {
            (false, false) => target.clone(),
            (true, false) => featurizer(recipe, data, &[draft], &drafts),
            (true, true) => {
                let pieces = target.tables.iter().filter(|table| table.has_pieces());
                Featurizer {
                    tables: data.source_tables.iter().chain(pieces).cloned().collect(),
                    words: None,
                    ..target.clone()
                }
            }
            (false, true) => {
                let forms: Vec<&str> = draft.examples.counts().map(|(form, _)| form).collect();
                let tables = target.tables.iter().map(|table| {
                    if table.has_pieces() {
                        table.clone()
                    } else {
                        align::translate(&data.source_tables, table, &forms)
                    }
                });
                Featurizer { tables: tables.collect(), ..target.clone() }
            }
        };
        let featurizers: Vec<Featurizer> = drafts.iter().map(of_draft).collect();
        let labelled = drafts.iter().find(|draft| draft.lessons.is_none()).filter(|_| schedule.split_glued_names);
        let lexicon = labelled.map(|labelled| {
            data.init
                .as_ref()
                .and_then(|init| init.lexicon.clone())
                .unwrap_or_else(|| Lexicon::new(labelled.examples.tokens()))
        });
        let optimizer = Optimizer { device: device.clone(), slots: BTreeMap::new() };
        let mut setup = Self { corpora: Vec::new(), nets: Vec::new(), lexicon, optimizer };
        let labels = data.labels();
        let targets = labels.chunks(if schedule.per_type { 1 } else { labels.len() });
        let targets: Vec<usize> = targets.map(|labels| setup.add(recipe, seed, &target, labels, None)).collect();
        for (Draft { examples, turn, own_labels, lessons, .. }, featurizer) in drafts.into_iter().zip(featurizers) {
            let net = |&target: &usize| {
                own_labels.as_ref().map_or(target, |labels| setup.add(recipe, seed, &featurizer, labels, Some(target)))
            };
            let nets = targets.iter().map(net).collect();
            setup.corpora.push(Corpus { examples, turn, featurizer, lessons, nets });
        }
        if let Some(init) = &data.init {
            for ((net, part), slot) in setup.optimizer.slots.iter_mut().filter(|(key, _)| targets.contains(&key.0)) {
                Values::edit([&mut slot.weights], |[weights]| {
                    inherit::copy(*part, init, (&target, &setup.nets[*net].tags), weights)
                });
            }
        }
        for (part, values) in
            data.encoder.iter().flat_map(|encoder| finetune::weights(encoder, schedule.encoder.tuned_layers, device))
        {
            setup.optimizer.add((0, part), values);
            setup.nets.iter_mut().for_each(|net| net.keys.push((0, part)));
        }
        setup
    }

    /// Adds a network, which is a source's if it has a `target`, and gives its number.
    fn add(
        &mut self,
        recipe: &Recipe,
        seed: u64,
        featurizer: &Featurizer,
        labels: &[Label],
        target: Option<usize>,
    ) -> usize {
        let (number, tags, schedule) =
            (self.nets.len(), TagSet::new(labels.to_vec(), recipe.model.tags), &recipe.training);
        let (mut random, mut keys) = (random(seed, "weights", number), Vec::new());
        for (part, role, shape) in Layout::new(featurizer, &tags).parts {
            let owner = target.filter(|_| schedule.source.share.has(part)).unwrap_or(number);
            if owner == number {
                let weights = initial(role, shape, schedule.transition_range as f32, &mut random);
                self.optimizer.add((number, part), Values::new(weights, shape[1]).tensor(&self.optimizer.device));
            }
            keys.push((owner, part));
        }
        self.nets.push(Net { tags, keys });
        number
    }
}
