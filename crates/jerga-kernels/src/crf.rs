//! A linear-chain CRF over one sequence: its best path, its partition and its marginals.
//!
//! Tag 0 is the outside tag. It stands before the first token, and a path may end only on a tag
//! that tag 0 may follow.

use rten_simd::SimdUnaryOp;
use rten_vecmath::Exp;

use crate::vector::vectorized;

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
    /// `[tokens, previous, next]`
    pairs: Vec<f32>,
}

impl Lattice<'_> {
    /// Sets `sums`, `[previous, next]`, to the score of reaching each pair at `token`, and `best`
    /// to the largest for each next tag.
    #[inline(always)]
    fn extend(&self, token: usize, reached: &[f32], sums: &mut [f32], best: &mut [f32]) {
        let tags = self.tags;
        let scores = self.scores[token];
        let stride = if scores.len() == tags { 0 } else { tags };
        let best = &mut best[..tags];
        best.fill(f32::MIN);
        for (previous, &reached) in reached.iter().enumerate() {
            let sums = &mut sums[previous * tags..][..tags];
            let transitions = &self.transitions[previous * tags..][..tags];
            let scores = &scores[previous * stride..][..tags];
            for next in 0..tags {
                sums[next] = reached + scores[next] + transitions[next];
                best[next] = if sums[next] > best[next] { sums[next] } else { best[next] };
            }
        }
    }

    /// Rules out the tags that `token` may not have, and shifts the scores so that the best is
    /// zero, which keeps long sequences precise. Returns the shift.
    #[inline(always)]
    fn settle(&self, token: usize, reached: &mut [f32]) -> f32 {
        let is_last = token + 1 == self.scores.len();
        for (tag, score) in reached.iter_mut().enumerate() {
            *score += self.allowed.map_or(0.0, |allowed| allowed[token * self.tags + tag]);
            if is_last && self.transitions[tag * self.tags] <= FORBIDDEN {
                *score = FORBIDDEN;
            }
        }
        let shift = reached.iter().copied().fold(f32::MIN, f32::max);
        for score in reached {
            *score = (*score - shift).max(FORBIDDEN);
        }
        shift
    }

    fn start(&self) -> Vec<f32> {
        (0..self.tags).map(|tag| if tag == 0 { 0.0 } else { FORBIDDEN }).collect()
    }

    /// The tags of the path with the highest score. Ties go to the lower tag.
    pub fn best_path(&self) -> Vec<usize> {
        let tags = self.tags;
        let length = self.scores.len();
        let mut reached = self.start();
        reached.resize((length + 1) * tags, 0.0);
        let mut sums = vec![0.0; tags * tags];
        vectorized(
            #[inline(always)]
            || {
                for token in 0..length {
                    let (before, after) = reached[token * tags..][..2 * tags].split_at_mut(tags);
                    self.extend(token, before, &mut sums, after);
                    self.settle(token, after);
                }
            },
        );
        // Finding the one predecessor again is cheaper than recording one for every tag.
        let argmax = |score: &dyn Fn(usize) -> f32| {
            (1..tags).fold(0, |best, tag| if score(tag) > score(best) { tag } else { best })
        };
        let mut path = vec![argmax(&|tag| reached[length * tags + tag]); length];
        for token in (1..length).rev() {
            let next = path[token];
            let scores = self.scores[token];
            path[token - 1] = argmax(&|tag| {
                let pair = tag * tags + next;
                reached[token * tags + tag]
                    + scores[if scores.len() == tags { next } else { pair }]
                    + self.transitions[pair]
            });
        }
        path
    }

    /// The partition and the marginals.
    ///
    /// The forward pass leaves the probability of each previous tag given the next one, so the
    /// backward pass is a product of probabilities and takes no exponentials.
    pub fn posterior(&self) -> Posterior {
        let tags = self.tags;
        let area = self.tags * self.tags;
        let mut pairs = vec![0.0; self.scores.len() * area];
        let mut totals = vec![0.0; self.scores.len() * tags];
        let mut reached = self.start();
        let mut best = vec![0.0; tags];
        let mut log_partition = 0.0f64;
        vectorized(
            #[inline(always)]
            || {
                for (token, (pairs, totals)) in
                    pairs.chunks_exact_mut(area).zip(totals.chunks_exact_mut(tags)).enumerate()
                {
                    self.extend(token, &reached, pairs, &mut best);
                    for row in pairs.chunks_exact_mut(tags) {
                        // The floor keeps the exponential clear of subnormal numbers.
                        row.iter_mut().zip(&best).for_each(|(sum, best)| *sum = (*sum - best).max(-40.0));
                    }
                    Exp {}.map_mut(pairs);
                    for row in pairs.chunks_exact(tags) {
                        totals.iter_mut().zip(row).for_each(|(total, weight)| *total += weight);
                    }
                    for (reached, (best, total)) in reached.iter_mut().zip(best.iter().zip(totals)) {
                        *reached = best + total.ln();
                    }
                    log_partition += f64::from(self.settle(token, &mut reached));
                }
                Exp {}.map_mut(&mut reached);
                let total: f32 = reached.iter().sum();
                log_partition += f64::from(total.ln());
                let marginals = &mut reached;
                marginals.iter_mut().for_each(|marginal| *marginal /= total);
                for (pairs, totals) in pairs.chunks_exact_mut(area).zip(totals.chunks_exact_mut(tags)).rev() {
                    totals.iter_mut().zip(marginals.iter()).for_each(|(total, marginal)| *total = marginal / *total);
                    for (row, marginal) in pairs.chunks_exact_mut(tags).zip(marginals.iter_mut()) {
                        for (pair, share) in row.iter_mut().zip(totals.iter()) {
                            *pair = if *pair * share < NEGLIGIBLE { 0.0 } else { *pair * share };
                        }
                        *marginal = row.iter().sum();
                    }
                }
            },
        );
        Posterior { tags, log_partition: log_partition as f32, pairs }
    }
}

impl Posterior {
    /// The log of the sum, over all paths, of the exponential of the path's score.
    pub fn log_partition(&self) -> f32 {
        self.log_partition
    }

    /// The probability of each `[previous, next]` pair of tags at `token`.
    pub fn pairs(&self, token: usize) -> &[f32] {
        &self.pairs[token * self.tags * self.tags..][..self.tags * self.tags]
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
        if let Some(next) = unless_next.filter(|_| (last + 1) * self.tags * self.tags < self.pairs.len()) {
            probability -= self.pairs(last + 1)[path[path.len() - 1] * self.tags + next];
        }
        for (token, pair) in (start + 1..).zip(path.windows(2)) {
            probability *=
                self.pairs(token)[pair[0] * self.tags + pair[1]] / self.marginal(token, pair[1]).max(NEGLIGIBLE);
        }
        probability.clamp(0.0, 1.0)
    }
}
