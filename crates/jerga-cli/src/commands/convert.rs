//! `jerga convert`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use jerga_corpus::files;
use jerga_corpus::formats::OutputFormat;
use jerga_corpus::read::{self, Labels, Reader};
use jerga_corpus::write::{self, Writer};

use crate::flags::{CorpusFlags, WriteFlags, one_of, output_formats};
use crate::{Status, output, terminal};

/// Write labelled posts in another format
#[derive(Args)]
pub(crate) struct Convert {
    /// A file or a brat folder; - is standard input
    input: PathBuf,
    /// The output's format
    #[arg(long, value_name = "FORMAT", value_parser = one_of(output_formats()), ignore_case = true)]
    to: &'static OutputFormat,
    #[command(flatten)]
    reading: CorpusFlags,
    #[command(flatten)]
    writing: WriteFlags,
}

impl Convert {
    pub(crate) fn run(self) -> Result<Status> {
        self.writing.output.iter().try_for_each(|path| files::check_not_an_input(path, [&*self.input]))?;
        let mut reader = Reader::open(
            &self.input,
            &read::Options { keep_lines: self.to.needs_input_lines, ..self.reading.options(Labels::Optional) },
        )?;
        output::to(self.writing.output.as_deref(), |out| {
            let mut writer =
                Writer::new(out, write::Options { repairs: self.reading.repairs(), ..self.writing.options(self.to) });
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
