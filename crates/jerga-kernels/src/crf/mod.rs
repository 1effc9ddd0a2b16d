//! A linear-chain CRF over one sequence: its best path, its partition and its marginals.
//!
//! Tag 0 is the outside tag. It stands before the first token, and a path may end only on a tag
//! that tag 0 may follow.

mod passes;

use rten_simd::SimdOp;

use self::passes::{ForwardBackward, Viterbi};

/// The score of what cannot happen. It is finite so that differences of it are numbers.
pub const FORBIDDEN: f32 = -1e30;

/// Probabilities below this are taken as zero, before they turn subnormal and slow.
const NEGLIGIBLE: f32 = 1e-15;

/// The scores of one sequence.
pub struct Lattice<'a> {
    /// The number of tags.
    pub tags: usize,
    /// `[previous, next]`, with [`FORBIDDEN`] for a pair that is not valid.
    pub transitions: &'a [f32],
    /// Each token's scores: `[tags]` for unigram scores, or `[previous, next]` for bigram scores.
    pub scores: Vec<&'a [f32]>,
    /// If given, `[tokens, tags]`: 0 for an allowed tag, [`FORBIDDEN`] for one that is not, and
    /// any other number to add to its score.
    pub allowed: Option<&'a [f32]>,
}

/// The distribution over a lattice's paths.
#[derive(Debug)]
pub struct Posterior {
    tags: usize,
    log_partition: f32,
    /// For each token, `[previous, next]` and some padding.
    pairs: Vec<f32>,
    /// How far apart the pairs of two tokens lie.
    stride: usize,
}

impl Lattice<'_> {
    /// The tags of the path with the highest score. Ties go to the lower tag.
    pub fn best_path(&self) -> Vec<usize> {
        Viterbi(self).dispatch()
    }

    /// The partition and the marginals.
    pub fn posterior(&self) -> Posterior {
        ForwardBackward(self).dispatch()
    }
}

impl Posterior {
    /// The log of the sum, over all paths, of the exponential of the path's score.
    pub fn log_partition(&self) -> f32 {
        self.log_partition
    }

    /// The probability of each `[previous, next]` pair of tags at `token`.
    pub fn pairs(&self, token: usize) -> &[f32] {
        &self.pairs[token * self.stride..][..self.tags * self.tags]
    }

    /// The probability that `token` has `tag`.
    pub fn marginal(&self, token: usize, tag: usize) -> f32 {
        self.pairs(token)[tag..].iter().step_by(self.tags).sum()
    }

    /// The entropy of the tag of `token`, given the tag before it. Over all tokens, these add up to
    /// the entropy of the path.
    pub fn entropy(&self, token: usize) -> f32 {
        let given = |row: &[f32]| {
            let total: f32 = row.iter().sum();
            row.iter().filter(|&&pair| pair > 0.0).map(|pair| pair * (total / pair).ln()).sum::<f32>()
        };
        self.pairs(token).chunks(self.tags).map(given).sum()
    }

    /// The probability that the tokens from `start` on have the tags of `path`, and that the
    /// token after them does not have the tag `unless_next`.
    pub fn probability(&self, start: usize, path: &[usize], unless_next: Option<usize>) -> f32 {
        let last = start + path.len() - 1;
        let mut probability = self.marginal(last, path[path.len() - 1]);
        if let Some(next) = unless_next.filter(|_| (last + 1) * self.stride < self.pairs.len()) {
            probability -= self.pairs(last + 1)[path[path.len() - 1] * self.tags + next];
        }
        for (token, pair) in (start + 1..).zip(path.windows(2)) {
            probability *=
                self.pairs(token)[pair[0] * self.tags + pair[1]] / self.marginal(token, pair[1]).max(NEGLIGIBLE);
        }
        probability.clamp(0.0, 1.0)
    }
}
