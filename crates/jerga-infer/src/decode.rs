//! From the members' CRF lattices for one post to its entities and their probabilities.

use std::cell::LazyCell;
use std::ops::Range;

use jerga_corpus::Label;
use jerga_kernels::add_scaled;
use jerga_kernels::crf::{Lattice, Posterior};
use jerga_model::{Calibration, Merge, TagSet, post_key};

/// A pair of tags is left out of the marginals below this fraction of the likeliest pair's probability.
const NEGLIGIBLE: f32 = 2e-4;

/// An entity, as a range of tokens.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TokenSpan {
    pub(crate) tokens: Range<usize>,
    pub(crate) label: Label,
    pub(crate) score: f32,
}

/// The marginal probability that a token has one tag, and the token before it another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TagPair {
    /// The token's number in its post.
    pub token: usize,
    /// The previous tag times the number of tags, plus the token's own.
    pub pair: usize,
    /// A token's pairs add up to 1.
    pub probability: f32,
}

pub(crate) struct MemberLattice<'a> {
    pub(crate) tags: &'a TagSet,
    pub(crate) calibration: Option<Calibration>,
    pub(crate) overrules: &'a [Label],
    pub(crate) lattice: Lattice<'a>,
}

impl MemberLattice<'_> {
    fn best_entities(&self) -> Vec<(Range<usize>, Label)> {
        self.tags.decode(&self.lattice.best_path())
    }

    /// That of an entity, if the member has its label.
    fn score(&self, posterior: &Posterior, tokens: &Range<usize>, label: &Label) -> Option<f32> {
        self.tags.probability(posterior, tokens, label).map(|probability| self.calibrated(probability))
    }

    fn calibrated(&self, probability: f32) -> f32 {
        self.calibration.map_or(probability, |calibration| calibration.score(probability))
    }
}

pub(crate) struct PostLattices<'a> {
    pub(crate) tokens: &'a [&'a str],
    pub(crate) members: Vec<MemberLattice<'a>>,
    pub(crate) merge: Merge,
}

impl PostLattices<'_> {
    fn posteriors(&self) -> Vec<Posterior> {
        self.members.iter().map(|member| member.lattice.posterior()).collect()
    }

    /// The post's entities, in order.
    pub(crate) fn entities(&self) -> Vec<TokenSpan> {
        let of_all = || self.members.iter().flat_map(MemberLattice::best_entities).collect();
        match self.merge {
            Merge::Vote => self.with_scores(majority(of_all(), self.members.len())),
            Merge::Likeliest => likeliest(self.with_scores(of_all())),
            Merge::Priority => self.by_priority(),
            Merge::Random => {
                let member = post_key(self.tokens) % self.members.len() as u64;
                self.with_scores(self.members[member as usize].best_entities())
            }
        }
    }

    /// Whether the `member`th network has a say on `label`.
    fn speaks_for(&self, member: usize, label: &Label) -> bool {
        let has_label = |member: &MemberLattice<'_>| member.tags.labels().contains(label);
        let is_overruled = self.merge == Merge::Priority && self.members[..member].iter().any(has_label);
        has_label(&self.members[member]) && !is_overruled
    }

    /// Overlaps are settled by probabilities and not by scores. A ready network's scores are calibrated and a new one's are
    /// not, so the new one would win too often.
    fn by_priority(&self) -> Vec<TokenSpan> {
        let mut candidates = Vec::new();
        for (number, member) in self.members.iter().enumerate() {
            let posterior = LazyCell::new(|| member.lattice.posterior());
            let own = member.best_entities().into_iter().filter(|(_, label)| self.speaks_for(number, label));
            for (tokens, label) in own {
                let probability = member.tags.probability(&posterior, &tokens, &label).unwrap_or(0.0);
                candidates.push((TokenSpan { tokens, label, score: member.calibrated(probability) }, probability));
            }
        }
        let gives_way = |entity: &TokenSpan| self.members.iter().any(|member| member.overrules.contains(&entity.label));
        candidates.sort_by(|a, b| gives_way(&a.0).cmp(&gives_way(&b.0)).then(b.1.total_cmp(&a.1)));
        without_overlaps(candidates.into_iter().map(|(entity, _)| entity).collect())
    }

    /// `[tokens, labels]`: the probability that a token is in an entity with each of `labels`.
    pub(crate) fn label_probabilities(&self, labels: &[Label]) -> Vec<f32> {
        let posteriors = self.posteriors();
        let mut probabilities = vec![0.0; self.tokens.len() * labels.len()];
        for (column, label) in labels.iter().enumerate() {
            let members = || (0..self.members.len()).filter(|&member| self.speaks_for(member, label));
            let weight = 1.0 / members().count() as f32;
            for member in members() {
                for tag in self.members[member].tags.tags_of(label) {
                    for (token, row) in probabilities.chunks_mut(labels.len()).enumerate() {
                        row[column] += weight * posteriors[member].marginal(token, tag);
                    }
                }
            }
        }
        probabilities
    }

    /// Each entity with its mean probability among the members that have its label.
    pub(crate) fn with_scores(&self, entities: Vec<(Range<usize>, Label)>) -> Vec<TokenSpan> {
        if entities.is_empty() {
            return Vec::new();
        }
        let posteriors = self.posteriors();
        let with_score = |(tokens, label): (Range<usize>, Label)| {
            let members = (0..self.members.len()).filter(|&member| self.speaks_for(member, &label));
            let each: Vec<f32> =
                members.filter_map(|member| self.members[member].score(&posteriors[member], &tokens, &label)).collect();
            // `sum` would give -0 for a label that no member has.
            let score = each.iter().fold(0.0, |sum, one| sum + one) / each.len().max(1) as f32;
            TokenSpan { tokens, label, score }
        };
        entities.into_iter().map(with_score).collect()
    }

    /// The pairs of tags that are not negligible, with the members' mean probability. They all have the same tags.
    pub(crate) fn marginals(&self) -> Vec<TagPair> {
        let posteriors = self.posteriors();
        let mut pairs = Vec::new();
        for token in 0..self.tokens.len() {
            let mut sums = vec![0.0; self.members[0].lattice.transitions.len()];
            posteriors.iter().for_each(|posterior| add_scaled(&mut sums, 1.0, posterior.pairs(token)));
            let floor = NEGLIGIBLE * sums.iter().copied().fold(0.0, f32::max);
            let kept = || sums.iter().enumerate().filter(|(_, sum)| **sum >= floor);
            let total: f32 = kept().map(|(_, sum)| sum).sum();
            pairs.extend(kept().map(|(pair, sum)| TagPair { token, pair, probability: sum / total }));
        }
        pairs
    }

    /// The members' mean entropy at each token.
    pub(crate) fn entropies(&self) -> Vec<f32> {
        let posteriors = self.posteriors();
        let sum = |token| posteriors.iter().map(|posterior| posterior.entropy(token)).sum::<f32>();
        (0..self.tokens.len()).map(|token| sum(token) / posteriors.len() as f32).collect()
    }
}

/// The entities with more than half of the votes. No two overlap, as some voter chose both.
fn majority(mut votes: Vec<(Range<usize>, Label)>, voters: usize) -> Vec<(Range<usize>, Label)> {
    votes.sort_by(|a, b| (a.0.start, a.0.end, &a.1).cmp(&(b.0.start, b.0.end, &b.1)));
    votes.chunk_by(|a, b| a == b).filter(|same| 2 * same.len() > voters).map(|same| same[0].clone()).collect()
}

/// Takes entities from the most probable down, and passes over any that overlaps one taken.
fn likeliest(mut entities: Vec<TokenSpan>) -> Vec<TokenSpan> {
    entities.sort_by(|a, b| b.score.total_cmp(&a.score));
    without_overlaps(entities)
}

/// Takes `entities` in their order, and passes over any that overlaps one taken. The result is in the post's order.
fn without_overlaps(entities: Vec<TokenSpan>) -> Vec<TokenSpan> {
    let mut kept: Vec<TokenSpan> = Vec::new();
    for entity in entities {
        let place = kept.partition_point(|other| other.tokens.end <= entity.tokens.start);
        if kept.get(place).is_none_or(|next| entity.tokens.end <= next.tokens.start) {
            kept.insert(place, entity);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_needs_most_votes_for_its_range_and_label() {
        let vote = |tokens, label: &str| (tokens, label.parse().unwrap());
        let votes = vec![vote(4..5, "LOC"), vote(0..2, "PER"), vote(0..1, "PER"), vote(4..5, "ORG"), vote(0..2, "PER")];
        assert_eq!(majority(votes.clone(), 3), [vote(0..2, "PER")]);
        assert_eq!(majority(votes, 4), []);
    }

    #[test]
    fn of_overlapping_entities_the_likeliest_stands() {
        let found = |(tokens, score)| TokenSpan { tokens, label: "PER".parse().unwrap(), score };
        let all = [(3..5, 0.7), (0..2, 0.6), (1..4, 0.65), (5..6, 0.1), (0..1, 0.5), (3..5, 0.2)];
        assert_eq!(likeliest(all.map(found).into()), [(0..2, 0.6), (3..5, 0.7), (5..6, 0.1)].map(found));
    }
}
