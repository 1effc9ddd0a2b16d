//! The half of a network that sees one word at a time: its sources, the attention over them, and
//! the word's share of each layer's gates.

use jerga_kernels::lstm::{BiLstm, Inputs};
use jerga_kernels::{Matrix, PackedMatrix, softmax, tanh};

use crate::features::Featurizer;
use crate::model::Member;
use crate::model::layout::Part;

/// Rows of equal width.
struct Rows {
    values: Vec<f32>,
    width: usize,
}

impl Rows {
    fn of(member: &Member, part: Part) -> Option<Self> {
        member.weights.get(&part).map(|tensor| Self { values: tensor.to_floats(), width: tensor.dimensions()[1] })
    }

    fn side_by_side(blocks: &[Self]) -> Self {
        let count = blocks[0].values.len() / blocks[0].width;
        let rows = (0..count).flat_map(|row| blocks.iter().map(move |block| block.row(row)));
        Self { values: rows.collect::<Vec<_>>().concat(), width: blocks.iter().map(|block| block.width).sum() }
    }

    fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.width..][..self.width]
    }

    fn select(&self, rows: &[u32]) -> Self {
        Self { values: rows.iter().flat_map(|&row| self.row(row as usize)).copied().collect(), width: self.width }
    }

    fn matrix(&self) -> Matrix<'_> {
        Matrix::new(&self.values, self.width)
    }
}

/// The weights of `part`, ready for products, if the network has that part.
pub(super) fn packed(member: &Member, part: Part) -> Option<PackedMatrix> {
    Rows::of(member, part).map(|rows| PackedMatrix::new(rows.matrix()))
}

struct CharLstm {
    /// Each character's share of the gates.
    shares: Vec<f32>,
    lstm: BiLstm,
}

impl CharLstm {
    fn new(member: &Member) -> Option<Self> {
        let (embedding, bias) = (Rows::of(member, Part::CharEmbedding)?, Rows::of(member, Part::CharBias)?);
        let shares = packed(member, Part::CharInput)?.apply(embedding.matrix(), Some(&bias.values));
        Some(Self { shares, lstm: BiLstm::new(&Rows::of(member, Part::CharRecurrent)?.values, bias.width / 8) })
    }
}

pub(super) struct WordEncoder {
    pub(super) featurizer: Featurizer,
    source_widths: Vec<usize>,
    words: Option<Rows>,
    chars: Option<CharLstm>,
    capitals: Option<Rows>,
    attention: Option<(PackedMatrix, PackedMatrix)>,
    /// From a word's vector to the gates of all layers.
    projection: PackedMatrix,
    bias: Vec<f32>,
}

impl WordEncoder {
    pub(super) fn new(member: &Member) -> Self {
        let layers = |part: fn(usize) -> Part| {
            Rows::side_by_side(&(0..).map_while(|layer| Rows::of(member, part(layer))).collect::<Vec<_>>())
        };
        Self {
            featurizer: member.featurizer.clone(),
            source_widths: member.layout().sources.into_iter().map(|source| source.1).collect(),
            words: Rows::of(member, Part::WordEmbedding),
            chars: CharLstm::new(member),
            capitals: Rows::of(member, Part::CapitalsEmbedding),
            attention: packed(member, Part::AttentionHidden).zip(packed(member, Part::AttentionOutput)),
            projection: PackedMatrix::new(layers(Part::LayerWords).matrix()),
            bias: layers(Part::LayerBias).values,
        }
    }

    /// The width of a row of [`shares`](Self::shares).
    pub(super) fn width(&self) -> usize {
        self.bias.len()
    }

    /// `[forms, width]`: what each word adds to the gates of every layer, the lowest first.
    pub(super) fn shares(&self, forms: &[impl AsRef<str>]) -> Vec<f32> {
        let mut vectors = self.vectors(forms);
        if let Some(weights) = self.attend(&vectors) {
            for (mut rest, weights) in
                vectors.values.chunks_mut(vectors.width).zip(weights.chunks(self.source_widths.len()))
            {
                for (&width, weight) in self.source_widths.iter().zip(weights) {
                    rest.split_off_mut(..width).into_iter().flatten().for_each(|value| *value *= weight);
                }
            }
        }
        self.projection.apply(vectors.matrix(), Some(&self.bias))
    }

    /// `[forms, sources]`, if the network has attention.
    pub(super) fn attention(&self, forms: &[impl AsRef<str>]) -> Option<Vec<f32>> {
        self.attend(&self.vectors(forms))
    }

    fn vectors(&self, forms: &[impl AsRef<str>]) -> Rows {
        let features = self.featurizer.extract(forms);
        let mut blocks = vec![match &self.words {
            Some(words) => words.select(&features.words),
            None => Rows { values: features.fixed, width: self.featurizer.fixed_width() },
        }];
        if let Some(CharLstm { shares, lstm }) = &self.chars {
            let inputs = Inputs { table: shares, stride: 8 * lstm.hidden(), symbols: &features.chars, context: None };
            let width = 2 * lstm.hidden();
            blocks
                .push(Rows { values: features.spelling.max_pool(&lstm.run(&features.spelling, inputs), width), width });
        }
        blocks.extend(self.capitals.iter().map(|capitals| capitals.select(&features.capitals)));
        Rows::side_by_side(&blocks)
    }

    fn attend(&self, vectors: &Rows) -> Option<Vec<f32>> {
        let (hidden, output) = self.attention.as_ref()?;
        let mut states = hidden.apply(vectors.matrix().columns(0..self.source_widths.iter().sum()), None);
        tanh(&mut states);
        let mut weights = output.apply(Matrix::new(&states, hidden.columns()), None);
        weights.chunks_mut(output.columns()).for_each(softmax);
        Some(weights)
    }
}
