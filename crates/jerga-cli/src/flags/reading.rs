//! The flags that say how files of posts are read.

use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValue, TypedValueParser};
use jerga_corpus::formats::{self, InputFormat};
use jerga_corpus::read::{
    self, Annotations, Apostrophes, BlankTokens, Column, Discontinuous, Encoding, InvalidTags, Labels, Unaccepted,
};
use jerga_corpus::{LabelMap, Misaligned, Overlaps, Repairs, Tag};
use jerga_text::OffsetUnit;
use jerga_train::Reading;

use super::{choice, one_of};

/// `None` is `auto`.
type ChosenFormat = Option<&'static InputFormat>;

fn input_format() -> impl TypedValueParser<Value = ChosenFormat> {
    let auto = (PossibleValue::new("auto").help("Go by the name and the layout."), None);
    let named = |format: &'static InputFormat| {
        (PossibleValue::new(format.name).help(format.help).aliases(format.aliases), Some(format))
    };
    one_of([auto].into_iter().chain(formats::inputs().map(named)))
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
    /// The column, JSON field or path such as messages.text that holds a whole post
    #[arg(long, value_name = "NAME")]
    field: Option<Column>,
    /// The column (a name, or a number from 1) or JSON field that holds the tokens
    #[arg(long, value_name = "COLUMN")]
    token_column: Option<Column>,
    /// In a table with a token a row, the column whose value changes with each post
    #[arg(long, value_name = "COLUMN")]
    post_column: Option<Column>,
    /// What the input's offsets count: chars, bytes or utf16 [default: chars or utf16, whichever fits the words]
    #[arg(long, value_name = "UNIT")]
    input_offsets: Option<OffsetUnit>,
    /// A workbook's sheet: its name, or its number from 1 [default: the first with a known header]
    #[arg(long, value_name = "SHEET")]
    sheet: Option<Column>,
    /// What to do with a row that has no token
    #[arg(long, value_name = "RULE", value_parser = choice::<BlankTokens>(), default_value = "keep")]
    blank_tokens: BlankTokens,
    /// What to do with the apostrophe in a CSV cell such as '@name
    #[arg(long, value_name = "RULE", value_parser = choice::<Apostrophes>(), default_value = "remove")]
    apostrophes: Apostrophes,
}

impl TextFlags {
    pub(crate) fn options(&self) -> read::Options {
        read::Options {
            format: self.from,
            labels: Labels::Ignored,
            encoding: self.encoding.unwrap_or_default(),
            field: self.field.clone(),
            token_column: self.token_column.clone(),
            post_column: self.post_column.clone(),
            offsets: self.input_offsets,
            sheet: self.sheet.clone(),
            blank_tokens: self.blank_tokens,
            apostrophes: self.apostrophes,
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
        read::Options {
            labels,
            tag_column: self.tag_column.clone(),
            numbered_tags: self.labels.clone().unwrap_or_default().0,
            map: self.map_labels.clone().unwrap_or_default(),
            invalid_tags: self.invalid_tags,
            discontinuous: self.discontinuous,
            unaccepted: self.unaccepted,
            annotations: self.annotations,
            ..self.text.options()
        }
    }

    pub(crate) fn reading(&self) -> Reading {
        Reading { options: self.options(Labels::Required), repairs: self.repairs() }
    }

    pub(crate) fn repairs(&self) -> Repairs {
        Repairs { overlaps: self.overlaps, misaligned: self.misaligned }
    }
}
