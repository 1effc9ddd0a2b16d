//! From a file's bytes to numbered lines of text.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs::{Decoder, DecoderResult};
use flate2::bufread::MultiGzDecoder;

use super::{Encoding, binary};
use crate::{Error, Hint, Place};

/// The most bytes in a line or a JSON record, after decompression.
pub(crate) const MAX_RECORD: usize = 64 << 20;
/// What standard input is called in messages.
pub(crate) const STDIN: &str = "stdin";
const BUFFER: usize = 1 << 16;

/// Gives UTF-8, but for the byte 0xFF wherever the input was malformed, so that the reader of a
/// line finds the fault and knows the line's number.
struct Transcoder<R> {
    input: R,
    decoder: Option<Decoder>,
}

impl<R: BufRead> Read for Transcoder<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = &mut self.decoder {
            let input = self.input.fill_buf()?;
            let room = out.len() - 1;
            let last = input.is_empty();
            let (result, read, mut written) = decoder.decode_to_utf8_without_replacement(input, &mut out[..room], last);
            self.input.consume(read);
            match result {
                DecoderResult::Malformed(..) => (out[written], written) = (0xFF, written + 1),
                DecoderResult::InputEmpty if last => self.decoder = None,
                _ => {}
            }
            if written > 0 {
                return Ok(written);
            }
        }
        Ok(0)
    }
}

/// A line, and apart from it its ending.
pub(crate) struct Line {
    pub(crate) number: usize,
    pub(crate) text: String,
    pub(crate) ending: &'static str,
}

/// Whether `text` holds only what separates columns. A no-break space does not.
pub(crate) fn is_blank(text: &str) -> bool {
    text.trim_ascii().is_empty()
}

pub(crate) fn lone_carriage_return(place: &Place) -> Error {
    place
        .error("a line ends in a lone carriage return, as on old Macs")
        .hint("save the file with LF or CRLF line endings")
}

/// A file's text.
pub(crate) struct Text {
    input: Box<dyn BufRead + Send>,
    pub(crate) file: Place,
    encoding: Encoding,
    /// The number of the line that the next byte is on.
    pub(crate) line: usize,
    /// A line that was looked at and put back.
    pub(crate) held: Option<Line>,
}

/// `input`, without its gzip or zstd.
fn decompressed(input: impl Read + Send + 'static) -> io::Result<Box<dyn BufRead + Send>> {
    let mut input = BufReader::with_capacity(BUFFER, input);
    Ok(match input.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(BufReader::with_capacity(BUFFER, MultiGzDecoder::new(input))),
        // A frame of data, or one to skip.
        #[cfg(feature = "containers")]
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            let mut decoder = zstd::Decoder::with_buffer(input)?;
            // Reddit's dumps have a window of 2 GiB.
            decoder.window_log_max(31)?;
            Box::new(BufReader::with_capacity(BUFFER, decoder))
        }
        _ => Box::new(input),
    })
}

fn unreadable(place: &Place, error: &io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => {
            place.error("the compressed file ends early; it may be an unfinished download").fatal()
        }
        _ => place.error(error).fatal(),
    }
}

impl Text {
    pub(crate) fn open(path: &Path, encoding: Encoding) -> Result<Self, Error> {
        let file = Place::path(path);
        Self::new(File::open(path).map_err(|error| file.error(error).fatal())?, file, encoding)
    }

    pub(crate) fn new(input: impl Read + Send + 'static, file: Place, encoding: Encoding) -> Result<Self, Error> {
        let mut input = decompressed(input).map_err(|error| unreadable(&file, &error))?;
        if encoding.0.is_ascii_compatible() {
            binary::refuse(input.fill_buf().map_err(|error| unreadable(&file.at(1), &error))?, &file)?;
        }
        let text = Transcoder { input, decoder: Some(encoding.0.new_decoder()) };
        Ok(Self { input: Box::new(BufReader::with_capacity(BUFFER, text)), file, encoding, line: 1, held: None })
    }

    /// A part of `file` that is in memory, and starts on `line`.
    pub(crate) fn of(text: String, file: Place, line: usize) -> Self {
        Self { input: Box::new(io::Cursor::new(text)), file, encoding: Encoding::default(), line, held: None }
    }

    /// Whether there is nothing but white space at its start.
    pub(crate) fn seems_empty(&mut self) -> Result<bool, Error> {
        Ok(self.input.fill_buf().map_err(|error| unreadable(&self.file.at(1), &error))?.trim_ascii().is_empty())
    }

    /// Whether more of the text may be long in coming.
    pub(crate) fn is_stream(&self) -> bool {
        self.file.name() == STDIN
    }

    /// The first lines, which are left to be read.
    pub(crate) fn head(&mut self) -> Result<String, Error> {
        self.head_of(BUFFER)
    }

    /// At least that many of the first `bytes`, which are left to be read.
    pub(crate) fn head_of(&mut self, bytes: usize) -> Result<String, Error> {
        let mut head = Vec::new();
        while head.len() < bytes && self.read_while(&mut head, |bytes| bytes.len())? {}
        let text = String::from_utf8_lossy(&head).into_owned();
        let rest = std::mem::replace(&mut self.input, Box::new(io::empty()));
        (self.input, self.line) = (Box::new(io::Cursor::new(head).chain(rest)), 1);
        Ok(text)
    }

    /// Adds to `record` as many of the next bytes as `take` says. False at the end of the file.
    pub(crate) fn read_while(
        &mut self,
        record: &mut Vec<u8>,
        take: impl FnOnce(&[u8]) -> usize,
    ) -> Result<bool, Error> {
        let place = || self.file.at(self.line);
        let bytes = self.input.fill_buf().map_err(|error| unreadable(&place(), &error))?;
        if bytes.is_empty() {
            return Ok(false);
        }
        let length = take(bytes);
        if record.len() + length > MAX_RECORD {
            return Err(place().error("a line or record is longer than the limit of 64 MiB").fatal());
        }
        record.extend_from_slice(&bytes[..length]);
        self.line += bytes[..length].iter().filter(|&&byte| byte == b'\n').count();
        self.input.consume(length);
        Ok(true)
    }

    /// `record`, which starts on `line`, as text.
    pub(crate) fn decode(&self, record: Vec<u8>, line: usize) -> Result<String, Error> {
        if record.len() > 3 && 3 * record.iter().filter(|&&byte| byte == 0).count() > record.len() {
            let error = self.file.at(line).error("this is not text: it is full of zero bytes");
            return Err(error.hint(Hint::NameUtf16));
        }
        String::from_utf8(record).map_err(|error| {
            let before =
                error.as_bytes()[..error.utf8_error().valid_up_to()].iter().filter(|&&byte| byte == b'\n').count();
            let error =
                self.file.at(line + before).error(format!("these bytes are not valid {} text", self.encoding.0.name()));
            error.hint(Hint::NameEncoding)
        })
    }

    /// The next line. Only LF and CRLF end one.
    pub(crate) fn next_line(&mut self) -> Result<Option<Line>, Error> {
        if let Some(line) = self.held.take() {
            return Ok(Some(line));
        }
        let number = self.line;
        let mut bytes = Vec::new();
        let to_newline = |bytes: &[u8]| bytes.iter().position(|&byte| byte == b'\n').map_or(bytes.len(), |at| at + 1);
        while bytes.last() != Some(&b'\n') && self.read_while(&mut bytes, to_newline)? {}
        if bytes.is_empty() {
            return Ok(None);
        }
        let mut text = self.decode(bytes, number)?;
        let ending = ["\r\n", "\n"].into_iter().find(|ending| text.ends_with(ending)).unwrap_or("");
        text.truncate(text.len() - ending.len());
        Ok(Some(Line { number, text, ending }))
    }

    /// All of a file that is one post.
    pub(crate) fn whole(mut self) -> Result<String, Error> {
        let mut bytes = Vec::new();
        while self.read_while(&mut bytes, |bytes| bytes.len())? {}
        self.decode(bytes, 1)
    }
}
