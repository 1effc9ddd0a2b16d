//! Reads posts from files, as streams. This module has what the [formats](crate::formats) share.

mod binary;
pub(crate) mod by_name;
mod context;
pub(crate) mod detect;
pub(crate) mod json;
mod lists;
mod not_posts;
mod offset_unit;
mod options;
pub(crate) mod python;
pub(crate) mod raw_spans;
pub(crate) mod table;
pub(crate) mod text;

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub(crate) use self::context::Context;
pub use self::lists::{Lists, Name, Rows};
pub use self::options::*;
use self::text::Text;
use crate::formats::Open;
use crate::{Choice, Document, Error, Hint, InputLines, Place, Scheme, WarningKind, Warnings};

/// One format's reader.
pub(crate) trait PostReader: Send {
    /// The next post. After an error that is not fatal, the one after it.
    fn next(&mut self, context: &mut Context) -> Result<Option<Document>, Error>;

    /// The lines of a table that no post has claimed.
    fn leftover(&mut self) -> Option<InputLines> {
        None
    }
}

/// A file's posts, in order. An error stands in for a post, and a fatal one ends the file.
pub struct Reader {
    inner: Box<dyn PostReader>,
    context: Context,
    /// For each scheme, the entities whose tags it does not allow.
    invalid: Vec<(Scheme, Warnings)>,
    posts: usize,
    /// Whether the file is empty, or has given a post or an error.
    is_accounted_for: bool,
    ended: bool,
}

/// What is known of a file once it has been read.
#[derive(Debug)]
pub struct Summary {
    /// The file.
    pub file: Place,
    /// The scheme that its tags are in.
    pub scheme: Scheme,
    /// What was repaired or left out.
    pub warnings: Warnings,
    /// With [`Options::keep_lines`], a table's lines after its last post.
    pub leftover: Option<InputLines>,
}

impl Reader {
    /// Opens a file or a brat folder. The path `-` is standard input.
    pub fn open(path: &Path, options: &Options) -> Result<Self, Error> {
        if path == Path::new("-") {
            return Self::new(std::io::stdin(), text::STDIN, options);
        }
        let mut context = Context::new(Place::path(path), options.clone());
        let inner = match detect::by_path(path, options).map(|format| format.open) {
            Some(Open::Folder(open)) => open(path, &mut context)?,
            Some(Open::File(_, open)) => {
                open(File::open(path).map_err(|error| context.file.error(error).fatal())?, &mut context)?
            }
            _ => return Self::from_text(Text::open(path, options.encoding)?, options),
        };
        Ok(Self::of(inner, context))
    }

    /// Reads `input` as a file called `name`.
    pub fn new(input: impl Read + Send + 'static, name: &str, options: &Options) -> Result<Self, Error> {
        Self::from_text(Text::new(input, Place::file(name), options.encoding)?, options)
    }

    fn from_text(mut text: Text, options: &Options) -> Result<Self, Error> {
        let mut context = Context::new(text.file.clone(), options.clone());
        let is_empty = text.seems_empty()?;
        let format = detect::by_content(&mut text, options)?;
        match format.open {
            Open::Text(open) => Ok(Self { is_accounted_for: is_empty, ..Self::of(open(text, &mut context)?, context) }),
            Open::File(..) => Err(text.file.error(format!("{} is read from a file", format.name)).fatal()),
            Open::Folder(_) => Err(text.file.error(format!("{} is read from a folder", format.name)).fatal()),
        }
    }

    fn of(inner: Box<dyn PostReader>, context: Context) -> Self {
        let invalid = Scheme::ALL.iter().map(|choice| (choice.0, Warnings::default())).collect();
        Self { inner, context, invalid, posts: 0, is_accounted_for: false, ended: false }
    }

    /// Ends the reading.
    pub fn finish(mut self) -> Result<Summary, Error> {
        if self.ended && !self.is_accounted_for {
            let causes: String =
                self.context.warnings.iter().map(|warning| format!("; {}", warning.summary())).collect();
            return Err(self.context.file.error(format!("this file is not empty, but has no post{causes}")).fatal());
        }
        // One stray `B-` shows that a file is not IO or IOB1, however many `I-` start entities.
        let possible = |(scheme, invalid): &(Scheme, Warnings)| {
            !matches!(scheme, Scheme::Io | Scheme::Iob1) || invalid.total() == 0
        };
        let (scheme, invalid) =
            self.invalid.into_iter().filter(possible).min_by_key(|(_, invalid)| invalid.total()).unwrap_or_default();
        if let Some(warning) = invalid.iter().next().filter(|_| self.context.options.invalid_tags == InvalidTags::Error)
        {
            let error =
                warning.places[0].error(format!("this entity's tags are not valid {}", scheme.name().to_uppercase()));
            return Err(error.hint(Hint::ChangeRule(WarningKind::InvalidTags)));
        }
        let Context { file, mut warnings, has_labels, options, .. } = self.context;
        if !has_labels && self.posts > 0 && options.labels == Labels::Optional {
            warnings.add(WarningKind::NoLabels, "only its text was read", file.clone());
        }
        warnings.merge(invalid);
        Ok(Summary { file, scheme, warnings, leftover: self.inner.leftover() })
    }

    /// All the posts, or the first error.
    pub fn read_all(mut self) -> Result<(Vec<Document>, Summary), Error> {
        let documents = self.by_ref().collect::<Result<_, _>>()?;
        Ok((documents, self.finish()?))
    }

    fn receive(&mut self, mut document: Document) -> Document {
        for (scheme, invalid) in &mut self.invalid {
            for span in document.invalid_spans(*scheme) {
                invalid.add(WarningKind::InvalidTags, "read as conlleval does", document.place_of(span.range().start));
            }
        }
        self.posts += 1;
        document.rename(&self.context.options.map);
        document
    }
}

impl Iterator for Reader {
    type Item = Result<Document, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ended {
            return None;
        }
        let next = self.inner.next(&mut self.context).transpose();
        self.ended = next.as_ref().is_none_or(|next| next.as_ref().is_err_and(|error| error.fatal));
        self.is_accounted_for |= next.is_some();
        Some(next?.map(|document| self.receive(document)))
    }
}
