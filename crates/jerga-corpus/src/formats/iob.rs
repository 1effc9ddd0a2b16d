//! spaCy's layout with a post a line: `token|tag token|tag`.

use super::{Format, InputFormat, Open};
use crate::read::text::{Text, is_blank};
use crate::read::{Context, PostReader};
use crate::{Document, Error, Tag, quote};

pub(super) const FORMAT: Format = Format {
    inputs: &[InputFormat {
        resembles: |head| head.often(is_iob),
        ..InputFormat::new("iob", "A post a line, as `token|tag token|tag`.", Open::Text(open))
    }],
    outputs: &[],
};

fn is_iob(line: &str) -> bool {
    line.split_ascii_whitespace().all(|item| item.rsplit_once('|').is_some_and(|(_, tag)| Tag::is_evident(tag)))
}

fn open(text: Text, _: &mut Context) -> Result<Box<dyn PostReader>, Error> {
    Ok(Box::new(Iob(text)))
}

struct Iob(Text);

impl PostReader for Iob {
    fn next(&mut self, context: &mut Context) -> Result<Option<Document>, Error> {
        let line = loop {
            match self.0.next_line()? {
                Some(line) if is_blank(&line.text) => {}
                Some(line) => break line,
                None => return Ok(None),
            }
        };
        let place = context.file.at(line.number);
        // A token may hold bars of its own, so the item with the fewest tells the layout.
        let bars =
            line.text.split_ascii_whitespace().map(|item| item.matches('|').count()).min().unwrap_or(0).clamp(1, 2);
        let mut words = Vec::new();
        let mut tags = Vec::new();
        for item in line.text.split_ascii_whitespace() {
            let parts: Vec<&str> = item.rsplitn(bars + 1, '|').collect();
            let (&[tag, word] | &[tag, _, word]) = &parts[..] else {
                return Err(place.error(format!("expected token|tag, found {}", quote(item))));
            };
            if let Some(word) = context.token(word.to_owned(), &place)? {
                words.push(word);
                tags.extend(context.wants_labels().then(|| context.tag(tag, &place)).transpose()?);
            }
        }
        let mut document = Document::from_words(&words, place);
        document.set_tags(tags);
        Ok(Some(document))
    }
}
