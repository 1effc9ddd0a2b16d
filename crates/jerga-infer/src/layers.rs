//! The BiLSTM layers, from word vectors to the CRF's scores.

use std::borrow::Cow;

use jerga_kernels::lstm::{self, int8};
use jerga_kernels::{PackedMatrix, Packing, QuantizedMatrix, add_scaled};
use jerga_model::{Member, Parameter, Rows};

use crate::word_cache::WordCache;
use crate::word_vectors::WordVectors;

/// A batch, as the layers read it.
pub(crate) struct LayerInput<'a> {
    pub(crate) packing: &'a Packing,
    /// The form of each token, one post after another.
    pub(crate) forms: &'a [Cow<'a, str>],
    pub(crate) word_vectors: &'a WordVectors,
    /// The features of each context source, for each row of `packing`.
    pub(crate) context: &'a [&'a Rows],
}

/// The layers of one network, in one precision.
pub(crate) trait Layers: Send + Sync {
    /// How many values the word cache holds for each word.
    fn cached_width(&self) -> usize;

    /// The CRF's scores for each row of the input's packing.
    fn scores(&self, input: &LayerInput<'_>, cache: &mut WordCache) -> Rows;
}

/// What the context sources add to the first layer's gates, if there are any. `each` is what one adds.
fn context_gates(each: impl Iterator<Item = Vec<f32>>) -> Option<Vec<f32>> {
    each.reduce(|mut sum, gates| {
        add_scaled(&mut sum, 1.0, &gates);
        sum
    })
}

/// The layers that tagging uses.
pub(crate) struct Int8Layers {
    /// From a word's vector to the gates of all layers, the lowest first.
    word_weights: QuantizedMatrix,
    bias: Vec<f32>,
    context_weights: Vec<QuantizedMatrix>,
    lstms: Vec<int8::BiLstm>,
    relu: bool,
    output: QuantizedMatrix,
}

/// The matrix of a `parameter` that feeds a layer's gates, with its columns in the order that the int8 kernel has them.
fn arranged(member: &Member, parameter: Parameter) -> Rows {
    let Rows { values, width } = member.matrix(parameter);
    let arranged = int8::arrange(&values, width / 8);
    Rows { width: arranged.len() / (values.len() / width), values: arranged }
}

impl Int8Layers {
    /// `context` has the parameter of each context source.
    pub(crate) fn new(member: &Member, context: &[Parameter]) -> Self {
        let description = &member.featurizer().description;
        let of_all_layers = |parameter: fn(usize) -> Parameter| {
            let each = (0..description.hidden.len()).map(|layer| arranged(member, parameter(layer)));
            Rows::concat(&each.collect::<Vec<_>>())
        };
        let lstm = |(layer, &hidden): (usize, &usize)| {
            let shortcut = if layer > 0 { member.matrix(Parameter::LayerShortcut(layer)).values } else { Vec::new() };
            int8::BiLstm::new(&shortcut, &member.matrix(Parameter::LayerRecurrent(layer)).values, hidden)
        };
        let quantized = |rows: Rows| QuantizedMatrix::from_floats(&rows.values, rows.width);
        Self {
            word_weights: quantized(of_all_layers(Parameter::LayerWords)),
            bias: of_all_layers(Parameter::LayerBias).values,
            context_weights: context.iter().map(|&weights| quantized(arranged(member, weights))).collect(),
            lstms: description.hidden.iter().enumerate().map(lstm).collect(),
            relu: description.relu,
            output: quantized(member.matrix(Parameter::Scores)),
        }
    }
}

impl Layers for Int8Layers {
    fn cached_width(&self) -> usize {
        self.bias.len()
    }

    fn scores(&self, input: &LayerInput<'_>, cache: &mut WordCache) -> Rows {
        let gates_of = |forms: &[&str]| {
            self.word_weights.apply(&input.word_vectors.of(forms).values, None, &self.bias, int8::to_fixed_point)
        };
        let symbols = input.packing.pack(cache.rows_of(input.forms, gates_of));
        let mut table = cache.rows();
        let mut context = context_gates(self.context_weights.iter().zip(input.context).map(|(weights, features)| {
            weights.apply(&features.values, None, &vec![0.0; weights.columns()], |value| value)
        }));
        let mut states = int8::States::new(input.packing, self.lstms.iter().map(int8::BiLstm::width).sum());
        for lstm in &self.lstms {
            // Only the first layer has context sources.
            let context = context.take();
            let inputs =
                int8::Inputs { table, stride: self.cached_width(), symbols: &symbols, context: context.as_deref() };
            lstm.run(inputs, &mut states);
            table = &table[lstm.gates()..];
        }
        Rows { values: states.project(&self.output, self.relu), width: self.output.columns() }
    }
}

/// The same layers with no quantisation and no cache. They are slow, and show what int8 costs.
pub(crate) struct F32Layers {
    member: Member,
    context: Vec<Parameter>,
}

impl F32Layers {
    /// `context` has the parameter of each context source.
    pub(crate) fn new(member: &Member, context: &[Parameter]) -> Self {
        Self { member: member.clone(), context: context.to_vec() }
    }

    fn multiply(&self, input: &Rows, weights: Parameter, bias: Option<&[f32]>) -> Rows {
        let weights = self.member.matrix(weights);
        Rows { values: PackedMatrix::new(weights.matrix()).apply(input.matrix(), bias), width: weights.width }
    }
}

impl Layers for F32Layers {
    fn cached_width(&self) -> usize {
        0
    }

    fn scores(&self, input: &LayerInput<'_>, _: &mut WordCache) -> Rows {
        let description = &self.member.featurizer().description;
        let vectors = input.word_vectors.of(&input.forms.iter().map(AsRef::as_ref).collect::<Vec<_>>());
        let symbols = input.packing.pack(0..input.forms.len() as u32);
        let mut states: Vec<Rows> = Vec::new();
        for (layer, &hidden) in description.hidden.iter().enumerate() {
            let bias = self.member.matrix(Parameter::LayerBias(layer)).values;
            let table = self.multiply(&vectors, Parameter::LayerWords(layer), Some(&bias));
            let context = match layer {
                0 => {
                    let sources = self.context.iter().zip(input.context);
                    context_gates(sources.map(|(&weights, features)| self.multiply(features, weights, None).values))
                }
                _ => Some(self.multiply(&Rows::concat(&states), Parameter::LayerShortcut(layer), None).values),
            };
            let inputs = lstm::Inputs {
                table: &table.values,
                stride: table.width,
                symbols: &symbols,
                context: context.as_deref(),
            };
            let lstm = lstm::BiLstm::new(&self.member.matrix(Parameter::LayerRecurrent(layer)).values, hidden);
            states.push(Rows { values: lstm.record(input.packing, inputs).0, width: 2 * hidden });
        }
        let mut top = states.pop().expect("a network has a layer");
        if description.relu {
            top.values.iter_mut().for_each(|value| *value = value.max(0.0));
        }
        self.multiply(&top, Parameter::Scores, None)
    }
}
