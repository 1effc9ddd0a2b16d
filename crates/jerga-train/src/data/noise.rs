//! Copies of the training posts as other people might have typed them.

use std::collections::BTreeMap;
use std::ops::Range;

use jerga_corpus::{Document, Label, Span};
use jerga_text::is_apostrophe;
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use crate::recipe::schedule::Noise;
use crate::run::plan::random;

/// Arabic's "and", "in" and "to".
const ARABIC_PREFIXES: [&str; 3] = ["و", "ب", "ل"];

/// A token, and the space before it.
#[derive(Clone, Copy)]
struct Word<'a> {
    gap: &'a str,
    text: &'a str,
    has_unknown_label: bool,
}

fn words_of(post: &Document) -> Vec<Word<'_>> {
    let mut end = 0;
    let word = |token: &Range<usize>| {
        let gap = &post.text()[std::mem::replace(&mut end, token.end)..token.start];
        Word { gap, text: &post.text()[token.clone()], has_unknown_label: false }
    };
    let tokens = post.tokenize();
    let mut words: Vec<_> = tokens.iter().map(word).collect();
    post.unknown_tokens(&tokens).for_each(|token| words[token].has_unknown_label = true);
    words
}

/// What the copies draw from.
#[derive(Default)]
struct Pool<'a> {
    /// The words of each entity of each type.
    names: BTreeMap<&'a Label, Vec<Vec<Word<'a>>>>,
    /// Each ending after an apostrophe in the last word of a name, as in `Messi'nin`.
    suffixes: Vec<&'a str>,
}

impl<'a> Pool<'a> {
    fn new(posts: &'a [Document]) -> Self {
        let mut pool = Self::default();
        for post in posts {
            let tokens = post.tokenize();
            let words = words_of(post);
            for span in post.spans() {
                let name = &words[span.tokens(&tokens)];
                let last = name[name.len() - 1].text;
                let suffix = last.rfind(is_apostrophe).filter(|&at| at > 2).map(|at| &last[at..]);
                pool.suffixes.extend(suffix.filter(|suffix| suffix.ends_with(char::is_lowercase)));
                pool.names.entry(span.label()).or_default().push(name.to_vec());
            }
        }
        // A few such endings are slips of a tokenizer, and not a habit of the language.
        if 50 * pool.suffixes.len() < pool.names.values().map(Vec::len).sum() {
            pool.suffixes.clear();
        }
        pool
    }

    /// Attaches a prefix or a suffix to the `words` of a name, if any fits. Returns how many bytes it added to each end.
    fn attach_affix(&self, words: &mut [String], random: &mut impl Rng) -> [usize; 2] {
        let last = words.len() - 1;
        if words[0].starts_with(|c| ('ء'..='ي').contains(&c)) {
            let prefix = ARABIC_PREFIXES[random.random_range(0..ARABIC_PREFIXES.len())];
            // The article loses its first letter after "to".
            let stem = words[0].strip_prefix('ا').filter(|rest| prefix == "ل" && rest.starts_with('ل'));
            words[0] = format!("{prefix}{}", stem.unwrap_or(&words[0]));
            return [prefix.len(), 0];
        }
        let suffix = self.suffixes.choose(random).filter(|_| words[last].chars().all(char::is_alphabetic));
        words[last].extend(suffix.copied());
        [0, suffix.map_or(0, |suffix| suffix.len())]
    }
}

/// `word` with a letter after its first dropped, doubled, or swapped with the next.
fn misspelt(word: &str, random: &mut impl Rng) -> String {
    let mut letters: Vec<char> = word.chars().collect();
    if letters.len() > 3 && letters.iter().all(|letter| letter.is_alphabetic()) {
        let at = random.random_range(1..letters.len() - 1);
        match random.random_range(0..3) {
            0 => drop(letters.remove(at)),
            1 => letters.insert(at, letters[at]),
            _ => letters.swap(at, at + 1),
        }
    }
    letters.into_iter().collect()
}

/// A noisy copy of `post`, unless no word was changed.
fn copy(post: &Document, pool: &Pool<'_>, noise: &Noise, random: &mut impl Rng) -> Option<Document> {
    let tokens = post.tokenize();
    let original = words_of(post);
    let mut words: Vec<Word<'_>> = Vec::new();
    let mut entities = Vec::new();
    let mut copied = 0;
    for span in post.spans() {
        let range = span.tokens(&tokens);
        let other_name = pool.names[span.label()].choose(random).filter(|_| random.random_bool(noise.names));
        let name = other_name.map_or(&original[range.clone()], Vec::as_slice);
        words.extend(&original[copied..range.start]);
        entities.push((words.len()..words.len() + name.len(), span.label().clone()));
        words.push(Word { gap: original[range.start].gap, ..name[0] });
        words.extend(&name[1..]);
        copied = range.end;
    }
    words.extend(&original[copied..]);

    let recase = match (random.random_bool(noise.case), random.random_range(0..5)) {
        (false, _) => str::to_owned,
        (true, 0) => str::to_uppercase,
        (true, _) => str::to_lowercase,
    };
    let retype = |word: &Word<'_>| {
        recase(&if random.random_bool(noise.spelling) { misspelt(word.text, random) } else { word.text.into() })
    };
    let mut typed: Vec<String> = words.iter().map(retype).collect();
    let mut affixes = Vec::new();
    for (range, _) in &entities {
        let gets_affix = random.random_bool(noise.affixes);
        affixes.push(if gets_affix { pool.attach_affix(&mut typed[range.clone()], random) } else { [0, 0] });
    }

    let mut text = String::new();
    let mut tokens = Vec::new();
    for (word, typed) in words.iter().zip(&typed) {
        text.push_str(word.gap);
        tokens.push(text.len()..text.len() + typed.len());
        text.push_str(typed);
    }
    let span = |((range, label), [prefix, suffix]): ((Range<usize>, Label), [usize; 2])| {
        Span::new(tokens[range.start].start + prefix..tokens[range.end - 1].end - suffix, label)
    };
    let spans = entities.into_iter().zip(affixes).filter_map(span).collect();
    let unknown = words.iter().zip(&tokens).filter(|(word, _)| word.has_unknown_label);
    let unknown = unknown.map(|(_, token)| token.clone()).collect();
    let copy = Document::new(text, post.place().clone()).with_tokens(tokens).with_spans(spans).with_unknown(unknown);
    (typed != post.words()).then_some(copy)
}

/// The copies that differ from their `posts`. They are the same for every seed, so that their states are cached.
pub(crate) fn copies(posts: &[Document], noise: &Noise) -> Vec<Document> {
    if noise.copies == 0 {
        return Vec::new();
    }
    let pool = Pool::new(posts);
    let originals = (0..noise.copies).flat_map(|_| posts).enumerate();
    originals.filter_map(|(number, post)| copy(post, &pool, noise, &mut random(0, "noise", number))).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use jerga_corpus::read::{Options, Reader};

    use super::*;

    fn typed(case: f64, spelling: f64, names: f64) -> BTreeSet<String> {
        let posts = "en O\nNueva B-LOC\nYork I-LOC\ncon O\nAna B-PER\n\nLima B-LOC\n! O\n";
        copies_of(posts, &Noise { copies: 60, ratio: 1.0, case, spelling, names, affixes: 0.0 })
    }

    fn copies_of(posts: &'static str, noise: &Noise) -> BTreeSet<String> {
        let posts = Reader::new(posts.as_bytes(), "p.conll", &Options::default()).unwrap().read_all().unwrap().0;
        let show = |post: Document| {
            let marked = |text: String, span: &Span| {
                let (start, end) = (span.range().start, span.range().end);
                format!("{}[{} {}]{}", &text[..start], &text[start..end], span.label(), &text[end..])
            };
            post.spans().iter().rev().fold(post.text().to_owned(), marked)
        };
        copies(&posts, noise).into_iter().map(show).collect()
    }

    #[test]
    fn an_affix_stays_outside_the_name_that_it_is_attached_to() {
        let noise = Noise { copies: 60, ratio: 1.0, case: 0.0, spelling: 0.0, names: 0.0, affixes: 1.0 };
        assert!(copies_of("القدس B-LOC\n", &noise).iter().eq(["ب[القدس LOC]", "ل[لقدس LOC]", "و[القدس LOC]"]));
        assert!(copies_of("Ankara'da B-LOC\n\nLima B-LOC\n", &noise).iter().eq(["[Lima LOC]'da"]));
    }

    #[test]
    fn a_word_whose_label_is_unknown_stays_so() {
        let text = "Nueva B-LOC\nYork I-LOC\n#Yes -\n\nLima B-LOC\n";
        let posts = Reader::new(text.as_bytes(), "p.conll", &Options::default()).unwrap().read_all().unwrap().0;
        let noise = Noise { copies: 20, ratio: 1.0, case: 0.0, spelling: 0.0, names: 1.0, affixes: 0.0 };
        let copy = copies(&posts, &noise).into_iter().find(|copy| copy.text() == "Lima #Yes").unwrap();
        assert!(copy.unknown_tokens(&copy.tokenize()).eq([1]));
    }

    #[test]
    fn labels_follow_their_words_through_each_kind_of_noise() {
        assert_eq!(typed(0.0, 0.0, 0.0).len(), 0);
        assert!(typed(0.0, 0.0, 1.0).iter().eq(["[Nueva York LOC] !", "en [Lima LOC] con [Ana PER]"]));
        let cases =
            ["EN [NUEVA YORK LOC] CON [ANA PER]", "[LIMA LOC] !", "[lima LOC] !", "en [nueva york LOC] con [ana PER]"];
        assert!(typed(1.0, 0.0, 0.0).iter().eq(cases));
        let typos = ["Lia", "Liam", "Liima", "Limma", "Lma", "Lmia"].map(|typo| format!("[{typo} LOC] !"));
        assert!(typed(0.0, 1.0, 0.0).iter().take(6).eq(&typos));
    }
}
