//! Finds what may be a name by each unit's probability, since the best path leaves out whatever is less likely than not.

use std::ops::Range;

use jerga_corpus::{Label, Span, touched};
use jerga_infer::{Post, Predictor};
use jerga_model::Rows;
use jerga_text::{Sequence, has_sign, is_handle, is_url, tokenize};

/// A unit with a lower probability is not even listed as doubtful.
const MIN_DOUBT: f32 = 0.005;
/// From this probability, a unit is taken to be part of the name. The units around it are hidden only to be safe.
const LIKELY: f32 = 0.5;

/// Units next to each other that may be a name.
#[derive(Clone, Debug)]
pub(super) struct Candidate {
    /// All that it would hide. Its score is the highest probability of a unit.
    pub(super) span: Span,
    /// The part of that which is most likely the name.
    pub(super) name: Range<usize>,
}

/// One post's units, and each one's probability of being part of a name with each of the `labels`.
struct Units<'a> {
    text: &'a str,
    sequence: &'a Sequence<'a>,
    rows: &'a Rows,
    labels: &'a [Label],
    /// The post's hashtags, if names are not looked for in those.
    closed_hashtags: Vec<Range<usize>>,
}

impl Units<'_> {
    fn probability(&self, unit: usize) -> f32 {
        let word = self.sequence.word(unit);
        let is_closed = is_handle(word) || word.contains('.') && is_url(word) || self.is_in_closed_hashtag(unit);
        if is_closed { 0.0 } else { self.rows.row(unit).iter().sum::<f32>().min(1.0) }
    }

    fn is_in_closed_hashtag(&self, unit: usize) -> bool {
        !touched(&self.sequence.ranges[unit], &self.closed_hashtags).is_empty()
    }

    fn bytes(&self, units: &[usize]) -> Range<usize> {
        self.sequence.ranges[units[0]].start..self.sequence.ranges[units[units.len() - 1]].end
    }

    /// That of `units`, without the marks at its ends. There is none if it has only marks.
    fn candidate(&self, units: &[usize]) -> Option<Candidate> {
        let is_word = |unit: &usize| self.sequence.word(*unit).contains(char::is_alphabetic);
        let units = &units[units.iter().position(is_word)?..=units.iter().rposition(is_word)?];
        let best = units.iter().map(|&unit| self.probability(unit)).fold(0.0, f32::max);
        let likely: Vec<usize> =
            units.iter().copied().filter(|&unit| self.probability(unit) >= LIKELY * best).collect();
        let weight = |label: usize| units.iter().map(|&unit| self.rows.row(unit)[label]).sum::<f32>();
        let label = (0..self.labels.len()).max_by(|&a, &b| weight(a).total_cmp(&weight(b)))?;
        let span = Span::new(self.bytes(units), self.labels[label].clone())?.with_score(best);
        Some(Candidate { span, name: self.bytes(&likely) })
    }

    /// Runs of units whose probabilities are in `range`. A mark or a line break between two names parts them.
    fn runs(&self, range: Range<f32>) -> Vec<Candidate> {
        let is_in = |&unit: &usize| {
            let is_mark = !self.sequence.word(unit).contains(char::is_alphanumeric);
            range.contains(&self.probability(unit)) && (!is_mark || self.probability(unit) >= LIKELY)
        };
        let units: Vec<usize> = (0..self.sequence.words.len()).filter(is_in).collect();
        let goes_on = |&a: &usize, &b: &usize| {
            a + 1 == b && !self.text[self.sequence.ranges[a].end..self.sequence.ranges[b].start].contains('\n')
        };
        units.chunk_by(goes_on).filter_map(|run| self.candidate(run)).collect()
    }
}

/// What may be names in one post.
pub(super) struct Candidates {
    /// Those whose units reach the threshold.
    pub(super) hidden: Vec<Candidate>,
    /// Those whose units do not, and are not far from it.
    pub(super) doubtful: Vec<Candidate>,
}

/// The candidates in each of `texts`, for the labels that `predictor` gives.
pub(super) fn find(predictor: &Predictor, texts: &[&str], threshold: f32) -> Vec<Candidates> {
    let sequences: Vec<_> = texts.iter().map(|&text| predictor.read(Post { text, tokens: None })).collect();
    let words: Vec<Vec<&str>> = sequences.iter().map(Sequence::all).collect();
    let of_post = |((&text, sequence), rows): ((&&str, &Sequence<'_>), Rows)| {
        let mut closed_hashtags = if predictor.looks_into_hashtags() { Vec::new() } else { tokenize(text) };
        closed_hashtags.retain(|token| has_sign(&text[token.clone()]));
        let units = Units { text, sequence, rows: &rows, labels: predictor.labels(), closed_hashtags };
        Candidates {
            hidden: units.runs(threshold.max(f32::MIN_POSITIVE)..f32::INFINITY),
            doubtful: units.runs(MIN_DOUBT..threshold),
        }
    };
    texts.iter().zip(&sequences).zip(predictor.label_probabilities(&words)).map(of_post).collect()
}
