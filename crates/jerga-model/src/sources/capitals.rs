//! An embedding of a word's capitalisation.

use jerga_kernels::Precision;
use jerga_text::WordCase;
use serde::{Deserialize, Serialize};

use super::{Forward, Placement, Source};
use crate::{Block, Featurizer, Init, InvalidSetting, Member, Parameter, ParameterSpec};

/// A row for each class.
pub const EMBEDDING: Parameter = Parameter::word(1, "capitals.embedding");

/// The classes that words are put in.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Classes {
    /// See [`jerga_text::Capitals`].
    Three,
    /// See [`WordCase`].
    Five,
}

/// `model.capitals_size` and `model.capitals_classes`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Capitals {
    #[serde(rename = "capitals_size")]
    pub size: usize,
    #[serde(rename = "capitals_classes")]
    pub classes: Classes,
}

impl Source for Capitals {
    fn defaults() -> &'static str {
        r#"capitals_size = 8           # 0 turns the capitalisation embedding off
capitals_classes = "three"  # "three", or "five", which tells mixed case and no case from lower case
"#
    }

    fn validate(&self) -> Result<(), InvalidSetting> {
        InvalidSetting::check_range("model.capitals_size", self.size, 0..=1024)
    }

    fn placement(&self) -> Placement {
        Placement::Unattended
    }

    fn is_enabled(&self, _: &Featurizer) -> bool {
        self.size > 0
    }

    fn parameters(&self, _: &Featurizer) -> Vec<ParameterSpec> {
        vec![match self.classes {
            Classes::Three => EMBEDDING.spec(Init::Embedding, [jerga_text::Capitals::COUNT, self.size]),
            Classes::Five => EMBEDDING.spec(Init::Normal, [WordCase::COUNT, self.size]),
        }]
    }

    fn blocks(&self, _: &Featurizer) -> Vec<Block> {
        vec![Block { name: "capitals".into(), width: self.size, is_frozen: false }]
    }

    fn forward(&self, member: &Member, _: Precision) -> Forward {
        let settings = self.clone();
        let embedding = member.matrix(EMBEDDING);
        Forward::Word(Box::new(move |forms| embedding.select(&settings.classes_of(forms))))
    }
}

impl Capitals {
    /// The class of each of `forms`.
    pub fn classes_of(&self, forms: &[&str]) -> Vec<u32> {
        let class = |form: &&str| match self.classes {
            Classes::Three => jerga_text::Capitals::of(form) as u32,
            Classes::Five => WordCase::of(form) as u32,
        };
        forms.iter().map(class).collect()
    }
}
