//! Ranks the labels that a model disagrees with.

use std::ops::Range;

use jerga_corpus::{Document, Span};

use crate::Tagger;

/// A stretch of a post that the labels and the model read differently.
pub struct Doubt<'a> {
    /// The post.
    pub document: &'a Document,
    /// The stretch, in bytes.
    pub range: Range<usize>,
    /// The entities that the labels have there.
    pub labelled: Vec<Span>,
    /// The entities that the model has there.
    pub predicted: Vec<Span>,
    /// From 0 to 1: how sure the model is of its own entities, and that the labelled ones are not there. Where
    /// it has none of its own, its recall stands for the first: a weak model's silence says little.
    pub score: f32,
}

/// Every disagreement, the likeliest slip first. The documents' spans fit their tokens.
pub fn doubts<'a>(tagger: &Tagger, documents: &'a [Document]) -> Vec<Doubt<'a>> {
    let mut doubts: Vec<Doubt<'_>> = Vec::new();
    for (document, predicted) in documents.iter().zip(tagger.tag_documents(documents)) {
        let same = |a: &Span, b: &Span| a.range() == b.range() && a.label() == b.label();
        if predicted.len() == document.spans().len() && predicted.iter().zip(document.spans()).all(|(a, b)| same(a, b))
        {
            continue;
        }
        let labelled = tagger.weigh(document).into_iter().map(|span| (span, true));
        let mut spans: Vec<(Span, bool)> = labelled.chain(predicted.into_iter().map(|span| (span, false))).collect();
        spans.sort_by_key(|(span, _)| span.range().start);
        let mut stretches: Vec<Doubt<'_>> = Vec::new();
        for (span, is_labelled) in spans {
            if stretches.last().is_none_or(|last| last.range.end <= span.range().start) {
                stretches.push(Doubt {
                    document,
                    range: span.range(),
                    labelled: Vec::new(),
                    predicted: Vec::new(),
                    score: 1.0,
                });
            }
            if let Some(stretch) = stretches.last_mut() {
                let probability = span.score().unwrap_or(0.0);
                stretch.range.end = stretch.range.end.max(span.range().end);
                stretch.score *= if is_labelled { 1.0 - probability } else { probability };
                if is_labelled { &mut stretch.labelled } else { &mut stretch.predicted }.push(span);
            }
        }
        stretches
            .retain(|stretch| !matches!((&stretch.labelled[..], &stretch.predicted[..]), ([a], [b]) if same(a, b)));
        doubts.extend(stretches);
    }
    let labelled: usize = documents.iter().map(|document| document.spans().len()).sum();
    let disputed: usize = doubts.iter().map(|doubt| doubt.labelled.len()).sum();
    let recall = (labelled - disputed + 1) as f32 / (labelled + 1) as f32;
    doubts.iter_mut().filter(|doubt| doubt.predicted.is_empty()).for_each(|doubt| doubt.score *= recall);
    doubts.sort_by(|a, b| b.score.total_cmp(&a.score));
    doubts
}
