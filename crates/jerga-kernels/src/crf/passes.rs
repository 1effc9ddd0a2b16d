//! The passes over a lattice. A row of tags is held in SIMD vectors, and padded to fill the last.

use rten_simd::ops::{BitOps, FloatOps, MaskOps, NumOps};
use rten_simd::{Isa, Simd, SimdOp, SimdUnaryOp};
use rten_vecmath::{Exp, Ln};

use super::{FORBIDDEN, Lattice, NEGLIGIBLE, Posterior};
use crate::vector::load;

/// The score of reaching a lane that is no tag. It is below any sum of a few forbidden scores.
const PADDING: f32 = 100.0 * FORBIDDEN;

/// A floor that keeps exponentials, and products of two, clear of subnormal numbers.
const LEAST_EXPONENT: f32 = -40.0;

/// The state of a pass from the first token to the last.
struct Forward<'a, I: Isa> {
    isa: I,
    lattice: &'a Lattice<'a>,
    /// `[vectors of next tags, previous]`: the score of each pair at the present token, but for the next tag's own score.
    pair_scores: Vec<I::F32>,
    /// The score of reaching each tag at the last token. The best is zero, which keeps long sequences precise.
    reached: Vec<f32>,
    /// The same at the present token, before the tag's own score.
    arriving: Vec<I::F32>,
}

impl<'a, I: Isa> Forward<'a, I> {
    #[inline(always)]
    fn new(isa: I, lattice: &'a Lattice<'a>) -> Self {
        let ops = isa.f32();
        let vectors = lattice.tags.div_ceil(ops.len());
        let mut reached = vec![FORBIDDEN; vectors * ops.len()];
        reached[0] = 0.0;
        let pair_scores = vec![ops.zero(); vectors * lattice.tags];
        let mut forward = Self { isa, lattice, pair_scores, reached, arriving: vec![ops.zero(); vectors] };
        forward.set_pair_scores(None);
        forward
    }

    /// To the transitions, plus any `bigram` scores.
    #[inline(always)]
    fn set_pair_scores(&mut self, bigram: Option<&[f32]>) {
        let ops = self.isa.f32();
        let tags = self.lattice.tags;
        for (next, pair_scores) in (0..).step_by(ops.len()).zip(self.pair_scores.chunks_exact_mut(tags)) {
            let is_tag = ops.first_n_mask(ops.len().min(tags - next));
            for (pair, pair_scores) in (next..).step_by(tags).zip(pair_scores) {
                let mut scores = load(self.isa, self.lattice.transitions, pair);
                if let Some(bigram) = bigram {
                    scores = ops.add(scores, load(self.isa, bigram, pair));
                }
                *pair_scores = ops.select(scores, ops.splat(PADDING), is_tag);
            }
        }
    }

    /// Sets `arriving` to the scores of the best ways to `token`.
    #[inline(always)]
    fn arrive(&mut self, token: usize) {
        let ops = self.isa.f32();
        if let Some(bigram) = self.lattice.bigram_scores(token) {
            self.set_pair_scores(Some(bigram));
        }
        for (arriving, pair_scores) in self.arriving.iter_mut().zip(self.pair_scores.chunks_exact(self.lattice.tags)) {
            let mut best = ops.splat(f32::MIN);
            for (&pair_scores, &reached) in pair_scores.iter().zip(&self.reached) {
                best = ops.max(best, ops.add(pair_scores, ops.splat(reached)));
            }
            *arriving = best;
        }
    }

    /// Sets `weights` to the exponential of each pair's score at `token`, less `arriving`, and `totals` to their sums.
    #[inline(always)]
    fn weigh(&mut self, token: usize, weights: &mut [I::F32], totals: &mut [I::F32]) {
        let ops = self.isa.f32();
        let tags = self.lattice.tags;
        self.arrive(token);
        for (vector, (weights, total)) in weights.chunks_exact_mut(tags).zip(totals).enumerate() {
            *total = ops.zero();
            for (weight, (&pair_scores, &reached)) in
                weights.iter_mut().zip(self.pair_scores[vector * tags..].iter().zip(&self.reached))
            {
                let below_best = ops.sub(ops.add(pair_scores, ops.splat(reached)), self.arriving[vector]);
                *weight = Exp {}.eval(self.isa, ops.max(below_best, ops.splat(LEAST_EXPONENT)));
                *total = ops.add(*total, *weight);
            }
        }
    }

    /// Sets `reached` from `arriving` and the own score of each tag that `token` may have. Returns by how much they were lowered.
    #[inline(always)]
    fn settle(&mut self, token: usize) -> f32 {
        let ops = self.isa.f32();
        let &Lattice { tags, transitions, ref scores, allowed } = self.lattice;
        let is_unigram = self.lattice.bigram_scores(token).is_none();
        for (next, &(mut sums)) in (0..).step_by(ops.len()).zip(&self.arriving) {
            if is_unigram {
                sums = ops.add(sums, load(self.isa, scores[token], next));
            }
            if let Some(allowed) = allowed {
                sums = ops.add(sums, load(self.isa, &allowed[token * tags..][..tags], next));
            }
            ops.store(sums, &mut self.reached[next..]);
        }
        if token + 1 == scores.len() {
            let cannot_end = (0..tags).filter(|tag| transitions[tag * tags] <= FORBIDDEN);
            cannot_end.for_each(|tag| self.reached[tag] = FORBIDDEN);
        }
        let mut best = ops.splat(f32::MIN);
        for reached in self.reached.chunks_exact(ops.len()) {
            best = ops.max(best, ops.load(reached));
        }
        let shift = best.to_array().into_iter().fold(f32::MIN, |best, lane| if lane > best { lane } else { best });
        for reached in self.reached.chunks_exact_mut(ops.len()) {
            ops.store(ops.max(ops.sub(ops.load(reached), ops.splat(shift)), ops.splat(FORBIDDEN)), reached);
        }
        shift
    }
}

/// With unigram scores, the exponential of a pair's score is a product: of its transition's, which is the same at every token,
/// and of its previous tag's. That takes an exponential for each tag, and not for each pair.
struct TransitionFactors<I: Isa> {
    /// For each next tag, its best transition.
    best: Vec<I::F32>,
    /// `[vectors of next tags, previous]`: the exponential of each transition, less that best one.
    factors: Vec<I::F32>,
    /// The exponential of each score in [`Forward::reached`].
    reached: Vec<f32>,
}

impl<I: Isa> TransitionFactors<I> {
    /// A total must be this large for the [floor](LEAST_EXPONENT) under its terms to make no difference.
    const LEAST_TOTAL: f32 = 1e-10;

    #[inline(always)]
    fn new(forward: &Forward<'_, I>) -> Self {
        let ops = forward.isa.f32();
        let mut factors = forward.pair_scores.clone();
        let mut best = vec![ops.splat(f32::MIN); forward.arriving.len()];
        for (best, factors) in best.iter_mut().zip(factors.chunks_exact_mut(forward.lattice.tags)) {
            for &transitions in &*factors {
                *best = ops.max(*best, transitions);
            }
            for factor in factors {
                *factor = Exp {}.eval(forward.isa, ops.max(ops.sub(*factor, *best), ops.splat(LEAST_EXPONENT)));
            }
        }
        Self { best, factors, reached: forward.reached.clone() }
    }

    /// [`Forward::weigh`], unless some tag is too unlikely to be weighed precisely in this way. Returns whether it was done.
    #[inline(always)]
    fn weigh(&mut self, forward: &mut Forward<'_, I>, weights: &mut [I::F32], totals: &mut [I::F32]) -> bool {
        let isa = forward.isa;
        let ops = isa.f32();
        let tags = forward.lattice.tags;
        for (scores, exponentials) in
            forward.reached.chunks_exact(ops.len()).zip(self.reached.chunks_exact_mut(ops.len()))
        {
            ops.store(Exp {}.eval(isa, ops.max(ops.load(scores), ops.splat(LEAST_EXPONENT))), exponentials);
        }
        for (vector, (weights, total)) in weights.chunks_exact_mut(tags).zip(totals).enumerate() {
            let mut sum = ops.zero();
            for (weight, (&factor, &reached)) in
                weights.iter_mut().zip(self.factors[vector * tags..].iter().zip(&self.reached))
            {
                *weight = ops.mul(factor, ops.splat(reached));
                sum = ops.add(sum, *weight);
            }
            if isa.m32().any(ops.lt(sum, ops.splat(Self::LEAST_TOTAL))) {
                return false;
            }
            *total = sum;
            forward.arriving[vector] = self.best[vector];
        }
        true
    }
}

impl<'a> Lattice<'a> {
    fn bigram_scores(&self, token: usize) -> Option<&'a [f32]> {
        Some(self.scores[token]).filter(|scores| scores.len() > self.tags)
    }
}

/// The number of the first of the highest `scores`.
#[inline(always)]
fn argmax(scores: impl Iterator<Item = f32>) -> usize {
    let better = |best: (usize, f32), other: (usize, f32)| if other.1 > best.1 { other } else { best };
    scores.enumerate().fold((0, f32::MIN), better).0
}

/// Finds the best path.
pub(super) struct Viterbi<'a>(pub(super) &'a Lattice<'a>);

impl SimdOp for Viterbi<'_> {
    type Output = Vec<usize>;

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> Vec<usize> {
        let lattice @ &Lattice { tags, transitions, .. } = self.0;
        let length = lattice.scores.len();
        let mut forward = Forward::new(isa, lattice);
        let mut history = Vec::with_capacity(length * tags);
        for token in 0..length {
            forward.arrive(token);
            forward.settle(token);
            history.extend_from_slice(&forward.reached[..tags]);
        }
        let mut path = vec![argmax(forward.reached[..tags].iter().copied()); length];
        // Finding the one predecessor again is cheaper than recording one for every tag.
        for token in (1..length).rev() {
            let bigram = lattice.bigram_scores(token);
            let score = |(pair, reached): (usize, &f32)| {
                transitions[pair] + bigram.map_or(0.0, |scores| scores[pair]) + reached
            };
            let pairs = (path[token]..).step_by(tags);
            path[token - 1] = argmax(pairs.zip(&history[(token - 1) * tags..][..tags]).map(score));
        }
        path
    }
}

/// Finds the partition and the marginals.
///
/// The forward pass leaves the probability of each previous tag given the next one, so the backward pass is a product of
/// probabilities and takes no exponentials.
pub(super) struct ForwardBackward<'a>(pub(super) &'a Lattice<'a>);

impl SimdOp for ForwardBackward<'_> {
    type Output = Posterior;

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> Posterior {
        let ops = isa.f32();
        let tags = self.0.tags;
        let length = self.0.scores.len();
        let mut forward = Forward::new(isa, self.0);
        let vectors = forward.arriving.len();
        // `[tokens, vectors of next tags, previous]`, and their sums over the previous tags.
        let mut weights = vec![ops.zero(); length * vectors * tags];
        let mut totals = vec![ops.zero(); length * vectors];
        let mut log_partition = 0.0f64;
        let mut factors = TransitionFactors::new(&forward);
        let tokens = weights.chunks_exact_mut(vectors * tags).zip(totals.chunks_exact_mut(vectors));
        for (token, (weights, totals)) in tokens.enumerate() {
            if self.0.bigram_scores(token).is_some() || !factors.weigh(&mut forward, weights, totals) {
                forward.weigh(token, weights, totals);
            }
            for (arriving, &total) in forward.arriving.iter_mut().zip(&*totals) {
                *arriving = ops.add(*arriving, Ln {}.eval(isa, total));
            }
            log_partition += f64::from(forward.settle(token));
        }

        let mut marginals = forward.reached;
        Exp {}.map_mut(&mut marginals);
        let total: f32 = marginals.iter().sum();
        log_partition += f64::from(total.ln());
        marginals.iter_mut().for_each(|marginal| *marginal /= total);
        let stride = tags * tags + ops.len();
        let mut pairs = vec![0.0; length * stride];
        let tokens = weights.chunks_exact(vectors * tags).zip(totals.chunks_exact_mut(vectors));
        for ((weights, shares), pairs) in tokens.zip(pairs.chunks_exact_mut(stride)).rev() {
            for (shares, marginals) in shares.iter_mut().zip(marginals.chunks_exact(ops.len())) {
                *shares = ops.div(ops.load(marginals), *shares);
            }
            for (previous, marginal) in marginals[..tags].iter_mut().enumerate() {
                let mut sums = ops.zero();
                for (vector, &shares) in shares.iter().enumerate() {
                    let products = ops.mul(weights[vector * tags + previous], shares);
                    let products = ops.select(ops.zero(), products, ops.lt(products, ops.splat(NEGLIGIBLE)));
                    // The padding runs on into the next row, which is written later.
                    ops.store(products, &mut pairs[previous * tags + vector * ops.len()..]);
                    sums = ops.add(sums, products);
                }
                *marginal = ops.sum(sums);
            }
        }
        Posterior { tags, log_partition: log_partition as f32, pairs, stride }
    }
}
