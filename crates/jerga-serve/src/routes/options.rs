//! What a request may say of what is to be found.

use std::sync::Arc;

use jerga::Tagger;

use crate::refusal::Refusal;

/// What is not given is as the service was started.
pub(super) struct Options {
    pub(super) types: Option<Vec<String>>,
    pub(super) hashtags: Option<bool>,
    pub(super) handles: Option<bool>,
}

impl Options {
    /// `usual`, with these options.
    pub(super) fn tagger(self, usual: &Arc<Tagger>) -> Result<Arc<Tagger>, Refusal> {
        if let Self { types: None, hashtags: None, handles: None } = self {
            return Ok(usual.clone());
        }
        if self.types.as_ref().is_some_and(Vec::is_empty) {
            return Err(Refusal::Invalid("types: expected one or more".into()));
        }
        let tagger = Tagger::clone(usual).with_types(&self.types.unwrap_or_default());
        let tagger = tagger.map_err(|error| Refusal::Invalid(format!("types: {error}")))?;
        let tagger = self.hashtags.into_iter().fold(tagger, Tagger::with_hashtags);
        Ok(self.handles.into_iter().fold(tagger, Tagger::with_handles).into())
    }
}
