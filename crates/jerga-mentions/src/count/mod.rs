//! Counts how often each thing is mentioned.
//!
//! Which spellings are one thing is known only once every post has been tagged. So the posts wait in temporary files, and
//! memory follows the distinct names.

mod dates;
mod groups;
mod spool;
mod table;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use jerga_corpus::{Document, Label, Place, Span};
use jerga_infer::Predictor;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use self::dates::{DateOrder, Period};
pub use self::groups::By;
use self::groups::{GroupNames, Groups};
use self::spool::Spool;
use crate::known_names::{KnownNames, Occurrence, SURE, Tally};
use crate::things::{Spellings, Thing, Things};
use crate::{Aliases, Error};

/// How many posts are searched for known names at a time.
const BATCH: usize = 4096;
/// An example has at most this many bytes on either side of its name.
const EXAMPLE_CONTEXT: usize = 300;

/// One spelling of a thing.
#[derive(Debug, Serialize)]
#[allow(missing_docs)]
pub struct Variant {
    pub text: String,
    pub mentions: usize,
}

/// One thing, and how often it is mentioned.
#[derive(Debug, Serialize)]
pub struct Row {
    /// Its fullest usual spelling, or its name in the aliases.
    pub name: String,
    /// The label that most of its mentions have.
    pub label: Label,
    /// Its id in the aliases.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// How many times it is named.
    pub mentions: usize,
    /// How many posts name it.
    pub posts: usize,
    /// The commonest first.
    pub variants: Vec<Variant>,
    /// Its mentions in each group of posts that has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<BTreeMap<String, usize>>,
    /// The first posts that name it, each with that one span.
    #[serde(skip)]
    pub examples: Vec<Document>,
}

/// The things that some posts mention. Its JSON is promised.
#[derive(Debug, Serialize)]
pub struct Counts {
    /// How many posts were read.
    pub posts: usize,
    /// The most mentioned first.
    pub entities: Vec<Row>,
    /// The groups that the posts are counted by, in order.
    #[serde(skip)]
    pub groups: Vec<String>,
}

/// How to count.
#[derive(Default)]
pub struct Options {
    /// See [`By`].
    pub by: Option<By>,
    /// They always win.
    pub aliases: Aliases,
    /// How many example posts each row keeps.
    pub examples: usize,
}

/// A post as a temporary file holds it.
#[derive(Serialize, Deserialize)]
struct Stored {
    text: String,
    /// The start, the end and the label of each name that was found.
    names: Vec<(usize, usize, Label)>,
    /// The number of its value among the [`Groups`].
    value: usize,
    occurrences: Vec<Occurrence>,
}

impl Stored {
    fn spans(&self) -> Vec<Span> {
        self.names.iter().filter_map(|(start, end, label)| Span::new(*start..*end, label.clone())).collect()
    }

    fn set_spans(&mut self, spans: &[Span]) {
        self.names = spans.iter().map(|span| (span.range().start, span.range().end, span.label().clone())).collect();
    }

    fn example(&self, span: &Span) -> Document {
        let range = span.range();
        let start = self.text.floor_char_boundary(range.start.saturating_sub(EXAMPLE_CONTEXT));
        let end = self.text.ceil_char_boundary(range.end + EXAMPLE_CONTEXT);
        let before = if start > 0 { "…" } else { "" };
        let text = format!("{before}{}{}", &self.text[start..end], if end < self.text.len() { "…" } else { "" });
        let span = span.moved(before.len() + range.start - start..before.len() + range.end - start);
        Document::new(text, Place::default()).with_spans(Vec::from_iter(span))
    }
}

/// Takes tagged posts, and then counts their names.
pub struct Counter {
    options: Options,
    groups: Option<Groups>,
    posts: Spool<Stored>,
    count: usize,
    /// The spellings that the model was sure of, each with the label that it first had.
    sure: HashMap<String, Label>,
}

impl Counter {
    /// A counter with no posts.
    pub fn new(mut options: Options) -> Result<Self, Error> {
        let groups = options.by.take().map(Groups::new);
        Ok(Self { options, groups, posts: Spool::new()?, count: 0, sure: HashMap::new() })
    }

    /// Takes some `posts`, whose spans are their names.
    pub fn add(&mut self, posts: &[Document]) -> Result<(), Error> {
        let values = self.groups.as_mut().map(|groups| groups.numbers(posts)).transpose()?;
        for (post, value) in posts.iter().zip(values.unwrap_or_else(|| vec![0; posts.len()])) {
            for span in post.spans().iter().filter(|span| span.score() >= Some(SURE)) {
                self.sure.entry(post.text()[span.range()].to_owned()).or_insert_with(|| span.label().clone());
            }
            let mut stored = Stored { text: post.text().to_owned(), names: Vec::new(), value, occurrences: Vec::new() };
            stored.set_spans(post.spans());
            self.posts.add(&stored)?;
        }
        self.count += posts.len();
        Ok(())
    }

    /// The counts. If a `predictor` tagged the posts, the names that it was sure of are looked for where it missed them.
    pub fn finish(self, predictor: Option<&Predictor>) -> Result<Counts, Error> {
        let groups = self.groups.map(Groups::finish).transpose()?;
        let mut posts = self.posts;
        if let Some(predictor) = predictor {
            let sure = BTreeMap::from_iter(self.sure.iter().map(|(text, label)| (text.as_str(), label)));
            posts = with_known_names(posts, &KnownNames::new(sure, predictor), predictor)?;
        }
        let mut spellings = Spellings::default();
        let mut with_names = Spool::new()?;
        for post in posts.read()? {
            let post = post?;
            post.names.iter().for_each(|(start, end, label)| spellings.add(&post.text[*start..*end], label, 1));
            if !post.names.is_empty() {
                with_names.add(&post)?;
            }
        }
        let things = spellings.things(&self.options.aliases);
        let mut entities = rows(with_names, &things, groups.as_ref(), self.options.examples)?;
        entities.sort_by(|a, b| (b.mentions, b.posts).cmp(&(a.mentions, a.posts)).then_with(|| a.name.cmp(&b.name)));
        Ok(Counts { posts: self.count, entities, groups: groups.map(|groups| groups.names).unwrap_or_default() })
    }
}

/// Those of `posts` that have any name, with the `known` names among their spans.
fn with_known_names(posts: Spool<Stored>, known: &KnownNames, predictor: &Predictor) -> Result<Spool<Stored>, Error> {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(predictor.threads().get())
        .build()
        .map_err(std::io::Error::other)?;
    let mut posts = posts.read()?;
    let mut searched = Spool::new()?;
    let mut tally = Tally::default();
    loop {
        let mut batch: Vec<Stored> = posts.by_ref().take(BATCH).collect::<Result<_, _>>()?;
        if batch.is_empty() {
            break;
        }
        pool.install(|| batch.par_iter_mut().for_each(|post| post.occurrences = known.occurrences(&post.text)));
        for post in batch.iter().filter(|post| !post.names.is_empty() || !post.occurrences.is_empty()) {
            tally.add(&post.occurrences, &post.spans());
            searched.add(post)?;
        }
    }
    let mut completed = Spool::new()?;
    for post in searched.read()? {
        let mut post = post?;
        let occurrences = std::mem::take(&mut post.occurrences);
        let spans = predictor.without_never_names(&post.text, known.complete(post.spans(), &occurrences, &tally));
        post.set_spans(&spans);
        completed.add(&post)?;
    }
    Ok(completed)
}

fn rows(
    posts: Spool<Stored>,
    things: &Things,
    groups: Option<&GroupNames>,
    examples: usize,
) -> Result<Vec<Row>, Error> {
    let empty = |thing: &Thing| Row {
        name: thing.name.clone(),
        label: thing.label.clone(),
        id: thing.id.clone(),
        mentions: 0,
        posts: 0,
        variants: Vec::new(),
        by: groups.map(|_| BTreeMap::new()),
        examples: Vec::new(),
    };
    let mut rows: Vec<Row> = things.all.iter().map(empty).collect();
    let mut latest_post = vec![usize::MAX; rows.len()];
    let mut mentions = HashMap::<String, usize>::new();
    for (number, post) in posts.read()?.enumerate() {
        let post = post?;
        for span in post.spans() {
            let text = &post.text[span.range()];
            let thing = things.of(text);
            let row = &mut rows[thing];
            row.mentions += 1;
            *mentions.entry(text.to_owned()).or_default() += 1;
            if let Some((by, groups)) = row.by.as_mut().zip(groups) {
                *by.entry(groups.names[groups.of_value[post.value]].clone()).or_default() += 1;
            }
            if std::mem::replace(&mut latest_post[thing], number) != number {
                row.posts += 1;
                if row.examples.len() < examples && row.examples.iter().all(|example| example.text() != post.text) {
                    row.examples.push(post.example(&span.clone().with_label(row.label.clone())));
                }
            }
        }
    }
    for (row, thing) in rows.iter_mut().zip(&things.all) {
        row.variants =
            thing.texts.iter().map(|text| Variant { text: text.clone(), mentions: mentions[text] }).collect();
        row.variants.sort_by_key(|variant| Reverse(variant.mentions));
    }
    Ok(rows)
}
