//! The numbering of a network's tags: 0 is `O`, then for each label in turn `B` and `I`, and in
//! BIOES `E` and `S`.

use std::ops::Range;

use jerga_corpus::Label;
use jerga_kernels::crf::{FORBIDDEN, Posterior};

use super::description::TagScheme;

const BEGIN: usize = 0;
const INSIDE: usize = 1;
const END: usize = 2;
const SINGLE: usize = 3;

/// The tags for a list of labels.
#[derive(Clone, Debug, PartialEq)]
pub struct TagSet {
    labels: Vec<Label>,
    scheme: TagScheme,
}

impl TagSet {
    /// The most labels in one network. The CRF's work grows with the square of their number.
    pub const MAX_LABELS: usize = 100;

    /// The tags for `labels`, in that order.
    pub fn new(labels: Vec<Label>, scheme: TagScheme) -> Self {
        Self { labels, scheme }
    }

    /// The labels.
    pub fn labels(&self) -> &[Label] {
        &self.labels
    }

    fn per_label(&self) -> usize {
        match self.scheme {
            TagScheme::Bio => 2,
            TagScheme::Bioes => 4,
        }
    }

    /// The number of tags.
    pub fn count(&self) -> usize {
        self.per_label() * self.labels.len() + 1
    }

    /// The number of the label of `tag`, and its place in an entity, unless it is `O`.
    fn parts(&self, tag: usize) -> Option<(usize, usize)> {
        tag.checked_sub(1).map(|tag| (tag / self.per_label(), tag % self.per_label()))
    }

    /// The label whose entity `tag` carries on, if it does not start one.
    fn continued(&self, tag: usize) -> Option<usize> {
        self.parts(tag).filter(|part| matches!(part.1, INSIDE | END)).map(|part| part.0)
    }

    /// `[previous, next]`: zero for a valid pair of tags, and [`FORBIDDEN`] for the others.
    pub fn constraints(&self) -> Vec<f32> {
        let valid = |previous, next| {
            let open = self.parts(previous).filter(|part| matches!(part.1, BEGIN | INSIDE)).map(|part| part.0);
            self.continued(next) == open || self.scheme == TagScheme::Bio && self.continued(next).is_none()
        };
        let pairs = (0..self.count()).flat_map(|previous| (0..self.count()).map(move |next| (previous, next)));
        pairs.map(|(previous, next)| if valid(previous, next) { 0.0 } else { FORBIDDEN }).collect()
    }

    /// The tags of an entity of `length` tokens, or `None` if `label` is not in the set.
    pub fn encode(&self, label: &Label, length: usize) -> Option<Vec<usize>> {
        let first = self.per_label() * self.labels.iter().position(|known| known == label)? + 1;
        let place = |token: usize| match (token == 0, self.scheme == TagScheme::Bioes && token + 1 == length) {
            (true, false) => BEGIN,
            (false, false) => INSIDE,
            (false, true) => END,
            (true, true) => SINGLE,
        };
        Some((0..length).map(|token| first + place(token)).collect())
    }

    /// The tag that would make the entity of `path` longer, if its last tag leaves that open.
    pub fn extension(&self, path: &[usize]) -> Option<usize> {
        (self.scheme == TagScheme::Bio).then(|| path[0] + INSIDE)
    }

    /// The entities on a valid path, as ranges of tokens.
    pub(crate) fn decode(&self, path: &[usize]) -> Vec<(Range<usize>, Label)> {
        let entity = |(start, &tag): (usize, &usize)| {
            let (label, _) = self.parts(tag).filter(|_| self.continued(tag).is_none())?;
            let rest = path[start + 1..].iter().take_while(|&&tag| self.continued(tag).is_some()).count();
            Some((start..start + 1 + rest, self.labels[label].clone()))
        };
        path.iter().enumerate().filter_map(entity).collect()
    }

    /// The probability that exactly `tokens` are an entity with `label`, if that is in the set.
    pub(crate) fn probability(&self, posterior: &Posterior, tokens: &Range<usize>, label: &Label) -> Option<f32> {
        self.encode(label, tokens.len()).map(|path| posterior.probability(tokens.start, &path, self.extension(&path)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_valid_paths_are_exactly_those_that_entities_are_encoded_as() {
        for scheme in [TagScheme::Bio, TagScheme::Bioes] {
            let tags = TagSet::new(vec!["A".parse().unwrap(), "B".parse().unwrap()], scheme);
            let (count, constraints) = (tags.count(), tags.constraints());
            for number in 0..count.pow(4) {
                let path = [0, 1, 2, 3].map(|token| number / count.pow(token) % count);
                let is_valid = [&[0], &path[..], &[0]]
                    .concat()
                    .windows(2)
                    .all(|pair| constraints[pair[0] * count + pair[1]] == 0.0);
                let mut encoded = [0; 4];
                for (tokens, label) in tags.decode(&path) {
                    encoded[tokens.clone()].copy_from_slice(&tags.encode(&label, tokens.len()).unwrap());
                }
                assert_eq!(is_valid, encoded == path, "{scheme:?} {path:?}");
            }
        }
    }
}
