//! What a corpus holds.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use unicode_script::{Script, UnicodeScript};

use crate::{Document, Label};

/// A summary of lengths, in tokens.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[allow(missing_docs)]
pub struct Lengths {
    pub min: usize,
    pub median: usize,
    pub mean: f64,
    pub p95: usize,
    pub max: usize,
}

impl Lengths {
    fn of(mut lengths: Vec<usize>) -> Self {
        lengths.sort_unstable();
        let at = |percent: usize| {
            lengths.get((lengths.len() * percent).div_ceil(100).saturating_sub(1)).copied().unwrap_or(0)
        };
        let mean = lengths.iter().sum::<usize>() as f64 / lengths.len().max(1) as f64;
        Self { min: at(0), median: at(50), mean, p95: at(95), max: at(100) }
    }
}

/// The entities of one label.
#[derive(Clone, Debug, Serialize)]
pub struct TypeStats {
    /// How many there are.
    pub entities: usize,
    /// How many differ in more than case.
    pub distinct: usize,
    /// Their lengths.
    pub length: Lengths,
}

/// The figures of a corpus.
#[derive(Clone, Debug, Default, Serialize)]
#[allow(missing_docs)]
pub struct Stats {
    pub posts: usize,
    pub tokens: usize,
    pub entities: usize,
    pub posts_with_entities: usize,
    pub types: BTreeMap<Label, TypeStats>,
    pub post_length: Lengths,
    /// The number of tokens by the script of their first letter, or `None` if they have none.
    pub scripts: BTreeMap<&'static str, usize>,
    /// The number of posts with words in more than one script.
    pub mixed_script_posts: usize,
}

fn script(token: &str) -> Option<&'static str> {
    let mut scripts = token.chars().filter(|c| c.is_alphabetic()).map(|c| c.script());
    scripts
        .find(|script| !matches!(script, Script::Common | Script::Inherited | Script::Unknown))
        .map(Script::full_name)
}

impl Stats {
    /// Counts `documents`.
    pub fn of(documents: &[Document]) -> Self {
        let mut stats = Self { posts: documents.len(), ..Self::default() };
        let mut lengths = Vec::new();
        let mut names: BTreeMap<Label, (HashSet<String>, Vec<usize>)> = BTreeMap::new();
        for document in documents {
            let text = document.text();
            let tokens = document.tokenize();
            let scripts: Vec<_> = tokens.iter().map(|token| script(&text[token.clone()])).collect();
            scripts.iter().for_each(|script| *stats.scripts.entry(script.unwrap_or("None")).or_default() += 1);
            stats.mixed_script_posts += usize::from(scripts.iter().flatten().collect::<HashSet<_>>().len() > 1);
            stats.tokens += tokens.len();
            stats.entities += document.spans().len();
            stats.posts_with_entities += usize::from(!document.spans().is_empty());
            lengths.push(tokens.len());
            for span in document.spans() {
                let (distinct, lengths) = names.entry(span.label().clone()).or_default();
                distinct.insert(text[span.range()].to_lowercase());
                lengths.push(span.tokens(&tokens).len());
            }
        }
        let summarise = |(label, (names, lengths)): (Label, (HashSet<String>, Vec<usize>))| {
            (label, TypeStats { entities: lengths.len(), distinct: names.len(), length: Lengths::of(lengths) })
        };
        Self { types: names.into_iter().map(summarise).collect(), post_length: Lengths::of(lengths), ..stats }
    }
}
