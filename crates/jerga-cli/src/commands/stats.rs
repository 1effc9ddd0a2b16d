//! `jerga stats`

use std::cmp::Reverse;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use jerga_corpus::read::{Labels, Reader};
use jerga_corpus::stats::{self, Lengths};
use jerga_corpus::{count, thousands};
use jerga_train::Coverage;
use serde_json::json;

use crate::flags::CorpusFlags;
use crate::terminal::{self, list, percent, printable, table};
use crate::{Status, output, progress};

/// Count a corpus's posts, tokens, entities, lengths and scripts
#[derive(Args)]
pub(crate) struct Stats {
    /// A file or a brat folder; - is standard input
    input: PathBuf,
    /// Word vectors whose coverage of the corpus is wanted
    #[arg(long, value_name = "FILE")]
    vectors: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: CorpusFlags,
}

impl Stats {
    pub(crate) fn run(self) -> Result<Status> {
        let (posts, summary) = Reader::open(&self.input, &self.reading.options(Labels::Optional))?.read_all()?;
        terminal::warnings(&summary.warnings);
        let stats = stats::Stats::of(&posts);
        let coverage = Coverage::of_files(&self.vectors, &posts, &progress::monitor())?;
        if self.json {
            let mut report = json!(stats);
            report["coverage"] = coverage.into_iter().map(|(name, coverage)| (name, json!(coverage))).collect();
            output::print_json(&report)?;
        } else {
            output::print(&to_text(&stats, &coverage))?;
        }
        Ok(Status::Done)
    }
}

fn to_text(stats: &stats::Stats, coverage: &[(String, Coverage)]) -> String {
    let Lengths { min, median, p95, max, .. } = stats.post_length;
    let mut scripts: Vec<_> = stats.scripts.iter().collect();
    scripts.sort_by_key(|&(_, &tokens)| Reverse(tokens));
    let script = |(&name, &tokens): (&&str, &usize)| {
        format!(
            "{} {}%",
            if name == "None" { "no letters" } else { name },
            percent(tokens as f64 / stats.tokens as f64)
        )
    };
    let totals = [
        [
            "posts".into(),
            format!("{} ({} with entities)", thousands(stats.posts), thousands(stats.posts_with_entities)),
        ],
        ["tokens".into(), thousands(stats.tokens)],
        ["entities".into(), thousands(stats.entities)],
        ["post length".into(), format!("{min} to {max} tokens; median {median}, 95th percentile {p95}")],
        ["scripts".into(), list(scripts.into_iter().map(script))],
        ["mixed scripts".into(), count(stats.mixed_script_posts, "post")],
    ];
    let mut types = vec![["type", "entities", "distinct", "mean length", "longest"].map(String::from).into()];
    for (label, of) in &stats.types {
        types.push(vec![
            label.to_string(),
            thousands(of.entities),
            thousands(of.distinct),
            format!("{:.2}", of.length.mean),
            of.length.max.to_string(),
        ]);
    }
    let mut covered =
        vec![["% with a vector", "words", "distinct words", "words in entities"].map(String::from).into()];
    covered.extend(
        coverage
            .iter()
            .map(|(name, of)| vec![printable(name), percent(of.tokens), percent(of.types), percent(of.entity_tokens)]),
    );
    let more = [types, covered].into_iter().filter(|rows| rows.len() > 1).map(|rows| table(&rows, 1));
    [table(&totals.map(Vec::from), 2)].into_iter().chain(more).collect::<Vec<_>>().join("\n")
}
