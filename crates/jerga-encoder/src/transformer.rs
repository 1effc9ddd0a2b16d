//! The forward pass.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use jerga_kernels::transformer::{fast_gelu, gelu, normalize};
use jerga_kernels::{Matrix, PackedMatrix, QuantizedMatrix, add_scaled};

use crate::attention::attend;
use crate::weights::StoredMatrix;
use crate::{Error, Linear, Op, Pieces, Positions, RelativeTables, Shape, Weight, Weights};

/// A linear map's matrix, packed for multiplication.
enum Packed {
    /// It is packed when first used. A layer that is fine-tuned never is.
    F32(LazyLock<PackedMatrix, Box<dyn FnOnce() -> PackedMatrix + Send>>),
    Int8 {
        matrix: QuantizedMatrix,
        /// The gains that its input gets first, then the shifts.
        input_affine: Vec<f32>,
    },
}

impl Packed {
    fn new(weights: &Weights, layer: usize, linear: Linear) -> Result<Self, Error> {
        let name = Weight::Matrix(linear).name(layer);
        let shape @ [_, inputs] = linear.shape(&weights.shape);
        Ok(match weights.matrix(&name, shape)? {
            StoredMatrix { values, scales: Some(scales) } => Self::Int8 {
                matrix: QuantizedMatrix::new(values.bytes(), scales),
                input_affine: weights.floats(&format!("{name}.input"), [2, inputs])?,
            },
            StoredMatrix { values, scales: None } => {
                let pack = move || PackedMatrix::new(Matrix::new(&values.to_floats(), inputs).transposed());
                Self::F32(LazyLock::new(Box::new(pack)))
            }
        })
    }
}

#[derive(Default)]
struct Layer {
    number: usize,
    relative: RelativeTables,
    matrices: BTreeMap<Linear, Packed>,
    /// The biases, and the weights of the normalisations.
    vectors: BTreeMap<Weight, Vec<f32>>,
    standardization: Option<Vec<f32>>,
}

impl Layer {
    fn new(weights: &Weights, number: usize) -> Result<Self, Error> {
        let mut layer = Self { number, relative: RelativeTables::new(weights, number)?, ..Self::default() };
        for weight in Weight::all_of((weights.family.layer)(number)) {
            if let Weight::Matrix(linear) = weight {
                layer.matrices.insert(linear, Packed::new(weights, number, linear)?);
            } else {
                layer.vectors.insert(weight, weights.floats(&weight.name(number), weight.shape(&weights.shape))?);
            }
        }
        layer.standardization = weights.optional(&format!("layers.{number}.standard"), [2, weights.shape.width])?;
        Ok(layer)
    }

    fn attend(&self, rows: &mut [f32], lengths: &[usize], shape: &Shape) -> Vec<f32> {
        let mut output = vec![0.0; rows.len() / 3];
        let mut start = 0;
        for size in lengths.iter().map(|length| length * shape.width) {
            attend(
                &mut rows[3 * start..][..3 * size],
                self.number,
                shape,
                &self.relative,
                &mut output[start..][..size],
            );
            start += size;
        }
        output
    }

    /// Takes the rows of sequences with these `lengths` through `ops`.
    fn run(
        &self,
        ops: &[Op],
        mut rows: Cow<'_, [f32]>,
        lengths: &[usize],
        shape: &Shape,
        observe: &mut dyn FnMut(Probe, &[f32]),
    ) -> Vec<f32> {
        let mut ops = ops.iter().peekable();
        while let Some(&op) = ops.next() {
            match op {
                Op::Linear(linear) => {
                    observe(Probe::Before(linear), &rows);
                    let bias = &self.vectors[&Weight::Bias(linear)];
                    rows = Cow::Owned(match &self.matrices[&linear] {
                        Packed::F32(matrix) => matrix.apply(Matrix::new(&rows, linear.shape(shape)[1]), Some(bias)),
                        // The activation is applied while each part of the product is in the nearest cache.
                        Packed::Int8 { matrix, input_affine } => match ops.next_if(|op| matches!(op, Op::Gelu)) {
                            Some(_) => matrix.apply(&rows, Some(input_affine), bias, fast_gelu),
                            None => matrix.apply(&rows, Some(input_affine), bias, |value| value),
                        },
                    });
                }
                Op::SelfAttention => rows = self.attend(rows.to_mut(), lengths, shape).into(),
                Op::GatedGelu => rows = gated_gelu(rows.to_mut(), shape.inner).into(),
                Op::Gelu => gelu(rows.to_mut()),
                Op::LayerNorm(norm) => normalize(rows.to_mut(), &self.vectors[&Weight::Norm(norm)], shape.epsilon),
                Op::Dropout => {}
                Op::Residual(branch) => {
                    let update = self.run(branch, Cow::Borrowed(&rows), lengths, shape, observe);
                    add_scaled(rows.to_mut(), 1.0, &update);
                }
            }
        }
        rows.into_owned()
    }
}

fn gated_gelu(rows: &mut [f32], inner: usize) -> Vec<f32> {
    let mut output = Vec::with_capacity(rows.len() / 2);
    for (values, gates) in rows.chunks_mut(2 * inner).map(|row| row.split_at_mut(inner)) {
        gelu(values);
        output.extend(values.iter().zip(gates).map(|(value, gate)| value * *gate));
    }
    output
}

/// A place in a layer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Probe {
    /// The input of a linear map.
    Before(Linear),
    /// The layer's states.
    Output,
}

/// A transformer, ready to run.
pub struct Transformer {
    weights: Weights,
    pieces: Arc<Pieces>,
    embeddings: StoredMatrix,
    positions: Option<Vec<f32>>,
    embedding_norm: Vec<f32>,
    /// From narrow inputs, with its bias.
    projection: Option<(PackedMatrix, Vec<f32>)>,
    layers: Vec<Layer>,
}

impl Transformer {
    /// Checks and packs `weights`.
    pub fn new(weights: Weights) -> Result<Self, Error> {
        let pieces = Pieces::new(weights.tensor("tokenizer")?.bytes(), weights.shape.pieces)?;
        Self::with_pieces(weights, Arc::new(pieces))
    }

    /// A transformer with the same tokenizer, which is slow to read again, and other `weights`.
    pub fn with_weights(&self, weights: Weights) -> Result<Self, Error> {
        Self::with_pieces(weights, self.pieces.clone())
    }

    fn with_pieces(weights: Weights, pieces: Arc<Pieces>) -> Result<Self, Error> {
        let shape = &weights.shape;
        shape.validate()?;
        let inputs = shape.input_width();
        let positions = match shape.position_encoding {
            Positions::Absolute => Some(weights.floats("positions", [shape.positions, inputs])?),
            _ => weights.optional("positions", [shape.positions, inputs])?,
        };
        let projection = || {
            let matrix = weights.floats("projection", [shape.width, inputs])?;
            Ok::<_, Error>((
                PackedMatrix::new(Matrix::new(&matrix, inputs).transposed()),
                weights.floats("projection.bias", [1, shape.width])?,
            ))
        };
        Ok(Self {
            pieces,
            embeddings: weights.matrix("pieces", [shape.pieces, inputs])?,
            positions,
            embedding_norm: weights.floats("norm", [2, inputs])?,
            projection: shape.narrow_inputs.map(|_| projection()).transpose()?,
            layers: (0..shape.layers).map(|layer| Layer::new(&weights, layer)).collect::<Result<_, _>>()?,
            weights,
        })
    }

    /// Packs now what would be packed on first use.
    pub fn pack(&self) {
        for packed in self.layers.iter().flat_map(|layer| layer.matrices.values()) {
            if let Packed::F32(matrix) = packed {
                LazyLock::force(matrix);
            }
        }
    }

    /// What it was made from.
    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    /// Its sizes.
    pub fn shape(&self) -> &Shape {
        &self.weights.shape
    }

    /// Its tokenizer.
    pub fn pieces(&self) -> &Pieces {
        &self.pieces
    }

    /// A piece's input embedding.
    pub fn embedding(&self, piece: u32) -> Vec<f32> {
        self.embeddings.row((piece as usize).min(self.shape().pieces - 1))
    }

    /// The gains, then the shifts, that give the states of a layer, counted from 0, a mean of 0 and a
    /// variance of 1. Only a [calibrated](Self::calibrated) transformer has them.
    pub fn standardization(&self, layer: usize) -> Option<&[f32]> {
        self.layers[layer].standardization.as_deref()
    }

    /// Those of a layer, counted from 0.
    pub fn relative_tables(&self, layer: usize) -> &RelativeTables {
        &self.layers[layer].relative
    }

    /// `[pieces, width]`: the states after the first `layers`, for `sequences` of no more pieces than
    /// it has positions. `observe` is shown what passes through each layer, counted from 0.
    pub fn run(
        &self,
        sequences: &[Vec<u32>],
        layers: usize,
        mut observe: impl FnMut(usize, Probe, &[f32]),
    ) -> Vec<f32> {
        let lengths: Vec<usize> = sequences.iter().map(Vec::len).collect();
        let mut states = Vec::new();
        for sequence in sequences {
            let start = states.len();
            sequence.iter().for_each(|&piece| states.extend(self.embedding(piece)));
            self.positions.iter().for_each(|positions| add_scaled(&mut states[start..], 1.0, positions));
        }
        normalize(&mut states, &self.embedding_norm, self.shape().epsilon);
        if let Some((matrix, bias)) = &self.projection {
            states = matrix.apply(Matrix::new(&states, self.shape().input_width()), Some(bias));
        }
        for (number, layer) in self.layers[..layers].iter().enumerate() {
            let observe = &mut |probe, values: &[f32]| observe(number, probe, values);
            states = layer.run((self.weights.family.layer)(number), states.into(), &lengths, self.shape(), observe);
            observe(Probe::Output, &states);
        }
        states
    }
}
