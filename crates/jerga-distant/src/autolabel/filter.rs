//! Tells the listed names that can be trusted from those that are mostly something else, by how
//! the lists and the posts write them and how often they occur.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use jerga_corpus::Label;
use jerga_corpus::read::Name;
use jerga_text::{WordCase, has_sign, names};
use serde::Serialize;

use super::language::Languages;

/// A name is a common word if the posts write it in lower case more often than this.
const LOWER_SHARE: f64 = 0.3;
/// In a script with no capitals, one word that has more than this share of the posts is a common word.
const FREQUENT_SHARE: f64 = 0.005;
const FREQUENT_COUNT: usize = 20;
const SHORTEST: usize = 3;
/// One word is a part of other names if it is next to them in more than this share of its mentions.
const FRAGMENT_SHARE: f64 = 0.5;
/// A list is one of titles if, of at least this many one-word names, more than this share are common words.
const TITLES_COUNT: usize = 20;
const TITLES_SHARE: f64 = 0.75;

/// Why a name is not labelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    /// It has fewer than three letters, as `Je` and `1984` do.
    Short,
    /// It is made of stop words.
    StopWords,
    /// Its list writes it in lower case.
    ListedInLowerCase,
    /// The posts often write it in lower case.
    UsedInLowerCase,
    /// It is one word that is mostly part of longer names, as `Park` is.
    MostlyFragment,
    /// It is one word, and no post writes it with a capital where that would mark a name.
    NoEvidence,
    /// It is one word that has no capitals to judge by, and is in too many posts.
    Frequent,
    /// It is one word on a list of titles, where `Sunday` is no likelier to be the film than `Today`.
    Title,
}

impl Reason {
    /// What is wrong with such names.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Short => "fewer than three letters",
            Self::StopWords => "only stop words",
            Self::ListedInLowerCase => "lower case in the list",
            Self::UsedInLowerCase => "often lower case in the posts",
            Self::MostlyFragment => "one word, mostly part of longer names",
            Self::NoEvidence => "one word, never written as a name",
            Self::Frequent => "one caseless word in too many posts",
            Self::Title => "one word, on a list of mostly common words",
        }
    }
}

/// What a post's capitals say.
pub(super) struct Capitals<'a> {
    words: &'a [&'a str],
    /// Whether the writer uses capitals, and not for most words.
    are_telling: bool,
}

fn is_capitalised(word: &str) -> bool {
    word.starts_with(char::is_alphanumeric) && word.contains(char::is_uppercase) && !word.contains('/')
}

impl<'a> Capitals<'a> {
    pub(super) fn new(words: &'a [&'a str]) -> Self {
        let capitalised = words.iter().filter(|word| is_capitalised(word)).count();
        let lower = words.iter().filter(|word| word.starts_with(char::is_lowercase) && !word.contains('/')).count();
        Self { words, are_telling: capitalised > 0 && lower >= capitalised }
    }

    /// Whether the word at `token` has a capital that a sentence would not give it anyway.
    fn is_marked(&self, token: usize) -> bool {
        let before = token.checked_sub(1).map_or("", |before| self.words[before]);
        let follows_word = [",", "@", "(", "&", "&amp;"].contains(&before)
            || before.starts_with(char::is_alphanumeric) && !before.contains('/');
        follows_word && self.words.get(token).is_some_and(|word| is_capitalised(word))
    }

    /// Whether `tokens` look like only a part of a name, as `York` does in `York Minster`.
    pub(super) fn is_fragment(&self, tokens: &Range<usize>) -> bool {
        let is_name = |token: usize| self.is_marked(token) && self.words[token].chars().count() > 1;
        let before = tokens.start.checked_sub(1).is_some_and(is_name);
        before || is_name(tokens.end)
    }
}

/// How the posts use a name.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub(super) mentions: usize,
    as_name: usize,
    as_words: usize,
    as_fragment: usize,
}

impl Usage {
    pub(super) fn add(&mut self, post: &Capitals<'_>, tokens: &Range<usize>) {
        self.mentions += 1;
        // A hashtag's capitals mark its words, and not its names.
        if has_sign(post.words[tokens.start]) {
            return;
        }
        self.as_fragment += usize::from(post.is_fragment(tokens));
        if post.are_telling && post.is_marked(tokens.end - 1) {
            self.as_name += usize::from(is_capitalised(post.words[tokens.start]) && !post.is_fragment(tokens));
        } else if post.are_telling && !is_capitalised(post.words[tokens.end - 1]) {
            let is_lower = |word: &&str| WordCase::of(word) == WordCase::Lower;
            self.as_words += usize::from(post.words[tokens.clone()].iter().any(is_lower));
        }
    }

    /// Why a `name` that is used so in this many `posts` is not to be trusted, if it is not.
    pub(super) fn fault(&self, name: &Name, posts: usize, languages: &Languages) -> Option<Reason> {
        let case = WordCase::of(&name.text);
        let is_one_word = is_one_word(name);
        let rules = [
            (Reason::Short, name.text.chars().filter(|c| c.is_alphabetic()).count() < SHORTEST),
            (Reason::StopWords, words(name).all(|word| languages.is_stop_word(word))),
            (Reason::ListedInLowerCase, case == WordCase::Lower && self.as_name == 0),
            (Reason::UsedInLowerCase, self.as_words as f64 > LOWER_SHARE * (self.as_words + self.as_name) as f64),
            (Reason::MostlyFragment, is_one_word && self.as_fragment as f64 > FRAGMENT_SHARE * self.mentions as f64),
            (Reason::NoEvidence, is_one_word && case != WordCase::Other && self.as_name == 0),
            (
                Reason::Frequent,
                is_one_word
                    && case == WordCase::Other
                    && self.mentions > FREQUENT_COUNT.max((FREQUENT_SHARE * posts as f64) as usize),
            ),
        ];
        rules.into_iter().find(|rule| rule.1).map(|rule| rule.0)
    }
}

fn words(name: &Name) -> impl Iterator<Item = &str> {
    names::words(&name.text).filter(|word| word.contains(char::is_alphanumeric))
}

fn is_one_word(name: &Name) -> bool {
    words(name).count() == 1
}

/// Finds fault with every one-word name of the lists whose one-word names are mostly common words.
pub(super) fn doubt_titles(judged: &mut [Vec<(&Name, Option<Reason>)>]) {
    let mut counts = BTreeMap::<&Label, (usize, usize)>::new();
    for &(name, fault) in judged.iter().flatten().filter(|line| is_one_word(line.0)) {
        let (common, all) = counts.entry(&name.label).or_default();
        *common += usize::from(fault == Some(Reason::UsedInLowerCase));
        *all += usize::from(matches!(fault, None | Some(Reason::UsedInLowerCase)));
    }
    counts.retain(|_, &mut (common, all)| all >= TITLES_COUNT && common as f64 > TITLES_SHARE * all as f64);
    let titles: BTreeSet<&Label> = counts.into_keys().collect();
    for (_, fault) in judged.iter_mut().flatten().filter(|line| titles.contains(&line.0.label) && is_one_word(line.0)) {
        fault.get_or_insert(Reason::Title);
    }
}
