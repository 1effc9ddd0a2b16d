//! Reads files of posts, and reports their warnings.

use std::path::Path;

use jerga_corpus::read::{Labels, Options, Reader, Summary};
use jerga_corpus::{Document, Repairs};

use crate::{Error, Monitor, Warning};

/// How files of posts are read. The default finds each file's format and layout.
///
/// Its fields follow the command line's flags for reading, and may change between releases.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// Where the texts and the labels are.
    pub options: Options,
    /// What is done about spans that tags cannot stand for.
    pub repairs: Repairs,
}

/// What a file's posts are for.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    /// Their spans must fit their tokens.
    Training,
    /// Their spans must not overlap.
    Scoring,
    /// Only their text is wanted.
    Text,
}

impl Reading {
    /// Gives `take` each post of the file at `path`.
    pub(crate) fn for_each_post(
        &self,
        path: &Path,
        purpose: Purpose,
        monitor: &Monitor<'_>,
        mut take: impl FnMut(Document),
    ) -> Result<Summary, Error> {
        let labels = if let Purpose::Text = purpose { Labels::Ignored } else { Labels::Required };
        let mut reader = Reader::open(path, &Options { labels, ..self.options.clone() })?;
        let mut repaired = Default::default();
        for post in &mut reader {
            monitor.check_cancelled()?;
            let mut post = post?;
            match purpose {
                Purpose::Training => self.repairs.align_to_units(&mut post, &mut repaired)?,
                Purpose::Scoring => self.repairs.flatten(&mut post, &mut repaired)?,
                Purpose::Text => {}
            }
            take(post);
        }
        let mut summary = reader.finish()?;
        summary.warnings.merge(repaired);
        summary.warnings.iter().for_each(|warning| monitor.warn(Warning::Input(warning.clone())));
        Ok(summary)
    }

    /// All the posts of the file at `path`.
    pub(crate) fn read(
        &self,
        path: &Path,
        purpose: Purpose,
        monitor: &Monitor<'_>,
    ) -> Result<(Vec<Document>, Summary), Error> {
        let mut posts = Vec::new();
        let summary = self.for_each_post(path, purpose, monitor, |post| posts.push(post))?;
        Ok((posts, summary))
    }
}
