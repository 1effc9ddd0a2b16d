//! `jerga languages`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use jerga_corpus::write::{Kind, RowWriter};
use jerga_corpus::{Document, files};
use jerga_hub::Watcher;
use jerga_mentions::{Error, LanguageTagger};
use jerga_text::OffsetUnit;
use jerga_train::{Monitor, load_model};
use serde_json::json;

use crate::flags::{TextFlags, Threads};
use crate::input::{self, Posts};
use crate::{Status, output, progress, terminal};

const COLUMNS: [(&str, Kind); 4] =
    [("text", Kind::Text), ("languages", Kind::Strings), ("mixed", Kind::Boolean), ("words", Kind::Text)];

/// Tell the language of each word, and which posts mix languages
///
/// It knows en, es, pt, fr, it, de, nl, tr, id, ar, fa, hi-Latn (romanised Hindi) and ar-Latn (Arabizi), and takes any
/// other language for one of these. A name, a number or an emoji has no language.
#[derive(Args)]
pub(crate) struct Languages {
    #[command(flatten)]
    posts: Posts,
    /// The languages that the posts may be in, as in en,es
    #[arg(long, value_name = "CODE,...", value_delimiter = ',')]
    only: Vec<String>,
    /// A model of your own, whose labels are languages
    #[arg(short, long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// What the words' offsets count: chars, bytes or utf16
    #[arg(long, value_name = "UNIT", default_value = "chars")]
    offsets: OffsetUnit,
    /// Write to this file instead of standard output: JSON lines, or a .csv, .xlsx or .parquet
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    reading: TextFlags,
}

impl Languages {
    pub(crate) fn run(self) -> Result<Status> {
        self.execute(&progress::monitor())?;
        Ok(Status::Done)
    }

    pub(crate) fn execute(self, monitor: &Monitor<'_>) -> Result<()> {
        let path = self.output.as_deref();
        if let Some(path) = path {
            files::check_not_an_input(path, self.posts.inputs.iter().chain(&self.model).map(PathBuf::as_path))?;
        }
        let items = self.posts.stream(self.reading.options())?;
        let own = self.model.as_deref().map(|model| load_model(Some(model), monitor)).transpose()?;
        let tagger = own.map_or_else(LanguageTagger::ready, LanguageTagger::new);
        let tagger = tagger.only(&self.only)?.with_threads(self.threads.get());
        output::to(path, |out| {
            let mut writer = RowWriter::new(out, path, &COLUMNS);
            for batch in input::batches(items, self.threads.get()) {
                ensure!(!monitor.is_cancelled(), Error::Cancelled);
                let posts = batch?;
                let found = tagger.tag(&posts.iter().map(Document::text).collect::<Vec<_>>());
                for (post, found) in posts.into_iter().zip(found) {
                    let words = found.words_json(post.text(), self.offsets);
                    let cells = vec![post.text().into(), json!(found.languages()), found.is_mixed().into(), words];
                    writer.write_after(post, cells)?;
                }
                writer.flush()?;
            }
            terminal::warnings(&writer.finish()?);
            Ok(())
        })
    }
}
