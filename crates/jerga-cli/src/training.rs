//! What `train` and `sweep` share: their flags, their data, and one run from start to saved model.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, ensure};
use clap::Args;
use jerga::internal::VectorTable;
use jerga_corpus::read::{Labels, Reader};
use jerga_corpus::{Document, Repairs, count};
use jerga_train::{Coverage, Data, Recipe, Run, Setting, load_table};

use crate::flags::{CorpusFlags, Threads};
use crate::progress::Progress;
use crate::terminal::{self, list, percent};
use crate::{Status, input};

static STOP: AtomicBool = AtomicBool::new(false);

#[derive(Args)]
pub(crate) struct Training {
    /// Labelled posts, in any format that jerga reads
    #[arg(value_name = "TRAIN")]
    train: PathBuf,
    /// Labelled posts that pick the best epoch [default: a tenth of TRAIN, held out]
    #[arg(long, value_name = "FILE")]
    dev: Option<PathBuf>,
    /// A built-in recipe, or a recipe file
    #[arg(long, value_name = "NAME|FILE", default_value = Recipe::DEFAULT)]
    recipe: String,
    /// Changes one key of the recipe, as in training.dropout=0.3
    #[arg(long = "set", value_name = "KEY=VALUE")]
    settings: Vec<Setting>,
    /// The most epochs to train for
    #[arg(long, value_name = "N")]
    epochs: Option<u32>,
    /// The same seed, data and thread count give the same model
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub(crate) seed: u64,
    #[command(flatten)]
    threads: Threads,
    /// Where to train
    #[arg(long, value_parser = ["cpu"], default_value = "cpu")]
    device: String,
    /// Word vectors, a file for each language: fastText, word2vec or GloVe
    #[arg(long, value_name = "FILE")]
    vectors: Vec<PathBuf>,
    /// Posts whose words the model should keep vectors for, besides frequent and training words
    #[arg(long, value_name = "FILE", requires = "vectors")]
    vocab_from: Vec<PathBuf>,
    #[command(flatten)]
    corpus: CorpusFlags,
}

fn describe(posts: &[Document]) -> String {
    format!(
        "{} with {}",
        count(posts.len(), "post"),
        count(posts.iter().map(|post| post.spans().len()).sum(), "entity")
    )
}

/// The vector files at `paths`, each under a name of its own.
pub(crate) fn tables(paths: &[PathBuf], recipes: &[Recipe], posts: &[&[Document]]) -> Result<Vec<VectorTable>> {
    // A missing second file should not wait for the first to load.
    for path in paths {
        path.metadata().with_context(|| path.display().to_string())?;
    }
    let mut tables: Vec<VectorTable> = Vec::new();
    for path in paths {
        let (table, summary) = load_table(path, &tables, recipes, posts.iter().copied().flatten())?;
        let (words, kept) = (count(summary.words, "word"), jerga_corpus::thousands(table.words().size()));
        terminal::note(format_args!("{}: {words} of {} dimensions, {kept} kept", path.display(), summary.dimensions));
        if summary.unreadable > 0 {
            terminal::warn(format_args!(
                "{}: left out {} that are not UTF-8",
                path.display(),
                count(summary.unreadable, "word")
            ));
        }
        tables.push(table);
    }
    Ok(tables)
}

impl Training {
    /// Every file that is read.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Path> {
        let files = [&self.train].into_iter().chain(&self.dev).chain(&self.vectors).chain(&self.vocab_from);
        files.map(PathBuf::as_path).chain([Path::new(&self.recipe)])
    }

    pub(crate) fn recipe(&self) -> Result<Recipe> {
        let mut recipe = Recipe::load(&self.recipe)?;
        let epochs = self.epochs.map(|epochs| Setting { key: "training.epochs".into(), value: epochs.into() });
        self.settings.iter().chain(&epochs).try_for_each(|setting| recipe.set(setting))?;
        Ok(recipe)
    }

    /// Reads and checks all that `recipes`, which are one or more, are to learn from.
    pub(crate) fn data(&self, recipes: &[Recipe]) -> Result<Data> {
        let (options, repairs) = (self.corpus.options(Labels::Required), self.corpus.repairs());
        let (train, summary) = input::corpus(&self.train, &options, repairs, Repairs::align)?;
        let dev = self.dev.as_ref().map(|path| input::corpus(path, &options, repairs, Repairs::flatten)).transpose()?;
        let dev_file = dev.as_ref().map_or(summary.file.clone(), |dev| dev.1.file.clone());
        let mut data = Data::new(train, dev.map(|dev| dev.0), &recipes[0], &summary.file)?;
        let (known, wanted) = (Document::labels(&data.train), Document::labels(&data.dev));
        ensure!(!wanted.is_empty(), "{dev_file}: there are no entities, so no epoch could be told from another");
        terminal::note(format_args!("training on {}: {}", describe(&data.train), list(&known)));
        match self.dev {
            Some(_) => terminal::note(format_args!("dev set: {}", describe(&data.dev))),
            None => terminal::note(format_args!("no --dev was given: held out {} as the dev set", describe(&data.dev))),
        }
        if !wanted.is_subset(&known) {
            let hint = "if they are other names for the same types, pass --map-labels OLD=NEW";
            terminal::warn(format_args!(
                "only the dev set has the labels {}\nhint: {hint}",
                list(wanted.difference(&known))
            ));
        }
        let mut others = Vec::new();
        for path in &self.vocab_from {
            let options = jerga_corpus::read::Options {
                labels: Labels::Ignored,
                encoding: options.encoding,
                ..Default::default()
            };
            others.extend(Reader::open(path, &options)?.read_all()?.0);
        }
        let held_out = if self.dev.is_none() { &data.dev[..] } else { &[] };
        data.tables = tables(&self.vectors, recipes, &[&data.train, held_out, &others])?;
        if !data.tables.is_empty() {
            let coverage = Coverage::new(&data.tables, &recipes[0], &data.train);
            terminal::note(format_args!("{}% of the training words have a vector", percent(coverage.tokens)));
        }
        Ok(data)
    }

    /// Takes `run` to its end or to Ctrl-C, and saves its best model at `output`.
    pub(crate) fn complete(&self, mut run: Run<'_>, output: &Path, resume: bool) -> Result<Status> {
        let checkpoint = checkpoint(output);
        if resume {
            terminal::note(format_args!("resuming after epoch {}", run.resume(&checkpoint)?));
        }
        // This fails only when there is a handler already, from an earlier run of a sweep.
        let _ = ctrlc::set_handler(|| STOP.store(true, Ordering::Relaxed));
        let mut progress = Progress::new();
        let outcome = run.train(self.threads.get(), &checkpoint, &STOP, move |event| progress.show(event))?;
        if let Some(model) = &outcome.model {
            model.save(output)?;
            let provenance = &model.members[0].provenance;
            terminal::note(format_args!(
                "saved {}: epoch {}, dev F1 {}",
                output.display(),
                provenance.epoch,
                percent(provenance.dev_f1)
            ));
        }
        if !outcome.finished {
            let lost =
                if outcome.model.is_none() { " before the first epoch ended, so no model was saved" } else { "" };
            terminal::note(format_args!("interrupted{lost}; {} holds the run", checkpoint.display()));
            return Ok(Status::Interrupted);
        }
        if checkpoint.exists() {
            std::fs::remove_file(&checkpoint).with_context(|| checkpoint.display().to_string())?;
        }
        Ok(Status::Done)
    }
}

/// Where the run that makes `model` keeps its state.
pub(crate) fn checkpoint(model: &Path) -> PathBuf {
    model.with_added_extension("resume")
}
