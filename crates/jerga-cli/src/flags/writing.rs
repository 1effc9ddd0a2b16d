//! The flags that say how posts are written.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::{PossibleValue, TypedValueParser};
use jerga_corpus::formats::{self, JSON_LINES, OutputFormat};
use jerga_corpus::{Scheme, write};
use jerga_text::OffsetUnit;

use super::{choice, one_of};

/// What becomes of a post.
#[derive(Clone, Copy)]
pub(crate) enum Layout {
    Records(&'static OutputFormat),
    Html,
    /// Coloured text, for a terminal.
    Highlights,
}

impl Layout {
    pub(crate) fn parser() -> impl TypedValueParser<Value = Self> {
        let records = |format: &'static OutputFormat| {
            (PossibleValue::new(format.name).help(format.help).aliases(format.aliases), Self::Records(format))
        };
        let html = PossibleValue::new("html").help("A page that shows the entities, their scores and any attention.");
        one_of(formats::outputs().map(records).chain([(html, Self::Html)]))
    }

    /// The layout that the ending of `path` stands for.
    fn of_file(path: &Path) -> Option<Self> {
        let is_page = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("html"));
        if is_page { Some(Self::Html) } else { formats::output_for(path).map(Self::Records) }
    }

    /// The format of its records. For a layout that has none, it is one that writes nothing of its own.
    pub(crate) fn format(self) -> &'static OutputFormat {
        if let Self::Records(format) = self { format } else { &JSON_LINES }
    }
}

/// How posts are written.
#[derive(Args)]
#[command(next_help_heading = "Writing")]
pub(crate) struct WriteFlags {
    /// Write to this file, once all has gone well, instead of standard output
    ///
    /// With no --to, a name that ends in .csv, .xlsx, .parquet, .conll or .html chooses the format.
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
    /// What the output's offsets count: chars, bytes or utf16 [default: chars, but utf16 for doccano]
    #[arg(long, value_name = "UNIT")]
    offsets: Option<OffsetUnit>,
    /// The scheme of the tags written
    #[arg(long, value_parser = choice::<Scheme>(), default_value = "bio", ignore_case = true)]
    scheme: Scheme,
    /// With --to conll, write each post's id and text in comments
    #[arg(long)]
    comments: bool,
    /// With --to mentions, the characters to give on either side of each
    #[arg(long, value_name = "N", default_value_t = write::Options::CONTEXT)]
    context: usize,
}

impl WriteFlags {
    /// The layout that was given to `--to`, or else the one that the output's name stands for.
    pub(crate) fn layout(&self, to: Option<Layout>) -> Option<Layout> {
        to.or_else(|| Layout::of_file(self.output.as_deref()?))
    }

    pub(crate) fn options(&self, layout: Layout) -> Result<write::Options> {
        let format = layout.format();
        let file = self.output.as_deref().filter(|&path| path != Path::new("-"));
        ensure!(
            !format.is_binary || file.is_some() || !std::io::stdout().is_terminal(),
            "{0} is not for a terminal\nhint: pass -o NAME.{0}",
            format.name
        );
        let usual = write::Options::new(format, file);
        Ok(write::Options {
            scheme: self.scheme,
            offsets: self.offsets.unwrap_or(usual.offsets),
            comments: self.comments,
            context: self.context,
            ..usual
        })
    }
}
