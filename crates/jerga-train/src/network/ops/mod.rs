//! The network's hot operations, each fused into one node of Burn's graph over `jerga-kernels`.
//!
//! In a graph on a GPU, products and a transformer's operations are plain tensors. The rest is a long chain of small steps, so it visits the CPU.

mod attention;
mod convolution;
mod crf;
mod gelu;
mod layer_norm;
mod lstm;
mod project;
#[cfg(test)]
mod tests;
mod values;

use std::fmt;
use std::sync::{Arc, Mutex};

use burn_autodiff::Autodiff;
use burn_autodiff::checkpoint::base::Checkpointer;
use burn_autodiff::checkpoint::strategy::NoCheckpointing;
use burn_autodiff::grads::Gradients;
use burn_autodiff::ops::{Backward, Ops, OpsKind};
use burn_flex::Flex;
use burn_tensor::{Int, Tensor};

pub(crate) use self::attention::{Heads, attention};
pub(crate) use self::convolution::convolve;
pub(crate) use self::crf::log_partition;
pub(crate) use self::gelu::gelu;
pub(crate) use self::layer_norm::{affine, layer_norm};
pub(crate) use self::lstm::{bilstm, max_pool};
pub(crate) use self::project::{Columns, linear, linear_of_constant, project};
pub(crate) use self::values::Values;
use crate::Device;

/// A matrix in Burn's graph.
pub(crate) type Node = Tensor<2>;

/// Rows of `table`.
pub(crate) fn embed(table: &Node, rows: &[u32]) -> Node {
    let rows: Vec<i32> = rows.iter().map(|&row| row as i32).collect();
    table.clone().select(0, Tensor::<1, Int>::from_data(rows.as_slice(), &table.device()))
}

/// From the gradient of an operation's output to those of its inputs.
type BackwardFn<const N: usize> = Box<dyn FnOnce(&Values) -> [Option<Vec<f32>>; N] + Send>;

/// Burn clones an operation's state, but runs it once.
#[derive(Clone)]
struct State<const N: usize> {
    backward: Arc<Mutex<Option<BackwardFn<N>>>>,
    columns: [usize; N],
}

impl<const N: usize> fmt::Debug for State<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("State").finish_non_exhaustive()
    }
}

#[derive(Debug)]
struct Fused;

impl<const N: usize> Backward<Flex, N> for Fused {
    type State = State<N>;

    fn backward(self, ops: Ops<State<N>, N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let output = Values(gradients.consume::<Flex>(&ops.node).to_contiguous());
        let backward =
            ops.state.backward.lock().ok().and_then(|mut backward| backward.take()).expect("a node is visited once");
        for ((parent, gradient), columns) in ops.parents.into_iter().zip(backward(&output)).zip(ops.state.columns) {
            if let Some((parent, gradient)) = parent.zip(gradient) {
                gradients.register::<Flex>(parent.id, Values::new(gradient, columns).0);
            }
        }
    }
}

/// Adds one node to the graph. `forward` gives its values and its backward pass. An input that is
/// `None` reaches it as a stand-in of one zero, and must get no gradient.
fn fused<const N: usize>(
    inputs: [Option<&Node>; N],
    forward: impl FnOnce([Values; N]) -> (Values, BackwardFn<N>),
) -> Node {
    let cpu = Device::default();
    let device = inputs[0].map(Device::of).unwrap_or_default();
    let inputs = inputs.map(|input| {
        let node = input.map_or_else(|| Values::new(vec![0.0], 1).node(&cpu), |input| cpu.take(input.clone()));
        node.try_into_primitive::<Autodiff<Flex>>().expect("it is on the CPU")
    });
    let values = inputs.each_ref().map(|input| Values(input.primitive().to_contiguous()));
    let columns = values.each_ref().map(Values::columns);
    let (output, backward) = forward(values);
    let prepared = Backward::<Flex, N>::prepare::<NoCheckpointing>(Fused, inputs.each_ref().map(|input| input.node()));
    device.take(Tensor::from_primitive::<Autodiff<Flex>>(match prepared.compute_bound().stateful() {
        OpsKind::Tracked(node) => {
            node.finish(State { backward: Arc::new(Mutex::new(Some(backward))), columns }, output.0)
        }
        OpsKind::UnTracked(node) => node.finish(output.0),
    }))
}
