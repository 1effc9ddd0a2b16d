//! Checks each fused operation's output and gradients against the same thing in plain tensors.

use burn_tensor::Tensor;
use burn_tensor::activation::{relu, sigmoid, softmax};
use jerga_corpus::Scheme;
use jerga_kernels::Packing;
use jerga_kernels::crf::FORBIDDEN;
use jerga_model::TagSet;
use rand::{RngExt, SeedableRng};

use super::*;

fn assert_close(found: Node, expected: Node, what: &str) {
    assert_eq!(found.dims(), expected.dims(), "{what}");
    let [found, expected] = [found, expected].map(|node| node.into_data().try_into_vec::<f32>().unwrap());
    assert!(expected.iter().any(|value| value.abs() > 1e-3), "{what} is too small to tell");
    for (found, expected) in found.iter().zip(&expected) {
        assert!((found - expected).abs() < 2e-4 * (1.0 + expected.abs()), "{what}: {found} is not {expected}");
    }
}

fn compare<const N: usize>(
    shapes: [[usize; 2]; N],
    fused: impl Fn(&[Node; N]) -> Node,
    plain: impl Fn(&[Node; N]) -> Node,
) {
    let run = |operation: &dyn Fn(&[Node; N]) -> Node| {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(7);
        let mut draw = |[rows, columns]: [usize; 2]| {
            Values::new((0..rows * columns).map(|_| random.random_range(-1.0..1.0)).collect(), columns)
                .node(&Device::default())
        };
        let inputs = shapes.map(|shape| draw(shape).require_grad());
        let output = operation(&inputs);
        let gradients = (output.clone() * draw(output.dims())).sum().backward();
        (output, inputs.map(|input| input.grad(&gradients).unwrap()))
    };
    let found = run(&fused);
    let expected = run(&plain);
    assert_close(found.0, expected.0, "the output");
    for (input, (found, expected)) in found.1.into_iter().zip(expected.1).enumerate() {
        assert_close(found, expected, &format!("the gradient of input {input}"));
    }
}

fn row(node: &Node, row: usize) -> Node {
    node.clone().narrow(0, row, 1)
}

fn columns(node: &Node, start: usize, count: usize) -> Node {
    node.clone().narrow(1, start, count)
}

#[test]
fn gelu_activation() {
    compare([[5, 9]], |[x]| gelu(x.clone() * 4.0), |[x]| burn_tensor::activation::gelu(x.clone() * 4.0));
}

#[test]
fn layer_normalisation() {
    compare(
        [[5, 19], [2, 19]],
        |[x, w]| layer_norm(x.clone() + 3.0, w, 1e-5),
        |[x, w]| layer_norm::layer_norm_unfused(x.clone() + 3.0, w, 1e-5),
    );
}

#[test]
fn self_attention_within_each_sequence() {
    let lengths = [3, 1, 5];
    let heads = Heads { count: 2, width: 3, scale: 0.7 };
    let plain = |[x]: &[Node; 1]| {
        let of_sequence = |(start, length)| {
            let rows = x.clone().narrow(0, start, length);
            let of_head = |head: usize| {
                let [queries, keys, values] = [0, 6, 12].map(|part| columns(&rows, part + 3 * head, 3));
                softmax(queries.matmul(keys.transpose()) * heads.scale, 1).matmul(values)
            };
            Tensor::cat(vec![of_head(0), of_head(1)], 1)
        };
        Tensor::cat([0, 3, 4].into_iter().zip(lengths).map(of_sequence).collect(), 0)
    };
    compare([[9, 18]], |[x]| attention(x, &lengths, heads), plain);
}

#[test]
fn products() {
    compare(
        [[5, 7], [7, 3], [1, 3]],
        |[x, w, b]| linear(x, w, Some(b)),
        |[x, w, b]| x.clone().matmul(w.clone()) + b.clone(),
    );
    compare([[1, 7], [7, 3]], |[x, w]| linear(x, w, None), |[x, w]| x.clone().matmul(w.clone()));
}

#[test]
fn products_with_attention_over_fixed_and_learnt_sources() {
    let fixed = Values::new((0..20).map(|value| (value as f32).cos()).collect(), 4).node(&Device::default());
    for outside in [0, 2] {
        let sources = Columns { blocks: vec![0..3, 3..4, 4..7], frozen: 4 };
        let whole = |learnt: &Node| Tensor::cat(vec![fixed.clone(), learnt.clone()], 1);
        let plain = |[learnt, scales, weights, bias]: &[Node; 4]| {
            project::project_unfused(&whole(learnt), &sources, Some(scales), weights, Some(bias))
        };
        let shapes = [[5, 3 + outside], [5, 3], [7 + outside, 19], [1, 19]];
        compare(
            shapes,
            |[learnt, scales, weights, bias]| project(&whole(learnt), &sources, Some(scales), weights, Some(bias)),
            plain,
        );
    }
}

fn plain_bilstm(packing: &Packing, inputs: &Node, recurrent: &Node) -> Node {
    let hidden = recurrent.dims()[0] / 2;
    let direction = |direction: usize| {
        let mut states = vec![None; packing.rows()];
        for sequence in 0..packing.sequences() {
            let mut rows: Vec<usize> = packing.rows_of(sequence).collect();
            if direction == 1 {
                rows.reverse();
            }
            let [mut state, mut cell] = [(); 2].map(|()| Tensor::<2>::zeros([1, hidden], &inputs.device()));
            for at in rows {
                let input = columns(&row(inputs, at), direction * 4 * hidden, 4 * hidden);
                let gates = input + state.matmul(recurrent.clone().narrow(0, direction * hidden, hidden));
                let [input, forget, candidate, output] =
                    [0, 1, 2, 3].map(|gate| columns(&gates, gate * hidden, hidden));
                cell = sigmoid(forget) * cell + sigmoid(input) * candidate.tanh();
                state = sigmoid(output) * cell.clone().tanh();
                states[at] = Some(state.clone());
            }
        }
        Tensor::cat(states.into_iter().flatten().collect(), 0)
    };
    Tensor::cat(vec![direction(0), direction(1)], 1)
}

#[test]
fn bilstm_layers() {
    let packing = Packing::new(vec![2, 5, 1, 3]);
    let symbols = [0, 3, 1, 1, 2, 0, 3, 3, 2, 1, 0];
    // 19 leaves a part of a SIMD register over.
    for hidden in [3, 19] {
        let [table, context, recurrent] = [[4, 8 * hidden], [11, 8 * hidden], [2 * hidden, 4 * hidden]];
        compare(
            [table, context, recurrent],
            |[table, context, recurrent]| bilstm(&packing, table, &symbols, Some(context), recurrent),
            |[table, context, recurrent]| {
                plain_bilstm(&packing, &(embed(table, &symbols) + context.clone()), recurrent)
            },
        );
        compare(
            [table, recurrent],
            |[table, recurrent]| bilstm(&packing, table, &symbols, None, recurrent),
            |[table, recurrent]| plain_bilstm(&packing, &embed(table, &symbols), recurrent),
        );
    }
}

#[test]
fn convolutions() {
    let symbols = [4, 0, 1, 4, 4, 2, 2, 3, 0, 1, 4, 4, 3, 4, 4];
    let filters = 7;
    let plain = |[contributions, bias]: &[Node; 2]| {
        let word = |symbols: &[u32]| {
            let place = |place: usize| columns(&embed(contributions, &symbols[place..][..3]), place * filters, filters);
            relu(place(0) + place(1) + place(2) + bias.clone()).max_dim(0)
        };
        Tensor::cat(symbols.chunks(5).map(word).collect(), 0)
    };
    compare(
        [[5, 3 * filters], [1, filters]],
        |[contributions, bias]| convolve(contributions, bias, &symbols, 5),
        plain,
    );
}

#[test]
fn pooling() {
    let packing = Packing::new(vec![2, 4, 1]);
    let pool = |states: &Node, sequence| {
        Tensor::cat(packing.rows_of(sequence).map(|at| row(states, at)).collect(), 0).max_dim(0)
    };
    compare(
        [[7, 5]],
        |[states]| max_pool(&packing, states),
        |[states]| Tensor::cat((0..3).map(|sequence| pool(states, sequence)).collect(), 0),
    );
}

#[test]
fn partitions_with_either_scores_and_with_allowed_tags() {
    let packing = Packing::new(vec![3, 1, 4]);
    let tags = 5;
    let constraints = TagSet::new(vec!["A".parse().unwrap(), "B".parse().unwrap()], Scheme::Bio).constraints();
    let constraints =
        Values::new(constraints.into_iter().map(|score| score.max(-1e4)).collect(), tags).node(&Device::default());
    let some: Vec<Vec<f32>> =
        [3, 1, 4].map(|length| (0..length * tags).map(|at| [0.0, FORBIDDEN, -0.7][at % 3]).collect()).into();
    for (width, allowed) in [(tags, None), (tags * tags, None), (tags, Some(&some[..])), (tags * tags, Some(&some[..]))]
    {
        let mask = |score: &dyn Fn(usize) -> f32| {
            Values::new((0..tags).map(|tag| score(tag).max(-1e4)).collect(), tags).node(&Device::default())
        };
        let log_sum = |scores: Node| {
            let largest = scores.clone().max_dim(0).detach();
            (scores - largest.clone()).exp().sum_dim(0).log() + largest
        };
        let plain = |[scores, transitions]: &[Node; 2]| {
            let partition = |sequence: usize| {
                let mut reached = mask(&|tag| if tag == 0 { 0.0 } else { FORBIDDEN });
                for (token, at) in packing.rows_of(sequence).enumerate() {
                    let step =
                        row(scores, at).reshape([width / tags, tags]) + transitions.clone() + constraints.clone();
                    reached = log_sum(reached.transpose() + step)
                        + mask(&|tag| allowed.map_or(0.0, |allowed| allowed[sequence][token * tags + tag]));
                }
                log_sum(reached.transpose())
            };
            Tensor::cat((0..3).map(partition).collect(), 0)
        };
        let fused = |[scores, transitions]: &[Node; 2]| {
            log_partition(&packing, scores, &(transitions.clone() + constraints.clone()), allowed)
        };
        compare([[8, width], [tags, tags]], fused, plain);
    }
}
