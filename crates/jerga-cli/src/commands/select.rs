//! `jerga select`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use jerga_corpus::formats::LABEL_STUDIO;
use jerga_corpus::read::{Labels, Lists, Options, Reader};
use jerga_corpus::write::{self, RowWriter};
use jerga_corpus::{Document, count, files};
use jerga_train::Cache;
use jerga_train::active::{Round, SelectConfig, Strategy, select};

use crate::flags::{Layout, TextFlags, Threads, WriteFlags};
use crate::{Status, input, output, progress, terminal};

/// Pick the raw posts that are most worth labelling next
///
/// By default they are those that the model is least sure of. None is very short, or much like another. Each comes with
/// the model's entities, to be corrected. With -o NAME.xlsx or NAME.csv, the result is a sheet with a column for each type.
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
    /// Pick posts that have these example names, or names like them: lines of name TAB type, or the same as CSV
    #[arg(long, value_name = "SEEDS")]
    like: Option<PathBuf>,
    /// Pick posts at random, as a test set needs
    #[arg(long, conflicts_with = "like")]
    random: bool,
    /// The types to label, which may be new [default: those of --like, or else the model's]
    #[arg(long, value_name = "LABEL,...|all", value_delimiter = ',')]
    types: Vec<String>,
    /// Where to keep an encoder's states [default: jerga, in your cache folder]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Posts that are labelled already, in UTF-8; neither they nor their near-duplicates are picked
    #[arg(long, value_name = "FILE")]
    labelled: Vec<PathBuf>,
    /// The output's format [default: a sheet or what else the name of -o says, or label-studio]
    #[arg(long, value_name = "FORMAT", value_parser = Layout::parser(), ignore_case = true)]
    to: Option<Layout>,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    reading: TextFlags,
    #[command(flatten)]
    writing: WriteFlags,
}

fn read(paths: &[PathBuf], options: Options) -> Result<Vec<Document>> {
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
        let path = self.writing.output.as_deref();
        if let Some(path) = path {
            let inputs = self.inputs.iter().chain(&self.labelled).chain(&self.model).chain(&self.like);
            files::check_not_an_input(path, inputs.map(PathBuf::as_path))?;
        }
        let config = SelectConfig {
            model: self.model.clone(),
            strategy: self.strategy()?,
            count: self.count as usize,
            types: self.types.clone(),
            threads: self.threads.get(),
            cache: Cache::new(self.cache.clone(), Cache::DEFAULT_MEGABYTES),
        };
        let labelled = self.labelled_posts()?;
        let posts = read(&self.inputs, self.reading.options())?;
        let read = posts.len();
        let Round { posts, types } = select(&config, posts, &labelled, &progress::monitor())?;
        let picked = posts.len();
        let sheet =
            path.filter(|path| self.to.is_none() && RowWriter::is_table(path) && layout.format().name != "parquet");
        match sheet {
            Some(sheet) => output::to(path, |out| Ok(write::sheet(out, sheet, &posts, &types)?))?,
            None => output::posts(path, posts, layout, options)?,
        }
        let rest = "; the others are too short, or much like a post that is picked or labelled";
        let rest = if picked < read.min(config.count) { rest } else { "" };
        terminal::note(format_args!("picked {picked} of {}{rest}", count(read, "post")));
        if sheet.is_some() {
            terminal::note("type each post's names under their types, with ; between them, and then x under done");
        }
        Ok(Status::Done)
    }

    fn strategy(&self) -> Result<Strategy> {
        let Some(path) = &self.like else {
            return Ok(if self.random { Strategy::Random } else { Strategy::Uncertain });
        };
        let seeds = Lists::read(path, self.reading.options().encoding)?;
        ensure!(
            !seeds.0.is_empty(),
            "{}: there are no names\nhint: write a name, a tab and its type on each line",
            path.display()
        );
        Ok(Strategy::Like(seeds))
    }

    /// Every text of those files, and once more each post that has its labels: a round may be labelled only in part.
    /// The flags that say how to read are for the raw posts.
    fn labelled_posts(&self) -> Result<Vec<Document>> {
        let mut posts = Vec::new();
        for path in &self.labelled {
            let texts = read(std::slice::from_ref(path), Options { labels: Labels::Skipped, ..Options::default() })?;
            let with_names = path.is_file().then(|| Reader::open(path, &Options::default()));
            posts.extend(texts.into_iter().chain(with_names.into_iter().flatten().flatten().flatten()));
        }
        Ok(posts)
    }
}
