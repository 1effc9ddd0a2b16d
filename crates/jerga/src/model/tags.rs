//! The numbering of a network's BIO tags: 0 is `O`, then `B` and `I` for each label in turn.

use std::ops::Range;

use jerga_corpus::Label;
use jerga_kernels::crf::{FORBIDDEN, Posterior};

/// The tags for a list of labels.
#[derive(Clone, Debug, PartialEq)]
pub struct TagSet {
    labels: Vec<Label>,
}

impl TagSet {
    /// The most labels in one network. The CRF's work grows with the square of their number.
    pub const MAX_LABELS: usize = 100;

    /// The tags for `labels`, in that order.
    pub fn new(labels: Vec<Label>) -> Self {
        Self { labels }
    }

    /// The labels.
    pub fn labels(&self) -> &[Label] {
        &self.labels
    }

    /// The number of tags.
    pub fn count(&self) -> usize {
        2 * self.labels.len() + 1
    }

    /// Whether `tag` carries on an entity. The tag before it is then the one that starts one.
    pub fn continues(tag: usize) -> bool {
        tag > 0 && tag.is_multiple_of(2)
    }

    /// `[previous, next]`: zero for a valid pair of tags, and [`FORBIDDEN`] for the others.
    pub fn constraints(&self) -> Vec<f32> {
        let valid = |previous, next: usize| !Self::continues(next) || previous == next || previous == next - 1;
        let pairs = (0..self.count()).flat_map(|previous| (0..self.count()).map(move |next| (previous, next)));
        pairs.map(|(previous, next)| if valid(previous, next) { 0.0 } else { FORBIDDEN }).collect()
    }

    /// The tags of an entity of `length` tokens, or `None` if `label` is not in the set.
    pub fn encode(&self, label: &Label, length: usize) -> Option<Vec<usize>> {
        let begin = 2 * self.labels.iter().position(|known| known == label)? + 1;
        Some((0..length).map(|token| begin + usize::from(token > 0)).collect())
    }

    /// The entities on a valid path, as ranges of tokens.
    pub(crate) fn decode(&self, path: &[usize]) -> Vec<(Range<usize>, Label)> {
        let begins = path.iter().enumerate().filter(|&(_, tag)| tag % 2 == 1);
        let entity = |(start, &begin): (usize, &usize)| {
            let inside = path[start + 1..].iter().take_while(|&&tag| tag == begin + 1).count();
            (start..start + 1 + inside, self.labels[begin / 2].clone())
        };
        begins.map(entity).collect()
    }

    /// The probability that exactly `tokens` are an entity with `label`.
    pub(crate) fn probability(&self, posterior: &Posterior, tokens: &Range<usize>, label: &Label) -> f32 {
        self.encode(label, tokens.len())
            .map_or(0.0, |path| posterior.probability(tokens.start, &path, Some(path[0] + 1)))
    }
}
