//! The rules that every format shares, and the warnings that they give.

use std::ops::Range;

use jerga_text::OffsetUnit;

use super::{Apostrophes, BlankTokens, Options, Unaccepted};
use crate::{Document, Error, Hint, Place, Tag, WarningKind, Warnings, count, quote, spreadsheet};

pub(crate) struct Context {
    pub(crate) file: Place,
    pub(crate) options: Options,
    pub(crate) warnings: Warnings,
    /// Whether any place for labels has been found.
    pub(crate) has_labels: bool,
    /// What offsets count in the tool that made the file.
    pub(crate) usual_unit: OffsetUnit,
    /// What they counted in the latest record that left no doubt.
    pub(crate) evident_unit: Option<OffsetUnit>,
    /// The first tag with no prefix. In a file that has prefixes, it is a typo.
    bare: Option<(String, Place)>,
    prefixed: bool,
}

impl Context {
    pub(crate) fn new(file: Place, options: Options) -> Self {
        Self {
            file,
            options,
            warnings: Warnings::default(),
            has_labels: false,
            usual_unit: OffsetUnit::Chars,
            evident_unit: None,
            bare: None,
            prefixed: false,
        }
    }

    pub(crate) fn wants_labels(&self) -> bool {
        self.options.labels.are_wanted()
    }

    /// Counts the record at `place` as one that has no post.
    pub(crate) fn pass_over(&mut self, place: &Place) {
        self.warnings.add(WarningKind::NotPost, "passed over", place.clone());
    }

    /// Notes that the label of the bytes `range` of `post` is unknown.
    pub(crate) fn mark_unknown(&mut self, post: &mut Document, range: Range<usize>, place: &Place) {
        post.unknown.push(range);
        self.warn_of_unknown(place);
    }

    fn warn_of_unknown(&mut self, place: &Place) {
        let action = "unknown in training and in tags, but no entity in scores and in spans";
        self.warnings.add(WarningKind::UnknownTag, action, place.clone());
    }

    /// The tag written as `cell` at `place`.
    pub(crate) fn tag(&mut self, cell: &str, place: &Place) -> Result<Tag, Error> {
        self.has_labels = true;
        if cell == "-" {
            self.warn_of_unknown(place);
            return Ok(Tag::Unknown);
        }
        let names = &self.options.numbered_tags;
        if let Ok(number) = cell.parse::<usize>() {
            return names.get(number).cloned().ok_or_else(|| match (names.len(), self.prefixed) {
                (0, true) => {
                    place.error(format!("expected a tag such as O (the letter) or B-PER, found the number {number}"))
                }
                (0, false) => place
                    .error(format!("the tag {number} is a number, and the file does not name it"))
                    .hint(Hint::ListTags),
                (given, _) => place
                    .error(format!("found the tag {number}, but the list of tags has only {}", count(given, "tag"))),
            });
        }
        let tag = cell.parse().map_err(|message| place.error(message))?;
        if Tag::has_prefix(cell) {
            self.prefixed = true;
        } else if tag != Tag::Outside {
            self.bare.get_or_insert_with(|| (cell.to_owned(), place.clone()));
        }
        match self.bare.take_if(|_| self.prefixed) {
            Some((bare, place)) => {
                Err(place.error(format!("the tag {} has no B- or I-, unlike the file's others", quote(&bare))))
            }
            None => Ok(tag),
        }
    }

    /// The token written as `cell` at `place`, unless it is to be left out.
    pub(crate) fn token(&mut self, cell: String, place: &Place) -> Result<Option<String>, Error> {
        if !super::text::is_blank(&cell) {
            return Ok(Some(cell));
        }
        let (token, action) = match self.options.blank_tokens {
            BlankTokens::Keep => (Some(" ".to_owned()), "a space was taken as the token"),
            BlankTokens::Skip => (None, "left out"),
            BlankTokens::Error => {
                return Err(place.error("the token is blank").hint(Hint::ChangeRule(WarningKind::BlankToken)));
            }
        };
        self.warnings.add(WarningKind::BlankToken, action, place.clone());
        Ok(token)
    }

    /// A post of `words`, in the given `text` if they spell it.
    pub(crate) fn spell(&mut self, text: Option<&str>, words: &[String], place: Place) -> Document {
        text.and_then(|text| Document::from_text_and_words(text, words, place.clone())).unwrap_or_else(|| {
            if text.is_some() {
                self.warnings.add(WarningKind::TextDiffers, "the tokens were read, and not the text", place.clone());
            }
            Document::from_words(words, place)
        })
    }

    /// A CSV cell without the apostrophe that guards it from spreadsheets.
    pub(crate) fn unguard<'a>(&mut self, cell: &'a str, place: &Place) -> &'a str {
        let bare = spreadsheet::unguard(cell).filter(|_| self.options.apostrophes == Apostrophes::Remove);
        bare.inspect(|_| self.warnings.add(WarningKind::Guarded, "the apostrophe was removed", place.clone()))
            .unwrap_or(cell)
    }

    /// Whether to read the record at `place`, which was not accepted, for the reason given.
    pub(crate) fn keeps_unaccepted(&mut self, reason: &str, place: &Place) -> Result<bool, Error> {
        let (keep, action) = match self.options.unaccepted {
            Unaccepted::Skip => (false, "left out"),
            Unaccepted::Keep => (true, "kept"),
            Unaccepted::Error => return Err(place.error(reason).hint(Hint::ChangeRule(WarningKind::Unaccepted))),
        };
        self.warnings.add(WarningKind::Unaccepted, action, place.clone());
        Ok(keep)
    }
}
