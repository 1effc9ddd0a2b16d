//! Names that overrule a model.

use std::path::Path;

use jerga_corpus::read::{Encoding, Lists, Name};
use jerga_corpus::{Label, Place};
use jerga_infer::Overrides;

use crate::Error;
use crate::error::Inner;

/// Names to tag always and names to tag never, for [`Tagger::with_name_lists`](crate::Tagger::with_name_lists).
///
/// A name matches whole words, also in hashtags and behind prefixes, whatever their accents. One in lower case matches in any case.
///
/// ```
/// let lists = jerga::NameLists::new().always("Miami Heat", "ORG")?.never("Shakira")?;
/// let tagger = jerga::Tagger::built_in().with_name_lists(&lists)?;
/// let entities = tagger.tag("con Shakira y los Miami Heat");
/// assert_eq!(entities.len(), 1);
/// assert_eq!((entities[0].range(), entities[0].label()), (18..28, "ORG"));
/// # Ok::<(), jerga::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct NameLists {
    always: Lists,
    never: Lists,
}

fn invalid(error: jerga_corpus::Error) -> Error {
    Error::new(Inner::NameList(error))
}

/// Adds a name to `lists`. Errors call the list `list_name`, and count its names as lines.
fn add(lists: &mut Lists, list_name: &str, text: &str, label: Option<&str>) -> Result<(), Error> {
    let place = Place::file(list_name).at(lists.0.len() + 1);
    let parsed = label.unwrap_or(list_name).parse::<Label>().map_err(|error| invalid(place.error(error)))?;
    lists.0.push(Name::new(text, parsed, label.is_some(), place).map_err(invalid)?);
    Ok(())
}

impl NameLists {
    /// Empty lists.
    pub fn new() -> Self {
        Self::default()
    }

    /// Always tags `name`, with `label` and a score of 1.
    pub fn always(mut self, name: &str, label: &str) -> Result<Self, Error> {
        add(&mut self.always, "always", name, Some(label))?;
        Ok(self)
    }

    /// Never tags `name`.
    pub fn never(mut self, name: &str) -> Result<Self, Error> {
        add(&mut self.never, "never", name, None)?;
        Ok(self)
    }

    /// Never tags `name` with `label`.
    pub fn never_as(mut self, name: &str, label: &str) -> Result<Self, Error> {
        add(&mut self.never, "never", name, Some(label))?;
        Ok(self)
    }

    /// Always tags the names in a file, or in a folder of files. A line is a name, a tab and a label; in a file that is
    /// named after a label, such as `PER.txt`, it may be a name alone.
    pub fn always_from(mut self, path: impl AsRef<Path>) -> Result<Self, Error> {
        self.always.0.extend(Lists::read(path.as_ref(), Encoding::default()).map_err(invalid)?.0);
        Ok(self)
    }

    /// Never tags the names in a file, or in a folder of files. A line is a name, and perhaps a tab and a label.
    pub fn never_from(mut self, path: impl AsRef<Path>) -> Result<Self, Error> {
        self.never.0.extend(Lists::read(path.as_ref(), Encoding::default()).map_err(invalid)?.0);
        Ok(self)
    }

    /// The lists, for a model with these `labels`.
    pub(crate) fn overrides(&self, labels: &[Label]) -> Result<Overrides, Error> {
        let overrides = Overrides::new(&self.always, &self.never).map_err(invalid)?;
        overrides.check_labels(labels).map_err(invalid)?;
        Ok(overrides)
    }
}
