//! `jerga vectors`

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand, value_parser};
use flate2::write::GzEncoder;
use jerga_corpus::{count, files, quote, thousands};
use jerga_train::{Event, Progress, Recipe, Task};
use jerga_vectors::{Settings, Spool};
use serde_json::json;

use crate::flags::{TextFlags, Threads, probability};
use crate::progress::Reporter;
use crate::terminal::{self, duration, list, printable};
use crate::{Status, input, output};

/// Train word vectors, or look at them
#[derive(Args)]
pub(crate) struct Vectors {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Train(Box<Train>),
    Nearest(Nearest),
}

/// Train skip-gram word2vec vectors on raw posts
///
/// The posts are read once, and may be larger than memory. While it trains, a copy of their words
/// takes room beside the output.
#[derive(Args)]
struct Train {
    /// Files of posts; - is standard input [default: standard input]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The file to write: word2vec binary if it is a .bin, else word2vec text; .gz compresses it
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The length of a vector
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = value_parser!(u16).range(1..=4096))]
    dimensions: u16,
    /// The most words of context on each side
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u8).range(1..=50))]
    window: u8,
    /// Negative samples for each word
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u8).range(1..=50))]
    negatives: u8,
    /// Passes over the posts [default: from 5 to 30, more for fewer posts]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    epochs: Option<u16>,
    /// Rarer words get no vector
    #[arg(long, value_name = "N", default_value_t = 3)]
    min_count: u64,
    /// Thins out words that are more than this fraction of the posts; 0 keeps them all
    #[arg(long, value_name = "FRACTION", default_value_t = 0.001, value_parser = probability)]
    sample: f32,
    /// The learning rate at the start
    #[arg(long, value_name = "RATE", default_value_t = 0.025, value_parser = probability)]
    learning_rate: f32,
    /// Tell Lima from lima, instead of putting every word in lower case
    #[arg(long)]
    keep_case: bool,
    /// The recipe whose placeholders and other [model.text] rules give each word its form
    #[arg(long, value_name = "NAME|FILE", default_value = "blstm-cnn")]
    recipe: String,
    /// On one thread, the same seed gives the same vectors
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    reading: TextFlags,
}

/// List the words whose vectors are nearest to a word's
#[derive(Args)]
struct Nearest {
    /// Word vectors: fastText, word2vec or GloVe
    file: PathBuf,
    /// The words to look up, as written or else in lower case
    #[arg(value_name = "WORD", required = true)]
    words: Vec<String>,
    /// How many neighbours to list
    #[arg(long, value_name = "N", default_value = "10")]
    top: NonZeroUsize,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Vectors {
    pub(crate) fn run(self) -> Result<Status> {
        match self.command {
            Command::Train(command) => command.run(),
            Command::Nearest(command) => command.run(),
        }?;
        Ok(Status::Done)
    }
}

impl Train {
    /// A small corpus gets as many passes as make this many words.
    const WORDS_TO_SEE: u64 = 60_000_000;

    fn run(self) -> Result<()> {
        let start = Instant::now();
        let normalizer = Recipe::load(&self.recipe)?.description().text.clone();
        let name = self.output.display();
        files::check_writable(&self.output)?;
        files::check_not_an_input(&self.output, self.inputs.iter().map(PathBuf::as_path))?;
        let on_disk = || format!("{name}: cannot keep the words beside it");
        let mut spool = Spool::new(files::folder(&self.output)).with_context(on_disk)?;
        for post in input::posts(input::stream(&self.inputs, self.reading.options())?) {
            let post = post?;
            let forms = post.words().into_iter().map(|word| normalizer.normalize(word));
            let cased = forms.map(|form| {
                if self.keep_case || !form.contains(char::is_uppercase) { form } else { form.to_lowercase().into() }
            });
            spool.add(cased).with_context(on_disk)?;
        }
        let corpus = spool.finish(self.min_count).with_context(on_disk)?;
        ensure!(
            corpus.words.len() > 1,
            "fewer than two words occur {} times or more\nhint: give more posts, or lower --min-count",
            self.min_count
        );
        if corpus.unfit > 0 {
            terminal::warn(format_args!(
                "passed over {} of more than 100 bytes or with a space inside",
                count(corpus.unfit, "word")
            ));
        }
        if corpus.forgotten > 0 {
            terminal::warn(format_args!(
                "to bound memory, words seen up to {} times were forgotten while counting",
                corpus.forgotten
            ));
        }
        let size: u64 = corpus.words.iter().map(|word| word.1).sum();
        let epochs = self.epochs.map_or((Self::WORDS_TO_SEE / size).clamp(5, 30) as usize, usize::from);
        let distinct = thousands(corpus.words.len());
        terminal::note(format_args!(
            "{}, {distinct} distinct; training for {}",
            count(size as usize, "word"),
            count(epochs, "epoch")
        ));
        let settings = Settings {
            dimensions: self.dimensions.into(),
            window: self.window.into(),
            negatives: self.negatives.into(),
            sample: self.sample.into(),
            rate: self.learning_rate,
            epochs,
            seed: self.seed,
            threads: self.threads.get(),
        };
        let reporter = Reporter::new();
        let show =
            move |done| reporter.show(&Event::Progress(Progress::new(Task::WordVectors, (1000.0 * done) as u64, 1000)));
        let vectors = jerga_vectors::train(&corpus, settings, show).with_context(on_disk)?;
        ensure!(vectors.are_finite(), "training diverged\nhint: lower --learning-rate");
        let lower = name.to_string().to_lowercase();
        let binary = lower.trim_end_matches(".gz").ends_with(".bin");
        output::to(Some(&self.output), |out| {
            if !lower.ends_with(".gz") {
                return Ok(vectors.write(out, binary)?);
            }
            let mut packed = std::io::BufWriter::new(GzEncoder::new(out, flate2::Compression::fast()));
            vectors.write(&mut packed, binary)?;
            packed.into_inner().map_err(|error| error.into_error())?.finish()?;
            Ok(())
        })?;
        terminal::note(format_args!("saved {name} after {}", duration(start.elapsed())));
        Ok(())
    }
}

impl Nearest {
    fn run(self) -> Result<()> {
        let found = jerga_vectors::nearest(&self.file, &self.words, self.top.get())?;
        let missing =
            list(self.words.iter().zip(&found).filter(|(_, found)| found.is_none()).map(|(word, _)| quote(word)));
        let mut rows = Vec::new();
        let mut records = Vec::new();
        for query in found.iter().flatten() {
            for (place, (word, cosine)) in query.nearest.iter().enumerate() {
                rows.push(vec![
                    printable(if place == 0 { &query.word } else { "" }),
                    printable(word),
                    format!("{cosine:.3}"),
                ]);
            }
            let nearest: Vec<_> =
                query.nearest.iter().map(|(word, cosine)| json!({"word": word, "cosine": cosine})).collect();
            records.push(json!({"word": query.word, "nearest": nearest}));
        }
        if self.json {
            output::print_json(&json!({"words": records}))
        } else {
            output::print(&terminal::table(&rows, 2))
        }?;
        ensure!(missing.is_empty(), "{}: there is no vector for {missing}", self.file.display());
        Ok(())
    }
}
