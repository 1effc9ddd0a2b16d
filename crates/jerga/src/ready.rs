//! The models that come with jerga.

use std::path::Path;

/// The model file of [`ReadyModel::BuiltIn`].
pub static BUILT_IN_MODEL: &[u8] = include_bytes!("../built-in.jerga");

/// A model that needs no training. A later release may have a better one, with the same name and labels.
///
/// Wherever a model file is named, the [name](Self::name) of one of these works too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReadyModel {
    /// The default. It is fast, and needs no network.
    BuiltIn,
    /// The more accurate one, for about a hundred languages. Its encoder is downloaded when it is first loaded.
    Multilingual,
}

impl ReadyModel {
    /// The one that `path` names, unless there is a file of that name.
    pub fn named(path: impl AsRef<Path>) -> Option<Self> {
        let path = path.as_ref();
        let named = [Self::BuiltIn, Self::Multilingual].into_iter().find(|model| path.as_os_str() == model.name());
        named.filter(|_| !path.is_file())
    }

    /// `built-in` or `multilingual`.
    pub fn name(self) -> &'static str {
        match self {
            Self::BuiltIn => "built-in",
            Self::Multilingual => "multilingual",
        }
    }

    /// What it is for, in a few sentences.
    pub fn purpose(self) -> &'static str {
        match self {
            Self::BuiltIn => {
                "Tagging many posts fast, with no network. It knows English, Spanish, Portuguese, French, Italian, \
                 German, Dutch, Turkish, Indonesian, Arabic, Persian, romanised Hindi, and their mixtures."
            }
            Self::Multilingual => {
                "The best results with no labels, in any of about a hundred languages, and the start for a model of \
                 your own. It downloads 1.1 GB once, and is hundreds of times slower than the built-in model."
            }
        }
    }

    /// Its model file.
    pub fn bytes(self) -> &'static [u8] {
        match self {
            Self::BuiltIn => BUILT_IN_MODEL,
            Self::Multilingual => jerga_multilingual::MODEL,
        }
    }
}
