//! `jerga tag`

use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use jerga::Tagger;
use jerga_corpus::write::{self, Format, Writer};
use jerga_corpus::{Choice, Document, LabelMap, Span, count, read};

use crate::flags::{OverrideFlags, TextFlags, Threads, WriteFlags, choice, probability};
use crate::inbox::Inbox;
use crate::input::{Item, Posts};
use crate::{Status, output, terminal};

/// How much input is read ahead for each thread, in bytes.
const READ_AHEAD: usize = 512 << 10;

/// Find the entities in posts
///
/// Standard input and .txt files are read as a post a line. Entities are highlighted on a terminal;
/// elsewhere each post gives one JSON record, in order.
#[derive(Args)]
pub(crate) struct Tag {
    #[command(flatten)]
    posts: Posts,
    /// A model made by `jerga train` [default: the built-in model]
    #[arg(short, long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// The output's format [default: jsonl, or highlighted text on a terminal]
    #[arg(long, value_name = "FORMAT", value_parser = choice::<Format>(), ignore_case = true)]
    to: Option<Format>,
    /// Leave out entities whose probability is below this
    #[arg(long, value_name = "P", value_parser = probability, default_value_t = 0.0)]
    min_score: f32,
    /// Renames the model's labels, as in PERSON=PER,MISC=O; O removes one
    #[arg(long, value_name = "OLD=NEW,...")]
    map_labels: Option<LabelMap>,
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

fn size(item: &Item) -> usize {
    match item {
        Item::Post(Ok(document)) => document.bytes(),
        _ => 1 << 10,
    }
}

impl Tag {
    pub(crate) fn run(self) -> Result<Status> {
        let format = self.to.unwrap_or_default();
        ensure!(
            self.on_error == OnError::Stop || format.has_error_records(),
            "--to {} has no place for error records",
            format.name()
        );
        if let Some(path) = &self.writing.output {
            output::check_apart(
                path,
                self.posts
                    .inputs
                    .iter()
                    .chain(&self.model)
                    .chain(&self.overrides.always)
                    .chain(&self.overrides.never)
                    .map(PathBuf::as_path),
            )?;
        }
        let items = self.posts.stream(read::Options { echo: format.echoes(), ..self.reading.options() })?;
        let tagger =
            self.overrides.apply(self.threads.tagger(self.model.as_deref())?, self.reading.options().encoding)?;
        let inbox = Inbox::new(items, READ_AHEAD * self.threads.get().get(), size);
        output::to(self.writing.output.as_deref(), |out| {
            self.tag(
                &tagger,
                inbox,
                Writer::new(out, write::Options { predicted: true, ..self.writing.options(format) }),
            )
        })?;
        Ok(Status::Done)
    }

    fn tag(&self, tagger: &Tagger, inbox: Inbox<Item>, mut writer: Writer<impl Write>) -> Result<()> {
        let highlights = self.to.is_none() && self.writing.output.is_none() && std::io::stdout().is_terminal();
        let (labels, mut errors): (Vec<&str>, _) = (tagger.labels().collect(), 0);
        for batch in inbox {
            let documents =
                batch.iter().filter_map(|item| if let Item::Post(post) = item { post.as_ref().ok() } else { None });
            let mut found = tagger.tag_documents(documents).into_iter();
            for item in batch {
                match item {
                    Item::Post(Ok(document)) => match self.labelled(document, found.next().unwrap_or_default()) {
                        document if highlights => output::print(&terminal::highlight(&document, &labels))?,
                        document => writer.write(document)?,
                    },
                    Item::Post(Err(error)) if self.on_error == OnError::Record && !error.fatal => {
                        errors += 1;
                        writer.write_error(&error)?;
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

    fn labelled(&self, document: Document, mut spans: Vec<Span>) -> Document {
        spans.retain(|span| span.score() >= Some(self.min_score));
        let mut document = document.with_spans(spans);
        self.map_labels.iter().for_each(|map| document.rename(map));
        document
    }
}
