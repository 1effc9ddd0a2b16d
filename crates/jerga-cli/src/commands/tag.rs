//! `jerga tag`

use std::collections::BTreeSet;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};

use clap::{Args, ValueEnum};
use jerga::{Entity, Post, Tagger};
use jerga_corpus::formats::JSON_LINES;
use jerga_corpus::write::{self, Writer};
use jerga_corpus::{Document, Label, LabelMap, Span, count, files, read};
use jerga_html::View;
use jerga_mentions::Aliases;

use crate::flags::{Layout, OverrideFlags, TextFlags, Threads, WriteFlags, probability};
use crate::input::{self, Item, Posts};
use crate::language_check::LanguageCheck;
use crate::read_ahead::ReadAhead;
use crate::{Status, hints, output, progress, terminal};

/// Find the entities in posts
///
/// It reads platforms' exports, spreadsheets and tables. Standard input is read as a post a line, and so is a
/// .txt file that is not a chat's export.
///
/// Entities are highlighted on a terminal;
/// elsewhere each post gives one JSON record, in order.
#[derive(Args)]
pub(crate) struct Tag {
    #[command(flatten)]
    posts: Posts,
    /// A model made by `jerga train`, or a ready one: built-in or multilingual [default: built-in]
    #[arg(short, long, value_name = "MODEL")]
    model: Option<PathBuf>,
    /// The output's format [default: what the name of -o says, or jsonl, or highlighted text on a terminal]
    #[arg(long, value_name = "FORMAT", value_parser = Layout::parser(), ignore_case = true)]
    to: Option<Layout>,
    /// Leave out entities whose probability is below this
    #[arg(long, value_name = "P", value_parser = probability, default_value_t = 0.0)]
    min_score: f32,
    /// Renames the model's labels, as in PERSON=PER,MISC=O; O removes one
    #[arg(long, value_name = "OLD=NEW,...")]
    map_labels: Option<LabelMap>,
    /// A sheet of variant, name, and perhaps type and id. Each entity gains the name and the id of its variant
    #[arg(long, value_name = "FILE")]
    aliases: Option<PathBuf>,
    /// What to do with a record that cannot be read
    #[arg(long, value_enum, value_name = "RULE", default_value = "stop")]
    on_error: OnError,
    #[command(flatten)]
    overrides: OverrideFlags,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    reading: TextFlags,
    #[command(flatten)]
    writing: WriteFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum OnError {
    /// Stop with the error
    Stop,
    /// Write an error record in its place, and go on
    Record,
}

/// A batch, and the spans of each of its posts that could be read.
type Tagged = (Vec<Item>, Vec<Vec<Entity>>);

fn tag(tagger: &Tagger, batch: Vec<Item>) -> Tagged {
    let posts = batch.iter().filter_map(|item| if let Item::Post(post) = item { post.as_ref().ok() } else { None });
    let found = tagger.tag_posts(&posts.map(Post::from).collect::<Vec<_>>());
    (batch, found)
}

impl Tag {
    pub(crate) fn run(self) -> Result<Status> {
        let layout = self.layout();
        let format = layout.format();
        let options =
            write::Options { predicted: true, has_referents: self.aliases.is_some(), ..self.writing.options(layout)? };
        if self.on_error == OnError::Record {
            ensure!(!matches!(layout, Layout::Html), "--to html has no place for error records");
            ensure!(format.has_error_records(), "--to {} has no place for error records", format.name);
        }
        if let Some(path) = &self.writing.output {
            let inputs = self.posts.inputs.iter().chain(&self.model).chain(&self.aliases).map(PathBuf::as_path);
            files::check_not_an_input(path, inputs.chain(self.overrides.inputs()))?;
        }
        let items =
            self.posts.stream(read::Options { keep_lines: format.needs_input_lines, ..self.reading.options() })?;
        let encoding = self.reading.options().encoding;
        let aliases = self.aliases.as_deref().map(|path| Aliases::read(path, encoding)).transpose()?;
        let predictor = self.overrides.predictor(self.model.as_deref(), encoding, &progress::monitor())?;
        let labels = BTreeSet::from_iter(predictor.labels().iter().cloned());
        let tagger = Arc::new(Tagger::from(predictor).with_threads(self.threads.get()));
        // Reading, tagging and writing go on at once.
        let read = input::read_ahead(items, self.threads.get());
        let shared = tagger.clone();
        let tagged = ReadAhead::new(read.map(move |batch| tag(&shared, batch)), 1, |_| 1);
        output::to(self.writing.output.as_deref(), |out| {
            self.write(&tagger, &labels, aliases.as_ref(), tagged.flatten(), Writer::new(out, options))
        })?;
        Ok(Status::Done)
    }

    fn layout(&self) -> Layout {
        let is_seen = self.writing.output.is_none() && std::io::stdout().is_terminal();
        self.writing.layout(self.to).unwrap_or(if is_seen { Layout::Highlights } else { Layout::Records(&JSON_LINES) })
    }

    fn write(
        &self,
        tagger: &Tagger,
        labels: &BTreeSet<Label>,
        aliases: Option<&Aliases>,
        tagged: impl Iterator<Item = Tagged>,
        mut writer: Writer<'_>,
    ) -> Result<()> {
        let layout = self.layout();
        let map = self.map_labels.clone().unwrap_or_default();
        let labels: BTreeSet<Label> = labels.iter().filter_map(|label| map.apply(label)).collect();
        let view = View::new(&labels).with_attention(tagger);
        let labels = Vec::from_iter(labels.iter().map(|label| &**label));
        let mut check = LanguageCheck::new(self.model.as_deref(), tagger.as_ref());
        let mut errors = 0;
        if matches!(layout, Layout::Html) {
            writeln!(writer.out(), "{}{}", jerga_html::opening("jerga tag").0, view.key().0)?;
        }
        for (batch, found) in tagged {
            let mut found = found.into_iter();
            for item in batch {
                match item {
                    Item::Post(Ok(document)) => {
                        check.add(document.text());
                        let document = self.labelled(document, found.next().unwrap_or_default());
                        match (layout, aliases.into_iter().fold(document, |document, aliases| aliases.apply(document)))
                        {
                            (Layout::Records(_), document) => writer.write(document)?,
                            (Layout::Html, document) => writeln!(writer.out(), "{}", view.post(&document, false).0)?,
                            (Layout::Highlights, document) => output::print(&terminal::highlight(&document, &labels))?,
                        }
                    }
                    Item::Post(Err(error)) if self.on_error == OnError::Record && !error.fatal => {
                        errors += 1;
                        writer.write_error(&error, error.hint.as_ref().map(hints::wording).as_deref())?;
                    }
                    Item::Post(Err(error)) => return Err(error.into()),
                    Item::End(summary) => {
                        summary.leftover.iter().try_for_each(|lines| writer.write_leftover(lines))?;
                        terminal::warnings(&summary.warnings);
                    }
                }
            }
            writer.out().flush()?;
        }
        terminal::warnings(&writer.finish()?);
        if errors > 0 {
            terminal::warn(format_args!(
                "{} could not be read; each has an error record in the output",
                count(errors, "record")
            ));
        }
        Ok(())
    }

    fn labelled(&self, document: Document, entities: Vec<Entity>) -> Document {
        let sure = entities.into_iter().filter(|entity| entity.score() >= self.min_score);
        let mut document = document.with_spans(sure.map(Span::from).collect());
        self.map_labels.iter().for_each(|map| document.rename(map));
        document
    }
}
