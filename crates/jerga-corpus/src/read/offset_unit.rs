//! Tells whether a record's offsets count characters or UTF-16, which differ after an emoji.

use std::ops::Range;

use jerga_text::{OffsetMap, OffsetUnit};

use super::Context;
use super::raw_spans::RawSpan;
use crate::WarningKind;

/// How well spans fit a text, from worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// One is outside the text, or is not the text that it says it is.
    None,
    CutsWords,
    /// They cut words only between their units, as in `#VivaMessi`.
    Units,
    /// They cut no word, but may cut a token such as a hashtag.
    Words,
    Tokens,
}

fn fit(spans: &[RawSpan], text: &str, tokens: &[Range<usize>], unit: OffsetUnit) -> Fit {
    let map = OffsetMap::new(text, unit);
    let is_in_word =
        |at: usize| text[..at].ends_with(char::is_alphanumeric) && text[at..].starts_with(char::is_alphanumeric);
    let units = jerga_text::units(text, tokens);
    let is_in_unit = |at: usize| is_in_word(at) && units.binary_search_by_key(&at, |unit| unit.range.start).is_err();
    let of_piece = |piece: Range<usize>| {
        let name = &text[piece.clone()];
        let starts_token = tokens.binary_search_by_key(&piece.start, |token| token.start).is_ok();
        let ends_token = tokens.binary_search_by_key(&piece.end, |token| token.end).is_ok();
        match () {
            () if name.trim() != name || !name.contains(char::is_alphanumeric) => Fit::CutsWords,
            () if starts_token && ends_token => Fit::Tokens,
            () if is_in_unit(piece.start) || is_in_unit(piece.end) => Fit::CutsWords,
            () if is_in_word(piece.start) || is_in_word(piece.end) => Fit::Units,
            () => Fit::Words,
        }
    };
    let of_span = |span: &RawSpan| match span.locate(text, &map) {
        Err(_) => Fit::None,
        Ok(_) if span.text.is_some() => Fit::Tokens,
        Ok(pieces) => pieces.into_iter().map(of_piece).min().unwrap_or(Fit::Tokens),
    };
    spans.iter().map(of_span).min().unwrap_or(Fit::Tokens)
}

/// The unit that the user gave, or else the one in which `spans`, which are one or more, fit the words of `text`.
pub(super) fn choose(spans: &[RawSpan], text: &str, context: &mut Context) -> OffsetUnit {
    if let Some(unit) = context.options.offsets {
        return unit;
    }
    let end = spans.iter().flat_map(|span| &span.pieces).map(|piece| piece.end).max().unwrap_or(0);
    if text.chars().take(end).all(|c| c.len_utf16() == 1) {
        return OffsetUnit::Chars;
    }
    let tokens = jerga_text::tokenize(text);
    let [chars, utf16] = [OffsetUnit::Chars, OffsetUnit::Utf16].map(|unit| fit(spans, text, &tokens, unit));
    let better = if utf16 > chars { OffsetUnit::Utf16 } else { OffsetUnit::Chars };
    if chars != utf16 && chars.max(utf16) >= Fit::Units {
        context.evident_unit = Some(better);
        return better;
    }
    if chars.max(utf16) == Fit::None {
        return OffsetUnit::Chars;
    }
    let unit = if chars == utf16 { context.evident_unit.unwrap_or(context.usual_unit) } else { better };
    let action = match (chars >= Fit::Units, unit) {
        (true, OffsetUnit::Utf16) => "both fit the words, and UTF-16 was taken",
        (true, _) => "both fit the words, and characters were taken",
        (false, OffsetUnit::Utf16) => "neither fits the words, and UTF-16 was taken",
        (false, _) => "neither fits the words, and characters were taken",
    };
    context.warnings.add(WarningKind::OtherUnit, action, spans[0].place.clone());
    unit
}
