//! The weights that a description calls for: their names in a model file, and their shapes.
//! Training creates them from this list, and loading checks them against it.

use std::fmt;

use jerga_encoder::Weight;
use jerga_text::names::Keys;
use jerga_text::{Capitals, CharCase, WordCase};

use super::description::{CapitalsClasses, Combiner, CrfScores};
use super::tags::TagSet;
use crate::features::Featurizer;

/// What a character CNN reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cnn {
    /// The characters.
    Chars,
    /// Their classes.
    Casing,
}

impl Cnn {
    /// Both, in the order of a word's vector.
    pub const BOTH: [Self; 2] = [Self::Chars, Self::Casing];
}

impl fmt::Display for Cnn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Chars => "char_cnn",
            Self::Casing => "casing_cnn",
        })
    }
}

/// One matrix of weights. Products are `input · weights`, so rows are inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Part {
    WordEmbedding,
    CapitalsEmbedding,
    CharEmbedding,
    CharInput,
    CharBias,
    CharRecurrent,
    CnnEmbedding(Cnn),
    /// `[embedding, width × filters]`
    CnnFilters(Cnn),
    CnnBias(Cnn),
    AttentionHidden,
    AttentionOutput,
    /// From a token's hits in the name lists to the first layer's gates.
    Hits,
    /// From a token's state in the transformer to the first layer's gates.
    States,
    /// Of a layer of the transformer, while that is trained. It is in no [`Layout`].
    Encoder(usize, Weight),
    /// From the word's vector to a layer's gates.
    LayerWords(usize),
    /// From the states of all lower layers to a layer's gates.
    LayerContext(usize),
    LayerBias(usize),
    LayerRecurrent(usize),
    Scores,
    Transitions,
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WordEmbedding => f.write_str("words.embedding"),
            Self::CapitalsEmbedding => f.write_str("capitals.embedding"),
            Self::CharEmbedding => f.write_str("char_lstm.embedding"),
            Self::CharInput => f.write_str("char_lstm.input"),
            Self::CharBias => f.write_str("char_lstm.bias"),
            Self::CharRecurrent => f.write_str("char_lstm.recurrent"),
            Self::CnnEmbedding(cnn) => write!(f, "{cnn}.embedding"),
            Self::CnnFilters(cnn) => write!(f, "{cnn}.filters"),
            Self::CnnBias(cnn) => write!(f, "{cnn}.bias"),
            Self::Hits => f.write_str("gazetteer.hits"),
            Self::States => f.write_str("encoder.states"),
            Self::Encoder(layer, weight) => write!(f, "encoder.{}", weight.name(*layer)),
            Self::AttentionHidden => f.write_str("attention.hidden"),
            Self::AttentionOutput => f.write_str("attention.output"),
            Self::LayerWords(layer) => write!(f, "layers.{layer}.words"),
            Self::LayerContext(layer) => write!(f, "layers.{layer}.context"),
            Self::LayerBias(layer) => write!(f, "layers.{layer}.bias"),
            Self::LayerRecurrent(layer) => write!(f, "layers.{layer}.recurrent"),
            Self::Scores => f.write_str("crf.scores"),
            Self::Transitions => f.write_str("crf.transitions"),
        }
    }
}

/// What a matrix does, which decides how it starts out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A row for each symbol.
    Embedding,
    /// A row for each symbol that a CNN reads.
    CnnEmbedding,
    /// A row for each of the five word classes.
    WordCaseEmbedding,
    /// A plain linear map.
    Dense,
    /// One row.
    Bias,
    /// `[inputs, 8 hidden]`: the four gates of each direction.
    LstmInput,
    /// `[2 hidden, 4 hidden]`: a square for each direction and gate.
    LstmRecurrent,
    /// `[1, 8 hidden]`
    LstmBias,
    /// `[tags, tags]`
    Transitions,
}

/// The sizes of one network.
#[derive(Clone, Debug)]
pub struct Layout {
    /// The name and width of each word source, in the order of a word's vector. The
    /// capitalisation embedding follows them, and is outside the attention.
    pub sources: Vec<(String, usize)>,
    /// Every matrix, with its role and shape.
    pub parts: Vec<(Part, Role, [usize; 2])>,
}

impl Layout {
    /// The layout of the network that reads `featurizer`'s features and gives `tags`.
    pub fn new(featurizer: &Featurizer, tags: &TagSet) -> Self {
        let description = &featurizer.description;
        let mut sources: Vec<_> =
            featurizer.tables.iter().map(|table| (table.name().to_owned(), table.dimensions())).collect();
        let mut parts = Vec::new();
        if let Some(words) = &featurizer.words {
            sources.push(("words".to_owned(), description.words.learned_size));
            parts.push((Part::WordEmbedding, Role::Embedding, [words.size() + 1, description.words.learned_size]));
        }
        let chars = &description.char_lstm;
        if chars.hidden > 0 {
            sources.push(("chars".to_owned(), 2 * chars.hidden));
            parts.extend([
                (Part::CharEmbedding, Role::Embedding, [featurizer.alphabet.len() + 1, chars.embedding]),
                (Part::CharInput, Role::LstmInput, [chars.embedding, 8 * chars.hidden]),
                (Part::CharBias, Role::LstmBias, [1, 8 * chars.hidden]),
                (Part::CharRecurrent, Role::LstmRecurrent, [2 * chars.hidden, 4 * chars.hidden]),
            ]);
        }
        let cnn = &description.char_cnn;
        if cnn.filters > 0 {
            sources.push(("char-cnn".to_owned(), 2 * cnn.filters));
            let shapes = [[featurizer.alphabet.len(), cnn.embedding], [CharCase::COUNT, cnn.casing_embedding]];
            for (which, [symbols, embedding]) in Cnn::BOTH.into_iter().zip(shapes) {
                parts.extend([
                    (
                        Part::CnnEmbedding(which),
                        Role::CnnEmbedding,
                        [symbols + if which == Cnn::Chars { 2 } else { 1 }, embedding],
                    ),
                    (Part::CnnFilters(which), Role::Dense, [embedding, cnn.width * cnn.filters]),
                    (Part::CnnBias(which), Role::Bias, [1, cnn.filters]),
                ]);
            }
        }
        let width: usize = sources.iter().map(|source| source.1).sum();
        if description.combiner == Combiner::Attention {
            parts.push((Part::AttentionHidden, Role::Dense, [width, description.attention_size]));
            parts.push((Part::AttentionOutput, Role::Dense, [description.attention_size, sources.len()]));
        }
        if description.capitals_size > 0 {
            let (role, classes) = match description.capitals_classes {
                CapitalsClasses::Three => (Role::Embedding, Capitals::COUNT),
                CapitalsClasses::Five => (Role::WordCaseEmbedding, WordCase::COUNT),
            };
            parts.push((Part::CapitalsEmbedding, role, [classes, description.capitals_size]));
        }
        if let Some(gazetteer) = &featurizer.gazetteer {
            parts.push((Part::Hits, Role::LstmInput, [gazetteer.width(), 8 * description.hidden[0]]));
        }
        if let Some(encoder) = &featurizer.encoder {
            parts.push((
                Part::States,
                Role::LstmInput,
                [encoder.width(&description.encoder), 8 * description.hidden[0]],
            ));
        }
        let (mut lower, mut top) = (0, 0);
        for (layer, &hidden) in description.hidden.iter().enumerate() {
            parts.push((Part::LayerWords(layer), Role::LstmInput, [width + description.capitals_size, 8 * hidden]));
            if lower > 0 {
                parts.push((Part::LayerContext(layer), Role::LstmInput, [lower, 8 * hidden]));
            }
            parts.push((Part::LayerBias(layer), Role::LstmBias, [1, 8 * hidden]));
            parts.push((Part::LayerRecurrent(layer), Role::LstmRecurrent, [2 * hidden, 4 * hidden]));
            (lower, top) = (lower + 2 * hidden, 2 * hidden);
        }
        let scores = match description.crf {
            CrfScores::Unigram => tags.count(),
            CrfScores::Bigram => tags.count() * tags.count(),
        };
        parts.push((Part::Scores, Role::Dense, [top, scores]));
        parts.push((Part::Transitions, Role::Transitions, [tags.count(); 2]));
        Self { sources, parts }
    }

    /// The number of trained values.
    pub fn parameters(&self) -> usize {
        self.parts.iter().map(|(_, _, [rows, columns])| rows * columns).sum()
    }
}
