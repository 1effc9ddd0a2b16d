//! Files with a post a line: plain, or in spaCy's `token|tag` layout.

use super::text::{Text, is_blank};
use super::{Context, Source};
use crate::{Document, Error, Tag, quote};

pub(super) struct Plain(pub(super) Text);

impl Source for Plain {
    fn next(&mut self, context: &mut Context) -> Result<Option<Document>, Error> {
        Ok(self.0.next_line()?.map(|line| Document::new(line.text, context.file.at(line.number))))
    }
}

pub(super) struct Iob(pub(super) Text);

pub(super) fn is_iob(line: &str) -> bool {
    line.split_ascii_whitespace().all(|item| item.rsplit_once('|').is_some_and(|(_, tag)| Tag::is_evident(tag)))
}

impl Source for Iob {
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
        let (mut words, mut tags) = (Vec::new(), Vec::new());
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
