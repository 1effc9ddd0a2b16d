//! What a post's spans say of the words that a network reads.
//!
//! Corpora label whole tokens, and a network's words may be parts of those.

use std::borrow::Cow;
use std::ops::Range;

use jerga_corpus::{Document, Label, Span, touched};
use jerga_model::{Splitter, WordStatistics};
use jerga_text::{Sequence, has_sign};

/// Arabic's article. A letter before it is a prefix.
const ARTICLE: &str = "ال";
/// A word of this many letters is a name without its suffix. A shorter one may not be, as in `Lu'ay`.
const SHORTEST_SUFFIXED_NAME: usize = 4;

/// How much a span says of the words that it touches.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Certainty {
    /// They are the name.
    Exact,
    /// They are a whole hashtag or handle, and some of them may be no part of the name.
    Loose,
    /// The name is in a hashtag or a handle that the network reads whole, so any tag may be right.
    Unknown,
}

pub(super) struct LabelledWords {
    /// Their numbers.
    pub(super) words: Range<usize>,
    pub(super) label: Label,
    pub(super) certainty: Certainty,
}

pub(super) struct LabelledPost<'a> {
    pub(super) sequence: Sequence<'a>,
    /// In order, and apart.
    pub(super) entities: Vec<LabelledWords>,
}

/// The tokens of `post`. A hashtag that was split at its names is joined again, so that it is cut as in raw text.
fn tokens_of<'a>(post: &'a Document, splitter: &Splitter) -> Cow<'a, [Range<usize>]> {
    let text = post.text();
    let Some(given) = post.tokens() else { return splitter.tokenize(text).into() };
    if splitter.rules().is_none() || given.windows(2).all(|pair| pair[0].end < pair[1].start) {
        return given.into();
    }
    let mut signed = splitter.tokenize(text);
    signed.retain(|token| has_sign(&text[token.clone()]));
    let mut joined: Vec<Range<usize>> = Vec::with_capacity(given.len());
    for token in given {
        let is_inside_signed = !touched(&(token.start..token.start), &signed).is_empty();
        match joined.last_mut().filter(|_| is_inside_signed) {
            Some(last) => last.end = token.end,
            None => joined.push(token.clone()),
        }
    }
    joined.into()
}

/// A name's `words` without the affixes that its first and last `tokens` have, where the rest is a name by itself.
fn without_affixes(
    mut words: Range<usize>,
    sequence: &Sequence<'_>,
    tokens: &[Range<usize>],
    known: &WordStatistics,
) -> Range<usize> {
    let is_name = |word: usize| known.find(sequence.word(word)).is_some_and(|entry| entry.is_name);
    let starts_token =
        |word: usize| tokens.binary_search_by_key(&sequence.ranges[word].start, |token| token.start).is_ok();
    let stem = words.clone().find(|&word| !sequence.is_prefix(word)).unwrap_or(words.start);
    if !starts_token(stem) && (is_name(stem) || sequence.word(stem).starts_with(ARTICLE)) {
        words.start = stem;
    }
    let last = words.end - 1;
    if words.len() > 1 && sequence.is_suffix(last) && !starts_token(last) {
        words.end -=
            usize::from(is_name(last - 1) || sequence.word(last - 1).chars().count() >= SHORTEST_SUFFIXED_NAME);
    }
    words
}

impl<'a> LabelledPost<'a> {
    pub(super) fn new(post: &'a Document, splitter: &Splitter) -> Self {
        let text = post.text();
        let tokens = tokens_of(post, splitter);
        let sequence = splitter.read(text, &tokens);
        let labelled = |span: &Span| {
            let mut words = touched(&splitter.name_in(text, span.range()), &sequence.ranges);
            let first = sequence.ranges.get(words.start).filter(|_| !words.is_empty())?;
            let certainty = if words.len() > 1 && span.tokens(&tokens).len() == 1 && has_sign(&text[span.range()]) {
                Certainty::Loose
            } else if first.start < span.range().start && has_sign(&text[first.clone()]) {
                Certainty::Unknown
            } else {
                Certainty::Exact
            };
            if let Some(rules) = splitter.rules().filter(|_| certainty == Certainty::Exact) {
                words = without_affixes(words, &sequence, &tokens, &rules.words);
            }
            Some(LabelledWords { words, label: span.label().clone(), certainty })
        };
        let mut entities: Vec<LabelledWords> = Vec::new();
        for mut entity in post.spans().iter().filter_map(labelled) {
            // Two spans may touch one word, and then it is the earlier one's.
            entity.words.start = entity.words.start.max(entities.last().map_or(0, |last| last.words.end));
            entities.extend((!entity.words.is_empty()).then_some(entity));
        }
        Self { sequence, entities }
    }
}

#[cfg(test)]
mod tests {
    use jerga_corpus::Repairs;
    use jerga_corpus::read::{Options, Reader};

    use super::*;
    use crate::Recipe;
    use crate::data::splitter;

    /// The names of the last of `posts`, which are in the format of `file`.
    fn names(posts: String, file: &str) -> Vec<(String, Certainty)> {
        let (mut posts, _) =
            Reader::new(std::io::Cursor::new(posts), file, &Options::default()).unwrap().read_all().unwrap();
        posts.iter_mut().for_each(|post| Repairs::default().align_to_units(post, &mut Default::default()).unwrap());
        let splitter = splitter::learn(&posts, &Recipe::load("fast").unwrap());
        let LabelledPost { sequence, entities } = LabelledPost::new(posts.last().unwrap(), &splitter);
        let name = |entity: LabelledWords| (entity.words.map(|word| sequence.word(word)).collect(), entity.certainty);
        entities.into_iter().map(name).collect()
    }

    #[test]
    fn a_whole_word_that_is_labelled_loses_only_the_affixes_that_are_no_part_of_its_name() {
        let tokens = ["مصر", "مصر", "وبمصر", "بالرياض", "بيروت", "بزرنقاوي", "Messi'nin", "#Lima"];
        let found = names(tokens.map(|token| format!("{token} B-X\n")).concat(), "p.conll");
        let expected = ["مصر", "مصر", "مصر", "الرياض", "بيروت", "بزرنقاوي", "Messi", "Lima"];
        assert_eq!(found, expected.map(|name| (name.to_owned(), Certainty::Exact)));
    }

    #[test]
    fn a_span_in_a_hashtag_is_its_words_unless_hashtags_are_read_whole() {
        let post = r##"{"text": "#VivaMessiForever", "entities": [[5, 10, "PER"]]}"##;
        assert_eq!(names(post.into(), "p.jsonl"), [("Messi".to_owned(), Certainty::Exact)]);
        let unlabelled = "{\"text\": \"#lol\", \"entities\": []}\n".repeat(60);
        assert_eq!(names(unlabelled + post, "p.jsonl"), [("#VivaMessiForever".to_owned(), Certainty::Unknown)]);
    }
}
