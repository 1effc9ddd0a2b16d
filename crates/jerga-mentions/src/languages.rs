//! The language of each word. The model is an ordinary one, whose labels are languages.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;

use jerga_corpus::Label;
use jerga_hub::Unwatched;
use jerga_infer::{Post, Predictor};
use jerga_model::{Model, Rows};
use jerga_text::{OffsetMap, OffsetUnit, Sequence, has_sign, is_url};
use serde_json::{Value, json};

use crate::Error;

static MODEL: &[u8] = include_bytes!("../languages.jerga");

/// A word has a language if the model gives all languages together this probability.
const MIN_LANGUAGE: f32 = 0.25;
/// A post has a second language only if one of its words has that with this probability.
const MIN_SECOND_LANGUAGE: f32 = 0.4;

/// A word that has a language.
#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    /// Its bytes in the post.
    pub range: Range<usize>,
    /// A code such as `es` or `hi-Latn`.
    pub language: Label,
}

/// The words of one post. A name, a number or an emoji is not among them.
#[derive(Clone, Debug, PartialEq)]
pub struct PostLanguages(pub Vec<Word>);

impl PostLanguages {
    /// The languages of its words.
    pub fn languages(&self) -> BTreeSet<&Label> {
        self.0.iter().map(|word| &word.language).collect()
    }

    /// Whether it has more than one.
    pub fn is_mixed(&self) -> bool {
        self.0.iter().any(|word| word.language != self.0[0].language)
    }

    /// Its words as JSON has them, with offsets in `text` that count `unit`.
    pub fn words_json(&self, text: &str, unit: OffsetUnit) -> Value {
        let map = OffsetMap::new(text, unit);
        let word = |Word { range, language }: &Word| json!({"start": map.offset(range.start), "end": map.offset(range.end), "language": language});
        self.0.iter().map(word).collect()
    }
}

/// A model of languages, and those of them that it may give.
pub struct LanguageTagger {
    predictor: Predictor,
    /// Their places among the model's labels.
    allowed: Vec<usize>,
}

fn could_have_language(word: &str) -> bool {
    word.contains(char::is_alphabetic)
        && !has_sign(word)
        && !(word.contains(['.', '@']) && (is_url(word) || word.contains('@')))
}

impl LanguageTagger {
    /// The one that comes with jerga.
    pub fn ready() -> Self {
        Self::new(Model::from_bytes(Arc::new(MODEL), &Unwatched).expect("the model of languages is whole"))
    }

    /// One whose languages are the labels of `model`.
    pub fn new(model: Model) -> Self {
        let predictor = Predictor::new(model).with_everything();
        Self { allowed: (0..predictor.labels().len()).collect(), predictor }
    }

    /// Limits each call to this many threads.
    #[must_use]
    pub fn with_threads(self, threads: NonZeroUsize) -> Self {
        Self { predictor: self.predictor.with_threads(threads), ..self }
    }

    /// Gives only the languages with these `codes`. `hi` stands for `hi-Latn` too, if the model has no `hi`.
    /// With no codes, nothing changes.
    pub fn only(self, codes: &[impl AsRef<str>]) -> Result<Self, Error> {
        let labels = self.predictor.labels();
        let place = |code: &str| {
            let exact = labels.iter().position(|label| label.eq_ignore_ascii_case(code));
            let with_script = || {
                labels
                    .iter()
                    .position(|label| label.split('-').next().is_some_and(|own| own.eq_ignore_ascii_case(code)))
            };
            let unknown = || Error::UnknownLanguage {
                name: code.to_owned(),
                known: labels.iter().map(Label::to_string).collect(),
            };
            exact.or_else(with_script).ok_or_else(unknown)
        };
        let allowed: Vec<usize> = codes.iter().map(|code| place(code.as_ref().trim())).collect::<Result<_, _>>()?;
        Ok(if allowed.is_empty() { self } else { Self { allowed, ..self } })
    }

    /// The languages of each of `texts`.
    pub fn tag(&self, texts: &[&str]) -> Vec<PostLanguages> {
        let sequences: Vec<_> = texts.iter().map(|&text| self.predictor.read(Post { text, tokens: None })).collect();
        let words: Vec<Vec<&str>> = sequences.iter().map(Sequence::all).collect();
        let probabilities = self.predictor.label_probabilities(&words);
        sequences.iter().zip(&probabilities).map(|(sequence, rows)| self.decide(sequence, rows)).collect()
    }

    /// A doubtful word or a single letter does not make a post mixed: it gets the likeliest of the languages that the post surely has.
    fn decide(&self, sequence: &Sequence<'_>, rows: &Rows) -> PostLanguages {
        let has_language = |&word: &usize| {
            could_have_language(sequence.word(word)) && rows.row(word).iter().sum::<f32>() >= MIN_LANGUAGE
        };
        let words: Vec<usize> = (0..sequence.words.len()).filter(has_language).collect();
        let likeliest = |among: &[usize], weight: &dyn Fn(usize) -> f32| {
            among.iter().copied().max_by(|&a, &b| weight(a).total_cmp(&weight(b))).expect("there is a language")
        };
        let mut present =
            vec![likeliest(&self.allowed, &|language| words.iter().map(|&word| rows.row(word)[language]).sum())];
        let has_two_letters = |&&word: &&usize| sequence.word(word).matches(char::is_alphabetic).nth(1).is_some();
        for row in words.iter().filter(has_two_letters).map(|&word| rows.row(word)) {
            // The languages that are ruled out give their probability to the others.
            let scale = row.iter().sum::<f32>() / self.allowed.iter().map(|&language| row[language]).sum::<f32>();
            let best = likeliest(&self.allowed, &|language| row[language]);
            if row[best] * scale >= MIN_SECOND_LANGUAGE && !present.contains(&best) {
                present.push(best);
            }
        }
        let word = |word: usize| Word {
            range: sequence.ranges[word].clone(),
            language: self.predictor.labels()[likeliest(&present, &|language| rows.row(word)[language])].clone(),
        };
        PostLanguages(words.into_iter().map(word).collect())
    }
}
