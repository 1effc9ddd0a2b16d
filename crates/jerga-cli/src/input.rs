//! Reads the files that a command names.

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use clap::Args;
use jerga_corpus::read::{Options, Reader, Summary};
use jerga_corpus::{Document, Error, Place};

use crate::read_ahead::ReadAhead;
use crate::terminal;

/// How much input is read ahead for each thread, in bytes.
const READ_AHEAD: usize = 512 << 10;

/// Posts to run a model on.
#[derive(Args)]
pub(crate) struct Posts {
    /// Files of posts; - is standard input [default: standard input]
    #[arg(value_name = "INPUT")]
    pub(crate) inputs: Vec<PathBuf>,
    /// A post, instead of files
    #[arg(long, conflicts_with = "inputs", allow_hyphen_values = true)]
    text: Vec<String>,
}

/// What a stream of posts holds.
pub(crate) enum Item {
    Post(Result<Document, Error>),
    /// A file has ended.
    End(Summary),
}

impl Posts {
    pub(crate) fn stream(&self, options: Options) -> Result<Box<dyn Iterator<Item = Item> + Send>> {
        if !self.text.is_empty() {
            let post = |text| Item::Post(Ok(Document::new(text, Place::file("--text"))));
            return Ok(Box::new(self.text.clone().into_iter().map(post)));
        }
        stream(&self.inputs, options).map_err(|error| anyhow!("{error}\nhint: to give a post itself, pass --text"))
    }
}

/// The posts of each of `inputs` in turn, or of standard input. Every file is looked for before the first is read.
pub(crate) fn stream(inputs: &[PathBuf], options: Options) -> Result<Box<dyn Iterator<Item = Item> + Send>> {
    if inputs.is_empty() && std::io::stdin().is_terminal() {
        let end = if cfg!(windows) { "Ctrl-Z and Enter" } else { "Ctrl-D" };
        terminal::note(format_args!("type a post a line; {end} ends"));
    }
    let paths = if inputs.is_empty() { vec![PathBuf::from("-")] } else { inputs.to_vec() };
    for path in &paths {
        ensure!(path == Path::new("-") || path.exists(), "{}: no such file", path.display());
    }
    Ok(Box::new(paths.into_iter().flat_map(move |path| items(Reader::open(&path, &options)))))
}

/// The posts among `items`. Each file's warnings are printed as it ends.
pub(crate) fn posts(items: impl Iterator<Item = Item>) -> impl Iterator<Item = Result<Document, Error>> {
    items.filter_map(|item| match item {
        Item::Post(post) => Some(post),
        Item::End(summary) => {
            terminal::warnings(&summary.warnings);
            None
        }
    })
}

impl Item {
    /// Roughly the memory that it takes.
    pub(crate) fn bytes(&self) -> usize {
        match self {
            Self::Post(Ok(document)) => document.bytes(),
            _ => 1 << 10,
        }
    }
}

/// `items`, read on another thread while the last batch is being worked on by that many `threads`.
pub(crate) fn read_ahead(items: Box<dyn Iterator<Item = Item> + Send>, threads: NonZeroUsize) -> ReadAhead<Item> {
    ReadAhead::new(items, READ_AHEAD * threads.get(), Item::bytes)
}

/// The posts among `items`, in such batches.
pub(crate) fn batches(
    items: Box<dyn Iterator<Item = Item> + Send>,
    threads: NonZeroUsize,
) -> impl Iterator<Item = Result<Vec<Document>, Error>> {
    read_ahead(items, threads).map(|batch| posts(batch.into_iter()).collect())
}

/// The posts of one file, and then its summary.
pub(crate) fn items(reader: Result<Reader, Error>) -> impl Iterator<Item = Item> {
    let mut reader = Some(reader);
    let stop = |error: Error| Item::Post(Err(error.fatal()));
    std::iter::from_fn(move || match reader.as_mut()?.as_mut().ok().and_then(Reader::next) {
        Some(post) => Some(Item::Post(post)),
        None => Some(reader.take()?.and_then(Reader::finish).map_or_else(stop, Item::End)),
    })
}
