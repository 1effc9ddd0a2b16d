//! A BiLSTM over a word's characters, with max-pooling.

use jerga_kernels::lstm::EmbeddedBiLstm;
use jerga_kernels::{PackedMatrix, Packing, Precision};
use serde::{Deserialize, Serialize};

use super::{Forward, Placement, Source};
use crate::{Block, Featurizer, Init, InvalidSetting, Member, Parameter, ParameterSpec, Rows};

/// A row for each character.
pub const EMBEDDING: Parameter = Parameter::word(2, "char_lstm.embedding");
/// From a character's embedding to the gates.
pub const INPUT: Parameter = Parameter::word(3, "char_lstm.input");
/// The gates' bias.
pub const BIAS: Parameter = Parameter::word(4, "char_lstm.bias");
/// From the last state to the gates.
pub const RECURRENT: Parameter = Parameter::word(5, "char_lstm.recurrent");

const BLOCK: &str = "chars";

/// `[model.char_lstm]`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct CharLstm {
    pub embedding: usize,
    pub hidden: usize,
    pub max_length: usize,
}

/// Words as sequences of characters.
pub struct Spellings {
    /// Their layout.
    pub packing: Packing,
    /// The embedding of each of its rows.
    pub symbols: Vec<u32>,
}

impl Source for CharLstm {
    fn defaults() -> &'static str {
        "
[model.char_lstm]
embedding = 32
hidden = 32                 # for one direction; 0 turns the character BiLSTM off
max_length = 32             # a longer word is seen as its first and last characters
"
    }

    fn validate(&self) -> Result<(), InvalidSetting> {
        InvalidSetting::check_range("model.char_lstm.embedding", self.embedding, 1..=1024)?;
        InvalidSetting::check_range("model.char_lstm.hidden", self.hidden, 0..=1024)?;
        InvalidSetting::check_range("model.char_lstm.max_length", self.max_length, 1..=256)
    }

    fn placement(&self) -> Placement {
        Placement::Attended
    }

    fn is_enabled(&self, _: &Featurizer) -> bool {
        self.hidden > 0
    }

    fn parameters(&self, featurizer: &Featurizer) -> Vec<ParameterSpec> {
        vec![
            EMBEDDING.spec(Init::Embedding, [featurizer.alphabet.len() + 1, self.embedding]),
            INPUT.spec(Init::LstmInput, [self.embedding, 8 * self.hidden]),
            BIAS.spec(Init::LstmBias, [1, 8 * self.hidden]),
            RECURRENT.spec(Init::LstmRecurrent, [2 * self.hidden, 4 * self.hidden]),
        ]
    }

    fn blocks(&self, _: &Featurizer) -> Vec<Block> {
        vec![Block { name: BLOCK.into(), width: 2 * self.hidden, is_frozen: false }]
    }

    fn forward(&self, member: &Member, precision: Precision) -> Forward {
        let input = PackedMatrix::new(member.matrix(INPUT).matrix());
        let gate_inputs = input.apply(member.matrix(EMBEDDING).matrix(), Some(&member.matrix(BIAS).values));
        let lstm = EmbeddedBiLstm::new(gate_inputs, &member.matrix(RECURRENT).values, self.hidden, precision);
        let settings = self.clone();
        let featurizer = member.featurizer().clone();
        Forward::Word(Box::new(move |forms| {
            let Spellings { packing, symbols } = settings.spellings(&featurizer, forms);
            let width = 2 * settings.hidden;
            Rows { values: packing.max_pool(&lstm.states(&packing, &symbols), width), width }
        }))
    }

    fn block_name(&self) -> Option<&'static str> {
        Some(BLOCK)
    }

    fn reads_characters(&self) -> bool {
        true
    }
}

impl CharLstm {
    /// The characters that it reads of `forms`.
    pub fn spellings(&self, featurizer: &Featurizer, forms: &[&str]) -> Spellings {
        let words: Vec<Vec<char>> = forms.iter().map(|form| self.first_and_last_chars(form)).collect();
        let packing = Packing::new(words.iter().map(Vec::len).collect());
        let symbols = packing.pack(words.iter().flatten().map(|&c| featurizer.char_row(c)));
        Spellings { packing, symbols }
    }

    fn first_and_last_chars(&self, form: &str) -> Vec<char> {
        let mut rest = form.chars();
        let mut chars: Vec<char> = rest.by_ref().take(self.max_length.div_ceil(2)).collect();
        let head = chars.len();
        chars.extend(rest.rev().take(self.max_length / 2));
        chars[head..].reverse();
        chars
    }
}
