//! brat's standoff format: each `NAME.txt` is a post, and `NAME.ann` holds its spans.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::{Format, InputFormat, Open};
use crate::read::raw_spans::{self, RawSpan};
use crate::read::text::Text;
use crate::read::{Context, Labels, PostReader};
use crate::{Document, Error, Place, files, quote};

pub(super) const FORMAT: Format = Format {
    inputs: &[InputFormat {
        extensions: &["ann"],
        ..InputFormat::new("brat", "A folder of `.txt` and `.ann` files.", Open::Folder(open))
    }],
    outputs: &[],
};

fn open(path: &Path, context: &mut Context) -> Result<Box<dyn PostReader>, Error> {
    Ok(Box::new(Folder::open(path, &context.file)?))
}

/// The text and the annotations of each name.
type Pairs = BTreeMap<PathBuf, [Option<PathBuf>; 2]>;

struct Folder {
    pairs: Pairs,
    annotated: bool,
}

fn list(folder: &Path, deep: bool, pairs: &mut Pairs) -> io::Result<()> {
    for entry in folder.read_dir()? {
        let (path, entry) = entry.map(|entry| (entry.path(), entry))?;
        let kind = ["txt", "ann"]
            .iter()
            .position(|kind| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(kind)));
        match kind {
            _ if entry.file_name().as_encoded_bytes().starts_with(b".") => {}
            _ if deep && entry.file_type()?.is_dir() => list(&path, deep, pairs)?,
            Some(kind) => pairs.entry(path.with_extension("")).or_default()[kind] = Some(path.clone()),
            None => {}
        }
    }
    Ok(())
}

impl Folder {
    /// `path` is a folder, or one file of a pair.
    fn open(path: &Path, file: &Place) -> Result<Self, Error> {
        let is_folder = path.metadata().map_err(|error| file.error(error).fatal())?.is_dir();
        let mut pairs = Pairs::new();
        list(if is_folder { path } else { files::folder(path) }, is_folder, &mut pairs)
            .map_err(|error| file.error(error).fatal())?;
        pairs.retain(|name, _| is_folder || name.file_name() == path.file_stem());
        if pairs.is_empty() {
            return Err(file
                .error("this folder has no .txt or .ann file")
                .hint("name a file, or a folder of brat annotations")
                .fatal());
        }
        Ok(Self { annotated: pairs.values().any(|pair| pair[1].is_some()), pairs })
    }
}

/// The text-bound annotations. Relations, events, attributes and notes are not entities.
fn read_spans(mut text: Text) -> Result<Vec<RawSpan>, Error> {
    let mut raw_spans = Vec::new();
    while let Some(line) = text.next_line()? {
        let place = text.file.at(line.number);
        if line.text.trim().is_empty() || line.text.starts_with(['R', 'E', 'A', 'M', 'N', '#', '*']) {
            continue;
        }
        let parse = || {
            let mut cells = line.text.strip_prefix('T')?.splitn(3, '\t').skip(1);
            let (label, pieces) = cells.next()?.split_once(' ')?;
            let piece = |piece: &str| {
                piece.trim().split_once(' ').and_then(|(start, end)| Some(start.parse().ok()?..end.parse().ok()?))
            };
            let pieces = pieces.split(';').map(piece).collect::<Option<_>>()?;
            Some(RawSpan {
                pieces,
                label: label.to_owned(),
                text: cells.next().map(str::to_owned),
                score: None,
                place: place.clone(),
            })
        };
        raw_spans.push(parse().ok_or_else(|| {
            place.error(format!("expected T1 TAB LABEL START END TAB text, found {}", quote(&line.text)))
        })?);
    }
    Ok(raw_spans)
}

impl PostReader for Folder {
    fn next(&mut self, context: &mut Context) -> Result<Option<Document>, Error> {
        if !self.annotated && context.options.labels == Labels::Required {
            return Err(context.file.error("there is no .ann file here, so there are no labels").fatal());
        }
        context.has_labels = self.annotated;
        let encoding = context.options.encoding;
        while let Some((name, [text, annotations])) = self.pairs.pop_first() {
            let missing = || Place::path(&name.with_added_extension("ann")).error("there is no .txt file of this name");
            let text = Text::open(&text.ok_or_else(missing)?, encoding)?;
            let place = text.file.clone();
            let raw_spans = match annotations.filter(|_| context.wants_labels()) {
                Some(path) => read_spans(Text::open(&path, encoding)?)?,
                None if !self.annotated || !context.wants_labels() => Vec::new(),
                None if context.keeps_unaccepted("there is no .ann file of this name", &place)? => Vec::new(),
                None => continue,
            };
            // Versions of brat differ on whether CRLF counts as one character or two.
            let saved = text.whole()?;
            let text = Some(saved.replace("\r\n", "\n"))
                .filter(|text| raw_spans::fit(&raw_spans, text, context.options.offsets.unwrap_or_default()))
                .unwrap_or(saved);
            let spans = raw_spans::resolve(&raw_spans, &text, context)?;
            let mut document = Document::new(text, place).with_spans(spans);
            document.set_field("id", &name.file_name().map(|name| name.to_string_lossy()));
            return Ok(Some(document));
        }
        Ok(None)
    }
}
