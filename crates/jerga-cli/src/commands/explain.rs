//! `jerga explain`

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use jerga_corpus::{Document, Scheme, thousands};
use jerga_infer::Predictor;
use jerga_model::sources::words::found_in;
use jerga_text::{OffsetMap, OffsetUnit};
use serde::Serialize;
use serde_json::{Value, json};

use crate::flags::TextFlags;
use crate::input::{self, Posts};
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

/// The mean attention of the tokens that the same sources have.
struct Group {
    tokens: usize,
    means: Vec<f32>,
}

impl Group {
    fn add(&mut self, weights: &[f32]) {
        self.tokens += 1;
        self.means.iter_mut().zip(weights).for_each(|(mean, weight)| *mean += (weight - *mean) / self.tokens as f32);
    }
}

/// One network of a model.
struct Network<'a> {
    predictor: &'a Predictor,
    member: usize,
    sources: Vec<String>,
}

impl Network<'_> {
    fn by_source(&self, weights: &[f32]) -> Value {
        self.sources.iter().cloned().zip(weights.iter().copied()).collect()
    }

    fn tokens<'a>(&'a self, post: &'a Document, unit: OffsetUnit) -> Vec<Token<'a>> {
        let featurizer = self.predictor.model().members()[self.member].featurizer();
        let attention = self.predictor.attention(self.member, post.into()).expect("the network has attention");
        let offsets = OffsetMap::new(post.text(), unit);
        let tags = post.encode(&attention.tokens, Scheme::Bio);
        let mut tokens = Vec::new();
        let words = self.predictor.read(post.into()).words;
        for (((range, weights), tag), word) in attention.tokens.into_iter().zip(attention.weights).zip(tags).zip(words)
        {
            let text = &post.text()[range.clone()];
            let form = featurizer.form(&word).into_owned();
            tokens.push(Token {
                text,
                start: offsets.offset(range.start),
                end: offsets.offset(range.end),
                found_in: found_in(featurizer, &form),
                form,
                tag: tag.to_string(),
                attention: self.by_source(&weights),
                weights,
            });
        }
        tokens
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
    fn network<'a>(&self, predictor: &'a Predictor) -> Result<Network<'a>> {
        let model = self.model.display();
        let members = predictor.model().members().len();
        let member = self.member.checked_sub(1).filter(|&member| member < members);
        let member = member.with_context(|| format!("{model}: --member is from 1 to {members}"))?;
        let sources = predictor.attention_sources(member).with_context(|| {
            format!("{model}: this model has no attention to show\nhint: train with --recipe embedding-attention")
        })?;
        Ok(Network { predictor, member, sources })
    }

    pub(crate) fn run(self) -> Result<Status> {
        let predictor = Predictor::new(jerga_train::load_model(Some(&self.model), &crate::progress::monitor())?);
        let network = self.network(&predictor)?;
        let mut groups = BTreeMap::new();
        for post in input::posts(self.posts.stream(self.reading.options())?) {
            let post = post?;
            let spans = predictor.tag_documents([&post]).concat();
            let post = post.with_spans(spans);
            let tokens = network.tokens(&post, self.offsets);
            if self.summary {
                for token in tokens {
                    let name = if token.found_in.is_empty() { "none".to_owned() } else { token.found_in.join("+") };
                    let empty = || Group { tokens: 0, means: vec![0.0; network.sources.len()] };
                    groups.entry(name).or_insert_with(empty).add(&token.weights);
                }
            } else if self.json {
                let record = json!({"text": post.text(), "sources": network.sources, "tokens": tokens});
                output::print(&format!("{record}\n"))?;
            } else {
                let rows = tokens.into_iter().map(|token| ([printable(token.text), token.tag], token.weights));
                output::print(&(network.table(["token", "tag"], rows) + "\n"))?;
            }
        }
        if self.summary && self.json {
            let record = |group: &Group| json!({"tokens": group.tokens, "attention": network.by_source(&group.means)});
            let found_in: Value = groups.iter().map(|(name, group)| (name, record(group))).collect();
            output::print_json(&json!({"sources": network.sources, "found_in": found_in}))?;
        } else if self.summary {
            let rows =
                groups.into_iter().map(|(name, group)| ([printable(&name), thousands(group.tokens)], group.means));
            output::print(&network.table(["found in", "tokens"], rows))?;
        }
        Ok(Status::Done)
    }
}
