//! Makes a network's rules for units, from its training posts and a list of common words.

use std::collections::BTreeMap;
use std::io::Read;
use std::ops::Range;

use flate2::read::GzDecoder;
use jerga_corpus::{Document, touched};
use jerga_model::{CutKinds, Splitter, UnitRules, WordEntry, WordStatistics};
use jerga_text::{after_sign, is_unspaced, tokenize};

use crate::Recipe;
use crate::recipe::schedule::UnitSettings;

/// Lines of a cost and the words that have it, the commonest first. `bench/common_words.py` makes them.
const COMMON_WORDS: &[u8] = include_bytes!("common-words.txt.gz");

/// Rarer training words are left out. So training meets unknown words too, and learns what to make of their cuts.
const MIN_COUNT: usize = 2;
/// The training posts' part in a word's probability.
const TRAINING_WEIGHT: f32 = 0.3;
/// Posts with fewer words than this have a smaller part.
const MIN_TOTAL: usize = 15_000;

/// Fewer hashtags than this say nothing of whether they are labelled.
const MIN_HASHTAGS: usize = 20;

/// The probability of each of the `most` commonest words.
fn common_words(most: usize) -> BTreeMap<String, f32> {
    let mut text = String::new();
    GzDecoder::new(COMMON_WORDS).read_to_string(&mut text).expect("the list is whole");
    let words = text.lines().filter_map(|line| line.split_once(' ')).flat_map(|(cost, words)| {
        let cost: f32 = cost.parse().expect("a line starts with its cost");
        words.split(' ').map(move |word| (word.to_owned(), (-cost).exp()))
    });
    words.take(most).collect()
}

#[derive(Default)]
struct Uses {
    all: usize,
    in_names: usize,
}

fn training_words(posts: &[Document]) -> BTreeMap<String, Uses> {
    let mut words = BTreeMap::<String, Uses>::new();
    for post in posts {
        let tokens = post.tokenize();
        let mut in_name = vec![false; tokens.len()];
        post.spans().iter().for_each(|span| in_name[span.tokens(&tokens)].fill(true));
        for (word, in_name) in post.words().into_iter().zip(in_name) {
            let key = WordStatistics::key(word);
            if !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() && !is_unspaced(c)) {
                let uses = words.entry(key.into_owned()).or_default();
                uses.all += 1;
                uses.in_names += usize::from(in_name);
            }
        }
    }
    words
}

fn statistics(posts: &[Document], common: usize) -> WordStatistics {
    let entry = |probability: f32, is_name| WordEntry { cost: -probability.ln(), is_name };
    let common = common_words(common);
    let mut words: BTreeMap<_, _> =
        common.iter().map(|(word, &probability)| (word.clone(), entry(probability, false))).collect();
    let training = training_words(posts);
    let total = training.values().map(|uses| uses.all).sum::<usize>().max(MIN_TOTAL);
    for (word, uses) in training.into_iter().filter(|(_, uses)| uses.all >= MIN_COUNT) {
        let probability = common.get(&word).unwrap_or(&0.0) + TRAINING_WEIGHT * (uses.all - 1) as f32 / total as f32;
        words.insert(word, entry(probability, 2 * uses.in_names > uses.all));
    }
    WordStatistics::new(&words)
}

/// How many tokens of `posts` start with one of `signs`, and how many of those have a name that `counts`. That is given
/// the bytes of a span, and of the letters after the sign.
fn signed_tokens(posts: &[Document], signs: [char; 2], counts: fn(&Range<usize>, Range<usize>) -> bool) -> Uses {
    let mut uses = Uses::default();
    for post in posts {
        let spans: Vec<_> = post.spans().iter().map(|span| span.range()).collect();
        for token in tokenize(post.text()).into_iter().filter(|token| post.text()[token.clone()].starts_with(signs)) {
            let touching = &spans[touched(&token, &spans)];
            // Some corpora have the sign as a token of its own.
            let letters = after_sign(&post.text()[token.clone()]).unwrap_or_default();
            uses.all += usize::from(!letters.is_empty() || !touching.is_empty());
            uses.in_names +=
                usize::from(touching.iter().any(|span| counts(span, token.end - letters.len()..token.end)));
        }
    }
    uses
}

/// Whether `posts` have names that are handles, or are in them.
pub(super) fn labels_handles(posts: &[Document], settings: &UnitSettings) -> bool {
    let uses = signed_tokens(posts, ['@', '＠'], |_, _| true);
    uses.in_names > 0 && uses.in_names as f64 >= settings.min_labelled * uses.all as f64
}

/// The splitter of the network that `recipe` trains on `posts`.
pub(crate) fn learn(posts: &[Document], recipe: &Recipe) -> Splitter {
    if !recipe.model.units {
        return Splitter::Tokens;
    }
    let settings = &recipe.training.units;
    // The words of hashtags that are hardly ever labelled only mislead the network. So do those of handles that are labelled
    // as a whole, if at all.
    let is_part = |span: &Range<usize>, letters: Range<usize>| letters.start < span.start || span.end < letters.end;
    let are_labelled = |uses: &Uses| uses.in_names as f64 >= settings.min_labelled * uses.all.max(1) as f64;
    let hashtags = signed_tokens(posts, ['#', '＃'], |_, _| true);
    let kinds = CutKinds {
        hashtags: hashtags.all < MIN_HASHTAGS || are_labelled(&hashtags),
        handles: are_labelled(&signed_tokens(posts, ['@', '＠'], is_part)),
        glued_names: recipe.training.split_glued_names,
    };
    Splitter::Units(UnitRules::new(kinds, statistics(posts, settings.common_words)).into())
}

#[cfg(test)]
mod tests {
    use jerga_corpus::read::{Options, Reader};

    use super::*;

    #[test]
    fn handles_are_cut_if_names_are_labelled_inside_them() {
        let cuts = |span: Range<usize>| {
            let post = Document::new("@TeamMessi".into(), Default::default());
            let post = post.with_spans(Vec::from_iter(jerga_corpus::Span::new(span, "PER".parse().unwrap())));
            learn(&[post], &Recipe::load("fast").unwrap()).rules().unwrap().kinds.handles
        };
        assert_eq!([0..10, 1..10, 5..10, 1..5].map(cuts), [false, false, true, true]);
    }

    #[test]
    fn a_kind_of_token_that_the_posts_never_label_stays_whole() {
        let read = |post: &str, repeats| {
            let posts = format!("{post}\nZorblat B-PER\n\n").repeat(repeats);
            let reader = Reader::new(std::io::Cursor::new(posts), "p.conll", &Options::default()).unwrap();
            let splitter = learn(&reader.read_all().unwrap().0, &Recipe::load("fast").unwrap());
            let text = "@NewYork #prayforzorblat conZorblat";
            splitter.read(text, &splitter.tokenize(text)).all().join(" ")
        };
        assert_eq!(read("@ana O\n#Lima B-LOC", MIN_HASHTAGS), "@NewYork # pray for zorblat con Zorblat");
        assert_eq!(read("@ana B-PER\n#lol O", MIN_HASHTAGS), "@NewYork #prayforzorblat con Zorblat");
        assert!(read("#lol O", MIN_HASHTAGS - 1).starts_with("@NewYork # pray"));
    }
}
