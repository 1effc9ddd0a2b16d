//! Spans as annotation tools save them, and their check against the text.

use std::ops::Range;

use jerga_text::{OffsetMap, OffsetUnit};

use super::{Context, Discontinuous, offset_unit};
use crate::{Error, Hint, Label, Place, Span, Tag, WarningKind, quote};

/// A span as written.
pub(crate) struct RawSpan {
    /// One or more, in the file's unit.
    pub(crate) pieces: Vec<Range<usize>>,
    pub(crate) label: String,
    /// What the tool says the span's text is.
    pub(crate) text: Option<String>,
    pub(crate) score: Option<f32>,
    pub(crate) place: Place,
}

impl RawSpan {
    /// The pieces as ranges of bytes, or what is wrong with them.
    pub(super) fn locate(&self, text: &str, map: &OffsetMap<'_>) -> Result<Vec<Range<usize>>, Error> {
        let refuse = |message: String| Err(self.place.error(message));
        let locate = |&Range { start, end }: &Range<usize>| match map.byte(start).zip(map.byte(end)) {
            _ if start >= end => refuse(format!("the span {start}..{end} does not end after it starts")),
            Some((start, end)) => Ok(start..end),
            None if end > map.offset(text.len()) => {
                refuse(format!("the span {start}..{end} runs past the text's end, at {}", map.offset(text.len())))
            }
            None => refuse(format!("the span {start}..{end} cuts a character in two")),
        };
        let pieces = self.pieces.iter().map(locate).collect::<Result<Vec<_>, _>>()?;
        let Some(expected) = &self.text else { return Ok(pieces) };
        let found = pieces.iter().map(|piece| &text[piece.clone()]).collect::<Vec<_>>().join(" ");
        // brat writes a line break in a span as a space, and Label Studio as a backslash and an n.
        let words = |text: &str| text.replace("\\n", " ").split_whitespace().collect::<Vec<_>>().join(" ");
        if found == *expected || words(&found) == words(expected) && !found.trim().is_empty() {
            return Ok(pieces);
        }
        let Range { start, end } = self.pieces[0];
        let expected = quote(expected);
        let found = quote(&found);
        Err(self.place.error(format!("the span {start}..{end} should be {expected}, but the text there is {found}")))
    }
}

/// Whether all `raw_spans` fit `text` when they count in `unit`.
pub(crate) fn fit(raw_spans: &[RawSpan], text: &str, unit: OffsetUnit) -> bool {
    let map = OffsetMap::new(text, unit);
    raw_spans.iter().all(|raw| raw.locate(text, &map).is_ok())
}

/// The spans that `raw_spans` stand for in `text`.
pub(crate) fn resolve(raw_spans: &[RawSpan], text: &str, context: &mut Context) -> Result<Vec<Span>, Error> {
    if raw_spans.is_empty() {
        return Ok(Vec::new());
    }
    let map = OffsetMap::new(text, offset_unit::choose(raw_spans, text, context));
    let mut spans = Vec::new();
    for raw in raw_spans {
        let mut pieces = raw.locate(text, &map).map_err(|error| {
            match [OffsetUnit::Chars, OffsetUnit::Utf16, OffsetUnit::Bytes]
                .into_iter()
                .find(|&unit| fit(raw_spans, text, unit))
            {
                Some(unit) => error.hint(Hint::CountOffsets(unit)),
                None => error,
            }
        })?;
        if pieces.len() > 1 {
            pieces.sort_by_key(|piece| piece.start);
            let whole = pieces[0].start..pieces.iter().map(|piece| piece.end).max().unwrap_or(0);
            let action;
            (pieces, action) = match context.options.discontinuous {
                Discontinuous::Split => (pieces, "each piece became a span"),
                Discontinuous::Join => (vec![whole], "joined, with what lies between"),
                Discontinuous::Skip => (Vec::new(), "left out"),
                Discontinuous::Error => {
                    return Err(raw
                        .place
                        .error("the span is in several pieces")
                        .hint(Hint::ChangeRule(WarningKind::Discontinuous)));
                }
            };
            context.warnings.add(WarningKind::Discontinuous, action, raw.place.clone());
        }
        let label: Label = raw.label.parse().map_err(|message| raw.place.error(message))?;
        if Tag::is_evident(&label) && context.options.map.apply(&label).as_ref() == Some(&label) {
            context.warnings.add(WarningKind::TagAsLabel, "kept as its label", raw.place.clone());
        }
        let scored = |span: Span| raw.score.into_iter().fold(span, Span::with_score);
        spans.extend(pieces.into_iter().filter_map(|piece| Span::new(piece, label.clone())).map(scored));
    }
    Ok(spans)
}
