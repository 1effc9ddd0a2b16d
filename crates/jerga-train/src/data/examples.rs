//! One corpus as numbers, and its batches.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::Hash;
use std::ops::Range;

use jerga_corpus::{Document, Label, touched};
use jerga_infer::WINDOW;
use jerga_kernels::Packing;
use jerga_kernels::crf::FORBIDDEN;
use jerga_model::{Fingerprint, Splitter, TagSet};
use jerga_text::{Normalizer, Window, WindowSize};

use super::labelled_words::{Certainty, LabelledPost};

/// An entity, as a range of tokens.
type Entity = (Range<usize>, Label);

/// Training takes a loss on every token that it reads, so its windows do not overlap.
const TRAINING_WINDOW: WindowSize = WindowSize { margin: 0, ..WINDOW };

/// The loss for each word of a labelled hashtag that is taken for no part of its name. With none, all might be.
const LOOSE_WORD_COST: f32 = 2.0;

/// A post, or a window of a long one.
#[derive(Default)]
struct Example<'a> {
    words: Vec<Cow<'a, str>>,
    /// The number of each word's form. [`Examples`] sets them.
    forms: Vec<u32>,
    entities: Vec<Entity>,
    /// The entities that are a whole hashtag or handle of several words. Some of those may be no part of the name.
    loose: Vec<Entity>,
    /// The tokens that may have any tag.
    unknown: Vec<usize>,
    /// The name of the file that its post is from.
    file: &'a str,
}

pub(crate) struct Examples<'a> {
    /// Every distinct form.
    forms: Vec<String>,
    examples: Vec<Example<'a>>,
    /// The score of any tag but `O` on a token that is in no entity.
    unlabelled_score: f32,
    missing_types: Option<MissingTypes<'a>>,
}

/// Files that were labelled only for the types that they have.
struct MissingTypes<'a> {
    /// The types of each file, by its name.
    labelled: BTreeMap<&'a str, BTreeSet<Label>>,
    /// The score of any other type's tags on a token that is in no entity.
    score: f32,
}

/// Some examples, laid out for the network.
pub(crate) struct Batch<'a> {
    pub(crate) posts: Vec<Vec<&'a str>>,
    /// The batch's distinct word forms.
    pub(crate) forms: Vec<&'a str>,
    pub(crate) packing: Packing,
    /// The number in `forms` of each row's word.
    pub(crate) symbols: Vec<u32>,
}

/// Numbers keys in the order in which they are first seen.
#[derive(Default)]
struct Numbering<K> {
    numbers: HashMap<K, u32>,
    keys: Vec<K>,
}

impl<K: Clone + Eq + Hash> Numbering<K> {
    fn number(&mut self, key: K) -> u32 {
        *self.numbers.entry(key).or_insert_with_key(|key| {
            self.keys.push(key.clone());
            self.keys.len() as u32 - 1
        })
    }
}

/// The words of each example that [`Examples`] makes of some posts.
pub(crate) struct ExampleWords<'a>(Vec<Example<'a>>);

impl<'a> ExampleWords<'a> {
    pub(crate) fn new(documents: impl IntoIterator<Item = &'a Document>, splitter: &Splitter) -> Self {
        Self(documents.into_iter().flat_map(|document| windows(document, splitter)).collect())
    }

    pub(crate) fn all(&self) -> Vec<Vec<&str>> {
        self.0.iter().map(Example::words).collect()
    }

    /// The entities of each example.
    pub(crate) fn entities(&self) -> impl Iterator<Item = impl Iterator<Item = &Entity>> {
        self.0.iter().map(|example| example.entities.iter().chain(&example.loose))
    }
}

impl Example<'_> {
    fn words(&self) -> Vec<&str> {
        self.words.iter().map(AsRef::as_ref).collect()
    }
}

/// The windows of the words of `document`. It is cut between entities where it can be.
fn windows<'a>(document: &'a Document, splitter: &Splitter) -> Vec<Example<'a>> {
    let LabelledPost { sequence, entities } = LabelledPost::new(document, splitter);
    let ranges: Vec<Range<usize>> = entities.iter().map(|entity| entity.words.clone()).collect();
    let cut = |Window { core, .. }| {
        let unknown = document.unknown_tokens(&sequence.ranges).filter(|word| core.contains(word));
        let mut example = Example {
            words: sequence.words[core.clone()].to_vec(),
            unknown: unknown.map(|word| word - core.start).collect(),
            file: document.place().name(),
            ..Example::default()
        };
        for entity in &entities[touched(&core, &ranges)] {
            let words = entity.words.start.max(core.start) - core.start..entity.words.end.min(core.end) - core.start;
            match entity.certainty {
                Certainty::Exact => example.entities.push((words, entity.label.clone())),
                Certainty::Loose => example.loose.push((words, entity.label.clone())),
                Certainty::Unknown => example.unknown.extend(words),
            }
        }
        example
    };
    TRAINING_WINDOW.windows_around(sequence.words.len(), &ranges).map(cut).collect()
}

impl<'a> Examples<'a> {
    /// The posts of `documents`, in which every name is labelled, as a network with this `splitter` reads them.
    pub(crate) fn new(documents: &'a [Document], splitter: &Splitter, normalizer: &Normalizer) -> Self {
        let mut numbering = Numbering::default();
        let ExampleWords(mut examples) = ExampleWords::new(documents, splitter);
        for Example { words, forms, .. } in &mut examples {
            *forms = words.iter().map(|word| numbering.number(normalizer.normalize(word).into_owned())).collect();
        }
        Self { forms: numbering.keys, examples, unlabelled_score: FORBIDDEN, missing_types: None }
    }

    pub(crate) fn len(&self) -> usize {
        self.examples.len()
    }

    /// Lets a token with no label be in any entity, for a loss of `penalty`. With no such loss,
    /// a network could call every token a name.
    pub(crate) fn allow_unlabelled_names(&mut self, penalty: f32) {
        self.unlabelled_score = -penalty;
    }

    /// Lets a token with no label be in an entity of any type that its file lacks, for a loss of `penalty`.
    pub(crate) fn allow_missing_types(&mut self, penalty: f32) {
        let mut labelled = BTreeMap::<_, BTreeSet<Label>>::new();
        for Example { file, entities, loose, .. } in &self.examples {
            labelled.entry(*file).or_default().extend(entities.iter().chain(loose).map(|(_, label)| label.clone()));
        }
        self.missing_types = Some(MissingTypes { labelled, score: -penalty });
    }

    /// Removes the entities whose label is not among `labels`.
    pub(crate) fn keep_labels(&mut self, labels: &[Label]) {
        for entities in self.examples.iter_mut().flat_map(|example| [&mut example.entities, &mut example.loose]) {
            entities.retain(|(_, label)| labels.contains(label));
        }
    }

    pub(crate) fn add_to(&self, fingerprint: &mut Fingerprint) {
        fingerprint.value(&self.unlabelled_score.to_bits());
        for Example { words, entities, loose, unknown, .. } in &self.examples {
            fingerprint.value(&(words, entities, loose, unknown));
        }
    }

    /// Each distinct form, and how often it occurs.
    pub(crate) fn form_counts(&self) -> impl Iterator<Item = (&str, usize)> {
        let mut counts = vec![0; self.forms.len()];
        self.examples.iter().flat_map(|example| &example.forms).for_each(|&form| counts[form as usize] += 1);
        self.forms.iter().map(String::as_str).zip(counts)
    }

    /// Each token, and whether it is in an entity.
    pub(crate) fn tokens(&self) -> impl Iterator<Item = (&str, bool)> {
        self.examples.iter().flat_map(|example| {
            let is_in_entity = |token| example.entities.iter().any(|(tokens, _)| tokens.contains(&token));
            example.words.iter().enumerate().map(move |(token, word)| (&**word, is_in_entity(token)))
        })
    }

    /// The number of tokens in the examples with these `numbers`.
    pub(crate) fn token_count(&self, numbers: &[usize]) -> usize {
        numbers.iter().map(|&number| self.examples[number].words.len()).sum()
    }

    /// The batch of the examples with these `numbers`.
    pub(crate) fn batch(&self, numbers: &[usize]) -> Batch<'_> {
        let examples = || numbers.iter().map(|&number| &self.examples[number]);
        let packing = Packing::new(examples().map(|example| example.words.len()).collect());
        let mut distinct = Numbering::default();
        let symbols = packing.pack(examples().flat_map(|example| &example.forms).map(|&form| distinct.number(form)));
        Batch {
            posts: examples().map(Example::words).collect(),
            forms: distinct.keys.into_iter().map(|form| self.forms[form as usize].as_str()).collect(),
            packing,
            symbols,
        }
    }

    /// `[tokens, tags]`: the tags that agree with the labels of one example, as the CRF takes them. To
    /// a network without its type, an entity is outside.
    pub(crate) fn allowed_tags(&self, number: usize, tags: &TagSet) -> Vec<f32> {
        let Example { words, entities, loose, unknown, file, .. } = &self.examples[number];
        let count = tags.count();
        let unlabelled_score = |tag| match (tags.label(tag), &self.missing_types) {
            (None, _) => 0.0,
            (Some(label), Some(missing)) if !missing.labelled[file].contains(label) => missing.score,
            (Some(_), _) => self.unlabelled_score,
        };
        let mut allowed = (0..count).map(unlabelled_score).collect::<Vec<_>>().repeat(words.len());
        unknown.iter().for_each(|token| allowed[token * count..][..count].fill(0.0));
        for (tokens, label) in loose {
            let own_tags = if tags.labels().contains(label) { tags.tags_of(label).collect() } else { vec![0] };
            for row in allowed[tokens.start * count..tokens.end * count].chunks_mut(count) {
                row.fill(FORBIDDEN);
                row[0] = -LOOSE_WORD_COST;
                own_tags.iter().for_each(|&tag| row[tag] = 0.0);
            }
        }
        for (tokens, label) in entities {
            let path = tags.encode(label, tokens.len()).unwrap_or_else(|| vec![0; tokens.len()]);
            for (row, tag) in allowed[tokens.start * count..].chunks_mut(count).zip(path) {
                row.fill(FORBIDDEN);
                row[tag] = 0.0;
            }
        }
        allowed
    }
}

#[cfg(test)]
mod tests {
    use jerga_corpus::read::{Options, Reader};
    use jerga_corpus::{Place, Scheme, Span};

    use super::*;

    fn of_tokens(posts: &[Document]) -> Examples<'_> {
        Examples::new(posts, &Splitter::Tokens, &Normalizer::default())
    }

    #[test]
    fn any_words_of_a_labelled_hashtag_may_be_its_name_but_never_its_sign() {
        let reader = Reader::new(&b"#Lima B-LOC\n#VivaLima B-LOC\n"[..], "p.conll", &Options::default()).unwrap();
        let (posts, _) = reader.read_all().unwrap();
        let tags = TagSet::new(vec!["LOC".parse().unwrap()], Scheme::Bio);
        let splitter = crate::data::splitter::learn(&posts, &crate::Recipe::load("fast").unwrap());
        let [outside, begins, loose] =
            [[0.0, FORBIDDEN, FORBIDDEN], [FORBIDDEN, 0.0, FORBIDDEN], [-LOOSE_WORD_COST, 0.0, 0.0]];
        assert_eq!(
            Examples::new(&posts, &splitter, &Normalizer::default()).allowed_tags(0, &tags),
            [outside, begins, outside, loose, loose].concat()
        );
    }

    #[test]
    fn long_posts_are_cut_between_entities_and_nothing_is_lost() {
        let entity = |tokens| -> Entity { (tokens, "PER".parse().unwrap()) };
        let post = Document::from_words(&["a"; 900], Place::default());
        let spans = [380..390, 390..891].map(entity).map(|(range, label)| Span::over(&post.tokenize()[range], label));
        let post = post.with_spans(spans.into());
        let found: Vec<_> = windows(&post, &Splitter::Tokens)
            .into_iter()
            .map(|example| (example.words.len(), example.entities))
            .collect();
        let expected =
            [(380, vec![]), (10, vec![entity(0..10)]), (384, vec![entity(0..384)]), (126, vec![entity(0..117)])];
        assert_eq!(found, expected);
    }

    #[test]
    fn a_token_whose_label_is_unknown_may_have_any_tag() {
        let reader = Reader::new(&b"a O\nb -\nLima B-LOC\n"[..], "p.conll", &Options::default()).unwrap();
        let (posts, _) = reader.read_all().unwrap();
        let tags = TagSet::new(vec!["LOC".parse().unwrap()], Scheme::Bio);
        let allowed = of_tokens(&posts).allowed_tags(0, &tags);
        assert_eq!(allowed[..6], [0.0, FORBIDDEN, FORBIDDEN, 0.0, 0.0, 0.0]);
    }

    #[test]
    fn an_unlabelled_token_may_be_of_a_type_that_its_file_lacks() {
        let read = |text: &'static str, file| Reader::new(text.as_bytes(), file, &Options::default()).unwrap();
        let files = [read("a O\nLima B-LOC\n", "places.conll"), read("a O\nAna B-PER\n", "people.conll")];
        let posts = files.map(|file| file.read_all().unwrap().0).concat();
        let mut examples = of_tokens(&posts);
        examples.allow_missing_types(0.5);
        let tags = TagSet::new(Document::labels(&posts).into_iter().collect(), Scheme::Bio);
        assert_eq!(examples.allowed_tags(0, &tags)[..5], [0.0, FORBIDDEN, FORBIDDEN, -0.5, -0.5]);
        assert_eq!(examples.allowed_tags(1, &tags)[..5], [0.0, -0.5, -0.5, FORBIDDEN, FORBIDDEN]);
    }

    #[test]
    fn an_unlabelled_token_is_outside_or_anything_at_a_cost() {
        let reader = Reader::new(&b"a O\nLima B-LOC\nAna B-PER\n"[..], "p.conll", &Options::default()).unwrap();
        let (posts, _) = reader.read_all().unwrap();
        let mut examples = of_tokens(&posts);
        let tags = TagSet::new(vec!["LOC".parse().unwrap()], Scheme::Bio);
        let no = FORBIDDEN;
        assert_eq!(examples.allowed_tags(0, &tags), [0.0, no, no, no, 0.0, no, 0.0, no, no]);
        examples.allow_unlabelled_names(0.5);
        assert_eq!(examples.allowed_tags(0, &tags), [0.0, -0.5, -0.5, no, 0.0, no, 0.0, no, no]);
        examples.keep_labels(tags.labels());
        assert_eq!(examples.allowed_tags(0, &tags)[6..], [0.0, -0.5, -0.5]);
    }
}
