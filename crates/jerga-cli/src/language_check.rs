//! Warns when the built-in model is given posts that it cannot read.

use std::path::Path;

use jerga::ReadyModel;
use jerga_infer::{Familiarity, Predictor};

use crate::terminal;

/// It warns once: when it has seen enough posts, or else when it is dropped.
pub(crate) struct LanguageCheck(Option<Familiarity>);

impl LanguageCheck {
    /// For `predictor`, which has the model that the user named. Any but the built-in model gets no warning.
    pub(crate) fn new(model: Option<&Path>, predictor: &Predictor) -> Self {
        let is_built_in = model.is_none_or(|model| ReadyModel::named(model) == Some(ReadyModel::BuiltIn));
        Self(is_built_in.then(|| Familiarity::new(predictor)))
    }

    pub(crate) fn add(&mut self, text: &str) {
        let Some(familiarity) = &mut self.0 else { return };
        familiarity.add(text);
        if familiarity.is_settled() {
            self.warn();
        }
    }

    fn warn(&mut self) {
        if let Some(fraction) = self.0.take().and_then(|familiarity| familiarity.unfamiliar()) {
            terminal::warn(format_args!(
                "about {:.0}% of the posts are in a language or a script that the built-in model did not learn; \
                 pass --model multilingual",
                100.0 * fraction
            ));
        }
    }
}

impl Drop for LanguageCheck {
    fn drop(&mut self) {
        self.warn();
    }
}
