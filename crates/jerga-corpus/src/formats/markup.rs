//! A post a line, with each name marked as `[Rocket League](PRODUCT)`.

use std::sync::LazyLock;

use regex::Regex;

use super::{Format, InputFormat, Open};
use crate::read::text::{Text, is_blank};
use crate::read::{Context, PostReader};
use crate::{Document, Error, Place, Span, quote};

pub(super) const FORMAT: Format = Format {
    inputs: &[InputFormat {
        resembles: |head| head.options.labels.are_wanted() && has_markup(head.text),
        ..InputFormat::new(
            "markup",
            "A post a line, with names marked as in [Rocket League](PRODUCT).",
            Open::Text(|text, _| Ok(Box::new(Lines(text)))),
        )
    }],
    outputs: &[],
};

/// A label has no dot, colon or slash, so a link in Markdown is not one.
static NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\[([^\[\]\n]+)\]\((\p{L}[\w -]*)\)").expect("the pattern is valid"));
/// The end of a name whose brackets do not pair up.
static BROKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\]\(\p{L}[\w-]*(\)|\s|$)|\] \([A-Z_]{2,}\)").expect("the pattern is valid"));

pub(crate) fn has_markup(text: &str) -> bool {
    NAME.is_match(text)
}

/// The post that `marked` stands for.
pub(crate) fn post(marked: &str, place: Place) -> Result<Document, Error> {
    let mut text = String::new();
    let mut spans = Vec::new();
    let mut copied = 0;
    for found in NAME.captures_iter(marked) {
        let whole = found.get_match();
        text.push_str(&marked[copied..whole.start()]);
        let label = found[2].parse().map_err(|error| place.error(error))?;
        spans.extend(Span::new(text.len()..text.len() + found[1].len(), label));
        text.push_str(&found[1]);
        copied = whole.end();
    }
    text.push_str(&marked[copied..]);
    if let Some(broken) = BROKEN.find(&text) {
        let error = place.error(format!("a name is not marked whole, at {}", quote(&text[broken.start()..])));
        return Err(error.hint("mark a name as [Rocket League](PRODUCT), with no brackets in it and no space after ]"));
    }
    Ok(Document::new(text, place).with_spans(spans))
}

struct Lines(Text);

impl PostReader for Lines {
    fn next(&mut self, context: &mut Context) -> Result<Option<Document>, Error> {
        context.has_labels = true;
        while let Some(line) = self.0.next_line()? {
            if !is_blank(&line.text) {
                return post(&line.text, context.file.at(line.number)).map(Some);
            }
        }
        Ok(None)
    }
}
