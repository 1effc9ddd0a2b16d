//! `jerga convert`

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use jerga_corpus::files;

use jerga_corpus::read::{self, Labels, Reader};
use jerga_corpus::write::{self, Writer};

use crate::flags::{CorpusFlags, Layout, WriteFlags};
use crate::{Status, output, terminal};

/// Write labelled posts in another format
#[derive(Args)]
pub(crate) struct Convert {
    /// A file or a brat folder; - is standard input
    input: PathBuf,
    /// The output's format [default: what the name of -o says]
    #[arg(long, value_name = "FORMAT", value_parser = Layout::parser(), ignore_case = true, required_unless_present = "output")]
    to: Option<Layout>,
    #[command(flatten)]
    reading: CorpusFlags,
    #[command(flatten)]
    writing: WriteFlags,
}

impl Convert {
    pub(crate) fn run(self) -> Result<Status> {
        self.writing.output.iter().try_for_each(|path| files::check_not_an_input(path, [&*self.input]))?;
        let hint = "pass --to, or end the name in .csv, .xlsx, .parquet, .conll or .html";
        let layout =
            self.writing.layout(self.to).with_context(|| format!("the output's name gives no format\nhint: {hint}"))?;
        let options = write::Options { repairs: self.reading.repairs(), ..self.writing.options(layout)? };
        let mut reader = Reader::open(
            &self.input,
            &read::Options { keep_lines: options.format.needs_input_lines, ..self.reading.options(Labels::Optional) },
        )?;
        if let Layout::Html = layout {
            let (mut posts, mut summary) = reader.read_all()?;
            posts.iter_mut().try_for_each(|post| options.repairs.flatten(post, &mut summary.warnings))?;
            terminal::warnings(&summary.warnings);
            output::posts(self.writing.output.as_deref(), posts, layout, options)?;
            return Ok(Status::Done);
        }
        output::to(self.writing.output.as_deref(), |out| {
            let mut writer = Writer::new(out, options);
            for document in &mut reader {
                writer.write(document?)?;
            }
            let mut summary = reader.finish()?;
            summary.leftover.iter().try_for_each(|lines| writer.write_leftover(lines))?;
            summary.warnings.merge(writer.finish()?);
            terminal::warnings(&summary.warnings);
            Ok(())
        })?;
        Ok(Status::Done)
    }
}
