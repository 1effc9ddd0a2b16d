//! A character CNN with its ReLU and max-pooling.

use jerga_kernels::convolution::Convolution;

use super::{Node, Values, fused};

/// `[words, filters]`, from `symbols`, `[words, length]`. See [`Convolution`].
pub(crate) fn convolve(contributions: &Node, bias: &Node, symbols: &[u32], length: usize) -> Node {
    let symbols = symbols.to_vec();
    fused([Some(contributions), Some(bias)], |[contributions, bias]| {
        let filters = bias.columns();
        let width = contributions.columns() / filters;
        let convolution = Convolution { contributions: contributions.data(), bias: bias.data(), width, length };
        let (pooled, starts) = convolution.pool(&symbols);
        let backward = move |gradient: &Values| {
            let convolution = Convolution { contributions: contributions.data(), bias: bias.data(), width, length };
            let mut contributions_gradient = vec![0.0; contributions.data().len()];
            let mut bias_gradient = vec![0.0; filters];
            for ((filter, start), gradient) in (0..filters).cycle().zip(starts).zip(gradient.data()) {
                if start == Convolution::NO_WINDOW {
                    continue;
                }
                bias_gradient[filter] += gradient;
                for (place, &symbol) in symbols[start as usize..][..width].iter().enumerate() {
                    contributions_gradient[convolution.offset(symbol, place) + filter] += gradient;
                }
            }
            [Some(contributions_gradient), Some(bias_gradient)]
        };
        (Values::new(pooled, filters), Box::new(backward))
    })
}
