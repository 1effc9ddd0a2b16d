//! Reads one sheet of a workbook as a table.

use std::fmt::Display;
use std::fs::File;
use std::io::{BufReader, Seek};

use calamine::{Data, ExcelDateTime, Ods, Reader, SheetType, SheetVisible, Xlsx};
use zip::ZipArchive;

use super::limits::{self, CELL_BYTES};
use crate::formats::{MAX_UNPACKED, too_large};
use crate::read::table::cells::Row;
use crate::read::{Column, Context, PostReader, table};
use crate::{Error, Place, WarningKind, Warnings, list, quote};

/// Excel keeps 15 digits of a number.
const EXACT_BELOW: f64 = 1e15;

struct Sheet {
    name: String,
    is_visible: bool,
    /// Those that have a value, each with its cells from the first column to its last value.
    rows: Vec<(usize, Vec<String>)>,
    warnings: Warnings,
}

/// In ISO 8601, without the time of a date that has none, or the date of a time.
fn date_text(date: ExcelDateTime) -> String {
    let (year, month, day, hour, minute, second, millisecond) = date.to_ymd_hms_milli();
    let fraction = if millisecond > 0 { format!(".{millisecond:03}") } else { String::new() };
    let seconds = (date.as_f64() * 86_400.0).round() as i64;
    match seconds {
        _ if date.is_duration() || seconds < 86_400 => {
            format!("{:02}:{:02}:{:02}", seconds / 3600, (seconds / 60 % 60).abs(), (seconds % 60).abs())
        }
        _ if (hour, minute, second, millisecond) == (0, 0, 0, 0) => format!("{year:04}-{month:02}-{day:02}"),
        _ => format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}{fraction}"),
    }
}

/// Gathers a workbook's sheets, within the limit.
struct Sheets<'a> {
    file: &'a Place,
    all: Vec<Sheet>,
    bytes: u64,
}

impl Sheets<'_> {
    fn damaged(&self, cause: impl Display) -> Error {
        self.file.error(format!("this workbook cannot be read: {cause}")).fatal()
    }

    fn start(&mut self, sheet: &calamine::Sheet) {
        let is_visible = sheet.visible == SheetVisible::Visible;
        self.all.push(Sheet { name: sheet.name.clone(), is_visible, rows: Vec::new(), warnings: Warnings::default() });
    }

    /// Adds a cell to the latest sheet. Its `row` and `column` count from 0.
    fn add(&mut self, row: usize, column: usize, value: Data) -> Result<(), Error> {
        let Some(sheet) = self.all.last_mut() else { return Ok(()) };
        let text = match value {
            Data::Empty => return Ok(()),
            Data::String(text) => text,
            Data::DateTime(date) => date_text(date),
            Data::Float(number) if number.abs() >= EXACT_BELOW => {
                sheet.warnings.add(WarningKind::LongNumber, "read as it is stored", self.file.at(row + 1));
                number.to_string()
            }
            other => other.to_string(),
        };
        if sheet.rows.last().is_none_or(|last| last.0 != row + 1) {
            sheet.rows.push((row + 1, Vec::new()));
        }
        let (_, cells) = sheet.rows.last_mut().expect("the row has been added");
        self.bytes += CELL_BYTES * (column + 1).saturating_sub(cells.len()) as u64 + text.len() as u64;
        if self.bytes > MAX_UNPACKED {
            return Err(too_large(self.file));
        }
        cells.resize(cells.len().max(column + 1), String::new());
        cells[column] = text;
        Ok(())
    }

    fn read_xlsx(&mut self, file: File) -> Result<(), Error> {
        let mut workbook = Xlsx::new(BufReader::new(file)).map_err(|error| self.damaged(error))?;
        for sheet in workbook.sheets_metadata().to_vec().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet) {
            self.start(sheet);
            let mut cells = workbook.worksheet_cells_reader(&sheet.name).map_err(|error| self.damaged(error))?;
            while let Some(cell) = cells.next_cell().map_err(|error| self.damaged(error))? {
                let (row, column) = cell.get_position();
                self.add(row as usize, column as usize, cell.get_value().clone().into())?;
            }
        }
        Ok(())
    }

    fn read_ods(&mut self, file: File) -> Result<(), Error> {
        let mut workbook = Ods::new(BufReader::new(file)).map_err(|error| self.damaged(error))?;
        for sheet in workbook.sheets_metadata().to_vec() {
            self.start(&sheet);
            let range = workbook.worksheet_range(&sheet.name).map_err(|error| self.damaged(error))?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, value) in range.used_cells() {
                self.add(top as usize + row, left as usize + column, value.clone())?;
            }
        }
        Ok(())
    }

    fn read(&mut self, mut file: File) -> Result<(), Error> {
        let mut archive = ZipArchive::new(&file).map_err(|error| self.damaged(error))?;
        let has = |name| archive.index_for_name(name).is_some();
        let is_ods = has("content.xml");
        if !is_ods && !has("xl/workbook.xml") {
            let error = self.file.error("this is a zip archive, and not an .xlsx or .ods workbook");
            return Err(error.hint("unpack an archive; save a document as plain text, and an .xlsb as .xlsx").fatal());
        }
        let mut fits = limits::archive_fits(&mut archive).map_err(|error| self.damaged(error))?;
        if fits && is_ods {
            let content = archive.by_name("content.xml").map_err(|error| self.damaged(error))?;
            fits = limits::repeats_fit(content).map_err(|error| self.damaged(error))?;
        }
        if !fits {
            return Err(too_large(self.file));
        }
        file.rewind().map_err(|error| self.damaged(error))?;
        if is_ods { self.read_ods(file) } else { self.read_xlsx(file) }
    }
}

/// `rows`, with one blank row for each gap, since that ends a post in a table of tokens.
fn with_gaps(rows: impl Iterator<Item = (usize, Vec<String>)>) -> impl Iterator<Item = Row> {
    let mut next_number = 1;
    rows.flat_map(move |(number, cells)| {
        let gap = (number > next_number).then(|| Row::of_cells(next_number, Vec::new()));
        next_number = number + 1;
        gap.into_iter().chain([Row::of_cells(number, cells)])
    })
}

/// The sheet that the user chose, or else the first with a header that jerga knows, or else the first with any cell.
fn choose(mut sheets: Vec<Sheet>, context: &mut Context) -> Result<Sheet, Error> {
    let file = &context.file;
    if let Some(chosen) = &context.options.sheet {
        let named = sheets.iter().position(|sheet| sheet.name.to_lowercase() == chosen.to_string().to_lowercase());
        let numbered = if let Column::Number(number) = chosen { Some(number.get() - 1) } else { None };
        let Some(found) = named.or(numbered).filter(|&found| found < sheets.len()) else {
            let names = list(sheets.iter().map(|sheet| quote(&sheet.name)));
            return Err(file.error(format!("there is no sheet {chosen}; the workbook has {names}")).fatal());
        };
        return Ok(sheets.swap_remove(found));
    }
    sheets.retain(|sheet| !sheet.rows.is_empty());
    sheets.sort_by_key(|sheet| !sheet.is_visible);
    let has_header = |sheet: &Sheet| table::has_known_header(with_gaps(sheet.rows.iter().cloned()), &context.options);
    if sheets.is_empty() {
        return Err(file.error("every sheet of this workbook is empty").fatal());
    }
    let chosen = sheets.remove(sheets.iter().position(has_header).unwrap_or(0));
    for other in sheets {
        context.warnings.add(
            WarningKind::OtherSheet,
            "not read",
            Place::file(&format!("{file}, sheet {}", quote(&other.name))),
        );
    }
    Ok(chosen)
}

pub(super) fn open(file: File, context: &mut Context) -> Result<Box<dyn PostReader>, Error> {
    let mut sheets = Sheets { file: &context.file, all: Vec::new(), bytes: 0 };
    sheets.read(file)?;
    let sheet = choose(sheets.all, context)?;
    context.warnings.merge(sheet.warnings);
    table::open_cells(with_gaps(sheet.rows.into_iter()).map(Ok), context)
}

/// The rows of the first sheet that has any, of the workbook in `file`, which is at `place`.
pub(crate) fn first_sheet(file: File, place: &Place) -> Result<Vec<Row>, Error> {
    let mut sheets = Sheets { file: place, all: Vec::new(), bytes: 0 };
    sheets.read(file)?;
    let rows = sheets.all.into_iter().map(|sheet| sheet.rows).find(|rows| !rows.is_empty());
    Ok(with_gaps(rows.into_iter().flatten()).collect())
}
