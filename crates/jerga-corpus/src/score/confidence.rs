//! How far entities' probabilities can be trusted.

use serde::Serialize;

use super::Counts;
use crate::Document;

const BINS: usize = 10;

/// The predicted entities whose probabilities lie in one tenth of the range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Bin {
    /// The lowest probability that it takes.
    pub from: f64,
    /// How many there are.
    pub predicted: usize,
    /// How many are right.
    pub correct: usize,
    /// How many would be right if their probabilities were true.
    pub expected: f64,
}

/// Predicted entities by their probability.
#[derive(Clone, Debug)]
pub struct Confidence {
    /// From the least probable.
    pub bins: [Bin; BINS],
    gold: usize,
}

impl Confidence {
    /// That of `predicted` against the same posts in `gold`, if it has entities and they all have probabilities.
    pub fn new(gold: &[Document], predicted: &[Document]) -> Option<Self> {
        let mut bins: [Bin; BINS] = std::array::from_fn(|bin| Bin { from: bin as f64 / BINS as f64, ..Bin::default() });
        for (gold, span) in
            gold.iter().zip(predicted).flat_map(|(gold, post)| post.spans.iter().map(move |span| (gold, span)))
        {
            let score = span.score()?;
            let bin = bins.iter_mut().rfind(|bin| score >= bin.from as f32)?;
            bin.predicted += 1;
            bin.correct += usize::from(gold.spans.binary_search_by(|other| other.key().cmp(&span.key())).is_ok());
            bin.expected += f64::from(score);
        }
        let gold = gold.iter().map(|post| post.spans.len()).sum();
        bins.iter().any(|bin| bin.predicted > 0).then_some(Self { bins, gold })
    }

    fn per_entity(&self, value: impl Fn(&Bin) -> f64) -> f64 {
        self.bins.iter().map(value).sum::<f64>() / self.bins.iter().map(|bin| bin.predicted as f64).sum::<f64>()
    }

    /// The mean probability.
    pub fn mean(&self) -> f64 {
        self.per_entity(|bin| bin.expected)
    }

    /// The expected calibration error: the mean gap between a bin's probability and its precision.
    pub fn error(&self) -> f64 {
        self.per_entity(|bin| (bin.expected - bin.correct as f64).abs())
    }

    /// Each tenth, and the counts of the entities that are at least that probable.
    pub fn thresholds(&self) -> impl Iterator<Item = (f64, Counts)> {
        (0..BINS).map(|first| {
            let kept =
                self.bins[first..].iter().map(|bin| Counts { correct: bin.correct, predicted: bin.predicted, gold: 0 });
            (self.bins[first].from, Counts { gold: self.gold, ..kept.sum() })
        })
    }
}
