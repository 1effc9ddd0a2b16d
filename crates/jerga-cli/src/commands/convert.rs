//! `jerga convert`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use jerga_corpus::read::{self, Labels, Reader};
use jerga_corpus::write::{self, Format, Writer};

use crate::flags::{CorpusFlags, WriteFlags, choice};
use crate::{Status, output, terminal};

/// Write labelled posts in another format
#[derive(Args)]
pub(crate) struct Convert {
    /// A file or a brat folder; - is standard input
    input: PathBuf,
    /// The output's format
    #[arg(long, value_name = "FORMAT", value_parser = choice::<Format>(), ignore_case = true)]
    to: Format,
    #[command(flatten)]
    reading: CorpusFlags,
    #[command(flatten)]
    writing: WriteFlags,
}

impl Convert {
    pub(crate) fn run(self) -> Result<Status> {
        self.writing.output.iter().try_for_each(|path| output::check_apart(path, [&*self.input]))?;
        let mut reader = Reader::open(
            &self.input,
            &read::Options { echo: self.to.echoes(), ..self.reading.options(Labels::Optional) },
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
