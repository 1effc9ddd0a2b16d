//! The parameters that a description calls for: their names in a model file, and their shapes.
//! Training creates them from this list, and loading checks them against it.

use std::fmt;
use std::ops::Range;

use jerga_encoder::Weight;

use crate::sources::Placement;
use crate::{Combiner, CrfScores, Featurizer, TagSet};

/// A matrix that a source defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SourceParameter {
    /// Its place among the sources' parameters. Any number will do for a new one.
    pub order: u8,
    /// Its name in a model file.
    pub name: &'static str,
}

/// One matrix of weights. Products are `input · weights`, so rows are inputs.
///
/// Training sums the gradient's norm in the order of this type. Floating-point sums depend on their order, so
/// reordering these variants, or a source's `order`, would change the model that a seed gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Parameter {
    /// Of a source that reads one word at a time.
    Word(SourceParameter),
    /// From a word's vector to the attention's hidden layer.
    AttentionHidden,
    /// From there to a score for each block of the vector.
    AttentionOutput,
    /// From the features of a source that reads a word's context to the first layer's gates.
    Context(SourceParameter),
    /// Of a layer of the transformer, while that is fine-tuned. It is in no [`Layout`].
    Encoder(usize, Weight),
    /// From the word's vector to a BiLSTM layer's gates.
    LayerWords(usize),
    /// From the states of all lower layers to a layer's gates.
    LayerShortcut(usize),
    /// The bias of a layer's gates.
    LayerBias(usize),
    /// From a layer's last state to its gates.
    LayerRecurrent(usize),
    /// From the top layer's states to the CRF's scores.
    Scores,
    /// The CRF's score for each pair of tags.
    Transitions,
}

impl Parameter {
    pub(crate) const fn word(order: u8, name: &'static str) -> Self {
        Self::Word(SourceParameter { order, name })
    }

    pub(crate) const fn context(order: u8, name: &'static str) -> Self {
        Self::Context(SourceParameter { order, name })
    }

    pub(crate) fn spec(self, init: Init, shape: [usize; 2]) -> ParameterSpec {
        ParameterSpec { parameter: self, init, shape, reads_characters: false }
    }
}

/// Its name in a model file.
impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Word(parameter) | Self::Context(parameter) => f.write_str(parameter.name),
            Self::AttentionHidden => f.write_str("attention.hidden"),
            Self::AttentionOutput => f.write_str("attention.output"),
            Self::Encoder(layer, weight) => write!(f, "encoder.{}", weight.name(*layer)),
            Self::LayerWords(layer) => write!(f, "layers.{layer}.words"),
            Self::LayerShortcut(layer) => write!(f, "layers.{layer}.context"),
            Self::LayerBias(layer) => write!(f, "layers.{layer}.bias"),
            Self::LayerRecurrent(layer) => write!(f, "layers.{layer}.recurrent"),
            Self::Scores => f.write_str("crf.scores"),
            Self::Transitions => f.write_str("crf.transitions"),
        }
    }
}

/// How a matrix is initialised.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Init {
    /// Uniform, with a variance of 1/9: about that of the fixed vectors that stand beside it.
    Embedding,
    /// Uniform within plus and minus this.
    Uniform(f32),
    /// The standard normal distribution.
    Normal,
    /// Xavier's uniform distribution.
    Xavier,
    /// All zero.
    Zeros,
    /// `[inputs, 8 hidden]`: an orthogonal block for each of the four gates of each direction.
    LstmInput,
    /// `[2 hidden, 4 hidden]`: an orthogonal square for each direction and gate.
    LstmRecurrent,
    /// `[1, 8 hidden]`: 1 for the forget gates, and 0 for the others.
    LstmBias,
    /// As the recipe's `training.transition_range` says.
    Transitions,
}

/// A parameter, and what training and loading need to know of it.
#[derive(Clone, Copy, Debug)]
pub struct ParameterSpec {
    /// Which it is.
    pub parameter: Parameter,
    /// How it starts.
    pub init: Init,
    /// Its rows and columns.
    pub shape: [usize; 2],
    /// Whether it belongs to a source that [reads characters](crate::sources::Source::reads_characters).
    pub reads_characters: bool,
}

/// Columns of a word's vector that get one attention weight.
#[derive(Clone, Debug)]
pub struct Block {
    /// What explanations call it.
    pub name: String,
    /// Its number of columns.
    pub width: usize,
    /// Whether training leaves its values as they are.
    pub is_frozen: bool,
}

/// The sizes of one network.
#[derive(Clone, Debug)]
pub struct Layout {
    /// The blocks that a word's vector starts with. Any later columns are outside the attention.
    pub blocks: Vec<Block>,
    /// Every matrix, in the order in which training draws their first values.
    pub parameters: Vec<ParameterSpec>,
}

fn total_width(blocks: &[Block]) -> usize {
    blocks.iter().map(|block| block.width).sum()
}

impl Layout {
    /// The layout of the network that reads `featurizer`'s sources and gives `tags`.
    pub fn new(featurizer: &Featurizer, tags: &TagSet) -> Self {
        let description = &featurizer.description;
        let mut layout = Self { blocks: Vec::new(), parameters: Vec::new() };

        layout.blocks = layout.add_sources(featurizer, Placement::Attended);
        let attended_width = total_width(&layout.blocks);
        if description.combiner == Combiner::Attention {
            layout.add(Parameter::AttentionHidden, Init::Xavier, [attended_width, description.attention_size]);
            layout.add(Parameter::AttentionOutput, Init::Xavier, [description.attention_size, layout.blocks.len()]);
        }
        let word_width = attended_width + total_width(&layout.add_sources(featurizer, Placement::Unattended));
        layout.add_sources(featurizer, Placement::Context);

        let mut lower_width = 0;
        for (layer, &hidden) in description.hidden.iter().enumerate() {
            layout.add(Parameter::LayerWords(layer), Init::LstmInput, [word_width, 8 * hidden]);
            if layer > 0 {
                layout.add(Parameter::LayerShortcut(layer), Init::LstmInput, [lower_width, 8 * hidden]);
            }
            layout.add(Parameter::LayerBias(layer), Init::LstmBias, [1, 8 * hidden]);
            layout.add(Parameter::LayerRecurrent(layer), Init::LstmRecurrent, [2 * hidden, 4 * hidden]);
            lower_width += 2 * hidden;
        }

        let top_width = description.hidden.last().map_or(0, |hidden| 2 * hidden);
        let scores = match description.crf {
            CrfScores::Unigram => tags.count(),
            CrfScores::Bigram => tags.count() * tags.count(),
        };
        layout.add(Parameter::Scores, Init::Xavier, [top_width, scores]);
        layout.add(Parameter::Transitions, Init::Transitions, [tags.count(); 2]);
        layout
    }

    fn add(&mut self, parameter: Parameter, init: Init, shape: [usize; 2]) {
        self.parameters.push(parameter.spec(init, shape));
    }

    /// Adds the parameters of the sources that have this `placement`, and returns their blocks.
    fn add_sources(&mut self, featurizer: &Featurizer, placement: Placement) -> Vec<Block> {
        let mut blocks = Vec::new();
        for source in featurizer.sources(placement) {
            let reads_characters = source.reads_characters();
            let parameters = source.parameters(featurizer).into_iter();
            self.parameters.extend(parameters.map(|spec| ParameterSpec { reads_characters, ..spec }));
            blocks.extend(source.blocks(featurizer));
        }
        blocks
    }

    /// The columns of each of the [`blocks`](Self::blocks).
    pub fn block_columns(&self) -> Vec<Range<usize>> {
        let starts = (0..self.blocks.len()).map(|block| total_width(&self.blocks[..block]));
        starts.zip(&self.blocks).map(|(start, block)| start..start + block.width).collect()
    }

    /// How many of the first columns of a word's vector need no gradient.
    pub fn frozen_columns(&self) -> usize {
        self.blocks.iter().take_while(|block| block.is_frozen).map(|block| block.width).sum()
    }

    /// The number of trained values.
    pub fn size(&self) -> usize {
        self.parameters.iter().map(|spec| spec.shape[0] * spec.shape[1]).sum()
    }
}
