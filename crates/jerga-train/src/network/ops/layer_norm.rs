//! Layer normalisation.

use jerga_kernels::transformer::{normalize, normalize_gradients};

use super::{Node, Values, fused};
use crate::Device;

/// `rows × gains + shifts`, where `weights` is a row of each.
pub(crate) fn affine(rows: Node, weights: &Node) -> Node {
    rows * weights.clone().narrow(0, 0, 1) + weights.clone().narrow(0, 1, 1)
}

/// Standardises each of the `rows`, and takes it through [`affine`].
pub(crate) fn layer_norm(rows: Node, weights: &Node, epsilon: f32) -> Node {
    if !Device::of(&rows).is_cpu() {
        return layer_norm_unfused(rows, weights, epsilon);
    }
    fused([Some(&rows), Some(weights)], |[rows, weights]| {
        let mut output = rows.clone();
        normalize(output.data_mut(), weights.data(), epsilon);
        let backward = move |gradient: &Values| {
            normalize_gradients(rows.data(), weights.data(), epsilon, gradient.data()).map(Some)
        };
        (output, Box::new(backward))
    })
}

/// [`layer_norm`] in plain tensors.
pub(super) fn layer_norm_unfused(rows: Node, weights: &Node, epsilon: f32) -> Node {
    let centered = rows.clone() - rows.mean_dim(1);
    let deviation = ((centered.clone() * centered.clone()).mean_dim(1) + epsilon).sqrt();
    affine(centered / deviation, weights)
}
