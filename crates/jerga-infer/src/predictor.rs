//! Splits posts into tokens, windows and batches, and runs a model on them in parallel.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;

use jerga_corpus::{Document, Label, Span, list, quote, touched};
use jerga_kernels::Precision;
use jerga_model::{Combiner, Encoder, Fingerprint, Model, Rows, Splitter};
use jerga_text::{Sequence, Window};

use crate::decode::{PostLattices, TagPair, TokenSpan};
use crate::ensemble::Ensemble;
use crate::repeats::RecentPosts;
use crate::window::{WINDOW, keep_core_entities};
use crate::workers::{Workers, in_turns, map_parallel};
use crate::{BATCH_TOKENS, Overrides, cascade};

/// A text to tag, with its tokens if it came with any.
#[derive(Clone, Copy, Debug)]
pub struct Post<'a> {
    /// The text.
    pub text: &'a str,
    /// Byte ranges of the text, in order.
    pub tokens: Option<&'a [Range<usize>]>,
}

impl<'a> From<&'a Document> for Post<'a> {
    fn from(document: &'a Document) -> Self {
        Self { text: document.text(), tokens: document.tokens() }
    }
}

/// How much weight a network gave each of its word sources, for each token of a post.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Attention {
    /// The names of the sources, such as a language's word vectors or `chars`.
    pub sources: Vec<String>,
    /// The tokens, or their units if the network reads those, as byte ranges of the text.
    pub tokens: Vec<Range<usize>>,
    /// For each token, a weight for each source. They add up to 1.
    pub weights: Vec<Vec<f32>>,
}

/// A post's tokens, and what the model reads of them.
struct CutPost<'a> {
    tokens: Cow<'a, [Range<usize>]>,
    sequence: Sequence<'a>,
}

/// A window of the post with that number.
struct PostWindow {
    post: usize,
    window: Window,
}

fn windows_of(lengths: impl Iterator<Item = usize>) -> Vec<PostWindow> {
    let of_post = |(post, length)| WINDOW.windows(length).map(move |window| PostWindow { post, window });
    lengths.enumerate().flat_map(of_post).collect()
}

/// A model, arranged for tagging.
struct Engine {
    model: Model,
    ensemble: Ensemble,
    workers: Workers,
    recent_posts: RecentPosts,
}

impl Engine {
    fn new(model: Model, precision: Precision) -> Arc<Self> {
        let ensemble = Ensemble::new(&model, precision);
        Arc::new(Self { model, ensemble, workers: Workers::default(), recent_posts: RecentPosts::new() })
    }
}

/// A type that was asked for, and that the model does not have.
#[derive(Debug, thiserror::Error)]
#[error("the model has no type {}, only {}", quote(name), list(known))]
pub struct UnknownType {
    name: String,
    known: Vec<Label>,
}

/// A model that is ready to run, and what it is asked to find. Cloning shares the model.
///
/// A post's results are the same in any batch, order or number of threads.
#[derive(Clone)]
pub struct Predictor {
    engine: Arc<Engine>,
    /// The model's labels that it gives, sorted.
    labels: Vec<Label>,
    /// Whether those were asked for by name. Then a name list gives none of the model's other labels either.
    chooses_types: bool,
    /// That of the first network, which cuts a text into words for them all.
    splitter: Splitter,
    overrides: Arc<Overrides>,
    looks_into_hashtags: bool,
    gives_optional_handles: bool,
    /// The fast model of a cascade.
    first_stage: Option<Arc<Predictor>>,
    threads: NonZeroUsize,
}

impl Predictor {
    /// The name that stands for every type of a model, in [`with_types`](Self::with_types).
    pub const ALL_TYPES: &str = "all";

    /// Quantises `model` to int8. It runs on a thread for each core.
    pub fn new(model: Model) -> Self {
        Self::with_precision(model, Precision::Int8)
    }

    /// Runs the networks of `model` in `precision`. A transformer keeps the precision that it was saved in.
    pub fn with_precision(model: Model, precision: Precision) -> Self {
        model.build_indexes();
        Self {
            labels: model.labels().into_iter().filter(|label| !model.is_optional(label)).collect(),
            chooses_types: false,
            splitter: model.first().featurizer().splitter_for(false),
            overrides: Arc::default(),
            looks_into_hashtags: true,
            gives_optional_handles: false,
            first_stage: None,
            threads: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            engine: Engine::new(model, precision),
        }
    }

    /// Gives only the types with these `names`, or all that the model has, even its optional ones.
    /// With no names, nothing changes.
    pub fn with_types(self, names: &[impl AsRef<str>]) -> Result<Self, UnknownType> {
        if names.is_empty() {
            return Ok(self);
        }
        let known = self.model().labels();
        let mut labels = BTreeSet::new();
        for name in names.iter().map(|name| name.as_ref().trim()) {
            match known.iter().find(|label| &***label == name) {
                Some(label) => labels.extend([label.clone()]),
                None if name == Self::ALL_TYPES => labels.extend(known.iter().cloned()),
                None => return Err(UnknownType { name: name.to_owned(), known: known.into_iter().collect() }),
            }
        }
        Ok(Self { labels: labels.into_iter().collect(), chooses_types: true, ..self })
    }

    /// Gives every type that the model has, and its names in handles, as training and its scores need.
    #[must_use]
    pub fn with_everything(self) -> Self {
        Self { labels: self.model().labels().into_iter().collect(), ..self }.with_handles(true)
    }

    /// Limits each call to this many threads.
    #[must_use]
    pub fn with_threads(self, threads: NonZeroUsize) -> Self {
        Self { threads, ..self }
    }

    /// Lets name lists overrule the model.
    #[must_use]
    pub fn with_overrides(self, overrides: Overrides) -> Self {
        Self { overrides: overrides.into(), ..self }
    }

    /// Whether a name may start or end inside a hashtag, as it may by default.
    #[must_use]
    pub fn with_hashtags(self, looks_into_hashtags: bool) -> Self {
        Self { looks_into_hashtags, ..self }
    }

    /// Whether a model whose names in handles are optional gives them. By default it does not.
    #[must_use]
    pub fn with_handles(self, gives_optional_handles: bool) -> Self {
        let splitter = self.model().first().featurizer().splitter_for(gives_optional_handles);
        Self { gives_optional_handles, splitter, ..self }
    }

    /// Lets the `fast` model rule out the posts that have no name, if one is given. It must always be the same model, since the
    /// [fingerprint](Self::fingerprint) says only whether there is one.
    #[must_use]
    pub fn with_cascade(self, fast: Option<Self>) -> Self {
        Self { first_stage: fast.map(Arc::new), ..self }
    }

    /// What it runs.
    pub fn model(&self) -> &Model {
        &self.engine.model
    }

    /// The model's labels that it gives, sorted.
    pub fn labels(&self) -> &[Label] {
        &self.labels
    }

    /// See [`with_hashtags`](Self::with_hashtags).
    pub fn looks_into_hashtags(&self) -> bool {
        self.looks_into_hashtags
    }

    /// See [`with_handles`](Self::with_handles).
    pub fn gives_optional_handles(&self) -> bool {
        self.gives_optional_handles
    }

    /// The most threads of one call.
    pub fn threads(&self) -> NonZeroUsize {
        self.threads
    }

    /// Equal for predictors with the same model and the same settings.
    pub fn fingerprint(&self) -> u128 {
        Fingerprint::of(&(self.model().fingerprint(), self.settings_fingerprint()))
    }

    /// Of all that decides a post's entities, but the model.
    fn settings_fingerprint(&self) -> u128 {
        let options = (&self.labels, self.chooses_types, self.looks_into_hashtags, self.gives_optional_handles);
        Fingerprint::of(&(self.overrides.fingerprint(), options, self.first_stage.is_some()))
    }

    /// How it cuts a text into words.
    pub fn splitter(&self) -> &Splitter {
        &self.splitter
    }

    fn cut<'a>(&self, post: Post<'a>) -> CutPost<'a> {
        let tokens = post.tokens.map_or_else(|| self.model().first().tokenize(post.text).into(), Cow::from);
        CutPost { sequence: self.splitter().read(post.text, &tokens), tokens }
    }

    /// What the model reads of `post`.
    pub fn read<'a>(&self, post: Post<'a>) -> Sequence<'a> {
        self.cut(post).sequence
    }

    /// The spans of `post`, in which the model has found these `entities`.
    fn spans(&self, post: Post<'_>, CutPost { tokens, sequence }: &CutPost<'_>, entities: Vec<TokenSpan>) -> Vec<Span> {
        let span = |entity: TokenSpan| {
            let words = Span::over(&sequence.ranges[entity.tokens], entity.label).with_score(entity.score);
            words.moved(self.splitter().name_in(post.text, words.range()))
        };
        let mut spans: Vec<Span> = entities.into_iter().filter_map(span).collect();
        spans.retain(|span| self.labels.contains(span.label()));
        // Whether `span` starts or ends inside a token that has one of the `signs`.
        let is_behind = |span: &Span, signs: [char; 2]| {
            [span.range().start, span.range().end].into_iter().any(|byte| {
                let token = tokens.get(tokens.partition_point(|token| token.end <= byte));
                token.is_some_and(|token| token.start < byte && post.text[token.clone()].starts_with(signs))
            })
        };
        if self.model().first().featurizer().description.optional_handles && !self.gives_optional_handles {
            spans.retain(|span| !is_behind(span, ['@', '＠']));
        }
        self.overrides.apply(post.text, tokens, &mut spans);
        if self.chooses_types {
            let is_the_models =
                |label: &Label| self.model().members().iter().any(|member| member.tags().labels().contains(label));
            spans.retain(|span| self.labels.contains(span.label()) || !is_the_models(span.label()));
        }
        if !self.looks_into_hashtags {
            spans.retain(|span| !is_behind(span, ['#', '＃']));
        }
        // A post that came with tokens has entities of whole tokens.
        if post.tokens.is_some() { Span::widen(spans, tokens) } else { spans }
    }

    /// `spans` of `text` that were found in some other way, without those that its name lists rule out.
    pub fn without_never_names(&self, text: &str, mut spans: Vec<Span>) -> Vec<Span> {
        self.overrides.remove_never_names(text, &mut spans);
        spans
    }

    /// The names in `text` that its lists always tag, of the labels that it gives.
    pub fn always_names(&self, text: &str) -> Vec<Span> {
        let mut spans = Vec::new();
        if !self.overrides.is_empty() {
            self.overrides.apply(text, &self.splitter.tokenize(text), &mut spans);
        }
        spans.retain(|span| self.labels.contains(span.label()));
        spans
    }

    /// The entities of each document, as spans with scores.
    pub fn tag_documents<'a>(&self, documents: impl IntoIterator<Item = &'a Document>) -> Vec<Vec<Span>> {
        let posts: Vec<Post<'_>> = documents.into_iter().map(Post::from).collect();
        self.tag_while(&posts, &mut || true).expect("it was not stopped")
    }

    /// The entities of each post. The calling thread asks `keep_going` between its batches, and if that says no
    /// the result is `None`. A post that is repeated, here or from a recent call, is tagged once.
    pub fn tag_while(&self, posts: &[Post<'_>], keep_going: &mut dyn FnMut() -> bool) -> Option<Vec<Vec<Span>>> {
        self.engine.recent_posts.or_tag(posts, self.settings_fingerprint(), |posts| self.tag_each(posts, keep_going))
    }

    fn tag_each(&self, posts: &[Post<'_>], keep_going: &mut dyn FnMut() -> bool) -> Option<Vec<Vec<Span>>> {
        let cut = map_parallel(self.threads, posts.to_vec(), keep_going, |post| self.cut(post))?;
        let mut windows = windows_of(cut.iter().map(|post| post.sequence.words.len()));
        if let Some(fast) = &self.first_stage {
            let has_no_name = cascade::have_no_name(fast, self, posts);
            windows.retain(|window| !has_no_name[window.post]);
        }
        let words = |post: usize, seen: Range<usize>| cut[post].sequence.slice(seen);
        let mut entities = vec![Vec::new(); posts.len()];
        let found = self.run(&windows, words, |lattices| lattices.entities(), keep_going)?;
        for (PostWindow { post, window }, found) in windows.iter().zip(found) {
            keep_core_entities(window, found, &mut entities[*post]);
        }

        let posts = posts.iter().zip(cut).zip(entities).collect();
        map_parallel(self.threads, posts, keep_going, |((&post, cut), entities)| self.spans(post, &cut, entities))
    }

    /// The likely pairs of tags in each of `posts`, which is neither empty nor longer than a [window](WINDOW).
    /// The members must all have the same tags.
    pub fn marginals(&self, posts: &[Vec<&str>]) -> Vec<Vec<TagPair>> {
        self.run_on_words(posts, |lattices| lattices.marginals()).map(|(_, pairs)| pairs).collect()
    }

    /// How unsure the model is at each word of each post, in nats.
    pub fn entropies(&self, posts: &[Vec<&str>]) -> Vec<Vec<f32>> {
        let mut all = vec![Vec::new(); posts.len()];
        for (PostWindow { post, window }, entropies) in self.run_on_words(posts, |lattices| lattices.entropies()) {
            all[post].extend(&entropies[window.core.start - window.seen.start..][..window.core.len()]);
        }
        all
    }

    /// For each post, `[words, labels]`: the probability that a word is in an entity with each of [its labels](Self::labels).
    pub fn label_probabilities(&self, posts: &[Vec<&str>]) -> Vec<Rows> {
        let width = self.labels.len();
        let mut all: Vec<Rows> = posts.iter().map(|_| Rows { values: Vec::new(), width }).collect();
        let decode = |lattices: &PostLattices<'_>| lattices.label_probabilities(&self.labels);
        for (PostWindow { post, window }, values) in self.run_on_words(posts, decode) {
            let skipped = window.core.start - window.seen.start;
            all[post].values.extend(&values[skipped * width..][..window.core.len() * width]);
        }
        all
    }

    /// The same predictor, with the states that `cached` has of its encoder.
    #[must_use]
    pub fn with_cached_states(self, cached: &Encoder) -> Self {
        Self { engine: Engine::new(self.model().clone().with_cached_states(cached), Precision::Int8), ..self }
    }

    /// The document's own spans, which fit its tokens, each with the model's probability.
    pub fn score_spans(&self, document: &Document) -> Vec<Span> {
        let sequence = self.splitter().read(document.text(), &document.tokenize());
        let tokens = &sequence.ranges;
        let mut scored = Vec::new();
        for Window { seen, core } in WINDOW.windows(tokens.len()) {
            let remaining = &document.spans()[scored.len()..];
            let spans = &remaining[..remaining.partition_point(|span| span.tokens(tokens).start < core.end)];
            let entity = |span: &Span| {
                let Range { start, end } = touched(&self.splitter().name_in(document.text(), span.range()), tokens);
                (start - seen.start..end.min(seen.end) - seen.start, span.label().clone())
            };
            let entities = || spans.iter().map(entity).collect();
            let found = self.engine.workers.run(&self.engine.ensemble, |caches| {
                self.engine
                    .ensemble
                    .run(&[sequence.slice(seen.clone())], caches, |lattices| lattices.with_scores(entities()))
            });
            scored.extend(spans.iter().zip(found.concat()).map(|(span, found)| span.clone().with_score(found.score)));
        }
        scored
    }

    /// The names of the sources that the `member`th network attends to, if it has attention.
    pub fn attention_sources(&self, member: usize) -> Option<Vec<String>> {
        let member = &self.model().members()[member];
        let has_attention = member.featurizer().description.combiner == Combiner::Attention;
        has_attention.then(|| member.layout().blocks.into_iter().map(|block| block.name).collect())
    }

    /// The attention of the `member`th network on `post`, if it has any.
    pub fn attention(&self, member: usize, post: Post<'_>) -> Option<Attention> {
        let sources = self.attention_sources(member)?;
        let sequence = self.read(post);
        let words = sequence.all();
        let batches =
            words.chunks(BATCH_TOKENS).filter_map(|words| self.engine.ensemble.members[member].attention(words));
        let weights: Vec<f32> = self.engine.workers.run(&self.engine.ensemble, |_| batches.flatten().collect());
        Some(Attention {
            weights: weights.chunks(sources.len()).map(<[f32]>::to_vec).collect(),
            sources,
            tokens: sequence.ranges,
        })
    }

    /// Each window of `posts`, and what `decode` makes of it.
    fn run_on_words<T: Clone + Default + Send>(
        &self,
        posts: &[Vec<&str>],
        decode: impl Fn(&PostLattices<'_>) -> T + Sync,
    ) -> impl Iterator<Item = (PostWindow, T)> {
        let windows = windows_of(posts.iter().map(Vec::len));
        let results = self.run(&windows, |post, seen| posts[post][seen].to_vec(), decode, &mut || true);
        windows.into_iter().zip(results.expect("it was not stopped"))
    }

    /// What `decode` makes of each window. They are sorted by length into batches, and threads take whole batches.
    /// `words` gives a range of a post's tokens.
    fn run<'a, T: Clone + Default + Send>(
        &self,
        windows: &[PostWindow],
        words: impl Fn(usize, Range<usize>) -> Vec<&'a str> + Sync,
        decode: impl Fn(&PostLattices<'_>) -> T + Sync,
        keep_going: &mut dyn FnMut() -> bool,
    ) -> Option<Vec<T>> {
        let mut results = vec![T::default(); windows.len()];
        let mut jobs: Vec<(&PostWindow, &mut T)> = windows.iter().zip(&mut results).collect();
        jobs.sort_by_key(|(job, _)| Reverse(job.window.seen.len()));
        let mut batches = Vec::new();
        let mut remaining = &mut jobs[..];
        while let Some((longest, _)) = remaining.first() {
            let count = remaining.len().min(BATCH_TOKENS / longest.window.seen.len());
            batches.extend(remaining.split_off_mut(..count));
        }
        let Engine { ensemble, workers, .. } = &*self.engine;
        in_turns(self.threads, batches.into_iter(), keep_going, |batches| {
            workers.run(ensemble, |caches| {
                for batch in batches {
                    let posts: Vec<_> = batch.iter().map(|(job, _)| words(job.post, job.window.seen.clone())).collect();
                    let decoded = ensemble.run(&posts, caches, &decode);
                    batch.iter_mut().zip(decoded).for_each(|((_, result), decoded)| **result = decoded);
                }
            });
        })?;
        Some(results)
    }
}
