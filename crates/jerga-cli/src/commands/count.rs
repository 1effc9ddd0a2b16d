//! `jerga count`

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};
use jerga_corpus::read::{Labels, Options};
use jerga_corpus::write::RowWriter;
use jerga_corpus::{Document, Repairs, Warnings, count, files, thousands};
use jerga_hub::Watcher;
use jerga_infer::{Post, Predictor};
use jerga_mentions::count::{self as counting, By, Counter, Counts, DateOrder, Period, Row};
use jerga_mentions::{Aliases, Error};
use jerga_train::Monitor;

use crate::flags::{OverrideFlags, TextFlags, Threads, probability};
use crate::input::{self, Posts};
use crate::language_check::LanguageCheck;
use crate::terminal::{self, printable};
use crate::{Status, output, progress};

/// How many rows a table for people has, unless the user says.
const USUAL_TOP: usize = 30;
const EXAMPLES: usize = 3;
/// The longest bar, in characters.
const BAR: usize = 20;
/// With more groups than this, a terminal shows a row's counts as a small chart.
const GROUP_COLUMNS: usize = 8;

/// Count who and what the posts mention
///
/// Each thing has one row, which lists its spellings. A name that the model is sure of in some posts is looked for in the rest.
#[derive(Args)]
pub(crate) struct Count {
    #[command(flatten)]
    posts: Posts,
    /// A model made by `jerga train`, or a ready one: built-in or multilingual [default: built-in]
    #[arg(short, long, value_name = "MODEL")]
    model: Option<PathBuf>,
    /// Run no model, and count the entities that the files have, as `jerga tag` or a person labelled them
    #[arg(long, conflicts_with_all = ["model", "types", "always", "never", "handles", "no_hashtags", "cascade"])]
    tagged: bool,
    /// Keep only the N things that are mentioned most [default: 30 in a printed table or a page, and else all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    top: Option<u32>,
    /// Also count by day, week, month, language, or any field
    #[arg(long, value_name = "day|week|month|FIELD")]
    by: Option<String>,
    /// The field that has each post's date [default: date, created_at, timestamp or the like]
    #[arg(long, value_name = "FIELD", requires = "by")]
    date: Option<String>,
    /// How to read a date such as 05/01/2026 [default: as the file's other dates show]
    #[arg(long, value_enum, value_name = "ORDER", requires = "by", ignore_case = true)]
    date_order: Option<Order>,
    /// A sheet of variant, name, and perhaps type and id, which says what each spelling stands for
    #[arg(long, value_name = "FILE")]
    aliases: Option<PathBuf>,
    /// Leave out entities whose probability is below this
    #[arg(long, value_name = "P", value_parser = probability, default_value_t = 0.0)]
    min_score: f32,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Write to this file: .csv, .xlsx, .parquet, .json, .html for a page with charts, or .txt
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    overrides: OverrideFlags,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    reading: TextFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Order {
    /// The day first
    Dmy,
    /// The month first
    Mdy,
}

#[derive(Clone, Copy, PartialEq)]
enum Form<'a> {
    Text,
    Json,
    Page,
    Table(&'a Path),
}

impl Count {
    pub(crate) fn run(self) -> Result<Status> {
        self.execute(&progress::monitor())?;
        Ok(Status::Done)
    }

    pub(crate) fn execute(self, monitor: &Monitor<'_>) -> Result<()> {
        let form = self.form()?;
        let path = self.output.as_deref();
        if let Some(path) = path.filter(|&path| path != Path::new("-")) {
            let inputs = self.posts.inputs.iter().chain(&self.model).chain(&self.aliases).map(PathBuf::as_path);
            files::check_not_an_input(path, inputs.chain(self.overrides.inputs()))?;
        }
        let mut counts = self.counts(if form == Form::Page { EXAMPLES } else { 0 }, monitor)?;
        let usual = matches!(form, Form::Text | Form::Page).then_some(USUAL_TOP);
        let things = counts.entities.len();
        counts.entities.truncate(self.top.map(|top| top as usize).or(usual).unwrap_or(things));
        let summary = format!(
            "{} of {} in {}",
            thousands(counts.entities.len()),
            count(things, "name"),
            count(counts.posts, "post")
        );
        output::to(path, |out| match form {
            Form::Text => {
                Ok(writeln!(out, "{}\n{summary}", text(&counts, path.is_none() && std::io::stdout().is_terminal()))?)
            }
            Form::Json => Ok(writeln!(out, "{}", serde_json::to_string_pretty(&counts)?)?),
            Form::Page => Ok(out.write_all(jerga_html::counts(&counts, &summary).as_bytes())?),
            Form::Table(path) => Ok(counts.write_table(out, path)?),
        })
    }

    fn form(&self) -> Result<Form<'_>> {
        let path = self.output.as_deref().filter(|&path| path != Path::new("-"));
        let ending = path.and_then(Path::extension).unwrap_or_default().to_string_lossy().to_lowercase();
        Ok(match (path, &*ending) {
            _ if self.json => Form::Json,
            (None, _) | (_, "txt") => Form::Text,
            (_, "json") => Form::Json,
            (_, "html" | "htm") => Form::Page,
            (Some(path), _) if RowWriter::is_table(path) => Form::Table(path),
            (Some(path), _) => {
                bail!(
                    "{}: its name gives no format\nhint: end it in .csv, .xlsx, .parquet, .json, .html or .txt",
                    path.display()
                )
            }
        })
    }

    fn by(&self) -> Result<Option<By>> {
        let Some(by) = &self.by else { return Ok(None) };
        let period = match &**by {
            "day" => Period::Day,
            "week" => Period::Week,
            "month" => Period::Month,
            _ => {
                ensure!(
                    self.date.is_none() && self.date_order.is_none(),
                    "--date and --date-order are for --by day, week or month"
                );
                return Ok(Some(By::Field(by.clone())));
            }
        };
        let order = self.date_order.map(|order| match order {
            Order::Dmy => DateOrder::DayFirst,
            Order::Mdy => DateOrder::MonthFirst,
        });
        Ok(Some(By::Period { period, field: self.date.clone(), order }))
    }

    fn counts(&self, examples: usize, monitor: &Monitor<'_>) -> Result<Counts> {
        let labels = if self.tagged { Labels::Required } else { Labels::Ignored };
        let options = Options { labels, ..self.reading.options() };
        let encoding = options.encoding;
        let aliases =
            self.aliases.as_deref().map(|path| Aliases::read(path, encoding)).transpose()?.unwrap_or_default();
        let mut counter = Counter::new(counting::Options { by: self.by()?, aliases, examples })?;
        let items = self.posts.stream(options)?;
        let predictor = (!self.tagged).then(|| self.overrides.predictor(self.model.as_deref(), encoding, monitor));
        let predictor = predictor.transpose()?.map(|predictor| predictor.with_threads(self.threads.get()));
        let mut check = predictor.as_ref().map(|predictor| LanguageCheck::new(self.model.as_deref(), predictor));
        let mut warnings = Warnings::default();
        let spinner = progress::spinner();
        for batch in input::batches(items, self.threads.get()) {
            let mut posts = batch?;
            match predictor.as_ref().zip(check.as_mut()) {
                Some((predictor, check)) => {
                    posts.iter().for_each(|post| check.add(post.text()));
                    posts = tagged(predictor, posts, monitor)?;
                }
                None => posts.iter_mut().try_for_each(|post| Repairs::default().flatten(post, &mut warnings))?,
            }
            let sure = |post: Document| {
                let spans = post.spans().iter().filter(|span| span.score().is_none_or(|score| score >= self.min_score));
                let spans = spans.cloned().collect();
                post.with_spans(spans)
            };
            spinner.inc(posts.len() as u64);
            counter.add(&posts.into_iter().map(sure).collect::<Vec<_>>())?;
        }
        terminal::warnings(&warnings);
        Ok(counter.finish(predictor.as_ref())?)
    }
}

fn tagged(predictor: &Predictor, posts: Vec<Document>, monitor: &Monitor<'_>) -> Result<Vec<Document>> {
    let inputs: Vec<Post<'_>> = posts.iter().map(Post::from).collect();
    let found = predictor.tag_while(&inputs, &mut || !monitor.is_cancelled()).ok_or(Error::Cancelled)?;
    Ok(posts.into_iter().zip(found).map(|(post, spans)| post.with_spans(spans)).collect())
}

/// A row's counts in the `groups`, each as a block whose height is its share of the row's highest.
fn sparkline(row: &Row, groups: &[String]) -> String {
    const BLOCKS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    const WIDTH: usize = 52;
    let sum = |groups: &[String]| groups.iter().map(|group| row.mentions_in(group)).sum::<usize>();
    let sums: Vec<usize> = groups.chunks(groups.len().div_ceil(WIDTH)).map(sum).collect();
    let highest = sums.iter().copied().max().unwrap_or(0).max(1);
    sums.iter().map(|sum| BLOCKS[(8 * sum).div_ceil(highest)]).collect()
}

fn text(counts: &Counts, has_bars: bool) -> String {
    let groups = &counts.groups;
    let has_columns = groups.len() <= GROUP_COLUMNS;
    let mut header: Vec<String> = ["name", "type", "mentions", "posts"].map(String::from).into();
    header.extend(groups.iter().filter(|_| has_columns).map(|group| printable(group)));
    let numbers = 2..header.len();
    header.extend((!has_columns).then(|| printable(&format!("{} to {}", groups[0], groups[groups.len() - 1]))));
    header.extend(has_bars.then(String::new));
    header.push("variants".into());
    let most = counts.entities.first().map_or(1, |row| row.mentions);
    let cells = |row: &Row| {
        let mut cells =
            vec![printable(&row.name), printable(&row.label), thousands(row.mentions), thousands(row.posts)];
        cells.extend(groups.iter().filter(|_| has_columns).map(|group| thousands(row.mentions_in(group))));
        cells.extend((!has_columns).then(|| sparkline(row, groups)));
        cells.extend(has_bars.then(|| "█".repeat((BAR * row.mentions).div_ceil(most))));
        cells.extend(
            (row.variants.len() > 1 || row.variants[0].text != row.name).then(|| printable(&row.variants_text(3))),
        );
        cells
    };
    terminal::aligned(&[header].into_iter().chain(counts.entities.iter().map(cells)).collect::<Vec<_>>(), numbers)
}
