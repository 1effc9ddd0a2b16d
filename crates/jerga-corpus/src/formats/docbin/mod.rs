//! spaCy 3's DocBin: msgpack in zlib, with a row of numbers for each token. Each `Doc` is a post.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Read};

use flate2::bufread::ZlibDecoder;
use serde::Deserialize;

use super::{Format, InputFormat, MAX_UNPACKED, Open, too_large};
use crate::read::{Context, PostReader, json};
use crate::{Document, Error, Place, Tag};

pub(super) const FORMAT: Format = Format {
    inputs: &[InputFormat::new("docbin", "spaCy 3's `.spacy` file.", Open::File(b"\x78\x9c", open))],
    outputs: &[],
};

/// spaCy's symbols, from number 0. A string that is one of them has that number, and any other has its hash.
const SYMBOLS: &str = include_str!("symbols.txt");

#[derive(Deserialize)]
struct Packed<'a> {
    /// The symbol of each column of `tokens`.
    attrs: Vec<u64>,
    /// `[tokens, attrs]`, in u64.
    tokens: &'a [u8],
    /// Whether a space follows each token.
    spaces: &'a [u8],
    /// The number of tokens in each document, in u32.
    lengths: &'a [u8],
    strings: Vec<&'a str>,
}

struct Token {
    word: u64,
    has_space: bool,
    /// 0 is unknown, 1 is `I`, 2 is `O` and 3 is `B`.
    iob: u64,
    label: u64,
}

struct Docs {
    tokens: std::vec::IntoIter<Token>,
    lengths: std::iter::Enumerate<std::vec::IntoIter<usize>>,
    strings: HashMap<u64, String>,
}

fn damaged(file: &Place, cause: impl std::fmt::Display) -> Error {
    file.error(format!("this is not a whole DocBin of spaCy's: {cause}")).fatal()
}

fn open(file: File, context: &mut Context) -> Result<Box<dyn PostReader>, Error> {
    let place = &context.file;
    let mut bytes = Vec::new();
    ZlibDecoder::new(BufReader::new(file))
        .take(MAX_UNPACKED + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| damaged(place, error))?;
    if bytes.len() as u64 > MAX_UNPACKED {
        return Err(too_large(place));
    }
    let packed: Packed<'_> = rmp_serde::from_slice(&bytes).map_err(|error| damaged(place, error))?;
    let lengths: Vec<usize> =
        packed.lengths.as_chunks().0.iter().map(|&length| u32::from_le_bytes(length) as usize).collect();
    let row_bytes = 8 * packed.attrs.len();
    let count = packed.spaces.len();
    if row_bytes == 0
        || lengths.iter().sum::<usize>() != count
        || Some(packed.tokens.len()) != count.checked_mul(row_bytes)
    {
        return Err(damaged(place, "its sizes do not agree"));
    }

    let symbols = || (0u64..).zip(SYMBOLS.lines());
    let column = |name| packed.attrs.iter().position(|&attr| symbols().any(|symbol| symbol == (attr, name)));
    let columns = ["ORTH", "ENT_IOB", "ENT_TYPE"].map(column);
    let token = |(row, &space): (&[u8], &u8)| {
        let [word, iob, label] =
            columns.map(|column| column.map_or(0, |column| u64::from_le_bytes(row.as_chunks().0[column])));
        Token { word, has_space: space != 0, iob, label }
    };
    let hashed = packed.strings.iter().map(|&string| (murmur2::murmur64a(string.as_bytes(), 1), string));
    Ok(Box::new(Docs {
        tokens: packed.tokens.chunks(row_bytes).zip(packed.spaces).map(token).collect::<Vec<_>>().into_iter(),
        lengths: lengths.into_iter().enumerate(),
        strings: hashed.chain(symbols()).map(|(number, string)| (number, string.to_owned())).collect(),
    }))
}

impl PostReader for Docs {
    fn next(&mut self, context: &mut Context) -> Result<Option<Document>, Error> {
        let Some((number, length)) = self.lengths.next() else { return Ok(None) };
        let place = context.file.at(number + 1);
        let string = |number| self.strings.get(&number).ok_or_else(|| damaged(&place, "it lacks one of its strings"));
        let mut text = String::new();
        let mut words = Vec::new();
        let mut tags = Vec::new();
        for token in self.tokens.by_ref().take(length) {
            let word = string(token.word)?;
            text.extend([word.as_str(), if token.has_space { " " } else { "" }]);
            if text.len() > crate::read::text::MAX_RECORD {
                return Err(place.error("a document is longer than the limit of 64 MiB").fatal());
            }
            // spaCy makes tokens of white space too.
            if word.trim().is_empty() {
                continue;
            }
            words.push(word.clone());
            tags.push(match (token.iob, string(token.label)?) {
                (0, _) => Tag::Unknown.to_string(),
                (1, label) if !label.is_empty() => format!("I-{label}"),
                (3, label) if !label.is_empty() => format!("B-{label}"),
                _ => "O".to_owned(),
            });
        }
        json::tagged(Some(&text), words, context.wants_labels().then_some(tags), &place, context).map(Some)
    }
}
