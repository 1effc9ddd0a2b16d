//! The flags that several commands share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use jerga::Tagger;
use jerga::internal::Overrides;
use jerga_corpus::formats::{self, InputFormat, OutputFormat};
use jerga_corpus::read::{
    self, Annotations, Apostrophes, BlankTokens, Column, Discontinuous, Encoding, InvalidTags, Labels, Unaccepted,
};
use jerga_corpus::{Choice, LabelMap, Misaligned, Overlaps, Repairs, Scheme, Tag, quote, write};
use jerga_text::OffsetUnit;

use crate::{input, terminal};

/// Parses the name of one of `choices`, and lists them in the help.
pub(crate) fn one_of<T: Clone + Send + Sync + 'static>(
    choices: impl Iterator<Item = (PossibleValue, T)>,
) -> impl TypedValueParser<Value = T> {
    let choices: Vec<_> = choices.collect();
    PossibleValuesParser::new(choices.iter().map(|(name, _)| name.clone())).map(move |given| {
        let found = choices.iter().find(|(name, _)| name.matches(&given, true));
        found.expect("clap has checked the name").1.clone()
    })
}

/// Parses a [`Choice`].
pub(crate) fn choice<T: Choice>() -> impl TypedValueParser<Value = T> {
    one_of(T::ALL.iter().map(|&(value, name, help)| {
        let aliases: &[&str] = match name {
            "bio" => &["iob2"],
            "bioes" => &["iobes"],
            "bilou" => &["biluo"],
            _ => &[],
        };
        (PossibleValue::new(name).help(help.trim()).aliases(aliases), value)
    }))
}

/// `None` is `auto`.
type ChosenFormat = Option<&'static InputFormat>;

fn input_format() -> impl TypedValueParser<Value = ChosenFormat> {
    let auto = (PossibleValue::new("auto").help("Go by the name and the layout."), None);
    let named = |format: &'static InputFormat| {
        (PossibleValue::new(format.name).help(format.help).aliases(format.aliases), Some(format))
    };
    one_of([auto].into_iter().chain(formats::inputs().map(named)))
}

pub(crate) fn output_formats() -> impl Iterator<Item = (PossibleValue, &'static OutputFormat)> {
    formats::outputs().map(|format| (PossibleValue::new(format.name).help(format.help).aliases(format.aliases), format))
}

/// Where the texts are in a file.
#[derive(Args, Clone)]
#[command(next_help_heading = "Reading")]
pub(crate) struct TextFlags {
    /// The input's format
    #[arg(long, value_name = "FORMAT", value_parser = input_format(), default_value = "auto", ignore_case = true)]
    from: ChosenFormat,
    /// The encoding of a file with no byte-order mark [default: utf-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<Encoding>,
    /// The JSON field or the column that holds a whole post
    #[arg(long, value_name = "NAME")]
    field: Option<Column>,
    /// The column (a name, or a number from 1) or JSON field that holds the tokens
    #[arg(long, value_name = "COLUMN")]
    token_column: Option<Column>,
    /// In a table with a token a row, the column whose value changes with each post
    #[arg(long, value_name = "COLUMN")]
    post_column: Option<Column>,
    /// What the input's offsets count: chars, bytes or utf16
    #[arg(long, value_name = "UNIT", default_value = "chars")]
    input_offsets: OffsetUnit,
    /// What to do with a row that has no token
    #[arg(long, value_name = "RULE", value_parser = choice::<BlankTokens>(), default_value = "keep")]
    blank_tokens: BlankTokens,
    /// What to do with the apostrophe in a CSV cell such as '@name
    #[arg(long, value_name = "RULE", value_parser = choice::<Apostrophes>(), default_value = "remove")]
    apostrophes: Apostrophes,
}

impl TextFlags {
    pub(crate) fn options(&self) -> read::Options {
        let Self { from, encoding, field, token_column, post_column, input_offsets, blank_tokens, apostrophes } =
            self.clone();
        let (format, labels, encoding, offsets) = (from, Labels::Ignored, encoding.unwrap_or_default(), input_offsets);
        read::Options {
            format,
            labels,
            encoding,
            field,
            token_column,
            post_column,
            offsets,
            blank_tokens,
            apostrophes,
            ..Default::default()
        }
    }
}

/// Where the texts and their labels are in a file.
#[derive(Args, Clone)]
#[command(next_help_heading = "Reading")]
pub(crate) struct CorpusFlags {
    #[command(flatten)]
    text: TextFlags,
    /// The column (a name, or a number from 1) or JSON field that holds the tags or spans
    #[arg(long, value_name = "COLUMN")]
    tag_column: Option<Column>,
    /// The tags that 0, 1, 2… stand for: a list such as O,B-PER,I-PER, or a file with one a line
    #[arg(long, value_name = "TAGS", value_parser = numbered_tags)]
    labels: Option<NumberedTags>,
    /// Renames labels, as in PERSON=PER,MISC=O; O removes one
    #[arg(long, value_name = "OLD=NEW,...")]
    map_labels: Option<LabelMap>,
    /// What to do about tag sequences that the file's scheme does not allow
    #[arg(long, value_name = "RULE", value_parser = choice::<InvalidTags>(), default_value = "keep")]
    invalid_tags: InvalidTags,
    /// What to do when spans overlap and tags are needed
    #[arg(long, value_name = "RULE", value_parser = choice::<Overlaps>(), default_value = "longest")]
    overlaps: Overlaps,
    /// What to do when a span cuts a token and tags are needed
    #[arg(long, value_name = "RULE", value_parser = choice::<Misaligned>(), default_value = "split")]
    misaligned: Misaligned,
    /// What to do with a span in several pieces
    #[arg(long, value_name = "RULE", value_parser = choice::<Discontinuous>(), default_value = "split")]
    discontinuous: Discontinuous,
    /// What to do with a record that was rejected, ignored or never annotated
    #[arg(long, value_name = "RULE", value_parser = choice::<Unaccepted>(), default_value = "skip")]
    unaccepted: Unaccepted,
    /// Which of a Label Studio task's annotations to read
    #[arg(long, value_name = "RULE", value_parser = choice::<Annotations>(), default_value = "first")]
    annotations: Annotations,
}

#[derive(Clone, Default)]
struct NumberedTags(Vec<Tag>);

fn numbered_tags(given: &str) -> Result<NumberedTags> {
    let list = if given.contains(',') { given.to_owned() } else { std::fs::read_to_string(given)? };
    // Also as a Python or JSON list prints.
    let names = list
        .split([',', '\n'])
        .map(|name| name.trim_matches(|c: char| c.is_whitespace() || "[]'\"\u{feff}".contains(c)));
    Ok(NumberedTags(names.filter(|name| !name.is_empty()).map(str::parse).collect::<Result<_, _>>()?))
}

impl CorpusFlags {
    pub(crate) fn options(&self, labels: Labels) -> read::Options {
        let Self { tag_column, invalid_tags, discontinuous, unaccepted, annotations, .. } = self.clone();
        let (numbered_tags, map) =
            (self.labels.clone().unwrap_or_default().0, self.map_labels.clone().unwrap_or_default());
        read::Options {
            labels,
            tag_column,
            numbered_tags,
            map,
            invalid_tags,
            discontinuous,
            unaccepted,
            annotations,
            ..self.text.options()
        }
    }

    pub(crate) fn repairs(&self) -> Repairs {
        Repairs { overlaps: self.overlaps, misaligned: self.misaligned }
    }
}

/// How posts are written.
#[derive(Args)]
#[command(next_help_heading = "Writing")]
pub(crate) struct WriteFlags {
    /// Write to this file, once all has gone well, instead of standard output
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
    /// What the output's offsets count: chars, bytes or utf16
    #[arg(long, value_name = "UNIT", default_value = "chars")]
    offsets: OffsetUnit,
    /// The scheme of the tags written
    #[arg(long, value_parser = choice::<Scheme>(), default_value = "bio", ignore_case = true)]
    scheme: Scheme,
    /// With --to conll, write each post's id and text in comments
    #[arg(long)]
    comments: bool,
}

impl WriteFlags {
    pub(crate) fn options(&self, format: &'static OutputFormat) -> write::Options {
        write::Options {
            format,
            scheme: self.scheme,
            offsets: self.offsets,
            comments: self.comments,
            ..Default::default()
        }
    }
}

pub(crate) fn probability(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|value| (0.0..=1.0).contains(value)).ok_or("expected a number from 0 to 1")
}

/// Lists that overrule a model.
#[derive(Args)]
pub(crate) struct OverrideFlags {
    /// Names to tag always: lines of name TAB label, a LABEL.txt, or a folder of such files
    #[arg(long, value_name = "FILE|DIR")]
    always: Vec<PathBuf>,
    /// Names to tag never, one a line; with a label after a tab, never with that label
    #[arg(long, value_name = "FILE|DIR")]
    never: Vec<PathBuf>,
}

impl OverrideFlags {
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Path> {
        self.always.iter().chain(&self.never).map(PathBuf::as_path)
    }

    pub(crate) fn apply(&self, tagger: Tagger, encoding: Encoding) -> Result<Tagger> {
        let (always, never) = (input::lists(&self.always, encoding)?, input::lists(&self.never, encoding)?);
        let labelled = always.0.iter().chain(never.0.iter().filter(|name| name.is_explicit));
        if let Some(name) = labelled.into_iter().find(|name| tagger.labels().all(|label| *label != *name.label)) {
            let (label, labels) = (quote(&name.label), terminal::list(tagger.labels()));
            let unknown = name.place.error(format!("the model has no label {label}, only {labels}"));
            // A label that was typed out may well be a new one. A file's name may be anything.
            ensure!(
                name.is_explicit,
                unknown.hint("put each name's label after a tab, or name the file after its label")
            );
            terminal::warn(unknown);
        }
        Ok(tagger.with_overrides(Overrides::new(&always, &never)?))
    }
}

/// How many cores to use.
#[derive(Args, Clone, Copy)]
pub(crate) struct Threads {
    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl Threads {
    pub(crate) fn get(self) -> NonZeroUsize {
        let given = self.threads.and_then(|threads| NonZeroUsize::new(threads.into()));
        given.or_else(|| std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN)
    }

    /// The model at `path`, or the built-in one, on this many threads.
    pub(crate) fn tagger(self, path: Option<&Path>) -> Result<Tagger> {
        Ok(path.map_or_else(|| Ok(Tagger::built_in()), Tagger::load)?.with_threads(self.get()))
    }
}
