//! A transformer's activation. Burn's takes a value at a time on the CPU.

use jerga_kernels::transformer;

use super::{Node, Values, fused};
use crate::Device;

pub(crate) fn gelu(input: Node) -> Node {
    if !Device::of(&input).is_cpu() {
        return burn_tensor::activation::gelu(input);
    }
    fused([Some(&input)], |[input]| {
        let mut output = input.clone();
        transformer::gelu(output.data_mut());
        (output, Box::new(move |gradient: &Values| [Some(transformer::gelu_gradient(input.data(), gradient.data()))]))
    })
}
