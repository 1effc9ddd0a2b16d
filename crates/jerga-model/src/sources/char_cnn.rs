//! Two CNNs with max-pooling: one over a word's characters, and one over their casing.

use jerga_kernels::convolution::Convolution;
use jerga_kernels::{PackedMatrix, Precision};
use jerga_text::CharCase;
use serde::{Deserialize, Serialize};

use super::{Forward, Placement, Source};
use crate::{Block, Featurizer, Init, InvalidSetting, Member, Parameter, ParameterSpec, Rows};

const BLOCK: &str = "char-cnn";

/// One of the two CNNs.
pub struct Cnn {
    /// A row for each symbol. The last is the padding's.
    pub embedding: Parameter,
    /// `[embedding, width × filters]`
    pub filters: Parameter,
    /// `[1, filters]`
    pub bias: Parameter,
    symbol: fn(&Featurizer, char) -> u32,
    padding: fn(&Featurizer) -> usize,
}

/// The CNN over characters.
pub const CHARS: Cnn = Cnn {
    embedding: Parameter::word(6, "char_cnn.embedding"),
    filters: Parameter::word(8, "char_cnn.filters"),
    bias: Parameter::word(10, "char_cnn.bias"),
    symbol: Featurizer::char_row,
    padding: |featurizer| featurizer.alphabet.len() + 1,
};

/// The CNN over their classes.
pub const CASING: Cnn = Cnn {
    embedding: Parameter::word(7, "casing_cnn.embedding"),
    filters: Parameter::word(9, "casing_cnn.filters"),
    bias: Parameter::word(11, "casing_cnn.bias"),
    symbol: |_, c| CharCase::of(c) as u32,
    padding: |_| CharCase::COUNT,
};

/// `[model.char_cnn]`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct CharCnn {
    pub embedding: usize,
    pub casing_embedding: usize,
    pub filters: usize,
    pub width: usize,
    pub max_length: usize,
}

impl Source for CharCnn {
    fn defaults() -> &'static str {
        "
[model.char_cnn]            # one CNN reads a word's characters, and another their casing
embedding = 15
casing_embedding = 5
filters = 0                 # in each CNN; 0 turns them off
width = 3                   # the characters under a filter
max_length = 20             # a word is padded on both sides, or cut, to this length
"
    }

    fn validate(&self) -> Result<(), InvalidSetting> {
        InvalidSetting::check_range("model.char_cnn.embedding", self.embedding, 1..=1024)?;
        InvalidSetting::check_range("model.char_cnn.casing_embedding", self.casing_embedding, 1..=1024)?;
        InvalidSetting::check_range("model.char_cnn.filters", self.filters, 0..=1024)?;
        InvalidSetting::check_range("model.char_cnn.width", self.width, 1..=16)?;
        InvalidSetting::check_range("model.char_cnn.max_length", self.max_length, 1..=256)
    }

    fn placement(&self) -> Placement {
        Placement::Attended
    }

    fn is_enabled(&self, _: &Featurizer) -> bool {
        self.filters > 0
    }

    fn parameters(&self, featurizer: &Featurizer) -> Vec<ParameterSpec> {
        let of_one = |(cnn, embedding): (Cnn, usize)| {
            [
                cnn.embedding.spec(Init::Uniform(0.5), [(cnn.padding)(featurizer) + 1, embedding]),
                cnn.filters.spec(Init::Xavier, [embedding, self.width * self.filters]),
                cnn.bias.spec(Init::Zeros, [1, self.filters]),
            ]
        };
        [(CHARS, self.embedding), (CASING, self.casing_embedding)].into_iter().flat_map(of_one).collect()
    }

    fn blocks(&self, _: &Featurizer) -> Vec<Block> {
        vec![Block { name: BLOCK.into(), width: 2 * self.filters, is_frozen: false }]
    }

    fn forward(&self, member: &Member, _: Precision) -> Forward {
        let cnns = [CHARS, CASING].map(|cnn| {
            let filters = PackedMatrix::new(member.matrix(cnn.filters).matrix());
            let contributions = filters.apply(member.matrix(cnn.embedding).matrix(), None);
            let bias = member.matrix(cnn.bias).values;
            let settings = self.clone();
            let featurizer = member.featurizer().clone();
            move |forms: &[&str]| {
                let length = settings.padded_length();
                let convolution =
                    Convolution { contributions: &contributions, bias: &bias, width: settings.width, length };
                let (values, _) = convolution.pool(&settings.symbols(&cnn, &featurizer, forms));
                Rows { values, width: settings.filters }
            }
        });
        Forward::Word(Box::new(move |forms| Rows::concat(&cnns.each_ref().map(|cnn| cnn(forms)))))
    }

    fn block_name(&self) -> Option<&'static str> {
        Some(BLOCK)
    }

    fn reads_characters(&self) -> bool {
        true
    }
}

impl CharCnn {
    /// The length of a padded word, which a filter must fit in.
    pub fn padded_length(&self) -> usize {
        self.max_length.max(self.width)
    }

    /// `[forms, padded length]`: what `cnn` reads of each of `forms`.
    pub fn symbols(&self, cnn: &Cnn, featurizer: &Featurizer, forms: &[&str]) -> Vec<u32> {
        self.pad(forms, |c| (cnn.symbol)(featurizer, c), (cnn.padding)(featurizer) as u32)
    }

    /// Each form's first characters, in the middle of their padding. An odd amount has more on the right.
    fn pad(&self, forms: &[&str], symbol: impl Fn(char) -> u32, padding: u32) -> Vec<u32> {
        let mut symbols = Vec::with_capacity(forms.len() * self.padded_length());
        for form in forms {
            let start = symbols.len();
            let chars = form.chars().take(self.max_length);
            symbols.resize(start + (self.padded_length() - chars.clone().count()) / 2, padding);
            symbols.extend(chars.map(&symbol));
            symbols.resize(start + self.padded_length(), padding);
        }
        symbols
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_padded_on_both_sides_or_cut() {
        let settings = CharCnn { embedding: 1, casing_embedding: 1, filters: 1, width: 3, max_length: 5 };
        let padded = settings.pad(&["Ab", "a-1", "ABCDEfg"], |c| CharCase::of(c) as u32, CharCase::COUNT as u32);
        assert_eq!(padded, [5, 0, 1, 5, 5, 5, 1, 2, 3, 5, 0, 0, 0, 0, 0]);
    }
}
