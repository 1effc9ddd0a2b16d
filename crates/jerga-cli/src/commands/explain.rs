//! `jerga explain`

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use jerga::Tagger;
use jerga_corpus::{Document, Scheme, thousands};
use jerga_text::{OffsetMap, OffsetUnit};
use serde::Serialize;
use serde_json::{Value, json};

use crate::flags::TextFlags;
use crate::input::{Item, Posts};
use crate::terminal::{self, colour, printable};
use crate::{Status, output};

/// Show each token's attention on each language's vectors and on its characters
#[derive(Args)]
pub(crate) struct Explain {
    #[command(flatten)]
    posts: Posts,
    /// A model with attention
    #[arg(short, long, value_name = "FILE")]
    model: PathBuf,
    /// Which network of an ensemble to look into
    #[arg(long, value_name = "N", default_value_t = 1)]
    member: usize,
    /// Print only the mean attention, by which languages have the word
    #[arg(long)]
    summary: bool,
    /// Print a JSON record for each post
    #[arg(long)]
    json: bool,
    /// What offsets count: chars, bytes or utf16
    #[arg(long, value_name = "UNIT", default_value = "chars")]
    offsets: OffsetUnit,
    #[command(flatten)]
    reading: TextFlags,
}

#[derive(Serialize)]
struct Token<'a> {
    text: &'a str,
    start: usize,
    end: usize,
    /// What the network sees.
    form: String,
    tag: String,
    /// The sources that have a vector for it.
    found_in: Vec<&'a str>,
    #[serde(skip)]
    weights: Vec<f32>,
    attention: Value,
}

/// One network of a model.
struct Subject<'a> {
    tagger: &'a Tagger,
    member: usize,
    sources: Vec<String>,
}

impl Subject<'_> {
    fn by_source(&self, weights: &[f32]) -> Value {
        self.sources.iter().cloned().zip(weights.iter().copied()).collect()
    }

    fn tokens<'a>(&'a self, post: &'a Document, unit: OffsetUnit) -> Vec<Token<'a>> {
        let (ranges, featurizer) =
            (self.tagger.tokens(post.into()), &self.tagger.model().members[self.member].featurizer);
        let words: Vec<&str> = ranges.iter().map(|range| &post.text()[range.clone()]).collect();
        let (weights, map) = (self.tagger.attention(self.member, &words), OffsetMap::new(post.text(), unit));
        let tags = post.encode(&ranges, Scheme::Bio);
        let token = |(at, weights): (usize, &[f32])| {
            let form = featurizer.form(words[at]).into_owned();
            let learnt = featurizer.words.iter().map(|words| words.look_up(&form).is_some());
            let listed = featurizer.tables.iter().map(|table| table.lists(&form)).chain(learnt).zip(&self.sources);
            let found_in = listed.filter(|source| source.0).map(|(_, name)| name.as_str()).collect();
            let (start, end, tag) = (map.offset(ranges[at].start), map.offset(ranges[at].end), tags[at].to_string());
            Token {
                text: words[at],
                start,
                end,
                form,
                tag,
                found_in,
                weights: weights.to_vec(),
                attention: self.by_source(weights),
            }
        };
        weights.chunks(self.sources.len()).enumerate().map(token).collect()
    }

    /// Rows of two cells, the weights, and a bar in the sources' colours.
    fn table(&self, names: [&str; 2], rows: impl Iterator<Item = ([String; 2], Vec<f32>)>) -> String {
        let paint = |(source, text): (usize, String)| format!("{}{text}{:#}", colour(source), colour(source));
        let mut table = vec![
            names
                .map(String::from)
                .into_iter()
                .chain(self.sources.iter().map(|name| printable(name)).enumerate().map(paint))
                .collect(),
        ];
        for (cells, weights) in rows {
            let mut filled = 0.0f32;
            let piece = |(source, weight): (usize, &f32)| {
                let before = filled;
                filled += 20.0 * weight;
                (source, ["█", "▒", "░", "▓"][source % 4].repeat((filled.round() - before.round()) as usize))
            };
            let bar = weights.iter().enumerate().map(piece).map(paint).collect();
            table.push(
                cells
                    .into_iter()
                    .chain(weights.iter().map(|weight| format!("{weight:.2}")).enumerate().map(paint))
                    .chain([bar])
                    .collect(),
            );
        }
        terminal::table(&table, 2)
    }
}

impl Explain {
    pub(crate) fn run(self) -> Result<Status> {
        let tagger = Tagger::load(&self.model)?;
        let (model, members) = (self.model.display(), tagger.model().members.len());
        let member = self
            .member
            .checked_sub(1)
            .filter(|&member| member < members)
            .with_context(|| format!("{model}: --member is from 1 to {members}"))?;
        let hint = "train with --recipe embedding-attention";
        let sources = tagger
            .attention_sources(member)
            .with_context(|| format!("{model}: this model has no attention to show\nhint: {hint}"))?;
        let (subject, mut groups) =
            (Subject { tagger: &tagger, member, sources }, BTreeMap::<String, (usize, Vec<f32>)>::new());
        for item in self.posts.stream(self.reading.options())? {
            let post = match item {
                Item::Post(post) => post?,
                Item::End(summary) => {
                    terminal::warnings(&summary.warnings);
                    continue;
                }
            };
            let spans = tagger.tag_documents([&post]).concat();
            let post = post.with_spans(spans);
            let tokens = subject.tokens(&post, self.offsets);
            if self.summary {
                for token in tokens {
                    let group = if token.found_in.is_empty() { "none".to_owned() } else { token.found_in.join("+") };
                    let (count, means) = groups.entry(group).or_insert_with(|| (0, vec![0.0; subject.sources.len()]));
                    *count += 1;
                    means
                        .iter_mut()
                        .zip(token.weights)
                        .for_each(|(mean, weight)| *mean += (weight - *mean) / *count as f32);
                }
            } else if self.json {
                output::print(&format!(
                    "{}\n",
                    json!({"text": post.text(), "sources": subject.sources, "tokens": tokens})
                ))?;
            } else {
                let rows = tokens.into_iter().map(|token| ([printable(token.text), token.tag], token.weights));
                output::print(&(subject.table(["token", "tag"], rows) + "\n"))?;
            }
        }
        if self.summary && self.json {
            let group = |(name, (count, means)): (String, (usize, Vec<f32>))| {
                (name, json!({"tokens": count, "attention": subject.by_source(&means)}))
            };
            output::print_json(
                &json!({"sources": subject.sources, "found_in": groups.into_iter().map(group).collect::<Value>()}),
            )?;
        } else if self.summary {
            let rows = groups.into_iter().map(|(name, (count, means))| ([printable(&name), thousands(count)], means));
            output::print(&subject.table(["found in", "tokens"], rows))?;
        }
        Ok(Status::Done)
    }
}
