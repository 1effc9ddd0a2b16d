//! Turns spans that were drawn freely over a text into spans that tags can stand for.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::slice::from_ref;

use jerga_text::{Unit, has_sign, is_unspaced, units};

use crate::{Document, Error, Hint, Span, WarningKind, Warnings, quote};

choice! {
    /// What to do when spans overlap.
    pub enum Overlaps {
        /// Keep the longest.
        #[default]
        Longest = "longest",
        /// Keep the one that starts first.
        First = "first",
        /// Stop.
        Error = "error",
    }
}

choice! {
    /// What to do when a span starts or ends inside a token.
    pub enum Misaligned {
        /// Split the token there.
        #[default]
        Split = "split",
        /// Widen the span to whole tokens.
        Expand = "expand",
        /// Leave the span out.
        Skip = "skip",
        /// Stop.
        Error = "error",
    }
}

/// The user's choices.
#[derive(Clone, Copy, Debug, Default)]
pub struct Repairs {
    /// See [`Overlaps`].
    pub overlaps: Overlaps,
    /// See [`Misaligned`].
    pub misaligned: Misaligned,
}

impl Repairs {
    /// Leaves `document` with spans that do not overlap and have no space at their edges.
    pub fn flatten(self, document: &mut Document, warnings: &mut Warnings) -> Result<(), Error> {
        if document.tags.is_empty() && !document.spans.is_empty() {
            let tokens = document.tokenize().into_owned();
            self.trim(document, &tokens, warnings)?;
            self.separate(document, warnings)?;
        }
        Ok(())
    }

    /// Leaves `document` with tokens, and with flat spans that start and end where tokens do.
    pub fn align(self, document: &mut Document, warnings: &mut Warnings) -> Result<(), Error> {
        self.align_with(document, warnings, is_in_unspaced_text)
    }

    /// The same for training, in which a span of whole units is no fault.
    pub fn align_to_units(self, document: &mut Document, warnings: &mut Warnings) -> Result<(), Error> {
        self.align_with(document, warnings, is_whole_units)
    }

    fn align_with(
        self,
        document: &mut Document,
        warnings: &mut Warnings,
        is_expected: ExpectedCut,
    ) -> Result<(), Error> {
        if !document.tags.is_empty() {
            return Ok(());
        }
        let tokens = document.tokenize().into_owned();
        self.trim(document, &tokens, warnings)?;
        self.separate(document, warnings)?;
        let mut spans = Vec::new();
        let mut cuts = Vec::new();
        for span in &document.spans {
            let touched = &tokens[span.tokens(&tokens)];
            let whole = Span::over(touched, span.label().clone()).range();
            let (kept, action) = match self.misaligned {
                _ if whole == span.range() => {
                    spans.push(span.clone());
                    continue;
                }
                Misaligned::Split if is_expected(&document.text, touched, span.range()) => {
                    cuts.extend([span.range().start, span.range().end]);
                    spans.push(span.clone());
                    continue;
                }
                Misaligned::Split => (Some(span.clone()), "the token was split there"),
                Misaligned::Expand => (span.moved(whole), "widened to whole tokens"),
                Misaligned::Skip => (None, "left out"),
                Misaligned::Error => {
                    let name = quote(&document.text[span.range()]);
                    let around = quote(&document.text[whole]);
                    let error = document.place.error(format!("the span {name} cuts a token in {around}"));
                    return Err(error.hint(Hint::ChangeRule(WarningKind::Misaligned)));
                }
            };
            warnings.add(WarningKind::Misaligned, action, document.place.clone());
            cuts.extend(kept.iter().flat_map(|span| [span.range().start, span.range().end]));
            spans.extend(kept);
        }
        cuts.sort_unstable();
        cuts.dedup();
        (document.spans, document.tokens) = (spans, Some(split(&tokens, &cuts)));
        // Two spans may have been widened to the same token.
        self.separate(document, warnings)
    }

    fn trim(self, document: &mut Document, tokens: &[Range<usize>], warnings: &mut Warnings) -> Result<(), Error> {
        let mut spans = Vec::new();
        for span in &document.spans {
            let range = span.range();
            let touched = &tokens[span.tokens(tokens)];
            let ends = touched.first().zip(touched.last());
            let trimmed =
                ends.and_then(|(first, last)| span.moved(first.start.max(range.start)..last.end.min(range.end)));
            if trimmed.as_ref() != Some(span) {
                if self.misaligned == Misaligned::Error {
                    let error = format!("the span {} has space at an edge", quote(&document.text[range]));
                    return Err(document.place.error(error).hint(Hint::ChangeRule(WarningKind::Padded)));
                }
                let action = if trimmed.is_some() { "trimmed" } else { "left out, being only space" };
                warnings.add(WarningKind::Padded, action, document.place.clone());
            }
            spans.extend(trimmed);
        }
        document.spans = spans;
        Ok(())
    }

    fn separate(self, document: &mut Document, warnings: &mut Warnings) -> Result<(), Error> {
        let mut spans = std::mem::take(&mut document.spans);
        match self.overlaps {
            Overlaps::Longest => spans.sort_by_cached_key(|span| Reverse(document.text[span.range()].chars().count())),
            Overlaps::First | Overlaps::Error => {
                spans.sort_by_key(|span| (span.range().start, Reverse(span.range().end)))
            }
        }
        let mut kept: BTreeMap<usize, Span> = BTreeMap::new();
        for span in spans {
            let before = kept.range(..span.range().end).next_back().map(|entry| entry.1);
            match before.filter(|other| other.range().end > span.range().start) {
                None => drop(kept.insert(span.range().start, span)),
                Some(other) if self.overlaps == Overlaps::Error => {
                    let [a, b] = [other, &span]
                        .map(|span| format!("{} ({})", quote(&document.text[span.range()]), span.label()));
                    let error = document.place.error(format!("the spans {a} and {b} overlap"));
                    return Err(error.hint(Hint::ChangeRule(WarningKind::Overlap)));
                }
                Some(other) if other.key() == span.key() => {
                    warnings.add(WarningKind::Duplicate, "kept once", document.place.clone())
                }
                Some(_) if self.overlaps == Overlaps::First => {
                    warnings.add(WarningKind::Overlap, "left out for the earlier one", document.place.clone());
                }
                Some(_) => warnings.add(WarningKind::Overlap, "left out for the longer one", document.place.clone()),
            }
        }
        document.spans = kept.into_values().collect();
        Ok(())
    }
}

/// Given a text, the tokens that a span touches and that span: whether they are split with no warning.
type ExpectedCut = fn(&str, &[Range<usize>], Range<usize>) -> bool;

/// Such a script has no tokens to cut.
fn is_in_unspaced_text(text: &str, tokens: &[Range<usize>], _: Range<usize>) -> bool {
    tokens.iter().any(|token| text[token.clone()].contains(is_unspaced))
}

/// Whether `span` starts and ends where a name may inside the `tokens` of `text` that it touches: anywhere in a hashtag, a
/// handle or a script without spaces, and elsewhere beside an affix.
fn is_whole_units(text: &str, tokens: &[Range<usize>], span: Range<usize>) -> bool {
    let is_edge = |token: &Range<usize>, byte: usize| {
        let word = &text[token.clone()];
        let is_unit_edge = |unit: &Unit<'_>| [unit.range.start, unit.range.end].contains(&(byte - token.start));
        has_sign(word) || word.contains(is_unspaced) || units(word, from_ref(&(0..word.len()))).iter().any(is_unit_edge)
    };
    is_edge(&tokens[0], span.start) && is_edge(&tokens[tokens.len() - 1], span.end)
}

/// `tokens`, each split at those of the sorted `cuts` that fall inside it.
fn split(tokens: &[Range<usize>], cuts: &[usize]) -> Vec<Range<usize>> {
    let mut pieces = Vec::with_capacity(tokens.len());
    for token in tokens {
        let inside = cuts[cuts.partition_point(|&cut| cut <= token.start)..].iter().take_while(|&&cut| cut < token.end);
        let mut start = token.start;
        pieces.extend(inside.chain([&token.end]).map(|&end| std::mem::replace(&mut start, end)..end));
    }
    pieces
}
