//! `jerga select`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use jerga_corpus::formats::LABEL_STUDIO;

use jerga_corpus::{Document, count, files, read, write};
use jerga_train::active::select;

use crate::flags::{Layout, TextFlags, Threads, WriteFlags};
use crate::{Status, input, output, terminal};

/// Pick the raw posts that are most worth labelling next
///
/// They are those that the model is least sure of, without near-duplicates, the most useful first. Each comes with the
/// model's entities, to be corrected.
#[derive(Args)]
pub(crate) struct Select {
    /// Files of raw posts; - is standard input [default: standard input]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A model of the labels so far [default: the built-in model]
    #[arg(short, long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// How many posts to pick
    #[arg(short = 'n', long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..))]
    count: u32,
    /// Posts that are labelled already, in UTF-8; neither they nor their near-duplicates are picked
    #[arg(long, value_name = "FILE")]
    labelled: Vec<PathBuf>,
    /// The output's format [default: what the name of -o says, or label-studio]
    #[arg(long, value_name = "FORMAT", value_parser = Layout::parser(), ignore_case = true)]
    to: Option<Layout>,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    reading: TextFlags,
    #[command(flatten)]
    writing: WriteFlags,
}

fn read(paths: &[PathBuf], options: read::Options) -> Result<Vec<Document>> {
    Ok(input::posts(input::stream(paths, options)?).collect::<Result<_, _>>()?)
}

impl Select {
    pub(crate) fn run(self) -> Result<Status> {
        let layout = self.writing.layout(self.to).unwrap_or(Layout::Records(&LABEL_STUDIO));
        let options = write::Options { predicted: true, ..self.writing.options(layout)? };
        ensure!(
            !options.format.needs_input_lines,
            "--to {} needs every post in order\nhint: try --to conll",
            options.format.name
        );
        if let Some(path) = &self.writing.output {
            files::check_not_an_input(
                path,
                self.inputs.iter().chain(&self.labelled).chain(&self.model).map(PathBuf::as_path),
            )?;
        }
        let predictor = self.threads.predictor(self.model.as_deref())?;
        // The flags that say how to read are for the raw posts.
        let plain = read::Options { labels: read::Labels::Skipped, ..Default::default() };
        let labelled = if self.labelled.is_empty() { Vec::new() } else { read(&self.labelled, plain)? };
        let posts = read(&self.inputs, self.reading.options())?;
        let picked: Vec<&Document> =
            select(&predictor, &posts, &labelled, self.count as usize).into_iter().map(|post| &posts[post]).collect();
        let found = predictor.tag_documents(picked.iter().copied());
        let tagged = picked.iter().zip(found).map(|(&post, spans)| post.clone().with_spans(spans)).collect();
        output::posts(self.writing.output.as_deref(), tagged, layout, options)?;
        let rest = if picked.len() < posts.len().min(self.count as usize) {
            "; the others are blank, or much like a post that is picked or labelled"
        } else {
            ""
        };
        terminal::note(format_args!("picked {} of {}{rest}", picked.len(), count(posts.len(), "post")));
        Ok(Status::Done)
    }
}
