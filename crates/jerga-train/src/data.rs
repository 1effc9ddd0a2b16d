//! What a run learns from.

use std::collections::BTreeSet;
use std::sync::Arc;

use jerga::Tagger;
use jerga::internal::{Encoder, Gazetteer, Known, Member, Model, TagSet, VectorTable};
use jerga_corpus::{Document, Label, Place, Span};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;

use crate::schedule::Way;
use crate::{Error, Recipe};

/// Raw posts, and what a teacher made of them.
#[derive(Clone)]
pub(crate) struct Taught {
    pub(crate) posts: Vec<Document>,
    /// The likely pairs of tags in each post.
    pub(crate) lessons: Arc<Known>,
    pub(crate) labels: Vec<Label>,
}

/// What a run learns from and is judged by. The spans of all but the dev posts fit their tokens.
#[derive(Clone, Default)]
pub struct Data {
    /// The posts to learn from.
    pub train: Vec<Document>,
    /// Posts in which only some of the names are labelled.
    pub partial: Vec<Document>,
    /// Other corpora, with labels of their own.
    pub sources: Vec<Vec<Document>>,
    /// The posts that each epoch is scored on.
    pub dev: Vec<Document>,
    /// Fixed word vectors.
    pub tables: Vec<VectorTable>,
    /// The sources' word vectors, if they have their own.
    pub source_tables: Vec<VectorTable>,
    /// Name lists whose hits are features.
    pub gazetteer: Option<Gazetteer>,
    pub(crate) pieces: Option<VectorTable>,
    pub(crate) encoder: Option<Encoder>,
    /// Copies of `train` with noise in them.
    pub(crate) noisy: Vec<Document>,
    pub(crate) taught: Option<Taught>,
    pub(crate) init: Option<Member>,
    /// The types of `init` that the posts were not labelled for.
    pub(crate) inherited: BTreeSet<Label>,
}

impl Data {
    /// Checks the posts of the training `file`. With no `dev` posts, a share is held out: the
    /// same for every seed, and with its share of the posts that have entities.
    pub fn new(
        mut train: Vec<Document>,
        dev: Option<Vec<Document>>,
        recipe: &Recipe,
        file: &Place,
    ) -> Result<Self, Error> {
        Self::check(&train, file)?;
        let dev = match dev {
            Some(dev) => dev,
            None if recipe.training.held_out == 0.0 => Vec::new(),
            None if train.iter().filter(|post| !post.spans().is_empty()).count() < 2 => {
                return Err(file
                    .error("only one post has entities, so none can be held out")
                    .hint("pass --dev FILE")
                    .into());
            }
            None => {
                shuffle(&mut train);
                let taken = |posts: usize| (posts as f64 * recipe.training.held_out).ceil();
                let mut number = 0;
                let is_held = |_: &mut Document| {
                    number += 1;
                    taken(number) > taken(number - 1)
                };
                train.extract_if(.., is_held).collect()
            }
        };
        Ok(Self { train, dev, ..Self::default() })
    }

    /// Refuses `posts` that no network could learn from.
    pub fn check(posts: &[Document], file: &Place) -> Result<(), Error> {
        let labels = Document::labels(posts).len();
        if labels == 0 {
            let found = if posts.is_empty() { "posts" } else { "entities" };
            return Err(file.error(format!("there are no {found} to learn from")).into());
        }
        check_count(labels, file)
    }

    /// The posts whose labels the model gets: the partly labelled ones, if there are no others.
    pub fn main(&self) -> &[Document] {
        if self.train.is_empty() { &self.partial } else { &self.train }
    }

    /// All the posts that are learnt from.
    pub fn corpora(&self) -> impl Iterator<Item = &[Document]> {
        let helpers = self.sources.iter().chain(self.taught.iter().map(|taught| &taught.posts));
        [&self.train, &self.noisy, &self.partial].into_iter().chain(helpers).map(Vec::as_slice)
    }

    /// The data without the `fold`th of `folds` shares of its training posts, and that share. Each share
    /// has its part of the posts with entities.
    pub fn fold(&self, fold: usize, folds: usize) -> (Self, Vec<Document>) {
        let (mut data, mut numbers) = (self.clone(), 0..);
        shuffle(&mut data.train);
        let left_out =
            data.train.extract_if(.., |_| numbers.next().is_some_and(|number| number % folds == fold)).collect();
        (data, left_out)
    }

    /// The model's labels. Those of its teacher, or of the model that it continues from, keep their places.
    pub fn labels(&self) -> Vec<Label> {
        if let Some(taught) = &self.taught {
            return taught.labels.clone();
        }
        let old = self.init.as_ref().map_or(&[][..], |init| init.tags.labels());
        old.iter()
            .cloned()
            .chain(Document::labels(self.main()).into_iter().filter(|label| !old.contains(label)))
            .collect()
    }

    /// Whether `recipe` gives the partly labelled posts a network and labels of their own.
    pub fn partial_is_source(&self, recipe: &Recipe) -> bool {
        recipe.training.partial.way == Way::Source && !self.train.is_empty()
    }

    /// Adds raw `posts` for `teacher`, of the model in `file`, to label. Its labels become the model's.
    pub fn learn_from(&mut self, (teacher, file): (&Model, &Place), posts: Vec<Document>) -> Result<(), Error> {
        let tags = &teacher.members[0].tags;
        if teacher.members.iter().any(|member| member.tags != *tags) {
            return Err(file.error("its networks do not all have the same tags, and a teacher's must").into());
        }
        self.taught = Some(Taught { posts, lessons: Arc::default(), labels: tags.labels().to_vec() });
        Ok(())
    }

    /// Starts from `init`, of the model in `file`, and takes its vectors, name lists and encoder.
    ///
    /// The posts are not labelled for a type that they never use, and so would teach that it is
    /// outside. `init` labels them for those types, which are returned.
    pub fn continue_from(&mut self, init: Member, file: &Place) -> Result<&BTreeSet<Label>, Error> {
        let used = Document::labels(self.main());
        self.inherited = init.tags.labels().iter().filter(|label| !used.contains(label)).cloned().collect();
        check_count(used.len() + self.inherited.len(), file)?;
        if !self.inherited.is_empty() {
            let tagger = Tagger::from_model(Model::single(init.clone()));
            for posts in [&mut self.train, &mut self.partial] {
                let found = tagger.tag_documents(&*posts);
                let complete = |(post, found): (Document, Vec<Span>)| {
                    let is_free = |span: &Span| {
                        let next = post.spans().partition_point(|given| given.range().end <= span.range().start);
                        post.spans().get(next).is_none_or(|given| span.range().end <= given.range().start)
                    };
                    let added = found.into_iter().filter(|span| self.inherited.contains(span.label()) && is_free(span));
                    let spans = added.chain(post.spans().iter().cloned()).collect();
                    post.with_spans(spans)
                };
                *posts = std::mem::take(posts).into_iter().zip(found).map(complete).collect();
            }
        }
        (self.tables, self.gazetteer) = (init.featurizer.tables.clone(), init.featurizer.gazetteer.clone());
        self.encoder = init.featurizer.encoder.clone();
        self.init = Some(init);
        Ok(&self.inherited)
    }
}

/// Shuffles alike for every seed, and puts the posts with entities first.
fn shuffle(posts: &mut [Document]) {
    posts.shuffle(&mut Pcg64Mcg::seed_from_u64(0));
    posts.sort_by_key(|post| post.spans().is_empty());
}

fn check_count(labels: usize, file: &Place) -> Result<(), Error> {
    if labels > TagSet::MAX_LABELS {
        let error = file.error(format!("there are {labels} labels, and the limit is {}", TagSet::MAX_LABELS));
        return Err(error.hint("`jerga stats` lists them; merge some with --map-labels").into());
    }
    Ok(())
}
