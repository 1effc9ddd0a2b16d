//! Copies of the training posts as other people might have typed them.

use std::collections::BTreeMap;

use jerga_corpus::{Document, Label, Span};
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use crate::recipe::schedule::Noise;
use crate::run::plan::random;

/// The words of each entity of each type.
type Names<'a> = BTreeMap<&'a Label, Vec<Vec<&'a str>>>;

fn names(posts: &[Document]) -> Names<'_> {
    let mut names = Names::new();
    for post in posts {
        let tokens = post.tokenize();
        let words = post.words();
        for span in post.spans() {
            names.entry(span.label()).or_default().push(words[span.tokens(&tokens)].to_vec());
        }
    }
    names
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

/// A noisy copy of `post`, unless no word was changed, or the label of one is unknown.
fn copy(post: &Document, names: &Names<'_>, noise: &Noise, random: &mut impl Rng) -> Option<Document> {
    let tokens = post.tokenize();
    if post.unknown_tokens(&tokens).next().is_some() {
        return None;
    }
    let original = post.words();
    let mut words: Vec<&str> = Vec::new();
    let mut entities = Vec::new();
    let mut copied = 0;
    for span in post.spans() {
        let range = span.tokens(&tokens);
        let other_name = names[span.label()].choose(random).filter(|_| random.random_bool(noise.names));
        let name = other_name.map_or(&original[range.clone()], Vec::as_slice);
        words.extend(&original[copied..range.start]);
        entities.push((words.len()..words.len() + name.len(), span.label().clone()));
        words.extend(name);
        copied = range.end;
    }
    words.extend(&original[copied..]);

    let recase = match (random.random_bool(noise.case), random.random_range(0..5)) {
        (false, _) => str::to_owned,
        (true, 0) => str::to_uppercase,
        (true, _) => str::to_lowercase,
    };
    let retype = |word| recase(&if random.random_bool(noise.spelling) { misspelt(word, random) } else { word.into() });
    let words: Vec<String> = words.into_iter().map(retype).collect();
    let copy = (words != original).then(|| Document::from_words(&words, post.place().clone()))?;
    let spans = entities.into_iter().map(|(range, label)| Span::over(&copy.tokenize()[range], label)).collect();
    Some(copy.with_spans(spans))
}

/// The copies that differ from their `posts`. They are the same for every seed, so that their states are cached.
pub(crate) fn copies(posts: &[Document], noise: &Noise) -> Vec<Document> {
    if noise.copies == 0 {
        return Vec::new();
    }
    let names = names(posts);
    let originals = (0..noise.copies).flat_map(|_| posts).enumerate();
    originals.filter_map(|(number, post)| copy(post, &names, noise, &mut random(0, "noise", number))).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use jerga_corpus::read::{Options, Reader};

    use super::*;

    fn typed(case: f64, spelling: f64, names: f64) -> BTreeSet<String> {
        let posts = "en O\nNueva B-LOC\nYork I-LOC\ncon O\nAna B-PER\n\nLima B-LOC\n! O\n";
        let posts = Reader::new(posts.as_bytes(), "p.conll", &Options::default()).unwrap().read_all().unwrap().0;
        let show = |post: Document| {
            let marked = |text: String, span: &Span| {
                let (start, end) = (span.range().start, span.range().end);
                format!("{}[{} {}]{}", &text[..start], &text[start..end], span.label(), &text[end..])
            };
            post.spans().iter().rev().fold(post.text().to_owned(), marked)
        };
        copies(&posts, &Noise { copies: 60, ratio: 1.0, case, spelling, names }).into_iter().map(show).collect()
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
