//! Chooses the words of a vector file that a model keeps, and says how much of a corpus they cover.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use jerga_corpus::{Document, Place};
use jerga_model::{VectorTable, VectorTableBuilder};
use jerga_text::Normalizer;
use jerga_text::names::Keys;
use jerga_vectors::Sink;

use super::pieces;
use crate::{Error, Event, Monitor, Recipe, Warning};

struct Selection<'a> {
    /// How many of the file's first words are kept.
    frequent: usize,
    wanted: &'a HashSet<String>,
    table: VectorTableBuilder,
    monitor: &'a Monitor<'a>,
}

impl Sink for Selection<'_> {
    fn wants(&mut self, rank: usize, word: &str) -> bool {
        (rank < self.frequent || self.wanted.contains(word)) && !self.monitor.is_cancelled()
    }

    fn take(&mut self, word: &str, vector: &[f32]) {
        self.table.add(word, vector);
    }
}

/// The name of the file at `path` without its endings, and with a number if that name is `taken`.
fn table_name(path: &Path, taken: &[String]) -> String {
    let file = path.file_name().unwrap_or_default().to_string_lossy();
    let endings = [".gz", ".bin", ".vec", ".txt"];
    let name = endings.iter().fold(&*file, |name, ending| name.strip_suffix(ending).unwrap_or(name));
    let mut candidates = [name.to_owned()].into_iter().chain((2..).map(|number| format!("{name}-{number}")));
    candidates.find(|candidate| !taken.contains(candidate)).unwrap_or_default()
}

/// Reads the most frequent words of each file at `paths`, and those that any of `recipes` would look up for `corpora`.
pub(crate) fn load_tables(
    paths: &[PathBuf],
    recipes: &[Recipe],
    corpora: &[&[Document]],
    monitor: &Monitor<'_>,
) -> Result<Vec<VectorTable>, Error> {
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    // A missing second file should not wait for the first to load.
    for path in paths {
        path.metadata().map_err(|error| Place::path(path).error(error))?;
    }
    let tokens: HashSet<&str> = corpora.iter().copied().flatten().flat_map(Document::words).collect();
    let forms = recipes.iter().flat_map(|recipe| tokens.iter().map(|token| recipe.model.text.normalize(token)));
    let wanted = forms.flat_map(|form| [form.to_lowercase(), form.into_owned()]).collect();
    let frequent = recipes.iter().map(|recipe| recipe.training.frequent_words).max().unwrap_or(0);
    let sources = recipes[0].model.sources.all();
    let reserved = sources.iter().filter_map(|source| source.block_name()).chain([pieces::TABLE_NAME]);
    let mut names: Vec<String> = reserved.map(str::to_owned).collect();

    let mut tables = Vec::new();
    for path in paths {
        let mut selection = Selection { frequent, wanted: &wanted, table: VectorTableBuilder::default(), monitor };
        let summary = jerga_vectors::read(path, &mut selection)?;
        monitor.check_cancelled()?;
        let table = selection.table.finish(table_name(path, &names), summary.dimensions);
        let kept = table.words().size();
        monitor.send(Event::Vectors { file: path.clone(), words: summary.words, dimensions: summary.dimensions, kept });
        if summary.unreadable > 0 {
            monitor.warn(Warning::UnreadableWords { file: path.clone(), words: summary.unreadable });
        }
        names.push(table.name().to_owned());
        tables.push(table);
    }
    Ok(tables)
}

/// How many of a corpus's words have a vector. Tokens that become placeholders are not counted.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Coverage {
    /// The fraction of running words.
    pub tokens: f64,
    /// The fraction of distinct words.
    pub types: f64,
    /// The fraction of the words within entities.
    pub entity_tokens: f64,
}

#[derive(Default)]
struct Tally {
    found: usize,
    all: usize,
}

impl Tally {
    fn add(&mut self, is_found: bool) {
        self.found += usize::from(is_found);
        self.all += 1;
    }

    fn fraction(&self) -> f64 {
        self.found as f64 / self.all.max(1) as f64
    }
}

impl Coverage {
    /// The coverage of `documents` by any of `tables`.
    pub(crate) fn new(tables: &[VectorTable], normalizer: &Normalizer, documents: &[Document]) -> Self {
        let [mut running, mut distinct, mut in_entities]: [Tally; 3] = Default::default();
        let mut seen = HashSet::new();
        for document in documents {
            let tokens = document.tokenize();
            let in_entity: HashSet<usize> = document.spans().iter().flat_map(|span| span.tokens(&tokens)).collect();
            for (number, word) in
                document.words().into_iter().enumerate().filter(|(_, word)| !normalizer.replaces(word))
            {
                let form = normalizer.normalize(word);
                let is_found = tables.iter().any(|table| table.contains(&form));
                running.add(is_found);
                if in_entity.contains(&number) {
                    in_entities.add(is_found);
                }
                if seen.insert(form) {
                    distinct.add(is_found);
                }
            }
        }
        Self { tokens: running.fraction(), types: distinct.fraction(), entity_tokens: in_entities.fraction() }
    }

    /// The coverage of `posts` by each vector file at `paths`, and by all of them together, each with its name.
    pub fn of_files(
        paths: &[PathBuf],
        posts: &[Document],
        monitor: &Monitor<'_>,
    ) -> Result<Vec<(String, Self)>, Error> {
        let mut recipe = Recipe::defaults();
        recipe.training.frequent_words = 0;
        let tables = load_tables(paths, std::slice::from_ref(&recipe), &[posts], monitor)?;
        let groups = tables.chunks(1).chain((tables.len() > 1).then_some(&tables[..]));
        let measure = |group: &[VectorTable]| {
            let names: Vec<&str> = group.iter().map(VectorTable::name).collect();
            (names.join("+"), Self::new(group, &recipe.model.text, posts))
        };
        Ok(groups.map(measure).collect())
    }
}
