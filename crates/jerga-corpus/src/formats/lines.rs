//! Plain text with a post a line.

use super::{Format, InputFormat, Open};
use crate::original::Original;
use crate::read::text::Text;
use crate::read::{Context, Labels, PostReader};
use crate::{Document, Error, Hint};

pub(super) const FORMAT: Format = Format { inputs: &[INPUT], outputs: &[] };

/// A post a line.
pub const INPUT: InputFormat =
    InputFormat { aliases: &["text", "txt"], ..InputFormat::new("lines", "A post a line.", Open::Text(open)) };

fn open(text: Text, context: &mut Context) -> Result<Box<dyn PostReader>, Error> {
    if context.options.labels == Labels::Required {
        return Err(context.file.error("a post a line has no labels").hint(Hint::ReadAsColumns).fatal());
    }
    // Nobody expects labels here, so their absence gets no warning.
    context.has_labels = true;
    Ok(Box::new(Lines(text)))
}

struct Lines(Text);

impl PostReader for Lines {
    fn next(&mut self, context: &mut Context) -> Result<Option<Document>, Error> {
        let original = context.options.keep_lines.then(|| Original::Line.into());
        let post = self.0.next_line()?.map(|line| Document::new(line.text, context.file.at(line.number)));
        Ok(post.map(|post| Document { original, ..post }))
    }
}
