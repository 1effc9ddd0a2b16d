//! A model in use: texts in, entities out.

use std::fmt;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use jerga_corpus::{Document, Place, Span};
use jerga_hub::Unwatched;
use jerga_infer::Predictor;
use jerga_model::Model;

use crate::error::Inner;
use crate::{Attention, Entity, Error, NameLists, Post, ReadyModel};

/// A loaded model. Share one between threads: it is `Send + Sync`. Cloning is cheap, and shares the model.
///
/// A text's entities are the same whatever the batch, the order or the number of threads.
#[derive(Clone)]
pub struct Tagger(Predictor);

impl Tagger {
    /// Reads a model file made by `jerga train`, or the [`ReadyModel`] of that name. The file may be changed or removed
    /// afterwards.
    ///
    /// A model that is linked to its encoder downloads that, unless the cache has it.
    ///
    /// ```
    /// let tagger = jerga::Tagger::load("built-in")?;
    /// assert_eq!(tagger.labels().collect::<Vec<_>>(), ["LOC", "ORG", "PER"]);
    ///
    /// let error = jerga::Tagger::load("missing.jerga").unwrap_err();
    /// assert!(error.to_string().starts_with("missing.jerga: "));
    /// # Ok::<(), jerga::Error>(())
    /// ```
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let model = match ReadyModel::named(path) {
            Some(ready) => Model::from_bytes(Arc::new(ready.bytes()), &Unwatched).map_err(|cause| cause.at(path)),
            None => Model::load(path),
        };
        Ok(Self(Predictor::new(model.map_err(|error| Error::new(Inner::ModelFile(error)))?)))
    }

    /// The model in the bytes of a model file, such as a `Vec<u8>` or those of `include_bytes!`. They are not copied.
    pub fn from_bytes(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self, Error> {
        let model =
            Model::from_bytes(Arc::new(bytes), &Unwatched).map_err(|cause| Error::new(Inner::ModelBytes(cause)))?;
        Ok(Self(Predictor::new(model)))
    }

    /// [`ReadyModel::BuiltIn`], which finds `PER`, `LOC` and `ORG` in posts in twelve languages and their mixtures.
    pub fn built_in() -> Self {
        Self::from_bytes(ReadyModel::BuiltIn.bytes()).expect("the built-in model is whole")
    }

    /// Limits each call to this many threads. The default is one for each core.
    ///
    /// ```
    /// let tagger = jerga::Tagger::built_in().with_threads(std::num::NonZeroUsize::MIN);
    /// std::thread::scope(|scope| {
    ///     let other = scope.spawn(|| tagger.tag("vamos a Miami"));
    ///     assert_eq!(tagger.tag("vamos a Miami"), other.join().unwrap());
    /// });
    /// ```
    #[must_use]
    pub fn with_threads(self, threads: NonZeroUsize) -> Self {
        Self(self.0.with_threads(threads))
    }

    /// Lets `lists` overrule the model, in place of any earlier lists. Lists that contradict each other are refused.
    pub fn with_name_lists(self, lists: &NameLists) -> Result<Self, Error> {
        let overrides = lists.overrides(&Vec::from_iter(self.0.model().labels()))?;
        Ok(Self(self.0.with_overrides(overrides)))
    }

    /// Finds only the types with these `names`. The name `all` stands for every type that the model has.
    ///
    /// ```
    /// let tagger = jerga::Tagger::built_in().with_types(&["all"])?;
    /// assert!(tagger.labels().eq(["EVENT", "LOC", "ORG", "PER", "PRODUCT", "WORK"]));
    /// assert_eq!(tagger.with_types(&["DRUG"]).unwrap_err().kind(), jerga::ErrorKind::UnknownType);
    /// # Ok::<(), jerga::Error>(())
    /// ```
    pub fn with_types(self, names: &[impl AsRef<str>]) -> Result<Self, Error> {
        self.0.with_types(names).map(Self).map_err(|error| Error::new(Inner::UnknownType(error)))
    }

    /// Whether a name may start or end inside a hashtag, as it may by default.
    #[must_use]
    pub fn with_hashtags(self, looks_into_hashtags: bool) -> Self {
        Self(self.0.with_hashtags(looks_into_hashtags))
    }

    /// Whether a ready model gives the names in handles, as by default it does not. A model of your own follows its labels.
    #[must_use]
    pub fn with_handles(self, gives_handles: bool) -> Self {
        Self(self.0.with_handles(gives_handles))
    }

    /// Whether the built-in model first rules out the posts that plainly have no name, as by default it does not. That saves a
    /// model with a transformer much of its time, and loses the names that the built-in model has no hint of.
    ///
    /// ```
    /// let tagger = jerga::Tagger::built_in().with_cascade(true);
    /// assert_eq!(tagger.tag("vamos a Miami").len(), 1);
    /// ```
    #[must_use]
    pub fn with_cascade(self, is_on: bool) -> Self {
        Self(self.0.with_cascade(is_on.then(|| Self::built_in().0)))
    }

    /// The labels that the model gives, sorted.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        self.0.labels().iter().map(|label| &**label)
    }

    /// A hash of the model and the name lists. Within one release, taggers that have the same hash find the same entities.
    pub fn fingerprint(&self) -> u128 {
        self.0.fingerprint()
    }

    /// The entities of `text`, in order and never overlapping. The text may be of any length.
    pub fn tag(&self, text: &str) -> Vec<Entity> {
        self.tag_posts(&[Post::new(text)]).swap_remove(0)
    }

    /// The entities of each text. This is several times faster than tagging them one by one.
    ///
    /// ```
    /// let posts = ["Barack Obama in Paris", "", "ya me voy"];
    /// let found = jerga::Tagger::built_in().tag_batch(&posts);
    /// let sure = found[0].iter().filter(|entity| entity.score() > 0.5);
    /// let names: Vec<_> = sure.map(|entity| (&posts[0][entity.range()], entity.label())).collect();
    /// assert_eq!(names, [("Barack Obama", "PER"), ("Paris", "LOC")]);
    /// assert!(found[1].is_empty() && found[2].is_empty());
    /// ```
    pub fn tag_batch(&self, texts: &[impl AsRef<str>]) -> Vec<Vec<Entity>> {
        self.tag_posts(&texts.iter().map(|text| Post::new(text.as_ref())).collect::<Vec<_>>())
    }

    /// The entities of a post that is a list of tokens. Their ranges count tokens. An empty token is refused.
    ///
    /// ```
    /// let tokens = ["Barack", "Obama", "in", "Paris"];
    /// let entities = jerga::Tagger::built_in().tag_tokens(&tokens)?;
    /// assert_eq!(tokens[entities[0].range()], ["Barack", "Obama"]);
    /// # Ok::<(), jerga::Error>(())
    /// ```
    pub fn tag_tokens(&self, tokens: &[impl AsRef<str>]) -> Result<Vec<Entity>, Error> {
        let joined = Document::from_words(tokens, Place::default());
        let ranges = joined.tokenize();
        let entities = self.tag_posts(&[Post::with_tokens(joined.text(), &ranges)?]).swap_remove(0);
        let in_tokens = |Entity(span): Entity| Span::moved(&span, span.tokens(&ranges)).map(Entity);
        Ok(entities.into_iter().filter_map(in_tokens).collect())
    }

    /// [`tag_batch`](Self::tag_batch), for posts that may have tokens of their own.
    pub fn tag_posts(&self, posts: &[Post<'_>]) -> Vec<Vec<Entity>> {
        self.tag_posts_while(posts, || true).expect("it was not stopped")
    }

    /// [`tag_posts`](Self::tag_posts), which can be stopped. The calling thread asks `keep_going` after each thousand
    /// or so tokens that it tags, or about every 20 ms if the model is faster than that. If it returns false, the result is `None`.
    ///
    /// ```
    /// let posts = [jerga::Post::new("vamos a Miami")];
    /// assert!(jerga::Tagger::built_in().tag_posts_while(&posts, || false).is_none());
    /// ```
    pub fn tag_posts_while(
        &self,
        posts: &[Post<'_>],
        mut keep_going: impl FnMut() -> bool,
    ) -> Option<Vec<Vec<Entity>>> {
        let posts: Vec<_> = posts.iter().map(|post| post.0).collect();
        let found = self.0.tag_while(&posts, &mut keep_going)?;
        Some(found.into_iter().map(|spans| spans.into_iter().map(Entity).collect()).collect())
    }

    /// Whether the model has [attention](Self::attention), as those of the recipe `embedding-attention` do.
    pub fn has_attention(&self) -> bool {
        self.0.attention_sources(0).is_some()
    }

    /// The attention on each token of `post`, if the model has any. Of an ensemble, it is the first network's.
    pub fn attention(&self, post: Post<'_>) -> Option<Attention> {
        self.0.attention(0, post.0)
    }
}

/// For jerga's own crates, which train models and have their own way to read name lists.
impl From<Predictor> for Tagger {
    fn from(predictor: Predictor) -> Self {
        Self(predictor)
    }
}

/// For jerga's own crates, which need more than entities.
impl AsRef<Predictor> for Tagger {
    fn as_ref(&self) -> &Predictor {
        &self.0
    }
}

impl fmt::Debug for Tagger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tagger").field("labels", &self.0.labels()).finish_non_exhaustive()
    }
}
