//! The numbering of a network's tags: 0 is `O`, and then each label in turn has one for each prefix of the scheme.

use std::ops::Range;

use jerga_corpus::{Label, Scheme, decode_tags};
use jerga_kernels::crf::{FORBIDDEN, Posterior};

/// The tags for a list of labels.
#[derive(Clone, Debug, PartialEq)]
pub struct TagSet {
    labels: Vec<Label>,
    scheme: Scheme,
}

impl TagSet {
    /// The most labels in one network. The CRF's work grows with the square of their number.
    pub const MAX_LABELS: usize = 100;

    /// The tags for `labels`, in that order.
    pub fn new(labels: Vec<Label>, scheme: Scheme) -> Self {
        Self { labels, scheme }
    }

    /// The labels.
    pub fn labels(&self) -> &[Label] {
        &self.labels
    }

    /// The number of tags.
    pub fn count(&self) -> usize {
        self.scheme.prefixes().len() * self.labels.len() + 1
    }

    /// The prefix of `tag` and the number of its label, unless it is `O`.
    fn parts(&self, tag: usize) -> Option<(char, usize)> {
        let prefixes = self.scheme.prefixes();
        tag.checked_sub(1).map(|tag| (prefixes[tag % prefixes.len()], tag / prefixes.len()))
    }

    /// The label of `tag`, unless it is `O`.
    pub fn label(&self, tag: usize) -> Option<&Label> {
        self.parts(tag).map(|(_, label)| &self.labels[label])
    }

    /// The tags that have `label`.
    pub fn tags_of(&self, label: &Label) -> Range<usize> {
        let prefixes = self.scheme.prefixes().len();
        let first = self.labels.iter().position(|known| known == label).map(|label| 1 + label * prefixes);
        first.map_or(0..0, |first| first..first + prefixes)
    }

    fn number(&self, prefix: char, label: &Label) -> Option<usize> {
        let prefixes = self.scheme.prefixes();
        let label = self.labels.iter().position(|known| known == label)?;
        Some(1 + label * prefixes.len() + prefixes.iter().position(|&known| known == prefix)?)
    }

    /// The number that `tag` has in `other`, if that has it.
    pub fn number_in(&self, other: &Self, tag: usize) -> Option<usize> {
        self.parts(tag).map_or(Some(0), |(prefix, label)| other.number(prefix, &self.labels[label]))
    }

    /// `[previous, next]`: zero for a valid pair of tags, and [`FORBIDDEN`] for the others.
    pub fn constraints(&self) -> Vec<f32> {
        let pairs = (0..self.count()).flat_map(|previous| (0..self.count()).map(move |next| (previous, next)));
        let is_valid = |(previous, next)| self.scheme.allows_transition(self.parts(previous), self.parts(next));
        pairs.map(|pair| if is_valid(pair) { 0.0 } else { FORBIDDEN }).collect()
    }

    /// The tags of an entity of `length` tokens, or `None` if `label` is not in the set.
    pub fn encode(&self, label: &Label, length: usize) -> Option<Vec<usize>> {
        self.scheme.entity_prefixes(length, false).map(|prefix| self.number(prefix, label)).collect()
    }

    /// The tag that would make an entity with `label` longer, in a scheme that does not mark where entities end.
    pub fn continuation(&self, label: &Label) -> Option<usize> {
        self.number('I', label).filter(|_| !self.scheme.marks_ends())
    }

    /// The entities on a valid path, as ranges of tokens.
    pub fn decode(&self, path: &[usize]) -> Vec<(Range<usize>, Label)> {
        let entities = decode_tags(path.iter().map(|&tag| self.parts(tag)));
        entities.into_iter().map(|(tokens, label)| (tokens, self.labels[label].clone())).collect()
    }

    /// The probability that exactly `tokens` are an entity with `label`, if that is in the set.
    pub fn probability(&self, posterior: &Posterior, tokens: &Range<usize>, label: &Label) -> Option<f32> {
        let path = self.encode(label, tokens.len())?;
        Some(posterior.probability(tokens.start, &path, self.continuation(label)))
    }
}

#[cfg(test)]
mod tests {
    use jerga_corpus::Choice;

    use super::*;

    #[test]
    fn the_valid_paths_are_exactly_those_that_entities_are_encoded_as() {
        for &(scheme, ..) in Scheme::ALL.iter().filter(|choice| choice.0 != Scheme::Iob1) {
            let tags = TagSet::new(vec!["A".parse().unwrap(), "B".parse().unwrap()], scheme);
            let count = tags.count();
            let constraints = tags.constraints();
            for number in 0..count.pow(4) {
                let path = [0, 1, 2, 3].map(|token| number / count.pow(token) % count);
                let padded = [&[0], &path[..], &[0]].concat();
                let is_valid = padded.windows(2).all(|pair| constraints[pair[0] * count + pair[1]] == 0.0);
                let mut encoded = [0; 4];
                for (tokens, label) in tags.decode(&path) {
                    encoded[tokens.clone()].copy_from_slice(&tags.encode(&label, tokens.len()).unwrap());
                }
                assert_eq!(is_valid, encoded == path, "{scheme:?} {path:?}");
            }
        }
    }
}
