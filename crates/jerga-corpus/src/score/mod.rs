//! Compares predicted entities with gold ones. An entity is right if its range and label are.

mod bootstrap;
mod confidence;
mod pairing;
mod report;

use std::collections::{BTreeMap, HashSet};
use std::ops::AddAssign;

use serde::Serialize;

pub use self::bootstrap::Comparison;
pub use self::confidence::{Bin, Confidence};
pub use self::pairing::line_up;
pub use self::report::{Against, Report};
use crate::{Document, Label, Scheme, Span};

/// How many entities were right, found and to be found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Counts {
    pub correct: usize,
    pub predicted: usize,
    pub gold: usize,
}

fn fraction(part: usize, whole: usize) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

impl Counts {
    /// The fraction of predicted entities that are right; 0 if there are none.
    pub fn precision(self) -> f64 {
        fraction(self.correct, self.predicted)
    }

    /// The fraction of gold entities that were found; 0 if there are none.
    pub fn recall(self) -> f64 {
        fraction(self.correct, self.gold)
    }

    /// The harmonic mean of precision and recall.
    pub fn f1(self) -> f64 {
        fraction(2 * self.correct, self.predicted + self.gold)
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.correct += other.correct;
        self.predicted += other.predicted;
        self.gold += other.gold;
    }
}

impl std::iter::Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        let mut total = Self::default();
        counts.for_each(|counts| total += counts);
        total
    }
}

/// One error.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Mistake {
    /// A gold entity that no predicted one touches.
    Missed(Span),
    /// A predicted entity that touches no gold one.
    Spurious(Span),
    /// A gold entity, and the first predicted one that touches it, which has another range.
    Boundary { gold: Span, predicted: Span },
    /// A gold entity whose range was predicted with another label.
    Type { gold: Span, predicted: Span },
}

/// How many there are of each kind of [`Mistake`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[allow(missing_docs)]
pub struct MistakeCounts {
    pub missed: usize,
    pub spurious: usize,
    pub boundary: usize,
    #[serde(rename = "type")]
    pub wrong_type: usize,
}

/// The schemes that the gold and the predicted tags are written in, and how to read them.
#[derive(Clone, Copy, Debug, Default)]
pub struct TagSchemes {
    /// The gold file's scheme.
    pub gold: Scheme,
    /// The predicted file's scheme.
    pub predicted: Scheme,
    /// Whether an entity counts only if its tags are a valid sequence.
    pub strict: bool,
}

impl TagSchemes {
    fn are_alike(self) -> bool {
        self.gold == self.predicted || !(self.gold.marks_ends() || self.predicted.marks_ends())
    }

    /// A system that was taught the gold file's scheme answers for it, however much it strays.
    fn of_predictions(self) -> Scheme {
        if self.are_alike() { self.gold } else { self.predicted }
    }

    /// The spans of `post` that are scored, if its tags are in `scheme`.
    fn counted(self, post: &Document, scheme: Scheme) -> Vec<Span> {
        let mut invalid = post.invalid_spans(scheme).filter(|_| self.strict).peekable();
        post.spans.iter().filter(|span| invalid.next_if_eq(span).is_none()).cloned().collect()
    }

    /// The `gold` and the `predicted` posts, with only the spans that are scored.
    pub fn counted_posts(self, gold: Vec<Document>, predicted: Vec<Document>) -> (Vec<Document>, Vec<Document>) {
        let keep_counted = |posts: Vec<Document>, scheme| {
            posts.into_iter().map(|post| Document { spans: self.counted(&post, scheme), ..post }).collect()
        };
        (keep_counted(gold, self.gold), keep_counted(predicted, self.of_predictions()))
    }
}

/// The counts of the posts that mix languages, and of the others.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct ByMixing {
    pub mixed: Counts,
    pub unmixed: Counts,
}

/// The scores of a list of posts.
#[derive(Clone, Debug, Default)]
pub struct Score {
    posts: Vec<Counts>,
    /// The counts of each label.
    pub types: BTreeMap<Label, Counts>,
    /// Each error, after the number of its post, in the posts' order.
    pub mistakes: Vec<(usize, Mistake)>,
    /// The number of gold tokens.
    pub tokens: usize,
    right_tokens: usize,
}

impl Score {
    /// Scores each of `predicted` against the same post in `gold`. No spans of one post overlap.
    pub fn new(gold: &[Document], predicted: &[Document], schemes: TagSchemes) -> Self {
        let mut score = Self::default();
        for (gold, predicted) in gold.iter().zip(predicted) {
            score.add(&schemes.counted(gold, schemes.gold), &schemes.counted(predicted, schemes.of_predictions()));
            let tokens = gold.tokenize();
            let as_written = schemes.are_alike() && !gold.tags.is_empty() && !predicted.tags.is_empty();
            let [gold, predicted] = [gold, predicted]
                .map(|post| if as_written { post.tags.clone() } else { post.encode(&tokens, Scheme::Bio) });
            score.tokens += gold.len();
            score.right_tokens += gold.iter().zip(&predicted).filter(|(gold, predicted)| gold == predicted).count();
        }
        score
    }

    /// Counts one post's entities. Each list is in order, with no overlaps.
    pub fn add(&mut self, gold: &[Span], predicted: &[Span]) {
        fn touching<'a>(spans: &'a [Span], span: &Span) -> Option<&'a Span> {
            let first = spans.partition_point(|other| other.range().end <= span.range().start);
            spans.get(first).filter(|other| other.range().start < span.range().end)
        }
        let mut post = Counts { correct: 0, predicted: predicted.len(), gold: gold.len() };
        let mut mistake = |mistake| self.mistakes.push((self.posts.len(), mistake));
        for span in gold {
            let counts = self.types.entry(span.label().clone()).or_default();
            counts.gold += 1;
            match touching(predicted, span) {
                Some(found) if found.key() == span.key() => {
                    (counts.correct, post.correct) = (counts.correct + 1, post.correct + 1)
                }
                Some(found) if found.range() == span.range() => {
                    mistake(Mistake::Type { gold: span.clone(), predicted: found.clone() })
                }
                Some(found) => mistake(Mistake::Boundary { gold: span.clone(), predicted: found.clone() }),
                None => mistake(Mistake::Missed(span.clone())),
            }
        }
        for span in predicted {
            self.types.entry(span.label().clone()).or_default().predicted += 1;
            if touching(gold, span).is_none() {
                mistake(Mistake::Spurious(span.clone()));
            }
        }
        self.posts.push(post);
    }

    /// The counts of all labels together.
    pub fn total(&self) -> Counts {
        self.types.values().copied().sum()
    }

    /// The counts apart for the posts whose number `is_mixed`, and for the others.
    pub fn by_mixing(&self, is_mixed: impl Fn(usize) -> bool) -> ByMixing {
        let total = |wanted: bool| {
            let posts = self.posts.iter().enumerate().filter(|&(post, _)| is_mixed(post) == wanted);
            posts.map(|(_, counts)| *counts).sum()
        };
        ByMixing { mixed: total(true), unmixed: total(false) }
    }

    /// The errors by kind.
    pub fn mistake_counts(&self) -> MistakeCounts {
        let mut counts = MistakeCounts::default();
        for (_, mistake) in &self.mistakes {
            *match mistake {
                Mistake::Missed(_) => &mut counts.missed,
                Mistake::Spurious(_) => &mut counts.spurious,
                Mistake::Boundary { .. } => &mut counts.boundary,
                Mistake::Type { .. } => &mut counts.wrong_type,
            } += 1;
        }
        counts
    }

    /// The fraction of tokens with the right tag.
    pub fn accuracy(&self) -> f64 {
        fraction(self.right_tokens, self.tokens)
    }
}

/// The counts of the entities, gold or predicted, whose text is no name in `train`, whatever its case, spacing or label.
pub fn unseen(gold: &[Document], predicted: &[Document], train: &[Document]) -> Counts {
    let name = |post: &Document, span: &Span| post.text[span.range()].to_lowercase().replace(char::is_whitespace, "");
    let seen: HashSet<String> =
        train.iter().flat_map(|post| post.spans.iter().map(move |span| name(post, span))).collect();
    let new = |post: &Document| {
        post.spans.iter().filter(|span| !seen.contains(&name(post, span))).cloned().collect::<Vec<_>>()
    };
    let mut score = Score::default();
    gold.iter().zip(predicted).for_each(|(gold, predicted)| score.add(&new(gold), &new(predicted)));
    score.total()
}
