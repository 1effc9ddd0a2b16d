//! `jerga autolabel`

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use jerga_corpus::formats::JSON_LINES;
use jerga_corpus::read::{Encoding, Lists};
use jerga_corpus::write;
use jerga_corpus::{Document, LabelMap, count, files, thousands};
use jerga_distant::autolabel::{self, ConceptTypes, Concepts, Dictionary, Graph, Labeller, Labelling, Languages};
use jerga_text::names;

use crate::flags::{Layout, TextFlags, Threads, WriteFlags};
use crate::terminal::{self, list};
use crate::{Status, input, output};

/// Label the names in raw posts that are on lists
///
/// It writes the posts that mention a name, for `train --partial`, and reports which names it left
/// out as ambiguous.
#[derive(Args)]
pub(crate) struct Autolabel {
    /// Files of posts; - is standard input [default: standard input]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A folder of name lists such as person.txt, or one list
    #[arg(long, value_name = "DIR", required = true)]
    gazetteer: Vec<PathBuf>,
    /// The posts' languages, as in es,en, for their stop words; the first gives the stemmer
    #[arg(long, value_name = "CODE,...", value_delimiter = ',')]
    language: Vec<String>,
    /// Lines of concept TAB name TAB count, to pick each mention's type by its context
    #[arg(long, value_name = "FILE")]
    concepts: Option<PathBuf>,
    /// Lines of concept TAB type, or O for no entity [default: a built-in map of English concepts]
    #[arg(long, value_name = "FILE", requires = "concepts")]
    concept_types: Option<PathBuf>,
    /// Lines of a word in the posts' language, a tab, and the word in the concepts' language
    #[arg(long, value_name = "FILE", requires = "concepts")]
    dictionary: Option<PathBuf>,
    /// The number of topics that contexts are told apart by
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = clap::value_parser!(u16).range(1..=1000))]
    topics: u16,
    /// Label every mention of every name, however ambiguous
    #[arg(long)]
    no_filter: bool,
    /// Write each name that was filtered to this file, as JSON lines
    #[arg(long, value_name = "FILE", conflicts_with = "no_filter")]
    report: Option<PathBuf>,
    /// Renames the lists' types, as in geoloc=LOC,event=O; O leaves one unlabelled
    #[arg(long, value_name = "OLD=NEW,...")]
    map_labels: Option<LabelMap>,
    /// Write at most this many posts, chosen to cover many names
    #[arg(long, value_name = "N")]
    max_posts: Option<usize>,
    /// Write repeated posts and those with no name too
    #[arg(long)]
    all_posts: bool,
    /// The same seed gives the same posts and labels
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// The output's format [default: what the name of -o says, or jsonl]
    #[arg(long, value_name = "FORMAT", value_parser = Layout::parser(), ignore_case = true)]
    to: Option<Layout>,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    reading: TextFlags,
    #[command(flatten)]
    writing: WriteFlags,
}

impl Autolabel {
    pub(crate) fn run(self) -> Result<Status> {
        let tables = [&self.concepts, &self.concept_types, &self.dictionary].into_iter().flatten();
        let inputs = self.inputs.iter().chain(&self.gazetteer).chain(tables).map(PathBuf::as_path);
        for path in self.writing.output.iter().chain(&self.report) {
            files::check_not_an_input(path, inputs.clone())?;
        }
        ensure!(self.report.is_none() || self.report != self.writing.output, "--report and -o name the same file");
        let layout = self.writing.layout(self.to).unwrap_or(Layout::Records(&JSON_LINES));
        let writing = write::Options { predicted: true, ..self.writing.options(layout)? };
        let options =
            jerga_corpus::read::Options { keep_lines: writing.format.needs_input_lines, ..self.reading.options() };
        let encoding = options.encoding;
        let posts = input::posts(input::stream(&self.inputs, options)?);
        let lists = Lists::read_all(&self.gazetteer, encoding)?;
        let (languages, lacking) = Languages::new(&self.language);
        ensure!(!lists.0.is_empty(), "{}: there are no names", self.gazetteer[0].display());
        lacking.iter().for_each(|lack| terminal::warn(format_args!("jerga has {lack}")));
        if self.language.is_empty() && self.concepts.is_some() {
            terminal::warn("with no --language, topics are found without stop words or stems");
        }
        let concepts = self.concepts(&lists, encoding)?;
        let mut posts = posts.collect::<Result<Vec<_>, _>>()?;
        let read = posts.len();
        let mut seen = HashSet::new();
        posts.retain(|post| self.all_posts || seen.insert(post.text().to_owned()));
        terminal::note(format_args!(
            "read {}, and left out {} as repeats",
            count(read, "post"),
            thousands(read - posts.len())
        ));
        let labeller = Labeller {
            lists: &lists,
            languages: &languages,
            concepts: concepts.as_ref(),
            filter: !self.no_filter,
            seed: self.seed,
        };
        let mut labelling = rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.get().get())
            .build()?
            .install(|| labeller.label(&posts));
        let mut posts: Vec<Document> =
            posts.into_iter().zip(labelling.spans.drain(..)).map(|(post, spans)| post.with_spans(spans)).collect();
        posts.iter_mut().for_each(|post| self.map_labels.iter().for_each(|map| post.rename(map)));
        posts.retain(|post| self.all_posts || !post.spans().is_empty());
        let posts = autolabel::select(posts, self.max_posts.unwrap_or(usize::MAX), self.seed);
        summarise(&labelling, &posts);
        if let Some(path) = &self.report {
            output::to(Some(path), |out| {
                labelling.filtered.iter().try_for_each(|name| Ok(writeln!(out, "{}", serde_json::to_string(name)?)?))
            })?;
        }
        output::posts(self.writing.output.as_deref(), posts, layout, writing)?;
        Ok(Status::Done)
    }

    fn concepts(&self, lists: &Lists, encoding: Encoding) -> Result<Option<Concepts>> {
        let Some(path) = &self.concepts else { return Ok(None) };
        let types =
            self.concept_types.as_ref().map(|path| ConceptTypes::read(path, encoding)).transpose()?.unwrap_or_default();
        let listed = lists.by_label();
        ensure!(
            types.labels().any(|label| listed.contains_key(label)),
            "no concept maps to any of the lists' types, {}\nhint: pass --concept-types FILE, with the types that the lists have",
            list(listed.keys())
        );
        let dictionary =
            self.dictionary.as_ref().map(|path| Dictionary::read(path, encoding)).transpose()?.unwrap_or_default();
        let keys: Vec<String> = lists.0.iter().map(|name| names::key(&name.text)).collect();
        let graph = Graph::read(path, encoding, keys.iter().map(String::as_str), &dictionary)?;
        ensure!(graph.size() > 0, "{}: none of the listed names is in its second column", path.display());
        terminal::note(format_args!("{}: concepts for {}", path.display(), count(graph.size(), "listed name")));
        Ok(Some(Concepts { graph, types, dictionary, topics: self.topics.into() }))
    }
}

fn summarise(labelling: &Labelling, posts: &[Document]) {
    let mut reasons = BTreeMap::<_, Vec<_>>::new();
    labelling.filtered.iter().for_each(|name| reasons.entry(name.reason).or_default().push(name));
    for (reason, names) in reasons {
        let mentions = names.iter().map(|name| name.mentions).sum();
        let first = list(names.iter().take(5).map(|name| &name.name));
        terminal::note(format_args!(
            "filtered {} with {} ({}): {first}",
            count(names.len(), "name"),
            count(mentions, "mention"),
            reason.describe()
        ));
    }
    if labelling.fragments > 0 {
        terminal::note(format_args!(
            "filtered {} next to another capitalised word",
            count(labelling.fragments, "mention")
        ));
    }
    if let Some(fit) = labelling.fit {
        let named = count(fit.name_posts, "post");
        let about = thousands(fit.concept_posts);
        terminal::note(format_args!(
            "topics from {named} with names and {about} more about {}",
            count(fit.concepts, "concept")
        ));
        let typed = count(labelling.by_concept, "mention");
        let others = thousands(labelling.other_senses);
        terminal::note(format_args!("concepts gave {typed} their type, and showed {others} to be no entity"));
    }
    let mut types = BTreeMap::new();
    posts.iter().flat_map(Document::spans).for_each(|span| *types.entry(span.label()).or_insert(0) += 1);
    if types.is_empty() {
        terminal::warn(
            "no mention was labelled\nhint: the filter learns from how posts write a name; give more posts, or pass --no-filter",
        );
        return;
    }
    let types = list(types.into_iter().map(|(label, number)| format!("{} {label}", thousands(number))));
    terminal::note(format_args!("labelled {}: {types}", count(posts.len(), "post")));
}
