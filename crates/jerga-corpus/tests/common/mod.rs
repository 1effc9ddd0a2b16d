//! Reads and writes posts in memory.
#![allow(dead_code)]

use std::io::Cursor;

use jerga_corpus::read::{Options, Reader, Summary};
use jerga_corpus::write::{self, Writer};
use jerga_corpus::{Document, Error, Warnings};

pub fn read(name: &str, bytes: impl AsRef<[u8]>, options: &Options) -> Result<(Vec<Document>, Summary), Error> {
    Reader::new(Cursor::new(bytes.as_ref().to_vec()), name, options)?.read_all()
}

pub fn write(documents: &[Document], options: write::Options) -> (String, Warnings) {
    let mut out = Vec::new();
    let mut writer = Writer::new(&mut out, options);
    documents.iter().for_each(|document| writer.write(document.clone()).unwrap());
    let warnings = writer.finish().unwrap();
    (if options.format.is_binary { String::new() } else { String::from_utf8(out).unwrap() }, warnings)
}

/// `viva [Messi PER] / next post`
pub fn show(documents: &[Document]) -> String {
    let one = |document: &Document| {
        let mut text = document.text().to_owned();
        for span in document.spans().iter().rev() {
            text.insert_str(span.range().end, &format!(" {}]", span.label()));
            text.insert(span.range().start, '[');
        }
        text
    };
    documents.iter().map(one).collect::<Vec<_>>().join(" / ")
}

/// `overlapping-span×2 title×1`
pub fn concerns(warnings: &Warnings) -> String {
    warnings.iter().map(|warning| format!("{}×{}", warning.kind.name(), warning.count)).collect::<Vec<_>>().join(" ")
}

/// The options that `change` makes of the default ones.
pub fn with(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    change(&mut options);
    options
}
