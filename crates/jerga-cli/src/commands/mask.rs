//! `jerga mask`

use std::io::BufWriter;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use jerga::ReadyModel;
use jerga_corpus::original::{self, Record};
use jerga_corpus::read::Options;
use jerga_corpus::write::{Kind, RowWriter};
use jerga_corpus::{count, files, list, thousands};
use jerga_hub::Watcher;
use jerga_mentions::mask::{self as masking, DEFAULT_THRESHOLD, Doubt, Key, Report};
use jerga_train::Monitor;

use crate::flags::{OverrideFlags, TextFlags, Threads, probability};
use crate::language_check::LanguageCheck;
use crate::{Status, input, output, progress, terminal};

/// Make a copy of posts with people's names hidden
///
/// It hides names (or --types), handles, user names, links, email addresses and phone numbers. One person has one
/// placeholder throughout, such as [PER_1] or [USER_1].
///
/// This is not a guarantee of anonymity. On three test corpora, 3% to 8% of people's names were left wholly or partly in
/// view, and a post may tell who wrote it without naming anyone. Read the copy before you share it.
#[derive(Args)]
#[command(mut_arg("types", |types| types.help("The types of name to hide, or all [default: PER]")))]
#[command(mut_arg("no_hashtags", |flag| flag.help("Leave the names inside hashtags")))]
#[command(mut_arg("handles", |flag| flag.help("Has no effect: handles are always hidden whole")))]
#[command(mut_arg("cascade", |flag| flag.hide(true)))]
pub(crate) struct Mask {
    /// A file of posts; - is standard input [default: standard input]
    #[arg(value_name = "POSTS")]
    input: Option<PathBuf>,
    /// A model made by `jerga train`, or a ready one: built-in or multilingual [default: multilingual]
    #[arg(short, long, value_name = "MODEL")]
    model: Option<PathBuf>,
    /// Columns or fields to hide whole, such as the author's. A value has the placeholder of the same handle
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    columns: Vec<String>,
    /// Keep the names behind the placeholders in this file, which only you can read, and reuse those that it has
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// List what the model was unsure of, hidden or not: in a .csv, an .xlsx, or JSON lines
    #[arg(long, value_name = "FILE")]
    review: Option<PathBuf>,
    /// Hide a word if it is part of a name with this probability; lower hides more
    #[arg(long, value_name = "P", value_parser = probability, default_value_t = DEFAULT_THRESHOLD)]
    min_score: f32,
    /// Write to this file, in the input's format, instead of standard output. A workbook needs one
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    overrides: OverrideFlags,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    reading: TextFlags,
}

impl Mask {
    pub(crate) fn run(self) -> Result<Status> {
        let Report { hidden, left_alone, .. } = self.execute(&progress::monitor())?;
        let hidden = list(hidden.iter().map(|(label, number)| format!("{} {label}", thousands(*number))));
        terminal::note(format_args!("hidden in the texts: {}", if hidden.is_empty() { "nothing" } else { &hidden }));
        if !left_alone.is_empty() {
            let columns = count(left_alone.len(), "column");
            terminal::note(format_args!(
                "left alone, {columns}: {}\nhint: --columns NAME,... hides one whole",
                list(left_alone)
            ));
        }
        terminal::note("some names may be left: read the copy before you share it");
        Ok(Status::Done)
    }

    pub(crate) fn execute(mut self, monitor: &Monitor<'_>) -> Result<Report> {
        ensure!(
            !self.overrides.cascade,
            "mask reads every post with its model; --cascade would leave more names in view"
        );
        let path = self.output.clone().filter(|path| path != Path::new("-"));
        self.check_outputs(path.as_deref())?;
        let mut key = self.key.as_deref().map(Key::open).transpose()?.unwrap_or_default();
        let options = Options { keep_lines: true, ..self.reading.options() };
        let encoding = options.encoding;
        let posts = input::posts(input::stream(self.input.as_slice(), options)?);
        let mut records: Vec<Record> = posts.map(|post| post.map(Record::of)).collect::<Result<_, _>>()?;
        ensure!(
            path.is_some() || !records.iter().any(Record::is_sheet),
            "a workbook's copy is a new workbook\nhint: pass -o NAME.xlsx"
        );
        if self.overrides.types.is_empty() {
            self.overrides.types.push("PER".into());
        }
        let model = self.model.clone().unwrap_or_else(|| ReadyModel::Multilingual.name().into());
        let predictor = self.overrides.predictor(Some(&model), encoding, monitor)?;
        let predictor = predictor.with_handles(false).with_threads(self.threads.get());
        let mut check = LanguageCheck::new(Some(&model), &predictor);
        records.iter().for_each(|record| check.add(record.post().text()));
        drop(check);

        let bar = progress::bar(records.len());
        let options = masking::Options { columns: self.columns, threshold: self.min_score };
        let report = masking::mask(&predictor, &mut records, &mut key, &options, &mut |done| {
            bar.set_position(done as u64);
            !monitor.is_cancelled()
        })?;
        drop(bar);
        // The key comes first: a copy whose key was lost could not be matched with later ones.
        self.key.iter().try_for_each(|path| key.save(path))?;
        if let Some(review) = &self.review {
            write_review(review, &report.doubts).with_context(|| review.display().to_string())?;
        }
        output::to(path.as_deref(), |out| {
            terminal::warnings(&original::write(out, path.as_deref(), &records)?);
            Ok(())
        })?;
        Ok(report)
    }

    /// No file that is written may be an input, or another such file.
    fn check_outputs(&self, copy: Option<&Path>) -> Result<()> {
        let outputs: Vec<&Path> = copy.into_iter().chain(self.key.as_deref()).chain(self.review.as_deref()).collect();
        for (number, &path) in outputs.iter().enumerate() {
            let inputs = self.input.iter().chain(&self.model).map(PathBuf::as_path).chain(self.overrides.inputs());
            files::check_not_an_input(path, inputs)?;
            files::check_writable(path)?;
            let is_repeated = outputs[..number].iter().any(|&other| files::are_same(path, other));
            ensure!(!is_repeated, "{}: -o, --key and --review each need a file of their own", path.display());
        }
        Ok(())
    }
}

/// It holds names, so its owner alone may read it.
fn write_review(path: &Path, doubts: &[Doubt]) -> Result<()> {
    let columns = [
        ("place", Kind::Text),
        ("name", Kind::Text),
        ("label", Kind::Text),
        ("score", Kind::Float),
        ("hidden", Kind::Boolean),
        ("text", Kind::Text),
    ];
    files::write_privately(path, |file| {
        let mut out = BufWriter::new(file);
        let mut writer = RowWriter::new(&mut out, Some(path), &columns);
        for Doubt { place, text, label, probability, is_hidden, post } in doubts {
            let score = (f64::from(*probability) * 1000.0).round() / 1000.0;
            writer.write(vec![
                place.to_string().into(),
                text.as_str().into(),
                label.to_string().into(),
                score.into(),
                (*is_hidden).into(),
                post.as_str().into(),
            ])?;
        }
        writer.finish()?;
        Ok(())
    })
}
