//! Ranks the labels that a model disagrees with.

use std::ops::Range;

use jerga_corpus::{Document, Span};
use jerga_infer::Predictor;

/// A stretch of a post that the labels and the model read differently.
pub struct Disagreement {
    /// The post.
    pub document: Document,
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

fn are_same(a: &[Span], b: &[Span]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.range() == b.range() && a.label() == b.label())
}

/// The stretches of `document` in which `labelled` and `predicted` spans overlap and differ. All have scores.
fn of_post(document: &Document, labelled: Vec<Span>, predicted: Vec<Span>) -> Vec<Disagreement> {
    let labelled = labelled.into_iter().map(|span| (span, true));
    let mut spans: Vec<(Span, bool)> = labelled.chain(predicted.into_iter().map(|span| (span, false))).collect();
    spans.sort_by_key(|(span, _)| span.range().start);
    let mut stretches: Vec<Disagreement> = Vec::new();
    for (span, is_labelled) in spans {
        let range = span.range();
        let open = stretches.pop_if(|last| range.start < last.range.end);
        let mut stretch = open.unwrap_or_else(|| Disagreement {
            document: document.clone(),
            range,
            labelled: Vec::new(),
            predicted: Vec::new(),
            score: 1.0,
        });
        stretch.range.end = stretch.range.end.max(span.range().end);
        let probability = span.score().unwrap_or(0.0);
        if is_labelled {
            stretch.score *= 1.0 - probability;
            stretch.labelled.push(span);
        } else {
            stretch.score *= probability;
            stretch.predicted.push(span);
        }
        stretches.push(stretch);
    }
    stretches.retain(|stretch| !are_same(&stretch.labelled, &stretch.predicted));
    stretches
}

/// Every disagreement, the likeliest labelling mistake first. The documents' spans fit their tokens.
pub fn disagreements(predictor: &Predictor, documents: &[Document]) -> Vec<Disagreement> {
    let mut all = Vec::new();
    for (document, predicted) in documents.iter().zip(predictor.tag_documents(documents)) {
        if !are_same(document.spans(), &predicted) {
            all.extend(of_post(document, predictor.score_spans(document), predicted));
        }
    }
    let labelled: usize = documents.iter().map(|document| document.spans().len()).sum();
    let disputed: usize = all.iter().map(|one| one.labelled.len()).sum();
    let recall = (labelled - disputed + 1) as f32 / (labelled + 1) as f32;
    all.iter_mut().filter(|one| one.predicted.is_empty()).for_each(|one| one.score *= recall);
    all.sort_by(|a, b| b.score.total_cmp(&a.score));
    all
}
