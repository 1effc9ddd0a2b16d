//! The files that a run learns from: their flags, and reading and checking them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use jerga::internal::{Gazetteer, VectorTable};
use jerga_corpus::read::{Labels, Options, Reader};
use jerga_corpus::{Document, Place, Repairs, count};
use jerga_text::names::Keys;
use jerga_train::{Coverage, Data, Recipe, load_table};

use crate::flags::CorpusFlags;
use crate::input::{self, Repair};
use crate::terminal::{self, list, percent};

const RENAME: &str = "hint: if they are other names for the same types, pass --map-labels OLD=NEW";

#[derive(Args)]
pub(crate) struct Material {
    /// Labelled posts to score each epoch on [default: the share of TRAIN that the recipe holds out]
    #[arg(long, value_name = "FILE")]
    dev: Option<PathBuf>,
    /// Word vectors, a file for each language: fastText, word2vec or GloVe
    #[arg(long, value_name = "FILE")]
    vectors: Vec<PathBuf>,
    /// Posts whose words the model should keep vectors for, besides frequent and training words
    #[arg(long, value_name = "FILE", requires = "vectors")]
    vocab_from: Vec<PathBuf>,
    /// Name lists, such as person.txt, whose hits become features. They travel in the model
    #[arg(long, value_name = "DIR")]
    gazetteer: Vec<PathBuf>,
    /// Another corpus to learn from, perhaps with other labels or in another language
    #[arg(long, value_name = "FILE")]
    source: Vec<PathBuf>,
    /// Word vectors for the sources [default: those of --vectors]
    #[arg(long, value_name = "FILE", requires = "source")]
    source_vectors: Vec<PathBuf>,
    /// Posts in which only some names are labelled, as `jerga autolabel` writes them
    #[arg(long, value_name = "FILE")]
    partial: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) corpus: CorpusFlags,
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

impl Material {
    /// Every file that is read.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Path> {
        let single = [&self.dev, &self.partial].into_iter().flatten();
        let several = [&self.vectors, &self.vocab_from, &self.gazetteer, &self.source, &self.source_vectors];
        single.chain(several.into_iter().flatten()).map(PathBuf::as_path)
    }

    fn corpus(&self, path: &Path, repair: Repair) -> Result<(Vec<Document>, Place)> {
        let (posts, summary) =
            input::corpus(path, &self.corpus.options(Labels::Required), self.corpus.repairs(), repair)?;
        Ok((posts, summary.file))
    }

    /// Posts that help the main ones.
    fn helper(&self, path: &Path, role: &str) -> Result<Vec<Document>> {
        let (posts, file) = self.corpus(path, Repairs::align)?;
        Data::check(&posts, &file)?;
        terminal::note(format_args!("{role} {file}: {}: {}", describe(&posts), list(Document::labels(&posts))));
        Ok(posts)
    }

    /// The posts that the model's labels come from, and the dev posts.
    fn main(&self, train: Option<&Path>, recipe: &Recipe) -> Result<Data> {
        let main = train.or(self.partial.as_deref()).map(|path| self.corpus(path, Repairs::align)).transpose()?;
        let dev = self.dev.as_ref().map(|path| self.corpus(path, Repairs::flatten)).transpose()?;
        if let Some((dev, file)) = &dev {
            ensure!(
                !Document::labels(dev).is_empty(),
                "{file}: there are no entities, so no epoch could be told from another"
            );
        }
        let Some((posts, file)) = main else {
            let mut data = Data::default();
            data.dev = dev.map(|dev| dev.0).unwrap_or_default();
            return Ok(data);
        };
        let mut data = Data::new(posts, dev.map(|dev| dev.0), recipe, &file)?;
        terminal::note(format_args!("training on {}: {}", describe(&data.train), list(Document::labels(&data.train))));
        let dev = describe(&data.dev);
        terminal::note(match (&self.dev, train) {
            (Some(_), _) => format!("dev set: {dev}"),
            _ if data.dev.is_empty() => {
                "no --dev was given and the recipe holds nothing out: the last epoch is kept".into()
            }
            (_, Some(_)) => format!("no --dev was given: held out {dev} as the dev set"),
            (_, None) => {
                format!("no --dev was given: held out {dev}, so dev F1 is only agreement with the partial labels")
            }
        });
        if train.is_none() {
            std::mem::swap(&mut data.train, &mut data.partial);
        }
        Ok(data)
    }

    /// Reads and checks `train` and all else that `recipes` are to learn from. `inherit` adds what another model brings.
    pub(crate) fn read(
        &self,
        train: Option<&Path>,
        recipes: &[Recipe],
        inherit: impl FnOnce(&mut Data) -> Result<()>,
    ) -> Result<Data> {
        let (mut data, encoding) = (self.main(train, &recipes[0])?, self.corpus.options(Labels::Ignored).encoding);
        if let (Some(_), Some(path)) = (train, &self.partial) {
            data.partial = self.helper(path, "partly labelled")?;
        }
        data.sources = self.source.iter().map(|path| self.helper(path, "source")).collect::<Result<_>>()?;
        let own = Document::labels(&data.partial);
        inherit(&mut data)?;
        let known = BTreeSet::from_iter(data.labels());
        let (unseen, foreign) = (&Document::labels(&data.dev) - &known, &own - &known);
        if !unseen.is_empty() {
            terminal::warn(format_args!("only the dev set has the labels {}\n{RENAME}", list(unseen)));
        }
        if !foreign.is_empty() && !recipes.iter().all(|recipe| data.partial_is_source(recipe)) {
            ensure!(foreign != own, "--partial has only {}, and TRAIN has none of those\n{RENAME}", list(foreign));
            terminal::warn(format_args!(
                "only --partial has {}: those names are taken as unlabelled\n{RENAME}",
                list(foreign)
            ));
        }
        if !self.gazetteer.is_empty() {
            let lists = input::lists(&self.gazetteer, encoding)?;
            let (types, most) = (lists.by_label().len(), Gazetteer::MAX_LISTS);
            ensure!(
                (1..=most).contains(&types),
                "{}: expected names of 1 to {most} types, found {types}",
                self.gazetteer[0].display()
            );
            let gazetteer = data.gazetteer.insert(Gazetteer::new(&lists));
            terminal::note(format_args!(
                "name lists: {} of {}",
                count(gazetteer.size(), "name"),
                list(gazetteer.lists())
            ));
        }
        let mut others = Vec::new();
        for path in &self.vocab_from {
            let options = Options { labels: Labels::Ignored, encoding, ..Options::default() };
            others.extend(Reader::open(path, &options)?.read_all()?.0);
        }
        let has_vectors = !self.vectors.is_empty() || !data.tables.is_empty();
        ensure!(has_vectors || self.source_vectors.is_empty(), "--source-vectors needs --vectors for the target too");
        let sources: Vec<&[Document]> = data.sources.iter().map(Vec::as_slice).collect();
        let held_out = if self.dev.is_none() { &data.dev[..] } else { &[] };
        data.source_tables = tables(&self.source_vectors, recipes, &sources)?;
        if !self.vectors.is_empty() {
            let posts: Vec<_> = data.corpora().chain([held_out, &others]).collect();
            data.tables = tables(&self.vectors, recipes, &posts)?;
            let coverage = Coverage::new(&data.tables, &recipes[0], data.main());
            terminal::note(format_args!("{}% of the training words have a vector", percent(coverage.tokens)));
        }
        Ok(data)
    }
}
