//! Says what a file is when it is not text.

use crate::{Error, Place};

/// A kind of file, by its first bytes.
struct Signature {
    start: &'static [u8],
    name: &'static str,
    advice: &'static str,
}

const EXPORT: &str = "save or export its posts as CSV, JSON lines or plain text";
const NAME_THE_FILE: &str = "give it as a file of its own, neither piped nor compressed";

/// Those that people keep posts in, and that `infer` lacks or has no advice for.
const SIGNATURES: &[Signature] = &[
    Signature { start: b"PAR1\x15", name: "a Parquet file", advice: NAME_THE_FILE },
    Signature { start: b"ARROW1\0", name: "an Arrow or Feather file", advice: "save it as Parquet" },
    Signature { start: b"\xff\xff\xff\xff", name: "an Arrow stream", advice: "save it as Parquet" },
    Signature { start: b"\x80\x02", name: "a Python pickle", advice: EXPORT },
    Signature { start: b"\x80\x03", name: "a Python pickle", advice: EXPORT },
    Signature { start: b"\x80\x04", name: "a Python pickle", advice: EXPORT },
    Signature { start: b"\x80\x05", name: "a Python pickle", advice: EXPORT },
    Signature { start: b"\x93NUMPY", name: "a NumPy array", advice: EXPORT },
    Signature { start: b"%PDF-", name: "a PDF document", advice: EXPORT },
    Signature { start: b"\x78\x9c", name: "zlib data, such as spaCy's DocBin", advice: NAME_THE_FILE },
    Signature {
        start: b"\xd0\xcf\x11\xe0",
        name: "an Office file that is old, such as an .xls, or has a password",
        advice: "save it as .xlsx or CSV, with no password",
    },
    Signature {
        start: b"PK\x03\x04",
        name: "a zip archive, or a document that is one",
        advice: "unpack an archive; give a workbook as a file of its own; save a document as plain text",
    },
];

fn is_control(byte: u8) -> bool {
    byte < b' ' && !b"\t\n\r\x0c\x1b".contains(&byte)
}

/// Whether `head` has about as many spaces and line breaks of two bytes as text does.
fn resembles_utf16(head: &[u8]) -> bool {
    let units = head.as_chunks::<2>().0;
    let is_gap = |unit: &&[u8; 2]| matches!(unit, [b' ' | b'\t' | b'\n', 0] | [0, b' ' | b'\t' | b'\n']);
    50 * units.iter().filter(is_gap).count() > units.len() && !units.contains(&[0, 0])
}

/// Refuses the `file` that starts with `head`, unless it may be text in some encoding.
pub(super) fn refuse(head: &[u8], file: &Place) -> Result<(), Error> {
    let error =
        |name: &str, advice: &str| Err(file.error(format!("this is {name}, and not text")).hint(advice).fatal());
    if let Some(known) = SIGNATURES.iter().find(|known| head.starts_with(known.start)) {
        return error(known.name, known.advice);
    }
    let head = &head[..head.len().min(4096)];
    let controls = head.iter().filter(|&&byte| is_control(byte)).count();
    if controls == 0 || encoding_rs::Encoding::for_bom(head).is_some() || resembles_utf16(head) {
        return Ok(());
    }
    if head.get(8..).is_some_and(|json| json.starts_with(br#"{"__metadata__":{"jerga""#)) {
        return error("a jerga model", "a file of posts is expected here");
    }
    // Some signatures are two letters, which a post may start with.
    let is_dense = 50 * controls > head.len();
    let is_utf8 = str::from_utf8(head).err().is_none_or(|error| error.error_len().is_none());
    match infer::get(head).filter(|kind| kind.matcher_type() != infer::MatcherType::Text) {
        Some(kind) if is_dense && (head.contains(&0) || !is_utf8) => {
            let is_archive = ["tar", "bz2", "xz", "7z", "rar", "lz4"].contains(&kind.extension());
            let name = format!("a file of the type {} ({})", kind.extension(), kind.mime_type());
            error(&name, if is_archive { "unpack it; only gzip and zstd are read as they are" } else { EXPORT })
        }
        None if is_dense && !is_utf8 && controls > 8 => error("a binary file of an unknown type", EXPORT),
        _ => Ok(()),
    }
}
