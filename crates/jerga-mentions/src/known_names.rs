//! Looks for the names that a model was sure of in some posts in the others, where it missed them.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use jerga_corpus::{Label, Span, touched_by_key};
use jerga_infer::Predictor;
use jerga_model::WordStatistics;
use jerga_text::{has_sign, is_handle, is_unspaced, is_url, names, tokenize, units};
use serde::{Deserialize, Serialize};

/// The score from which a model is sure of a name.
pub(crate) const SURE: f32 = 0.7;
/// A shorter name is too easily something else.
const MIN_LETTERS: usize = 3;
/// A word whose cost is below this is common, unless the model's training posts mostly have it in names.
const COMMON_COST: f32 = 12.0;
/// A name stays known if the model found it in at least this fraction of its places. Else it is a common word of these posts.
const MIN_FOUND: f32 = 0.1;

/// Whether `name` has only common words.
pub(crate) fn is_common(name: &str, words: Option<&WordStatistics>) -> bool {
    let is_common_word = |word: &str| match words {
        Some(words) => words.find(word).is_some_and(|entry| !entry.is_name && entry.cost < COMMON_COST),
        // With no statistics, only capitals tell a name.
        None => word.contains(char::is_lowercase),
    };
    name.split_whitespace().all(is_common_word)
}

struct Known {
    label: Label,
    /// If its words are common, it is a name only as it was found, with the same capitals.
    exact_spellings: Option<Vec<String>>,
}

/// Names to look for.
pub(crate) struct KnownNames {
    /// In the order of their keys.
    names: Vec<(String, Known)>,
    hashtags: bool,
    handles: bool,
}

/// A place where a known name stands.
#[derive(Serialize, Deserialize)]
pub(crate) struct Occurrence {
    range: Range<usize>,
    name: usize,
}

/// How often each known name stands in the posts, and how often the model found a name there.
#[derive(Default)]
pub(crate) struct Tally(HashMap<usize, (usize, usize)>);

impl Tally {
    pub(crate) fn add(&mut self, occurrences: &[Occurrence], found: &[Span]) {
        for Occurrence { range, name } in occurrences {
            let (places, tagged) = self.0.entry(*name).or_default();
            *places += 1;
            *tagged += usize::from(!touched_by_key(range, found, Span::range).is_empty());
        }
    }
}

impl KnownNames {
    /// Those of the `sure` names that are no common word, to be found where `predictor` would look.
    pub(crate) fn new<'a>(sure: impl IntoIterator<Item = (&'a str, &'a Label)>, predictor: &Predictor) -> Self {
        let words = predictor.splitter().rules().map(|rules| &rules.words);
        let mut names = BTreeMap::<String, Known>::new();
        for (text, label) in sure {
            let letters: usize =
                text.chars().filter(|c| c.is_alphabetic()).map(|c| 1 + usize::from(is_unspaced(c))).sum();
            let is_common = is_common(text, words);
            let stands_out = text.contains(' ') && text.contains(char::is_uppercase);
            if letters < MIN_LETTERS || is_common && !stands_out && words.is_some() {
                continue;
            }
            let exact_spellings = is_common.then(Vec::new);
            let known = names.entry(names::key(text)).or_insert(Known { label: label.clone(), exact_spellings });
            let has_capital = text.contains(char::is_uppercase);
            known
                .exact_spellings
                .iter_mut()
                .filter(|_| has_capital)
                .for_each(|spellings| spellings.push(text.to_owned()));
        }
        let hashtags = predictor.looks_into_hashtags();
        Self { names: names.into_iter().collect(), hashtags, handles: predictor.gives_optional_handles() }
    }

    /// The leftmost longest of them in `text`.
    pub(crate) fn occurrences(&self, text: &str) -> Vec<Occurrence> {
        if self.names.is_empty() {
            return Vec::new();
        }
        let tokens = tokenize(text);
        let is_closed = |token: &Range<usize>| {
            let token = &text[token.clone()];
            if is_handle(token) {
                !self.handles
            } else {
                has_sign(token) && !self.hashtags || token.contains('.') && is_url(token)
            }
        };
        let units = units(text, &tokens);
        let is_allowed = |mention: &names::Mention| {
            let range = mention.bytes(&units);
            let spellings = &self.names[mention.name].1.exact_spellings;
            spellings.as_ref().is_none_or(|spellings| spellings.iter().any(|spelling| *spelling == text[range.clone()]))
                && !tokens[jerga_corpus::touched(&range, &tokens)].iter().any(is_closed)
        };
        let mentions = names::longest(names::among_units(&self.names[..], &units).into_iter().filter(is_allowed));
        mentions.iter().map(|mention| Occurrence { range: mention.bytes(&units), name: mention.name }).collect()
    }

    /// Whether the model found the name of `occurrence` often enough, by the `tally` of all the posts.
    fn is_confirmed(occurrence: &Occurrence, tally: &Tally) -> bool {
        tally.0.get(&occurrence.name).is_none_or(|&(places, tagged)| tagged as f32 >= MIN_FOUND * places as f32)
    }

    /// The spans that a model `found` in a post, with the known names that it missed there. A known name also replaces the
    /// spans that are only parts of it.
    pub(crate) fn complete(&self, mut found: Vec<Span>, occurrences: &[Occurrence], tally: &Tally) -> Vec<Span> {
        for occurrence in occurrences.iter().filter(|occurrence| Self::is_confirmed(occurrence, tally)) {
            let range = &occurrence.range;
            let others = touched_by_key(range, &found, Span::range);
            let is_part = |span: &Span| {
                span.range() != *range && range.start <= span.range().start && span.range().end <= range.end
            };
            if found[others.clone()].iter().all(is_part) {
                found.splice(others, Span::new(range.clone(), self.names[occurrence.name].1.label.clone()));
            }
        }
        found
    }
}
