//! Refuses a workbook that would unpack to more than memory holds.

use std::fs::File;
use std::io::{self, BufReader, Read};

use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use crate::formats::MAX_UNPACKED;

/// What a cell takes in memory, besides its text.
pub(super) const CELL_BYTES: u64 = 32;

/// Whether the files of `archive` are within the limit. Their stated sizes are checked, since those may lie.
pub(super) fn archive_fits(archive: &mut ZipArchive<&File>) -> io::Result<bool> {
    let mut room = MAX_UNPACKED;
    for number in 0..archive.len() {
        let Some(left) = room.checked_sub(archive.by_index_raw(number)?.size()) else { return Ok(false) };
        room = left;
    }
    for number in 0..archive.len() {
        let entry = archive.by_index(number)?;
        let stated = entry.size();
        if io::copy(&mut entry.take(stated + 1), &mut io::sink())? > stated {
            return Ok(false);
        }
    }
    Ok(true)
}

fn number(tag: &BytesStart<'_>, attribute: &str) -> u64 {
    let found = tag.try_get_attribute(attribute).ok().flatten();
    found.and_then(|found| found.value.parse().ok()).unwrap_or(1)
}

/// The size of the sheets so far.
#[derive(Default)]
struct Extent {
    row: u64,
    column: u64,
    row_repeats: u64,
    column_repeats: u64,
    /// One past the last row and the last column that have a value, over all the sheets.
    rows: u64,
    columns: u64,
    text_bytes: u64,
}

impl Extent {
    fn add_text(&mut self, bytes: u64) {
        let repeats = self.row_repeats.saturating_mul(self.column_repeats);
        self.text_bytes = self.text_bytes.saturating_add(bytes.saturating_mul(repeats));
    }

    fn enter(&mut self, tag: &BytesStart<'_>) {
        match tag.name().as_ref() {
            "table:table" => self.row = self.rows,
            "table:table-row" => {
                self.row_repeats = number(tag, "table:number-rows-repeated");
                self.row = self.row.saturating_add(self.row_repeats);
                self.column = 0;
            }
            "table:table-cell" | "table:covered-table-cell" => {
                self.column_repeats = number(tag, "table:number-columns-repeated");
                self.column = self.column.saturating_add(self.column_repeats);
                if tag.try_get_attribute("office:value-type").is_ok_and(|kind| kind.is_some()) {
                    self.rows = self.row;
                    self.columns = self.columns.max(self.column);
                    self.add_text(tag.len() as u64);
                }
            }
            "text:s" => self.add_text(number(tag, "text:c")),
            _ => {}
        }
    }

    fn bytes(&self) -> u64 {
        self.rows.saturating_mul(self.columns).saturating_mul(CELL_BYTES).saturating_add(self.text_bytes)
    }
}

/// Whether the sheets in an `.ods`'s `content` are within the limit once their repeated rows and cells are written out.
pub(super) fn repeats_fit(content: impl Read) -> io::Result<bool> {
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(content));
    let mut extent = Extent::default();
    let mut buffer = Vec::new();
    while extent.bytes() <= MAX_UNPACKED {
        match reader.read_event_into(&mut buffer).map_err(io::Error::other)? {
            Event::Start(tag) | Event::Empty(tag) => extent.enter(&tag),
            Event::Text(text) => extent.add_text(text.trim().len() as u64),
            Event::Eof => return Ok(true),
            _ => {}
        }
        buffer.clear();
    }
    Ok(false)
}
