//! The word sources: the inputs that a network can have for each token.
//!
//! A source is a file here with its settings, parameters, features and forward pass, and a line in `register!` below.
//! Its counterpart for training is the file of the same name in `jerga-train`.

pub mod capitals;
pub mod char_cnn;
pub mod char_lstm;
pub mod encoder_states;
pub mod name_lists;
pub mod words;

use jerga_kernels::{Packing, Precision};
use serde::{Deserialize, Serialize};

use crate::{Block, Featurizer, InvalidSetting, Member, Parameter, ParameterSpec, Rows};

/// Where a source's output enters the network.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Placement {
    /// In the word's vector, under the attention.
    Attended,
    /// In the word's vector, after the attention.
    Unattended,
    /// In the first BiLSTM layer's gates. It may depend on the word's neighbours, so tagging does not cache it.
    Context,
}

/// A source, as its settings in a recipe.
pub trait Source {
    /// Its keys as TOML under `[model]`, each with its default. A new source must be off by default.
    fn defaults() -> &'static str
    where
        Self: Sized;

    /// Names the first setting that is out of range.
    fn validate(&self) -> Result<(), InvalidSetting>;

    /// See [`Placement`].
    fn placement(&self) -> Placement;

    /// Whether the network has it. The methods below are called only if so.
    fn is_enabled(&self, featurizer: &Featurizer) -> bool;

    /// Its matrices.
    fn parameters(&self, featurizer: &Featurizer) -> Vec<ParameterSpec>;

    /// The columns that it adds to a word's vector.
    fn blocks(&self, featurizer: &Featurizer) -> Vec<Block>;

    /// Its forward pass for tagging, with the weights of `member`.
    fn forward(&self, member: &Member, precision: Precision) -> Forward;

    /// The name of its block, if that is always the same. No table of word vectors may take it.
    fn block_name(&self) -> Option<&'static str> {
        None
    }

    /// Whether it reads a word's spelling, so that corpora in different languages can share its weights.
    fn reads_characters(&self) -> bool {
        false
    }
}

/// Gives a row for each word form.
pub type WordForward = Box<dyn Fn(&[&str]) -> Rows + Send + Sync>;

/// Gives a row for each row of a packing, which is the layout of the posts.
pub type ContextFeatures = Box<dyn Fn(&[Vec<&str>], &Packing) -> Rows + Send + Sync>;

/// The forward pass of a source whose placement is [`Placement::Context`].
pub struct ContextForward {
    /// Computes its features.
    pub features: ContextFeatures,
    /// The matrix from those to the first layer's gates.
    pub weights: Parameter,
    /// Equal for members of an ensemble whose features are the same, so that they are computed once.
    pub features_key: u128,
}

/// A source that is ready to tag.
pub enum Forward {
    /// One that is a part of the word's vector.
    Word(WordForward),
    /// One that reads the word's context.
    Context(ContextForward),
}

/// Makes [`Sources`], with a field for each source, and the macro `each_source!`.
macro_rules! register {
    ($($(#[$attribute:meta])* $key:ident: $settings:ty,)+) => {
        /// The settings of every source, under their keys in a recipe.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[allow(missing_docs)]
        pub struct Sources {
            $($(#[$attribute])* pub $key: $settings,)+
        }

        impl Sources {
            pub(crate) fn defaults() -> Vec<&'static str> {
                vec![$(<$settings>::defaults()),+]
            }
        }

        /// `each_source!(sources, dyn Trait)` lists the fields of `sources` as that trait. A source that does not
        /// implement it is a compile error.
        #[macro_export]
        macro_rules! each_source {
            ($sources:expr, $interface:ty) => { vec![$(&$sources.$key as &$interface),+] };
        }
    };
}

// In the order of a word's vector.
register! {
    words: words::Words,
    char_lstm: char_lstm::CharLstm,
    char_cnn: char_cnn::CharCnn,
    #[serde(flatten)] capitals: capitals::Capitals,
    #[serde(skip)] name_lists: name_lists::NameLists,
    encoder: encoder_states::EncoderStates,
}

impl Sources {
    /// Every source, enabled or not.
    pub fn all(&self) -> Vec<&dyn Source> {
        each_source!(self, dyn Source)
    }
}

impl Featurizer {
    /// The network's sources that have this `placement`.
    pub fn sources(&self, placement: Placement) -> impl Iterator<Item = &dyn Source> {
        let all = self.description.sources.all().into_iter();
        all.filter(move |source| source.placement() == placement && source.is_enabled(self))
    }
}
