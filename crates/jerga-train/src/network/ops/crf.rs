//! The CRF's one differentiable operation.

use jerga_kernels::crf::Lattice;
use jerga_kernels::{Packing, add_scaled, add_scaled_rows};
use rayon::prelude::*;

use super::{Node, Values, fused};

/// `[sequences, 1]`: the log-partition over all paths, or over those through each sequence's
/// `allowed` tags. Its gradient is the marginals.
pub(crate) fn log_partition(
    packing: &Packing,
    scores: &Node,
    transitions: &Node,
    allowed: Option<&[Vec<f32>]>,
) -> Node {
    let packing = packing.clone();
    fused([Some(scores), Some(transitions)], |[scores, transitions]| {
        let tags = transitions.columns();
        let width = scores.columns();
        let posterior = |sequence| {
            let scores = packing.rows_of(sequence).map(|row| &scores.data()[row * width..][..width]).collect();
            let allowed = allowed.map(|allowed| &*allowed[sequence]);
            Lattice { tags, transitions: transitions.data(), scores, allowed }.posterior()
        };
        let posteriors: Vec<_> = (0..packing.sequences()).into_par_iter().map(posterior).collect();
        let output = Values::new(posteriors.iter().map(|posterior| posterior.log_partition()).collect(), 1);
        let backward = move |gradient: &Values| {
            let mut scores_gradient = vec![0.0; packing.rows() * width];
            let mut transitions_gradient = vec![0.0; tags * tags];
            for (sequence, (posterior, &weight)) in posteriors.iter().zip(gradient.data()).enumerate() {
                for (token, row) in packing.rows_of(sequence).enumerate() {
                    add_scaled(&mut transitions_gradient, weight, posterior.pairs(token));
                    // Unigram scores are narrower, and gather the pairs of every previous tag.
                    add_scaled_rows(&mut scores_gradient[row * width..][..width], weight, posterior.pairs(token));
                }
            }
            [Some(scores_gradient), Some(transitions_gradient)]
        };
        (output, Box::new(backward))
    })
}
